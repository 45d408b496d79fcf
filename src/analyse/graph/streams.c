/* The edges to the device's nodes: each follows its launch, its stream, and what it waits for on others. */
#include <stdlib.h>
#include <string.h>

#include "analyse/graph/forks.h"
#include "base/budget.h"
#include "query/sort.h"

enum {
    MOST_USUAL_GAP = 5000,
    FALLBACK_GAP = 1500,
    FALLBACK_LATENCY = 5000,
    MOST_LATENCY = 2000000, /* from a launch to its start on an idle device, the clocks' skew included */
    /* A start later than its usual lag by this much is looked into. */
    LATE_AFTER_TASK = 2000,
    LATE_AFTER_LAUNCH = 10000,
    /* Past these, it is no longer the cost of starting a task. */
    EXPLAINED_AFTER_LAUNCH = 500000,
    EXPLAINED_AFTER_TASK = 50000,
    MOST_STAGING = 10, /* times the copy's own duration */
    MOST_SOURCES = 16,
};

typedef struct {
    Draft *draft;
    uint32_t *tails;                     /* by stream: its node that ends last so far, or 0 */
    uint32_t *given_before;              /* by node: that which was launched just before it, or 0 */
    Waits waits;                         /* by `to` */
    bool waits_recorded, waits_inferred; /* from the calls; with either, the order of launches adds nothing */
    size_t next_wait, ended;
    size_t drained;     /* how many had ended at the last pause of the whole device */
    int64_t busy_until; /* the latest end so far */
    int64_t usual_gap, usual_latency;
    Wide overlap, busy;
} Linker;

typedef struct {
    Edge items[MOST_SOURCES];
    size_t count, binding;
    int64_t lateness; /* of the binding one: its lag beyond the usual */
    int64_t pause;    /* that passes after each of them, or 0 */
} Sources;

static int64_t usual_lag(const Linker *linker, const Edge *edge) {
    return edge->role == LINK_LAUNCH ? linker->usual_latency : linker->usual_gap;
}

/* An earlier source that is on time stays the binding one. */
static bool offer(const Linker *linker, Sources *sources, uint32_t node, uint32_t from, EdgeRole role) {
    const Node *nodes = linker->draft->graph->nodes;
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].from == from)
            return false;
    if (sources->count == MOST_SOURCES)
        return false;
    Edge edge = {nodes[node].start - node_end(&nodes[from]), from, (uint8_t)role, CAUSE_LAUNCH};
    int64_t lateness = edge.lag - usual_lag(linker, &edge);
    if (sources->count == 0 ||
        (lateness < sources->lateness && (sources->lateness > 0 || role == LINK_DEVICE))) {
        sources->binding = sources->count;
        sources->lateness = lateness;
    }
    sources->items[sources->count++] = edge;
    return true;
}

/* A collective waits for the work given before it, and unless it is overlapped the next work waits for it. */
static void infer_around_collective(const Linker *linker, Sources *sources, uint32_t node) {
    const Draft *draft = linker->draft;
    const Node *nodes = draft->graph->nodes;
    uint32_t before = linker->given_before[node];
    /* The calls say nothing of the waits within a graph, nor of what was launched before the capture. */
    uint32_t launch = draft->placings[node].launch;
    if ((linker->waits_recorded || linker->waits_inferred) && launch != NO_INDEX &&
        launch != draft->placings[before].launch)
        return;
    if (before > 0 && (nodes[node].kind == NODE_ARRIVAL || nodes[before].kind == NODE_ARRIVAL) &&
        draft_could_await(draft, node, before))
        draft->graph->inferred += offer(linker, sources, node, draft_last(draft, before), LINK_DEVICE);
}

/* A task that starts late is taken to wait for the last one to end before it. */
static void infer_from_lateness(Linker *linker, Sources *sources, uint32_t node) {
    const Draft *draft = linker->draft;
    int64_t start = draft->graph->nodes[node].start;
    while (linker->ended < draft->by_end.count &&
           draft_end(draft, draft->by_end.index[linker->ended]) <= start)
        linker->ended++;
    bool after_launch = sources->count > 0 && sources->items[sources->binding].role == LINK_LAUNCH;
    if (sources->count > 0 && sources->lateness <= (after_launch ? LATE_AFTER_LAUNCH : LATE_AFTER_TASK))
        return;
    for (size_t i = linker->ended, stop = i - MIN(i, (size_t)MOST_SOURCES); i-- > stop;) {
        uint32_t other = draft->by_end.index[i];
        if (sources->count > 0 && start - draft_end(draft, other) - linker->usual_gap >= sources->lateness)
            return;
        if (draft_could_await(draft, node, other)) {
            draft->graph->inferred += offer(linker, sources, node, draft_last(draft, other), LINK_DEVICE);
            return;
        }
    }
}

