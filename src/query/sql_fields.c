/* How the columns of a table look in SQL: their names, types and values. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "query/sql_bridge.h"

static bool has_name(const Schema *schema, const char *name) {
    for (size_t i = 0; i < schema->count; i++)
        if (strcasecmp(schema->columns[i].name, name) == 0)
            return true;
    return false;
}

void sql_schema_add(Schema *schema, ColumnSpec spec) {
    char *name = mem_text(spec.name);
    for (size_t number = 2; has_name(schema, name); number++) {
        mem_replace(&name, mem_format("%s_%zu", spec.name, number));
        spec.title = spec.alias = NULL;
    }
    spec.name = name;
    schema_add(schema, spec);
    free(name);
}

static void add_field(SqlTable *table, size_t column, bool raw, bool only_if_named) {
    ColumnSpec spec = *frame_spec(&table->frame, column);
    char *name = mem_format(raw ? "%s_ns" : "%s", spec.name);
    spec.name = name;
    if (raw && spec.unit == UNIT_DURATION)
        spec = (ColumnSpec){name,      NULL, UNIT_COUNT, COLUMN_ON_REQUEST | (spec.flags & COLUMN_NO_SUM),
                            spec.help, NULL};
    else if (raw)
        spec = (ColumnSpec){name, NULL, UNIT_ID, spec.flags & COLUMN_ON_REQUEST, spec.help, spec.alias};
    if (!only_if_named || table->schema.count == 0 || sql_find_word(table->sql, name) >= 0) {
        size_t count = table->schema.count;
        ARRAY_APPEND(table->fields, count, (SqlField){column, raw, false});
        sql_schema_add(&table->schema, spec);
    }
    free(name);
}

/* Twins come last, so that a column which has the name of one keeps it. */
static void add_fields(SqlTable *table, bool only_if_named) {
    const Frame *frame = &table->frame;
    for (int twins = 0; twins < 2; twins++) {
        for (size_t i = 0; i < frame_width(frame); i++) {
            const ColumnSpec *spec = frame_spec(frame, i);
            if (!(spec->flags & COLUMN_INTERNAL) && (!twins || spec->unit == UNIT_DURATION))
                add_field(table, i, twins || spec->unit == UNIT_TIMESTAMP, only_if_named);
        }
    }
}

static bool is_real(Unit unit) {
    return unit == UNIT_DURATION || unit == UNIT_RATIO || unit == UNIT_PERCENT || unit == UNIT_MICROSECONDS ||
           unit == UNIT_MILLISECONDS;
}

/* A measure may turn out to be text. BLOB is the affinity that converts nothing, so "007" stays as it is. */
static const char *affinity_of(Unit unit) {
    return unit == UNIT_TEXT ? "TEXT" : unit == UNIT_MEASURE ? "BLOB" : is_real(unit) ? "REAL" : "INTEGER";
}

/* A type reads as REAL_3_5, for field 5 of table 3. SQLite hands it on to a result column that is just that
 * field, also in builds without column metadata. */
static char *declaration(const SqlTable *table) {
    Buffer text = {0};
    for (size_t i = 0; i < table->schema.count; i++) {
        const ColumnSpec *spec = &table->schema.columns[i];
        buffer_add(&text, i == 0 ? "CREATE TABLE x(\"" : ", \"");
        for (const char *at = spec->name; *at; at++)
            buffer_repeat(&text, (char[]){*at, '\0'}, *at == '"' ? 2 : 1);
        buffer_format(&text, "\" %s_%td_%zu%s", affinity_of(spec->unit), table - table->sql->tables, i,
                      spec->flags & COLUMN_ON_REQUEST ? " HIDDEN" : "");
    }
    buffer_add(&text, ")");
    return buffer_take(&text);
}

const ColumnSpec *sql_field_declared_as(const Sql *sql, const char *type) {
    char *numbers = type ? strchr(type, '_') : NULL;
    if (!numbers)
        return NULL;
    size_t table = strtoul(numbers + 1, &numbers, 10);
    size_t field = *numbers ? strtoul(numbers + 1, NULL, 10) : SIZE_MAX;
    bool known = table < sql->table_count && field < sql->tables[table].schema.count;
    return known ? &sql->tables[table].schema.columns[field] : NULL;
}

