/* Taking a view out of the explorer: a cell, the command that prints it, or a file. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opscope/base/output_file.h"
#include "opscope/base/path.h"
#include "opscope/query/filter.h"
#include "opscope/query/output.h"
#include "opscope/table/cell.h"
#include "opscope/tui/table_view.h"

void table_copy_cell(App *app, const TableView *view) {
    const Frame *frame = &view->result.frame;
    size_t column = table_view_column(view);
    NumberText scratch;
    const char *text = cell_text(frame_spec(frame, column), frame->columns[column], table_view_row(view),
                                 CELL_PLAIN, &scratch);
    if (text)
        app_copy(app, text);
    else
        app_say(app, ROLE_WARNING, "This cell has no value");
}

/* Frees `value`. Nothing is added for an empty one. */
static void add_option(Buffer *command, const char *option, char *value) {
    if (value && *value) {
        buffer_format(command, " %s%s", option, *option ? " " : "");
        text_add_shell_word(command, value);
    }
    free(value);
}

static char *id_text(int64_t id) {
    return id == KEY_NULL ? NULL : mem_format("%" PRId64, id);
}

static void add_path(Buffer *command, const char *path) {
    add_option(command, "", mem_format(*path == '-' ? "./%s" : "%s", path));
}

void add_profiles(Buffer *command, const App *app, size_t profile) {
    const Search *search = app->options->search;
    if (profile != ALL_PROFILES && app->session->profiles.count > 1) {
        const Profile *own = app->session->profiles.items[profile];
        add_path(command, own->path);
        add_option(command, "--device", id_text(own->shares_files ? own->device : KEY_NULL));
        return;
    }
    for (size_t i = 0; i < search->paths.count; i++)
        add_path(command, search->paths.items[i]);
    add_option(command, "--match", mem_text(search->match));
    add_option(command, "--rank", id_text(search->rank));
    add_option(command, "--device", id_text(search->device));
}

void table_copy_command(App *app, const TableView *view) {
    if (!view->table && !view->statement) {
        app_say(app, ROLE_WARNING, "No command prints this view; w exports it");
        return;
    }
    const Query *query = &view->applied;
    Scope scope = table_view_scope(view);
    Buffer command = {0};
    buffer_add(&command, view->statement ? "opscope sql" : "opscope query");
    add_profiles(&command, app, scope.profile);
    add_option(&command, "", mem_text(view->statement));
    add_option(&command, "--library", mem_text(app->options->search->library));
    add_option(&command, "-t", mem_text(view->table));
    add_option(&command, "--step", scope.steps.narrowed ? step_range_text(scope.steps) : NULL);
    for (size_t i = 0; i < query->selection.include.count; i++)
        add_option(&command, "--select", mem_text(query->selection.include.items[i]));
    for (size_t i = 0; i < query->selection.exclude.count; i++)
        add_option(&command, "--exclude", mem_text(query->selection.exclude.items[i]));
    add_option(&command, "--where", filter_join(&query->where));
    add_option(&command, "--group", strings_join(&query->group, ","));
    add_option(&command, "--having", filter_join(&query->having));
    add_option(&command, "--sort",
               query->sort ? mem_format("%s%s", query->sort,
                                        query->ascending           ? ":asc"
                                        : strchr(query->sort, ':') ? ":desc"
                                                                   : "")
                           : NULL);
    add_option(&command, "--columns", strings_join(&query->columns, ","));
    app_copy(app, buffer_text(&command));
    buffer_free(&command);
}

typedef struct {
    Table *source;
    Query query;
    char *path;
    size_t rows;
} Export;

static void write_export(void *state, Job *job) {
    Export *export = state;
    Result result;
    OutputFile file;
    if (query_run(export->source, &export->query, &result, job) &&
        output_file_open(&file, export->path, job)) {
        output_document(file.stream, &result, format_for_path(export->path, FORMAT_CSV), job);
        output_file_close(&file, job);
    }
    export->rows = result.rows.count;
    result_free(&result);
}

static void report_export(App *app, void *owner, void *state, const Job *job) {
    (void)owner;
    const Export *export = state;
    if (!app_say_failure(app, job))
        app_say(app, ROLE_TEXT, "Wrote %s row%s to %s", number_format_count(export->rows).text,
                text_plural(export->rows), export->path);
}

static void release_export(void *state) {
    Export *export = state;
    table_release(export->source);
    query_free(&export->query);
    free(export->path);
    free(export);
}

char *expand_home(const char *path) {
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? path_join(home, path + 2) : mem_text(path);
}

bool table_export(App *app, TableView *view, const char *path, Job *job) {
    static const TaskOps OPS = {"Exporting", write_export, report_export, release_export};
    Export *export = mem_alloc(1, sizeof *export);
    *export = (Export){table_hold(view->source), query_copy(&view->applied), expand_home(path), 0};
    /* The same columns, in the same order, as the copied command prints. */
    export->query.lead = NULL;
    export->query.load_first = 0;
    if (!session_may_write(app->session, export->path, job)) {
        release_export(export);
        return false;
    }
    task_start(app, &view->view.task, view, &OPS, export, HOLDS_ALL_KEYS);
    return true;
}

static bool accept_export(App *app, const char *text, Job *job) {
    TableView *view = table_view_current(app);
    char *path = expand_home(text);
    bool confirmed = access(path, F_OK) != 0 || text_equal(view->overwrite, text);
    free(path);
    mem_replace(&view->overwrite, confirmed ? NULL : mem_text(text));
    if (!confirmed)
        return job_fail(job, ERROR_USAGE, "this file exists: Enter again replaces it");
    return !*text || table_export(app, view, text, job);
}

bool is_working_inside_profile(const Session *session) {
    char *here = path_resolve(".");
    bool inside = false;
    for (size_t i = 0; i < session->profiles.count && !inside; i++) {
        char *top = path_resolve(session->profiles.items[i]->path);
        inside = text_starts_with(here, top) && strchr("/", here[strlen(top)]);
        free(top);
    }
    free(here);
    return inside;
}

void table_export_prompt(App *app, TableView *view) {
    static const PromptKind KIND = {
        "Export to: ", "The extension chooses the format: .csv, .json, .md or .txt", .accept = accept_export};
    char *name = mem_format("%s%s.csv", is_working_inside_profile(app->session) ? "~/" : "",
                            view->table ? view->table : "opscope");
    mem_replace(&view->overwrite, NULL);
    prompt_open(app, &KIND, name);
    app->prompt.suggested = true;
    free(name);
}
