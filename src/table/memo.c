#include "table/memo.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/budget.h"
#include "table/text_hash.h"

enum { FIRST_SLOTS = 64, FIRST_PAGE = 1 << 10, LARGEST_PAGE = 1 << 20 };

/* It never changes or moves. */
typedef struct {
    size_t length;
    uint32_t hash, number;
    char bytes[];
} Note;

/* Open addressing, at most a quarter full, since each probe follows a pointer. */
typedef struct MemoTable {
    size_t mask;
    const Note *_Atomic slots[];
} MemoTable;

uint32_t memo_find(const Memo *memo, Slice text) {
    const MemoTable *table = atomic_load_explicit(&memo->table, memory_order_acquire);
    if (!table)
        return NO_INDEX;
    for (size_t at = text_hash(text);; at++) {
        const Note *note = atomic_load_explicit(&table->slots[at & table->mask], memory_order_acquire);
        if (!note)
            return NO_INDEX;
        if (note->length == text.length && same_bytes(note->bytes, text.bytes, text.length))
            return note->number;
    }
}

static void *add_block(Memo *memo, size_t bytes, Job *job) {
    void *block = budget_zeroed(bytes, 1, job);
    if (block)
        ARRAY_APPEND(memo->blocks, memo->block_count, block);
    return block;
}

static void publish(MemoTable *table, const Note *note) {
    size_t at = note->hash;
    while (table->slots[at & table->mask])
        at++;
    atomic_store_explicit(&table->slots[at & table->mask], note, memory_order_release);
}

static bool make_room(Memo *memo, Job *job) {
    const MemoTable *old = memo->table;
    size_t slots = old ? old->mask + 1 : 0, larger = MAX(slots * 2, (size_t)FIRST_SLOTS);
    if (memo->count * 4 < slots)
        return true;
    MemoTable *table = add_block(memo, sizeof *table + larger * sizeof *table->slots, job);
    if (!table)
        return false;
    table->mask = larger - 1;
    for (size_t i = 0; i < slots; i++)
        if (old->slots[i])
            publish(table, old->slots[i]);
    memo->table = table;
    return true;
}

void memo_add(Memo *memo, Slice text, uint32_t number, Job *job) {
    size_t bytes = sizeof(Note) + (text.length + alignof(Note) - 1) / alignof(Note) * alignof(Note);
    if (bytes > memo->free_bytes) {
        size_t page = bytes + MIN(FIRST_PAGE * memo->count, (size_t)LARGEST_PAGE);
        memo->free_space = add_block(memo, page, job);
        memo->free_bytes = memo->free_space ? page : 0;
    }
    if (!memo->free_space || !make_room(memo, job))
        return;
    Note *note = (void *)memo->free_space;
    *note = (Note){text.length, text_hash(text), number};
    memcpy(note->bytes, text.bytes, text.length);
    memo->free_space += bytes;
    memo->free_bytes -= bytes;
    memo->count++;
    publish(memo->table, note);
}

void memo_free(Memo *memo) {
    for (size_t i = 0; i < memo->block_count; i++)
        budget_free(memo->blocks[i]);
    free(memo->blocks);
    *memo = (Memo){0};
}
