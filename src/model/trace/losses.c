/* Finds the launches whose kernels the profiler lost, as when its buffers ran full or it stopped early. */
#include "base/budget.h"
#include "model/trace/trace.h"

typedef struct {
    uint64_t launches, lost;
    uint64_t at_end; /* of the lost, those after the last that ran */
} Count;

typedef struct {
    Trace *trace;
    Rows calls;     /* launches and the bounds of captures, by start */
    uint8_t *kinds; /* by text */
    bool *answered; /* by span: a task names it as its launch */
    Job *job;
} Search;

static CallKind kind_at(const Search *search, const Span *call) {
    if (call->name == NO_INDEX || call->start == KEY_NULL)
        return CALL_OTHER;
    if (search->kinds[call->name] == CALL_UNJUDGED)
        search->kinds[call->name] = (uint8_t)call_kind_of(trace_text(search->trace, call->name));
    return search->kinds[call->name] == CALL_GRAPH_LAUNCH ? CALL_LAUNCH : search->kinds[call->name];
}

/* False when no kernel can be tied to a launch, or on Ascend when compiled graphs ran: their tasks are
 * launched once, when the graph is loaded. */
static bool mark_answered(const Search *search) {
    const Trace *trace = search->trace;
    bool any = trace->task_count == 0 && trace->launches_nest;
    for (const DeviceTask *task = trace->tasks; task && task < trace->tasks + trace->task_count; task++) {
        if (task->model_id >= 0 && task->model_id < UINT32_MAX)
            return false;
        if (task->launch != NO_INDEX)
            any = search->answered[task->launch] = true;
    }
    return any;
}

/* Gives the number of launches without a task. */
static size_t list_calls(Search *search) {
    const Trace *trace = search->trace;
    size_t unanswered = 0;
    for (size_t i = 0; i < trace->calls.count; i++) {
        const Span *call = trace_span_in_turn(trace, &trace->calls, i);
        CallKind kind = kind_at(search, call);
        if (kind == CALL_OTHER || (kind == CALL_LAUNCH && call->link == KEY_NULL) ||
            !BUDGET_RESERVE(search->calls.index, search->calls.count + 1, search->job))
            continue;
        search->calls.index[search->calls.count++] = trace->calls.index[i];
        unanswered += kind == CALL_LAUNCH && !search->answered[trace->calls.index[i]];
    }
    return unanswered;
}

/* A runtime's call and the driver's within it are one launch, and the kernel names only one of them. */
static bool has_answered_twin(const Search *search, size_t position) {
    enum { NEAR = 4 };
    const Span *spans = search->trace->spans, *call = &spans[search->calls.index[position]];
    for (size_t at = position - MIN(position, (size_t)NEAR);
         at <= position + NEAR && at < search->calls.count; at++) {
        const Span *other = &spans[search->calls.index[at]];
        bool nested = other->lane == call->lane && other->start < call->start + call->duration &&
                      call->start < other->start + other->duration;
        if (search->answered[search->calls.index[at]] && (nested || other->link == call->link))
            return true;
    }
    return false;
}

static void count_launch(Count *count, bool is_lost) {
    *count = (Count){count->launches + 1, count->lost + is_lost, is_lost ? count->at_end + 1 : 0};
}

static bool are_many(uint64_t lost, const Count *count) {
    enum { TOLERATED_ONE_IN = 100 };
    return lost * TOLERATED_ONE_IN > count->launches;
}

/* Gives those of the whole trace; `counts` is by mark. What is launched while a graph is captured does not
 * run. */
static Count count_losses(const Search *search, Count *counts) {
    const Trace *trace = search->trace;
    Count whole = {0};
    size_t captures = 0;
    for (size_t i = 0; i < search->calls.count; i++) {
        const Span *call = &trace->spans[search->calls.index[i]];
        CallKind kind = kind_at(search, call);
        captures =
            kind == CALL_BEGIN_CAPTURE ? captures + 1 : captures - (kind == CALL_END_CAPTURE && captures > 0);
        if (kind != CALL_LAUNCH || captures > 0)
            continue;
        bool is_lost = !search->answered[search->calls.index[i]] && !has_answered_twin(search, i);
        uint32_t mark = trace_mark_at(trace, call->start);
        count_launch(&whole, is_lost);
        if (mark != NO_INDEX)
            count_launch(&counts[mark], is_lost);
    }
    return whole;
}

bool trace_find_losses(Trace *trace, const char *file, Job *job) {
    if (trace->calls.count == 0)
        return true;
    Search search = {trace,
                     {0},
                     budget_zeroed(dict_size(trace->texts), sizeof(uint8_t), job),
                     budget_zeroed(trace->span_count, sizeof(bool), job),
                     job};
    bool suspect = !job_stopped(job) && mark_answered(&search) && list_calls(&search) > 0 &&
                   SORT_BY(&search.calls, trace->spans, start, job);
    Count *counts = suspect ? budget_zeroed(trace->mark_count, sizeof *counts, job) : NULL;
    Count whole = counts ? count_losses(&search, counts) : (Count){0};
    uint64_t lost = whole.lost;
    trace->lost = are_many(lost - whole.at_end, &whole) ? LOST_SOME
                  : are_many(lost, &whole)              ? LOST_LAST
                                                        : LOST_NONE;
    for (size_t i = 0; lost > 0 && i < trace->mark_count; i++)
        trace->marks[i].lost = counts[i].at_end > 0                   ? LOST_LAST
                               : are_many(counts[i].lost, &counts[i]) ? LOST_SOME
                                                                      : LOST_NONE;
    job_warn_of(job, lost, file, "the profiler lost the kernels of %s launch%s, so the totals lack them",
                number_format_count(lost).text, lost == 1 ? "" : "es");
    budget_free(counts);
    rows_free(&search.calls);
    budget_free(search.kinds);
    budget_free(search.answered);
    return !job_stopped(job);
}
