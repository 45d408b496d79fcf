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

/* Names are mostly of 8 to 32 bytes. Four words that overlap cover any such, with no branch on its length. */
enum { TEXT_WORDS = 4, FEWEST_IN_WORDS = 8, MOST_IN_WORDS = 32 };

ALWAYS_INLINE uint64_t text_word(const char *bytes, size_t length, size_t number) {
    return word_at(bytes + MIN(number * 8, length - 8), 8);
}

/* The same for fewer than 8 bytes, in one word. */
ALWAYS_INLINE uint64_t short_text_word(const char *bytes, size_t length) {
    if (length >= 4)
        return word_at(bytes, 4) << 32 | word_at(bytes + length - 4, 4);
    return length == 0 ? 0
                       : word_at(bytes, 1) << 16 | word_at(bytes + length / 2, 1) << 8 |
                             word_at(bytes + length - 1, 1);
}

ALWAYS_INLINE uint32_t text_hash(Slice text) {
    const char *at = text.bytes;
    size_t length = text.length;
    uint64_t state = length, other = ~length;
    if (length < FEWEST_IN_WORDS)
        return (uint32_t)((hash_mix(short_text_word(at, length), state) * 0x9E3779B97F4A7C15) >> 32);
    for (; text.length > MOST_IN_WORDS; text.length -= MOST_IN_WORDS, at += MOST_IN_WORDS) {
        state = hash_mix(word_at(at, 8), word_at(at + 8, 8) ^ state);
        other = hash_mix(word_at(at + 16, 8), word_at(at + 24, 8) ^ other);
    }
    length = MIN(length, (size_t)MOST_IN_WORDS);
    at = at + text.length - length;
    state = hash_mix(text_word(at, length, 0), text_word(at, length, 1) ^ state);
    other = hash_mix(text_word(at, length, 2), text_word(at, length, 3) ^ other);
    return (uint32_t)(((state ^ other) * 0x9E3779B97F4A7C15) >> 32);
}

/* Most texts are too short to pay for a call of memcmp. */
ALWAYS_INLINE bool same_bytes(const char *a, const char *b, size_t length) {
    if (length > MOST_IN_WORDS)
        return memcmp(a, b, length) == 0;
    if (length < FEWEST_IN_WORDS)
        return short_text_word(a, length) == short_text_word(b, length);
    uint64_t difference = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < TEXT_WORDS; i++)
        difference |= text_word(a, length, i) ^ text_word(b, length, i);
    return difference == 0;
}
