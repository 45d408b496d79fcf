#include "model/trace/edges.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"

/* In nanoseconds: the clocks of host and device wander by so much, and can be that far apart. Of the tasks
 * that end near a wait, only so many are looked at, which keeps the work linear. */
enum { JITTER = 10000, MOST_SKEW = 2000000, MOST_CANDIDATES = 256 };
enum { LONG_CALL = 50000 }; /* ns: no call that only queues a copy takes so long */

/* A task under a key that sorts it. */
typedef struct {
    int64_t major, minor;
    uint32_t task;
} Keyed;

typedef struct {
    const Trace *trace;
    TraceEdges *edges;
    Keyed *by_end, *by_stream; /* by end; by stream and link, if the trace has waits */
    size_t count;
    Keyed *waits; /* the recorded ones, by stream and call */
    int64_t skew; /* the most that the device's clock can be ahead */
    Job *job;
} Finder;

static void add(const Finder *finder, EdgeKind kind, uint32_t from, uint32_t to, bool inferred) {
    TraceEdges *edges = finder->edges;
    if (from != NO_INDEX && to != NO_INDEX && BUDGET_RESERVE(edges->items, edges->count + 1, finder->job))
        edges->items[edges->count++] = (TraceEdge){from, to, (uint8_t)kind, inferred};
}

static int compare_keyed(const void *left, const void *right) {
    const Keyed *a = left, *b = right;
    return a->major != b->major   ? number_compare(&a->major, &b->major)
           : a->minor != b->minor ? number_compare(&a->minor, &b->minor)
                                  : (a->task > b->task) - (a->task < b->task);
}

/* The place of the first that is not less. */
static size_t find(const Keyed *list, size_t count, int64_t major, int64_t minor) {
    size_t low = 0;
    BISECT(low, count, compare_keyed(&list[middle], &(Keyed){major, minor, 0}) < 0);
    return low;
}

static bool is_timed(const DeviceTask *task) {
    return (task->is_task || task->is_kernel) && task->start != KEY_NULL && task->duration != KEY_NULL;
}

/* Ties keep their order. */
static void sort_list(Keyed **list, size_t count, Job *job) {
    Rows order = {count, NULL};
    Keyed *sorted = SORT_BY(&order, *list, minor, job) && SORT_BY(&order, *list, major, job) && order.index
                        ? budget_alloc(count, sizeof *sorted, job)
                        : NULL;
    for (size_t i = 0; sorted && i < count; i++)
        sorted[i] = (*list)[order.index[i]];
    if (sorted) {
        budget_free(*list);
        *list = sorted;
    }
    rows_free(&order);
}

static bool sort_tasks(Finder *finder) {
    const Trace *trace = finder->trace;
    finder->by_end = budget_alloc(trace->task_count, sizeof(Keyed), finder->job);
    finder->by_stream =
        budget_alloc(trace->wait_count > 0 ? trace->task_count : 0, sizeof(Keyed), finder->job);
    finder->waits = budget_alloc(trace->wait_count, sizeof(Keyed), finder->job);
    if (job_stopped(finder->job))
        return false;
    for (uint32_t i = 0; i < trace->wait_count; i++)
        finder->waits[i] = (Keyed){trace->waits[i].stream, trace->waits[i].call, i};
    sort_list(&finder->waits, trace->wait_count, finder->job);
    for (uint32_t i = 0; i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        if (is_timed(task) && trace->wait_count > 0)
            finder->by_stream[finder->count] = (Keyed){task->stream, task->link, i};
        if (is_timed(task))
            finder->by_end[finder->count++] = (Keyed){task->start + task->duration, task->start, i};
    }
    sort_list(&finder->by_end, finder->count, finder->job);
    sort_list(&finder->by_stream, trace->wait_count > 0 ? finder->count : 0, finder->job);
    return !job_stopped(finder->job);
}

/* A wait is for the last task that the awaited stream was given, and for what that stream was told to wait
 * for since. The edge from the task that ends last comes first. */
static void add_awaited(const Finder *finder, EdgeKind kind, const RecordedWait *wait, uint32_t to) {
    enum { MOST_PASSED_ON = 8 };
    const Trace *trace = finder->trace;
    const RecordedWait *chain[MOST_PASSED_ON] = {wait};
    Keyed awaited[MOST_PASSED_ON];
    size_t length = 1, count = 0;
    for (size_t i = 0; i < length; i++) {
        int64_t stream = chain[i]->awaited, since = KEY_NULL;
        size_t at = find(finder->by_stream, finder->count, stream, chain[i]->given_by);
        if (at > 0 && finder->by_stream[at - 1].major == stream) {
            Keyed last = finder->by_stream[at - 1];
            const DeviceTask *task = &trace->tasks[last.task];
            since = last.minor;
            if (stream != wait->stream)
                awaited[count++] = (Keyed){task->start + task->duration, 0, last.task};
        }
        at = find(finder->waits, trace->wait_count, stream, chain[i]->given_by);
        while (at-- > 0 && length < MOST_PASSED_ON && stream != KEY_NULL &&
               finder->waits[at].major == stream && finder->waits[at].minor > since)
            chain[length++] = &trace->waits[finder->waits[at].task];
    }
    qsort(awaited, count, sizeof(Keyed), compare_keyed);
    for (size_t i = count; i-- > 0;)
        if (i + 1 == count || awaited[i].task != awaited[i + 1].task)
            add(finder, kind, awaited[i].task, to, false);
}

