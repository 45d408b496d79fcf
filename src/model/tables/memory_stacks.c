/* The code behind a block of a profile: the stack of the operator of its name that was under way when it was
 * allocated. Only the trace has those, so it is read on request. */
#include <stdlib.h>

#include "model/profile/trace_cache.h"
#include "model/tables/launches.h"
#include "model/tables/memory.h"
#include "model/trace/stack_writer.h"
#include "table/compose.h"

enum { SOURCE, STACK, LAYER, COLUMN_COUNT };

/* `operators` are by name and start. */
static uint32_t operator_at(const Trace *trace, const Rows *operators, const char *text, int64_t time) {
    enum { MOST_OVERLAPPING = 16 }; /* of one name, on other threads or within each other */
    int64_t name =
        text && time != KEY_NULL && operators->count > 0 ? dict_find(trace->texts, slice_of(text)) : -1;
    const Span *spans = trace->spans;
    size_t after = 0;
    BISECT(after, name < 0 ? 0 : operators->count,
           spans[operators->index[middle]].name != name ? spans[operators->index[middle]].name < name
                                                        : spans[operators->index[middle]].start <= time);
    for (size_t at = after; at-- > 0 && after - at <= MOST_OVERLAPPING;) {
        const Span *span = &spans[operators->index[at]];
        if (span->name == name && span->start != KEY_NULL && span->duration >= time - span->start)
            return operators->index[at];
    }
    return NO_INDEX;
}

static void fill_columns(Column **columns, const Frame *blocks, const Trace *trace, Job *job) {
    Rows operators = {0};
    if (trace->operators.count > 0 && rows_copy(&operators, &trace->operators, job))
        SORT_BY(&operators, trace->spans, name, job);
    const Column *names = frame_column(blocks, "op_name"), *times = frame_column(blocks, "allocation_time");
    StackWriter writers[COLUMN_COUNT];
    Builder builders[COLUMN_COUNT];
    for (size_t i = STACK; i < COLUMN_COUNT; i++) {
        stack_writer_init(&writers[i], trace, job);
        builder_init(&builders[i], (Encoding){STORE_TEXT, 0, writers[i].texts}, job);
    }
    for (size_t row = 0; row < blocks->rows && job->error == ERROR_NONE; row++) {
        uint32_t span = operator_at(trace, &operators, column_text(names, row), column_key(times, row));
        builder_add_key(&builders[STACK],
                        span == NO_INDEX ? KEY_NULL : stack_writer_stack(&writers[STACK], span));
        builder_add_key(&builders[LAYER], stack_writer_layer(&writers[LAYER], span));
    }
    for (size_t i = STACK; i < COLUMN_COUNT; i++) {
        columns[i] = builder_finish(&builders[i]);
        stack_writer_free(&writers[i]);
    }
    rows_free(&operators);
}

typedef struct {
    const Profile *profile;
} Owner;

static bool load_stacks(void *state, Frame *frame, Job *job) {
    static const Trace NO_TRACE = {0};
    const Profile *profile = ((const Owner *)state)->profile;
    const Source *source = profile_trace_source(profile);
    Frame blocks;
    Job part = job_part(job);
    Trace *trace = frame_open(&blocks, frame->table->base, "op_name allocation_time", job) && source
                       ? trace_acquire(source, &part)
                       : NULL;
    job_free_optional(&part, source ? source->files.items[0] : NULL, "blocks of memory have no stacks");
    Column *columns[COLUMN_COUNT] = {0};
    if (!job_stopped(job))
        fill_columns(columns, &blocks, trace ? trace : &NO_TRACE, job);
    if (!job_stopped(job))
        columns[SOURCE] = sources_of_stacks(columns[STACK], profile, job);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (!frame->columns[i] && !job_stopped(job))
            frame->columns[i] = column_hold(columns[i]);
        column_release(columns[i]);
    }
    trace_release(trace);
    frame_free(&blocks);
    return !job_stopped(job);
}

Table *memory_with_stacks(Table *blocks, const Profile *profile) {
    static const TableSource LOADER = {load_stacks, free, .forwards = false};
    Schema schema = schema_from(&BLOCK_COLUMNS[BLOCK_SOURCE], COLUMN_COUNT);
    return table_beside(blocks, table_over(table_hold(blocks), schema, &LOADER, MEM_NEW(Owner, profile)));
}
