#include "model/profile/trace_cache.h"

#include <stdlib.h>

#include "base/budget.h"
#include "base/debug.h"
#include "base/parallel.h"
#include "model/profile/capture_files.h"
#include "model/trace/parts.h"
#include "read/input.h"

struct TraceCache {
    atomic_uint holders;
    TraceCache *whole; /* that of the file, when this is one of a part of it; else NULL */
    size_t part;
    pthread_mutex_t reading;
    Input *inputs; /* the files as first read: tables rely on a second reading giving the same rows */
    size_t input_count;
    Trace *trace;       /* guarded by `caches_lock` */
    TraceExtent extent; /* of that; guarded by `reading` */
    TraceCache *next;
};

static pthread_mutex_t caches_lock = PTHREAD_MUTEX_INITIALIZER;
static TraceCache *caches;

static void drop_unused_traces(void) {
    pthread_mutex_lock(&caches_lock);
    for (TraceCache *cache = caches; cache; cache = cache->next) {
        if (cache->trace && cache->trace->holders == 1) {
            trace_release(cache->trace);
            cache->trace = NULL;
        }
    }
    pthread_mutex_unlock(&caches_lock);
}

TraceCache *trace_cache_new(void) {
    TraceCache *cache = mem_alloc(1, sizeof *cache);
    cache->holders = 1;
    pthread_mutex_init(&cache->reading, NULL);
    budget_on_pressure(drop_unused_traces);
    pthread_mutex_lock(&caches_lock);
    cache->next = caches;
    caches = cache;
    pthread_mutex_unlock(&caches_lock);
    return cache;
}

TraceCache *trace_cache_of_part(TraceCache *whole, size_t part) {
    TraceCache *cache = trace_cache_new();
    cache->whole = whole;
    cache->part = part;
    whole->holders++;
    return cache;
}

void trace_cache_forget(TraceCache *cache) {
    if (!cache)
        return;
    pthread_mutex_lock(&caches_lock);
    Trace *trace = cache->trace;
    cache->trace = NULL;
    pthread_mutex_unlock(&caches_lock);
    trace_release(trace);
}

void trace_cache_free(TraceCache *cache) {
    if (!cache || --cache->holders > 0)
        return;
    pthread_mutex_lock(&caches_lock);
    TraceCache **link = &caches;
    while (*link != cache)
        link = &(*link)->next;
    *link = cache->next;
    pthread_mutex_unlock(&caches_lock);
    for (size_t i = 0; i < cache->input_count; i++)
        input_free(&cache->inputs[i]);
    trace_release(cache->trace);
    pthread_mutex_destroy(&cache->reading);
    trace_cache_free(cache->whole);
    free(cache->inputs);
    free(cache);
}

static bool check_unchanged(TraceCache *cache, const Strings *files, Job *job) {
    for (size_t i = cache->input_count; i < files->count; i++) {
        Input input;
        if (!input_open(&input, files->items[i], job)) {
            input_free(&input);
            return false;
        }
        ARRAY_APPEND(cache->inputs, cache->input_count, input);
    }
    for (size_t i = 0; i < cache->input_count; i++)
        if (!input_read(&cache->inputs[i], 0, NULL, 0, job))
            return false;
    return true;
}

typedef struct {
    TraceExtent extent;
    bool whole; /* every part of the file */
} Need;

static Trace *acquire(TraceCache *cache, const Source *source, Need need, Job *job);

static bool link_trace(Trace *trace, const Source *source, Job *job) {
    const char *file = source->files.items[0];
    if (!trace_mark_iterations(trace, file, job) || !trace_link(trace, file, job) ||
        !trace_adopt_captures(trace, source, job) || !trace_mark_collectives(trace, file, job) ||
        !trace_find_losses(trace, file, job))
        return false;
    trace_find_backlog(trace, file, job);
    return true;
}

static bool finish_trace(Trace *trace, const Source *source, Job *job) {
    double started = clock_ms();
    if (!(trace->outlines ? trace_list_outlines(trace, source->files.items[0], job)
                          : link_trace(trace, source, job)))
        return false;
    debug_log("linked %zu host spans and %zu device tasks in %.1f ms", trace->span_count,
              trace->task_count + trace->outline_count, clock_ms() - started);
    return true;
}

