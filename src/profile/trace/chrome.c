/* Takes Chrome trace events, one at a time, into a Trace. Ascend's and Kineto's differ only in which
 * categories and arguments they use, so one reader serves both. */
#include "opscope/profile/trace/chrome.h"

#include <string.h>

#include "opscope/base/budget.h"
#include "opscope/profile/ascend/device_clock.h"
#include "opscope/profile/kernels.h"
#include "opscope/profile/trace/providers.h"
#include "opscope/read/trace_scan.h"

#define ARGS(X)                                                                                          \
    X(NAME, "name")                                                                                      \
    X(LABELS, "labels") X(CALL_STACK, "Call stack") X(SEQUENCE, "Sequence number") X(DIMS, "Input Dims") \
        X(CORRELATION, "correlation") X(STREAM, "stream") X(DEVICE, "device") X(GRID, "grid")            \
            X(TASK_TYPE, "Task Type") X(TASK_ID, "Task Id") X(MODEL_ID, "Model Id")                      \
                X(CONNECTION, "connection_id") X(LEVEL, "level") X(NOTIFY_ID, "notify_id")               \
                    X(ITERATION, "Iteration ID")

#define ARG_IDENTIFIER(identifier, name) ARG_##identifier,
#define ARG_NAME(identifier, name) name,
enum { BEFORE_ARGS = FIRST_ARG - 1, ARGS(ARG_IDENTIFIER) };
static const char *const ARG_NAMES[] = {ARGS(ARG_NAME)};

typedef enum {
    IS_UNKNOWN,
    IS_PYTHON,
    IS_RANGE,
    IS_OPERATOR,
    IS_CALL,
    IS_KERNEL,
    IS_COPY,
    IS_FILL,
    IS_MTIA,
    IS_ITERATION,
    IS_OTHER
} Role;

/* Annotations and syncs on device lanes, and the profiler's own span, are no work, and so are not listed. */
static const struct {
    const char *categories;
    Role role;
} ROLES[] = {
    {"cpu_op Operator operator", IS_OPERATOR},
    {"python_function", IS_PYTHON},
    {"user_annotation", IS_RANGE},
    {"cuda_runtime cuda_driver Runtime runtime mtia_runtime xpu_runtime xpu_driver privateuse1_runtime "
     "privateuse1_driver",
     IS_CALL},
    {"kernel Kernel", IS_KERNEL},
    {"gpu_memcpy Memcpy", IS_COPY},
    {"gpu_memset Memset", IS_FILL},
    {"mtia_ccp_events", IS_MTIA},
};

typedef struct {
    ChromeTrace chrome;
    Dict *lane_keys;
    Dict *raw_texts; /* strings as written, and what each decodes to */
    uint32_t *decoded;
    Dict *categories;
    uint8_t *roles;
    Buffer scratch;
    Notice negative, untimed;
} Reader;

static void count_at(Notice *place, const Reader *reader, const TraceEvent *event) {
    if (place->count++ == 0)
        *place = (Notice){SEVERITY_WARNING, reader->chrome.file, .byte = event->offset + 1, .count = 1};
}

/* [[32, 3], []] is 32,3; as in Ascend's tables. */
static void write_shapes(Slice dims, Buffer *out) {
    int depth = 0;
    for (size_t i = 0; i < dims.length; i++) {
        char byte = dims.bytes[i];
        depth += (byte == '[') - (byte == ']');
        if ((byte >= '0' && byte <= '9') || byte == '-')
            buffer_add_char(out, byte);
        else if (byte == ',')
            buffer_add_char(out, dims.bytes[i - 1] == ']' || depth <= 1 ? ';' : ',');
    }
}

