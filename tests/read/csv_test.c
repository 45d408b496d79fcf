/* csv_load gives back the table that was written, however the files are cut into chunks. */
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "read/csv_load.h"

enum { MAX_FILES = 3, MAX_REQUESTS = 16 };

typedef struct {
    CsvFile files[MAX_FILES];
    CsvRequest requests[MAX_REQUESTS];
    CsvSource sources[MAX_REQUESTS][MAX_FILES];
    CsvLoad load;
} Reading;

static bool has_id(const Strings *titles, const void *context) {
    (void)context;
    return titles->count > 1 && strings_contain(titles, "id");
}

static bool add_file(Reading *reading, const char *content) {
    static const char *const NAMES[MAX_FILES] = {"0.csv", "1.csv", "2.csv"};
    static const CsvHeader HEADER = {has_id, "an id", NULL};
    size_t file = reading->load.file_count++;
    reading->load.files = reading->files;
    return csv_open(&reading->files[file], scratch_file(NAMES[file], slice_of(content)), &HEADER, JOB);
}

static void request(Reading *reading, const char *title, Unit unit) {
    size_t at = reading->load.request_count++;
    for (size_t file = 0; file < reading->load.file_count; file++)
        reading->sources[at][file] = (CsvSource){strings_find(&reading->files[file].titles, title), 0};
    for (size_t file = 0; file < reading->load.file_count; file++)
        if (reading->sources[at][file].cell >= 0)
            reading->files[file].numeric[reading->sources[at][file].cell] =
                unit != UNIT_TEXT && unit != UNIT_MEASURE;
    reading->requests[at] = (CsvRequest){unit, reading->sources[at], NULL};
    reading->load.requests = reading->requests;
}

static void release_columns(Reading *reading) {
    for (size_t i = 0; i < reading->load.request_count; i++) {
        column_release(reading->requests[i].column);
        reading->requests[i].column = NULL;
    }
}

static void reading_free(Reading *reading) {
    release_columns(reading);
    for (size_t file = 0; file < reading->load.file_count; file++)
        csv_close(&reading->files[file]);
    *reading = (Reading){0};
}

/* Random files. */

typedef struct {
    uint64_t count, first_line;
} Tally;

typedef struct {
    Buffer text;
    const char *separator, *line_end;
    Tally short_rows, long_rows;
} Draft;

