/* What the parts of the Chrome trace reader share while the events stream by.
 *
 * An event becomes an Entry, which is then added to the trace in the file's order. The first half is tried
 * ahead, on the thread that parsed the event. There it may only recall what texts and lanes came to earlier,
 * and defers the event at anything else, which is then taken in order by the same code. */
#pragma once

#include "formats/chrome/chrome.h"
#include "read/trace_event.h"
#include "table/memo.h"

/* clang-format off */
#define CHROME_ARGS(X) \
    X(NAME, "name") \
    X(LABELS, "labels") \
    X(CALL_STACK, "Call stack") \
    X(SEQUENCE, "Sequence number") \
    X(DIMS, "Input Dims") \
    X(TYPES, "Input type") \
    X(VALUES, "Concrete Inputs") \
    X(EVENT_TYPE, "event_type") \
    X(CORRELATION, "correlation") \
    X(QUEUED, "correlation_id") \
    X(STREAM, "stream") \
    X(AWAITED, "wait_on_stream") \
    X(RECORDED_BY, "wait_on_cuda_event_record_corr_id") \
    X(DEVICE, "device") \
    X(GRID, "grid") \
    X(BLOCK, "block") \
    X(KERNEL, "kernel") \
    X(ITEM, "item_id") \
    X(REGISTERS, "registers per thread") \
    X(SHARED_MEMORY, "shared memory") \
    X(OCCUPANCY, "est. achieved occupancy %") \
    X(COPIED, "bytes") \
    X(COLLECTIVE, "Collective name") \
    X(GROUP, "Process Group Name") \
    X(GROUP_SIZE, "Group size") \
    X(GROUP_DESCRIPTION, "Process Group Description") \
    X(GROUP_RANKS, "Process Group Ranks") \
    X(DATA_TYPE, "dtype") \
    X(ELEMENTS_OUT, "Out msg nelems") \
    X(ELEMENTS, "In msg nelems") \
    X(BYTES, "Bytes") \
    X(ADDRESS, "Addr") \
    X(DEVICE_TYPE, "Device Type") \
    X(DEVICE_ID, "Device Id") \
    X(ALLOCATED, "Total Allocated") \
    X(RESERVED, "Total Reserved") \
    X(TASK_TYPE, "Task Type") \
    X(TASK_ID, "Task Id") \
    X(MODEL_ID, "Model Id") \
    X(CONNECTION, "connection_id") \
    X(LEVEL, "level") \
    X(DOMAIN, "domain") \
    X(SOURCE, "src rank") \
    X(DESTINATION, "dst rank") \
    X(SIZE, "size(Byte)") \
    X(TRANSPORT, "transport type") \
    X(LINK, "link type") \
    X(STEP, "step") \
    X(OP_TYPE, "op_type") \
    X(CORE, "task_type") \
    X(MEGAHERTZ, "MHz") \
    X(ITERATION, "Iteration ID")
/* clang-format on */

#define ARG_IDENTIFIER(identifier, name) ARG_##identifier,
enum { BEFORE_ARGS = FIRST_ARG - 1, CHROME_ARGS(ARG_IDENTIFIER) AFTER_ARGS };
_Static_assert((int)AFTER_ARGS <= (int)TRACE_MAX_FIELDS, "an event has room for no more arguments");
#define ARG_FITS(identifier, name) _Static_assert(sizeof(name) <= ARG_NAME_LIMIT, "the name is too long");
CHROME_ARGS(ARG_FITS)

enum { RECENT_LANE_BITS = 6 };

typedef struct {
    uint64_t ids[4]; /* the bytes of a pid and a tid */
    uint32_t lengths, lane;
} RecentLane;

/* What a text, as it is written, is looked up for. The first four come to a text of the trace. */
typedef enum {
    AS_WRITTEN,
    AS_ESCAPED,
    AS_SHAPES,
    AS_TYPES,
    AS_CATEGORY,
    AS_TASK_TYPE,
    AS_OPERATOR,
    AS_LANE,
    TEXT_USES
} TextUse;

/* All that is read ahead. It lies apart, since it seldom changes. */
typedef struct {
    Memo memos[TEXT_USES];
    atomic_bool has_call_stacks;
} Known;

