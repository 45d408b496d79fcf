#include "model/trace/trace.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "model/trace/frames.h"
#include "model/trace/parts.h"

Trace *trace_new(void) {
    return MEM_NEW(Trace, .holders = 1, .texts = dict_new(), .only_device = KEY_NULL);
}

static void parts_free(TraceParts *parts) {
    if (!parts)
        return;
    budget_free(parts->of_lanes);
    budget_free(parts->of_tasks);
    free(parts->items);
    free(parts->header);
    free(parts);
}

void trace_release(Trace *trace) {
    if (!trace || --trace->holders > 0)
        return;
    Rows *lists[] = {&trace->order, &trace->kernels, &trace->device_tasks, &trace->operators,
                     &trace->calls, &trace->pauses,  &trace->comm_order,   &trace->clock_order};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        rows_free(lists[i]);
    notices_free(trace->notices);
    parts_free(trace->parts);
    dict_release(trace->texts);
    budget_free(trace->spans);
    budget_free(trace->tasks);
    budget_free(trace->outlines);
    budget_free(trace->marks);
    budget_free(trace->lanes);
    budget_free(trace->comm_tasks);
    budget_free(trace->clocks);
    budget_free(trace->arguments);
    budget_free(trace->memory_events);
    budget_free(trace->waits);
    budget_free(trace->nodes);
    free(trace);
}

uint32_t trace_intern(Trace *trace, Slice text, Job *job) {
    return (uint32_t)dict_intern(trace->texts, text, job);
}

const char *trace_text(const Trace *trace, uint32_t code) {
    return code == NO_INDEX ? NULL : dict_text(trace->texts, code).bytes;
}

static bool has_room(size_t count, Job *job) {
    return count < ROWS_LIMIT || job_fail(job, ERROR_LIMIT, "a trace holds at most %s events",
                                          number_format_count(ROWS_LIMIT).text);
}

void trace_add_span(Trace *trace, const Span *span, Job *job) {
    if (has_room(trace->span_count, job) && BUDGET_RESERVE(trace->spans, trace->span_count + 1, job))
        trace->spans[trace->span_count++] = *span;
}

void trace_add_outline(Trace *trace, const DeviceTask *task, Job *job) {
    if (has_room(trace->outline_count, job))
        BUDGET_APPEND(trace->outlines, trace->outline_count, job, outline_of(task));
}

void trace_add_task(Trace *trace, const DeviceTask *task, Job *job) {
    if (has_room(trace->task_count, job) && BUDGET_RESERVE(trace->tasks, trace->task_count + 1, job))
        trace->tasks[trace->task_count++] = *task;
}

void trace_add_mark(Trace *trace, StepMark mark, Job *job) {
    bool placed = mark.number != KEY_NULL && mark.start != KEY_NULL && mark.duration != KEY_NULL;
    if (placed && BUDGET_RESERVE(trace->marks, trace->mark_count + 1, job))
        trace->marks[trace->mark_count++] = mark;
}

void trace_add_comm_task(Trace *trace, const CommTask *task, Job *job) {
    if (has_room(trace->comm_order.count, job))
        BUDGET_APPEND(trace->comm_tasks, trace->comm_order.count, job, *task);
}

void trace_add_clock(Trace *trace, ClockSample sample, Job *job) {
    if (has_room(trace->clock_order.count, job))
        BUDGET_APPEND(trace->clocks, trace->clock_order.count, job, sample);
}

uint32_t trace_add_arguments(Trace *trace, const CollectiveArguments *arguments, Job *job) {
    if (!BUDGET_RESERVE(trace->arguments, trace->arguments_count + 1, job))
        return NO_INDEX;
    trace->arguments[trace->arguments_count] = *arguments;
    return (uint32_t)trace->arguments_count++;
}

void trace_add_wait(Trace *trace, const RecordedWait *wait, Job *job) {
    BUDGET_APPEND(trace->waits, trace->wait_count, job, *wait);
}

void trace_add_memory_event(Trace *trace, const MemoryEvent *event, Job *job) {
    if (has_room(trace->memory_event_count, job))
        BUDGET_APPEND(trace->memory_events, trace->memory_event_count, job, *event);
}

bool launch_counts_threads(Slice call) {
    return slice_is(call, "hipExtModuleLaunchKernel") || slice_is(call, "hipHccModuleLaunchKernel");
}

int64_t step_in_name(const char *name) {
    static const char PREFIX[] = STEP_FRAME "#";
    int64_t step;
    return name && text_starts_with(name, PREFIX) && number_parse_integer(name + strlen(PREFIX), &step)
               ? step
               : KEY_NULL;
}

uint32_t trace_mark_at(const Trace *trace, int64_t time) {
    size_t low = 0;
    BISECT(low, trace->mark_count, trace->marks[middle].start <= time);
    const StepMark *mark = low > 0 ? &trace->marks[low - 1] : NULL;
    return mark && time - mark->start <= mark->duration + mark->tail ? (uint32_t)(low - 1) : NO_INDEX;
}

int64_t trace_step_at(const Trace *trace, int64_t time) {
    uint32_t mark = trace_mark_at(trace, time);
    return mark == NO_INDEX ? KEY_NULL : trace->marks[mark].number;
}
