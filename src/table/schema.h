/* What the columns of a table are called and what they mean. */
#pragma once

#include "table/column.h"

typedef enum {
    UNIT_TEXT,
    UNIT_ID, /* a whole number that names something, and is never added */
    UNIT_COUNT,
    UNIT_DURATION,  /* microseconds with TIME_DECIMALS */
    UNIT_TIMESTAMP, /* the same, since 1970 or since boot */
    UNIT_RATIO,     /* 0 to 1 */
    UNIT_PERCENT,
    UNIT_BYTES,
    UNIT_MEASURE, /* any other number; holds text when its file does */
    /* Times that a format defines to more digits than nanoseconds hold. They are stored as measures. */
    UNIT_MICROSECONDS,
    UNIT_MILLISECONDS,
} Unit;

enum {
    COLUMN_COST = 1 << 0,       /* the time a row stands for: views sort and total by it, groups sum it */
    COLUMN_KEY = 1 << 1,        /* part of what a group's row stands for */
    COLUMN_ON_REQUEST = 1 << 2, /* loaded and shown only when named */
    COLUMN_INTERNAL = 1 << 3,   /* for other tables' use; users never see it */
    COLUMN_COARSE = 1 << 4,     /* screens show one decimal */
    COLUMN_NO_SUM = 1 << 5,     /* a mean, extreme or percentile: adding it up means nothing */
    COLUMN_LABEL = 1 << 6,      /* a bare pattern in a filter looks here */
    COLUMN_OWNER = 1 << 7,      /* says which profile the row is from */
    COLUMN_JSON = 1 << 8,       /* text that is valid JSON on one line; JSON output does not quote it */
    COLUMN_UNSORTABLE = 1 << 9,
    COLUMN_DASHED = 1 << 10,  /* a null is the text "-" to JSON and conditions, and sorts above the numbers */
    COLUMN_INEXACT = 1 << 15, /* from floating-point arithmetic: people are spared its last digits */

    /* How people are shown a text. schema_add sets these by the name, so they also hold for a group's key, a
     * result of SQL and a table from a summary. */
    COLUMN_SYMBOLS = 1 << 16,  /* names of code, which are printed in brief */
    COLUMN_PATH = 1 << 17,     /* a file and line, whose end matters most */
    COLUMN_SENTENCE = 1 << 18, /* it gets more room, and a caption */
    COLUMN_LISTING = 1 << 19,  /* cut like a sentence */
    COLUMN_WHOLE = 1 << 20,    /* not squeezed in at the screen's edge */
};

typedef struct {
    const char *name;
    const char *title; /* on screens; the name when NULL */
    Unit unit;
    unsigned flags;
    const char *help;  /* static */
    const char *alias; /* static; may be NULL */
} ColumnSpec;

typedef struct {
    ColumnSpec *columns; /* their names and titles are owned, but for the first `borrowed` */
    size_t count, borrowed;
} Schema;

Schema schema_from(const ColumnSpec *specs, size_t count);
/* A copy that shares the texts of `schema`, which must outlive it. */
Schema schema_borrow(const Schema *schema);
void schema_add(Schema *schema, ColumnSpec spec);
void schema_add_all(Schema *schema, const ColumnSpec *specs, size_t count);
void schema_free(Schema *schema);

/* By exact name; -1 when there is none. */
ptrdiff_t schema_find(const Schema *schema, const char *name);
/* The first column with the flag, or -1. */
ptrdiff_t schema_find_flagged(const Schema *schema, unsigned flag);
/* By what a user typed: name, alias or unique prefix, in any case. The error suggests the nearest. */
ptrdiff_t schema_resolve(const Schema *schema, const char *typed, Job *job);

static inline bool unit_is_time(Unit unit) {
    return unit == UNIT_DURATION || unit == UNIT_TIMESTAMP;
}
/* An internal cost column is the nanosecond twin of the column that its alias names. */
static inline const char *column_shown_name(const ColumnSpec *spec) {
    return (spec->flags & COLUMN_INTERNAL) && spec->alias ? spec->alias : spec->name;
}
/* part / whole as a key of UNIT_PERCENT; KEY_NULL unless `whole` is above 0. */
int64_t percent_key(Wide part, Wide whole);
/* "us", "ms", "%", "B" or NULL. */
const char *unit_symbol(Unit unit);
/* How a column of the unit is usually stored; text gets no dictionary. */
Encoding unit_encoding(Unit unit);