static void add_quoted(Buffer *out, const char *text, bool twice) {
    buffer_add(out, twice ? "\"\"\"" : "\"");
    for (; *text; text++)
        buffer_add_bytes(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_add(out, twice ? "\"\"\"" : "\"");
}

/* A quote inside a cell is left stray where that is possible. */
static void add_text(Draft *draft, const char *text) {
    bool twice = !*text || *text == ' ' || (!strchr(text, '"') && random_one_in(8));
    if (twice || *text == '"' || strstr(text, draft->separator) || strchr(text, '\n') || random_one_in(4))
        add_quoted(&draft->text, text, twice);
    else
        buffer_add(&draft->text, text);
}

static void add_cell(Draft *draft, const ModelColumn *column, size_t row) {
    const ModelCell *cell = &column->cells[row];
    if (!cell->present) {
        buffer_add(&draft->text, random_one_in(2) ? "N/A" : "");
    } else if (column->encoding.storage == STORE_TEXT) {
        add_text(draft, cell->text);
    } else if (column->encoding.storage == STORE_REAL) {
        buffer_format(&draft->text, "%.17g", cell->real);
    } else {
        const char *quote = random_one_in(20) ? "\"" : "";
        buffer_add(&draft->text, quote);
        add_decimal(&draft->text, cell->scaled, column->encoding.decimals);
        buffer_add(&draft->text, column->spec.unit == UNIT_TIMESTAMP ? "\t" : "");
        buffer_add(&draft->text, quote);
    }
}

static void add_misfit(Draft *draft, Tally *tally, size_t cells) {
    if (tally->count++ == 0) {
        tally->first_line = 1;
        for (size_t at = 0; at < draft->text.length; at++)
            tally->first_line += draft->text.data[at] == '\n' ||
                                 (draft->text.data[at] == '\r' && draft->text.data[at + 1] != '\n');
    }
    buffer_add(&draft->text, random_one_in(2) ? "1" : "\"x\ny\"");
    buffer_repeat(&draft->text, draft->separator, cells - 1);
    buffer_add(&draft->text, draft->line_end);
}

/* Writes rows `first` to `end` - 1 with the columns rotated, among lines that are no rows. */
static Draft write_file(const Model *model, size_t first, size_t end) {
    static const char *const SEPARATORS[] = {",", ",", ";", "|"};
    static const char *const LINE_ENDS[] = {"\n", "\r\n", "\r"};
    Draft draft = {.separator = RANDOM_ITEM(SEPARATORS)};
    draft.line_end = RANDOM_ITEM(LINE_ENDS);
    size_t width = model->width, turn = random_below(width);
    Buffer header = {0};
    for (size_t i = 0; i < width; i++)
        buffer_format(&header, "%s%s", model->columns[(i + turn) % width].spec.name,
                      i + 1 < width ? draft.separator : draft.line_end);
    buffer_add(&draft.text, random_one_in(4) ? CSV_BYTE_ORDER_MARK : "");
    buffer_add(&draft.text, random_one_in(4) ? "A title\n\n" : "");
    buffer_add(&draft.text, header.data);
    for (size_t row = first; row < end; row++) {
        if (random_one_in(15))
            add_misfit(&draft, &draft.short_rows, 1 + random_below(width - 1));
        if (random_one_in(30))
            add_misfit(&draft, &draft.long_rows, width + 1);
        if (random_one_in(20))
            buffer_add(&draft.text, random_one_in(2) ? draft.line_end : header.data);
        for (size_t i = 0; i < width; i++) {
            buffer_add(&draft.text, i > 0 ? draft.separator : "");
            add_cell(&draft, &model->columns[(i + turn) % width], row);
        }
        buffer_add(&draft.text, row + 1 < end || random_one_in(2) ? draft.line_end : "");
    }
    buffer_free(&header);
    return draft;
}

/* Returns how many notices that accounts for. */
static size_t expect_tally(Notices *notices, const CsvFile *file, const char *start, Tally expected) {
    size_t count;
    Notice *list = notices_list(notices, &count), found = {0};
    for (size_t i = 0; i < count; i++)
        if (text_equal(list[i].file, file->input.path) && text_starts_with(list[i].message, start))
            found = list[i];
    free(list);
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.line, expected.first_line);
    return expected.count > 0;
}

static Model model_with_ids(void) {
    Model model = model_random();
    ModelCell *ids = model_add(&model, (ColumnSpec){.name = "id", .unit = UNIT_ID}, (Encoding){0});
    for (size_t row = 0; row < model.rows; row++)
        ids[row] = (ModelCell){true, .scaled = (int64_t)row};
    return model;
}

TEST(random_files_load_as_written) {
    static const size_t CHUNK_SIZES[] = {1, 7, 63, 64, 65, 257, 1001, 4099, 0};
    FOR_EACH_CASE(150) {
        Model model = model_with_ids();
        Reading reading = {.load.chunk_size = RANDOM_ITEM(CHUNK_SIZES) * (1 + model.rows / 50)};
        Draft drafts[MAX_FILES];
        size_t files = 1 + random_below(MAX_FILES), chosen[MAX_REQUESTS], expected_notices = 0;
        for (size_t file = 0, first = 0, end; file < files; file++, first = end) {
            end = file + 1 < files ? first + random_below(model.rows - first + 1) : model.rows;
            drafts[file] = write_file(&model, first, end);
            SUCCEEDS(add_file(&reading, drafts[file].text.data));
            buffer_free(&drafts[file].text);
        }
        size_t count = 0;
        for (size_t i = 0; i < model.width; i++) {
            const ModelColumn *column = &model.columns[i];
            if (random_one_in(3) && i + 1 < model.width)
                continue;
            chosen[count++] = i;
            request(&reading, column->spec.name,
                    column->encoding.storage == STORE_TEXT ? UNIT_TEXT : column->spec.unit);
        }
        Job job;
        job_init(&job, notices_new());
        parallel_set_threads(1 + random_below(4));
        CHECK(csv_load(&reading.load, &job), "%s", job.message);
        assert_int_equal(job.done, job.total);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(reading.requests[i].column->rows, model.rows);
            for (size_t row = 0; row < model.rows; row++)
                expect_cell(reading.requests[i].column, row, &model.columns[chosen[i]], row);
        }
        for (size_t file = 0; file < files; file++)
            expected_notices +=
                expect_tally(job.notices, &reading.files[file], "short row", drafts[file].short_rows) +
                expect_tally(job.notices, &reading.files[file], "long row", drafts[file].long_rows);
        assert_int_equal(notices_count(job.notices, SEVERITY_INFO), expected_notices);
        notices_free(job.notices);
        reading_free(&reading);
        model_free(&model);
    }
}

