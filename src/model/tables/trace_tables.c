/* A trace as tables. They hold no Trace, so that memory can be taken back and the file read again. */
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "model/profile/trace_cache.h"
#include "model/tables/gpu_columns.h"
#include "model/tables/kernels.h"
#include "model/tables/launches.h"
#include "model/tables/trace_shape.h"
#include "model/tables/trace_tables.h"
#include "table/builder.h"
#include "table/concat.h"

enum { WAIT_COLUMN = 6, INDEX_COLUMN = KERNEL_CORE_COLUMNS + 1 };
enum { LAUNCHED_COLUMN = INDEX_COLUMN + 2, FIRST_GPU_COLUMN };

/* Tasks are large. This many stay in the cache while each column takes its field of them. */
enum { PIECE_ROWS = 2048 };

#define FIELD(name) \
    { offsetof(DeviceTask, name), sizeof((DeviceTask *)NULL)->name == sizeof(uint32_t), false, 0 }
#define OUTLINED(name)                                                                          \
    {                                                                                           \
        offsetof(DeviceTask, name), sizeof((DeviceTask *)NULL)->name == sizeof(uint32_t), true, \
            offsetof(TaskOutline, name)                                                         \
    }

/* The columns that are a task's fields. */
static const struct {
    size_t offset;
    bool is_text, is_outlined;
    size_t offset_in_outline;
} TASK_FIELDS[FIRST_GPU_COLUMN] = {
    FIELD(step),
    OUTLINED(name),
    OUTLINED(type),
    OUTLINED(core),
    OUTLINED(start),
    OUTLINED(duration),
    [WAIT_COLUMN + 1] = OUTLINED(stream),
    FIELD(task_id),
    FIELD(model_id),
    FIELD(blocks),
    FIELD(shapes),
    OUTLINED(device),
    [INDEX_COLUMN + 1] = OUTLINED(record),
};

/* As the vendor has it: the gap since the device's row before ended, on any stream. */
static int64_t wait_before(const Reading *reading, size_t position) {
    const Trace *trace = reading->trace;
    const DeviceTask *task = &trace->tasks[rows_at(reading->rows, position)], *before = NULL;
    for (size_t at = trace_counts_task(trace, task) ? position : 0; at > 0 && !before; at--)
        if (trace_counts_task(trace, &trace->tasks[rows_at(reading->rows, at - 1)]))
            before = &trace->tasks[rows_at(reading->rows, at - 1)];
    if (task->start == KEY_NULL || !before || before->start == KEY_NULL)
        return task->start == KEY_NULL ? KEY_NULL : 0;
    return before->duration == KEY_NULL ? KEY_NULL : MAX(task->start - before->start - before->duration, 0);
}

static int64_t field_key(const void *item, size_t offset, bool is_text) {
    const void *field = (const char *)item + offset;
    return is_text ? text_key(*(const uint32_t *)field) : *(const int64_t *)field;
}

/* On Ascend no launch tells an operation, so that column is null either way. */
static bool is_outlined(size_t column) {
    return column == INDEX_COLUMN || column == LAUNCHED_COLUMN ||
           (column < FIRST_GPU_COLUMN && TASK_FIELDS[column].is_outlined);
}

static int64_t outline_cell(const Reading *reading, size_t position, size_t column) {
    size_t index = rows_at(reading->rows, position);
    if (!TASK_FIELDS[column].is_outlined)
        return column == INDEX_COLUMN ? (int64_t)index : KEY_NULL;
    return field_key(&reading->trace->outlines[index], TASK_FIELDS[column].offset_in_outline,
                     TASK_FIELDS[column].is_text);
}

ALWAYS_INLINE int64_t task_cell(Reading *reading, size_t position, size_t column) {
    size_t index = rows_at(reading->rows, position);
    const DeviceTask *task = &reading->trace->tasks[index];
    if (column >= FIRST_GPU_COLUMN)
        return gpu_task_cell(reading->trace, task, column - FIRST_GPU_COLUMN);
    if (column == WAIT_COLUMN || column == INDEX_COLUMN)
        return column == WAIT_COLUMN ? wait_before(reading, position) : (int64_t)index;
    if (column == LAUNCHED_COLUMN)
        return task->arguments != NO_INDEX ? text_key(reading->trace->arguments[task->arguments].type)
                                           : KEY_NULL;
    return field_key(task, TASK_FIELDS[column].offset, TASK_FIELDS[column].is_text);
}

static const Shape KERNELS_SHAPE = {"kernels",           "kernel",  KERNEL_COLUMNS,
                                    KERNEL_CORE_COLUMNS, task_cell, .list = offsetof(Trace, kernels)};
static const Shape TASKS_SHAPE = {
    "tasks", "task", KERNEL_COLUMNS, KERNEL_CORE_COLUMNS, task_cell, .list = offsetof(Trace, device_tasks)};

