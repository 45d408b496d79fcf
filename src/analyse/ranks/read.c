/* Reads each profile's digest once, and lets go of the rest, so that memory follows the largest rank. */
#include <stdlib.h>

#include "analyse/ranks/store.h"
#include "base/budget.h"
#include "base/parallel.h"
#include "table/compose.h"

/* Past this size of a kernel table, the vendor's step table is shown first. */
enum { SKETCHED_FROM_BYTES = 8 << 20 };

typedef struct {
    RankStore *store;
    Digest *digest;
    const Frame *frame;
    IdMap *incomplete; /* the steps whose collectives are left out */
    Job *job;
} Reading;

static RankRecord *record_for(const Reading *reading, int64_t rank) {
    Digest *digest = reading->digest;
    if (rank == KEY_NULL)
        return &digest->own;
    uint32_t at = id_map_offer(&digest->by_rank, rank, (uint32_t)digest->other_count, reading->job);
    if (at == NO_INDEX || !BUDGET_RESERVE(digest->others, digest->other_count + 1, reading->job))
        return NULL;
    if (at == digest->other_count)
        digest->others[digest->other_count++] = (RankRecord){.rank = rank};
    return &digest->others[at];
}

static uint32_t shared_code(const Reading *reading, const Column *column, size_t row) {
    const char *text = column_text(column, row);
    if (!text)
        return NO_INDEX;
    pthread_mutex_lock(&reading->store->naming);
    int64_t code = dict_intern(reading->store->texts, slice_of(text), reading->job);
    pthread_mutex_unlock(&reading->store->naming);
    return (uint32_t)code;
}

static void take_places(const Reading *reading) {
    const Frame *frame = reading->frame;
    Digest *digest = reading->digest;
    digest->places = budget_alloc(frame->rows, sizeof *digest->places, reading->job);
    for (size_t row = 0; digest->places && row < frame->rows; row++)
        digest->places[digest->place_count++] =
            (Place){frame_key(frame, "rank", row), frame_key(frame, "stage", row),
                    frame_key(frame, "world_size", row)};
}

static void take_steps(const Reading *reading) {
    const Column *ranks = frame_column(reading->frame, "rank"), *steps = frame_column(reading->frame, "step"),
                 *incomplete = frame_column(reading->frame, "incomplete"), *times[FIGURE_IDLE];
    for (size_t i = 0; i < FIGURE_IDLE; i++)
        times[i] = frame_column(reading->frame, FIGURE_COLUMNS[i].name);
    for (size_t row = 0; row < reading->frame->rows; row++) {
        RankRecord *record = record_for(reading, column_key(ranks, row));
        if (!record || !BUDGET_RESERVE(record->steps, record->step_count + 1, reading->job))
            return;
        StepRecord *step = &record->steps[record->step_count++];
        step->step = column_key(steps, row);
        step->phase = frame_key(reading->frame, "phase_id", row);
        step->tokens = frame_key(reading->frame, "tokens", row);
        step->incomplete = column_key(incomplete, row) == 1;
        for (size_t i = 0; i < FIGURE_IDLE; i++)
            step->times[i] = column_key(times[i], row);
        digest_derive_times(step->times);
        if (step->incomplete)
            id_map_offer(reading->incomplete, MAX(step->step, -1), 0, reading->job);
    }
}

static void take_calls(const Reading *reading) {
    const Frame *frame = reading->frame;
    const Column *ranks = frame_column(frame, "rank"), *steps = frame_column(frame, "step"),
                 *names = frame_column(frame, "op_name"), *groups = frame_column(frame, "group_name"),
                 *durations = frame_column(frame, "duration"), *starts = frame_column(frame, "start_time"),
                 *waits = frame_column(frame, "wait_time"), *types = frame_column(frame, "op_type");
    for (size_t row = 0; row < frame->rows; row++) {
        if (id_map_get(reading->incomplete, MAX(column_key(steps, row), -1)) != NO_INDEX)
            continue;
        RankRecord *record = record_for(reading, column_key(ranks, row));
        if (!record || !BUDGET_RESERVE(record->calls, record->call_count + 1, reading->job))
            return;
        record->calls[record->call_count++] =
            (CallRecord){column_key(steps, row),
                         column_key(durations, row),
                         key_between(-column_key(durations, row), column_key(starts, row)),
                         column_key(waits, row),
                         shared_code(reading, names, row),
                         shared_code(reading, groups, row),
                         shared_code(reading, types, row)};
    }
}

