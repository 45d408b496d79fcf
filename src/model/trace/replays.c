/* Ties the tasks of a graph to the call that ran it.
 *
 * On Ascend a graph's tasks are reported once, when it is captured or first run, and keep that connection id
 * in every replay. What starts a replay is a task of its own on the caller's stream, MODEL_EXECUTE, with the
 * connection id of the call. */
#include <string.h>

#include "base/budget.h"
#include "model/trace/trace.h"

/* One device's tasks, and the runs of graphs among them. */
typedef struct {
    Trace *trace;
    Rows tasks;       /* by start */
    Rows starts;      /* the position among `tasks` at which each run starts */
    uint32_t *calls;  /* by run: the span of its call, or NO_INDEX */
    IdMap replayed;   /* the connection ids of the graphs' tasks */
    uint32_t execute; /* the text MODEL_EXECUTE */
    Job *job;
} Runs;

static DeviceTask *task_at(const Runs *runs, size_t position) {
    return &runs->trace->tasks[runs->tasks.index[position]];
}

static bool has_model(const DeviceTask *task) {
    return task->model_id >= 0 && task->model_id != UINT32_MAX;
}

static bool starts_run(const Runs *runs, const DeviceTask *task) {
    return runs->execute != NO_INDEX && (task->name == runs->execute || task->core == runs->execute);
}

static bool is_same_task(const DeviceTask *a, const DeviceTask *b) {
    return a->link == b->link && a->record == b->record && a->stream == b->stream &&
           a->task_id == b->task_id && a->name == b->name;
}

static void add_start(Runs *runs, size_t position) {
    BUDGET_APPEND(runs->starts.index, runs->starts.count, runs->job, (uint32_t)position);
}

/* For a file without MODEL_EXECUTE: a run starts wherever a graph's first kernel does, if that comes again.
 */
static void find_starts_by_repeats(Runs *runs) {
    IdMap firsts = {0}, heads = {0}; /* positions: of each connection's first kernel; of each graph's */
    for (size_t at = 0; at < runs->tasks.count && runs->job->error == ERROR_NONE; at++) {
        const DeviceTask *task = task_at(runs, at);
        uint32_t first = task->is_kernel && task->is_task && task->link >= 0
                             ? id_map_offer(&firsts, task->link, (uint32_t)at, runs->job)
                             : NO_INDEX;
        if (first < at && is_same_task(task_at(runs, first), task))
            id_map_offer(&heads, MAX(task->model_id, -1), first, runs->job);
    }
    for (size_t at = 0; heads.size > 0 && at < runs->tasks.count; at++) {
        uint32_t head = id_map_get(&heads, MAX(task_at(runs, at)->model_id, -1));
        if (head != NO_INDEX && is_same_task(task_at(runs, head), task_at(runs, at)))
            add_start(runs, at);
    }
    id_map_free(&firsts);
    id_map_free(&heads);
}

/* The calls that run a graph, by start. */
static Rows list_graph_calls(const Trace *trace, Job *job) {
    Rows calls = {0};
    for (size_t i = 0; i < trace->calls.count; i++) {
        const char *name = trace_text(trace, trace->spans[trace->calls.index[i]].name),
                   *at_sign = name ? strchr(name, '@') : NULL;
        if (text_among(at_sign ? at_sign + 1 : name,
                       "aclmdlRIExecuteAsync aclmdlRIExecute aclmdlExecuteAsync aclmdlExecute") &&
            BUDGET_RESERVE(calls.index, calls.count + 1, job))
            calls.index[calls.count++] = trace->calls.index[i];
    }
    SORT_BY(&calls, trace->spans, start, job);
    return calls;
}

/* Where no connection id leads to them, as many calls as there are runs pair with those in order. */
static void find_calls(Runs *runs) {
    size_t count = runs->starts.count;
    bool connected = true;
    runs->calls = budget_alloc(count, sizeof *runs->calls, runs->job);
    for (size_t run = 0; runs->calls && run < count; run++) {
        const DeviceTask *first = task_at(runs, runs->starts.index[run]);
        runs->calls[run] = starts_run(runs, first) ? first->launch : NO_INDEX;
        connected &= runs->calls[run] != NO_INDEX && (run == 0 || runs->calls[run] != runs->calls[run - 1]);
    }
    if (connected)
        return;
    Rows calls = list_graph_calls(runs->trace, runs->job);
    if (calls.index && calls.count == count)
        memcpy(runs->calls, calls.index, count * sizeof *runs->calls);
    rows_free(&calls);
}

