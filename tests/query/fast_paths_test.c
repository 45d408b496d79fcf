/* Fast paths beside their plain twins, on inputs large enough to take them. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

#include "base/ascii_run.h"
#include "model/trace/lane_search.h"
#include "query/aggregate.h"
#include "query/sort.h"
#include "read/input.h"
#include "read/trace_layout.h"

TEST(an_ascii_run_ends_where_its_plain_twin_does) {
    char text[40];
    for (size_t at = 0; at < sizeof text; at++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            memset(text, byte % 2 ? ' ' : '~', sizeof text);
            text[at] = (char)byte;
            Slice slice = {text, at + 1 + (size_t)byte % (sizeof text - at)};
            assert_int_equal(ascii_run(slice), ascii_run_from(slice, 0));
        }
    }
}

TEST(texts_are_ranked_as_strcmp_orders_them) {
    static const char *const PIECES[] = {
        "a", "b", "aclnnMatmul_", "12345678", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", "é", "\x01"};
    FOR_EACH_CASE(60) {
        Dict *dict = dict_new();
        Buffer text = {0};
        for (uint64_t count = random_below(3000); count-- > 0;) {
            buffer_truncate(&text, random_below(text.length + 1));
            for (uint64_t pieces = random_below(6); pieces-- > 0;)
                buffer_add(&text, RANDOM_ITEM(PIECES));
            dict_intern(dict, slice_of(buffer_text(&text)), JOB);
        }
        const uint32_t *ranks = dict_ranks(dict, JOB);
        SUCCEEDS(ranks);
        const char **sorted = mem_alloc(dict_size(dict), sizeof *sorted);
        for (uint32_t code = 0; code < dict_size(dict); code++)
            sorted[ranks[code]] = dict_text(dict, code).bytes;
        for (size_t rank = 1; rank < dict_size(dict); rank++)
            CHECK(sorted[rank - 1] && sorted[rank] && strcmp(sorted[rank - 1], sorted[rank]) < 0,
                  "at rank %zu", rank);
        free(sorted);
        buffer_free(&text);
        dict_release(dict);
    }
}

TEST(texts_get_the_same_codes_together_as_one_by_one) {
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    Dict *together = dict_new(), *singly = dict_new();
    FOR_EACH_CASE(50) {
        Slice texts[100];
        int64_t codes[COUNT_OF(texts)];
        size_t count = random_below(COUNT_OF(texts));
        for (size_t i = 0; i < count; i++)
            texts[i] = (Slice){LETTERS + random_below(16), random_below(20)};
        dict_intern_all(together, texts, count, codes, JOB);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(codes[i], dict_intern(singly, texts[i], JOB));
    }
    dict_release(together);
    dict_release(singly);
}

static Column *random_numbers(size_t rows) {
    int64_t *keys = mem_alloc(rows, sizeof *keys), slope = (int64_t)random_below(3) - 1;
    uint64_t spread = UINT64_C(1) << random_below(40), rarity = 1 + random_below(50);
    for (size_t row = 0; row < rows; row++)
        keys[row] = random_one_in(rarity) ? KEY_NULL : slope * (int64_t)row + (int64_t)random_below(spread);
    Column *column = column_from_keys(unit_encoding(UNIT_COUNT), keys, rows, JOB);
    free(keys);
    return column;
}

TEST(a_sort_in_stripes_is_ordered_and_stable) {
    FOR_EACH_CASE(8) {
        Column *column = random_numbers(66000 + random_below(200000));
        Rows rows = {column->rows, NULL};
        bool descending = random_one_in(2);
        SUCCEEDS(sort_rows(&rows, column, descending, JOB));
        size_t misplaced = 0;
        for (size_t i = 1; i < rows.count; i++) {
            size_t before = rows_at(&rows, i - 1), row = rows_at(&rows, i);
            int64_t earlier = column_key(column, before), key = column_key(column, row);
            misplaced += earlier == key ? before >= row : (earlier > key) != descending;
        }
        assert_int_equal(misplaced, 0);
        assert_int_equal(rows.count, column->rows);
        rows_free(&rows);
        column_release(column);
    }
}

TEST(stripes_that_are_each_in_order_are_still_sorted) {
    enum { HALF = 48 * BLOCK_ROWS, ROWS = 2 * HALF }; /* two stripes */
    static int64_t keys[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        keys[row] = row < HALF;
    Column *column = column_from_keys(unit_encoding(UNIT_COUNT), keys, ROWS, JOB);
    Rows rows = {ROWS, NULL};
    SUCCEEDS(sort_rows(&rows, column, false, JOB));
    assert_int_equal(rows_at(&rows, 0), HALF);
    rows_free(&rows);
    column_release(column);
}

