#include "analyse/overview/headline.h"

#include <math.h>
#include <stdlib.h>

#include "analyse/kernels/peaks.h"
#include "model/tables/kernels.h"
#include "query/aggregate.h"
#include "table/builder.h"

enum { OF_KERNELS = 0, OF_MATMULS = 6, OF_DEVICE = 11, OF_SPLIT = 14, COLUMN_COUNT = 17 };

static const ColumnSpec COLUMNS[COLUMN_COUNT] = {
    [OF_KERNELS] = {.name = "kernels", .unit = UNIT_COUNT},
    {.name = "kernel_time", .unit = UNIT_DURATION},
    {.name = "no_kernels", .unit = UNIT_TEXT},
    {.name = "host_only", .unit = UNIT_COUNT},
    {.name = "caveat", .unit = UNIT_TEXT},
    /* Some are internal, so that a summary without them raises no notice. */
    {.name = "stepless", .unit = UNIT_COUNT, .flags = COLUMN_INTERNAL},
    [OF_MATMULS] = {.name = "matmuls", .unit = UNIT_COUNT},
    {.name = "matmul_tflops", .unit = UNIT_MEASURE},
    {.name = "matmul_mfu", .unit = UNIT_MEASURE},
    {.name = "step_mfu", .unit = UNIT_MEASURE, .flags = COLUMN_INTERNAL},
    {.name = "mfu_coverage", .unit = UNIT_MEASURE, .flags = COLUMN_INTERNAL},
    [OF_DEVICE] = {.name = "device", .unit = UNIT_TEXT, .flags = COLUMN_INTERNAL},
    {.name = "peak_tflops", .unit = UNIT_MEASURE, .flags = COLUMN_INTERNAL},
    {.name = "peak_bandwidth", .unit = UNIT_MEASURE, .flags = COLUMN_INTERNAL},
    [OF_SPLIT] = {.name = "split_pattern", .unit = UNIT_TEXT},
    {.name = "split_count", .unit = UNIT_COUNT},
    {.name = "split_period", .unit = UNIT_COUNT},
};

/* None where no kernel has a step. */
static int64_t count_stepless(const Column *steps) {
    int64_t count = 0;
    for (size_t row = 0; steps && steps->range.has_nulls && !column_is_all_null(steps) && row < steps->rows;
         row++)
        count += column_key(steps, row) == KEY_NULL;
    return count;
}

/* Also loads what the scene, the steps and the types need, so that the file is read once. */
static void count_kernels(Sheet *sheet, const TableRequest *request, Job *job) {
    const Profile *profile = requested_profile(request);
    Job part = job_part(job);
    Frame kernels = {0};
    int64_t time = KEY_NULL;
    if (profile->format->flat && !catalog_offers(request->catalog, "kernels", profile->number, job))
        job_set_error(&part, ERROR_NO_DATA,
                      "No single kernel executions are recorded; `opscope tables` lists the summaries");
    else if (catalog_load(request->catalog, "kernels", request->scope,
                          "step op_name op_type task_type task_start_time task_duration " WRITTEN_MODEL_ID,
                          &kernels, &part))
        aggregate_total(frame_column(&kernels, "task_duration"), &(Rows){kernels.rows, NULL}, &time, job);
    else if (part.error != ERROR_NO_DATA)
        job_pass_up(&part);
    bool loaded = part.error == ERROR_NONE;
    char *caveat = profile_caveat(profile);
    sheet_key(sheet, loaded ? (int64_t)kernels.rows : 0);
    sheet_key(sheet, time);
    sheet_text(sheet, loaded ? NULL : part.message);
    sheet_key(sheet, loaded && kernels.rows == 0 && profile_trace_source(profile));
    sheet_text(sheet, caveat);
    sheet_key(sheet, loaded ? count_stepless(frame_column(&kernels, "step")) : 0);
    free(caveat);
    frame_free(&kernels);
    job_free(&part);
}

static void sheet_real(Sheet *sheet, double value) {
    sheet->builders[sheet->next].encoding = (Encoding){STORE_REAL, 0, NULL};
    sheet_key(sheet, isnan(value) ? KEY_NULL : key_from_real(value));
}

static void rate_matmuls(Sheet *sheet, const TableRequest *request, Job *job) {
    MatmulRate rate;
    matmul_rate(request->catalog, request->scope, &rate, job);
    sheet_key(sheet, (int64_t)rate.count);
    sheet_real(sheet, rate.tflops);
    sheet_real(sheet, rate.mfu);
    sheet_real(sheet, rate.step_mfu);
    sheet_real(sheet, rate.coverage);
}

static void rate_device(Sheet *sheet, const TableRequest *request, Job *job) {
    Job part = job_part(job);
    DevicePeaks device = peaks_in_catalog(requested_profile(request), &part).device;
    if (part.error != ERROR_NONE && part.error != ERROR_NO_DATA && part.error != ERROR_LIMIT)
        job_pass_up(&part);
    job_free(&part);
    sheet_text(sheet, device.name);
    sheet_real(sheet, device.tflops[PRECISION_16_BIT]);
    sheet_real(sheet, device.bandwidth);
}

