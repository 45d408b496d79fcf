/* Summarises each profile in turn, and lets go of it. */
#include <stdlib.h>

#include "analyse/findings/outlook.h"
#include "analyse/ranks/ranking.h"
#include "base/parallel.h"
#include "base/path.h"
#include "model/tables/digest.h"
#include "summary/summaries.h"
#include "table/compose.h"

/* They may need a trace, whose fault must not cost the other columns. */
static void load_extras(Frame *frame, const char *extras, const Profile *profile, Job *job) {
    Job part = job_part(job);
    frame_want(frame, extras);
    frame_load(frame, &part);
    job_end_local(&part, profile->name, "some columns are not in the summary");
}

static void pack(const StoredTable *stored, const Profile *profile, Scope scope, Packed *cells, Job *job) {
    Table *table = catalog_open_part(profile->catalog, stored->table, scope, job);
    if (!table)
        return;
    Frame frame;
    frame_init(&frame, table);
    table_release(table);
    frame_want_all_but(&frame, COLUMN_ON_REQUEST);
    if (frame_load(&frame, job) && stored->extras)
        load_extras(&frame, stored->extras, profile, job);
    if (!job_stopped(job))
        packed_write(cells, &frame, job);
    frame_free(&frame);
}

/* A table that the profile lacks, or that cannot be read, is stored as its error. */
static void add_part(Summary *summary, const StoredTable *stored, const Profile *profile, int64_t step,
                     Notices *notices, Job *job) {
    Job attempt = job_part(job);
    attempt.notices = notices;
    SummaryPart part = {mem_text(stored->table), step,
                        .origin = catalog_origin(profile->catalog, stored->table, profile->number, &attempt)};
    Scope scope = {profile->number, .steps = {step != KEY_NULL, step, step}};
    pack(stored, profile, step == KEY_NULL ? scope_whole(profile->number) : scope, &part.cells, &attempt);
    if (failure_is_local(&attempt)) {
        part.error = attempt.error;
        part.message = mem_text(attempt.message);
        if (attempt.error == ERROR_INPUT)
            job_to_notice(&attempt, profile->name, "left out");
    }
    ARRAY_APPEND(summary->parts, summary->part_count, part);
    job_end(&attempt, failure_is_local(&attempt));
}

/* What they have to note has been said of the whole capture. */
static void add_single_steps(Summary *summary, const Profile *profile, Job *job) {
    Job quiet = job_part(job);
    quiet.notices = notices_new();
    Frame steps;
    bool few =
        catalog_load(profile->catalog, "steps", scope_whole(profile->number), "step", &steps, &quiet) &&
        steps.rows <= SUMMARY_MOST_STEPS;
    for (size_t row = 0; few && row < steps.rows && !job_stopped(job); row++) {
        int64_t step = frame_key(&steps, "step", row);
        for (size_t i = 0; step != KEY_NULL && i < STORED_TABLE_COUNT; i++)
            if (catalog_kind(profile->catalog, STORED_TABLES[i].table)->flags & TABLE_TAKES_STEPS)
                add_part(summary, &STORED_TABLES[i], profile, step, quiet.notices, job);
    }
    frame_free(&steps);
    notices_free(quiet.notices);
    job_end(&quiet, failure_is_local(&quiet));
}

static void find_scene(Profile *profile, Notices *notices, Job *job) {
    Job part = job_part(job);
    part.notices = notices;
    profile_scene(profile, &part);
    job_end(&part, false);
}

typedef struct {
    const Profiles *profiles;
    Summary **summaries; /* by profile; NULL for one that is a summary already */
    SummaryWriter *writer;
    Notices *plan_notices;
    Job *job;
} Making;

static void add_parts(Summary *summary, const Profile *profile, bool of_digest, Job *job) {
    for (size_t i = 0; i < STORED_TABLE_COUNT && !job_stopped(job); i++)
        if (text_starts_with(STORED_TABLES[i].table, DIGEST_OWN) == of_digest)
            add_part(summary, &STORED_TABLES[i], profile, KEY_NULL,
                     of_digest ? summary->first_notices : summary->other_notices, job);
}

/* The other tables need the ranks compared, so every digest comes first. One reading gives both the summary
 * and the ranking theirs. The profiles whose turn comes at once are kept. */
static bool add_digest(void *context, size_t number) {
    const Making *making = context;
    Profile *profile = making->profiles->items[number];
    Summary *summary = making->summaries[number];
    if (!summary)
        return true;
    add_parts(summary, profile, true, making->job);
    if (making->profiles->count == 1)
        return true;
    Job own = job_part(making->job);
    own.notices = summary->other_notices;
    ranking_read_profile(profile->catalog, number, &own);
    job_end(&own, false);
    if (number >= parallel_threads())
        catalog_forget(profile->catalog, number);
    return true;
}

