#include "analyse/diff/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "analyse/kernels/derivation.h"
#include "base/budget.h"
#include "query/filter.h"
#include "table/id_map.h"

void ledger_init(Ledger *ledger, const Diff *diff, Job *job) {
    *ledger = (Ledger){diff, dict_new(), dict_new(), .job = job};
}

void ledger_free(Ledger *ledger) {
    dict_release(ledger->texts);
    dict_release(ledger->keys);
    budget_free(ledger->entries);
}

static int64_t sum_of(int64_t a, int64_t b) {
    if (a == KEY_NULL || b == KEY_NULL)
        return MAX(a, b);
    return key_between(-a, b);
}

static int64_t least_of(int64_t a, int64_t b) {
    return a == KEY_NULL || b == KEY_NULL ? MAX(a, b) : MIN(a, b);
}

static Rate rate_of_both(Rate a, Rate b) {
    return (Rate){a.weighted + b.weighted, a.time + b.time};
}

static int64_t code_of(Ledger *ledger, const char *text) {
    return text ? dict_intern(ledger->texts, slice_of(text), ledger->job) : KEY_NULL;
}

/* The place of the entry of those texts, which is made if need be; NO_INDEX when the job fails. */
static uint32_t find_entry(Ledger *ledger, const char *const keys[LEDGER_KEYS]) {
    LedgerEntry fresh = {{code_of(ledger, keys[0]), code_of(ledger, keys[1])},
                         KEY_NULL,
                         {NO_FIGURES, NO_FIGURES},
                         {false, false},
                         0};
    int64_t at = dict_intern(ledger->keys, (Slice){(const char *)fresh.keys, sizeof fresh.keys}, ledger->job);
    if (job_stopped(ledger->job) || !BUDGET_RESERVE(ledger->entries, ledger->count + 1, ledger->job))
        return NO_INDEX;
    if ((size_t)at == ledger->count)
        ledger->entries[ledger->count++] = fresh;
    return (uint32_t)at;
}

static void add_figures(LedgerEntry *entry, DiffSideId side, Figures figures) {
    const Figures *held = &entry->figures[side];
    entry->figures[side] = (Figures){sum_of(held->count, figures.count),
                                     sum_of(held->time, figures.time),
                                     least_of(held->min_time, figures.min_time),
                                     MAX(held->max_time, figures.max_time),
                                     sum_of(held->host_self, figures.host_self),
                                     sum_of(held->device_total, figures.device_total),
                                     sum_of(held->idle_before, figures.idle_before),
                                     rate_of_both(held->tflops, figures.tflops),
                                     rate_of_both(held->mfu, figures.mfu)};
    entry->found[side] = true;
}

LedgerEntry *ledger_add(Ledger *ledger, DiffSideId side, const char *const keys[LEDGER_KEYS],
                        Figures figures) {
    uint32_t at = find_entry(ledger, keys);
    if (at == NO_INDEX)
        return NULL;
    add_figures(&ledger->entries[at], side, figures);
    return &ledger->entries[at];
}

void ledger_set_filter(Ledger *ledger, LedgerEntry *entry, const char *filter) {
    entry->filter = code_of(ledger, filter);
}

const char *ledger_text(const Ledger *ledger, int64_t code) {
    return code == KEY_NULL ? NULL : dict_text(ledger->texts, code).bytes;
}

static const char *const TALLY_FIGURES[] = {"count",       "time",         "min_time",    "max_time",
                                            "host_self",   "device_total", "idle_before", "tflops",
                                            "tflops_time", "mfu",          "mfu_time"};

static int64_t key_if_any(const Column *column, size_t row) {
    return column ? column_key(column, row) : KEY_NULL;
}

static Rate tally_rate(const Column *means, const Column *times, size_t row) {
    double value = cell_value(means, row), weight = (double)key_if_any(times, row);
    return value >= 0 && weight > 0 ? (Rate){value * weight, weight} : (Rate){0, 0};
}

