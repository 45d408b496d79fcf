#include "table/values.h"

#include <math.h>

#include "base/vectorise.h"

/* AVX2 cannot convert 64-bit integers. But within this limit, one that is added to the bits of the bias is
 * added to its value too. */
#define SMALL_KEY_LIMIT (INT64_C(1) << 51)
#define BIAS 0x1.8p52

typedef union {
    double value;
    uint64_t bits;
} Real;

VECTORISED static void scale_small_keys(const int64_t *keys, size_t count, double scale,
                                        double *restrict values) {
    const uint64_t bias = (Real){BIAS}.bits, missing = (Real){NAN}.bits;
    for (size_t i = 0; i < count; i++) {
        /* A mask, since a branch before a division keeps the loop from being vectorised. */
        uint64_t bits = ((uint64_t)keys[i] + bias) | (-(uint64_t)(keys[i] == KEY_NULL) & missing);
        values[i] = ((Real){.bits = bits}.value - BIAS) / scale;
    }
}

size_t column_read_values(const Column *column, const Rows *rows, size_t first, double values[BLOCK_ROWS]) {
    int64_t keys[BLOCK_ROWS];
    size_t count = column_read(column, rows, first, keys);
    if (column->encoding.storage == STORE_FIXED && column->range.min > -SMALL_KEY_LIMIT &&
        column->range.max < SMALL_KEY_LIMIT) {
        scale_small_keys(keys, count, (double)POWERS_OF_TEN[column->encoding.decimals], values);
        return count;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = keys[i] == KEY_NULL || column_is_text(column) ? NAN : column_value(column, keys[i]);
    return count;
}
