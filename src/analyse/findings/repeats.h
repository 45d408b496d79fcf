/* Finds the runs of consecutive kernels that come again and again. */
#pragma once

#include "table/column.h"

typedef struct {
    uint32_t shorter; /* the run without its last item, or NO_INDEX */
    uint32_t length, times;
} Repeat;

typedef struct {
    Repeat *runs; /* distinct; by length, then in order of first appearance */
    size_t count;
    uint32_t *longest; /* by the place of its first item; NO_INDEX where no run starts */
} Repeats;

/* Has every run of up to `most_items` that comes more than `rare` times, and some that come less. Items are
 * below `kinds`, or NO_INDEX for one that no run may hold. Needs repeats_free whatever the outcome. */
bool repeats_find(Repeats *repeats, const uint32_t *items, size_t count, size_t kinds, size_t most_items,
                  size_t rare, Job *job);
void repeats_free(Repeats *repeats);
