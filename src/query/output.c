#include "query/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/brief_name.h"
#include "base/parallel.h"
#include "table/cell.h"

enum { HEADER_ROW = -1, MAX_PADDED_WIDTH = 80, LEAST_CUT_WIDTH = 16 };

typedef struct {
    const char *name, *other_name, *extension, *other_extension;
    const char *row_start, *separator, *row_end, *null;
    bool for_people; /* aligned, with units in the header and thousands separators */
} Layout;

static const Layout LAYOUTS[FORMAT_COUNT] = {
    [FORMAT_TABLE] = {"table", "text", ".txt", NULL, "", "  ", "\n", "-", true},
    [FORMAT_CSV] = {"csv", NULL, ".csv", NULL, "", ",", "\n", "", false},
    [FORMAT_JSON] = {"json", NULL, ".json", NULL, "[", ", ", "]", "null", false},
    [FORMAT_MARKDOWN] = {"markdown", "md", ".md", ".markdown", "| ", " | ", " |\n", "-", true},
    [FORMAT_HTML] = {"html", NULL, ".html", ".htm", "<tr>", "", "\n", "-", true},
};

const char *format_name(OutputFormat format) {
    return LAYOUTS[format].name;
}

bool format_parse(const char *name, OutputFormat *format, Job *job) {
    for (OutputFormat candidate = 0; candidate < FORMAT_COUNT; candidate++) {
        if (text_equal(name, LAYOUTS[candidate].name) || text_equal(name, LAYOUTS[candidate].other_name)) {
            *format = candidate;
            return true;
        }
    }
    return job_fail(job, ERROR_USAGE, "\"%s\" is not a format: use table, csv, json, markdown or html", name);
}

OutputFormat format_for_path(const char *path, OutputFormat otherwise) {
    const char *dot = strrchr(path, '.');
    for (OutputFormat format = 0; dot && format < FORMAT_COUNT; format++)
        if (strcasecmp(dot, LAYOUTS[format].extension) == 0 ||
            (LAYOUTS[format].other_extension && strcasecmp(dot, LAYOUTS[format].other_extension) == 0))
            return format;
    return otherwise;
}

typedef struct {
    const Result *result;
    OutputFormat format;
    const Layout *layout;
    size_t *widths; /* by shown column; all 0 when not aligned */
    size_t count;   /* of the shown columns that are written */
    bool cuts;      /* no cell is wider than its column */
    Buffer cell, line;
} Writer;

static bool is_text(const Writer *writer, size_t shown) {
    return column_is_text(writer->result->frame.columns[writer->result->shown[shown]]);
}

/* Leaves the cell's text in writer->cell. */
static void render_cell(Writer *writer, ptrdiff_t position, size_t shown) {
    const Result *result = writer->result;
    const ColumnSpec *spec = frame_spec(&result->frame, result->shown[shown]);
    buffer_truncate(&writer->cell, 0);
    if (position == HEADER_ROW) {
        output_add_text(&writer->cell, spec->name, writer->format);
        if (writer->layout->for_people && unit_symbol(spec->unit))
            buffer_format(&writer->cell, "(%s)", unit_symbol(spec->unit));
        return;
    }
    NumberText scratch;
    const char *text =
        cell_text(spec, result->frame.columns[result->shown[shown]], rows_at(&result->rows, (size_t)position),
                  writer->layout->for_people ? CELL_READABLE : CELL_PLAIN, &scratch);
    if (writer->format == FORMAT_JSON && (spec->flags & (text ? COLUMN_JSON : COLUMN_DASHED)))
        output_add_json_value(&writer->cell, text ? text : "\"-\"");
    else if (text && writer->layout->for_people && is_text(writer, shown) && (spec->flags & COLUMN_SYMBOLS))
        output_add_text(&writer->cell, brief_name(text).text, writer->format);
    else if (text && is_text(writer, shown))
        output_add_text(&writer->cell, text, writer->format);
    else
        buffer_add(&writer->cell, text ? text : writer->layout->null);
}

static size_t cell_width(const Writer *writer) {
    return text_width((Slice){buffer_text(&writer->cell), writer->cell.length});
}

