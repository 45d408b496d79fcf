#include "formats/mindspore/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* No title is fixed, so a header is a line of words: a line of data has a number, and a caption one cell. */
static bool is_header(const Strings *titles, const void *context) {
    (void)context;
    if (titles->count < 2 || !*titles->items[1])
        return false;
    for (size_t i = 0; i < titles->count; i++)
        if (is_digit(titles->items[i][0]))
            return false;
    return true;
}

bool records_open(Records *records, const char *path, Job *job) {
    static const CsvHeader HEADER = {is_header, "the columns' titles", NULL};
    *records = (Records){0};
    return csv_open(&records->file, path, &HEADER, job);
}

static ptrdiff_t find_title(const Records *records, const char *titles, bool (*is)(Slice, const char *)) {
    while (titles && *titles) {
        Slice title = {titles, strcspn(titles, "|")};
        for (size_t i = 0; i < records->file.titles.count; i++)
            if (is(title, records->file.titles.items[i]))
                return (ptrdiff_t)i;
        titles += title.length + (titles[title.length] == '|');
    }
    return -1;
}

/* In any case, and with spaces for underscores. */
static bool is_like(Slice title, const char *written) {
    size_t at = 0;
    while (at < title.length && written[at] &&
           (tolower((unsigned char)written[at]) == tolower((unsigned char)title.bytes[at]) ||
            (written[at] == ' ' && title.bytes[at] == '_')))
        at++;
    return at == title.length && !written[at];
}

/* Case counts first, since one header has both FLOPs and FLOPS. */
ptrdiff_t records_find(const Records *records, const char *titles) {
    ptrdiff_t exact = find_title(records, titles, slice_is);
    return exact >= 0 ? exact : find_title(records, titles, is_like);
}

/* -1 when the file has no such cell, which fails the job if it must have one. */
static ptrdiff_t place_field(const Records *records, const Form *form, size_t at, Job *job) {
    const Field *field = &form->fields[at];
    ptrdiff_t named = records_find(records, field->titles);
    if (named >= 0 || field->cell < 0)
        return named;
    bool usable = (size_t)field->cell < records->file.titles.count;
    for (size_t i = 0; usable && i < form->count; i++)
        usable = records_find(records, form->fields[i].titles) != field->cell;
    if (!usable && field->conversion != IF_PRESENT)
        job_set_error(job, ERROR_INPUT,
                      "%s: the header has no column for %s, which is cell %d of this kind of file",
                      records->file.input.path, form->columns[at].name, field->cell + 1);
    return usable ? field->cell : -1;
}

static bool lacks_its_numbers(const Records *records, size_t row) {
    bool expected = false;
    for (const CsvRequest *cell = records->cells; cell < records->cells + records->count; cell++) {
        if (cell->unit == UNIT_TEXT || column_is_all_null(cell->column))
            continue;
        if (column_key(cell->column, row) != KEY_NULL)
            return false;
        expected = true;
    }
    return expected;
}

/* A spreadsheet's user may have added units under the header, or totals at the end. `labels` is cell 0. */
static bool drop_additions(Records *records, const Column *labels, Job *job) {
    const char *last = records->rows > 1 ? column_text(labels, records->rows - 1) : NULL;
    size_t units = records->rows > 1 && lacks_its_numbers(records, 0);
    size_t totals = last && slice_is_any_case(slice_of(last), "total");
    const char *file = records->file.input.path;
    job_warn_of(job, units, file, "the first row is skipped: it has no number");
    job_warn_of(job, totals, file, "the last row is skipped: it is a total");
    if (units + totals == 0)
        return true;
    Rows kept = {records->rows - units - totals, NULL};
    rows_spell_out(&kept, job);
    for (size_t i = 0; kept.index && i < kept.count; i++)
        kept.index[i] += (uint32_t)units;
    for (size_t i = 0; i < records->count && !job_stopped(job); i++) {
        Column *whole = records->cells[i].column;
        records->cells[i].column = column_gather(whole, &kept, job);
        column_release(whole);
    }
    records->rows = kept.count;
    rows_free(&kept);
    return !job_stopped(job);
}

bool records_load(Records *records, const Form *form, Job *job) {
    enum { MS_EXPONENT = 3 };
    CsvSource *sources = mem_alloc(form->count, sizeof *sources);
    records->cells = mem_alloc(form->count + 1, sizeof *records->cells);
    records->count = form->count;
    for (size_t i = 0; i < form->count; i++) {
        Unit unit = form->columns[i].unit;
        bool exact = unit_is_time(unit) && form->fields[i].conversion == FROM_MS;
        sources[i] = (CsvSource){place_field(records, form, i, job), exact ? MS_EXPONENT : 0};
        /* A count is read with all its decimals, and a word among counts is a fault. */
        records->cells[i] = (CsvRequest){exact || unit == UNIT_TEXT ? unit : UNIT_COUNT, &sources[i], NULL};
        if (sources[i].cell >= 0)
            records->file.numeric[sources[i].cell] = unit != UNIT_TEXT;
    }
    CsvRequest *labels = &records->cells[form->count];
    *labels = (CsvRequest){UNIT_TEXT, &(CsvSource){0}, NULL};
    CsvLoad load = {&records->file, 1, records->cells, form->count + 1, .sample = false};
    bool loaded = !job_stopped(job) && csv_load(&load, job);
    records->rows = loaded ? labels->column->rows : 0;
    loaded = loaded && drop_additions(records, labels->column, job);
    records->rows = loaded ? records->rows : 0;
    column_release(labels->column);
    free(sources);
    return loaded;
}

void records_free(Records *records) {
    for (size_t i = 0; i < records->count; i++)
        column_release(records->cells[i].column);
    free(records->cells);
    csv_close(&records->file);
    *records = (Records){0};
}
