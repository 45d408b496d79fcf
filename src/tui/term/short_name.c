#include "tui/term/short_name.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/demangle.h"
#include "tui/term/draw.h"

enum { PEERS_SEARCHED = 4096, PEERS_COMPARED = 64, ARGUMENTS_COMPARED = 256, LEAST_STEM = 4 };

#define BETWEEN_ARGUMENTS "<,> "

/* Steps to the next argument, however deeply it is nested. Empty after the last; `end` is the last '>'. */
static Slice next_argument(const char **at, const char *end) {
    *at += strspn(*at, BETWEEN_ARGUMENTS);
    Slice argument = {*at, *at < end ? strcspn(*at, "<,>") : 0};
    *at += argument.length;
    return argument;
}

/* Marks the arguments of `name` that `peer`, an instance of the same template, does not share. */
static void mark_differences(const char *name, const char *peer, bool *differs) {
    const char *name_end = strrchr(name, '>'), *peer_end = strrchr(peer, '>');
    for (size_t i = 0; peer_end && i < ARGUMENTS_COMPARED && name < name_end; i++) {
        Slice own = next_argument(&name, name_end), other = next_argument(&peer, peer_end);
        differs[i] |= own.length != other.length || memcmp(own.bytes, other.bytes, own.length) != 0;
    }
}

/* NULL when no peer differs in an argument. */
static char *keep_differences(const char *name, const Dict *peers) {
    size_t stem = strcspn(name, "<"), compared = 0, kept = 0;
    const char *end = strrchr(name + stem, '>'), *at = name + stem;
    bool differs[ARGUMENTS_COMPARED] = {0};
    for (size_t code = 0;
         end && code < MIN(dict_size(peers), (size_t)PEERS_SEARCHED) && compared < PEERS_COMPARED; code++) {
        const char *peer = demangled(dict_text(peers, (int64_t)code).bytes);
        if (strncmp(peer, name, stem + 1) == 0) {
            mark_differences(name + stem, peer + stem, differs);
            compared++;
        }
    }
    Buffer arguments = {0};
    for (size_t i = 0; end && i < ARGUMENTS_COMPARED; i++) {
        Slice argument = next_argument(&at, end);
        if (argument.length == 0 || (!differs[i] && i > 0 && !differs[i - 1]))
            continue;
        Slice shown = differs[i] ? argument : slice_of(glyph(GLYPH_ELLIPSIS));
        buffer_separate(&arguments, ",");
        buffer_add_bytes(&arguments, shown.bytes, shown.length);
        kept += differs[i];
    }
    char *text = kept > 0 ? mem_format("%.*s<%s%s", (int)stem, name, buffer_text(&arguments), end) : NULL;
    buffer_free(&arguments);
    return text;
}

static char *compact(const char *name) {
    char *text = bare_function(name), *out = text;
    bool in_number = false, in_word = false;
    for (const char *at = text; *at; at++) {
        bool is_word = isalnum((unsigned char)*at) || *at == '_';
        in_number = is_word && (in_word ? in_number : is_digit(*at));
        in_word = is_word;
        if (!(in_number && strchr("ul", *at)) && !(*at == ' ' && out > text && strchr(",>", out[-1])))
            *out++ = *at;
    }
    *out = '\0';
    return text;
}

char *short_name(const char *mangled, const Dict *peers, int width) {
    const char *name = demangled(mangled);
    if (draw_width(name) <= width)
        return mem_text(name);
    char *text = compact(name),
         *differences = draw_width(text) > width ? keep_differences(name, peers) : NULL;
    if (differences)
        mem_replace(&text, compact(differences));
    free(differences);
    Slice stem = {text, strcspn(text, "<")};
    int left = width - draw_width(text + stem.length);
    if (draw_width(text) > width && left >= LEAST_STEM && text[stem.length]) {
        Slice head = text_head(stem, (size_t)left - 1);
        mem_replace(
            &text, mem_format("%.*s%s%s", (int)head.length, text, glyph(GLYPH_ELLIPSIS), text + stem.length));
    }
    return text;
}
