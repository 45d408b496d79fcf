/* What a Kineto operator says of its inputs: their shapes, their types, and the values of the scalars. */
#include <ctype.h>
#include <string.h>

#include "formats/chrome/reader.h"

/* ["", "[2, 2]", "False"] is ;2,2;0 */
static void write_values(Slice values, Buffer *out) {
    bool quoted = false;
    for (size_t i = 0; i < values.length; i++) {
        char byte = values.bytes[i];
        quoted ^= byte == '"';
        if (is_digit(byte) || byte == '-')
            buffer_add_char(out, byte);
        else if (byte == 'T' || byte == 'F')
            buffer_add_char(out, byte == 'T' ? '1' : '0');
        else if (byte == ',')
            buffer_add_char(out, quoted ? ',' : ';');
    }
}

/* ["c10::Half", "long int", ""] is Half;long int; */
static void write_types(Slice types, Buffer *out) {
    static const char NAMESPACE[] = "c10::";
    bool quoted = false;
    for (size_t i = 0; i < types.length; i++) {
        char byte = types.bytes[i];
        quoted ^= byte == '"';
        if (slice_is((Slice){types.bytes + i, MIN(types.length - i, strlen(NAMESPACE))}, NAMESPACE))
            i += strlen(NAMESPACE) - 1;
        else if (quoted ? isalnum((unsigned char)byte) || byte == '_' || byte == ' ' : byte == ',')
            buffer_add_char(out, (char)(quoted ? byte : ';'));
    }
}

static uint32_t intern_types(ChromeReader *reader, Slice types) {
    return chrome_intern_rewritten(reader, types, write_types);
}

/* Values differ from call to call, so they are kept only where they decide how much work is done. */
static uint32_t needs_values(ChromeReader *reader, Slice name) {
    static const char *const WORDS[] = {"convolution", "attention", "attn", "::_scaled_"};
    (void)reader;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (memmem(name.bytes, name.length, WORDS[i], strlen(WORDS[i])))
            return true;
    return false;
}

static uint32_t intern_values(ChromeReader *reader, Slice types, Slice values) {
    Buffer *both = &reader->scratch;
    buffer_truncate(both, 0);
    write_types(types, both);
    buffer_add(both, VALUES_MARK);
    write_values(values, both);
    return chrome_intern(reader, (Slice){both->data, both->length});
}

void chrome_take_inputs(Taker *taker, const TraceEvent *event, Span *span) {
    Slice dims = event_text(event, ARG_DIMS), types = event_text(event, ARG_TYPES);
    if (dims.length <= strlen("[]") || *dims.bytes != '[')
        return;
    span->shapes = chrome_recall(taker, AS_SHAPES, dims, chrome_intern_shapes);
    if (event_has(event, ARG_VALUES) &&
        chrome_recall(taker, AS_OPERATOR, event_text(event, FIELD_NAME), needs_values)) {
        if (!taker_defers(taker))
            span->values = intern_values(taker->reader, types, event_text(event, ARG_VALUES));
    } else if (memchr(types.bytes, '"', types.length)) {
        span->values = chrome_recall(taker, AS_TYPES, types, intern_types);
    }
}
