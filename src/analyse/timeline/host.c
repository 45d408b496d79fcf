/* The part of a timeline that needs the trace: host threads, and the device's tasks that are no kernels. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analyse/timeline/timeline.h"
#include "base/budget.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"

/* Python frames and ranges also last while their thread waits, so they do not make it busy. Mstx
 * ranges have a lane to themselves. */
static bool span_works(const Span *span) {
    return span->kind == SPAN_OPERATOR || span->kind == SPAN_API || span->kind == SPAN_GC ||
           span->kind == SPAN_MSTX;
}

static bool span_is_shown(const Trace *trace, const Span *span) {
    return (span->kind < SPAN_IGNORED || span->kind == SPAN_MSTX) && span->start >= 0 &&
           span->duration >= 0 && step_in_name(trace_text(trace, span->name)) == KEY_NULL;
}

static int64_t thread_of(const Trace *trace, const Span *span) {
    return span->lane < trace->lane_count ? trace->lanes[span->lane].thread : KEY_NULL;
}

/* Ascend keeps a thread's operators, runtime calls and pauses apart; here they share a lane. Stored numbers
 * are within NUMBER_LIMIT, so the keys beyond it are free for what has no thread. */
static int64_t lane_key(const Trace *trace, const Span *span) {
    if (span->kind == SPAN_MSTX)
        return KEY_NULL;
    return thread_of(trace, span) != KEY_NULL ? thread_of(trace, span) : NUMBER_LIMIT + span->lane;
}

/* Kineto writes "thread 41 (pt_autograd_0)", and Ascend only "Thread 41". Empty without a name. */
static Slice given_name(const Trace *trace, const Span *span) {
    const char *name =
        span->lane < trace->lane_count ? trace_text(trace, trace->lanes[span->lane].name) : NULL;
    if (!name || strncasecmp(name, "thread ", strlen("thread ")) != 0)
        return slice_of(name ? name : "");
    const char *open = strchr(name, '(');
    return open && text_ends_with(open, ")") ? (Slice){open + 1, strlen(open) - 2} : slice_of("");
}

/* A thread that nobody named has its process's name, or none. Its first work can say more. */
static void label_thread(TimelineLane *lane, const Trace *trace, const Span *span) {
    Slice name = given_name(trace, span);
    const char *work = trace_text(trace, span->name);
    int64_t thread = thread_of(trace, span);
    if (span->kind == SPAN_MSTX)
        name = slice_of("mstx ranges");
    else if (work && text_starts_with(work, "autograd::engine") &&
             (name.length == 0 || text_starts_with(name.bytes, "python")))
        name = slice_of("autograd");
    else if (name.length == 0 && thread == KEY_NULL)
        name = slice_of("host thread");
    if (name.length > 0)
        snprintf(lane->label, sizeof lane->label, "%.*s", (int)name.length, name.bytes);
    else
        snprintf(lane->label, sizeof lane->label, "thread %" PRId64, thread);
    lane->thread = name.length > 0 && span->kind != SPAN_MSTX ? thread : KEY_NULL;
}

static void label_queues(Timeline *part, const IdMap *lanes) {
    const Trace *trace = part->trace;
    for (size_t i = 0; i < trace->span_count; i++) {
        const Span *span = &trace->spans[i];
        uint32_t at = span->kind == SPAN_DEQUEUE ? id_map_get(lanes, lane_key(trace, span)) : NO_INDEX;
        if (at < part->lane_count && part->lanes[at].thread == KEY_NULL) {
            part->lanes[at].thread = thread_of(trace, span);
            snprintf(part->lanes[at].label, sizeof part->lanes[at].label, "task queue");
        }
    }
}

/* Threads of one name are told apart by their ids. */
static void label_namesakes(Timeline *part, Job *job) {
    Dict *labels = dict_new();
    for (size_t i = 0; i < part->lane_count; i++) {
        TimelineLane *lane = &part->lanes[i];
        size_t known = dict_size(labels);
        if (dict_intern(labels, slice_of(lane->label), job) == (int64_t)known || lane->thread == KEY_NULL)
            continue;
        char *label = mem_format("%.18s %" PRId64, lane->label, lane->thread);
        snprintf(lane->label, sizeof lane->label, "%s", label);
        lane->thread = KEY_NULL;
        free(label);
    }
    dict_release(labels);
}

