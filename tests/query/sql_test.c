/* SQL loads only what it names, stays in its bounds, and plans without changing the answer. */
#include "sql_support.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"

enum { WIDTH = 100, ON_REQUEST = 10, INTERNAL = 11 };

/* A table of columns c0, c1 and so on, whose cells are the row number. It records how it is used. */
static struct {
    size_t rows, width;
    int opens, passes;
    Buffer loaded;
} wide;

static bool load_wide(void *state, Frame *frame, Job *job) {
    (void)state;
    wide.passes++;
    int64_t *keys = mem_alloc(wide.rows, sizeof *keys);
    for (size_t row = 0; row < wide.rows; row++)
        keys[row] = (int64_t)row;
    for (size_t i = 0; i < frame_width(frame); i++) {
        if (frame_lacks(frame, i)) {
            buffer_format(&wide.loaded, " %zu", i);
            frame->columns[i] = column_from_keys(unit_encoding(UNIT_COUNT), keys, wide.rows, job);
        }
    }
    free(keys);
    return !job_stopped(job);
}

static Table *open_wide(const TableRequest *request, Job *job) {
    static const TableSource SOURCE = {load_wide, free, .forwards = false};
    (void)request, (void)job;
    wide.opens++;
    Schema schema = {0};
    for (size_t i = 0; i < wide.width; i++) {
        char *name = mem_format("c%zu", i);
        unsigned flags = i == ON_REQUEST ? COLUMN_ON_REQUEST : i == INTERNAL ? COLUMN_INTERNAL : 0;
        schema_add(&schema, (ColumnSpec){.name = name, .unit = UNIT_COUNT, .flags = flags});
        free(name);
    }
    return table_new(schema, "row", &SOURCE, NULL);
}

static char *ask_sized(size_t rows, size_t width, const char *statement) {
    static const TableKind KINDS[] = {
        {.name = "w", .flags = TABLE_OF_JOB, .open = open_wide},
        {.name = "other", .flags = TABLE_OF_JOB, .open = open_wide},
        {.name = "secret", .flags = TABLE_OF_JOB | TABLE_INTERNAL, .open = open_wide}};
    buffer_truncate(&wide.loaded, 0);
    wide.rows = rows;
    wide.width = width;
    wide.opens = wide.passes = 0;
    Catalog *catalog = catalog_new();
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), NULL);
    char *answer = sql_answer(catalog, statement);
    catalog_free(catalog);
    return answer;
}

static char *ask(size_t rows, const char *statement) {
    return ask_sized(rows, WIDTH, statement);
}

static void expect_one_pass(const char *statement, const char *answer, const char *loaded) {
    expect_text(ask(3, statement), answer);
    assert_int_equal(wide.opens, 1);
    assert_int_equal(wide.passes, 1);
    assert_string_equal(buffer_text(&wide.loaded), loaded);
}

TEST(only_the_named_columns_load_and_in_one_pass) {
    expect_one_pass("SELECT count(*) FROM w", "3", " 0");
    expect_one_pass("SELECT c5 FROM w WHERE c70 > 1 ORDER BY c99", "2", " 5 70 99");
    expect_one_pass("SELECT c63 + c64 + c65 FROM w LIMIT 1", "0", " 63 64 65");
    expect_one_pass("SELECT sum(a.c1 + b.c90) FROM w a JOIN w b USING (c80)", "6", " 1 80 90");
    expect_one_pass("SELECT c10 FROM w WHERE c2 = (SELECT max(c77) FROM w)", "2", " 2 10 77");
    expect_one_pass("SELECT max(c3) FROM (SELECT * FROM w)", "2", " 3");
    expect_text(ask(3, "SELECT 1"), "1");
    assert_int_equal(wide.opens, 0);
}

TEST(a_star_leaves_out_what_is_on_request_or_internal) {
    expect_text(ask_sized(1, 13, "SELECT * FROM w"), "0,0,0,0,0,0,0,0,0,0,0");
    assert_string_equal(buffer_text(&wide.loaded), " 0 1 2 3 4 5 6 7 8 9 12");
    FAILS(ask(3, "SELECT c11 FROM w"), ERROR_BAD_SQL, "no column \"c11\"");
    FAILS(ask(3, "SELECT * FROM secret"), ERROR_BAD_SQL, "no table \"secret\"");
    assert_int_equal(wide.opens, 0);
}

TEST(a_table_wider_than_sqlite_allows_can_be_asked_by_name) {
    expect_text(ask_sized(3, 2002, "SELECT sum(c2001) FROM w"), "3");
    assert_non_null(notice_with("over SQLite's limit").message);
}

/* Fails the statement, by a bad pattern, once rows that are far apart are compared. Only the first lookup of
 * a plan may do that: it scans. */
#define NO_SCAN "'' REGEXP CASE WHEN min(a.c1, b.c1) > 0 AND abs(a.c1 - b.c1) > 1 THEN '(' ELSE '' END AND "

