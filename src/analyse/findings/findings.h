/* Runs the rules, and offers what they found as tables. */
#pragma once

#include "analyse/findings/rules.h"
#include "query/query.h"
#include "table/builder.h"

#define EVIDENCE_TABLE "evidence"
/* Keeps the rows of evidence@RULE that the rule marked. */
#define EVIDENCE_FILTER "stake is not null"

/* findings, checks, evidence@RULE, and each tier's verdicts */
void findings_register(Profiles *profiles, Catalog *catalog);

/* The internal table with a row for each rule of the tier, whatever its status. */
extern const char *const VERDICT_TABLES[TIER_COUNT];
/* The name of the `findings` table that stops after the tier. The last also has what the job's rules found
 * in other profiles, with that profile's number in `other_profile`. */
extern const char *const FINDINGS_UP_TO[TIER_COUNT];

/* That table with the checks' own estimates for stakes, and all of VERDICT_COLUMNS. */
Table *findings_estimated(Catalog *catalog, Scope scope, Tier last, Job *job);
/* For a whole profile: does what `findings` needs before its plan, and so reads the files. */
bool findings_check_ahead(Catalog *catalog, Scope scope, Job *job);
/* evidence@RULE with the check's own marks, less what the fix leaves of them. */
Table *evidence_as_marked(Profile *profile, const Rule *rule, Scope scope, Job *job);

#define EXHIBIT_COLUMNS "exhibit_table exhibit_columns exhibit_group exhibit_sort"
/* exhibit.c: adds to `query` what shows a finding's evidence, which has that schema. `findings` has
 * EXHIBIT_COLUMNS. */
bool evidence_arrange(const Catalog *catalog, const Frame *findings, size_t row, const Schema *schema,
                      Query *query, Job *job);

/* Adds a row of such a table to a sheet of VERDICT_COLUMNS. */
void verdict_copy(Sheet *sheet, const Frame *verdicts, size_t row);

/* A rule's `fires_when`, with the limits in place. */
NEVER_NULL char *rule_condition(const Rule *rule);

/* What the rules of one profile share. */
typedef struct {
    Profile *profile;
    Scope scope, kernel_scope;
    Frame kernels;
    Activity activity;
    Table *measured; /* holds the gaps of `activity`; or NULL */
    int64_t period;  /* ns: what severity is measured against */
} Subject;

/* `subject` needs subject_free whatever the outcome. */
bool subject_load(Subject *subject, Profile *profile, Scope scope, Tier tier, Job *job);
void subject_free(Subject *subject);
/* An internal table without columns, by which the catalogue keeps what every subject of a scope needs. */
#define ACTIVITY_TABLE "activity"
Table *activity_open(const TableRequest *request, Job *job);

/* Runs the rule's check. Input that cannot be read leaves it not checked. `inspection` needs inspection_free
 * whatever the outcome. */
bool inspection_run(Inspection *inspection, const Rule *rule, const Subject *subject, Tier tier, bool marking,
                    Job *job);
void inspection_free(Inspection *inspection);

/* verdicts.c */
extern const ColumnSpec VERDICT_COLUMNS[];
extern const size_t VERDICT_COLUMN_COUNT;
const char *stake_severity(int64_t stake, int64_t period);
Table *verdicts_open(const TableRequest *request, Job *job);
/* savings.c: what replays predict for the fixes of a profile's findings. Ready when zeroed but for `catalog`
 * and `scope`. */
typedef struct {
    Catalog *catalog;
    Scope scope;
    Frame of_job, own;
} Savings;

typedef struct {
    int64_t time, period; /* summed over the steps; `time` is KEY_NULL without a replay */
} Saving;

/* `profile` is that of the scope, or one that a job's rule blames. */
Saving savings_find(Savings *savings, const char *rule, size_t profile, Job *job);
void savings_free(Savings *savings);

/* evidence.c */
extern const ColumnSpec EVIDENCE_STAKE;
Table *evidence_open(const TableRequest *request, Job *job);
