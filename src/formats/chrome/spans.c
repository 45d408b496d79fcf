/* Takes the events that last: the host's spans, the device's tasks and graph iterations. */
#include <ctype.h>
#include <string.h>

#include "base/budget.h"
#include "formats/chrome/reader.h"
#include "model/tables/kernels.h"

typedef enum {
    IS_UNKNOWN,
    IS_PYTHON,
    IS_RANGE,
    IS_OPERATOR,
    IS_CALL,
    IS_GC,
    IS_MSTX,
    IS_ENQUEUE,
    IS_DEQUEUE,
    IS_WAIT,
    IS_KERNEL,
    IS_MEMCPY,
    IS_FILL,
    IS_MTIA,
    IS_ITERATION,
    IS_OTHER
} Role;

/* Annotations on device lanes, and the profiler's own span, are no work, and so are not listed. */
static const struct {
    const char *categories;
    Role role;
} ROLES[] = {
    {"cpu_op operator", IS_OPERATOR},
    {"python_function", IS_PYTHON},
    {"user_annotation", IS_RANGE},
    {"cuda_runtime cuda_driver runtime mtia_runtime xpu_runtime xpu_driver privateuse1_runtime "
     "privateuse1_driver",
     IS_CALL},
    {"gc", IS_GC},
    {"mstx msproftx", IS_MSTX},
    {"enqueue", IS_ENQUEUE},
    {"dequeue", IS_DEQUEUE},
    {"cuda_sync", IS_WAIT},
    {"kernel", IS_KERNEL},
    {"gpu_memcpy memcpy", IS_MEMCPY},
    {"gpu_memset memset", IS_FILL},
    {"mtia_ccp_events", IS_MTIA},
};

/* A copy with a NUL, until the reader's next use of its scratch. */
static const char *spelled(ChromeReader *reader, Slice text) {
    buffer_truncate(&reader->scratch, 0);
    buffer_add_bytes(&reader->scratch, text.bytes, text.length);
    return buffer_text(&reader->scratch);
}

static uint32_t role_of_category(ChromeReader *reader, Slice text) {
    const char *category = spelled(reader, slice_trim(text));
    for (size_t i = 0; i < reader->scratch.length; i++)
        reader->scratch.data[i] = (char)tolower((unsigned char)category[i]);
    for (size_t i = 0; i < COUNT_OF(ROLES); i++)
        if (text_among(category, ROLES[i].categories))
            return ROLES[i].role;
    return text_equal(category, "iteration time") ? IS_ITERATION : *category ? IS_OTHER : IS_UNKNOWN;
}

static Role role_of(Taker *taker, const TraceEvent *event) {
    if (!event_has(event, FIELD_CAT)) {
        Slice pid = event_text(event, FIELD_PID);
        return slice_is(pid, "CPU functions")    ? IS_OPERATOR
               : slice_is(pid, "CUDA functions") ? IS_KERNEL
                                                 : IS_UNKNOWN;
    }
    uint32_t role = chrome_recall(taker, AS_CATEGORY, event->fields[FIELD_CAT], role_of_category);
    return role != NO_INDEX ? (Role)role : IS_OTHER;
}

static uint32_t is_kernels_type(ChromeReader *reader, Slice task_type) {
    const char *core = kernel_core_name(spelled(reader, task_type));
    return core && !text_equal(core, COMMUNICATION);
}

/* The kind of a Kineto task. MTIA's are told apart by name, as Holistic Trace Analysis does. */
static const char *core_of(Role role, Slice name) {
    static const char *const NOT_COMPUTE[] = {
        "pe_exe", "job_exe", "packet", "runFunction", "cpum_exe_subgraph", "collective_subgraph_execution"};
    if (role == IS_MEMCPY || role == IS_FILL || (role == IS_MTIA && slice_starts_with(name, "dma")))
        return role == IS_FILL ? "MEMSET" : "MEMCPY";
    for (size_t i = 0; role == IS_MTIA && i < COUNT_OF(NOT_COMPUTE); i++)
        if (slice_starts_with(name, NOT_COMPUTE[i]))
            return "CONTROL";
    return GPU_CORE;
}

/* What `opscope slice` says of a kernel, since the rest of the trace may not tell. */
static void take_sliced(Taker *taker, const TraceEvent *event, DeviceTask *task) {
    Slice dims = event_text(event, ARG_DIMS);
    task->step = event_integer(event, ARG_STEP);
    task->type = chrome_text(taker, event, ARG_OP_TYPE);
    task->core = chrome_text(taker, event, ARG_CORE);
    if (dims.length > 0 && *dims.bytes == '[')
        task->shapes = chrome_recall(taker, AS_SHAPES, dims, chrome_intern_shapes);
}

typedef struct {
    int64_t start, duration;
    uint32_t lane;
} Place;

