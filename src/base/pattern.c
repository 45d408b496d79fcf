#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"

struct Pattern {
    char *source;
    pcre2_code *code;
    pcre2_match_data *match;
    const char *subject; /* of the last match */
};

char *pattern_of_literal(const char *before, const char *text, const char *after) {
    Buffer pattern = {0};
    buffer_add(&pattern, before);
    for (; *text; text++)
        buffer_format(&pattern, "%s%c", strchr("\\^$.|?*+()[]{}", *text) ? "\\" : "", *text);
    buffer_add(&pattern, after);
    return buffer_take(&pattern);
}

bool pattern_has_capital(const char *source) {
    for (; *source; source++) {
        if (*source == '\\' && source[1])
            source++;
        else if (*source >= 'A' && *source <= 'Z')
            return true;
    }
    return false;
}

Pattern *pattern_new(const char *source, unsigned flags, ErrorKind kind, Job *job) {
    uint32_t options = PCRE2_UTF | PCRE2_DUPNAMES;
#ifdef PCRE2_MATCH_INVALID_UTF /* PCRE2 10.34 */
    options |= PCRE2_MATCH_INVALID_UTF;
#endif
    if (flags & PATTERN_WHOLE)
        options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    if (flags & PATTERN_AT_START)
        options |= PCRE2_ANCHORED;
    if ((flags & PATTERN_ANY_CASE) || ((flags & PATTERN_SMART_CASE) && !pattern_has_capital(source)))
        options |= PCRE2_CASELESS;

    int error;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &error, &offset, NULL);
    if (!code && error == PCRE2_ERROR_HEAP_FAILED)
        mem_exhausted();
    if (!code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(error, reason, sizeof reason);
        job_set_error(job, kind, "bad pattern: %s", (const char *)reason);
        job_point_at(job, source, offset);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    Pattern *pattern =
        MEM_NEW(Pattern, mem_text(source), code, pcre2_match_data_create_from_pattern(code, NULL), NULL);
    if (!pattern->match)
        mem_exhausted();
    return pattern;
}

void pattern_free(Pattern *pattern) {
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern->source);
    free(pattern);
}

bool pattern_match(Pattern *pattern, Slice text, Job *job) {
    PCRE2_SPTR subject = (PCRE2_SPTR)text.bytes;
    pattern->subject = text.bytes;
    int found = pcre2_match(pattern->code, subject, text.length, 0, 0, pattern->match, NULL);
    if (found == PCRE2_ERROR_JIT_STACKLIMIT)
        found = pcre2_match(pattern->code, subject, text.length, 0, PCRE2_NO_JIT, pattern->match, NULL);
    if (found == PCRE2_ERROR_NOMEMORY)
        mem_exhausted();
    if (found < 0 && found != PCRE2_ERROR_NOMATCH) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(found, reason, sizeof reason);
        job_set_error(job, ERROR_LIMIT, "pattern %s: %s; simplify it", pattern->source, (const char *)reason);
    }
    return found >= 0;
}

bool pattern_match_name(Pattern *pattern, Slice name, Job *job) {
    if (pattern_match(pattern, name, job))
        return true;
    const char *readable = demangled(name.bytes);
    return readable != name.bytes && pattern_match(pattern, slice_of(readable), job);
}

Slice pattern_group(const Pattern *pattern, const char *name) {
    PCRE2_SPTR first, last;
    int entry_size = pcre2_substring_nametable_scan(pattern->code, (PCRE2_SPTR)name, &first, &last);
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match);
    for (; entry_size > 0 && first <= last; first += entry_size) {
        uint32_t group = (uint32_t)(first[0] << 8 | first[1]);
        PCRE2_SIZE length;
        if (pcre2_substring_length_bynumber(pattern->match, group, &length) == 0)
            return (Slice){pattern->subject + offsets[(size_t)group * 2], length};
    }
    return (Slice){0};
}