/* Files written by hand. Each has the columns `id` and `x`. */

static Reading *open_x(Reading *reading, const char *content, Unit unit) {
    *reading = (Reading){0};
    SUCCEEDS(add_file(reading, content));
    request(reading, "x", unit);
    return reading;
}

/* Loads the first request. `expected` has its cells between bars, with ? for null. */
static void expect_loaded(Reading *reading, const char *expected) {
    SUCCEEDS(csv_load(&reading->load, JOB));
    const Column *column = reading->requests[0].column;
    Buffer cells = {0};
    for (size_t row = 0; row < column->rows; row++) {
        int64_t key = column_key(column, row);
        buffer_format(&cells, "%s%s", row > 0 ? "|" : "",
                      key == KEY_NULL          ? "?"
                      : column_is_text(column) ? column_text(column, row)
                                               : column_number_text(column, key).text);
    }
    expect_text(buffer_take(&cells), expected);
    release_columns(reading);
}

/* Also with a chunk for each byte. */
static void expect_x(const char *content, Unit unit, const char *expected) {
    for (size_t chunk_size = 0; chunk_size <= 1; chunk_size++) {
        Reading reading;
        open_x(&reading, content, unit)->load.chunk_size = chunk_size;
        expect_loaded(&reading, expected);
        reading_free(&reading);
    }
}

static void expect_refusal(const char *content, ErrorKind kind, const char *part) {
    Reading reading = {0};
    if (add_file(&reading, content))
        request(&reading, "x", UNIT_DURATION);
    FAILS(!job_stopped(JOB) && csv_load(&reading.load, JOB), kind, part);
    reading_free(&reading);
}

TEST(numbers_keep_every_digit) {
    expect_x("id,x\n1,1736408883704643.212\t\n2,0.0005\n3,-1.5e2\n4, 7 \n", UNIT_DURATION,
             "1736408883704643.212|0.001|-150|7");
    expect_x("id,x\n1,50.0\n2,4611686018427387903\n", UNIT_ID, "50|4611686018427387903");
    expect_x("id,x\n1,12.5%\n2,0.5\n3,NaN\n4,-\n", UNIT_RATIO, "0.125|0.5|?|?");
    expect_x("id,x\n1,1e30\n2,0.25\n3,\n", UNIT_MEASURE, "1e+30|0.25|?");
    assert_int_equal(notices_count(JOB->notices, SEVERITY_INFO), 0);
}

TEST(a_cell_that_is_no_number_is_null_with_a_notice) {
    expect_x("id,x\n1,5\n2,soon\n3,18446744073709551615\n", UNIT_COUNT, "5|?|?");
    Notice notice = notice_with("x holds \"soon\", which is not a number");
    assert_int_equal(notice.line, 3);
    assert_int_equal(notice.count, 2);
}

TEST(an_unknown_column_is_text_if_any_cell_is) {
    expect_x("id,x\n1,007\n2,1.50\n3,fast\n", UNIT_MEASURE, "007|1.50|fast");
    expect_x("id,x\n1,0.000\n2,9223372036854775.81\n", UNIT_MEASURE, "0|9223372036854775.81");
}

