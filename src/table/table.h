/* A table is a schema and a way to load its columns. A Frame holds the ones that a caller needs:
 *
 *     Frame frame;
 *     if (frame_open(&frame, table, "op_name task_duration", job))
 *         use(frame_column(&frame, "task_duration"), frame.rows);
 *     frame_free(&frame);
 *
 * Tables are reference-counted and safe to share between threads; a Frame belongs to one. */
#pragma once

#include "table/schema.h"

typedef struct Table Table;

typedef struct {
    Table *table;
    size_t rows;      /* known once a column is loaded */
    bool *wanted;     /* by column number, like `columns` */
    Column **columns; /* NULL where not loaded */
} Frame;

/* A table whose column of the same name a column hands on unchanged. */
typedef struct {
    Table *table; /* NULL for none */
    const Rows
        *rows; /* those of its rows that are handed on, known once any column is loaded; NULL for all */
} Upstream;

typedef struct {
    /* Sets the columns for which frame_lacks holds, and any others that it got for nothing. */
    bool (*load)(void *state, Frame *frame, Job *job);
    void (*release)(void *state); /* may be NULL */
    /* It only hands on the columns of other tables: nothing is cached, and loads may run side by side. */
    bool forwards;

    /* For table/pick.h; each may be NULL. */
    Upstream (*upstream)(const Table *table, void *state, const char *column);
    bool (*can_pick)(void *state, const ColumnSpec *column);
    /* As `load`, for some rows, which ascend. It may decline, and then sets no column. */
    bool (*pick)(void *state, Frame *frame, const Rows *rows, Job *job);
} TableSource;

struct Table {
    Schema schema;
    const char *noun; /* static: what a row is, such as "kernel" */
    Table *base;      /* that its loader reads, or NULL */

    void *state; /* as given to table_new, for the module that gave it */

    /* Private. */
    const TableSource *source;
    atomic_uint holders;
    Column **cache;
    pthread_mutex_t loading;
    Table *previous, *next;
};

/* Takes over `schema` and `state`. */
NEVER_NULL Table *table_new(Schema schema, const char *noun, const TableSource *source, void *state);
/* The same for a table with the rows of `base`, which it takes over too. */
NEVER_NULL Table *table_over(Table *base, Schema schema, const TableSource *source, void *state);
/* Takes over `schema` and one column for each of its entries. */
NEVER_NULL Table *table_from_columns(Schema schema, const char *noun, Column *const *columns);
Table *table_hold(Table *table);
void table_release(Table *table);
/* Drops, from every table, the loaded columns that no Frame holds. */
void table_drop_unused(void);

void frame_init(Frame *frame, Table *table);
/* Wants those of the space-separated columns that the table has. */
void frame_want(Frame *frame, const char *names);
/* Wants every column without one of the flags. */
void frame_want_all_but(Frame *frame, unsigned flags);
/* Gives up the columns that are wanted and not loaded yet. */
void frame_want_only_loaded(Frame *frame);
/* Loads what is wanted, in one pass over the source; with nothing wanted, enough to count the rows. */
bool frame_load(Frame *frame, Job *job);
/* frame_init, frame_want and frame_load. The frame needs frame_free whatever the outcome. */
bool frame_open(Frame *frame, Table *table, const char *names, Job *job);
/* The same, but it takes over `table`, and fails for NULL. */
bool frame_take(Frame *frame, Table *table, const char *names, Job *job);
/* A second frame that holds the same columns. */
Frame frame_copy(const Frame *frame);
/* Also safe on a zeroed Frame. */
void frame_free(Frame *frame);

/* NULL when the table has no such column, or it is not loaded. */
Column *frame_column(const Frame *frame, const char *name);
/* KEY_NULL, or NULL, for a column that is not there too. */
int64_t frame_key(const Frame *frame, const char *name, size_t row);
const char *frame_text(const Frame *frame, const char *name, size_t row);

static inline size_t frame_width(const Frame *frame) {
    return frame->table->schema.count;
}

static inline const ColumnSpec *frame_spec(const Frame *frame, size_t column) {
    return &frame->table->schema.columns[column];
}

static inline bool frame_lacks(const Frame *frame, size_t column) {
    return frame->wanted[column] && !frame->columns[column];
}

/* For a loader that builds on `source`: starts `own` as a frame of that, wanting by name what `frame` lacks.
 */
void frame_init_lacking(Frame *own, Table *source, const Frame *frame);
/* For a loader: takes, of the columns that `frame` lacks, those that `source` has by the same name. */
bool frame_fill_from(Frame *frame, Table *source, Job *job);
