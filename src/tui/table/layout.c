#include "tui/table/layout.h"

#include <stdlib.h>

#include "base/demangle.h"
#include "table/cell.h"

enum {
    DISTINCT_MEASURED = 4096,
    LEAST_TEXT = 9,    /* a text column is cut down to this to fit at the screen's edge */
    LEAST_SOURCE = 20, /* the same for file:line */
    WIDEST_FIRST = 34, /* wider text only gets the cells that no further column can use */
    WIDEST_TEXT = 26,
    LEAST_BAR = 6,
    WIDEST_BAR = 24,
};

char *shown_title(const TableView *view, size_t position) {
    const ColumnSpec *spec = shown_spec(view, position);
    const char *unit =
        spec->unit == UNIT_PERCENT || spec->unit == UNIT_BYTES ? NULL : unit_symbol(spec->unit);
    bool sorted = view->result.sorted_by == (ptrdiff_t)view->result.shown[position];
    return mem_format("%s%s%s%s%s", spec->title, unit ? " " : "", unit ? unit : "", sorted ? " " : "",
                      sorted ? glyph(view->applied.ascending ? GLYPH_ASCENDING : GLYPH_DESCENDING) : "");
}

static int number_width(const ColumnSpec *spec, const Column *column, int64_t key) {
    return draw_width(cell_number(spec, column, key, CELL_SCREEN).text) + (spec->unit == UNIT_PERCENT);
}

/* Any real may have every digit, unless it is rounded: then only the ends are longer than -1.23e-100. */
static int real_width(const ColumnSpec *spec, const Column *column) {
    enum { EVERY_DIGIT = 24, ROUNDED = 10 };
    KeyRange range = column->range;
    if (!(spec->flags & COLUMN_INEXACT) || key_to_real(MAX(range.max, -range.min)) >= CELL_ROUNDED_BELOW)
        return EVERY_DIGIT;
    int least = number_width(spec, column, range.min), most = number_width(spec, column, range.max);
    return MAX(MAX(least, most), (int)ROUNDED);
}

/* Measured once for all rows, so that columns keep still while the rows scroll. */
static int measure(const TableView *view, size_t position) {
    const Column *column = shown_column(view, position);
    const Rows *rows = &view->result.rows;
    int widest = 1;
    if (column_is_all_null(column))
        return widest;
    if (shown_spec(view, position)->unit == UNIT_BYTES) /* the longest need not be at either end */
        return draw_width("1,023.9 MiB") + (column->range.min < 0);
    if (column->encoding.storage == STORE_REAL)
        return real_width(shown_spec(view, position), column);
    if (!column_is_text(column)) {
        int least = number_width(shown_spec(view, position), column, column->range.min);
        int most = number_width(shown_spec(view, position), column, column->range.max);
        return MAX(least, most);
    }
    bool by_value = rows->count > ROWS_MEASURED;
    size_t count = by_value ? MIN(dict_size(column->encoding.dict), (size_t)DISTINCT_MEASURED) : rows->count;
    for (size_t i = 0; i < count; i++) {
        const char *text = by_value ? dict_text(column->encoding.dict, (int64_t)i).bytes
                                    : column_text(column, rows_at(rows, i));
        int width = text ? draw_width(demangled(text)) : 1;
        widest = MAX(widest, width);
    }
    return widest;
}

static int full_width(TableView *view, size_t position) {
    ColumnWidth *width = &view->widths[view->result.shown[position]];
    if (width->natural == 0 && shown_column(view, position))
        width->natural = measure(view, position);
    char *title = shown_title(view, position);
    int title_width = draw_width(title);
    free(title);
    return MAX(width->natural, title_width);
}

static int column_width(TableView *view, size_t position, int screen_width, int widest) {
    int full = full_width(view, position);
    ColumnWidth width = view->widths[view->result.shown[position]];
    /* A number is never cut: a part of it would read as another number. */
    if (!shown_is_text(view, position))
        return width.chosen > 0 ? MAX(width.chosen, width.natural) : full;
    if (width.chosen > 0)
        return MIN(width.chosen, screen_width - 2);
    int most = position == 0 ? MIN(screen_width * 2 / 5, (int)WIDEST_FIRST)
                             : MIN(screen_width / 3, (int)WIDEST_TEXT);
    if (shown_is_sentence(view, position))
        most = table_lists_notices(view) ? screen_width / 2 : screen_width * 2 / 3;
    if (shown_is_notice_file(view, position))
        most = screen_width / 3;
    if (shown_is_source(view, position))
        most = position == 0 ? screen_width / 2 : MAX(most, (int)LEAST_SOURCE);
    return MIN(full, MAX(MIN(most, widest), (int)LEAST_TEXT));
}