static void take_links(const Reading *reading) {
    const Frame *frame = reading->frame;
    const Column *steps = frame_column(frame, "step"), *sources = frame_column(frame, "src_rank"),
                 *destinations = frame_column(frame, "dst_rank"), *sizes = frame_column(frame, "size"),
                 *times = frame_column(frame, "transit_time"), *groups = frame_column(frame, "group_name"),
                 *transports = frame_column(frame, "transport");
    RankRecord *record = &reading->digest->own;
    record->links = budget_alloc(frame->rows, sizeof *record->links, reading->job);
    for (size_t row = 0; record->links && row < frame->rows; row++)
        record->links[record->link_count++] = (LinkRecord){column_key(steps, row),
                                                           column_key(sources, row),
                                                           column_key(destinations, row),
                                                           {column_key(sizes, row), column_key(times, row)},
                                                           shared_code(reading, groups, row),
                                                           shared_code(reading, transports, row)};
}

static const struct {
    const char *suffix, *columns;
    void (*take)(const Reading *reading);
    const char *loss; /* when it cannot be read */
} PARTS[DIGEST_PART_COUNT] = {
    {"steps", "rank step incomplete phase_id tokens " FIGURE_NAMES, take_steps,
     "left out of the comparison of ranks"},
    {"place", "rank stage world_size", take_places, "its pipeline stage is not read"},
    {"collectives", "rank step op_name group_name duration start_time wait_time op_type", take_calls,
     "its collectives are not compared"},
    {"links", "step group_name src_rank dst_rank transport size transit_time", take_links,
     "its links are not compared"},
};

static void read_digest(RankStore *store, size_t profile, const char *prefix, Digest *digest, Job *job) {
    IdMap incomplete = {0};
    for (size_t i = 0; i < COUNT_OF(PARTS) && (i == 0 || digest->offered) && !job_stopped(job); i++) {
        char *table = mem_format("%s_%s", prefix, PARTS[i].suffix);
        Job part = job_part(job);
        Frame frame = {0};
        digest->offered = i > 0 || catalog_offers(store->catalog, table, profile, &part);
        if (digest->offered &&
            catalog_load(store->catalog, table, scope_whole(profile), PARTS[i].columns, &frame, &part))
            PARTS[i].take(&(Reading){store, digest, &frame, &incomplete, job});
        else if (part.error != ERROR_NONE && !failure_is_local(&part))
            job_pass_up(&part);
        else if (i == DIGEST_STEPS || part.error == ERROR_INPUT)
            digest->faults[i] = mem_text(part.message);
        if (failure_is_local(&part) && part.error != ERROR_NO_DATA)
            job_to_notice(&part, catalog_profile_name(store->catalog, profile), PARTS[i].loss);
        frame_free(&frame);
        job_free(&part);
        free(table);
    }
    id_map_free(&incomplete);
}

static void read_frames(RankStore *store, size_t profile, Frame *frames, Job *job) {
    static const char *const TABLES[DIGEST_FRAMES] = {DIGEST_TRAFFIC, DIGEST_PASSES, DIGEST_EXPERTS};
    for (size_t i = 0; i < DIGEST_FRAMES && !job_stopped(job); i++) {
        Job part = job_part(job);
        if (catalog_offers(store->catalog, TABLES[i], profile, &part) &&
            catalog_load(store->catalog, TABLES[i], scope_whole(profile), "step", &frames[i], &part)) {
            frame_want_all_but(&frames[i], 0);
            frame_load(&frames[i], &part);
        }
        if (job_stopped(&part) || frames[i].rows == 0)
            frame_free(&frames[i]);
        job_free_optional(&part, catalog_profile_name(store->catalog, profile),
                          "its dimensions are not compared");
    }
}

static void record_free(RankRecord *record) {
    budget_free(record->steps);
    budget_free(record->calls);
    budget_free(record->links);
}

static void digest_free(Digest *digest) {
    record_free(&digest->own);
    for (size_t i = 0; i < digest->other_count; i++)
        record_free(&digest->others[i]);
    budget_free(digest->others);
    budget_free(digest->places);
    id_map_free(&digest->by_rank);
    for (size_t i = 0; i < DIGEST_PART_COUNT; i++)
        free(digest->faults[i]);
    *digest = (Digest){0};
}

static void forget_digests(ProfileRecord *record) {
    digest_free(&record->own);
    digest_free(&record->cluster);
    for (size_t i = 0; i < DIGEST_FRAMES; i++)
        frame_free(&record->frames[i]);
}

void profile_record_clear(ProfileRecord *record) {
    forget_digests(record);
    record_free(&record->sketch);
    record->sketch = (RankRecord){0};
    record->read = record->sketched = false;
}

typedef struct {
    int64_t bytes; /* first, for number_compare */
    size_t profile;
} Errand;

typedef struct {
    RankStore *store;
    Errand *errands;
    void (*read)(RankStore *store, const Errand *errand, Job *job);
    bool waits; /* for a profile that another job is reading */
    Job *job;
} Round;