TEST(the_contenders_give_the_first_rows_of_a_full_sort) {
    size_t narrowed = 0;
    FOR_EACH_CASE(100) {
        Column *column = random_numbers(5000 + random_below(10000));
        Rows all = {column->rows, NULL}, few;
        if (random_one_in(2) && rows_spell_out(&all, JOB))
            for (size_t i = 0; i < all.count; i++)
                all.index[i] = (uint32_t)random_below(all.count);
        bool descending = random_one_in(2);
        size_t wanted = 1 + random_below(30);
        SUCCEEDS(rows_copy(&few, &all, JOB) && sort_keep_contenders(&few, column, descending, wanted, JOB));
        SUCCEEDS(sort_rows(&few, column, descending, JOB) && sort_rows(&all, column, descending, JOB));
        assert_true(few.count >= wanted);
        for (size_t i = 0; i < wanted; i++)
            assert_int_equal(rows_at(&few, i), rows_at(&all, i));
        narrowed += few.count < all.count / 2;
        rows_free(&few);
        rows_free(&all);
        column_release(column);
    }
    assert_true(narrowed > 0);
}

TEST(blocks_of_keys_are_those_of_single_cells) {
    FOR_EACH_CASE(100) {
        Column *column = random_numbers(1 + random_below(3000));
        int64_t keys[BLOCK_ROWS];
        size_t first = random_below(column->rows), count = column_read(column, NULL, first, keys);
        KeyRange range = KEY_RANGE_EMPTY, plain = KEY_RANGE_EMPTY;
        key_range_widen(&range, keys, count);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(keys[i], column_key(column, first + i));
            plain = keys[i] == KEY_NULL
                        ? (KeyRange){plain.min, plain.max, true}
                        : (KeyRange){MIN(plain.min, keys[i]), MAX(plain.max, keys[i]), plain.has_nulls};
        }
        assert_true(range.min == plain.min && range.max == plain.max && range.has_nulls == plain.has_nulls);
        column_release(column);
    }
}

static void add_random_object(Buffer *out, bool nested) {
    static const char *const KEYS[] = {"ph",
                                       "name",
                                       "ts",
                                       "args",
                                       "args",
                                       "bp",
                                       "traceEvents",
                                       "a key of over sixteen bytes",
                                       "a key of over sixteen bytes too",
                                       "grid",
                                       "q\\q"};
    static const char *const VALUES[] = {
        "\"X\"",    "\"a\\nb\"", "\"é\"", "\"a\\q\"", "17",  "1736408883704643.212",
        "-4",       "1e5",       ".5",    "null",     "inf", "true",
        "[1, [2]]", "\"\"",      "",      "7/"};
    static const char *const SPACES[] = {"", "", "", "", "", "", "", "", " ", "\n  "};
    buffer_add(out, "{");
    for (uint64_t left = random_below(4); left-- > 0;) {
        const char *key = RANDOM_ITEM(KEYS);
        buffer_format(out, "\"%s\":", key);
        buffer_add(out, RANDOM_ITEM(SPACES));
        if (!nested && text_equal(key, "args") && !random_one_in(4))
            add_random_object(out, true);
        else
            buffer_add(out, RANDOM_ITEM(VALUES));
        buffer_add(out, (left > 0) != random_one_in(30) ? "," : "");
        buffer_add(out, RANDOM_ITEM(SPACES));
    }
    buffer_add(out, "}");
}

static void expect_same_event(const TraceEvent *fast, const TraceEvent *plain) {
    assert_true(fast->present == plain->present && fast->escaped == plain->escaped);
    for (size_t field = 0; field < TRACE_MAX_FIELDS; field++)
        if (event_has(plain, field))
            assert_memory_equal(&fast->fields[field], &plain->fields[field], sizeof(Slice));
}

