#include "table/dict.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "table/text_hash.h"

enum { FIRST_SLOTS = 64 };

typedef struct {
    uint32_t hash;
    uint32_t code_after; /* code + 1; 0 in an empty slot */
} Slot;

struct Dict {
    atomic_uint holders;
    size_t size;
    char *bytes;     /* the texts, each with a NUL after it */
    size_t *offsets; /* size + 1 of them */
    Slot *slots;     /* open addressing, at most half full */
    size_t slot_count;
    uint32_t *_Atomic ranks;
    Paths *paths; /* unless NULL, it holds the texts instead */
};

Dict *dict_new(void) {
    Dict *dict = mem_alloc(1, sizeof *dict);
    dict->holders = 1;
    return dict;
}

Dict *dict_new_for_paths(void) {
    Dict *dict = dict_new();
    dict->paths = paths_new();
    return dict;
}

bool dict_is_for_paths(const Dict *dict) {
    return dict->paths != NULL;
}

Dict *dict_hold(Dict *dict) {
    if (dict)
        dict->holders++;
    return dict;
}

void dict_release(Dict *dict) {
    if (!dict || --dict->holders > 0)
        return;
    budget_free(dict->bytes);
    budget_free(dict->offsets);
    budget_free(dict->slots);
    budget_free(dict->ranks);
    paths_free(dict->paths);
    free(dict);
}

size_t dict_size(const Dict *dict) {
    return dict->paths ? paths_size(dict->paths) : dict->size;
}

ALWAYS_INLINE Slice held_text(const Dict *dict, int64_t code) {
    return (Slice){dict->bytes + dict->offsets[code], dict->offsets[code + 1] - dict->offsets[code] - 1};
}

Slice dict_text(const Dict *dict, int64_t code) {
    return dict->paths ? paths_text(dict->paths, code) : held_text(dict, code);
}

Slice dict_spell(const Dict *dict, int64_t code, Buffer *scratch) {
    return dict->paths ? paths_spell(dict->paths, code, scratch) : held_text(dict, code);
}

/* The slot that holds the text, or the empty one where it belongs. */
ALWAYS_INLINE Slot *slot_for(const Dict *dict, Slice text, uint32_t hash) {
    for (size_t at = hash;; at++) {
        Slot *slot = &dict->slots[at & (dict->slot_count - 1)];
        if (slot->code_after == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        Slice held = held_text(dict, slot->code_after - 1);
        if (held.length == text.length && same_bytes(held.bytes, text.bytes, text.length))
            return slot;
    }
}

static bool grow_slots(Dict *dict, Job *job) {
    size_t count = MAX(dict->slot_count * 2, (size_t)FIRST_SLOTS);
    Slot *slots = budget_zeroed(count, sizeof *slots, job);
    if (!slots)
        return false;
    for (size_t i = 0; i < dict->slot_count; i++) {
        if (dict->slots[i].code_after == 0)
            continue;
        size_t at = dict->slots[i].hash & (count - 1);
        while (slots[at].code_after != 0)
            at = (at + 1) & (count - 1);
        slots[at] = dict->slots[i];
    }
    budget_free(dict->slots);
    dict->slots = slots;
    dict->slot_count = count;
    return true;
}

static __attribute__((noinline)) int64_t add_text(Dict *dict, Slice text, uint32_t hash, Job *job) {
    size_t start = dict->size > 0 ? dict->offsets[dict->size] : 0, end = start + text.length + 1;
    if ((dict->size * 2 >= dict->slot_count && !grow_slots(dict, job)) ||
        !BUDGET_RESERVE(dict->bytes, end, job) || !BUDGET_RESERVE(dict->offsets, dict->size + 2, job))
        return -1;
    Slot *slot = slot_for(dict, text, hash);
    memcpy(dict->bytes + start, text.bytes, text.length);
    dict->bytes[end - 1] = '\0';
    dict->offsets[dict->size++] = start;
    dict->offsets[dict->size] = end;
    *slot = (Slot){hash, (uint32_t)dict->size};
    return (int64_t)dict->size - 1;
}

ALWAYS_INLINE int64_t intern(Dict *dict, Slice text, uint32_t hash, Job *job) {
    uint32_t code_after = dict->size > 0 ? slot_for(dict, text, hash)->code_after : 0;
    return code_after > 0 ? (int64_t)code_after - 1 : add_text(dict, text, hash, job);
}

int64_t dict_intern(Dict *dict, Slice text, Job *job) {
    return dict->paths ? paths_intern(dict->paths, text, job) : intern(dict, text, text_hash(text), job);
}

void dict_intern_all(Dict *dict, const Slice *texts, size_t count, int64_t *restrict codes, Job *job) {
    enum { TOGETHER = 32 };
    for (size_t i = 0; dict->paths && i < count; i++)
        codes[i] = paths_intern(dict->paths, texts[i], job);
    for (size_t first = 0; !dict->paths && first < count; first += TOGETHER) {
        size_t end = MIN(first + TOGETHER, count);
        for (size_t i = first; i < end; i++) {
            codes[i] = text_hash(texts[i]);
            if (dict->size > 0)
                __builtin_prefetch(&dict->slots[(size_t)codes[i] & (dict->slot_count - 1)]);
        }
        for (size_t i = first; i < end; i++)
            codes[i] = intern(dict, texts[i], (uint32_t)codes[i], job);
    }
}

int64_t dict_part(Dict *dict, Slice part, Job *job) {
    return paths_part(dict->paths, part, job);
}

int64_t dict_intern_parts(Dict *dict, const uint32_t *parts, size_t count, Job *job) {
    return paths_intern_parts(dict->paths, parts, count, job);
}

Dict *dict_new_beyond(const Dict *stems, Job *job) {
    Dict *dict = dict_new_for_paths();
    if (paths_copy_tree(dict->paths, stems->paths, job))
        return dict;
    dict_release(dict);
    return NULL;
}

int64_t dict_intern_beyond(Dict *dict, const Dict *stems, int64_t stem, Slice rest, Job *job) {
    return paths_intern_beyond(dict->paths, stems->paths, stem, rest, job);
}

int64_t dict_find(const Dict *dict, Slice text) {
    if (dict->paths)
        return paths_find(dict->paths, text);
    return dict->size > 0 ? (int64_t)slot_for(dict, text, text_hash(text))->code_after - 1 : -1;
}

const uint32_t *dict_ranks(Dict *dict, Job *job) {
    if (dict->ranks)
        return dict->ranks;
    uint32_t *ranks = budget_alloc(dict_size(dict), sizeof *ranks, job), *none = NULL;
    if (!ranks || !(dict->paths ? paths_order(dict->paths, ranks, job) : dict_order(dict, ranks, job)) ||
        !atomic_compare_exchange_strong(&dict->ranks, &none, ranks))
        budget_free(ranks);
    return dict->ranks;
}
