#include "model/tables/launches.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "model/profile/trace_cache.h"
#include "model/tables/match.h"
#include "model/trace/frames.h"
#include "model/trace/stack_writer.h"
#include "table/builder.h"
#include "table/compose.h"
#include "table/concat.h"

typedef enum {
    HOST_OP,
    SOURCE,
    STACK_ORIGIN,
    LAUNCH_CALL,
    LAYER,
    STACK,
    STACK_ID,
    COLUMN_COUNT
} LaunchColumn;

static const ColumnSpec COLUMNS[COLUMN_COUNT] = {
    [HOST_OP] = {"host_op", "Host op", UNIT_TEXT, COLUMN_ON_REQUEST,
                 "The innermost framework operator around its launch", NULL},
    [SOURCE] = {"source", "Source", UNIT_TEXT, COLUMN_ON_REQUEST,
                "The innermost frame of the user's own code, else the innermost that is no dispatcher's",
                NULL},
    [STACK_ORIGIN] = {"stack_origin", "Origin", UNIT_TEXT, COLUMN_ON_REQUEST,
                      "own; forward for a backward kernel that shows its forward operator's stack; capture "
                      "for a graph's kernel that shows its capture's",
                      NULL},
    [LAUNCH_CALL] = {"launch_call", "Launch call", UNIT_TEXT, COLUMN_ON_REQUEST,
                     "The runtime call that launched it", NULL},
    [LAYER] = {"layer", "Layer", UNIT_TEXT, COLUMN_ON_REQUEST,
               "The nn.Modules, or the MindSpore scopes, that it ran under, outermost first", NULL},
    [STACK] = {"stack", "Stack", UNIT_TEXT, COLUMN_ON_REQUEST,
               "Python frames and operators, outermost first, with ; between them", NULL},
    [STACK_ID] = {"stack_id", "Stack id", UNIT_ID, COLUMN_ON_REQUEST,
                  "Equal for the kernels of a profile that have the same stack", NULL},
};

const char *launches_advice(const Profile *profile) {
    const Format *format = profile->format;
    if (!profile_trace_source(profile) && profile_vendor(profile) == VENDOR_ASCEND && !format->flat)
        return "stacks come from trace_view.json or the profiler's database, and there is neither; record "
               "with with_stack=True";
    return format->no_stacks ? format->no_stacks
           : profile_vendor(profile) == VENDOR_UNKNOWN
               ? "no Python stacks were recorded"
               : "no Python stacks were recorded, only operators; profile(with_stack=True) records them";
}

typedef struct {
    Pattern *library;
    Job *job;
} SourceFinder;

static bool find_source(void *context, Slice stack, Buffer *out) {
    const SourceFinder *finder = context;
    size_t count;
    StackFrame *frames = stack_frames(stack.bytes, &count);
    ptrdiff_t source = stack_source(frames, count, finder->library, finder->job);
    if (source >= 0)
        buffer_format(out, "%.*s:%" PRId64, (int)frames[source].file.length, frames[source].file.bytes,
                      frames[source].line);
    free(frames);
    return source >= 0;
}

Column *sources_of_stacks(Column *stacks, const Profile *profile, Job *job) {
    SourceFinder finder = {pattern_new(profile->library, 0, ERROR_USAGE, job), job};
    Column *sources =
        finder.library ? column_concat(&stacks, 1, &(TextMap){find_source, &finder}, job) : NULL;
    pattern_free(finder.library);
    return sources;
}

/* Default/network/conv1-Conv2d/Conv2D-op3 ran under Default;network;conv1-Conv2d. */
static int64_t scope_layer(StackWriter *writer, const char *name) {
    const char *last = name && !strpbrk(name, "(<") ? strrchr(name, '/') : NULL;
    if (!last)
        return KEY_NULL;
    buffer_truncate(&writer->scratch, 0);
    for (const char *at = name; at < last; at += strcspn(at, "/") + 1)
        stack_add_frame(&writer->scratch, (Slice){at, strcspn(at, "/")});
    return writer->scratch.length > 0
               ? dict_intern(writer->texts, (Slice){writer->scratch.data, writer->scratch.length},
                             writer->job)
               : KEY_NULL;
}

static const char *name_of(const Trace *trace, uint32_t span) {
    return span == NO_INDEX ? NULL : trace_text(trace, trace->spans[span].name);
}

static uint32_t operator_around(const Trace *trace, uint32_t span) {
    while (span != NO_INDEX && trace->spans[span].kind != SPAN_OPERATOR)
        span = trace->spans[span].parent;
    return span;
}

typedef struct {
    const Trace *trace;
    const uint32_t *tasks; /* each row's in the trace, or NO_INDEX; NULL when there is no trace */
    const Column *names;
    Frame *frame;
    Column *stacks;
    Job *job;
} Load;

