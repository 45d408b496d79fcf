#include "base/slice.h"

#include <strings.h>

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Slice slice_trim(Slice slice) {
    while (slice.length > 0 && is_blank(slice.bytes[slice.length - 1]))
        slice.length--;
    for (; slice.length > 0 && is_blank(*slice.bytes); slice.length--)
        slice.bytes++;
    return slice;
}

bool slice_is_any_case(Slice slice, const char *text) {
    return slice.bytes && strlen(text) == slice.length && strncasecmp(slice.bytes, text, slice.length) == 0;
}
