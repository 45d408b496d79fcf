/* Finds where a JSON string or number may end. The text must end in a NUL with INPUT_PADDING readable bytes
 * from there. The vectors hold sixteen bytes: most values in a trace are shorter, so wider ones gain nothing.
 */
#pragma once

#include <string.h>

#include "base/slice.h"
#include "read/byte_mask.h"

/* The plain twins, which define the results. */

/* The next quote, backslash, control character or byte above ASCII. */
static inline const char *string_scan_scalar(const char *at) {
    while (*at != '"' && *at != '\\' && (signed char)*at >= ' ')
        at++;
    return at;
}

/* The next byte that is no digit and no point. */
static inline const char *number_scan_scalar(const char *at) {
    while (is_digit(*at) || *at == '.')
        at++;
    return at;
}

/* As string_scan_scalar, but it steps over \r and \n, which stand between the frames of a stack. */
static inline const char *lines_scan_scalar(const char *at) {
    while (*(at = string_scan_scalar(at)) == '\\' && (at[1] == 'r' || at[1] == 'n'))
        at++;
    return at;
}

/* For each of 64 bytes, the lowest value that it may have, and how much higher. */
typedef struct {
    _Alignas(16) unsigned char lowest[64], leeway[64];
} ByteRanges;

static inline bool within_ranges_scalar(const char *at, const ByteRanges *ranges) {
    bool within = true;
    for (size_t i = 0; i < sizeof ranges->lowest; i++)
        within &= (unsigned char)((unsigned char)at[i] - ranges->lowest[i]) <= ranges->leeway[i];
    return within;
}

#ifdef BASE_VECTOR_NAME
typedef signed char Bytes __attribute__((vector_size(16)));

/* Adds to `*at` the position of the first marked byte. When there is none it adds 16, and returns false. */
ALWAYS_INLINE bool step_to_mark(const char **at, Bytes marks) {
#if defined(__x86_64__)
    enum { BITS_EACH = 1 };
    uint64_t mask = (unsigned)_mm_movemask_epi8((__m128i)marks);
#else
    enum { BITS_EACH = 4 }; /* NEON has no movemask, and narrows each byte instead */
    uint64_t mask = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)marks, 4)), 0);
#endif
    if (mask == 0) {
        *at += sizeof marks;
        return false;
    }
    *at += (unsigned)__builtin_ctzll(mask) / BITS_EACH;
    return true;
}

/* The quote changes places with the space, which puts it beside the control characters. */
ALWAYS_INLINE Bytes ends_plain_text(Bytes bytes) {
    return (bytes ^ ('"' ^ ' ')) <= ' ';
}

ALWAYS_INLINE const char *string_scan(const char *at) {
    Bytes bytes;
    do
        memcpy(&bytes, at, sizeof bytes);
    while (!step_to_mark(&at, ends_plain_text(bytes) | (bytes == '\\')));
    return at;
}

ALWAYS_INLINE const char *number_scan(const char *at) {
    Bytes bytes;
    do
        memcpy(&bytes, at, sizeof bytes);
    while (!step_to_mark(&at, (bytes < '.') | (bytes == '/') | (bytes > '9')));
    return at;
}

ALWAYS_INLINE const char *lines_scan(const char *at) {
    Bytes bytes, next;
    do {
        memcpy(&bytes, at, sizeof bytes);
        memcpy(&next, at + 1, sizeof next);
    } while (
        !step_to_mark(&at, ends_plain_text(bytes) | ((bytes == '\\') & ~((next == 'r') | (next == 'n')))));
    return at;
}

ALWAYS_INLINE bool within_ranges(const char *at, const ByteRanges *ranges) {
    Bytes excess = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < sizeof ranges->lowest; i += sizeof excess) {
#if defined(__x86_64__)
        __m128i above = _mm_sub_epi8(_mm_loadu_si128((const void *)(at + i)),
                                     _mm_load_si128((const void *)(ranges->lowest + i)));
        excess |= (Bytes)_mm_subs_epu8(above, _mm_load_si128((const void *)(ranges->leeway + i)));
#else
        uint8x16_t above = vsubq_u8(vld1q_u8((const uint8_t *)at + i), vld1q_u8(ranges->lowest + i));
        excess |= (Bytes)vqsubq_u8(above, vld1q_u8(ranges->leeway + i));
#endif
    }
    return !step_to_mark(&at, excess != 0);
}
#else
#define lines_scan lines_scan_scalar
#define within_ranges within_ranges_scalar
#define string_scan string_scan_scalar
#define number_scan number_scan_scalar
#endif
