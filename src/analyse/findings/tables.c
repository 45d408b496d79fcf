/* The `findings` and `checks` tables, put together from each tier's verdicts. */
#include <stdlib.h>
#include <string.h>

#include "analyse/findings/findings.h"
#include "analyse/findings/outlook.h"
#include "analyse/graph/store.h"
#include "analyse/ranks/ranking.h"
#include "base/parallel.h"
#include "model/profile/trace_cache.h"
#include "table/builder.h"
#include "table/compose.h"

const char *const VERDICT_TABLES[TIER_COUNT] = {"kernel_verdicts", "trace_verdicts", "job_verdicts"};
const char *const FINDINGS_UP_TO[TIER_COUNT] = {"findings@kernels", "findings@trace", "findings@job"};

/* A rule's row in the last tier that checked it. */
typedef struct {
    const Frame *frame;
    size_t row, rule;
    int64_t elsewhere; /* the profile that it blames, when that is another; else KEY_NULL */
    Saving replayed;
} Latest;

static const Saving NOT_REPLAYED = {KEY_NULL, KEY_NULL};

static int64_t stake_of(const Latest *latest) {
    return latest->replayed.time != KEY_NULL ? latest->replayed.time
                                             : frame_key(latest->frame, "time_at_stake", latest->row);
}

static int by_stake(const void *left, const void *right) {
    const Latest *a = left, *b = right;
    int64_t first = stake_of(a), second = stake_of(b);
    if (first != second)
        return (first < second) - (first > second);
    return a->rule != b->rule ? (a->rule > b->rule) - (a->rule < b->rule)
                              : (a->elsewhere > b->elsewhere) - (a->elsewhere < b->elsewhere);
}

static bool has_status(const Frame *frame, size_t row, const char *status) {
    return text_equal(frame_text(frame, "status", row), status);
}

