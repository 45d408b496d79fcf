/* What ran on the host and on the device, and what launched what, whichever file it came from.
 *
 * A provider's read_trace adds spans and tasks, and the links that only its format knows. trace_link
 * then works out the nesting and the steps. After that a Trace no longer changes, and is shared. */
#pragma once

#include "model/trace/batch.h"
#include "model/trace/calls.h"
#include "table/id_map.h"
#include "table/table.h"

typedef struct Trace Trace;
typedef struct TraceParts TraceParts;

/* Of two spans with the same times, the earlier kind contains the later. SPAN_GC is a pause of Python for
 * garbage collection. From SPAN_IGNORED on, spans are not nested: an mstx range belongs to no one thread,
 * and the two ends of a task queue, which share a `link`, are no part of a stack. */
typedef enum {
    SPAN_PYTHON,
    SPAN_RANGE,
    SPAN_OPERATOR,
    SPAN_API,
    SPAN_GC,
    SPAN_IGNORED,
    SPAN_MSTX,
    SPAN_ENQUEUE,
    SPAN_DEQUEUE
} SpanKind;

/* A thread, a stream or a group of ranks; or the process that has those. On Ascend, a thread's operators, API
 * calls and pauses each have a lane of their own. */
typedef struct {
    uint32_t name;    /* text; a database names only its groups */
    uint32_t process; /* the lane that stands for its process; itself when there is none */
    int64_t device;   /* of a process */
    int64_t thread;   /* its id, when that is a number */
} Lane;

#define VALUES_MARK "|"

/* Times are in nanoseconds. A missing number is KEY_NULL; a missing text code or index, NO_INDEX. */
typedef struct {
    int64_t start, duration;
    int64_t link; /* an API call's correlation or connection id; an operator's sequence number */
    uint32_t name, lane;
    /* Text: an operator's Python stack, or the nearest one above it; an API call's level; an mstx domain. */
    uint32_t detail;
    union {
        uint32_t shapes;
        uint32_t kernel; /* text: the one that a launch call names, as ROCm's and Ascend's do */
    };
    union {
        /* Text: the types of an operator's inputs, with ; between them. Where its work depends on its
         * scalars, VALUES_MARK and their values follow, written like shapes; true is 1. */
        uint32_t values;
        uint32_t blocks; /* that an API call launched */
    };
    uint32_t forward;     /* the forward operator of this backward one, or of the nearest one above it */
    uint32_t parent;      /* the innermost operator or range that contains it */
    uint32_t path, layer; /* nodes: the spans that contain it and itself; the modules among those */
    uint8_t kind;
    bool under_python; /* its path has Python frames */
} Span;

typedef struct {
    int64_t start, duration;
    int64_t link; /* that of its launch call */
    int64_t device, stream, task_id, model_id, blocks, step;
    int64_t record;                               /* its key in a database */
    int64_t copied;                               /* bytes, of a copy or a fill */
    uint32_t shared_memory, registers, occupancy; /* bytes of a block; of a thread; percent */
    uint32_t name, type, core, shapes;
    uint32_t lane;
    uint32_t blocks_of_threads; /* its blocks, should its launch call turn out to count the grid in threads */
    uint32_t arguments;         /* of its collective, among the trace's */
    uint32_t launch, owner;     /* spans: the API call, and the operator or range around it */
    uint32_t captured; /* a span without times: the call that put it in a graph, which has its stack */
    bool is_kernel;
    bool is_task; /* false for a collective, whose parts are the tasks. With neither, it is another profile's
                   */
    bool is_replayed; /* in a graph: `launch` is the call that ran it, and `owner` only had it captured */
} DeviceTask;

/* What sums by name or type need of a task, in less than half its memory. */
typedef struct {
    int64_t start, duration, link, device, stream, record;
    uint32_t name, type, core;
    bool is_kernel, is_task;
} TaskOutline;

static inline TaskOutline outline_of(const DeviceTask *task) {
    return (TaskOutline){task->start, task->duration, task->link, task->device,    task->stream, task->record,
                         task->name,  task->type,     task->core, task->is_kernel, task->is_task};
}

/* Whether a step lacks kernels that it launched: enough to skew its figures, or its last one. */
typedef enum { LOST_NONE, LOST_SOME, LOST_LAST } LostKernels;

