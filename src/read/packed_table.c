#include "read/packed_table.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/budget.h"
#include "base/vectorise.h"
#include "table/id_map.h"

/* The numbers are part of the format. */
typedef enum {
    FORM_NAME_ONLY = 0,
    FORM_NUMBERS = 1,
    FORM_DIFFERENCES = 2, /* from the column before: a tally's sum, least and greatest are often equal */
    FORM_TEXTS = 3,
    FORM_REALS = 4,
} Form;

enum { MOST_DECIMALS = 18, MOST_COLUMNS = 2000, DEFLATE_BEST_RATIO = 1032 };

static bool is_fixed(const Column *column) {
    return column && column->encoding.storage == STORE_FIXED;
}

static int64_t base_at(const Column *before, size_t row) {
    return before && column_key(before, row) != KEY_NULL ? column_key(before, row) : 0;
}

enum { LONGEST_NUMBER = 10 };

static size_t encode(char *out, uint64_t number) {
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        out[length++] = (char)(number | 0x80);
    out[length] = (char)number;
    return length + 1;
}

static void put(Buffer *out, uint64_t number) {
    char bytes[LONGEST_NUMBER];
    buffer_add_bytes(out, bytes, encode(bytes, number));
}

static void put_text(Buffer *out, Slice text) {
    put(out, text.length);
    buffer_add_bytes(out, text.bytes, text.length);
}

/* The cells of a block of rows, as differences unless `before` is NULL. Returns how many. */
VECTORISED static size_t read_cells(const Column *column, const Column *before, size_t first,
                                    uint64_t *restrict cells) {
    int64_t keys[BLOCK_ROWS], bases[BLOCK_ROWS];
    size_t count = column_read(column, NULL, first, keys);
    if (before)
        column_read(before, NULL, first, bases);
    else
        memset(bases, 0, count * sizeof *bases);
    for (size_t i = 0; i < count; i++) {
        uint64_t step = (uint64_t)keys[i] - (bases[i] == KEY_NULL ? 0 : (uint64_t)bases[i]);
        cells[i] = keys[i] == KEY_NULL ? 0 : ((step << 1) ^ -(step >> 63)) + 1;
    }
    return count;
}

/* The bytes that its cells take beyond one each. */
VECTORISED static size_t measure_numbers(const Column *column, const Column *before) {
    uint64_t cells[BLOCK_ROWS];
    size_t length = 0;
    for (size_t first = 0; first < column->rows; first += BLOCK_ROWS) {
        size_t count = read_cells(column, before, first, cells), longer = count;
        for (int shift = 7; longer > 0 && shift < 64; shift += 7) {
            longer = 0;
            for (size_t i = 0; i < count; i++)
                longer += cells[i] >> shift != 0;
            length += longer;
        }
    }
    return length;
}

static void put_numbers(Buffer *out, const Column *column, const Column *before) {
    bool is_relative = is_fixed(before) && !column_is_all_null(column) && !column_is_all_null(before) &&
                       measure_numbers(column, before) < measure_numbers(column, NULL);
    put(out, is_relative ? FORM_DIFFERENCES : FORM_NUMBERS);
    put(out, (uint64_t)column->encoding.decimals);
    uint64_t cells[BLOCK_ROWS];
    char bytes[BLOCK_ROWS * LONGEST_NUMBER];
    for (size_t first = 0; first < column->rows; first += BLOCK_ROWS) {
        size_t length = 0, count = read_cells(column, is_relative ? before : NULL, first, cells);
        for (size_t i = 0; i < count; i++)
            length += encode(bytes + length, cells[i]);
        buffer_add_bytes(out, bytes, length);
    }
}

