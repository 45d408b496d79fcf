/* How long after its launch a task started, and under which of the user's annotations it was launched. */
#include <string.h>

#include "analyse/kernels/derivation.h"
#include "base/budget.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"

enum { LAUNCH_DELAY, RANGE };

static const ColumnSpec COLUMNS[] = {
    [LAUNCH_DELAY] =
        {"launch_delay", "Launch delay", UNIT_DURATION, COLUMN_ON_REQUEST,
         "From the return of its launch call to its start; near 0 when the device waits for the host", NULL},
    [RANGE] = {"range", "Range", UNIT_TEXT, COLUMN_ON_REQUEST,
               "The innermost annotation (record_function, mstx) around its launch", NULL},
};

static int64_t launch_delay(const Trace *trace, const DeviceTask *task) {
    const Span *call = task->launch != NO_INDEX ? &trace->spans[task->launch] : NULL;
    int64_t delay = call ? key_between(call->duration, key_between(call->start, task->start)) : KEY_NULL;
    return delay == KEY_NULL ? KEY_NULL : MAX(delay, 0);
}

static const char *span_name(const Trace *trace, uint32_t span) {
    const char *name = span != NO_INDEX ? trace_text(trace, trace->spans[span].name) : NULL;
    return name ? name : "";
}

/* torch_npu and older Kineto write an annotation as an operator. Real operators have a namespace or a
 * sequence number, or are what one of the framework's own calls. */
static bool seems_annotation(const Trace *trace, uint32_t span) {
    static const char *const CALLERS[] = {"aten::", "c10d::", "npu::", "autograd::engine"};
    const char *name = span_name(trace, span), *caller = span_name(trace, trace->spans[span].parent);
    bool is_operator = !*name || strstr(name, "::") || trace->spans[span].link >= 0 ||
                       text_starts_with(name, "aclnn") || text_equal(name, "record_param_comms");
    for (size_t i = 0; i < COUNT_OF(CALLERS); i++)
        is_operator |= text_starts_with(caller, CALLERS[i]);
    return !is_operator;
}

static bool labels_annotations(const Trace *trace) {
    for (size_t i = 0; trace->launches_nest && i < trace->span_count; i++)
        if (trace->spans[i].kind == SPAN_RANGE)
            return true;
    return false;
}

static uint32_t annotation_around(const Trace *trace, const DeviceTask *task, bool labelled) {
    for (uint32_t span = task->owner; span != NO_INDEX; span = trace->spans[span].parent) {
        /* On Ascend, the owner is the kernel's own wrapper. */
        bool may_be = !labelled && (trace->launches_nest || span != task->owner);
        if (trace->spans[span].kind == SPAN_RANGE || (may_be && seems_annotation(trace, span)))
            return span;
    }
    return NO_INDEX;
}

/* An mstx range may end on another thread than it began, so it covers the launches of every thread. */
typedef struct {
    const Trace *trace;
    Rows by_start;
    uint32_t *outer; /* by position: that of the latest range still open at its start, or NO_INDEX */
} MstxRanges;

static const Span *mstx_at(const MstxRanges *ranges, size_t position) {
    return &ranges->trace->spans[ranges->by_start.index[position]];
}

/* From a position that starts no later, the innermost range that is open at `time`. */
static uint32_t still_open(const MstxRanges *ranges, uint32_t position, int64_t time) {
    while (position != NO_INDEX &&
           mstx_at(ranges, position)->start + mstx_at(ranges, position)->duration <= time)
        position = ranges->outer[position];
    return position;
}

/* torch_npu marks collectives, operators' FLOPs and its allocators in domains of its own. Before it had
 * domains, a collective's range was known by its message, a JSON object. */
static bool is_frameworks(const Trace *trace, uint32_t span) {
    const char *message = span_name(trace, span);
    return text_among(trace_text(trace, trace->spans[span].detail),
                      "communication mfu_flops ptaCaching ptaWorkspace") ||
           (*message == '{' && strstr(message, "opName") && strstr(message, "groupName"));
}

