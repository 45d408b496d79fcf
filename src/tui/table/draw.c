/* Draws a table: its summary, header, rows and caption. */
#include <stdlib.h>
#include <string.h>

#include "query/filter.h"
#include "table/cell.h"
#include "tui/core/action.h"
#include "tui/core/mouse.h"
#include "tui/table/layout.h"
#include "tui/term/short_name.h"

enum { TALLEST_PANE = 18 };

#define MISSING "-"

static Slice common_folder(const Profiles *profiles) {
    Slice root = slice_of(profiles->count > 0 ? profiles->items[0]->path : "");
    for (size_t i = 1; i < profiles->count; i++) {
        const char *path = profiles->items[i]->path;
        while (root.length > 0 && (strncmp(path, root.bytes, root.length) != 0 ||
                                   (path[root.length] != '/' && path[root.length] != '\0') ||
                                   (root.bytes[root.length] != '/' && root.bytes[root.length] != '\0')))
            root.length--;
    }
    return root;
}

static const char *path_below(Slice root, const char *path) {
    bool below = root.length > 0 && strncmp(path, root.bytes, root.length) == 0 && path[root.length] == '/';
    return below ? path + root.length + 1 : path;
}

static void click_column(App *app, size_t position) {
    table_view_current(app)->column = position;
    table_view_current(app)->cursor_is_away = false;
}

static void click_header(App *app, size_t position) {
    click_column(app, position);
    action_perform(app, ACTION_SORT);
}

static void draw_header(const TableView *view, const Layout *layout, Pen pen) {
    if (layout->count > 0 && layout->slots[layout->count - 1].position + 1 < view->result.shown_count)
        pen_text_at_end(&pen, ROLE_KEY, glyph(GLYPH_MORE_RIGHT));
    for (size_t i = 0; i < layout->count; i++) {
        const Slot *slot = &layout->slots[i];
        char *title = shown_title(view, slot->position);
        int start = pen.x;
        pen_text(&pen, ROLE_KEY, i == 1 && slot->position > 1 ? glyph(GLYPH_MORE_LEFT) : i > 0 ? " " : "");
        pen_text(&pen, ROLE_TEXT, " ");
        pen_cell(&pen, slot->position == view->column ? ROLE_HEADER_CURRENT : ROLE_HEADER, title, slot->width,
                 shown_is_text(view, slot->position) ? ALIGN_LEFT : ALIGN_RIGHT);
        pen.x += slot->bar > 0 ? slot->bar + 1 : 0;
        Area rows = view->view.cursor.lines;
        mouse_target((Pen){pen.y, start, MIN(pen.x, pen.end)}, 1, click_header, slot->position);
        mouse_target((Pen){rows.top, start, pen.x}, rows.height, click_column, slot->position);
        free(title);
    }
}

static void draw_cell(const TableView *view, const Slot *slot, Slice root, size_t row, Role role, Pen *pen) {
    const ColumnSpec *spec = shown_spec(view, slot->position);
    const Column *column = shown_column(view, slot->position);
    bool is_text = shown_is_text(view, slot->position);
    NumberText scratch;
    const char *text = column ? cell_text(spec, column, row, CELL_SCREEN, &scratch) : NULL;
    const char *recorded = text ? column_text(column, row) : NULL;
    char *name =
        recorded && recorded != text ? short_name(recorded, column->encoding.dict, slot->width) : NULL;
    text = name ? name : text;
    char *number = text && !is_text ? mem_format("%s%s", text, spec->unit == UNIT_PERCENT ? "%" : "") : NULL;
    if (number && draw_width(number) > MIN(slot->width, pen_room(pen)))
        pen_repeat(pen, role, "#", slot->width);
    else if (text && is_text && shown_is_source(view, slot->position))
        pen_path(pen, role, text, slot->width);
    else if (text && (shown_is_sentence(view, slot->position) ||
                      (shown_spec(view, slot->position)->flags & COLUMN_LISTING)))
        pen_sentence(pen, role, text, slot->width);
    else if (text && shown_is_notice_file(view, slot->position))
        pen_cell(pen, role, path_below(root, text), slot->width, ALIGN_LEFT);
    else
        pen_cell(pen, text || role != ROLE_TEXT ? role : ROLE_FAINT,
                 number   ? number
                 : text   ? text
                 : column ? MISSING
                          : glyph(GLYPH_ELLIPSIS),
                 slot->width, is_text ? ALIGN_LEFT : ALIGN_RIGHT);
    free(number);
    free(name);
}

static void draw_plain_bar(const TableView *view, size_t row, Pen *pen, int width) {
    int64_t key = column_key(view->result.frame.columns[view->bar_column], row);
    pen_bar(pen, ROLE_BAR, key == KEY_NULL || view->bar_full <= 0 ? 0 : (double)key / (double)view->bar_full,
            width);
}

