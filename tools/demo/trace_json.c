#include "trace_json.h"

#include "source.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#define FRAME_SEPARATOR ";\\r\\n"

enum { FIRST_OS_PID = 2400000, PIDS_PER_RANK = 100, HOST_DEVICE = 31, NODE_INSET_NS = 2000, PLANE = 1 };

/* Each value is the process's sort index, which is also part of its pid. */
typedef enum { PYTHON = 0, CANN = 7, HARDWARE = 13, CLOCK = 14, COMMUNICATION = 15 } Process;

/* Where an event starts. The ends of a flow find their events by it. */
typedef struct {
    Process process;
    int64_t tid;
    int64_t ns;
} Position;

static const Site module_frames[] = {
    {.library = "torch/nn/modules/module.py(1747): _call_impl"},
    {.library = "torch/nn/modules/module.py(1736): _wrapped_call_impl"},
};

__attribute__((format(printf, 2, 3))) static void put(TraceJson *trace, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(trace->output.stream, format, arguments);
    va_end(arguments);
}

/* Leaves the event's object open. */
static void begin_event(TraceJson *trace, char phase, const char *name, Process process, int64_t tid) {
    int64_t pid = trace->os_pid;
    if (process != PYTHON)
        pid = pid << 10 | (int64_t)process << 5 |
              (process == CANN ? HOST_DEVICE : trace->rank % DEVICES_PER_HOST);
    put(trace, "%s{\"ph\": \"%c\", \"name\": \"%s\", \"pid\": %" PRId64 ", \"tid\": %" PRId64,
        trace->separator, phase, name, pid, tid);
    trace->separator = ", ";
}

static void begin_timed_event(TraceJson *trace, char phase, const char *name, Position at) {
    begin_event(trace, phase, name, at.process, at.tid);
    put(trace, ", \"ts\": \"" MILLI_FORMAT "\"", MILLI(at.ns));
}

/* Leaves both the event and its args open. */
static void begin_slice(TraceJson *trace, const char *category, const char *name, Position at, int64_t ns) {
    begin_timed_event(trace, 'X', name, at);
    if (category)
        put(trace, ", \"cat\": \"%s\"", category);
    put(trace, ", \"dur\": " MILLI_FORMAT ", \"args\": {", MILLI(ns));
}

static void write_flow(TraceJson *trace, const char *category, const char *name, int64_t id, Position from,
                       Position to) {
    const char *quote = from.process == CANN ? "\"" : ""; /* CANN writes ids as strings, torch as numbers */
    for (const char *phase = "sf"; *phase; phase++) {
        begin_timed_event(trace, *phase, name, *phase == 's' ? from : to);
        put(trace, ", \"bp\": \"e\", \"cat\": \"%s\", \"id\": %s%" PRId64 "%s}", category, quote, id, quote);
    }
}

static void write_frame(TraceJson *trace, const Site *site, const char *separator) {
    if (site->library) {
        put(trace, "%s/opt/venv/lib/python3.11/site-packages/%s", separator, site->library);
        return;
    }
    put(trace, "%s", separator);
    for (const unsigned char *byte = (const unsigned char *)trace->source_folder; *byte; byte++) {
        if (*byte < ' ' || *byte == '"' || *byte == '\\')
            put(trace, "\\u%04x", *byte);
        else
            fputc(*byte, trace->output.stream);
    }
    SourceFrame frame = source_find(site->code);
    put(trace, "/%s(%d): %.*s", frame.file, frame.line, frame.function_length, frame.function);
}

/* The stack at `site` inside `scope`, innermost frame first. */
static void write_stack(TraceJson *trace, const Site *site, const Scope *scope) {
    put(trace, ", \"Call stack\": \"");
    write_frame(trace, site, "");
    for (; scope; scope = scope->parent) {
        for (size_t i = 0; scope->kind == SCOPE_MODULE && i < COUNT(module_frames); i++)
            write_frame(trace, &module_frames[i], FRAME_SEPARATOR);
        if (scope->kind != SCOPE_WITH)
            write_frame(trace, &scope->caller, FRAME_SEPARATOR);
    }
    put(trace, "\"");
}

static Position span_position(const TraceJson *trace, const Span *span) {
    return (Position){span->kind == SPAN_RUNTIME_CALL ? CANN : PYTHON, trace->os_pid + span->thread,
                      span->start_ns};
}

/* Pairs a forward operator with its autograd node; -1 on every other span, the wrappers included. */
static int64_t sequence_number(const Span *span) {
    if (span->forward)
        return span->forward->id;
    return span->row && span->row->node && span->has_stack && !span->parent->row ? span->id : -1;
}

