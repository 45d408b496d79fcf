/* The one sweep of device time. At each instant the device computes, or only communicates (exposed), or is
 * idle. Streams run side by side, so these are unions and never sums. Times are in nanoseconds.
 *
 *     Runs runs;
 *     DeviceTime device = {0};
 *     if (runs_open(&runs, kernels, job) && device_time_measure(&device, &runs, job))
 *         exposed = intervals_within(&device.exposed, range);
 *     device_time_free(&device);
 *     runs_free(&runs);
 */
#pragma once

#include "analyse/time/intervals.h"
#include "model/kernel/core.h"
#include "query/partition.h"

/* The columns of `kernels` that runs_open needs. With OPERATION_COLUMN it also knows sends and receives. */
#define SWEEP_COLUMNS "task_type task_start_time task_duration"

/* The rows of a kernel table in order of their starts. It borrows the frame's columns. */
typedef struct {
    const Column *starts, *durations, *operations;
    Cores cores;
    Rows order;
} Runs;

typedef struct {
    size_t row;
    Interval time;
    Work work;
} Run;

/* `runs` needs runs_free whatever the outcome. */
bool runs_open(Runs *runs, const Frame *kernels, Job *job);
void runs_free(Runs *runs);

/* False for a kernel without a start or a duration, of which only the row and the work are set. */
static inline bool run_at(const Runs *runs, size_t place, Run *run) {
    run->row = rows_at(&runs->order, place);
    run->work = work_at(&runs->cores, run->row);
    int64_t start = column_key(runs->starts, run->row), duration = column_key(runs->durations, run->row);
    bool timed = start >= 0 && duration >= 0;
    run->time = timed ? (Interval){start, start + duration} : (Interval){0};
    return timed;
}

/* When the device did not compute, from 0 to INT64_MAX. A kernel of no length still parts two idle items. */
typedef struct {
    Intervals exposed, idle;
    bool skips_idle; /* set by a caller that needs only `exposed` */
} DeviceTime;

/* `device` is empty, and needs device_time_free whatever the outcome. */
bool device_time_measure(DeviceTime *device, const Runs *runs, Job *job);
void device_time_free(DeviceTime *device);

/* How the time from the first start to the last end of some kernels divides. */
typedef struct {
    bool begun; /* some of them has a place in time */
    Interval extent;
    int64_t computing, exposed, idle; /* they add up to the extent */
    int64_t communication, p2p;       /* with or without compute beside it */

    /* Private. */
    int64_t now; /* the time before this is divided */
    int64_t compute_end, communication_end, p2p_end;
    size_t last_row; /* the one that ends last */
} Sweep;

typedef struct {
    const Partition *steps; /* of the runs' order; NULL takes all as one */
    bool are_segments;      /* each ends where the next begins, and what still runs goes on there */
} SweepGroups;

/* A Sweep for each group, from budget_alloc. Unless NULL, `idle` gets for each row the idle time of its group
 * just before it, or KEY_NULL; a copy that ends last also gets the time that it outlasts the others. */
Sweep *sweep_groups(const Runs *runs, SweepGroups groups, int64_t *idle, Job *job);
