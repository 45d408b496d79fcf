/* The blocks go round a ring. Every thread fetches and parses them, the scanner's too while the one that it
 * needs is not ready. Gzip is inflated by one thread at a time, which leaves the parsing to the others for as
 * long as there is room to inflate into. */
#include "read/trace_ahead.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

enum { RING_SLOTS = 2 * TRACE_MOST_THREADS };

typedef enum { SLOT_BUSY, SLOT_FETCHED, SLOT_PARSED } SlotState;

typedef struct {
    TraceBlock block;
    SlotState state;
    uint64_t consumed; /* of the file itself, up to the block's end */
    bool is_last;
    GzipFault fault;
} Slot;

struct TraceAhead {
    Stream file;
    const TraceSink *sink;
    const ArgIndex *args;
    size_t block_size;
    void (*scan)(void *context, TraceAhead *ahead);
    void *context;
    Job *job;
    atomic_bool has_scanner;
    BlockParser *parsers[TRACE_MOST_THREADS];

    Stream *stream; /* this and `current` belong to the scanner's thread */
    Slot *current;

    pthread_mutex_t lock; /* over the rest, and the slots' states */
    pthread_cond_t changed;
    size_t oldest, claimed; /* the numbers of the blocks in the ring run from one up to the other */
    bool inflating, all_claimed, finished;
    Slot slots[RING_SLOTS];
    TraceBlock spares[RING_SLOTS]; /* the memory of blocks that are done with; the last is the warmest */
    size_t spare_count;
};

static void fetch(TraceAhead *ahead, size_t number) {
    Slot *slot = &ahead->slots[number % RING_SLOTS];
    Window *text = &slot->block.text;
    Stream *file = &ahead->file;
    uint64_t offset = (uint64_t)number * ahead->block_size;
    bool fetched = file->inflater ? stream_read_into(file, text, offset, ahead->block_size, ahead->job)
                                  : window_read(text, file->input, offset, ahead->block_size, ahead->job);
    slot->consumed = file->inflater ? file->consumed : offset + text->length;
    slot->fault = file->fault;
    slot->is_last = !fetched || text->length < ahead->block_size;
    text->length = fetched ? text->length : 0;
}

/* These three are called with the lock, which they let go while they work. */
static void parse_slot(TraceAhead *ahead, Slot *slot) {
    slot->state = SLOT_BUSY;
    pthread_mutex_unlock(&ahead->lock);
    trace_block_parse(&slot->block, ahead->parsers[parallel_worker()], ahead->job);
    pthread_mutex_lock(&ahead->lock);
    slot->state = SLOT_PARSED;
    pthread_cond_broadcast(&ahead->changed);
}

static void fetch_next(TraceAhead *ahead) {
    size_t number = ahead->claimed++;
    Slot *slot = &ahead->slots[number % RING_SLOTS];
    bool is_gzip = ahead->file.inflater != NULL;
    slot->state = SLOT_BUSY;
    slot->block = ahead->spare_count > 0 ? ahead->spares[--ahead->spare_count] : (TraceBlock){0};
    ahead->inflating = is_gzip;
    pthread_mutex_unlock(&ahead->lock);
    fetch(ahead, number);
    pthread_mutex_lock(&ahead->lock);
    ahead->inflating = false;
    ahead->all_claimed |= slot->is_last;
    slot->state = SLOT_FETCHED;
    if (is_gzip)
        pthread_cond_broadcast(&ahead->changed);
    else
        parse_slot(ahead, slot); /* while it is in this core's cache */
}

static void work_or_wait(TraceAhead *ahead, bool parses_first) {
    Slot *fetched = NULL;
    for (size_t number = ahead->claimed; number-- > ahead->oldest;)
        if (ahead->slots[number % RING_SLOTS].state == SLOT_FETCHED)
            fetched = &ahead->slots[number % RING_SLOTS];
    bool may_fetch = !ahead->inflating && !ahead->all_claimed && ahead->claimed - ahead->oldest < RING_SLOTS;
    if (fetched && (parses_first || !may_fetch))
        parse_slot(ahead, fetched);
    else if (may_fetch)
        fetch_next(ahead);
    else
        pthread_cond_wait(&ahead->changed, &ahead->lock);
}

