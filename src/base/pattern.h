/* PCRE2 patterns. A Pattern keeps its last match, so it belongs to one thread at a time. */
#pragma once

#include "base/job.h"
#include "base/text.h"

typedef struct Pattern Pattern;

enum {
    PATTERN_WHOLE = 1, /* must match the whole text */
    PATTERN_ANY_CASE = 2,
    PATTERN_SMART_CASE = 4, /* ignores case unless the pattern has a capital */
    PATTERN_AT_START = 8,
};

/* A pattern that finds `text` as it is, between two other patterns. The caller frees it. */
NEVER_NULL char *pattern_of_literal(const char *before, const char *text, const char *after);
/* The letter of an escape such as \D does not count. */
bool pattern_has_capital(const char *source);
/* A fault fails the job as `kind`, and points at its place in `source`. */
Pattern *pattern_new(const char *source, unsigned flags, ErrorKind kind, Job *job);
void pattern_free(Pattern *pattern);
/* Past PCRE2's match limit it fails the job: check job_stopped after a run of matches. */
bool pattern_match(Pattern *pattern, Slice text, Job *job);
/* The same for a text that ends in a NUL, and may be a mangled name: either of its forms can match. */
bool pattern_match_name(Pattern *pattern, Slice name, Job *job);
/* A named group of the last match; `bytes` is NULL when the group took no part. */
Slice pattern_group(const Pattern *pattern, const char *name);