static bool read_file(Trace *trace, TraceCache *cache, const Source *source, Need need, Job *job) {
    return check_unchanged(cache, &source->files, job) &&
           (need.extent == TRACE_IN_FULL ? source->provider->read_trace
                                         : source->provider->read_tasks)(source, trace, job);
}

/* Discovery did not read this trace, and made one profile of it. That gets the first process's main device.
 */
static size_t choose_part(const TraceParts *parts, const char *file, Job *job) {
    size_t part = 0;
    while (!parts->items[part].is_main)
        part++;
    notices_add(job->notices, (Notice){SEVERITY_WARNING, file, .count = parts->count - 1, .loss = LOSS_FILE},
                "skipped: all but one of its %zu devices; name it alone to open each", parts->count);
    return part;
}

/* `*trace` is empty, and may be replaced. */
static bool fill_trace(Trace **trace, TraceCache *cache, const Source *source, Need need, Job *job) {
    Trace *whole = NULL;
    size_t part = cache->part;
    if (cache->whole) {
        whole = acquire(cache->whole, source, (Need){need.extent, true}, job);
    } else if (read_file(*trace, cache, source, need, job)) {
        const TraceParts *parts = (*trace)->parts;
        if (!source->of_one_part || parts->count == 1) {
            (*trace)->only_device = source->shared ? source->device : KEY_NULL;
            return finish_trace(*trace, source, job);
        }
        if (need.whole)
            return true;
        part = choose_part(parts, source->files.items[0], job);
        whole = *trace;
        *trace = trace_new();
        (*trace)->extent = need.extent;
    }
    bool taken = whole && trace_take_part(*trace, whole, part, job);
    trace_release(whole);
    return taken && finish_trace(*trace, source, job);
}

static Trace *read_trace(TraceCache *cache, const Source *source, Need need, Job *job) {
    Trace *trace = trace_new();
    trace->extent = need.extent;
    Job part = job_part(job);
    part.notices = notices_new();
    bool filled = fill_trace(&trace, cache, source, need, &part);
    if (filled) {
        trace->notices = part.notices;
    } else {
        notices_pass_on(part.notices, job->notices);
        notices_free(part.notices);
        trace_release(trace);
    }
    job_end(&part, filled);
    return filled ? trace : NULL;
}

/* Stores `read` if it is not NULL, and holds what the cache then has. */
static Trace *exchange(TraceCache *cache, Trace *read) {
    pthread_mutex_lock(&caches_lock);
    Trace *trace = cache->trace = read ? read : cache->trace;
    if (trace)
        trace->holders++;
    pthread_mutex_unlock(&caches_lock);
    return trace;
}

static Trace *acquire(TraceCache *cache, const Source *source, Need need, Job *job) {
    if (!parallel_lock(job, &cache->reading))
        return NULL;
    if (cache->extent > need.extent)
        trace_cache_forget(cache);
    Trace *trace = exchange(cache, NULL);
    if (!trace) {
        cache->extent = need.extent;
        trace = exchange(cache, read_trace(cache, source, need, job));
    }
    pthread_mutex_unlock(&cache->reading);
    if (trace)
        notices_pass_on(trace->notices, job->notices);
    return trace;
}

Trace *trace_acquire(const Source *source, Job *job) {
    return acquire(source->cache, source, (Need){TRACE_IN_FULL, false}, job);
}

static TraceExtent extent_offered(const Source *source, TraceExtent extent) {
    return source->provider->read_tasks ? extent : TRACE_IN_FULL;
}

Trace *trace_acquire_at_least(const Source *source, TraceExtent extent, Job *job) {
    return acquire(source->cache, source, (Need){extent_offered(source, extent), false}, job);
}

Trace *trace_acquire_whole(const Source *source, Job *job) {
    return acquire(source->cache, source, (Need){extent_offered(source, TRACE_OF_TASKS), true}, job);
}
