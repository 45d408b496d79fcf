#include "model/trace/graph_captures.h"

#include <stdlib.h>

#include "base/budget.h"

/* One trace of captures, while its graphs are taken. */
typedef struct {
    GraphCaptures *captures;
    Trace *trace;
    const Trace *capture;
    IdMap spans, nodes; /* its own, to their copies */
    Job *job;
} Taking;

int64_t captured_size_in(const char *name) {
    static const char PREFIX[] = "capture_";
    enum { MOST_DIGITS = 9 };
    if (!name || !text_starts_with(name, PREFIX))
        return KEY_NULL;
    size_t digits = strspn(name + strlen(PREFIX), "0123456789");
    return digits > 0 && digits <= MOST_DIGITS ? strtoll(name + strlen(PREFIX), NULL, 10) : KEY_NULL;
}

/* Equal paths of different captures become one node, so the marks of their sizes are left out. */
static uint32_t take_node(Taking *taking, uint32_t node) {
    uint32_t copy = node == NO_INDEX ? NO_INDEX : id_map_get(&taking->nodes, node);
    if (node == NO_INDEX || copy != NO_INDEX)
        return copy;
    Trace *trace = taking->trace;
    PathNode own = taking->capture->nodes[node];
    own.parent = take_node(taking, own.parent);
    if (captured_size_in(trace_text(trace, own.name)) != KEY_NULL)
        return own.parent;
    if (!BUDGET_RESERVE(trace->nodes, trace->node_count + 1, taking->job))
        return NO_INDEX;
    copy = id_map_offer(&taking->captures->nodes, (int64_t)((uint64_t)own.parent << 32 | own.name),
                        (uint32_t)trace->node_count, taking->job);
    if (copy == trace->node_count)
        trace->nodes[trace->node_count++] = own;
    return id_map_offer(&taking->nodes, node, copy, taking->job);
}

static uint32_t take_operator(Taking *taking, uint32_t index);

static uint32_t add_copy(Taking *taking, Span span) {
    GraphCaptures *captures = taking->captures;
    span.start = span.duration = span.link = KEY_NULL;
    span.forward = NO_INDEX;
    span.parent = take_operator(taking, span.parent);
    span.path = take_node(taking, span.path);
    span.layer = take_node(taking, span.layer);
    if (!BUDGET_RESERVE(captures->spans, captures->span_count + 1, taking->job))
        return NO_INDEX;
    captures->spans[captures->span_count] = span;
    return (uint32_t)captures->span_count++;
}

/* The innermost operator at or around a span. */
static uint32_t take_operator(Taking *taking, uint32_t index) {
    const Span *spans = taking->capture->spans;
    while (index != NO_INDEX &&
           (spans[index].kind != SPAN_OPERATOR ||
            captured_size_in(trace_text(taking->capture, spans[index].name)) != KEY_NULL))
        index = spans[index].parent;
    uint32_t copy = index == NO_INDEX ? NO_INDEX : id_map_get(&taking->spans, index);
    return index == NO_INDEX || copy != NO_INDEX
               ? copy
               : id_map_offer(&taking->spans, index, add_copy(taking, spans[index]), taking->job);
}

static void append(Rows *rows, uint32_t row, Job *job) {
    BUDGET_APPEND(rows->index, rows->count, job, row);
}

static bool is_under_way(const Span *span, int64_t time) {
    return span->start <= time && time - span->start < span->duration;
}

/* The calls that bound a capture or launch a kernel, by start; none if nothing was captured. A launch that
 * has a task ran at once, on a stream outside the capture. */
static Rows list_calls(const Trace *capture, Job *job) {
    Rows calls = {0};
    uint8_t *kinds = budget_zeroed(dict_size(capture->texts), sizeof *kinds, job);
    bool *ran = budget_zeroed(capture->span_count, sizeof *ran, job), any = false;
    for (size_t i = 0; ran && i < capture->task_count; i++)
        if (capture->tasks[i].launch != NO_INDEX)
            ran[capture->tasks[i].launch] = true;
    for (size_t i = 0; kinds && ran && i < capture->calls.count; i++) {
        const Span *call = trace_span_in_turn(capture, &capture->calls, i);
        if (call->name == NO_INDEX || call->start == KEY_NULL || call->duration == KEY_NULL)
            continue;
        if (kinds[call->name] == CALL_UNJUDGED)
            kinds[call->name] = (uint8_t)call_kind_of(trace_text(capture, call->name));
        any |= kinds[call->name] == CALL_BEGIN_CAPTURE;
        if (kinds[call->name] != CALL_OTHER &&
            !(kinds[call->name] == CALL_LAUNCH && ran[capture->calls.index[i]]))
            append(&calls, capture->calls.index[i], job);
    }
    if (!any || !SORT_BY(&calls, capture->spans, start, job))
        calls.count = 0;
    budget_free(kinds);
    budget_free(ran);
    return calls;
}

/* On Ascend a queue's thread makes the calls, for the operators that filled the queue. Gives, by call, the
 * span whose stack is its own. */
