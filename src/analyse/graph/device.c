/* The device's nodes: the rows of `kernels`, and of the trace its copies and its signals between streams. */
#include <stdlib.h>
#include <string.h>

#include "analyse/graph/draft.h"
#include "analyse/time/sweep.h"
#include "base/budget.h"
#include "model/kernel/collective_kind.h"
#include "model/tables/collective_kernels.h"
#include "model/tables/match.h"

void draft_add_node(Draft *draft, Node node) {
    Graph *graph = draft->graph;
    if (BUDGET_RESERVE(graph->nodes, graph->node_count + 2, draft->job))
        graph->nodes[graph->node_count++] = node;
}

void draft_add_edge(Draft *draft, Edge edge) {
    Graph *graph = draft->graph;
    BUDGET_APPEND(graph->edges, graph->edge_count, draft->job, edge);
}

size_t draft_ended_by(const Draft *draft, int64_t time) {
    size_t low = 0;
    BISECT(low, draft->by_end.count, draft_end(draft, draft->by_end.index[middle]) <= time);
    return low;
}

typedef struct {
    Draft *draft;
    Frame kernels;
    const Column *steps, *streams;
    KernelKind *kinds;
    IdMap step_places, stream_places;
    uint32_t unnumbered; /* the step of a capture without marks, or NO_INDEX */
} Placer;

static void place(Placer *placer, Node node, int64_t stream, uint32_t task) {
    Draft *draft = placer->draft;
    size_t at = draft->graph->node_count;
    Placing placing = {NO_INDEX, task, NO_INDEX};
    if (stream != KEY_NULL)
        placing.stream =
            id_map_offer(&placer->stream_places, stream, (uint32_t)draft->stream_count, draft->job);
    draft->stream_count += placing.stream == draft->stream_count;
    if (task != NO_INDEX)
        draft->node_of_task[task] = (uint32_t)at;
    if (BUDGET_RESERVE(draft->placings, at + 1, draft->job))
        draft->placings[at] = placing;
    draft_add_node(draft, node);
}

static void place_kernel(Placer *placer, const Runs *runs, const Run *run) {
    Graph *graph = placer->draft->graph;
    int64_t step = column_key(placer->steps, run->row);
    Node node = {run->time.start,
                 interval_length(run->time),
                 .item = (uint32_t)run->row,
                 .step = step == KEY_NULL ? placer->unnumbered : id_map_get(&placer->step_places, step),
                 .kind = NODE_KERNEL,
                 .cause = placer->kinds[run->row].class};
    int64_t stream = column_key(placer->streams, run->row);
    uint32_t task = graph->task_of_row ? graph->task_of_row[run->row] : NO_INDEX;
    graph->node_of_row[run->row] = (uint32_t)graph->node_count;
    if (run->work != WORK_COMMUNICATION) {
        place(placer, node, stream, task);
        return;
    }
    const char *operation = runs->operations ? column_text(runs->operations, run->row) : NULL;
    if (!BUDGET_RESERVE(graph->collectives, graph->collective_count + 1, placer->draft->job))
        return;
    graph->collectives[graph->collective_count] =
        (GraphCollective){(uint32_t)graph->node_count, operation_is_point_to_point(operation),
                          text_equal(operation, "send"), text_among(operation, "recv receive")};
    node.kind = NODE_ARRIVAL;
    node.duration = 0;
    place(placer, node, stream, task);
    node.kind = NODE_FINISH;
    node.start = run->time.end;
    node.item = (uint32_t)graph->collective_count++;
    place(placer, node, KEY_NULL, NO_INDEX);
}

static void place_extra(Placer *placer, Extra extra) {
    const DeviceTask *task = &placer->draft->trace->tasks[extra.task];
    place(placer,
          (Node){extra.start, task->start + task->duration - extra.start, .item = extra.task,
                 .step = NO_INDEX, .kind = NODE_TASK, .cause = CLASS_COPY},
          task->stream, extra.task);
}

static void place_all(Placer *placer) {
    Draft *draft = placer->draft;
    size_t extra_count = 0, next = 0;
    Extra *extras = draft->trace ? draft_list_extras(draft, &extra_count) : NULL;
    Runs runs = {0};
    if (placer->kinds && !job_stopped(draft->job))
        runs_open(&runs, &placer->kernels, draft->job);
    Run run;
    for (size_t i = 0; i < runs.order.count && draft->job->error == ERROR_NONE; i++) {
        if (!run_at(&runs, i, &run))
            continue;
        for (; next < extra_count && extras[next].start <= run.time.start; next++)
            place_extra(placer, extras[next]);
        place_kernel(placer, &runs, &run);
    }
    for (; next < extra_count && draft->job->error == ERROR_NONE; next++)
        place_extra(placer, extras[next]);
    runs_free(&runs);
    budget_free(extras);
}

static uint32_t *unset_indexes(size_t count, Job *job) {
    uint32_t *indexes = budget_alloc(count, sizeof *indexes, job);
    if (indexes)
        memset(indexes, UINT8_MAX, count * sizeof *indexes);
    return indexes;
}

/* Growing by steps would copy them several times. A collective has a second node. */
static void make_room(Draft *draft) {
    size_t count = draft->graph->row_count + draft->graph->row_count / 8;
    if (BUDGET_RESERVE(draft->graph->nodes, count, draft->job))
        BUDGET_RESERVE(draft->placings, count, draft->job);
}

/* A profile without kernels can still have steps. */
static void load_kernels(Placer *placer) {
    Draft *draft = placer->draft;
    const Profile *profile = draft->profile;
    Job part = job_part(draft->job);
    bool loaded = catalog_offers(profile->catalog, "kernels", profile->number, &part) &&
                  catalog_load(profile->catalog, "kernels", scope_whole(profile->number),
                               "step " SWEEP_COLUMNS " " CLASS_COLUMNS " " MATCH_COLUMNS " " OPERATION_COLUMN,
                               &placer->kernels, &part);
    job_free_optional(&part, profile->name, "its steps have no critical path");
    if (!loaded)
        return;
    Graph *graph = draft->graph;
    graph->row_count = placer->kernels.rows;
    make_room(draft);
    graph->node_of_row = unset_indexes(graph->row_count, draft->job);
    if (draft->trace)
        graph->task_of_row = trace_match(draft->trace, &placer->kernels,
                                         profile_trace_source(profile)->files.items[0], draft->job);
    placer->steps = frame_column(&placer->kernels, "step");
    placer->streams = frame_column(&placer->kernels, "stream_id");
    placer->kinds = kernels_classify(&placer->kernels, draft->job);
}

void draft_place_device(Draft *draft) {
    Graph *graph = draft->graph;
    Placer placer = {draft, .unnumbered = NO_INDEX};
    for (uint32_t i = 0; i < graph->step_count; i++) {
        if (graph->steps[i].number == KEY_NULL)
            placer.unnumbered = i;
        else
            id_map_offer(&placer.step_places, graph->steps[i].number, i, draft->job);
    }
    if (draft->trace)
        draft->node_of_task = unset_indexes(draft->trace->task_count, draft->job);
    load_kernels(&placer);
    place(&placer, (Node){.step = NO_INDEX, .kind = NODE_ORIGIN}, KEY_NULL, NO_INDEX);
    if (!job_stopped(draft->job))
        place_all(&placer);
    draft->device_end = graph->node_count;
    budget_free(placer.kinds);
    id_map_free(&placer.step_places);
    id_map_free(&placer.stream_places);
    frame_free(&placer.kernels);
    if (!job_stopped(draft->job))
        draft_sort_by_end(draft);
}
