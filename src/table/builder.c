#include "table/builder.h"

#include <stdlib.h>

#include "base/budget.h"

void builder_init(Builder *builder, Encoding encoding, Job *job) {
    if (encoding.storage == STORE_TEXT)
        encoding.dict = encoding.dict ? dict_hold(encoding.dict) : dict_new();
    *builder = (Builder){.encoding = encoding, .job = job};
}

/* The keys of a part stay in the cache, and its column takes a fraction of their room. */
static bool pack_part(Builder *builder) {
    Column *part = column_from_keys(builder->encoding, builder->keys, builder->count, builder->job);
    if (!part)
        return false;
    ARRAY_APPEND(builder->parts, builder->part_count, part);
    builder->count = 0;
    return true;
}

static Column *join_parts(const Builder *builder) {
    KeyRange range = KEY_RANGE_EMPTY;
    size_t rows = 0;
    for (size_t i = 0; i < builder->part_count; i++) {
        KeyRange own = builder->parts[i]->range;
        range =
            (KeyRange){MIN(range.min, own.min), MAX(range.max, own.max), range.has_nulls || own.has_nulls};
        rows += builder->parts[i]->rows;
    }
    Column *column = column_new(builder->encoding, range, rows, builder->job);
    int64_t keys[BLOCK_ROWS];
    for (size_t i = 0, at = 0; column && i < builder->part_count; at += builder->parts[i++]->rows)
        for (size_t first = 0; first < builder->parts[i]->rows; first += BLOCK_ROWS)
            column_write(column, at + first, keys, column_read(builder->parts[i], NULL, first, keys));
    return column;
}

bool builder_grow(Builder *builder) {
    enum { MOST_AHEAD = 512, PART_ROWS = 1 << 15 };
    if (builder->packs && builder->count >= PART_ROWS)
        return builder->job->error == ERROR_NONE && pack_part(builder);
    size_t room = builder->count + MIN(builder->count, (size_t)MOST_AHEAD) + 1;
    if (builder->job->error != ERROR_NONE || !BUDGET_RESERVE(builder->keys, room, builder->job))
        return false;
    builder->room = room;
    return true;
}

void builder_add_text(Builder *builder, const char *text) {
    builder_add_key(builder,
                    text ? dict_intern(builder->encoding.dict, slice_of(text), builder->job) : KEY_NULL);
}

Column *builder_finish(Builder *builder) {
    Column *column = NULL;
    if (!job_stopped(builder->job) && !builder->parts)
        column = column_from_keys(builder->encoding, builder->keys, builder->count, builder->job);
    else if (!job_stopped(builder->job) && pack_part(builder))
        column = join_parts(builder);
    for (size_t i = 0; builder->parts && i < builder->part_count; i++)
        column_release(builder->parts[i]);
    free(builder->parts);
    budget_free(builder->keys);
    dict_release(builder->encoding.dict);
    *builder = (Builder){0};
    return column;
}

void sheet_init(Sheet *sheet, const ColumnSpec *specs, size_t width, Job *job) {
    *sheet = (Sheet){.specs = specs, .width = width, .builders = mem_alloc(width, sizeof *sheet->builders)};
    for (size_t i = 0; i < width; i++)
        builder_init(&sheet->builders[i], unit_encoding(specs[i].unit), job);
}

static Builder *next_builder(Sheet *sheet) {
    return &sheet->builders[sheet->next++ % sheet->width];
}

void sheet_key(Sheet *sheet, int64_t key) {
    builder_add_key(next_builder(sheet), key);
}

void sheet_text(Sheet *sheet, const char *text) {
    builder_add_text(next_builder(sheet), text);
}

Table *sheet_finish(Sheet *sheet, const char *noun) {
    Column **columns = mem_alloc(sheet->width, sizeof *columns);
    bool complete = true;
    for (size_t i = 0; i < sheet->width; i++)
        complete &= (columns[i] = builder_finish(&sheet->builders[i])) != NULL;
    Schema schema = schema_from(sheet->specs, sheet->width);
    Table *table = table_from_columns(schema, noun, columns);
    free(columns);
    free(sheet->builders);
    if (complete)
        return table;
    table_release(table);
    return NULL;
}
