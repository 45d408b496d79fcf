#include "analyse/memory/curve.h"

#include "base/budget.h"
#include "query/sort.h"

static const Column *sizes_like(const Frame *samples, size_t like) {
    return frame_column(samples,
                        frame_key(samples, "allocated", like) == KEY_NULL ? "reserved" : "allocated");
}

bool curve_build(Curve *curve, const Frame *samples, const Rows *among, size_t like, Job *job) {
    const Column *components = frame_column(samples, "component"), *times = frame_column(samples, "time");
    *curve = (Curve){{0, budget_alloc(among->count, sizeof(uint32_t), job)},
                     column_is_all_null(times) ? NULL : times,
                     sizes_like(samples, like),
                     frame_column(samples, "reserved"),
                     frame_column(samples, "step"),
                     0};
    const Column *order = curve->times ? times : frame_column(samples, "sample");
    int64_t component = column_key(components, like), latest = 0;
    bool in_order = true;
    for (size_t i = 0; curve->rows.index && i < among->count; i++) {
        size_t row = rows_at(among, i);
        int64_t key = column_key(order, row);
        if (column_key(components, row) != component || key < 0 || column_key(curve->sizes, row) < 0)
            continue;
        curve->rows.index[curve->rows.count++] = (uint32_t)row;
        in_order &= key >= latest;
        latest = key;
    }
    if (curve->rows.count > 0 && (in_order || sort_rows(&curve->rows, order, false, job)))
        curve->peak = curve_highest(curve, 0, curve->rows.count);
    return !job_stopped(job);
}

bool curve_serves(const Curve *curve, const Frame *samples, size_t like) {
    const Column *components = frame_column(samples, "component");
    return curve->rows.count > 0 && curve_key(curve, components, 0) == column_key(components, like) &&
           curve->sizes == sizes_like(samples, like) && curve->steps == frame_column(samples, "step");
}

size_t curve_point_from(const Curve *curve, int64_t place) {
    size_t point = 0;
    BISECT(point, curve->rows.count, curve_place(curve, middle) < place);
    return point;
}

size_t curve_highest(const Curve *curve, size_t first, size_t end) {
    size_t highest = first;
    int64_t most = KEY_NULL;
    for (size_t point = first; point < end; point++) {
        int64_t size = curve_key(curve, curve->sizes, point);
        highest = size > most ? point : highest;
        most = MAX(most, size);
    }
    return highest;
}
