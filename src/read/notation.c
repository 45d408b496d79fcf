#include "read/notation.h"

#include <string.h>

#include "base/mem.h"

enum { GROUP_DIGITS = 3 };

static bool take(Slice *rest, const char *mark) {
    size_t length = strlen(mark);
    if (length > rest->length || memcmp(rest->bytes, mark, length) != 0)
        return false;
    *rest = (Slice){rest->bytes + length, rest->length - length};
    return true;
}

/* A number rewritten with a decimal point and no grouping. It is never longer than its source. */
typedef struct {
    char text[NUMBER_TEXT_SIZE];
    size_t length;
} Rewritten;

static size_t move_digits(Slice *rest, Rewritten *out) {
    size_t count = 0;
    while (count < rest->length && is_digit(rest->bytes[count]))
        out->text[out->length++] = rest->bytes[count++];
    *rest = (Slice){rest->bytes + count, rest->length - count};
    return count;
}

/* The mark that groups, taken off `rest`; NULL when none stands there. */
static const char *take_grouping(Slice *rest, const char *own) {
    /* With the no-break and thin spaces, and the typographic apostrophe. */
    static const char *const ANYWHERE[] = {" ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"};
    for (size_t i = 0; own && i < COUNT_OF(ANYWHERE); i++)
        if (take(rest, ANYWHERE[i]))
            return ANYWHERE[i];
    return own && take(rest, own) ? own : NULL;
}

bool notation_parse(Slice cell, Notation notation, Decimal *number) {
    static const struct {
        const char *decimal, *grouping;
    } MARKS[] = {[NOTATION_PLAIN] = {".", NULL},
                 [NOTATION_POINT] = {".", ","},
                 [NOTATION_COMMA] = {",", "."},
                 [NOTATION_UNCLEAR] = {NULL, NULL}};
    if (notation <= NOTATION_POINT && decimal_parse(cell.bytes, cell.length, number))
        return true;
    Rewritten out = {.length = 0};
    if (cell.length > sizeof out.text)
        return false;
    if (!take(&cell, "+") && take(&cell, "-"))
        out.text[out.length++] = '-';
    size_t lead = move_digits(&cell, &out);
    bool may_group = lead > 0 && lead <= GROUP_DIGITS && out.text[out.length - lead] != '0';
    const char *grouping = may_group ? take_grouping(&cell, MARKS[notation].grouping) : NULL;
    for (bool more = grouping != NULL; more; more = take(&cell, grouping))
        if (move_digits(&cell, &out) != GROUP_DIGITS)
            return false;
    if (MARKS[notation].decimal && take(&cell, MARKS[notation].decimal)) {
        out.text[out.length++] = '.';
        move_digits(&cell, &out);
    }
    if (cell.length > 0 && *cell.bytes != 'E' && *cell.bytes != 'e')
        return false;
    memcpy(out.text + out.length, cell.bytes, cell.length);
    return decimal_parse(out.text, out.length + cell.length, number);
}

Marks notation_marks(Slice cell) {
    bool point = memchr(cell.bytes, '.', cell.length), comma = memchr(cell.bytes, ',', cell.length);
    Decimal number;
    bool as_point = notation_parse(cell, NOTATION_POINT, &number);
    if (!point && !comma)
        return as_point && !notation_parse(cell, NOTATION_PLAIN, &number) ? MARK_SPACES : 0;
    bool as_comma = notation_parse(cell, NOTATION_COMMA, &number);
    if (as_point && as_comma)
        return point ? MARK_EITHER_POINT : MARK_EITHER_COMMA;
    if (as_point)
        return (point ? MARK_DECIMAL_POINT : 0) | (comma ? MARK_GROUPING_COMMA : 0);
    return as_comma ? (point ? MARK_GROUPING_POINT : 0) | (comma ? MARK_DECIMAL_COMMA : 0) : 0;
}

enum {
    POINTS = MARK_DECIMAL_POINT | MARK_GROUPING_POINT | MARK_EITHER_POINT,
    COMMAS = MARK_DECIMAL_COMMA | MARK_GROUPING_COMMA | MARK_EITHER_COMMA,
    FOR_POINT = MARK_DECIMAL_POINT | MARK_GROUPING_COMMA,
    FOR_COMMA = MARK_DECIMAL_COMMA | MARK_GROUPING_POINT,
};

/* Where points group, a spreadsheet takes the profiler's 1959.079 for 1.959.079; only a decimal comma rules
 * that out. And one comma typed into a file of decimal points does not make thousands of them. */
static bool points_may_group(Marks own, Marks others) {
    Marks all = own | others;
    return (all & MARK_DECIMAL_COMMA) &&
           ((all & MARK_GROUPING_POINT) || ((own & MARK_DECIMAL_COMMA) && !(all & MARK_DECIMAL_POINT)));
}

Notation notation_settle(Marks own, Marks others, bool sure) {
    if (!sure && !(own & POINTS))
        return NOTATION_PLAIN;
    /* A column's own cells come first, since a spreadsheet leaves alone those that it takes for text. For the
     * same reason, another column's decimal points say nothing about this one's commas. */
    Marks shown = own & (FOR_POINT | FOR_COMMA);
    if (!shown && (own & COMMAS))
        shown = others & COMMAS;
    else if (!shown && (own & POINTS) && (others & FOR_COMMA))
        shown = others & MARK_GROUPING_POINT ? others : FOR_POINT | FOR_COMMA;
    else if (!shown)
        return NOTATION_POINT;
    if (!(shown & FOR_POINT) == !(shown & FOR_COMMA))
        return NOTATION_UNCLEAR;
    if (shown & FOR_POINT)
        return NOTATION_POINT;
    return !(own & POINTS) || points_may_group(own, others) ? NOTATION_COMMA : NOTATION_UNCLEAR;
}
