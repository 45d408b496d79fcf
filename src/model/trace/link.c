/* Ties tasks to their launch calls, operators and steps, and lists the rows of the trace's tables. */
#include <stdlib.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "model/trace/frames.h"
#include "model/trace/lane_search.h"
#include "model/trace/late_ends.h"
#include "model/trace/trace.h"
#include "query/sort.h"

static void append(Rows *rows, size_t row, Job *job) {
    BUDGET_APPEND(rows->index, rows->count, job, (uint32_t)row);
}

static int compare_marks(const void *left, const void *right) {
    const StepMark *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1)
                                : (a->number > b->number) - (a->number < b->number);
}

static void list_spans(Trace *trace, Job *job) {
    size_t given = trace->mark_count;
    bool has_host_marks = given > 0 && !trace->marks[0].on_device;
    for (size_t i = 0; i < trace->span_count && job->error == ERROR_NONE; i++) {
        const Span *span = &trace->spans[i];
        bool is_operator = span->kind == SPAN_OPERATOR || span->kind == SPAN_RANGE;
        int64_t step = is_operator ? step_in_name(trace_text(trace, span->name)) : KEY_NULL;
        if (step != KEY_NULL && !has_host_marks) {
            /* The framework's own steps replace graph iterations. */
            trace->mark_count -= given;
            given = 0;
            trace_add_mark(trace, (StepMark){step, span->start, span->duration, .on_device = false}, job);
        } else if (step == KEY_NULL && (is_operator || span->kind == SPAN_API)) {
            append(is_operator ? &trace->operators : &trace->calls, i, job);
        } else if (span->kind == SPAN_GC) {
            append(&trace->pauses, i, job);
        }
    }
    ARRAY_SORT(trace->marks, trace->mark_count, compare_marks);
}

static void settle_blocks(const Trace *trace, DeviceTask *task, const Span *call) {
    if (call->blocks != NO_INDEX)
        task->blocks = call->blocks;
    else if (call->name != NO_INDEX && launch_counts_threads(dict_text(trace->texts, call->name)))
        task->blocks = task->blocks_of_threads != NO_INDEX ? task->blocks_of_threads : KEY_NULL;
}

/* Ids mostly grow with time, so both lists are soon sorted. Of calls that share an id, the first counts. */
static void find_launches(Trace *trace, Job *job) {
    KeyedRow *calls = budget_alloc(trace->calls.count, sizeof *calls, job);
    size_t count = 0;
    for (size_t i = 0; calls && i < trace->calls.count; i++) {
        int64_t link = trace_span_in_turn(trace, &trace->calls, i)->link;
        if (link != KEY_NULL)
            calls[count++] = (KeyedRow){link, trace->calls.index[i]};
    }
    KeyedRow *tasks = count > 0 ? budget_alloc(trace->task_count, sizeof *tasks, job) : NULL;
    for (uint32_t i = 0; tasks && i < trace->task_count; i++)
        tasks[i] = (KeyedRow){trace->tasks[i].link, i};
    bool sorted = tasks && sort_keyed(calls, count, job) && sort_keyed(tasks, trace->task_count, job);
    for (size_t i = 0, call = 0; sorted && i < trace->task_count; i++) {
        while (call + 1 < count && calls[call].key < tasks[i].key)
            call++;
        trace->tasks[tasks[i].row].launch = calls[call].key == tasks[i].key ? calls[call].row : NO_INDEX;
    }
    budget_free(calls);
    budget_free(tasks);
}

static void take_from_launches(Trace *trace) {
    for (size_t i = 0; trace->launches_nest && trace->calls.count > 0 && i < trace->task_count; i++) {
        DeviceTask *task = &trace->tasks[i];
        trace_fetch_span(trace, trace->tasks[MIN(i + SPANS_AHEAD, trace->task_count - 1)].launch);
        if (task->launch == NO_INDEX)
            continue;
        task->owner = trace->spans[task->launch].parent;
        if (task->is_kernel)
            settle_blocks(trace, task, &trace->spans[task->launch]);
        task->shapes = task->owner != NO_INDEX && task->is_kernel && task->shapes == NO_INDEX
                           ? trace->spans[task->owner].shapes
                           : task->shapes;
    }
}

/* As trace_step_at. It first tries `*mark`, the last one found. */
static int64_t step_near(const Trace *trace, int64_t time, uint32_t *mark) {
    const StepMark *last = *mark != NO_INDEX ? &trace->marks[*mark] : NULL;
    if (!last || time < last->start || time - last->start > last->duration + last->tail ||
        (*mark + 1 < trace->mark_count && last[1].start <= time))
        *mark = trace_mark_at(trace, time);
    return *mark != NO_INDEX ? trace->marks[*mark].number : KEY_NULL;
}