/* One very long cell is left to stick out, instead of pushing every row aside. */
static void measure(Writer *writer, Job *job) {
    for (ptrdiff_t position = HEADER_ROW;
         position < (ptrdiff_t)writer->result->rows.count && !job_stopped(job); position++) {
        for (size_t i = 0; i < writer->result->shown_count; i++) {
            render_cell(writer, position, i);
            size_t width = cell_width(writer);
            writer->widths[i] = MAX(writer->widths[i], MIN(width, (size_t)MAX_PADDED_WIDTH));
        }
    }
}

static void narrow(Writer *writer, size_t cells) {
    for (;;) {
        size_t total = strlen(writer->layout->separator) * (writer->count - 1), *widest = NULL;
        for (size_t i = 0; i < writer->count; i++) {
            total += writer->widths[i];
            if (is_text(writer, i) && writer->widths[i] > (widest ? *widest : LEAST_CUT_WIDTH))
                widest = &writer->widths[i];
        }
        if (total <= cells || (!widest && writer->count == 1))
            return;
        --*(widest ? widest : &writer->count);
    }
}

/* A line of source keeps its end, which has the file's name and the number. */
static void cut_cell(Writer *writer, size_t width, bool keeps_end) {
    if (cell_width(writer) <= width)
        return;
    if (keeps_end) {
        char *end = mem_text(text_tail(slice_of(buffer_text(&writer->cell)), width - strlen("...")).bytes);
        buffer_truncate(&writer->cell, 0);
        buffer_format(&writer->cell, "...%s", end);
        free(end);
        return;
    }
    buffer_truncate(&writer->cell,
                    text_head(slice_of(buffer_text(&writer->cell)), width - strlen("...")).length);
    buffer_add(&writer->cell, "...");
}

static void add_row(Writer *writer, ptrdiff_t position) {
    size_t count = writer->count;
    Buffer *line = &writer->line;
    const Slice separator = slice_of(writer->layout->separator);
    buffer_add(line, writer->layout->row_start);
    for (size_t i = 0; i < count; i++) {
        render_cell(writer, position, i);
        if (writer->cuts)
            cut_cell(writer, writer->widths[i],
                     frame_spec(&writer->result->frame, writer->result->shown[i])->flags & COLUMN_PATH);
        if (writer->format == FORMAT_HTML)
            buffer_format(line, "<t%c%s>", position == HEADER_ROW ? 'h' : 'd',
                          is_text(writer, i) ? " class=t" : "");
        size_t width = writer->widths[i] > 0 ? cell_width(writer) : 0;
        size_t padding = writer->widths[i] - MIN(width, writer->widths[i]);
        bool ends_line = i + 1 == count && writer->format == FORMAT_TABLE;
        if (i > 0)
            buffer_add_bytes(line, separator.bytes, separator.length);
        buffer_repeat(line, " ", is_text(writer, i) ? 0 : padding);
        /* A lone empty field would be a blank line, which readers skip. */
        if (count == 1 && writer->cell.length == 0 && writer->format == FORMAT_CSV)
            buffer_add(line, "\"\"");
        buffer_add_bytes(line, writer->cell.data, writer->cell.length);
        buffer_repeat(line, " ", is_text(writer, i) && !ends_line ? padding : 0);
    }
    buffer_add(line, writer->layout->row_end);
}

static void add_header(Writer *writer) {
    buffer_add(&writer->line, writer->format == FORMAT_JSON ? "{\"col_name\": " : "");
    buffer_add(&writer->line, writer->format == FORMAT_HTML ? "<div class=table><table><thead>" : "");
    add_row(writer, HEADER_ROW);
    buffer_add(&writer->line, writer->format == FORMAT_HTML ? "<tbody>\n" : "");
    buffer_add(&writer->line, writer->format == FORMAT_JSON ? ", \"object\": [" : "");
    if (writer->format != FORMAT_MARKDOWN)
        return;
    for (size_t i = 0; i < writer->result->shown_count; i++) {
        buffer_add(&writer->line, "|");
        buffer_repeat(&writer->line, "-", writer->widths[i] + 1);
        buffer_add(&writer->line, is_text(writer, i) ? "-" : ":");
    }
    buffer_add(&writer->line, "|\n");
}

static void flush_line(Writer *writer, FILE *stream, Job *job) {
    if (!stream)
        return;
    if (fwrite(buffer_text(&writer->line), 1, writer->line.length, stream) != writer->line.length)
        job_set_error(job, ERROR_OUTPUT, "cannot write the result: %s", strerror(errno));
    buffer_truncate(&writer->line, 0);
}

