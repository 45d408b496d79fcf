/* The rules on how the step divides: idle time, and communication that compute does not hide. */
#include <stdlib.h>

#include "analyse/findings/aids.h"
#include "analyse/findings/remedies.h"
#include "analyse/kernels/idle.h"
#include "base/brief_name.h"
#include "base/budget.h"

/* Whether `part` is over the rule's share of the step. It says what it measured, or why it could not. */
static bool takes_too_much(Inspection *inspection, int64_t part, const char *what) {
    int64_t period = inspection->activity->period;
    char *caveat = profile_caveat(inspection->profile);
    bool known = period > 0 && !caveat;
    if (known)
        verdict_measure(inspection, "%s for %s of %s (%s; the limit is %s)", what,
                        number_format_time(part).text, number_format_time(period).text,
                        share_text(part, period).text, limit_text(rule_limit(inspection, 0)).text);
    else
        verdict_skip(inspection, caveat);
    free(caveat);
    if (!inspection->kernels->table)
        inspection->verdict.exhibit = (Exhibit){0};
    return known && limit_compare_share(rule_limit(inspection, 0), part, period) > 0;
}

static void measure_gaps(Inspection *inspection) {
    const Intervals *gaps = &inspection->activity->gaps;
    Interval longest = {0};
    for (size_t i = 0; i < gaps->count; i++)
        longest = interval_length(gaps->items[i]) > interval_length(longest) ? gaps->items[i] : longest;
    const Column *starts = frame_column(inspection->kernels, "task_start_time");
    size_t after = 0;
    while (after < inspection->kernels->rows && column_key(starts, after) != longest.end)
        after++;
    const char *name =
        after < inspection->kernels->rows ? frame_text(inspection->kernels, "op_type", after) : NULL;
    if (gaps->count > 0)
        verdict_measure(inspection, "the longest of %s gap%s is %s, before %s",
                        number_format_count(gaps->count).text, text_plural(gaps->count),
                        number_format_time(interval_length(longest)).text,
                        name ? brief_name(name).text : "an unnamed kernel");
}

static void measure_launches(Inspection *inspection, const int64_t *idle) {
    Frame frame;
    const Column *delays = inspection_peek(inspection, "kernels", "launch_delay", &frame)
                               ? frame_column(&frame, "launch_delay")
                               : NULL;
    int64_t unlaunched = 0, unknown = 0, all = inspection->activity->idle;
    for (size_t row = 0; delays && row < frame.rows; row++) {
        int64_t part = idle_before_launch(idle[row], column_key(delays, row));
        unlaunched = add_capped(unlaunched, part);
        unknown = add_capped(unknown, part == KEY_NULL ? idle[row] : 0);
    }
    if (delays && unknown < all) {
        verdict_measure(inspection, "%s of the idle time passed before the next launch call had returned",
                        share_text(unlaunched, all).text);
        if (unknown > 0)
            verdict_measure(inspection, "for %s that call is not known", number_format_time(unknown).text);
        /* Far below half, since each short gap of a host-bound run also holds the launch's latency. */
        if (add_capped(unlaunched, unknown) < all / 10)
            verdict_advise(inspection, true,
                           "The host launched the work in time. Look at the gaps on the timeline for copies, "
                           "or for streams that wait for each other.");
        inspection->verdict.exhibit.columns = "source host_op stake idle_unlaunched count idle_before";
    }
    frame_free(&frame);
}

/* By row: the idle time since the kernel before it started. The last also gets what follows. From
 * budget_alloc. */
static int64_t *idle_by_kernel(const Inspection *inspection) {
    const Intervals *gaps = &inspection->activity->gaps;
    Runs runs;
    int64_t *idle = runs_open(&runs, inspection->kernels, inspection->job)
                        ? budget_zeroed(runs.order.count, sizeof *idle, inspection->job)
                        : NULL;
    Run run, last = {0};
    for (size_t i = 0; idle && i < runs.order.count; i++) {
        if (run_at(&runs, i, &run)) {
            idle[run.row] = intervals_within(gaps, (Interval){last.time.start, run.time.start});
            last = run;
        }
    }
    if (idle && runs.order.count > 0)
        idle[last.row] += intervals_within(gaps, (Interval){last.time.start, INT64_MAX});
    runs_free(&runs);
    return idle;
}

