/* Works out what contains each span on its thread.
 *
 * A thread is no strict tree: a range can open inside one Python call and close inside another. So the
 * sweep keeps every span that is still open, and a span's surroundings are those that contain all of it. */
#include <stdlib.h>

#include "base/budget.h"
#include "model/trace/frames.h"
#include "model/trace/trace.h"

enum { DEPTH_CAP = 1024 };

/* What a run of nested spans adds up to. */
typedef struct {
    int64_t earliest_end;
    uint32_t path, layer, parent, call_stack, forward;
    bool under_python;
} Surroundings;

static const Surroundings OUTERMOST = {INT64_MAX, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, false};

typedef struct {
    int64_t end;
    uint32_t span;
    uint32_t call_stack, forward; /* its own, before it inherits any */
    Surroundings inside;
} Open;

typedef enum { NAME_UNJUDGED, NAME_EMPTY, NAME_PLAIN, NAME_OF_STEP, NAME_OF_MODULE } NameKind;

typedef struct {
    Trace *trace;
    uint8_t *name_kinds; /* by text */
    IdMap nodes;
    uint32_t last_node, *followers; /* by node: the one that was last asked for after it */
    uint32_t step_name;
    Open open[DEPTH_CAP];
    size_t depth;
    uint64_t too_deep;
    bool has_python;
    Job *job;
} Sweep;

static int64_t end_of(const Span *span) {
    return span->start + span->duration;
}

/* Most nodes come right after their parent, and those need no place in the map. */
static uint32_t look_up_node(Sweep *sweep, uint32_t parent, uint32_t name) {
    Trace *trace = sweep->trace;
    uint32_t node = parent + 1;
    if (node != trace->node_count && (trace->nodes[node].parent != parent || trace->nodes[node].name != name))
        node = id_map_offer(&sweep->nodes, (int64_t)((uint64_t)parent << 32 | name),
                            (uint32_t)trace->node_count, sweep->job);
    if (node != trace->node_count)
        return node;
    if (!BUDGET_RESERVE(trace->nodes, trace->node_count + 1, sweep->job) ||
        !BUDGET_RESERVE(sweep->followers, trace->node_count + 1, sweep->job))
        return NO_INDEX;
    sweep->followers[node] = node;
    trace->nodes[trace->node_count++] = (PathNode){parent, name};
    return node;
}

/* A program repeats itself, so the node that followed the last one before is tried first. */
ALWAYS_INLINE uint32_t child_node(Sweep *sweep, uint32_t parent, uint32_t name) {
    uint32_t last = sweep->last_node, node = last != NO_INDEX ? sweep->followers[last] : NO_INDEX;
    const PathNode *nodes = sweep->trace->nodes;
    if (node == NO_INDEX || nodes[node].parent != parent || nodes[node].name != name)
        node = look_up_node(sweep, parent, name);
    if (last != NO_INDEX)
        sweep->followers[last] = node;
    return sweep->last_node = node;
}

static NameKind judge_name(const char *name) {
    return !*name                                  ? NAME_EMPTY
           : step_in_name(name) != KEY_NULL        ? NAME_OF_STEP
           : text_starts_with(name, MODULE_PREFIX) ? NAME_OF_MODULE
                                                   : NAME_PLAIN;
}

