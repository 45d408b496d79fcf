/* The host's side of a trace as tables. */
#include "base/budget.h"
#include "model/tables/trace_shape.h"
#include "model/tables/trace_tables.h"

#define STEP \
    { "step", "Step", UNIT_ID, 0, "The step in which it started", NULL }
#define START(flags) \
    { "start_time", "Start", UNIT_TIMESTAMP, flags, "When it started on the host", NULL }
#define THREAD \
    { "thread", "Thread", UNIT_ID, COLUMN_ON_REQUEST, "The id of the thread that it ran on", NULL }
#define STACK                                                                    \
    {"stack",                                                                    \
     "Stack",                                                                    \
     UNIT_TEXT,                                                                  \
     COLUMN_ON_REQUEST,                                                          \
     "Python frames and operators down to it, with ; between them",              \
     NULL},                                                                      \
        {"source",                                                               \
         "Source",                                                               \
         UNIT_TEXT,                                                              \
         COLUMN_ON_REQUEST,                                                      \
         "The innermost frame of the user's own code, else the innermost frame", \
         NULL},                                                                  \
    {                                                                            \
        "stack_id", "Stack id", UNIT_ID, COLUMN_ON_REQUEST,                      \
            "Equal for the calls of a profile that have the same stack", NULL    \
    }

static int64_t thread_of(const Trace *trace, const Span *span) {
    return trace->lanes[span->lane].thread;
}

const ColumnSpec HOST_CALL_COLUMNS[] = {
    STEP,
    {"op_name", "Operator", UNIT_TEXT, COLUMN_LABEL, "The framework's operator, or the user's range", "name"},
    {"host_total", "Host total", UNIT_DURATION, 0, "Time on the host, with the operators inside it", NULL},
    {"host_self", "Host self", UNIT_DURATION, COLUMN_COST,
     "Time on the host, less that of the operators inside it", NULL},
    {"device_total", "Device total", UNIT_DURATION, 0,
     "Time of the tasks that it and the operators inside it launched", NULL},
    {"device_self", "Device self", UNIT_DURATION, 0,
     "Time of the tasks that it launched itself, copies included", NULL},
    STACK,
    {"layer", "Layer", UNIT_TEXT, COLUMN_ON_REQUEST, "The nn.Modules that it ran under, outermost first",
     NULL},
    START(COLUMN_ON_REQUEST),
    THREAD,
    {"kernel_total", "Kernel total", UNIT_DURATION, COLUMN_ON_REQUEST,
     "The part of device_total that is kernels, not copies", NULL},
};

enum { HOST_SELF = 3, DEVICE_TOTAL, DEVICE_SELF, FIRST_STACK, LAYER = 9, STARTED, ON_THREAD, KERNEL_TOTAL };

/* By span: the time of the operators directly inside it, or that of the tasks which the column counts. */
static int64_t *sum_times(const Trace *trace, size_t column, Job *job) {
    int64_t *sums = budget_zeroed(trace->span_count, sizeof *sums, job);
    for (size_t i = 0; sums && column == HOST_SELF && i < trace->operators.count; i++) {
        const Span *span = trace_span_in_turn(trace, &trace->operators, i);
        if (span->parent != NO_INDEX)
            key_add(&sums[span->parent], span->duration);
    }
    for (size_t i = 0; sums && column != HOST_SELF && i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        if (!trace_counts_task(trace, task) || (column == KERNEL_TOTAL && !task->is_kernel))
            continue;
        for (uint32_t span = task->owner; span != NO_INDEX; span = trace->spans[span].parent) {
            key_add(&sums[span], task->duration);
            /* The operators of a graph's capture have no times, and are no calls. */
            if (column == DEVICE_SELF && !(task->is_replayed && trace->spans[span].start == KEY_NULL))
                break;
        }
    }
    return sums;
}

static int64_t summed_cell(Reading *reading, size_t position, size_t column) {
    const Trace *trace = reading->trace;
    /* Ascend's exporter writes the host's events first, and can fail after them. */
    if (position == 0 && (column == HOST_SELF || trace->task_count > 0 || trace->launches_nest))
        reading->sums = sum_times(trace, column, reading->job);
    int64_t sum = reading->sums ? reading->sums[reading->rows->index[position]] : KEY_NULL;
    if (column != HOST_SELF || sum == KEY_NULL)
        return sum;
    int64_t duration = trace_span_in_turn(trace, reading->rows, position)->duration;
    return duration == KEY_NULL ? KEY_NULL : MAX(duration - sum, 0);
}

static int64_t host_call_cell(Reading *reading, size_t position, size_t column) {
    if (column == KERNEL_TOTAL || (column >= HOST_SELF && column <= DEVICE_SELF))
        return summed_cell(reading, position, column);
    const Trace *trace = reading->trace;
    uint32_t index = reading->rows->index[position];
    const Span *span = trace_span_in_turn(trace, reading->rows, position);
    if (column >= STARTED)
        return column == ON_THREAD ? thread_of(trace, span) : span->start;
    if (column >= FIRST_STACK)
        return column == LAYER ? stack_writer_layer(&reading->stacks, index)
                               : stack_writer_stack(&reading->stacks, index);
    return column == 0   ? trace_step_at(trace, span->start)
           : column == 1 ? text_key(span->name)
                         : span->duration;
}

