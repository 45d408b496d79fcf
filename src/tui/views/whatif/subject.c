/* What the thing under the cursor stands for in a replay. */
#include "tui/views/whatif/subject.h"

#include <stdlib.h>

#include "analyse/findings/findings.h"
#include "analyse/overview/why.h"
#include "base/pattern.h"
#include "query/filter.h"

static char *comparison(const char *column, const char *sign, const char *value) {
    Buffer filter = {0};
    buffer_format(&filter, "%s %s ", column, sign);
    filter_add_value(&filter, value);
    return buffer_take(&filter);
}

/* Frees the filters. */
static void ask_of_kernels(App *app, Strings *filters) {
    what_if_ask(app, SUPPOSE_KERNELS, filter_join(filters));
    strings_free(filters);
}

void what_if_of_rule(App *app, const char *rule) {
    Job job = app_job(app);
    Supposition change;
    if (supposition_parse(SUPPOSE_FIX, rule ? rule : "", &change, &job))
        what_if_ask(app, SUPPOSE_FIX, change.text);
    app_end_job(app, &job);
}

void what_if_of_span(App *app, const char *name) {
    what_if_ask(app, SUPPOSE_HOST, pattern_of_literal("^", name, "$"));
}

void what_if_of_kernels(App *app, const char *column, const char *value) {
    what_if_ask(app, SUPPOSE_KERNELS, comparison(column, "=", value));
}

void what_if_of_frame(App *app, const char *column, const char *frame) {
    char *pattern = pattern_of_literal("(^|;)", frame, "(;|$)");
    what_if_ask(app, SUPPOSE_KERNELS, comparison(column, "~", pattern));
    free(pattern);
}

void what_if_of_cause(App *app, Cause cause, const char *part, const char *source) {
    if (cause < CLASS_COUNT || cause == CAUSE_TRANSFER) {
        Strings filters = {0};
        strings_adopt(&filters, comparison("class", "=",
                                           cause_name(cause < CLASS_COUNT ? cause : CLASS_COMMUNICATION)));
        if (part)
            strings_adopt(&filters, comparison("op_type", "=", part));
        if (source)
            strings_adopt(&filters, comparison("source", "=", source));
        ask_of_kernels(app, &filters);
    } else if (cause_is_host(cause) && part) {
        what_if_of_span(app, part);
    } else if (cause == CAUSE_HOST || cause == CAUSE_DATA) {
        what_if_ask(app, SUPPOSE_HOST, cause == CAUSE_DATA ? mem_text("DataLoader") : NULL);
    } else if (cause_is_host(cause) || cause == CAUSE_COUNT) {
        app_say(app, ROLE_WARNING, "%s lists its parts; choose one of those", key_for(ACTION_OPEN).text);
    } else {
        app_say(app, ROLE_WARNING, "Waiting is no work that could be faster: change what it waits for");
    }
}

/* The frame's column, or else the value that one of the view's filters gives it. */
static Cause cause_of_row(const TableView *view) {
    Cause found = cause_named(frame_text(&view->result.frame, "cause", table_view_row(view)));
    for (Cause cause = 0; found == CAUSE_COUNT && cause < CAUSE_COUNT; cause++) {
        char *filter = comparison("cause", "=", cause_name(cause));
        found = strings_contain(&view->applied.where, filter) ? cause : found;
        free(filter);
    }
    return found;
}

/* A group stands for its kernels, and one kernel for every run of it with the same shapes. */
static Strings kernels_of_row(const TableView *view, const TableKind *kind) {
    const Frame *frame = &view->result.frame;
    size_t row = table_view_row(view);
    bool grouped = view->applied.group.count > 0, sums = kind && text_equal(kind->sums_up, "kernels");
    bool by_stack = strings_contain(&view->applied.group, "stack");
    Strings filters =
        grouped && text_equal(view->table, "kernels") ? strings_copy(&view->applied.where) : (Strings){0};
    for (size_t i = 0; i < frame_width(frame); i++) {
        const ColumnSpec *spec = frame_spec(frame, i);
        /* A stack's id means another stack on the next rank. */
        bool is_key = (spec->flags & COLUMN_KEY) && !(by_stack && text_equal(spec->name, "stack_id"));
        if (frame->columns[i] && (grouped || sums ? is_key
                                                  : text_among(spec->name, "op_name input_shapes") &&
                                                        column_key(frame->columns[i], row) != KEY_NULL))
            strings_adopt(&filters, filter_for_cell(frame, i, row));
    }
    char *narrower = sums && !grouped && kind->narrow ? kind->narrow(frame, row) : NULL;
    if (narrower)
        strings_adopt(&filters, narrower);
    return filters;
}

void what_if_of_row(App *app, TableView *view) {
    Frame *frame = &view->result.frame;
    const Schema *source = &view->source->schema;
    const TableKind *kind = table_view_kind(app, view);
    bool of_causes = schema_find(source, "cause") >= 0;
    table_want_row(view);
    frame_want(frame, of_causes ? "cause part source" : "rule op_name api_name");
    if (!table_view_has_row(view) || !table_view_ensure(app, view, ACTION_WHAT_IF))
        return;
    size_t row = table_view_row(view);
    const char *call = frame_text(frame, schema_find(source, "api_name") >= 0 ? "api_name" : "op_name", row);
    bool of_host = schema_find(source, "api_name") >= 0 || schema_find(source, "host_total") >= 0;
    bool of_kernels =
        schema_find(source, "task_duration") >= 0 || (kind && text_equal(kind->sums_up, "kernels"));
    Strings filters = of_kernels && !of_host ? kernels_of_row(view, kind) : (Strings){0};
    if (frame_text(frame, "rule", row))
        what_if_of_rule(app, frame_text(frame, "rule", row));
    else if (of_causes)
        what_if_of_cause(app, cause_of_row(view), frame_text(frame, "part", row),
                         frame_text(frame, "source", row));
    else if (of_host && call)
        what_if_of_span(app, call);
    else if (filters.count > 0)
        ask_of_kernels(app, &filters);
    else
        app_say(app, ROLE_WARNING, "%s works on kernels, their groups, host operators, causes and findings",
                key_for(ACTION_WHAT_IF).text);
    strings_free(&filters);
}
