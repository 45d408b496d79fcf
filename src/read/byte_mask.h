/* Compares 64 bytes at once: bit i of a mask says whether byte i is the one sought.
 * A scanner is written once over a ByteMask and compiled once for each instruction set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/mem.h"

typedef uint64_t ByteMask(const char *block, char sought);

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline bool processor_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

TARGET_AVX2 ALWAYS_INLINE uint64_t byte_mask_avx2(const char *block, char sought) {
    __m256i each = _mm256_set1_epi8(sought);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), each);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), each);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

/* Processors with VBMI2 also keep their clock under AVX-512. */
#define TARGET_AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt")))

static inline bool processor_has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2");
}

TARGET_AVX512 ALWAYS_INLINE uint64_t byte_mask_avx512(const char *block, char sought) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(sought));
}

#define BASE_VECTOR_NAME "sse2"

ALWAYS_INLINE uint64_t byte_mask_base(const char *block, char sought) {
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int at = 0; at < 64; at += 16) {
        __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(block + at)), _mm_set1_epi8(sought));
        mask |= (uint64_t)_mm_movemask_epi8(equal) << at;
    }
    return mask;
}

#elif defined(__aarch64__)
#include <arm_neon.h>

#define BASE_VECTOR_NAME "neon"

/* NEON has no movemask: each lane keeps one bit, and pairwise sums fold eight lanes into a byte. */
ALWAYS_INLINE uint64_t byte_mask_base(const char *block, char sought) {
    const uint8_t *bytes = (const uint8_t *)block;
    uint8x16_t each = vdupq_n_u8((uint8_t)sought),
               bit = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t a = vandq_u8(vceqq_u8(vld1q_u8(bytes), each), bit);
    uint8x16_t b = vandq_u8(vceqq_u8(vld1q_u8(bytes + 16), each), bit);
    uint8x16_t c = vandq_u8(vceqq_u8(vld1q_u8(bytes + 32), each), bit);
    uint8x16_t d = vandq_u8(vceqq_u8(vld1q_u8(bytes + 48), each), bit);
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}
#endif

/* Bit i becomes the parity of bits 0 to i: for a mask of quotes, whether byte i is inside a pair. */
ALWAYS_INLINE uint64_t mask_running_parity(uint64_t mask) {
    mask ^= mask << 1;
    mask ^= mask << 2;
    mask ^= mask << 4;
    mask ^= mask << 8;
    mask ^= mask << 16;
    return mask ^ mask << 32;
}
