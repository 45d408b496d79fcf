/* The change in the mean step, by cause. */
#include <stdlib.h>

#include "analyse/diff/ledger.h"
#include "analyse/diff/verdict.h"
#include "analyse/graph/account.h"

typedef struct {
    Cause cause;
    int64_t times[SIDE_COUNT];
} Change;

/* A side's rows add up to its mean step. */
static void average_side(const Diff *diff, DiffSideId side, int64_t times[CAUSE_COUNT], Job *job) {
    size_t steps;
    TallyRows tally = {0};
    Wide sums[CAUSE_COUNT] = {0};
    steps_sum(&diff->sides[side].steps, "period", &steps);
    if (steps == 0)
        job_set_error(job, ERROR_NO_DATA, "the %s side has no step times", DIFF_SIDE_NAMES[side]);
    else if (diff_is_windowed(diff))
        job_set_error(job, ERROR_NO_DATA,
                      "causes are of whole steps, which a window cuts; --step chooses steps");
    else if (tally_load(&tally, diff, side, CAUSES_TABLE, job))
        for (size_t i = 0; i < tally.rows.count; i++) {
            size_t row = rows_at(&tally.rows, i);
            Cause cause = cause_named(frame_text(&tally.frame, "cause", row));
            sums[cause == CAUSE_COUNT ? CAUSE_UNKNOWN : cause] +=
                MAX(frame_key(&tally.frame, "time", row), 0);
        }
    tally_free(&tally);
    if (steps > 0)
        number_divide_parts(sums, CAUSE_COUNT, (Wide)steps, times);
}

bool diff_average_causes(const Diff *diff, CauseTimes *causes, Job *job) {
    for (DiffSideId side = BASE; side < SIDE_COUNT && !job_stopped(job); side++)
        average_side(diff, side, causes->times[side], job);
    return !job_stopped(job);
}

static int compare_changes(const void *left, const void *right) {
    const Change *a = left, *b = right;
    int64_t of_a = llabs(a->times[NEW] - a->times[BASE]), of_b = llabs(b->times[NEW] - b->times[BASE]);
    int order = of_a != of_b ? number_compare(&of_b, &of_a) : number_compare(&b->times[NEW], &a->times[NEW]);
    return order != 0 ? order : a->cause - b->cause;
}

Table *diff_causes_table(const CauseTimes *causes, Job *job) {
    const ColumnSpec columns[] = {
        {"cause", "Cause", UNIT_TEXT, COLUMN_KEY | COLUMN_LABEL, "As in the table `causes`", "name"},
        {"base_time", "Base", UNIT_DURATION, COLUMN_COARSE, "Its part of the base side's mean step", NULL},
        {"new_time", "New", UNIT_DURATION, COLUMN_COARSE, "The same on the new side", NULL},
        {"delta_time", "Delta", UNIT_DURATION, COLUMN_COARSE, "New less base", "delta"},
        PERCENT_COLUMN,
        CHANGE_COLUMN,
        {DIFF_FILTER_COLUMN, NULL, UNIT_TEXT, COLUMN_INTERNAL, NULL, NULL}};
    Change changes[CAUSE_COUNT] = {0};
    for (Cause cause = 0; cause < (Cause)CAUSE_COUNT; cause++)
        changes[cause] = (Change){cause, {causes->times[BASE][cause], causes->times[NEW][cause]}};
    qsort(changes, CAUSE_COUNT, sizeof *changes, compare_changes);
    Sheet sheet;
    sheet_init(&sheet, columns, COUNT_OF(columns), job);
    for (const Change *change = changes; change < changes + CAUSE_COUNT; change++) {
        const int64_t *times = change->times;
        if (times[BASE] == 0 && times[NEW] == 0)
            continue;
        char *filter = mem_format("cause = %s", cause_name(change->cause));
        sheet_text(&sheet, cause_name(change->cause));
        sheet_key(&sheet, times[BASE]);
        sheet_key(&sheet, times[NEW]);
        sheet_key(&sheet, times[NEW] - times[BASE]);
        sheet_key(&sheet, change_percent(times[BASE], times[NEW]));
        sheet_text(&sheet, change_mark((bool[SIDE_COUNT]){times[BASE] > 0, times[NEW] > 0}));
        sheet_text(&sheet, filter);
        free(filter);
    }
    return sheet_finish(&sheet, "cause");
}

Table *diff_causes(const Diff *diff, Strings *remarks, Job *job) {
    CauseTimes causes = {0};
    if (!diff_average_causes(diff, &causes, job))
        return NULL;
    if (diff->sides[BASE].step_count > 1 && !diff->per_step)
        strings_add(remarks, "Causes are of the mean step, so they add up to its change");
    return diff_causes_table(&causes, job);
}
