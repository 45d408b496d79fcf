/* Lists the job's ranks, whether read, broken or missing, and decides which of them are compared. */
#include <inttypes.h>
#include <stdlib.h>

#include "analyse/ranks/store.h"
#include "base/budget.h"

typedef struct {
    Ranking *ranking;
    const RankStore *store;
    IdMap by_number;
    Job *job;
} Gathering;

PRINTF_LIKE(2, 3) static void set_apart(Ranking *ranking, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!ranking->apart)
        ranking->apart = mem_vformat(format, args);
    va_end(args);
}

static Rank *find_rank(const Gathering *gathering, int64_t number) {
    uint32_t at = number == KEY_NULL ? NO_INDEX : id_map_get(&gathering->by_number, number);
    return at == NO_INDEX ? NULL : &gathering->ranking->ranks[at];
}

static Rank *add_rank(Gathering *gathering, int64_t number, size_t profile, size_t holder) {
    Ranking *ranking = gathering->ranking;
    if (find_rank(gathering, number))
        set_apart(ranking, "rank %" PRId64 " occurs more than once", number);
    if (!BUDGET_RESERVE(ranking->ranks, ranking->rank_count + 1, gathering->job))
        return NULL;
    if (number != KEY_NULL)
        id_map_offer(&gathering->by_number, number, (uint32_t)ranking->rank_count, gathering->job);
    Rank *rank = &ranking->ranks[ranking->rank_count++];
    *rank = (Rank){
        .number = number, .stage_number = KEY_NULL, .stage = NO_RANK, .profile = profile, .holder = holder};
    return rank;
}

static void add_profile(Gathering *gathering, size_t profile) {
    const ProfileRecord *record = &gathering->store->records[profile];
    if (!record->own.offered && record->cluster.other_count > 0)
        return;
    const Profile *own = gathering->store->profiles->items[profile];
    Rank *rank = add_rank(gathering, own->is_secondary ? KEY_NULL : own->rank, profile, profile);
    if (!rank)
        return;
    rank->of_steps = rank->of_calls = rank->of_links = &record->own.own;
    rank->fault =
        record->own.offered ? record->own.faults[DIGEST_STEPS] : record->cluster.faults[DIGEST_STEPS];
    rank->faults = record->own.faults;
    rank->frames = record->frames;
    for (size_t i = 0; i < record->own.place_count; i++)
        if (record->own.places[i].rank == KEY_NULL)
            rank->stage_number = MAX(rank->stage_number, record->own.places[i].stage);
}

/* The cluster's files make up for what a rank's own lack. Beside a single rank they add no others. */
static void add_cluster(Gathering *gathering, size_t holder) {
    const ProfileRecord *files = &gathering->store->records[holder];
    for (size_t i = 0; i < files->cluster.other_count; i++) {
        const RankRecord *record = &files->cluster.others[i];
        Rank *rank = files->own.offered ? find_rank(gathering, record->rank) : NULL;
        if (!rank && (!files->own.offered || gathering->store->profiles->count > 1))
            rank = add_rank(gathering, record->rank, NO_PROFILE, holder);
        if (rank && (!rank->of_steps || rank->of_steps->step_count == 0))
            rank->of_steps = record;
        if (rank && (!rank->of_calls || rank->of_calls->call_count == 0))
            rank->of_calls = record;
    }
}

static void add_missing(Gathering *gathering) {
    Ranking *ranking = gathering->ranking;
    int64_t least = INT64_MAX, end = 0, present = (int64_t)gathering->by_number.size;
    for (size_t i = 0; i < ranking->rank_count; i++) {
        least = ranking->ranks[i].number < 0 ? least : MIN(least, ranking->ranks[i].number);
        end = MAX(end, ranking->ranks[i].number + 1);
    }
    /* Where most are absent, the user has chosen some: their rows would be lost among the others. */
    int64_t first = end < 2 * present ? 0 : least;
    end = ranking->world_size > end && ranking->world_size < 2 * present ? ranking->world_size : end;
    for (int64_t number = first; end - first < 2 * present && number < end; number++) {
        Rank *rank =
            find_rank(gathering, number) ? NULL : add_rank(gathering, number, NO_PROFILE, NO_PROFILE);
        if (rank)
            rank->fault = "no profile of it was found";
    }
}

static void learn_world_size(Ranking *ranking, const Digest *digest) {
    for (size_t i = 0; i < digest->place_count; i++) {
        int64_t size = digest->places[i].world_size;
        if (size != KEY_NULL && ranking->world_size != KEY_NULL && size != ranking->world_size)
            set_apart(ranking, "they are of jobs with %" PRId64 " and %" PRId64 " ranks", ranking->world_size,
                      size);
        ranking->world_size = MAX(ranking->world_size, size);
    }
}

static void learn_stages(const Gathering *gathering, const Digest *digest, size_t holder) {
    Ranking *ranking = gathering->ranking;
    for (size_t i = 0; i < digest->place_count; i++) {
        const Place *place = &digest->places[i];
        Rank *rank = ranking->apart ? NULL : find_rank(gathering, place->rank);
        for (size_t at = 0; ranking->apart && place->rank != KEY_NULL && at < ranking->rank_count; at++)
            if (ranking->ranks[at].holder == holder && ranking->ranks[at].number == place->rank)
                rank = &ranking->ranks[at];
        if (rank && rank->stage_number == KEY_NULL)
            rank->stage_number = place->stage;
    }
}

