/* Chrome traces, plain or gzip: the vector scans and the parsing ahead equal their plain twins. */
#include <inttypes.h>
#include <stdlib.h>

#include "fuzz.h"
#include "read/string_scan.h"
#include "read/trace_scan.h"

enum { SMALL_BLOCK = 509 };

static void compare_scans(Slice content) {
    char *text = mem_alloc(content.length + 1 + INPUT_PADDING, 1);
    memcpy(text, content.bytes, content.length);
    for (const char *at = text; at < text + content.length; at = string_scan(at) + 1)
        REQUIRE(string_scan(at) == string_scan_scalar(at) && number_scan(at) == number_scan_scalar(at) &&
                    lines_scan(at) == lines_scan_scalar(at),
                "a vector scan differs at byte %td", at - text);
    free(text);
}

static void add_event(void *context, const TraceEvent *event) {
    Buffer *out = context;
    buffer_format(out, "\n%" PRIu64 " %" PRIx64, event->offset, event->present);
    for (size_t field = 0; event->present >> field; field++) {
        Slice text = event_text(event, field);
        buffer_add_char(out, '|');
        if ((event->present & event->escaped) >> field & 1)
            trace_decode(text, out);
        else
            buffer_add_bytes(out, text.bytes, text.length);
    }
}

static void add_member(void *context, Slice key, Slice value) {
    buffer_add_bytes(context, key.bytes, key.length);
    buffer_add_bytes(context, value.bytes, value.length);
}

static Buffer read_with(bool (*scan)(const Input *, const TraceSink *, Job *), const char *path,
                        size_t block_size) {
    static const char *const ARGS[] = {"name", "correlation", "Input Dims", "Call stack"};
    Buffer events = {0};
    TraceSink sink = {ARGS, COUNT_OF(ARGS), add_event, add_member, &events, .block_size = block_size};
    Job job;
    attempt_begin(&job);
    Input input;
    bool scanned = input_open(&input, path, &job) && scan(&input, &sink, &job);
    add_outcome(&events, &job);
    input_free(&input);
    attempt_end(&job, scanned);
    return events;
}

static void check_file(const char *path, Slice content) {
    compare_scans(content);
    Buffer plain = read_with(trace_scan_plain, path, 0), ahead = read_with(trace_scan, path, SMALL_BLOCK);
    require_same(&plain, &ahead, "small blocks, parsed ahead, give");
}

void fuzz_trace(Slice input) {
    bundle_fuzz(input, check_file);
}