static void draw_row(const TableView *view, const Layout *layout, size_t position, Pen pen) {
    size_t row = rows_at(&view->result.rows, position);
    bool current = position == view->view.cursor.row && !view->cursor_is_away;
    Role role = current ? ROLE_CURSOR : ROLE_TEXT;
    pen_text(&pen, role, current ? glyph(GLYPH_POINTER) : " ");
    for (size_t i = 0; i < layout->count; i++) {
        const Slot *slot = &layout->slots[i];
        pen_repeat(&pen, role, " ", i == 0 ? 0 : COLUMN_GAP);
        draw_cell(view, slot, layout->root, row,
                  current && slot->position == view->column ? ROLE_CURSOR_CELL : role, &pen);
        if (slot->bar > 0) {
            pen_text(&pen, ROLE_TEXT, " ");
            (table_view_style(view)->bar ? view->style->bar : draw_plain_bar)(view, row, &pen, slot->bar);
        }
    }
}

static char *describe_query(const TableView *view) {
    const Query *query = &view->applied;
    Buffer text = {0};
    size_t hidden = view->inherited_as ? MIN(view->inherited, query->where.count) : 0;
    Strings where = {hidden > 0 ? query->where.items + hidden : query->where.items,
                     query->where.count - hidden};
    buffer_add(&text, hidden > 0 ? view->inherited_as : "");
    char *parts[] = {strings_join(&query->selection.include, ", "),
                     strings_join(&query->selection.exclude, ", "), filter_join(&where),
                     strings_join(&query->group, ", "), filter_join(&query->having)};
    const char *const leads[] = {"select ", "exclude ", "", "by ", "having "};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_separate(&text, *parts[i] ? glyph(GLYPH_DOT) : "");
        buffer_format(&text, "%s%s", *parts[i] ? leads[i] : "", parts[i]);
        free(parts[i]);
    }
    return buffer_take(&text);
}

static void draw_summary(const App *app, const TableView *view, Pen pen) {
    const Frame *frame = &view->result.frame;
    Buffer counts = {0};
    buffer_format(&counts, "  %s of %s %s%s", number_format_count(view->result.size).text,
                  number_format_count(frame->rows).text, frame->table->noun,
                  frame->rows != 1 &&
                          (text_ends_with(frame->table->noun, "s") || text_ends_with(frame->table->noun, "x"))
                      ? "es"
                      : text_plural(frame->rows));
    if (view->total != KEY_NULL)
        buffer_format(&counts, "%s%s", glyph(GLYPH_DOT), number_format_time(view->total).text);
    buffer_add(&counts, " ");
    pen_text_at_end(&pen, ROLE_TEXT, buffer_text(&counts));
    buffer_free(&counts);

    char *query = describe_query(view);
    const TableKind *kind = table_view_kind(app, view);
    if (*query)
        pen_format(&pen, ROLE_FILTER, " %s", query);
    else if (kind || view->statement)
        pen_format(&pen, ROLE_FAINT, " %s", kind ? kind->help : view->statement);
    free(query);
}

static void want_visible(App *app, TableView *view, const Layout *layout) {
    Frame *frame = &view->result.frame;
    bool lacking = false;
    for (size_t i = 0; i < layout->count; i++) {
        size_t position = layout->slots[i].position;
        frame->wanted[view->result.shown[position]] = true;
        lacking |= !shown_column(view, position) && !(shown_spec(view, position)->flags & COLUMN_ON_REQUEST);
    }
    /* One pass over the file costs about the same for one of its columns as for all that are left. */
    for (size_t i = 0; lacking && i < view->result.shown_count; i++)
        frame->wanted[view->result.shown[i]] |= !(shown_spec(view, i)->flags & COLUMN_ON_REQUEST);
    if (view->pane)
        view->pane->want(frame);
    table_view_ensure(app, view, ACTION_COUNT);
}

/* The row's sentence and its file or origin, in lines for the screen. */
static Strings caption_of(const TableView *view, size_t position, int width) {
    Strings lines = {0};
    for (size_t i = 0; i < view->result.shown_count; i++) {
        bool is_origin = text_equal(shown_spec(view, i)->name, view->style->origin);
        bool tells = shown_column(view, i) &&
                     (shown_is_sentence(view, i) || shown_is_notice_file(view, i) || is_origin);
        const char *text =
            tells ? column_text(shown_column(view, i), rows_at(&view->result.rows, position)) : NULL;
        char *said = text ? mem_format("%s%s", is_origin ? "From " : "", text) : NULL;
        Strings part = said ? draw_wrap(said, width - 2) : (Strings){0};
        free(said);
        for (size_t line = 0; line < part.count; line++)
            strings_add(&lines, part.items[line]);
        strings_free(&part);
    }
    return lines;
}

