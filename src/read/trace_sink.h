/* What receives the events of a trace from its scanner. */
#pragma once

#include "read/trace_event.h"

enum { TRACE_DIGEST_LIMIT = 256, TRACE_MOST_THREADS = 16 };
#define TRACE_UNDIGESTED SIZE_MAX

typedef struct {
    const char *const *arg_names; /* name i is field FIRST_ARG + i */
    size_t arg_count;
    /* The slices last until it returns. It may fail the job. */
    void (*event)(void *context, const TraceEvent *event);
    /* A top-level member other than the events, with its value as written. */
    void (*member)(void *context, Slice key, Slice value);
    void *context;
    size_t block_size; /* bytes read at a time; 0 for the default */

    /* Optional: the part of the work on an event that needs no order. It runs on the thread that has just
     * parsed the event, whose `worker` is below TRACE_MOST_THREADS, and the event may turn out to be none. It
     * writes up to TRACE_DIGEST_LIMIT bytes, and returns their number, or TRACE_UNDIGESTED. Those bytes are
     * then delivered to `digested` in place of the event; no bytes, not at all. */
    size_t (*digest)(void *context, size_t worker, const TraceEvent *event, void *bytes);
    void (*digested)(void *context, const void *bytes, uint64_t offset);
} TraceSink;