/* Each distinct string is rewritten once. */
static uint32_t intern_rewritten(Reader *reader, Slice raw, void (*rewrite)(Slice raw, Buffer *out)) {
    Job *job = reader->chrome.job;
    size_t known = dict_size(reader->raw_texts);
    int64_t code = dict_intern(reader->raw_texts, raw, job);
    if (code < 0 || !BUDGET_RESERVE(reader->decoded, known + 1, job))
        return NO_INDEX;
    if ((size_t)code == known) {
        buffer_truncate(&reader->scratch, 0);
        rewrite(raw, &reader->scratch);
        reader->decoded[code] = trace_intern(
            reader->chrome.trace, (Slice){buffer_text(&reader->scratch), reader->scratch.length}, job);
    }
    return reader->decoded[code];
}

static uint32_t text_at(Reader *reader, const TraceEvent *event, size_t field) {
    Slice text = event_text(event, field);
    if (text.length == 0)
        return NO_INDEX;
    return event->escaped >> field & 1 ? intern_rewritten(reader, text, trace_decode)
                                       : trace_intern(reader->chrome.trace, text, reader->chrome.job);
}

static int64_t number_in(Slice text) {
    Decimal number;
    int64_t value;
    for (; text.length > 0 && (*text.bytes < '0' || *text.bytes > '9'); text.length--)
        text.bytes++;
    return decimal_scan(text.bytes, text.length, &number) > 0 && decimal_scale(number, 0, ROUND_DOWN, &value)
               ? value
               : KEY_NULL;
}

/* The lane of the event's thread; without `thread`, the one that stands for its process. */
static uint32_t lane_of(Reader *reader, const TraceEvent *event, bool thread) {
    enum { ID_LIMIT = 62, PID_WITH_DEVICE = 1 << 15, DEVICE_BITS = 31 };
    ChromeTrace *chrome = &reader->chrome;
    Slice pid = event_text(event, FIELD_PID), tid = event_text(event, FIELD_TID);
    char key[2 * ID_LIMIT + 1];
    size_t split = MIN(pid.length, (size_t)ID_LIMIT), rest = MIN(tid.length, (size_t)ID_LIMIT),
           known = dict_size(reader->lane_keys);
    memcpy(key, pid.bytes, split);
    key[split] = '\n';
    memcpy(key + split + 1, tid.bytes, rest);
    int64_t lane =
        dict_intern(reader->lane_keys, (Slice){key, thread ? split + 1 + rest : split}, chrome->job);
    if (lane < 0 || (size_t)lane < known)
        return (uint32_t)lane;
    if (!BUDGET_RESERVE(chrome->lanes, known + 1, chrome->job))
        return NO_INDEX;
    /* Ascend packs the device into the low bits of a process id. */
    int64_t number = event_integer(event, FIELD_PID);
    chrome->lanes[lane] =
        (Lane){NO_INDEX, NO_INDEX, number >= PID_WITH_DEVICE ? number & DEVICE_BITS : KEY_NULL};
    uint32_t process = thread ? lane_of(reader, event, false) : (uint32_t)lane;
    chrome->lanes[lane].process = process;
    return process == NO_INDEX ? NO_INDEX : (uint32_t)lane;
}

static Role role_of(Reader *reader, const TraceEvent *event) {
    if (!event_has(event, FIELD_CAT)) {
        Slice pid = event_text(event, FIELD_PID);
        return slice_is(pid, "CPU functions")    ? IS_OPERATOR
               : slice_is(pid, "CUDA functions") ? IS_KERNEL
                                                 : IS_UNKNOWN;
    }
    size_t known = dict_size(reader->categories);
    int64_t code = dict_intern(reader->categories, event->fields[FIELD_CAT], reader->chrome.job);
    if (code < 0 || !BUDGET_RESERVE(reader->roles, known + 1, reader->chrome.job))
        return IS_OTHER;
    if ((size_t)code == known) {
        const char *category = dict_text(reader->categories, code).bytes;
        reader->roles[code] = text_equal(category, "Iteration Time") ? IS_ITERATION
                              : *category                            ? IS_OTHER
                                                                     : IS_UNKNOWN;
        for (size_t i = 0; i < COUNT_OF(ROLES); i++)
            reader->roles[code] =
                text_among(category, ROLES[i].categories) ? (uint8_t)ROLES[i].role : reader->roles[code];
    }
    return reader->roles[code];
}

