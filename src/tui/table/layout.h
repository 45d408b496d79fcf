/* Which columns of a table are on screen, and how wide. The first stays in place while the others scroll.
 * A `position` is among the shown columns. */
#pragma once

#include "tui/table/view.h"

enum { COLUMN_GAP = 2, ROWS_MEASURED = 300, MAX_SLOTS = 256 };

typedef struct {
    size_t position;
    int width, bar;
} Slot;

typedef struct {
    Slot slots[MAX_SLOTS];
    size_t count;
    Slice root; /* the folder that holds every profile; the files of notices are shown from there */
} Layout;

/* Scrolls so that the current column is among the slots. */
void table_lay_out(TableView *view, int screen_width, Layout *layout);
/* With its unit, and the mark of the sort. */
NEVER_NULL char *shown_title(const TableView *view, size_t position);

static inline const ColumnSpec *shown_spec(const TableView *view, size_t position) {
    return frame_spec(&view->result.frame, view->result.shown[position]);
}

static inline const Column *shown_column(const TableView *view, size_t position) {
    return view->result.frame.columns[view->result.shown[position]];
}

static inline bool shown_is_text(const TableView *view, size_t position) {
    const Column *column = shown_column(view, position);
    return column ? column_is_text(column) : shown_spec(view, position)->unit == UNIT_TEXT;
}

static inline bool shown_is_source(const TableView *view, size_t position) {
    return shown_spec(view, position)->flags & COLUMN_PATH;
}

static inline bool shown_is_sentence(const TableView *view, size_t position) {
    return (shown_spec(view, position)->flags & COLUMN_SENTENCE) && shown_is_text(view, position);
}

static inline bool table_lists_notices(const TableView *view) {
    return text_equal(view->result.frame.table->noun, "notice");
}

static inline bool shown_is_notice_file(const TableView *view, size_t position) {
    return table_lists_notices(view) && text_equal(shown_spec(view, position)->name, "file");
}
