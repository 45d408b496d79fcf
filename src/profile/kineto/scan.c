#include "opscope/profile/kineto/events.h"

static void take_member(void *context, Slice key, Slice value) {
    KinetoScan *scan = context;
    TraceEvent holder = {.present = 1, .fields = {value}};
    if (slice_is(key, "baseTimeNanoseconds"))
        scan->base = MAX(event_integer(&holder, 0), 0);
}

bool kineto_scan(const Source *source, TraceSink sink, Job *job) {
    KinetoScan *scan = sink.context;
    *scan = (KinetoScan){dict_new(), .job = job};
    sink.member = take_member;
    Input input;
    bool scanned = input_open(&input, source->files.items[0], job) && trace_scan(&input, &sink, job);
    input_free(&input);
    return scanned;
}

int64_t kineto_intern(KinetoScan *scan, const TraceEvent *event, size_t field) {
    if (!event_has(event, field))
        return -1;
    Buffer text = {0};
    trace_decode(event->fields[field], &text);
    int64_t code = dict_intern(scan->texts, (Slice){buffer_text(&text), text.length}, scan->job);
    buffer_free(&text);
    return code;
}

const char *kineto_text(const KinetoScan *scan, int64_t code) {
    return code < 0 ? NULL : dict_text(scan->texts, code).bytes;
}
