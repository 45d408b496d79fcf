/* The kernel table of a SQLite export: the trace's columns, then the tensor descriptions, then the counters
 * pivoted into columns under the names that the CSV has. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/budget.h"
#include "formats/ascend/export/db_runs.h"
#include "formats/ascend/export/export_db.h"
#include "formats/ascend/export/providers.h"
#include "model/tables/kernels.h"
#include "model/tables/trace_tables.h"
#include "read/database_keys.h"
#include "read/input.h"
#include "table/builder.h"
#include "table/compose.h"
#include "table/concat.h"

/* The metrics are those of the first rows; every kernel of a capture has the same. */
enum { COUNTER_ROWS_SURVEYED = 100000, MOST_COUNTERS = 2000 };

static const struct {
    const char *name, *written;
} DESCRIPTIONS[] = {
    {"op_state", "opState"},
    {"mix_block_dim", "mixBlockNum|mixBlockDim"},
    {"hf32_eligible", "hf32Eligible"},
    {"input_data_types", "inputDataTypes"},
    {"input_formats", "inputFormats"},
    {"output_shapes", "outputShapes"},
    {"output_data_types", "outputDataTypes"},
    {"output_formats", "outputFormats"},
};

typedef struct {
    const Database *database;
    Frame *frame;
    DbStrings strings;
    DbRuns runs;
    int64_t **values; /* by column, then place; NULL for those not wanted */
    uint32_t **given; /* by column, then task: its values without a time. NULL unless some task is replayed */
} Load;

static const char *counter_column(const char *written) {
    return text_equal(written, "aic_total_time")   ? "aicore_time"
           : text_equal(written, "aiv_total_time") ? "aiv_time"
                                                   : written;
}

static void fill_runs(const Load *load, size_t column, size_t task, int64_t key) {
    for (uint32_t place = load->runs.firsts[task]; place < load->runs.firsts[task + 1]; place++)
        load->values[column][place] = key;
}

static void read_descriptions(const Load *load) {
    Buffer columns = {0};
    buffer_add(&columns, "globalTaskId");
    for (size_t i = 0; i < COUNT_OF(DESCRIPTIONS); i++)
        buffer_format(&columns, ",%s", DESCRIPTIONS[i].written);
    EACH_KEY_ROW (load->database, "COMPUTE_TASK_INFO", columns.data) {
        uint32_t task = id_map_get(&load->runs.tasks, row[0]);
        for (size_t i = 0; task != NO_INDEX && i < COUNT_OF(DESCRIPTIONS); i++) {
            uint32_t code = db_string_of(&load->strings, row[i + 1]);
            if (load->values[i])
                load->values[i][load->runs.firsts[task]] = frame_spec(load->frame, i)->unit != UNIT_TEXT
                                                               ? row[i + 1]
                                                           : code == NO_INDEX ? KEY_NULL
                                                                              : (int64_t)code;
        }
    }
    for (size_t i = 0; i < COUNT_OF(DESCRIPTIONS); i++)
        for (size_t task = 0; load->values[i] && task < load->runs.tasks.size; task++)
            fill_runs(load, i, task, load->values[i][load->runs.firsts[task]]);
    buffer_free(&columns);
}

