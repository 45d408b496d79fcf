#include "table/concat.h"

#include <stdlib.h>

#include "base/budget.h"

/* Entries of a code map. Larger ones are the new code plus FIRST_CODE. */
enum { NOT_SEEN, BECOMES_NULL, FIRST_CODE };

typedef struct {
    const Dict *dict;
    uint32_t *codes;
    size_t unseen;
} CodeMap;

enum { QUEUE_TEXTS = 256, QUEUE_BYTES = 64 << 10 };

/* Texts on their way into the new dictionary, which takes them faster together. */
typedef struct {
    Buffer bytes;
    Slice texts[QUEUE_TEXTS];
    uint32_t *entries[QUEUE_TEXTS];
    size_t count;
} Queue;

typedef struct {
    Encoding encoding;
    const TextMap *text_map;
    CodeMap *code_maps; /* one per dictionary; parts often share theirs */
    size_t code_map_count;
    bool drops_text; /* the map has made one null */
    Buffer spelled, scratch;
    Queue queue;
    Job *job;
} Joiner;

static bool rescale_fits(const Column *part, int decimals) {
    int64_t bound = NUMBER_LIMIT / POWERS_OF_TEN[decimals - part->encoding.decimals];
    return part->encoding.decimals == decimals || (part->range.min > -bound && part->range.max < bound);
}

static Encoding common_encoding(Column *const *parts, size_t count) {
    Encoding common = {STORE_FIXED, 0, NULL};
    bool any_value = false;
    for (size_t i = 0; i < count; i++)
        any_value |= !column_is_all_null(parts[i]);
    for (size_t i = 0; i < count; i++) {
        if (any_value && column_is_all_null(parts[i]))
            continue;
        common.storage = MAX(common.storage, parts[i]->encoding.storage);
        common.decimals = MAX(common.decimals, parts[i]->encoding.decimals);
    }
    for (size_t i = 0; i < count && common.storage == STORE_FIXED; i++)
        if (!column_is_all_null(parts[i]) && !rescale_fits(parts[i], common.decimals))
            common.storage = STORE_REAL;
    return common;
}

/* Valid until the next call. */
static CodeMap *code_map_for(Joiner *joiner, const Dict *dict) {
    for (size_t i = joiner->code_map_count; i-- > 0;)
        if (joiner->code_maps[i].dict == dict)
            return &joiner->code_maps[i];
    uint32_t *codes = budget_zeroed(dict_size(dict), sizeof *codes, joiner->job);
    ARRAY_APPEND(joiner->code_maps, joiner->code_map_count,
                 (CodeMap){dict, codes, codes ? dict_size(dict) : 0});
    return &joiner->code_maps[joiner->code_map_count - 1];
}

/* Queues the text, whose entry is set when the queue is flushed. Until then it counts as seen. */
static void queue_text(Joiner *joiner, Slice text, uint32_t *entry) {
    Queue *queue = &joiner->queue;
    *entry = BECOMES_NULL;
    if (joiner->text_map) {
        buffer_truncate(&joiner->scratch, 0);
        if (!joiner->text_map->rewrite(joiner->text_map->context, text, &joiner->scratch)) {
            joiner->drops_text = true;
            return;
        }
        text = (Slice){buffer_text(&joiner->scratch), joiner->scratch.length};
    }
    buffer_add_bytes(&queue->bytes, text.bytes, text.length);
    queue->texts[queue->count].length = text.length;
    queue->entries[queue->count++] = entry;
}

static void flush_queue(Joiner *joiner) {
    Queue *queue = &joiner->queue;
    int64_t codes[QUEUE_TEXTS];
    for (size_t i = 0, at = 0; i < queue->count; at += queue->texts[i++].length)
        queue->texts[i].bytes = queue->bytes.data + at;
    dict_intern_all(joiner->encoding.dict, queue->texts, queue->count, codes, joiner->job);
    /* A failure gives -1, and so BECOMES_NULL; the job keeps the error. */
    for (size_t i = 0; i < queue->count; i++)
        *queue->entries[i] = (uint32_t)(codes[i] + FIRST_CODE);
    buffer_truncate(&queue->bytes, 0);
    queue->count = 0;
}

static void queue_and_flush_if_full(Joiner *joiner, Slice text, uint32_t *entry) {
    queue_text(joiner, text, entry);
    if (joiner->queue.count == QUEUE_TEXTS || joiner->queue.bytes.length > QUEUE_BYTES)
        flush_queue(joiner);
}

/* Puts the part's texts in the new dictionary. */
static void learn_texts(Joiner *joiner, const Column *part) {
    CodeMap *map = code_map_for(joiner, part->encoding.dict);
    uint32_t *entries = map->codes;
    int64_t keys[BLOCK_ROWS];
    for (size_t first = 0; entries && map->unseen > 0 && first < part->rows; first += BLOCK_ROWS) {
        for (size_t i = 0, count = column_read(part, NULL, first, keys); i < count; i++) {
            if (keys[i] == KEY_NULL || entries[keys[i]] != NOT_SEEN)
                continue;
            map->unseen--;
            queue_and_flush_if_full(joiner, dict_spell(part->encoding.dict, keys[i], &joiner->spelled),
                                    &entries[keys[i]]);
        }
    }
    flush_queue(joiner);
}