/* A fault shows if the table is needed. */
static void sketch_profile(RankStore *store, const Errand *errand, Job *job) {
    ProfileRecord *record = &store->records[errand->profile];
    if (record->sketched || errand->bytes < SKETCHED_FROM_BYTES)
        return;
    Job part = job_part(job);
    Frame steps;
    if (catalog_load(store->catalog, "reported_steps", scope_whole(errand->profile),
                     "step stage " FIGURE_NAMES, &steps, &part) &&
        BUDGET_RESERVE(record->sketch.steps, steps.rows, &part)) {
        for (size_t row = 0; row < steps.rows; row++) {
            record->sketch.steps[row] = (StepRecord){.step = frame_key(&steps, "step", row)};
            digest_step_times(&steps, row, record->sketch.steps[row].times);
        }
        record->sketch.step_count = steps.rows;
        record->sketched = true;
    }
    frame_free(&steps);
    job_free(&part);
}

static void read_profile(RankStore *store, const Errand *errand, Job *job) {
    ProfileRecord *record = &store->records[errand->profile];
    bool in_use = store->profiles->count == 1 || catalog_keeps(store->catalog, "kernels", errand->profile);
    read_digest(store, errand->profile, DIGEST_OWN, &record->own, job);
    read_digest(store, errand->profile, DIGEST_CLUSTER, &record->cluster, job);
    if (!record->own.faults[DIGEST_STEPS])
        read_frames(store, errand->profile, record->frames, job);
    if (!in_use)
        catalog_forget(store->catalog, errand->profile);
    record->read = !job_stopped(job);
    if (!record->read)
        forget_digests(record);
}

static bool run_errand(void *context, size_t item) {
    const Round *round = context;
    ProfileRecord *record = &round->store->records[round->errands[item].profile];
    if (!record->read && (round->waits ? job_lock(round->job, &record->reading)
                                       : pthread_mutex_trylock(&record->reading) == 0)) {
        if (!record->read)
            round->read(round->store, &round->errands[item], round->job);
        pthread_mutex_unlock(&record->reading);
    }
    return !job_stopped(round->job);
}

void ranking_read_profile(Catalog *catalog, size_t profile, Job *job) {
    run_errand(&(Round){catalog_context(catalog, "ranks"), &(Errand){0, profile}, read_profile, true, job},
               0);
}

/* Smallest first. Jobs that ask at the same time share the work. */
bool store_read(RankStore *store, Job *job) {
    Errand *errands = NULL;
    size_t count = 0;
    for (size_t i = 0; i < store->profiles->count; i++)
        if (!store->records[i].read)
            ARRAY_APPEND(errands, count,
                         (Errand){source_bytes(profile_source(store->profiles->items[i], "kernels")), i});
    if (!errands)
        return true;
    qsort(errands, count, sizeof *errands, number_compare);
    bool read = parallel_run(count, run_errand, &(Round){store, errands, sketch_profile, false, job}, job) &&
                parallel_run(count, run_errand, &(Round){store, errands, read_profile, false, job}, job) &&
                parallel_run(count, run_errand, &(Round){store, errands, read_profile, true, job}, job);
    free(errands);
    return read;
}

static bool step_counts(const RankRecord *record, const Rank *rank, size_t at) {
    return !record->steps[at].incomplete &&
           !(rank && ((rank->starts_late && at == 0) || (rank->ends_early && at + 1 == record->step_count)));
}

static bool any_step_counts(const RankRecord *record, const Rank *rank, StepRange range) {
    for (size_t at = 0; record && at < record->step_count; at++)
        if (steps_include(range, record->steps[at].step) && step_counts(record, rank, at))
            return true;
    return false;
}

size_t rank_counted_steps(const Rank *rank, StepRange range, IdMap *steps, Job *job) {
    const RankRecord *record = rank->of_steps;
    bool any_counts = any_step_counts(record, rank, range);
    for (size_t at = 0; record && at < record->step_count; at++)
        if (steps_include(range, record->steps[at].step) && (!any_counts || step_counts(record, rank, at)))
            id_map_offer(steps, MAX(record->steps[at].step, -1), 0, job);
    return steps->size;
}

size_t record_means(const RankRecord *record, const Rank *rank, StepRange range,
                    int64_t means[FIGURE_COUNT]) {
    Wide sums[FIGURE_COUNT] = {0};
    size_t counts[FIGURE_COUNT] = {0};
    bool any_counts = any_step_counts(record, rank, range);
    for (size_t at = 0; record && at < record->step_count; at++) {
        const StepRecord *step = &record->steps[at];
        bool taken = steps_include(range, step->step) && (!any_counts || step_counts(record, rank, at));
        for (size_t i = 0; taken && i < FIGURE_COUNT; i++) {
            sums[i] += step->times[i] == KEY_NULL ? 0 : step->times[i];
            counts[i] += step->times[i] != KEY_NULL;
        }
    }
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        means[i] = counts[i] > 0 ? number_divide(sums[i], (Wide)counts[i]) : KEY_NULL;
    return counts[FIGURE_SPAN];
}
