/* Matches each replay of a graph with the captures that it can be of, and keeps what all of those agree on.
 */
#include <stdlib.h>

#include "base/budget.h"
#include "model/trace/graph_captures.h"

/* What is certain of one kernel. */
typedef struct {
    uint32_t launch; /* among the captured spans, or NO_INDEX */
    bool proposed, has_shapes, has_stack;
} Origin;

/* The kernels of one launch of a graph, by start. */
typedef struct {
    const uint32_t *tasks;
    size_t count;
    int64_t size;
    uint32_t ordinal, siblings; /* among the replays of its step */
} Replay;

typedef struct {
    const GraphCaptures *captures;
    Trace *trace;
    Dict *seen;     /* all that a replay's match depends on; most replays repeat an earlier one */
    size_t *firsts; /* by those: where its kernels start among `origins` */
    Origin *origins;
    size_t origin_count;
    IdMap calls; /* captured launches, to their copies in the trace */
    uint64_t unknown, without_shapes;
    Job *job;
} Matching;

/* A graph runs its copies and fills as kernels, which no kernel's launch put there. */
static bool is_runtimes_own(const char *name) {
    return !name || text_starts_with(name, "__amd_rocclr_") || text_starts_with(name, "memcpy32_") ||
           text_starts_with(name, "memcpy128") || text_starts_with(name, "memset32");
}

static bool lacks_operator(const Trace *trace, const DeviceTask *task, uint8_t *kinds) {
    uint32_t call = task->launch == NO_INDEX ? NO_INDEX : trace->spans[task->launch].name;
    if (call == NO_INDEX || !trace->launches_nest)
        return call != NO_INDEX && task->is_replayed && task->is_task;
    if (kinds[call] == CALL_UNJUDGED)
        kinds[call] = (uint8_t)call_kind_of(trace_text(trace, call));
    return kinds[call] == CALL_GRAPH_LAUNCH && !is_runtimes_own(trace_text(trace, task->name));
}

Rows trace_replayed_kernels(const Trace *trace, Job *job) {
    Rows rows = {0};
    bool needed = false;
    uint8_t *kinds = budget_zeroed(dict_size(trace->texts), sizeof *kinds, job);
    for (size_t i = 0; kinds && trace->calls.count > 0 && i < trace->kernels.count; i++) {
        const DeviceTask *task = trace_task_in_turn(trace, &trace->kernels, i);
        if (!lacks_operator(trace, task, kinds) || !BUDGET_RESERVE(rows.index, rows.count + 1, job))
            continue;
        rows.index[rows.count++] = trace->kernels.index[i];
        /* An Ascend trace that saw the capture ties a task to its operator itself. */
        needed |= trace->launches_nest || task->owner == NO_INDEX;
    }
    budget_free(kinds);
    if (!needed || !SORT_BY(&rows, trace->tasks, launch, job))
        rows.count = 0;
    return rows;
}

int64_t replayed_size(const Trace *trace, const DeviceTask *task) {
    uint32_t mark = trace_mark_at(trace, MAX(trace->spans[task->launch].start, 0));
    const Batch *batch = mark != NO_INDEX ? &trace->marks[mark].batch : NULL;
    return !batch || batch->phase == PHASE_NONE                        ? KEY_NULL
           : batch->tokens == KEY_NULL && batch->phase == PHASE_DECODE ? batch->requests
                                                                       : batch->tokens;
}

static const DeviceTask *kernel_at(const Matching *matching, const Replay *replay, size_t position) {
    return &matching->trace->tasks[replay->tasks[position]];
}

static uint32_t launch_at(const Matching *matching, const CapturedGraph *graph, size_t position) {
    return matching->captures->launches.index[graph->first + position];
}

static Span operator_of(const Matching *matching, uint32_t launch) {
    const Span *spans = matching->captures->spans;
    return spans[launch].parent == NO_INDEX ? BLANK_SPAN : spans[spans[launch].parent];
}

/* The kernel may also be of that launch. */
static void propose(const Matching *matching, Origin *origin, uint32_t launch) {
    if (!origin->proposed)
        *origin = (Origin){launch, true, true, true};
    if (origin->launch == NO_INDEX)
        return;
    const Span *spans = matching->captures->spans;
    Span ours = operator_of(matching, origin->launch), theirs = operator_of(matching, launch);
    origin->has_shapes &= ours.shapes == theirs.shapes && ours.values == theirs.values;
    origin->has_stack &= spans[origin->launch].path == spans[launch].path && ours.detail == theirs.detail;
    origin->launch = ours.name == theirs.name ? origin->launch : NO_INDEX;
}

