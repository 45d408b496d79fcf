/* Makes a table of a statement's rows. SQL types each cell and a table each column, so a column starts as
 * integers, and turns into reals or text when a cell needs that to keep its value. */
#include <math.h>
#include <stdlib.h>

#include "base/budget.h"
#include "query/sql_bridge.h"
#include "table/builder.h"
#include "table/concat.h"

enum {
    PIECE_ROWS = 1 << 15, /* packed this often, so that a long result never takes 8 bytes a cell */
    MOST_DECIMALS = 9,
};

typedef struct {
    const Sql *sql;
    const char *name;
    const ColumnSpec *field; /* that the column repeats; NULL for an expression */
    Builder builder;         /* of the piece at hand */
    Column **pieces;
    size_t piece_count;
    bool has_reals, has_long_integers;
    Buffer scratch;
} Collector;

static void add_number_as_text(Builder *texts, Storage from, int64_t key) {
    NumberText number =
        from == STORE_REAL ? number_format_real(key_to_real(key)) : number_format(key, 0, 0, false);
    builder_add_text(texts, number.text);
}

/* Makes the piece at hand fit for a cell of that storage. Earlier pieces follow when they are joined. */
static void widen(Collector *collector, Storage storage) {
    Builder *narrow = &collector->builder, wide;
    if (collector->has_reals && collector->has_long_integers)
        storage = STORE_TEXT;
    if (storage <= narrow->encoding.storage)
        return;
    builder_init(&wide, (Encoding){storage, 0, NULL}, narrow->job);
    for (size_t i = 0; i < narrow->count; i++) {
        int64_t key = narrow->keys[i];
        if (key == KEY_NULL || storage == STORE_REAL)
            builder_add_key(&wide, key == KEY_NULL ? key : key_from_real((double)key));
        else
            add_number_as_text(&wide, narrow->encoding.storage, key);
    }
    budget_free(narrow->keys);
    *narrow = wide;
}

static void add_number(Collector *collector, Storage from, int64_t key) {
    Builder *builder = &collector->builder;
    collector->has_reals |= from == STORE_REAL;
    collector->has_long_integers |=
        from == STORE_FIXED && (key > EXACT_IN_A_DOUBLE || key < -EXACT_IN_A_DOUBLE);
    /* The least integer is the key that stands for null. */
    widen(collector, key == KEY_NULL ? STORE_TEXT : from);
    if (builder->encoding.storage == STORE_TEXT)
        add_number_as_text(builder, from, key);
    else
        builder_add_key(builder, builder->encoding.storage == from ? key : key_from_real((double)key));
}

/* A blob becomes hexadecimal digits. */
static void add_text(Collector *collector, sqlite3_value *value) {
    bool is_blob = sqlite3_value_type(value) == SQLITE_BLOB;
    const unsigned char *bytes = is_blob ? sqlite3_value_blob(value) : sqlite3_value_text(value);
    size_t length = bytes ? (size_t)sqlite3_value_bytes(value) : 0;
    Buffer *text = &collector->scratch;
    buffer_truncate(text, 0);
    for (size_t i = 0; is_blob && i < length; i++)
        buffer_format(text, "%02X", bytes[i]);
    if (!is_blob && bytes)
        text_add_valid(text, (Slice){(const char *)bytes, length});
    widen(collector, STORE_TEXT);
    builder_add_text(&collector->builder, buffer_text(text));
}

static void add_cell(Collector *collector, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
        add_number(collector, STORE_FIXED, sqlite3_value_int64(value));
    } else if (type == SQLITE_FLOAT && isfinite(sqlite3_value_double(value))) {
        add_number(collector, STORE_REAL, key_from_real(sqlite3_value_double(value)));
    } else if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        add_text(collector, value);
    } else {
        if (type == SQLITE_FLOAT)
            job_warn(collector->sql->job, NULL, "%s is infinite in some rows, which are shown as missing",
                     collector->name);
        builder_add_key(&collector->builder, KEY_NULL);
    }
}

