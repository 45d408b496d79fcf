/* Writes a condition's filter as filter expressions. Equality is typed, so an item of another type than the
 * column is left out; and no test is unknown for a null, so that `not_in` is a plain negation. */
#include <stdlib.h>

#include "base/pattern.h"
#include "query/condition_tree.h"
#include "query/filter.h"

#define DASH "-"

typedef struct {
    const char *name;
    bool partial, negated;
} Operator;

static const Operator OPERATORS[] = {
    {"in", false, false}, {"not_in", false, true}, {"partial_match_str_in", true, false}};

typedef struct {
    const Condition *condition;
    const ColumnSpec *spec;
    bool is_text;
    bool partial;
} Test;

static const Operator *find_operator(const char *name) {
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (text_equal(OPERATORS[i].name, name))
            return &OPERATORS[i];
    return NULL;
}

static bool takes_null(const Test *test, const cJSON *item) {
    const char *text = json_text(item, "");
    if (test->spec->flags & COLUMN_DASHED)
        return text_equal(text, DASH) || (test->partial && text_equal(text, ""));
    return !test->partial && cJSON_IsNull(item);
}

/* The text, or a pattern that finds it. Bytes that are not UTF-8 are replaced, as they are in the cells. */
static char *text_operand(const char *text, bool as_pattern) {
    Buffer valid = {0};
    text_add_valid(&valid, slice_of(text));
    char *operand = buffer_take(&valid);
    if (as_pattern)
        mem_replace(&operand, pattern_of_literal("", operand, ""));
    return operand;
}

/* What a cell is compared with, or NULL when the item matches no value of the column. */
static char *operand_of(const Test *test, const cJSON *item) {
    if (test->spec->flags & COLUMN_JSON)
        return test->partial || cJSON_IsNull(item) ? NULL : cJSON_PrintUnformatted(item);
    if (test->is_text && cJSON_IsString(item))
        return text_operand(item->valuestring, test->partial);
    if (test->is_text || test->partial || !cJSON_IsNumber(item))
        return NULL;
    Slice digits = condition_digits(test->condition, item);
    return mem_text_part(digits.bytes, digits.length);
}

static char *write_test(const Test *test, const cJSON *items, bool negated) {
    Buffer column = {0}, values = {0};
    filter_add_column(&column, test->spec->name);
    const char *name = buffer_text(&column);
    bool null_passes = false;
    for (const cJSON *item = items->child; item; item = item->next) {
        null_passes |= takes_null(test, item);
        char *operand = operand_of(test, item);
        if (!operand)
            continue;
        buffer_separate(&values, test->partial ? " or " : ", ");
        if (test->partial || values.length == 0)
            buffer_format(&values, test->partial ? "%s ~ " : "%s in (", name);
        filter_add_value(&values, operand);
        free(operand);
    }
    if (values.length == 0)
        buffer_format(&values, "%s is null", name);
    else if (!test->partial)
        buffer_add_char(&values, ')');
    char *expression = mem_format("%s(%s %s (%s))", negated ? "not " : "", name,
                                  null_passes ? "is null or" : "is not null and", buffer_text(&values));
    buffer_free(&column);
    buffer_free(&values);
    return expression;
}

static bool check_operators(const Condition *condition, const cJSON *key, Job *job) {
    if (!cJSON_IsObject(key))
        return condition_fail(condition, key, ERROR_BAD_FILTER, job,
                              "the filter on %s must be an object, as in {\"in\": [...]}", key->string);
    for (const cJSON *items = key->child; items; items = items->next) {
        if (!find_operator(items->string))
            return condition_fail(condition, items, ERROR_BAD_FILTER, job,
                                  "\"%s\" is no operator: use in, not_in or partial_match_str_in",
                                  items->string);
        if (!cJSON_IsArray(items))
            return condition_fail(condition, items, ERROR_BAD_FILTER, job, "%s needs an array",
                                  items->string);
    }
    return true;
}

/* The column that a key filters, or -1. A special key can share a column's name, but takes no object. */
static ptrdiff_t column_of(const cJSON *key, const Schema *schema, const char *special, Job *job) {
    ptrdiff_t column = schema_find(schema, key->string);
    bool is_column = column >= 0 && !(schema->columns[column].flags & COLUMN_INTERNAL);
    if (text_among(key->string, special))
        return is_column && cJSON_IsObject(key) ? column : -1;
    if (!is_column)
        job_warn(job, NULL, "the filter on \"%s\" is ignored: the table has no such column", key->string);
    return is_column ? column : -1;
}

bool condition_add_filters(const Condition *condition, Table *table, const char *keys, Strings *filters,
                           Job *job) {
    Frame frame;
    frame_init(&frame, table);
    for (const cJSON *key = condition->filter->child; key && !job_stopped(job); key = key->next) {
        ptrdiff_t column = column_of(key, &table->schema, keys, job);
        if (column < 0 || !check_operators(condition, key, job))
            continue;
        const ColumnSpec *spec = frame_spec(&frame, (size_t)column);
        /* Only its cells tell whether a measure holds text. */
        frame.wanted[column] = spec->unit == UNIT_MEASURE;
        if (frame.wanted[column] && !frame_load(&frame, job))
            break;
        bool is_text = frame.wanted[column] ? column_is_text(frame.columns[column]) : spec->unit == UNIT_TEXT;
        for (const cJSON *items = key->child; items; items = items->next) {
            const Operator *how = find_operator(items->string);
            strings_adopt(filters,
                          write_test(&(Test){condition, spec, is_text, how->partial}, items, how->negated));
        }
    }
    frame_free(&frame);
    return !job_stopped(job);
}