/* The kind of a Kineto task. MTIA's are told apart by name, as Holistic Trace Analysis does. */
static const char *core_of(Role role, const char *name) {
    static const char *const NOT_COMPUTE[] = {
        "pe_exe", "job_exe", "packet", "runFunction", "cpum_exe_subgraph", "collective_subgraph_execution"};
    if (role == IS_COPY || role == IS_FILL || (role == IS_MTIA && text_starts_with(name, "dma")))
        return role == IS_FILL ? "MEMSET" : "MEMCPY";
    for (size_t i = 0; role == IS_MTIA && i < COUNT_OF(NOT_COMPUTE); i++)
        if (text_starts_with(name, NOT_COMPUTE[i]))
            return "CONTROL";
    bool communicates = (*name && text_starts_with(name + 1, "ccl") && strchr("nrh", *name)) ||
                        strstr(name, "ncclKernel") || strstr(name, "ncclDevKernel");
    return communicates ? COMMUNICATION : "KERNEL";
}

static int64_t blocks_in_grid(Slice grid) {
    int64_t blocks = grid.length > 0 ? 1 : KEY_NULL;
    for (size_t at = 0; at < grid.length && blocks != KEY_NULL; at++) {
        int64_t side = grid.bytes[at] == '[' || grid.bytes[at] == ','
                           ? number_in((Slice){grid.bytes + at, grid.length - at})
                           : 1;
        blocks = side == KEY_NULL || __builtin_mul_overflow(blocks, side, &blocks) || blocks >= NUMBER_LIMIT
                     ? KEY_NULL
                     : blocks;
    }
    return blocks;
}

static void add_task(Reader *reader, const TraceEvent *event, Role role, const Span *span) {
    Trace *trace = reader->chrome.trace;
    Job *job = reader->chrome.job;
    DeviceTask task = BLANK_TASK;
    task.start = span->start;
    task.duration = span->duration;
    task.lane = span->lane;
    task.name = text_at(reader, event, FIELD_NAME);
    task.stream = event_has(event, ARG_STREAM) ? event_integer(event, ARG_STREAM)
                                               : number_in(event_text(event, FIELD_TID));
    if (role == IS_UNKNOWN) {
        task.core = text_at(reader, event, ARG_TASK_TYPE);
        const char *core = task.core != NO_INDEX ? kernel_core_name(trace_text(trace, task.core)) : NULL;
        task.is_kernel = core && !text_equal(core, COMMUNICATION);
        task.link = event_integer(event, ARG_CONNECTION);
        task.task_id = event_integer(event, ARG_TASK_ID);
        task.model_id = event_integer(event, ARG_MODEL_ID);
    } else {
        task.core = trace_intern(
            trace, slice_of(core_of(role, task.name != NO_INDEX ? trace_text(trace, task.name) : "")), job);
        task.is_kernel = role == IS_KERNEL || role == IS_MTIA;
        task.link = event_integer(event, ARG_CORRELATION);
        task.device = event_integer(event, event_has(event, ARG_DEVICE) ? ARG_DEVICE : FIELD_PID);
        task.blocks = blocks_in_grid(event_text(event, ARG_GRID));
        trace->launches_nest = true;
    }
    task.type = task.is_kernel ? NO_INDEX : task.core;
    trace_add_task(trace, &task, job);
}

/* Of Ascend's events without a category, many are derived lanes or repeat a collective's parts. */
static bool is_needless(const Trace *trace, const TraceEvent *event, Role role) {
    Slice name = event_text(event, FIELD_NAME);
    if (role == IS_PYTHON)
        return trace->has_call_stacks && (name.length == 0 || *name.bytes != 'n');
    return role == IS_OTHER ||
           (role == IS_UNKNOWN &&
            (event_has(event, ARG_NOTIFY_ID) || slice_is(name, "Computing") || slice_is(name, "Free")));
}

