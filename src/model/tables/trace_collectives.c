/* The `collectives` of a GPU's trace: a row for each kernel that communicates, with its group and its input
 * where the profiler recorded them. */
#include <stdlib.h>

#include "model/kernel/data_type.h"
#include "model/profile/trace_cache.h"
#include "model/tables/communication.h"
#include "model/tables/kernels.h"
#include "model/tables/trace_tables.h"

/* Before the kernels had arguments, the operator's first input was the collective's. */
static void take_input(Collective *collective, const Trace *trace, const DeviceTask *task, DataType *type) {
    const Span *owner = task->owner == NO_INDEX ? NULL : &trace->spans[task->owner];
    const char *name = owner ? trace_text(trace, owner->name) : NULL,
               *shape = name && (text_starts_with(name, "nccl:") || text_equal(name, "record_param_comms"))
                            ? trace_text(trace, owner->shapes)
                            : NULL;
    Wide elements = 1;
    for (char *end; shape && is_digit(*shape); shape = end + (*end == ',')) {
        elements *= strtoll(shape, &end, 10);
        collective->elements = elements < NUMBER_LIMIT ? (int64_t)elements : KEY_NULL;
        if (elements >= NUMBER_LIMIT)
            return;
    }
    if (shape)
        *type = data_type_at(trace_text(trace, owner->values), 0);
}

/* As nccl-tests counts it: the larger of its input and its output. */
static int64_t size_of(const Collective *collective, int64_t elements_out, DataType type) {
    Wide elements = MAX(collective->elements, elements_out);
    if (elements_out <= 0 && text_among(collective->type, "allgather allgatherv"))
        elements = collective->group_size > 0 && elements >= 0 ? elements * collective->group_size : -1;
    return elements >= 0 && type.bits > 0 && elements < NUMBER_LIMIT / type.bits
               ? (int64_t)elements * type.bits / 8
               : KEY_NULL;
}

/* Collectives have the names of c10's scalar types. */
static DataType scalar_type(const char *name) {
    return data_type_at(text_equal(name, "Byte") ? "uint8" : name, 0);
}

static void add_kernel(CommunicationRows *rows, const Trace *trace, const Frame *kernels, size_t row) {
    const char *name = frame_text(kernels, "op_name", row);
    const DeviceTask *task = &trace->tasks[frame_key(kernels, TASK_INDEX, row)];
    Collective collective = collective_blank();
    collective.name = name ? name : "";
    collective.type = frame_text(kernels, OPERATION_COLUMN, row);
    collective.step =
        frame_key(kernels, frame_column(kernels, MARKED_STEP_COLUMN) ? MARKED_STEP_COLUMN : "step", row);
    collective.start = frame_key(kernels, "task_start_time", row);
    collective.times[TIME_ELAPSED] = frame_key(kernels, "task_duration", row);
    CollectiveArguments given =
        task->arguments == NO_INDEX ? ARGUMENTS_OF_TYPE(NO_INDEX) : trace->arguments[task->arguments];
    collective.group = trace_text(trace, given.group);
    collective.data_type = trace_text(trace, given.data_type);
    collective.elements = given.elements;
    collective.group_size = given.group_size;
    DataType type = scalar_type(collective.data_type);
    if (collective.elements == KEY_NULL)
        take_input(&collective, trace, task, &type);
    collective.size = size_of(&collective, given.elements_out, type);
    communication_add_collective(rows, &collective);
}

static Table *open_collectives(Profile *profile, const Source *source, const char *table, Job *job) {
    CommunicationRows rows;
    communication_rows_init(&rows, table, job);
    Frame kernels;
    bool loaded = catalog_load(profile->catalog, "kernels", scope_whole(profile->number),
                               "step op_name task_type task_start_time task_duration " OPERATION_COLUMN
                               " " TASK_INDEX " " MARKED_STEP_COLUMN,
                               &kernels, job);
    Trace *trace = loaded ? trace_acquire(source, job) : NULL;
    const Column *cores = trace ? frame_column(&kernels, "task_type") : NULL;
    int64_t communication = cores ? column_find_text(cores, COMMUNICATION) : -1;
    for (size_t row = 0; communication >= 0 && row < kernels.rows; row++)
        if (column_key(cores, row) == communication)
            add_kernel(&rows, trace, &kernels, row);
    trace_release(trace);
    frame_free(&kernels);
    return communication_rows_finish(&rows, source->files.items[0]);
}

Table *gpu_trace_table_open(Profile *profile, const Source *source, const char *table, Job *job) {
    return (text_equal(table, "collectives") ? open_collectives : trace_table_open)(profile, source, table,
                                                                                    job);
}
