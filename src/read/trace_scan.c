/* The file is read as a run of records, top-level members and punctuation. Brackets are not trusted to
 * say where the events end, since damage can supply or swallow one: any object that stands where a member's
 * value does not is an event. */
#include "read/trace_scan.h"

#include <string.h>

#include "base/debug.h"
#include "read/trace_ahead.h"

enum { DEFAULT_BLOCK_SIZE = 512 << 10, WINDOW_LIMIT = INPUT_RECORD_LIMIT + TRACE_LOOKAHEAD };

typedef enum {
    FORM_OBJECT, /* with the events among its members */
    FORM_ARRAY,
    FORM_LINES, /* events alone: nothing opens or closes them */
} Form;

typedef struct {
    const TraceSink *sink;
    ArgIndex args;
    Stream stream;
    TraceAhead *ahead; /* NULL in the plain scan */
    size_t at;         /* in the window */
    Form form;
    bool in_events, closed, stopped;
    uint64_t events;
    uint64_t searched; /* the offset up to which no further record evidently starts */
    unsigned repairs;  /* tried since that search */
    DamageTally damage;
    Buffer mended;
    Job *job;
} Scanner;

static const char *here(const Scanner *scanner) {
    return scanner->stream.window.bytes + scanner->at;
}

static const char *window_end(const Scanner *scanner) {
    return scanner->stream.window.bytes + scanner->stream.window.length;
}

static uint64_t offset_of(const Scanner *scanner, const char *at) {
    return scanner->stream.window.offset + (uint64_t)(at - scanner->stream.window.bytes);
}

static void move_to(Scanner *scanner, const char *at) {
    scanner->at = (size_t)(at - scanner->stream.window.bytes);
}

static void count_damage(Scanner *scanner, Damage kind, const char *at) {
    if (scanner->damage.counts[kind]++ == 0)
        scanner->damage.firsts[kind] = offset_of(scanner, at);
}

static bool stop_at_limit(Scanner *scanner) {
    count_damage(scanner, DAMAGE_TOO_LARGE, here(scanner));
    scanner->stopped = true;
    return false;
}

static size_t block_size_of(const TraceSink *sink) {
    return sink->block_size ? sink->block_size : DEFAULT_BLOCK_SIZE;
}

/* Reads on, keeping the text from the cursor. False at the file's end; past the limit it also stops the scan.
 */
static bool read_more(Scanner *scanner) {
    Stream *stream = &scanner->stream;
    size_t kept = stream->window.length - scanner->at;
    if (stream->ended || scanner->stopped)
        return false;
    if (kept > WINDOW_LIMIT)
        return stop_at_limit(scanner);
    uint64_t before = stream->consumed;
    size_t block = scanner->ahead ? trace_ahead_gap(scanner->ahead) : block_size_of(scanner->sink);
    scanner->stopped =
        !stream_advance(stream, scanner->at, MAX(block, MIN(kept, WINDOW_LIMIT + 1 - kept)), scanner->job);
    scanner->at = 0;
    job_advance(scanner->job, stream->consumed - before);
    return !scanner->stopped;
}

static TraceParser parser_at(const Scanner *scanner) {
    TraceParser parser;
    trace_parser_init(&parser, here(scanner), window_end(scanner), &scanner->args);
    return parser;
}

static bool ran_out(const Scanner *scanner, const TraceParser *parser) {
    return !scanner->stream.ended && parser->end - parser->at < TRACE_LOOKAHEAD;
}

static void count_parser_damage(Scanner *scanner, const TraceParser *parser) {
    for (unsigned left = parser->damage; left != 0; left &= left - 1) {
        Damage kind = (Damage)__builtin_ctz(left);
        count_damage(scanner, kind, parser->damage_at[kind]);
    }
}

/* An object without a phase is no event: some writers end with {}, and damage can lay bare a member's items.
 */
static void deliver(Scanner *scanner, TraceEvent *event) {
    if (!event_has(event, FIELD_PH)) {
        if (event_has(event, FIELD_TS))
            count_damage(scanner, DAMAGE_SKIPPED, here(scanner));
        return;
    }
    event->offset = offset_of(scanner, here(scanner));
    scanner->events++;
    scanner->sink->event(scanner->sink->context, event);
}

/* Where sound text goes on after the cursor: the window's end when nowhere. It may move the window. */
static const char *find_resumption(Scanner *scanner) {
    const Stream *stream = &scanner->stream;
    if (offset_of(scanner, here(scanner)) < scanner->searched)
        return stream->window.bytes + (scanner->searched - stream->window.offset);
    const char *found;
    do {
        TraceText text = {window_end(scanner), &scanner->args, stream->ended, scanner->form == FORM_OBJECT};
        found = trace_find_resumption(here(scanner), &text);
    } while (!found && read_more(scanner));
    found = found ? found : window_end(scanner);
    scanner->searched = offset_of(scanner, found);
    scanner->repairs = 0;
    return found;
}

