/* Follows a Chrome trace's flows: from an operator to its task, and from a forward operator to its backward
 * one. */
#include "base/budget.h"
#include "base/parallel.h"
#include "formats/chrome/chrome.h"
#include "model/trace/lane_search.h"

typedef struct {
    const ChromeTrace *chrome;
    Rows flows;          /* by id */
    Rows tasks;          /* by lane and start */
    uint32_t *operators; /* by flow: the span that it points at, where that is sought */
    size_t *last_tasks;  /* by lane; ids mostly follow time, so the next is near */
} Follower;

/* Of the events that start together on a lane, a flow looks at this many, which keeps the work linear. */
enum { MOST_TIES = 256 };

/* Of operators that start together, a launch is the innermost's and a backward pass the outermost's. */
static uint32_t operator_at(const Trace *trace, const Flow *flow, size_t *last) {
    size_t at = *last = lane_find_near(LANE_LIST(&trace->order, trace->spans), flow->lane, flow->time, *last);
    uint32_t found = NO_INDEX;
    for (size_t end = MIN(at + MOST_TIES, trace->order.count); at < end; at++) {
        const Span *span = &trace->spans[trace->order.index[at]];
        if (span->lane != flow->lane || span->start != flow->time)
            break;
        if (span->kind == SPAN_OPERATOR && (found == NO_INDEX || flow->kind == FLOW_TO_DEVICE))
            found = trace->order.index[at];
    }
    return found;
}

enum { FLOWS_AT_A_TIME = 1 << 14, LANES_IN_MIND = 64 };

static bool find_operators(void *context, size_t stretch) {
    const Follower *follower = context;
    const ChromeTrace *chrome = follower->chrome;
    size_t last[LANES_IN_MIND] = {0}, first = stretch * FLOWS_AT_A_TIME;
    for (size_t i = first; i < MIN(first + FLOWS_AT_A_TIME, chrome->flow_count); i++) {
        const Flow *flow = &chrome->flows[i];
        if (flow->is_start || flow->kind == FLOW_TO_BACKWARD)
            follower->operators[i] = operator_at(chrome->trace, flow, &last[flow->lane % LANES_IN_MIND]);
    }
    return true;
}

static DeviceTask *unowned_task_at(const Follower *follower, const Flow *flow) {
    const Trace *trace = follower->chrome->trace;
    const Rows *tasks = &follower->tasks;
    size_t *last = &follower->last_tasks[flow->lane];
    size_t at = *last = lane_find_near(LANE_LIST(tasks, trace->tasks), flow->lane, flow->time, *last);
    DeviceTask *found = NULL;
    for (size_t end = MIN(at + MOST_TIES, tasks->count); at < end; at++) {
        DeviceTask *task = &trace->tasks[rows_at(tasks, at)];
        if (task->lane != flow->lane || task->start != flow->time)
            break;
        if (task->owner == NO_INDEX && (!found || (task->is_kernel && !found->is_kernel)))
            found = task;
    }
    return found;
}

static void follow(const Follower *follower, const Flow *start, const Flow *end) {
    uint32_t from = follower->operators[start - follower->chrome->flows],
             backward = start->kind == FLOW_TO_BACKWARD ? follower->operators[end - follower->chrome->flows]
                                                        : NO_INDEX;
    DeviceTask *task = start->kind == FLOW_TO_DEVICE ? unowned_task_at(follower, end) : NULL;
    if (task)
        task->owner = from;
    if (backward != NO_INDEX)
        follower->chrome->trace->spans[backward].forward = from;
}

/* Tasks that start in the same nanosecond share an id. Their ends pair with the starts in the file's order.
 */
static void follow_group(const Follower *follower, size_t first, size_t end, FlowKind kind) {
    const ChromeTrace *chrome = follower->chrome;
    const Rows *flows = &follower->flows;
    const Flow *start = NULL;
    for (size_t at = first, next_start = first; at < end; at++) {
        const Flow *flow = &chrome->flows[rows_at(flows, at)];
        if (flow->kind != kind || flow->is_start)
            continue;
        for (bool advanced = false; next_start < end && !advanced; next_start++) {
            const Flow *candidate = &chrome->flows[rows_at(flows, next_start)];
            advanced = candidate->kind == kind && candidate->is_start;
            start = advanced ? candidate : start;
        }
        if (start && flow->time != KEY_NULL)
            follow(follower, start, flow);
    }
}

static bool sort_list(void *context, size_t list) {
    Follower *follower = context;
    const ChromeTrace *chrome = follower->chrome;
    Rows *tasks = &follower->tasks, *flows = &follower->flows;
    if (list == 0)
        return trace_order_spans(chrome->trace, chrome->job);
    if (SORT_BY(tasks, chrome->trace->tasks, start, chrome->job))
        SORT_BY(tasks, chrome->trace->tasks, lane, chrome->job);
    return SORT_BY(flows, chrome->flows, id, chrome->job);
}

bool chrome_follow_flows(const ChromeTrace *chrome) {
    const Trace *trace = chrome->trace;
    Job *job = chrome->job;
    Follower follower = {chrome,
                         {chrome->flow_count, NULL},
                         {trace->launches_nest ? 0 : trace->task_count, NULL},
                         budget_alloc(chrome->flow_count, sizeof(uint32_t), job),
                         budget_zeroed(trace->lane_count, sizeof(size_t), job)};
    const Rows *flows = &follower.flows;
    bool sorted = parallel_run(2, sort_list, &follower, job) &&
                  parallel_run(flows->count / FLOWS_AT_A_TIME + 1, find_operators, &follower, job);
    for (size_t first = 0, end = 0; sorted && first < flows->count; first = end) {
        while (end < flows->count &&
               chrome->flows[rows_at(flows, end)].id == chrome->flows[rows_at(flows, first)].id)
            end++;
        follow_group(&follower, first, end, FLOW_TO_DEVICE);
        follow_group(&follower, first, end, FLOW_TO_BACKWARD);
    }
    rows_free(&follower.flows);
    rows_free(&follower.tasks);
    budget_free(follower.operators);
    budget_free(follower.last_tasks);
    return sorted;
}