/* The column's own dictionary may hold many texts that no cell has. */
static void put_texts(Buffer *out, const Column *column, Job *job) {
    IdMap places = {0};
    Buffer texts = {0}, cells = {0};
    int64_t keys[BLOCK_ROWS];
    char bytes[BLOCK_ROWS * LONGEST_NUMBER];
    for (size_t first = 0; first < column->rows; first += BLOCK_ROWS) {
        size_t length = 0, count = column_read(column, NULL, first, keys);
        for (size_t i = 0; i < count; i++) {
            size_t known = places.size;
            length += encode(
                bytes + length,
                keys[i] == KEY_NULL ? 0 : (uint64_t)id_map_offer(&places, keys[i], (uint32_t)known, job) + 1);
            if (places.size > known)
                put_text(&texts, dict_text(column->encoding.dict, keys[i]));
        }
        buffer_add_bytes(&cells, bytes, length);
    }
    put(out, FORM_TEXTS);
    put(out, places.size);
    buffer_add_bytes(out, buffer_text(&texts), texts.length);
    buffer_add_bytes(out, buffer_text(&cells), cells.length);
    buffer_free(&texts);
    buffer_free(&cells);
    id_map_free(&places);
}

typedef union {
    double value;
    uint64_t bits;
} Real;

static void put_reals(Buffer *out, const Column *column) {
    put(out, FORM_REALS);
    for (size_t row = 0; row < column->rows; row++) {
        int64_t key = column_key(column, row);
        put(out, key == KEY_NULL ? 0 : (Real){key_to_real(key)}.bits + 1);
    }
}

/* In zlib's format, which ISA-L writes several times faster. */
static Packed compress_cells(const Buffer *cells, Job *job) {
    size_t room = compressBound(cells->length);
    if (room > UINT32_MAX) {
        job_set_error(job, ERROR_LIMIT, "a table of a summary holds at most %s",
                      number_format_size(UINT32_MAX).text);
        return (Packed){0};
    }
    Packed packed = {budget_alloc(room, 1, job), 0, cells->length};
    struct {
        struct isal_zstream stream;
        uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    } *deflater = packed.bytes ? budget_alloc(1, sizeof *deflater, job) : NULL;
    if (!deflater)
        return packed;
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)cells->data;
    stream->avail_in = (uint32_t)cells->length;
    stream->next_out = packed.bytes;
    stream->avail_out = (uint32_t)room;
    if (isal_deflate_stateless(stream) != COMP_OK)
        job_set_error(job, ERROR_OUTPUT, "a table of the summary cannot be compressed");
    packed.length = stream->total_out;
    budget_free(deflater);
    return packed;
}

bool packed_write(Packed *packed, const Frame *frame, Job *job) {
    Buffer out = {0};
    put(&out, frame->rows);
    const Column *before = NULL;
    for (size_t i = 0; i < frame_width(frame); i++) {
        const Column *column = frame->columns[i];
        if (!column && (frame_spec(frame, i)->flags & COLUMN_INTERNAL))
            continue;
        put_text(&out, slice_of(frame_spec(frame, i)->name));
        if (!column)
            put(&out, FORM_NAME_ONLY);
        else if (column_is_text(column))
            put_texts(&out, column, job);
        else if (is_fixed(column))
            put_numbers(&out, column, before);
        else
            put_reals(&out, column);
        before = column;
    }
    *packed = compress_cells(&out, job);
    buffer_free(&out);
    return !job_stopped(job);
}

void packed_free(Packed *packed) {
    budget_free(packed->bytes);
    *packed = (Packed){0};
}

typedef struct {
    const unsigned char *at, *end;
    bool damaged;
    Job *job;
} Cursor;

static inline uint64_t take(Cursor *cursor) {
    uint64_t number = 0;
    for (int shift = 0; cursor->at < cursor->end && shift < 64; shift += 7) {
        number |= (uint64_t)(*cursor->at & 0x7F) << shift;
        if (*cursor->at++ < 0x80)
            return number;
    }
    cursor->damaged = true;
    return 0;
}

static uint64_t take_up_to(Cursor *cursor, uint64_t most) {
    uint64_t number = take(cursor);
    cursor->damaged |= number > most;
    return number > most ? 0 : number;
}

/* Of things that take a byte or more each. */
static size_t take_count(Cursor *cursor) {
    uint64_t count = take(cursor);
    cursor->damaged |= count > (uint64_t)(cursor->end - cursor->at);
    return cursor->damaged ? 0 : count;
}

static Slice take_text(Cursor *cursor) {
    size_t length = take_count(cursor);
    Slice text = {(const char *)cursor->at, length};
    cursor->at += length;
    cursor->damaged |= memchr(text.bytes, '\0', length) != NULL;
    return text;
}

