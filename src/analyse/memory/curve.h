/* The samples of one component in their order, as points along an axis. */
#pragma once

#include "analyse/memory/moment.h"

typedef struct {
    Rows rows;                      /* of the frame, which must outlive the curve */
    const Column *times;            /* NULL where the samples have none, and their order is the axis */
    const Column *sizes;            /* allocated, or reserved for a series without that */
    const Column *reserved, *steps; /* `steps` is NULL unless it is loaded */
    size_t peak;                    /* the first of the highest points */
} Curve;

/* Of the component of row `like`, from the rows `among`. It may have no point. Needs rows_free whatever the
 * outcome. */
bool curve_build(Curve *curve, const Frame *samples, const Rows *among, size_t like, Job *job);
/* Whether it has points, and building it again from the same rows for row `like` would give them. */
bool curve_serves(const Curve *curve, const Frame *samples, size_t like);

static inline int64_t curve_key(const Curve *curve, const Column *column, size_t point) {
    return column ? column_key(column, rows_at(&curve->rows, point)) : KEY_NULL;
}

/* From the first point: nanoseconds, or samples. */
static inline int64_t curve_place(const Curve *curve, size_t point) {
    return curve->times ? curve_key(curve, curve->times, point) - curve_key(curve, curve->times, 0)
                        : (int64_t)point;
}

/* The first point at or past the place; their count when there is none. */
size_t curve_point_from(const Curve *curve, int64_t place);
/* The first of the highest from `first` up to, and without, `end`, which is past it. */
size_t curve_highest(const Curve *curve, size_t first, size_t end);
