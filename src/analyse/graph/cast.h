/* The ranks that are replayed together, and the collectives at which they meet. Times are in nanoseconds.
 *
 * No clocks are compared. Each member of a meeting knows how much earlier than the last it arrived, and the
 * replay tells how far each arrival has moved. A wait for a rank outside the cast keeps its length, as it
 * would if that rank had the same change. */
#pragma once

#include "analyse/graph/waits.h"

/* One rank's part in a collective. The three times add up to its length. */
typedef struct {
    uint32_t meeting; /* NO_INDEX when no other of the cast takes part */
    int64_t slack;    /* its wait for the last of the cast */
    int64_t kept;     /* its wait for others */
    int64_t transfer;
    size_t last_rank; /* in the ranking, or NO_RANK */
} Crossing;

typedef struct {
    const Profile *profile;
    const Graph *graph;
    Crossing *crossings; /* by the graph's collectives */
    size_t rank;         /* in the ranking, or NO_RANK */
    /* If its steps begin later than the job's: its first collective with those that began earlier. It comes
     * to that as it did, however far they have moved. Else SIZE_MAX. */
    size_t joins_at;
} Actor;

typedef struct {
    Actor *actors;
    size_t count;
    size_t meeting_count;
    const Ranking *ranking; /* of all steps; NULL for a profile on its own */
} Cast;

/* Takes over `ranking`. A profile that has no graph is left out. `cast` needs cast_free whatever the outcome.
 */
bool cast_open(Cast *cast, const Profile *const *profiles, size_t count, const Ranking *ranking, Job *job);
void cast_free(Cast *cast);
/* The actor of a profile, or NULL. */
const Actor *cast_actor(const Cast *cast, size_t profile);

/* NO_RANK when it is in none. */
static inline size_t actor_stage(const Cast *cast, const Actor *actor) {
    return actor->rank == NO_RANK ? NO_RANK : cast->ranking->ranks[actor->rank].stage;
}

/* pairs.c: makes a meeting of each send and its receive. */
void cast_pair(Cast *cast, Job *job);
