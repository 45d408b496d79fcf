/* A trace as tables. They hold no Trace, so that memory can be taken back and the file read again. */
#include <stdlib.h>
#include <string.h>

#include "opscope/profile/kernels.h"
#include "opscope/profile/launches.h"
#include "opscope/profile/trace/providers.h"
#include "opscope/profile/trace/stack_writer.h"
#include "opscope/table/builder.h"
#include "opscope/table/concat.h"

typedef struct {
    const Trace *trace;
    const Rows *rows;
    StackWriter stacks;
} Reading;

/* A text cell is a code of the trace's texts; a stack, of the writer's. */
typedef int64_t CellReader(Reading *reading, size_t position, size_t column);

static int64_t text_key(uint32_t code) {
    return code == NO_INDEX ? KEY_NULL : (int64_t)code;
}

/* As the vendor has it: the gap since the row before ended, on any stream. */
static int64_t wait_before(const Reading *reading, size_t position) {
    const DeviceTask *task = &reading->trace->tasks[rows_at(reading->rows, position)];
    const DeviceTask *before =
        position > 0 ? &reading->trace->tasks[rows_at(reading->rows, position - 1)] : NULL;
    if (task->start == KEY_NULL || !before || before->start == KEY_NULL)
        return task->start == KEY_NULL ? KEY_NULL : 0;
    return before->duration == KEY_NULL ? KEY_NULL : MAX(task->start - before->start - before->duration, 0);
}

static int64_t task_cell(Reading *reading, size_t position, size_t column) {
    enum { WAIT_COLUMN = 6 };
    size_t index = rows_at(reading->rows, position);
    const DeviceTask *task = &reading->trace->tasks[index];
    const int64_t cells[KERNEL_CORE_COLUMNS + 3] = {task->step,
                                                    text_key(task->name),
                                                    text_key(task->type),
                                                    text_key(task->core),
                                                    task->start,
                                                    task->duration,
                                                    [WAIT_COLUMN + 1] = task->stream,
                                                    task->task_id,
                                                    task->model_id,
                                                    task->blocks,
                                                    text_key(task->shapes),
                                                    task->device,
                                                    (int64_t)index,
                                                    task->record};
    return column == WAIT_COLUMN ? wait_before(reading, position) : cells[column];
}

#define HOST_START \
    { "start_time", "Start", UNIT_TIMESTAMP, COLUMN_ON_REQUEST, "When it started on the host", NULL }

const ColumnSpec HOST_CALL_COLUMNS[] = {
    {"step", "Step", UNIT_ID, 0, "The step in which it started", NULL},
    {"op_name", "Operator", UNIT_TEXT, COLUMN_LABEL, "The framework's operator, or the user's range", "name"},
    {"host_total", "Host total", UNIT_DURATION, 0, "Time on the host, with the operators inside it", NULL},
    {"host_self", "Host self", UNIT_DURATION, COLUMN_COST,
     "Time on the host, less that of the operators inside it", NULL},
    {"device_total", "Device total", UNIT_DURATION, 0,
     "Time of the tasks that it and the operators inside it launched", NULL},
    {"device_self", "Device self", UNIT_DURATION, 0,
     "Time of the tasks that it launched itself, copies included", NULL},
    {"stack", "Stack", UNIT_TEXT, COLUMN_ON_REQUEST,
     "Python frames and operators down to it, with ; between them", NULL},
    {"source", "Source", UNIT_TEXT, COLUMN_ON_REQUEST,
     "The innermost frame of the user's own code, else the innermost frame", NULL},
    {"stack_id", "Stack id", UNIT_ID, COLUMN_ON_REQUEST,
     "Equal for the calls of a profile that have the same stack", NULL},
    {"layer", "Layer", UNIT_TEXT, COLUMN_ON_REQUEST, "The nn.Modules that it ran under, outermost first",
     NULL},
    HOST_START,
};

enum { FIRST_STACK_COLUMN = 6, LAYER_COLUMN = 9, START_COLUMN };

static int64_t host_call_cell(Reading *reading, size_t position, size_t column) {
    uint32_t index = reading->rows->index[position];
    const Span *span = &reading->trace->spans[index];
    const OperatorTimes *times = &reading->trace->times[position];
    if (column == START_COLUMN)
        return span->start;
    if (column >= FIRST_STACK_COLUMN)
        return column == LAYER_COLUMN ? stack_writer_layer(&reading->stacks, index)
                                      : stack_writer_stack(&reading->stacks, index);
    const int64_t cells[] = {KEY_NULL,         text_key(span->name), span->duration,
                             times->host_self, times->device_total,  times->device_self};
    return column == 0 ? trace_step_at(reading->trace, span->start) : cells[column];
}

static const ColumnSpec API_CALL_COLUMNS[] = {
    {"step", "Step", UNIT_ID, 0, "The step in which it started", NULL},
    {"api_name", "API", UNIT_TEXT, COLUMN_LABEL, "The runtime's function", "name"},
    {"level", "Level", UNIT_TEXT, 0,
     "The layer of the runtime; a call's time includes that of the layers below", NULL},
    {"duration", "Duration", UNIT_DURATION, COLUMN_COST, "Time on the host", NULL},
    HOST_START,
};

static int64_t api_call_cell(Reading *reading, size_t position, size_t column) {
    const Span *span = &reading->trace->spans[reading->rows->index[position]];
    const int64_t cells[] = {KEY_NULL, text_key(span->name), text_key(span->detail), span->duration,
                             span->start};
    return column == 0 ? trace_step_at(reading->trace, span->start) : cells[column];
}

