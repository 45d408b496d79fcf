/* Takes Chrome trace events, one at a time, into a Trace. Ascend's and Kineto's differ only in which
 * categories and arguments they use, so one reader serves both. */
#include "formats/chrome/reader.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "formats/chrome/chrome_file.h"
#include "read/trace_scan.h"

#define ARG_SPELLING(identifier, name) name,
static const char *const ARG_NAMES[] = {CHROME_ARGS(ARG_SPELLING)};

static void take_flow(Taker *taker, const TraceEvent *event, bool is_start) {
    Slice category = event_text(event, FIELD_CAT), id = event_text(event, FIELD_ID);
    bool to_device = slice_is(category, "async_npu");
    if (!to_device && !slice_is(category, "fwdbwd"))
        return;
    /* Ids are only compared. Those of a capture's time differ in their low bits, and other text is hashed. */
    uint64_t number = 0;
    for (size_t i = 0; i < id.length; i++)
        number = number * (is_digit(id.bytes[i]) ? 10 : 1099511628211) + (unsigned char)(id.bytes[i] - '0');
    *TAKER_ENTRY(taker, ENTRY_FLOW, flow) =
        (Flow){(int64_t)(number % (uint64_t)NUMBER_LIMIT), event_nanoseconds(event, FIELD_TS),
               chrome_lane(taker, event, true), to_device ? FLOW_TO_DEVICE : FLOW_TO_BACKWARD, is_start};
}

static void take_metadata(Taker *taker, const TraceEvent *event) {
    if (taker_defers(taker))
        return;
    Slice what = event_text(event, FIELD_NAME), label = event_text(event, ARG_LABELS);
    bool of_thread = slice_is(what, "thread_name"), names = of_thread || slice_is(what, "process_name");
    bool labels_device = label.length > strlen("NPU ") && slice_starts_with(label, "NPU ");
    uint32_t lane = names || labels_device ? chrome_lane(taker, event, of_thread) : NO_INDEX;
    if (lane != NO_INDEX && names)
        taker->reader->chrome.trace->lanes[lane].name = chrome_text(taker, event, ARG_NAME);
    else if (lane != NO_INDEX)
        taker->reader->chrome.trace->lanes[lane].device = chrome_number_in(label);
}

static void take(Taker *taker, const TraceEvent *event, Entry *entry) {
    taker->entry = entry;
    taker->entry_size = 0;
    taker->deferred = false;
    Slice phase = event_text(event, FIELD_PH);
    switch (phase.length == 1 ? *phase.bytes : '\0') {
    case 'X':
        chrome_take_span(taker, event, false);
        break;
    case 'B':
        chrome_take_span(taker, event, true);
        break;
    case 'E':
        chrome_take_end(taker, event);
        break;
    case 's':
        take_flow(taker, event, true);
        break;
    case 'f':
        take_flow(taker, event, false);
        break;
    case 'C':
        chrome_take_counter(taker, event);
        break;
    case 'i':
    case 'I':
        chrome_take_instant(taker, event);
        break;
    case 'M':
        take_metadata(taker, event);
        break;
    default:
        break;
    }
}

typedef struct {
    Taker *ahead; /* by worker */
    Taker in_order;
    ChromeReader reader;
} Reading;

static void take_event(void *context, const TraceEvent *event) {
    Reading *reading = context;
    Entry entry;
    take(&reading->in_order, event, &entry);
    if (reading->in_order.entry_size > 0)
        chrome_enter(&reading->reader, &entry, event->offset);
}

static size_t digest_event(void *context, size_t worker, const TraceEvent *event, void *entry) {
    _Static_assert(sizeof(Entry) <= TRACE_DIGEST_LIMIT, "an entry must fit");
    Taker *taker = &((Reading *)context)->ahead[worker];
    take(taker, event, entry);
    return taker->deferred ? TRACE_UNDIGESTED : taker->entry_size;
}

static void take_digest(void *context, const void *entry, uint64_t offset) {
    chrome_enter(&((Reading *)context)->reader, entry, offset);
}

static void keep_member(Buffer *header, Slice key, Slice value) {
    const char *quote = value.length > 0 && strchr("{[", *value.bytes) ? "" : "\"";
    if (header->length + value.length <= INPUT_RECORD_LIMIT)
        buffer_format(header, "\"%.*s\": %s%.*s%s, ", (int)key.length, key.bytes, quote, (int)value.length,
                      value.bytes, quote);
}

static void take_member(void *context, Slice key, Slice value) {
    ChromeTrace *chrome = &((Reading *)context)->reader.chrome;
    if (slice_is(key, "baseTimeNanoseconds"))
        chrome->base = chrome_number_in(value);
    else if (slice_is(key, "distributedInfo") || slice_is(key, "deviceProperties") ||
             slice_is(key, "host_name"))
        keep_member(&chrome->header, key, value);
}

static void scan_files(Reading *reading, const Strings *files, bool plainly, Job *job) {
    Known *known = reading->in_order.known = reading->reader.known = mem_alloc(1, sizeof *known);
    reading->in_order.reader = &reading->reader;
    reading->ahead = mem_alloc(TRACE_MOST_THREADS, sizeof *reading->ahead);
    for (size_t i = 0; i < TRACE_MOST_THREADS; i++)
        reading->ahead[i].known = known;
    TraceSink sink = {ARG_NAMES,
                      COUNT_OF(ARG_NAMES),
                      take_event,
                      take_member,
                      reading,
                      .digest = digest_event,
                      .digested = take_digest};
    for (size_t i = 0; i < files->count && !job_stopped(job); i++) {
        Input input;
        reading->reader.chrome.file = files->items[i];
        if (input_open(&input, files->items[i], job))
            (plainly ? trace_scan_plain : trace_scan)(&input, &sink, job);
        input_free(&input);
    }
    for (TextUse use = 0; use < TEXT_USES; use++)
        memo_free(&known->memos[use]);
    free(known);
    free(reading->ahead);
    buffer_free(&reading->reader.scratch);
}

static bool read_files(const Strings *files, int64_t base, bool plainly, Trace *trace, Job *job) {
    Reading reading = {
        .reader.chrome = {trace, dict_new(), .base = KEY_NULL, .earliest = INT64_MAX, .job = job}};
    const ChromeReader *reader = &reading.reader;
    ChromeTrace *chrome = &reading.reader.chrome;
    scan_files(&reading, files, plainly, job);
    chrome->base = chrome->base == KEY_NULL ? base : chrome->base;
    if (!job_stopped(job) && chrome_finish(chrome)) {
        if (reader->negative.count > 0)
            notices_add(job->notices, reader->negative, "a negative duration is counted as 0");
        if (reader->untimed.count > 0)
            notices_add(job->notices, reader->untimed,
                        "an event lacks its start or duration: it counts, but has no place in time");
    }
    dict_release(chrome->lane_keys);
    buffer_free(&chrome->header);
    budget_free(chrome->spans_before);
    rows_free(&chrome->unplaced);
    budget_free(chrome->flows);
    budget_free(chrome->brackets);
    return !job_stopped(job);
}

bool chrome_read(const Source *source, int64_t base, Trace *trace, Job *job) {
    return read_files(&source->files, base, false, trace, job);
}

bool chrome_read_plainly(const Source *source, int64_t base, Trace *trace, Job *job) {
    return read_files(&source->files, base, true, trace, job);
}
