/* UTF-8 text: comparing, measuring, and making it safe to show. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/buffer.h"
#include "base/slice.h"

#define TEXT_REPLACEMENT "\xEF\xBF\xBD"
enum { TEXT_INVALID = -1 };

/* Either may be NULL. */
bool text_equal(const char *a, const char *b);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` is one of the space-separated `words`. */
bool text_among(const char *word, const char *words);
/* Edits that turn one into the other, ignoring ASCII case. */
size_t text_distance(const char *a, const char *b);
/* "" for one, "s" otherwise. */
const char *text_plural(uint64_t count);

/* Steps over one character of a non-empty slice, or over one byte that starts none (TEXT_INVALID). */
int32_t text_next(Slice *rest);
/* TEXT_INVALID, control characters, and those that reorder the rest of a line. */
bool text_is_control(int32_t code);
/* Moves the printable ASCII at the start of `rest` to `out`. False when nothing else is left. */
bool text_move_ascii(Buffer *out, Slice *rest);
/* Adds the text with each invalid byte and NUL replaced. Returns whether there was one. */
bool text_add_valid(Buffer *out, Slice text);
/* Adds the text so that a terminal only prints it: line breaks and tabs become spaces, and
 * other control characters and invalid bytes a replacement. `ascii` replaces all but ASCII. */
void text_add_printable(Buffer *out, const char *text, bool ascii);
/* Adds the text as one word of a POSIX shell. */
void text_add_shell_word(Buffer *out, const char *text);

/* Terminal cells taken by printable text. */
size_t text_width(Slice text);
/* The longest start, or end, of printable text that fits in `cells`. */
Slice text_head(Slice text, size_t cells);
Slice text_tail(Slice text, size_t cells);
/* Adds the lines of printable text broken at `cells`, after a space or separator where there is one. */
void text_wrap(Strings *lines, const char *text, size_t cells);

/* Inline, so that the length of a literal costs nothing. */
static inline bool text_starts_with(const char *text, const char *prefix) {
    return (*text == *prefix || !*prefix) && strncmp(text, prefix, strlen(prefix)) == 0;
}