/* A thread with Python frames alone only waits, or launches nothing: it gets no lane. */
static void add_thread_lanes(Timeline *part, const Rows *spans, IdMap *lanes, Job *job) {
    const Trace *trace = part->trace;
    for (size_t i = 0; i < spans->count && job->error == ERROR_NONE; i++) {
        const Span *span = &trace->spans[spans->index[i]];
        if (span->kind == SPAN_PYTHON)
            continue;
        uint32_t at = id_map_offer(lanes, lane_key(trace, span), (uint32_t)part->lane_count, job);
        if (at == part->lane_count && timeline_add_lane(part, LANE_THREAD, NUMBER_LIMIT + at, job))
            label_thread(&part->lanes[at], trace, span);
        if (at < part->lane_count && span->kind <= SPAN_OPERATOR)
            part->lanes[at].id = MIN(part->lanes[at].id, span->start);
    }
}

static void add_threads(Timeline *part, Job *job) {
    const Trace *trace = part->trace;
    Rows spans = {0, budget_alloc(trace->span_count, sizeof *spans.index, job)};
    for (size_t i = 0; spans.index && i < trace->span_count; i++)
        if (span_is_shown(trace, &trace->spans[i]))
            spans.index[spans.count++] = (uint32_t)i;
    IdMap lanes = {0};
    if (spans.count > 0 && SORT_DESCENDING_BY(&spans, trace->spans, duration, job) &&
        SORT_BY(&spans, trace->spans, start, job))
        add_thread_lanes(part, &spans, &lanes, job);
    for (size_t i = 0; i < spans.count && (i % BLOCK_ROWS != 0 || !job_stopped(job)); i++) {
        const Span *span = &trace->spans[spans.index[i]];
        uint32_t lane = id_map_get(&lanes, lane_key(trace, span));
        if (lane < part->lane_count)
            track_add(&part->lanes[lane].track, (Interval){span->start, span->start + span->duration},
                      spans.index[i], span_works(span), job);
    }
    label_queues(part, &lanes);
    id_map_free(&lanes);
    rows_free(&spans);
}

/* A task on a core that is no kernel holds that core for a collective, which has its own lane. */
static bool task_works(const char *core) {
    return !core ||
           !(strcasestr(core, "wait") || text_starts_with(core, "AI_") || text_starts_with(core, "MIX_"));
}

static void add_other_tasks(Timeline *part, const Profile *profile, Job *job) {
    const Trace *trace = part->trace;
    TimelineLane *lane = NULL;
    for (size_t i = 0; i < trace->device_tasks.count && job->error == ERROR_NONE; i++) {
        size_t index = rows_at(&trace->device_tasks, i);
        const DeviceTask *task = &trace->tasks[index];
        if (task->is_kernel || task->start < 0 || task->duration < 0 ||
            !profile_owns_device(profile, task->device))
            continue;
        if (!lane && !(lane = timeline_add_lane(part, LANE_TASKS, KEY_NULL, job)))
            return;
        track_add(&lane->track, (Interval){task->start, task->start + task->duration}, (uint32_t)index,
                  task_works(trace_text(trace, task->core)), job);
    }
    if (lane)
        snprintf(lane->label, sizeof lane->label, "other tasks");
}

static void add_marks(Timeline *part, Job *job) {
    const Trace *trace = part->trace;
    if (!BUDGET_RESERVE(part->steps, trace->mark_count, job))
        return;
    for (size_t i = 0; i < trace->mark_count; i++) {
        const StepMark *mark = &trace->marks[i];
        if (mark->start >= 0)
            part->steps[part->step_count++] =
                (TimelineStep){mark->number, {mark->start, mark->start + mark->duration}};
    }
}

bool timeline_load_host(Timeline *part, const Profile *profile, Job *job) {
    if (!(part->trace = trace_acquire(profile_trace_source(profile), job)))
        return false;
    add_other_tasks(part, profile, job);
    add_threads(part, job);
    add_marks(part, job);
    timeline_sort_lanes(part);
    label_namesakes(part, job);
    if (part->kernels.table && !job_stopped(job)) {
        frame_want(&part->kernels, "stack " MATCH_COLUMNS);
        if (frame_load(&part->kernels, job))
            part->task_of_row =
                trace_match(part->trace, &part->kernels, profile_trace_source(profile)->files.items[0], job);
    }
    return !job_stopped(job);
}

bool timeline_join(Timeline *timeline, Timeline *part, Job *job) {
    if (!BUDGET_RESERVE(timeline->lanes, timeline->lane_count + part->lane_count, job))
        return false;
    for (size_t i = 0; i < part->lane_count; i++)
        timeline->lanes[timeline->lane_count++] = part->lanes[i];
    part->lane_count = 0;
    frame_free(&timeline->kernels);
    timeline->kernels = part->kernels;
    part->kernels = (Frame){0};
    timeline->trace = part->trace;
    part->trace = NULL;
    timeline->task_of_row = part->task_of_row;
    part->task_of_row = NULL;
    if (timeline->step_count == 0) {
        budget_free(timeline->steps);
        timeline->steps = part->steps;
        timeline->step_count = part->step_count;
        part->steps = NULL;
    }
    return true;
}
