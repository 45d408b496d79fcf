#include "read/csv_chunk.h"

#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "read/csv_scan.h"

/* Read past the chunk's limit, so that its last record is usually there already. */
enum { OVERHANG = 8 << 10, MAX_GUESSES = 256 };

typedef struct {
    CsvChunk *chunk;
    const CsvLoad *load;
    const CsvFile *file;
    CsvWorker *worker;
    CsvScan *scan;
    size_t header_length;
    CsvBatch batch;
    Job *job;
} Reader;

static CsvRecord scan_at(const Reader *reader, size_t at, uint32_t *ends, size_t wanted) {
    const Window *window = &reader->worker->window;
    return reader->scan(window->bytes + at, window->length - at, reader->file->separator, ends, wanted);
}

/* The first line in the chunk that reads as a whole record. The window starts one byte before it. */
static uint64_t guess_first(const Reader *reader) {
    const Window *window = &reader->worker->window;
    size_t at = 0, limit = (size_t)(reader->chunk->limit - window->offset);
    for (size_t guess = 0; guess < MAX_GUESSES; guess++) {
        const char *feed = memchr(window->bytes + at, '\n', limit - 1 - at);
        if (!feed)
            break;
        at = (size_t)(feed - window->bytes) + 1;
        CsvRecord record = scan_at(reader, at, NULL, 0);
        if (record.cells == reader->file->titles.count && !record.in_quotes)
            return window->offset + at;
    }
    return CSV_UNKNOWN_OFFSET;
}

static bool convert_batch(Reader *reader) {
    CsvChunk *chunk = reader->chunk;
    reader->batch.text = reader->worker->window.bytes;
    for (size_t i = 0; i < reader->load->request_count; i++) {
        const CsvRequest *request = &reader->load->requests[i];
        CsvSource source = request->sources[chunk->file];
        if (source.cell < 0)
            continue;
        CellPlan plan = {request->unit, (size_t)source.cell, source.exponent,
                         chunk->notations ? chunk->notations[source.cell] : NOTATION_PLAIN};
        if (reader->load->pass != CSV_CONVERT)
            chunk->cell_faults[i].marks |=
                cells_survey(&reader->batch, plan.cell, reader->load->pass == CSV_GLANCE);
        else if (!cells_convert(&reader->worker->stages[i], &reader->batch, plan, &chunk->cell_faults[i],
                                reader->job))
            return false;
    }
    chunk->rows += reader->batch.count;
    reader->batch.count = 0;
    return true;
}

static bool repeats_header(const Reader *reader, Slice text) {
    enum { MARK_AND_LINE_END = 5 };
    if (text.length - reader->header_length > MARK_AND_LINE_END)
        return false;
    size_t mark = text_starts_with(text.bytes, CSV_BYTE_ORDER_MARK) ? strlen(CSV_BYTE_ORDER_MARK) : 0;
    return slice_is(slice_trim((Slice){text.bytes + mark, text.length - mark}), reader->file->header);
}

/* Whether the record is a row. One that should be and is not becomes a fault. */
static bool admit(const Reader *reader, CsvRecord record, const char *bytes) {
    Slice text = {bytes, record.length};
    size_t width = reader->file->titles.count;
    bool starts_with_digit = is_digit(*bytes);
    if (!starts_with_digit &&
        (csv_record_is_blank(text, reader->file->separator) || repeats_header(reader, text)))
        return false;
    if (record.cells == width && !record.in_quotes)
        return true;
    RowFault kind = record.in_quotes       ? ROW_UNCLOSED
                    : record.cells > width ? ROW_LONG
                    : record.terminated    ? ROW_SHORT
                                           : ROW_CUT;
    fault_record(&reader->chunk->row_faults[kind], reader->chunk->lines,
                 slice_of(number_format_count(record.cells).text));
    return false;
}

/* Whether the next row is converted. */
static bool is_chosen(CsvChunk *chunk) {
    if (!chunk->only)
        return true;
    bool chosen = *chunk->only == chunk->first_row++;
    chunk->only += chosen;
    return chosen;
}

