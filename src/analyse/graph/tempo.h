/* The durations that a replay runs with, and the changes that can be made to them. Times are in nanoseconds.
 * Changes add to each other, and touch only what lies within the steps. A failure stays in the job. */
#pragma once

#include "analyse/graph/cast.h"
#include "analyse/graph/pace.h"

/* One actor's. Each array is the graph's own figures while it is NULL. */
typedef struct Tempo {
    const Actor *actor;
    int64_t *durations;         /* by node */
    int64_t *lags;              /* by edge; KEY_NULL for one that no longer holds */
    Crossing *crossings;        /* by collective */
    Pace *paces;                /* by crew */
    bool is_excused;            /* the others no longer wait for it, and its own steps do not count */
    bool keeps_overlap;         /* no step ends sooner for kernels that come to overlap more than they did */
    const struct Tempo *lender; /* whose durations and lags it reads until it changes them; or NULL */
} Tempo;

/* One for each of the cast, with the changes of `from` unless that is NULL. `from` stays as it is while they
 * last. Needs tempos_free either way. */
NEVER_NULL Tempo *tempos_new(const Cast *cast, const Tempo *from, Job *job);
void tempos_free(Tempo *tempos, const Cast *cast);
/* Frees `from`, of which `tempos` were made and which was made of none. They take over what they still share
 * with it. */
void tempos_succeed(Tempo *tempos, Tempo *from, const Cast *cast);

static inline int64_t tempo_duration(const Tempo *tempo, uint32_t node) {
    return tempo->durations ? tempo->durations[node] : tempo->actor->graph->nodes[node].duration;
}

static inline const Crossing *tempo_crossing(const Tempo *tempo, size_t collective) {
    return &(tempo->crossings ? tempo->crossings : tempo->actor->crossings)[collective];
}

/* Multiplies a kernel's duration; of a collective, its transfer. */
void tempo_scale_kernel(Tempo *tempo, size_t row, double factor, Job *job);
/* Takes time off a kernel, in proportion to what earlier changes have left of it. */
void tempo_shorten_kernel(Tempo *tempo, size_t row, int64_t time, Job *job);
/* Takes time off the wait before a kernel, or off the host's work before its launch. */
void tempo_close_gap(Tempo *tempo, size_t row, int64_t time, Job *job);
/* Takes time off a collective: off its transfer, or with `waiting` its wait for ranks outside the cast. */
void tempo_shorten_collective(Tempo *tempo, size_t collective, int64_t time, bool waiting, Job *job);
/* Multiplies the host's work within merged intervals, or with NULL all of it; of one crew, or with NO_CREW
 * all. */
void tempo_scale_host(Tempo *tempo, uint16_t crew, const Intervals *within, double factor, Job *job);
/* The host no longer waits for the device in the calls that return within merged intervals. */
void tempo_drop_syncs(Tempo *tempo, const Intervals *within, Job *job);
/* Multiplies all that keeps the device idle, except the host's work within the merged intervals `spared`.
 * Only idle time is gained: nothing shows that the device has room to run more kernels at once. */
void tempo_scale_delays(Tempo *tempo, const Intervals *spared, double factor, Job *job);
/* Collectives no longer wait for the ranks of the cast's ranking that are `excused`. False, and without
 * effect, when none of the cast would be left. */
bool tempos_excuse(Tempo *tempos, const Cast *cast, const bool *excused, Job *job);