static bool is_on_one_stream(const Matching *matching, const Replay *replay, uint32_t name) {
    const DeviceTask *first = NULL;
    for (size_t i = 0; i < replay->count; i++) {
        const DeviceTask *task = kernel_at(matching, replay, i);
        if (name != NO_INDEX && task->name != name)
            continue;
        if (first && task->stream != first->stream)
            return false;
        first = task;
    }
    return true;
}

/* CUDA's launch calls do not name their kernels. The order must then be that of one stream, Inductor's
 * operators must be named as their kernels are, and equal launches must nearly always give equal kernels. */
static bool fits_unnamed(const Matching *matching, const Replay *replay, const CapturedGraph *graph) {
    enum { TOLERATED_ONE_IN = 5 };
    const Span *spans = matching->captures->spans;
    Dict *launches = dict_new();
    IdMap kernels = {0};
    size_t repeats = 0, clashes = 0;
    bool fits = is_on_one_stream(matching, replay, NO_INDEX);
    for (uint32_t i = 0, within = 0; fits && i < replay->count; i++) {
        uint32_t launch = launch_at(matching, graph, i), name = kernel_at(matching, replay, i)->name;
        Span owner = operator_of(matching, launch);
        within =
            i > 0 && spans[launch_at(matching, graph, i - 1)].parent == spans[launch].parent ? within + 1 : 0;
        const uint32_t key[] = {owner.name, owner.shapes, owner.values, within};
        size_t known = dict_size(launches);
        int64_t code = dict_intern(launches, (Slice){(const char *)key, sizeof key}, matching->job);
        /* Without shapes, one operator stands for many launches. */
        bool repeated = owner.shapes != NO_INDEX && code < (int64_t)known;
        repeats += repeated;
        clashes += id_map_offer(&kernels, code, name, matching->job) != name && repeated;
        fits = (spans[launch].kernel == NO_INDEX || spans[launch].kernel == name) &&
               (owner.name == name || owner.name == NO_INDEX ||
                !text_starts_with(trace_text(matching->trace, owner.name), "triton_"));
    }
    dict_release(launches);
    id_map_free(&kernels);
    return fits && clashes * TOLERATED_ONE_IN <= repeats;
}

typedef enum { FIT_NONE, FIT_BY_NAME, FIT_IN_ORDER } Fit;

static Fit fit_of(const Matching *matching, const Replay *replay, const CapturedGraph *graph) {
    if (graph->count != replay->count)
        return FIT_NONE;
    bool in_order = true;
    for (size_t i = 0; i < replay->count; i++) {
        uint32_t name = matching->captures->spans[launch_at(matching, graph, i)].kernel;
        if (name == NO_INDEX)
            return fits_unnamed(matching, replay, graph) ? FIT_IN_ORDER : FIT_NONE;
        in_order &= name == kernel_at(matching, replay, i)->name;
    }
    if (is_on_one_stream(matching, replay, NO_INDEX))
        return in_order ? FIT_IN_ORDER : FIT_NONE;
    int32_t *surplus = budget_zeroed(dict_size(matching->trace->texts), sizeof *surplus, matching->job);
    bool fits = surplus != NULL;
    for (size_t i = 0; fits && i < replay->count; i++)
        surplus[matching->captures->spans[launch_at(matching, graph, i)].kernel]++;
    for (size_t i = 0; fits && i < replay->count; i++)
        fits = kernel_at(matching, replay, i)->name != NO_INDEX &&
               surplus[kernel_at(matching, replay, i)->name]-- > 0;
    budget_free(surplus);
    return fits ? FIT_BY_NAME : FIT_NONE;
}

/* Branches of a graph run in any order. The kernels of one name keep theirs where they share a stream. */
static void propose_by_name(const Matching *matching, const Replay *replay, const CapturedGraph *graph,
                            Origin *origins) {
    IdMap done = {0};
    for (uint32_t first = 0; first < replay->count; first++) {
        uint32_t name = kernel_at(matching, replay, first)->name;
        if (id_map_offer(&done, name, first, matching->job) != first)
            continue;
        bool ordered = is_on_one_stream(matching, replay, name);
        for (size_t i = first, at = 0; i < replay->count; i++) {
            if (kernel_at(matching, replay, i)->name != name)
                continue;
            for (at = ordered ? at : 0; at < graph->count;) {
                uint32_t launch = launch_at(matching, graph, at++);
                if (matching->captures->spans[launch].kernel != name)
                    continue;
                propose(matching, &origins[i], launch);
                if (ordered)
                    break;
            }
        }
    }
    id_map_free(&done);
}

/* Engines pad a batch to the next size that they captured, and those lie at most this far apart. */
static bool pads_to(int64_t size, int64_t captured) {
    enum { NEAR_STEP = 8, FAR_STEP = 16, FAR_FROM = 256 };
    return captured >= size && captured < 2 * size &&
           captured - size < (size > FAR_FROM ? FAR_STEP : NEAR_STEP);
}