/* Without rank numbers, only the distinct devices of one host may be a job; their collectives must tell. */
static void check_profiles(const Gathering *gathering) {
    const Profiles *profiles = gathering->store->profiles;
    const Profile *first = NULL;
    Devices devices = {0};
    for (size_t i = 0; i < profiles->count && !gathering->ranking->apart; i++) {
        const Profile *profile = profiles->items[i];
        if (profile_is_unreadable(profile))
            continue;
        first = first ? first : profile;
        if (profile_vendor(profile) != profile_vendor(first))
            set_apart(gathering->ranking, "they come from different profilers");
        if (gathering->by_number.size > 0 || profiles->count == 1)
            continue;
        if (profile->device == KEY_NULL || devices_contain(&devices, profile->device) ||
            !text_equal(profile->host, first->host))
            set_apart(gathering->ranking, "they have no rank numbers");
        devices_add(&devices, profile->device);
    }
    free(devices.ids);
}

static int compare_ranks(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    uint64_t keys[] = {(uint64_t)a->number, (uint64_t)b->number}; /* those without a number come last */
    return keys[0] != keys[1] ? (keys[0] > keys[1]) - (keys[0] < keys[1])
                              : (a->holder > b->holder) - (a->holder < b->holder);
}

static int compare_holders(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    return a->holder != b->holder ? (a->holder > b->holder) - (a->holder < b->holder) : compare_ranks(a, b);
}

/* The cluster's files cover the whole job, so if its ranks spend long in receives, it has several stages. */
static bool is_cluster_of_stages(const Ranking *ranking) {
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        if (rank->profile == NO_PROFILE && rank->means[FIGURE_BUBBLE] > 0 &&
            (Wide)rank->means[FIGURE_BUBBLE] * 1000 > (Wide)rank->means[FIGURE_PERIOD] * SLOW_RANK_SHARE)
            return true;
    return false;
}

/* A rank of unknown stage is left out when there are several: it could be doing the work of any. */
static void form_stages(Ranking *ranking, bool numbered) {
    Devices numbers = {0};
    for (size_t i = 0; i < ranking->rank_count; i++)
        if (ranking->ranks[i].steps > 0 && ranking->ranks[i].stage_number != KEY_NULL &&
            (!numbered || ranking->ranks[i].number != KEY_NULL))
            devices_add(&numbers, ranking->ranks[i].stage_number);
    ranking->stage_count = numbers.count > 0 ? numbers.count : !is_cluster_of_stages(ranking);
    ranking->stages = mem_alloc(ranking->stage_count, sizeof *ranking->stages);
    for (size_t stage = 0; stage < ranking->stage_count; stage++) {
        ranking->stages[stage] =
            (Stage){.number = numbers.ids ? numbers.ids[stage] : KEY_NULL, .typical = NO_RANK};
        for (Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++) {
            if (rank->steps == 0 || (numbered && rank->number == KEY_NULL) ||
                (numbers.count > 1 && rank->stage_number != ranking->stages[stage].number))
                continue;
            rank->stage = stage;
            if (ranking->stages[stage].ranks++ == 0)
                ranking->stages[stage].first_rank = rank->number;
        }
    }
    free(numbers.ids);
}

static void take_means(Ranking *ranking, Rank *rank) {
    rank->steps = record_means(rank->of_steps, NULL, ranking->range, rank->means);
    ranking->loaded += rank->steps > 0;
    if (rank->steps > 0)
        rank->fault = NULL;
    else if (!rank->fault)
        rank->fault = rank->of_steps->step_count > 0 ? "it has none of these steps"
                                                     : "it has no kernel with times, and no step table";
}

static bool marks_steps(const Rank *rank) {
    return rank->steps > 0 && rank->of_steps->steps[rank->of_steps->step_count - 1].step != KEY_NULL;
}

/* A replica without requests still takes part in its peers' collectives, with batches that its engine does
 * not mark. */
static void find_idle(Ranking *ranking) {
    bool any_marks = false;
    for (const Rank *rank = ranking->ranks; rank < ranking->ranks + ranking->rank_count; rank++)
        any_marks |= marks_steps(rank);
    for (Rank *rank = ranking->ranks; any_marks && rank < ranking->ranks + ranking->rank_count; rank++)
        rank->is_idle = rank->stage != NO_RANK && rank->steps > 0 && !marks_steps(rank) && rank->of_calls &&
                        rank->of_calls->call_count > 0;
}

bool ranking_gather(Ranking *ranking, const RankStore *store, Job *job) {
    Gathering gathering = {ranking, store, .job = job};
    size_t first = ranking->only == NO_PROFILE ? 0 : ranking->only,
           count = ranking->only == NO_PROFILE ? store->profiles->count : 1;
    for (size_t i = first; i < first + count; i++) {
        add_profile(&gathering, i);
        learn_world_size(ranking, &store->records[i].own);
    }
    for (size_t i = first; i < first + count; i++)
        add_cluster(&gathering, i);
    if (ranking->only == NO_PROFILE)
        check_profiles(&gathering);
    if (!ranking->apart)
        add_missing(&gathering);
    for (size_t i = 0; i < 2 * count && !job_stopped(job); i++)
        learn_stages(&gathering,
                     i < count ? &store->records[first + i].own : &store->records[first + i - count].cluster,
                     first + i % count);
    bool numbered = gathering.by_number.size > 0;
    id_map_free(&gathering.by_number);
    if (job_stopped(job))
        return false;
    qsort(ranking->ranks, ranking->rank_count, sizeof *ranking->ranks,
          ranking->apart ? compare_holders : compare_ranks);
    for (size_t i = 0; i < ranking->rank_count; i++)
        take_means(ranking, &ranking->ranks[i]);
    if (!ranking->apart)
        form_stages(ranking, numbered);
    find_idle(ranking);
    return true;
}
