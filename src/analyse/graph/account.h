/* The tables `causes` and `critical_path`, and the column `kernels.critical_time`. */
#pragma once

#include "analyse/graph/store.h"
#include "table/builder.h"

#define CRITICAL_PATH_TABLE "critical_path"

/* An internal column of `kernels`: its row in the profile's whole table. */
#define KERNEL_ROW_COLUMN "kernel_row"
#define STACKS_SLOW_THE_HOST \
    "Stacks were recorded, which slows the host: without the profiler, its part of the step is smaller"

/* An internal column of `causes`, so that summaries keep it: what the account rests on, as these flags. */
#define RECORDED_COLUMN "recorded"
enum { HAS_LAUNCHES = 1, HAS_STACKS = 2, HAS_INFERRED_WAITS = 4, HAS_WAITS_IN_TRANSFERS = 8 };

void account_register(Profiles *profiles, Catalog *catalog);

/* The mean step by cause, over the steps in scope that count; of an engine, those of its main phase. Times
 * are in nanoseconds, and add up to `period`. */
typedef struct {
    int64_t times[CAUSE_COUNT];
    int64_t period;
    size_t steps;
    unsigned recorded; /* the flags above */
} Account;

/* The profile offers `causes`, and the scope has no window. */
bool account_load(Catalog *catalog, Scope scope, Account *account, Job *job);

/* path_table.c */
extern const ColumnSpec PATH_COLUMNS[9];
Table *critical_path_open(const TableRequest *request, Job *job);

/* Adds a step's rows to a sheet of `causes`, the largest first. It clears `times`. */
extern const ColumnSpec CAUSE_COLUMNS[5];
void causes_add_step(Sheet *sheet, int64_t step, int64_t period, int64_t times[CAUSE_COUNT],
                     int64_t recorded);

/* critical_calls.c: each collective's part of the critical path, which summaries store. */
#define CRITICAL_CALLS_TABLE "critical_calls"
extern const ColumnSpec CRITICAL_CALL_COLUMNS[6];
Table *critical_calls_open(const TableRequest *request, Job *job);
/* Takes over the `causes` that a summary stored, and counts in the waits for ranks that were summarised
 * apart. */
Table *causes_with_job_waits(Table *stored, const Profile *profile, Job *job);
