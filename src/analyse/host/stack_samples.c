#include "analyse/graph/account.h"
#include "analyse/host/stacks.h"
#include "analyse/memory/live.h"
#include "table/builder.h"
#include "table/compose.h"

static bool has_device_work(Catalog *catalog, Scope scope, Job *job) {
    Frame frame;
    /* With the step, a database is read whole at once, as the stacks will need it. */
    bool has = frame_take(&frame, catalog_open(catalog, "kernels", scope_whole(scope.profile), job),
                          "step op_name task_duration task_start_time stream_id task_id", job) &&
               frame.rows > 0;
    frame_free(&frame);
    return has;
}

static bool weighs_host(Catalog *catalog, const SampleRequest *request, Job *job) {
    size_t profile = request->scope.profile == ALL_PROFILES ? 0 : request->scope.profile;
    if (request->weight != WEIGHT_AUTOMATIC && request->weight != WEIGHT_COUNT)
        return request->weight == WEIGHT_HOST;
    if (has_device_work(catalog, request->scope, job) || job_stopped(job) ||
        !catalog_offers(catalog, "host_steps", profile, job))
        return false;
    job_inform(job, catalog_profile_name(catalog, profile),
               "there is no device work, so stacks are weighed by the host's operators");
    return true;
}

static bool weighs_bytes(Catalog *catalog, const SampleRequest *request) {
    const Profiles *profiles = catalog_context(catalog, "kernels");
    size_t profile = request->scope.profile == ALL_PROFILES ? 0 : request->scope.profile;
    return request->weight == WEIGHT_BYTES ||
           (profiles->items[profile]->format->of_memory &&
            (request->weight == WEIGHT_AUTOMATIC || request->weight == WEIGHT_COUNT));
}

bool samples_load(Samples *samples, Catalog *catalog, const SampleRequest *request, Job *job) {
    bool of_bytes = weighs_bytes(catalog, request), on_host = !of_bytes && weighs_host(catalog, request, job);
    *samples = (Samples){.table = on_host ? "host_calls" : "kernels",
                         .key = request->by_layer ? "layer" : "stack_id",
                         .path = request->by_layer ? "layer" : "stack",
                         .leaf = request->by_layer ? (on_host ? "op_name" : "op_type")
                                 : on_host         ? NULL
                                                   : "op_name"};
    if (request->weight == WEIGHT_CRITICAL)
        *samples = (Samples){.table = CRITICAL_PATH_TABLE,
                             .key = "stack",
                             .path = "stack",
                             .leaf = "name",
                             .has_causes = true};
    const char *path = samples->path;
    if (of_bytes)
        *samples = (Samples){.table = LIVE_BLOCKS_TABLE, .key = path, .path = path, .of_bytes = true};
    samples->amount = of_bytes ? "size" : "total_time";
    /* In the order of their keys, neighbours share most of their frames. */
    Query query = {.where = request->where ? strings_copy(request->where) : (Strings){0},
                   .sort = mem_text(samples->key),
                   .ascending = true};
    const char *const keys[] = {"profile", samples->key,
                                samples->has_causes ? "cause"
                                : of_bytes          ? "source"
                                                    : path,
                                samples->leaf};
    for (size_t i = 0; i < COUNT_OF(keys) && keys[i]; i++) {
        strings_add(&query.group, keys[i]);
        strings_add(&query.columns, keys[i]);
    }
    bool with_classes = request->with_classes && text_equal(samples->table, "kernels");
    for (size_t i = 0; with_classes && i < (request->by_layer ? 1U : 2U); i++) {
        strings_add(&query.group, i == 0 ? "class" : "op_type");
        strings_add(&query.columns, i == 0 ? "class" : "op_type");
    }
    strings_add(&query.columns, "count");
    strings_add(&query.columns, samples->amount);
    if (of_bytes)
        strings_add(&query.where, "size > 0");
    NumberText blocks = live_blocks_name(request->sample);
    Table *table = job_stopped(job)
                       ? NULL
                       : catalog_open(catalog, of_bytes ? blocks.text : samples->table, request->scope, job);
    if (table && schema_find(&table->schema, samples->path) < 0)
        job_set_error(
            job, ERROR_NO_DATA,
            "the host's stacks come from trace_view.json or the profiler's database, and there is neither");
    else if (table)
        query_run(table, &query, &samples->groups, job);
    table_release(table);
    query_free(&query);
    return !job_stopped(job);
}