char *sql_fields_open(SqlTable *table) {
    const Sql *sql = table->sql;
    if (table->frame.table)
        return declaration(table);
    Table *source = catalog_open(sql->catalog, table->name, sql->scope, sql->job);
    if (!source)
        return NULL;
    frame_init(&table->frame, source);
    table_release(source);
    add_fields(table, false);
    int limit = sqlite3_limit(sql->connection, SQLITE_LIMIT_COLUMN, -1);
    if (table->schema.count > (size_t)limit) {
        job_warn(sql->job, NULL, "%s is over SQLite's limit of %d columns, so * leaves out those not named",
                 table->name, limit);
        schema_free(&table->schema);
        add_fields(table, true);
    }
    return declaration(table);
}

void sql_field_want(SqlTable *table, int field) {
    if (field != ROWID_FIELD)
        table->frame.wanted[table->fields[field].column] = true;
}

static Column *number_rows(size_t rows, Job *job) {
    Column *column = column_new(unit_encoding(UNIT_ID), (KeyRange){1, (int64_t)rows, false}, rows, job);
    for (size_t row = 0; column && row < rows; row++)
        column_write(column, row, &(int64_t){(int64_t)row + 1}, 1);
    return column;
}

Column *sql_field_column(SqlTable *table, int field) {
    Job *job = table->sql->job;
    if (field == ROWID_FIELD)
        return table->rowids ? table->rowids : (table->rowids = number_rows(table->frame.rows, job));
    size_t column = table->fields[field].column;
    sql_field_want(table, field);
    bool loaded = !frame_lacks(&table->frame, column) || frame_load(&table->frame, job);
    return loaded ? table->frame.columns[column] : NULL;
}

static int type_of(const SqlTable *table, int field, const Column *column) {
    if (column_is_text(column))
        return SQLITE_TEXT;
    bool whole = field == ROWID_FIELD ||
                 (column->encoding.storage == STORE_FIXED &&
                  column->encoding.decimals == (table->fields[field].raw ? TIME_DECIMALS : 0) &&
                  !is_real(table->schema.columns[field].unit));
    return whole ? SQLITE_INTEGER : SQLITE_FLOAT;
}

/* A time is stored in nanoseconds, unless another profile has a column of its name that is no time. */
static double real_of(const SqlField *field, const Column *column, int64_t key) {
    return column_value(column, key) * (field->raw ? (double)POWERS_OF_TEN[TIME_DECIMALS] : 1);
}

SqlValue sql_field_value(const SqlTable *table, int field, size_t row) {
    if (field == ROWID_FIELD)
        return (SqlValue){SQLITE_INTEGER, .integer = (int64_t)row + 1};
    const Column *column = table->frame.columns[table->fields[field].column];
    int64_t key = column_key(column, row);
    int type = key == KEY_NULL ? SQLITE_NULL : type_of(table, field, column);
    return (SqlValue){type, key, type == SQLITE_FLOAT ? real_of(&table->fields[field], column, key) : 0,
                      type == SQLITE_TEXT ? dict_text(column->encoding.dict, key).bytes : NULL};
}

/* A division rounds correctly when both its operands are exact. */
static void fill_reals(SqlBlock *block, const SqlField *field, const Column *column) {
    int decimals = column->encoding.decimals;
    bool divides = column->encoding.storage == STORE_FIXED && !field->raw && decimals >= 0 &&
                   decimals <= NUMBER_MAX_DECIMALS && column->range.min > -EXACT_IN_A_DOUBLE &&
                   column->range.max < EXACT_IN_A_DOUBLE;
    double divisor = divides ? (double)POWERS_OF_TEN[decimals] : 1;
    for (size_t i = 0; divides && i < block->count; i++)
        block->reals[i] = (double)block->keys[i] / divisor;
    for (size_t i = 0; !divides && i < block->count; i++)
        block->reals[i] = block->keys[i] == KEY_NULL ? 0 : real_of(field, column, block->keys[i]);
}

bool sql_field_read(SqlTable *table, int field, const Rows *rows, size_t first, SqlBlock *block) {
    const Column *column = sql_field_column(table, field);
    if (!column)
        return false;
    block->first = first;
    block->count = column_read(column, &(Rows){MIN(rows->count, first + SQL_BLOCK_ROWS), rows->index}, first,
                               block->keys);
    block->type = type_of(table, field, column);
    block->texts = column->encoding.dict;
    if (block->type == SQLITE_FLOAT)
        fill_reals(block, &table->fields[field], column);
    return true;
}