/* Most repeat one of a few, with a byte changed, added or left out. */
static void add_random_objects(Buffer *text) {
    static const char *const USUAL[] = {"{\"ph\": \"X\", \"cat\": \"op1\", \"pid\": 42, \"tid\": 7, \"ts\": "
                                        "17.25, \"args\": {\"grid\": -1, \"x\": 80}}",
                                        "{\"name\":\"a\",\"ts\":\"1736408883704643.212\",\"dur\":0.5,"
                                        "\"args\":{\"grid\":1,\"name\":2,\"grid\":33},\"id\":9}",
                                        "{\n  \"id\": 1234567890123456789, \"pid\": 1234567890123456789, "
                                        "\"tid\": 12,\n  \"args\": {\n  }\n}"};
    static const char *const GAPS[] = {", ", ", ", ", ", ",\n  ", "\n", " ", "], ", "]}"};
    static const char BYTES[] = "00999.-e\"\\ ,}{:aZ";
    for (size_t i = 0; i < 300; i++) {
        const char *usual = RANDOM_ITEM(USUAL);
        size_t at = random_below(strlen(usual));
        if (random_one_in(3))
            add_random_object(text, false);
        else if (random_one_in(3))
            buffer_add(text, usual);
        else
            buffer_format(text, "%.*s%.*s%s", (int)at, usual, !random_one_in(4),
                          &BYTES[random_below(strlen(BYTES))], usual + at + random_below(2));
        buffer_add(text, RANDOM_ITEM(GAPS));
    }
}

TEST(an_event_read_by_its_layout_is_that_of_the_plain_parser) {
    static const char *const NAMES[] = {"name", "grid", "a key of over sixteen bytes"};
    ArgIndex args = {NAMES, {[4] = 1 | 2, [27] = 4}};
    Layouts *layouts = mem_alloc(1, sizeof *layouts);
    size_t taken = 0, sound = 0;
    FOR_EACH_CASE(200) {
        Buffer text = {0};
        add_random_objects(&text);
        size_t length = text.length - random_below(20);
        buffer_truncate(&text, length);
        buffer_add_bytes(&text, (const char[INPUT_PADDING]){0}, INPUT_PADDING);
        for (const char *at = text.data, *next; (at = strchr(at, '{')); at++) {
            TraceParser fast, plain;
            TraceEvent by_layout, parsed;
            trace_parser_init(&fast, at, text.data + length, &args);
            trace_parser_init(&plain, at, text.data + length, &args);
            bool is_event = trace_parse_event(&plain, &parsed);
            sound += is_event && parsed.present >> FIRST_ARG != 0;
            if (!layouts_parse_event(layouts, &fast, &by_layout))
                continue;
            CHECK(is_event, "the plain parser refuses %.80s", at);
            assert_true(fast.at == plain.at && fast.damage == plain.damage);
            expect_same_event(&by_layout, &parsed);
            taken += by_layout.present >> FIRST_ARG != 0;
            const char *after = skip_space(plain.at + (*plain.at == ','));
            assert_int_equal(layouts_follow_event(layouts, &fast, &next), trace_is_followed_well(&plain));
            assert_true(fast.at == plain.at && next == after);
        }
        buffer_free(&text);
    }
    free(layouts);
    CHECK(taken > sound * 9 / 10, "only %zu of %zu events took the fast path", taken, sound);
}

static int compare_keyed(const void *left, const void *right) {
    const KeyedRow *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : a->row < b->row ? -1 : 1;
}

TEST(merging_runs_sorts_as_qsort_does) {
    FOR_EACH_CASE(300) {
        size_t count = case_number == 0 ? 150000 : random_below(random_one_in(10) ? 5000 : 300);
        uint64_t jitter = 1 + random_below(100), run = 1 + random_below(200);
        KeyedRow *items = mem_alloc(count, sizeof *items);
        int64_t key = 0;
        for (uint32_t i = 0; i < count; i++) {
            key = random_one_in(run) ? (int64_t)random_below(count + 1) - 50 : key + (int64_t)random_below(3);
            items[i] = (KeyedRow){random_one_in(99) ? KEY_NULL : key + (int64_t)random_below(jitter), i};
        }
        KeyedRow *plain = mem_copy(items, count, sizeof *items);
        qsort(plain, count, sizeof *plain, compare_keyed);
        SUCCEEDS(sort_keyed(items, count, JOB));
        assert_true(memcmp(items, plain, count * sizeof *items) == 0);
        free(items);
        free(plain);
    }
}