/* Without launches, a pause of the whole device is taken for a sync: what follows waits for every stream. */
static void infer_from_pause(Linker *linker, Sources *sources, uint32_t node) {
    const Draft *draft = linker->draft;
    int64_t pause = draft->graph->nodes[node].start - linker->busy_until;
    linker->busy_until = MAX(linker->busy_until, draft_end(draft, node));
    if (draft->graph->knows_host || pause <= linker->usual_gap + LATE_AFTER_TASK)
        return;
    for (size_t i = linker->ended; i-- > linker->drained;) {
        uint32_t other = draft->by_end.index[i], stream = draft->placings[other].stream;
        if (other != node && stream != NO_INDEX && linker->tails[stream] == other)
            offer(linker, sources, node, draft_last(draft, other), LINK_DEVICE);
    }
    linker->drained = linker->ended;
    sources->pause = pause;
}

static void offer_stream(Linker *linker, Sources *sources, uint32_t node) {
    const Draft *draft = linker->draft;
    uint32_t stream = draft->placings[node].stream;
    int64_t start = draft->graph->nodes[node].start, end = draft_end(draft, node);
    linker->busy += end - start;
    if (stream == NO_INDEX)
        return;
    uint32_t tail = linker->tails[stream];
    if (tail > 0) {
        offer(linker, sources, node, draft_last(draft, tail), LINK_DEVICE);
        linker->overlap += MAX(MIN(draft_end(draft, tail), end) - start, 0);
    }
    if (tail == 0 || end >= draft_end(draft, tail))
        linker->tails[stream] = node;
}

/* A large copy can be slow to start, as when pageable memory is staged: CUDA does that in the call, Ascend
 * after it. */
static Cause cause_of_lag(const Draft *draft, uint32_t node, EdgeRole role, int64_t lateness) {
    if (role != LINK_LAUNCH)
        return lateness > EXPLAINED_AFTER_TASK ? CAUSE_UNKNOWN : CAUSE_LAUNCH;
    const Node *own = &draft->graph->nodes[node];
    const Span *call = &draft->trace->spans[draft->points[draft->placings[node].launch].span];
    if (own->start <= call->start + call->duration && lateness > LATE_AFTER_LAUNCH)
        return own->cause == CLASS_COPY ? CLASS_COPY : CAUSE_LAUNCH;
    if (own->kind == NODE_TASK && own->cause == CLASS_COPY && lateness > EXPLAINED_AFTER_LAUNCH &&
        lateness / MOST_STAGING <= own->duration)
        return CLASS_COPY;
    return lateness > EXPLAINED_AFTER_LAUNCH ? CAUSE_UNKNOWN : CAUSE_LAUNCH;
}

static void link_node(Linker *linker, uint32_t node) {
    Draft *draft = linker->draft;
    Graph *graph = draft->graph;
    Sources sources; /* not zeroed: that would take longer than the rest */
    sources.count = sources.binding = 0;
    sources.lateness = sources.pause = 0;
    offer_stream(linker, &sources, node);
    for (; linker->next_wait < linker->waits.count && linker->waits.items[linker->next_wait].to == node;
         linker->next_wait++)
        graph->inferred +=
            offer(linker, &sources, node, draft_last(draft, linker->waits.items[linker->next_wait].from),
                  LINK_DEVICE) &&
            linker->waits_inferred;
    infer_around_collective(linker, &sources, node);
    uint32_t launch = draft->placings[node].launch;
    if (launch != NO_INDEX)
        offer(linker, &sources, node, draft_point_node(draft, launch), LINK_LAUNCH);
    infer_from_lateness(linker, &sources, node);
    infer_from_pause(linker, &sources, node);
    bool is_first = sources.count == 0;
    if (is_first)
        offer(linker, &sources, node, 0, LINK_DEVICE);
    Edge binding = sources.items[sources.binding];
    binding.cause = !graph->knows_host || is_first
                        ? CAUSE_UNKNOWN
                        : cause_of_lag(draft, node, binding.role, sources.lateness);
    draft_add_edge(draft, binding);
    for (size_t i = 0; i < sources.count; i++) {
        Edge edge = sources.items[i];
        edge.lag = MIN(edge.lag, sources.pause > 0 ? sources.pause : usual_lag(linker, &edge));
        edge.cause = graph->knows_host ? CAUSE_LAUNCH : CAUSE_UNKNOWN;
        if (i != sources.binding)
            draft_add_edge(draft, edge);
    }
}

/* The lower quartile of the gaps on a stream, or with `queued` of those before a task that had been launched
 * while the one before it ran. KEY_NULL without any. */
static int64_t gap_quartile(const Linker *linker, int64_t *gaps, bool queued) {
    const Draft *draft = linker->draft;
    size_t count = 0;
    for (uint32_t node = 1; node < draft->device_end; node++) {
        Placing placing = draft->placings[node];
        if (placing.stream == NO_INDEX)
            continue;
        uint32_t tail = linker->tails[placing.stream];
        if (tail > 0 && (!queued || (placing.launch != NO_INDEX &&
                                     draft->points[placing.launch].time < draft_end(draft, tail))))
            gaps[count++] = draft->graph->nodes[node].start - draft_end(draft, tail);
        linker->tails[placing.stream] = node;
    }
    memset(linker->tails, 0, draft->stream_count * sizeof *linker->tails);
    return count > 0 ? select_nth(gaps, count, count / 4) : KEY_NULL;
}