static void take_task(Taker *taker, const TraceEvent *event, Role role, Place place) {
    DeviceTask *task = TAKER_ENTRY(taker, role == IS_UNKNOWN ? ENTRY_TASK : ENTRY_GPU_TASK, task);
    *task = BLANK_TASK;
    task->start = place.start;
    task->duration = place.duration;
    task->lane = place.lane;
    task->name = chrome_text(taker, event, FIELD_NAME);
    task->stream = event_has(event, ARG_STREAM) ? event_integer(event, ARG_STREAM)
                                                : chrome_number_in(event_text(event, FIELD_TID));
    if (role == IS_UNKNOWN) {
        task->core = chrome_text(taker, event, ARG_TASK_TYPE);
        task->is_kernel =
            chrome_recall(taker, AS_TASK_TYPE, event_text(event, ARG_TASK_TYPE), is_kernels_type);
        task->link = event_integer(event, ARG_CONNECTION);
        task->task_id = event_integer(event, ARG_TASK_ID);
        task->model_id = event_integer(event, ARG_MODEL_ID);
    } else {
        task->core = chrome_recall(taker, AS_WRITTEN, slice_of(core_of(role, event_text(event, FIELD_NAME))),
                                   chrome_intern);
        task->is_kernel = role == IS_KERNEL || role == IS_MTIA;
        task->link = event_integer(event, ARG_CORRELATION);
        task->device =
            event_has(event, ARG_DEVICE) ? event_integer(event, ARG_DEVICE) : chrome_pid_number(event);
        chrome_take_kernel_grid(event, task);
        task->copied = role == IS_KERNEL ? KEY_NULL : event_integer(event, ARG_COPIED);
        task->shared_memory = trace_position(event_integer(event, ARG_SHARED_MEMORY));
        task->registers = trace_position(event_integer(event, ARG_REGISTERS));
        task->occupancy = trace_position(event_integer(event, ARG_OCCUPANCY));
        task->arguments = chrome_take_arguments(taker, event);
    }
    task->type = task->is_kernel ? NO_INDEX : task->core;
    if (role == IS_KERNEL && (event_has(event, ARG_OP_TYPE) || event_has(event, ARG_CORE)))
        take_sliced(taker, event, task);
}

/* The frame of each of vLLM's iterations. */
static bool enters_iteration(Slice name) {
    static const char ENTRY[] = "): execute_model";
    const char *bracket = memrchr(name.bytes, ')', name.length);
    return bracket && (size_t)(name.bytes + name.length - bracket) >= strlen(ENTRY) &&
           memcmp(bracket, ENTRY, strlen(ENTRY)) == 0;
}

/* Of Python's frames, modules and iterations are needed even where operators carry their stacks. */
static bool is_mere_frame(const TraceEvent *event, Role role) {
    Slice name = event_text(event, FIELD_NAME);
    return role == IS_PYTHON && (name.length == 0 || *name.bytes != 'n') && !enters_iteration(name);
}

/* Of Ascend's events without a category, many are derived lanes. */
static bool is_needless(const TraceEvent *event, Role role) {
    Slice name = event_text(event, FIELD_NAME);
    return role == IS_OTHER || role == IS_WAIT ||
           (role == IS_UNKNOWN && (slice_is(name, "Computing") || slice_is(name, "Free")));
}

static void take_host_span(Taker *taker, const TraceEvent *event, Role role, Place place, EntryKind kind) {
    Span *span = TAKER_ENTRY(taker, kind, span);
    *span = BLANK_SPAN;
    span->start = place.start;
    span->duration = place.duration;
    span->lane = place.lane;
    bool is_gc = role == IS_GC || (role == IS_PYTHON && slice_is(event_text(event, FIELD_NAME), "Python GC"));
    bool is_mstx = role == IS_MSTX || (role == IS_UNKNOWN && event_has(event, ARG_EVENT_TYPE));
    span->kind = is_gc                                       ? SPAN_GC
                 : is_mstx && !event_has(event, ARG_TASK_ID) ? SPAN_MSTX
                 : role == IS_PYTHON                         ? SPAN_PYTHON
                 : role == IS_RANGE                          ? SPAN_RANGE
                 : role == IS_OPERATOR                       ? SPAN_OPERATOR
                 : role == IS_CALL                           ? SPAN_API
                 : role == IS_ENQUEUE                        ? SPAN_ENQUEUE
                 : role == IS_DEQUEUE                        ? SPAN_DEQUEUE
                                                             : SPAN_IGNORED;
    span->name = chrome_text(taker, event, FIELD_NAME);
    span->link = event_integer(event, role == IS_OPERATOR          ? ARG_SEQUENCE
                                      : role == IS_CALL            ? ARG_CORRELATION
                                      : span->kind >= SPAN_ENQUEUE ? ARG_QUEUED
                                                                   : ARG_CONNECTION);
    span->detail = chrome_text(taker, event,
                               role == IS_OPERATOR ? ARG_CALL_STACK
                               : role == IS_CALL   ? FIELD_CAT
                               : is_mstx           ? ARG_DOMAIN
                                                   : ARG_LEVEL);
    chrome_take_inputs(taker, event, span);
    if (role == IS_CALL)
        chrome_take_launch_grid(event, span);
    if (role == IS_CALL || (role == IS_UNKNOWN && slice_is(event_text(event, FIELD_NAME), "Node@launch")))
        span->kernel = chrome_text(taker, event, role == IS_CALL ? ARG_KERNEL : ARG_ITEM);
}

