/* The parser for records whose structure is sound. It lives with what is wrong inside a string or a number,
 * and leaves broken structure to trace_repair. The cursor stays in a register: each step takes it and
 * returns it, or NULL on failure. */
#include "read/trace_parse.h"

#include <string.h>

#include "read/string_scan.h"

typedef enum { VALUE_ABSENT, VALUE_PLAIN, VALUE_ESCAPED } ValueKind;

static const char *give_up(TraceParser *parser, const char *at) {
    parser->at = at;
    return NULL;
}

static void note(TraceParser *parser, Damage kind, const char *at) {
    if (!(parser->damage >> kind & 1))
        parser->damage_at[kind] = at;
    parser->damage |= 1U << kind;
}

/* From the first byte that string_scan stopped at, to the closing quote. */
static const char *finish_string(TraceParser *parser, const char *at) {
    for (; at < parser->end; at = lines_scan(at)) {
        size_t length = 1;
        if (*at == '"')
            return at;
        if (*at == '\\' && (at[1] == 'r' || at[1] == 'n')) {
            length = 2;
        } else if (*at == '\\') {
            if ((length = trace_escape_length(at, parser->end)) == 0)
                note(parser, DAMAGE_ESCAPE, at);
        } else if (*at & 0x80) {
            Slice rest = {at, (size_t)(parser->end - at)};
            if (text_next(&rest) == TEXT_INVALID)
                note(parser, DAMAGE_ENCODING, at);
            length = (size_t)(rest.bytes - at);
        } else {
            note(parser, DAMAGE_CONTROL, at);
        }
        at += MAX(length, 1);
    }
    return give_up(parser, parser->end);
}

ALWAYS_INLINE const char *parse_string(TraceParser *parser, const char *at, Slice *content, ValueKind *kind) {
    const char *close = string_scan(at + 1);
    *kind = *close == '"' ? VALUE_PLAIN : VALUE_ESCAPED;
    if (*close != '"' && !(close = finish_string(parser, close)))
        return NULL;
    *content = (Slice){at + 1, (size_t)(close - at - 1)};
    return close + 1;
}

ALWAYS_INLINE const char *parse_key(TraceParser *parser, const char *at, Slice *key) {
    ValueKind kind;
    if (*at != '"')
        return give_up(parser, at);
    if (!(at = parse_string(parser, at, key, &kind)))
        return NULL;
    at = *at == ':' ? at : skip_space(at);
    if (*at != ':')
        return give_up(parser, at);
    at += 1 + (at[1] == ' ');
    return *at > ' ' ? at : skip_space(at);
}

