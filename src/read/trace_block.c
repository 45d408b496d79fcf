/* An event is packed as a head, and then its digest. Without one, its two masks follow, and the place of each
 * field that it has: a TraceEvent has room for every field, and would take four times as much to pass between
 * cores. */
#include <string.h>

#include "base/budget.h"
#include "read/trace_ahead.h"

typedef struct {
    uint32_t start, next; /* in the text: of the event, and of what follows it and its comma */
    uint32_t words;       /* after the head */
    bool is_digest;
} __attribute__((may_alias)) Head;

enum { HEAD_WORDS = sizeof(Head) / sizeof(uint64_t), MOST_WORDS = HEAD_WORDS + 2 + TRACE_MAX_FIELDS };
_Static_assert(TRACE_DIGEST_LIMIT <= (MOST_WORDS - HEAD_WORDS) * sizeof(uint64_t), "a digest must fit");

/* Returns the number of words. */
static size_t pack(const TraceEvent *event, const char *text, uint64_t *words) {
    size_t count = 0;
    words[count++] = event->present;
    words[count++] = event->escaped;
    for (uint64_t left = event->present; left != 0; left &= left - 1) {
        Slice field = event->fields[__builtin_ctzll(left)];
        words[count++] = (uint64_t)(field.bytes - text) << 32 | field.length;
    }
    return count;
}

static void unpack(const uint64_t *words, const char *text, TraceEvent *event) {
    event->present = *words++;
    event->escaped = *words++;
    for (uint64_t left = event->present; left != 0; left &= left - 1, words++)
        event->fields[__builtin_ctzll(left)] = (Slice){text + (*words >> 32), (uint32_t)*words};
}

static void keep(TraceBlock *block, const TraceSink *sink, size_t worker, const TraceEvent *event,
                 const char *start, const char *next) {
    const char *text = block->text.bytes;
    uint64_t *body = block->words + block->word_count + HEAD_WORDS;
    size_t bytes = sink->digest ? sink->digest(sink->context, worker, event, body) : TRACE_UNDIGESTED;
    bool is_digest = bytes != TRACE_UNDIGESTED;
    size_t words = is_digest ? (bytes + sizeof *body - 1) / sizeof *body : pack(event, text, body);
    *(Head *)(body - HEAD_WORDS) =
        (Head){(uint32_t)(start - text), (uint32_t)(next - text), (uint32_t)words, is_digest};
    block->word_count += HEAD_WORDS + words;
}

bool trace_block_parse(TraceBlock *block, BlockParser *own, Job *job) {
    const char *at = block->text.bytes, *end = at + block->text.length;
    block->word_count = block->cursor = 0;
    while (at < end && (*at == '{' || (at = memchr(at, '{', (size_t)(end - at))))) {
        TraceParser parser;
        TraceEvent event;
        trace_parser_init(&parser, at, end, own->args);
        bool parsed = layouts_parse_event(&own->layouts, &parser, &event);
        if (!parsed) {
            trace_parser_init(&parser, at, end, own->args);
            parsed = trace_parse_event(&parser, &event);
        }
        /* Going on from where it gave up keeps the work linear. */
        const char *next = MAX(parser.at, at + 1);
        if (parsed && layouts_follow_event(&own->layouts, &parser, &next) && parser.damage == 0 &&
            event_has(&event, FIELD_PH) && end - parser.at >= TRACE_LOOKAHEAD) {
            if (!BUDGET_RESERVE(block->words, block->word_count + MOST_WORDS, job))
                return false;
            keep(block, own->sink, own->worker, &event, at, next);
        }
        at = next;
    }
    return true;
}

uint64_t trace_block_seek(TraceBlock *block, uint64_t offset) {
    while (block->cursor < block->word_count) {
        const Head *head = (const Head *)(block->words + block->cursor);
        if (block->text.offset + head->start >= offset)
            return block->text.offset + head->start;
        block->cursor += HEAD_WORDS + head->words;
    }
    return UINT64_MAX;
}

uint64_t trace_block_deliver(TraceBlock *block, uint64_t *offset, const TraceSink *sink, const Job *job) {
    enum { WORDS_AHEAD = 128 };
    uint64_t count = 0;
    for (; trace_block_seek(block, *offset) == *offset && job->error == ERROR_NONE; count++) {
        const Head *head = (const Head *)(block->words + block->cursor);
        const uint64_t *body = block->words + block->cursor + HEAD_WORDS;
        __builtin_prefetch(block->words + MIN(block->cursor + WORDS_AHEAD, block->word_count));
        if (!head->is_digest) {
            TraceEvent event;
            event.offset = *offset;
            unpack(body, block->text.bytes, &event);
            sink->event(sink->context, &event);
        } else if (head->words > 0) {
            sink->digested(sink->context, body, *offset);
        }
        block->cursor += HEAD_WORDS + head->words;
        *offset = block->text.offset + head->next;
    }
    return count;
}

void trace_block_free(TraceBlock *block) {
    window_free(&block->text);
    budget_free(block->words);
}
