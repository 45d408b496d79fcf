/* What the parts of the SQL bridge share. Private to src/query/sql*.c. */
#pragma once

#include <sqlite3.h>

#include "query/sql.h"

typedef struct SqlTable SqlTable;
typedef struct SqlPlan SqlPlan;

/* One statement under way. */
typedef struct {
    Catalog *catalog;
    Scope scope;
    const char *text;
    Job *job;
    sqlite3 *connection;
    SqlTable *tables; /* one for each kind of the catalogue, in its order */
    size_t table_count;
} Sql;

/* A column as SQL sees it. Fields are numbered as SQLite numbers them, with ROWID_FIELD for the rowid. */
typedef struct {
    size_t column; /* of the frame */
    bool raw;      /* the integer twin of a time */
    bool named;    /* SQLite has resolved a name, or a `*`, to it */
} SqlField;

enum { ROWID_FIELD = -1 };

#define EXACT_IN_A_DOUBLE (INT64_C(1) << 53)

struct SqlTable {
    Sql *sql;
    const char *name;
    Frame frame;      /* zeroed until the statement names the table */
    Schema schema;    /* of the fields */
    SqlField *fields; /* as many */
    Column *rowids;   /* made when a plan first sorts by them */
    SqlPlan **plans;  /* by SQLite's idxNum */
    size_t plan_count;
};

/* A cell. `type` is SQLITE_NULL, or says which member holds it. */
typedef struct {
    int type;
    int64_t integer;
    double real;
    const char *text; /* valid as long as its table */
} SqlValue;

/* Enough to wait for far-apart rows all at once, and few enough to cost little where only one is used. */
enum { SQL_BLOCK_ROWS = 128 };

/* A field's cells at `count` positions of a cursor, from `first`. */
typedef struct {
    size_t first, count;
    int type;          /* of those whose key is not null */
    const Dict *texts; /* of SQLITE_TEXT */
    int64_t keys[BLOCK_ROWS];
    double reals[SQL_BLOCK_ROWS]; /* of SQLITE_FLOAT */
} SqlBlock;

/* sql_fields.c */

/* Opens the table, without loading it, and gives its CREATE TABLE for the caller to free. */
char *sql_fields_open(SqlTable *table);
/* The field that a declared type from sqlite3_column_decltype stands for, or NULL. */
const ColumnSpec *sql_field_declared_as(const Sql *sql, const char *type);
void sql_field_want(SqlTable *table, int field);
/* Loads it, with all else that is wanted, unless it is loaded. NULL when the job fails. */
Column *sql_field_column(SqlTable *table, int field);
/* The field's column must be loaded. */
SqlValue sql_field_value(const SqlTable *table, int field, size_t row);
/* The fast path for a scan: the same values, from position `first` of `rows` on. False when the job fails. */
bool sql_field_read(SqlTable *table, int field, const Rows *rows, size_t first, SqlBlock *block);
/* Adds the column, with `_2`, `_3`... after a name that the schema has already, in any case. */
void sql_schema_add(Schema *schema, ColumnSpec spec);

/* sql_table.c */

/* Offers every table of the catalogue to the connection. Gives a SQLite status. */
int sql_tables_register(Sql *sql);
/* After the connection is closed. */
void sql_tables_free(Sql *sql);

/* sql_plan.c */

/* xBestIndex. */
void sql_plan_choose(SqlTable *table, sqlite3_index_info *info);
/* The rows that may meet the plan's constraints, in its order, as positions `*first` up to `rows->count`.
 * They are borrowed from the plan or from `own`, which the caller frees. */
bool sql_plan_rows(SqlTable *table, SqlPlan *plan, sqlite3_value **values, Rows *own, Rows *rows,
                   size_t *first);
void sql_plan_free(SqlPlan *plan);

/* sql_functions.c */

/* Gives a SQLite status. */
int sql_functions_register(Sql *sql);

/* sql_result.c */

/* Steps through the statement. NULL when the job fails. */
Table *sql_collect(const Sql *sql, sqlite3_stmt *statement);

/* sql_error.c. These return false. */

/* Where `word` first stands on its own in the statement, in any case; -1 when it does not. */
ptrdiff_t sql_find_word(const Sql *sql, const char *word);
/* Fails the job, pointing at `offset`; at the statement's first word when that is negative. */
bool sql_fail_at(const Sql *sql, ptrdiff_t offset, const char *message);
/* Fails the job with the connection's last error, unless the job knows the cause already. */
bool sql_fail(const Sql *sql);

/* sql_memory.c */

/* Counts what SQLite allocates on this thread against the budget, failing `job` past it. NULL ends that. */
void sql_memory_charge_to(Job *job);
