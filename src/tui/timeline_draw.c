/* Draws the timeline's axis and lanes. A cell asks its lane one question, however many events it covers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opscope/tui/mouse.h"
#include "opscope/tui/timeline_view.h"

enum {
    LABEL_WIDTH = 16,
    SHARE_WIDTH = 6,
    FULL_LAYOUT_WIDTH = 50, /* narrower screens get short labels and no shares */
    TICK_SPACING = 13,      /* the least, in cells */
    STEP_SPACING = 8,       /* steps that are closer on average get no lines through the lanes */
    LEAST_NAME = 6,
    CAPTION_LINES = 6,
    TALLEST_STACK = 20,
};

typedef struct {
    const TimelineView *view;
    int left, cells;
    bool lines_steps;
} Grid;

static int64_t cell_start(const Grid *grid, int cell) {
    Interval range = grid->view->range;
    return range.start + (int64_t)(((Wide)(range.end - range.start) * cell + grid->cells - 1) / grid->cells);
}

/* Never empty, though the screen may have more cells than the range has nanoseconds. */
static Interval cell_time(const Grid *grid, int cell) {
    int64_t start = cell_start(grid, cell), end = cell_start(grid, cell + 1);
    return (Interval){MIN(start, end - 1), end};
}

/* -1 before the range, and `cells` after it. */
static int cell_at(const Grid *grid, int64_t time) {
    Interval range = grid->view->range;
    return time < range.start  ? -1
           : time >= range.end ? grid->cells
                               : (int)((Wide)(time - range.start) * grid->cells / (range.end - range.start));
}

/* A pen over the cells from `first` to the last. */
static Pen cells_of(const Grid *grid, Pen line, int first) {
    return (Pen){line.y, grid->left + first, MIN(line.end, grid->left + grid->cells)};
}

static void draw_label(const Grid *grid, Pen line, Role role, const char *label) {
    pen_text(&line, ROLE_TEXT, " ");
    pen_cell(&line, role, label, grid->left - 2, ALIGN_LEFT);
}

NumberText timeline_time_text(const TimelineView *view, int64_t time, int64_t apart) {
    static const char *const UNITS[] = {"us", "ms", "s"};
    int64_t size = MAX(llabs(view->range.start - view->origin), llabs(view->range.end - view->origin));
    int unit = (size >= POWERS_OF_TEN[6]) + (size >= POWERS_OF_TEN[10]), scale = 3 * (unit + 1),
        shown = scale;
    while (shown > 0 && apart >= POWERS_OF_TEN[scale - shown + 1])
        shown--;
    NumberText text = number_format(time - view->origin, scale, shown, true);
    snprintf(text.text + strlen(text.text), sizeof text.text - strlen(text.text), " %s", UNITS[unit]);
    return text;
}

static void draw_summary(const Grid *grid, Pen pen) {
    const TimelineView *view = grid->view;
    int64_t length = view->range.end - view->range.start, cell = MAX(length / grid->cells, 1);
    pen_format(&pen, ROLE_TITLE, " %s", number_format_time(length).text);
    if (view->zoomed)
        pen_format(&pen, ROLE_TEXT, " of %s", number_format_time(view->bounds.end - view->bounds.start).text);
    if (cell < POWERS_OF_TEN[3])
        pen_format(&pen, ROLE_TEXT, "%sa cell is %" PRId64 " ns", glyph(GLYPH_DOT), cell);
    else
        pen_format(&pen, ROLE_TEXT, "%sa cell is %s", glyph(GLYPH_DOT), number_format_time(cell).text);
    char *legend = mem_format("%s%s%s%s how much of it is busy ", glyph_level(1), glyph_level(3),
                              glyph_level(5), glyph_level(8));
    pen_text_at_end(&pen, ROLE_FAINT, legend);
    free(legend);
}

/* Ticks are 1, 2 or 5 times a power of ten apart. */
static void draw_axis(const Grid *grid, Pen line) {
    const TimelineView *view = grid->view;
    Wide least = (Wide)(view->range.end - view->range.start) * TICK_SPACING / grid->cells, apart = 1;
    for (int i = 0; apart < least; i++)
        apart = i % 3 == 1 ? apart / 2 * 5 : apart * 2;
    Pen pen = cells_of(grid, line, 0);
    pen_repeat(&pen, ROLE_FAINT, glyph(GLYPH_RULE), grid->cells);
    Wide tick = view->origin + (view->range.start - view->origin) / apart * apart;
    for (int free_from = 0; tick < view->range.end; tick += apart) {
        int cell = cell_at(grid, (int64_t)tick);
        if (cell < free_from)
            continue;
        NumberText text = timeline_time_text(view, (int64_t)tick, (int64_t)MIN(apart, (Wide)NUMBER_LIMIT));
        pen = (Pen){line.y, grid->left + cell, line.end};
        pen_text(&pen, ROLE_FAINT, glyph(GLYPH_MARGIN));
        if (draw_width(text.text) < pen_room(&pen))
            pen_format(&pen, ROLE_TEXT, "%s ", text.text);
        free_from = pen.x - grid->left;
    }
}

