/* evidence@RULE: the table that a rule's finding rests on, with each row's part of the stake. */
#include "analyse/findings/findings.h"
#include "table/builder.h"
#include "table/compose.h"

const ColumnSpec EVIDENCE_STAKE = {"stake",
                                   "At stake",
                                   UNIT_DURATION,
                                   COLUMN_COARSE,
                                   "The row's part of the finding's stake; missing where it is no evidence",
                                   NULL};

/* Takes over `rows`. */
static Table *with_stakes(Table *rows, const Inspection *inspection, Job *job) {
    Frame counted;
    Sheet sheet;
    ColumnSpec stake = EVIDENCE_STAKE;
    stake.unit = inspection->rule->weighs_bytes ? UNIT_BYTES : stake.unit;
    sheet_init(&sheet, &stake, 1, job);
    sheet.builders->packs = true;
    bool loaded = frame_open(&counted, rows, "", job);
    for (size_t row = 0; loaded && row < counted.rows; row++)
        sheet_key(&sheet, row < inspection->marked ? inspection->stakes[row] : KEY_NULL);
    frame_free(&counted);
    Table *stakes = sheet_finish(&sheet, rows->noun);
    if (stakes)
        return table_beside(rows, stakes);
    table_release(rows);
    return NULL;
}

static Table *exhibit(const Inspection *inspection, Job *job) {
    const Verdict *verdict = &inspection->verdict;
    if (verdict->status != STATUS_FIRED || !verdict->exhibit.table) {
        job_set_error(job, ERROR_NO_DATA, "%s: %s has no rows to show%s%s", inspection->profile->name,
                      inspection->rule->id, verdict->measure ? ": " : "",
                      verdict->measure ? verdict->measure : "");
        return NULL;
    }
    Table *rows = catalog_open_part(inspection->catalog, verdict->exhibit.table,
                                    inspection_scope(inspection, verdict->exhibit.table), job);
    return rows ? with_stakes(rows, inspection, job) : NULL;
}

/* Where a replay gives the stake, the marks are its weights. */
static void follow_replay(Inspection *inspection, Job *job) {
    Savings savings = {inspection->catalog, .scope = inspection->scope};
    Saving saving = savings_find(&savings, inspection->rule->id, inspection->scope.profile, job);
    if (saving.time != KEY_NULL)
        inspection_apportion(inspection, saving.time);
    savings_free(&savings);
}

static Table *find_evidence(Profile *profile, const Rule *rule, Scope scope, bool replays, Job *job) {
    Tier tier = rule->deepens ? TIER_TRACE : rule->tier;
    Subject subject;
    Inspection inspection = {0};
    bool inspected = subject_load(&subject, profile, scope, tier, job) &&
                     inspection_run(&inspection, rule, &subject, tier, true, job);
    if (inspected && replays && !rule->weighs_bytes && inspection.verdict.status == STATUS_FIRED)
        follow_replay(&inspection, job);
    if (inspected && !replays && inspection.verdict.stays > 0)
        inspection_apportion(&inspection, inspection.verdict.stake - inspection.verdict.stays);
    Table *table = inspected && !job_stopped(job) ? exhibit(&inspection, job) : NULL;
    inspection_free(&inspection);
    subject_free(&subject);
    return table;
}

Table *evidence_as_marked(Profile *profile, const Rule *rule, Scope scope, Job *job) {
    return find_evidence(profile, rule, scope, false, job);
}

Table *evidence_open(const TableRequest *request, Job *job) {
    const Rule *rule = rule_find(request->argument);
    if (rule)
        return find_evidence(requested_profile(request), rule, request->scope, true, job);
    job_set_error(job, ERROR_UNKNOWN_TABLE,
                  "name a rule of the `findings` table after the @, as in " EVIDENCE_TABLE "@free");
    return NULL;
}
