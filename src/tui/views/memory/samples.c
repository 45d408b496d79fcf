/* The `memory` table, with one component's series as a curve above the rows. */
#include <inttypes.h>
#include <stdlib.h>

#include "query/filter.h"
#include "tui/core/navigate.h"
#include "tui/table/view.h"
#include "tui/views/memory/plot.h"

static char *filter_for_series(const Frame *frame, size_t row) {
    return filter_for_cell(frame, (size_t)schema_find(&frame->table->schema, "component"), row);
}

/* The allocator's samples in time order. */
static bool first_query(Table *samples, Query *query, Job *job) {
    Frame frame;
    bool loaded = frame_open(&frame, samples, SERIES_COLUMNS, job);
    if (loaded && frame.rows > 0) {
        ptrdiff_t peak = memory_allocator_peak(&frame);
        strings_adopt(&query->where, filter_for_series(&frame, (size_t)MAX(peak, 0)));
    }
    frame_free(&frame);
    return loaded && query_set_sort(query, "time:asc", job);
}

static void want_series(Frame *frame) {
    frame_want(frame, SERIES_COLUMNS);
}

static size_t position_of_peak(const Result *result) {
    if (result->rows.count == 0)
        return 0;
    bool of_reserved = frame_key(&result->frame, "allocated", rows_at(&result->rows, 0)) == KEY_NULL;
    Curve all = {result->rows, .sizes = frame_column(&result->frame, of_reserved ? "reserved" : "allocated")};
    return curve_highest(&all, 0, all.rows.count);
}

static void draw_facts(const Frame *frame, size_t row, const Plot *plot, Pen pen) {
    const Curve *curve = plot->curve;
    const char *component = frame_text(frame, "component", row);
    bool of_reserved = curve->sizes == curve->reserved;
    int64_t process = of_reserved ? KEY_NULL : memory_process_reserved(frame, row);
    pen_format(&pen, ROLE_TITLE, " %s %s", component ? component : "Memory",
               of_reserved ? "reserved" : "allocated");
    if (plot->cursor >= 0)
        pen_format(&pen, ROLE_TEXT, " %s at %s", number_format_size(column_key(curve->sizes, row)).text,
                   plot_place_text(curve, curve_place(curve, (size_t)plot->cursor)).text);
    if (process >= 0)
        pen_format(&pen, ROLE_TEXT, "%sprocess reserved %s", glyph(GLYPH_DOT),
                   number_format_size(process).text);
}

/* The view's `extra` keeps the curve last drawn, until the next query. */
static void *new_curve(const Session *session, Scope scope, const Frame *frame, Job *job) {
    (void)session, (void)scope, (void)frame, (void)job;
    return mem_alloc(1, sizeof(Curve));
}

static void release_curve(void *curve) {
    rows_free(&((Curve *)curve)->rows);
    free(curve);
}

/* Without a point when it cannot be built. */
static const Curve *curve_at(App *app, const TableView *view, size_t row) {
    Curve *curve = view->extra;
    if (curve_serves(curve, &view->result.frame, row))
        return curve;
    Job job = app_job(app);
    rows_free(&curve->rows);
    if (!curve_build(curve, &view->result.frame, &view->result.rows, row, &job))
        rows_free(&curve->rows);
    app_end_job(app, &job);
    return curve;
}

static void draw_curve(App *app, TableView *view, Area *area) {
    enum { LEAST_AREA = 12, LEAST_WIDTH = 24, TALLEST = 14 };
    if (area->height < LEAST_AREA || area->width < LEAST_WIDTH || !table_view_has_row(view))
        return;
    size_t row = table_view_row(view);
    const Curve *curve = curve_at(app, view, row);
    if (curve->rows.count == 0)
        return;
    Plot plot = plot_whole(curve, area->width);
    for (size_t point = 0; plot.cursor < 0 && point < curve->rows.count; point++)
        plot.cursor = rows_at(&curve->rows, point) == row ? (ptrdiff_t)point : -1;
    int height = MIN(area->height / (view->pane ? 6 : 3), (int)TALLEST);
    draw_facts(&view->result.frame, row, &plot, area_line(area_take_top(area, 1), 0));
    plot_draw(&plot, area_take_top(area, height + PLOT_FRAME_LINES));
}

/* Components come in the order in which the file first names them, and then the first again. */
static void show_next_series(App *app, TableView *view) {
    const Frame *frame = &view->result.frame;
    const Column *components = frame_column(frame, "component");
    int64_t current = table_view_has_row(view) ? column_key(components, table_view_row(view)) : INT64_MAX;
    size_t next = 0;
    for (size_t row = frame->rows; row-- > 0;)
        if (current != INT64_MAX && column_key(components, row) == MAX(current, -1) + 1)
            next = row;
    Query query = query_copy(&view->applied);
    for (size_t i = query.where.count; i-- > view->inherited;)
        if (text_starts_with(query.where.items[i], "component "))
            strings_remove(&query.where, i);
    strings_adopt(&query.where, filter_for_series(frame, next));
    table_view_ask(app, view, query, true);
}

static void open_sample(App *app, const TableView *view) {
    int64_t sample = frame_key(&view->result.frame, "sample", table_view_row(view));
    char *title = mem_format("Alive at sample %" PRId64, sample),
         *table = mem_format("live_memory@%" PRId64, sample);
    View *child = &table_view_new(app, title, table, view->view.scope)->view;
    child->one_profile = true;
    navigate_push(app, child);
    free(table);
    free(title);
}

static bool act(App *app, TableView *view, Action action) {
    if (action == ACTION_TOGGLE && view->result.frame.rows > 0)
        show_next_series(app, view);
    else if (action == ACTION_OPEN && table_view_has_row(view))
        open_sample(app, view);
    else
        return false;
    return true;
}

static const TableStyle STYLE = {
    .one_profile = true,
    .first_query = first_query,
    .first_row = position_of_peak,
    .hints = "Enter blocks alive, Space next series, & filter, s sort, i details, w export",
    .want = want_series,
    .load = new_curve,
    .release = release_curve,
    .surround = draw_curve,
    .act = act};

const ViewKind MEMORY_SAMPLES_VIEW = {"samples", "Samples", .open = table_view_open, .table = "memory",
                                      .style = &STYLE};