static Encoding take_numbers(Cursor *cursor, const Column *before, int64_t *keys, size_t rows) {
    Encoding encoding = {STORE_FIXED, (int)take_up_to(cursor, MOST_DECIMALS), NULL};
    for (size_t row = 0; row < rows; row++) {
        uint64_t cell = take(cursor), step = cell & 1 ? (cell - 1) >> 1 : ~((cell - 1) >> 1);
        keys[row] = cell == 0 ? KEY_NULL : (int64_t)(step + (uint64_t)base_at(before, row));
        cursor->damaged |= cell != 0 && (keys[row] >= NUMBER_LIMIT || keys[row] <= -NUMBER_LIMIT);
    }
    return encoding;
}

static Encoding take_texts(Cursor *cursor, int64_t *keys, size_t rows) {
    Dict *dict = dict_new();
    size_t count = take_count(cursor);
    for (size_t code = 0; code < count && !cursor->damaged; code++) {
        Slice text = take_text(cursor);
        cursor->damaged |= dict_intern(dict, text, cursor->job) != (int64_t)code;
    }
    for (size_t row = 0; row < rows; row++) {
        uint64_t cell = take_up_to(cursor, count);
        keys[row] = cell == 0 ? KEY_NULL : (int64_t)cell - 1;
    }
    return (Encoding){STORE_TEXT, 0, dict};
}

static Encoding take_reals(Cursor *cursor, int64_t *keys, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        uint64_t cell = take(cursor);
        keys[row] = cell == 0 ? KEY_NULL : key_from_real((Real){.bits = cell - 1}.value);
    }
    return (Encoding){STORE_REAL, 0, NULL};
}

static Column *take_column(Cursor *cursor, const Column *before, int64_t *keys, size_t rows) {
    Form form = (Form)take_up_to(cursor, FORM_REALS);
    cursor->damaged |= form == FORM_DIFFERENCES && !is_fixed(before);
    if (form == FORM_NAME_ONLY || cursor->damaged)
        return NULL;
    Encoding encoding = form == FORM_TEXTS ? take_texts(cursor, keys, rows)
                        : form == FORM_REALS
                            ? take_reals(cursor, keys, rows)
                            : take_numbers(cursor, form == FORM_NUMBERS ? NULL : before, keys, rows);
    Column *column = cursor->damaged ? NULL : column_from_keys(encoding, keys, rows, cursor->job);
    dict_release(encoding.dict);
    return column;
}

static void take_table(Cursor *cursor, Unpacked *table) {
    table->rows = take_count(cursor);
    int64_t *keys = budget_alloc(table->rows, sizeof *keys, cursor->job);
    Column *column = NULL;
    while (cursor->at < cursor->end && !cursor->damaged && !job_stopped(cursor->job)) {
        Slice name = take_text(cursor);
        size_t count = table->names.count;
        column = take_column(cursor, column, keys, table->rows);
        ARRAY_APPEND(table->columns, count, column);
        strings_adopt(&table->names, mem_text_part(name.bytes, name.length));
        cursor->damaged |= count > MOST_COLUMNS;
    }
    budget_free(keys);
}

bool packed_read(const Packed *packed, const char *place, Unpacked *table, Job *job) {
    *table = (Unpacked){0};
    uLongf size = packed->size;
    unsigned char *bytes = size / DEFLATE_BEST_RATIO <= packed->length ? budget_alloc(size, 1, job) : NULL;
    Cursor cursor = {bytes, NULL, true, job};
    if (bytes && uncompress(bytes, &size, packed->bytes, packed->length) == Z_OK && size == packed->size) {
        cursor = (Cursor){bytes, bytes + size, false, job};
        take_table(&cursor, table);
    }
    if (cursor.damaged)
        job_set_error(job, ERROR_INPUT, "%s is damaged; copy the file again, or summarize anew", place);
    budget_free(bytes);
    return !job_stopped(job);
}

void unpacked_free(Unpacked *table) {
    for (size_t i = 0; i < table->names.count; i++)
        column_release(table->columns[i]);
    free(table->columns);
    strings_free(&table->names);
}