typedef struct {
    int64_t number, start, duration;
    bool on_device; /* a graph iteration, which stands in where the framework marks no step */
    uint32_t lane;  /* of an iteration */
    LostKernels lost;
    int64_t tail; /* how long after its end the host's work is still of this step */
    Batch batch;
    int64_t backlog; /* how long after its start the device still ran earlier work that the trace lacks */
} StepMark;

/* A serving engine that starts no iteration for this long is waiting for requests. */
#define ENGINE_PAUSE_NS INT64_C(100000000)

/* What Kineto writes on the kernel of a collective. */
typedef struct {
    int64_t elements, group_size;
    uint32_t type, group, data_type; /* texts */
    uint32_t description, ranks;     /* texts: of the group */
    int64_t elements_out;
} CollectiveArguments;

#define ARGUMENTS_OF_TYPE(type) \
    ((CollectiveArguments){KEY_NULL, KEY_NULL, (type), NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, KEY_NULL})

/* A part of a collective: a copy, a reduction, a signal or a wait for one. */
typedef struct {
    int64_t start, duration, size;
    uint32_t source, destination;   /* positions in the group */
    uint32_t name, transport, link; /* texts */
    uint32_t lane;                  /* that of its group's collectives */
    uint32_t collective;            /* a task */
} CommTask;

/* A call made a stream, or the host, wait for what another stream had been given by then. The ids are those
 * of `link`, and grow with each call. */
typedef struct {
    int64_t call;     /* that waits, or that makes `stream` wait */
    int64_t stream;   /* KEY_NULL when the host waits */
    int64_t awaited;  /* the stream; KEY_NULL for all */
    int64_t given_by; /* the call that recorded the event; else `call` */
    int64_t device;
    uint32_t lane;
} RecordedWait;

/* The cores' clock from then on. */
typedef struct {
    int64_t time, megahertz, device;
} ClockSample;

enum { TORCH_CPU, TORCH_CUDA };

/* PyTorch's allocator gave a block out, took one back or refused one. Sizes are in bytes. */
typedef struct {
    int64_t time, address;
    int64_t change;              /* negative for a release */
    int64_t allocated, reserved; /* in all, afterwards */
    int64_t device_type, device; /* the type is TORCH_CPU, TORCH_CUDA or a later one */
    uint32_t lane;
    bool failed; /* out of memory: `change` was asked for, and not given */
} MemoryEvent;

/* A tree of frames. */
typedef struct {
    uint32_t parent, name;
} PathNode;

/* How much of its file a trace is sure to have. */
typedef enum {
    TRACE_IN_FULL,
    TRACE_OF_TASKS,   /* maybe not the host's side, and then the tasks lack their steps and links */
    TRACE_IN_OUTLINE, /* maybe `outlines` in place of `tasks`, at the same indexes */
} TraceExtent;

struct Trace {
    atomic_uint holders;
    TraceExtent extent;
    Notices *notices;  /* from reading it; each who acquires it gets them */
    TraceParts *parts; /* as its provider listed them, or NULL */
    Dict *texts;
    Span *spans;
    size_t span_count;
    DeviceTask *tasks;
    size_t task_count;
    TaskOutline *outlines;
    size_t outline_count;
    StepMark *marks;
    size_t mark_count;
    Lane *lanes;
    size_t lane_count;
    CommTask *comm_tasks;
    ClockSample *clocks;
    Rows comm_order, clock_order; /* they count those two, and end up by time */
    CollectiveArguments *arguments;
    size_t arguments_count;
    MemoryEvent *memory_events;
    size_t memory_event_count;
    RecordedWait *waits;
    size_t wait_count;
    bool has_call_stacks;   /* operators carry their Python stacks, so Python spans only add the modules */
    int64_t only_device;    /* whose tasks count towards the operators' times; KEY_NULL for all */
    bool steps_are_engines; /* the marks are a serving engine's, of which no table beside the trace knows */
    bool launches_nest;     /* launch calls run inside their operators, on the same thread */
    bool names_decide;  /* which kernels communicate, since its tasks are also read without their launches */
    bool steps_by_time; /* no launch was recorded, so a task is of the step under way when it starts */

    Rows order; /* the spans by lane and start, the longer first */
    PathNode *nodes;
    size_t node_count;
    bool has_python;
    LostKernels lost; /* as a whole: LOST_LAST when many are lost, but few before the last that ran */
    Rows kernels, device_tasks; /* of the tasks, by start */
    Rows operators, calls;      /* of the spans: operators and ranges, by start; API calls */
    Rows pauses;                /* of the spans */
};

