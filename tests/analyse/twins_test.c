/* What the rules, the graph and the tallies do by shortcuts, beside the plain way to do it. */
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyse/findings/repeats.h"
#include "analyse/graph/draft.h"
#include "query/partition.h"
#include "query/sort.h"
#include "table/builder.h"
#include "table/values.h"

/* Its keys are few, but lie up to `bits` apart. */
static Column *random_column(size_t rows, unsigned bits) {
    int64_t choices[40], *keys = mem_alloc(rows, sizeof *keys);
    size_t count = 1 + random_below(COUNT_OF(choices));
    for (size_t i = 0; i < count; i++)
        choices[i] = random_one_in(20)
                         ? KEY_NULL
                         : (int64_t)random_below(UINT64_C(1) << bits) - (INT64_C(1) << bits) / 2;
    for (size_t row = 0; row < rows; row++)
        keys[row] = choices[random_below(count)];
    Column *column = column_from_keys((Encoding){STORE_FIXED, (int)random_below(10), NULL}, keys, rows, JOB);
    SUCCEEDS(column);
    free(keys);
    return column;
}

TEST(rows_are_in_one_group_exactly_when_their_keys_are_equal) {
    FOR_EACH_CASE(150) {
        Column *keys[5];
        size_t count = 1 + random_below(COUNT_OF(keys));
        Rows rows = {random_below(6000), NULL};
        for (size_t i = 0; i < count; i++)
            keys[i] = random_column(rows.count, (unsigned)random_below(random_one_in(2) ? 6 : 63));
        Partition partition;
        SUCCEEDS(partition_rows(&partition, &rows, keys, count, JOB));
        Dict *seen = dict_new();
        for (size_t row = 0; row < rows.count; row++) {
            int64_t tuple[COUNT_OF(keys)] = {0};
            for (size_t i = 0; i < count; i++)
                tuple[i] = column_key(keys[i], row);
            size_t known = dict_size(seen);
            assert_int_equal(partition.group_of[row],
                             dict_intern(seen, (Slice){(const char *)tuple, sizeof tuple}, JOB));
            if (dict_size(seen) > known)
                assert_int_equal(partition.firsts.index[known], row);
        }
        assert_int_equal(partition.firsts.count, dict_size(seen));
        dict_release(seen);
        partition_free(&partition);
        for (size_t i = 0; i < count; i++)
            column_release(keys[i]);
    }
}

TEST(a_block_has_the_values_of_its_cells) {
    FOR_EACH_CASE(300) {
        Column *column = random_column(1 + random_below(100), (unsigned)random_below(63));
        double values[BLOCK_ROWS];
        assert_int_equal(column_read_values(column, NULL, 0, values), column->rows);
        for (size_t row = 0; row < column->rows; row++) {
            int64_t key = column_key(column, row);
            CHECK(key == KEY_NULL ? isnan(values[row]) : values[row] == column_value(column, key), "row %zu",
                  row);
        }
        column_release(column);
    }
}

TEST(a_builder_that_packs_gives_the_same_column) {
    FOR_EACH_CASE(12) {
        Builder plain, packing;
        builder_init(&plain, unit_encoding(UNIT_ID), JOB);
        builder_init(&packing, unit_encoding(UNIT_ID), JOB);
        packing.packs = true;
        for (uint64_t stretches = random_below(5); stretches-- > 0;) {
            Column *stretch = random_column(random_below(70000), (unsigned)random_below(40));
            bool is_null = random_one_in(3);
            for (size_t row = 0; row < stretch->rows; row++) {
                builder_add_key(&plain, is_null ? KEY_NULL : column_key(stretch, row));
                builder_add_key(&packing, is_null ? KEY_NULL : column_key(stretch, row));
            }
            column_release(stretch);
        }
        Column *expected = builder_finish(&plain), *actual = builder_finish(&packing);
        SUCCEEDS(expected && actual);
        assert_int_equal(actual->rows, expected->rows);
        assert_int_equal(actual->width, expected->width);
        assert_int_equal(actual->range.has_nulls, expected->range.has_nulls);
        for (size_t row = 0; row < actual->rows; row++)
            CHECK(column_key(actual, row) == column_key(expected, row), "row %zu", row);
        column_release(expected);
        column_release(actual);
    }
}

