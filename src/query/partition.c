/* A pass splits the groups found so far: a row's new group is that of its pair (group, code). The code has a
 * digit for each of as many key columns as 64 bits hold, so one pass mostly does. */
#include "query/partition.h"

#include <string.h>

#include "base/budget.h"
#include "base/vectorise.h"

enum { DIRECT_SLOTS_LIMIT = 1 << 20, DIRECT_SLOTS_PER_ROW = 8, FIRST_HASH_SLOTS = 1 << 12 };

typedef struct {
    uint64_t code;
    uint32_t parent;
} Pair;

typedef struct {
    Partition *partition;
    const Rows *rows;
    uint32_t *slots; /* group + 1, or 0 */
    size_t slot_count;
    size_t codes_per_group; /* when every pair has a slot of its own; 0 when pairs are hashed */
    Pair *pairs;            /* by new group, when they are hashed */
    Job *job;
} Splitter;

/* The digit of a null is 0. */
static uint64_t largest_digit(const Column *column) {
    return column->width == 0 ? 0 : (uint64_t)column->range.max - (uint64_t)column->range.min + 1;
}

VECTORISED static void add_digits(uint64_t *restrict codes, const Column *column, const Rows *rows,
                                  size_t first) {
    int64_t keys[BLOCK_ROWS];
    size_t count = column_read(column, rows, first, keys);
    uint64_t radix = largest_digit(column) + 1, base = (uint64_t)column->range.min - 1;
    for (size_t i = 0; i < count; i++)
        codes[i] = codes[i] * radix + (keys[i] == KEY_NULL ? 0 : (uint64_t)keys[i] - base);
}

static inline uint32_t *hashed_slot(const Splitter *splitter, Pair pair) {
    uint64_t hash = (pair.code + pair.parent * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15;
    for (size_t at = (size_t)(hash >> (64 - __builtin_ctzll(splitter->slot_count)));; at++) {
        uint32_t *slot = &splitter->slots[at & (splitter->slot_count - 1)];
        if (*slot == 0 || (splitter->pairs[*slot - 1].code == pair.code &&
                           splitter->pairs[*slot - 1].parent == pair.parent))
            return slot;
    }
}

static bool make_slots(Splitter *splitter, size_t count) {
    budget_free(splitter->slots);
    splitter->slot_count = count;
    splitter->slots = budget_zeroed(count, sizeof *splitter->slots, splitter->job);
    for (uint32_t group = 0; splitter->slots && group < splitter->partition->firsts.count; group++)
        *hashed_slot(splitter, splitter->pairs[group]) = group + 1;
    return splitter->slots != NULL;
}

/* For so many more groups. */
static bool make_room(Splitter *splitter, size_t count) {
    Rows *firsts = &splitter->partition->firsts;
    size_t groups = firsts->count + count;
    return BUDGET_RESERVE(firsts->index, groups, splitter->job) &&
           (splitter->codes_per_group > 0 ||
            (BUDGET_RESERVE(splitter->pairs, groups, splitter->job) &&
             (groups * 2 <= splitter->slot_count || make_slots(splitter, splitter->slot_count * 4))));
}

/* It works on copies, which no store into the arrays can change. */
static void split_block(Splitter splitter, const uint64_t *codes, size_t first, size_t count) {
    uint32_t *group_of = splitter.partition->group_of + first;
    Rows firsts = splitter.partition->firsts;
    for (size_t i = 0; i < count; i++) {
        Pair pair = {codes[i], group_of[i]};
        uint32_t *slot = splitter.codes_per_group > 0
                             ? &splitter.slots[pair.parent * splitter.codes_per_group + pair.code]
                             : hashed_slot(&splitter, pair);
        if (*slot == 0) {
            if (splitter.pairs)
                splitter.pairs[firsts.count] = pair;
            firsts.index[firsts.count++] = (uint32_t)rows_at(splitter.rows, first + i);
            *slot = (uint32_t)firsts.count;
        }
        group_of[i] = *slot - 1;
    }
    splitter.partition->firsts = firsts;
}

static bool split(Partition *partition, const Rows *rows, Column *const *keys, size_t key_count,
                  uint64_t largest_code, Job *job) {
    size_t groups = MAX(partition->firsts.count, 1),
           most_direct = MIN(rows->count * DIRECT_SLOTS_PER_ROW, (size_t)DIRECT_SLOTS_LIMIT);
    Splitter splitter = {partition, rows, .job = job};
    splitter.codes_per_group = largest_code < most_direct / groups ? (size_t)largest_code + 1 : 0;
    bool is_first_pass = partition->firsts.count == 0;
    partition->firsts.count = 0;
    bool done = make_slots(&splitter, splitter.codes_per_group > 0 ? groups * splitter.codes_per_group
                                                                   : FIRST_HASH_SLOTS);
    for (size_t first = 0; done && first < rows->count; first += BLOCK_ROWS) {
        size_t count = MIN(rows->count - first, (size_t)BLOCK_ROWS);
        uint64_t codes[BLOCK_ROWS];
        memset(codes, 0, count * sizeof *codes);
        for (size_t i = 0; i < key_count; i++)
            if (keys[i]->width > 0)
                add_digits(codes, keys[i], rows, first);
        if (is_first_pass) /* written before it is read, so that a fresh page faults once */
            memset(partition->group_of + first, 0, count * sizeof *partition->group_of);
        if ((done = make_room(&splitter, count) && !job_stopped(job)))
            split_block(splitter, codes, first, count);
    }
    budget_free(splitter.slots);
    budget_free(splitter.pairs);
    return done;
}

/* How many of the keys share a code, which is one at least. */
static size_t keys_in_code(Column *const *keys, size_t key_count, uint64_t *largest_code) {
    *largest_code = largest_digit(keys[0]);
    size_t count = 1;
    for (uint64_t longer; count < key_count; count++) {
        uint64_t digit = largest_digit(keys[count]);
        if (__builtin_mul_overflow(*largest_code, (Wide)digit + 1, &longer) ||
            __builtin_add_overflow(longer, digit, &longer))
            break;
        *largest_code = longer;
    }
    return count;
}

bool partition_rows(Partition *partition, const Rows *rows, Column *const *keys, size_t key_count, Job *job) {
    *partition = (Partition){.group_of = budget_zeroed(rows->count, sizeof *partition->group_of, job)};
    bool done = partition->group_of && BUDGET_RESERVE(partition->firsts.index, 0, job);
    for (size_t first = 0; done && first < key_count;) {
        uint64_t largest_code;
        size_t count = keys_in_code(keys + first, key_count - first, &largest_code);
        done = split(partition, rows, keys + first, count, largest_code, job);
        first += count;
    }
    return done;
}

void partition_free(Partition *partition) {
    budget_free(partition->group_of);
    rows_free(&partition->firsts);
    partition->group_of = NULL;
}
