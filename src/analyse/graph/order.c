/* Puts each node after its sources, and otherwise in the order of time, so that ranks come to their
 * collectives in the same order. Records that contradict each other can close a circle, which is cut. */
#include "analyse/graph/draft.h"
#include "base/budget.h"

enum { UNSEEN, OPEN, PLACED };

typedef struct {
    uint32_t node, edge;
} Visit;

typedef struct {
    Graph *graph;
    uint8_t *states;
    Visit *stack;
    size_t placed, cut;
    Job *job;
} Sorter;

/* A node keeps its time: without its binding edge, it follows the next, or else the origin. */
static void cut(Sorter *sorter, uint32_t node, uint32_t at) {
    Graph *graph = sorter->graph;
    Edge *edge = &graph->edges[at], *last = &graph->edges[graph->nodes[node + 1].first_edge - 1];
    sorter->cut++;
    if (at != graph->nodes[node].first_edge) {
        edge->role = LINK_NONE;
        return;
    }
    while (last > edge && last->role == LINK_NONE)
        last--;
    Edge heir = last > edge ? *last : (Edge){.role = LINK_DEVICE};
    last->role = LINK_NONE;
    *edge = (Edge){graph->nodes[node].start - node_end(&graph->nodes[heir.from]), heir.from, heir.role,
                   CAUSE_UNKNOWN};
}

/* The way from a finish to its arrival stays: the arrival's edge that led here is cut instead. */
static void place_from(Sorter *sorter, uint32_t root) {
    Graph *graph = sorter->graph;
    size_t depth = 0;
    for (uint32_t next = root; next != NO_INDEX || depth > 0;) {
        if (next != NO_INDEX) {
            if (!BUDGET_RESERVE(sorter->stack, depth + 1, sorter->job))
                return;
            sorter->stack[depth++] = (Visit){next, graph->nodes[next].first_edge};
            sorter->states[next] = OPEN;
            next = NO_INDEX;
        }
        Visit *visit = &sorter->stack[depth - 1];
        if (visit->edge == graph->nodes[visit->node + 1].first_edge) {
            sorter->states[visit->node] = PLACED;
            graph->order[sorter->placed++] = visit->node;
            depth--;
            continue;
        }
        const Edge *edge = &graph->edges[visit->edge];
        uint8_t state = edge->role == LINK_NONE ? PLACED : sorter->states[edge->from];
        if (state == UNSEEN && graph->nodes[edge->from].kind == NODE_FINISH)
            state = sorter->states[edge->from - 1] == OPEN ? OPEN : UNSEEN;
        if (state == OPEN)
            cut(sorter, visit->node, visit->edge);
        else if (state == UNSEEN)
            next = edge->from;
        else
            visit->edge++;
    }
}

void draft_order(Draft *draft) {
    Graph *graph = draft->graph;
    Job *job = draft->job;
    Rows by_time = draft_nodes_by_start(draft);
    Sorter sorter = {graph, budget_zeroed(graph->node_count, 1, job), .job = job};
    graph->order = budget_alloc(graph->node_count, sizeof *graph->order, job);
    for (size_t i = 0;
         i < by_time.count && job->error == ERROR_NONE && (i % BLOCK_ROWS != 0 || !job_stopped(job)); i++)
        if (sorter.states[rows_at(&by_time, i)] == UNSEEN)
            place_from(&sorter, (uint32_t)rows_at(&by_time, i));
    if (sorter.cut > 0)
        notices_add(job->notices, (Notice){.severity = SEVERITY_INFO, .count = sorter.cut},
                    "waits that contradict the recorded order are left out of the critical path");
    rows_free(&by_time);
    budget_free(sorter.states);
    budget_free(sorter.stack);
}
