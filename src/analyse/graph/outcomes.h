/* The job's steps, from where a replay has put each rank's nodes. Times are in nanoseconds. */
#pragma once

#include "analyse/graph/tempo.h"

/* A step of the job, which ends when its last rank ends it. */
typedef struct {
    int64_t number, period, predicted;
    bool is_incomplete;
} Outcome;

typedef struct {
    Outcome *steps; /* those of the first actor that are in `range`; from budget_alloc */
    size_t count;
    /* Summed over the steps that count: the complete ones, or else all. */
    int64_t period, predicted;
    size_t counted;
    bool any_complete;
} Replay;

static inline bool replay_counts(const Replay *replay, const Outcome *step) {
    return !step->is_incomplete || !replay->any_complete;
}

typedef struct {
    const Tempo *tempo;
    const Graph *graph;
    const int64_t *ends; /* by node */
} Played;

/* Of at least one rank. A failure stays in the job. */
void replay_time_steps(const Played *all, size_t count, StepRange range, Replay *replay, Job *job);
