/* Loads what the rules of one profile share. */
#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/kernels/bound.h"
#include "analyse/kernels/work.h"
#include "analyse/ranks/ranking.h"
#include "analyse/time/steps.h"
#include "model/tables/match.h"

#define SHARED_COLUMNS CLASS_COLUMNS " step input_shapes " SWEEP_COLUMNS
/* With the counters, what `flops` and the device's rating are derived from. */
#define FLOPS_INPUTS TENSOR_COLUMNS " aic_total_cycles total_cycles mix_block_dim model_id"

/* Of the steps that have no place on the clock: a profiler's own, or those without a kernel. */
static void add_sums(Activity *activity, const Frame *steps) {
    for (size_t row = 0; row < steps->rows; row++) {
        int64_t period = frame_key(steps, "period", row), idle = frame_key(steps, "period_idle", row);
        if (frame_key(steps, "period_start", row) != KEY_NULL || period < 0 || idle < 0 ||
            period >= NUMBER_LIMIT - activity->period)
            continue;
        activity->period += period;
        activity->not_overlapped += frame_key(steps, "period_exposed", row);
        activity->idle += idle;
    }
}

/* One pass over the file gives all that the kernel tier's rules and the graph read. They derive the rest side
 * by side. */
static void want_for_rules(Frame *kernels) {
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (RULES[i]->tier == TIER_KERNELS && text_equal(RULES[i]->reads.table, "kernels"))
            frame_want(kernels, RULES[i]->reads.columns);
    for (size_t i = 0; i < frame_width(kernels); i++) {
        const ColumnSpec *spec = frame_spec(kernels, i);
        kernels->wanted[i] =
            bound_reads(spec->name) || (kernels->wanted[i] && !(spec->flags & COLUMN_ON_REQUEST));
    }
    frame_want(kernels, FLOPS_INPUTS " " CLASS_COLUMNS " " MATCH_COLUMNS);
}

static void load_kernels(Subject *subject, Tier tier, Job *job) {
    Table *table = catalog_open_part(subject->profile->catalog, "kernels", subject->kernel_scope, job);
    frame_free(&subject->kernels);
    if (!table)
        return;
    Frame *kernels = &subject->kernels;
    frame_init(kernels, table);
    table_release(table);
    frame_want(kernels, SHARED_COLUMNS);
    if (tier == TIER_KERNELS)
        want_for_rules(kernels);
    frame_load(kernels, job);
}

static Intervals list_periods(const Frame *steps, Job *job) {
    Intervals periods = {0};
    for (size_t row = 0; row < steps->rows; row++)
        intervals_add(&periods, frame_key(steps, "period_start", row), frame_key(steps, "period", row), job);
    intervals_merge(&periods);
    return periods;
}

/* A profiler's own steps have no clock, so the kernels' extent stands for them. */
static Intervals extent_of(const Frame *kernels, Job *job) {
    const Column *starts = frame_column(kernels, "task_start_time"),
                 *durations = frame_column(kernels, "task_duration");
    Interval extent = {INT64_MAX, 0};
    for (size_t row = 0; row < kernels->rows; row++) {
        int64_t start = column_key(starts, row), duration = column_key(durations, row);
        if (start >= 0 && duration >= 0)
            extent = (Interval){MIN(extent.start, start), MAX(extent.end, start + duration)};
    }
    Intervals periods = {0};
    intervals_add(&periods, extent.start, extent.end - extent.start, job);
    return periods;
}

/* The kernels of any step can keep the device busy in these. */
static void measure_periods(Subject *subject, const Intervals *periods, Job *job) {
    Activity *activity = &subject->activity;
    Scope all_steps = subject->scope;
    all_steps.steps = ALL_STEPS;
    Frame all;
    Runs runs = {0};
    DeviceTime device = {0};
    activity->is_timed =
        catalog_load(subject->profile->catalog, "kernels", all_steps, SWEEP_COLUMNS, &all, job) &&
        runs_open(&runs, &all, job) && device_time_measure(&device, &runs, job);
    runs_free(&runs);
    for (size_t i = 0; i < periods->count; i++) {
        Interval period = periods->items[i];
        int64_t exposed = intervals_within(&device.exposed, period),
                idle = intervals_within(&device.idle, period);
        activity->period += interval_length(period);
        activity->not_overlapped += exposed;
        activity->idle += idle;
        intervals_append_within(&activity->gaps, &device.idle, period, job);
    }
    device_time_free(&device);
    frame_free(&all);
}

static bool has_kernels_outside(const Frame *kernels, Interval range) {
    const Column *starts = frame_column(kernels, "task_start_time"), *steps = frame_column(kernels, "step");
    return !column_is_all_null(steps) && !column_is_all_null(starts) &&
           (starts->range.min < range.start || starts->range.max > range.end);
}