static bool starts_step(const Grid *grid, Interval cell) {
    const Timeline *timeline = &grid->view->timeline;
    return timeline_find_step(timeline, cell.start) < timeline_find_step(timeline, cell.end);
}

/* Each boundary that has room is named; so is the step that began before the range. */
static void draw_steps(const Grid *grid, Pen line) {
    const Timeline *timeline = &grid->view->timeline;
    draw_label(grid, line, ROLE_FAINT, "step");
    for (int cell = 0; cell < grid->cells; cell++) {
        size_t step = timeline_find_step(timeline, cell_time(grid, cell).start);
        bool starts = starts_step(grid, cell_time(grid, cell));
        if (!starts &&
            (cell > 0 || step == 0 || timeline->steps[step - 1].time.end <= grid->view->range.start))
            continue;
        char *text = mem_format("%s%" PRId64, glyph(starts ? GLYPH_MARGIN : GLYPH_MORE_LEFT),
                                timeline->steps[step - !starts].number);
        Pen pen = cells_of(grid, line, cell);
        pen.end = starts ? line.end : pen.end;
        int width = draw_width(text);
        bool hides_next = !starts && step < timeline->step_count &&
                          cell_at(grid, timeline->steps[step].time.start) <= width;
        if (!hides_next) {
            pen_text(&pen, ROLE_HEADER, width <= pen_room(&pen) ? text : glyph(GLYPH_MARGIN));
            cell += width;
        }
        free(text);
    }
}

/* Marks the cells of an interval, or the side on which it lies. */
static void draw_extent(const Grid *grid, Pen line, Interval time, Role role, const char *mark) {
    int first = cell_at(grid, time.start), last = cell_at(grid, MAX(time.end - 1, time.start));
    Pen pen = cells_of(grid, line, MIN(MAX(first, 0), grid->cells - 1));
    if (last < 0 || first == grid->cells)
        pen_text(&pen, role, glyph(last < 0 ? GLYPH_MORE_LEFT : GLYPH_MORE_RIGHT));
    else
        pen_repeat(&pen, role, mark, last + 1 - MAX(first, 0));
}

/* In eighths. Any work shows, and only a cell that is nearly all busy is full. */
static int cell_level(const TimelineLane *lane, Interval cell) {
    int64_t busy = track_busy(&lane->track, cell);
    bool has_instant = lane->kind <= LANE_COMMUNICATION && busy == 0 &&
                       track_find(&lane->track, cell.start) < track_find(&lane->track, cell.end);
    return MAX((int)number_divide((Wide)busy * 8, cell.end - cell.start), busy > 0 || has_instant);
}

/* Where one event has several cells to itself, they carry its name. */
static void draw_names(const Grid *grid, Pen line, size_t lane) {
    const Timeline *timeline = &grid->view->timeline;
    const Track *track = &timeline->lanes[lane].track;
    for (int cell = 0; cell < grid->cells; cell++) {
        Interval time = cell_time(grid, cell);
        TrackWalk walk = track_walk(track, time.start);
        int room = cell_at(grid, walk.piece.end) - cell;
        if (walk.event == NO_INDEX || room < LEAST_NAME)
            continue;
        const TrackEvent *event = &track->events[walk.event];
        NumberText length = number_format_time(event->end - event->start);
        const char *name = timeline->lanes[lane].kind == LANE_IDLE
                               ? length.text
                               : timeline_name(timeline, (Spot){lane, walk.event});
        Pen pen = cells_of(grid, line, cell);
        if (name != length.text || draw_width(name) < room)
            pen_cell(&pen, track_busy(track, time) > 0 ? ROLE_CURSOR : ROLE_FAINT, name,
                     MIN(draw_width(name), room - 1), ALIGN_LEFT);
        cell += room - 1;
    }
}

static void click_lane(App *app, size_t lane) {
    timeline_enter_lane((TimelineView *)app_view(app), lane);
}

static void click_event(App *app, size_t lane) {
    TimelineView *view = (TimelineView *)app_view(app);
    view->time =
        view->range.start + (int64_t)(mouse_across() * (double)(view->range.end - view->range.start));
    timeline_enter_lane(view, lane);
}

