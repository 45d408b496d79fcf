#include "analyse/kernels/idle.h"

#include "analyse/kernels/derivation.h"
#include "base/budget.h"

enum { IN_STEP, IN_CAPTURE };

static const ColumnSpec IDLE_COLUMNS[] = {
    [IN_STEP] = {"idle_before", "Idle before", UNIT_DURATION, COLUMN_ON_REQUEST,
                 "Time just before it in which the device ran no kernel of its step; a step's add up to free",
                 "idle"},
    [IN_CAPTURE] = {"idle_across_steps", "Idle across steps", UNIT_DURATION, COLUMN_ON_REQUEST,
                    "The same whatever the steps, so with the gaps between them", NULL},
};

/* A kernel of no step has the same in both columns. */
static void add_idle(const Runs *runs, SweepGroups by_step, const Column *numbers, Builder *out, Job *job) {
    size_t rows = runs->order.count;
    int64_t *across = budget_alloc(rows * 2, sizeof *across, job);
    if (!across)
        return;
    int64_t *within = across + rows;
    budget_free(sweep_groups(runs, (SweepGroups){0}, across, job));
    budget_free(sweep_groups(runs, by_step, within, job));
    for (size_t row = 0; row < rows && job->error == ERROR_NONE; row++) {
        builder_add_key(&out[IN_CAPTURE], across[row]);
        builder_add_key(&out[IN_STEP], column_key(numbers, row) != KEY_NULL ? within[row] : across[row]);
    }
    budget_free(across);
}

static void derive_idle(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    if (!derivation_load(kernels, "step " SWEEP_COLUMNS, job))
        return;
    Runs runs;
    Column *numbers = frame_column(kernels, "step");
    Partition steps = {0};
    if (runs_open(&runs, kernels, job) && partition_rows(&steps, &runs.order, &numbers, 1, job))
        add_idle(&runs, (SweepGroups){&steps, catalog_split(profile->catalog) != NULL}, numbers, out, job);
    partition_free(&steps);
    runs_free(&runs);
}

const Derivation IDLE_DERIVATION = {IDLE_COLUMNS, COUNT_OF(IDLE_COLUMNS), derive_idle};

static const ColumnSpec UNLAUNCHED_COLUMN = {
    "idle_unlaunched",
    "Idle unlaunched",
    UNIT_DURATION,
    COLUMN_ON_REQUEST,
    "The part of idle_across_steps that passed before its launch call had returned: the host was late",
    NULL};

int64_t idle_before_launch(int64_t idle, int64_t launch_delay) {
    int64_t beyond = key_between(launch_delay, idle);
    return beyond == KEY_NULL ? KEY_NULL : MAX(beyond, 0);
}

static void derive_unlaunched(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    (void)profile;
    if (!derivation_load(kernels, "idle_across_steps launch_delay", job))
        return;
    const Column *idles = frame_column(kernels, "idle_across_steps"),
                 *delays = frame_column(kernels, "launch_delay");
    for (size_t row = 0; row < kernels->rows; row++)
        builder_add_key(out, idle_before_launch(column_key(idles, row), column_key(delays, row)));
}

const Derivation UNLAUNCHED_DERIVATION = {&UNLAUNCHED_COLUMN, 1, derive_unlaunched};