/* clang-format off */
#define EACH_SHAPE(X) \
    X(HOST_CALLS_SHAPE) \
    X(API_CALLS_SHAPE) \
    X(GC_PAUSES_SHAPE) \
    X(HOST_STEPS_SHAPE) \
    X(COMM_TASKS_SHAPE) \
    X(CLOCKS_SHAPE)
/* clang-format on */

#define DECLARE(shape) extern const Shape shape;
#define ADDRESS(shape) &(shape),

EACH_SHAPE(DECLARE)
static const Shape *const SHAPES[] = {&KERNELS_SHAPE, &TASKS_SHAPE, EACH_SHAPE(ADDRESS)};

void trace_tables_register(TableKind like, Profiles *profiles, Catalog *catalog) {
    TableKind *kinds = mem_alloc(COUNT_OF(SHAPES), sizeof *kinds);
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        like.name = SHAPES[i]->name;
        like.help = SHAPES[i]->help;
        like.lead = SHAPES[i]->lead;
        if (like.help)
            kinds[count++] = like;
    }
    catalog_register(catalog, kinds, count, profiles);
    catalog_own(catalog, kinds, free);
}

typedef struct {
    const Profile *profile;
    const Source *source;
    const Shape *shape;
} TraceTable;

/* Ascend writes an API as "AscendCL@name", giving its level apart, and a group's lane as "Group name
 * Communication". */
static bool tidy_text(void *spec, Slice text, Buffer *out) {
    static const char BEFORE[] = "Group ", AFTER[] = " Communication";
    const char *column = ((const ColumnSpec *)spec)->name;
    const char *at_sign = text_equal(column, "api_name") ? strchr(text.bytes, '@') : NULL;
    if (text_equal(column, "group_name") && text_starts_with(text.bytes, BEFORE) &&
        text_ends_with(text.bytes + strlen(BEFORE), AFTER))
        buffer_add_bytes(out, text.bytes + strlen(BEFORE), text.length - strlen(BEFORE) - strlen(AFTER));
    else if (text_equal(column, "input_data_types"))
        buffer_add_bytes(out, text.bytes, strcspn(text.bytes, VALUES_MARK));
    else
        buffer_add(out, at_sign ? at_sign + 1 : text.bytes);
    return out->length > 0 || !text_equal(column, "input_data_types");
}

typedef struct {
    const TraceTable *table;
    const Trace *trace;
    Frame *frame;
    Rows rows;
    Column **pieces; /* of a table of tasks: by column, then by piece */
    size_t piece_count;
    Job *job;
} Load;

static Encoding encoding_of(const ColumnSpec *spec, Dict *texts) {
    Encoding encoding = unit_encoding(spec->unit);
    encoding.dict = spec->unit == UNIT_TEXT ? texts : NULL;
    return encoding;
}

static Column *join_pieces(Column *const *pieces, size_t count, const ColumnSpec *spec, Job *job) {
    return column_concat(pieces, count, &(TextMap){tidy_text, (void *)spec}, job);
}

static Column *read_column(const Load *load, size_t column) {
    const ColumnSpec *spec = frame_spec(load->frame, column);
    Job *job = load->job;
    Reading reading = {load->trace, &load->rows, .job = job};
    stack_writer_init(&reading.stacks, load->trace, job);
    Dict *texts = text_among(spec->name, "stack source layer") ? reading.stacks.texts : load->trace->texts;
    Builder builder;
    builder_init(&builder, encoding_of(spec, texts), job);
    for (size_t position = 0; position < load->rows.count && job->error == ERROR_NONE; position++)
        builder_add_key(&builder, load->table->shape->cell(&reading, position, column));
    Column *keys = builder_finish(&builder), *result = NULL;
    if (keys && text_equal(spec->name, "source"))
        result = sources_of_stacks(keys, load->table->profile, job);
    else if (keys)
        result = join_pieces(&keys, 1, spec, job);
    column_release(keys);
    stack_writer_free(&reading.stacks);
    budget_free(reading.callers);
    budget_free(reading.sums);
    return result;
}

static bool read_piece(void *context, size_t piece) {
    const Load *load = context;
    Reading reading = {load->trace, &load->rows, .job = load->job};
    size_t first = piece * PIECE_ROWS, count = MIN(load->rows.count - first, (size_t)PIECE_ROWS);
    int64_t keys[PIECE_ROWS];
    for (size_t column = 0; column < frame_width(load->frame); column++) {
        if (!frame_lacks(load->frame, column))
            continue;
        for (size_t i = 0; load->trace->outlines && i < count; i++)
            keys[i] = outline_cell(&reading, first + i, column);
        for (size_t i = 0; !load->trace->outlines && i < count; i++)
            keys[i] = task_cell(&reading, first + i, column);
        load->pieces[column * load->piece_count + piece] = column_from_keys(
            encoding_of(frame_spec(load->frame, column), load->trace->texts), keys, count, load->job);
    }
    return true;
}