/* Threads each write a block of rows of a wave, and the blocks then go out in order. */
enum { ROWS_IN_BLOCK = 128, WAVE_BLOCKS = 32 };

typedef struct {
    Writer blocks[WAVE_BLOCKS];
    size_t first; /* row */
} Wave;

static bool add_block(void *context, size_t block) {
    Wave *wave = context;
    Writer writer = wave->blocks[block]; /* off its neighbours' cache lines */
    size_t first = wave->first + block * ROWS_IN_BLOCK,
           end = MIN(first + ROWS_IN_BLOCK, writer.result->rows.count);
    for (size_t position = first; position < end; position++) {
        if (writer.format == FORMAT_JSON)
            buffer_add(&writer.line, position > 0 ? ",\n  " : "\n  ");
        add_row(&writer, (ptrdiff_t)position);
    }
    wave->blocks[block] = writer;
    return true;
}

static void add_rows(Writer *writer, FILE *stream, Job *job) {
    Wave wave = {.first = 0};
    for (Writer *block = wave.blocks; block < wave.blocks + WAVE_BLOCKS; block++) {
        *block = *writer;
        block->cell = block->line = (Buffer){0};
    }
    for (size_t rows = writer->result->rows.count; wave.first < rows;
         wave.first += (size_t)WAVE_BLOCKS * ROWS_IN_BLOCK) {
        size_t count = MIN((rows - wave.first - 1) / ROWS_IN_BLOCK + 1, (size_t)WAVE_BLOCKS);
        if (!parallel_run(count, add_block, &wave, job))
            break;
        for (Writer *block = wave.blocks; block < wave.blocks + count && !job_stopped(job); block++) {
            buffer_add_bytes(&writer->line, block->line.data, block->line.length);
            buffer_truncate(&block->line, 0);
            flush_line(writer, stream, job);
        }
    }
    for (Writer *block = wave.blocks; block < wave.blocks + WAVE_BLOCKS; block++) {
        buffer_free(&block->cell);
        buffer_free(&block->line);
    }
}

/* Without a stream, the whole text is returned. Rows do not pass through cJSON, whose numbers are doubles. */
static Buffer write_result(FILE *stream, const Result *result, OutputFormat format, size_t cells, Job *job) {
    Writer writer = {result,
                     format,
                     &LAYOUTS[format],
                     .widths = mem_alloc(result->shown_count, sizeof(size_t)),
                     .count = result->shown_count,
                     .cuts = cells < SIZE_MAX};
    if (writer.layout->for_people && format != FORMAT_HTML)
        measure(&writer, job);
    if (writer.cuts)
        narrow(&writer, cells);
    add_header(&writer);
    add_rows(&writer, stream, job);
    if (format == FORMAT_JSON)
        buffer_format(&writer.line, "%s], \"size\": %zu}%s", result->rows.count > 0 ? "\n" : "", result->size,
                      stream ? "\n" : "");
    buffer_add(&writer.line, format == FORMAT_HTML ? "</table></div>\n" : "");
    flush_line(&writer, stream, job);
    buffer_free(&writer.cell);
    free(writer.widths);
    return writer.line;
}

bool output_result(FILE *stream, const Result *result, OutputFormat format, Job *job) {
    free(write_result(stream, result, format, SIZE_MAX, job).data);
    return !job_stopped(job);
}

char *output_within(const Result *result, OutputFormat format, size_t cells, Job *job) {
    Buffer text = write_result(NULL, result, format, cells, job);
    return buffer_take(&text);
}

cJSON *output_json_table(const Result *result, Job *job) {
    Buffer text = write_result(NULL, result, FORMAT_JSON, SIZE_MAX, job);
    cJSON *table = cJSON_CreateRaw(buffer_text(&text));
    buffer_free(&text);
    return table;
}

void output_json(FILE *stream, cJSON *document) {
    char *printed = cJSON_PrintUnformatted(document);
    Buffer inert = {0};
    output_add_json_value(&inert, printed);
    fprintf(stream, "%s\n", buffer_text(&inert));
    buffer_free(&inert);
    free(printed);
    cJSON_Delete(document);
}
