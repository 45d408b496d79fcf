/* The device's idle time, charged to the kernel that ends it. */
#ifndef OPSCOPE_ANALYSE_DERIVED_IDLE_H
#define OPSCOPE_ANALYSE_DERIVED_IDLE_H

#include "opscope/analyse/activity.h"

/* The free time of `activity` in nanoseconds, by row of the `kernels` that start in it, which have `step`
 * and ACTIVITY_COLUMNS. From budget_alloc; NULL on failure. */
int64_t *idle_by_kernel(const Frame *kernels, const Activity *activity, Job *job);

/* The part of a kernel's idle time that passed before its launch call had returned; KEY_NULL if unknown. */
int64_t idle_before_launch(int64_t idle, int64_t launch_delay);

#endif