static bool load_times(Subject *subject, Job *job) {
    return catalog_load(subject->profile->catalog, "kernels", subject->kernel_scope, "step " SWEEP_COLUMNS,
                        &subject->kernels, job);
}

static void measure_kernels(Subject *subject, const Frame *steps, Job *job) {
    Intervals periods = list_periods(steps, job);
    Interval range = periods.count > 0
                         ? (Interval){periods.items->start, periods.items[periods.count - 1].end}
                         : (Interval){0, INT64_MAX};
    if (periods.count > 0)
        add_sums(&subject->activity, steps);
    if (periods.count == 0)
        periods = extent_of(&subject->kernels, job);
    else if (!scope_is_narrowed(subject->scope) && has_kernels_outside(&subject->kernels, range))
        subject->kernel_scope.window = (TimeWindow){true, range.start, range.end};
    if (!scope_equal(subject->scope, subject->kernel_scope)) {
        frame_free(&subject->kernels);
        load_times(subject, job);
    }
    if (periods.count > 0 && !job_stopped(job))
        measure_periods(subject, &periods, job);
    intervals_free(&periods);
    if (job_stopped(job))
        return;
    const Column *durations = frame_column(&subject->kernels, "task_duration");
    Cores cores = cores_of(&subject->kernels);
    Wide sum = 0;
    for (size_t row = 0; row < subject->kernels.rows; row++)
        sum += work_at(&cores, row) == WORK_COMPUTE ? MAX(column_key(durations, row), 0) : 0;
    subject->activity.compute_time = (int64_t)MIN(sum, (Wide)NUMBER_LIMIT);
}

static void release_measured(void *subject) {
    intervals_free(&((Subject *)subject)->activity.gaps);
    free(subject);
}

Table *activity_open(const TableRequest *request, Job *job) {
    static const TableSource SOURCE = {.release = release_measured};
    Catalog *catalog = request->catalog;
    Scope scope = request->scope;
    Subject *subject =
        MEM_NEW(Subject, .profile = requested_profile(request), .scope = scope, .kernel_scope = scope);
    bool has_kernels = catalog_offers(catalog, "kernels", scope.profile, job);
    CountedSteps steps = {0};
    if (!job_stopped(job) && catalog_offers(catalog, "steps", scope.profile, job))
        steps_load_counted(catalog, scope, "period_start " PERIOD_COLUMNS, &steps, job);
    if (!job_stopped(job) && !has_kernels)
        add_sums(&subject->activity, &steps.frame);
    else if (!job_stopped(job) && load_times(subject, job))
        measure_kernels(subject, &steps.frame, job);
    frame_free(&steps.frame);
    frame_free(&subject->kernels);
    if (!job_stopped(job))
        return table_new((Schema){0}, "gap", &SOURCE, subject);
    release_measured(subject);
    return NULL;
}

/* The kernels go first, so that one pass over their file also gives what the steps need. */
static void load_own(Subject *subject, Tier tier, Job *job) {
    Catalog *catalog = subject->profile->catalog;
    if (catalog_offers(catalog, "kernels", subject->scope.profile, job))
        load_kernels(subject, tier, job);
    if (job_stopped(job) ||
        !(subject->measured = catalog_open_part(catalog, ACTIVITY_TABLE, subject->scope, job)))
        return;
    const Subject *measured = subject->measured->state;
    subject->activity = measured->activity;
    subject->kernel_scope = measured->kernel_scope;
    if (!scope_equal(subject->scope, subject->kernel_scope))
        load_kernels(subject, tier, job);
}

/* The job's rules read small tables only, and so must what they are ranked by. */
static int64_t period_in_job(const Subject *subject, Job *job) {
    const Profile *profile = subject->profile;
    const Ranking *ranking =
        rank_is_alone(profile) ? NULL : ranking_get(profile->catalog, subject->scope.steps, job);
    int64_t period = ranking ? ranking_period(ranking, profile->number) : 0;
    ranking_release(ranking);
    return period;
}

bool subject_load(Subject *subject, Profile *profile, Scope scope, Tier tier, Job *job) {
    *subject = (Subject){.profile = profile, .scope = scope, .kernel_scope = scope};
    Job part = job_part(job);
    if (tier == TIER_JOB)
        subject->activity.period = period_in_job(subject, &part);
    else
        load_own(subject, tier, &part);
    bool of_cluster = tier == TIER_TRACE && profile->format->of_job;
    subject->period = of_cluster ? period_in_job(subject, &part) : subject->activity.period;
    if (part.error == ERROR_NO_DATA)
        frame_free(&subject->kernels);
    else if (part.error != ERROR_NONE)
        job_pass_up(&part);
    job_free(&part);
    return !job_stopped(job);
}

void subject_free(Subject *subject) {
    table_release(subject->measured);
    frame_free(&subject->kernels);
}
