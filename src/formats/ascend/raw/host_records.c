/* The host's dictionaries and records. A record's own length is often junk, so each kind has a fixed size. */
#include <string.h>

#include "base/path.h"
#include "formats/ascend/raw/capture.h"

enum { HOST_MAGIC = 0x5A5A, LEVEL_MODEL = 15000, LEVEL_NODE = 10000 };
enum { AT_LEVEL = 2, AT_THREAD = 8, AT_REQUEST = 12, AT_TICKS = 16, AT_PAYLOAD = 24 };

#define HOST_RECORD(size) \
    { size, 0, HOST_MAGIC }

/* The number before the line's first colon, and the text after it. */
static bool split_entry(Slice line, const char *prefix, uint64_t *key, Slice *value) {
    size_t at = strlen(prefix), first = at;
    if (!slice_starts_with(line, prefix))
        return false;
    for (*key = 0; at < line.length && is_digit(line.bytes[at]); at++)
        *key = *key * 10 + (uint64_t)(line.bytes[at] - '0');
    if (at == first || at == line.length || line.bytes[at] != ':')
        return false;
    *value = (Slice){line.bytes + at + 1, strnlen(line.bytes + at + 1, line.length - at - 1)};
    return true;
}

static void take_hash(RawCapture *capture, const char *file, Slice line) {
    uint64_t hash;
    Slice name;
    if (split_entry(line, "", &hash, &name))
        id_map_offer(&capture->names, (int64_t)hash,
                     (uint32_t)dict_intern(capture->texts, name, capture->job), capture->job);
    else
        notices_add(capture->job->notices, (Notice){.severity = SEVERITY_WARNING, .file = file, .count = 1},
                    "a line that is not <hash>:<name> is skipped");
}

/* The numbers are those of known captures, and serve only where the dictionary lacks them. */
static const struct {
    const char *name;
    uint64_t usual_type;
    RuntimeKind kind;
} RUNTIME_TYPES[] = {
    {"KERNEL_AICORE", 0, RUN_AI_CORE},
    {"KERNEL_AICPU", 1, RUN_AI_CPU},
    {"MAINTENANCE", 6, RUN_MAINTENANCE},
    {"KERNEL_AIVEC", 66, RUN_AI_VECTOR},
    {"FLIP_TASK", 98, RUN_FLIP},
    {"KERNEL_MIX_AIC", 108, RUN_MIX_AIC},
    {"KERNEL_MIX_AIV", UINT64_MAX, RUN_MIX_AIV},
    {"STARS_COMMON", UINT64_MAX, RUN_KERNEL},
    {"FFTS_PLUS", UINT64_MAX, RUN_KERNEL},
};

static void take_type_name(RawCapture *capture, const char *file, Slice line) {
    (void)file;
    static const char KERNEL[] = "KERNEL";
    uint64_t type;
    Slice name;
    if (!split_entry(line, "5000_", &type, &name))
        return;
    RuntimeKind kind =
        slice_is((Slice){name.bytes, MIN(name.length, strlen(KERNEL))}, KERNEL) ? RUN_KERNEL : RUN_OTHER;
    for (size_t i = 0; i < COUNT_OF(RUNTIME_TYPES); i++)
        kind = slice_is(name, RUNTIME_TYPES[i].name) ? RUNTIME_TYPES[i].kind : kind;
    id_map_offer(&capture->runtime_kinds, (int64_t)type, kind, capture->job);
}

static RuntimeKind runtime_kind(RawCapture *capture, uint64_t type) {
    uint32_t kind = id_map_get(&capture->runtime_kinds, (int64_t)type);
    for (size_t i = 0; kind == NO_INDEX && type != UINT64_MAX && i < COUNT_OF(RUNTIME_TYPES); i++) {
        if (type == RUNTIME_TYPES[i].usual_type) {
            capture->guessed_types++;
            return RUNTIME_TYPES[i].kind;
        }
    }
    return kind == NO_INDEX ? RUN_OTHER : (RuntimeKind)kind;
}

static void take_stream_spec(RawCapture *capture, const char *file, Slice record) {
    (void)file;
    capture->expanded |= record.bytes[AT_PAYLOAD] != 0;
}

/* Host ticks are only compared. */
static int64_t ticks_at(Slice record, size_t offset) {
    return (int64_t)MIN(record_field(record, offset, 8), (uint64_t)INT64_MAX);
}

static HostPlace place_of(Slice record) {
    return (HostPlace){ticks_at(record, AT_TICKS), (uint32_t)record_field(record, AT_THREAD, 4)};
}

/* Two events that agree in all but their time are one span. False for the first of them. */
static bool close_event(RawCapture *capture, Slice record, HostSpan *span) {
    enum { AT_ITEM = 32 };
    char key[AT_TICKS + sizeof span->item];
    memcpy(key, record.bytes, AT_TICKS);
    memcpy(key + AT_TICKS, record.bytes + AT_ITEM, sizeof span->item);
    int64_t code = dict_intern(capture->event_keys, (Slice){key, sizeof key}, capture->job);
    if ((size_t)code == capture->event_starts.count)
        LIST_ADD(capture->event_starts, capture->job, KEY_NULL);
    if ((size_t)code >= capture->event_starts.count)
        return false;
    int64_t opened = capture->event_starts.items[code], now = span->begin.ticks;
    capture->event_starts.items[code] = opened == KEY_NULL ? now : KEY_NULL;
    span->begin.ticks = MIN(opened, now);
    span->end = MAX(opened, now);
    span->request = (uint32_t)record_field(record, AT_REQUEST, 4);
    return opened != KEY_NULL;
}