TEST(a_columns_notation_follows_from_any_of_its_cells) {
    expect_x("id;x\n1;1,234\n2;1,234.5\n3;-12,345,678\n", UNIT_DURATION, "1234|1234.5|-12345678");
    expect_x("id;x\n1;1.234\n2;1,234\n3;1.234,5\n", UNIT_DURATION, "1234|1.234|1234.5");
    expect_x("id;x\n1;1,234\n2;0,234\n", UNIT_COUNT, "1.234|0.234");
    expect_x("id,x\n1,\"1 234,5\"\n2,1\u202F234\u202F567\n3,\"1,5E-2\"\n", UNIT_COUNT,
             "1234.5|1234567|0.015");
    expect_x("id,x\n1,1'234.5\n2,1\u00A0000\n", UNIT_COUNT, "1234.5|1000");
    expect_x("id;x\n1;12,5 %\n2;0,5\n", UNIT_RATIO, "0.125|0.5");
    expect_x("id;x\n1;1.736.408.883.704.643,212\n", UNIT_TIMESTAMP, "1736408883704643.212");
    assert_int_equal(notices_count(JOB->notices, SEVERITY_INFO), 0);
}

TEST(an_unknown_column_of_lists_is_text) {
    expect_x("id;x\n1;32,4096\n2;8\n", UNIT_MEASURE, "32,4096|8");
    expect_x("id;x\n1;32,128,256\n2;32 128\n", UNIT_MEASURE, "32,128,256|32 128");
    expect_x("id;x\n1;10.100.200.250\n", UNIT_MEASURE, "10.100.200.250");
    expect_x("id;x\n1;1,234.5\n2;2,000\n", UNIT_MEASURE, "1234.5|2000");
}

TEST(rounded_timestamps_are_all_dropped) {
    expect_x("id,x\n1,1736408883704643\n2,1.73641E+15\n", UNIT_TIMESTAMP, "?|?");
    assert_int_equal(notice_with("rounded by a spreadsheet (1.73641E+15)").line, 3);
}

TEST(invalid_text_is_replaced_with_a_notice) {
    expect_x("id,x\n1,a\xFFz\n", UNIT_TEXT, "a" TEXT_REPLACEMENT "z");
    assert_int_equal(notice_with("not UTF-8").count, 1);
}

TEST(only_text_quoted_twice_loses_both_pairs) {
    expect_x("id,x\n1,\"\"\"2,3\"\"\"\n2,\"\"\"a\"\" or \"\"b\"\"\"\n", UNIT_TEXT, "2,3|\"a\" or \"b\"");
}

TEST(texts_that_differ_in_one_byte_or_their_length_stay_apart) {
    FOR_EACH_CASE(30) {
        char texts[6][32] = {{0}};
        size_t length = 1 + case_number;
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            memset(texts[i], 'a', length + (i == 0));
            texts[i][i == 1 ? length - 1 : random_below(length)] = i == 0 || i == 2 ? 'a' : 'b';
        }
        Buffer content = {0}, expected = {0};
        buffer_add(&content, "id,x\n");
        for (size_t row = 0; row < 400; row++) {
            const char *text = RANDOM_ITEM(texts);
            buffer_format(&content, "%zu,%s\n", row, text);
            buffer_separate(&expected, "|");
            buffer_add(&expected, text);
        }
        expect_x(content.data, UNIT_TEXT, expected.data);
        buffer_free(&content);
        buffer_free(&expected);
    }
}

TEST(only_the_header_itself_is_skipped_as_a_repeat) {
    expect_x("id,x\n1,a\nid,x\r\n\xEF\xBB\xBFid,x\nvalid,xy\n", UNIT_TEXT, "a|xy");
}

TEST(lines_may_end_in_a_bare_carriage_return) {
    expect_x("id,x\r1,a\r\r2,\"b\rc\"\r3,\"d\ne\"\r4,\"f\r\ng\"\r", UNIT_TEXT, "a|b\nc|d\ne|f\r\ng");
    expect_x("id,x\r1,a\r2,b\n", UNIT_TEXT, "a|b");
    expect_x("A 15\" title\nid,x\r1,a\r2,b", UNIT_TEXT, "a|b");
    expect_x("id,\"wrapped\ntitle\",x\r1,,a\r", UNIT_TEXT, "a");
    assert_int_equal(notices_count(JOB->notices, SEVERITY_INFO), 0);
    expect_refusal("title\r\rid;x\r1;2\r2;3,500\r", ERROR_INPUT, "0.csv:5: x holds \"3,500\"");
}