static void write_module_args(TraceJson *trace, const Span *span) {
    put(trace, "\"Python id\": %" PRId64 ", \"Python module id\": %d", span->id, span->instance);
    if (span->parent->kind == SPAN_MODULE)
        put(trace, ", \"Python parent id\": %" PRId64, span->parent->id);
    else
        put(trace, ", \"Python parent id\": null");
}

static void write_operator_args(TraceJson *trace, const Span *span) {
    put(trace, "\"Sequence number\": %" PRId64 ", \"Fwd thread id\": %d", sequence_number(span),
        span->forward != NULL);
    if (span->has_stack && span->scope)
        write_stack(trace, &span->scope->caller, span->scope->parent);
    else if (span->has_stack)
        write_stack(trace, &span->row->site, span->row->scope);
}

static void write_span(TraceJson *trace, const Span *span) {
    static const struct {
        const char *category;
        const char *args;
    } kinds[] = {
        [SPAN_OPERATOR] = {"cpu_op", ""},
        [SPAN_MODULE] = {"python_function", ""},
        [SPAN_RUNTIME_CALL] = {NULL, "\"level\": \"acl\", \"item_id\": \"0\""},
        [SPAN_MSTX] = {NULL, "\"event_type\": \"start/end\""},
        [SPAN_GC] = {"GC", ""},
    };
    Position at = span_position(trace, span);
    begin_slice(trace, kinds[span->kind].category, span->name, at, span->end_ns - at.ns);
    put(trace, "%s", kinds[span->kind].args);
    if (span->kind == SPAN_MODULE)
        write_module_args(trace, span);
    else if (span->kind == SPAN_OPERATOR)
        write_operator_args(trace, span);
    put(trace, "}}");
    if (span->forward)
        write_flow(trace, "fwdbwd", "fwdbwd", span->forward->id, span_position(trace, span->forward), at);
}

/* Writes a task's CANN calls and returns the position of the one that has its `connection` id. */
static Position write_calls(TraceJson *trace, const Task *task, int64_t connection) {
    const Operator *row = task->launcher->row;
    Position at = {CANN, trace->os_pid + LAUNCH_THREAD, task->call_start_ns};
    if (row->core != COLLECTIVE) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "AscendCL@%s", row->core == COPY ? "aclrtMemcpyAsync" : row->api);
        begin_slice(trace, NULL, name, at, task->call_end_ns - at.ns);
        put(trace, "\"level\": \"acl\", \"item_id\": \"0\", \"connection_id\": %" PRId64 "}}",
            row->core == COPY ? connection : connection - 1);
    }
    if (row->core != COPY) {
        at.ns += NODE_INSET_NS;
        begin_slice(trace, NULL, "Node@launch", at, task->call_end_ns - NODE_INSET_NS - at.ns);
        put(trace, "\"level\": \"node\", \"item_id\": \"%s\", \"connection_id\": %" PRId64 "}}", task->name,
            connection);
    }
    return at;
}

static void write_part(TraceJson *trace, const char *name, int64_t start_ns, int64_t ns, int peer,
                       int64_t bytes) {
    const char *link = bytes > 0 ? device_link(trace->rank, peer) : "INVALID_TYPE";
    const char *transport = bytes == 0 ? "LOCAL" : strcmp(link, "HCCS") == 0 ? "SDMA" : link;
    begin_slice(trace, NULL, name, (Position){COMMUNICATION, PLANE, start_ns}, ns);
    put(trace,
        "\"task type\": \"%s\", \"src rank\": %d, \"dst rank\": %d, \"transport type\": \"%s\", "
        "\"size(Byte)\": %" PRId64 ", \"link type\": \"%s\"}}",
        name, trace->rank, peer, transport, bytes, link);
}

/* A collective waits for the last rank, or in that rank for a moment, and then sends to the next in the ring.
 */
static void write_parts(TraceJson *trace, const Task *task, int64_t start_ns) {
    int next = (trace->rank + 1) % trace->rank_count;
    if (next == trace->rank)
        return;
    int64_t wait_ns = task->wait_ns + NODE_INSET_NS;
    write_part(trace, "Notify_Wait", start_ns, wait_ns,
               task->last_rank == trace->rank ? next : task->last_rank, 0);
    write_part(trace, "Reduce_Inline", start_ns + wait_ns, task->cost.load_ns, next,
               device_read_bytes(task->launcher->row, trace->rank_count));
}

