#include "analyse/plan/plan.h"

#include <stdlib.h>

#include "analyse/findings/outlook.h"
#include "analyse/plan/company.h"
#include "base/debug.h"
#include "query/filter.h"
#include "query/sort.h"
#include "table/builder.h"
#include "table/compose.h"

typedef struct {
    Table *table; /* NULL in a free place */
    Notices *notices;
    StepRange steps;
    char *split;
} KeptOutlook;

/* Every profile asks for the job's outlook, and for a summary that of each of its few steps too. */
enum { OUTLOOKS_KEPT = 32 };

typedef struct {
    const Profiles *profiles;
    pthread_mutex_t making;
    KeptOutlook kept[OUTLOOKS_KEPT];
    size_t made;
} PlanStore;

static void forget_outlook(KeptOutlook *kept) {
    table_release(kept->table);
    notices_free(kept->notices);
    free(kept->split);
}

static void store_free(void *state) {
    PlanStore *store = state;
    for (size_t i = 0; i < OUTLOOKS_KEPT; i++)
        forget_outlook(&store->kept[i]);
    pthread_mutex_destroy(&store->making);
    free(store);
}

static Table *empty_outlook(Job *job) {
    Sheet sheet;
    sheet_init(&sheet, OUTLOOK_COLUMNS, COUNT_OF(OUTLOOK_COLUMNS), job);
    return sheet_finish(&sheet, "fix");
}

static Table *open_own_outlook(const TableRequest *request, Job *job) {
    return outlook_make(((const PlanStore *)request->context)->profiles, request->scope, false, job);
}

static bool is_outlook_of(const KeptOutlook *kept, Scope scope, const char *split) {
    return kept->table && scope_equal(scope, (Scope){.steps = kept->steps}) && text_equal(kept->split, split);
}

/* It takes the place of the oldest. */
static const KeptOutlook *keep_outlook(PlanStore *store, Scope scope, const char *split, Job *job) {
    KeptOutlook *kept = &store->kept[store->made++ % OUTLOOKS_KEPT];
    forget_outlook(kept);
    *kept = (KeptOutlook){NULL, notices_new(), scope.steps, mem_text(split)};
    Job part = job_part(job);
    part.notices = kept->notices;
    kept->table = outlook_make(store->profiles, scope, true, &part);
    job_end(&part, false);
    debug_log("made a plan for the job");
    return kept;
}

static Table *open_job_outlook(const TableRequest *request, Job *job) {
    PlanStore *store = request->context;
    const char *split = catalog_split(request->catalog) ? catalog_split(request->catalog) : "";
    if (!profiles_are_job(store->profiles, job))
        return empty_outlook(job);
    if (!job_lock(job, &store->making))
        return NULL;
    Scope scope = {.steps = request->scope.steps};
    const KeptOutlook *kept = NULL;
    for (size_t i = 0; !kept && i < OUTLOOKS_KEPT; i++)
        kept = is_outlook_of(&store->kept[i], scope, split) ? &store->kept[i] : NULL;
    kept = kept ? kept : keep_outlook(store, scope, split, job);
    notices_pass_on(kept->notices, job->notices);
    Table *table = kept->table ? table_hold(kept->table) : NULL;
    pthread_mutex_unlock(&store->making);
    return table;
}

/* NULL, without a failure, where a summary lacks it or was made from other ranks. */
static Table *stored_outlook(const TableRequest *request, const Profile *profile, bool of_job, Job *job) {
    const PlanStore *store = request->context;
    Job part = job_part(job);
    Table *table = catalog_open_part(request->catalog, of_job ? JOB_OUTLOOK : OWN_OUTLOOK,
                                     scope_for(request->scope, profile->number), &part);
    Frame frame = {0};
    if (table && of_job &&
        !(frame_open(&frame, table, "members", &part) && frame.rows > 0 &&
          frame_key(&frame, "members", 0) == outlook_members(store->profiles))) {
        table_release(table);
        table = NULL;
    }
    frame_free(&frame);
    job_free_probe(&part);
    return table;
}

static Table *open_outlook(const TableRequest *request, Job *job) {
    const Profiles *all = ((const PlanStore *)request->context)->profiles;
    const Profile *profile = all->items[request->scope.profile];
    bool of_job = profiles_are_job(all, job);
    Table *stored =
        profile->summary && !job_stopped(job) ? stored_outlook(request, profile, of_job, job) : NULL;
    if (stored || job_stopped(job))
        return stored;
    if (of_job)
        return open_job_outlook(request, job);
    return profile->summary ? open_own_outlook(request, job)
                            : catalog_open_part(request->catalog, OWN_OUTLOOK, request->scope, job);
}

