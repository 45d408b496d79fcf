#include "analyse/plan/company.h"

#include <stdlib.h>

#include "analyse/graph/store.h"

/* Each rank that joins costs a read of its trace, and a run of the rules. */
enum { SMALL_JOB = 4, MOST_STAGES = 16, MOST_BLAMED = 4, MOST_AWAITED = 16, MOST_RANKS = 32, MOST_TRIES = 4 };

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

static bool can_stand_for(const Rank *rank, size_t stage) {
    return rank->stage == stage && rank->profile != NO_PROFILE && !rank_is_blamed(rank) && !rank->is_idle;
}

/* Sends pair with receives only within a pipeline, so the stages take their ranks from one: the first in
 * which every stage has a rank and none is blamed, from the typical rank's on. KEY_NULL when there is none.
 */
static int64_t choose_pipeline(const Ranking *ranking) {
    size_t typical = ranking->stage_count > 1 ? ranking->stages->typical : NO_RANK;
    for (size_t i = 0; typical != NO_RANK && i < ranking->rank_count; i++) {
        const Rank *first = &ranking->ranks[(typical + i) % ranking->rank_count];
        int64_t pipeline = can_stand_for(first, 0) ? ranking_pipeline_of(ranking, first) : KEY_NULL;
        size_t sound = 0;
        for (const Rank *rank = ranking->ranks;
             pipeline != KEY_NULL && rank < ranking->ranks + ranking->rank_count; rank++)
            sound += ranking_pipeline_of(ranking, rank) == pipeline && can_stand_for(rank, rank->stage);
        if (sound == ranking->stage_count)
            return pipeline;
    }
    return KEY_NULL;
}

/* Its rank of that pipeline, or else its typical one; unless only another has kernels on a clock. */
static void join_stage(Company *company, const Profiles *all, const Ranking *ranking, size_t stage,
                       int64_t pipeline, Job *job) {
    size_t preferred = ranking->stages[stage].typical;
    for (size_t i = 0; pipeline != KEY_NULL && i < ranking->rank_count; i++)
        if (ranking->ranks[i].stage == stage && ranking_pipeline_of(ranking, &ranking->ranks[i]) == pipeline)
            preferred = i;
    const Profile *first = NULL;
    for (size_t i = 0, tries = 0; i <= ranking->rank_count && tries < MOST_TRIES; i++) {
        size_t at = i == 0 ? preferred : i - 1;
        if (at == NO_RANK || !can_stand_for(&ranking->ranks[at], stage))
            continue;
        const Profile *profile = all->items[ranking->ranks[at].profile];
        first = first ? first : profile;
        if (can_replay(profile, job)) {
            first = profile;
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

/* A rank without its partners would keep its waits for them, and hold the others of its stage back whatever
 * is fixed. */
static void complete_pipelines(Company *company, const Profiles *all, const Ranking *ranking) {
    for (size_t i = 0; i < company->count && company->count + ranking->stage_count <= MOST_RANKS; i++) {
        size_t own = ranking_rank_of(ranking, company->profiles[i]->number);
        int64_t pipeline = own == NO_RANK ? KEY_NULL : ranking_pipeline_of(ranking, &ranking->ranks[own]);
        for (const Rank *rank = ranking->ranks;
             pipeline != KEY_NULL && rank < ranking->ranks + ranking->rank_count; rank++)
            if (ranking_pipeline_of(ranking, rank) == pipeline)
                join_if_replayed(company, all, rank);
    }
}

static void join_job(Company *company, const Profiles *all, const Ranking *ranking, bool everyone, Job *job) {
    int64_t pipeline = choose_pipeline(ranking);
    for (size_t stage = 0; stage < MIN(ranking->stage_count, (size_t)MOST_STAGES); stage++)
        join_stage(company, all, ranking, stage, pipeline, job);
    size_t count, *blamed = ranking_blamed_profiles(ranking, &count);
    for (size_t i = 0; i < MIN(count, (size_t)MOST_BLAMED); i++)
        join(company, all->items[blamed[i]]);
    free(blamed);
    for (size_t stage = 0; stage < MIN(ranking->stage_count, (size_t)MOST_STAGES); stage++)
        join_runner_up(company, all, ranking, stage);
    join_awaited(company, all, ranking);
    complete_pipelines(company, all, ranking);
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
