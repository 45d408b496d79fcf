/* Reads the trace of a source once, and again only if memory ran short meanwhile. */
#pragma once

#include "model/profile/provider.h"
#include "model/trace/trace.h"

Trace *trace_acquire(const Source *source, Job *job);
/* The same, but maybe with no more than that. */
Trace *trace_acquire_at_least(const Source *source, TraceExtent extent, Job *job);
NEVER_NULL TraceCache *trace_cache_new(void);
/* Those who hold its trace keep it. `cache` may be NULL. */
void trace_cache_forget(TraceCache *cache);
void trace_cache_free(TraceCache *cache);

/* The trace of a source that is `of_one_part`, for its `parts`. It stays in the cache. Where
 * it has several, it serves only to take those from. */
Trace *trace_acquire_whole(const Source *source, Job *job);
/* A cache that takes its trace from that of `whole`, which it keeps alive. */
NEVER_NULL TraceCache *trace_cache_of_part(TraceCache *whole, size_t part);
