/* One tier's rules, checked side by side, as a table with a row for each. */
#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/findings/outlook.h"
#include "base/parallel.h"
#include "table/builder.h"

#define INTERNAL(name, unit) \
    { name, NULL, unit, COLUMN_INTERNAL, NULL, NULL }

const ColumnSpec VERDICT_COLUMNS[] = {
    {"rule", "Rule", UNIT_TEXT, COLUMN_LABEL, "The rule's id; findings.md describes each", NULL},
    {"status", "Status", UNIT_TEXT, 0, "fired, passed, or not_checked for want of input", NULL},
    {"severity", "Severity", UNIT_TEXT, 0,
     "high from 5% of the step at stake, medium from 3%, else low; on memory, as its rule says", NULL},
    {"title", "Finding", UNIT_TEXT, COLUMN_LABEL, "What is wrong, in one sentence", NULL},
    {"time_at_stake", "At stake", UNIT_DURATION, COLUMN_COST | COLUMN_COARSE | COLUMN_NO_SUM,
     "What its fix alone would save over the steps. Stakes overlap: the gains in plan add up", "stake"},

    {"evidence", "Evidence", UNIT_TEXT, 0, "The measured figure beside its threshold", NULL},
    {"advice", "Advice", UNIT_TEXT, 0, "What to try", NULL},
    {"basis", "Basis", UNIT_TEXT, 0, "replay when a replay of the fix predicts the stake, else estimate",
     NULL},
    {"share", "Of step", UNIT_PERCENT, COLUMN_ON_REQUEST | COLUMN_COARSE | COLUMN_NO_SUM,
     "The time at stake as a share of the step", NULL},
    {"bytes_at_stake", "Bytes at stake", UNIT_BYTES, COLUMN_ON_REQUEST | COLUMN_NO_SUM,
     "In place of a time, for a finding on memory", NULL},
    INTERNAL("exhibit_table", UNIT_TEXT),
    INTERNAL("exhibit_columns", UNIT_TEXT),
    INTERNAL("exhibit_group", UNIT_TEXT),
    INTERNAL("exhibit_sort", UNIT_TEXT),
    INTERNAL("base_profile", UNIT_ID),
    INTERNAL("other_profile", UNIT_ID),
    INTERNAL("peer", UNIT_ID),
    INTERNAL("estimate", UNIT_DURATION), /* in `findings`: the check's own stake, whatever a replay says */
};

const size_t VERDICT_COLUMN_COUNT = COUNT_OF(VERDICT_COLUMNS);

const char *stake_severity(int64_t stake, int64_t period) {
    static const Limit HIGH = {LIMIT_SHARE, 50}, MEDIUM = {LIMIT_SHARE, 30};
    if (stake <= 0 || period <= 0)
        return "low";
    return limit_compare_share(HIGH, stake, period) >= 0     ? "high"
           : limit_compare_share(MEDIUM, stake, period) >= 0 ? "medium"
                                                             : "low";
}

static void add_row(Sheet *sheet, const Inspection *inspection, int64_t period) {
    static const char *const STATUSES[] = {
        [STATUS_PASSED] = "passed", [STATUS_FIRED] = "fired", [STATUS_NOT_CHECKED] = "not_checked"};
    const Verdict *verdict = &inspection->verdict;
    bool fired = verdict->status == STATUS_FIRED, compares = verdict->base != verdict->other,
         timed = fired && !inspection->rule->weighs_bytes;

    sheet_text(sheet, inspection->rule->id);
    sheet_text(sheet, STATUSES[verdict->status]);
    sheet_text(sheet, timed ? stake_severity(verdict->stake, period) : verdict->severity);
    sheet_text(sheet, fired ? verdict->title : NULL);
    sheet_key(sheet, timed ? verdict->stake : KEY_NULL);

    sheet_text(sheet, verdict->measure);
    sheet_text(sheet, fired ? verdict->advice : NULL);
    sheet_text(sheet, fired ? BASIS_ESTIMATE : NULL);
    sheet_key(sheet, timed ? percent_key(verdict->stake, period) : KEY_NULL);
    sheet_key(sheet, fired && !timed ? verdict->stake : KEY_NULL);
    const char *const exhibit[] = {verdict->exhibit.table, verdict->exhibit.columns, verdict->exhibit.group,
                                   verdict->exhibit.sort};
    for (size_t i = 0; i < COUNT_OF(exhibit); i++)
        sheet_text(sheet, fired ? exhibit[i] : NULL);
    sheet_key(sheet, compares ? (int64_t)verdict->base : KEY_NULL);
    sheet_key(sheet, compares ? (int64_t)verdict->other : KEY_NULL);
    sheet_key(sheet, verdict->peer);
    sheet_key(sheet, KEY_NULL);
}

typedef struct {
    Subject subject;
    Tier tier;
    Inspection *inspections; /* by rule; zeroed for those of other tiers */
    Job *job;
} Round;

static bool inspect(void *context, size_t item) {
    Round *round = context;
    const Rule *rule = RULES[item];
    bool due = rule->tier == round->tier || (rule->deepens && round->tier == TIER_TRACE);
    return !due ||
           inspection_run(&round->inspections[item], rule, &round->subject, round->tier, false, round->job);
}

/* Goes through the rules twice: for those that start first, then for the others. */
static bool inspect_in_turn(void *context, size_t item) {
    size_t rule = item % RULE_COUNT;
    return RULES[rule]->starts_first != (item < RULE_COUNT) || inspect(context, rule);
}

Table *verdicts_open(const TableRequest *request, Job *job) {
    Round round = {.tier = *(const Tier *)request->kind->detail,
                   .inspections = mem_alloc(RULE_COUNT, sizeof(Inspection)),
                   .job = job};
    bool checked = subject_load(&round.subject, requested_profile(request), request->scope, round.tier, job);
    /* The other tiers' rules wait for one shared read, which is itself the better use of the threads. */
    if (checked && round.tier == TIER_KERNELS)
        checked = parallel_run(2 * RULE_COUNT, inspect_in_turn, &round, job);
    for (size_t i = 0; checked && round.tier != TIER_KERNELS && i < RULE_COUNT; i++)
        checked = inspect(&round, i);
    Sheet sheet;
    sheet_init(&sheet, VERDICT_COLUMNS, VERDICT_COLUMN_COUNT, job);
    for (size_t i = 0; i < RULE_COUNT; i++) {
        if (checked && round.inspections[i].rule)
            add_row(&sheet, &round.inspections[i], round.subject.period);
        inspection_free(&round.inspections[i]);
    }
    free(round.inspections);
    subject_free(&round.subject);
    return sheet_finish(&sheet, "rule");
}