static int64_t key_of_entry(uint32_t entry) {
    return entry == BECOMES_NULL ? KEY_NULL : (int64_t)entry - FIRST_CODE;
}

/* A part that is text has been learnt. */
static void convert_to_text(Joiner *joiner, const Column *part, int64_t *keys, size_t count) {
    if (column_is_text(part)) {
        const uint32_t *entries = code_map_for(joiner, part->encoding.dict)->codes;
        for (size_t i = 0; i < count; i++)
            keys[i] = keys[i] == KEY_NULL ? KEY_NULL : key_of_entry(entries[keys[i]]);
        return;
    }
    uint32_t by_row[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        by_row[i] = BECOMES_NULL;
        if (keys[i] != KEY_NULL)
            queue_and_flush_if_full(joiner, slice_of(column_number_text(part, keys[i]).text), &by_row[i]);
    }
    flush_queue(joiner);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of_entry(by_row[i]);
}

static void convert(Joiner *joiner, const Column *part, int64_t *keys, size_t count) {
    Encoding to = joiner->encoding;
    if (column_is_all_null(part))
        return;
    if (to.storage == STORE_TEXT) {
        convert_to_text(joiner, part, keys, count);
    } else if (to.storage != part->encoding.storage) {
        for (size_t i = 0; i < count; i++)
            keys[i] = keys[i] == KEY_NULL ? KEY_NULL : key_from_real(column_value(part, keys[i]));
    } else if (to.storage == STORE_FIXED && to.decimals != part->encoding.decimals) {
        int64_t factor = POWERS_OF_TEN[to.decimals - part->encoding.decimals];
        for (size_t i = 0; i < count; i++)
            keys[i] = keys[i] == KEY_NULL ? KEY_NULL : keys[i] * factor;
    }
}

static void widen_by_part(Joiner *joiner, const Column *part, KeyRange *range) {
    int64_t keys[BLOCK_ROWS];
    if (joiner->encoding.storage == STORE_TEXT && column_is_text(part) && !column_is_all_null(part)) {
        learn_texts(joiner, part);
        /* The new dictionary has only the texts that occur. */
        size_t size = dict_size(joiner->encoding.dict);
        key_range_widen(range, (int64_t[]){0, (int64_t)size - 1}, size > 0 ? 2 : 0);
        range->has_nulls |= part->range.has_nulls || joiner->drops_text;
        return;
    }
    if (joiner->encoding.storage == STORE_TEXT) {
        for (size_t first = 0; first < part->rows; first += BLOCK_ROWS) {
            size_t count = column_read(part, NULL, first, keys);
            convert(joiner, part, keys, count);
            key_range_widen(range, keys, count);
        }
        return;
    }
    /* Numbers keep their order, so the ends are enough. */
    keys[0] = part->range.min;
    keys[1] = part->range.max;
    convert(joiner, part, keys, 2);
    key_range_widen(range, keys, column_is_all_null(part) ? 0 : 2);
    range->has_nulls |= part->range.has_nulls;
}

static Column *join(Joiner *joiner, Column *const *parts, size_t count) {
    KeyRange range = KEY_RANGE_EMPTY;
    size_t rows = 0;
    for (size_t i = 0; i < count && !job_stopped(joiner->job); i++) {
        widen_by_part(joiner, parts[i], &range);
        rows += parts[i]->rows;
    }
    Column *joined = job_stopped(joiner->job) ? NULL : column_new(joiner->encoding, range, rows, joiner->job);
    int64_t keys[BLOCK_ROWS];
    for (size_t i = 0, written = 0; joined && joined->width > 0 && i < count; i++) {
        for (size_t first = 0; first < parts[i]->rows; first += BLOCK_ROWS) {
            size_t block = column_read(parts[i], NULL, first, keys);
            convert(joiner, parts[i], keys, block);
            column_write(joined, written, keys, block);
            written += block;
        }
    }
    return joined;
}

Column *column_concat(Column *const *parts, size_t count, const TextMap *map, Job *job) {
    Joiner joiner = {.encoding = common_encoding(parts, count), .text_map = map, .job = job};
    bool is_text = joiner.encoding.storage == STORE_TEXT;
    if (count == 1 && !(map && is_text))
        return column_hold(parts[0]);
    bool of_paths = is_text && !map && column_is_text(parts[0]) && parts[0]->encoding.dict &&
                    dict_is_for_paths(parts[0]->encoding.dict);
    joiner.encoding.dict = of_paths ? dict_new_for_paths() : is_text ? dict_new() : NULL;
    Column *joined = join(&joiner, parts, count);
    for (size_t i = 0; i < joiner.code_map_count; i++)
        budget_free(joiner.code_maps[i].codes);
    free(joiner.code_maps);
    buffer_free(&joiner.spelled);
    buffer_free(&joiner.scratch);
    buffer_free(&joiner.queue.bytes);
    dict_release(joiner.encoding.dict);
    return joined;
}

static bool keep_text(void *context, Slice text, Buffer *out) {
    (void)context;
    buffer_add_bytes(out, text.bytes, text.length);
    return true;
}

Column *column_compact(Column *column, Job *job) {
    return column_concat(&column, 1, &(TextMap){keep_text, NULL}, job);
}