/* The bar stands after the share where that is shown, else after the column that it draws. */
static bool has_bar(const TableView *view, size_t position) {
    const char *anchor = view->bar_column >= 0
                             ? column_shown_name(frame_spec(&view->result.frame, (size_t)view->bar_column))
                             : NULL;
    for (size_t i = 0; anchor && i < view->result.shown_count; i++)
        if (text_equal(anchor, "total_time") && text_equal(shown_spec(view, i)->name, "share"))
            anchor = "share";
    return text_equal(shown_spec(view, position)->name, anchor);
}

/* No text column that the user has not sized gets more than `widest`. Returns the cells left over. */
static int place_columns(TableView *view, int screen_width, int widest, Layout *layout) {
    int room = screen_width - 2 + COLUMN_GAP;
    layout->count = 0;
    for (size_t position = 0; position < view->result.shown_count && layout->count < MAX_SLOTS;
         position = position == 0 ? view->first_column : position + 1) {
        Slot slot = {position, column_width(view, position, screen_width, widest), 0};
        bool is_first_or_current = layout->count == 0 || (position == view->column && layout->count == 1);
        int least = shown_is_source(view, position) ? LEAST_SOURCE : LEAST_TEXT;
        bool may_cut = shown_is_text(view, position) && position != view->column &&
                       !(shown_spec(view, position)->flags & COLUMN_WHOLE) && room - COLUMN_GAP >= least;
        if (slot.width + COLUMN_GAP > room && !may_cut && !is_first_or_current)
            break;
        slot.width = MAX(MIN(slot.width, room - COLUMN_GAP), 0);
        room -= slot.width + COLUMN_GAP;
        slot.bar =
            has_bar(view, position) && room > LEAST_BAR
                ? MIN(room - 1, MAX(screen_width / (table_view_style(view)->bar ? 4 : 14), (int)LEAST_BAR))
                : 0;
        room -= slot.bar > 0 ? slot.bar + 1 : 0;
        layout->slots[layout->count++] = slot;
    }
    return room;
}

static void share_out(TableView *view, Layout *layout, int spare) {
    for (Slot *slot = layout->slots; slot < layout->slots + layout->count && spare > 0; slot++) {
        int lacking = view->widths[view->result.shown[slot->position]].chosen > 0
                          ? 0
                          : full_width(view, slot->position) - slot->width;
        slot->width += MIN(lacking, spare);
        spare -= MIN(lacking, spare);
    }
    for (Slot *slot = layout->slots; slot < layout->slots + layout->count && spare > 0; slot++)
        if (slot->bar > 0)
            slot->bar = MAX(slot->bar, MIN(slot->bar + spare, WIDEST_BAR * (view->binned ? 2 : 1)));
}

/* The widest that text may be for the cost to be on screen, where only a few columns of text precede it. */
static int widest_before_cost(TableView *view, int screen_width, Layout *layout) {
    enum { FEW = 3 };
    size_t cost = 0;
    while (cost < view->result.shown_count && (ptrdiff_t)view->result.shown[cost] != view->bar_column)
        cost++;
    if (view->first_column > 1 || cost > FEW || cost == view->result.shown_count)
        return screen_width;
    for (int widest = screen_width; widest >= LEAST_SOURCE; widest = MIN(widest, screen_width * 2 / 3) - 1) {
        place_columns(view, screen_width, widest, layout);
        if (layout->count > cost)
            return widest;
    }
    return screen_width;
}

void table_lay_out(TableView *view, int screen_width, Layout *layout) {
    view->first_column = MAX(MIN(view->first_column, view->column), 1);
    int spare = place_columns(view, screen_width, widest_before_cost(view, screen_width, layout), layout);
    while (layout->count > 0 && layout->slots[layout->count - 1].position < view->column &&
           view->first_column < view->column) {
        view->first_column++;
        spare = place_columns(view, screen_width, screen_width, layout);
    }
    share_out(view, layout, spare);
    for (size_t i = 0; i < layout->count; i++)
        view->widths[view->result.shown[layout->slots[i].position]].drawn = layout->slots[i].width;
}
