#include "analyse/time/intervals.h"

#include <stdlib.h>

#include "base/budget.h"

void intervals_append(Intervals *set, Interval interval, Job *job) {
    if (BUDGET_RESERVE(set->items, set->count + 1, job))
        set->items[set->count++] = interval;
}

void intervals_add(Intervals *set, int64_t start, int64_t duration, Job *job) {
    if (start < 0 || duration < 0)
        return;
    Interval *last = set->count > 0 ? &set->items[set->count - 1] : NULL;
    if (last && start >= last->start && start <= last->end) {
        last->end = MAX(last->end, start + duration);
        return;
    }
    set->unordered |= last && start < last->start;
    intervals_append(set, (Interval){start, start + duration}, job);
}

static int by_start(const void *left, const void *right) {
    int64_t a = ((const Interval *)left)->start, b = ((const Interval *)right)->start;
    return (a > b) - (a < b);
}

void intervals_merge(Intervals *set) {
    if (!set->unordered)
        return;
    qsort(set->items, set->count, sizeof *set->items, by_start);
    size_t last = 0;
    for (size_t i = 1; i < set->count; i++) {
        if (set->items[i].start <= set->items[last].end)
            set->items[last].end = MAX(set->items[last].end, set->items[i].end);
        else
            set->items[++last] = set->items[i];
    }
    set->count = last + 1;
    set->unordered = false;
}

void intervals_free(Intervals *set) {
    budget_free(set->items);
    *set = (Intervals){0};
}

int64_t intervals_length(const Intervals *set) {
    int64_t length = 0;
    for (size_t i = 0; i < set->count; i++)
        length += set->items[i].end - set->items[i].start;
    return length;
}

size_t intervals_find(const Intervals *set, int64_t time) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool intervals_contain(const Intervals *set, int64_t time) {
    size_t at = intervals_find(set, time - 1);
    return at < set->count && set->items[at].start <= time;
}

int64_t intervals_within(const Intervals *set, Interval range) {
    int64_t covered = 0;
    if (range.end <= range.start)
        return 0;
    for (size_t i = intervals_find(set, range.start); i < set->count && set->items[i].start < range.end; i++)
        covered += MIN(set->items[i].end, range.end) - MAX(set->items[i].start, range.start);
    return covered;
}

void intervals_append_within(Intervals *set, const Intervals *from, Interval range, Job *job) {
    for (size_t i = intervals_find(from, range.start); i < from->count; i++) {
        Interval part = {MAX(from->items[i].start, range.start), MIN(from->items[i].end, range.end)};
        if (part.start >= part.end)
            return;
        intervals_append(set, part, job);
    }
}
