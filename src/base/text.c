#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/ascii_run.h"

bool text_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_among(const char *word, const char *words) {
    while (word && words && *words) {
        const char *rest = word;
        for (; *rest && *rest == *words && *rest != ' '; rest++)
            words++;
        if (!*rest && (!*words || *words == ' '))
            return true;
        while (*words && *words++ != ' ')
            continue;
    }
    return false;
}

size_t text_distance(const char *a, const char *b) {
    size_t width = strlen(b), *row = mem_alloc(width + 1, sizeof *row);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t insert = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(replace, insert);
        }
    }
    size_t distance = row[width];
    free(row);
    return distance;
}

const char *text_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* Not mbrtowc: profiles are UTF-8 whatever the locale, and a host may have no UTF-8 locale at all. */
int32_t text_next(Slice *rest) {
    static const int32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)rest->bytes;
    int32_t code = bytes[0];
    size_t length = 1;
    if (code >= 0x80) {
        length = code >= 0xF0 ? 4 : code >= 0xE0 ? 3 : 2;
        bool valid = code >= 0xC2 && code <= 0xF4 && length <= rest->length;
        code &= 0x7F >> length;
        for (size_t i = 1; valid && i < length; i++) {
            valid = (bytes[i] & 0xC0) == 0x80;
            code = code << 6 | (bytes[i] & 0x3F);
        }
        if (!valid || code < SMALLEST[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
            code = TEXT_INVALID;
            length = 1;
        }
    }
    rest->bytes += length;
    rest->length -= length;
    return code;
}

bool text_move_ascii(Buffer *out, Slice *rest) {
    size_t length = ascii_run(*rest);
    buffer_add_bytes(out, rest->bytes, length);
    if (length > 0)
        *rest = (Slice){rest->bytes + length, rest->length - length};
    return rest->length > 0;
}

bool text_add_valid(Buffer *out, Slice text) {
    bool replaced = false;
    while (text_move_ascii(out, &text)) {
        const char *at = text.bytes;
        bool valid = text_next(&text) > 0;
        buffer_add_bytes(out, valid ? at : TEXT_REPLACEMENT,
                         valid ? (size_t)(text.bytes - at) : strlen(TEXT_REPLACEMENT));
        replaced |= !valid;
    }
    return replaced;
}

bool text_is_control(int32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_add_printable(Buffer *out, const char *text, bool ascii) {
    for (Slice rest = slice_of(text); text_move_ascii(out, &rest);) {
        const char *at = rest.bytes;
        int32_t code = text_next(&rest);
        if (code == '\n' || code == '\r' || code == '\t')
            buffer_add_char(out, ' ');
        else if (text_is_control(code) || (ascii && code > 0x7F))
            buffer_add(out, ascii ? "?" : TEXT_REPLACEMENT);
        else
            buffer_add_bytes(out, at, (size_t)(rest.bytes - at));
    }
}

void text_add_shell_word(Buffer *out, const char *text) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    if (*text && text[strspn(text, PLAIN)] == '\0') {
        buffer_add(out, text);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add(out, "'\\'");
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, '\'');
}

static size_t next_width(Slice *rest) {
    int32_t code = text_next(rest);
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(Slice text) {
    size_t width = 0;
    while (text.length > 0)
        width += next_width(&text);
    return width;
}

Slice text_head(Slice text, size_t cells) {
    Slice head = {text.bytes, 0};
    for (size_t width = 0; text.length > 0 && (width += next_width(&text)) <= cells;)
        head.length = (size_t)(text.bytes - head.bytes);
    return head;
}

Slice text_tail(Slice text, size_t cells) {
    size_t width = text_width(text);
    bool cut = width > cells;
    while (width > cells)
        width -= next_width(&text);
    /* Combining marks go with the character that they were on. */
    for (Slice rest = text; cut && rest.length > 0 && next_width(&rest) == 0;)
        text = rest;
    return text;
}

void text_wrap(Strings *lines, const char *text, size_t cells) {
    Slice rest = slice_of(text);
    do {
        size_t length = text_head(rest, MAX(cells, 2)).length;
        if (length < rest.length && rest.bytes[length] != ' ') {
            size_t at = length;
            while (at > length / 2 && !strchr(" ;/", rest.bytes[at - 1]))
                at--;
            length = at > length / 2 ? at : length;
        }
        strings_adopt(lines, mem_text_part(rest.bytes, length));
        length += strspn(rest.bytes + length, " ");
        rest = (Slice){rest.bytes + length, rest.length - length};
    } while (rest.length > 0);
}
