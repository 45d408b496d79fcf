#include "analyse/graph/replay.h"

#include <stdlib.h>

#include "base/budget.h"

typedef struct {
    int64_t shift; /* how much later than recorded its last member arrives */
    uint32_t awaited;
    bool is_void; /* a send or receive of an excused rank: its partner waits as it did */
} Meeting;

typedef struct {
    const Tempo *tempo;
    const Graph *graph;
    int64_t *ends;  /* by node */
    size_t *places; /* by crew, in its pace */
    size_t next;    /* in the graph's order */
    int64_t ahead;  /* of the job's time, when its own is left as recorded; set where it joins */
} Runner;

static int64_t bounded(int64_t time) {
    return MIN(time, NUMBER_LIMIT);
}

/* What the loop over the nodes reads, where no store of an end can seem to change it. */
typedef struct {
    const Node *nodes;
    const Edge *edges;
    const int64_t *durations, *lags; /* as in a Tempo */
    const Pace *paces;
    const int64_t *ends;
    size_t *places;
} Course;

static inline int64_t duration_of(Course course, uint32_t at) {
    return course.durations ? course.durations[at] : course.nodes[at].duration;
}

/* A kernel may overlap the one before it, but never by more than that lasts. */
static inline int64_t earliest_start(Course course, const Node *node) {
    int64_t start = KEY_NULL;
    for (uint32_t i = node->first_edge, end = node[1].first_edge; i < end; i++) {
        const Edge *edge = &course.edges[i];
        int64_t lag = course.lags ? course.lags[i] : edge->lag;
        if (edge->role == LINK_NONE || lag == KEY_NULL)
            continue;
        if (edge->role == LINK_WORK) {
            int64_t from = course.nodes[edge->from].start;
            lag = pace_length(&course.paces[node->crew], (Interval){from, from + lag},
                              &course.places[node->crew]);
        } else if (lag < 0 && edge->role == LINK_DEVICE && course.nodes[edge->from].duration >= -lag) {
            lag = MAX(lag, -duration_of(course, edge->from));
        }
        start = MAX(start, course.ends[edge->from] + lag);
    }
    return start == KEY_NULL ? node->start : bounded(start);
}

static Meeting *meeting_of(const Runner *runner, Meeting *meetings, const Node *finish) {
    uint32_t meeting = tempo_crossing(runner->tempo, finish->item)->meeting;
    return meeting == NO_INDEX || runner->tempo->is_excused || meetings[meeting].is_void ? NULL
                                                                                         : &meetings[meeting];
}

/* Goes on until a collective lacks a member; with `insists`, past the first such. False if it got nowhere. */
static bool advance(Runner *runner, Meeting *meetings, bool insists) {
    const Graph *graph = runner->graph;
    const Course course = {graph->nodes,        graph->edges,         runner->tempo->durations,
                           runner->tempo->lags, runner->tempo->paces, runner->ends,
                           runner->places};
    size_t first = runner->next, next = first, joins_at = runner->tempo->actor->joins_at;
    for (size_t count = graph->node_count; next < count; next++) {
        uint32_t at = graph->order[next];
        const Node *node = &course.nodes[at];
        if (node->kind != NODE_FINISH) {
            runner->ends[at] = bounded(earliest_start(course, node) + duration_of(course, at));
            Meeting *meeting = node->kind == NODE_ARRIVAL ? meeting_of(runner, meetings, node + 1) : NULL;
            if (meeting && node[1].item != joins_at) {
                meeting->shift = MAX(meeting->shift, runner->ends[at] - runner->ahead - node->start -
                                                         tempo_crossing(runner->tempo, node[1].item)->slack);
                meeting->awaited--;
            }
            continue;
        }
        const Crossing *own = tempo_crossing(runner->tempo, node->item);
        const Meeting *meeting = meeting_of(runner, meetings, node);
        if (meeting && meeting->awaited > 0 && !(insists && next == first))
            break;
        bool is_met = meeting && meeting->awaited == 0 && meeting->shift != KEY_NULL;
        if (is_met && node->item == joins_at)
            runner->ahead = runner->ends[at - 1] - node[-1].start - meeting->shift;
        int64_t ready = is_met ? node[-1].start + own->slack + meeting->shift + runner->ahead
                               : runner->ends[at - 1] + own->slack;
        runner->ends[at] = bounded(bounded(ready + own->kept) + own->transfer);
    }
    runner->next = next;
    return next > first;
}

static Meeting *list_meetings(const Cast *cast, const Tempo *tempos, Job *job) {
    Meeting *meetings = budget_alloc(cast->meeting_count, sizeof *meetings, job);
    for (size_t i = 0; meetings && i < cast->meeting_count; i++)
        meetings[i] = (Meeting){.shift = KEY_NULL};
    for (const Tempo *own = tempos; meetings && own < tempos + cast->count; own++) {
        for (size_t i = 0; i < own->actor->graph->collective_count; i++) {
            uint32_t meeting = own->actor->crossings[i].meeting;
            if (meeting == NO_INDEX)
                continue;
            meetings[meeting].awaited += !own->is_excused && i != own->actor->joins_at;
            meetings[meeting].is_void |= own->is_excused && own->actor->graph->collectives[i].is_p2p;
        }
    }
    return meetings;
}

/* Collectives that were matched wrongly could wait for each other for ever, so then one goes ahead. */
static void run_all(Runner *runners, size_t count, Meeting *meetings, Job *job) {
    while (!job_stopped(job)) {
        bool moved = false;
        Runner *stuck = NULL;
        for (Runner *runner = runners; runner < runners + count; runner++) {
            moved |= advance(runner, meetings, false);
            stuck = !stuck && runner->next < runner->graph->node_count ? runner : stuck;
        }
        if (!stuck)
            return;
        if (!moved)
            advance(stuck, meetings, true);
    }
}

bool replay_run(const Cast *cast, const Tempo *tempos, StepRange range, Replay *replay, Job *job) {
    *replay = (Replay){0};
    Runner *runners = mem_alloc(cast->count, sizeof *runners);
    Played *played = mem_alloc(cast->count, sizeof *played);
    for (size_t i = 0; i < cast->count; i++) {
        const Graph *graph = cast->actors[i].graph;
        runners[i] = (Runner){&tempos[i], graph, budget_alloc(graph->node_count, sizeof(int64_t), job),
                              mem_alloc(graph->crew_count, sizeof(size_t)), .next = 0};
        played[i] = (Played){&tempos[i], graph, runners[i].ends};
    }
    Meeting *meetings = list_meetings(cast, tempos, job);
    run_all(runners, cast->count, meetings, job);
    if (!job_stopped(job))
        replay_time_steps(played, cast->count, range, replay, job);
    for (size_t i = 0; i < cast->count; i++) {
        budget_free(runners[i].ends);
        free(runners[i].places);
    }
    budget_free(meetings);
    free(played);
    free(runners);
    return !job_stopped(job);
}