/* Once, with all threads. The tables that it leaves open give their notices to nobody else. */
static bool plan_the_job(const Making *making) {
    size_t first = 0;
    while (first < making->profiles->count && !making->summaries[first])
        first++;
    if (making->profiles->count == 1 || first == making->profiles->count)
        return true;
    Job part = job_part(making->job);
    part.notices = making->plan_notices;
    table_release(
        catalog_open_part(making->profiles->items[first]->catalog, JOB_OUTLOOK, scope_whole(first), &part));
    job_free_probe(&part);
    return !job_stopped(making->job);
}

static bool is_about(const Notice *notice, const Profile *profile) {
    return notice->file &&
           (text_equal(notice->file, profile->name) || path_is_within(notice->file, profile->path));
}

/* The job's plan tells every rank of the faults of those that it replayed. */
static void drop_notices_of_others(Summary *summary, const Profile *profile, const Profiles *profiles) {
    size_t count;
    Notices *all = summary->other_notices;
    Notice *notices = notices_list(all, &count);
    summary->other_notices = notices_new();
    for (const Notice *notice = notices; notice < notices + count; notice++) {
        bool is_others = false;
        for (size_t i = 0; !is_others && i < profiles->count; i++)
            is_others = is_about(notice, profiles->items[i]);
        if (!is_others || is_about(notice, profile))
            notices_add(summary->other_notices, *notice, "%s", notice->message);
    }
    free(notices);
    notices_free(all);
}

static bool add_profile(void *context, size_t number) {
    const Making *making = context;
    Profile *profile = making->profiles->items[number];
    Summary *summary = making->summaries[number];
    Job *job = making->job;
    if (!summary)
        return summary_writer_add(making->writer, number, profile, profile->summary, job);
    add_parts(summary, profile, false, job);
    add_single_steps(summary, profile, job);
    find_scene(profile, summary->other_notices, job);
    catalog_forget(profile->catalog, number);
    notices_pass_on(making->plan_notices, summary->other_notices);
    drop_notices_of_others(summary, profile, making->profiles);
    notices_pass_on(summary->first_notices, job->notices);
    notices_pass_on(summary->other_notices, job->notices);
    bool added = !job_stopped(job) && summary_writer_add(making->writer, number, profile, summary, job);
    summary_free(summary);
    making->summaries[number] = NULL;
    return added;
}

/* What discovery noted goes with the profiles that it is about, or else with the first. What it noted of
 * other summaries is no part of any. */
static void share_out_notices(const Making *making) {
    size_t count;
    Notice *notices = notices_list(making->job->notices, &count);
    for (size_t at = 0; at < count; at++) {
        Summary *first = NULL;
        bool placed = notices[at].file && text_ends_with(notices[at].file, ".opscope");
        for (size_t i = 0; i < making->profiles->count; i++) {
            Summary *summary = making->summaries[i];
            first = first ? first : summary;
            if (summary && is_about(&notices[at], making->profiles->items[i])) {
                notices_add(summary->first_notices, notices[at], "%s", notices[at].message);
                placed = true;
            }
        }
        if (first && !placed)
            notices_add(first->first_notices, notices[at], "%s", notices[at].message);
    }
    free(notices);
}

bool summarize(const Profiles *profiles, FILE *stream, Job *job) {
    size_t count = profiles->count;
    Making making = {profiles, NULL, summary_writer_new(job), .job = job};
    if (!making.writer)
        return false;
    making.plan_notices = notices_new();
    making.summaries = mem_alloc(count, sizeof *making.summaries);
    for (size_t i = 0; i < count; i++)
        making.summaries[i] = profiles->items[i]->summary ? NULL : summary_new();
    share_out_notices(&making);
    const char *split = catalog_split(profiles->items[0]->catalog);
    for (size_t i = 0; split && i < count; i++)
        if (making.summaries[i])
            notices_add(making.summaries[i]->first_notices, (Notice){.severity = SEVERITY_INFO},
                        "summarised with --split-at \"%s\", so steps are the segments", split);
    if (parallel_run(count, add_digest, &making, job) && plan_the_job(&making))
        parallel_run(count, add_profile, &making, job);
    for (size_t i = 0; i < count; i++)
        summary_free(making.summaries[i]);
    free(making.summaries);
    notices_free(making.plan_notices);
    return summary_writer_finish(making.writer, stream, job);
}
