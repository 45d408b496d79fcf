#include "opscope/table/catalog.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "opscope/base/budget.h"
#include "opscope/base/parallel.h"
#include "opscope/table/compose.h"

/* One profile's table of one kind, kept once opened. */
typedef struct {
    pthread_mutex_t opening;
    Table *table;
} Slot;

typedef struct {
    const TableKind *kind;
    void *context;
    Slot *slots; /* by profile */
} Entry;

struct Catalog {
    Entry *entries;
    size_t entry_count;
    Strings profiles;
    int64_t *ranks;
};

Catalog *catalog_new(void) {
    budget_on_pressure(table_drop_unused);
    return mem_alloc(1, sizeof(Catalog));
}

void catalog_free(Catalog *catalog) {
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->entry_count; i++) {
        for (size_t profile = 0; profile < catalog->profiles.count; profile++) {
            table_release(catalog->entries[i].slots[profile].table);
            pthread_mutex_destroy(&catalog->entries[i].slots[profile].opening);
        }
        free(catalog->entries[i].slots);
    }
    strings_free(&catalog->profiles);
    free(catalog->ranks);
    free(catalog->entries);
    free(catalog);
}

void catalog_add_profile(Catalog *catalog, const char *name, int64_t rank) {
    size_t count = catalog->profiles.count;
    ARRAY_APPEND(catalog->ranks, count, rank);
    strings_add(&catalog->profiles, name);
}

void catalog_register(Catalog *catalog, const TableKind *kinds, size_t count, void *context) {
    for (size_t i = 0; i < count; i++) {
        Entry entry = {&kinds[i], context, mem_alloc(catalog->profiles.count, sizeof(Slot))};
        for (size_t profile = 0; profile < catalog->profiles.count; profile++)
            pthread_mutex_init(&entry.slots[profile].opening, NULL);
        ARRAY_APPEND(catalog->entries, catalog->entry_count, entry);
    }
}

size_t catalog_profile_count(const Catalog *catalog) {
    return catalog->profiles.count;
}

const char *catalog_profile_name(const Catalog *catalog, size_t profile) {
    return catalog->profiles.items[profile];
}

size_t catalog_kind_count(const Catalog *catalog) {
    return catalog->entry_count;
}

const TableKind *catalog_kind_at(const Catalog *catalog, size_t index) {
    return catalog->entries[index].kind;
}

static const Entry *find_entry(const Catalog *catalog, const char *name) {
    for (size_t i = 0; name && i < catalog->entry_count; i++) {
        const TableKind *kind = catalog->entries[i].kind;
        if (kind->flags & TABLE_TAKES_ARGUMENT ? slice_is((Slice){name, strcspn(name, "@")}, kind->name)
                                               : text_equal(kind->name, name))
            return &catalog->entries[i];
    }
    return NULL;
}

const TableKind *catalog_kind(const Catalog *catalog, const char *name) {
    const Entry *entry = find_entry(catalog, name);
    return entry ? entry->kind : NULL;
}

static TableRequest request_for(Catalog *catalog, const Entry *entry, Scope scope) {
    return (TableRequest){catalog, entry->kind, entry->context, scope, NULL, NULL};
}

char *catalog_origin(Catalog *catalog, const char *name, size_t profile, Job *job) {
    const Entry *entry = find_entry(catalog, name);
    if (!entry)
        return NULL;
    TableRequest request = request_for(catalog, entry, scope_whole(profile));
    return (*entry->kind->origin)(&request, job);
}

bool catalog_offers(Catalog *catalog, const char *name, size_t profile, Job *job) {
    char *origin = catalog_origin(catalog, name, profile, job);
    bool offered = origin != NULL;
    free(origin);
    return offered;
}

static const Entry *require_entry(const Catalog *catalog, const char *name, unsigned hidden, Job *job) {
    const Entry *entry = find_entry(catalog, name);
    if (entry && !(entry->kind->flags & hidden))
        return entry;
    const char *nearest = "";
    for (size_t i = 0; i < catalog->entry_count; i++) {
        const TableKind *kind = catalog->entries[i].kind;
        if (!(kind->flags & hidden) &&
            (!*nearest || text_distance(name, kind->name) < text_distance(name, nearest)))
            nearest = kind->name;
    }
    job_set_error(job, ERROR_UNKNOWN_TABLE, "no table \"%s\": did you mean %s? `opscope tables` lists them",
                  name, nearest);
    return NULL;
}

static Table *open_kept(Catalog *catalog, const Entry *entry, size_t profile, Job *job) {
    Slot *slot = &entry->slots[profile];
    if (!job_lock(job, &slot->opening))
        return NULL;
    TableRequest request = request_for(catalog, entry, scope_whole(profile));
    if (!slot->table)
        slot->table = entry->kind->open(&request, job);
    Table *table = slot->table ? table_hold(slot->table) : NULL;
    pthread_mutex_unlock(&slot->opening);
    return table;
}

static Table *narrow_to_steps(Table *table, StepRange steps, const char *profile, Job *job) {
    Frame frame;
    Rows rows = {0};
    bool loaded = frame_open(&frame, table, "step", job) && BUDGET_RESERVE(rows.index, 0, job);
    const Column *step = frame_column(&frame, "step");
    for (size_t row = 0; loaded && row < frame.rows; row++) {
        int64_t key = column_key(step, row);
        if (key >= steps.first && key <= steps.last &&
            (loaded = BUDGET_RESERVE(rows.index, rows.count + 1, job)))
            rows.index[rows.count++] = (uint32_t)row;
    }
    if (loaded && rows.count == 0) {
        char *text = step_range_text(steps);
        notices_add(job->notices, (Notice){.severity = SEVERITY_WARNING, .file = profile},
                    "there is no %s in step %s%s", table->noun, text,
                    column_is_all_null(step) ? ": the profile marks no steps" : "");
        free(text);
    }
    frame_free(&frame);
    if (!loaded)
        rows_free(&rows);
    return loaded ? table_subset(table, rows) : NULL;
}