static bool is_of_type(const Trace *trace, const DeviceTask *task, const char *one, const char *other) {
    const char *type = task->is_kernel ? NULL : trace_text(trace, task->core);
    return type && (text_starts_with(type, one) || text_starts_with(type, other));
}

/* Ascend lists a wait as a task, which ends just after the task that signals it. */
static uint32_t signal_for(const Finder *finder, const DeviceTask *wait) {
    size_t at = find(finder->by_end, finder->count, wait->start + wait->duration + 1, KEY_NULL);
    for (size_t stop = at - MIN(at, (size_t)MOST_CANDIDATES); at-- > stop;) {
        const DeviceTask *task = &finder->trace->tasks[finder->by_end[at].task];
        if (task->stream != wait->stream && is_of_type(finder->trace, task, "EVENT_RECORD", "NOTIFY_RECORD"))
            return finder->by_end[at].task;
    }
    return NO_INDEX;
}

static void add_waits(const Finder *finder) {
    const Trace *trace = finder->trace;
    for (size_t i = 0; i < trace->wait_count; i++) {
        const RecordedWait *wait = &trace->waits[i];
        size_t next = find(finder->by_stream, finder->count, wait->stream, wait->call);
        if (wait->stream != KEY_NULL && wait->stream != wait->awaited && next < finder->count &&
            finder->by_stream[next].major == wait->stream)
            add_awaited(finder, EDGE_WAIT, wait, finder->by_stream[next].task);
    }
    for (uint32_t i = 0; !trace->launches_nest && i < trace->task_count; i++)
        if (is_timed(&trace->tasks[i]) && is_of_type(trace, &trace->tasks[i], "EVENT_WAIT", "NOTIFY_WAIT"))
            add(finder, EDGE_WAIT, signal_for(finder, &trace->tasks[i]), i, true);
}

/* INT64_MAX where it is not known. */
static int64_t launch_lag(const Trace *trace, const DeviceTask *task) {
    return is_timed(task) && task->start >= 0 && task->launch != NO_INDEX &&
                   trace->spans[task->launch].start >= 0
               ? task->start - trace->spans[task->launch].start
               : INT64_MAX;
}

/* No task starts before its launch does, so the shortest lag bounds it. A long one may be a backlog instead,
 * unless many launches agree on it. */
static int64_t find_skew(const Trace *trace) {
    const DeviceTask *end = trace->tasks + trace->task_count;
    int64_t least = INT64_MAX;
    for (const DeviceTask *task = trace->tasks; task < end; task++)
        least = MIN(least, launch_lag(trace, task));
    if (least <= MOST_SKEW || least == INT64_MAX)
        return least == INT64_MAX ? 0 : MAX(least, 0);
    size_t agreeing = 0;
    uint32_t latest = NO_INDEX;
    for (const DeviceTask *task = trace->tasks; task < end; task++) {
        if (launch_lag(trace, task) - least <= LAGS_AGREE_WITHIN && task->launch != latest) {
            agreeing++;
            latest = task->launch;
        }
    }
    return agreeing >= LEAST_AGREEING_LAGS ? least : 0;
}

/* The last to end, of those that were launched by `given_by` and had ended when the call returned. */
static uint32_t last_awaited(const Finder *finder, const Span *call, int64_t given_by) {
    const Trace *trace = finder->trace;
    int64_t end = call->start + call->duration;
    size_t at = find(finder->by_end, finder->count, end + JITTER + finder->skew, KEY_NULL);
    for (size_t stop = at - MIN(at, (size_t)MOST_CANDIDATES); at-- > stop;) {
        const DeviceTask *task = &trace->tasks[finder->by_end[at].task];
        uint32_t launch = task->launch != NO_INDEX ? task->launch : task->owner;
        if (launch != NO_INDEX ? trace->spans[launch].start <= given_by : finder->by_end[at].major <= end)
            return finder->by_end[at].task;
    }
    return NO_INDEX;
}

/* An event that the call did not have to wait for can be behind later work, but not behind the thread's
 * latest record of one. */
static uint32_t awaited_by(const Finder *finder, const Span *call, const Span *record) {
    uint32_t last = last_awaited(finder, call, call->start);
    const DeviceTask *task = last == NO_INDEX ? NULL : &finder->trace->tasks[last];
    bool passed_event = task && record && record->lane == call->lane && record->start <= call->start &&
                        task->start + task->duration < call->start &&
                        strstr(trace_text(finder->trace, call->name), "EventSynchronize");
    return passed_event ? last_awaited(finder, call, record->start) : last;
}