/* Kineto writes -1, or that as an unsigned number, for what it does not know. */
static int64_t known_id(const TraceEvent *event, size_t field) {
    int64_t id = event_integer(event, field);
    return id >= 0 && id != UINT32_MAX ? id : KEY_NULL;
}

static void add_wait(Taker *taker, const TraceEvent *event) {
    Slice name = event_text(event, FIELD_NAME);
    bool of_stream = slice_is(name, "Stream Wait Event"),
         for_event = of_stream || slice_is(name, "Event Sync");
    RecordedWait wait = {known_id(event, ARG_CORRELATION),
                         of_stream ? known_id(event, ARG_STREAM) : KEY_NULL,
                         known_id(event, for_event ? ARG_AWAITED : ARG_STREAM),
                         known_id(event, for_event ? ARG_RECORDED_BY : ARG_CORRELATION),
                         event_integer(event, ARG_DEVICE),
                         chrome_lane(taker, event, false)};
    if (wait.call != KEY_NULL && wait.given_by != KEY_NULL && wait.lane != NO_INDEX &&
        (!for_event || wait.awaited != KEY_NULL) && (!of_stream || wait.stream != KEY_NULL))
        trace_add_wait(taker->reader->chrome.trace, &wait, taker->reader->chrome.job);
}

static void add_bracket(Taker *taker, Bracket bracket) {
    ChromeTrace *chrome = &taker->reader->chrome;
    if (bracket.lane != NO_INDEX && bracket.time != KEY_NULL &&
        BUDGET_RESERVE(chrome->brackets, chrome->bracket_count + 1, chrome->job))
        chrome->brackets[chrome->bracket_count++] = bracket;
}

void chrome_take_span(Taker *taker, const TraceEvent *event, bool only_opens) {
    Role role = role_of(taker, event);
    if ((only_opens || role == IS_WAIT || role == IS_ITERATION) && taker_defers(taker))
        return;
    if (role == IS_UNKNOWN && !only_opens && event_has(event, ARG_DESTINATION) &&
        !event_has(event, ARG_TASK_TYPE)) {
        chrome_take_comm_task(taker, event);
        return;
    }
    if (role == IS_WAIT)
        add_wait(taker, event);
    bool is_frame = is_mere_frame(event, role);
    bool needless = is_frame ? taker->known->has_call_stacks : is_needless(event, role);
    if (needless && !only_opens)
        return;
    Place place = {event_nanoseconds(event, FIELD_TS), only_opens ? 0 : event_nanoseconds(event, FIELD_DUR),
                   chrome_lane(taker, event, true)};
    if (place.lane == NO_INDEX)
        return;
    bool is_task =
        (role >= IS_KERNEL && role <= IS_MTIA) || (role == IS_UNKNOWN && event_has(event, ARG_TASK_TYPE));
    if (needless || role == IS_ITERATION)
        place.duration = chrome_check_times(taker->reader, place.start, place.duration, event->offset);
    else if (is_task)
        take_task(taker, event, role, place);
    else
        take_host_span(taker, event, role, place, is_frame ? ENTRY_FRAME : ENTRY_SPAN);
    if (role == IS_ITERATION)
        trace_add_mark(taker->reader->chrome.trace,
                       (StepMark){event_integer(event, ARG_ITERATION), place.start, place.duration,
                                  .on_device = true, .lane = place.lane},
                       taker->reader->chrome.job);
    if (only_opens) {
        const Trace *trace = taker->reader->chrome.trace;
        size_t opened = taker->entry_size == 0 ? NO_INDEX : is_task ? trace->task_count : trace->span_count;
        add_bracket(taker, (Bracket){place.start, KEY_NULL, place.lane, (uint32_t)opened, true, is_task});
    }
}

void chrome_take_end(Taker *taker, const TraceEvent *event) {
    if (!taker_defers(taker))
        add_bracket(taker,
                    (Bracket){event_nanoseconds(event, FIELD_TS), event_integer(event, ARG_CORRELATION),
                              chrome_lane(taker, event, true), NO_INDEX, false, false});
}