/* A task is of the step in which it was launched, since the device can lag by more than a step. On Ascend,
 * one without a known launch is of the step of the tasks around it, or else of that under way; a graph's
 * replay stays in one step. */
static void assign_steps(Trace *trace, const Rows *by_start, Job *job) {
    uint32_t *leaders = trace_link_replays(trace, by_start, job);
    int64_t current = KEY_NULL;
    uint32_t mark = NO_INDEX;
    size_t unsettled = 0; /* the first task after the last one with a known launch */
    for (size_t i = 0; trace->mark_count > 0 && i < by_start->count; i++) {
        DeviceTask *task = trace_task_in_turn(trace, by_start, i);
        uint32_t launcher = trace_launch_site(trace, task);
        bool launched = launcher != NO_INDEX && !trace->marks[0].on_device;
        if (task->step == KEY_NULL && (launched || !trace->launches_nest || trace->steps_by_time))
            task->step = step_near(trace, launched ? trace->spans[launcher].start : task->start, &mark);
        if (!launched || trace->launches_nest)
            continue;
        for (; task->step == current && current != KEY_NULL && unsettled < i; unsettled++)
            trace->tasks[rows_at(by_start, unsettled)].step = current;
        current = task->step;
        unsettled = i + 1;
    }
    for (size_t i = 0;
         leaders && trace->mark_count > 0 && !trace->marks[0].on_device && i < trace->task_count; i++)
        trace->tasks[i].step = trace->tasks[leaders[i]].step;
    budget_free(leaders);
}

static void list_tasks(Trace *trace, const Rows *by_start, Job *job) {
    for (size_t i = 0; i < by_start->count && job->error == ERROR_NONE; i++) {
        size_t task = rows_at(by_start, i);
        if (trace->tasks[task].is_kernel)
            append(&trace->kernels, task, job);
        if (trace->tasks[task].is_task)
            append(&trace->device_tasks, task, job);
    }
}

/* A part belongs to the collective of its group that is under way at its middle. */
static void find_collectives(Trace *trace, Job *job) {
    Rows collectives = {0};
    for (size_t i = 0; trace->comm_order.count > 0 && i < trace->kernels.count; i++) {
        const DeviceTask *task = &trace->tasks[trace->kernels.index[i]];
        if (!task->is_task && task->start != KEY_NULL && task->duration != KEY_NULL)
            append(&collectives, trace->kernels.index[i], job);
    }
    bool sorted = collectives.count > 0 && SORT_BY(&collectives, trace->tasks, lane, job);
    for (size_t i = 0, after = 0; sorted && i < trace->comm_order.count; i++) {
        CommTask *part = &trace->comm_tasks[i];
        int64_t time = part->start + MAX(part->duration, 0) / 2;
        after = lane_find_near(LANE_LIST(&collectives, trace->tasks), part->lane, time + 1, after);
        const DeviceTask *whole = after > 0 ? &trace->tasks[collectives.index[after - 1]] : NULL;
        if (whole && whole->lane == part->lane && time <= whole->start + whole->duration)
            part->collective = collectives.index[after - 1];
    }
    rows_free(&collectives);
}

static void order_by_time(Trace *trace, Job *job) {
    SORT_BY(&trace->operators, trace->spans, start, job);
    SORT_BY(&trace->comm_order, trace->comm_tasks, start, job);
    SORT_BY(&trace->clock_order, trace->clocks, time, job);
}

typedef struct {
    Trace *trace;
    const char *file;
    uint32_t step_name;
    Rows tasks_by_start;
    Job *job;
} Linking;

/* No stage reads what another writes. */
static bool prepare(void *context, size_t stage) {
    Linking *linking = context;
    Trace *trace = linking->trace;
    Job *job = linking->job;
    if (stage == 0) {
        trace_nest(trace, linking->step_name, job);
    } else if (stage == 1) {
        list_spans(trace, job);
        find_launches(trace, job);
        order_by_time(trace, job);
    } else if (trace_mend_late_ends(trace, linking->file, job)) {
        SORT_BY(&linking->tasks_by_start, trace->tasks, start, job);
    }
    return true;
}

bool trace_link(Trace *trace, const char *file, Job *job) {
    enum { STAGES = 3 };
    Linking linking = {
        trace, file, trace_intern(trace, slice_of(STEP_FRAME), job), {trace->task_count, NULL}, job};
    if (parallel_run(STAGES, prepare, &linking, job)) {
        take_from_launches(trace);
        assign_steps(trace, &linking.tasks_by_start, job);
        list_tasks(trace, &linking.tasks_by_start, job);
        find_collectives(trace, job);
    }
    rows_free(&trace->order);
    rows_free(&linking.tasks_by_start);
    return !job_stopped(job);
}
