/* The virtual tables. Each is eponymous, so SQLite connects it when a statement first names it, and it
 * reads its cells from the loaded columns. */
#include <stdlib.h>

#include "base/budget.h"
#include "query/sql_bridge.h"

enum { LAST_MASK_BIT = 63 };

typedef struct {
    sqlite3_vtab base;
    SqlTable *table;
} Connected;

typedef struct {
    sqlite3_vtab_cursor base;
    SqlTable *table;
    Rows rows, own; /* as sql_plan_rows gives them */
    size_t position;
    SqlBlock **blocks; /* by field, after that of the rowid; NULL until it is read */
    int *read;         /* the fields that have one */
    size_t read_count;
} Cursor;

static int table_connect(sqlite3 *connection, void *table, int count, const char *const *arguments,
                         sqlite3_vtab **made, char **error) {
    (void)count, (void)arguments, (void)error;
    char *declaration = sql_fields_open(table);
    int status = declaration ? sqlite3_declare_vtab(connection, declaration) : SQLITE_ERROR;
    free(declaration);
    if (status != SQLITE_OK)
        return status;
    Connected *connected = mem_alloc(1, sizeof *connected);
    connected->table = table;
    *made = &connected->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *connected) {
    free(connected);
    return SQLITE_OK;
}

/* Every use of the table is planned before any is read, so one pass loads the columns of them all.
 * The last bit of `colUsed` stands for all further fields; of those, the authorizer has marked the named. */
static int table_best_index(sqlite3_vtab *connected, sqlite3_index_info *info) {
    SqlTable *table = ((Connected *)connected)->table;
    for (int field = 0; field < (int)table->schema.count; field++)
        if ((info->colUsed >> MIN(field, (int)LAST_MASK_BIT) & 1) &&
            (field < LAST_MASK_BIT || table->fields[field].named))
            sql_field_want(table, field);
    /* The authorizer does not hear of the columns of USING and NATURAL. */
    for (int i = 0; i < info->nConstraint; i++)
        if (info->aConstraint[i].iColumn >= LAST_MASK_BIT)
            sql_field_want(table, info->aConstraint[i].iColumn);
    sql_plan_choose(table, info);
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *connected, sqlite3_vtab_cursor **made) {
    SqlTable *table = ((Connected *)connected)->table;
    if (table->frame.rows == 0 && !frame_load(&table->frame, table->sql->job))
        return SQLITE_ERROR;
    Cursor *cursor = mem_alloc(1, sizeof *cursor);
    cursor->table = table;
    cursor->blocks = mem_alloc(table->schema.count + 1, sizeof(SqlBlock *));
    *made = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    for (size_t i = 0; i < cursor->read_count; i++)
        budget_free(cursor->blocks[cursor->read[i] + 1]);
    free(cursor->blocks);
    free(cursor->read);
    rows_free(&cursor->own);
    free(cursor);
    return SQLITE_OK;
}

static int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *label, int count,
                         sqlite3_value **values) {
    (void)label, (void)count;
    Cursor *cursor = (Cursor *)base;
    SqlTable *table = cursor->table;
    rows_free(&cursor->own);
    for (size_t i = 0; i < cursor->read_count; i++)
        cursor->blocks[cursor->read[i] + 1]->count = 0;
    return sql_plan_rows(table, table->plans[plan], values, &cursor->own, &cursor->rows, &cursor->position)
               ? SQLITE_OK
               : SQLITE_ERROR;
}

static int cursor_next(sqlite3_vtab_cursor *base) {
    ((Cursor *)base)->position++;
    return SQLITE_OK;
}

static int cursor_at_end(sqlite3_vtab_cursor *base) {
    const Cursor *cursor = (Cursor *)base;
    return cursor->position >= cursor->rows.count;
}

/* NULL when the job fails. */
static SqlBlock *read_block(Cursor *cursor, int field) {
    SqlBlock **block = &cursor->blocks[field + 1];
    if (!*block) {
        if (!(*block = budget_alloc(1, sizeof **block, cursor->table->sql->job)))
            return NULL;
        ARRAY_APPEND(cursor->read, cursor->read_count, field);
    }
    (*block)->count = 0;
    return sql_field_read(cursor->table, field, &cursor->rows, cursor->position, *block) ? *block : NULL;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int field) {
    Cursor *cursor = (Cursor *)base;
    const SqlBlock *block = cursor->blocks[field + 1];
    if ((!block || cursor->position - block->first >= block->count) && !(block = read_block(cursor, field)))
        return SQLITE_ERROR;
    size_t at = cursor->position - block->first;
    if (block->keys[at] == KEY_NULL)
        return SQLITE_OK;
    if (block->type == SQLITE_INTEGER)
        sqlite3_result_int64(context, block->keys[at]);
    else if (block->type == SQLITE_FLOAT)
        sqlite3_result_double(context, block->reals[at]);
    else
        sqlite3_result_text(context, dict_text(block->texts, block->keys[at]).bytes, -1, SQLITE_STATIC);
    return SQLITE_OK;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
    const Cursor *cursor = (Cursor *)base;
    *rowid = sql_field_value(cursor->table, ROWID_FIELD, rows_at(&cursor->rows, cursor->position)).integer;
    return SQLITE_OK;
}

static const sqlite3_module MODULE = {
    .xConnect = table_connect,
    .xBestIndex = table_best_index,
    .xDisconnect = table_disconnect,
    .xOpen = cursor_open,
    .xClose = cursor_close,
    .xFilter = cursor_filter,
    .xNext = cursor_next,
    .xEof = cursor_at_end,
    .xColumn = cursor_column,
    .xRowid = cursor_rowid,
};

int sql_tables_register(Sql *sql) {
    sql->table_count = catalog_kind_count(sql->catalog);
    sql->tables = mem_alloc(sql->table_count, sizeof *sql->tables);
    int status = SQLITE_OK;
    /* Backwards: of two kinds with one name SQLite keeps the last, and the catalogue the first. */
    for (size_t i = sql->table_count; i-- > 0;) {
        const TableKind *kind = catalog_kind_at(sql->catalog, i);
        sql->tables[i] = (SqlTable){.sql = sql, .name = kind->name};
        if (status == SQLITE_OK && !(kind->flags & TABLE_INTERNAL))
            status = sqlite3_create_module(sql->connection, kind->name, &MODULE, &sql->tables[i]);
    }
    return status;
}

void sql_tables_free(Sql *sql) {
    for (size_t i = 0; i < sql->table_count; i++) {
        SqlTable *table = &sql->tables[i];
        for (size_t plan = 0; plan < table->plan_count; plan++)
            sql_plan_free(table->plans[plan]);
        free(table->plans);
        column_release(table->rowids);
        free(table->fields);
        schema_free(&table->schema);
        frame_free(&table->frame);
    }
    free(sql->tables);
}