/* Lets go of the current block, and waits for the next. */
static void take_next_block(TraceAhead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    if (ahead->current) {
        ahead->spares[ahead->spare_count++] = ahead->current->block;
        ahead->oldest++;
    }
    pthread_cond_broadcast(&ahead->changed);
    ahead->current = &ahead->slots[ahead->oldest % RING_SLOTS];
    while (ahead->oldest == ahead->claimed || ahead->current->state != SLOT_PARSED)
        work_or_wait(ahead, true);
    pthread_mutex_unlock(&ahead->lock);
    ahead->stream->consumed = ahead->current->consumed;
}

/* The text of the current block from `offset` on, which is empty only at the end of the file. */
static Slice text_from(TraceAhead *ahead, uint64_t offset) {
    while (!ahead->current ||
           (!ahead->current->is_last && offset >= window_end_offset(&ahead->current->block.text)))
        take_next_block(ahead);
    const Window *text = &ahead->current->block.text;
    if (offset >= window_end_offset(text))
        return slice_of("");
    return (Slice){text->bytes + (offset - text->offset), (size_t)(window_end_offset(text) - offset)};
}

static size_t copy_text(void *context, uint64_t offset, char *bytes, size_t length) {
    TraceAhead *ahead = context;
    size_t done = 0;
    for (Slice text; done < length && (text = text_from(ahead, offset + done)).length > 0;) {
        size_t part = MIN(text.length, length - done);
        memcpy(bytes + done, text.bytes, part);
        done += part;
    }
    ahead->stream->fault = done < length ? ahead->current->fault : GZIP_SOUND;
    return done;
}

TraceBlock *trace_ahead_block(TraceAhead *ahead) {
    return ahead->current ? &ahead->current->block : NULL;
}

size_t trace_ahead_gap(TraceAhead *ahead) {
    uint64_t offset = window_end_offset(&ahead->stream->window);
    size_t rest = text_from(ahead, offset).length;
    uint64_t to_event = trace_block_seek(&ahead->current->block, offset) - offset;
    return rest == 0 ? 1 : to_event < rest ? MIN((size_t)to_event + (size_t)TRACE_LOOKAHEAD * 2, rest) : rest;
}

/* The first to arrive scans, so that no helper waits for a scanner that a stopped job never started. */
static bool take_part(void *context, size_t item) {
    (void)item;
    TraceAhead *ahead = context;
    BlockParser *parser = ahead->parsers[parallel_worker()] = mem_alloc(1, sizeof *parser);
    parser->sink = ahead->sink;
    parser->args = ahead->args;
    parser->worker = parallel_worker();
    bool scans = !atomic_exchange(&ahead->has_scanner, true);
    if (scans)
        ahead->scan(ahead->context, ahead);
    pthread_mutex_lock(&ahead->lock);
    ahead->finished |= scans;
    pthread_cond_broadcast(&ahead->changed);
    while (!ahead->finished)
        work_or_wait(ahead, false);
    pthread_mutex_unlock(&ahead->lock);
    free(parser);
    return false;
}

bool trace_ahead_run(const Input *input, const TraceSink *sink, const ArgIndex *args, size_t block_size,
                     Stream *stream, void (*scan)(void *context, TraceAhead *ahead), void *context,
                     Job *job) {
    enum { GZIP_THREADS = 4 };
    TraceAhead ahead = {.sink = sink,
                        .args = args,
                        .block_size = block_size,
                        .scan = scan,
                        .context = context,
                        .job = job,
                        .stream = stream,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    *stream = (Stream){.input = input, .supply = copy_text, .supplier = &ahead};
    if (stream_open(&ahead.file, input, job) && stream_advance(stream, 0, 0, job)) {
        uint64_t threads = ahead.file.inflater ? GZIP_THREADS : input->size / block_size + 1;
        parallel_run((size_t)MIN(threads, (uint64_t)TRACE_MOST_THREADS), take_part, &ahead, job);
    }
    for (size_t number = ahead.oldest; number < ahead.claimed; number++)
        trace_block_free(&ahead.slots[number % RING_SLOTS].block);
    for (size_t i = 0; i < ahead.spare_count; i++)
        trace_block_free(&ahead.spares[i]);
    stream_close(&ahead.file);
    pthread_cond_destroy(&ahead.changed);
    return !job_stopped(job);
}
