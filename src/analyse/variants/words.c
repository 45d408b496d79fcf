/* The comparison in sentences, for the screen and the report. */

#include "analyse/kernels/derivation.h"
#include "analyse/variants/comparison.h"
#include "base/demangle.h"
#include "query/filter.h"

enum { PIPES_NAMED = 3, LONGEST_NAME = 60 };

/* Counts the rows with that text in the column, and gives the first of them. */
static size_t count_rows(const Frame *variants, const char *column, const char *text, size_t *first) {
    const Column *cells = frame_column(variants, column);
    int64_t code = column_find_text(cells, text);
    size_t count = 0;
    for (size_t row = 0; row < variants->rows; row++)
        if (column_key(cells, row) == code && count++ == 0)
            *first = row;
    return count;
}

/* The rows of a capture follow each other. */
static bool shares_capture(const Frame *variants, size_t row) {
    const Column *captures = frame_column(variants, "capture");
    return (row > 0 && column_key(captures, row - 1) == column_key(captures, row)) ||
           (row + 1 < variants->rows && column_key(captures, row + 1) == column_key(captures, row));
}

char *variant_as_baseline(const Frame *variants, size_t row) {
    Buffer filter = {0};
    buffer_add(&filter, "capture = ");
    filter_add_value(&filter, frame_text(variants, "capture", row));
    if (shares_capture(variants, row)) {
        buffer_add(&filter, " and name = ");
        filter_add_value(&filter, frame_text(variants, "op_name", row));
    }
    return buffer_take(&filter);
}

static void add_label(Buffer *text, const Frame *variants, size_t row) {
    buffer_add(text, frame_text(variants, "capture", row));
    if (!shares_capture(variants, row))
        return;
    const char *name = demangled(frame_text(variants, "op_name", row));
    Slice head = text_head(slice_of(name), LONGEST_NAME);
    buffer_format(text, "'s %.*s%s", (int)head.length, name, name[head.length] ? "..." : "");
}

static NumberText median_text(const Frame *variants, size_t row) {
    return number_format(frame_key(variants, "p50_time", row), TIME_DECIMALS, TIME_DECIMALS, true);
}

static double value_at(const Frame *variants, const char *column, size_t row) {
    return cell_value(frame_column(variants, column), row);
}

static void add_doubts(Buffer *text, const Frame *variants, size_t fastest, size_t pinned) {
    size_t first_close = 0, close = count_rows(variants, "verdict", VERDICT_CLOSE, &first_close);
    if (close > 0) {
        buffer_add(text, " Within the spread of its runs: ");
        add_label(text, variants, first_close);
        buffer_format(text, close > 1 ? " and %s more." : ".", number_format_count(close - 1).text);
    }
    if (frame_key(variants, "count", fastest) == 1)
        buffer_add(text, " It ran once, so noise is unknown.");
    const char *shapes[] = {frame_text(variants, "input_shapes", fastest),
                            frame_text(variants, "input_shapes", pinned)};
    if (shapes[0] && shapes[1] && !text_equal(shapes[0], shapes[1]))
        buffer_add(text, " Its input shapes are not the baseline's.");
}

size_t variants_model_kernels(const Frame *variants) {
    size_t pinned = 0, first = 0;
    if (count_rows(variants, "pinned", "yes", &pinned) == 0)
        return 0;
    size_t kernels = count_rows(variants, "capture", frame_text(variants, "capture", pinned), &first);
    return kernels >= KERNELS_OF_A_MODEL && kernels < variants->rows ? kernels : 0;
}

char *variants_headline(const Frame *variants) {
    size_t pinned = 0, fastest = 0;
    if (count_rows(variants, "pinned", "yes", &pinned) == 0)
        return mem_text("No capture has a compute kernel with a duration.");
    Buffer text = {0};
    size_t kernels = variants_model_kernels(variants);
    if (kernels > 0)
        buffer_format(&text, "The baseline runs %s different kernels: diff compares whole runs. ",
                      number_format_count(kernels).text);
    if (count_rows(variants, "verdict", VERDICT_FASTEST, &fastest) == 0 ||
        isnan(value_at(variants, "speedup", fastest))) {
        buffer_add(&text, "Nothing compares with the baseline, ");
        add_label(&text, variants, pinned);
        buffer_add(&text, ".");
        return buffer_take(&text);
    }
    buffer_add(&text, fastest == pinned ? "Fastest is the baseline, " : "Fastest is ");
    add_label(&text, variants, fastest);
    buffer_format(&text, ": %s us", median_text(variants, fastest).text);
    if (fastest != pinned) {
        buffer_format(&text, ", %.3f times the speed of ", value_at(variants, "speedup", fastest));
        add_label(&text, variants, pinned);
    }
    buffer_add(&text, ".");
    add_doubts(&text, variants, fastest, pinned);
    return buffer_take(&text);
}

#define PIPE_NAME(column, title, others, does) {column, title},

/* `base` is `row` where there is nothing to set beside it. */
static void add_pipes(Buffer *text, const Frame *variants, size_t row, size_t base) {
    static const char *const PIPES[][2] = {VARIANT_PIPES(PIPE_NAME)};
    bool named[VARIANT_PIPE_COUNT] = {0};
    for (size_t i = 0; i < PIPES_NAMED; i++) {
        size_t busiest = 0;
        double most = 0;
        for (size_t pipe = 0; pipe < VARIANT_PIPE_COUNT; pipe++) {
            double ratio = value_at(variants, PIPES[pipe][0], row);
            busiest = !named[pipe] && ratio > most ? pipe : busiest;
            most = !named[pipe] && ratio > most ? ratio : most;
        }
        if (most <= 0)
            return;
        named[busiest] = true;
        buffer_format(text, "%s%s %.2f", i == 0 ? "; busy: " : ", ", PIPES[busiest][1], most);
        double before = value_at(variants, PIPES[busiest][0], base);
        if (base != row && !isnan(before))
            buffer_format(text, " (%s%.2f)", i == 0 ? "was " : "", before);
    }
}

char *variant_caption(const Frame *variants, size_t row) {
    int64_t number = frame_key(variants, "baseline", row), count = frame_key(variants, "count", row);
    size_t base = number == KEY_NULL ? row : (size_t)number - 1;
    Buffer text = {0};
    buffer_format(&text, "%s run%s, ", number_format_count((uint64_t)count).text,
                  text_plural((uint64_t)count));
    buffer_add(&text, number == KEY_NULL ? "not compared" : base == row ? "a baseline" : "against ");
    if (base != row)
        add_label(&text, variants, base);
    add_pipes(&text, variants, row, base);
    return buffer_take(&text);
}
