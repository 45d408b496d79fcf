/* Finds the code behind an API call or a pause. Ascend lists those apart from their thread's operators, and
 * makes most calls from a queue's thread, which has no operators at all. */
#include "base/budget.h"
#include "model/trace/lane_search.h"
#include "model/trace/trace.h"

typedef struct {
    const Trace *trace;
    Rows operators, launches;          /* spans, by lane and start */
    IdMap lanes;                       /* by thread: that of its operators */
    IdMap owners;                      /* by launch call: the operator of its task */
    size_t last_operator, last_launch; /* where the searches before ended */
} Search;

static bool contains(const Span *outer, const Span *inner) {
    return outer->start != KEY_NULL && outer->duration != KEY_NULL && inner->duration != KEY_NULL &&
           outer->start <= inner->start && inner->start + inner->duration <= outer->start + outer->duration;
}

static uint32_t operator_around(Search *search, const Span *span) {
    const Trace *trace = search->trace;
    uint32_t lane = id_map_get(&search->lanes, trace->lanes[span->lane].thread);
    if (lane == NO_INDEX)
        return NO_INDEX;
    size_t after = search->last_operator = lane_find_near(LANE_LIST(&search->operators, trace->spans), lane,
                                                          span->start + 1, search->last_operator);
    uint32_t found = after > 0 ? search->operators.index[after - 1] : NO_INDEX;
    while (found != NO_INDEX && (trace->spans[found].lane != lane || !contains(&trace->spans[found], span)))
        found = trace->spans[found].parent;
    return found;
}

static uint32_t owner_of_launch_within(Search *search, const Span *span) {
    size_t at = search->last_launch = lane_find_near(LANE_LIST(&search->launches, search->trace->spans),
                                                     span->lane, span->start, search->last_launch);
    const Span *launch =
        at < search->launches.count ? &search->trace->spans[search->launches.index[at]] : NULL;
    return launch && launch->lane == span->lane && contains(span, launch)
               ? id_map_get(&search->owners, search->launches.index[at])
               : NO_INDEX;
}

static bool prepare(Search *search, Job *job) {
    const Trace *trace = search->trace;
    Rows *operators = &search->operators, *launches = &search->launches;
    for (size_t i = 0; i < trace->operators.count; i++) {
        uint32_t lane = trace->spans[trace->operators.index[i]].lane;
        if (trace->lanes[lane].thread != KEY_NULL)
            id_map_offer(&search->lanes, trace->lanes[lane].thread, lane, job);
    }
    for (size_t i = 0; i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        if (task->launch != NO_INDEX && task->owner != NO_INDEX && !task->is_replayed &&
            BUDGET_RESERVE(launches->index, launches->count + 1, job)) {
            launches->index[launches->count++] = task->launch;
            id_map_offer(&search->owners, task->launch, task->owner, job);
        }
    }
    if (SORT_BY(launches, trace->spans, start, job))
        SORT_BY(launches, trace->spans, lane, job);
    if (trace->operators.count > 0 && rows_copy(operators, &trace->operators, job))
        SORT_BY(operators, trace->spans, lane, job);
    return !job_stopped(job);
}

uint32_t *trace_callers(const Trace *trace, const Rows *spans, Job *job) {
    Search search = {.trace = trace};
    uint32_t *callers = trace->launches_nest || prepare(&search, job)
                            ? budget_alloc(spans->count, sizeof *callers, job)
                            : NULL;
    for (size_t i = 0; callers && i < spans->count; i++) {
        const Span *span = &trace->spans[spans->index[i]];
        if (span->start == KEY_NULL || span->duration == KEY_NULL)
            callers[i] = NO_INDEX;
        else if (trace->launches_nest || span->parent != NO_INDEX || span->under_python)
            callers[i] = spans->index[i];
        else if ((callers[i] = operator_around(&search, span)) == NO_INDEX)
            callers[i] = owner_of_launch_within(&search, span);
    }
    rows_free(&search.operators);
    rows_free(&search.launches);
    id_map_free(&search.lanes);
    id_map_free(&search.owners);
    return callers;
}