static void suggest_split(Sheet *sheet, const TableRequest *request, Job *job) {
    SplitSuggestion split = {0};
    if (!scope_is_narrowed(request->scope))
        split = split_suggest(request->catalog, request->scope.profile, job);
    sheet_text(sheet, split.pattern);
    sheet_key(sheet, (int64_t)split.count);
    sheet_key(sheet, (int64_t)split.period);
    free(split.pattern);
}

/* Each group of columns is worked out only when one of them is asked for. */
static bool load_headline(void *request, Frame *frame, Job *job) {
    static const struct {
        size_t first, end;
        void (*fill)(Sheet *sheet, const TableRequest *request, Job *job);
    } GROUPS[] = {{OF_KERNELS, OF_MATMULS, count_kernels},
                  {OF_MATMULS, OF_DEVICE, rate_matmuls},
                  {OF_DEVICE, OF_SPLIT, rate_device},
                  {OF_SPLIT, COLUMN_COUNT, suggest_split}};
    Sheet sheet;
    sheet_init(&sheet, COLUMNS, COLUMN_COUNT, job);
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        bool wanted = false;
        for (size_t column = GROUPS[i].first; column < GROUPS[i].end; column++)
            wanted |= frame_lacks(frame, column) && !job_stopped(job);
        if (wanted)
            GROUPS[i].fill(&sheet, request, job);
        for (size_t column = GROUPS[i].first; !wanted && column < GROUPS[i].end; column++)
            sheet_key(&sheet, KEY_NULL);
    }
    Table *row = sheet_finish(&sheet, "row");
    bool loaded = row && frame_fill_from(frame, row, job);
    table_release(row);
    return loaded;
}

static Table *open_headline(const TableRequest *request, Job *job) {
    (void)job;
    static const TableSource SOURCE = {load_headline, free, .forwards = false};
    Schema schema = {0};
    schema_add_all(&schema, COLUMNS, COLUMN_COUNT);
    return table_new(schema, "row", &SOURCE, mem_copy(request, 1, sizeof *request));
}

static char *origin_of_headline(const TableRequest *request, Job *job) {
    (void)request, (void)job;
    return mem_text("kernels");
}

void headline_register(Profiles *profiles, Catalog *catalog) {
    static const TableKind KIND = {.name = HEADLINE_TABLE,
                                   .flags = TABLE_INTERNAL | TABLE_TAKES_STEPS,
                                   .open = open_headline,
                                   .origin = origin_of_headline,
                                   .columns = COLUMNS,
                                   .column_count = COLUMN_COUNT};
    catalog_register(catalog, &KIND, 1, profiles);
}

bool headline_load(Catalog *catalog, Scope scope, const char *columns, Frame *row, Job *job) {
    return catalog_load(catalog, HEADLINE_TABLE, scope, columns, row, job) &&
           (row->rows == 1 || job_fail(job, ERROR_INPUT, "%s: its summary has %zu rows of " HEADLINE_TABLE,
                                       catalog_profile_name(catalog, scope.profile), row->rows));
}

static size_t count_in(const Frame *row, const char *column) {
    return (size_t)MAX(frame_key(row, column, 0), 0);
}

bool headline_matmuls(Catalog *catalog, Scope scope, MatmulRate *rate, Job *job) {
    Job part = job_part(job);
    Frame row;
    *rate = NO_MATMUL_RATE;
    if (headline_load(catalog, scope, "matmuls matmul_tflops matmul_mfu step_mfu mfu_coverage", &row, &part))
        *rate = (MatmulRate){count_in(&row, "matmuls"), cell_value(frame_column(&row, "matmul_tflops"), 0),
                             cell_value(frame_column(&row, "matmul_mfu"), 0),
                             cell_value(frame_column(&row, "step_mfu"), 0),
                             cell_value(frame_column(&row, "mfu_coverage"), 0)};
    else if (part.error != ERROR_NO_DATA)
        job_pass_up(&part);
    frame_free(&row);
    job_free(&part);
    return !job_stopped(job);
}

DeviceLine headline_device(Catalog *catalog, Scope scope, Job *job) {
    Job part = job_part(job);
    Frame row;
    DeviceLine device = {0};
    if (headline_load(catalog, scope_whole(scope.profile), "device peak_tflops peak_bandwidth", &row, &part))
        device = (DeviceLine){mem_text(frame_text(&row, "device", 0)),
                              fmax(cell_value(frame_column(&row, "peak_tflops"), 0), 0),
                              fmax(cell_value(frame_column(&row, "peak_bandwidth"), 0), 0)};
    frame_free(&row);
    job_free_probe(&part);
    return device;
}

SplitSuggestion headline_split(Catalog *catalog, size_t profile, Job *job) {
    Job part = job_part(job);
    Frame row;
    SplitSuggestion split = {0};
    if (headline_load(catalog, scope_whole(profile), "split_pattern split_count split_period", &row, &part))
        split = (SplitSuggestion){mem_text(frame_text(&row, "split_pattern", 0)),
                                  count_in(&row, "split_count"), count_in(&row, "split_period")};
    frame_free(&row);
    job_free_probe(&part);
    return split;
}
