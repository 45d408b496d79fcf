/* Sets of instants, for busy and idle time. Times are in nanoseconds. */
#pragma once

#include "table/table.h"

typedef struct {
    int64_t start, end;
} Interval;

static inline int64_t interval_length(Interval interval) {
    return interval.end - interval.start;
}

/* Ready to use when zeroed. After intervals_merge the items are in order and apart, as the readers need. */
typedef struct {
    Interval *items;
    size_t count;
    bool unordered;
} Intervals;

/* Leaves out one whose start or duration is missing or negative. A failure stays in the job. */
void intervals_add(Intervals *set, int64_t start, int64_t duration, Job *job);
/* Adds one that follows all the others as an item of its own, even if it touches the last. */
void intervals_append(Intervals *set, Interval interval, Job *job);
/* Appends what `range` holds of each item of `from`. */
void intervals_append_within(Intervals *set, const Intervals *from, Interval range, Job *job);
void intervals_merge(Intervals *set);
void intervals_free(Intervals *set);

int64_t intervals_length(const Intervals *set);
/* The place of the first item that ends after `time`; `count` when none does. */
size_t intervals_find(const Intervals *set, int64_t time);
/* Both ends of an item count. */
bool intervals_contain(const Intervals *set, int64_t time);
/* How much of `range` the set covers. */
int64_t intervals_within(const Intervals *set, Interval range);
