/* A dictionary of paths against its plain twin. */
#include "support.h"

/* Parts that begin alike, and go on with bytes on either side of the mark. */
static void random_path(Buffer *path) {
    static const char *const PARTS[] = {"a", "a:", "a<", "ab", "b", "", "a b", "\xc3\xa9"};
    buffer_truncate(path, random_one_in(2) ? 0 : random_below(path->length + 1));
    for (uint64_t parts = 1 + random_below(3); parts > 0; parts--)
        buffer_format(path, "%s%s", RANDOM_ITEM(PARTS), parts > 1 ? ";" : "");
}

static void expect_same(Dict *tree, Dict *plain) {
    Buffer scratch = {0};
    assert_int_equal(dict_size(tree), dict_size(plain));
    for (int64_t code = 0; code < (int64_t)dict_size(plain); code++) {
        assert_string_equal(dict_spell(tree, code, &scratch).bytes, dict_text(plain, code).bytes);
        assert_string_equal(dict_text(tree, code).bytes, dict_text(plain, code).bytes);
        assert_int_equal(dict_ranks(tree, JOB)[code], dict_ranks(plain, JOB)[code]);
    }
    buffer_free(&scratch);
}

TEST(it_numbers_finds_spells_and_orders_as_a_plain_one) {
    FOR_EACH_CASE(300) {
        Dict *plain = dict_new(), *tree = dict_new_for_paths();
        Buffer path = {0};
        for (uint64_t left = random_below(200); left > 0; left--) {
            random_path(&path);
            Slice text = slice_of(buffer_text(&path));
            assert_int_equal(dict_find(tree, text), dict_find(plain, text));
            assert_int_equal(dict_intern(tree, text, JOB), dict_intern(plain, text, JOB));
        }
        expect_same(tree, plain);
        buffer_free(&path);
        dict_release(plain);
        dict_release(tree);
    }
}

static int64_t intern_by_parts(Dict *tree, const char *text) {
    uint32_t parts[1024];
    size_t count = 0;
    do {
        Slice part = {text, strcspn(text, ";")};
        parts[count++] = (uint32_t)dict_part(tree, part, JOB);
        text += part.length;
    } while (*text++);
    return dict_intern_parts(tree, parts, count, JOB);
}

TEST(paths_by_parts_and_beyond_others_are_those_of_their_texts) {
    FOR_EACH_CASE(300) {
        Dict *plain_stems = dict_new(), *stems = dict_new_for_paths(), *plain = dict_new();
        Buffer path = {0}, rest = {0};
        for (uint64_t left = random_below(100); left > 0; left--) {
            random_path(&path);
            assert_int_equal(intern_by_parts(stems, buffer_text(&path)),
                             dict_intern(plain_stems, slice_of(buffer_text(&path)), JOB));
        }
        Dict *tree = dict_new_beyond(stems, JOB);
        for (uint64_t left = random_below(100); left > 0; left--) {
            random_path(&rest);
            Slice more = slice_of(buffer_text(&rest));
            int64_t stem = (int64_t)random_below(dict_size(stems) + 2) - 2;
            buffer_truncate(&path, 0);
            if (stem >= 0)
                buffer_format(&path, "%s%s", dict_text(plain_stems, stem).bytes, more.length > 0 ? ";" : "");
            buffer_add(&path, more.bytes);
            assert_int_equal(stem >= 0 ? dict_intern_beyond(tree, stems, stem, more, JOB)
                                       : dict_intern(tree, more, JOB),
                             dict_intern(plain, slice_of(buffer_text(&path)), JOB));
        }
        expect_same(tree, plain);
        buffer_free(&path);
        buffer_free(&rest);
        dict_release(plain_stems);
        dict_release(stems);
        dict_release(plain);
        dict_release(tree);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RUN(it_numbers_finds_spells_and_orders_as_a_plain_one),
                                       RUN(paths_by_parts_and_beyond_others_are_those_of_their_texts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