static const ColumnSpec HOST_STEP_COLUMNS[] = {{.name = "step", .unit = UNIT_ID},
                                               {.name = "host_start", .unit = UNIT_TIMESTAMP},
                                               {.name = "wall_time", .unit = UNIT_DURATION}};

static int64_t host_step_cell(Reading *reading, size_t position, size_t column) {
    const StepMark *mark = &reading->trace->marks[position];
    return column == 0       ? mark->number
           : mark->on_device ? KEY_NULL
           : column == 1     ? mark->start
                             : mark->duration;
}

typedef struct {
    const char *name, *noun;
    const ColumnSpec *columns;
    size_t column_count;
    CellReader *cell;
    ptrdiff_t rows; /* the offset of its Rows in a Trace; -1 for the marks */
} Shape;

static const Shape SHAPES[] = {
    {"kernels", "kernel", KERNEL_COLUMNS, KERNEL_CORE_COLUMNS, task_cell, offsetof(Trace, kernels)},
    {"tasks", "task", KERNEL_COLUMNS, KERNEL_CORE_COLUMNS, task_cell, offsetof(Trace, device_tasks)},
    {"host_calls", "call", HOST_CALL_COLUMNS, COUNT_OF(HOST_CALL_COLUMNS), host_call_cell,
     offsetof(Trace, operators)},
    {"api_calls", "call", API_CALL_COLUMNS, COUNT_OF(API_CALL_COLUMNS), api_call_cell,
     offsetof(Trace, calls)},
    {"host_steps", "step", HOST_STEP_COLUMNS, COUNT_OF(HOST_STEP_COLUMNS), host_step_cell, -1},
};

typedef struct {
    const Profile *profile;
    const Source *source;
    const Shape *shape;
} TraceTable;

/* Ascend writes an API as "AscendCL@name", and gives its level apart. */
static bool tidy_text(void *spec, Slice text, Buffer *out) {
    const char *at_sign =
        text_equal(((const ColumnSpec *)spec)->name, "api_name") ? strchr(text.bytes, '@') : NULL;
    buffer_add(out, at_sign ? at_sign + 1 : text.bytes);
    return true;
}

static Column *read_column(const TraceTable *table, const Trace *trace, const ColumnSpec *spec, size_t column,
                           Job *job) {
    Rows marks = {trace->mark_count, NULL};
    Reading reading = {trace,
                       table->shape->rows < 0 ? &marks
                                              : (const Rows *)((const char *)trace + table->shape->rows),
                       {0}};
    stack_writer_init(&reading.stacks, trace, job);
    Encoding encoding = unit_encoding(spec->unit);
    if (spec->unit == UNIT_TEXT)
        encoding.dict = spec->flags & COLUMN_ON_REQUEST ? reading.stacks.texts : trace->texts;
    Builder builder;
    builder_init(&builder, encoding, job);
    for (size_t position = 0; position < reading.rows->count && job->error == ERROR_NONE; position++)
        builder_add_key(&builder, table->shape->cell(&reading, position, column));
    Column *keys = builder_finish(&builder), *result = NULL;
    if (keys && text_equal(spec->name, "source"))
        result = sources_of_stacks(keys, table->profile, job);
    else if (keys)
        result = column_concat(&keys, 1, &(TextMap){tidy_text, (void *)spec}, job);
    column_release(keys);
    stack_writer_free(&reading.stacks);
    return result;
}

static bool load_from_trace(void *state, Frame *frame, Job *job) {
    const TraceTable *table = state;
    Trace *trace = trace_acquire(table->source, job);
    for (size_t i = 0; i < frame_width(frame) && !job_stopped(job); i++)
        if (frame_lacks(frame, i))
            frame->columns[i] = read_column(table, trace, frame_spec(frame, i), i, job);
    trace_release(trace);
    return !job_stopped(job);
}

Table *trace_written_table(Profile *profile, const Source *source, const char *table) {
    static const TableSource LOADER = {load_from_trace, free, .forwards = false};
    const Shape *shape = SHAPES;
    while (!text_equal(shape->name, table))
        shape++;
    Schema schema = {0};
    schema_add_all(&schema, shape->columns, shape->column_count);
    if (shape->cell == task_cell) {
        schema_add(&schema, kernel_column_spec("device_id"));
        schema_add(&schema, (ColumnSpec){.name = TASK_INDEX, .unit = UNIT_ID, .flags = COLUMN_INTERNAL});
        schema_add(&schema, (ColumnSpec){.name = TASK_RECORD, .unit = UNIT_ID, .flags = COLUMN_INTERNAL});
    }
    return table_new(schema, shape->noun, &LOADER,
                     mem_copy(&(TraceTable){profile, source, shape}, 1, sizeof(TraceTable)));
}

Table *trace_table_open(Profile *profile, const Source *source, const char *table, Job *job) {
    Table *written = trace_written_table(profile, source, table);
    bool is_kineto = text_equal(profile->kind, "kineto"), lists_tasks = text_equal(table, "tasks");
    if (profile->shares_files && source->shared && text_among(table, "host_calls api_calls"))
        notices_add(job->notices, (Notice){.severity = SEVERITY_WARNING, .file = source->files.items[0]},
                    "the devices share their host: its calls and times are listed in full under each");
    if (!text_among(table, "kernels tasks"))
        return written;
    if (!is_kineto && !lists_tasks && source->provider->read_trace == chrome_read)
        notices_add(job->notices, (Notice){.severity = SEVERITY_INFO, .file = source->files.items[0]},
                    "the kernels come from this trace, which has no shapes or counters and may call vector "
                    "kernels AI_CORE");
    return kernels_from(
        written, profile,
        (KernelRules){source->files.items[0], .keeps_all = lists_tasks, .cpp_names = is_kineto});
}
