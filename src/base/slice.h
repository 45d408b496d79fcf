/* Bytes that need not end in a NUL. */
#pragma once

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t length;
} Slice;

/* Without the spaces, tabs and line ends around it. */
Slice slice_trim(Slice slice);
bool slice_is_any_case(Slice slice, const char *text);

static inline bool is_digit(char byte) {
    return (unsigned char)(byte - '0') < 10;
}

/* These are inline, so that the length of a literal costs nothing. */
static inline Slice slice_of(const char *text) {
    return (Slice){text, strlen(text)};
}

static inline bool slice_is(Slice slice, const char *text) {
    return slice.bytes && strlen(text) == slice.length && memcmp(slice.bytes, text, slice.length) == 0;
}

static inline bool slice_starts_with(Slice slice, const char *prefix) {
    return slice.bytes && slice.length >= strlen(prefix) && memcmp(slice.bytes, prefix, strlen(prefix)) == 0;
}