/* clang-format off */
#define BLANK_SPAN ((Span){ \
    .start = KEY_NULL, .duration = KEY_NULL, .link = KEY_NULL, .name = NO_INDEX, .lane = NO_INDEX, \
    .detail = NO_INDEX, .shapes = NO_INDEX, .values = NO_INDEX, .forward = NO_INDEX, .parent = NO_INDEX, \
    .path = NO_INDEX, .layer = NO_INDEX, .kind = SPAN_IGNORED})
#define BLANK_TASK ((DeviceTask){ \
    .start = KEY_NULL, .duration = KEY_NULL, .link = KEY_NULL, .device = KEY_NULL, .stream = KEY_NULL, \
    .task_id = KEY_NULL, .model_id = KEY_NULL, .blocks = KEY_NULL, .step = KEY_NULL, .record = KEY_NULL, \
    .name = NO_INDEX, .type = NO_INDEX, .core = NO_INDEX, .shapes = NO_INDEX, .lane = NO_INDEX, \
    .copied = KEY_NULL, .shared_memory = NO_INDEX, .registers = NO_INDEX, .occupancy = NO_INDEX, \
    .blocks_of_threads = NO_INDEX, .arguments = NO_INDEX, .launch = NO_INDEX, .owner = NO_INDEX, .captured = NO_INDEX, .is_task = true})
/* clang-format on */

NEVER_NULL Trace *trace_new(void);
void trace_release(Trace *trace);

/* For readers. A failure stays in the job. */
uint32_t trace_intern(Trace *trace, Slice text, Job *job);
void trace_add_span(Trace *trace, const Span *span, Job *job);
void trace_add_task(Trace *trace, const DeviceTask *task, Job *job);
void trace_add_outline(Trace *trace, const DeviceTask *task, Job *job);
void trace_add_mark(Trace *trace, StepMark mark, Job *job);
void trace_add_comm_task(Trace *trace, const CommTask *task, Job *job);
void trace_add_clock(Trace *trace, ClockSample sample, Job *job);
/* Returns their index, or NO_INDEX. */
uint32_t trace_add_arguments(Trace *trace, const CollectiveArguments *arguments, Job *job);
void trace_add_memory_event(Trace *trace, const MemoryEvent *event, Job *job);
void trace_add_wait(Trace *trace, const RecordedWait *wait, Job *job);
/* A position in a group or a small count, from the number that a file gives. */
static inline uint32_t trace_position(int64_t written) {
    return written >= 0 && written < NO_INDEX ? (uint32_t)written : NO_INDEX;
}
/* order.c: sorts row numbers by an int64_t, or with `narrow` a uint32_t, at `offset` in their items. Without
 * rows, `items` may be NULL. */
bool trace_sort(Rows *rows, const void *items, size_t item_size, size_t offset, bool narrow, bool descending,
                Job *job);
#define SORT_ITEMS(rows, items, field, descending, job)                             \
    trace_sort(rows, items, sizeof *(items), offsetof(__typeof__(*(items)), field), \
               sizeof((items)->field) == sizeof(uint32_t), descending, job)
#define SORT_BY(rows, items, field, job) SORT_ITEMS(rows, items, field, false, job)
#define SORT_DESCENDING_BY(rows, items, field, job) SORT_ITEMS(rows, items, field, true, job)
/* Fills `order`, once every span is there. */
bool trace_order_spans(Trace *trace, Job *job);

/* Spans lie far apart, so a loop starts to fetch the one that it needs this many turns later. */
enum { SPANS_AHEAD = 16 };

/* `span` may be NO_INDEX. */
ALWAYS_INLINE void trace_fetch_span(const Trace *trace, uint32_t span) {
    if (span != NO_INDEX)
        __builtin_prefetch(&trace->spans[span]);
}

static inline const Span *trace_span_in_turn(const Trace *trace, const Rows *list, size_t position) {
    trace_fetch_span(trace, list->index[MIN(position + SPANS_AHEAD, list->count - 1)]);
    return &trace->spans[list->index[position]];
}