static void draw_lane(const Grid *grid, Pen line, size_t index) {
    static const Role ROLE_OF[] = {[LANE_STREAM] = ROLE_COMPUTE,
                                   [LANE_COMMUNICATION] = ROLE_COMMUNICATION,
                                   [LANE_IDLE] = ROLE_FREE,
                                   [LANE_TASKS] = ROLE_FREE,
                                   [LANE_THREAD] = ROLE_BAR};
    const TimelineView *view = grid->view;
    const TimelineLane *lane = &view->timeline.lanes[index];
    bool current = index == view->spot.lane;
    draw_label(grid, line, current ? ROLE_TITLE : ROLE_TEXT, lane->label);
    pen_text(&(Pen){line.y, 0, line.end}, ROLE_KEY, current ? glyph(GLYPH_POINTER) : "");
    Pen pen = cells_of(grid, line, 0);
    mouse_target(line, 1, click_lane, index);
    mouse_target(pen, 1, click_event, index);
    for (int cell = 0; cell < grid->cells; cell++) {
        Interval time = cell_time(grid, cell);
        int level = cell_level(lane, time);
        if (level == 0 && grid->lines_steps && starts_step(grid, time))
            pen_repeat(&pen, ROLE_FAINT, glyph(GLYPH_MARGIN), 1);
        else
            pen_repeat(&pen, ROLE_OF[lane->kind], glyph_level(level), 1);
    }
    draw_names(grid, line, index);
    int64_t busy = track_busy(&lane->track, view->range), length = view->range.end - view->range.start;
    int percent = (int)number_divide((Wide)busy * 100, length);
    line.x = grid->left + grid->cells;
    if (pen_room(&line) >= SHARE_WIDTH)
        pen_format(&line, ROLE_FAINT, percent == 0 && busy > 0 ? "  <%d%%" : "%4d%%", MAX(percent, busy > 0));
}

/* The line under the cursor's lane marks its event. The other lanes are set apart if all have room. */
static void draw_lanes(const Grid *grid, Cursor *cursor, Area area) {
    const TimelineView *view = grid->view;
    bool lacks_host = view->host_task || view->no_host,
         airy = 2 * cursor->count + lacks_host <= (size_t)area.height;
    int page = airy ? area.height : area.height - 1 - (lacks_host && area.height > 2);
    cursor_fit(cursor, (Area){area.top, page, area.width});
    cursor->lines.height = 0; /* lanes are not one to a line, as the mouse takes rows to be */
    for (size_t lane = cursor->top; lane < MIN(cursor->top + cursor->page, cursor->count); lane++) {
        draw_lane(grid, area_line(area_take_top(&area, 1), 0), lane);
        Pen under = area_line(area_take_top(&area, airy || lane == cursor->row), 0);
        if (lane == cursor->row)
            draw_extent(grid, under, timeline_view_event(view), ROLE_KEY, glyph(GLYPH_ASCENDING));
    }
    Pen note = area_line(area, lacks_host ? 0 : -1);
    draw_label(grid, note, ROLE_FAINT, "host");
    note.x = grid->left;
    pen_text(&note, ROLE_FAINT, view->no_host ? view->no_host : "reading the trace");
}

static void draw_rulers(const Grid *grid, Area *area) {
    const TimelineView *view = grid->view;
    TimeWindow window = view->view.scope.window;
    draw_summary(grid, area_line(area_take_top(area, area->height > 7), 0));
    draw_axis(grid, area_line(area_take_top(area, area->height > 2), 0));
    draw_steps(grid, area_line(area_take_top(area, view->timeline.step_count > 0 && area->height > 4), 0));
    Pen line = area_line(area_take_top(area, window.narrowed && area->height > 4), 0);
    draw_label(grid, line, ROLE_FILTER, "window");
    draw_extent(grid, line, (Interval){window.start, window.end}, ROLE_FILTER, glyph(GLYPH_MEDIUM));
}

void timeline_draw(App *app, View *base, Area area) {
    TimelineView *view = (TimelineView *)base;
    base->hints = !base->has_rows     ? ""
                  : view->shows_stack ? "p close, Space unfold, e editor, l next event, Enter details, + zoom"
                                      : "+/- zoom, } gaps, Enter details, p stack, :window, h/l event, j/k "
                                        "lane, T fit, </> scroll, / search";
    if (!base->has_rows) {
        area_take_top(&area, area.height > 2);
        area_paragraph(area, view->failure ? ROLE_WARNING : ROLE_FAINT,
                       view->failure     ? view->failure
                       : view->host_task ? "Reading the trace."
                                         : "");
        return;
    }
    timeline_follow_cursor(view);
    bool full = area.width >= FULL_LAYOUT_WIDTH;
    Grid grid = {view, full ? LABEL_WIDTH : area.width / 3, 0, false};
    grid.cells = MAX(area.width - grid.left - (full ? SHARE_WIDTH : 0), 1);
    grid.lines_steps = timeline_find_step(&view->timeline, view->range.end) -
                           timeline_find_step(&view->timeline, view->range.start) <=
                       (size_t)(grid.cells / STEP_SPACING);
    int lines = view->shows_stack ? MIN(area.height * 3 / 5, (int)TALLEST_STACK)
                                  : MIN(area.height / 3, MAX((int)CAPTION_LINES, area.height / 4));
    timeline_draw_caption(app, view, area_take_bottom(&area, lines));
    draw_rulers(&grid, &area);
    draw_lanes(&grid, &base->cursor, area);
}