/* How many runs have started at that position, given how many had at an earlier one. */
static size_t runs_started(const Runs *runs, size_t position, size_t earlier) {
    while (earlier < runs->starts.count && runs->starts.index[earlier] <= position)
        earlier++;
    return earlier;
}

/* A graph that is not static launches each of its tasks when it runs, after the call. */
static bool is_launched_ahead(const Runs *runs, const DeviceTask *task, size_t run) {
    const Span *spans = runs->trace->spans;
    return has_model(task) &&
           (task->launch == NO_INDEX ||
            (runs->calls[run] != NO_INDEX && spans[task->launch].start <= spans[runs->calls[run]].start));
}

/* A connection is a graph's if it has kernels in several runs, or a task of a model that was launched ahead.
 */
static void find_replayed(Runs *runs) {
    IdMap first_runs = {0};
    for (size_t at = 0, started = 0; at < runs->tasks.count && runs->job->error == ERROR_NONE; at++) {
        const DeviceTask *task = task_at(runs, at);
        started = runs_started(runs, at, started);
        if (task->link >= 0 && ((task->is_kernel && id_map_offer(&first_runs, task->link, (uint32_t)started,
                                                                 runs->job) != started) ||
                                (started > 0 && is_launched_ahead(runs, task, started - 1))))
            id_map_offer(&runs->replayed, task->link, 0, runs->job);
    }
    id_map_free(&first_runs);
}

static void relaunch(const Runs *runs, uint32_t *leaders) {
    for (size_t at = 0, started = 0; at < runs->tasks.count; at++) {
        DeviceTask *task = task_at(runs, at);
        started = runs_started(runs, at, started);
        if (!starts_run(runs, task) &&
            (task->link >= 0 ? id_map_get(&runs->replayed, task->link) == NO_INDEX : !has_model(task)))
            continue;
        task->is_replayed = true;
        task->launch = started > 0 ? runs->calls[started - 1] : NO_INDEX;
        if (started > 0)
            leaders[runs->tasks.index[at]] = runs->tasks.index[runs->starts.index[started - 1]];
    }
}

/* `*leaders` is made when it is first needed. */
static void link_device(Runs *runs, uint32_t **leaders) {
    for (size_t at = 0; at < runs->tasks.count; at++)
        if (starts_run(runs, task_at(runs, at)))
            add_start(runs, at);
    if (runs->starts.count == 0)
        find_starts_by_repeats(runs);
    if (runs->starts.count > 0 && !*leaders) {
        *leaders = budget_alloc(runs->trace->task_count, sizeof **leaders, runs->job);
        for (uint32_t task = 0; *leaders && task < runs->trace->task_count; task++)
            (*leaders)[task] = task;
    }
    if (runs->starts.count > 0)
        find_calls(runs);
    if (runs->calls && *leaders) {
        find_replayed(runs);
        relaunch(runs, *leaders);
    }
    rows_free(&runs->starts);
    budget_free(runs->calls);
    id_map_free(&runs->replayed);
}

uint32_t *trace_link_replays(Trace *trace, const Rows *by_start, Job *job) {
    int64_t execute = dict_find(trace->texts, slice_of("MODEL_EXECUTE"));
    uint32_t *leaders = NULL;
    Rows order = {0};
    bool sorted = !trace->launches_nest && trace->extent == TRACE_IN_FULL &&
                  rows_copy(&order, by_start, job) && SORT_BY(&order, trace->tasks, device, job) &&
                  rows_spell_out(&order, job);
    for (size_t first = 0, end = 0; sorted && first < order.count && !job_stopped(job); first = end) {
        while (end < order.count &&
               trace->tasks[order.index[end]].device == trace->tasks[order.index[first]].device)
            end++;
        link_device(
            &(Runs){trace, {end - first, order.index + first}, .execute = (uint32_t)execute, .job = job},
            &leaders);
    }
    rows_free(&order);
    return leaders;
}