TEST(other_files_keep_the_carriage_returns_in_their_cells) {
    expect_x("id,x\n1,\"a\rb\"\n", UNIT_TEXT, "a\rb");
    expect_x("id,x\r\n1,\"a\rb\"\r\n", UNIT_TEXT, "a\rb");
    expect_x("id,x\r\r\n1,\"a\rb\"\r\r\n", UNIT_TEXT, "a\rb");
    expect_x("id, \"a \"\"wrapped\"\"\rtitle\",x\n1,,\"a\rb\"\n", UNIT_TEXT, "a\rb");
}

TEST(a_window_may_end_between_a_carriage_return_and_its_line_feed) {
    static const char TEXT[] = "a\r\r\nb\r";
    Input input;
    SUCCEEDS(input_open(&input, scratch_file("0.csv", slice_of(TEXT)), JOB));
    input.bare_returns = true;
    for (size_t first = 0; first < sizeof TEXT; first++) {
        Window window = {0};
        SUCCEEDS(window_read(&window, &input, 0, first, JOB));
        assert_int_equal(strlen(window.bytes), first);
        SUCCEEDS(window_extend(&window, &input, sizeof TEXT, JOB));
        assert_string_equal(window.bytes, "a\n\r\nb\n");
        window_free(&window);
    }
    input_free(&input);
}

TEST(an_unclosed_quote_ends_the_file) {
    expect_x("id,x\n1,a\n2,\"b\n3,c\n", UNIT_TEXT, "a");
    assert_int_equal(notice_with("never closed").line, 3);
}

TEST(files_may_differ_in_columns_and_time_units) {
    Reading reading = {0};
    SUCCEEDS(add_file(&reading, "id,x\n1,1.5\n") && add_file(&reading, "id,y\n2,9\n") &&
             add_file(&reading, "x\tid\n1500\t3\n"));
    request(&reading, "x", UNIT_DURATION);
    reading.sources[0][0].exponent = 3;
    reading.sources[0][2].exponent = -3;
    expect_loaded(&reading, "1500|?|1.5");
    reading_free(&reading);
}

TEST(unreadable_files_say_why) {
    expect_refusal("", ERROR_INPUT, "0.csv: the file is empty");
    expect_refusal("\xFF\xFEi", ERROR_INPUT, "UTF-16");
    expect_refusal("a,b\n1,2\n", ERROR_INPUT, "no header with an id in its first 30 lines");
    expect_refusal("id,x,y\n1,2\n3,4\n", ERROR_INPUT, "0.csv:2: the header has 3 cells but this row has 2");
    expect_refusal("id;x\n1;2\n2;3,500\n", ERROR_INPUT,
                   "0.csv:3: x holds \"3,500\", and the file does not settle");
}

TEST(the_column_limit_is_exact) {
    for (size_t columns = CSV_COLUMN_LIMIT; columns <= CSV_COLUMN_LIMIT + 1; columns++) {
        Buffer text = {0};
        buffer_add(&text, "id,");
        buffer_repeat(&text, "c,", columns - 2);
        buffer_add(&text, "x\n");
        buffer_repeat(&text, "0,", columns - 1);
        buffer_add(&text, "7\n");
        if (columns == CSV_COLUMN_LIMIT)
            expect_x(text.data, UNIT_COUNT, "7");
        else
            expect_refusal(text.data, ERROR_LIMIT, "over the limit of 2000 columns");
        buffer_free(&text);
    }
}

