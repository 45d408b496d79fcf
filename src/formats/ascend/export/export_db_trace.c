/* Reads the SQLite export into a Trace. Its join columns have no indexes, so each table is scanned once and
 * joined in memory. */

#include "base/budget.h"
#include "base/parallel.h"
#include "formats/ascend/export/export_db.h"
#include "formats/ascend/export/providers.h"
#include "model/kernel/kernel_schema.h"
#include "model/trace/trace.h"

enum { TYPE_OPERATOR = 50001, TYPE_QUEUE = 50002, TYPE_PYTHON = 50003 };

typedef struct {
    Database database;
    Trace *trace;
    DbStrings strings;
    DbStacks stacks;
    bool with_host, detailed;
    DbDescriptions descriptions;
    DbDrivers drivers;
    IdMap lanes;
    IdMap operators;            /* by their own connection id, which is a key of CONNECTION_IDS */
    _Atomic uint64_t backwards; /* rows that end before they start */
    Job *job;
} Reader;

/* The row's first two cells are its start and end. */
static int64_t duration_of(Reader *reader, const int64_t *row) {
    int64_t start = row[0], end = row[1];
    if (start == KEY_NULL || end == KEY_NULL)
        return KEY_NULL;
    if (end < start)
        reader->backwards++;
    return MIN(MAX(end - start, 0), NUMBER_LIMIT - 1);
}

/* What tells lanes apart, besides a thread's id or a group's name. Calls and pauses get lanes of their own,
 * as in the text export: they are no part of a stack. */
typedef enum { LANE_OF_OPERATORS, LANE_OF_CALLS, LANE_OF_PAUSES, LANE_OF_GROUP, LANE_USES } LaneUse;

static uint32_t lane_of(Reader *reader, LaneUse use, uint64_t id, Lane lane) {
    Trace *trace = reader->trace;
    lane.process = id_map_offer(&reader->lanes, (int64_t)(id * LANE_USES + use), (uint32_t)trace->lane_count,
                                reader->job);
    if (lane.process == trace->lane_count && BUDGET_RESERVE(trace->lanes, trace->lane_count + 1, reader->job))
        trace->lanes[trace->lane_count++] = lane;
    return lane.process;
}

static uint32_t group_lane(Reader *reader, uint32_t name, int64_t device) {
    return lane_of(reader, LANE_OF_GROUP, (uint64_t)device << 32 | name,
                   (Lane){name, .device = device, .thread = KEY_NULL});
}

#define TASK_OUTLINE "streamId, startNs, endNs, connectionId, globalTaskId, deviceId, taskType"

static void make_task(void *context, const int64_t *row, void *item) {
    Reader *reader = context;
    DeviceTask *task = item;
    *task = BLANK_TASK;
    task->stream = row[0];
    task->start = row[1];
    task->duration = duration_of(reader, row + 1);
    task->link = row[3];
    task->record = row[4];
    task->device = row[5];
    task->name = task->type = task->core = db_string_of(&reader->strings, row[6]);
    if (reader->detailed) {
        task->task_id = row[7];
        task->model_id = row[8];
    }
    db_descriptions_apply(&reader->descriptions, task);
    db_drivers_apply(&reader->drivers, task);
}

static void make_outline(void *reader, const int64_t *row, void *item) {
    DeviceTask task;
    make_task(reader, row, &task);
    *(TaskOutline *)item = outline_of(&task);
}

static void read_kernels(Reader *reader) {
    Trace *trace = reader->trace;
    const Database *database = &reader->database;
    db_descriptions_read(&reader->descriptions, database, &reader->strings, reader->detailed);
    db_drivers_read(&reader->drivers, database, &reader->strings, trace);
    if (reader->detailed)
        key_scan_append(key_scan_new(database, "TASK", TASK_OUTLINE ", taskId, modelId"),
                        KEY_ITEMS(trace->tasks, trace->task_count, make_task, reader));
    else
        key_scan_append(key_scan_new(database, "TASK", TASK_OUTLINE),
                        KEY_ITEMS(trace->outlines, trace->outline_count, make_outline, reader));
    db_descriptions_free(&reader->descriptions);
    db_drivers_free(&reader->drivers);
}

