#include "read/trace_event.h"

#include <ctype.h>
#include <stdlib.h>

#include "read/plain_number.h"
#include "table/column.h"

ALWAYS_INLINE int64_t scaled(Slice text, int decimals) {
    PlainNumber plain;
    uint64_t product;
    bool is_plain = plain_number_parse(text.bytes, text.length, &plain);
    if (is_plain && plain.decimals > decimals) {
        uint64_t divisor = (uint64_t)POWERS_OF_TEN[plain.decimals - decimals];
        return (int64_t)((plain.digits + divisor / 2) / divisor);
    }
    if (is_plain &&
        !__builtin_mul_overflow(plain.digits, (uint64_t)POWERS_OF_TEN[decimals - plain.decimals], &product))
        return product < NUMBER_LIMIT ? (int64_t)product : KEY_NULL;
    Decimal number;
    int64_t value;
    text = slice_trim(text);
    return decimal_parse(text.bytes, text.length, &number) &&
                   decimal_scale(number, decimals, ROUND_NEAREST, &value)
               ? value
               : KEY_NULL;
}

int64_t field_integer(Slice text) {
    return slice_is(text, "-1") ? -1 : scaled(text, 0);
}

int64_t field_nanoseconds(Slice text) {
    return scaled(text, TIME_DECIMALS);
}

static const char ESCAPED[] = "\"\\/bfnrt", UNESCAPED[] = "\"\\/\b\f\n\r\t";
enum { UNICODE_ESCAPE = 6 };

size_t trace_escape_length(const char *at, const char *end) {
    if (end - at >= 2 && memchr(ESCAPED, at[1], sizeof ESCAPED - 1))
        return 2;
    bool unicode = end - at >= UNICODE_ESCAPE && at[1] == 'u';
    for (size_t i = 2; unicode && i < UNICODE_ESCAPE; i++)
        unicode = isxdigit((unsigned char)at[i]);
    return unicode ? UNICODE_ESCAPE : 0;
}

static uint32_t code_unit(const char *escape) {
    char digits[] = {escape[2], escape[3], escape[4], escape[5], '\0'};
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* A lone surrogate becomes invalid UTF-8, which the caller replaces. Returns the bytes used. */
static size_t add_unicode(const char *at, const char *end, Buffer *out) {
    uint32_t code = code_unit(at);
    const char *next = at + UNICODE_ESCAPE;
    if (code >> 10 == 0xD800 >> 10 && next < end && *next == '\\' &&
        trace_escape_length(next, end) == UNICODE_ESCAPE && code_unit(next) >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10 | (code_unit(next) & 0x3FF));
        next += UNICODE_ESCAPE;
    }
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_add_char(out, (char)((trailing > 0 ? 0xFF80U >> trailing & 0xFF : 0) | code >> 6 * trailing));
    while (trailing-- > 0)
        buffer_add_char(out, (char)(0x80 | (code >> 6 * trailing & 0x3F)));
    return (size_t)(next - at);
}

static bool has_bad_escape(const char *at, const char *end) {
    for (size_t length = 0; (at = memchr(at, '\\', (size_t)(end - at))); at += length)
        if ((length = trace_escape_length(at, end)) == 0)
            return true;
    return false;
}

/* Even among a Windows path's backslashes, these are the writer's own: between frames, and before a quote. */
static bool is_surely_escape(const char *start, const char *at, const char *end) {
    bool after_frame = at > start && at[-1] == ';',
         after_return = at - start >= 3 && memcmp(at - 3, ";\\r", 3) == 0;
    return end - at >= 2 && (at[1] == '"' || (after_frame && (at[1] == 'r' || at[1] == 'n')) ||
                             (after_return && at[1] == 'n'));
}

void trace_decode(Slice raw, Buffer *out) {
    const char *at = raw.bytes, *end = at + raw.length;
    bool literal = has_bad_escape(at, end);
    Buffer decoded = {0};
    for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at)));) {
        buffer_add_bytes(&decoded, at, (size_t)(slash - at));
        size_t length =
            literal && !is_surely_escape(raw.bytes, slash, end) ? 0 : trace_escape_length(slash, end);
        if (length == UNICODE_ESCAPE)
            length = add_unicode(slash, end, &decoded);
        else
            buffer_add_char(&decoded,
                            *(length == 0 ? slash : UNESCAPED + (strchr(ESCAPED, slash[1]) - ESCAPED)));
        at = slash + MAX(length, 1);
    }
    buffer_add_bytes(&decoded, at, (size_t)(end - at));
    text_add_valid(out, (Slice){decoded.data, decoded.length});
    buffer_free(&decoded);
}
