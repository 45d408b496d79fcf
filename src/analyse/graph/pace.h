/* How much faster a crew's work goes than it did, from instant to instant of the recording. */
#pragma once

#include "analyse/time/intervals.h"

typedef struct {
    int64_t from;  /* until the next begins */
    double factor; /* on durations */
    double saved;  /* nanoseconds, before `from` */
} PaceChange;

/* Zeroed, it is the recorded pace. */
typedef struct {
    PaceChange *items;
    size_t count;
} Pace;

/* Multiplies the durations within merged intervals. A failure stays in the job. */
void pace_scale(Pace *pace, const Intervals *within, double factor, Job *job);
/* How many nanoseconds the work of that time now takes. `near`, at first 0, keeps the place for the next call
 * on that pace, which is usually of the time just after. */
int64_t pace_length(const Pace *pace, Interval work, size_t *near);
void pace_copy(Pace *copy, const Pace *pace, Job *job);
void pace_free(Pace *pace);

static inline int64_t time_rounded(double time) {
    const double most = (double)NUMBER_LIMIT / 4;
    return (int64_t)MAX(MIN(time + (time < 0 ? -0.5 : 0.5), most), -most);
}

/* Rounded, and kept far from overflow. */
static inline int64_t time_scaled(int64_t time, double factor) {
    return time_rounded((double)time * factor);
}