static void add_span(Reader *reader, const TraceEvent *event, Role role, Span *span) {
    Trace *trace = reader->chrome.trace;
    span->kind = role == IS_PYTHON     ? SPAN_PYTHON
                 : role == IS_RANGE    ? SPAN_RANGE
                 : role == IS_OPERATOR ? SPAN_OPERATOR
                 : role == IS_CALL     ? SPAN_API
                                       : SPAN_IGNORED;
    span->name = text_at(reader, event, FIELD_NAME);
    span->link = event_integer(event, role == IS_OPERATOR ? ARG_SEQUENCE
                                      : role == IS_CALL   ? ARG_CORRELATION
                                                          : ARG_CONNECTION);
    span->detail = text_at(reader, event,
                           role == IS_OPERATOR ? ARG_CALL_STACK
                           : role == IS_CALL   ? FIELD_CAT
                                               : ARG_LEVEL);
    Slice dims = event_text(event, ARG_DIMS);
    if (dims.length > strlen("[]") && *dims.bytes == '[')
        span->shapes = intern_rewritten(reader, dims, write_shapes);
    trace->has_call_stacks |= role == IS_OPERATOR && span->detail != NO_INDEX;
    trace->launches_nest |= role == IS_CALL;
    trace_add_span(trace, span, reader->chrome.job);
}

static void add_edge(Reader *reader, Edge edge) {
    ChromeTrace *chrome = &reader->chrome;
    if (edge.lane != NO_INDEX && edge.time != KEY_NULL &&
        BUDGET_RESERVE(chrome->edges, chrome->edge_count + 1, chrome->job))
        chrome->edges[chrome->edge_count++] = edge;
}

static void read_times(Reader *reader, const TraceEvent *event, bool only_opens, Span *span) {
    ChromeTrace *chrome = &reader->chrome;
    span->start = event_nanoseconds(event, FIELD_TS);
    span->duration = only_opens ? 0 : event_nanoseconds(event, FIELD_DUR);
    if (span->start == KEY_NULL || span->duration == KEY_NULL)
        count_at(&reader->untimed, reader, event);
    if (span->duration < 0 && span->duration != KEY_NULL) {
        count_at(&reader->negative, reader, event);
        span->duration = 0;
    }
    if (span->start == 0)
        count_at(&chrome->zero_times, reader, event);
    if (span->start > 0) {
        chrome->earliest = MIN(chrome->earliest, span->start);
        chrome->latest =
            MAX(chrome->latest, span->start + MIN(MAX(span->duration, 0), NUMBER_LIMIT - 1 - span->start));
    }
}

static void take_span(Reader *reader, const TraceEvent *event, bool only_opens) {
    Trace *trace = reader->chrome.trace;
    Role role = role_of(reader, event);
    bool needless = is_needless(trace, event, role);
    Span span = BLANK_SPAN;
    if ((needless && !only_opens) || (span.lane = lane_of(reader, event, true)) == NO_INDEX)
        return;
    read_times(reader, event, only_opens, &span);
    bool is_task =
        (role >= IS_KERNEL && role <= IS_MTIA) || (role == IS_UNKNOWN && event_has(event, ARG_TASK_TYPE));
    uint32_t index = needless || role == IS_ITERATION
                         ? NO_INDEX
                         : (uint32_t)(is_task ? trace->task_count : trace->span_count);
    if (role == IS_ITERATION)
        trace_add_mark(trace,
                       (StepMark){event_integer(event, ARG_ITERATION), span.start, span.duration, true},
                       reader->chrome.job);
    else if (is_task && !needless)
        add_task(reader, event, role, &span);
    else if (!needless)
        add_span(reader, event, role, &span);
    if (only_opens)
        add_edge(reader, (Edge){span.start, span.lane, index, true, is_task});
}

