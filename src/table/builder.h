/* Builds columns and small tables cell by cell. A failure is kept in the job and reported at the end,
 * so the calls that add cells need no checks. */
#pragma once

#include "table/table.h"

typedef struct {
    Encoding encoding;
    int64_t *keys;
    size_t count;
    size_t room; /* the keys that are known to fit */
    Job *job;
    bool packs;     /* set it where nothing reads `keys` and `count`, which are then of the last part only */
    Column **parts; /* before that one */
    size_t part_count;
} Builder;

/* Text without a dictionary gets a new one. */
void builder_init(Builder *builder, Encoding encoding, Job *job);
/* For builder_add_key. False once the job has failed. */
bool builder_grow(Builder *builder);

static inline void builder_add_key(Builder *builder, int64_t key) {
    if (builder->count < builder->room || builder_grow(builder))
        builder->keys[builder->count++] = key;
}

/* NULL adds a null. */
void builder_add_text(Builder *builder, const char *text);
/* Frees the builder. NULL when the job has stopped. */
Column *builder_finish(Builder *builder);

/* A table written row by row, each row from left to right. */
typedef struct {
    const ColumnSpec *specs;
    size_t width;
    Builder *builders;
    size_t next;
} Sheet;

void sheet_init(Sheet *sheet, const ColumnSpec *specs, size_t width, Job *job);
/* A key in the column's unit_encoding, or KEY_NULL. */
void sheet_key(Sheet *sheet, int64_t key);
void sheet_text(Sheet *sheet, const char *text);
/* Frees the sheet. NULL when the job has stopped. */
Table *sheet_finish(Sheet *sheet, const char *noun);