static bool read_records(Reader *reader) {
    CsvChunk *chunk = reader->chunk;
    CsvBatch *batch = &reader->batch;
    Window *window = &reader->worker->window;
    size_t at = (size_t)(chunk->first - window->offset), limit = (size_t)(chunk->limit - window->offset);
    while (at < limit && !(chunk->only && chunk->only == chunk->only_end)) {
        CsvRecord record =
            scan_at(reader, at, reader->worker->ends + batch->count * batch->stride, batch->stride);
        if (record.length > INPUT_RECORD_LIMIT) {
            fault_record(&chunk->row_faults[ROW_TOO_LARGE], chunk->lines, slice_of(""));
            break;
        }
        if (!record.terminated && !window_ends_file(window, &reader->file->input)) {
            if (!window_extend(window, &reader->file->input, (size_t)record.length + OVERHANG, reader->job))
                return false;
            continue;
        }
        if (admit(reader, record, window->bytes + at) && is_chosen(chunk)) {
            batch->starts[batch->count] = (uint32_t)at;
            batch->lines[batch->count++] = (uint32_t)chunk->lines;
        }
        chunk->lines += record.line_feeds;
        at += record.length;
        if (batch->count == CSV_BATCH && !convert_batch(reader))
            return false;
    }
    chunk->next = window->offset + at;
    return convert_batch(reader);
}

static bool pack_columns(const Reader *reader) {
    CsvChunk *chunk = reader->chunk;
    for (size_t i = 0; i < reader->load->request_count; i++) {
        const CsvRequest *request = &reader->load->requests[i];
        chunk->columns[i] =
            request->sources[chunk->file].cell >= 0
                ? cells_finish(&reader->worker->stages[i], request->unit, reader->job)
                : column_constant(unit_encoding(request->unit), KEY_NULL, chunk->rows, reader->job);
        if (!chunk->columns[i])
            return false;
    }
    return true;
}

bool csv_chunk_read(CsvChunk *chunk, const CsvLoad *load, CsvWorker *worker, Job *job) {
    size_t scanner_count;
    const CsvFile *file = &load->files[chunk->file];
    Reader reader = {chunk,     load, file, worker, csv_scanners(&scanner_count)->scan, strlen(file->header),
                     .job = job};
    for (size_t i = 0; i < load->request_count; i++)
        reader.batch.stride =
            MAX(reader.batch.stride, (size_t)(load->requests[i].sources[chunk->file].cell + 1));
    if (!worker->stages)
        worker->stages = mem_alloc(load->request_count, sizeof *worker->stages);

    bool guessing = chunk->first == CSV_UNKNOWN_OFFSET;
    uint64_t from = guessing ? chunk->begin - 1 : chunk->first;
    if (!BUDGET_RESERVE(worker->ends, CSV_BATCH * reader.batch.stride + CSV_SCAN_SLACK, job) ||
        !window_read(&worker->window, &file->input, from, (size_t)(chunk->limit - from) + OVERHANG, job))
        return false;
    reader.batch.ends = worker->ends;
    if (guessing && (chunk->first = guess_first(&reader)) == CSV_UNKNOWN_OFFSET)
        return true;
    chunk->columns = mem_alloc(load->request_count, sizeof *chunk->columns);
    chunk->cell_faults = mem_alloc(load->request_count, sizeof *chunk->cell_faults);
    return read_records(&reader) && (load->pass != CSV_CONVERT || pack_columns(&reader));
}

void csv_chunk_clear(CsvChunk *chunk, const CsvLoad *load) {
    for (size_t i = 0; chunk->columns && i < load->request_count; i++) {
        column_release(chunk->columns[i]);
        for (size_t kind = 0; kind < CELL_FAULT_KINDS; kind++)
            free(chunk->cell_faults[i].kinds[kind].example);
    }
    for (size_t kind = 0; kind < ROW_FAULT_KINDS; kind++)
        free(chunk->row_faults[kind].example);
    free(chunk->columns);
    free(chunk->cell_faults);
    *chunk =
        (CsvChunk){chunk->file, chunk->begin, chunk->limit, chunk->notations, .first = CSV_UNKNOWN_OFFSET};
}

void csv_worker_free(CsvWorker *worker, const CsvLoad *load) {
    for (size_t i = 0; worker->stages && i < load->request_count; i++)
        cells_free(&worker->stages[i]);
    free(worker->stages);
    budget_free(worker->ends);
    window_free(&worker->window);
    *worker = (CsvWorker){0};
}