static const char *parse_word(TraceParser *parser, const char *at, Slice *value, ValueKind *kind) {
    const char *start = at, *letters = at + (*at == '-' || *at == '+');
    for (at = letters; (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';)
        at++;
    Slice word = {letters, (size_t)(at - letters)};
    *value = (Slice){start, (size_t)(at - start)};
    *kind = slice_is_any_case(word, "true") || slice_is_any_case(word, "false") ? VALUE_PLAIN : VALUE_ABSENT;
    if (slice_is_any_case(word, "inf") || slice_is_any_case(word, "nan") ||
        slice_is_any_case(word, "infinity"))
        note(parser, DAMAGE_NOT_FINITE, start);
    else if (*kind == VALUE_ABSENT && !slice_is(word, "null"))
        return give_up(parser, at);
    return at;
}

static const char *skip_container(TraceParser *parser, const char *at, int depth);

ALWAYS_INLINE const char *parse_value(TraceParser *parser, const char *at, Slice *value, ValueKind *kind,
                                      int depth) {
    const char *start = at;
    if (*at == '"')
        return parse_string(parser, at, value, kind);
    if (is_digit(*at) || (*at == '-' && is_digit(at[1]))) {
        for (at++; is_digit(*at) || *at == '.' || (*at | 0x20) == 'e' || *at == '-' || *at == '+';)
            at++;
    } else if (*at != '{' && *at != '[') {
        return parse_word(parser, at, value, kind);
    } else if (!(at = skip_container(parser, at, depth + 1))) {
        return NULL;
    }
    *value = (Slice){start, (size_t)(at - start)};
    *kind = VALUE_PLAIN;
    return at;
}

/* After a member: steps to the next one, or past `close`, and then clears `more`. */
ALWAYS_INLINE const char *parse_separator(TraceParser *parser, const char *at, char close, bool *more) {
    if (at[0] == ',' && at[1] == ' ' && at[2] == '"')
        return at + 2;
    at = skip_space(at);
    *more = *at == ',';
    return *more ? skip_space(at + 1) : *at == close ? at + 1 : give_up(parser, at);
}

/* Steps over the opening bracket, and over the closing one too if it follows at once. */
ALWAYS_INLINE const char *parse_opening(const char *at, char close, bool *more) {
    at = skip_space(at + 1);
    *more = *at != close;
    return at + !*more;
}

/* An event inside a value means that the value was torn open, and would swallow the rest of the file. */
static const char *skip_container(TraceParser *parser, const char *at, int depth) {
    const unsigned of_event = 1U << FIELD_PH | 1U << FIELD_PID | 1U << FIELD_TID;
    char close = *at == '{' ? '}' : ']';
    bool more;
    unsigned keys = 0;
    if (depth > TRACE_NESTING_LIMIT) {
        note(parser, DAMAGE_TOO_DEEP, at);
        return give_up(parser, at);
    }
    for (at = parse_opening(at, close, &more); at && more;) {
        Slice text;
        ValueKind kind;
        if (close == '}' && (at = parse_key(parser, at, &text))) {
            int field = trace_field_named(text);
            keys |= field >= 0 ? 1U << field : 0;
            if ((keys & of_event) == of_event)
                return give_up(parser, at);
        }
        at = at ? parse_value(parser, at, &text, &kind, depth) : NULL;
        at = at ? parse_separator(parser, at, close, &more) : NULL;
    }
    return at;
}

int trace_field_named(Slice key) {
#define IS(name) (key.length == sizeof(name) - 1 && memcmp(key.bytes, name, sizeof(name) - 1) == 0)
    if (key.length == 2)
        return IS("ph") ? FIELD_PH : IS("ts") ? FIELD_TS : IS("id") ? FIELD_ID : -1;
    if (key.length == 3)
        return IS("pid")   ? FIELD_PID
               : IS("tid") ? FIELD_TID
               : IS("dur") ? FIELD_DUR
               : IS("cat") ? FIELD_CAT
                           : -1;
    return IS("name") ? FIELD_NAME : IS("args") ? FIRST_ARG : -1;
}

int trace_arg_named(const ArgIndex *args, Slice key) {
    for (uint64_t left = key.length < ARG_NAME_LIMIT ? args->by_length[key.length] : 0; left != 0;
         left &= left - 1) {
        int index = __builtin_ctzll(left);
        if (args->names[index][0] == key.bytes[0] && memcmp(args->names[index], key.bytes, key.length) == 0)
            return FIRST_ARG + index;
    }
    return -1;
}

ALWAYS_INLINE const char *parse_field(TraceParser *parser, const char *at, int field, TraceEvent *event) {
    Slice value;
    ValueKind kind;
    if ((at = parse_value(parser, at, &value, &kind, 1)) && field >= 0 && kind != VALUE_ABSENT) {
        event->fields[field] = value;
        event->present |= UINT64_C(1) << field;
        event->escaped |= (uint64_t)(kind == VALUE_ESCAPED) << field;
    }
    return at;
}

const char *trace_parse_field(TraceParser *parser, const char *at, int field, TraceEvent *event) {
    return parse_field(parser, at, field, event);
}

static const char *parse_args(TraceParser *parser, const char *at, TraceEvent *event) {
    bool more;
    for (at = parse_opening(at, '}', &more); at && more;) {
        Slice key;
        at = parse_key(parser, at, &key);
        at = at ? parse_field(parser, at, trace_arg_named(parser->args, key), event) : NULL;
        at = at ? parse_separator(parser, at, '}', &more) : NULL;
    }
    return at;
}

static bool arrive(TraceParser *parser, const char *at) {
    parser->at = at ? at : parser->at;
    return at && at <= parser->end;
}

bool trace_parse_event(TraceParser *parser, TraceEvent *event) {
    event->present = event->escaped = 0;
    bool more;
    unsigned seen = 0;
    const char *at = parse_opening(parser->at, '}', &more);
    while (at && more) {
        Slice key;
        if (!(at = parse_key(parser, at, &key)))
            break;
        int field = trace_field_named(key);
        unsigned bit = field >= 0 && field != FIRST_ARG ? 1U << field : 0;
        /* A repeated field is text from a string or from another record; a member is the file's own. */
        if (seen & bit || (field < 0 && key.length > strlen("bp") && trace_starts_member(key.bytes - 1)))
            return arrive(parser, give_up(parser, at));
        seen |= bit;
        at = field == FIRST_ARG && *at == '{'
                 ? parse_args(parser, at, event)
                 : parse_field(parser, at, field == FIRST_ARG ? -1 : field, event);
        at = at ? parse_separator(parser, at, '}', &more) : NULL;
    }
    return arrive(parser, at);
}

bool trace_event_is_whole(const TraceEvent *event) {
    Slice phase = event_text(event, FIELD_PH);
    return phase.length > 0 && event_has(event, FIELD_NAME) && event_has(event, FIELD_PID) &&
           event_has(event, FIELD_TID) && (event_has(event, FIELD_TS) || slice_is(phase, "M")) &&
           (event_has(event, FIELD_DUR) || !slice_is(phase, "X"));
}

bool trace_parse_value(TraceParser *parser, Slice *value) {
    ValueKind kind;
    return arrive(parser, parse_value(parser, parser->at, value, &kind, 0));
}

bool trace_parse_key(TraceParser *parser, Slice *key) {
    return arrive(parser, parse_key(parser, parser->at, key));
}