static Table *number_profiles(const Frame *outlook, const Profiles *all, Job *job) {
    static const ColumnSpec COLUMN = {PLAN_PROFILE_COLUMN, NULL, UNIT_ID, COLUMN_INTERNAL, NULL, NULL};
    Sheet sheet;
    sheet_init(&sheet, &COLUMN, 1, job);
    for (size_t row = 0; row < outlook->rows; row++) {
        size_t profile = all->count - 1;
        while (profile > 0 &&
               !text_equal(all->items[profile]->name, frame_text(outlook, "profile_name", row)))
            profile--;
        sheet_key(&sheet, (int64_t)profile);
    }
    return sheet_finish(&sheet, "fix");
}

static Table *entries_of(const TableRequest *request, size_t profile, Job *job) {
    Frame frame;
    Rows rows = {0};
    bool listed = catalog_load(request->catalog, CURRENT_OUTLOOK, scope_for(request->scope, profile),
                               "position profile_name", &frame, job) &&
                  filter_select("position > 0", &frame, &rows, job) &&
                  sort_rows(&rows, frame_column(&frame, "position"), false, job);
    Table *profiles =
        listed ? number_profiles(&frame, ((const PlanStore *)request->context)->profiles, job) : NULL;
    Table *whole = profiles ? table_beside(table_hold(frame.table), profiles) : NULL;
    Table *plan = whole ? table_subset(whole, rows) : NULL;
    if (!plan)
        rows_free(&rows);
    table_release(whole);
    frame_free(&frame);
    return plan;
}

/* Profiles that are no job have a plan each. */
static Table *open_plan(const TableRequest *request, Job *job) {
    const Profiles *all = ((const PlanStore *)request->context)->profiles;
    if (request->scope.window.narrowed) {
        job_set_error(job, ERROR_NO_DATA,
                      "a plan is for whole steps, not for a window: choose them with --step");
        return NULL;
    }
    if (request->scope.profile != ALL_PROFILES || all->count == 1 || profiles_are_job(all, job))
        return entries_of(request, request->scope.profile == ALL_PROFILES ? 0 : request->scope.profile, job);
    UnionPart *parts = mem_alloc(all->count, sizeof *parts);
    for (size_t i = 0; i < all->count && !job_stopped(job); i++)
        parts[i] = (UnionPart){entries_of(request, i, job), all->items[i]->name, all->items[i]->rank};
    Table *plans = job_stopped(job) ? NULL : table_union(parts, all->count, true);
    for (size_t i = 0; i < all->count; i++)
        table_release(parts[i].table);
    free(parts);
    return plans;
}

static char *origin_in_findings(const TableRequest *request, Job *job) {
    (void)request, (void)job;
    return mem_text("findings");
}

void plan_register(Profiles *profiles, Catalog *catalog) {
#define OUTLOOK(table, opener)                                                                              \
    {                                                                                                       \
        .name = (table), .flags = TABLE_INTERNAL | TABLE_TAKES_STEPS | TABLE_UNAUDITED, .open = (opener),   \
        .origin = origin_in_findings, .columns = OUTLOOK_COLUMNS, .column_count = COUNT_OF(OUTLOOK_COLUMNS) \
    }
    static const TableKind KINDS[] = {
        {.name = PLAN_TABLE,
         .help = "The fixes in the best order, and the step after each",
         .flags = TABLE_OF_JOB | TABLE_TAKES_STEPS | TABLE_UNAUDITED,
         .open = open_plan,
         .origin = origin_in_findings,
         .lead = "position title gain predicted +source",
         .columns = OUTLOOK_COLUMNS,
         .column_count = COUNT_OF(OUTLOOK_COLUMNS)},
        OUTLOOK(OWN_OUTLOOK, open_own_outlook),
        OUTLOOK(JOB_OUTLOOK, open_job_outlook),
        OUTLOOK(CURRENT_OUTLOOK, open_outlook),
    };
    PlanStore *store = mem_alloc(1, sizeof *store);
    store->profiles = profiles;
    pthread_mutex_init(&store->making, NULL);
    catalog_own(catalog, store, store_free);
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), store);
}