/* With a trace the gaps go by the code that was late. They are measured anew, since the scope can lack the
 * kernels that idle_across_steps counts from. */
static void charge_gaps(Inspection *inspection) {
    bool traced = profile_trace_source(inspection->profile) != NULL;
    int64_t *idle = traced || inspection->marking ? idle_by_kernel(inspection) : NULL;
    if (idle && traced) {
        inspection->verdict.exhibit =
            (Exhibit){"kernels", "source host_op stake count idle_before", "source host_op", NULL};
        measure_launches(inspection, idle);
    }
    for (size_t row = 0; idle && inspection->marking && row < inspection->kernels->rows; row++)
        if (idle[row] > 0)
            inspection_mark(inspection, row, idle[row]);
    budget_free(idle);
}

static void check_free(Inspection *inspection) {
    const Activity *activity = inspection->activity;
    if (!takes_too_much(inspection, activity->idle, "idle"))
        return;
    const Column *steps = inspection->kernels->table ? frame_column(inspection->kernels, "step") : NULL;
    verdict_fire(inspection, activity->idle, "The device is idle for %s%% of the %s",
                 number_format(number_divide((Wide)activity->idle * 100, activity->period), 0, 0, false).text,
                 steps && steps->range.min == steps->range.max ? "step" : "time");
    /* These are worth a try only where the profile shows that they are not set. */
    static const Remedy VARIABLES[] = {REMEDY_OPERATOR_CACHE, REMEDY_HOST_CACHE, REMEDY_EXPANDABLE_SEGMENTS};
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        if (remedy_standing(inspection, VARIABLES[i]) == STANDING_OFF)
            inspection->verdict.remedies |= VARIABLES[i];
    if (steps)
        measure_gaps(inspection);
    if (steps && inspection->tier == TIER_TRACE)
        charge_gaps(inspection);
}

const Rule FREE_RULE = {
    .id = "free",
    .deepens = true,
    .check = check_free,
    .fires_when = "The device is idle for over {0} of the step",
    .limits = {PERCENT(10)},
    .stake = "the idle time",
    .fix = {FIX_IDLE, "Keep the device busy: less host work", "End the idling: record the host to see why"},
    .needs = {TIMED_KERNELS},
    .advice = "The usual cause is a host that launches work too late. Use larger batches, and see the other "
              "findings about the host.",
    .gpu_advice = "The usual cause is a host that launches work too late. Use larger batches, and avoid "
                  "syncs in the loop.",
    .remedies = REMEDY_COMPILE | REMEDY_GRAPHS | REMEDY_NO_STACKS,
    .exhibit = {"kernels", "op_name stake task_duration step", NULL, NULL},
};

/* A collective's stake is its time without compute beside it. */
static void mark_collectives(Inspection *inspection) {
    Job *job = inspection->job;
    Runs runs;
    DeviceTime device = {.skips_idle = true};
    Rows exposed = {0};
    if (runs_open(&runs, inspection->kernels, job) && device_time_measure(&device, &runs, job))
        exposed.index = budget_alloc(runs.order.count, sizeof *exposed.index, job);
    Run run;
    for (size_t i = 0; exposed.index && i < runs.order.count; i++)
        if (run_at(&runs, i, &run) && run.work == WORK_COMMUNICATION &&
            intervals_within(&device.exposed, run.time) > 0)
            exposed.index[exposed.count++] = (uint32_t)run.row;
    inspection_mark_union(inspection, &exposed, runs.starts, runs.durations, &device.exposed);
    rows_free(&exposed);
    device_time_free(&device);
    runs_free(&runs);
}

typedef struct {
    int64_t transit, wait, idle;
    /* Wait and idle time again: of sends and receives, of other collectives, and of those of either kind
     * that record neither a transfer nor a wait, as when a vector kernel does their work. */
    int64_t for_peer, for_group, unexplained;
} TimeSplit;

