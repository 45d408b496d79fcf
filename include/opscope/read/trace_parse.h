/* Parses one JSON value of a trace in memory. Private to the trace scanner. */
#ifndef OPSCOPE_READ_TRACE_PARSE_H
#define OPSCOPE_READ_TRACE_PARSE_H

#include "opscope/read/trace_event.h"

typedef enum {
    DAMAGE_ESCAPE,
    DAMAGE_CONTROL,
    DAMAGE_ENCODING,
    DAMAGE_NOT_FINITE,
    DAMAGE_REPAIRED,
    DAMAGE_SKIPPED,
    DAMAGE_OUTSIDE,
    DAMAGE_CUT,
    DAMAGE_GZIP,
    DAMAGE_TOO_LARGE,
    DAMAGE_KINDS
} Damage;

enum { ARG_NAME_LIMIT = 32, TRACE_NESTING_LIMIT = 256 };

/* The members of `args` to pick out. */
typedef struct {
    const char *const *names;
    uint32_t by_length[ARG_NAME_LIMIT]; /* a bit for each name of that length */
} ArgIndex;

typedef struct {
    const char *at;
    const char *end; /* the text is padded as a Window is, though maybe only further on */
    const ArgIndex *args;
    unsigned damage;                     /* a bit for each kind met that parsing can live with */
    const char *damage_at[DAMAGE_KINDS]; /* where each was first met */
} TraceParser;

static inline const char *skip_space(const char *at) {
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}

/* Each starts at its value's first byte and ends after its last. On failure `at` is where it gave up. */
bool trace_parse_event(TraceParser *parser, TraceEvent *event);
bool trace_parse_value(TraceParser *parser, Slice *value);
/* A key with its colon, and the space after it. */
bool trace_parse_key(TraceParser *parser, Slice *key);

/* The field of a top-level key; FIRST_ARG for `args`, and -1 for any other. */
int trace_field_named(Slice key);

/* trace_repair.c: the first byte after `from` at which an event evidently starts, or NULL. */
const char *trace_find_event(const char *from, const char *end, const ArgIndex *args);
/* Fills `out` with the damaged record at `at`, as valid JSON. Returns where it ends, or NULL when it cannot
 * be mended. */
const char *trace_repair(const char *at, const char *end, Buffer *out);

#endif
