/* The ways to ask for rows agree: a random condition is put in each of FORMS, and all keep the same rows. */
#include "sql_support.h"

#include <stdlib.h>

#include "opscope/query/filter.h"

typedef enum { IS_AND, IS_OR, IS_NOT, IS_NULL, IS_AMONG, IS_COMPARED, IS_MATCHED } Kind;

typedef struct Condition {
    Kind kind;
    struct Condition *parts[2]; /* of and, or and not */
    const ModelColumn *column;
    bool negated;     /* is not null, not in, does not match */
    const char *sign; /* of a comparison */
    const char *pattern;
    ModelCell values[3];
    size_t value_count;
    bool in_nanoseconds; /* a duration goes by its exact twin */
} Condition;

/* Where a REAL, or SQLite's reading of its digits, is not exact, the forms may differ by design. */
static bool has_exact_literals(const ModelColumn *column) {
    return column->spec.unit != UNIT_MEASURE || column->encoding.storage == STORE_TEXT;
}

static void draw_values(Condition *condition, const Model *model) {
    condition->value_count = condition->kind == IS_AMONG ? 1 + random_below(COUNT_OF(condition->values)) : 1;
    for (size_t i = 0; i < condition->value_count; i++) {
        ModelCell *value = &condition->values[i];
        *value = model->rows > 0 ? condition->column->cells[random_below(model->rows)] : (ModelCell){0};
        value->scaled += random_one_in(4) ? (int64_t)random_below(3) - 1 : 0;
    }
}

static Condition *draw_condition(const Model *model, int depth) {
    static const char *const SIGNS[] = {"=", "!=", "<", "<=", ">", ">="};
    static const char *const PATTERNS[] = {"^Mat", "(?i)add", "乘|é", "[0-9]$", "^$", "mul\\b"};
    Condition *condition = mem_alloc(1, sizeof *condition);
    if (depth > 0 && !random_one_in(3)) {
        condition->kind = (Kind)random_below(IS_NOT + 1);
        for (int i = 0; i < (condition->kind == IS_NOT ? 1 : 2); i++)
            condition->parts[i] = draw_condition(model, depth - 1);
        return condition;
    }
    const ModelColumn *column = condition->column = &model->columns[random_below(model->width)];
    Kind last = column->encoding.storage == STORE_TEXT ? IS_MATCHED
                : has_exact_literals(column)           ? IS_COMPARED
                                                       : IS_NULL;
    condition->kind = (Kind)(IS_NULL + random_below(last - IS_NULL + 1));
    condition->negated = random_one_in(2);
    condition->sign = RANDOM_ITEM(SIGNS);
    condition->pattern = RANDOM_ITEM(PATTERNS);
    condition->in_nanoseconds =
        column->spec.unit == UNIT_TIMESTAMP || (column->spec.unit == UNIT_DURATION && random_one_in(2));
    draw_values(condition, model);
    return condition;
}

static void condition_free(Condition *condition) {
    for (size_t i = 0; i < COUNT_OF(condition->parts) && condition->parts[i]; i++)
        condition_free(condition->parts[i]);
    free(condition);
}

/* Filters and SQL share their grammar, apart from these. */
typedef struct {
    void (*add_column)(Buffer *out, const Condition *condition);
    void (*add_text)(Buffer *out, const char *text);
    const char *matches, *does_not_match, *nanoseconds;
} Dialect;

static void add_value(Buffer *out, const Dialect *dialect, const Condition *condition,
                      const ModelCell *value) {
    if (condition->column->encoding.storage == STORE_TEXT) {
        dialect->add_text(out, value->text);
        return;
    }
    add_decimal(out, value->scaled, condition->in_nanoseconds ? 0 : condition->column->encoding.decimals);
    buffer_add(out, condition->in_nanoseconds ? dialect->nanoseconds : "");
}