TEST(a_record_over_the_limit_ends_only_its_file) {
    for (int excess = 0; excess <= 1; excess++) {
        int filler = INPUT_RECORD_LIMIT + excess - (int)strlen("\"\",2\n");
        char *text = mem_format("id,x\n1,1\n\"%*s\",2\n3,3\n", filler, "");
        Reading reading = {0};
        SUCCEEDS(add_file(&reading, text) && add_file(&reading, "id,x\n4,4\n"));
        request(&reading, "x", UNIT_COUNT);
        expect_loaded(&reading, excess ? "1|4" : "1|2|3|4");
        assert_int_equal(notice_with("over the limit of 16 MiB").line, excess ? 3 : 0);
        reading_free(&reading);
        free(text);
    }
}

TEST(a_file_that_changed_asks_for_a_reload) {
    static const char *const LATER[] = {"id,x\n1,2\n3,4\n", "id,x\n", "id,x\n1,9\n"};
    for (size_t i = 0; i < COUNT_OF(LATER); i++) {
        Reading reading;
        expect_loaded(open_x(&reading, "id,x\n1,2\n", UNIT_COUNT), "2");
        /* Either the size or the time differs, never both. */
        const Input *input = &reading.files[0].input;
        struct timespec times[2] = {input->modified, input->modified};
        times[1].tv_sec += strlen(LATER[i]) == input->size ? 2 : 0;
        assert_int_equal(utimensat(AT_FDCWD, scratch_file("0.csv", slice_of(LATER[i])), times, 0), 0);
        FAILS(csv_load(&reading.load, JOB), ERROR_CHANGED,
              "0.csv has changed since it was opened: reload it");
        reading_free(&reading);
    }
}

TEST(a_cancelled_load_reads_nothing) {
    Reading reading;
    open_x(&reading, "id,x\n1,2\n", UNIT_COUNT);
    job_cancel(JOB);
    CHECK(!csv_load(&reading.load, JOB) && JOB->done == 0, "the file was read");
    expect_error(ERROR_CANCELLED, "cancelled");
    reading_free(&reading);
}

TEST(every_budget_loads_or_refuses_without_a_leak) {
    Buffer text = {0};
    buffer_add(&text, "id,x\n");
    for (int row = 0; row < 200; row++)
        buffer_format(&text, "%d.5,\"name\n%d,\n\"\n", row, row);
    Reading reading;
    open_x(&reading, text.data, UNIT_MEASURE)->load.chunk_size = 500;
    request(&reading, "id", UNIT_COUNT);
    parallel_set_threads(1);
    size_t before = budget_used(), limit = before;
    for (budget_set_limit(limit); !csv_load(&reading.load, JOB); budget_set_limit(limit += 48)) {
        expect_error(ERROR_LIMIT, "memory budget");
        release_columns(&reading);
        assert_int_equal(budget_used(), before);
    }
    assert_true(limit > before);
    assert_string_equal(column_text(reading.requests[0].column, 199), "name\n199,");
    reading_free(&reading);
    buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(random_files_load_as_written),
        RUN(numbers_keep_every_digit),
        RUN(a_cell_that_is_no_number_is_null_with_a_notice),
        RUN(an_unknown_column_is_text_if_any_cell_is),
        RUN(a_columns_notation_follows_from_any_of_its_cells),
        RUN(an_unknown_column_of_lists_is_text),
        RUN(rounded_timestamps_are_all_dropped),
        RUN(invalid_text_is_replaced_with_a_notice),
        RUN(only_text_quoted_twice_loses_both_pairs),
        RUN(texts_that_differ_in_one_byte_or_their_length_stay_apart),
        RUN(only_the_header_itself_is_skipped_as_a_repeat),
        RUN(lines_may_end_in_a_bare_carriage_return),
        RUN(other_files_keep_the_carriage_returns_in_their_cells),
        RUN(a_window_may_end_between_a_carriage_return_and_its_line_feed),
        RUN(an_unclosed_quote_ends_the_file),
        RUN(files_may_differ_in_columns_and_time_units),
        RUN(unreadable_files_say_why),
        RUN(the_column_limit_is_exact),
        RUN(a_record_over_the_limit_ends_only_its_file),
        RUN(a_file_that_changed_asks_for_a_reload),
        RUN(a_cancelled_load_reads_nothing),
        RUN(every_budget_loads_or_refuses_without_a_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
