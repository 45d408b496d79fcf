/* Hashes and compares the keys of the tables of texts. */
#pragma once

#include <stdint.h>

#include "base/mem.h"
#include "base/slice.h"

static inline uint64_t word_at(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static inline uint64_t hash_mix(uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 product = a ^ 0x9E3779B97F4A7C15;
    product *= b ^ 0xD6E8FEB86659FD93;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Sixteen bytes to a multiplication. The last words overlap those before them instead of being padded. */
ALWAYS_INLINE uint32_t text_hash(Slice text) {
    const char *at = text.bytes, *end = at + text.length;
    uint64_t state = text.length, first = 0, last = 0;
    if (text.length > 16) {
        for (; end - at > 16; at += 16)
            state = hash_mix(word_at(at, 8), word_at(at + 8, 8) ^ state);
        at = end - 16;
    }
    if (text.length >= 8) {
        first = word_at(at, 8);
        last = word_at(end - 8, 8);
    } else if (text.length >= 4) {
        first = word_at(at, 4) << 32;
        last = word_at(end - 4, 4) << 32;
    } else if (text.length > 0) {
        first = word_at(at, 1) << 16 | word_at(at + text.length / 2, 1) << 8 | word_at(end - 1, 1);
    }
    return (uint32_t)((hash_mix(first, last ^ state) * 0x9E3779B97F4A7C15) >> 32);
}

/* Most texts are too short to pay for a call of memcmp. */
ALWAYS_INLINE bool same_bytes(const char *a, const char *b, size_t length) {
    if (length > 16)
        return memcmp(a, b, length) == 0;
    if (length >= 8)
        return ((word_at(a, 8) ^ word_at(b, 8)) |
                (word_at(a + length - 8, 8) ^ word_at(b + length - 8, 8))) == 0;
    if (length >= 4)
        return ((word_at(a, 4) ^ word_at(b, 4)) |
                (word_at(a + length - 4, 4) ^ word_at(b + length - 4, 4))) == 0;
    return length == 0 || (a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]);
}
