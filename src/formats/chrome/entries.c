/* Adds entries to the trace, in the file's order. */
#include "base/budget.h"
#include "formats/chrome/reader.h"

static void count_at(Notice *place, const ChromeReader *reader, uint64_t offset) {
    if (place->count++ == 0)
        *place = (Notice){SEVERITY_WARNING, reader->chrome.file, .byte = offset + 1, .count = 1};
}

int64_t chrome_check_times(ChromeReader *reader, int64_t start, int64_t duration, uint64_t offset) {
    ChromeTrace *chrome = &reader->chrome;
    if (start == KEY_NULL || duration == KEY_NULL)
        count_at(&reader->untimed, reader, offset);
    if (duration < 0 && duration != KEY_NULL) {
        count_at(&reader->negative, reader, offset);
        duration = 0;
    }
    chrome->has_negative_times |= start < 0;
    if (start == 0)
        count_at(&chrome->zero_times, reader, offset);
    if (start > 0) {
        chrome->earliest = MIN(chrome->earliest, start);
        chrome->latest = MAX(chrome->latest, start + MIN(MAX(duration, 0), NUMBER_LIMIT - 1 - start));
    }
    return duration;
}

static void enter_span(ChromeReader *reader, const Entry *entry, uint64_t offset) {
    Trace *trace = reader->chrome.trace;
    Span span = entry->span;
    span.duration = chrome_check_times(reader, span.start, span.duration, offset);
    if (span.kind == SPAN_OPERATOR && span.detail != NO_INDEX && !trace->has_call_stacks)
        reader->known->has_call_stacks = trace->has_call_stacks = true;
    trace->launches_nest |= span.kind == SPAN_API;
    if (span.kind == SPAN_IGNORED && span.name != NO_INDEX)
        BUDGET_APPEND(reader->chrome.unplaced.index, reader->chrome.unplaced.count, reader->chrome.job,
                      (uint32_t)trace->span_count);
    trace_add_span(trace, &span, reader->chrome.job);
}

static void enter_task(ChromeReader *reader, const Entry *entry, uint64_t offset) {
    ChromeTrace *chrome = &reader->chrome;
    Trace *trace = chrome->trace;
    DeviceTask task = entry->task;
    task.duration = chrome_check_times(reader, task.start, task.duration, offset);
    trace->launches_nest |= entry->kind == ENTRY_GPU_TASK;
    if (BUDGET_RESERVE(chrome->spans_before, trace->task_count + 1, chrome->job))
        chrome->spans_before[trace->task_count] = (uint32_t)trace->span_count;
    trace_add_task(trace, &task, chrome->job);
}

static void enter_flow(ChromeTrace *chrome, Flow flow) {
    if (flow.kind == FLOW_TO_BACKWARD)
        flow.id = trace_id_within(chrome->trace, flow.lane, (uint64_t)flow.id);
    BUDGET_APPEND(chrome->flows, chrome->flow_count, chrome->job, flow);
}

void chrome_enter(ChromeReader *reader, const Entry *entry, uint64_t offset) {
    ChromeTrace *chrome = &reader->chrome;
    if (chrome->job->error != ERROR_NONE) /* the entry may lack its lane */
        return;
    switch (entry->kind) {
    case ENTRY_FRAME:
    case ENTRY_SPAN:
        if (entry->kind == ENTRY_SPAN || !chrome->trace->has_call_stacks)
            enter_span(reader, entry, offset);
        break;
    case ENTRY_TASK:
    case ENTRY_GPU_TASK:
        enter_task(reader, entry, offset);
        break;
    case ENTRY_COMM_TASK:
        trace_add_comm_task(chrome->trace, &entry->comm_task, chrome->job);
        break;
    case ENTRY_FLOW:
        enter_flow(chrome, entry->flow);
        break;
    case ENTRY_MEMORY:
        trace_add_memory_event(chrome->trace, &entry->memory, chrome->job);
        break;
    }
}