static Table *open_part(Catalog *catalog, const char *name, Scope scope, const Condition *condition,
                        Job *job) {
    const Entry *entry = require_entry(catalog, name, 0, job);
    if (!entry)
        return NULL;
    unsigned flags = entry->kind->flags;
    TableRequest request = request_for(catalog, entry, scope);
    request.condition = entry->kind->keys ? condition : NULL;
    request.argument = (flags & TABLE_TAKES_ARGUMENT) && strchr(name, '@') ? strchr(name, '@') + 1 : NULL;
    if ((flags & TABLE_OF_JOB) || request.argument || ((flags & TABLE_TAKES_STEPS) && scope.steps.narrowed))
        return (*entry->kind->open)(&request, job);
    Table *whole =
        request.condition ? entry->kind->open(&request, job) : open_kept(catalog, entry, scope.profile, job);
    if (!whole || !scope.steps.narrowed || schema_find(&whole->schema, "step") < 0)
        return whole;
    Table *narrowed = narrow_to_steps(whole, scope.steps, catalog->profiles.items[scope.profile], job);
    table_release(whole);
    return narrowed;
}

Table *catalog_open_part(Catalog *catalog, const char *name, Scope scope, Job *job) {
    return open_part(catalog, name, scope, NULL, job);
}

bool catalog_load(Catalog *catalog, const char *name, Scope scope, const char *columns, Frame *frame,
                  Job *job) {
    *frame = (Frame){0};
    Table *table = catalog_open_part(catalog, name, scope, job);
    bool loaded = table && frame_open(frame, table, columns, job);
    table_release(table);
    return loaded;
}

typedef struct {
    Catalog *catalog;
    const char *name;
    Scope scope;
    size_t first;
    Table **tables;
    Job *jobs;
    const Condition *condition;
} Opening;

static bool open_profile(void *context, size_t item, size_t worker) {
    (void)worker;
    const Opening *opening = context;
    Job *job = &opening->jobs[item];
    Scope scope = scope_for(opening->scope, opening->first + item);
    opening->tables[item] = open_part(opening->catalog, opening->name, scope, opening->condition, job);
    return opening->tables[item] || failure_is_local(job) || job_pass_up(job);
}

static Table *unite(const Opening *opening, size_t count) {
    const Catalog *catalog = opening->catalog;
    UnionPart *parts = mem_alloc(count, sizeof *parts);
    size_t opened = 0;
    for (size_t i = 0; i < count; i++) {
        size_t profile = opening->first + i;
        if (opening->tables[i])
            parts[opened++] =
                (UnionPart){opening->tables[i], catalog->profiles.items[profile], catalog->ranks[profile]};
    }
    for (size_t i = 0; i < count && opened > 0; i++)
        if (!opening->tables[i])
            job_to_notice(&opening->jobs[i], catalog->profiles.items[opening->first + i], "left out");
    Table *table = opened > 0 ? table_union(parts, opened, count > 1) : NULL;
    if (!table)
        job_pass_up(&opening->jobs[0]);
    free(parts);
    return table;
}

Table *catalog_open(Catalog *catalog, const char *name, Scope scope, Job *job) {
    return catalog_open_with(catalog, name, scope, NULL, job);
}

Table *catalog_open_with(Catalog *catalog, const char *name, Scope scope, const Condition *condition,
                         Job *job) {
    const Entry *entry = require_entry(catalog, name, TABLE_INTERNAL, job);
    if (!entry || (entry->kind->flags & TABLE_OF_JOB))
        return entry ? open_part(catalog, name, scope, condition, job) : NULL;

    bool all = scope.profile == ALL_PROFILES;
    size_t count = all ? catalog->profiles.count : 1;
    Opening opening = {catalog,
                       name,
                       scope,
                       all ? 0 : scope.profile,
                       mem_alloc(count, sizeof(Table *)),
                       mem_alloc(count, sizeof(Job)),
                       condition};
    for (size_t i = 0; i < count; i++)
        job_init_part(&opening.jobs[i], job);
    Table *table = parallel_run(count, open_profile, &opening, job) ? unite(&opening, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        table_release(opening.tables[i]);
        job_free(&opening.jobs[i]);
    }
    free(opening.tables);
    free(opening.jobs);
    return table;
}

bool scope_equal(Scope a, Scope b) {
    return a.profile == b.profile && a.steps.narrowed == b.steps.narrowed && a.steps.first == b.steps.first &&
           a.steps.last == b.steps.last && a.window.narrowed == b.window.narrowed &&
           a.window.start == b.window.start && a.window.end == b.window.end;
}

bool step_range_parse(const char *text, StepRange *steps, Job *job) {
    const char *dots = strstr(text, "..");
    char *first = mem_text_part(text, dots ? (size_t)(dots - text) : strlen(text));
    *steps = (StepRange){.narrowed = true};
    bool valid = number_parse_integer(first, &steps->first) &&
                 number_parse_integer(dots ? dots + 2 : first, &steps->last) && steps->first <= steps->last;
    free(first);
    return valid ||
           job_fail(job, ERROR_USAGE, "\"%s\" is not a step: give a number, or a range such as 3..7", text);
}

char *step_range_text(StepRange steps) {
    if (steps.first == steps.last)
        return mem_format("%" PRId64, steps.first);
    return mem_format("%" PRId64 "..%" PRId64, steps.first, steps.last);
}
