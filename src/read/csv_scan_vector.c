/* The vector CSV scanners. They take well-formed records, and leave the rest to csv_scan_scalar. */
#include "base/mem.h"
#include "read/byte_mask.h"
#include "read/csv_scan.h"

#ifdef BASE_VECTOR_NAME
/* Stores `base` plus the position of each set bit, and maybe more, up to CSV_SCAN_SLACK in all. */
typedef void OffsetStore(uint32_t *ends, uint64_t mask, uint32_t base);

/* Eight at a time, whether or not there are as many: a loop that stops exactly is mispredicted. */
ALWAYS_INLINE void store_offsets(uint32_t *ends, uint64_t mask, uint32_t base) {
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            *ends++ = base + (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
            mask &= mask - 1;
        }
    } while (mask != 0);
}

ALWAYS_INLINE CsvRecord scan_blocks(ByteMask *mask_of, OffsetStore *store, const char *text, size_t length,
                                    char separator, uint32_t *ends, size_t wanted) {
    uint32_t cells = 0, line_feeds = 0;
    uint64_t inside = 0, may_open = 1;
    for (uint32_t at = 0; at < length; at += 64) {
        uint64_t quotes = mask_of(text + at, '"'), feeds = mask_of(text + at, '\n');
        uint64_t separators = mask_of(text + at, separator);
        if ((quotes | feeds | inside) == 0) { /* as in most blocks */
            if (cells < wanted)
                store(ends + cells, separators, at);
            cells += (uint32_t)__builtin_popcountll(separators);
            may_open = separators >> 63;
            continue;
        }
        uint64_t quoted = quotes != 0 ? mask_running_parity(quotes) ^ inside : inside;
        uint64_t terminators = feeds & ~quoted;
        uint64_t within = terminators ^ (terminators - 1); /* up to the first terminator, else all */
        uint64_t breaks = ((separators & ~quoted) | terminators) & within;

        uint64_t before_opening = breaks | (quotes & ~quoted);
        if ((quotes & quoted & within & ~(before_opening << 1 | may_open)) != 0)
            break;
        if (cells < wanted)
            store(ends + cells, breaks, at);
        cells += (uint32_t)__builtin_popcountll(breaks);
        line_feeds += (uint32_t)__builtin_popcountll(feeds & within);
        if (terminators != 0) {
            uint32_t end = at + (uint32_t)__builtin_ctzll(terminators) + 1;
            if (end > length)
                break;
            return (CsvRecord){end, cells, line_feeds, .terminated = true};
        }
        inside = 0 - (quoted >> 63);
        may_open = before_opening >> 63;
    }
    return csv_scan_scalar(text, length, separator, ends, wanted);
}

static CsvRecord scan_base(const char *text, size_t length, char separator, uint32_t *ends, size_t wanted) {
    return scan_blocks(byte_mask_base, store_offsets, text, length, separator, ends, wanted);
}
#endif

#ifdef TARGET_AVX2
TARGET_AVX2 static CsvRecord scan_avx2(const char *text, size_t length, char separator, uint32_t *ends,
                                       size_t wanted) {
    return scan_blocks(byte_mask_avx2, store_offsets, text, length, separator, ends, wanted);
}

TARGET_AVX512 ALWAYS_INLINE void store_offsets_avx512(uint32_t *ends, uint64_t mask, uint32_t base) {
    const int64_t step = 0x0808080808080808, first = 0x0706050403020100;
    __m512i places = _mm512_maskz_compress_epi8(
        mask, _mm512_setr_epi64(first, first + step, first + 2 * step, first + 3 * step, first + 4 * step,
                                first + 5 * step, first + 6 * step, first + 7 * step));
    for (int left = __builtin_popcountll(mask); left > 0; left -= 16, ends += 16) {
        _mm512_storeu_si512(ends, _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(places)),
                                                   _mm512_set1_epi32((int)base)));
        places = _mm512_alignr_epi32(places, places, 4);
    }
}

TARGET_AVX512 static CsvRecord scan_avx512(const char *text, size_t length, char separator, uint32_t *ends,
                                           size_t wanted) {
    return scan_blocks(byte_mask_avx512, store_offsets_avx512, text, length, separator, ends, wanted);
}
#endif

const CsvScanner *csv_scanners(size_t *count) {
    static const CsvScanner SCANNERS[] = {
#ifdef TARGET_AVX2
        {"avx512", scan_avx512},
        {"avx2", scan_avx2},
#endif
#ifdef BASE_VECTOR_NAME
        {BASE_VECTOR_NAME, scan_base},
#endif
        {"scalar", csv_scan_scalar},
    };
    size_t skipped = 0;
#ifdef TARGET_AVX2
    skipped = !processor_has_avx2() ? 2 : !processor_has_avx512();
#endif
    *count = COUNT_OF(SCANNERS) - skipped;
    return SCANNERS + skipped;
}
