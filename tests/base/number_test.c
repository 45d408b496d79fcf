/* Numbers from text and back, at their edges. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

#include "table/cell.h"

static Decimal parsed(const char *text) {
    Decimal number;
    CHECK(decimal_parse(text, strlen(text), &number), "%s is refused", text);
    return number;
}

TEST(scanning_stops_where_the_number_ends) {
    static const struct {
        const char *text;
        size_t used;
    } CASES[] = {{"", 0},    {"-", 0},    {".", 0},   {"e5", 0},    {" 1", 0}, {"--1", 0},
                 {"nan", 0}, {"1.", 2},   {"+.5", 3}, {"1.2.3", 3}, {"1e", 1}, {"1e+", 1},
                 {"1,5", 1}, {"0x10", 1}, {"5us", 1}, {"1E-3s", 4}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Decimal number;
        size_t length = strlen(CASES[i].text);
        CHECK(decimal_scan(CASES[i].text, length, &number) == CASES[i].used, "in '%s'", CASES[i].text);
        assert_int_equal(decimal_parse(CASES[i].text, length, &number),
                         length > 0 && CASES[i].used == length);
    }
}

TEST(scaling_rounds_in_the_direction_asked) {
    static const struct {
        const char *text;
        int64_t by_rounding[3]; /* nearest, down, up */
    } CASES[] = {
        {"1736408883704643.212", {1736408883704643212, 1736408883704643212, 1736408883704643212}},
        {"0.0005", {1, 0, 1}},
        {"-0.0005", {-1, -1, 0}},
        {"0.00049999999999999999999999999999999999999999", {0, 0, 1}},
        {"1e-9999999999", {0, 0, 1}},
        {"0e9999999999", {0, 0, 0}},
        {"-0", {0, 0, 0}},
        {"0000000000000000000000000000000000000000001.6E+2", {160000, 160000, 160000}},
        {"1000000000000000000000000000000000000000000e-42", {1000, 1000, 1000}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        for (Rounding rounding = ROUND_NEAREST; rounding <= ROUND_UP; rounding++) {
            int64_t ns;
            CHECK(decimal_scale(parsed(CASES[i].text), 3, rounding, &ns) &&
                      ns == CASES[i].by_rounding[rounding],
                  "%s with rounding %d", CASES[i].text, (int)rounding);
        }
    }
}

TEST(numbers_past_the_limit_are_refused) {
    int64_t value;
    assert_true(number_parse_integer("-4611686018427387903", &value) && value == 1 - NUMBER_LIMIT);
    assert_false(number_parse_integer("4611686018427387904", &value));
    assert_false(number_parse_integer("1.0", &value) || number_parse_integer("1e3", &value));
    assert_false(decimal_scale(parsed("-1e9999"), 0, ROUND_NEAREST, &value));
    assert_int_equal(value, -NUMBER_LIMIT);
}

TEST(doubles_are_those_of_strtod) {
    FOR_EACH_CASE(5000) {
        Buffer text = {0};
        Wide digits = random_below(UINT64_MAX >> random_below(63));
        digits *= random_one_in(4) ? (Wide)random_below(UINT64_C(1) << 55) : 1;
        add_decimal(&text, random_one_in(2) ? digits : -digits, (int)random_below(25));
        if (random_one_in(3))
            buffer_format(&text, "e%d", (int)random_below(500) - 250);
        double value = decimal_to_double(parsed(text.data));
        CHECK(value == strtod(text.data, NULL), "%s gives %.17g", text.data, value);
        CHECK(strtod(number_format_real(value).text, NULL) == value, "%s does not read back", text.data);
        assert_true(key_to_real(key_from_real(value)) == value);
        buffer_free(&text);
    }
}

TEST(formatted_numbers_read_back) {
    FOR_EACH_CASE(5000) {
        int64_t scaled = (int64_t)random_below((uint64_t)NUMBER_LIMIT >> random_below(62)), read;
        scaled = random_one_in(2) ? scaled : -scaled;
        int decimals = (int)random_below(NUMBER_MAX_DECIMALS + 1);
        Buffer expected = {0};
        add_decimal(&expected, scaled, decimals);
        expect_text(buffer_take(&expected), number_format(scaled, decimals, decimals, false).text);
        assert_true(decimal_scale(parsed(number_format(scaled, decimals, -1, false).text), decimals, ROUND_UP,
                                  &read));
        assert_int_equal(read, scaled);
    }
}

