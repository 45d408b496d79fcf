/* Tables beside tables are flattened, so that a column comes straight from the table that makes it. */
#include <stdlib.h>

#include "table/compose.h"

typedef struct {
    Table *table; /* held by the right side, or through the base */
    size_t column;
} Maker;

typedef struct {
    Table *right;
    Maker *makers; /* by column; those of one table are adjacent */
} Beside;

/* Of the columns from `first` to `end`, which one table makes. */
static bool load_from(const Maker *makers, size_t first, size_t end, Frame *frame, Job *job) {
    while (first < end && !frame_lacks(frame, first))
        first++;
    if (first == end)
        return true;
    Frame from;
    frame_init(&from, makers[first].table);
    for (size_t i = first; i < end; i++)
        from.wanted[makers[i].column] = frame_lacks(frame, i);
    bool loaded = frame_load(&from, job);
    for (size_t i = first; loaded && i < end; i++)
        if (frame_lacks(frame, i))
            frame->columns[i] = column_hold(from.columns[makers[i].column]);
    frame_free(&from);
    return loaded;
}

static bool load_beside(void *state, Frame *frame, Job *job) {
    const Maker *makers = ((const Beside *)state)->makers;
    for (size_t first = 0, end = 0; first < frame_width(frame); first = end) {
        while (end < frame_width(frame) && makers[end].table == makers[first].table)
            end++;
        if (!load_from(makers, first, end, frame, job))
            return false;
    }
    return true;
}

static Upstream upstream_beside(const Table *table, void *state, const char *column) {
    return (Upstream){schema_find(&table->base->schema, column) >= 0 ? table->base : ((Beside *)state)->right,
                      NULL};
}

static void release_beside(void *state) {
    Beside *beside = state;
    table_release(beside->right);
    free(beside->makers);
    free(beside);
}

Table *table_beside(Table *left, Table *right) {
    static const TableSource SOURCE = {load_beside, release_beside, .forwards = true,
                                       .upstream = upstream_beside};
    Schema schema = schema_borrow(&left->schema);
    Maker *makers = mem_alloc(left->schema.count + right->schema.count, sizeof *makers);
    for (size_t i = 0; i < left->schema.count; i++)
        makers[i] = left->source == &SOURCE ? ((const Beside *)left->state)->makers[i] : (Maker){left, i};
    for (size_t i = 0; i < right->schema.count; i++) {
        if (schema_find(&schema, right->schema.columns[i].name) >= 0)
            continue;
        makers[schema.count] = (Maker){right, i};
        schema_add(&schema, right->schema.columns[i]);
    }
    return table_over(left, schema, &SOURCE, MEM_NEW(Beside, right, makers));
}