static MstxRanges list_mstx(const Trace *trace, Job *job) {
    MstxRanges ranges = {trace, {0}, NULL};
    Rows *rows = &ranges.by_start;
    for (size_t i = 0; i < trace->span_count; i++) {
        const Span *span = &trace->spans[i];
        if (span->kind == SPAN_MSTX && span->start != KEY_NULL && span->duration > 0 &&
            !is_frameworks(trace, (uint32_t)i) && BUDGET_RESERVE(rows->index, rows->count + 1, job))
            rows->index[rows->count++] = (uint32_t)i;
    }
    if (rows->count > 0 && SORT_DESCENDING_BY(rows, trace->spans, duration, job) &&
        SORT_BY(rows, trace->spans, start, job))
        ranges.outer = budget_alloc(rows->count, sizeof *ranges.outer, job);
    for (size_t i = 0; ranges.outer && i < rows->count; i++)
        ranges.outer[i] = still_open(&ranges, i > 0 ? (uint32_t)i - 1 : NO_INDEX, mstx_at(&ranges, i)->start);
    return ranges;
}

static uint32_t mstx_around(const MstxRanges *ranges, int64_t time) {
    size_t low = 0, high = ranges->outer ? ranges->by_start.count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool started = mstx_at(ranges, middle)->start <= time;
        *(started ? &low : &high) = middle + started;
    }
    uint32_t position = low > 0 ? still_open(ranges, (uint32_t)low - 1, time) : NO_INDEX;
    return position != NO_INDEX ? ranges->by_start.index[position] : NO_INDEX;
}

static uint32_t range_of(const MstxRanges *ranges, const DeviceTask *task, bool labelled) {
    const Span *spans = ranges->trace->spans;
    uint32_t launcher = trace_launcher(task);
    uint32_t annotation = task->is_replayed && !ranges->trace->launches_nest
                              ? NO_INDEX
                              : annotation_around(ranges->trace, task, labelled),
             mstx = launcher != NO_INDEX ? mstx_around(ranges, spans[launcher].start) : NO_INDEX;
    return mstx == NO_INDEX || (annotation != NO_INDEX && spans[annotation].start > spans[mstx].start)
               ? annotation
               : mstx;
}

static void derive_launch(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    const Source *source = profile_trace_source(profile);
    if (!derivation_load(kernels, source ? MATCH_COLUMNS : "task_duration", job))
        return;
    Trace *trace = source ? trace_acquire(source, job) : NULL;
    uint32_t *tasks = trace ? trace_match(trace, kernels, source->files.items[0], job) : NULL;
    bool labelled = tasks && labels_annotations(trace);
    MstxRanges mstx = tasks ? list_mstx(trace, job) : (MstxRanges){0};
    for (size_t row = 0; row < kernels->rows && job->error == ERROR_NONE; row++) {
        const DeviceTask *task = tasks && tasks[row] != NO_INDEX ? &trace->tasks[tasks[row]] : NULL;
        uint32_t range = task ? range_of(&mstx, task, labelled) : NO_INDEX;
        builder_add_key(&out[LAUNCH_DELAY], task ? launch_delay(trace, task) : KEY_NULL);
        builder_add_text(&out[RANGE], range != NO_INDEX ? span_name(trace, range) : NULL);
    }
    if (!source && kernels->rows > 0)
        notices_add(
            job->notices, (Notice){.severity = SEVERITY_INFO, .file = profile->path},
            "launch_delay and range come from a trace or the profiler's database, and there is neither");
    rows_free(&mstx.by_start);
    budget_free(mstx.outer);
    budget_free(tasks);
    trace_release(trace);
}

const Derivation LAUNCH_DERIVATION = {COLUMNS, COUNT_OF(COLUMNS), derive_launch};