static bool is_in_place(const Replay *replay, const CapturedGraph *graph) {
    return graph->ordinal == replay->ordinal && graph->siblings == replay->siblings;
}

/* Of the graphs that fit, those of the replay's size win; of those, the ones in its place among the pieces.
 */
static void match_replay(const Matching *matching, const Replay *replay, Origin *origins) {
    const CapturedGraph *graphs = matching->captures->graphs;
    size_t count = matching->captures->graph_count;
    Fit *fits = budget_alloc(count, sizeof *fits, matching->job);
    int64_t padded = INT64_MAX;
    for (size_t i = 0; fits && i < count; i++) {
        fits[i] = fit_of(matching, replay, &graphs[i]);
        if (fits[i] != FIT_NONE && replay->size != KEY_NULL && pads_to(replay->size, graphs[i].size))
            padded = MIN(padded, graphs[i].size);
    }
    bool placed = false, other_size = false;
    for (size_t i = 0; fits && i < count; i++) {
        fits[i] = padded == INT64_MAX || graphs[i].size == padded ? fits[i] : FIT_NONE;
        placed |= fits[i] != FIT_NONE && is_in_place(replay, &graphs[i]);
    }
    for (size_t i = 0; fits && i < count; i++) {
        if (fits[i] == FIT_NONE || (placed && !is_in_place(replay, &graphs[i])))
            continue;
        other_size |= padded == INT64_MAX && replay->size != KEY_NULL && graphs[i].size != KEY_NULL;
        if (fits[i] == FIT_BY_NAME)
            propose_by_name(matching, replay, &graphs[i], origins);
        for (size_t at = 0; fits[i] == FIT_IN_ORDER && at < replay->count; at++)
            propose(matching, &origins[at], launch_at(matching, &graphs[i], at));
    }
    for (size_t at = 0; other_size && at < replay->count; at++)
        origins[at].has_shapes = false;
    budget_free(fits);
}

/* NULL when the job fails. Valid until the next call. */
static const Origin *origins_of(Matching *matching, const Replay *replay) {
    Buffer key = {0};
    const int64_t head[] = {replay->size, replay->ordinal, replay->siblings};
    buffer_add_bytes(&key, (const char *)head, sizeof head);
    for (size_t i = 0; i < replay->count; i++) {
        const uint32_t kernel[] = {kernel_at(matching, replay, i)->name,
                                   (uint32_t)kernel_at(matching, replay, i)->stream};
        buffer_add_bytes(&key, (const char *)kernel, sizeof kernel);
    }
    size_t known = dict_size(matching->seen);
    int64_t code = dict_intern(matching->seen, (Slice){key.data, key.length}, matching->job);
    buffer_free(&key);
    if (code < 0 || !BUDGET_RESERVE(matching->firsts, known + 1, matching->job) ||
        !BUDGET_RESERVE(matching->origins, matching->origin_count + replay->count, matching->job))
        return NULL;
    if ((size_t)code == known) {
        matching->firsts[code] = matching->origin_count;
        for (size_t i = 0; i < replay->count; i++)
            matching->origins[matching->origin_count++] = (Origin){.launch = NO_INDEX};
        match_replay(matching, replay, matching->origins + matching->firsts[code]);
    }
    return matching->origins + matching->firsts[code];
}

static uint32_t add_span(Matching *matching, Span span, const DeviceTask *task) {
    Trace *trace = matching->trace;
    span.lane = trace->spans[task->launch].lane;
    trace_add_span(trace, &span, matching->job);
    return matching->job->error == ERROR_NONE ? (uint32_t)trace->span_count - 1 : NO_INDEX;
}

/* Each replay gets operators of its own, since an operator's kernels share its work. The outermost lies in
 * whatever launched the graph. */
static uint32_t copy_operator(Matching *matching, IdMap *copies, uint32_t captured, Origin origin,
                              const DeviceTask *task) {
    if (captured == NO_INDEX)
        return task->owner;
    int64_t key = (int64_t)captured << 2 | origin.has_shapes << 1 | origin.has_stack;
    if (id_map_get(copies, key) != NO_INDEX)
        return id_map_get(copies, key);
    Span span = matching->captures->spans[captured];
    span.parent = copy_operator(matching, copies, span.parent, origin, task);
    if (!origin.has_shapes)
        span.shapes = span.values = NO_INDEX;
    if (!origin.has_stack) {
        span.detail = span.path = span.layer = NO_INDEX;
        span.under_python = false;
    }
    return id_map_offer(copies, key, add_span(matching, span, task), matching->job);
}