/* False unless some collective has its time divided, and some has a transit time: times that are zero
 * throughout were not recorded. */
static bool split_time(const Frame *collectives, TimeSplit *split) {
    const Column *transits = frame_column(collectives, "transit_time"),
                 *waits = frame_column(collectives, "wait_time"),
                 *idles = frame_column(collectives, "idle_time"), *kinds = frame_column(collectives, "kind");
    for (size_t row = 0; row < collectives->rows; row++) {
        int64_t transit = column_key(transits, row), wait = column_key(waits, row),
                idle = column_key(idles, row);
        split->transit = add_capped(split->transit, transit);
        split->wait = add_capped(split->wait, wait);
        split->idle = add_capped(split->idle, idle);
        int64_t *part = transit <= 0 && wait <= 0                    ? &split->unexplained
                        : text_equal(column_text(kinds, row), "p2p") ? &split->for_peer
                                                                     : &split->for_group;
        *part = add_capped(add_capped(*part, wait), idle);
    }
    return split->transit > 0 && !column_is_all_null(waits) && !column_is_all_null(idles);
}

/* NULL when the unexplained time could change the answer. */
static const char *advice_for(const TimeSplit *split) {
    int64_t waiting = split->for_peer + split->for_group;
    if (split->transit > waiting + split->unexplained)
        return "It is mostly transit: send less, or overlap more of it with compute.";
    if (waiting < split->transit + split->unexplained)
        return NULL;
    return split->for_peer > split->for_group
               ? "Most of the waiting is in sends and receives. Between the stages of a pipeline, even out "
                 "their work or use more micro-batches."
               : "Most of it is waiting or idle, as when another rank is late: with all ranks open, "
                 "the table arrivals says which comes last.";
}

/* Says what the collectives spent their time on, if the profile tells, and advises by the largest part. */
static void advise_on_collectives(Inspection *inspection) {
    Frame collectives;
    TimeSplit split = {0};
    if (inspection_peek(inspection, "collectives", "kind transit_time wait_time idle_time", &collectives) &&
        split_time(&collectives, &split)) {
        verdict_measure(inspection, "%s spent %s in transit, %s waiting and %s idle",
                        counted((int64_t)collectives.rows, "collective").text,
                        number_format_time(split.transit).text, number_format_time(split.wait).text,
                        number_format_time(split.idle).text);
        if (split.for_peer > 0)
            verdict_measure(inspection, "sends and receives have %s of the waiting and idle time",
                            number_format_time(split.for_peer).text);
        if (advice_for(&split))
            verdict_advise(inspection, true, "%s", advice_for(&split));
    }
    frame_free(&collectives);
}

static void check_comm_exposed(Inspection *inspection) {
    int64_t exposed = inspection->activity->not_overlapped;
    if (!takes_too_much(inspection, exposed, "communication alone"))
        return;
    verdict_fire(inspection, exposed, "Communication is exposed, not hidden behind compute");
    if (inspection->tier == TIER_TRACE && !inspection->on_gpu)
        advise_on_collectives(inspection);
    if (inspection->marking && inspection->kernels->table)
        mark_collectives(inspection);
}

const Rule COMM_EXPOSED_RULE = {
    .id = "comm-exposed",
    .deepens = true,
    .check = check_comm_exposed,
    .fires_when = "Communication with no compute beside it is over {0} of the step",
    .limits = {PERCENT(10)},
    .stake = "that time",
    .fix = {FIX_OVERLAP, "Hide communication behind compute"},
    .needs = {TIMED_KERNELS},
    .advice = "If it is mostly transit, send less or overlap more. Otherwise another rank is late: with all "
              "ranks open, the table arrivals says which.",
    .gpu_advice = "A collective's kernel also runs while it waits for the last rank: with all ranks open, "
                  "the table arrivals says whether one is late. If none is, send less or overlap more.",
    .exhibit = {"kernels", "op_name stake task_duration step", NULL, NULL},
};