static uint32_t *find_callers(const Trace *capture, const Rows *calls, Job *job) {
    IdMap enqueues = {0};
    Rows dequeues = {0}, origins = {0};
    for (uint32_t i = 0; !capture->launches_nest && i < capture->span_count; i++) {
        const Span *span = &capture->spans[i];
        if (span->kind == SPAN_ENQUEUE && span->link != KEY_NULL)
            id_map_offer(&enqueues, span->link, i, job);
        else if (span->kind == SPAN_DEQUEUE && span->start != KEY_NULL && span->duration != KEY_NULL)
            append(&dequeues, i, job);
    }
    SORT_BY(&dequeues, capture->spans, start, job);
    for (size_t i = 0, started = 0; i < calls->count && job->error == ERROR_NONE; i++) {
        int64_t time = capture->spans[calls->index[i]].start;
        while (started < dequeues.count && capture->spans[dequeues.index[started]].start <= time)
            started++;
        const Span *dequeue = started > 0 ? &capture->spans[dequeues.index[started - 1]] : NULL;
        uint32_t enqueue =
            dequeue && is_under_way(dequeue, time) ? id_map_get(&enqueues, dequeue->link) : NO_INDEX;
        append(&origins, enqueue != NO_INDEX ? enqueue : calls->index[i], job);
    }
    uint32_t *callers = job_stopped(job) ? NULL : trace_callers(capture, &origins, job);
    id_map_free(&enqueues);
    rows_free(&dequeues);
    rows_free(&origins);
    return callers;
}

static void add_launch(Taking *taking, uint32_t call, uint32_t caller) {
    const Span *spans = taking->capture->spans;
    Span span = spans[call];
    if (caller != call) {
        const Span stack = caller == NO_INDEX ? BLANK_SPAN : spans[caller];
        span.parent = caller;
        span.path = stack.path;
        span.layer = stack.layer;
        span.under_python = stack.under_python;
    }
    /* HCCL's operators are no tasks of the graph. */
    const char *kernel = trace_text(taking->capture, span.kernel);
    if (!kernel || !text_starts_with(kernel, "hcom_"))
        append(&taking->captures->launches, add_copy(taking, span), taking->job);
}

/* The last mark of a capture that is under way at that time, or NO_INDEX. */
static uint32_t mark_at(const Trace *capture, const Rows *marks, int64_t time) {
    for (size_t i = marks->count; i-- > 0;)
        if (is_under_way(&capture->spans[marks->index[i]], time))
            return marks->index[i];
    return NO_INDEX;
}

static Rows list_marks(const Trace *capture, Job *job) {
    Rows marks = {0};
    for (size_t i = 0; i < capture->operators.count; i++) {
        const Span *span = trace_span_in_turn(capture, &capture->operators, i);
        if (span->start != KEY_NULL && captured_size_in(trace_text(capture, span->name)) != KEY_NULL)
            append(&marks, capture->operators.index[i], job);
    }
    return marks;
}

static void add_graph(GraphCaptures *captures, size_t first, int64_t size, bool continues, Job *job) {
    if (!BUDGET_RESERVE(captures->graphs, captures->graph_count + 1, job))
        return;
    CapturedGraph *graph = &captures->graphs[captures->graph_count++];
    *graph = (CapturedGraph){first, captures->launches.count - first, size,
                             continues ? graph[-1].ordinal + 1 : 0, 0};
}

static void take_graphs(Taking *taking, const Rows *calls, const uint32_t *callers, int64_t size) {
    GraphCaptures *captures = taking->captures;
    const Trace *capture = taking->capture;
    Rows marks = list_marks(capture, taking->job);
    size_t depth = 0, first = 0, before = captures->graph_count;
    uint32_t last_mark = NO_INDEX;
    const Span *outer = NULL; /* the runtime's launch, around the driver's */
    for (size_t i = 0; i < calls->count && taking->job->error == ERROR_NONE; i++) {
        const Span *call = &capture->spans[calls->index[i]];
        CallKind kind = call_kind_of(trace_text(capture, call->name));
        if (kind == CALL_BEGIN_CAPTURE && depth++ == 0)
            first = captures->launches.count;
        if (kind == CALL_LAUNCH && depth > 0 &&
            !(outer && outer->lane == call->lane && is_under_way(outer, call->start))) {
            add_launch(taking, calls->index[i], callers[i]);
            outer = call;
        }
        if (kind != CALL_END_CAPTURE || depth == 0 || --depth > 0 || first == captures->launches.count)
            continue;
        uint32_t mark = mark_at(capture, &marks, call->start);
        add_graph(captures, first,
                  mark == NO_INDEX ? size : captured_size_in(trace_text(capture, capture->spans[mark].name)),
                  captures->graph_count > before && mark == last_mark, taking->job);
        last_mark = mark;
    }
    for (size_t i = captures->graph_count; i-- > before;) {
        CapturedGraph *graph = &captures->graphs[i];
        graph->siblings =
            i + 1 < captures->graph_count && graph[1].ordinal > 0 ? graph[1].siblings : graph->ordinal + 1;
    }
    rows_free(&marks);
}

void graph_captures_add(GraphCaptures *captures, Trace *trace, const Trace *capture, int64_t size, Job *job) {
    Taking taking = {captures, trace, capture, .job = job};
    Rows calls = list_calls(capture, job);
    uint32_t *callers = calls.count > 0 ? find_callers(capture, &calls, job) : NULL;
    if (callers) {
        take_graphs(&taking, &calls, callers, size);
        captures->has_python |= capture->has_python;
    }
    budget_free(callers);
    rows_free(&calls);
    id_map_free(&taking.spans);
    id_map_free(&taking.nodes);
}

void graph_captures_free(GraphCaptures *captures) {
    budget_free(captures->graphs);
    budget_free(captures->spans);
    rows_free(&captures->launches);
    id_map_free(&captures->nodes);
}
