/* Loads what the rules of one profile share. */
#include "opscope/analyse/derived/bound.h"
#include "opscope/analyse/findings/findings.h"
#include "opscope/analyse/ranks/ranking.h"
#include "opscope/profile/other_tables.h"

#define SHARED_COLUMNS "step op_name op_type input_shapes " ACTIVITY_COLUMNS
/* With the counters, what the kernel tier's rules go on to ask for. One pass over the file gives them all.
 */
#define RULE_COLUMNS                                                                                   \
    "block_dim op_state output_shapes input_data_types input_formats output_formats aic_total_cycles " \
    "total_cycles mix_block_dim model_id"

/* Segments are stretches of time: kernels of earlier ones run into them, and they end where the next begins.
 */
static void measure_segments(Subject *subject, Job *job) {
    Scope all_steps = subject->scope;
    all_steps.steps = ALL_STEPS;
    Activity *activity = &subject->activity;
    Frame all;
    if (catalog_load(subject->profile->catalog, "kernels", all_steps, "step " ACTIVITY_COLUMNS, &all, job)) {
        const Column *steps = frame_column(&all, "step"), *starts = frame_column(&all, "task_start_time"),
                     *durations = frame_column(&all, "task_duration");
        Interval bounds = {activity->extent.start, INT64_MAX};
        for (size_t row = 0; row < all.rows; row++)
            if (column_key(steps, row) > subject->scope.steps.last && column_key(durations, row) >= 0)
                bounds.end = MIN(bounds.end, column_key(starts, row));
        int64_t compute_time = activity->compute_time;
        activity_free(activity);
        activity_measure_within(activity, &all, bounds, job);
        activity->compute_time = compute_time;
    }
    frame_free(&all);
}

static void load_kernels(Subject *subject, Tier tier, Job *job) {
    Table *table = catalog_open_part(subject->profile->catalog, "kernels", subject->scope, job);
    if (!table)
        return;
    Frame *kernels = &subject->kernels;
    frame_init(kernels, table);
    table_release(table);
    frame_want(kernels, tier == TIER_KERNELS ? SHARED_COLUMNS " " RULE_COLUMNS : SHARED_COLUMNS);
    for (size_t i = 0; tier == TIER_KERNELS && i < frame_width(kernels); i++)
        kernels->wanted[i] |= bound_reads(frame_spec(kernels, i)->name);
    if (frame_load(kernels, job) && activity_measure(&subject->activity, kernels, job) &&
        subject->activity.extent.end > 0 && subject->scope.steps.narrowed &&
        catalog_split(subject->profile->catalog))
        measure_segments(subject, job);
}

static void sum_steps(Subject *subject, Job *job) {
    Activity *activity = &subject->activity;
    Frame steps;
    bool loaded = catalog_load(subject->profile->catalog, "steps", subject->scope,
                               "span computing not_overlapped free", &steps, job);
    for (size_t row = 0; loaded && row < steps.rows; row++) {
        int64_t span = frame_key(&steps, "span", row), computing = frame_key(&steps, "computing", row),
                exposed = frame_key(&steps, "not_overlapped", row), idle = frame_key(&steps, "free", row);
        if (span < 0 || computing < 0 || exposed < 0 || idle < 0 || span >= NUMBER_LIMIT - activity->span)
            continue;
        activity->span += span;
        activity->computing += MIN(computing, span);
        activity->not_overlapped += MIN(exposed, span);
        activity->free += MIN(idle, span);
    }
    frame_free(&steps);
}

/* The job's rules read small tables only, and so must what they are ranked by. */
static int64_t span_in_job(const Subject *subject, Job *job) {
    const Profile *profile = subject->profile;
    const Ranking *ranking =
        rank_is_alone(profile) ? NULL : ranking_get(profile->catalog, subject->scope.steps, job);
    int64_t span = ranking ? ranking_span(ranking, profile->number) : 0;
    ranking_release(ranking);
    return span;
}

bool subject_load(Subject *subject, Profile *profile, Scope scope, Tier tier, Job *job) {
    *subject = (Subject){.profile = profile, .scope = scope};
    Job part;
    job_init_part(&part, job);
    if (tier == TIER_JOB)
        subject->activity.span = span_in_job(subject, &part);
    else if (catalog_offers(profile->catalog, "kernels", scope.profile, &part))
        load_kernels(subject, tier, &part);
    else if (catalog_offers(profile->catalog, "steps", scope.profile, &part))
        sum_steps(subject, &part);
    bool of_cluster = tier == TIER_TRACE && text_equal(profile->kind, CLUSTER_KIND);
    subject->span = of_cluster ? span_in_job(subject, &part) : subject->activity.span;
    if (part.error == ERROR_NO_DATA)
        frame_free(&subject->kernels);
    else if (part.error != ERROR_NONE)
        job_pass_up(&part);
    job_free(&part);
    return !job_stopped(job);
}

void subject_free(Subject *subject) {
    activity_free(&subject->activity);
    frame_free(&subject->kernels);
}