/* Times are in nanoseconds here. Measures are kept as the doubles that they are. */
static int64_t counter_key(double value, Unit unit) {
    double scaled = value * (unit == UNIT_RATIO || unit == UNIT_PERCENT
                                 ? (double)POWERS_OF_TEN[unit_encoding(unit).decimals]
                                 : 1);
    if (!(scaled > (double)-NUMBER_LIMIT && scaled < (double)NUMBER_LIMIT))
        return KEY_NULL;
    return unit == UNIT_MEASURE ? key_from_real(value) : (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
}

/* A replayed task has a value for each run. The newest exporters say when it was read, which is as the run
 * ends; before them, only the order tells. */
static uint32_t place_of_value(const Load *load, size_t column, uint32_t task, int64_t time) {
    uint32_t count = db_run_count(&load->runs, task), first = load->runs.firsts[task];
    if (count == 1)
        return first;
    if (time > 0)
        return db_run_at(&load->runs, task, time);
    uint32_t turn = load->given[column][task]++;
    return turn < count ? first + turn : NO_INDEX;
}

static void drop_unpaired_values(const Load *load) {
    uint64_t dropped = 0;
    for (size_t column = 0; column < frame_width(load->frame); column++) {
        uint64_t runs = 0;
        for (size_t task = 0; load->given[column] && task < load->runs.tasks.size; task++) {
            if (load->given[column][task] == 0 ||
                load->given[column][task] == db_run_count(&load->runs, task))
                continue;
            fill_runs(load, column, task, KEY_NULL);
            runs += db_run_count(&load->runs, task);
        }
        dropped = MAX(dropped, runs);
    }
    job_warn_of(load->database->job, dropped, load->database->path,
                "a graph's kernel has no counters: TASK_PMU_INFO does not hold one value for each replay, "
                "nor say which replay a value is of");
}

static void read_counters(const Load *load) {
    IdMap columns = {0};
    enum { VALUE, TASK, NAME, TIME };
    KeyScan *scan = key_scan_new(load->database, "TASK_PMU_INFO", "value, globalTaskId, name, timestampNs");
    key_scan_real(scan, VALUE);
    for (const int64_t *row; (row = key_scan_next(scan));) {
        uint32_t task = id_map_get(&load->runs.tasks, row[TASK]),
                 name = db_string_of(&load->strings, row[NAME]);
        uint32_t column = id_map_get(&columns, name);
        if (column == NO_INDEX && name != NO_INDEX) {
            ptrdiff_t found = schema_find(&load->frame->table->schema,
                                          counter_column(dict_text(load->strings.texts, name).bytes));
            column = id_map_offer(&columns, name,
                                  found >= (ptrdiff_t)COUNT_OF(DESCRIPTIONS) ? (uint32_t)found : NO_INDEX,
                                  load->database->job);
        }
        uint32_t place = task != NO_INDEX && column != NO_INDEX && load->values[column]
                             ? place_of_value(load, column, task, row[TIME])
                             : NO_INDEX;
        if (place != NO_INDEX && row[VALUE] != KEY_NULL)
            load->values[column][place] =
                counter_key(key_to_real(row[VALUE]), frame_spec(load->frame, column)->unit);
    }
    id_map_free(&columns);
    drop_unpaired_values(load);
}

static Column *finish_column(const Load *load, size_t column, size_t rows, Job *job) {
    Unit unit = frame_spec(load->frame, column)->unit;
    Encoding encoding = unit == UNIT_MEASURE ? (Encoding){STORE_REAL, 0, NULL} : unit_encoding(unit);
    encoding.dict = unit == UNIT_TEXT ? load->strings.texts : NULL;
    Builder builder;
    builder_init(&builder, encoding, job);
    for (size_t row = 0; row < rows; row++) {
        uint32_t place = load->runs.places[row];
        builder_add_key(&builder, place == NO_INDEX ? KEY_NULL : load->values[column][place]);
    }
    Column *keys = builder_finish(&builder), *compact = keys ? column_compact(keys, job) : NULL;
    column_release(keys);
    return compact;
}

static void pivot(Load *load, size_t rows, Job *job) {
    Frame *frame = load->frame;
    size_t tasks = load->runs.tasks.size, places = load->runs.firsts[tasks];
    bool wanted[2] = {false, false}; /* descriptions, counters */
    for (size_t i = 0; i < frame_width(frame); i++) {
        if (!frame_lacks(frame, i))
            continue;
        bool is_counter = i >= COUNT_OF(DESCRIPTIONS);
        load->values[i] = budget_alloc(places, sizeof(int64_t), job);
        load->given[i] = is_counter && places > tasks ? budget_zeroed(tasks, sizeof(uint32_t), job) : NULL;
        for (size_t place = 0; load->values[i] && place < places; place++)
            load->values[i][place] = KEY_NULL;
        wanted[is_counter] = true;
    }
    if (wanted[0] && !job_stopped(job))
        read_descriptions(load);
    if (wanted[1] && !job_stopped(job))
        read_counters(load);
    for (size_t i = 0; i < frame_width(frame); i++) {
        if (load->values[i] && !job_stopped(job))
            frame->columns[i] = finish_column(load, i, rows, job);
        budget_free(load->values[i]);
        budget_free(load->given[i]);
    }
}

static bool load_extras(void *state, Frame *frame, Job *job) {
    const Input *input = state;
    Frame kernels;
    Database database = {0};
    Dict *texts = dict_new();
    Load load = {&database, frame, .values = mem_alloc(frame_width(frame), sizeof(int64_t *)),
                 .given = mem_alloc(frame_width(frame), sizeof(uint32_t *))};
    if (frame_open(&kernels, frame->table->base, TASK_RECORD " task_start_time", job) &&
        input_read(input, 0, NULL, 0, job) && database_open(&database, input->path, job) &&
        db_strings_read(&load.strings, &database, texts) &&
        db_runs_list(&load.runs, frame_column(&kernels, TASK_RECORD),
                     frame_column(&kernels, "task_start_time"), job))
        pivot(&load, kernels.rows, job);
    database_close(&database);
    id_map_free(&load.strings.codes);
    db_runs_free(&load.runs);
    free(load.given);
    free(load.values);
    dict_release(texts);
    frame_free(&kernels);
    return !job_stopped(job);
}

static void release_extras(void *input) {
    input_free(input);
    free(input);
}

static void add_counter_column(Schema *schema, const Database *database, int64_t metric) {
    sqlite3_stmt *row = database_query(database, "SELECT value FROM STRING_IDS WHERE id = %" PRId64, metric);
    while (database_next(database, row)) {
        ColumnSpec spec = kernel_column_spec(counter_column(database_text(row, 0).bytes));
        spec.unit =
            spec.unit == UNIT_MEASURE && text_ends_with(spec.name, "_time") ? UNIT_DURATION : spec.unit;
        if (*spec.name && spec.unit != UNIT_TEXT && schema_find(schema, spec.name) < 0)
            schema_add(schema, spec);
    }
}

static void add_counter_columns(Schema *schema, const Database *database) {
    if (!database_has(database, "TASK_PMU_INFO", "name"))
        return;
    IdMap seen = {0};
    KeyScan *scan = key_scan_new(database, "TASK_PMU_INFO", "name");
    const int64_t *metric;
    for (size_t rows = 0; (metric = key_scan_next(scan)); rows++) {
        if (rows == COUNTER_ROWS_SURVEYED || seen.size == MOST_COUNTERS) {
            key_scan_free(scan);
            break;
        }
        if (id_map_get(&seen, *metric) == NO_INDEX && id_map_offer(&seen, *metric, 0, database->job) == 0)
            add_counter_column(schema, database, *metric);
    }
    id_map_free(&seen);
}

Table *export_db_open(Profile *profile, const Source *source, const char *table, Job *job) {
    static const TableSource LOADER = {load_extras, release_extras, .forwards = false};
    const char *path = source->files.items[0];
    if (!export_db_recognise(path, true, job))
        return NULL;
    if (!text_equal(table, "kernels"))
        return trace_table_open(profile, source, table, job);
    Input *input = mem_alloc(1, sizeof *input);
    Table *traced = trace_written_table(profile, source, table);
    Schema schema = {0};
    for (size_t i = 0; i < COUNT_OF(DESCRIPTIONS); i++)
        schema_add(&schema, kernel_column_spec(DESCRIPTIONS[i].name));
    Database database = {0};
    if (input_open(input, path, job) && database_open(&database, path, job))
        add_counter_columns(&schema, &database);
    database_close(&database);
    Table *written = table_beside(traced, table_over(table_hold(traced), schema, &LOADER, input));
    if (!job_stopped(job))
        return kernels_from(written, profile, (KernelRules){.file = path});
    table_release(written);
    return NULL;
}