static void write_task(TraceJson *trace, const Task *task) {
    const Operator *row = task->launcher->row;
    int64_t connection = 2 * task->id; /* the odd ids go to the enclosing AscendCL calls */
    /* Real exports start a collective 1 ns later here than in the kernel table. */
    Position at = row->core == COLLECTIVE ? (Position){COMMUNICATION, 0, task->start_ns + 1}
                                          : (Position){HARDWARE, COMPUTE_STREAM, task->start_ns};
    begin_slice(trace, NULL, task->name, at, task->cost.duration_ns);
    if (row->core == COLLECTIVE)
        put(trace, "\"data_type\": \"BFP16\", \"alg_type\": \"MESH-RING\", \"count\": %" PRId64,
            tensor_elements(row->inputs));
    else
        put(trace,
            "\"Model Id\": " NO_ID ", \"Task Type\": \"%s\", \"Physic Stream Id\": %d, \"Task Id\": %" PRId64
            ", \"Batch Id\": 0, \"Subtask Id\": %s",
            device_cores[row->core].trace_name, COMPUTE_STREAM, task->id, row->core == MIXED ? "0" : NO_ID);
    put(trace, ", \"connection_id\": %" PRId64 "}}", connection);
    if (row->core == COLLECTIVE)
        write_parts(trace, task, at.ns);

    char name[NAME_SIZE];
    snprintf(name, sizeof name, "HostToDevice%" PRId64, connection);
    write_flow(trace, "HostToDevice", name, connection, write_calls(trace, task, connection), at);
    write_flow(trace, "async_npu", "torch_to_npu", at.ns, span_position(trace, task->launcher), at);
}

static void name_process(TraceJson *trace, Process process, const char *name, const char *label) {
    begin_event(trace, 'M', "process_name", process, 0);
    put(trace, ", \"args\": {\"name\": \"%s\"}}", name);
    begin_event(trace, 'M', "process_labels", process, 0);
    put(trace, ", \"args\": {\"labels\": \"%s\"}}", label);
    begin_event(trace, 'M', "process_sort_index", process, 0);
    put(trace, ", \"args\": {\"sort_index\": %d}}", (int)process);
}

static void name_thread(TraceJson *trace, Process process, const char *prefix, int64_t tid,
                        const char *suffix) {
    begin_event(trace, 'M', "thread_name", process, tid);
    put(trace, ", \"args\": {\"name\": \"%s %" PRId64 "%s\"}}", prefix, tid, suffix);
    begin_event(trace, 'M', "thread_sort_index", process, tid);
    put(trace, ", \"args\": {\"sort_index\": %" PRId64 "}}", tid);
}

void trace_json_open(TraceJson *trace, const char *folder, const char *source_folder, int rank,
                     int rank_count) {
    *trace =
        (TraceJson){.source_folder = source_folder, .rank = rank, .rank_count = rank_count, .separator = "["};
    trace->os_pid = FIRST_OS_PID + (int64_t)rank * PIDS_PER_RANK;
    output_open(&trace->output, folder, TRACE_FILE_NAME);
}

void trace_json_write_step(TraceJson *trace, const Step *step) {
    begin_timed_event(trace, 'C', "AI Core Freq", (Position){CLOCK, 0, step->spans[0].start_ns});
    put(trace, ", \"args\": {\"MHz\": %d}}", CLOCK_MHZ);
    for (size_t i = 0; i < step->span_count; i++)
        write_span(trace, &step->spans[i]);
    for (size_t i = 0; i < step->task_count; i++)
        write_task(trace, &step->tasks[i]);
    output_check(&trace->output);
}

void trace_json_close(TraceJson *trace) {
    name_process(trace, PYTHON, "Python", "CPU");
    name_thread(trace, PYTHON, "Thread", trace->os_pid + MAIN_THREAD, "");
    name_thread(trace, PYTHON, "Thread", trace->os_pid + AUTOGRAD_THREAD, "");
    name_process(trace, CANN, "CANN", "CPU");
    name_thread(trace, CANN, "Thread", trace->os_pid + MAIN_THREAD, "");
    name_thread(trace, CANN, "Thread", trace->os_pid + LAUNCH_THREAD, "");
    name_process(trace, HARDWARE, "Ascend Hardware", "NPU");
    name_thread(trace, HARDWARE, "Stream", COMPUTE_STREAM, "");
    name_process(trace, CLOCK, "AI Core Freq", "NPU");
    name_process(trace, COMMUNICATION, "Communication", "NPU");
    name_thread(trace, COMMUNICATION, "Group", 0, " Communication");
    name_thread(trace, COMMUNICATION, "Plane", PLANE, "");
    put(trace, "]");
    output_close(&trace->output);
}
