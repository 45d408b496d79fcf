/* The host's nodes: the instants at which a thread hands work on, or has waited for some. */
#include <string.h>

#include "analyse/graph/draft.h"
#include "base/budget.h"

#define NO_THREAD UINT16_MAX

typedef struct {
    Draft *draft;
    IdMap threads;
    bool follows_queue; /* the calls that a queue's thread makes are recorded, and so is the queue */
} Lister;

/* Ascend gives one thread several lanes. */
static int64_t thread_key(const Trace *trace, uint32_t lane) {
    int64_t thread = trace->lanes[lane].thread;
    return trace->launches_nest || thread < 0 ? -1 - (int64_t)lane : thread;
}

static bool is_timed(const Trace *trace, uint32_t span) {
    return span != NO_INDEX && trace->spans[span].start >= 0 && trace->spans[span].duration >= 0 &&
           trace->spans[span].lane != NO_INDEX;
}

static uint32_t add_point(Lister *lister, Point point) {
    Draft *draft = lister->draft;
    uint32_t thread =
        id_map_offer(&lister->threads, thread_key(draft->trace, draft->trace->spans[point.span].lane),
                     (uint32_t)MIN(draft->thread_count, (size_t)NO_THREAD - 1), draft->job);
    if (thread == NO_INDEX || !BUDGET_RESERVE(draft->points, draft->point_count + 1, draft->job))
        return NO_INDEX;
    if (thread == draft->thread_count)
        ARRAY_APPEND(draft->serves_queue, draft->thread_count, false);
    draft->serves_queue[thread] |= point.kind == POINT_DEQUEUE;
    point.thread = (uint16_t)thread;
    draft->points[draft->point_count] = point;
    return (uint32_t)draft->point_count++;
}

/* A call from a queue's thread says nothing of when its work was given, unless the queue is recorded. */
static uint32_t launcher_of(const Lister *lister, const DeviceTask *task) {
    const Trace *trace = lister->draft->trace;
    if (!is_timed(trace, task->launch))
        return !task->is_replayed && is_timed(trace, task->owner) ? task->owner : NO_INDEX;
    bool is_queued = !lister->follows_queue && !task->is_replayed && is_timed(trace, task->owner) &&
                     thread_key(trace, trace->spans[task->launch].lane) !=
                         thread_key(trace, trace->spans[task->owner].lane);
    return is_queued ? task->owner : task->launch;
}

/* The work is with the device when the call returns, or when its first task starts if that is earlier. */
static void add_launches(Lister *lister) {
    Draft *draft = lister->draft;
    for (uint32_t node = 1; node < draft->device_end && draft->job->error == ERROR_NONE; node++) {
        Placing *placing = &draft->placings[node];
        uint32_t launcher =
            placing->task == NO_INDEX ? NO_INDEX : launcher_of(lister, &draft->trace->tasks[placing->task]);
        if (launcher == NO_INDEX)
            continue;
        const Span *call = &draft->trace->spans[launcher];
        int64_t time = MIN(call->start + call->duration, MAX(call->start, draft->graph->nodes[node].start));
        if (draft->point_of_span[launcher] == NO_INDEX)
            draft->point_of_span[launcher] =
                add_point(lister, (Point){time, launcher, node, .kind = POINT_LAUNCH});
        placing->launch = draft->point_of_span[launcher];
    }
}

static void add_return(Lister *lister, const TraceEdge *sync) {
    Draft *draft = lister->draft;
    if (!is_timed(draft->trace, sync->to))
        return;
    const Span *call = &draft->trace->spans[sync->to];
    uint32_t node = draft->node_of_task[sync->from];
    /* It awaited a task that is no node, such as a part of a collective. */
    const DeviceTask *task = &draft->trace->tasks[sync->from];
    size_t ended = node == NO_INDEX ? draft_ended_by(draft, task->start + task->duration) : 0;
    node = ended > 0 ? draft->by_end.index[ended - 1] : node;
    if (node == NO_INDEX)
        return;
    /* A blocking copy is launched before it waits. */
    if (draft->point_of_span[sync->to] != NO_INDEX)
        draft->points[draft->point_of_span[sync->to]].time = call->start;
    add_point(lister, (Point){call->start + call->duration, sync->to, node, .kind = POINT_RETURN});
}

