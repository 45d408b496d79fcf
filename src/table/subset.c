#include <stdlib.h>

#include "table/compose.h"

static bool load_subset(void *rows, Frame *frame, Job *job) {
    Frame whole;
    frame_init_lacking(&whole, frame->table->base, frame);
    bool loaded = frame_load(&whole, job);
    for (size_t i = 0; loaded && i < frame_width(frame); i++)
        if (frame_lacks(frame, i))
            loaded = (frame->columns[i] = column_gather(whole.columns[i], rows, job)) != NULL;
    frame_free(&whole);
    return loaded;
}

static Upstream upstream_of_subset(const Table *table, void *rows, const char *column) {
    (void)column;
    return (Upstream){table->base, rows};
}

static void release_subset(void *rows) {
    rows_free(rows);
    free(rows);
}

Table *table_subset(Table *table, Rows rows) {
    /* Forwarding, so that a slow column of `table` holds up no other. Gathering again is cheap. */
    static const TableSource SOURCE = {load_subset, release_subset, .forwards = true,
                                       .upstream = upstream_of_subset};
    return table_over(table_hold(table), schema_borrow(&table->schema), &SOURCE,
                      mem_copy(&rows, 1, sizeof rows));
}
