/* Takes what a trace says of the device besides its tasks: parts of collectives, the clock, and memory. */
#include "base/budget.h"
#include "formats/chrome/reader.h"

void chrome_take_comm_task(Taker *taker, const TraceEvent *event) {
    int64_t duration = event_nanoseconds(event, FIELD_DUR);
    *TAKER_ENTRY(taker, ENTRY_COMM_TASK, comm_task) =
        (CommTask){event_nanoseconds(event, FIELD_TS),
                   duration == KEY_NULL ? KEY_NULL : MAX(duration, 0),
                   event_integer(event, ARG_SIZE),
                   trace_position(event_integer(event, ARG_SOURCE)),
                   trace_position(event_integer(event, ARG_DESTINATION)),
                   chrome_text(taker, event, FIELD_NAME),
                   chrome_text(taker, event, ARG_TRANSPORT),
                   chrome_text(taker, event, ARG_LINK),
                   chrome_lane(taker, event, true),
                   NO_INDEX};
}

void chrome_take_counter(Taker *taker, const TraceEvent *event) {
    if (!event_has(event, ARG_MEGAHERTZ) ||
        !slice_starts_with(event_text(event, FIELD_NAME), "AI Core Freq") || taker_defers(taker))
        return;
    /* The process's lane stands in for its device, which may be named later. */
    uint32_t process = chrome_lane(taker, event, false);
    if (process != NO_INDEX)
        trace_add_clock(
            taker->reader->chrome.trace,
            (ClockSample){event_nanoseconds(event, FIELD_TS), event_integer(event, ARG_MEGAHERTZ), process},
            taker->reader->chrome.job);
}

uint32_t chrome_take_arguments(Taker *taker, const TraceEvent *event) {
    if ((!event_has(event, ARG_COLLECTIVE) && !event_has(event, ARG_GROUP) &&
         !event_has(event, ARG_ELEMENTS)) ||
        taker_defers(taker))
        return NO_INDEX;
    const CollectiveArguments arguments = {
        event_integer(event, ARG_ELEMENTS),         event_integer(event, ARG_GROUP_SIZE),
        chrome_text(taker, event, ARG_COLLECTIVE),  chrome_text(taker, event, ARG_GROUP),
        chrome_text(taker, event, ARG_DATA_TYPE),   chrome_text(taker, event, ARG_GROUP_DESCRIPTION),
        chrome_text(taker, event, ARG_GROUP_RANKS), event_integer(event, ARG_ELEMENTS_OUT)};
    return arguments.type == NO_INDEX && arguments.group == NO_INDEX && arguments.elements == KEY_NULL
               ? NO_INDEX
               : trace_add_arguments(taker->reader->chrome.trace, &arguments, taker->reader->chrome.job);
}

void chrome_take_instant(Taker *taker, const TraceEvent *event) {
    Slice name = event_text(event, FIELD_NAME);
    bool failed = slice_is(name, "[OutOfMemory]");
    if (!failed && !slice_is(name, "[memory]"))
        return;
    *TAKER_ENTRY(taker, ENTRY_MEMORY, memory) = (MemoryEvent){event_nanoseconds(event, FIELD_TS),
                                                              event_integer(event, ARG_ADDRESS),
                                                              event_integer(event, ARG_BYTES),
                                                              event_integer(event, ARG_ALLOCATED),
                                                              event_integer(event, ARG_RESERVED),
                                                              event_integer(event, ARG_DEVICE_TYPE),
                                                              event_integer(event, ARG_DEVICE_ID),
                                                              chrome_lane(taker, event, true),
                                                              failed};
}

/* A group's planes follow it by thread id; in 2023 the only group came after them. */
void chrome_group_planes(ChromeTrace *chrome) {
    Trace *trace = chrome->trace;
    Rows order = {trace->lane_count, NULL};
    /* By lane: its group. For a process, the latest group met in it. */
    uint32_t *groups =
        trace->comm_order.count > 0 ? budget_alloc(order.count, sizeof *groups, chrome->job) : NULL;
    if (groups && SORT_BY(&order, trace->lanes, thread, chrome->job)) {
        for (size_t lane = 0; lane < order.count; lane++)
            groups[lane] = NO_INDEX;
        for (size_t i = 0; i < trace->task_count; i++)
            if (trace->tasks[i].is_kernel && !trace->tasks[i].is_task)
                groups[trace->tasks[i].lane] = trace->tasks[i].lane;
        for (size_t i = 0; i < order.count; i++) {
            size_t lane = rows_at(&order, i), process = trace->lanes[lane].process;
            groups[lane] = groups[process] = groups[lane] == lane ? groups[lane] : groups[process];
        }
        for (CommTask *task = trace->comm_tasks; task < trace->comm_tasks + trace->comm_order.count; task++) {
            uint32_t process = trace->lanes[task->lane].process;
            task->lane = groups[task->lane] != NO_INDEX ? groups[task->lane]
                         : groups[process] != NO_INDEX  ? groups[process]
                                                        : process;
        }
    }
    rows_free(&order);
    budget_free(groups);
}