/* The same for a list of tasks, and for the launch calls and operators of those. */
static inline DeviceTask *trace_task_in_turn(const Trace *trace, const Rows *list, size_t position) {
    const DeviceTask *soon = &trace->tasks[rows_at(list, MIN(position + SPANS_AHEAD, list->count - 1))];
    const DeviceTask *later =
        &trace->tasks[rows_at(list, MIN(position + 2 * (size_t)SPANS_AHEAD, list->count - 1))];
    __builtin_prefetch(later);
    __builtin_prefetch(&later->name);
    __builtin_prefetch(&later->is_replayed);
    trace_fetch_span(trace, soon->launch);
    trace_fetch_span(trace, soon->owner);
    return &trace->tasks[rows_at(list, position)];
}

/* NULL for NO_INDEX. */
const char *trace_text(const Trace *trace, uint32_t code);
/* Adds a trace's base time, which may be KEY_NULL. A time that is already of this century needs none. */
static inline int64_t trace_time_from_base(int64_t time, int64_t base) {
    const int64_t year_2001 = POWERS_OF_TEN[18];
    if (time <= -year_2001)
        return KEY_NULL;
    return time < year_2001 && base != KEY_NULL && base < NUMBER_LIMIT - year_2001 ? time + base : time;
}
/* Of a task in either form. */
static inline TaskOutline trace_outline(const Trace *trace, size_t task) {
    return trace->outlines ? trace->outlines[task] : outline_of(&trace->tasks[task]);
}
/* Whether the task counts towards its operator's times. */
static inline bool trace_counts_task(const Trace *trace, const DeviceTask *task) {
    return (task->is_kernel || task->is_task) &&
           (trace->only_device == KEY_NULL || task->device == KEY_NULL || task->device == trace->only_device);
}
/* The span that tells when the host launched a task, or NO_INDEX. That is its operator where the call can
 * come later, from a queue. */
static inline uint32_t trace_launcher(const DeviceTask *task) {
    return task->is_replayed || task->owner == NO_INDEX ? task->launch : task->owner;
}
/* The same, but the call wherever that runs inside its operator. */
static inline uint32_t trace_launch_site(const Trace *trace, const DeviceTask *task) {
    return trace->launches_nest ? task->launch : trace_launcher(task);
}
/* Ids that count from 0 in each process repeat in a merged file. This keeps those of each pid apart. */
static inline int64_t trace_id_within(const Trace *trace, uint32_t lane, uint64_t id) {
    return (int64_t)((id + ((uint64_t)trace->lanes[lane].process << 40)) % (uint64_t)NUMBER_LIMIT);
}
/* Whether a launch call takes its grid in threads, and not in blocks. */
bool launch_counts_threads(Slice call);
/* N of "ProfilerStep#N", or KEY_NULL. */
int64_t step_in_name(const char *name);
/* The mark under way at that time on the host, or NO_INDEX; and its step, or KEY_NULL. */
uint32_t trace_mark_at(const Trace *trace, int64_t time);
int64_t trace_step_at(const Trace *trace, int64_t time);

/* engine_steps.c and link.c: in this order, after the reader. Notices are about `file`. */
bool trace_mark_iterations(Trace *trace, const char *file, Job *job);
bool trace_link(Trace *trace, const char *file, Job *job);
/* outlines.c: in place of trace_link and all that follows it. */
bool trace_list_outlines(Trace *trace, const char *file, Job *job);
/* nest.c, for trace_link. `step_name` is the text STEP_FRAME. */
void trace_nest(Trace *trace, uint32_t step_name, Job *job);

/* engine_steps.c: after trace_link. Gives the first iteration its `backlog`. */
void trace_find_backlog(Trace *trace, const char *file, Job *job);

/* losses.c: after trace_link. Counts the launches whose kernels are missing, for a notice about `file`. */
bool trace_find_losses(Trace *trace, const char *file, Job *job);

/* replays.c, for trace_link: gives a graph's tasks the launch of their own replay. Returns, by task,
 * the task that started its replay, or else itself; from budget_alloc, and NULL when no graph ran. */
uint32_t *trace_link_replays(Trace *trace, const Rows *by_start, Job *job);

/* collectives.c, after trace_link: marks as COMMUNICATION the kernels that have a collective's
 * arguments or that its operator launched, and completes the arguments' type. What names tell is left to
 * `kernels`. */
bool trace_mark_collectives(Trace *trace, const char *file, Job *job);

/* callers.c: for each of some API calls or pauses, the span whose stack is its own, or NO_INDEX. From
 * budget_alloc. */
uint32_t *trace_callers(const Trace *trace, const Rows *spans, Job *job);
