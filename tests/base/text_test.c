/* Measuring and wrapping text, and keeping it inert wherever it is written. */
#include "support.h"

#include <locale.h>
#include <string.h>

#include "query/output.h"

static void need_utf8_locale(void) {
    if (!setlocale(LC_CTYPE, "C.UTF-8") && !setlocale(LC_CTYPE, "en_US.UTF-8"))
        skip();
}

static bool is_valid(Slice text) {
    Buffer ignored = {0};
    bool replaced = text_add_valid(&ignored, text);
    buffer_free(&ignored);
    return !replaced;
}

TEST(width_counts_terminal_cells) {
    need_utf8_locale();
    assert_int_equal(text_width(slice_of("Add矩阵")), 7);
    assert_int_equal(text_width(slice_of("e\xCC\x81")), 1);
    assert_true(slice_is(text_head(slice_of("a矩阵"), 4), "a矩"));
    assert_true(slice_is(text_head(slice_of("矩"), 1), ""));
    assert_true(slice_is(text_head(slice_of("e\xCC\x81x"), 1), "e\xCC\x81"));
    assert_true(slice_is(text_tail(slice_of("矩阵a"), 4), "阵a"));
    assert_true(slice_is(text_tail(slice_of("e\xCC\x81x"), 1), "x"));
}

static void expect_wrapped(const char *text, size_t cells, const char *expected) {
    Strings lines = {0};
    text_wrap(&lines, text, cells);
    expect_text(strings_join(&lines, "|"), expected);
    strings_free(&lines);
}

TEST(lines_break_after_spaces_and_separators) {
    need_utf8_locale();
    expect_wrapped("", 5, "");
    expect_wrapped("one two three", 7, "one two|three");
    expect_wrapped("32,9216;4096,9216", 10, "32,9216;|4096,9216");
    expect_wrapped("abcdefgh", 3, "abc|def|gh");
    expect_wrapped("矩阵", 0, "矩|阵");
}

static void add_without_spaces(Buffer *out, const char *text) {
    for (; *text; text++)
        buffer_add_bytes(out, text, *text != ' ');
}

TEST(wrapped_lines_fit_and_lose_only_spaces) {
    static const char *const PIECES[] = {"a", "MatMul", " ", "  ", ";", "/", "矩", "e\xCC\x81", "🚀"};
    need_utf8_locale();
    FOR_EACH_CASE(2000) {
        Buffer text = {0}, before = {0}, after = {0};
        for (size_t count = random_below(30); count > 0; count--)
            buffer_add(&text, RANDOM_ITEM(PIECES));
        size_t cells = 2 + random_below(20);
        Strings lines = {0};
        text_wrap(&lines, buffer_text(&text), cells);
        for (size_t i = 0; i < lines.count; i++) {
            Slice line = slice_of(lines.items[i]);
            CHECK(is_valid(line) && text_width(line) <= cells, "'%s' in %zu cells", line.bytes, cells);
            add_without_spaces(&after, line.bytes);
        }
        add_without_spaces(&before, buffer_text(&text));
        expect_text(buffer_take(&after), buffer_text(&before));
        strings_free(&lines);
        buffer_free(&before);
        buffer_free(&text);
    }
}

TEST(malformed_utf8_is_recognised) {
    static const char *const INVALID[] = {
        "\x80",     "\xC0\xAF",         "\xE0\x80\xAF",        "\xED\xA0\x80",
        "\xE7\x9F", "\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(INVALID); i++)
        CHECK(!is_valid(slice_of(INVALID[i])), "sequence %zu is taken", i);
    assert_false(is_valid((Slice){"a\0b", 3}));
    assert_true(is_valid(slice_of("\x7F\xC2\x80\xED\x9F\xBF\xF4\x8F\xBF\xBF")));
}

TEST(each_format_keeps_text_inert) {
    static const struct {
        OutputFormat format;
        const char *text, *written;
    } CASES[] = {
        {FORMAT_TABLE, "a\tb\n矩", "a b 矩"},
        {FORMAT_TABLE, "\x1B[2J\xC2\x9B\xFF", TEXT_REPLACEMENT "[2J" TEXT_REPLACEMENT TEXT_REPLACEMENT},
        {FORMAT_CSV, "矩阵", "矩阵"},
        {FORMAT_CSV, "", "\"\""},
        {FORMAT_CSV, "a,\"b\"\n", "\"a,\"\"b\"\"\n\""},
        {FORMAT_CSV, "=1+1", "'=1+1"},
        {FORMAT_CSV, "\x1B", TEXT_REPLACEMENT},
        {FORMAT_JSON, "\"\\\n\x1B\xFF矩", "\"\\\"\\\\\\n\\u001b\\ufffd矩\""},
        {FORMAT_MARKDOWN, "a|b\n<i>*", "a\\|b \\<i\\>\\*"},
        {FORMAT_MARKDOWN, "_mat__mul_", "\\_mat__mul\\_"},
        {FORMAT_HTML, "<a b='c'>&\"\n\xFF矩", "&#60;a b=&#39;c&#39;&#62;&#38;&#34; &#65533;&#30697;"},
        {FORMAT_MARKDOWN, "[a](x://y)", "\\[a\\](x\\://y)"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer out = {0};
        output_add_text(&out, CASES[i].text, CASES[i].format);
        expect_text(buffer_take(&out), CASES[i].written);
    }
}

TEST(no_bytes_become_control_characters) {
    FOR_EACH_CASE(2000) {
        char text[12] = {0};
        for (size_t at = 0; at + 1 < sizeof text; at++)
            text[at] = (char)(1 + random_below(255));
        for (OutputFormat format = 0; format < FORMAT_COUNT; format++) {
            Buffer out = {0};
            output_add_text(&out, text, format);
            for (Slice rest = slice_of(buffer_text(&out)); rest.length > 0;) {
                int32_t code = text_next(&rest);
                CHECK(code >= 0xA0 || (code >= ' ' && code < 0x7F) ||
                          (format == FORMAT_CSV && code > 0 && strchr("\t\r\n", code)),
                      "%s lets %d through", format_name(format), code);
            }
            buffer_free(&out);
        }
    }
}

TEST(ascii_and_shell_words_are_safe) {
    Buffer out = {0};
    text_add_printable(&out, "a矩\a", true);
    expect_text(buffer_take(&out), "a??");
    text_add_shell_word(&out, "run/rank0");
    expect_text(buffer_take(&out), "run/rank0");
    text_add_shell_word(&out, "it's $x");
    expect_text(buffer_take(&out), "'it'\\''s $x'");
    text_add_shell_word(&out, "");
    expect_text(buffer_take(&out), "''");
}

TEST(a_word_is_among_others_only_whole) {
    assert_true(text_among("op", "op_name op"));
    assert_true(text_among("op_name", "op op_name step"));
    assert_false(text_among("op", "op_name top"));
    assert_false(text_among("op_name", "op name op_"));
    assert_false(text_among("op name", "op name"));
    assert_false(text_among("", "op "));
    assert_false(text_among(NULL, "op"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(a_word_is_among_others_only_whole),
        RUN(width_counts_terminal_cells),
        RUN(lines_break_after_spaces_and_separators),
        RUN(wrapped_lines_fit_and_lose_only_spaces),
        RUN(malformed_utf8_is_recognised),
        RUN(each_format_keeps_text_inert),
        RUN(no_bytes_become_control_characters),
        RUN(ascii_and_shell_words_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