TEST(joins_look_rows_up_instead_of_scanning) {
    expect_text(ask(100, "SELECT count(*) FROM w a JOIN other b ON " NO_SCAN "a.c1 = b.c1"), "100");
    expect_text(ask(100, "SELECT count(b.c1) FROM w a LEFT JOIN w b ON " NO_SCAN "b.rowid = a.rowid + 1"),
                "99");
    expect_text(ask(100, "SELECT count(*) FROM w a JOIN w b ON " NO_SCAN "b.c1 BETWEEN a.c2 AND a.c2 + 1"),
                "199");
    expect_text(ask(100, "SELECT sum((SELECT count(*) FROM w b WHERE " NO_SCAN "b.c1 IS a.c2)) FROM w a"),
                "100");
    FAILS(ask(100, "SELECT count(*) FROM w a JOIN w b ON " NO_SCAN "a.c1 - b.c1 = 0"), ERROR_BAD_SQL,
          "bad pattern");
}

TEST(sqlite_stays_inside_the_budget) {
    enum { ROWS = 100000 };
    budget_set_limit(budget_used() + (size_t)ROWS * 36);
    expect_text(ask(ROWS, "SELECT count(*) FROM (SELECT sum(c2) FROM w WHERE c1 >= 0 GROUP BY c1)"),
                "100000");
    FAILS(ask(ROWS, "SELECT count(*) FROM (SELECT sum(c2) FROM w GROUP BY hex(c1))"), ERROR_LIMIT,
          "memory budget");
}

TEST(any_allocation_may_fail) {
    const char *statement = "SELECT a.c1 % 2, percentile(b.c2, 0.5) FROM w a JOIN w b USING (c3)"
                            " WHERE a.c1 REGEXP '[0-9]' GROUP BY 1";
    char *answer = NULL;
    for (size_t room = 0; !answer; room += 512) {
        budget_set_limit(budget_used() + room);
        if (!(answer = ask_sized(200, 4, statement)))
            expect_error(ERROR_LIMIT, "memory budget");
    }
    expect_text(answer, "0,98 1,99");
}

static void *cancel_once_running(void *used_before) {
    while (budget_used() == *(size_t *)used_before && !job_stopped(JOB))
        sched_yield();
    job_cancel(JOB);
    return NULL;
}

TEST(an_endless_statement_can_be_cancelled) {
    size_t used = budget_used();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_running, &used), 0);
    char *answer =
        ask(0, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n");
    pthread_join(thread, NULL);
    FAILS(answer, ERROR_CANCELLED, "cancelled");
}

/* A result is packed in pieces, and its last cell can change the type of them all. */
TEST(a_long_result_keeps_its_values_when_its_type_changes) {
    static const char *const LAST[][3] = {{"7", "0.25", "0.25"},
                                          {"9007199254740993", "0.5", "0.5"},
                                          {"0.125", "9007199254740993", "9007199254740993"},
                                          {"7", "'x'", "x"}};
    for (size_t i = 0; i < COUNT_OF(LAST); i++) {
        char *statement = mem_format("SELECT %s FROM w UNION ALL SELECT %s", LAST[i][0], LAST[i][1]);
        Buffer expected = {0};
        for (int row = 0; row < 40000; row++)
            buffer_format(&expected, "%s ", LAST[i][0]);
        buffer_add(&expected, LAST[i][2]);
        expect_text(ask(40000, statement), buffer_text(&expected));
        buffer_free(&expected);
        free(statement);
    }
}

static const char *const FIELDS[] = {"op_name", "op_type",       "stream", "start_ns", "duration", "wait_ns",
                                     "cycles",  "\"mac ratio\"", "gain",   "\"in\"",   "rowid"};

static void add_constraints(Buffer *out) {
    static const char *const SIGNS[] = {"=", "=", "=", "IS", "<", "<=", ">", ">=", "COLLATE NOCASE ="};
    static const char *const CONSTANTS[] = {"12", "'12'", "'Add'", "NULL", "0.5", "x'31'"};
    for (size_t i = 0, count = 1 + random_below(3); i < count; i++) {
        const char *field = RANDOM_ITEM(FIELDS), *other = random_one_in(4) ? RANDOM_ITEM(FIELDS) : field;
        buffer_add(out, i == 0 ? "" : random_one_in(6) ? " OR " : " AND ");
        const char *sign = RANDOM_ITEM(SIGNS), *constant = RANDOM_ITEM(CONSTANTS);
        if (random_one_in(8))
            buffer_format(out, "b.%s IN (a.%s, %s)", field, other, constant);
        else if (random_one_in(8))
            buffer_format(out, "b.%s %s %s", field, sign, constant);
        else
            buffer_format(out, "b.%s %s a.%s", field, sign, other);
    }
}