static void take_api_event(RawCapture *capture, const char *file, Slice record) {
    (void)file;
    uint64_t level = record_field(record, AT_LEVEL, 2);
    HostSpan span = {place_of(record),
                     ticks_at(record, AT_PAYLOAD),
                     record_field(record, 32, 8),
                     NO_INDEX,
                     0,
                     0,
                     NO_INDEX,
                     NO_INDEX,
                     NO_INDEX};
    if ((level != LEVEL_NODE && level != LEVEL_MODEL) || span.begin.ticks == 0 ||
        span.begin.ticks == span.end)
        return;
    HostSpans *spans = level == LEVEL_NODE ? &capture->node_spans : &capture->model_spans;
    if (record_field(record, AT_PAYLOAD, 8) != UINT64_MAX || close_event(capture, record, &span))
        LIST_ADD(*spans, capture->job, span);
}

static void take_task(RawCapture *capture, const char *file, Slice record) {
    (void)file;
    enum { DEVICE_LIMIT = 1 << 12 }; /* the bits above mark a task that is no NPU's */
    int64_t device = (int64_t)record_field(record, AT_PAYLOAD, 2), own = capture->profile->device;
    RuntimeKind kind = runtime_kind(capture, record_field(record, 32, 8));
    if (device >= DEVICE_LIMIT || (own != KEY_NULL && device != own) || kind == RUN_MAINTENANCE)
        return;
    capture->host_has_tasks = true;
    HostPlace at = place_of(record);
    TaskId id = {at.ticks, (uint16_t)record_field(record, 26, 2), (uint16_t)record_field(record, 28, 2),
                 (uint32_t)capture->host_tasks.count};
    if (kind == RUN_FLIP)
        LIST_ADD(capture->host_flips, capture->job, (Flip){id, (uint16_t)record_field(record, 30, 2)});
    else
        LIST_ADD(capture->host_tasks, capture->job,
                 (HostTask){id, record_field(record, 40, 8), at.thread, (uint8_t)kind});
}

static void take_node(RawCapture *capture, const char *file, Slice record) {
    LIST_ADD(capture->nodes, capture->job,
             (NodeInfo){place_of(record), record_field(record, AT_PAYLOAD, 8), record_field(record, 36, 8),
                        (uint32_t)record_field(record, 32, 4), (uint32_t)record_field(record, 44, 4),
                        record_field(record, 48, 4) != 0, *path_name(file) == 'u'});
}

/* A count, and then so many items, as far as the record has room for them. */
static void take_detail(RawCapture *capture, Slice record, size_t item_size, NodeDetails *details,
                        Dict *kinds) {
    enum { AT_COUNT = 32, AT_ITEMS = 36 };
    size_t count = MIN((size_t)record_field(record, AT_COUNT, 4), (record.length - AT_ITEMS) / item_size);
    int64_t code = dict_intern(kinds, (Slice){record.bytes + AT_ITEMS, count * item_size}, capture->job);
    if (code >= 0)
        LIST_ADD(*details, capture->job,
                 (NodeDetail){place_of(record), record_field(record, AT_PAYLOAD, 8), (uint32_t)code});
}

static void take_tensors(RawCapture *capture, const char *file, Slice record) {
    (void)file;
    take_detail(capture, record, TENSOR_BYTES, &capture->tensors, capture->tensor_bytes);
}

static void take_contexts(RawCapture *capture, const char *file, Slice record) {
    (void)file;
    take_detail(capture, record, sizeof(uint32_t), &capture->contexts, capture->context_bytes);
}

const RawParser RAW_HASHES = {{0}, take_hash, ON_REAL_CAPTURES};
const RawParser RAW_TYPE_NAMES = {{0}, take_type_name, ON_REAL_CAPTURES};
const RawParser RAW_STREAM_SPEC = {HOST_RECORD(64), take_stream_spec, ON_REAL_CAPTURES};
const RawParser RAW_API_EVENTS = {HOST_RECORD(40), take_api_event, ON_REAL_CAPTURES};
const RawParser RAW_TASK_TRACK = {HOST_RECORD(64), take_task, ON_REAL_CAPTURES};
const RawParser RAW_NODES = {HOST_RECORD(64), take_node, ON_REAL_CAPTURES};
const RawParser RAW_TENSORS = {HOST_RECORD(256), take_tensors, ON_REAL_CAPTURES};
const RawParser RAW_CONTEXTS = {HOST_RECORD(256), take_contexts, ON_REAL_CAPTURES};
const RawParser RAW_COMMUNICATION = {.evidence = "communication"};
const RawParser RAW_GRAPH_REPLAY = {.evidence = "ACL graph replay"};