static void add_syncs(const Finder *finder) {
    const Trace *trace = finder->trace;
    IdMap recorded = {0};
    for (uint32_t i = 0; i < trace->wait_count; i++)
        if (trace->waits[i].stream == KEY_NULL && trace->waits[i].awaited != KEY_NULL)
            id_map_offer(&recorded, trace->waits[i].call, i, finder->job);
    const Span *record = NULL;
    for (size_t i = 0; i < trace->calls.count; i++) {
        const Span *call = trace_span_in_turn(trace, &trace->calls, i);
        uint32_t wait = id_map_get(&recorded, call->link);
        const char *name =
            call->start != KEY_NULL && call->duration != KEY_NULL ? trace_text(trace, call->name) : NULL;
        if (wait != NO_INDEX)
            add_awaited(finder, EDGE_SYNC, &trace->waits[wait], trace->calls.index[i]);
        else if (name && blocks_the_host(name))
            add(finder, EDGE_SYNC, awaited_by(finder, call, record), trace->calls.index[i], true);
        else if (name && strstr(name, "EventRecord"))
            record = call;
    }
    id_map_free(&recorded);
    /* A copy to pageable memory blocks, whatever its call is named, and so does a large one from there. */
    for (uint32_t i = 0; i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        const char *name = task->is_kernel ? NULL : trace_text(trace, task->name);
        const Span *call = task->launch != NO_INDEX ? &trace->spans[task->launch] : NULL;
        if (!is_timed(task) || !name || !call || call->name == NO_INDEX ||
            blocks_the_host(trace_text(trace, call->name)))
            continue;
        if (strstr(name, "-> Pageable"))
            add(finder, EDGE_SYNC, i, task->launch, false);
        else if (strstr(name, "Pageable ->") && call->duration >= LONG_CALL && call->start != KEY_NULL &&
                 task->start < call->start + call->duration)
            add(finder, EDGE_SYNC, i, task->launch, true);
    }
}

/* The copy that a long operator launched, if that ends as it does; or NO_INDEX. */
static uint32_t copy_ending(const Finder *finder, const Span *span) {
    enum { LONG_COPY = 500000, RETURNS_WITHIN = 100000 };
    const Trace *trace = finder->trace;
    int64_t end = span->start + span->duration;
    size_t at = span->duration < LONG_COPY ? 0 : find(finder->by_end, finder->count, end + JITTER, KEY_NULL);
    if (at == 0 || finder->by_end[at - 1].major < end - RETURNS_WITHIN)
        return NO_INDEX;
    const DeviceTask *task = &trace->tasks[finder->by_end[at - 1].task];
    return is_of_type(trace, task, "MEMCPY", "PCIE_DMA") && task->owner != NO_INDEX &&
                   trace->spans[task->owner].start > span->start
               ? finder->by_end[at - 1].task
               : NO_INDEX;
}

/* Where the runtime's calls were not recorded, the operators that are known to wait stand for them. */
static void add_implied_syncs(const Finder *finder) {
    const Trace *trace = finder->trace;
    for (size_t i = 0; i < trace->operators.count; i++) {
        const Span *span = trace_span_in_turn(trace, &trace->operators, i);
        const char *name = trace_text(trace, span->name);
        if (span->start == KEY_NULL || span->duration == KEY_NULL)
            continue;
        if (text_among(name, "aten::_local_scalar_dense aten::nonzero aten::equal"))
            add(finder, EDGE_SYNC, last_awaited(finder, span, span->start), trace->operators.index[i], true);
        else if (text_equal(name, "aten::copy_"))
            add(finder, EDGE_SYNC, copy_ending(finder, span), trace->operators.index[i], true);
    }
}

static void add_hand_overs(const Finder *finder) {
    const Trace *trace = finder->trace;
    IdMap queued = {0};
    for (uint32_t i = 0; i < trace->span_count; i++)
        if (trace->spans[i].kind == SPAN_ENQUEUE && trace->spans[i].link != KEY_NULL)
            id_map_offer(&queued, trace->spans[i].link, i, finder->job);
    for (uint32_t i = 0; queued.size > 0 && i < trace->span_count; i++)
        if (trace->spans[i].kind == SPAN_DEQUEUE)
            add(finder, EDGE_HAND_OVER, id_map_get(&queued, trace->spans[i].link), i, false);
    id_map_free(&queued);
}

bool trace_edges(const Trace *trace, TraceEdges *edges, Job *job) {
    *edges = (TraceEdges){0};
    Finder finder = {trace, edges, .skew = find_skew(trace), .job = job};
    for (uint32_t i = 0; i < trace->task_count; i++)
        if (is_timed(&trace->tasks[i]))
            add(&finder, EDGE_LAUNCH,
                trace->tasks[i].launch != NO_INDEX ? trace->tasks[i].launch : trace->tasks[i].owner, i,
                false);
    if (sort_tasks(&finder)) {
        add_waits(&finder);
        size_t before = edges->count;
        add_syncs(&finder);
        if (edges->count == before)
            add_implied_syncs(&finder);
        add_hand_overs(&finder);
    }
    budget_free(finder.by_end);
    budget_free(finder.by_stream);
    budget_free(finder.waits);
    return !job_stopped(job);
}
