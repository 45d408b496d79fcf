/* A least-significant-digit radix sort, which is stable by nature. Each item is one word: the bits of the
 * key that can differ, above the row number. Keys too wide for that take a second round. Threads share each
 * pass by stripes. */
#include "query/sort.h"

#include <assert.h>
#include <string.h>

#include "base/budget.h"
#include "base/parallel.h"

enum { MAX_DIGIT_BITS = 11, MOST_STRIPES = 8, LEAST_STRIPE = 1 << 16 };

/* A stretch of the items, which one thread takes. */
typedef struct {
    size_t first, end;
    bool ordered;
    uint32_t places[1 << MAX_DIGIT_BITS]; /* how many items have each digit; then where the next one goes */
} Stripe;

typedef struct {
    const Column *column;
    const uint32_t *ranks; /* of a text column's codes */
    uint64_t largest;      /* ordinals run from 0, for null, to this */
    bool descending;
    int row_bits;
    Rows *rows;
    uint64_t *items, *spare;
    Stripe *stripes;
    size_t stripe_count;
    int shift, bits; /* the part of each ordinal that is being packed, or of each item that is being sorted */
} Sorter;

static int bits_for(uint64_t value) {
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

static uint64_t low_bits(int count) {
    return (UINT64_C(1) << count) - 1;
}

static bool pack(void *context, size_t number) {
    const Sorter sorter = *(const Sorter *)context;
    const Rows rows = *sorter.rows;
    Stripe *stripe = &sorter.stripes[number];
    int64_t keys[BLOCK_ROWS];
    uint64_t previous = 0, base = (uint64_t)sorter.column->range.min - 1, mask = low_bits(sorter.bits);
    bool ordered = true;
    for (size_t first = stripe->first; first < stripe->end; first += BLOCK_ROWS) {
        size_t count = column_read(sorter.column, sorter.rows, first, keys);
        for (size_t i = 0; i < count; i++) {
            uint64_t ordinal = keys[i] == KEY_NULL ? 0
                               : sorter.ranks      ? (uint64_t)sorter.ranks[keys[i]] + 1
                                                   : (uint64_t)keys[i] - base;
            uint64_t part = (sorter.descending ? sorter.largest - ordinal : ordinal) >> sorter.shift & mask;
            ordered &= part >= previous;
            previous = part;
            sorter.items[first + i] = part << sorter.row_bits | rows_at(&rows, first + i);
        }
    }
    stripe->ordered = ordered;
    return true;
}

static bool is_ordered(const Sorter *sorter) {
    for (const Stripe *stripe = sorter->stripes; stripe < sorter->stripes + sorter->stripe_count; stripe++) {
        const uint64_t *first = &sorter->items[stripe->first];
        if (!stripe->ordered ||
            (stripe->first > 0 && first[-1] >> sorter->row_bits > *first >> sorter->row_bits))
            return false;
    }
    return true;
}

static bool count_digits(void *context, size_t number) {
    const Sorter sorter = *(const Sorter *)context;
    Stripe *stripe = &sorter.stripes[number];
    uint64_t mask = low_bits(sorter.bits);
    memset(stripe->places, 0, (mask + 1) * sizeof *stripe->places);
    for (size_t i = stripe->first, end = stripe->end; i < end; i++)
        stripe->places[sorter.items[i] >> sorter.shift & mask]++;
    return true;
}

static bool scatter(void *context, size_t number) {
    const Sorter sorter = *(const Sorter *)context;
    Stripe *stripe = &sorter.stripes[number];
    uint64_t mask = low_bits(sorter.bits);
    for (size_t i = stripe->first, end = stripe->end; i < end; i++)
        sorter.spare[stripe->places[sorter.items[i] >> sorter.shift & mask]++] = sorter.items[i];
    return true;
}

static bool unpack(void *context, size_t number) {
    const Sorter sorter = *(const Sorter *)context;
    uint32_t *index = sorter.rows->index;
    for (size_t i = sorter.stripes[number].first, end = sorter.stripes[number].end; i < end; i++)
        index[i] = (uint32_t)(sorter.items[i] & low_bits(sorter.row_bits));
    return true;
}

static bool each_stripe(Sorter *sorter, ParallelWork work, Job *job) {
    return parallel_run(sorter->stripe_count, work, sorter, job);
}

static bool sort_by_digit(Sorter *sorter, Job *job) {
    if (!each_stripe(sorter, count_digits, job))
        return false;
    uint32_t total = 0;
    for (size_t digit = 0; digit <= low_bits(sorter->bits); digit++) {
        for (size_t i = 0; i < sorter->stripe_count; i++) {
            uint32_t size = sorter->stripes[i].places[digit];
            sorter->stripes[i].places[digit] = total;
            total += size;
        }
    }
    bool scattered = each_stripe(sorter, scatter, job);
    uint64_t *sorted = sorter->spare;
    sorter->spare = sorter->items;
    sorter->items = sorted;
    return scattered;
}

/* Sorts by `bits` bits of the ordinals, from `shift` up. */
static bool sort_round(Sorter *sorter, int shift, int bits, Job *job) {
    sorter->shift = shift;
    sorter->bits = bits;
    if (!each_stripe(sorter, pack, job) || is_ordered(sorter))
        return !job_stopped(job);
    int passes = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS, digit_bits = (bits + passes - 1) / passes;
    for (int done = 0; done < bits; done += digit_bits) {
        sorter->shift = sorter->row_bits + done;
        sorter->bits = MIN(digit_bits, bits - done);
        if (!sort_by_digit(sorter, job))
            return false;
    }
    return BUDGET_RESERVE(sorter->rows->index, sorter->rows->count, job) && each_stripe(sorter, unpack, job);
}

/* Each starts at a block of rows. */
static bool cut_stripes(Sorter *sorter, Job *job) {
    size_t count = sorter->rows->count, blocks = count / BLOCK_ROWS;
    size_t stripes = sorter->stripe_count = MIN(count / LEAST_STRIPE + 1, (size_t)MOST_STRIPES);
    sorter->stripes = budget_alloc(stripes, sizeof *sorter->stripes, job);
    for (size_t i = 0; sorter->stripes && i < stripes; i++) {
        sorter->stripes[i].first = blocks * i / stripes * BLOCK_ROWS;
        sorter->stripes[i].end = i + 1 == stripes ? count : blocks * (i + 1) / stripes * BLOCK_ROWS;
    }
    return sorter->stripes != NULL;
}

/* Such as the kernels of a file by their starts. Other rows mostly show at once that they do not. */
static bool numbers_ascend(const Rows *rows, const Column *column) {
    int64_t keys[BLOCK_ROWS], previous = KEY_NULL;
    bool ascend = !column_is_text(column);
    for (size_t first = 0; ascend && first < rows->count; first += BLOCK_ROWS)
        for (size_t i = 0, count = column_read(column, rows, first, keys); i < count; previous = keys[i++])
            ascend &= keys[i] >= previous;
    return ascend;
}

bool sort_rows(Rows *rows, const Column *column, bool descending, Job *job) {
    if (rows->count < 2 || column->width == 0 || (!descending && numbers_ascend(rows, column)))
        return true;
    Sorter sorter = {
        .column = column, .descending = descending, .row_bits = bits_for(column->rows), .rows = rows};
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
    bool sorted = cut_stripes(&sorter, job);
    int key_bits = bits_for(sorter.largest), room = MIN(64 - sorter.row_bits, 63);
    for (int shift = 0; sorted && shift < key_bits; shift += room)
        sorted = sort_round(&sorter, shift, MIN(room, key_bits - shift), job);
    budget_free(sorter.stripes);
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
