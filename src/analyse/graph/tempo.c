#include "analyse/graph/tempo.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"

static void *copy_of(const void *items, size_t count, size_t size, Job *job) {
    void *copy = items ? budget_alloc(count, size, job) : NULL;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

Tempo *tempos_new(const Cast *cast, const Tempo *from, Job *job) {
    Tempo *tempos = mem_alloc(cast->count, sizeof *tempos);
    for (size_t i = 0; i < cast->count; i++) {
        const Graph *graph = cast->actors[i].graph;
        Tempo *own = &tempos[i];
        *own = (Tempo){&cast->actors[i], .paces = mem_alloc(graph->crew_count, sizeof(Pace))};
        if (!from)
            continue;
        own->lender = &from[i];
        own->durations = from[i].durations;
        own->lags = from[i].lags;
        own->crossings = copy_of(from[i].crossings, graph->collective_count, sizeof *own->crossings, job);
        own->is_excused = from[i].is_excused;
        own->keeps_overlap = from[i].keeps_overlap;
        for (size_t crew = 0; crew < graph->crew_count; crew++)
            pace_copy(&own->paces[crew], &from[i].paces[crew], job);
    }
    return tempos;
}

static bool borrows(const Tempo *tempo, const int64_t *times) {
    return times && tempo->lender && (times == tempo->lender->durations || times == tempo->lender->lags);
}

void tempos_free(Tempo *tempos, const Cast *cast) {
    for (Tempo *own = tempos; tempos && own < tempos + cast->count; own++) {
        budget_free(borrows(own, own->durations) ? NULL : own->durations);
        budget_free(borrows(own, own->lags) ? NULL : own->lags);
        budget_free(own->crossings);
        for (size_t crew = 0; crew < own->actor->graph->crew_count; crew++)
            pace_free(&own->paces[crew]);
        free(own->paces);
    }
    free(tempos);
}

void tempos_succeed(Tempo *tempos, Tempo *from, const Cast *cast) {
    for (size_t i = 0; i < cast->count; i++) {
        from[i].lender = &tempos[i];
        tempos[i].lender = NULL;
    }
    tempos_free(from, cast);
}

static int64_t *own_durations(Tempo *tempo, Job *job) {
    const Graph *graph = tempo->actor->graph;
    if (borrows(tempo, tempo->durations))
        tempo->durations = copy_of(tempo->durations, graph->node_count, sizeof(int64_t), job);
    else if (!tempo->durations && (tempo->durations = budget_alloc(graph->node_count, sizeof(int64_t), job)))
        for (size_t i = 0; i < graph->node_count; i++)
            tempo->durations[i] = graph->nodes[i].duration;
    return tempo->durations;
}

static int64_t *own_lags(Tempo *tempo, Job *job) {
    const Graph *graph = tempo->actor->graph;
    if (borrows(tempo, tempo->lags))
        tempo->lags = copy_of(tempo->lags, graph->edge_count, sizeof(int64_t), job);
    else if (!tempo->lags && (tempo->lags = budget_alloc(graph->edge_count, sizeof(int64_t), job)))
        for (size_t i = 0; i < graph->edge_count; i++)
            tempo->lags[i] = graph->edges[i].lag;
    return tempo->lags;
}

static Crossing *own_crossings(Tempo *tempo, Job *job) {
    const Actor *actor = tempo->actor;
    if (!tempo->crossings)
        tempo->crossings = copy_of(actor->crossings, actor->graph->collective_count, sizeof(Crossing), job);
    return tempo->crossings;
}

static inline bool is_in_steps(const Graph *graph, const Node *node) {
    return (node->kind != NODE_POINT && node->step != NO_INDEX) ||
           intervals_contain(&graph->periods, node->start);
}

/* NULL for a kernel that no change touches. */
static inline const Node *node_of(const Tempo *tempo, size_t row) {
    const Graph *graph = tempo->actor->graph;
    const Node *node = graph->node_of_row[row] == NO_INDEX ? NULL : &graph->nodes[graph->node_of_row[row]];
    return node && is_in_steps(graph, node) ? node : NULL;
}

static inline void scale_node(Tempo *tempo, const Node *node, double factor, Job *job) {
    int64_t *time = NULL;
    if (node && node->kind == NODE_ARRIVAL && own_crossings(tempo, job))
        time = &tempo->crossings[node[1].item].transfer;
    else if (node && node->kind == NODE_KERNEL && own_durations(tempo, job))
        time = &tempo->durations[node - tempo->actor->graph->nodes];
    if (time)
        *time = time_scaled(*time, factor);
}

void tempo_scale_kernel(Tempo *tempo, size_t row, double factor, Job *job) {
    scale_node(tempo, node_of(tempo, row), factor, job);
}

void tempo_shorten_kernel(Tempo *tempo, size_t row, int64_t time, Job *job) {
    const Node *node = node_of(tempo, row);
    int64_t whole = !node                        ? 0
                    : node->kind == NODE_ARRIVAL ? tempo->actor->crossings[node[1].item].transfer
                                                 : node->duration;
    if (whole > 0 && time > 0)
        scale_node(tempo, node, (double)MAX(whole - time, 0) / (double)whole, job);
}

void tempo_close_gap(Tempo *tempo, size_t row, int64_t time, Job *job) {
    enum { MOST_HOPS = 8 };
    const Graph *graph = tempo->actor->graph;
    const Node *node = node_of(tempo, row);
    int64_t *lags = node && time > 0 ? own_lags(tempo, job) : NULL;
    for (int hop = 0; lags && time > 0 && hop < MOST_HOPS && (hop == 0 || node->kind == NODE_POINT); hop++) {
        const Edge *edge = &graph->edges[node->first_edge];
        int64_t taken = edge->role == LINK_LAUNCH && edge->cause != CAUSE_UNKNOWN
                            ? 0
                            : MAX(MIN(lags[node->first_edge], time), 0);
        lags[node->first_edge] -= taken;
        for (uint32_t other = node->first_edge + 1; !graph->knows_host && other < node[1].first_edge; other++)
            lags[other] = MIN(lags[other], lags[node->first_edge]); /* a pause follows every stream */
        time -= taken;
        node = &graph->nodes[edge->from];
    }
}

void tempo_shorten_collective(Tempo *tempo, size_t collective, int64_t time, bool waiting, Job *job) {
    const Graph *graph = tempo->actor->graph;
    if (!is_in_steps(graph, &graph->nodes[graph->collectives[collective].arrival]) ||
        !own_crossings(tempo, job))
        return;
    int64_t *part = waiting ? &tempo->crossings[collective].kept : &tempo->crossings[collective].transfer;
    *part -= MIN(*part, MAX(time, 0));
}

void tempo_scale_host(Tempo *tempo, uint16_t crew, const Intervals *within, double factor, Job *job) {
    const Graph *graph = tempo->actor->graph;
    Intervals in_steps = {0};
    for (size_t i = 0; within && i < graph->periods.count; i++)
        intervals_append_within(&in_steps, within, graph->periods.items[i], job);
    for (size_t own = 0; own < graph->crew_count; own++)
        if (crew == NO_CREW || crew == own)
            pace_scale(&tempo->paces[own], within ? &in_steps : &graph->periods, factor, job);
    intervals_free(&in_steps);
}

void tempo_drop_syncs(Tempo *tempo, const Intervals *within, Job *job) {
    const Graph *graph = tempo->actor->graph;
    int64_t *lags = own_lags(tempo, job);
    for (const Node *node = graph->nodes; lags && node < graph->nodes + graph->node_count; node++)
        if (node->kind == NODE_POINT && intervals_contain(within, node->start) && is_in_steps(graph, node))
            for (uint32_t i = node->first_edge; i < node[1].first_edge; i++)
                lags[i] = graph->edges[i].role == LINK_SYNC ? KEY_NULL : lags[i];
}

static bool is_from_device(const Edge *edge) {
    return edge->role == LINK_SYNC || edge->role == LINK_QUEUE;
}

/* How far the device's clock is ahead of the host's, as syncs show that return before their tasks end.
 * Negative when it is behind. */
static int64_t find_skew(const Graph *graph) {
    int64_t ahead = 0;
    for (const Edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        ahead = is_from_device(edge) ? MAX(ahead, -edge->lag) : ahead;
    return MIN(ahead, graph->usual_latency);
}

/* What the device needs between two tasks that it already has stays. So does skew: it lengthens the lags in
 * one direction by what it takes from those in the other, and without it every sync would gain that time. */
void tempo_scale_delays(Tempo *tempo, const Intervals *spared, double factor, Job *job) {
    const Graph *graph = tempo->actor->graph;
    Intervals rest = {0};
    tempo->keeps_overlap = true;
    int64_t from = 0;
    for (size_t i = 0; i <= spared->count; from = i < spared->count ? spared->items[i].end : from, i++)
        intervals_append(&rest, (Interval){from, i < spared->count ? spared->items[i].start : INT64_MAX},
                         job);
    tempo_scale_host(tempo, NO_CREW, &rest, factor, job);
    intervals_free(&rest);
    int64_t *lags = own_lags(tempo, job), skew = find_skew(graph);
    for (const Node *node = graph->nodes; lags && node < graph->nodes + graph->node_count; node++) {
        for (uint32_t i = node->first_edge; i < node[1].first_edge && is_in_steps(graph, node); i++) {
            const Edge *edge = &graph->edges[i];
            if (lags[i] <= 0 || edge->role == LINK_WORK || edge->role == LINK_MEET ||
                (edge->role == LINK_DEVICE && edge->cause != CAUSE_UNKNOWN))
                continue;
            Interval lag = {node_end(&graph->nodes[edge->from]),
                            node_end(&graph->nodes[edge->from]) + lags[i]};
            int64_t touched = intervals_within(&graph->periods, lag);
            int64_t skewed = is_from_device(edge)                                    ? -skew
                             : edge->role == LINK_LAUNCH && node->kind != NODE_POINT ? skew
                                                                                     : 0;
            touched = MIN(touched, MAX(lags[i] - MAX(skewed, 0), 0));
            lags[i] += time_scaled(touched, factor) - touched;
        }
    }
}

bool tempos_excuse(Tempo *tempos, const Cast *cast, const bool *excused, Job *job) {
    bool *is_absent = mem_copy(excused, cast->ranking->rank_count, sizeof *excused), any_left = false;
    for (const Tempo *own = tempos; own < tempos + cast->count; own++) {
        size_t rank = own->actor->rank;
        any_left |= !own->is_excused && (rank == NO_RANK || !excused[rank]);
        if (rank != NO_RANK)
            is_absent[rank] = false;
    }
    for (Tempo *own = tempos; any_left && own < tempos + cast->count; own++) {
        own->is_excused |= own->actor->rank != NO_RANK && excused[own->actor->rank];
        for (size_t i = 0; i < own->actor->graph->collective_count; i++)
            if (own->actor->crossings[i].last_rank != NO_RANK &&
                is_absent[own->actor->crossings[i].last_rank])
                tempo_shorten_collective(own, i, INT64_MAX, true, job);
    }
    free(is_absent);
    return any_left;
}