static void read_collectives(Reader *reader) {
    Trace *trace = reader->trace;
    IdMap parts = {0};
    size_t part_count = reader->detailed ? trace->task_count : trace->outline_count, listed = 0;
    uint32_t core = trace_intern(trace, slice_of(COMMUNICATION), reader->job);
    EACH_KEY_ROW (&reader->database, "COMMUNICATION_OP",
                  "startNs, endNs, connectionId, opName, opType, deviceId, groupName") {
        DeviceTask task = BLANK_TASK;
        task.start = row[0];
        task.duration = duration_of(reader, row);
        task.link = row[2];
        task.name = db_string_of(&reader->strings, row[3]);
        task.type = db_string_of(&reader->strings, row[4]);
        for (; row[5] == KEY_NULL && listed < part_count; listed++)
            if (trace_outline(trace, listed).link != KEY_NULL)
                id_map_offer(&parts, trace_outline(trace, listed).link, (uint32_t)listed, reader->job);
        uint32_t part = id_map_get(&parts, task.link);
        task.device = row[5] == KEY_NULL && part != NO_INDEX ? trace_outline(trace, part).device : row[5];
        task.lane = group_lane(reader, db_string_of(&reader->strings, row[6]), task.device);
        task.core = core;
        task.is_kernel = true;
        task.is_task = false;
        (reader->detailed ? trace_add_task : trace_add_outline)(trace, &task, reader->job);
    }
    id_map_free(&parts);
}

/* As with kernels, several tasks can share one description. */
static void read_comm_tasks(Reader *reader) {
    Trace *trace = reader->trace;
    DbStrings transports, links;
    db_enum_read(&transports, &reader->database, "ENUM_HCCL_TRANSPORT_TYPE", trace->texts);
    db_enum_read(&links, &reader->database, "ENUM_HCCL_LINK_TYPE", trace->texts);
    IdMap records = {0};
    CommTask *descriptions = NULL; /* with the group's name for a lane */
    size_t count = 0;
    EACH_KEY_ROW (&reader->database, "COMMUNICATION_TASK_INFO",
                  "globalTaskId, size, srcRank, dstRank, taskType, transportType, linkType, groupName") {
        if (row[0] == KEY_NULL || !BUDGET_RESERVE(descriptions, count + 1, reader->job))
            continue;
        id_map_offer(&records, row[0], (uint32_t)count, reader->job);
        descriptions[count++] = (CommTask){.size = row[1],
                                           .source = trace_position(row[2]),
                                           .destination = trace_position(row[3]),
                                           .name = db_string_of(&reader->strings, row[4]),
                                           .transport = db_string_of(&transports, row[5]),
                                           .link = db_string_of(&links, row[6]),
                                           .lane = db_string_of(&reader->strings, row[7]),
                                           .collective = NO_INDEX};
    }
    for (size_t i = 0; descriptions && i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        uint32_t found = id_map_get(&records, task->record);
        if (found == NO_INDEX)
            continue;
        CommTask part = descriptions[found];
        part.start = task->start;
        part.duration = task->duration;
        part.lane = group_lane(reader, part.lane, task->device);
        trace_add_comm_task(trace, &part, reader->job);
    }
    budget_free(descriptions);
    id_map_free(&records);
    id_map_free(&transports.codes);
    id_map_free(&links.codes);
}

static void read_clocks(Reader *reader) {
    EACH_KEY_ROW (&reader->database, "AICORE_FREQ", "timestampNs, freq, deviceId") {
        trace_add_clock(reader->trace, (ClockSample){row[0], row[1], row[2]}, reader->job);
    }
}

/* The row's first four cells are its start, end, thread and name. */
static Span span_of(Reader *reader, const int64_t *row, SpanKind kind) {
    Span span = BLANK_SPAN;
    span.kind = (uint8_t)kind;
    span.start = row[0];
    span.duration = duration_of(reader, row);
    uint64_t thread = row[2] == KEY_NULL ? 0 : (uint64_t)row[2]; /* the process is in its upper half */
    span.lane = lane_of(reader,
                        kind == SPAN_API  ? LANE_OF_CALLS
                        : kind == SPAN_GC ? LANE_OF_PAUSES
                                          : LANE_OF_OPERATORS,
                        thread, (Lane){NO_INDEX, .device = KEY_NULL, .thread = (uint32_t)thread});
    span.name = db_string_of(&reader->strings, row[3]);
    return span;
}

static void read_calls(Reader *reader) {
    IdMap levels = {0};
    EACH_ROW (&reader->database, "ENUM_API_TYPE", "id, name") {
        id_map_offer(&levels, database_key(row, 0),
                     trace_intern(reader->trace, database_text(row, 1), reader->job), reader->job);
    }
    EACH_KEY_ROW (&reader->database, "CANN_API", "startNs, endNs, globalTid, name, connectionId, type") {
        Span span = span_of(reader, row, SPAN_API);
        span.link = row[4];
        span.detail = id_map_get(&levels, row[5]);
        trace_add_span(reader->trace, &span, reader->job);
    }
    id_map_free(&levels);
}

/* A mark has no end, and is left out. */
static void read_mstx_ranges(Reader *reader) {
    EACH_KEY_ROW (&reader->database, "MSTX_EVENTS", "startNs, endNs, globalTid, message, domainId") {
        if (row[1] <= row[0])
            continue;
        Span span = span_of(reader, row, SPAN_MSTX);
        span.detail = db_string_of(&reader->strings, row[4]);
        trace_add_span(reader->trace, &span, reader->job);
    }
}

