/* One Chrome trace event, as slices of the file's own text. Numbers stay text until asked for, so that
 * 19-digit times and ids keep every digit. */
#pragma once

#include "base/text.h"
#include "table/column.h"

typedef enum {
    FIELD_PH,
    FIELD_NAME,
    FIELD_CAT,
    FIELD_PID,
    FIELD_TID,
    FIELD_TS,
    FIELD_DUR,
    FIELD_ID,
    FIRST_ARG
} TraceField;

enum { TRACE_MAX_FIELDS = 64, ARG_NAME_LIMIT = 64 };

typedef struct {
    uint64_t offset;  /* in the file, once inflated */
    uint64_t present; /* a bit for each field; null, inf and nan are absent */
    uint64_t escaped; /* the strings that need trace_decode */
    /* A string without its quotes; any other value as written. From FIRST_ARG on, the members of `args`
     * that the reader asked for. */
    Slice fields[TRACE_MAX_FIELDS];
} TraceEvent;

static inline bool event_has(const TraceEvent *event, size_t field) {
    return event->present >> field & 1;
}

/* Empty when absent. */
static inline Slice event_text(const TraceEvent *event, size_t field) {
    return event_has(event, field) ? event->fields[field] : (Slice){"", 0};
}

/* Both take a number or a string that holds one, and give KEY_NULL otherwise. */
int64_t field_integer(Slice text);
int64_t field_nanoseconds(Slice text);

static inline int64_t event_integer(const TraceEvent *event, size_t field) {
    return event_has(event, field) ? field_integer(event->fields[field]) : KEY_NULL;
}

static inline int64_t event_nanoseconds(const TraceEvent *event, size_t field) {
    return event_has(event, field) ? field_nanoseconds(event->fields[field]) : KEY_NULL;
}

/* Adds a string's content as valid UTF-8. One with a bad escape is taken for a Windows path, whose
 * backslashes are all its own. */
void trace_decode(Slice raw, Buffer *out);
/* The length of the escape at a backslash, or 0 when JSON has no such escape. */
size_t trace_escape_length(const char *at, const char *end);
