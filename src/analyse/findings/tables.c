/* The `findings` and `checks` tables, put together from each tier's verdicts. */
#include <stdlib.h>
#include <string.h>

#include "opscope/analyse/findings/findings.h"
#include "opscope/table/builder.h"
#include "opscope/table/compose.h"

const char *const VERDICT_TABLES[TIER_COUNT] = {"kernel_verdicts", "trace_verdicts", "job_verdicts"};
const char *const FINDINGS_UP_TO[TIER_COUNT] = {"findings@kernels", "findings@trace", "findings"};

const Rule *rule_find(const char *id) {
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        if (text_equal(rule->id, id))
            return rule;
    return NULL;
}

/* A rule's row in the last tier that checked it. */
typedef struct {
    const Frame *frame;
    size_t row, rule;
} Latest;

static int by_stake(const void *left, const void *right) {
    const Latest *a = left, *b = right;
    int64_t first = frame_key(a->frame, "time_at_stake", a->row),
            second = frame_key(b->frame, "time_at_stake", b->row);
    return first != second ? (first < second) - (first > second) : (a->rule > b->rule) - (a->rule < b->rule);
}

static bool has_status(const Frame *frame, size_t row, const char *status) {
    return text_equal(frame_text(frame, "status", row), status);
}

/* Fills `latest`, and returns how many there are. */
static size_t pick_rows(const Frame *tiers, bool only_fired, Latest *latest) {
    for (const Frame *frame = tiers; frame < tiers + TIER_COUNT; frame++) {
        for (size_t row = 0; row < frame->rows; row++) {
            const Rule *rule = rule_find(frame_text(frame, "rule", row));
            if (rule && !(latest[rule - RULES].frame && has_status(frame, row, "not_checked")))
                latest[rule - RULES] = (Latest){frame, row, (size_t)(rule - RULES)};
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (latest[i].frame && (!only_fired || has_status(latest[i].frame, latest[i].row, "fired")))
            latest[count++] = latest[i];
    if (only_fired)
        qsort(latest, count, sizeof *latest, by_stake);
    return count;
}

static void copy_row(Sheet *sheet, const Latest *from) {
    for (const ColumnSpec *spec = VERDICT_COLUMNS; spec < VERDICT_COLUMNS + VERDICT_COLUMN_COUNT; spec++) {
        if (spec->unit == UNIT_TEXT)
            sheet_text(sheet, frame_text(from->frame, spec->name, from->row));
        else
            sheet_key(sheet, frame_key(from->frame, spec->name, from->row));
    }
}

static void load_tier(const TableRequest *request, Tier tier, Frame *frame, Job *job) {
    Table *table = catalog_open_part(request->catalog, VERDICT_TABLES[tier], request->scope, job);
    if (!table)
        return;
    frame_init(frame, table);
    frame_want_all_but(frame, 0);
    frame_load(frame, job);
    table_release(table);
}

static Table *gather(const TableRequest *request, Tier last, bool only_fired, Job *job) {
    Frame tiers[TIER_COUNT] = {0};
    for (Tier tier = 0; tier <= last && !job_stopped(job); tier++)
        load_tier(request, tier, &tiers[tier], job);
    Latest *latest = mem_alloc(RULE_COUNT, sizeof *latest);
    size_t count = job_stopped(job) ? 0 : pick_rows(tiers, only_fired, latest);
    Sheet sheet;
    sheet_init(&sheet, VERDICT_COLUMNS, VERDICT_COLUMN_COUNT, job);
    for (size_t i = 0; i < count; i++)
        copy_row(&sheet, &latest[i]);
    free(latest);
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        frame_free(&tiers[tier]);
    return sheet_finish(&sheet, only_fired ? "finding" : "rule");
}

static Table *open_findings(const TableRequest *request, Job *job) {
    Tier last = 0;
    while (last < TIER_JOB && !text_equal(strchr(FINDINGS_UP_TO[last], '@') + 1, request->argument))
        last++;
    if (request->argument && last == TIER_JOB) {
        job_set_error(job, ERROR_UNKNOWN_TABLE, "no table \"findings@%s\": there are %s and %s",
                      request->argument, FINDINGS_UP_TO[TIER_KERNELS], FINDINGS_UP_TO[TIER_TRACE]);
        return NULL;
    }
    Table *verdicts = gather(request, last, true, job);
    if (!verdicts)
        return NULL;
    Projection *columns = mem_alloc(VERDICT_COLUMN_COUNT, sizeof *columns);
    size_t count = 0;
    for (size_t i = 0; i < VERDICT_COLUMN_COUNT; i++)
        if (!text_equal(VERDICT_COLUMNS[i].name, "status"))
            columns[count++].spec.name = VERDICT_COLUMNS[i].name;
    Table *findings = table_project(verdicts, columns, count);
    free(columns);
    return findings;
}

static Table *open_checks(const TableRequest *request, Job *job) {
    static const Projection COLUMNS[] = {
        {.spec.name = "rule"},
        {.spec.name = "status"},
        {{"reason", "Reason", UNIT_TEXT, 0,
          "What was measured; or the input that it needs, and how to record that", NULL},
         "evidence"}};
    Table *verdicts = gather(request, TIER_JOB, false, job);
    return verdicts ? table_project(verdicts, COLUMNS, COUNT_OF(COLUMNS)) : NULL;
}

static char *origin_in_rules(const TableRequest *request, Job *job) {
    (void)request;
    (void)job;
    return mem_text("the other tables");
}

/* It is opened through a finding, and so is in no list. */
static char *no_origin(const TableRequest *request, Job *job) {
    (void)request;
    (void)job;
    return NULL;
}

void findings_register(Profiles *profiles, Catalog *catalog) {
    enum { OF_RULES = TABLE_TAKES_STEPS | TABLE_UNAUDITED };
    static const Tier TIERS[] = {TIER_KERNELS, TIER_TRACE, TIER_JOB};
#define VERDICTS(table, tier)                                                       \
    {                                                                               \
        .name = (table), .flags = OF_RULES | TABLE_INTERNAL, .open = verdicts_open, \
        .origin = origin_in_rules, .detail = &TIERS[tier]                           \
    }
    static const TableKind KINDS[] = {
        {.name = "findings",
         .help = "What is wrong, by the time at stake (an estimate)",
         .flags = OF_RULES | TABLE_TAKES_ARGUMENT,
         .open = open_findings,
         .origin = origin_in_rules},
        {.name = "checks",
         .help = "Each rule: fired, passed or not checked, and why",
         .flags = OF_RULES,
         .open = open_checks,
         .origin = origin_in_rules},
        {.name = EVIDENCE_TABLE,
         .help = "As evidence@RULE: the rows behind a finding, where `stake` is not null",
         .flags = OF_RULES | TABLE_TAKES_ARGUMENT,
         .open = evidence_open,
         .origin = no_origin,
         .columns = &EVIDENCE_STAKE,
         .column_count = 1},
        VERDICTS("kernel_verdicts", TIER_KERNELS),
        VERDICTS("trace_verdicts", TIER_TRACE),
        VERDICTS("job_verdicts", TIER_JOB),
    };
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), profiles);
}
