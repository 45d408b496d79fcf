/* Stable in both directions: ties keep their order. Null is the smallest value; text is in byte order. */
#pragma once

#include "table/column.h"

bool sort_rows(Rows *rows, const Column *column, bool descending, Job *job);

/* sort_top.c: drops some of the rows that sorting would not put among the first `wanted`. */
bool sort_keep_contenders(Rows *rows, const Column *column, bool descending, size_t wanted, Job *job);

typedef struct __attribute__((packed, aligned(4))) {
    int64_t key;
    uint32_t row;
} KeyedRow;

/* sort_runs.c: ascending. For what is mostly in order, or is a few lists that are, it takes about one pass.
 */
bool sort_keyed(KeyedRow *items, size_t count, Job *job);

/* The element that sorting would put at `position`. It reorders `keys`. */
int64_t select_nth(int64_t *keys, size_t count, size_t position);