static const DeviceTask *task_of(const Load *load, size_t row) {
    static const DeviceTask UNLINKED = {.launch = NO_INDEX, .owner = NO_INDEX, .captured = NO_INDEX};
    if (!load->tasks || load->tasks[row] == NO_INDEX)
        return &UNLINKED;
    size_t last = load->names->rows - 1;
    uint32_t soon = load->tasks[MIN(row + SPANS_AHEAD, last)],
             later = load->tasks[MIN(row + 2 * (size_t)SPANS_AHEAD, last)];
    if (soon != NO_INDEX && later != NO_INDEX) {
        __builtin_prefetch(&load->trace->tasks[later].owner);
        trace_fetch_span(load->trace, load->trace->tasks[soon].launch);
        trace_fetch_span(load->trace, load->trace->tasks[soon].owner);
    }
    return &load->trace->tasks[load->tasks[row]];
}

static void add_cell(const Load *load, Builder *builder, StackWriter *writer, LaunchColumn column,
                     size_t row) {
    static const char *const ORIGINS[] = {
        [ORIGIN_NONE] = NULL, [ORIGIN_OWN] = "own", [ORIGIN_FORWARD] = "forward"};
    const Trace *trace = load->trace;
    const DeviceTask *task = task_of(load, row);
    uint32_t anchor = task_anchor(trace, task);
    if (column == STACK) {
        builder_add_key(builder, stack_writer_stack(writer, anchor));
    } else if (column == LAYER) {
        int64_t layer = stack_writer_layer(writer, anchor);
        builder_add_key(builder,
                        layer != KEY_NULL ? layer : scope_layer(writer, column_text(load->names, row)));
    } else if (column == STACK_ORIGIN) {
        builder_add_text(builder,
                         task->captured != NO_INDEX ? "capture" : ORIGINS[stack_origin(trace, anchor)]);
    } else {
        builder_add_text(
            builder, name_of(trace, column == HOST_OP ? operator_around(trace, task->owner) : task->launch));
    }
}

static bool load_column(void *context, size_t item) {
    Load *load = context;
    LaunchColumn column = (LaunchColumn)(COLUMN_COUNT - 1 - item); /* the costliest first */
    bool needed =
        frame_lacks(load->frame, column) ||
        (column == STACK && (frame_lacks(load->frame, SOURCE) || frame_lacks(load->frame, STACK_ID)));
    if (!needed || column == SOURCE || column == STACK_ID)
        return true;
    StackWriter writer;
    Builder builder;
    stack_writer_init(&writer, load->trace, load->job);
    builder_init(&builder, (Encoding){STORE_TEXT, 0, column >= LAYER ? writer.texts : NULL}, load->job);
    /* Without a trace, only the layers differ between rows. */
    size_t rows = load->names->rows, distinct = load->tasks || column == LAYER ? rows : MIN(rows, 1);
    for (size_t row = 0; row < distinct && load->job->error == ERROR_NONE; row++)
        add_cell(load, &builder, &writer, column, row);
    Column *built = builder_finish(&builder);
    *(column == STACK ? &load->stacks : &load->frame->columns[column]) =
        built && distinct < rows ? column_constant(built->encoding, column_key(built, 0), rows, load->job)
                                 : column_hold(built);
    column_release(built);
    stack_writer_free(&writer);
    return true;
}

static Column *ids_of_stacks(const Column *stacks, Job *job) {
    Builder ids;
    builder_init(&ids, unit_encoding(UNIT_ID), job);
    for (size_t row = 0; stacks && row < stacks->rows; row++)
        builder_add_key(&ids, column_key(stacks, row));
    return builder_finish(&ids);
}

static bool load_launches(void *state, Frame *frame, Job *job) {
    static const Trace NO_TRACE = {0};
    Profile *profile = state;
    const Source *source = profile_trace_source(profile);
    Frame kernels;
    bool needs_match = source && schema_find(&frame->table->base->schema, TASK_INDEX) < 0;
    bool loaded =
        frame_open(&kernels, frame->table->base, needs_match ? MATCH_COLUMNS : "op_name " TASK_INDEX, job);
    Trace *trace = loaded && source ? trace_acquire(source, job) : NULL;
    uint32_t *tasks = trace ? trace_match(trace, &kernels, source->files.items[0], job) : NULL;
    Load load = {trace ? trace : &NO_TRACE,
                 tasks,
                 loaded ? frame_column(&kernels, "op_name") : NULL,
                 frame,
                 NULL,
                 job};
    if (parallel_run(COLUMN_COUNT, load_column, &load, job) && !(trace && trace->has_python) &&
        kernels.rows > 0)
        job_inform(job, profile->path, "%s", launches_advice(profile));
    if (load.stacks && !job_stopped(job)) {
        if (frame_lacks(frame, SOURCE))
            frame->columns[SOURCE] = sources_of_stacks(load.stacks, profile, job);
        if (!frame->columns[STACK_ID])
            frame->columns[STACK_ID] = ids_of_stacks(load.stacks, job);
        if (!frame->columns[STACK])
            frame->columns[STACK] = column_hold(load.stacks);
    }
    column_release(load.stacks);
    budget_free(tasks);
    trace_release(trace);
    frame_free(&kernels);
    return !job_stopped(job);
}

Table *launches_beside(Table *kernels, Profile *profile) {
    static const TableSource LOADER = {load_launches, NULL, .forwards = false};
    Schema schema = schema_from(COLUMNS, COLUMN_COUNT);
    return table_beside(kernels, table_over(table_hold(kernels), schema, &LOADER, profile));
}
