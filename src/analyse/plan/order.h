/* Orders the fixes by what each gains after those before it. Times are in nanoseconds, summed over the steps
 * that count. */
#pragma once

#include "analyse/plan/treatment.h"

#define NO_TREATMENT SIZE_MAX

/* What comes of a treatment. */
typedef struct {
    int64_t alone;     /* its saving with no other fix */
    int64_t gain;      /* after those before it */
    size_t position;   /* from 1; 0 when it has no entry */
    size_t symptom_of; /* the treatment whose entry has its time, or NO_TREATMENT */
} Prospect;

/* By treatment; the caller frees them. `period` is that of the steps, and `replayed` what a replay without a
 * fix makes of it. */
NEVER_NULL Prospect *treatments_order(const Treatments *treatments, const Cast *cast, StepRange steps,
                                      int64_t period, int64_t replayed, Job *job);

/* Under 1% of the step. */
static inline bool gain_is_small(int64_t gain, int64_t period) {
    return (Wide)gain * 100 < period;
}