TEST(a_percentile_found_by_buckets_is_that_of_the_sorted_keys) {
    FOR_EACH_CASE(40) {
        size_t count = 2500 + random_below(4000), counts[3] = {0};
        int64_t *keys = mem_alloc(count, sizeof *keys), *sorted = mem_alloc(3 * count, sizeof *sorted);
        Partition partition = {.group_of = mem_alloc(count, sizeof(uint32_t)), .firsts.count = 3};
        uint64_t widest = 1 + random_below(61);
        for (size_t row = 0; row < count; row++) {
            uint32_t group = partition.group_of[row] = (uint32_t)random_below(3);
            keys[row] = group == 2 || random_one_in(9)
                            ? KEY_NULL
                            : (int64_t)random_below(UINT64_C(2) << random_below(widest)) - 7;
            if (keys[row] != KEY_NULL)
                sorted[group * count + counts[group]++] = keys[row];
        }
        Column *values = column_from_keys(unit_encoding(UNIT_DURATION), keys, count, JOB);
        Column *found = aggregate(case_number % 2 ? AGGREGATE_P99 : AGGREGATE_P50,
                                  &(AggregateInput){&(Rows){count, NULL}, &partition, .values = values}, JOB);
        for (size_t group = 0; group < 2; group++) {
            qsort(sorted + group * count, counts[group], sizeof *sorted, number_compare);
            size_t position = (size_t)((double)(counts[group] - 1) * (case_number % 2 ? 0.99 : 0.5));
            assert_true(column_key(found, group) == sorted[group * count + position]);
        }
        assert_true(column_key(found, 2) == KEY_NULL);
        column_release(found);
        column_release(values);
        free(partition.group_of);
        free(sorted);
        free(keys);
    }
}

TEST(an_events_times_are_rounded_as_decimals_are) {
    FOR_EACH_CASE(5000) {
        Buffer text = {0};
        add_decimal(&text, (Wide)(random_below(UINT64_MAX) >> random_below(64)), (int)random_below(9));
        TraceEvent event = {.present = 1, .fields = {{NULL, text.length}}};
        buffer_repeat(&text, " ", INPUT_PADDING);
        event.fields[0].bytes = text.data;
        Decimal number;
        int64_t plain;
        if (!decimal_parse(text.data, event.fields[0].length, &number) ||
            !decimal_scale(number, TIME_DECIMALS, ROUND_NEAREST, &plain))
            plain = KEY_NULL;
        CHECK(event_nanoseconds(&event, 0) == plain, "%s is misread", text.data);
        buffer_free(&text);
    }
}

TEST(a_search_from_any_guess_ends_where_a_plain_one_does) {
    typedef struct {
        int64_t start;
        uint32_t lane;
    } Item;
    FOR_EACH_CASE(300) {
        Item items[60] = {{0, 0}};
        Rows rows = {random_below(COUNT_OF(items)), NULL};
        for (size_t i = 1; i < rows.count; i++)
            items[i] = random_one_in(15)
                           ? (Item){0, items[i - 1].lane + 1}
                           : (Item){items[i - 1].start + (int64_t)random_below(3), items[i - 1].lane};
        uint32_t lane = (uint32_t)random_below(4);
        int64_t time = (int64_t)random_below(20);
        size_t plain = 0;
        while (plain < rows.count &&
               (items[plain].lane < lane || (items[plain].lane == lane && items[plain].start < time)))
            plain++;
        for (size_t guess = 0; guess <= rows.count; guess++)
            assert_int_equal(lane_find_near(LANE_LIST(&rows, items), lane, time, guess), plain);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RUN(an_ascii_run_ends_where_its_plain_twin_does),
        RUN(texts_are_ranked_as_strcmp_orders_them),
        RUN(a_sort_in_stripes_is_ordered_and_stable),
        RUN(stripes_that_are_each_in_order_are_still_sorted),
        RUN(the_contenders_give_the_first_rows_of_a_full_sort),
        RUN(an_event_read_by_its_layout_is_that_of_the_plain_parser),
        RUN(merging_runs_sorts_as_qsort_does),
        RUN(a_percentile_found_by_buckets_is_that_of_the_sorted_keys),
        RUN(an_events_times_are_rounded_as_decimals_are),
        RUN(texts_get_the_same_codes_together_as_one_by_one),
        RUN(a_search_from_any_guess_ends_where_a_plain_one_does),
        RUN(blocks_of_keys_are_those_of_single_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
