/* Finds the next byte that matters inside a JSON string: a quote, a backslash, a control character or a
 * byte above ASCII. The text must end in a NUL with INPUT_PADDING readable bytes from there. */
#ifndef OPSCOPE_READ_STRING_SCAN_H
#define OPSCOPE_READ_STRING_SCAN_H

#include "opscope/read/byte_mask.h"

/* The plain twin, which defines the result. */
static inline const char *string_scan_scalar(const char *at) {
    while (*at != '"' && *at != '\\' && (signed char)*at >= ' ')
        at++;
    return at;
}

/* Sixteen bytes at a time: most strings in a trace are shorter than that, so wider vectors gain nothing. */
ALWAYS_INLINE const char *string_scan(const char *at) {
#if defined(__x86_64__)
    for (;; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        int mask = _mm_movemask_epi8(_mm_or_si128(marks, _mm_cmplt_epi8(bytes, _mm_set1_epi8(' '))));
        if (mask != 0)
            return at + __builtin_ctz((unsigned)mask);
    }
#elif defined(__aarch64__)
    for (;; at += 16) {
        int8x16_t bytes = vld1q_s8((const int8_t *)at);
        uint8x16_t marks = vorrq_u8(vceqq_s8(bytes, vdupq_n_s8('"')), vceqq_s8(bytes, vdupq_n_s8('\\')));
        marks = vorrq_u8(marks, vcltq_s8(bytes, vdupq_n_s8(' ')));
        /* Narrowing leaves four bits for each byte. */
        uint64_t mask = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(marks), 4)), 0);
        if (mask != 0)
            return at + __builtin_ctzll(mask) / 4;
    }
#else
    return string_scan_scalar(at);
#endif
}

#endif
