/* The tasks of a trace that are nodes beside the kernels: copies, and signals between streams. */
#include <stdlib.h>

#include "analyse/graph/draft.h"
#include "base/budget.h"
#include "model/kernel/core.h"

/* What a task is part of. */
enum { UNUSED, OF_A_WAIT, OF_A_ROW, OF_A_COLLECTIVE };

static Core core_of_task(const Trace *trace, const DeviceTask *task) {
    return core_named(trace_text(trace, task->core));
}

static bool has_type(const Trace *trace, const DeviceTask *task, const char *prefix) {
    const char *type = trace_text(trace, task->core);
    return type && text_starts_with(type, prefix);
}

/* Ascend also lists the copies and notifications that carry a collective out. As nodes they would be a second
 * way past it, on which its waits had no cause. They run on streams that notify and never compute. */
static void mark_parts(const Trace *trace, uint8_t *uses, Job *job) {
    const DeviceTask *end = trace->tasks + trace->task_count;
    Intervals collectives = {0};
    IdMap notifying = {0}, computing = {0};
    for (const DeviceTask *task = trace->tasks; task < end; task++)
        if (task->is_kernel && !task->is_task && trace_counts_task(trace, task))
            intervals_add(&collectives, task->start, task->duration, job);
    intervals_merge(&collectives);
    for (const DeviceTask *task = trace->tasks; collectives.count > 0 && task < end; task++)
        if (!task->is_kernel && task->stream != KEY_NULL && has_type(trace, task, "NOTIFY_"))
            id_map_offer(&notifying, task->stream, 0, job);
    for (const DeviceTask *task = trace->tasks; notifying.size > 0 && task < end; task++)
        if (task->is_kernel && id_map_get(&notifying, task->stream) != NO_INDEX &&
            (core_of_task(trace, task) == CORE_CUBE || core_of_task(trace, task) == CORE_VECTOR))
            id_map_offer(&computing, task->stream, 0, job);
    for (const DeviceTask *task = trace->tasks; notifying.size > 0 && task < end; task++)
        if (id_map_get(&notifying, task->stream) != NO_INDEX &&
            id_map_get(&computing, task->stream) == NO_INDEX && task->start >= 0 &&
            intervals_contain(&collectives, task->start) && !has_type(trace, task, "EVENT_"))
            uses[task - trace->tasks] = OF_A_COLLECTIVE;
    intervals_free(&collectives);
    id_map_free(&notifying);
    id_map_free(&computing);
}

Extra *draft_list_extras(const Draft *draft, size_t *count) {
    const Trace *trace = draft->trace;
    const Graph *graph = draft->graph;
    uint8_t *uses = budget_zeroed(trace->task_count, sizeof *uses, draft->job);
    if (!uses)
        return NULL;
    for (size_t i = 0; i < draft->recorded.count; i++)
        if (draft->recorded.items[i].kind == EDGE_WAIT)
            uses[draft->recorded.items[i].from] = uses[draft->recorded.items[i].to] = OF_A_WAIT;
    mark_parts(trace, uses, draft->job);
    for (size_t row = 0; graph->task_of_row && row < graph->row_count; row++)
        if (graph->task_of_row[row] != NO_INDEX)
            uses[graph->task_of_row[row]] = OF_A_ROW;
    Extra *extras = NULL;
    for (uint32_t i = 0; i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        if (task->is_kernel || uses[i] == OF_A_ROW || uses[i] == OF_A_COLLECTIVE || task->start < 0 ||
            task->duration < 0 || !trace_counts_task(trace, task))
            continue;
        bool copies = core_of_task(trace, task) == CORE_COPY;
        if ((copies || uses[i] == OF_A_WAIT) && BUDGET_RESERVE(extras, *count + 1, draft->job))
            extras[(*count)++] = (Extra){copies ? task->start : task->start + task->duration, i};
    }
    if (extras)
        qsort(extras, *count, sizeof *extras, number_compare);
    budget_free(uses);
    return extras;
}
