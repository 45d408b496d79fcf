/* How long after its launch a task started, and under which of the user's annotations it was launched. */
#include <string.h>

#include "opscope/analyse/derived/derivation.h"
#include "opscope/base/budget.h"
#include "opscope/profile/trace/match.h"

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

static void derive_launch(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    const Source *source = profile_trace_source(profile);
    if (!derivation_load(kernels, source ? MATCH_COLUMNS : "task_duration", job))
        return;
    Trace *trace = source ? trace_acquire(source, job) : NULL;
    uint32_t *tasks = trace ? trace_match(trace, kernels, source->files.items[0], job) : NULL;
    bool labelled = tasks && labels_annotations(trace);
    for (size_t row = 0; row < kernels->rows && job->error == ERROR_NONE; row++) {
        const DeviceTask *task = tasks && tasks[row] != NO_INDEX ? &trace->tasks[tasks[row]] : NULL;
        uint32_t range = task ? annotation_around(trace, task, labelled) : NO_INDEX;
        builder_add_key(&out[LAUNCH_DELAY], task ? launch_delay(trace, task) : KEY_NULL);
        builder_add_text(&out[RANGE], range != NO_INDEX ? span_name(trace, range) : NULL);
    }
    if (!source && kernels->rows > 0)
        notices_add(
            job->notices, (Notice){.severity = SEVERITY_INFO, .file = profile->path},
            "launch_delay and range come from a trace or the profiler's database, and there is neither");
    budget_free(tasks);
    trace_release(trace);
}

const Derivation LAUNCH_DERIVATION = {COLUMNS, COUNT_OF(COLUMNS), derive_launch};
