/* How one of a trace's lists reads as a table. trace_tables.c lists the shapes. */
#pragma once

#include "model/trace/stack_writer.h"

/* One column, being read from its first row to its last. */
typedef struct {
    const Trace *trace;
    const Rows *rows;
    StackWriter stacks;
    /* From budget_alloc, by the cell reader that needs one. */
    uint32_t *callers;
    int64_t *sums;
    Job *job;
} Reading;

/* A text cell is a code of the trace's texts; a stack or a layer, of the writer's. */
typedef int64_t CellReader(Reading *reading, size_t position, size_t column);

typedef struct {
    const char *name, *noun;
    const ColumnSpec *columns;
    size_t column_count;
    CellReader *cell;
    size_t list;                      /* the offset in a Trace of the Rows that it lists */
    Rows (*rows)(const Trace *trace); /* in place of `list`, where the trace keeps none */
    /* With `help`, every profile that has a trace offers the table. Otherwise providers name it. */
    const char *help, *lead;
} Shape;

/* Of a text's code, or of a position in a group. */
static inline int64_t text_key(uint32_t code) {
    return code == NO_INDEX ? KEY_NULL : (int64_t)code;
}