static bool load_column(void *context, size_t column) {
    const Load *load = context;
    if (frame_lacks(load->frame, column))
        load->frame->columns[column] =
            load->pieces ? join_pieces(load->pieces + column * load->piece_count, load->piece_count,
                                       frame_spec(load->frame, column), load->job)
                         : read_column(load, column);
    return true;
}

static void load_columns(Load *load) {
    const Shape *shape = load->table->shape;
    size_t width = frame_width(load->frame);
    load->rows =
        shape->rows ? shape->rows(load->trace) : *(const Rows *)((const char *)load->trace + shape->list);
    load->piece_count = shape->cell == task_cell ? (load->rows.count + PIECE_ROWS - 1) / PIECE_ROWS : 0;
    if (load->piece_count > 0 &&
        !(load->pieces = budget_zeroed(width * load->piece_count, sizeof(Column *), load->job)))
        return;
    if (parallel_run(load->piece_count, read_piece, load, load->job))
        parallel_run(width, load_column, load, load->job);
    for (size_t i = 0; i < width * load->piece_count; i++)
        column_release(load->pieces[i]);
    budget_free(load->pieces);
}

static bool lacks_any(const Frame *frame, const char *columns) {
    for (size_t i = 0; i < frame_width(frame); i++)
        if (frame_lacks(frame, i) && text_among(frame_spec(frame, i)->name, columns))
            return true;
    return false;
}

/* On a GPU a kernel has its grid from its launch, and its inputs and its operation from the operator around
 * that. */
static TraceExtent extent_needed(const TraceTable *table, const Frame *frame) {
    if (table->shape->cell != task_cell || lacks_any(frame, "step"))
        return TRACE_IN_FULL;
    if (profile_vendor(table->profile) == VENDOR_ASCEND) {
        for (size_t i = 0; i < frame_width(frame); i++)
            if (frame_lacks(frame, i) && !is_outlined(i))
                return TRACE_OF_TASKS;
        return TRACE_IN_OUTLINE;
    }
    return table->shape == &TASKS_SHAPE ||
                   lacks_any(
                       frame,
                       "block_dim registers shared_memory input_shapes input_data_types " LAUNCHED_OPERATION)
               ? TRACE_IN_FULL
               : TRACE_OF_TASKS;
}

static bool load_from_trace(void *state, Frame *frame, Job *job) {
    const TraceTable *table = state;
    Trace *trace = trace_acquire_at_least(table->source, extent_needed(table, frame), job);
    if (trace)
        load_columns(&(Load){table, trace, frame, .job = job});
    trace_release(trace);
    return !job_stopped(job);
}

Table *trace_written_table(Profile *profile, const Source *source, const char *table) {
    static const TableSource LOADER = {load_from_trace, free, .forwards = false};
    const Shape *shape = SHAPES[0];
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        shape = text_equal(SHAPES[i]->name, table) ? SHAPES[i] : shape;
    Schema schema = schema_from(shape->columns, shape->column_count);
    if (shape->cell == task_cell) {
        schema_add(&schema, kernel_column_spec("device_id"));
        schema_add(&schema, (ColumnSpec){.name = TASK_INDEX, .unit = UNIT_ID, .flags = COLUMN_INTERNAL});
        schema_add(&schema, (ColumnSpec){.name = TASK_RECORD, .unit = UNIT_ID, .flags = COLUMN_INTERNAL});
        schema_add(&schema,
                   (ColumnSpec){.name = LAUNCHED_OPERATION, .unit = UNIT_TEXT, .flags = COLUMN_INTERNAL});
        if (profile_vendor(profile) != VENDOR_ASCEND)
            gpu_task_describe(&schema, shape == &TASKS_SHAPE);
    }
    return table_new(schema, shape->noun, &LOADER, MEM_NEW(TraceTable, profile, source, shape));
}

Table *trace_table_open(Profile *profile, const Source *source, const char *table, Job *job) {
    Table *written = trace_written_table(profile, source, table);
    bool on_ascend = profile_vendor(profile) == VENDOR_ASCEND, lists_tasks = text_equal(table, "tasks");
    if (profile->shares_files && source->shared && text_among(table, "host_calls api_calls"))
        job_warn(job, source->files.items[0],
                 "the devices share their host: its calls and times are listed in full under each");
    if (text_among(table, "communication_tasks clock_samples"))
        return profile_own_rows(profile, source, written, job);
    if (!text_among(table, "kernels tasks"))
        return written;
    if (on_ascend && !lists_tasks && source->provider->vague_cores)
        job_inform(job, source->files.items[0],
                   "the kernels come from this trace, which has no shapes or counters and may call vector "
                   "kernels AI_CORE");
    return kernels_from(written, profile,
                        (KernelRules){source->files.items[0], .keeps_all = lists_tasks,
                                      .cpp_names = !on_ascend, .all_own = source->of_one_part});
}
