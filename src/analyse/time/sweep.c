#include "analyse/time/sweep.h"

#include "base/budget.h"
#include "model/kernel/collective_kind.h"
#include "model/kernel/kernel_schema.h"
#include "query/sort.h"

bool runs_open(Runs *runs, const Frame *kernels, Job *job) {
    *runs = (Runs){frame_column(kernels, "task_start_time"),
                   frame_column(kernels, "task_duration"),
                   frame_column(kernels, OPERATION_COLUMN),
                   cores_of(kernels),
                   {kernels->rows, NULL}};
    return sort_rows(&runs->order, runs->starts, false, job);
}

void runs_free(Runs *runs) {
    rows_free(&runs->order);
}

/* Either may be empty. */
typedef struct {
    Interval exposed, idle;
} Passed;

static int64_t clamp(int64_t time, int64_t earliest, int64_t latest) {
    return MIN(MAX(time, earliest), latest);
}

/* Divides the time up to `then`, before which no further kernel starts. */
static inline Passed advance(Sweep *sweep, int64_t then) {
    int64_t now = sweep->now, computed = clamp(sweep->compute_end, now, then),
            communicated = clamp(sweep->communication_end, now, then), busy = MAX(computed, communicated);
    sweep->computing += computed - now;
    sweep->exposed += busy - computed;
    sweep->idle += then - busy;
    sweep->communication += communicated - now;
    sweep->p2p += clamp(sweep->p2p_end, now, then) - now;
    sweep->now = then;
    return (Passed){{computed, busy}, {busy, then}};
}

static inline Passed add_run(Sweep *sweep, const Runs *runs, Run run) {
    Passed passed = advance(sweep, run.time.start);
    if (run.time.end >= sweep->extent.end) {
        sweep->extent.end = run.time.end;
        sweep->last_row = run.row;
    }
    if (run.work == WORK_COMPUTE)
        sweep->compute_end = MAX(sweep->compute_end, run.time.end);
    if (run.work != WORK_COMMUNICATION)
        return passed;
    sweep->communication_end = MAX(sweep->communication_end, run.time.end);
    if (runs->operations && operation_is_point_to_point(column_text(runs->operations, run.row)))
        sweep->p2p_end = MAX(sweep->p2p_end, run.time.end);
    return passed;
}

static void keep(DeviceTime *device, Passed passed, Job *job) {
    if (passed.exposed.start < passed.exposed.end)
        intervals_add(&device->exposed, passed.exposed.start, interval_length(passed.exposed), job);
    if (!device->skips_idle && passed.idle.start < passed.idle.end)
        intervals_append(&device->idle, passed.idle, job);
}

bool device_time_measure(DeviceTime *device, const Runs *runs, Job *job) {
    Sweep sweep = {0};
    Run run;
    for (size_t i = 0; i < runs->order.count && job->error == ERROR_NONE; i++)
        if (run_at(runs, i, &run) && run.work != WORK_OTHER)
            keep(device, add_run(&sweep, runs, run), job);
    keep(device, advance(&sweep, INT64_MAX), job);
    return !job_stopped(job);
}

void device_time_free(DeviceTime *device) {
    intervals_free(&device->exposed);
    intervals_free(&device->idle);
}

static void finish(Sweep *sweep, int64_t *idle) {
    int64_t rest = interval_length(advance(sweep, sweep->extent.end).idle);
    if (idle && sweep->begun)
        idle[sweep->last_row] += rest;
}

/* With `before`, it takes over what still runs of that segment. */
static void begin(Sweep *sweep, Run first, Sweep *before) {
    *sweep =
        (Sweep){true, {first.time.start, first.time.start}, .now = first.time.start, .last_row = first.row};
    if (!before)
        return;
    sweep->compute_end = before->compute_end;
    sweep->communication_end = before->communication_end;
    sweep->p2p_end = before->p2p_end;
    sweep->extent.end = MAX(before->extent.end, first.time.start);
    before->extent.end = MIN(before->extent.end, first.time.start);
}

Sweep *sweep_groups(const Runs *runs, SweepGroups groups, int64_t *idle, Job *job) {
    size_t count = groups.steps ? groups.steps->firsts.count : 1;
    Sweep *sweeps = budget_zeroed(count, sizeof *sweeps, job), *latest = NULL;
    for (size_t i = 0; sweeps && i < runs->order.count; i++) {
        Run run;
        int64_t before = KEY_NULL;
        if (run_at(runs, i, &run)) {
            Sweep *own = &sweeps[groups.steps ? groups.steps->group_of[i] : 0];
            if (!own->begun)
                begin(own, run, groups.are_segments ? latest : NULL);
            before = interval_length(add_run(own, runs, run).idle);
            latest = own;
        }
        if (idle)
            idle[run.row] = before;
    }
    for (size_t i = 0; sweeps && i < count; i++)
        finish(&sweeps[i], idle);
    return sweeps;
}