static void add_condition(Buffer *out, const Dialect *dialect, const Condition *condition) {
    if (!condition->column) {
        buffer_add(out, condition->kind == IS_NOT ? "not (" : "(");
        add_condition(out, dialect, condition->parts[0]);
        if (condition->parts[1]) {
            buffer_add(out, condition->kind == IS_AND ? " and " : " or ");
            add_condition(out, dialect, condition->parts[1]);
        }
        buffer_add(out, ")");
        return;
    }
    dialect->add_column(out, condition);
    if (condition->kind == IS_NULL) {
        buffer_add(out, condition->negated ? " is not null" : " is null");
    } else if (condition->kind == IS_MATCHED) {
        buffer_format(out, " %s ", condition->negated ? dialect->does_not_match : dialect->matches);
        dialect->add_text(out, condition->pattern);
    } else {
        bool is_list = condition->kind == IS_AMONG;
        buffer_format(out, " %s ", !is_list ? condition->sign : condition->negated ? "not in (" : "in (");
        for (size_t i = 0; i < condition->value_count; i++) {
            buffer_add(out, i > 0 ? ", " : "");
            add_value(out, dialect, condition, &condition->values[i]);
        }
        buffer_add(out, is_list ? ")" : "");
    }
}

static void add_filter_column(Buffer *out, const Condition *condition) {
    filter_add_column(out, condition->column->spec.name);
}

static char *ask_by_filter(Table *table, const Condition *condition, Buffer *question) {
    add_condition(question, &(Dialect){add_filter_column, filter_add_value, "~", "!~", "ns"}, condition);
    Frame frame;
    Rows rows;
    Buffer kept = {0};
    frame_init(&frame, table);
    SUCCEEDS(filter_select(buffer_text(question), &frame, &rows, JOB));
    for (size_t i = 0; i < rows.count; i++)
        buffer_format(&kept, i > 0 ? " %zu" : "%zu", rows_at(&rows, i));
    rows_free(&rows);
    frame_free(&frame);
    return buffer_take(&kept);
}

static void add_sql_column(Buffer *out, const Condition *condition) {
    buffer_format(out, "\"%s%s\"", condition->column->spec.name, condition->in_nanoseconds ? "_ns" : "");
}

static void add_sql_text(Buffer *out, const char *text) {
    buffer_add_char(out, '\'');
    for (; *text; text++)
        buffer_add(out, *text == '\'' ? "''" : (char[]){*text, '\0'});
    buffer_add_char(out, '\'');
}

static char *ask_by_sql(Table *table, const Condition *condition, Buffer *question) {
    buffer_add(question, "SELECT rowid - 1 FROM t WHERE ");
    add_condition(question, &(Dialect){add_sql_column, add_sql_text, "REGEXP", "NOT REGEXP", ""}, condition);
    buffer_add(question, " ORDER BY 1");
    Catalog *catalog = catalog_around(table);
    char *kept = sql_answer(catalog, buffer_text(question));
    CHECK(kept, "%s: %s", buffer_text(question), JOB->message);
    catalog_free(catalog);
    return kept;
}

/* A form writes its question, and gives the numbers of the rows kept, ascending and with spaces between them;
 * or NULL when it has no way to put the condition. The first can put any. */
static char *(*const FORMS[])(Table *table, const Condition *condition, Buffer *question) = {ask_by_filter,
                                                                                             ask_by_sql};

TEST(every_form_keeps_the_same_rows) {
    enum { CASES = 1000 };
    size_t telling[COUNT_OF(FORMS)] = {0}; /* cases that kept a row */
    FOR_EACH_CASE(CASES) {
        Model model = model_random();
        Table *table = model_table(&model);
        Condition *condition = draw_condition(&model, (int)random_below(4));
        Buffer first = {0};
        char *expected = FORMS[0](table, condition, &first);
        for (size_t form = 1; form < COUNT_OF(FORMS); form++) {
            Buffer question = {0};
            char *kept = FORMS[form](table, condition, &question);
            CHECK(!kept || text_equal(kept, expected), "%s\nkeeps %.200s, but\n%s\nkeeps %.200s",
                  buffer_text(&first), expected, buffer_text(&question), kept);
            telling[form] += kept && *kept;
            free(kept);
            buffer_free(&question);
        }
        free(expected);
        buffer_free(&first);
        condition_free(condition);
        table_release(table);
        model_free(&model);
    }
    for (size_t form = 1; form < COUNT_OF(FORMS); form++)
        CHECK(telling[form] > CASES / 20, "form %zu kept rows in only %zu cases", form, telling[form]);
}

int main(void) {
    const struct CMUnitTest tests[] = {RUN(every_form_keeps_the_same_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
