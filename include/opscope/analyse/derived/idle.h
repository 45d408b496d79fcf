/* The device's idle time, charged to the kernel that ends it. */
#ifndef OPSCOPE_ANALYSE_DERIVED_IDLE_H
#define OPSCOPE_ANALYSE_DERIVED_IDLE_H

#include "opscope/table/table.h"

/* What idle_across_steps would be if `kernels`, which has `step` and ACTIVITY_COLUMNS, were the whole
 * capture: nanoseconds by row, which add up to its free time. From budget_alloc; NULL on failure. */
int64_t *idle_by_kernel(const Frame *kernels, Job *job);

/* The part of a kernel's idle time that passed before its launch call had returned; KEY_NULL if unknown. */
int64_t idle_before_launch(int64_t idle, int64_t launch_delay);

#endif
