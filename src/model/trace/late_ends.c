#include "model/trace/late_ends.h"

#include "base/budget.h"
#include "model/trace/trace.h"
#include "query/sort.h"

enum {
    MANY_COVERED = 5,
    TIMES_ITS_LIKE = 4,
    MOST_ROUNDS = 8, /* one late end can hide another */
    FETCHED_AHEAD = 32,
};

/* Times are in nanoseconds. A kernel without a stream or a time plays no part. */
typedef struct {
    int64_t start, duration, stream;
    int64_t name;   /* a code below Kernels.name_count, or KEY_NULL */
    int64_t launch; /* KEY_NULL unless kernels of different launches are known to run in turn */
} Run;

typedef struct {
    Run (*run_at)(const void *source, size_t row);
    const void *source;
    size_t name_count;
    Rows by_start; /* in which each stream's kernels are in order, unless `disordered` is set */
    bool disordered;
    int64_t *mended; /* by row: the duration plus 1, or 0; NULL until one is mended */
    Job *job;
} Kernels;

/* The kernel that ends last on its stream so far. */
typedef struct {
    size_t row;
    int64_t end, launch;
    int64_t next_start;
    size_t covered, of_other_launches;
    int64_t latest_start;
} Cover;

typedef struct {
    Cover *items;
    size_t count;
} Covers;

ALWAYS_INLINE Run run_at(const Kernels *kernels, size_t row) {
    Run run = kernels->run_at(kernels->source, row);
    run.duration = kernels->mended && kernels->mended[row] > 0 ? kernels->mended[row] - 1 : run.duration;
    return run;
}

static void keep_if_many(Covers *suspects, const Cover *cover, Job *job) {
    if (cover->covered >= MANY_COVERED && BUDGET_RESERVE(suspects->items, suspects->count + 1, job))
        suspects->items[suspects->count++] = *cover;
}

static Covers find_suspects(Kernels *kernels) {
    Job *job = kernels->job;
    Covers open = {0}, suspects = {0};
    IdMap streams = {0};
    int64_t stream = KEY_NULL;
    uint32_t at = 0;
    for (size_t i = 0; i < kernels->by_start.count; i++) {
        size_t row = rows_at(&kernels->by_start, i);
        Run run = run_at(kernels, row);
        if (run.stream == KEY_NULL || run.start < 0 || run.duration <= 0)
            continue;
        if (run.stream != stream) {
            at = id_map_offer(&streams, stream = run.stream, (uint32_t)open.count, job);
            if (at == NO_INDEX || !BUDGET_RESERVE(open.items, open.count + 1, job))
                break;
            if (at == open.count)
                open.items[open.count++] = (Cover){0};
        }
        Cover *cover = &open.items[at];
        if ((kernels->disordered = run.start < cover->latest_start))
            break;
        cover->latest_start = run.start;
        if (run.start + run.duration > cover->end) {
            keep_if_many(&suspects, cover, job);
            *cover = (Cover){row, run.start + run.duration, run.launch, .latest_start = run.start};
            continue;
        }
        cover->next_start = cover->covered++ == 0 ? run.start : cover->next_start;
        cover->of_other_launches += run.launch != cover->launch && MIN(run.launch, cover->launch) != KEY_NULL;
    }
    for (size_t i = 0; i < open.count; i++)
        keep_if_many(&suspects, &open.items[i], job);
    budget_free(open.items);
    id_map_free(&streams);
    return suspects;
}

/* By name: the longest duration of the kernels that are no suspects, or 0. From budget_alloc. */
static int64_t *usual_durations(const Kernels *kernels, Covers suspects) {
    IdMap rows = {0};
    for (size_t i = 0; i < suspects.count; i++)
        id_map_offer(&rows, (int64_t)suspects.items[i].row, 0, kernels->job);
    int64_t *longest = budget_zeroed(kernels->name_count, sizeof *longest, kernels->job);
    for (size_t row = 0; longest && row < kernels->by_start.count; row++) {
        Run run = run_at(kernels, row);
        if (run.name != KEY_NULL && id_map_get(&rows, (int64_t)row) == NO_INDEX)
            longest[run.name] = MAX(longest[run.name], run.duration);
    }
    id_map_free(&rows);
    return longest;
}

/* The branches of a graph can share a stream's id, as can Ascend's sub-tasks. So unless launches prove it, a
 * suspect must also be far longer than its like. Gives the number mended. */
static uint64_t mend_round(Kernels *kernels) {
    Covers suspects = find_suspects(kernels);
    int64_t *usual = suspects.count > 0 && !kernels->disordered ? usual_durations(kernels, suspects) : NULL;
    uint64_t count = 0;
    for (size_t i = 0; usual && i < suspects.count; i++) {
        const Cover *suspect = &suspects.items[i];
        Run run = run_at(kernels, suspect->row);
        int64_t like = run.name == KEY_NULL ? 0 : usual[run.name];
        if (suspect->of_other_launches < MANY_COVERED && (like == 0 || run.duration / TIMES_ITS_LIKE < like))
            continue;
        if (!kernels->mended &&
            !(kernels->mended = budget_zeroed(kernels->by_start.count, sizeof(int64_t), kernels->job)))
            break;
        kernels->mended[suspect->row] = suspect->next_start - run.start + 1;
        count++;
    }
    budget_free(usual);
    budget_free(suspects.items);
    return count;
}

