/* What can be settled only once a Chrome trace has been read to its end. */
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "formats/chrome/chrome.h"
#include "model/kernel/op_type.h"
#include "model/tables/kernels.h"
#include "model/trace/operators.h"

/* The link that an "E" gives replaces that of its "B". */
static void close_bracket(const ChromeTrace *chrome, const Bracket *opening, int64_t time, int64_t link) {
    if (opening->opened == NO_INDEX)
        return;
    int64_t duration = MIN(time - opening->time, NUMBER_LIMIT - 1);
    if (opening->is_task) {
        DeviceTask *task = &chrome->trace->tasks[opening->opened];
        task->duration = duration;
        task->link = link != KEY_NULL ? link : task->link;
    } else {
        Span *span = &chrome->trace->spans[opening->opened];
        span->duration = duration;
        span->link = link != KEY_NULL && span->kind == SPAN_API ? link : span->link;
    }
}

/* On each thread, in time order, an "E" closes the latest open "B". */
static void pair_brackets(ChromeTrace *chrome) {
    Rows order = {chrome->bracket_count, NULL};
    const Bracket *brackets = chrome->brackets;
    if (order.count > 0 && SORT_BY(&order, brackets, time, chrome->job) &&
        SORT_BY(&order, brackets, lane, chrome->job))
        rows_spell_out(&order, chrome->job);
    for (size_t i = 0; i < order.count; i++)
        chrome->latest = MAX(chrome->latest, brackets[i].time);
    uint64_t unclosed = 0;
    /* The open ones are stacked at the front of the list, over those already passed. */
    for (size_t i = 0, open = 0; order.index && !job_stopped(chrome->job) && i < order.count; i++) {
        const Bracket *bracket = &brackets[order.index[i]];
        bool ends_lane = i + 1 == order.count || brackets[order.index[i + 1]].lane != bracket->lane;
        if (bracket->opens)
            order.index[open++] = order.index[i];
        else if (open > 0)
            close_bracket(chrome, &brackets[order.index[--open]], bracket->time, bracket->link);
        for (; ends_lane && open > 0; unclosed++)
            close_bracket(chrome, &brackets[order.index[--open]], chrome->latest, KEY_NULL);
    }
    job_warn_of(chrome->job, unclosed, chrome->file,
                "a span begins and never ends: it is ended at the last timestamp");
    rows_free(&order);
}

static void settle(int64_t *time, int64_t base, bool zero_is_missing) {
    *time = zero_is_missing && *time == 0 ? KEY_NULL : trace_time_from_base(*time, base);
}

enum { STRETCH = 1 << 16 };

typedef struct {
    const ChromeTrace *chrome;
    bool zero_is_missing;
} Settling;

static bool settle_stretch(void *context, size_t stretch) {
    const Settling settling = *(const Settling *)context;
    const Trace *trace = settling.chrome->trace;
    int64_t base = settling.chrome->base;
    size_t first = stretch * STRETCH;
    for (size_t i = first; i < MIN(first + STRETCH, trace->span_count); i++)
        settle(&trace->spans[i].start, base, settling.zero_is_missing);
    for (size_t i = first; i < MIN(first + STRETCH, trace->task_count); i++)
        settle(&trace->tasks[i].start, base, settling.zero_is_missing);
    return true;
}

static void settle_times(ChromeTrace *chrome) {
    const int64_t far_later = 60 * POWERS_OF_TEN[9];
    Trace *trace = chrome->trace;
    bool zero_is_missing =
        chrome->zero_times.count > 0 && chrome->earliest > far_later && chrome->earliest != INT64_MAX;
    if (zero_is_missing)
        notices_add(chrome->job->notices, chrome->zero_times,
                    "a timestamp is 0 among far later ones: the event counts, but has no place in time");
    if (chrome->base != KEY_NULL || zero_is_missing || chrome->has_negative_times)
        parallel_run(MAX(trace->span_count, trace->task_count) / STRETCH + 1, settle_stretch,
                     &(Settling){chrome, zero_is_missing}, chrome->job);
    for (size_t i = 0; i < chrome->flow_count; i++)
        settle(&chrome->flows[i].time, chrome->base, zero_is_missing);
    for (size_t i = 0; i < trace->comm_order.count; i++)
        settle(&trace->comm_tasks[i].start, chrome->base, zero_is_missing);
    for (size_t i = 0; i < trace->clock_order.count; i++) {
        settle(&trace->clocks[i].time, chrome->base, zero_is_missing);
        trace->clocks[i].device = trace->lanes[trace->clocks[i].device].device;
    }
    for (size_t i = 0; i < trace->memory_event_count; i++)
        settle(&trace->memory_events[i].time, chrome->base, false);
    size_t marks = trace->mark_count;
    trace->mark_count = 0;
    for (size_t i = 0; i < marks; i++) {
        settle(&trace->marks[i].start, chrome->base, zero_is_missing);
        trace_add_mark(trace, trace->marks[i], chrome->job);
    }
}