/* A "]" there closes the events if they end the file, or if only the top-level members follow. */
static bool closes_events(const char *from, const char *end) {
    for (const char *at = from; (at = memchr(at, ']', (size_t)(end - at))); at++) {
        const char *before = at, *after = skip_space(at + 1);
        while (before > from && strchr(" \t\r\n,", before[-1]))
            before--;
        if (before > from && before[-1] == '}' && (after >= end || *after == ',' || *after == '}'))
            return true;
    }
    return false;
}

static bool ends_in_brace(const char *from, const char *end) {
    Slice text = slice_trim((Slice){from, (size_t)(end - from)});
    return text.length > 0 && text.bytes[text.length - 1] == '}';
}

static bool leaves_brace_open(const char *from, const char *end) {
    ptrdiff_t open = 0;
    for (const char *at = from; at < end; at++)
        open += (*at == '{') - (*at == '}');
    return open > 0;
}

/* Steps over damaged text, and counts it as such unless it is the file's cut-off end. `met` has a bit for
 * each kind of damage that a parser met there. */
static void skip_damage(Scanner *scanner, unsigned met) {
    const char *resumption = find_resumption(scanner);
    if (scanner->stopped)
        return;
    Damage kind = met >> DAMAGE_TOO_DEEP & 1 ? DAMAGE_TOO_DEEP
                  : scanner->in_events       ? DAMAGE_SKIPPED
                                             : DAMAGE_OUTSIDE;
    bool to_the_end = resumption == window_end(scanner);
    scanner->in_events =
        to_the_end ? scanner->in_events && !closes_events(here(scanner), resumption) : *resumption == '{';
    scanner->closed =
        to_the_end && (scanner->form != FORM_OBJECT || ends_in_brace(here(scanner), resumption));
    bool is_cut = to_the_end && (scanner->form == FORM_LINES ? leaves_brace_open(here(scanner), resumption)
                                                             : scanner->in_events || !scanner->closed);
    if (!is_cut || kind == DAMAGE_TOO_DEEP)
        count_damage(scanner, kind, here(scanner));
    if (is_cut && scanner->form == FORM_LINES)
        count_damage(scanner, DAMAGE_CUT, resumption);
    move_to(scanner, resumption);
}

/* Each stretch of damage gets only a few repairs, which keeps the work linear. */
static void scan_damaged_event(Scanner *scanner, unsigned met) {
    enum { MOST_REPAIRS = 4 };
    const char *resumption = find_resumption(scanner);
    TraceParser parser = parser_at(scanner);
    parser.end = resumption;
    TraceEvent event;
    bool may_repair = scanner->repairs++ < MOST_REPAIRS && !scanner->stopped;
    const char *start = may_repair ? trace_repair(&parser, &scanner->mended, &event) : NULL;
    if (start) {
        if (start != here(scanner))
            count_damage(scanner, DAMAGE_SKIPPED, here(scanner));
        move_to(scanner, start);
        count_damage(scanner, DAMAGE_REPAIRED, here(scanner));
        count_parser_damage(scanner, &parser);
        deliver(scanner, &event);
        move_to(scanner, parser.at);
    } else {
        skip_damage(scanner, met);
    }
}

static void scan_event(Scanner *scanner) {
    TraceParser parser = parser_at(scanner);
    TraceEvent event;
    bool parsed = trace_parse_event(&parser, &event);
    const char *after = parser.at;
    bool ends = parsed && trace_is_followed_well(&parser);
    if (parsed && after - here(scanner) > INPUT_RECORD_LIMIT) {
        stop_at_limit(scanner);
    } else if (ran_out(scanner, &parser)) {
        read_more(scanner);
    } else if (parsed && (ends || trace_event_is_whole(&event))) {
        count_parser_damage(scanner, &parser);
        deliver(scanner, &event);
        move_to(scanner, after + (*after == ','));
    } else {
        scan_damaged_event(scanner, parser.damage);
    }
}

/* Delivers the run of events that were parsed ahead from the cursor on. False when there is none. */
static bool take_parsed_events(Scanner *scanner) {
    TraceBlock *block = scanner->ahead ? trace_ahead_block(scanner->ahead) : NULL;
    uint64_t first = offset_of(scanner, here(scanner)), offset = first;
    if (block)
        scanner->events += trace_block_deliver(block, &offset, scanner->sink, scanner->job);
    Window *window = &scanner->stream.window;
    if (offset > window_end_offset(window)) {
        *window = (Window){window->bytes, offset, 0};
        memset(window->bytes, 0, INPUT_PADDING);
    }
    scanner->at = (size_t)(offset - window->offset);
    return offset > first;
}

