#include "opscope/analyse/odd_steps.h"

#include <stdlib.h>

#include "opscope/base/budget.h"
#include "opscope/query/sort.h"
#include "opscope/table/builder.h"
#include "opscope/table/id_map.h"

enum { LEAST_STEPS = 3, DEVIATIONS = 5, LEAST_PERCENT = 10 };

/* KEY_NULL for a row that is no numbered step. */
static int64_t span_at(const Frame *steps, size_t row) {
    return frame_key(steps, "step", row) == KEY_NULL ? KEY_NULL : frame_key(steps, "span", row);
}

static bool is_odd(const StepNorm *norm, int64_t span) {
    return norm->count >= LEAST_STEPS && span != KEY_NULL && llabs(span - norm->median) > norm->tolerance;
}

static bool measure_spread(const Frame *steps, StepNorm *norm, Job *job) {
    int64_t *spans = budget_alloc(steps->rows, sizeof *spans, job);
    for (size_t row = 0; spans && row < steps->rows; row++)
        if (span_at(steps, row) != KEY_NULL)
            spans[norm->count++] = span_at(steps, row);
    if (spans && norm->count > 0) {
        size_t middle = (norm->count - 1) / 2;
        norm->median = select_nth(spans, norm->count, middle);
        for (size_t i = 0; i < norm->count; i++)
            spans[i] = llabs(spans[i] - norm->median);
        Wide spread = (Wide)select_nth(spans, norm->count, middle) * DEVIATIONS;
        Wide least = (Wide)norm->median * LEAST_PERCENT / 100;
        norm->tolerance = (int64_t)MIN(MAX(spread, least), (Wide)NUMBER_LIMIT);
    }
    budget_free(spans);
    return !job_stopped(job);
}

/* `steps` needs frame_free whatever the outcome. */
static bool load_norm(Catalog *catalog, size_t profile, Frame *steps, StepNorm *norm, Job *job) {
    *norm = (StepNorm){.median_step = KEY_NULL, .median = KEY_NULL, .first_steady = KEY_NULL};
    if (!catalog_load(catalog, "steps", scope_whole(profile), "step span", steps, job) ||
        !measure_spread(steps, norm, job))
        return false;
    for (size_t row = 0, seen = 0, slow = 0; row < steps->rows; row++) {
        int64_t span = span_at(steps, row);
        if (span == KEY_NULL)
            continue;
        if (span == norm->median && norm->median_step == KEY_NULL)
            norm->median_step = frame_key(steps, "step", row);
        if (slow == seen++) {
            if (span > norm->median && is_odd(norm, span))
                slow++;
            else if (slow > 0)
                norm->first_steady = frame_key(steps, "step", row);
        }
    }
    return true;
}

bool step_norm_find(Catalog *catalog, size_t profile, StepNorm *norm, Job *job) {
    Frame steps;
    bool found = load_norm(catalog, profile, &steps, norm, job);
    frame_free(&steps);
    return found;
}

Column *step_marks_of(Catalog *catalog, size_t profile, const Column *numbers, Job *job) {
    Frame steps;
    StepNorm norm;
    IdMap odd = {0};
    bool loaded = load_norm(catalog, profile, &steps, &norm, job);
    for (size_t row = 0; loaded && row < steps.rows; row++)
        if (is_odd(&norm, span_at(&steps, row)))
            id_map_offer(&odd, frame_key(&steps, "step", row), (uint32_t)row, job);
    Builder marks;
    builder_init(&marks, unit_encoding(UNIT_TEXT), job);
    for (size_t row = 0; row < numbers->rows; row++) {
        int64_t number = column_key(numbers, row);
        builder_add_text(&marks, id_map_get(&odd, number) == NO_INDEX ? NULL
                                 : number < norm.first_steady         ? MARK_WARM_UP
                                                                      : MARK_OUTLIER);
    }
    id_map_free(&odd);
    frame_free(&steps);
    return builder_finish(&marks);
}
