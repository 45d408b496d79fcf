/* A least-significant-digit radix sort, which is stable by nature. Each item is one word: the bits of the
 * key that can differ, above the row number. Keys too wide for that take a second round. */
#include "opscope/query/sort.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "opscope/base/budget.h"

enum { MAX_DIGIT_BITS = 11 };

typedef struct {
    const Column *column;
    const uint32_t *ranks; /* of a text column's codes */
    uint64_t largest;      /* ordinals run from 0, for null, to this */
    bool descending;
    int row_bits;
    uint64_t *items, *spare;
} Sorter;

static int bits_for(uint64_t value) {
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

static uint64_t low_bits(int count) {
    return (UINT64_C(1) << count) - 1;
}

/* Fills the items with `bits` bits of each ordinal, from `shift` up. Returns whether they are in order. */
static bool pack(const Sorter *sorter, const Rows *rows, int shift, int bits) {
    int64_t keys[BLOCK_ROWS];
    uint64_t previous = 0, base = (uint64_t)sorter->column->range.min - 1, mask = low_bits(bits);
    bool ordered = true;
    for (size_t first = 0; first < rows->count; first += BLOCK_ROWS) {
        size_t count = column_read(sorter->column, rows, first, keys);
        for (size_t i = 0; i < count; i++) {
            uint64_t ordinal = keys[i] == KEY_NULL ? 0
                               : sorter->ranks     ? (uint64_t)sorter->ranks[keys[i]] + 1
                                                   : (uint64_t)keys[i] - base;
            uint64_t part = (sorter->descending ? sorter->largest - ordinal : ordinal) >> shift & mask;
            ordered &= part >= previous;
            previous = part;
            sorter->items[first + i] = part << sorter->row_bits | rows_at(rows, first + i);
        }
    }
    return ordered;
}

static void sort_by_digit(Sorter *sorter, size_t count, int shift, int bits) {
    uint32_t starts[1 << MAX_DIGIT_BITS] = {0};
    uint64_t mask = low_bits(bits), *from = sorter->items, *to = sorter->spare;
    for (size_t i = 0; i < count; i++)
        starts[from[i] >> shift & mask]++;
    uint32_t total = 0;
    for (size_t digit = 0; digit <= mask; digit++) {
        uint32_t size = starts[digit];
        starts[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & mask]++] = from[i];
    sorter->items = to;
    sorter->spare = from;
}

static bool sort_round(Sorter *sorter, Rows *rows, int shift, int bits, Job *job) {
    if (pack(sorter, rows, shift, bits))
        return true;
    int passes = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS, digit_bits = (bits + passes - 1) / passes;
    for (int done = 0; done < bits && !job_stopped(job); done += digit_bits)
        sort_by_digit(sorter, rows->count, sorter->row_bits + done, MIN(digit_bits, bits - done));
    if (job_stopped(job) || !BUDGET_RESERVE(rows->index, rows->count, job))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        rows->index[i] = (uint32_t)(sorter->items[i] & low_bits(sorter->row_bits));
    return true;
}

bool sort_rows(Rows *rows, const Column *column, bool descending, Job *job) {
    if (rows->count < 2 || column->width == 0)
        return true;
    Sorter sorter = {.column = column, .descending = descending, .row_bits = bits_for(column->rows)};
    sorter.largest = (uint64_t)column->range.max - (uint64_t)column->range.min + 1;
    if (column_is_text(column)) {
        sorter.largest = dict_size(column->encoding.dict);
        if (!(sorter.ranks = dict_ranks(column->encoding.dict, job)))
            return false;
    }
    uint64_t *space = budget_alloc(rows->count * 2, sizeof *space, job);
    if (!space)
        return false;
    sorter.items = space;
    sorter.spare = space + rows->count;
    bool sorted = true;
    int key_bits = bits_for(sorter.largest), room = MIN(64 - sorter.row_bits, 63);
    for (int shift = 0; sorted && shift < key_bits; shift += room)
        sorted = sort_round(&sorter, rows, shift, MIN(room, key_bits - shift), job);
    budget_free(space);
    return sorted;
}

/* Moves the keys below `bound` to the front, without a branch on them. Returns how many there are. */
static size_t move_lesser_first(int64_t *keys, size_t count, int64_t bound) {
    size_t lesser = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t key = keys[i];
        keys[i] = keys[lesser];
        keys[lesser] = key;
        lesser += key < bound;
    }
    return lesser;
}

int64_t select_nth(int64_t *keys, size_t count, size_t position) {
    /* Pivots are pseudo-random, since durations often come sorted or in a repeating pattern. */
    for (uint64_t state = count;;) {
        assert(count > 0);
        state = state * 6364136223846793005 + 1442695040888963407;
        int64_t pivot = keys[(state >> 32) % count];
        size_t skipped = move_lesser_first(keys, count, pivot);
        if (position < skipped) {
            count = skipped;
            continue;
        }
        if (pivot == INT64_MAX ||
            (skipped == 0 && position < (skipped = move_lesser_first(keys, count, pivot + 1))))
            return pivot;
        keys += skipped;
        count -= skipped;
        position -= skipped;
    }
}