static void mend(Kernels *kernels, const char *file) {
    uint64_t all = 0, count = 1;
    for (int round = 0; round < MOST_ROUNDS && count > 0 && !job_stopped(kernels->job); round++)
        all += count = mend_round(kernels);
    job_warn_of(kernels->job, all, file,
                "a kernel covers many later ones of its stream, so its end was recorded late: it is ended "
                "where the next begins");
}

/* A lane is of one process and one device. A database has no lanes of streams. */
ALWAYS_INLINE Run run_on_lane(TaskOutline task, uint32_t lane, bool launches_nest) {
    bool on_stream = task.is_kernel && task.is_task && task.stream != KEY_NULL;
    uint64_t place = (uint64_t)lane << 40 ^ (uint64_t)task.device << 32 ^ (uint64_t)task.stream;
    return (Run){task.start, task.duration, on_stream ? (int64_t)(place & INT64_MAX) : KEY_NULL,
                 task.name == NO_INDEX ? KEY_NULL : (int64_t)task.name, launches_nest ? task.link : KEY_NULL};
}

static Run run_of_task(const void *source, size_t row) {
    const Trace *trace = source;
    const DeviceTask *task = &trace->tasks[row],
                     *later = &trace->tasks[MIN(row + FETCHED_AHEAD, trace->task_count - 1)];
    __builtin_prefetch(later);
    __builtin_prefetch(&later->lane);
    return run_on_lane(outline_of(task), task->lane, trace->launches_nest);
}

static Run run_of_outline(const void *source, size_t row) {
    const Trace *trace = source;
    return run_on_lane(trace->outlines[row], NO_INDEX, trace->launches_nest);
}

bool trace_mend_late_ends(Trace *trace, const char *file, Job *job) {
    TaskOutline *outlines = trace->outlines;
    size_t count = outlines ? trace->outline_count : trace->task_count;
    Kernels kernels = {
        outlines ? run_of_outline : run_of_task, trace, dict_size(trace->texts), {count, NULL}, .job = job};
    /* Files mostly list each stream's kernels in turn, which spares the sort. */
    mend(&kernels, file);
    if (kernels.disordered && (outlines ? SORT_BY(&kernels.by_start, outlines, start, job)
                                        : SORT_BY(&kernels.by_start, trace->tasks, start, job)))
        mend(&kernels, file);
    for (size_t row = 0; kernels.mended && row < count; row++)
        *(outlines ? &outlines[row].duration : &trace->tasks[row].duration) = run_at(&kernels, row).duration;
    budget_free(kernels.mended);
    rows_free(&kernels.by_start);
    return !job_stopped(job);
}

typedef struct {
    Column *starts, *durations, *streams, *names;
} Cells;

static Run run_of_row(const void *source, size_t row) {
    const Cells *cells = source;
    return (Run){column_key(cells->starts, row), column_key(cells->durations, row),
                 column_key(cells->streams, row), column_key(cells->names, row), KEY_NULL};
}

/* A quick look that spares nearly every table the search: its rows are in order, and none covers many. */
static bool is_plainly_sound(const Cells *cells, Job *job) {
    enum { MOST_STREAMS = 1 << 16 };
    KeyRange ids = cells->streams->range;
    struct {
        int64_t end;
        size_t covered;
    } *streams = (Wide)ids.max - ids.min < MOST_STREAMS
                     ? budget_zeroed((size_t)(ids.max - ids.min + 1), sizeof *streams, job)
                     : NULL;
    int64_t starts[BLOCK_ROWS], durations[BLOCK_ROWS], keys[BLOCK_ROWS], latest = 0;
    bool sound = streams != NULL;
    for (size_t first = 0; sound && first < cells->starts->rows; first += BLOCK_ROWS) {
        size_t count = column_read(cells->starts, NULL, first, starts);
        column_read(cells->durations, NULL, first, durations);
        column_read(cells->streams, NULL, first, keys);
        for (size_t i = 0; i < count; i++) {
            if (keys[i] == KEY_NULL || starts[i] < 0 || durations[i] <= 0)
                continue;
            size_t at = (size_t)(keys[i] - ids.min);
            streams[at].covered = starts[i] + durations[i] > streams[at].end ? 0 : streams[at].covered + 1;
            streams[at].end = MAX(streams[at].end, starts[i] + durations[i]);
            sound &= starts[i] >= latest && streams[at].covered < MANY_COVERED;
            latest = starts[i];
        }
    }
    budget_free(streams);
    return sound;
}

Column *durations_without_late_ends(const Frame *kernels, const char *file, Job *job) {
    Cells cells = {frame_column(kernels, "task_start_time"), frame_column(kernels, "task_duration"),
                   frame_column(kernels, "stream_id"), frame_column(kernels, "op_name")};
    if (column_is_all_null(cells.streams) || column_is_all_null(cells.names) || is_plainly_sound(&cells, job))
        return column_hold(cells.durations);
    Kernels runs = {
        run_of_row, &cells, dict_size(cells.names->encoding.dict), {kernels->rows, NULL}, .job = job};
    sort_rows(&runs.by_start, cells.starts, false, job);
    mend(&runs, file);
    rows_free(&runs.by_start);
    for (size_t row = 0; runs.mended && row < kernels->rows; row++)
        runs.mended[row] = run_at(&runs, row).duration;
    Column *durations = job_stopped(job) ? NULL
                        : runs.mended
                            ? column_from_keys(cells.durations->encoding, runs.mended, kernels->rows, job)
                            : column_hold(cells.durations);
    budget_free(runs.mended);
    return durations;
}