/* Takes its lines from the bottom: as many as the longest caption needs, so that the rows keep still. */
static void draw_caption(const TableView *view, Area *area) {
    Strings lines = caption_of(view, view->view.cursor.row, area->width);
    size_t tallest = lines.count;
    for (size_t i = 0; tallest > 0 && i < MIN(view->result.rows.count, (size_t)ROWS_MEASURED); i++) {
        Strings other = caption_of(view, i, area->width);
        tallest = MAX(tallest, other.count);
        strings_free(&other);
    }
    int height = (int)MIN(tallest + 1, (size_t)area->height / 2);
    Area caption = area_take_bottom(area, height > 1 ? height : 0);
    Pen rule = area_line(area_take_top(&caption, 1), 0);
    pen_text(&rule, ROLE_FAINT, " ");
    pen_repeat(&rule, ROLE_FAINT, glyph(GLYPH_RULE), pen_room(&rule) - 1);
    for (int y = 0; y < caption.height && (size_t)y < lines.count; y++) {
        Pen pen = area_line(caption, y);
        bool cut = y + 1 == caption.height && (size_t)y + 1 < lines.count;
        pen_format(&pen, ROLE_TEXT, " %s%s", lines.items[y], cut ? glyph(GLYPH_ELLIPSIS) : "");
    }
    strings_free(&lines);
}

static char *why_empty(const App *app, const TableView *view) {
    if (view->absence)
        return mem_text(view->absence);
    if (view->style->why_empty && view->result.frame.rows == 0)
        return mem_text(view->style->why_empty(view));
    if (view->result.frame.rows > 0 && app->prompt->kind)
        return mem_text("No row passes the filter.");
    if (view->result.frame.rows > 0 && view->undo_count > 0)
        return mem_format("No row passes the filter; %s undoes it.", key_for(ACTION_UNDO).text);
    if (notices_count(app->job->notices, SEVERITY_INFO) > 0)
        return mem_format("No rows. If a notice explains it, %s shows it.", key_for(ACTION_NOTICES).text);
    return mem_text("No rows.");
}

static const char *choose_hints(const App *app, const TableView *view) {
    if (view->pane && view->pane->hints)
        return view->pane->hints(view);
    if (view->hints || table_view_style(view)->hints)
        return view->hints ? view->hints : view->style->hints;
    const TableKind *kind = table_view_kind(app, view);
    bool has_stacks = (view->table && schema_find(&view->source->schema, "stack") >= 0) ||
                      text_equal(view->table, "host_calls") ||
                      (kind && text_among(kind->sums_up, "kernels host_calls"));
    if (view->drills)
        return has_stacks
                   ? "Enter open, p call sites, s sort, & filter, i details, F group, c columns, w export"
                   : "Enter open, s sort, & filter, i details, F group, c columns, w export, / search";
    return has_stacks
               ? "Enter details, p stack, s sort, & filter, F group, H histogram, c columns, w export"
               : "Enter details, s sort, & filter, F group, H histogram, c columns, w export, / search";
}

void table_draw(App *app, View *base, Area area) {
    TableView *view = (TableView *)base;
    if (view->style->banner && (view->state || !view->style->prepare))
        view->style->banner(app, view, &area);
    if (!view->result.frame.table && !base->failure && view->style->waiting) {
        view->style->waiting(app, view, area);
        return;
    }
    if (!view->result.frame.table) {
        area_take_top(&area, area.height > 2);
        area_paragraph(area, ROLE_WARNING, base->failure ? base->failure : "");
        return;
    }
    if (table_view_style(view)->surround)
        view->style->surround(app, view, &area);
    draw_summary(app, view, area_line(area_take_top(&area, area.height > 2), 0));
    Pen header = area_line(area_take_top(&area, area.height > 1), 0);
    int most_rows = MAX(area.height * 2 / 5 + 1, area.height - TALLEST_PANE);
    int for_rows = (int)MIN(MAX(view->result.rows.count, 1), (size_t)most_rows);
    Area pane = area_take_bottom(&area, view->pane ? area.height - for_rows : 0);

    if (!view->pane && table_view_has_row(view) && !table_view_style(view)->no_caption)
        draw_caption(view, &area);

    Layout layout;
    layout.root = table_lists_notices(view) ? common_folder(&app->session->profiles) : slice_of("");
    table_lay_out(view, area.width, &layout);
    want_visible(app, view, &layout);
    cursor_fit(&base->cursor, area);
    draw_header(view, &layout, header);
    for (int y = 0; y < area.height && base->cursor.top + (size_t)y < base->cursor.count; y++)
        draw_row(view, &layout, base->cursor.top + (size_t)y, area_line(area, y));
    char *why = base->cursor.count == 0 ? why_empty(app, view) : NULL;
    if (why)
        area_paragraph(area, ROLE_FAINT, why);
    free(why);
    if (view->pane && table_view_has_row(view))
        view->pane->draw(app, view, pane);
    base->hints = choose_hints(app, view);
    base->ungroups = table_view_before_grouping(view) >= 0;
}