static void read_pauses(Reader *reader) {
    EACH_KEY_ROW (&reader->database, "GC_RECORD", "startNs, endNs, globalTid, name") {
        Span span = span_of(reader, row, SPAN_GC);
        span.name = trace_intern(reader->trace, slice_of("GC"), reader->job);
        trace_add_span(reader->trace, &span, reader->job);
    }
}

/* Its `link` comes with the connections. */
static void add_queue_end(Reader *reader, const int64_t *row) {
    Span span = span_of(reader, row, SPAN_ENQUEUE);
    if (span.name != NO_INDEX && text_starts_with(trace_text(reader->trace, span.name), "Dequeue"))
        span.kind = SPAN_DEQUEUE;
    if (row[6] != KEY_NULL)
        id_map_offer(&reader->operators, row[6], (uint32_t)reader->trace->span_count, reader->job);
    trace_add_span(reader->trace, &span, reader->job);
}

static void read_operators(Reader *reader) {
    Trace *trace = reader->trace;
    EACH_KEY_ROW (&reader->database, "PYTORCH_API",
                  "startNs, endNs, globalTid, name, type, callchainId, connectionId") {
        int64_t type = row[4];
        if (type == TYPE_QUEUE)
            add_queue_end(reader, row);
        if (type != TYPE_OPERATOR && type != TYPE_PYTHON && type != KEY_NULL)
            continue;
        Span span = span_of(reader, row, type == TYPE_PYTHON ? SPAN_PYTHON : SPAN_OPERATOR);
        span.link = type == TYPE_PYTHON ? KEY_NULL : row[5]; /* for db_stacks_attach */
        if (type != TYPE_PYTHON && row[6] != KEY_NULL)
            id_map_offer(&reader->operators, row[6], (uint32_t)trace->span_count, reader->job);
        trace_add_span(trace, &span, reader->job);
    }
}

/* A connection of one operator leads to its kernel. One that two share leads from forward to backward. */
static void read_connections(Reader *reader) {
    Trace *trace = reader->trace;
    IdMap owners = {0};
    EACH_KEY_ROW (&reader->database, "CONNECTION_IDS", "id, connectionId") {
        uint32_t span = id_map_get(&reader->operators, row[0]);
        if (span != NO_INDEX && trace->spans[span].kind >= SPAN_ENQUEUE) {
            trace->spans[span].link = row[1];
            continue;
        }
        uint32_t other = row[1] != KEY_NULL ? id_map_offer(&owners, row[1], span, reader->job) : NO_INDEX;
        if (span == NO_INDEX || other == NO_INDEX || other == span)
            continue;
        bool is_later = trace->spans[span].start > trace->spans[other].start;
        trace->spans[is_later ? span : other].forward = is_later ? other : span;
    }
    for (size_t i = 0; i < trace->task_count; i++)
        if (trace->tasks[i].is_kernel)
            trace->tasks[i].owner = id_map_get(&owners, trace->tasks[i].link);
    id_map_free(&owners);
}

static void read_steps(Reader *reader) {
    EACH_KEY_ROW (&reader->database, "STEP_TIME", "startNs, endNs, id") {
        trace_add_mark(reader->trace,
                       (StepMark){row[2], row[0], duration_of(reader, row), .on_device = false}, reader->job);
    }
}

/* The first DEVICE_STAGES give every task. */
static void (*const STAGES[])(Reader *) = {
    read_kernels, read_collectives, read_comm_tasks,  read_clocks,      read_calls,
    read_pauses,  read_operators,   read_connections, read_mstx_ranges, read_steps};
enum { DEVICE_STAGES = 2 };

static bool read_side(void *context, size_t side) {
    Reader *reader = context;
    if (side == 1)
        db_stacks_read(&reader->stacks, reader->database.path, &reader->strings, reader->job);
    for (size_t i = 0;
         side == 0 && i < (reader->with_host ? COUNT_OF(STAGES) : DEVICE_STAGES) && !job_stopped(reader->job);
         i++)
        STAGES[i](reader);
    return true;
}

bool export_db_read(const Source *source, Trace *trace, Job *job) {
    bool with_host = trace->extent == TRACE_IN_FULL;
    Reader reader = {
        .trace = trace, .with_host = with_host, .detailed = trace->extent != TRACE_IN_OUTLINE, .job = job};
    if (database_open(&reader.database, source->files.items[0], job) &&
        db_strings_read(&reader.strings, &reader.database, trace->texts) &&
        parallel_run(with_host ? 2 : 1, read_side, &reader, job) && with_host)
        db_stacks_attach(&reader.stacks, trace, job);
    database_close(&reader.database);
    db_stacks_free(&reader.stacks);
    job_warn_of(job, reader.backwards, source->files.items[0], "a negative duration is counted as 0");
    IdMap *maps[] = {&reader.strings.codes, &reader.lanes, &reader.operators};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        id_map_free(maps[i]);
    return !job_stopped(job) && trace_order_spans(trace, job);
}
