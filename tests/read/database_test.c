/* A table's integers, read by ranges on threads, are those that stepping through it gives. */
#include <stdlib.h>

#include "base/budget.h"
#include "base/parallel.h"
#include "read/database_keys.h"
#include "support.h"

static const char *write_database(const char *statements) {
    const char *path = scratch_file("keys.db", slice_of(""));
    sqlite3 *handle;
    assert_int_equal(sqlite3_open(path, &handle), SQLITE_OK);
    sqlite3_exec(handle, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    CHECK(sqlite3_exec(handle, statements, NULL, NULL, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(handle));
    sqlite3_close(handle);
    return path;
}

typedef struct {
    int64_t keys[3];
} Item;

static void make_item(void *context, const int64_t *row, void *item) {
    (void)context;
    *(Item *)item = (Item){{row[0], row[1], row[2]}};
}

static size_t expect_twins_to_agree(const char *path) {
    static const char COLUMNS[] = "id, absent, other|cell";
    Database database;
    SUCCEEDS(database_open(&database, path, JOB));
    KeyScan *scan = key_scan_new(&database, "T", COLUMNS);
    KeyScan *with_real = key_scan_new(&database, "T", COLUMNS);
    key_scan_real(with_real, 2);
    size_t rows = 0, count = 0;
    Item *items = NULL;
    BUDGET_APPEND(items, count, JOB, (Item){{7}});
    key_scan_append(key_scan_new(&database, "T", COLUMNS), KEY_ITEMS(items, count, make_item, NULL));
    EACH_ROW (&database, "T", COLUMNS) {
        const int64_t *keys = key_scan_next(scan);
        CHECK(keys && rows + 1 < count, "row %zu is missing", rows);
        rows++;
        assert_int_equal(key_scan_next(with_real)[2], sqlite3_column_type(row, 2) == SQLITE_NULL
                                                          ? KEY_NULL
                                                          : key_from_real(sqlite3_column_double(row, 2)));
        for (int i = 0; i < 3; i++) {
            assert_int_equal(keys[i], database_key(row, i));
            assert_int_equal(items[rows].keys[i], keys[i]);
        }
    }
    assert_null(key_scan_next(scan));
    assert_null(key_scan_next(with_real));
    assert_int_equal(count, rows + 1);
    assert_int_equal(items[0].keys[0], 7);
    budget_free(items);
    database_close(&database);
    return rows;
}

TEST(ranges_give_every_row_in_order) {
    static const char *const TABLES[] = {
        "TABLE T (id INTEGER, cell)", "TABLE T (id INTEGER PRIMARY KEY, cell)",
        "TABLE T (id INTEGER PRIMARY KEY, cell) WITHOUT ROWID", "TABLE T (id, cell, _rowid_ DEFAULT 7)",
        "TABLE U (id, cell); CREATE VIEW T AS SELECT * FROM U"};
    static const char *const IDS[] = {
        "n", "n * n - 5000", "-n * 100000000000000",
        "CASE n WHEN 1 THEN 9223372036854775807 WHEN 2 THEN -9223372036854775808 ELSE n END"};
    FOR_EACH_CASE(COUNT_OF(TABLES) * COUNT_OF(IDS)) {
        const char *table = TABLES[case_number % COUNT_OF(TABLES)];
        size_t rows = case_number < 1    ? 180000
                      : case_number < 2  ? 70000
                      : random_one_in(6) ? 0
                                         : random_below(10000);
        char *statements = mem_format(
            "CREATE %s; WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT %zu) "
            "INSERT INTO %c (id, cell) SELECT %s, CASE n %% 6 WHEN 0 THEN NULL WHEN 1 THEN '' || n WHEN 2 "
            "THEN n / 3.0 "
            "WHEN 3 THEN 'N/A' WHEN 4 THEN 1 << 62 ELSE -n END FROM up",
            table, rows, table[6], IDS[case_number / COUNT_OF(TABLES)]);
        parallel_set_threads(1 + random_below(4));
        assert_int_equal(expect_twins_to_agree(write_database(statements)), rows);
        free(statements);
    }
    assert_int_equal(expect_twins_to_agree(write_database("CREATE TABLE Other (id)")), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {RUN(ranges_give_every_row_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
