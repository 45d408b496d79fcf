/* Mends records whose structure is broken, which nearly always means quotes that a writer did not escape.
 * The question is then where a string ends: at the first quote after which the record goes on as it should.
 */
#include <string.h>

#include "opscope/read/trace_parse.h"

enum { KEY_LIMIT = 80, MENDED_DEPTH = 8, OTHER_KEY_BIT = 1 << 30 };

typedef struct {
    const char *end;
    bool paired;   /* braces inside strings are taken to pair up */
    unsigned seen; /* a bit for each of the event's own fields so far */
    Buffer *out;
} Mender;

/* Reads `"key":`, of which one quote may be missing. Returns where the value starts, or NULL. */
static const char *read_key(const char *at, const char *end, Slice *key) {
    bool opened = *at == '"';
    const char *start = at + opened;
    for (at = start; at < end && at - start < KEY_LIMIT && !strchr("\":,{}[]\\\n", *at);)
        at++;
    *key = (Slice){start, (size_t)(at - start)};
    bool closed = *at == '"';
    at = skip_space(at + closed);
    return at < end && *at == ':' && key->length > 0 && (opened || closed) ? skip_space(at + 1) : NULL;
}

static unsigned bit_of_key(Slice key) {
    int field = trace_field_named(key);
    return field >= 0 ? 1U << field : slice_is(key, "bp") || slice_is(key, "s") ? OTHER_KEY_BIT : 0;
}

static const char *previous_byte(const char *at, const char *start) {
    while (at > start && strchr(" \t\r\n", at[-1]) && at[-1] != '\0')
        at--;
    return at > start ? at - 1 : NULL;
}

static bool starts_event(const char *at, const char *from, const char *end, const ArgIndex *args) {
    const char *comma = previous_byte(at, from),
               *brace = comma && *comma == ',' ? previous_byte(comma, from) : NULL;
    TraceParser parser = {at, end, args, 0, {0}};
    TraceEvent event;
    if (trace_parse_event(&parser, &event))
        return event_has(&event, FIELD_PH) && (event_has(&event, FIELD_TS) || event_has(&event, FIELD_PID));
    /* A second damaged record, directly after the first. */
    Slice key;
    return brace && *brace == '}' && read_key(skip_space(at + 1), end, &key) && bit_of_key(key) != 0;
}

const char *trace_find_event(const char *from, const char *end, const ArgIndex *args) {
    for (const char *at = from + 1; at < end && (at = memchr(at, '{', (size_t)(end - at))); at++)
        if (starts_event(at, from, end, args))
            return at;
    return NULL;
}

/* Whether the record can go on at `at`, just after a string inside the bracket that `close` closes. */
static bool goes_on(const Mender *mender, const char *at, char close, int depth) {
    Slice key;
    at = skip_space(at);
    if (at < mender->end && *at == close) {
        at = skip_space(at + 1);
        return at >= mender->end || strchr(",}]", *at);
    }
    if (at >= mender->end || *at != ',')
        return false;
    if (close == ']')
        return true;
    return read_key(skip_space(at + 1), mender->end, &key) &&
           (depth > 0 || (bit_of_key(key) & ~mender->seen) != 0);
}

/* When braces are paired, text such as {"id": "a", "ts": 1} inside a name is passed over by its braces. */
static const char *find_closing_quote(const Mender *mender, const char *at, char close, int depth) {
    for (int open = 0; at < mender->end; at++) {
        if (*at == '"' && (open == 0 || !mender->paired) && goes_on(mender, at + 1, close, depth))
            return at;
        open += (*at == '{') - (*at == '}' && open > 0);
    }
    return NULL;
}

static const char *mend_string(Mender *mender, const char *at, char close, int depth) {
    const char *last = find_closing_quote(mender, ++at, close, depth);
    if (!last)
        return NULL;
    buffer_add_char(mender->out, '"');
    for (; at < last; at++) {
        bool pair = *at == '\\' && at + 1 < last && (at[1] == '"' || at[1] == '\\');
        if (*at == '"')
            buffer_add_char(mender->out, '\\');
        buffer_add_bytes(mender->out, at, pair ? 2 : 1);
        /* A path's last backslash would escape the closing quote. */
        if (*at == '\\' && at + 1 == last)
            buffer_add(mender->out, "u005c");
        at += pair;
    }
    buffer_add_char(mender->out, '"');
    return last + 1;
}

static const char *mend_container(Mender *mender, const char *at, int depth);

static const char *mend_value(Mender *mender, const char *at, char close, int depth) {
    if (*at == '"')
        return mend_string(mender, at, close, depth);
    if (*at == '{' || *at == '[')
        return depth < MENDED_DEPTH ? mend_container(mender, at, depth + 1) : NULL;
    const char *start = at;
    while (at < mender->end && !strchr(",{}[]", *at))
        at++;
    TraceParser parser = {start, at, NULL, 0, {0}};
    Slice word;
    bool sound = trace_parse_value(&parser, &word) && skip_space(parser.at) == at;
    /* A broken value among the arguments is only a detail lost; one of the event's own could be a number cut
     * short. */
    if (!sound && depth == 0)
        return NULL;
    buffer_add_bytes(mender->out, sound ? start : "null", sound ? (size_t)(at - start) : strlen("null"));
    return at;
}

static const char *mend_container(Mender *mender, const char *at, int depth) {
    char close = *at == '{' ? '}' : ']';
    buffer_add_char(mender->out, *at);
    at = skip_space(at + 1);
    for (bool first = true; at < mender->end && *at != close; first = false) {
        Slice key = {"", 0};
        if (close == '}' && !(at = read_key(at, mender->end, &key)))
            return NULL;
        buffer_add(mender->out, first ? "" : ",");
        if (close == '}')
            buffer_format(mender->out, "\"%.*s\":", (int)key.length, key.bytes);
        mender->seen |= depth == 0 ? bit_of_key(key) & ~(unsigned)OTHER_KEY_BIT : 0;
        if (at >= mender->end || !(at = mend_value(mender, at, close, depth)))
            return NULL;
        at = skip_space(at);
        if (*at != ',' && *at != close)
            return NULL;
        at = skip_space(at + (*at == ','));
    }
    buffer_add_char(mender->out, close);
    return at < mender->end ? at + 1 : NULL;
}

const char *trace_repair(const char *at, const char *end, Buffer *out) {
    const char *after = mend_container(&(Mender){end, true, 0, out}, at, 0);
    if (after)
        return after;
    buffer_truncate(out, 0);
    return mend_container(&(Mender){end, false, 0, out}, at, 0);
}