static void scan_member(Scanner *scanner) {
    TraceParser parser = parser_at(scanner);
    Slice key, value;
    bool keyed = trace_parse_key(&parser, &key),
         opens = keyed && slice_is(key, "traceEvents") && *parser.at == '[';
    bool parsed = opens || (keyed && trace_parse_value(&parser, &value));
    const char *next = parsed ? skip_space(parser.at) : parser.at;
    parser.at = next;
    if (ran_out(scanner, &parser)) {
        read_more(scanner);
    } else if (opens) {
        scanner->in_events = true;
        move_to(scanner, next + 1);
    } else if (parsed && (*next == ',' || *next == '}')) {
        count_parser_damage(scanner, &parser);
        scanner->sink->member(scanner->sink->context, key, value);
        move_to(scanner, next);
    } else {
        skip_damage(scanner, parser.damage);
    }
}

/* Whether the object at the cursor is an event, and not the file's own. Where damage hides its phase, its
 * first key tells, unless one of the file's members follows. */
static bool opens_with_event(Scanner *scanner) {
    TraceParser parser;
    TraceEvent event;
    do {
        parser = parser_at(scanner);
        trace_parse_event(&parser, &event);
    } while (ran_out(scanner, &parser) && parser.at - here(scanner) < INPUT_RECORD_LIMIT &&
             read_more(scanner));
    return event_has(&event, FIELD_PH) ||
           (trace_first_field(here(scanner), window_end(scanner)) >= 0 && *find_resumption(scanner) != '"');
}

static void scan_opening(Scanner *scanner) {
    while (window_end(scanner) - skip_space(here(scanner)) < TRACE_LOOKAHEAD && read_more(scanner))
        continue;
    if (scanner->stream.window.offset == 0)
        input_check_encoding(scanner->stream.input, &scanner->stream.window, scanner->job);
    const char *at = skip_space(here(scanner) + (text_starts_with(here(scanner), "\xEF\xBB\xBF") ? 3 : 0));
    move_to(scanner, at);
    char first = *at;
    scanner->form = first == '['                                ? FORM_ARRAY
                    : first == '{' && opens_with_event(scanner) ? FORM_LINES
                                                                : FORM_OBJECT;
    scanner->in_events = scanner->form != FORM_OBJECT;
    scanner->at += scanner->form != FORM_LINES && (first == '[' || first == '{');
}

static void scan_all(void *context, TraceAhead *ahead) {
    Scanner *scanner = context;
    scanner->ahead = ahead;
    scan_opening(scanner);
    while (!scanner->stopped && scanner->job->error == ERROR_NONE) {
        const char *at = skip_space(here(scanner));
        move_to(scanner, at);
        if (!scanner->stream.ended && window_end(scanner) - at < TRACE_LOOKAHEAD) {
            read_more(scanner);
        } else if (at == window_end(scanner)) {
            break;
        } else if (*at == '{') {
            scanner->in_events = true;
            if (!take_parsed_events(scanner))
                scan_event(scanner);
        } else if (*at == '"' && scanner->form == FORM_OBJECT &&
                   (!scanner->in_events || trace_starts_member(at))) {
            if (scanner->in_events)
                count_damage(scanner, DAMAGE_OUTSIDE, at);
            scanner->in_events = false;
            scan_member(scanner);
        } else if (*at == ',' || *at == ']' || *at == '[' || (*at == '}' && !scanner->in_events)) {
            scanner->in_events = *at == ',' ? scanner->in_events : *at == '[';
            scanner->closed = *at == '}';
            scanner->at++;
        } else {
            skip_damage(scanner, 0);
        }
    }
    bool is_open = scanner->in_events || (scanner->form == FORM_OBJECT && !scanner->closed);
    if (!scanner->stopped && scanner->form != FORM_LINES && is_open)
        count_damage(scanner, DAMAGE_CUT, window_end(scanner));
    if (scanner->stream.fault != GZIP_SOUND)
        count_damage(scanner, scanner->stream.fault == GZIP_BOMB ? DAMAGE_BOMB : DAMAGE_GZIP,
                     window_end(scanner));
}

static bool scan(const Input *input, const TraceSink *sink, bool parses_ahead, Job *job) {
    double started = clock_ms();
    Scanner scanner = {.sink = sink, .args.names = sink->arg_names, .job = job};
    for (size_t i = 0; i < sink->arg_count; i++)
        scanner.args.by_length[strlen(sink->arg_names[i])] |= UINT64_C(1) << i;
    job_expect(job, input->size);
    if (parses_ahead)
        trace_ahead_run(input, sink, &scanner.args, block_size_of(sink), &scanner.stream, scan_all, &scanner,
                        job);
    else if (stream_open(&scanner.stream, input, job))
        scan_all(&scanner, NULL);
    trace_report_damage(&scanner.damage, input, scanner.events, job);
    debug_log("scanned %llu events of %s in %.1f ms", (unsigned long long)scanner.events, input->path,
              clock_ms() - started);
    stream_close(&scanner.stream);
    buffer_free(&scanner.mended);
    return !job_stopped(job);
}

bool trace_scan(const Input *input, const TraceSink *sink, Job *job) {
    return scan(input, sink, true, job);
}

bool trace_scan_plain(const Input *input, const TraceSink *sink, Job *job) {
    return scan(input, sink, false, job);
}