static void add_hand_over(Lister *lister, const TraceEdge *edge) {
    Draft *draft = lister->draft;
    if (!is_timed(draft->trace, edge->from) || !is_timed(draft->trace, edge->to) ||
        draft->point_of_span[edge->from] != NO_INDEX)
        return;
    const Span *given = &draft->trace->spans[edge->from], *taken = &draft->trace->spans[edge->to];
    draft->point_of_span[edge->from] =
        add_point(lister, (Point){MIN(given->start + given->duration, taken->start), edge->from, NO_INDEX,
                                  .kind = POINT_ENQUEUE});
    add_point(lister, (Point){taken->start, edge->to, edge->from, .kind = POINT_DEQUEUE});
}

/* Sorts the points, and mends what refers to them. */
static void sort_points(Draft *draft) {
    Rows order = {draft->point_count, NULL};
    Point *sorted = SORT_BY(&order, draft->points, time, draft->job)
                        ? budget_alloc(order.count, sizeof *sorted, draft->job)
                        : NULL;
    for (uint32_t i = 0; sorted && i < order.count; i++) {
        sorted[i] = draft->points[rows_at(&order, i)];
        draft->points[rows_at(&order, i)].previous = i;
        if (sorted[i].kind == POINT_LAUNCH || sorted[i].kind == POINT_ENQUEUE)
            draft->point_of_span[sorted[i].span] = i;
    }
    rows_free(&order);
    Rows *launched = &draft->by_launch;
    launched->index = sorted ? budget_alloc(draft->device_end, sizeof *launched->index, draft->job) : NULL;
    for (uint32_t node = 1; launched->index && node < draft->device_end; node++) {
        if (draft->placings[node].launch == NO_INDEX)
            continue;
        draft->placings[node].launch = draft->points[draft->placings[node].launch].previous;
        launched->index[launched->count++] = node;
    }
    budget_free(draft->points);
    draft->points = sorted;
    SORT_BY(launched, draft->placings, launch, draft->job);
}

static bool records_queue(const Draft *draft) {
    bool calls = false;
    for (size_t i = 0; !calls && i < draft->trace->task_count; i++)
        calls = draft->trace->tasks[i].launch != NO_INDEX;
    return calls && draft->recorded.count > 0 &&
           draft->recorded.items[draft->recorded.count - 1].kind == EDGE_HAND_OVER;
}

static void list_points(Draft *draft) {
    const Trace *trace = draft->trace;
    Lister lister = {draft, .follows_queue = records_queue(draft)};
    draft->point_of_span = budget_alloc(trace->span_count, sizeof *draft->point_of_span, draft->job);
    draft->thread_of_lane = budget_alloc(trace->lane_count, sizeof *draft->thread_of_lane, draft->job);
    if (job_stopped(draft->job))
        return;
    memset(draft->point_of_span, UINT8_MAX, trace->span_count * sizeof *draft->point_of_span);
    add_launches(&lister);
    draft->graph->knows_host = draft->point_count > 0;
    for (size_t i = 0; draft->graph->knows_host && i < draft->recorded.count; i++) {
        const TraceEdge *edge = &draft->recorded.items[i];
        if (edge->kind == EDGE_SYNC)
            add_return(&lister, edge);
        else if (edge->kind == EDGE_HAND_OVER && lister.follows_queue)
            add_hand_over(&lister, edge);
    }
    for (uint32_t lane = 0; lane < trace->lane_count; lane++)
        draft->thread_of_lane[lane] = (uint16_t)id_map_get(&lister.threads, thread_key(trace, lane));
    id_map_free(&lister.threads);
    if (draft->point_count > 0 && !job_stopped(draft->job))
        sort_points(draft);
}

void draft_place_points(Draft *draft) {
    Graph *graph = draft->graph;
    if (draft->trace)
        list_points(draft);
    if (job_stopped(draft->job))
        return;
    int64_t origin = graph->periods.count > 0 ? graph->periods.items->start : INT64_MAX;
    origin = draft->device_end > 1 ? MIN(origin, graph->nodes[1].start) : origin;
    origin = draft->point_count > 0 ? MIN(origin, draft->points->time) : origin;
    graph->nodes->start = origin == INT64_MAX ? 0 : origin;
    for (size_t i = 0; i < draft->point_count; i++)
        draft_add_node(draft,
                       (Node){draft->points[i].time, .item = draft->points[i].span, .kind = NODE_POINT});
}
