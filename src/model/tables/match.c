#include "model/tables/match.h"

#include "base/budget.h"
#include "table/builder.h"

/* The exporter's text files can differ by the grid of a double, 250 ns; usually only collectives do, by 1. */
enum { TOLERANCE_NS = 300 };
/* For one row, so that a table from another run takes no quadratic time. */
enum { MOST_CANDIDATES = 4096 };

typedef struct {
    const Trace *trace;
    Rows by_name; /* the kernels by name, then start */
    bool *claimed;
    uint32_t *next_of_name;  /* for rows without a time: where in by_name to go on, plus 1 */
    uint32_t *guess_of_name; /* for the others: where in by_name to look first */
} Matcher;

static bool precedes(const Trace *trace, const Rows *rows, size_t position, uint32_t name, int64_t start) {
    const DeviceTask *task = &trace->tasks[rows_at(rows, position)];
    return name != NO_INDEX && task->name != name ? task->name < name : task->start < start;
}

/* The first position whose task is not before (name, start). With NO_INDEX, names play no part. */
static size_t lower_bound(const Trace *trace, const Rows *rows, uint32_t name, int64_t start) {
    size_t low = 0;
    BISECT(low, rows->count, precedes(trace, rows, middle, name, start));
    return low;
}

typedef struct {
    uint32_t name; /* NO_INDEX: any name, but the same stream and task id */
    int64_t start, stream, task_id;
} Wanted;

/* Rows come in the order of time, so a name's next task mostly follows its last. */
static size_t first_candidate(const Matcher *matcher, uint32_t name, int64_t start) {
    const Trace *trace = matcher->trace;
    const Rows *rows = &matcher->by_name;
    size_t guess = matcher->guess_of_name[name];
    if (guess == 0 || guess >= rows->count || !precedes(trace, rows, guess - 1, name, start) ||
        precedes(trace, rows, guess, name, start))
        guess = lower_bound(trace, rows, name, start);
    matcher->guess_of_name[name] = (uint32_t)guess + 1;
    return guess;
}

static uint32_t find_nearest(const Matcher *matcher, Wanted wanted) {
    const Trace *trace = matcher->trace;
    const Rows *rows = wanted.name == NO_INDEX ? &trace->kernels : &matcher->by_name;
    uint32_t nearest = NO_INDEX;
    int64_t least = INT64_MAX;
    size_t first = wanted.name == NO_INDEX
                       ? lower_bound(trace, rows, NO_INDEX, wanted.start - TOLERANCE_NS)
                       : first_candidate(matcher, wanted.name, wanted.start - TOLERANCE_NS);
    for (size_t at = first; at < MIN(first + MOST_CANDIDATES, rows->count); at++) {
        const DeviceTask *task = &trace->tasks[rows_at(rows, at)];
        if ((wanted.name != NO_INDEX && task->name != wanted.name) ||
            task->start > wanted.start + TOLERANCE_NS)
            break;
        bool same_ids = task->stream == wanted.stream && task->task_id == wanted.task_id;
        int64_t distance =
            MAX(task->start - wanted.start, wanted.start - task->start) + (same_ids ? 0 : TOLERANCE_NS);
        if (!matcher->claimed[rows_at(rows, at)] && (same_ids || wanted.name != NO_INDEX) &&
            distance < least) {
            least = distance;
            nearest = (uint32_t)rows_at(rows, at);
        }
    }
    return nearest;
}

/* Without timestamps, the n-th row of a name is its n-th execution, if the ids agree where there are any. */
static uint32_t find_next(const Matcher *matcher, Wanted wanted) {
    const Trace *trace = matcher->trace;
    uint32_t *next = &matcher->next_of_name[wanted.name];
    size_t at = *next > 0 ? *next - 1 : lower_bound(trace, &matcher->by_name, wanted.name, KEY_NULL);
    for (size_t end = MIN(at + MOST_CANDIDATES, matcher->by_name.count);
         at < end && trace->tasks[matcher->by_name.index[at]].name == wanted.name; at++) {
        const DeviceTask *task = &trace->tasks[matcher->by_name.index[at]];
        if (wanted.task_id == KEY_NULL || task->task_id == KEY_NULL || task->task_id == wanted.task_id) {
            *next = (uint32_t)at + 2;
            return matcher->by_name.index[at];
        }
    }
    return NO_INDEX;
}

static uint32_t find_task(const Matcher *matcher, Wanted wanted) {
    if (wanted.start == KEY_NULL)
        return wanted.name == NO_INDEX ? NO_INDEX : find_next(matcher, wanted);
    uint32_t task = find_nearest(matcher, wanted);
    /* A table may name a kernel after its binary. */
    wanted.name = NO_INDEX;
    return task == NO_INDEX ? find_nearest(matcher, wanted) : task;
}

static void match_rows(const Trace *trace, const Frame *kernels, uint32_t *tasks, const char *file,
                       Job *job) {
    Matcher matcher = {trace,
                       {0},
                       budget_zeroed(trace->task_count, sizeof(bool), job),
                       budget_zeroed(dict_size(trace->texts), sizeof(uint32_t), job),
                       budget_zeroed(dict_size(trace->texts), sizeof(uint32_t), job)};
    if (trace->task_count > 0 && rows_copy(&matcher.by_name, &trace->kernels, job))
        SORT_BY(&matcher.by_name, trace->tasks, name, job);
    const Column *names = frame_column(kernels, "op_name"),
                 *starts = frame_column(kernels, "task_start_time");
    const Column *streams = frame_column(kernels, "stream_id"), *ids = frame_column(kernels, "task_id");
    uint64_t missing = 0;
    for (size_t row = 0; row < kernels->rows && job->error == ERROR_NONE; row++) {
        const char *name = column_text(names, row);
        int64_t code = name ? dict_find(trace->texts, slice_of(name)) : -1;
        tasks[row] = find_task(&matcher, (Wanted){(uint32_t)code, column_key(starts, row),
                                                  column_key(streams, row), column_key(ids, row)});
        if (tasks[row] != NO_INDEX)
            matcher.claimed[tasks[row]] = true;
        missing += tasks[row] == NO_INDEX;
    }
    if (!job_stopped(job))
        job_warn_of(job, missing, file, "kernels of the table that are not in this trace have no stack");
    rows_free(&matcher.by_name);
    budget_free(matcher.claimed);
    budget_free(matcher.guess_of_name);
    budget_free(matcher.next_of_name);
}

uint32_t *trace_match(const Trace *trace, const Frame *kernels, const char *file, Job *job) {
    uint32_t *tasks = budget_alloc(kernels->rows, sizeof *tasks, job);
    const Column *known = frame_column(kernels, TASK_INDEX);
    for (size_t row = 0; tasks && known && row < kernels->rows; row++)
        tasks[row] = (uint32_t)column_key(known, row);
    if (tasks && !known)
        match_rows(trace, kernels, tasks, file, job);
    return tasks;
}

Column *trace_match_steps(const Trace *trace, const Frame *kernels, const char *file, Job *job) {
    uint32_t *tasks = trace_match(trace, kernels, file, job);
    if (!tasks)
        return NULL;
    Builder builder;
    builder_init(&builder, unit_encoding(UNIT_ID), job);
    for (size_t row = 0; row < kernels->rows; row++)
        builder_add_key(&builder, tasks[row] == NO_INDEX ? KEY_NULL : trace->tasks[tasks[row]].step);
    budget_free(tasks);
    return builder_finish(&builder);
}