Cause samples_class(const Samples *samples, size_t row) {
    return cause_named(frame_text(&samples->groups.frame, samples->has_causes ? "cause" : "class", row));
}

static void add_leaf(const Samples *samples, size_t row, Buffer *path) {
    const char *leaf = samples->leaf ? frame_text(&samples->groups.frame, samples->leaf, row) : NULL;
    Cause cause = cause_named(frame_text(&samples->groups.frame, "cause", row));
    bool is_kernel = !samples->has_causes || (cause < CLASS_COUNT && leaf);
    /* The host's stack ends in its own name, and a gap's name is that of what follows it. */
    if (samples->leaf && (is_kernel || (leaf && cause <= CAUSE_BUBBLE)))
        stack_add_frame(path, slice_of(leaf && slice_trim(slice_of(leaf)).length > 0 ? leaf : "(no name)"));
    if (is_kernel)
        return;
    buffer_separate(path, ";");
    buffer_format(path, "[%s]", frame_text(&samples->groups.frame, "cause", row));
}

void samples_add_path(const Samples *samples, size_t row, Buffer *path) {
    Buffer scratch = {0};
    const char *frames = column_spell(frame_column(&samples->groups.frame, samples->path), row, &scratch);
    const char *source = samples->of_bytes ? frame_text(&samples->groups.frame, "source", row) : NULL;
    frames = !frames && source && *source == '(' ? source : frames;
    buffer_separate(path, ";");
    buffer_add(path, frames ? frames : samples->has_causes ? NO_STACK : NO_LAYER);
    buffer_free(&scratch);
    add_leaf(samples, row, path);
}

Table *samples_fold(const Samples *samples, Weight weight, bool several, Job *job) {
    static const ColumnSpec COLUMNS[] = {
        {"stack", "Stack", UNIT_TEXT, 0, "Frames, outermost first, with ; between them", NULL},
        {"weight", "Weight", UNIT_COUNT, 0, "Nanoseconds, bytes or a count", NULL},
    };
    const Frame *groups = &samples->groups.frame;
    Sheet sheet;
    Buffer path = {0};
    sheet_init(&sheet, COLUMNS, COUNT_OF(COLUMNS), job);
    /* Without a profile in front, a line goes on from its stack, which then need not be spelled out. */
    const Column *stacks = frame_column(groups, samples->path);
    const Dict *stems = stacks->encoding.dict;
    Dict *beyond = !several && stems && dict_is_for_paths(stems) ? dict_new_beyond(stems, job) : NULL;
    dict_release(sheet.builders[0].encoding.dict);
    sheet.builders[0].encoding.dict = beyond ? beyond : dict_new_for_paths();
    for (size_t i = 0; i < samples->groups.rows.count; i++) {
        size_t row = rows_at(&samples->groups.rows, i);
        buffer_truncate(&path, 0);
        if (beyond && column_key(stacks, row) != KEY_NULL) {
            add_leaf(samples, row, &path);
            sheet_key(&sheet, dict_intern_beyond(beyond, stems, column_key(stacks, row),
                                                 slice_of(buffer_text(&path)), job));
        } else {
            if (several)
                stack_add_frame(&path, slice_of(frame_text(groups, "profile", row)));
            samples_add_path(samples, row, &path);
            sheet_text(&sheet, buffer_text(&path));
        }
        int64_t amount = frame_key(groups, weight == WEIGHT_COUNT ? "count" : samples->amount, row);
        sheet_key(&sheet, MAX(amount, 0));
    }
    buffer_free(&path);
    /* Names that differ only in what a path cannot hold end up as one line. */
    Table *lines = sheet_finish(&sheet, "stack"), *folded = NULL;
    Query merge = {.group = {(char *[]){(char[]){"stack"}}, 1}, .sort = (char[]){"stack"}, .ascending = true};
    Result merged = {0};
    if (lines && query_run(lines, &merge, &merged, job)) {
        const Projection columns[] = {{COLUMNS[0], NULL}, {COLUMNS[1], NULL}};
        folded = table_project(table_subset(merged.frame.table, merged.rows), columns, COUNT_OF(columns));
        merged.rows = (Rows){0};
    }
    result_free(&merged);
    table_release(lines);
    return folded;
}