/* `columns` are those of TALLY_FIGURES. */
static Figures tally_figures(const Column *const *columns, size_t row) {
    return (Figures){key_if_any(columns[0], row),
                     key_if_any(columns[1], row),
                     key_if_any(columns[2], row),
                     key_if_any(columns[3], row),
                     key_if_any(columns[4], row),
                     key_if_any(columns[5], row),
                     key_if_any(columns[6], row),
                     tally_rate(columns[7], columns[8], row),
                     tally_rate(columns[9], columns[10], row)};
}

/* The first key of a row, without the ledger's prefix. */
static const char *first_key(const Ledger *ledger, const Frame *frame, const char *column, size_t row) {
    const char *text = frame_text(frame, column, row);
    return text && ledger->prefix && text_starts_with(text, ledger->prefix) ? text + strlen(ledger->prefix)
                                                                            : text;
}

static char *filter_for_either(const char *column, const char *prefix, const char *text) {
    Buffer filter = {0};
    char *prefixed = mem_format("%s%s", prefix, text);
    buffer_format(&filter, "%s in (", column);
    filter_add_value(&filter, text);
    buffer_add(&filter, ", ");
    filter_add_value(&filter, prefixed);
    buffer_add(&filter, ")");
    free(prefixed);
    return buffer_take(&filter);
}

static char *filter_for_row(const Ledger *ledger, const Frame *frame, size_t row,
                            const char *const keys[LEDGER_KEYS], const char *within) {
    Strings parts = {0};
    const char *first = first_key(ledger, frame, keys[0], row);
    for (size_t i = 0; i < LEDGER_KEYS && keys[i]; i++)
        strings_adopt(&parts,
                      i == 0 && first && ledger->prefix
                          ? filter_for_either(keys[0], ledger->prefix, first)
                          : filter_for_cell(frame, (size_t)schema_find(&frame->table->schema, keys[i]), row));
    if (within)
        strings_add(&parts, within);
    char *filter = filter_join(&parts);
    strings_free(&parts);
    return filter;
}

static uint32_t entry_of_row(Ledger *ledger, const Frame *frame, size_t row,
                             const char *const keys[LEDGER_KEYS], const char *within) {
    const char *const texts[LEDGER_KEYS] = {first_key(ledger, frame, keys[0], row),
                                            keys[1] ? frame_text(frame, keys[1], row) : NULL};
    uint32_t at = find_entry(ledger, texts);
    if (at != NO_INDEX && ledger->diff->with_filters && ledger->entries[at].filter == KEY_NULL) {
        char *filter = filter_for_row(ledger, frame, row, keys, within);
        ledger_set_filter(ledger, &ledger->entries[at], filter);
        free(filter);
    }
    return at;
}

/* A tally has a row for each step of each key, so the entry of a key is looked for once. */
void ledger_add_tally(Ledger *ledger, DiffSideId side, const TallyRows *tally,
                      const char *const keys[LEDGER_KEYS], const char *within) {
    const Frame *frame = &tally->frame;
    const Column *figures[COUNT_OF(TALLY_FIGURES)], *first = frame_column(frame, keys[0]),
                                                    *second = keys[1] ? frame_column(frame, keys[1]) : NULL;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        figures[i] = frame_column(frame, TALLY_FIGURES[i]);
    IdMap entries = {0};
    for (size_t i = 0; i < tally->rows.count; i++) {
        size_t row = rows_at(&tally->rows, i);
        int64_t codes = (int64_t)((uint64_t)MAX(key_if_any(second, row), -1) << 32 ^
                                  (uint32_t)MAX(key_if_any(first, row), -1));
        uint32_t at = id_map_get(&entries, codes);
        if (at == NO_INDEX)
            at = id_map_offer(&entries, codes, entry_of_row(ledger, frame, row, keys, within), ledger->job);
        if (at == NO_INDEX)
            break;
        add_figures(&ledger->entries[at], side, tally_figures(figures, row));
    }
    id_map_free(&entries);
}
