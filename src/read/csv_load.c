#include "opscope/read/csv_load.h"

#include <stdlib.h>
#include <string.h>

#include "opscope/base/debug.h"
#include "opscope/base/parallel.h"
#include "opscope/read/csv_faults.h"
#include "opscope/table/concat.h"

/* A chunk and what is converted from it stay within a core's own cache. */
enum { DEFAULT_CHUNK_SIZE = 512 << 10, SAMPLE_CHUNK_SIZE = 16 << 10, SAMPLE_CHUNKS = 16 };

typedef struct {
    const CsvLoad *load;
    CsvChunk *chunks;
    size_t count;
    CsvWorker workers[JOB_MAX_THREADS];
    Job *job;
} Loader;

static void plan_chunks(Loader *loader, size_t file_number) {
    const CsvLoad *load = loader->load;
    const CsvFile *file = &load->files[file_number];
    uint64_t end = file->input.size, begin = file->data_offset;
    uint64_t size = load->sample       ? SAMPLE_CHUNK_SIZE
                    : load->chunk_size ? load->chunk_size
                                       : DEFAULT_CHUNK_SIZE;
    uint64_t step = size;
    if (load->sample && end - begin > size * SAMPLE_CHUNKS)
        step = (end - begin - size) / (SAMPLE_CHUNKS - 1);
    do {
        CsvChunk chunk = {file_number, begin, MIN(begin + size, end),
                          .first = begin == file->data_offset ? begin : CSV_UNKNOWN_OFFSET};
        ARRAY_APPEND(loader->chunks, loader->count, chunk);
        job_expect(loader->job, chunk.limit - begin);
        begin += step;
    } while (begin < end);
}

static bool read_chunk(void *context, size_t item, size_t worker) {
    Loader *loader = context;
    CsvChunk *chunk = &loader->chunks[item];
    bool read = csv_chunk_read(chunk, loader->load, &loader->workers[worker], loader->job);
    job_advance(loader->job, chunk->limit - chunk->begin);
    return read;
}

/* Checks each guessed start against the end of the chunk before, and drops the chunks that own no record. */
static bool verify_chunks(Loader *loader) {
    const CsvLoad *load = loader->load;
    size_t kept = 0;
    uint64_t expected = 0;
    for (size_t i = 0; i < loader->count; i++) {
        CsvChunk chunk = loader->chunks[i];
        bool is_first = chunk.begin == load->files[chunk.file].data_offset;
        if (!is_first && !load->sample && (chunk.first != expected || expected >= chunk.limit)) {
            csv_chunk_clear(&chunk, load);
            chunk.first = expected;
            if (expected < chunk.limit && !job_stopped(loader->job))
                csv_chunk_read(&chunk, load, &loader->workers[0], loader->job);
        }
        if (!chunk.columns)
            continue;
        expected = chunk.row_faults[ROW_TOO_LARGE].count > 0 ? CSV_UNKNOWN_OFFSET : chunk.next;
        loader->chunks[kept++] = chunk;
    }
    loader->count = kept;
    return !job_stopped(loader->job);
}

/* An unknown column is read as numbers until a cell shows that it is text. */
static bool turned_out_text(const Loader *loader, size_t request) {
    for (size_t i = 0; loader->load->requests[request].unit == UNIT_MEASURE && i < loader->count; i++) {
        const Fault *faults = loader->chunks[i].cell_faults[request].kinds;
        if (faults[CELL_NOT_A_NUMBER].count > 0 || faults[CELL_AMBIGUOUS].count > 0)
            return true;
    }
    return false;
}

static bool report_faults(const Loader *loader) {
    const CsvLoad *load = loader->load;
    for (size_t first = 0, end = 0; !load->sample && first < loader->count; first = end) {
        while (end < loader->count && loader->chunks[end].file == loader->chunks[first].file)
            end++;
        if (!csv_report_rows(load, loader->chunks + first, end - first, loader->job))
            return false;
        for (size_t i = 0; i < load->request_count; i++)
            if (!csv_report_cells(load, i, loader->chunks + first, end - first, loader->job))
                return false;
    }
    return true;
}

typedef struct {
    Buffer decoded;
    uint64_t repaired;
} TextCleaner;

static bool clean_text(void *context, Slice raw, Buffer *out) {
    TextCleaner *cleaner = context;
    buffer_truncate(&cleaner->decoded, 0);
    csv_decode_cell(raw, &cleaner->decoded);
    Slice text = {buffer_text(&cleaner->decoded), cleaner->decoded.length};
    if (text.length == 0)
        return false;
    if (text.length >= 2 && text.bytes[0] == '"' &&
        memchr(text.bytes + 1, '"', text.length - 1) == text.bytes + text.length - 1)
        text = (Slice){text.bytes + 1, text.length - 2};
    cleaner->repaired += text_add_valid(out, text);
    return !slice_is_any_case(text, "N/A");
}

static bool join_column(void *context, size_t request, size_t worker) {
    (void)worker;
    const Loader *loader = context;
    Column **parts = mem_alloc(loader->count, sizeof *parts);
    for (size_t i = 0; i < loader->count; i++) {
        parts[i] = loader->chunks[i].columns[request];
        loader->chunks[i].columns[request] = NULL;
    }
    TextCleaner cleaner = {0};
    TextMap map = {clean_text, &cleaner};
    Column *joined = loader->load->requests[request].column =
        column_concat(parts, loader->count, &map, loader->job);
    if (cleaner.repaired > 0)
        notices_add(loader->job->notices,
                    (Notice){.severity = SEVERITY_WARNING, .file = loader->load->files[0].input.path},
                    "some text is not UTF-8: its bad bytes are shown as " TEXT_REPLACEMENT);
    for (size_t i = 0; i < loader->count; i++)
        column_release(parts[i]);
    buffer_free(&cleaner.decoded);
    free(parts);
    return joined != NULL;
}

static void free_workers(Loader *loader) {
    for (size_t i = 0; i < JOB_MAX_THREADS; i++)
        csv_worker_free(&loader->workers[i], loader->load);
}

static void free_chunks(Loader *loader) {
    for (size_t i = 0; i < loader->count; i++)
        csv_chunk_clear(&loader->chunks[i], loader->load);
    free(loader->chunks);
    loader->chunks = NULL;
    loader->count = 0;
}

static bool read_chunks(Loader *loader) {
    const CsvLoad *load = loader->load;
    for (bool again = true; again;) {
        free_chunks(loader);
        for (size_t file = 0; file < load->file_count; file++)
            plan_chunks(loader, file);
        bool read = parallel_run(loader->count, read_chunk, loader, loader->job) && verify_chunks(loader);
        free_workers(loader);
        if (!read)
            return false;
        again = false;
        for (size_t i = 0; i < load->request_count; i++) {
            if (turned_out_text(loader, i)) {
                load->requests[i].unit = UNIT_TEXT;
                again = true;
            }
        }
    }
    return true;
}

bool csv_load(const CsvLoad *load, Job *job) {
    double started = clock_ms();
    Loader loader = {.load = load, .job = job};
    bool loaded = read_chunks(&loader) && report_faults(&loader) &&
                  parallel_run(load->request_count, join_column, &loader, job);
    free_chunks(&loader);
    if (loaded)
        debug_log("%s %zu columns of %zu rows from %s%s in %.1f ms", load->sample ? "sampled" : "read",
                  load->request_count, load->requests[0].column->rows, load->files[0].input.path,
                  load->file_count > 1 ? " and its other parts" : "", clock_ms() - started);
    return loaded;
}