TEST(formatting_rounds_pads_and_groups) {
    assert_string_equal(number_format(999950, 3, 1, true).text, "1,000.0");
    assert_string_equal(number_format(-49, 3, 1, true).text, "0.0");
    assert_string_equal(number_format(-50, 3, 1, true).text, "-0.1");
    assert_string_equal(number_format(-123456, 0, 2, true).text, "-123,456.00");
    assert_string_equal(number_format(1500, 3, -1, false).text, "1.5");
    assert_string_equal(number_format(0, 6, -1, false).text, "0");
    assert_string_equal(number_format(INT64_MIN, 0, 0, true).text, "-9,223,372,036,854,775,808");
    assert_string_equal(number_format_real(0.1).text, "0.1");
    assert_string_equal(number_format_count(1000).text, "1,000");
}

TEST(times_and_sizes_choose_their_unit) {
    assert_string_equal(number_format_time(921500).text, "921.5 us");
    assert_string_equal(number_format_time(-136600000).text, "-136.6 ms");
    assert_string_equal(number_format_time(12300000000).text, "12.3 s");
    assert_string_equal(number_format_size(1023).text, "1,023 bytes");
    assert_string_equal(number_format_size(1024).text, "1 KiB");
    assert_string_equal(number_format_size((size_t)3 << 29).text, "1.5 GiB");
    assert_string_equal(number_format_size(-(3 << 19)).text, "-1.5 MiB");
    assert_string_equal(number_format_size(SIZE_MAX).text, "16 EiB");
}

TEST(sizes_are_read_in_powers_of_1024) {
    static const char *const REFUSED[] = {"", "M", "-1", "1X", "1MBs", "max", "4194304T"};
    size_t bytes;
    assert_true(number_parse_size("4096", &bytes) && bytes == 4096);
    assert_true(number_parse_size("1.5GB", &bytes) && bytes == (size_t)3 << 29);
    assert_true(number_parse_size("2 kB", &bytes) && bytes == 2048);
    assert_true(number_parse_size("512MiB", &bytes) && bytes == (size_t)512 << 20);
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        CHECK(!number_parse_size(REFUSED[i], &bytes), "'%s' is taken", REFUSED[i]);
}

TEST(division_rounds_halves_away_from_zero) {
    static const int CASES[][3] = {{5, 2, 3}, {-5, 2, -3}, {5, -2, -3}, {-5, -2, 3}, {4, 3, 1}, {0, -3, 0}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(number_divide(CASES[i][0], CASES[i][1]), CASES[i][2]);
}

TEST(cells_are_written_by_unit_and_style) {
    static const struct {
        Unit unit;
        unsigned flags;
        const char *by_style[3];
    } CASES[] = {
        {UNIT_DURATION, COLUMN_COARSE, {"1234.560", "1,234.560", "1,234.6"}},
        {UNIT_TIMESTAMP, 0, {"1234.560", "1234.560", "1234.560"}},
        {UNIT_ID, 0, {"1234560", "1234560", "1234560"}},
        {UNIT_COUNT, 0, {"1234560", "1,234,560", "1,234,560"}},
        {UNIT_PERCENT, COLUMN_COARSE, {"1.23456", "1.235", "1.2"}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ColumnSpec spec = {.unit = CASES[i].unit, .flags = CASES[i].flags};
        Column *column = column_from_keys(unit_encoding(spec.unit), (int64_t[]){1234560, KEY_NULL}, 2, JOB);
        NumberText scratch;
        for (CellStyle style = CELL_PLAIN; style <= CELL_SCREEN; style++) {
            assert_string_equal(cell_text(&spec, column, 0, style, &scratch), CASES[i].by_style[style]);
            assert_null(cell_text(&spec, column, 1, style, &scratch));
        }
        column_release(column);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(scanning_stops_where_the_number_ends),  RUN(scaling_rounds_in_the_direction_asked),
        RUN(numbers_past_the_limit_are_refused),    RUN(doubles_are_those_of_strtod),
        RUN(formatted_numbers_read_back),           RUN(formatting_rounds_pads_and_groups),
        RUN(times_and_sizes_choose_their_unit),     RUN(sizes_are_read_in_powers_of_1024),
        RUN(division_rounds_halves_away_from_zero), RUN(cells_are_written_by_unit_and_style),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