/* What the device needs between two tasks. Where the host is behind, most gaps say nothing of that. */
static int64_t find_usual_gap(const Linker *linker, int64_t *gaps) {
    int64_t of_all = gap_quartile(linker, gaps, false), of_queued = gap_quartile(linker, gaps, true);
    int64_t most = of_queued != KEY_NULL              ? MIN(of_queued, MOST_USUAL_GAP)
                   : linker->draft->graph->knows_host ? FALLBACK_GAP
                                                      : MOST_USUAL_GAP;
    return MAX(MIN(of_all, most), 0);
}

/* The median of the shortest lags after a launch, among the tasks that found the device idle. */
static int64_t find_usual_latency(const Linker *linker, int64_t *lags) {
    const Draft *draft = linker->draft;
    size_t count = 0;
    int64_t busy_until = KEY_NULL;
    for (uint32_t node = 1; node < draft->device_end; node++) {
        int64_t start = draft->graph->nodes[node].start;
        uint32_t launch = draft->placings[node].launch;
        if (launch != NO_INDEX && draft->points[launch].other == node &&
            start - linker->usual_gap - LATE_AFTER_TASK > busy_until)
            lags[count++] = start - draft->points[launch].time;
        busy_until = MAX(busy_until, draft_end(draft, node));
    }
    if (count == 0)
        return FALLBACK_LATENCY;
    int64_t least = select_nth(lags, count, count / 20);
    size_t near = 0;
    for (size_t i = 0; i < count; i++)
        if (lags[i] <= least + LAGS_AGREE_WITHIN)
            lags[near++] = lags[i];
    bool is_skew = near >= LEAST_AGREEING_LAGS && near >= count / 2;
    return least <= MOST_LATENCY || is_skew ? select_nth(lags, near, near / 2) : FALLBACK_LATENCY;
}

static int by_waiter(const void *left, const void *right) {
    const Wait *a = left, *b = right;
    return a->to != b->to ? (a->to > b->to) - (a->to < b->to) : (a->from < b->from) - (a->from > b->from);
}

static void list_waits(Linker *linker) {
    const Draft *draft = linker->draft;
    for (size_t i = 0; i < draft->recorded.count; i++) {
        const TraceEdge *edge = &draft->recorded.items[i];
        if (edge->kind != EDGE_WAIT)
            continue;
        linker->waits_recorded |= !edge->inferred;
        Wait wait = {draft->node_of_task[edge->to], draft->node_of_task[edge->from]};
        if (wait.to != NO_INDEX && wait.from != NO_INDEX && wait.from != wait.to)
            BUDGET_APPEND(linker->waits.items, linker->waits.count, draft->job, wait);
    }
    linker->waits_inferred = !linker->waits_recorded && draft_infer_forks(draft, &linker->waits);
    if (linker->waits.count > 1)
        qsort(linker->waits.items, linker->waits.count, sizeof(Wait), by_waiter);
}

/* Without a launch, the starts give the order. */
static void list_given_before(const Linker *linker) {
    const Draft *draft = linker->draft;
    for (uint32_t node = 1; node < draft->device_end; node++)
        linker->given_before[node] = node - 1 - (draft->graph->nodes[node - 1].kind == NODE_FINISH);
    for (size_t i = 0; i < draft->by_launch.count; i++)
        linker->given_before[draft->by_launch.index[i]] = i > 0 ? draft->by_launch.index[i - 1] : 0;
}

void draft_link_device(Draft *draft) {
    Graph *graph = draft->graph;
    Linker linker = {draft, budget_zeroed(draft->stream_count, sizeof(uint32_t), draft->job),
                     budget_zeroed(draft->device_end, sizeof(uint32_t), draft->job), .waits = {0}};
    int64_t *scratch = budget_alloc(draft->device_end, sizeof *scratch, draft->job);
    if (!job_stopped(draft->job)) {
        linker.usual_gap = find_usual_gap(&linker, scratch);
        linker.usual_latency = find_usual_latency(&linker, scratch);
        graph->usual_latency = linker.usual_latency;
        draft->behind = MAX(-linker.usual_latency, 0);
        list_waits(&linker);
        list_given_before(&linker);
    }
    budget_free(scratch);
    BUDGET_RESERVE(graph->edges, draft->device_end + draft->device_end / 4, draft->job);
    for (uint32_t node = 1; node < draft->device_end && (node % BLOCK_ROWS != 1 || !job_stopped(draft->job));
         node++) {
        Node *own = &graph->nodes[node];
        own->first_edge = (uint32_t)graph->edge_count;
        if (own->kind == NODE_FINISH)
            draft_add_edge(draft, (Edge){own->start - own[-1].start, node - 1, LINK_MEET, CAUSE_TRANSFER});
        else
            link_node(&linker, node);
    }
    graph->streams_conflict = linker.overlap * 4 > linker.busy;
    budget_free(linker.tails);
    budget_free(linker.given_before);
    budget_free(linker.waits.items);
}
