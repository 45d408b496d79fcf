/* Finds where one host thread goes on from another, as autograd's does from the main one. No trace records
 * that. It is taken to be so when the thread that resumes began nothing while the other was at work. */
#include <stdlib.h>

#include "analyse/graph/draft.h"
#include "base/budget.h"

/* A single point proves little, so the other thread must have been quiet for this long before it, and must
 * resume this soon after. */
enum { QUIET_BEFORE = 200000, RESUMES_WITHIN = 1000000 };
enum { MOST_PASSED = 4096 }; /* points, in a search backwards */

/* A run of one thread's points, and the first of another thread after it. */
typedef struct {
    Interval quiet;
    uint32_t last, resumed;
    bool refuted;
} Turn;

typedef struct {
    Turn *items; /* in order and apart */
    size_t count;
} Turns;

static void list_turns(Draft *draft, Turns *turns) {
    uint32_t *latest = mem_alloc(draft->thread_count, sizeof *latest); /* plus 1 */
    uint32_t first = NO_INDEX, last = NO_INDEX;
    for (uint32_t i = 0; i < draft->point_count; i++) {
        Point *point = &draft->points[i];
        point->previous = latest[point->thread] - 1;
        latest[point->thread] = i + 1;
        if (draft->serves_queue[point->thread])
            continue;
        bool switches = last != NO_INDEX && draft->points[last].thread != point->thread;
        if (switches && (first != last || point->time - draft->points[last].time <= RESUMES_WITHIN) &&
            BUDGET_RESERVE(turns->items, turns->count + 1, draft->job)) {
            Interval quiet = {draft->points[first].time - (first == last ? QUIET_BEFORE : 0),
                              draft->points[last].time};
            /* It was plainly at work in that time. */
            bool refuted = point->previous != NO_INDEX && draft->points[point->previous].time > quiet.start;
            /* It was waiting for the device instead. */
            refuted |= draft->trace->spans[point->span].start < quiet.end;
            quiet.start =
                turns->count > 0 ? MAX(quiet.start, turns->items[turns->count - 1].quiet.end) : quiet.start;
            turns->items[turns->count++] = (Turn){quiet, last, i, refuted};
        }
        first = switches || first == NO_INDEX ? i : first;
        last = i;
    }
    free(latest);
}

static void refute_turns(const Draft *draft, Turns *turns) {
    const Trace *trace = draft->trace;
    size_t low = 0;
    for (const Span *span = trace->spans; turns->count > 0 && span < trace->spans + trace->span_count;
         span++) {
        if (span->kind >= SPAN_IGNORED || span->lane == NO_INDEX)
            continue;
        BISECT_NEAR(low, turns->count, turns->items[middle].quiet.end <= span->start);
        Turn *turn = &turns->items[low];
        if (low < turns->count && turn->quiet.start < span->start &&
            draft->points[turn->resumed].thread == draft->thread_of_lane[span->lane])
            turn->refuted = true;
    }
}

/* The one that marks the steps; `thread_count` or more when that is not known. */
static size_t find_main_thread(const Draft *draft) {
    const Trace *trace = draft->trace;
    const StepMark *mark = trace->mark_count > 0 && !trace->marks->on_device ? trace->marks : NULL;
    for (const Span *span = trace->spans; mark && span < trace->spans + trace->span_count; span++)
        if (span->start == mark->start && span->duration == mark->duration && span->lane != NO_INDEX)
            return draft->thread_of_lane[span->lane];
    return draft->thread_count;
}

/* A thread that serves the main one, as by prefetching, sleeps until it is needed. Were its pause taken for
 * work, no step could become shorter than that. So it goes on from whichever point came last. */
static void wake_sleepers(Draft *draft) {
    size_t main_thread = draft->thread_count > 1 ? find_main_thread(draft) : draft->thread_count;
    uint32_t on_main = NO_INDEX, last = NO_INDEX;
    for (uint32_t i = 0; main_thread < draft->thread_count && i < draft->point_count; i++) {
        Point *point = &draft->points[i];
        if (draft->serves_queue[point->thread])
            continue;
        int64_t begun = draft->trace->spans[point->span].start;
        if (point->thread == main_thread)
            on_main = i;
        else if (on_main != NO_INDEX && (point->previous == NO_INDEX ||
                                         (point->previous < on_main &&
                                          begun - draft->points[point->previous].time > RESUMES_WITHIN))) {
            uint32_t waker = last;
            while (waker != NO_INDEX && draft->points[waker].time > begun)
                waker = waker > last - MIN(last, (uint32_t)MOST_PASSED) ? draft->points[waker].previous
                                                                        : NO_INDEX;
            point->previous = waker == NO_INDEX ? point->previous : waker;
        }
        last = i;
    }
}

static uint16_t root_of(uint16_t *leaders, uint16_t thread) {
    while (leaders[thread] != thread)
        thread = leaders[thread] = leaders[leaders[thread]];
    return thread;
}

/* Without a launch, nothing tells the threads apart. */
static void assign_crews(Draft *draft, uint16_t *leaders) {
    Graph *graph = draft->graph;
    const Trace *trace = draft->trace;
    graph->crew_count = MAX(draft->thread_count, (size_t)1);
    graph->crew_of_lane = budget_zeroed(trace->lane_count, sizeof *graph->crew_of_lane, draft->job);
    for (size_t lane = 0; graph->crew_of_lane && graph->knows_host && lane < trace->lane_count; lane++) {
        uint16_t thread = draft->thread_of_lane[lane];
        graph->crew_of_lane[lane] = thread < draft->thread_count ? root_of(leaders, thread) : NO_CREW;
    }
    for (uint32_t i = 0; i < draft->point_count; i++)
        graph->nodes[draft_point_node(draft, i)].crew = root_of(leaders, draft->points[i].thread);
}

void draft_form_crews(Draft *draft) {
    if (!draft->trace)
        return;
    Turns turns = {0};
    list_turns(draft, &turns);
    refute_turns(draft, &turns);
    uint16_t *leaders = mem_alloc(draft->thread_count, sizeof *leaders);
    for (size_t thread = 0; thread < draft->thread_count; thread++)
        leaders[thread] = (uint16_t)thread;
    for (size_t i = 0; i < turns.count; i++) {
        const Turn *turn = &turns.items[i];
        if (turn->refuted)
            continue;
        draft->points[turn->resumed].previous = turn->last;
        uint16_t one = root_of(leaders, draft->points[turn->last].thread),
                 other = root_of(leaders, draft->points[turn->resumed].thread);
        leaders[MAX(one, other)] = MIN(one, other);
    }
    wake_sleepers(draft);
    assign_crews(draft, leaders);
    free(leaders);
    budget_free(turns.items);
}