const Shape HOST_CALLS_SHAPE = {"host_calls",      "call",
                                HOST_CALL_COLUMNS, COUNT_OF(HOST_CALL_COLUMNS),
                                host_call_cell,    .list = offsetof(Trace, operators)};

/* The last columns of calls and of pauses. */
#define CONTEXT                                                                                   \
    THREAD,                                                                                       \
        {"host_op",                                                                               \
         "Host op",                                                                               \
         UNIT_TEXT,                                                                               \
         COLUMN_ON_REQUEST,                                                                       \
         "The innermost operator around it on its thread, else the one whose kernel it launched", \
         NULL},                                                                                   \
        STACK

static int64_t context_cell(Reading *reading, size_t position, size_t column) {
    enum { THREAD_COLUMN, OPERATOR_COLUMN };
    const Trace *trace = reading->trace;
    uint32_t own = reading->rows->index[position];
    if (column == THREAD_COLUMN)
        return thread_of(trace, &trace->spans[own]);
    if (position == 0)
        reading->callers = trace_callers(trace, reading->rows, reading->job);
    uint32_t caller = reading->callers ? reading->callers[position] : NO_INDEX;
    if (column != OPERATOR_COLUMN)
        return stack_writer_stack(&reading->stacks, caller);
    caller = caller == own ? trace->spans[own].parent : caller;
    return caller == NO_INDEX ? KEY_NULL : text_key(trace->spans[caller].name);
}

static const ColumnSpec API_CALL_COLUMNS[] = {
    STEP,
    {"api_name", "API", UNIT_TEXT, COLUMN_LABEL, "The runtime's function", "name"},
    {"level", "Level", UNIT_TEXT, 0,
     "The layer of the runtime; a call's time includes that of the layers below", NULL},
    {"duration", "Duration", UNIT_DURATION, COLUMN_COST, "Time on the host", NULL},
    START(COLUMN_ON_REQUEST),
    CONTEXT,
};

static int64_t api_call_cell(Reading *reading, size_t position, size_t column) {
    const Span *span = &reading->trace->spans[reading->rows->index[position]];
    const int64_t cells[] = {KEY_NULL, text_key(span->name), text_key(span->detail), span->duration,
                             span->start};
    if (column >= COUNT_OF(cells))
        return context_cell(reading, position, column - COUNT_OF(cells));
    return column == 0 ? trace_step_at(reading->trace, span->start) : cells[column];
}

const Shape API_CALLS_SHAPE = {"api_calls",
                               "call",
                               API_CALL_COLUMNS,
                               COUNT_OF(API_CALL_COLUMNS),
                               api_call_cell,
                               .list = offsetof(Trace, calls),
                               .help = "Each call of the runtime's API",
                               .lead = "api_name duration"};

static const ColumnSpec GC_PAUSE_COLUMNS[] = {
    STEP,
    START(0),
    {"duration", "Duration", UNIT_DURATION, COLUMN_COST, "Time for which no Python code ran", NULL},
    CONTEXT,
};

static int64_t gc_pause_cell(Reading *reading, size_t position, size_t column) {
    const Span *span = &reading->trace->spans[reading->rows->index[position]];
    const int64_t cells[] = {trace_step_at(reading->trace, span->start), span->start, span->duration};
    return column < COUNT_OF(cells) ? cells[column]
                                    : context_cell(reading, position, column - COUNT_OF(cells));
}

const Shape GC_PAUSES_SHAPE = {"gc_pauses",
                               "pause",
                               GC_PAUSE_COLUMNS,
                               COUNT_OF(GC_PAUSE_COLUMNS),
                               gc_pause_cell,
                               .list = offsetof(Trace, pauses),
                               .help = "Each pause of Python to collect garbage",
                               .lead = "start_time duration step"};

static const ColumnSpec HOST_STEP_COLUMNS[] = {{.name = "step", .unit = UNIT_ID},
                                               {.name = "host_start", .unit = UNIT_TIMESTAMP},
                                               {.name = "wall_time", .unit = UNIT_DURATION},
                                               {.name = "lost", .unit = UNIT_ID},
                                               {.name = "phase_id", .unit = UNIT_ID},
                                               {.name = "requests", .unit = UNIT_COUNT},
                                               {.name = "tokens", .unit = UNIT_COUNT},
                                               {.name = "backlog", .unit = UNIT_DURATION}};

static int64_t host_step_cell(Reading *reading, size_t position, size_t column) {
    const StepMark *mark = &reading->trace->marks[position];
    bool serves = mark->batch.phase != PHASE_NONE;
    const int64_t cells[] = {mark->number,
                             mark->on_device ? KEY_NULL : mark->start,
                             mark->on_device ? KEY_NULL : mark->duration,
                             mark->lost,
                             serves ? (int64_t)mark->batch.phase : KEY_NULL,
                             serves ? mark->batch.requests : KEY_NULL,
                             serves ? mark->batch.tokens : KEY_NULL,
                             mark->backlog};
    return cells[column];
}

static Rows mark_rows(const Trace *trace) {
    return (Rows){trace->mark_count, NULL};
}

const Shape HOST_STEPS_SHAPE = {
    "host_steps", "step", HOST_STEP_COLUMNS, COUNT_OF(HOST_STEP_COLUMNS), host_step_cell, .rows = mark_rows};