static void take_flow(Reader *reader, const TraceEvent *event, bool is_start) {
    ChromeTrace *chrome = &reader->chrome;
    Slice category = event_text(event, FIELD_CAT), id = event_text(event, FIELD_ID);
    bool to_device = slice_is(category, "async_npu");
    if (!to_device && !slice_is(category, "fwdbwd"))
        return;
    /* Ids are only compared. Those of a capture's time differ in their low bits, and other text is hashed. */
    uint64_t number = 0;
    for (size_t i = 0; i < id.length; i++)
        number = number * (id.bytes[i] >= '0' && id.bytes[i] <= '9' ? 10 : 1099511628211) +
                 (unsigned char)(id.bytes[i] - '0');
    Flow flow = {(int64_t)(number % (uint64_t)NUMBER_LIMIT), event_nanoseconds(event, FIELD_TS),
                 lane_of(reader, event, true), to_device ? FLOW_TO_DEVICE : FLOW_TO_BACKWARD, is_start};
    if (BUDGET_RESERVE(chrome->flows, chrome->flow_count + 1, chrome->job))
        chrome->flows[chrome->flow_count++] = flow;
}

static void take_metadata(Reader *reader, const TraceEvent *event) {
    Slice what = event_text(event, FIELD_NAME), label = event_text(event, ARG_LABELS);
    bool of_thread = slice_is(what, "thread_name"), names = of_thread || slice_is(what, "process_name");
    bool labels_device = label.length > strlen("NPU ") && memcmp(label.bytes, "NPU ", strlen("NPU ")) == 0;
    uint32_t lane = names || labels_device ? lane_of(reader, event, of_thread) : NO_INDEX;
    if (lane != NO_INDEX && names)
        reader->chrome.lanes[lane].name = text_at(reader, event, ARG_NAME);
    else if (lane != NO_INDEX)
        reader->chrome.lanes[lane].device = number_in(label);
}

static void take_event(void *context, const TraceEvent *event) {
    Reader *reader = context;
    Slice phase = event_text(event, FIELD_PH);
    switch (phase.length == 1 ? *phase.bytes : '\0') {
    case 'X':
        take_span(reader, event, false);
        break;
    case 'B':
        take_span(reader, event, true);
        break;
    case 'E':
        add_edge(reader, (Edge){event_nanoseconds(event, FIELD_TS), lane_of(reader, event, true), NO_INDEX,
                                false, false});
        break;
    case 's':
        take_flow(reader, event, true);
        break;
    case 'f':
        take_flow(reader, event, false);
        break;
    case 'M':
        take_metadata(reader, event);
        break;
    default:
        break;
    }
}

static void take_member(void *context, Slice key, Slice value) {
    if (slice_is(key, "baseTimeNanoseconds"))
        ((Reader *)context)->chrome.base = number_in(value);
}

bool chrome_read(const Source *source, Trace *trace, Job *job) {
    Reader reader = {{trace, .base = KEY_NULL, .earliest = INT64_MAX, .job = job},
                     dict_new(),
                     dict_new(),
                     .categories = dict_new()};
    TraceSink sink = {ARG_NAMES, COUNT_OF(ARG_NAMES), take_event, take_member, &reader, 0};
    for (size_t i = 0; i < source->files.count && !job_stopped(job); i++) {
        Input input;
        reader.chrome.file = source->files.items[i];
        if (input_open(&input, reader.chrome.file, job))
            trace_scan(&input, &sink, job);
        input_free(&input);
    }
    dict_release(reader.lane_keys);
    dict_release(reader.raw_texts);
    dict_release(reader.categories);
    budget_free(reader.decoded);
    budget_free(reader.roles);
    buffer_free(&reader.scratch);
    /* msprof counted from boot until 2023. */
    if (reader.chrome.base == KEY_NULL)
        reader.chrome.base = device_clock_wall_offset(reader.chrome.file, job);
    if (!job_stopped(job) && chrome_finish(&reader.chrome)) {
        if (reader.negative.count > 0)
            notices_add(job->notices, reader.negative, "a negative duration is counted as 0");
        if (reader.untimed.count > 0)
            notices_add(job->notices, reader.untimed,
                        "an event lacks its start or duration: it counts, but has no place in time");
    }
    budget_free(reader.chrome.lanes);
    budget_free(reader.chrome.flows);
    budget_free(reader.chrome.edges);
    return !job_stopped(job);
}
