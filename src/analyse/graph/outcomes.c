#include "analyse/graph/outcomes.h"

#include "base/budget.h"

typedef struct {
    int64_t time;
    int64_t busy;    /* the least that its compute takes, if kernels overlap no more than they did */
    int64_t covered; /* the recorded time up to which `busy` has counted */
} Ending;

/* By step. From budget_zeroed. */
static Ending *find_ends(const Played *played, Job *job) {
    const Graph *graph = played->graph;
    Ending *ends = budget_zeroed(graph->step_count, sizeof *ends, job);
    for (size_t i = 0; ends && i < graph->step_count; i++) {
        const GraphStep *step = &graph->steps[i];
        if (step->basis != STEP_ON_DEVICE)
            continue;
        const Node *last = &graph->nodes[step->last];
        ends[i].covered = step->start;
        ends[i].time = step->ends_at_start
                           ? played->ends[step->last] - tempo_duration(played->tempo, step->last)
                           : played->ends[step->last] + (step->start + step->period - node_end(last));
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
            end.time = MAX(end.time, played->ends[at]);
            if (!played->tempo->keeps_overlap || nodes[at].kind != NODE_KERNEL ||
                nodes[at].cause == CLASS_COPY)
                continue;
            int64_t alone = MAX(node_end(&nodes[at]) - MAX(end.covered, nodes[at].start), 0);
            int64_t saved = MAX(nodes[at].duration - tempo_duration(played->tempo, (uint32_t)at), 0);
            end.busy += MAX(alone - saved, 0);
            end.covered = MAX(end.covered, node_end(&nodes[at]));
        }
        ends[place] = end;
    }
    return ends;
}

/* Of one of the job's steps. */
typedef struct {
    int64_t own; /* its length on the rank at hand; negative where that has none */
    Wide end;    /* the latest so far, from the start of the first */
} Lap;

/* A step of the job ends when its last rank ends it. A pause can fall in one step on one rank and in the next
 * on those that wait for it, so the longest of each step would count it twice. */
static void add_laps(Lap *laps, size_t count) {
    Wide own = 0, before = 0;
    for (Lap *lap = laps; lap < laps + count; lap++) {
        own += lap->own >= 0 ? lap->own : lap->end - before;
        before = lap->end;
        *lap = (Lap){-1, MAX(lap->end, own)};
    }
}

static int64_t lap_length(const Lap *laps, size_t at) {
    return (int64_t)MIN(laps[at].end - (at > 0 ? laps[at - 1].end : 0), (Wide)NUMBER_LIMIT - 1);
}

static void add_outcomes(const Played *played, const IdMap *places, const Replay *replay, Lap *recorded,
                         Lap *replayed, Job *job) {
    const Graph *graph = played->graph;
    Ending *ends = find_ends(played, job);
    int64_t shift = 0;
    size_t near = 0;
    for (size_t i = 0; ends && i < graph->step_count; i++) {
        const GraphStep *step = &graph->steps[i];
        int64_t predicted = step->period;
        if (step->basis == STEP_ON_HOST) {
            predicted =
                pace_length(played->tempo->paces, (Interval){step->start, step->start + step->period}, &near);
        } else if (step->basis == STEP_ON_DEVICE) {
            predicted = MIN(MAX(ends[i].time - (step->start + shift), 0), NUMBER_LIMIT - 1);
            shift = MAX(MIN(shift + predicted - step->period, NUMBER_LIMIT), -NUMBER_LIMIT);
            predicted = MAX(predicted, MIN(ends[i].busy, step->period));
        }
        uint32_t place = id_map_get(places, MAX(step->number, -1));
        if (place == NO_INDEX || (step->is_incomplete && !replay->steps[place].is_incomplete))
            continue;
        recorded[place].own = MAX(recorded[place].own, step->period);
        replayed[place].own = MAX(replayed[place].own, played->tempo->is_excused ? -1 : predicted);
    }
    add_laps(recorded, replay->count);
    add_laps(replayed, replay->count);
    budget_free(ends);
}

static void time_laps(const Played *all, size_t count, const IdMap *places, Replay *replay, Job *job) {
    Lap *laps = budget_alloc(2 * replay->count, sizeof *laps, job);
    for (size_t i = 0; laps && i < 2 * replay->count; i++)
        laps[i] = (Lap){-1, 0};
    for (size_t i = 0; laps && i < count && !job_stopped(job); i++)
        add_outcomes(&all[i], places, replay, laps, laps + replay->count, job);
    for (size_t i = 0; laps && i < replay->count; i++) {
        replay->steps[i].period = lap_length(laps, i);
        replay->steps[i].predicted = lap_length(laps + replay->count, i);
    }
    budget_free(laps);
}

static void sum_up(Replay *replay) {
    for (size_t i = 0; i < replay->count; i++)
        replay->any_complete |= !replay->steps[i].is_incomplete;
    for (const Outcome *step = replay->steps; step < replay->steps + replay->count; step++) {
        if (!replay_counts(replay, step))
            continue;
        replay->period = MIN(replay->period + step->period, NUMBER_LIMIT);
        replay->predicted = MIN(replay->predicted + step->predicted, NUMBER_LIMIT);
        replay->counted++;
    }
}

void replay_time_steps(const Played *all, size_t count, StepRange range, Replay *replay, Job *job) {
    const Graph *lead = all->graph;
    *replay = (Replay){budget_alloc(lead->step_count, sizeof(Outcome), job), .count = 0};
    IdMap places = {0};
    for (const GraphStep *step = lead->steps; replay->steps && step < lead->steps + lead->step_count; step++)
        if (steps_include(range, step->number) &&
            id_map_offer(&places, MAX(step->number, -1), (uint32_t)replay->count, job) == replay->count)
            replay->steps[replay->count++] = (Outcome){step->number, .is_incomplete = step->is_incomplete};
    time_laps(all, count, &places, replay, job);
    if (!job_stopped(job))
        sum_up(replay);
    id_map_free(&places);
}
