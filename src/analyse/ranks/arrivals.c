/* Matches collectives between ranks. One ends at about the same time everywhere, so the rank that arrived
 * last has the shortest. Only durations are used: clocks differ between hosts. */
#include <stdlib.h>

#include "opscope/analyse/ranks/store.h"
#include "opscope/base/budget.h"

typedef struct {
    Ranking *ranking;
    const RankStore *store;
    bool by_group;
    Dict *keys; /* numbers the arrivals */
    Job *job;
} Matching;

typedef void (*Visit)(const Matching *matching, Arrival *arrival, size_t rank, int64_t duration);

static size_t call_count(const Rank *rank) {
    return rank->stage != NO_RANK && rank->of_calls ? rank->of_calls->call_count : 0;
}

/* Groups count unless some rank's files name none. */
static bool all_name_groups(const Ranking *ranking) {
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
        bool named = call_count(rank) == 0;
        for (size_t i = 0; !named && i < call_count(rank); i++)
            named = rank->of_calls->calls[i].group != NO_INDEX;
        if (!named)
            return false;
    }
    return true;
}

/* Ranks that ran a name a different number of times in a step are not matched on it: the turns could be off.
 */
static Arrival *arrival_of(const Matching *matching, size_t stage, const CallRecord *call) {
    Ranking *ranking = matching->ranking;
    uint32_t group = matching->by_group ? call->group : NO_INDEX;
    int64_t at = TUPLE_CODE(matching->keys, matching->job, (int64_t)stage, call->step, call->name, group,
                            call->turn, call->turns);
    if (at < 0 || (size_t)at < ranking->arrival_count)
        return at < 0 ? NULL : &ranking->arrivals[at];
    if (!BUDGET_RESERVE(ranking->arrivals, ranking->arrival_count + 1, matching->job))
        return NULL;
    ranking->arrivals[at] = (Arrival){call->step,
                                      store_text(matching->store, call->name),
                                      store_text(matching->store, group),
                                      stage,
                                      call->turn,
                                      .shortest = INT64_MAX};
    return &ranking->arrivals[ranking->arrival_count++];
}

static void each_call(const Matching *matching, Visit visit) {
    const Ranking *ranking = matching->ranking;
    for (size_t at = 0; at < ranking->rank_count && !job_stopped(matching->job); at++) {
        const Rank *rank = &ranking->ranks[at];
        for (size_t i = 0; i < call_count(rank); i++) {
            const CallRecord *call = &rank->of_calls->calls[i];
            if (!step_is_in(ranking->range, call->step))
                continue;
            Arrival *arrival = arrival_of(matching, rank->stage, call);
            if (!arrival)
                return;
            visit(matching, arrival, at, call->duration);
        }
    }
}

static void measure(const Matching *matching, Arrival *arrival, size_t rank, int64_t duration) {
    (void)matching;
    if (duration < arrival->shortest) {
        arrival->shortest = duration;
        arrival->last = rank;
    }
    arrival->longest = MAX(arrival->longest, duration);
    arrival->total += duration;
    arrival->ranks++;
}

/* Within a tenth of the longest wait, ranks arrive together. */
static bool is_among_last(const Arrival *arrival, int64_t duration) {
    return (Wide)(duration - arrival->shortest) * 10 <= arrival->longest - arrival->shortest;
}

static void compare(const Matching *matching, Arrival *arrival, size_t at, int64_t duration) {
    Rank *rank = &matching->ranking->ranks[at];
    arrival->tied += is_among_last(arrival, duration);
    rank->matched += arrival->ranks > 1;
    time_add(&rank->call_delay, number_divide(arrival->total, (Wide)arrival->ranks) - duration);
}

/* When most ranks arrive together, it is the others that are early. */
static void charge(const Matching *matching, Arrival *arrival, size_t rank, int64_t duration) {
    if (!is_among_last(arrival, duration) || arrival->tied * 2 > arrival->ranks)
        return;
    time_add(&matching->ranking->ranks[rank].charge, arrival->longest - duration);
    matching->ranking->ranks[rank].last_at++;
}

bool ranking_match_collectives(Ranking *ranking, const RankStore *store, Job *job) {
    Matching matching = {ranking, store, all_name_groups(ranking), dict_new(), job};
    each_call(&matching, measure);
    each_call(&matching, compare);
    each_call(&matching, charge);
    dict_release(matching.keys);
    size_t kept = 0;
    for (size_t i = 0; i < ranking->arrival_count; i++) {
        if (ranking->arrivals[i].ranks < 2)
            continue;
        ranking->stages[ranking->arrivals[i].stage].matched++;
        ranking->arrivals[kept++] = ranking->arrivals[i];
    }
    ranking->arrival_count = kept;
    if (kept == 0 && !ranking->apart && ranking->rank_count > 1 && ranking->ranks[0].number == KEY_NULL) {
        ranking->apart = mem_text("they have no rank numbers, and share no collective");
        ranking->stage_count = 0;
        for (size_t i = 0; i < ranking->rank_count; i++)
            ranking->ranks[i].stage = NO_RANK;
    }
    return !job_stopped(job);
}
