/* Reads a trace in blocks ahead of the scanner, and parses the sound events of each, on any number of
 * threads. Private to the trace scanner.
 *
 * A block's events are guesses, since a brace may lie inside a string. The scanner takes one only when it
 * arrives at the very byte where the event starts, and would then have parsed the same. It reads all other
 * text itself, so neither the events nor the notices depend on the blocks or the threads. */
#pragma once

#include "read/stream.h"
#include "read/trace_layout.h"
#include "read/trace_sink.h"

/* trace_block.c: a stretch of the text, and its events. Ready to use when zeroed. */
typedef struct {
    Window text;
    uint64_t *words; /* the events, packed */
    size_t word_count;
    size_t cursor; /* the word at which the next event starts */
} TraceBlock;

/* What one thread parses with. */
typedef struct {
    const TraceSink *sink;
    const ArgIndex *args;
    size_t worker;
    Layouts layouts;
} BlockParser;

/* Keeps the events that need no repair and no notice, and end well inside the block. */
bool trace_block_parse(TraceBlock *block, BlockParser *own, Job *job);
/* Drops the events that start before `offset`. Returns where the next starts; UINT64_MAX when none is left.
 */
uint64_t trace_block_seek(TraceBlock *block, uint64_t offset);
/* Delivers the events that follow one another from `*offset` on, and moves that past them and their commas.
 * Returns their number. */
uint64_t trace_block_deliver(TraceBlock *block, uint64_t *offset, const TraceSink *sink, const Job *job);
void trace_block_free(TraceBlock *block);

/* trace_ahead.c */
typedef struct TraceAhead TraceAhead;

/* Calls `scan` once, on one of the threads. It gets `stream`, from whose window it reads the file. */
bool trace_ahead_run(const Input *input, const TraceSink *sink, const ArgIndex *args, size_t block_size,
                     Stream *stream, void (*scan)(void *context, TraceAhead *ahead), void *context, Job *job);
/* The block that the stream is being filled from, or NULL. */
TraceBlock *trace_ahead_block(TraceAhead *ahead);
/* How many bytes to add to the window, so that the scanner can arrive at the next parsed event. */
size_t trace_ahead_gap(TraceAhead *ahead);
