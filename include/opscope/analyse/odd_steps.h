/* Tells warm-up and outlier steps from the steady ones, by their spans.
 *
 * A step is odd when its span is further from the median than both 10% of that and 5 median absolute
 * deviations. The slow ones at the very start are the warm-up. It takes three steps to tell. */
#ifndef OPSCOPE_ANALYSE_ODD_STEPS_H
#define OPSCOPE_ANALYSE_ODD_STEPS_H

#include "opscope/table/catalog.h"

#define MARK_WARM_UP "warm-up"
#define MARK_OUTLIER "outlier"

/* Steps are KEY_NULL where there is none. */
typedef struct {
    size_t count;              /* of the steps that have a number and a span */
    int64_t median_step;       /* of an even count, the shorter of the middle two */
    int64_t median, tolerance; /* in nanoseconds */
    int64_t first_steady;      /* the step after the warm-up, if there is a warm-up */
} StepNorm;

/* Of all of a profile's steps. */
bool step_norm_find(Catalog *catalog, size_t profile, StepNorm *norm, Job *job);
/* The `mark` of each of those step numbers. */
Column *step_marks_of(Catalog *catalog, size_t profile, const Column *numbers, Job *job);

#endif