/* Fills `latest`, and returns how many there are. */
static size_t pick_rows(const Frame *tiers, Vendor vendor, bool only_fired, Latest *latest) {
    for (const Frame *frame = tiers; frame < tiers + TIER_COUNT; frame++) {
        for (size_t row = 0; row < frame->rows; row++) {
            size_t rule = rule_place(frame_text(frame, "rule", row));
            if (rule < RULE_COUNT && !(latest[rule].frame && has_status(frame, row, "not_checked")))
                latest[rule] = (Latest){frame, row, rule, KEY_NULL, NOT_REPLAYED};
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (latest[i].frame && (has_status(latest[i].frame, latest[i].row, "fired") ||
                                (!only_fired && rule_applies(RULES[i], vendor))))
            latest[count++] = latest[i];
    return count;
}

static const char *text_cell(const Latest *latest, const char *column) {
    Saving replayed = latest->replayed;
    if (text_equal(column, "basis") && has_status(latest->frame, latest->row, "fired"))
        return replayed.time != KEY_NULL ? BASIS_REPLAY : BASIS_ESTIMATE;
    return text_equal(column, "severity") && replayed.time != KEY_NULL
               ? stake_severity(replayed.time, replayed.period)
               : frame_text(latest->frame, column, latest->row);
}

static int64_t key_cell(const Latest *latest, const char *column) {
    if (text_equal(column, "time_at_stake"))
        return stake_of(latest);
    if (text_equal(column, "estimate"))
        return frame_key(latest->frame, "time_at_stake", latest->row);
    if (text_equal(column, "share") && latest->replayed.time != KEY_NULL)
        return percent_key(latest->replayed.time, latest->replayed.period);
    return text_equal(column, "other_profile") && latest->elsewhere != KEY_NULL
               ? latest->elsewhere
               : frame_key(latest->frame, column, latest->row);
}

static void add_row(Sheet *sheet, const Latest *latest) {
    for (const ColumnSpec *spec = VERDICT_COLUMNS; spec < VERDICT_COLUMNS + VERDICT_COLUMN_COUNT; spec++) {
        if (spec->unit == UNIT_TEXT)
            sheet_text(sheet, text_cell(latest, spec->name));
        else
            sheet_key(sheet, key_cell(latest, spec->name));
    }
}

void verdict_copy(Sheet *sheet, const Frame *verdicts, size_t row) {
    add_row(sheet, &(Latest){verdicts, row, 0, KEY_NULL, NOT_REPLAYED});
}

static void load_tier(Catalog *catalog, Scope scope, Tier tier, Frame *frame, Job *job) {
    Table *table = catalog_open_part(catalog, VERDICT_TABLES[tier], scope, job);
    if (!table)
        return;
    frame_init(frame, table);
    frame_want_all_but(frame, 0);
    frame_load(frame, job);
    table_release(table);
}

/* The job's verdicts in the other profiles that its rules blame. */
typedef struct {
    size_t *profiles;
    Frame *verdicts;
    size_t count;
} Blamed;

static Blamed load_blamed(const TableRequest *request, Job *job) {
    Blamed blamed = {0};
    if (rank_is_alone(requested_profile(request)) || request->scope.window.narrowed)
        return blamed;
    const Ranking *ranking = ranking_get(request->catalog, request->scope.steps, job);
    if (ranking)
        blamed.profiles = ranking_blamed_profiles(ranking, &blamed.count);
    blamed.verdicts = mem_alloc(blamed.count, sizeof *blamed.verdicts);
    for (size_t i = 0; i < blamed.count && !job_stopped(job); i++)
        if (blamed.profiles[i] != request->scope.profile)
            load_tier(request->catalog, scope_for(request->scope, blamed.profiles[i]), TIER_JOB,
                      &blamed.verdicts[i], job);
    ranking_release(ranking);
    return blamed;
}

/* Adds at most RULE_COUNT for each profile, and returns how many. */
static size_t pick_blamed_rows(const Blamed *blamed, Latest *latest) {
    size_t count = 0;
    for (size_t i = 0; i < blamed->count; i++) {
        const Frame *frame = &blamed->verdicts[i];
        for (size_t row = 0; row < frame->rows; row++)
            if (has_status(frame, row, "fired"))
                latest[count++] = (Latest){frame, row, rule_place(frame_text(frame, "rule", row)),
                                           (int64_t)blamed->profiles[i], NOT_REPLAYED};
    }
    return count;
}

static void blamed_free(Blamed *blamed) {
    for (size_t i = 0; i < blamed->count; i++)
        frame_free(&blamed->verdicts[i]);
    free(blamed->verdicts);
    free(blamed->profiles);
}

typedef enum { EVERY_RULE, FIRED, FIRED_IN_JOB } Choice;

static void take_savings(const TableRequest *request, Latest *latest, size_t count, Job *job) {
    Savings savings = {request->catalog, .scope = request->scope};
    for (size_t i = 0; i < count && !job_stopped(job); i++)
        latest[i].replayed = savings_find(
            &savings, frame_text(latest[i].frame, "rule", latest[i].row),
            latest[i].elsewhere != KEY_NULL ? (size_t)latest[i].elsewhere : request->scope.profile, job);
    savings_free(&savings);
}

typedef struct {
    const TableRequest *request;
    Tier last;
    Frame *tiers;
    Job *job;
} Checking;

static void load_tiers(const Checking *checking) {
    for (Tier tier = 0;
         tier <= checking->last && tier < COUNT_OF(VERDICT_TABLES) && !job_stopped(checking->job); tier++)
        load_tier(checking->request->catalog, checking->request->scope, tier, &checking->tiers[tier],
                  checking->job);
}

/* The plan tells of a graph's notices, and builds again one that fails here. */
static bool check_or_build(void *context, size_t item) {
    const Checking *checking = context;
    if (item == 0) {
        load_tiers(checking);
        return true;
    }
    Job quiet = job_part(checking->job);
    quiet.notices = notices_new();
    graph_release(graph_acquire(requested_profile(checking->request), &quiet));
    notices_free(quiet.notices);
    job_free(&quiet);
    return true;
}

/* The plan's graph needs nothing of the rules, so it is built beside them. The files that both need are read
 * before, by all threads; the rules tell of a fault in them. */
static void load_tiers_and_graph(Checking *checking) {
    Profile *profile = requested_profile(checking->request);
    const Source *source = profile_trace_source(profile);
    Job part = job_part(checking->job);
    Subject subject;
    bool loaded = subject_load(&subject, profile, checking->request->scope, TIER_KERNELS, &part);
    subject_free(&subject);
    if (loaded && source)
        trace_release(trace_acquire(source, &part));
    bool builds = !job_stopped(&part) && graph_is_offered(profile, &part);
    job_free(&part);
    parallel_run(builds ? 2 : 1, check_or_build, checking, checking->job);
}

static void check_rules(const TableRequest *request, Tier last, bool replays, Frame *tiers, Job *job) {
    const Profile *profile = requested_profile(request);
    Checking checking = {request, last, tiers, job};
    if (replays && rank_is_alone(profile) && !profile->summary && !scope_is_narrowed(request->scope) &&
        !catalog_keeps(request->catalog, VERDICT_TABLES[TIER_TRACE], profile->number))
        load_tiers_and_graph(&checking);
    else
        load_tiers(&checking);
}

bool findings_check_ahead(Catalog *catalog, Scope scope, Job *job) {
    TableRequest request = {catalog, .context = catalog_context(catalog, "findings"), .scope = scope};
    Frame tiers[TIER_COUNT] = {0};
    check_rules(&request, TIER_TRACE, true, tiers, job);
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        frame_free(&tiers[tier]);
    return !job_stopped(job);
}

static Table *gather(const TableRequest *request, Tier last, Choice choice, bool replays, Job *job) {
    const Profile *profile = requested_profile(request);
    Frame tiers[TIER_COUNT] = {0};
    check_rules(request, last, replays, tiers, job);
    Blamed blamed = choice == FIRED_IN_JOB && !job_stopped(job) ? load_blamed(request, job) : (Blamed){0};
    Latest *latest = mem_alloc((1 + blamed.count) * RULE_COUNT, sizeof *latest);
    size_t count =
        job_stopped(job) ? 0 : pick_rows(tiers, profile_vendor(profile), choice != EVERY_RULE, latest);
    count += job_stopped(job) ? 0 : pick_blamed_rows(&blamed, latest + count);
    if (replays)
        take_savings(request, latest, count, job);
    if (choice != EVERY_RULE)
        qsort(latest, count, sizeof *latest, by_stake);
    Sheet sheet;
    sheet_init(&sheet, VERDICT_COLUMNS, VERDICT_COLUMN_COUNT, job);
    for (size_t i = 0; i < count; i++)
        add_row(&sheet, &latest[i]);
    free(latest);
    blamed_free(&blamed);
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        frame_free(&tiers[tier]);
    return sheet_finish(&sheet, choice == EVERY_RULE ? "rule" : "finding");
}

Table *findings_estimated(Catalog *catalog, Scope scope, Tier last, Job *job) {
    TableRequest request = {catalog, .context = catalog_context(catalog, "findings"), .scope = scope};
    return gather(&request, last, last == TIER_JOB ? FIRED_IN_JOB : FIRED, false, job);
}

static Table *open_findings(const TableRequest *request, Job *job) {
    Tier last = request->argument ? 0 : TIER_JOB;
    while (request->argument && last < TIER_COUNT &&
           !text_equal(strchr(FINDINGS_UP_TO[last], '@') + 1, request->argument))
        last++;
    if (last == TIER_COUNT) {
        job_set_error(job, ERROR_UNKNOWN_TABLE, "no table \"findings@%s\": there are %s, %s and %s",
                      request->argument, FINDINGS_UP_TO[TIER_KERNELS], FINDINGS_UP_TO[TIER_TRACE],
                      FINDINGS_UP_TO[TIER_JOB]);
        return NULL;
    }
    Table *verdicts = gather(request, last, request->argument && last == TIER_JOB ? FIRED_IN_JOB : FIRED,
                             last == TIER_JOB, job);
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
    Table *verdicts = gather(request, TIER_JOB, EVERY_RULE, false, job);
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
         .help = "What is wrong, by what its fix alone would save",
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
        {.name = ACTIVITY_TABLE,
         .flags = OF_RULES | TABLE_INTERNAL,
         .open = activity_open,
         .origin = origin_in_rules},
        VERDICTS("kernel_verdicts", TIER_KERNELS),
        VERDICTS("trace_verdicts", TIER_TRACE),
        VERDICTS("job_verdicts", TIER_JOB),
    };
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), profiles);
}