ALWAYS_INLINE Surroundings enter(Sweep *sweep, Surroundings around, const Open *open) {
    const Trace *trace = sweep->trace;
    const Span *span = &trace->spans[open->span];
    NameKind name = span->name != NO_INDEX ? sweep->name_kinds[span->name] : NAME_EMPTY;
    if (name == NAME_UNJUDGED)
        sweep->name_kinds[span->name] = (uint8_t)(name = judge_name(trace_text(trace, span->name)));
    bool is_python = span->kind == SPAN_PYTHON,
         is_operator = span->kind == SPAN_OPERATOR || span->kind == SPAN_RANGE;
    /* Without its number, so that the steps share their stacks. */
    bool is_step = is_operator && name == NAME_OF_STEP;
    around.earliest_end = MIN(around.earliest_end, end_of(span));
    if (is_python && name == NAME_OF_MODULE)
        around.layer = child_node(sweep, around.layer, span->name);
    if (name != NAME_EMPTY && !(is_python && trace->has_call_stacks)) {
        around.path = child_node(sweep, around.path, is_step ? sweep->step_name : span->name);
        around.under_python |= is_python;
    }
    if (is_operator && !is_step) {
        around.parent = open->span;
        around.call_stack = open->call_stack != NO_INDEX ? open->call_stack : around.call_stack;
        around.forward = open->forward != NO_INDEX ? open->forward : around.forward;
    }
    return around;
}

static bool has_ended(const Open *open, const Span *next) {
    return open->end < next->start || (open->end == next->start && next->duration > 0);
}

static Surroundings innermost(const Sweep *sweep) {
    return sweep->depth > 0 ? sweep->open[sweep->depth - 1].inside : OUTERMOST;
}

/* For when some open span does not contain the next: drops those that have ended, and passes over the rest.
 */
static Surroundings sift(Sweep *sweep, const Span *next) {
    Surroundings around = OUTERMOST;
    size_t count = sweep->depth;
    sweep->depth = 0;
    for (size_t i = 0; i < count; i++) {
        Open open = sweep->open[i];
        if (has_ended(&open, next))
            continue;
        if (open.end >= end_of(next))
            around = enter(sweep, around, &open);
        open.inside = sweep->depth == i ? open.inside : enter(sweep, innermost(sweep), &open);
        sweep->open[sweep->depth++] = open;
    }
    return around;
}

static void place(Sweep *sweep, uint32_t index) {
    Span *span = &sweep->trace->spans[index];
    while (sweep->depth > 0 && has_ended(&sweep->open[sweep->depth - 1], span))
        sweep->depth--;
    bool nested = innermost(sweep).earliest_end >= end_of(span);
    Surroundings around = nested ? innermost(sweep) : sift(sweep, span);
    bool is_call = span->kind == SPAN_API;
    Open open = {end_of(span), index, is_call ? NO_INDEX : span->detail, span->forward, OUTERMOST};
    Surroundings own = enter(sweep, around, &open);
    open.inside = nested ? own : enter(sweep, innermost(sweep), &open);
    if (sweep->depth < DEPTH_CAP)
        sweep->open[sweep->depth++] = open;
    else
        sweep->too_deep++;

    span->parent = around.parent;
    span->path = own.path;
    span->layer = own.layer;
    span->forward = own.forward;
    span->under_python = own.under_python;
    span->detail = is_call ? span->detail : own.call_stack;
    sweep->has_python |= own.under_python;
}

void trace_nest(Trace *trace, uint32_t step_name, Job *job) {
    Sweep *sweep = mem_alloc(1, sizeof *sweep);
    sweep->trace = trace;
    sweep->job = job;
    sweep->name_kinds = budget_zeroed(dict_size(trace->texts), sizeof *sweep->name_kinds, job);
    sweep->last_node = NO_INDEX;
    sweep->step_name = step_name;
    for (size_t i = 0; i < trace->order.count && (i % BLOCK_ROWS != 0 || !job_stopped(job)); i++) {
        const Span *span = trace_span_in_turn(trace, &trace->order, i);
        if (i > 0 && span->lane != trace->spans[trace->order.index[i - 1]].lane)
            sweep->depth = 0;
        place(sweep, trace->order.index[i]);
    }
    job_warn_of(job, sweep->too_deep, NULL,
                "spans are nested more than %d deep: the deeper ones are left out of the stacks below them",
                DEPTH_CAP);
    id_map_free(&sweep->nodes);
    budget_free(sweep->followers);
    budget_free(sweep->name_kinds);
    trace->has_python = trace->has_call_stacks || sweep->has_python;
    free(sweep);
}
