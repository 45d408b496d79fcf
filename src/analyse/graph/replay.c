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
    size_t first = runner->next, next = first;
    for (size_t count = graph->node_count; next < count; next++) {
        uint32_t at = graph->order[next];
        const Node *node = &course.nodes[at];
        if (node->kind != NODE_FINISH) {
            runner->ends[at] = bounded(earliest_start(course, node) + duration_of(course, at));
            Meeting *meeting = node->kind == NODE_ARRIVAL ? meeting_of(runner, meetings, node + 1) : NULL;
            if (meeting) {
                meeting->shift = MAX(meeting->shift, runner->ends[at] - node->start -
                                                         tempo_crossing(runner->tempo, node[1].item)->slack);
                meeting->awaited--;
            }
            continue;
        }
        const Crossing *own = tempo_crossing(runner->tempo, node->item);
        const Meeting *meeting = meeting_of(runner, meetings, node);
        if (meeting && meeting->awaited > 0 && !(insists && next == first))
            break;
        int64_t ready = meeting && meeting->awaited == 0 ? node[-1].start + own->slack + meeting->shift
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
            meetings[meeting].awaited += !own->is_excused;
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

typedef struct {
    int64_t time;
    int64_t busy;    /* the least that its compute takes, if kernels overlap no more than they did */
    int64_t covered; /* the recorded time up to which `busy` has counted */
} Ending;

/* By step. From budget_zeroed. */
static Ending *find_ends(const Runner *runner, Job *job) {
    const Graph *graph = runner->graph;
    Ending *ends = budget_zeroed(graph->step_count, sizeof *ends, job);
    for (size_t i = 0; ends && i < graph->step_count; i++) {
        const GraphStep *step = &graph->steps[i];
        if (step->basis != STEP_ON_DEVICE)
            continue;
        const Node *last = &graph->nodes[step->last];
        ends[i].covered = step->start;
        ends[i].time = step->ends_at_start
                           ? runner->ends[step->last] - tempo_duration(runner->tempo, step->last)
                           : runner->ends[step->last] + (step->start + step->period - node_end(last));
    }
    const Node *nodes = graph->nodes;
    for (size_t at = 1, count = graph->node_count; ends && at < count && nodes[at].kind != NODE_POINT;) {
        uint32_t place = nodes[at].step;
        const GraphStep *step = place == NO_INDEX ? NULL : &graph->steps[place];
        if (!step || step->basis != STEP_ON_DEVICE || step->ends_at_start) {
            at++;
            continue;
        }
        Ending end = ends[place];
        int64_t recorded = step->start + step->period;
        for (; at < count && nodes[at].kind != NODE_POINT && nodes[at].step == place; at++) {
            if (node_end(&nodes[at]) > recorded)
                continue;
            end.time = MAX(end.time, runner->ends[at]);
            if (!runner->tempo->keeps_overlap || nodes[at].kind != NODE_KERNEL ||
                nodes[at].cause == CLASS_COPY)
                continue;
            int64_t alone = MAX(node_end(&nodes[at]) - MAX(end.covered, nodes[at].start), 0);
            int64_t saved = MAX(nodes[at].duration - tempo_duration(runner->tempo, (uint32_t)at), 0);
            end.busy += MAX(alone - saved, 0);
            end.covered = MAX(end.covered, node_end(&nodes[at]));
        }
        ends[place] = end;
    }
    return ends;
}

static void add_outcomes(const Runner *runner, const IdMap *places, Replay *replay, Job *job) {
    const Graph *graph = runner->graph;
    Ending *ends = find_ends(runner, job);
    int64_t shift = 0;
    for (size_t i = 0; ends && i < graph->step_count; i++) {
        const GraphStep *step = &graph->steps[i];
        int64_t predicted = step->period;
        if (step->basis == STEP_ON_HOST) {
            predicted = pace_length(runner->tempo->paces, (Interval){step->start, step->start + step->period},
                                    runner->places);
        } else if (step->basis == STEP_ON_DEVICE) {
            predicted = MIN(MAX(ends[i].time - (step->start + shift), 0), NUMBER_LIMIT - 1);
            shift = MAX(MIN(shift + predicted - step->period, NUMBER_LIMIT), -NUMBER_LIMIT);
            predicted = MAX(predicted, MIN(ends[i].busy, step->period));
        }
        uint32_t place = id_map_get(places, MAX(step->number, -1));
        Outcome *outcome = place == NO_INDEX ? NULL : &replay->steps[place];
        if (!outcome || (step->is_incomplete && !outcome->is_incomplete))
            continue;
        outcome->period = MAX(outcome->period, step->period);
        outcome->predicted = MAX(outcome->predicted, runner->tempo->is_excused ? 0 : predicted);
    }
    budget_free(ends);
}

static void sum_up(Replay *replay) {
    for (size_t i = 0; i < replay->count; i++)
        replay->any_complete |= !replay->steps[i].is_incomplete;
    for (const Outcome *step = replay->steps; step < replay->steps + replay->count; step++) {
        if (!replay_counts(replay, step))
            continue;
        replay->period = bounded(replay->period + step->period);
        replay->predicted = bounded(replay->predicted + step->predicted);
        replay->counted++;
    }
}

bool replay_run(const Cast *cast, const Tempo *tempos, StepRange range, Replay *replay, Job *job) {
    const Graph *lead = cast->actors->graph;
    *replay = (Replay){budget_alloc(lead->step_count, sizeof(Outcome), job), .count = 0};
    IdMap places = {0};
    for (const GraphStep *step = lead->steps; replay->steps && step < lead->steps + lead->step_count; step++)
        if (steps_include(range, step->number) &&
            id_map_offer(&places, MAX(step->number, -1), (uint32_t)replay->count, job) == replay->count)
            replay->steps[replay->count++] = (Outcome){step->number, .is_incomplete = step->is_incomplete};
    Runner *runners = mem_alloc(cast->count, sizeof *runners);
    for (size_t i = 0; i < cast->count; i++) {
        const Graph *graph = cast->actors[i].graph;
        runners[i] = (Runner){&tempos[i], graph, budget_alloc(graph->node_count, sizeof(int64_t), job),
                              mem_alloc(graph->crew_count, sizeof(size_t)), 0};
    }
    Meeting *meetings = list_meetings(cast, tempos, job);
    run_all(runners, cast->count, meetings, job);
    for (size_t i = 0; i < cast->count; i++) {
        if (!job_stopped(job))
            add_outcomes(&runners[i], &places, replay, job);
        budget_free(runners[i].ends);
        free(runners[i].places);
    }
    if (!job_stopped(job))
        sum_up(replay);
    budget_free(meetings);
    free(runners);
    id_map_free(&places);
    return !job_stopped(job);
}