typedef enum {
    ENTRY_SPAN,
    ENTRY_FRAME, /* a span that is needless once operators carry their stacks */
    ENTRY_TASK,
    ENTRY_GPU_TASK,
    ENTRY_COMM_TASK,
    ENTRY_FLOW,
    ENTRY_MEMORY
} EntryKind;

typedef struct {
    EntryKind kind;
    union {
        Span span;
        DeviceTask task;
        CommTask comm_task;
        Flow flow; /* with its id as written */
        MemoryEvent memory;
    };
} Entry;

/* Turns events into entries, on one thread. */
typedef struct {
    struct ChromeReader *reader; /* NULL ahead */
    Known *known;
    Entry *entry;
    size_t entry_size; /* 0 until it is made */
    bool deferred;
    RecentLane recent_lanes[1 << RECENT_LANE_BITS];
} Taker;

typedef struct ChromeReader {
    ChromeTrace chrome;
    Known *known;
    Buffer scratch;
    Notice negative, untimed;
} ChromeReader;

/* To be asked before anything that needs the reader. */
static inline bool taker_defers(Taker *taker) {
    return taker->deferred |= !taker->reader;
}

/* Makes the event's entry one of that kind, and gives its `member` to be filled. */
#define TAKER_ENTRY(taker, of_kind, member) \
    ((taker)->entry->kind = (of_kind),      \
     (taker)->entry_size = offsetof(Entry, member) + sizeof(taker)->entry->member, &(taker)->entry->member)

/* texts.c. Texts and lanes are NO_INDEX, and numbers KEY_NULL, when missing or deferred, or when the job has
 * failed. */
typedef uint32_t Meaning(ChromeReader *reader, Slice text);
/* For chrome_recall. */
uint32_t chrome_learn(Taker *taker, TextUse use, Slice text, Meaning *meaning);
Meaning chrome_intern, chrome_intern_escaped, chrome_intern_shapes;
uint32_t chrome_intern_rewritten(ChromeReader *reader, Slice raw, void (*rewrite)(Slice raw, Buffer *out));
/* The event's pid, without the label that a merger gave it. */
int64_t chrome_pid_number(const TraceEvent *event);
/* The lane of the event's thread; without `thread`, the one that stands for its process. */
uint32_t chrome_lane(Taker *taker, const TraceEvent *event, bool thread);

/* What `meaning`, which is always the same for a use, makes of the text. */
static inline uint32_t chrome_recall(Taker *taker, TextUse use, Slice text, Meaning *meaning) {
    uint32_t known = memo_find(&taker->known->memos[use], text);
    return known != NO_INDEX ? known : chrome_learn(taker, use, text, meaning);
}

static inline uint32_t chrome_text(Taker *taker, const TraceEvent *event, size_t field) {
    Slice text = event_text(event, field);
    if (text.length == 0)
        return NO_INDEX;
    return event->escaped >> field & 1 ? chrome_recall(taker, AS_ESCAPED, text, chrome_intern_escaped)
                                       : chrome_recall(taker, AS_WRITTEN, text, chrome_intern);
}

/* entries.c. `offset` is the event's. */
void chrome_enter(ChromeReader *reader, const Entry *entry, uint64_t offset);
/* Notes what is amiss with the times of an event that lasts. Returns the duration that counts. */
int64_t chrome_check_times(ChromeReader *reader, int64_t start, int64_t duration, uint64_t offset);

/* spans.c: an "X", or with `only_opens` a "B"; and an "E". */
void chrome_take_span(Taker *taker, const TraceEvent *event, bool only_opens);
void chrome_take_end(Taker *taker, const TraceEvent *event);

/* grid.c: notes the `grid` of a kernel or of a launch call, where it has one. */
void chrome_take_kernel_grid(const TraceEvent *event, DeviceTask *task);
void chrome_take_launch_grid(const TraceEvent *event, Span *call);

/* inputs.c: notes an operator's `shapes` and `values`, where it has them. */
void chrome_take_inputs(Taker *taker, const TraceEvent *event, Span *span);

/* device.c: an "X" on a plane's lane, a "C", and an "i". */
void chrome_take_comm_task(Taker *taker, const TraceEvent *event);
void chrome_take_counter(Taker *taker, const TraceEvent *event);
void chrome_take_instant(Taker *taker, const TraceEvent *event);
/* What a Kineto kernel says of its collective, as DeviceTask.arguments. */
uint32_t chrome_take_arguments(Taker *taker, const TraceEvent *event);
