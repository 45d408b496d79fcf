/* The internal table `cuts`: where each segment starts, on the device and on the host. */
#include "analyse/time/split.h"

#include <stdlib.h>

#include "base/budget.h"
#include "base/pattern.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"
#include "query/sort.h"
#include "table/builder.h"

#define CUT_COLUMNS "op_name op_type task_start_time"

static const ColumnSpec COLUMNS[] = {{.name = "device_start", .unit = UNIT_TIMESTAMP},
                                     {.name = "host_start", .unit = UNIT_TIMESTAMP}};

static Pattern *compile(const char *source, Job *job) {
    if (*source)
        return pattern_new(source, PATTERN_SMART_CASE, ERROR_USAGE, job);
    job_set_error(job, ERROR_USAGE, "the pattern to split at is empty: give a kernel's name or type");
    return NULL;
}

bool split_check(const char *pattern, Job *job) {
    pattern_free(compile(pattern, job));
    return !job_stopped(job);
}

char *split_pattern_for(const char *text) {
    return pattern_of_literal("^", text, "$");
}

/* A flag for each code of the column's dictionary; from budget_alloc. */
static bool *match_texts(const Column *column, Pattern *pattern, Job *job) {
    size_t count = dict_size(column->encoding.dict);
    bool *matches = budget_alloc(count, sizeof *matches, job);
    for (size_t code = 0; code < count && !job_stopped(job); code++)
        matches[code] = pattern_match_name(pattern, dict_text(column->encoding.dict, (int64_t)code), job);
    return matches;
}

static bool matches_at(const Column *column, const bool *matches, size_t row) {
    int64_t code = column_key(column, row);
    return code != KEY_NULL && matches[code];
}

/* The kernels that start a segment, by start. Of those that start together, the first stands for all. */
static bool find_cutters(const Frame *kernels, const char *source, Rows *rows, Job *job) {
    const Column *names = frame_column(kernels, "op_name"), *types = frame_column(kernels, "op_type"),
                 *starts = frame_column(kernels, "task_start_time");
    Pattern *pattern = compile(source, job);
    bool *by_name = match_texts(names, pattern, job), *by_type = match_texts(types, pattern, job);
    bool found = !job_stopped(job) && BUDGET_RESERVE(rows->index, 0, job);
    for (size_t row = 0; found && row < kernels->rows; row++)
        if ((matches_at(names, by_name, row) || matches_at(types, by_type, row)) &&
            column_key(starts, row) != KEY_NULL &&
            (found = BUDGET_RESERVE(rows->index, rows->count + 1, job)))
            rows->index[rows->count++] = (uint32_t)row;
    budget_free(by_name);
    budget_free(by_type);
    pattern_free(pattern);
    if (!found || !sort_rows(rows, starts, false, job))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (kept == 0 || column_key(starts, rows->index[i]) != column_key(starts, rows->index[kept - 1]))
            rows->index[kept++] = rows->index[i];
    rows->count = kept;
    return true;
}

/* When the host began the operator that launched the task, or else the launch call; KEY_NULL if unknown. */
static int64_t launched_at(const Trace *trace, uint32_t index) {
    if (index == NO_INDEX)
        return KEY_NULL;
    const DeviceTask *task = &trace->tasks[index];
    bool by_operator =
        !task->is_replayed && task->owner != NO_INDEX && trace->spans[task->owner].kind == SPAN_OPERATOR;
    uint32_t span = by_operator ? task->owner : task->launch;
    return span == NO_INDEX ? KEY_NULL : trace->spans[span].start;
}

/* The host runs ahead of the device, so its rows are cut where it launched the kernels. Without `source`,
 * or a launch in it, a cut is where the kernel started. */
static Column *times_of(const Frame *kernels, const Rows *cutters, const Source *source, Job *job) {
    Trace *trace = source ? trace_acquire(source, job) : NULL;
    uint32_t *tasks = trace ? trace_match(trace, kernels, source->files.items[0], job) : NULL;
    const Column *starts = frame_column(kernels, "task_start_time");
    Builder times;
    builder_init(&times, unit_encoding(UNIT_TIMESTAMP), job);
    for (size_t i = 0; i < cutters->count; i++) {
        int64_t launch = tasks ? launched_at(trace, tasks[cutters->index[i]]) : KEY_NULL;
        builder_add_key(&times, launch != KEY_NULL ? launch : column_key(starts, cutters->index[i]));
    }
    /* A launch is no later than those after it, whichever of them are known. */
    for (size_t i = times.count; i-- > 1;)
        times.keys[i - 1] = MIN(times.keys[i - 1], times.keys[i]);
    budget_free(tasks);
    trace_release(trace);
    return builder_finish(&times);
}

static Column *find_cuts(Catalog *catalog, size_t profile, const char *pattern, const Source *source,
                         Job *job) {
    Frame kernels;
    Rows cutters = {0};
    bool found = catalog_load(catalog, "kernels", scope_whole(profile),
                              source ? CUT_COLUMNS " " MATCH_COLUMNS : CUT_COLUMNS, &kernels, job) &&
                 find_cutters(&kernels, pattern, &cutters, job);
    Column *cuts = found ? times_of(&kernels, &cutters, source, job) : NULL;
    rows_free(&cutters);
    frame_free(&kernels);
    return cuts;
}

Column *split_find_cuts(Catalog *catalog, size_t profile, const char *pattern, Job *job) {
    return find_cuts(catalog, profile, pattern, NULL, job);
}

static bool load_cuts(void *state, Frame *frame, Job *job) {
    const Profile *profile = state;
    const char *pattern = catalog_split(profile->catalog);
    for (size_t i = 0; i < COUNT_OF(COLUMNS) && !job_stopped(job); i++) {
        if (!frame_lacks(frame, i))
            continue;
        const Source *source = i > 0 ? profile_trace_source(profile) : NULL;
        frame->columns[i] = find_cuts(profile->catalog, profile->number, pattern, source, job);
        if (frame->columns[i] && frame->columns[i]->rows == 0)
            notices_add(job->notices, (Notice){.severity = SEVERITY_WARNING, .file = profile->name},
                        "no kernel with a start time has a name or type that matches \"%s\", so nothing is "
                        "split: all is step 0",
                        pattern);
    }
    return !job_stopped(job);
}

static void release_nothing(void *state) {
    (void)state;
}

static Table *open_cuts(const TableRequest *request, Job *job) {
    (void)job;
    static const TableSource SOURCE = {load_cuts, release_nothing, .forwards = false};
    Schema schema = {0};
    schema_add_all(&schema, COLUMNS, COUNT_OF(COLUMNS));
    return table_new(schema, "cut", &SOURCE, requested_profile(request));
}

static char *origin_of_cuts(const TableRequest *request, Job *job) {
    return catalog_origin(request->catalog, "kernels", request->scope.profile, job);
}

void split_register(Profiles *profiles, Catalog *catalog) {
    static const TableKind KIND = {
        .name = "cuts", .flags = TABLE_INTERNAL, .open = open_cuts, .origin = origin_of_cuts};
    catalog_register(catalog, &KIND, 1, profiles);
}

void split_apply(Catalog *catalog, const char *pattern) {
    catalog_set_split(catalog, pattern, split_renumber);
}