static const char *process_name(const ChromeTrace *chrome, uint32_t lane) {
    return trace_text(chrome->trace, chrome->trace->lanes[chrome->trace->lanes[lane].process].name);
}

static bool is_collective(const ChromeTrace *chrome, const Span *span) {
    const char *process = process_name(chrome, span->lane),
               *thread = trace_text(chrome->trace, chrome->trace->lanes[span->lane].name);
    if (process && !text_among(process, "HCCL Communication"))
        return false;
    /* A file that is cut off may have lost the names. */
    return thread ? process && strstr(thread, "Communication")
                  : name_is_hccl_collective(trace_text(chrome->trace, span->name));
}

/* Ascend's host calls and collectives have no category, and are known by their process. */
static void place_span(ChromeTrace *chrome, Span *span) {
    Trace *trace = chrome->trace;
    const char *process = process_name(chrome, span->lane), *name = trace_text(trace, span->name);
    if (text_equal(process, "CANN") || (!process && strchr(name, '@'))) {
        span->kind = SPAN_API;
    } else if (text_equal(process, "MindSpore")) {
        span->kind = SPAN_OPERATOR;
        span->detail = NO_INDEX;
    } else if (is_collective(chrome, span)) {
        DeviceTask task = BLANK_TASK;
        task.start = span->start;
        task.duration = span->duration;
        task.link = span->link;
        task.name = span->name;
        task.lane = span->lane;
        task.core = trace_intern(trace, slice_of(COMMUNICATION), chrome->job);
        task.is_kernel = true;
        task.is_task = false;
        trace_add_task(trace, &task, chrome->job);
    }
}

static void place_by_process(ChromeTrace *chrome) {
    Trace *trace = chrome->trace;
    Devices working = {0};
    for (size_t i = 0; i < chrome->unplaced.count; i++)
        place_span(chrome, &trace->spans[chrome->unplaced.index[i]]);
    for (size_t i = 0; !trace->launches_nest && i < trace->task_count; i++) {
        DeviceTask *task = &trace->tasks[i];
        const char *process = process_name(chrome, task->lane);
        task->device = trace->lanes[trace->lanes[task->lane].process].device;
        if (task->is_task && process && !text_starts_with(process, "Ascend Hardware"))
            task->is_task = task->is_kernel = false;
        if (task->is_task && task->device != KEY_NULL)
            devices_add(&working, task->device);
    }
    /* The pids of 2023 hold no device, so a collective's counts only if tasks ran there. */
    for (size_t i = 0; !trace->launches_nest && i < trace->task_count; i++)
        if (!devices_contain(&working, trace->tasks[i].device))
            trace->tasks[i].device = working.count == 1 ? working.ids[0] : KEY_NULL;
    free(working.ids);
}

static bool has_backward_flows(const ChromeTrace *chrome) {
    for (size_t i = 0; i < chrome->flow_count; i++)
        if (chrome->flows[i].kind == FLOW_TO_BACKWARD)
            return true;
    return false;
}

/* Neither reads what the other writes. */
static bool finish_side(void *context, size_t side) {
    ChromeTrace *chrome = context;
    if (side > 0)
        return chrome_list_parts(chrome);
    if (chrome_follow_flows(chrome) && !has_backward_flows(chrome))
        trace_pair_by_sequence(chrome->trace, chrome->job);
    return true;
}

bool chrome_finish(ChromeTrace *chrome) {
    pair_brackets(chrome);
    settle_times(chrome);
    place_by_process(chrome);
    chrome_group_planes(chrome);
    return parallel_run(2, finish_side, chrome, chrome->job);
}