static void adopt_origin(Matching *matching, IdMap *copies, Origin origin, DeviceTask *task) {
    Span call = matching->captures->spans[origin.launch], owner = operator_of(matching, origin.launch);
    call.parent = task->owner = copy_operator(matching, copies, call.parent, origin, task);
    task->is_replayed = true;
    if (matching->trace->launches_nest && origin.has_shapes)
        task->shapes = owner.shapes;
    matching->without_shapes += !origin.has_shapes && owner.shapes != NO_INDEX;
    if (!origin.has_stack)
        return;
    task->captured = id_map_get(&matching->calls, origin.launch);
    if (task->captured == NO_INDEX)
        task->captured =
            id_map_offer(&matching->calls, origin.launch, add_span(matching, call, task), matching->job);
}

static void adopt_replay(Matching *matching, const Replay *replay) {
    Trace *trace = matching->trace;
    const Origin *origins = matching->captures->graph_count > 0 ? origins_of(matching, replay) : NULL;
    IdMap copies = {0};
    for (size_t i = 0; i < replay->count && matching->job->error == ERROR_NONE; i++) {
        DeviceTask *task = &trace->tasks[replay->tasks[i]];
        if (!trace->launches_nest && task->owner != NO_INDEX)
            continue;
        /* Those of an operator around the graph's launch are not the kernel's. */
        task->shapes = trace->launches_nest ? NO_INDEX : task->shapes;
        if (origins && origins[i].launch != NO_INDEX)
            adopt_origin(matching, &copies, origins[i], task);
        else
            matching->unknown++;
    }
    id_map_free(&copies);
}

/* From budget_alloc. */
static Replay *list_replays(const Trace *trace, const Rows *kernels, size_t *count, Job *job) {
    Replay *replays = NULL;
    for (size_t first = 0, end = 0; first < kernels->count; first = end) {
        const DeviceTask *task = &trace->tasks[kernels->index[first]];
        while (end < kernels->count && trace->tasks[kernels->index[end]].launch == task->launch)
            end++;
        if (BUDGET_RESERVE(replays, *count + 1, job))
            replays[(*count)++] =
                (Replay){kernels->index + first, end - first, replayed_size(trace, task), 0, 1};
    }
    return replays;
}

/* Numbers the replays of each step in the order of their launches. */
static void place_replays(const Trace *trace, Replay *replays, size_t count, Job *job) {
    struct {
        int64_t start, step;
        Replay *replay;
    } *order = budget_alloc(count, sizeof *order, job);
    for (size_t i = 0; order && i < count; i++) {
        const DeviceTask *task = &trace->tasks[*replays[i].tasks];
        order[i] = (__typeof__(*order)){trace->spans[task->launch].start, task->step, &replays[i]};
    }
    if (order)
        qsort(order, count, sizeof *order, number_compare);
    for (size_t first = 0, end = 0; order && first < count; first = end) {
        while (end < count && order[end].step == order[first].step)
            end++;
        for (size_t i = first; i < end; i++) {
            /* Outside steps they have no place, and so no graph is in it. */
            order[i].replay->ordinal = order[i].step == KEY_NULL ? 0 : (uint32_t)(i - first);
            order[i].replay->siblings = order[i].step == KEY_NULL ? 0 : (uint32_t)(end - first);
        }
    }
    budget_free(order);
}

static void note(const char *file, uint64_t count, const char *message, Job *job) {
    job_note_of(job, SEVERITY_INFO, count, file, "%s", message);
}

void graph_captures_adopt(const GraphCaptures *captures, Trace *trace, const Rows *replayed, const char *file,
                          Job *job) {
    Matching matching = {captures, trace, dict_new(), .job = job};
    size_t count = 0;
    Replay *replays = list_replays(trace, replayed, &count, job);
    place_replays(trace, replays, count, job);
    for (size_t i = 0; i < count && !job_stopped(job); i++)
        adopt_replay(&matching, &replays[i]);
    trace->has_python |= captures->has_python && matching.calls.size > 0;
    note(file, matching.unknown,
         captures->graph_count == 0 ? "kernels replayed from a graph have no operator or line of their own: "
                                      "put the trace of the graph's "
                                      "capture in a folder capture_traces beside this one"
                                    : "kernels replayed from a graph match no capture for certain, so they "
                                      "have no operator or line of "
                                      "their own",
         job);
    note(file, matching.without_shapes,
         "kernels replayed from a graph have no shapes: it is not certain that a capture is of their batch's "
         "size",
         job);
    budget_free(replays);
    dict_release(matching.seen);
    budget_free(matching.firsts);
    budget_free(matching.origins);
    id_map_free(&matching.calls);
}
