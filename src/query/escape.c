/* Keeps text inert in each output format. */
#include <ctype.h>
#include <string.h>

#include "query/output.h"

/* Moves the printable ASCII up to the first quote or backslash: CSV and JSON leave it as it is. False at the
 * end of `rest`. */
static bool move_plain(Buffer *out, Slice *rest) {
    size_t length = 0;
    while (length < rest->length && (unsigned char)(rest->bytes[length] - ' ') <= '~' - ' ' &&
           rest->bytes[length] != '"' && rest->bytes[length] != '\\')
        length++;
    buffer_add_bytes(out, rest->bytes, length);
    *rest = (Slice){rest->bytes + length, rest->length - length};
    return rest->length > 0;
}

static void add_csv(Buffer *out, const char *text) {
    bool quoted = !*text || strpbrk(text, ",;\"\r\n\t");
    buffer_add(out, quoted ? "\"" : "");
    /* A spreadsheet would run it as a formula. */
    if (*text && strchr("=+-@\t\r", *text))
        buffer_add_char(out, '\'');
    for (Slice rest = slice_of(text); move_plain(out, &rest);) {
        const char *at = rest.bytes;
        int32_t code = text_next(&rest);
        if (code == '"')
            buffer_add(out, "\"\"");
        else if (text_is_control(code) && code != '\n' && code != '\r' && code != '\t')
            buffer_add(out, TEXT_REPLACEMENT);
        else
            buffer_add_bytes(out, at, (size_t)(rest.bytes - at));
    }
    buffer_add(out, quoted ? "\"" : "");
}

static void add_json_content(Buffer *out, const char *text, bool is_string) {
    for (Slice rest = slice_of(text); is_string ? move_plain(out, &rest) : text_move_ascii(out, &rest);) {
        const char *at = rest.bytes;
        int32_t code = text_next(&rest);
        if (is_string && (code == '"' || code == '\\' || code == '\n'))
            buffer_add_bytes(out, (char[]){'\\', (char)(code == '\n' ? 'n' : code)}, 2);
        else if (text_is_control(code) && code != '\n')
            buffer_format(out, "\\u%04x", code == TEXT_INVALID ? 0xFFFD : (unsigned)code);
        else
            buffer_add_bytes(out, at, (size_t)(rest.bytes - at));
    }
}

static void add_json(Buffer *out, const char *text) {
    buffer_add_char(out, '"');
    add_json_content(out, text, true);
    buffer_add_char(out, '"');
}

void output_add_json_value(Buffer *out, const char *json) {
    add_json_content(out, json, false);
}

/* Underscores inside a word, as in most kernel names, start no emphasis and stay readable. */
static bool is_inside_word(const char *text, const char *at) {
    const char *before = at, *after = at + strspn(at, "_");
    while (before > text && before[-1] == '_')
        before--;
    return before > text && isalnum((unsigned char)before[-1]) && isalnum((unsigned char)*after);
}

static void add_markdown(Buffer *out, const char *raw) {
    Buffer printable = {0};
    text_add_printable(&printable, raw, false);
    const char *text = buffer_text(&printable);
    for (const char *at = text; *at; at++) {
        bool starts_link =
            text_starts_with(at, "://") || (*at == '.' && at - text >= 3 && text_starts_with(at - 3, "www"));
        if (strchr("\\`*[]<>|&~#!$@", *at) || starts_link || (*at == '_' && !is_inside_word(text, at)))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
    }
    buffer_free(&printable);
}

/* As ASCII, which reads the same in whatever encoding a browser assumes. */
static void add_html(Buffer *out, const char *raw) {
    Buffer printable = {0};
    text_add_printable(&printable, raw, false);
    for (Slice rest = slice_of(buffer_text(&printable)); rest.length > 0;) {
        int32_t code = text_next(&rest);
        if (code > '~' || strchr("&<>\"'", code))
            buffer_format(out, "&#%d;", (int)code);
        else
            buffer_add_char(out, (char)code);
    }
    buffer_free(&printable);
}

void output_add_text(Buffer *out, const char *text, OutputFormat format) {
    if (format == FORMAT_CSV)
        add_csv(out, text);
    else if (format == FORMAT_JSON)
        add_json(out, text);
    else if (format == FORMAT_MARKDOWN)
        add_markdown(out, text);
    else if (format == FORMAT_HTML)
        add_html(out, text);
    else
        text_add_printable(out, text, false);
}
