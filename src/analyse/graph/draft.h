/* A graph while it is built. Private to analyse/graph.
 *
 * The nodes are the origin, the device's by their starts, and then the host's by their times. Edges are added
 * in the order of the nodes that they lead to. A failure stays in the job. */
#pragma once

#include "analyse/graph/graph.h"
#include "model/trace/edges.h"

/* What else is known of a device node. */
typedef struct {
    uint32_t stream; /* numbered from 0; NO_INDEX when unknown */
    uint32_t task;   /* in the trace, or NO_INDEX */
    uint32_t launch; /* its point, or NO_INDEX */
} Placing;

typedef enum { POINT_LAUNCH, POINT_RETURN, POINT_ENQUEUE, POINT_DEQUEUE } PointKind;

typedef struct {
    int64_t time;
    uint32_t span;
    uint32_t other; /* a launch's first node, the node that a call awaited, or a dequeue's enqueue span */
    uint32_t
        previous; /* the point that its work goes on from, on whichever thread; NO_INDEX for the origin */
    uint16_t thread;
    uint8_t kind;
} Point;

typedef struct {
    Graph *graph;
    Profile *profile;
    const Trace *trace; /* or NULL */
    TraceEdges recorded;
    size_t device_end; /* the node after the device's last */
    Placing *placings; /* by node */
    size_t stream_count;
    uint32_t *node_of_task;
    Rows by_end;    /* the device's nodes, without finishes */
    Rows by_launch; /* those that have a launch */
    int64_t behind; /* the device's clock, where tasks seem to start before their launches; else 0 */

    Point *points; /* by time; point i is node device_end + i */
    size_t point_count;
    uint32_t *point_of_span; /* a launch's or an enqueue's */
    uint16_t *thread_of_lane;
    bool *serves_queue; /* by thread */
    size_t thread_count;
    Job *job;
} Draft;

/* The node whose end is that of a device node's work. */
static inline uint32_t draft_last(const Draft *draft, uint32_t node) {
    return node + (draft->graph->nodes[node].kind == NODE_ARRIVAL);
}

static inline int64_t draft_end(const Draft *draft, uint32_t node) {
    return node_end(&draft->graph->nodes[draft_last(draft, node)]);
}

static inline uint32_t draft_point_node(const Draft *draft, uint32_t point) {
    return point == NO_INDEX ? 0 : (uint32_t)draft->device_end + point;
}

/* device.c */
void draft_add_node(Draft *draft, Node node);
void draft_add_edge(Draft *draft, Edge edge);
/* How many of `by_end` have ended at `time`. */
size_t draft_ended_by(const Draft *draft, int64_t time);

typedef struct {
    int64_t start; /* a signal or a wait is the instant at which it ends */
    uint32_t task;
} Extra;

/* extras.c: by start. From the budget. */
Extra *draft_list_extras(const Draft *draft, size_t *count);

/* by_time.c: ties keep the order of the nodes. */
void draft_sort_by_end(Draft *draft);
Rows draft_nodes_by_start(const Draft *draft);

/* The stages, in order: periods.c, device.c, points.c, threads.c, streams.c, host.c, order.c, periods.c. */
void draft_read_steps(Draft *draft);
void draft_place_device(Draft *draft);
void draft_place_points(Draft *draft);
void draft_form_crews(Draft *draft);
void draft_link_device(Draft *draft);
void draft_link_host(Draft *draft);
void draft_order(Draft *draft);
void draft_end_steps(Draft *draft);
