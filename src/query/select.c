#include "query/select.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "base/demangle.h"

enum { UNDECIDED, DROPPED, KEPT };

/* Indices stay digits, without leading zeros, so that no range is too large. */
typedef struct {
    const char *glob; /* NULL for a range of indices */
    Slice first, last;
} Selector;

NameSelection selection_copy(const NameSelection *selection) {
    return (NameSelection){strings_copy(&selection->include), strings_copy(&selection->exclude)};
}

void selection_free(NameSelection *selection) {
    strings_free(&selection->include);
    strings_free(&selection->exclude);
}

static bool scan_index(const char **at, Slice *index) {
    while (**at == '0' && is_digit((*at)[1]))
        ++*at;
    *index = (Slice){*at, strspn(*at, "0123456789")};
    *at += index->length;
    return index->length > 0;
}

static bool parse(const char *text, Selector *selector, Job *job) {
    *selector = (Selector){.glob = *text == '@' ? NULL : text};
    const char *at = text + (*text == '@');
    bool valid = selector->glob ? *text != '\0' : scan_index(&at, &selector->first);
    selector->last = selector->first;
    if (valid && !selector->glob && text_starts_with(at, "..")) {
        at += strlen("..");
        valid = scan_index(&at, &selector->last);
    }
    if (valid && (selector->glob || !*at))
        return true;
    job_set_error(job, ERROR_BAD_SELECTOR, "%s: a selector is a glob, an index as @3, or a range as @3..7",
                  valid   ? "expected the end"
                  : *text ? "expected digits"
                          : "it is empty");
    job_point_at(job, text, (size_t)(at - text));
    return false;
}

bool selector_check(const char *text, Job *job) {
    Selector selector;
    return parse(text, &selector, job);
}

/* The includes, then the excludes. The caller frees them. */
static Selector *parse_all(const NameSelection *selection, Job *job) {
    size_t includes = selection->include.count, count = includes + selection->exclude.count;
    Selector *selectors = mem_alloc(count, sizeof *selectors);
    for (size_t i = 0; i < count; i++) {
        const char *text =
            i < includes ? selection->include.items[i] : selection->exclude.items[i - includes];
        if (!parse(text, &selectors[i], job)) {
            free(selectors);
            return NULL;
        }
    }
    return selectors;
}

/* Empty when the name has none. conv_02 has none: @2 stands for the glob *_2. */
static Slice index_of(Slice name) {
    size_t start = name.length;
    while (start > 0 && is_digit(name.bytes[start - 1]))
        start--;
    Slice index = {name.bytes + start, name.length - start};
    bool marked =
        (start >= 1 && index.bytes[-1] == '_') || (start >= 3 && text_starts_with(index.bytes - 3, "-op"));
    return marked && (index.length == 1 || index.bytes[0] != '0') ? index : (Slice){0};
}

static bool at_most(Slice a, Slice b) {
    return a.length != b.length ? a.length < b.length : memcmp(a.bytes, b.bytes, a.length) <= 0;
}

static bool fits_glob(const char *glob, const char *name) {
    if (fnmatch(glob, name, FNM_NOESCAPE) == 0)
        return true;
    const char *readable = demangled(name);
    return readable != name && fnmatch(glob, readable, FNM_NOESCAPE) == 0;
}

static bool matches_any(const Selector *selectors, size_t count, Slice name) {
    Slice index = index_of(name);
    for (const Selector *one = selectors; one < selectors + count; one++)
        if (one->glob ? fits_glob(one->glob, name.bytes)
                      : index.length > 0 && at_most(one->first, index) && at_most(index, one->last))
            return true;
    return false;
}

static bool is_selected(const NameSelection *selection, const Selector *selectors, Slice name) {
    size_t includes = selection->include.count;
    return (includes == 0 || matches_any(selectors, includes, name)) &&
           !matches_any(selectors + includes, selection->exclude.count, name);
}

/* How well a column serves as the name of a row; 0 for not at all. */
static int fitness_as_name(const ColumnSpec *spec) {
    if (spec->flags & (COLUMN_INTERNAL | COLUMN_OWNER))
        return 0;
    if (text_among(spec->name, "name op_name") || text_equal(spec->alias, "name"))
        return 3;
    return spec->unit != UNIT_TEXT ? 0 : spec->flags & COLUMN_LABEL ? 2 : !(spec->flags & COLUMN_ON_REQUEST);
}

/* The first of the fittest columns, or -1. */
static ptrdiff_t name_column(const Frame *frame) {
    ptrdiff_t column = -1;
    int best = 0;
    for (size_t i = 0; i < frame_width(frame); i++) {
        int fitness = fitness_as_name(frame_spec(frame, i));
        column = fitness > best ? (ptrdiff_t)i : column;
        best = MAX(best, fitness);
    }
    return column;
}

static bool is_empty(const NameSelection *selection) {
    return selection->include.count + selection->exclude.count == 0;
}

bool selection_want(const NameSelection *selection, Frame *frame, Job *job) {
    if (is_empty(selection))
        return true;
    Selector *selectors = parse_all(selection, job);
    if (!selectors)
        return false;
    free(selectors);
    ptrdiff_t column = name_column(frame);
    if (column < 0)
        return job_fail(job, ERROR_BAD_SELECTOR, "a %s has no name to select by: use a filter",
                        frame->table->noun);
    frame->wanted[column] = true;
    return true;
}

/* `verdicts` is by dictionary code, so that each distinct text is matched once. */
static bool keeps(const NameSelection *selection, const Selector *selectors, const Column *names, size_t row,
                  uint8_t *verdicts) {
    int64_t key = column_key(names, row);
    if (key == KEY_NULL)
        return selection->include.count == 0;
    if (!column_is_text(names))
        return is_selected(selection, selectors, slice_of(column_number_text(names, key).text));
    if (verdicts[key] == UNDECIDED)
        verdicts[key] =
            is_selected(selection, selectors, dict_text(names->encoding.dict, key)) ? KEPT : DROPPED;
    return verdicts[key] == KEPT;
}

bool selection_apply(const NameSelection *selection, const Frame *frame, Rows *rows, Job *job) {
    if (is_empty(selection))
        return true;
    const Column *names = frame->columns[name_column(frame)];
    Selector *selectors = parse_all(selection, job);
    uint8_t *verdicts = budget_zeroed(column_is_text(names) ? dict_size(names->encoding.dict) : 0, 1, job);
    if (selectors && verdicts && rows_spell_out(rows, job)) {
        size_t kept = 0;
        for (size_t i = 0; i < rows->count && (i % BLOCK_ROWS != 0 || !job_stopped(job)); i++)
            if (keeps(selection, selectors, names, rows->index[i], verdicts))
                rows->index[kept++] = rows->index[i];
        rows->count = kept;
    }
    budget_free(verdicts);
    free(selectors);
    return !job_stopped(job);
}