/* Whether a key of so many decimals reads back as the same double. */
static bool scale_exactly(int64_t real, int decimals, int64_t *key) {
    double value = key_to_real(real), scale = (double)POWERS_OF_TEN[decimals], scaled = value * scale;
    if (!(scaled > (double)-EXACT_IN_A_DOUBLE && scaled < (double)EXACT_IN_A_DOUBLE))
        return false;
    *key = (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
    return (double)*key / scale == value;
}

/* Reals that are short decimals, as all that come straight from a table, become scaled integers again. */
static void restore_decimals(Builder *builder, int decimals) {
    for (; decimals <= MOST_DECIMALS; decimals++) {
        size_t exact = 0;
        for (int64_t key; exact < builder->count; exact++)
            if (builder->keys[exact] != KEY_NULL && !scale_exactly(builder->keys[exact], decimals, &key))
                break;
        if (exact < builder->count)
            continue;
        for (size_t i = 0; i < builder->count; i++)
            if (builder->keys[i] != KEY_NULL)
                scale_exactly(builder->keys[i], decimals, &builder->keys[i]);
        builder->encoding = (Encoding){STORE_FIXED, decimals, NULL};
        return;
    }
}

static void start_piece(Collector *collector, Storage storage) {
    builder_init(&collector->builder, (Encoding){storage, 0, NULL}, collector->sql->job);
}

/* Returns the storage that the next piece starts with. */
static Storage end_piece(Collector *collector) {
    Storage storage = collector->builder.encoding.storage;
    bool is_duration = collector->field && collector->field->unit == UNIT_DURATION;
    if (storage == STORE_REAL)
        restore_decimals(&collector->builder, is_duration ? TIME_DECIMALS : 0);
    Column *piece = builder_finish(&collector->builder);
    if (piece)
        ARRAY_APPEND(collector->pieces, collector->piece_count, piece);
    return storage;
}

/* A field keeps its unit and description, unless a compound SELECT has mixed other values into it. */
static ColumnSpec describe(const Collector *collector, const Column *column) {
    const ColumnSpec *field = collector->field;
    Encoding encoding = column->encoding;
    bool is_text = column_is_text(column);
    if (field && (field->unit == UNIT_DURATION
                      ? encoding.storage == STORE_FIXED && encoding.decimals == TIME_DECIMALS
                      : field->unit == UNIT_MEASURE || (field->unit == UNIT_TEXT) == is_text)) {
        ColumnSpec spec = *field;
        spec.flags &= COLUMN_COST | COLUMN_COARSE | COLUMN_NO_SUM | COLUMN_LABEL;
        if (!text_equal(spec.name, collector->name))
            spec.title = spec.alias = NULL;
        spec.name = collector->name;
        return spec;
    }
    return (ColumnSpec){.name = collector->name,
                        .unit = is_text                ? UNIT_TEXT
                                : collector->has_reals ? UNIT_MEASURE
                                                       : UNIT_COUNT,
                        .flags = is_text ? COLUMN_LABEL : COLUMN_INEXACT,
                        .help = "Computed by the statement"};
}

/* Frees the collectors. */
static Table *finish(Collector *collectors, size_t width, Job *job) {
    Schema schema = {0};
    Column **columns = mem_alloc(width, sizeof *columns);
    for (size_t i = 0; i < width; i++) {
        Collector *collector = &collectors[i];
        end_piece(collector);
        if (!job_stopped(job) &&
            (columns[i] = column_concat(collector->pieces, collector->piece_count, NULL, job)))
            sql_schema_add(&schema, describe(collector, columns[i]));
        for (size_t piece = 0; piece < collector->piece_count; piece++)
            column_release(collector->pieces[piece]);
        free(collector->pieces);
        buffer_free(&collector->scratch);
    }
    Table *table = table_from_columns(schema, "row", columns);
    free(columns);
    free(collectors);
    if (!job_stopped(job))
        return table;
    table_release(table);
    return NULL;
}

Table *sql_collect(const Sql *sql, sqlite3_stmt *statement) {
    int width = sqlite3_column_count(statement), status = SQLITE_DONE;
    Collector *collectors = mem_alloc((size_t)width, sizeof *collectors);
    /* Copies: SQLite's own last only until it prepares the statement again, which a step may do. */
    Strings names = {0};
    for (int i = 0; i < width; i++) {
        const char *name = sqlite3_column_name(statement, i);
        const ColumnSpec *field = sql_field_declared_as(sql, sqlite3_column_decltype(statement, i));
        strings_add(&names, name && *name ? name : "column");
        collectors[i] = (Collector){.sql = sql, .name = names.items[i], .field = field};
        Unit unit = field ? field->unit : UNIT_COUNT;
        start_piece(&collectors[i], unit == UNIT_TEXT       ? STORE_TEXT
                                    : unit == UNIT_DURATION ? STORE_REAL
                                                            : STORE_FIXED);
    }
    for (size_t row = 1; !job_stopped(sql->job) && (status = sqlite3_step(statement)) == SQLITE_ROW; row++) {
        for (int i = 0; i < width; i++) {
            add_cell(&collectors[i], sqlite3_column_value(statement, i));
            if (row % PIECE_ROWS == 0)
                start_piece(&collectors[i], end_piece(&collectors[i]));
        }
    }
    if (status != SQLITE_DONE && !job_stopped(sql->job))
        sql_fail(sql);
    Table *table = finish(collectors, (size_t)width, sql->job);
    strings_free(&names);
    return table;
}
