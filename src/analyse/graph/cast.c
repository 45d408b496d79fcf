#include "analyse/graph/cast.h"

#include <stdlib.h>

#include "analyse/graph/store.h"
#include "base/budget.h"
#include "table/compose.h"

/* For now, `kept` is all of its wait. */
static Crossing *list_crossings(const Cast *cast, const Profile *profile, const Graph *graph, Job *job) {
    Waiting *waits = waits_find(graph, profile, cast->ranking, job);
    Crossing *crossings = waits ? budget_alloc(graph->collective_count, sizeof *crossings, job) : NULL;
    for (size_t i = 0; crossings && i < graph->collective_count; i++) {
        const Arrival *arrival = waits[i].arrival;
        crossings[i] =
            (Crossing){arrival ? (uint32_t)(arrival - cast->ranking->arrivals) : NO_INDEX, 0, waits[i].time,
                       collective_length(graph, &graph->collectives[i]) - waits[i].time,
                       arrival ? arrival->last : NO_RANK};
    }
    budget_free(waits);
    return crossings;
}

static void add_actor(Cast *cast, const Profile *profile, Job *job) {
    Job part = job_part(job);
    const Graph *graph = graph_is_offered(profile, &part) ? graph_acquire(profile, &part) : NULL;
    Crossing *crossings =
        graph && graph_can_replay(graph) ? list_crossings(cast, profile, graph, &part) : NULL;
    job_free_optional(&part, profile->name, "it is left out of the replay");
    if (!crossings) {
        graph_release(graph);
        return;
    }
    cast->actors[cast->count++] =
        (Actor){profile, graph, crossings,
                cast->ranking ? ranking_rank_of(cast->ranking, profile->number) : NO_RANK, SIZE_MAX};
}

/* A lone send or receive has one partner, so what was guessed of its wait no longer counts. Ascend measures
 * it. */
static bool knows_all_members(const Actor *actor, size_t collective) {
    const GraphCollective *own = &actor->graph->collectives[collective];
    return (own->only_sends || own->only_receives) && profile_vendor(actor->profile) != VENDOR_ASCEND;
}

/* The member with the shortest kernel came last. */
static void divide_waits(Cast *cast, Job *job) {
    int64_t *shortest = budget_alloc(cast->meeting_count, sizeof *shortest, job);
    for (size_t i = 0; shortest && i < cast->meeting_count; i++)
        shortest[i] = INT64_MAX;
    for (int round = 0; shortest && round < 2; round++) {
        for (const Actor *actor = cast->actors; actor < cast->actors + cast->count; actor++) {
            for (size_t i = 0; i < actor->graph->collective_count; i++) {
                Crossing *own = &actor->crossings[i];
                int64_t length = own->kept + own->transfer;
                if (own->meeting == NO_INDEX)
                    continue;
                shortest[own->meeting] = MIN(shortest[own->meeting], length);
                if (round == 0)
                    continue;
                own->slack = length - shortest[own->meeting];
                own->kept = knows_all_members(actor, i) ? 0 : MAX(own->kept - own->slack, 0);
                own->transfer = length - own->slack - own->kept;
            }
        }
    }
    budget_free(shortest);
}

/* `meetings` is by meeting. SIZE_MAX if the actor is at none of those. */
static size_t first_crossing_among(const Actor *actor, const bool *meetings) {
    for (size_t i = 0; i < actor->graph->collective_count; i++)
        if (actor->crossings[i].meeting != NO_INDEX && meetings[actor->crossings[i].meeting])
            return i;
    return SIZE_MAX;
}

static void find_late_joins(Cast *cast, Job *job) {
    Actor *end = cast->actors + cast->count;
    int64_t first = INT64_MAX;
    for (const Actor *actor = cast->actors; actor < end; actor++)
        first = actor->graph->steps->number == KEY_NULL ? first : MIN(first, actor->graph->steps->number);
    bool *has_early = budget_zeroed(cast->meeting_count, sizeof *has_early, job);
    for (const Actor *actor = cast->actors; has_early && actor < end; actor++)
        for (size_t i = 0; actor->graph->steps->number <= first && i < actor->graph->collective_count; i++)
            if (actor->crossings[i].meeting != NO_INDEX)
                has_early[actor->crossings[i].meeting] = true;
    for (Actor *actor = cast->actors; has_early && actor < end; actor++)
        if (actor->graph->steps->number > first)
            actor->joins_at = first_crossing_among(actor, has_early);
    budget_free(has_early);
}

/* A trace is large and a graph is not, so of many ranks only the graphs stay. */
bool cast_open(Cast *cast, const Profile *const *profiles, size_t count, const Ranking *ranking, Job *job) {
    enum { MOST_KEPT = 4 };
    *cast = (Cast){mem_alloc(count, sizeof(Actor)), 0, ranking ? ranking->arrival_count : 0, ranking};
    for (size_t i = 0; i < count && !job_stopped(job); i++) {
        bool was_open = catalog_keeps(profiles[i]->catalog, "kernels", profiles[i]->number);
        add_actor(cast, profiles[i], job);
        if (i >= MOST_KEPT && !was_open)
            catalog_forget(profiles[i]->catalog, profiles[i]->number);
    }
    if (cast->count > 1 && !job_stopped(job)) {
        cast_pair(cast, job);
        find_late_joins(cast, job);
    }
    if (!job_stopped(job))
        divide_waits(cast, job);
    return !job_stopped(job);
}

void cast_free(Cast *cast) {
    for (size_t i = 0; i < cast->count; i++) {
        graph_release(cast->actors[i].graph);
        budget_free(cast->actors[i].crossings);
    }
    free(cast->actors);
    ranking_release(cast->ranking);
    *cast = (Cast){0};
}

const Actor *cast_actor(const Cast *cast, size_t profile) {
    for (size_t i = 0; i < cast->count; i++)
        if (cast->actors[i].profile->number == profile)
            return &cast->actors[i];
    return NULL;
}