/* Over a table named x. Its answer does not depend on the order in which rows are visited. */
static char *random_statement(void) {
    Buffer on = {0};
    add_constraints(&on);
    const char *first = RANDOM_ITEM(FIELDS), *second = RANDOM_ITEM(FIELDS),
               *way = random_one_in(2) ? "DESC" : "";
    const char *terms = buffer_text(&on);
    char *statements[] = {
        mem_format("SELECT a.rowid, b.rowid FROM x a JOIN x b ON %s ORDER BY 1, 2", terms),
        mem_format("SELECT a.rowid, b.rowid FROM x a LEFT JOIN x b ON %s ORDER BY a.%s %s, 1, 2", terms,
                   first, way),
        mem_format(
            "SELECT (SELECT b.rowid FROM x b WHERE %s ORDER BY b.%s %s, b.rowid) FROM x a ORDER BY a.rowid",
            terms, first, way),
        mem_format("SELECT min(rowid), count(*) FROM x GROUP BY %s, %s ORDER BY 1", first, second),
        mem_format("SELECT rowid, rank() OVER (PARTITION BY %s ORDER BY %s %s) FROM x ORDER BY 1", first,
                   second, way),
    };
    char *chosen = mem_text(RANDOM_ITEM(statements));
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        free(statements[i]);
    buffer_free(&on);
    return chosen;
}

/* An OFFSET keeps SQLite from looking into a subquery, so that it copies the rows and plans by itself. */
TEST(plans_give_the_answers_of_sqlite_itself) {
    FOR_EACH_CASE(1000) {
        Model model = model_random();
        model.rows = MIN(model.rows, 60);
        Table *table = model_table(&model);
        Catalog *catalog = catalog_around(table);
        char *statement = random_statement(), *direct = mem_text(statement);
        for (char *name = direct; (name = strstr(name, " x "));)
            name[1] = 't';
        char *copied = mem_format("WITH x AS (SELECT rowid AS rowid, wait_ns, * FROM t LIMIT -1 OFFSET 0) %s",
                                  statement);
        char *expected = sql_answer(catalog, copied), *answer = sql_answer(catalog, direct);
        CHECK(answer && text_equal(answer, expected), "%s\ngives %.300s\nnot %.300s", direct,
              answer ? answer : JOB->message, expected ? expected : "");
        free(answer);
        free(expected);
        free(copied);
        free(direct);
        free(statement);
        catalog_free(catalog);
        table_release(table);
        model_free(&model);
    }
}

/* A scan reads blocks of cells. A lookup compares single ones, and finds a row only if both agree. */
TEST(blocks_of_cells_are_the_cells_one_by_one) {
    FOR_EACH_CASE(100) {
        Model model = model_random();
        Table *table = model_table(&model);
        Catalog *catalog = catalog_around(table);
        const char *field = RANDOM_ITEM(FIELDS), *order = RANDOM_ITEM(FIELDS);
        char *statement =
            mem_format("SELECT total(found) = %zu FROM (SELECT (SELECT count(*) FROM t b WHERE "
                       "b.rowid = a.rowid AND b.%s IS a.%s) AS found FROM t a ORDER BY a.%s LIMIT -1)",
                       model.rows, field, field, order);
        expect_text(sql_answer(catalog, statement), "1");
        free(statement);
        catalog_free(catalog);
        table_release(table);
        model_free(&model);
    }
}

/* A unary plus hides the columns from the plan, so that SQLite sorts. */
TEST(few_groups_are_ordered_as_sqlite_orders_them) {
    static const char *const FEW[] = {"op_name", "op_type", "stream"};
    FOR_EACH_CASE(150) {
        Model model = model_random();
        Table *table = model_table(&model);
        Catalog *catalog = catalog_around(table);
        const char *first = RANDOM_ITEM(FEW), *second = RANDOM_ITEM(FEW),
                   *way = random_one_in(2) ? "DESC" : "";
        char *planned = mem_format("SELECT rowid FROM t ORDER BY %s %s, %s", first, way, second);
        char *plain = mem_format("SELECT rowid FROM t ORDER BY +%s %s, +%s, +rowid", first, way, second);
        char *expected = sql_answer(catalog, plain);
        expect_text(sql_answer(catalog, planned), expected);
        free(expected);
        free(plain);
        free(planned);
        catalog_free(catalog);
        table_release(table);
        model_free(&model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(only_the_named_columns_load_and_in_one_pass),
        RUN(a_star_leaves_out_what_is_on_request_or_internal),
        RUN(a_table_wider_than_sqlite_allows_can_be_asked_by_name),
        RUN(joins_look_rows_up_instead_of_scanning),
        RUN(sqlite_stays_inside_the_budget),
        RUN(any_allocation_may_fail),
        RUN(an_endless_statement_can_be_cancelled),
        RUN(a_long_result_keeps_its_values_when_its_type_changes),
        RUN(plans_give_the_answers_of_sqlite_itself),
        RUN(few_groups_are_ordered_as_sqlite_orders_them),
        RUN(blocks_of_cells_are_the_cells_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
