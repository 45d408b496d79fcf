#include "table/schema.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_CANDIDATES_NAMED = 6 };

static const struct {
    const char *name;
    unsigned flags;
} SHOWN_AS[] = {
    {"name", COLUMN_SYMBOLS},
    {"op_name", COLUMN_SYMBOLS},
    {"op_type", COLUMN_SYMBOLS},
    {"host_op", COLUMN_SYMBOLS},
    {"top_types", COLUMN_SYMBOLS | COLUMN_LISTING},
    {"source", COLUMN_PATH},
    {"message", COLUMN_SENTENCE},
    {"description", COLUMN_SENTENCE},
    {"title", COLUMN_SENTENCE},
    {"reason", COLUMN_SENTENCE},
    {"rule", COLUMN_WHOLE},
};

void schema_add(Schema *schema, ColumnSpec spec) {
    unsigned shown_as = 0;
    for (size_t i = 0; i < COUNT_OF(SHOWN_AS); i++) {
        spec.flags &= ~SHOWN_AS[i].flags; /* it may be a copy under another name */
        if (SHOWN_AS[i].name[0] == spec.name[0] && text_equal(SHOWN_AS[i].name, spec.name))
            shown_as = SHOWN_AS[i].flags;
    }
    spec.flags |= shown_as;
    spec.title = mem_text(spec.title ? spec.title : spec.name);
    spec.name = mem_text(spec.name);
    ARRAY_APPEND(schema->columns, schema->count, spec);
}

void schema_add_all(Schema *schema, const ColumnSpec *specs, size_t count) {
    for (size_t i = 0; i < count; i++)
        schema_add(schema, specs[i]);
}

Schema schema_from(const ColumnSpec *specs, size_t count) {
    Schema schema = {0};
    schema_add_all(&schema, specs, count);
    return schema;
}

Schema schema_borrow(const Schema *schema) {
    Schema copy = {.borrowed = schema->count};
    for (size_t i = 0; i < schema->count; i++)
        ARRAY_APPEND(copy.columns, copy.count, schema->columns[i]);
    return copy;
}

void schema_free(Schema *schema) {
    for (size_t i = schema->borrowed; i < schema->count; i++) {
        free((char *)schema->columns[i].name);
        free((char *)schema->columns[i].title);
    }
    free(schema->columns);
    *schema = (Schema){0};
}

ptrdiff_t schema_find(const Schema *schema, const char *name) {
    /* Cells are asked for by name in many loops, and most names differ at once. */
    for (size_t i = 0; name && i < schema->count; i++)
        if (schema->columns[i].name[0] == name[0] && text_equal(schema->columns[i].name, name))
            return (ptrdiff_t)i;
    return -1;
}

ptrdiff_t schema_find_flagged(const Schema *schema, unsigned flag) {
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].flags & flag)
            return (ptrdiff_t)i;
    return -1;
}

typedef enum { MATCH_NONE, MATCH_ALIAS_PREFIX, MATCH_PREFIX, MATCH_ALIAS, MATCH_ANY_CASE, MATCH_EXACT } Match;

static Match match_of(const ColumnSpec *spec, const char *typed) {
    if (spec->flags & COLUMN_INTERNAL)
        return MATCH_NONE;
    if (strcasecmp(spec->name, typed) == 0)
        return text_equal(spec->name, typed) ? MATCH_EXACT : MATCH_ANY_CASE;
    if (spec->alias && strcasecmp(spec->alias, typed) == 0)
        return MATCH_ALIAS;
    if (*typed && strncasecmp(spec->name, typed, strlen(typed)) == 0)
        return MATCH_PREFIX;
    return *typed && spec->alias && strncasecmp(spec->alias, typed, strlen(typed)) == 0 ? MATCH_ALIAS_PREFIX
                                                                                        : MATCH_NONE;
}

static const char *nearest_name(const Schema *schema, const char *typed) {
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < schema->count; i++) {
        const ColumnSpec *spec = &schema->columns[i];
        size_t distance = strcasestr(spec->name, typed) ? 1 : text_distance(typed, spec->name);
        size_t to_alias = spec->alias ? text_distance(typed, spec->alias) : SIZE_MAX;
        if (!(spec->flags & COLUMN_INTERNAL) && MIN(distance, to_alias) < least) {
            least = MIN(distance, to_alias);
            nearest = spec->name;
        }
    }
    return nearest;
}

ptrdiff_t schema_resolve(const Schema *schema, const char *typed, Job *job) {
    Match best = MATCH_NONE;
    for (size_t i = 0; i < schema->count; i++) {
        Match match = match_of(&schema->columns[i], typed);
        best = MAX(best, match);
    }
    if (best == MATCH_NONE) {
        job_set_error(job, ERROR_UNKNOWN_COLUMN, "no column \"%s\": did you mean %s?", typed,
                      nearest_name(schema, typed));
        return -1;
    }
    Buffer names = {0};
    size_t matches = 0, found = 0;
    for (size_t i = 0; i < schema->count; i++) {
        if (match_of(&schema->columns[i], typed) != best)
            continue;
        found = i;
        if (++matches <= MAX_CANDIDATES_NAMED) {
            buffer_separate(&names, ", ");
            buffer_add(&names, schema->columns[i].name);
        }
    }
    if (matches > 1)
        job_set_error(job, ERROR_UNKNOWN_COLUMN, "\"%s\" starts several columns: %s%s", typed,
                      buffer_text(&names), matches > MAX_CANDIDATES_NAMED ? ", ..." : "");
    buffer_free(&names);
    return matches == 1 ? (ptrdiff_t)found : -1;
}

const char *unit_symbol(Unit unit) {
    if (unit == UNIT_MICROSECONDS || unit == UNIT_MILLISECONDS)
        return unit == UNIT_MICROSECONDS ? "us" : "ms";
    return unit_is_time(unit) ? "us" : unit == UNIT_PERCENT ? "%" : unit == UNIT_BYTES ? "B" : NULL;
}

Encoding unit_encoding(Unit unit) {
    enum { FRACTION_DECIMALS = 6 };
    if (unit == UNIT_RATIO || unit == UNIT_PERCENT || unit == UNIT_MEASURE || unit == UNIT_MICROSECONDS ||
        unit == UNIT_MILLISECONDS)
        return (Encoding){STORE_FIXED, FRACTION_DECIMALS, NULL};
    return (Encoding){unit == UNIT_TEXT ? STORE_TEXT : STORE_FIXED, unit_is_time(unit) ? TIME_DECIMALS : 0,
                      NULL};
}

int64_t percent_key(Wide part, Wide whole) {
    Wide scaled = part * 100 * POWERS_OF_TEN[unit_encoding(UNIT_PERCENT).decimals];
    if (whole <= 0 || scaled / whole >= NUMBER_LIMIT || scaled / whole <= -NUMBER_LIMIT)
        return KEY_NULL;
    return number_divide(scaled, whole);
}
