#include "read/csv_cells.h"

#include <stdlib.h>

#include "base/budget.h"
#include "read/plain_number.h"
#include "table/text_hash.h"

enum { EXAMPLE_CELLS = 40, MAX_REAL_EXPONENT = 280 };

void fault_record(Fault *fault, uint64_t line, Slice example) {
    if (fault->count++ > 0)
        return;
    example = text_head(example, EXAMPLE_CELLS);
    fault->line = line;
    fault->example = mem_text_part(example.bytes, example.length);
}

/* `cells` has room for a batch. */
static void list_cells(const CsvBatch *batch, size_t cell, Slice *restrict cells) {
    const uint32_t *end = batch->ends + cell;
    for (size_t row = 0; row < batch->count; row++, end += batch->stride) {
        uint32_t start = cell > 0 ? end[-1] + 1 : 0;
        cells[row] = (Slice){batch->text + batch->starts[row] + start, *end - start};
    }
}

/* Timestamps end in a tab, and the last cell of a line in a carriage return. */
static inline Slice without_last_blank(Slice cell) {
    if (cell.length > 0 && (cell.bytes[cell.length - 1] | ('\t' ^ '\r')) == '\r')
        return (Slice){cell.bytes, cell.length - 1};
    return cell;
}

static bool is_missing(Slice cell) {
    static const char *const WORDS[] = {"N/A", "", "NA", "#N/A", "NaN", "null", "None", "-"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (slice_is_any_case(cell, WORDS[i]))
            return true;
    return false;
}

static Slice unquoted(Slice cell) {
    cell = slice_trim(cell);
    bool quoted = cell.length >= 2 && cell.bytes[0] == '"' && cell.bytes[cell.length - 1] == '"';
    return quoted ? slice_trim((Slice){cell.bytes + 1, cell.length - 2}) : cell;
}

static Slice without_percent(Slice cell) {
    bool has_sign = cell.length > 1 && cell.bytes[cell.length - 1] == '%';
    return has_sign ? slice_trim((Slice){cell.bytes, cell.length - 1}) : cell;
}

static inline bool is_not_available(Slice cell) {
    return cell.length == 3 && memcmp(cell.bytes, "N/A", 3) == 0;
}

Marks cells_survey(const CsvBatch *batch, size_t cell, bool skips_plain) {
    Marks marks = 0;
    Slice cells[CSV_BATCH];
    list_cells(batch, cell, cells);
    for (size_t row = 0; row < batch->count; row++) {
        Slice text = without_last_blank(cells[row]);
        PlainNumber number;
        if (!is_not_available(text) && !(skips_plain && plain_number_parse(text.bytes, text.length, &number)))
            marks |= notation_marks(without_percent(unquoted(text)));
    }
    return marks;
}

/* Whatever plain_number_parse refuses. False for a null, which may be a fault. */
static bool parse_slowly(Slice *cell, CellPlan plan, uint32_t line, CellFaults *faults, Decimal *number) {
    *cell = unquoted(*cell);
    Slice digits = plan.unit == UNIT_RATIO || plan.unit == UNIT_PERCENT ? without_percent(*cell) : *cell;
    if (digits.length > 0 && notation_parse(digits, plan.notation, number)) {
        number->exponent -= plan.unit == UNIT_RATIO && digits.length < cell->length ? 2 : 0;
        return true;
    }
    if (!is_missing(*cell))
        fault_record(&faults->kinds[notation_marks(digits) ? CELL_AMBIGUOUS : CELL_NOT_A_NUMBER], line,
                     *cell);
    return false;
}

static int64_t time_slowly(Slice cell, CellPlan plan, uint32_t line, CellFaults *faults) {
    Decimal number;
    int64_t ns;
    if (!parse_slowly(&cell, plan, line, faults, &number))
        return KEY_NULL;
    bool coarser_than_us = number.exponent > 0 && number.exponent + plan.exponent > 0;
    if (plan.unit == UNIT_TIMESTAMP && coarser_than_us && number.digits != 0)
        fault_record(&faults->kinds[CELL_ROUNDED], line, cell);
    else if (!decimal_scale(number, TIME_DECIMALS + plan.exponent, ROUND_NEAREST, &ns))
        fault_record(&faults->kinds[CELL_NOT_A_NUMBER], line, cell);
    else
        return ns;
    return KEY_NULL;
}

static void convert_times(int64_t *restrict keys, const Slice *cells, const CsvBatch *batch, CellPlan plan,
                          CellFaults *faults) {
    for (size_t row = 0; row < batch->count; row++) {
        Slice cell = without_last_blank(cells[row]);
        PlainNumber number;
        uint64_t ns;
        if (plain_number_parse(cell.bytes, cell.length, &number) &&
            number.decimals <= TIME_DECIMALS + plan.exponent &&
            !__builtin_mul_overflow(number.digits,
                                    (uint64_t)POWERS_OF_TEN[TIME_DECIMALS + plan.exponent - number.decimals],
                                    &ns) &&
            ns < NUMBER_LIMIT) {
            keys[row] = (int64_t)ns;
        } else {
            keys[row] =
                is_not_available(cell) ? KEY_NULL : time_slowly(cell, plan, batch->lines[row], faults);
        }
    }
}

static int64_t number_slowly(Slice cell, CellPlan plan, uint32_t line, CellFaults *faults,
                             int16_t *decimals) {
    Decimal number;
    int64_t key;
    if (!parse_slowly(&cell, plan, line, faults, &number))
        return KEY_NULL;
    /* Programs write a small e, and all the digits that they have. */
    if (number.exponent > 0 && memchr(cell.bytes, 'E', cell.length))
        fault_record(&faults->kinds[CELL_ROUNDED], line, cell);
    if (decimal_scale(number, 0, ROUND_NEAREST, &key) && number.exponent >= 0)
        return key;
    /* A whole number that is too long may be an id, which rounding would corrupt. */
    if (number.exponent == 0 || abs(number.exponent) > MAX_REAL_EXPONENT) {
        fault_record(&faults->kinds[CELL_NOT_A_NUMBER], line, cell);
        return KEY_NULL;
    }
    int scale = -number.exponent;
    while (!decimal_scale(number, scale, ROUND_NEAREST, &key))
        scale--;
    *decimals = (int16_t)scale;
    return key;
}

static void convert_numbers(int64_t *restrict keys, int16_t *restrict decimals, const Slice *cells,
                            const CsvBatch *batch, CellPlan plan, CellFaults *faults) {
    for (size_t row = 0; row < batch->count; row++) {
        Slice cell = without_last_blank(cells[row]);
        PlainNumber number;
        if (plain_number_parse(cell.bytes, cell.length, &number) && number.digits < NUMBER_LIMIT) {
            keys[row] = (int64_t)number.digits;
            decimals[row] = (int16_t)number.decimals;
        } else {
            decimals[row] = 0;
            keys[row] = is_not_available(cell)
                            ? KEY_NULL
                            : number_slowly(cell, plan, batch->lines[row], faults, &decimals[row]);
        }
    }
}

/* For the notations in which "1.234" is not what plain_number_parse takes it for. */
static void convert_slowly(CellStage *stage, const Slice *cells, const CsvBatch *batch, CellPlan plan,
                           CellFaults *faults) {
    for (size_t row = 0, at = stage->count; row < batch->count; row++, at++) {
        Slice cell = cells[row];
        if (unit_is_time(plan.unit)) {
            stage->keys[at] = time_slowly(cell, plan, batch->lines[row], faults);
        } else {
            stage->decimals[at] = 0;
            stage->keys[at] = number_slowly(cell, plan, batch->lines[row], faults, &stage->decimals[at]);
        }
    }
}

enum { RECENT_WORDS = 3, RECENT_BITS = 8, BATCHES_UNHELPED = 64 };

/* A short cell, whole, with its code. */
typedef struct RecentCell {
    uint64_t words[RECENT_WORDS];
    uint32_t length_after; /* length + 1; 0 while unused */
    uint32_t code;
} RecentCell;

ALWAYS_INLINE RecentCell *recent_place(RecentCell *recent, Slice cell, RecentCell *own) {
    static const uint64_t MASKS[2 * RECENT_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const char *masks = (const char *)MASKS + sizeof own->words - MIN(cell.length, sizeof own->words);
    for (size_t i = 0; i < RECENT_WORDS; i++)
        own->words[i] = word_at(cell.bytes + 8 * i, 8) & word_at(masks + 8 * i, 8);
    own->length_after = (uint32_t)cell.length + 1;
    return &recent[(own->words[0] + own->words[1] * 9 + own->words[2] * 5) * 0x9E3779B97F4A7C15 >>
                   (64 - RECENT_BITS)];
}

/* Most columns of text have a few short values. The text's padding lets those be found without a branch on
 * their length, which the dictionary needs. */
static void convert_texts(CellStage *stage, int64_t *restrict keys, Slice *cells, size_t count, Job *job) {
    if (stage->unhelped > 0) {
        stage->unhelped--;
        dict_intern_all(stage->dict, cells, count, keys, job);
        return;
    }
    uint8_t rows[CSV_BATCH];
    size_t missed = 0;
    for (size_t row = 0; row < count; row++) {
        RecentCell own;
        const RecentCell *held = recent_place(stage->recent, cells[row], &own);
        keys[row] = held->code;
        rows[missed] = (uint8_t)row;
        missed += ((held->words[0] ^ own.words[0]) | (held->words[1] ^ own.words[1]) |
                   (held->words[2] ^ own.words[2]) | (held->length_after ^ own.length_after)) != 0;
    }
    for (size_t i = 0; i < missed; i++) {
        RecentCell own;
        Slice cell = cells[rows[i]];
        RecentCell *place = recent_place(stage->recent, cell, &own);
        own.code = (uint32_t)(keys[rows[i]] = dict_intern(stage->dict, cell, job));
        if (cell.length <= sizeof own.words)
            *place = own;
    }
    stage->unhelped = missed > count / 2 && stage->count > 0 ? BATCHES_UNHELPED : 0;
}

bool cells_convert(CellStage *stage, const CsvBatch *batch, CellPlan plan, CellFaults *faults, Job *job) {
    size_t first = stage->count;
    if (!BUDGET_RESERVE(stage->keys, first + batch->count, job))
        return false;
    int64_t *keys = stage->keys + first;
    Slice cells[CSV_BATCH];
    list_cells(batch, plan.cell, cells);
    if (plan.unit == UNIT_TEXT) {
        stage->dict = stage->dict ? stage->dict : dict_new();
        if (!stage->recent && !(stage->recent = budget_zeroed(1 << RECENT_BITS, sizeof *stage->recent, job)))
            return false;
        convert_texts(stage, keys, cells, batch->count, job);
        if (job->error != ERROR_NONE)
            return false;
    } else if (!unit_is_time(plan.unit) && !BUDGET_RESERVE(stage->decimals, first + batch->count, job)) {
        return false;
    } else if (plan.notation > NOTATION_POINT) {
        convert_slowly(stage, cells, batch, plan, faults);
    } else if (unit_is_time(plan.unit)) {
        convert_times(keys, cells, batch, plan, faults);
    } else {
        convert_numbers(keys, stage->decimals + first, cells, batch, plan, faults);
    }
    stage->count += batch->count;
    return true;
}

static bool scale_fits(const CellStage *stage, int decimals) {
    for (size_t i = 0; i < stage->count; i++) {
        int64_t key = stage->keys[i] == KEY_NULL ? 0 : stage->keys[i], scaled;
        if (__builtin_mul_overflow(key, POWERS_OF_TEN[decimals - stage->decimals[i]], &scaled) ||
            scaled >= NUMBER_LIMIT || scaled <= -NUMBER_LIMIT)
            return false;
    }
    return true;
}

/* Brings the keys to one scale that holds them all; when there is none, makes them doubles. */
static Encoding unify_scales(CellStage *stage) {
    int64_t *keys = stage->keys;
    int16_t *decimals = stage->decimals;
    int least = INT16_MAX, most = 0;
    for (size_t i = 0; i < stage->count; i++) {
        /* A whole number never sets the scale, so ids that a data frame wrote as "50.0" are whole again. */
        if (decimals[i] > most && decimals[i] <= NUMBER_MAX_DECIMALS &&
            keys[i] % POWERS_OF_TEN[decimals[i]] == 0) {
            keys[i] /= POWERS_OF_TEN[decimals[i]];
            decimals[i] = 0;
        }
        least = MIN(least, decimals[i]);
        most = MAX(most, decimals[i]);
    }
    bool scalable = least >= 0 && most <= NUMBER_MAX_DECIMALS;
    if (scalable && most == 0)
        return (Encoding){STORE_FIXED, 0, NULL};
    if (scalable && scale_fits(stage, most)) {
        for (size_t i = 0; i < stage->count; i++)
            keys[i] *= keys[i] == KEY_NULL ? 1 : POWERS_OF_TEN[most - decimals[i]];
        return (Encoding){STORE_FIXED, most, NULL};
    }
    for (size_t i = 0; i < stage->count; i++)
        if (keys[i] != KEY_NULL)
            keys[i] = key_from_real(decimal_to_double((Decimal){keys[i], -decimals[i]}));
    return (Encoding){STORE_REAL, 0, NULL};
}

Column *cells_finish(CellStage *stage, Unit unit, Job *job) {
    Encoding encoding = unit_encoding(unit);
    if (unit == UNIT_TEXT)
        encoding.dict = stage->dict;
    else if (!unit_is_time(unit))
        encoding = unify_scales(stage);
    Column *column = column_from_keys(encoding, stage->keys, stage->count, job);
    stage->count = 0;
    return column;
}

void cells_free(CellStage *stage) {
    budget_free(stage->keys);
    budget_free(stage->decimals);
    budget_free(stage->recent);
    dict_release(stage->dict);
}
