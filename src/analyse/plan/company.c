#include "analyse/plan/company.h"

#include <stdlib.h>

#include "analyse/graph/store.h"

/* Each rank that joins costs a read of its trace, and a run of the rules. */
enum { SMALL_JOB = 4, MOST_STAGES = 16, MOST_BLAMED = 4, MOST_AWAITED = 16, MOST_TRIES = 4 };

static bool is_of_job(const Ranking *ranking) {
    return ranking && !ranking->apart && ranking->loaded > 1;
}

static void join(Company *company, const Profile *profile) {
    for (size_t i = 0; i < company->count; i++)
        if (company->profiles[i] == profile)
            return;
    ARRAY_APPEND(company->profiles, company->count, profile);
}

static bool can_replay(const Profile *profile, Job *job) {
    Job part = job_part(job);
    const Graph *graph = graph_is_offered(profile, &part) ? graph_acquire(profile, &part) : NULL;
    bool can = graph && graph_can_replay(graph);
    graph_release(graph);
    job_free_probe(&part);
    return can;
}

/* Its typical rank, unless only another has kernels on a clock. */
static void join_stage(Company *company, const Profiles *all, const Ranking *ranking, size_t stage,
                       Job *job) {
    const Profile *first = NULL;
    for (size_t i = 0, tries = 0; i <= ranking->rank_count && tries < MOST_TRIES; i++) {
        size_t at = i == 0 ? ranking->stages[stage].typical : i - 1;
        const Rank *rank = at == NO_RANK ? NULL : &ranking->ranks[at];
        if (!rank || rank->stage != stage || rank->profile == NO_PROFILE || rank_is_blamed(rank) ||
            rank->is_idle)
            continue;
        first = first ? first : all->items[rank->profile];
        if (can_replay(all->items[rank->profile], job)) {
            first = all->items[rank->profile];
            break;
        }
        tries++;
    }
    if (first)
        join(company, first);
}

static void join_if_replayed(Company *company, const Profiles *all, const Rank *rank) {
    if (rank->profile != NO_PROFILE && !rank->is_idle && !all->items[rank->profile]->summary)
        join(company, all->items[rank->profile]);
}

/* Once the blamed ranks of a stage are fixed, the slowest of its others sets the pace. */
static void join_runner_up(Company *company, const Profiles *all, const Ranking *ranking, size_t stage) {
    const Rank *slowest = NULL;
    bool any_blamed = false;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
        any_blamed |= rank->stage == stage && rank_is_blamed(rank);
        if (rank->stage == stage && !rank_is_blamed(rank) &&
            (!slowest || rank->own_time - rank->usual_time > slowest->own_time - slowest->usual_time))
            slowest = rank;
    }
    if (any_blamed && slowest &&
        number_compare_share(slowest->own_time - slowest->usual_time, ranking->stages[stage].whole,
                             TIE_SHARE) > 0)
        join_if_replayed(company, all, slowest);
}

/* A wait for a rank outside the replay stays, whatever is fixed. Where ranks take turns to be late, that
 * would hide the cause. */
static void join_awaited(Company *company, const Profiles *all, const Ranking *ranking) {
    int64_t *charges = mem_alloc(ranking->rank_count, sizeof *charges);
    for (size_t i = 0; i < ranking->rank_count; i++) {
        const Rank *rank = &ranking->ranks[i];
        if (rank->stage != NO_RANK &&
            number_compare_share(rank->charge, ranking->stages[rank->stage].periods, TIE_SHARE) > 0)
            charges[i] = rank->charge;
    }
    for (size_t joined = 0; joined < MOST_AWAITED; joined++) {
        size_t most = 0;
        for (size_t i = 1; i < ranking->rank_count; i++)
            most = charges[i] > charges[most] ? i : most;
        if (charges[most] > 0)
            join_if_replayed(company, all, &ranking->ranks[most]);
        charges[most] = 0;
    }
    free(charges);
}

static void join_job(Company *company, const Profiles *all, const Ranking *ranking, bool everyone, Job *job) {
    for (size_t stage = 0; stage < MIN(ranking->stage_count, (size_t)MOST_STAGES); stage++)
        join_stage(company, all, ranking, stage, job);
    size_t count, *blamed = ranking_blamed_profiles(ranking, &count);
    for (size_t i = 0; i < MIN(count, (size_t)MOST_BLAMED); i++)
        join(company, all->items[blamed[i]]);
    free(blamed);
    for (size_t stage = 0; stage < MIN(ranking->stage_count, (size_t)MOST_STAGES); stage++)
        join_runner_up(company, all, ranking, stage);
    join_awaited(company, all, ranking);
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        if ((everyone || all->count <= SMALL_JOB) && rank->profile != NO_PROFILE && !rank->is_idle)
            join(company, all->items[rank->profile]);
}

bool company_open(Company *company, const Profiles *all, size_t profile, CompanyChoice choice, Job *job) {
    *company = (Company){0};
    const Profile *own = all->items[profile];
    const Ranking *ranking = own->format->of_job     ? ranking_around(own, ALL_STEPS, job)
                             : choice == COMPANY_OWN ? NULL
                                                     : waits_ranking(own, job);
    if (is_of_job(ranking)) {
        join_job(company, all, ranking, choice == COMPANY_ALL, job);
    } else {
        ranking_release(ranking);
        ranking = NULL;
    }
    if (company->count == 0 || choice == COMPANY_WITH)
        join(company, all->items[profile]);
    return cast_open(&company->cast, company->profiles, company->count, ranking, job);
}

void company_free(Company *company) {
    cast_free(&company->cast);
    free(company->profiles);
    *company = (Company){0};
}

bool profiles_are_job(const Profiles *all, Job *job) {
    const Ranking *ranking = waits_ranking(all->items[0], job);
    bool is_job = is_of_job(ranking);
    ranking_release(ranking);
    return is_job;
}
