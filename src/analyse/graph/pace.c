#include "analyse/graph/pace.h"

#include <string.h>

#include "base/budget.h"

static double saved_by(const PaceChange *change, int64_t time) {
    return change->saved + (1 - change->factor) * (double)(time - change->from);
}

/* The n-th instant at which an interval starts or ends. */
static int64_t boundary(const Intervals *set, size_t n) {
    return n / 2 >= set->count ? INT64_MAX : n % 2 ? set->items[n / 2].end : set->items[n / 2].start;
}

void pace_scale(Pace *pace, const Intervals *within, double factor, Job *job) {
    Pace scaled = {budget_alloc(pace->count + 2 * within->count, sizeof(PaceChange), job), 0};
    if (!scaled.items)
        return;
    for (size_t own = 0, crossed = 0; own < pace->count || crossed < 2 * within->count;) {
        int64_t next = own < pace->count ? pace->items[own].from : INT64_MAX,
                time = MIN(next, boundary(within, crossed));
        own += own < pace->count && next == time;
        while (crossed < 2 * within->count && boundary(within, crossed) == time)
            crossed++;
        scaled.items[scaled.count] =
            (PaceChange){time, (own > 0 ? pace->items[own - 1].factor : 1) * (crossed % 2 ? factor : 1),
                         scaled.count > 0 ? saved_by(&scaled.items[scaled.count - 1], time) : 0};
        scaled.count++;
    }
    pace_free(pace);
    *pace = scaled;
}

static double saved_before(const Pace *pace, int64_t time, size_t *near) {
    size_t at = *near;
    BISECT_NEAR(at, pace->count, pace->items[middle].from <= time);
    *near = at;
    return at > 0 ? saved_by(&pace->items[at - 1], time) : 0;
}

int64_t pace_length(const Pace *pace, Interval work, size_t *near) {
    if (pace->count == 0)
        return interval_length(work);
    int64_t before = time_rounded(saved_before(pace, work.start, near));
    return MAX(interval_length(work) - (time_rounded(saved_before(pace, work.end, near)) - before), 0);
}

void pace_copy(Pace *copy, const Pace *pace, Job *job) {
    pace_free(copy);
    if (pace->count > 0 && (copy->items = budget_alloc(pace->count, sizeof *pace->items, job))) {
        memcpy(copy->items, pace->items, pace->count * sizeof *pace->items);
        copy->count = pace->count;
    }
}

void pace_free(Pace *pace) {
    budget_free(pace->items);
    *pace = (Pace){0};
}