static size_t times_of(const uint32_t *items, size_t count, size_t first, size_t length) {
    size_t times = 0;
    for (size_t i = first; i < first + length; i++)
        if (items[i] == NO_INDEX)
            return 0;
    for (size_t i = 0; i + length <= count; i++)
        times += memcmp(items + i, items + first, length * sizeof *items) == 0;
    return times;
}

TEST(every_frequent_run_is_found_with_its_count) {
    enum { KINDS = 4, MOST_ITEMS = 6 };
    FOR_EACH_CASE(200) {
        uint32_t items[120] = {0};
        size_t count = random_below(COUNT_OF(items)), period = 1 + random_below(9), rare = random_below(5);
        for (size_t i = 0; i < count; i++)
            items[i] = i >= period && !random_one_in(12) ? items[i - period]
                       : random_one_in(10)               ? NO_INDEX
                                                         : (uint32_t)random_below(KINDS);
        Repeats repeats;
        SUCCEEDS(repeats_find(&repeats, items, count, KINDS, MOST_ITEMS, rare, JOB));
        for (size_t i = 0; i < count; i++) {
            uint32_t run = repeats.longest[i];
            size_t length = run == NO_INDEX ? 0 : repeats.runs[run].length;
            CHECK(length == MOST_ITEMS || i + length == count ||
                      times_of(items, count, i, length + 1) <= rare,
                  "a longer run starts at %zu", i);
            for (; run != NO_INDEX; run = repeats.runs[run].shorter)
                assert_int_equal(repeats.runs[run].times, times_of(items, count, i, length--));
            assert_int_equal(length, 0);
        }
        repeats_free(&repeats);
    }
}

static void expect_stable_order(Rows rows, const int64_t *times, size_t first, size_t count) {
    assert_int_equal(rows.count, count - first);
    for (size_t i = 1; i < rows.count; i++) {
        uint32_t before = rows.index[i - 1], own = rows.index[i];
        CHECK(own >= first && (times[before] != times[own] ? times[before] < times[own] : before < own),
              "at %zu", i);
    }
    rows_free(&rows);
}

TEST(nodes_are_sorted_stably_however_many_are_out_of_place) {
    FOR_EACH_CASE(200) {
        Node nodes[200] = {0};
        int64_t starts[COUNT_OF(nodes)], ends[COUNT_OF(nodes)];
        Graph graph = {.nodes = nodes, .node_count = 1 + random_below(COUNT_OF(nodes))};
        uint64_t spread = 1 + random_below(100);
        for (size_t i = 0; i < graph.node_count; i++) {
            nodes[i] = (Node){(int64_t)(i / 3 + random_below(spread)), (int64_t)random_below(spread),
                              .kind = NODE_KERNEL};
            starts[i] = nodes[i].start;
            ends[i] = node_end(&nodes[i]);
        }
        Draft draft = {&graph, .device_end = graph.node_count, .job = JOB};
        draft_sort_by_end(&draft);
        expect_stable_order(draft.by_end, ends, 1, graph.node_count);
        expect_stable_order(draft_nodes_by_start(&draft), starts, 0, graph.node_count);
    }
}

TEST(one_row_out_of_order_is_seen_at_any_place) {
    int64_t keys[2 * BLOCK_ROWS + 2];
    for (size_t late = BLOCK_ROWS - 2; late + 1 < COUNT_OF(keys);
         late += late == BLOCK_ROWS ? BLOCK_ROWS : 1) {
        for (size_t row = 0; row < COUNT_OF(keys); row++)
            keys[row] = (int64_t)(row == late ? row + 1 : row == late + 1 ? late : row);
        Column *column = column_from_keys(unit_encoding(UNIT_ID), keys, COUNT_OF(keys), JOB);
        Rows rows = {COUNT_OF(keys), NULL};
        SUCCEEDS(column && sort_rows(&rows, column, false, JOB));
        for (size_t i = 0; i < rows.count; i++)
            assert_int_equal(keys[rows_at(&rows, i)], i);
        rows_free(&rows);
        column_release(column);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(rows_are_in_one_group_exactly_when_their_keys_are_equal),
        RUN(a_block_has_the_values_of_its_cells),
        RUN(a_builder_that_packs_gives_the_same_column),
        RUN(every_frequent_run_is_found_with_its_count),
        RUN(nodes_are_sorted_stably_however_many_are_out_of_place),
        RUN(one_row_out_of_order_is_seen_at_any_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
