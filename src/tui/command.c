/* The commands typed after a colon. The name of any action is one too. */
#include <stdlib.h>
#include <string.h>

#include "tui/core/action.h"
#include "tui/core/navigate.h"
#include "tui/table/view.h"
#include "tui/term/user_files.h"
#include "tui/views/diff/view.h"
#include "tui/views/steps/keys.h"

static bool select_names(App *app, TableView *view, const char *argument, Job *job) {
    return table_select(app, view, argument, false, job);
}

static bool exclude_names(App *app, TableView *view, const char *argument, Job *job) {
    return table_select(app, view, argument, true, job);
}

static bool show_columns(App *app, TableView *view, const char *argument, Job *job) {
    Strings columns = {0};
    strings_split(&columns, argument, strchr(argument, ',') ? ',' : ' ');
    bool shown = table_show_columns(app, view, &columns, job);
    strings_free(&columns);
    return shown;
}

static bool run_table(App *app, const char *argument, Job *job) {
    const TableKind *kind = catalog_kind(app->session->catalog, argument);
    if (!kind || (kind->flags & TABLE_INTERNAL))
        return job_fail(job, ERROR_UNKNOWN_TABLE, "no table \"%s\"; Tab lists them", argument);
    navigate_leave_snapshots(app);
    navigate_push(app, &table_view_new(app, argument, argument, app_view(app)->scope)->view);
    return true;
}

static bool run_view(App *app, const char *argument, Job *job) {
    const ViewKind *kind = navigate_kind(app, argument);
    if (!kind)
        return job_fail(job, ERROR_USAGE, "no view \"%s\"; Tab lists them", argument);
    if (kind->tab > 0 && navigate_tab(app, kind->tab) == kind) {
        navigate_to_tab(app, kind->tab);
    } else {
        navigate_leave_snapshots(app);
        navigate_open(app, kind->name, app_view(app)->scope);
    }
    return true;
}

static bool run_step(App *app, const char *argument, Job *job) {
    Scope scope = scope_whole(app_view(app)->scope.profile);
    if (!text_equal(argument, "all") && !step_range_parse(argument, &scope.steps, job))
        return false;
    navigate_set_scope(app, scope);
    return true;
}

static bool run_window(App *app, const char *argument, Job *job) {
    Scope scope = app_view(app)->scope;
    scope.window = (TimeWindow){0};
    if (!text_equal(argument, "all") && !window_parse(argument, &scope.window, job))
        return false;
    navigate_set_scope(app, scope);
    return true;
}

static bool find_profile(const App *app, const char *typed, size_t *profile, Job *job) {
    const Profiles *profiles = &app->session->profiles;
    int64_t rank;
    bool by_number = number_parse_integer(typed, &rank);
    for (*profile = 0; *profile < profiles->count; ++*profile)
        if (text_equal(profiles->items[*profile]->name, typed) ||
            (by_number && profiles->items[*profile]->rank == rank))
            return true;
    return job_fail(job, ERROR_USAGE, "no rank or profile \"%s\"; Tab lists them", typed);
}

static bool run_rank(App *app, const char *argument, Job *job) {
    size_t profile = ALL_PROFILES;
    if (!text_equal(argument, "all") && !find_profile(app, argument, &profile, job))
        return false;
    navigate_set_scope(app, scope_for(app_view(app)->scope, profile));
    return true;
}

static bool run_diff(App *app, const char *argument, Job *job) {
    Scope base = view_one_scope(app_view(app)), other = base;
    if (text_starts_with(argument, "step ") ? !step_range_parse(argument + strlen("step "), &other.steps, job)
                                            : !find_profile(app, argument, &other.profile, job))
        return false;
    navigate_leave_snapshots(app);
    diff_view_open(app, base, other, DIFF_BY_CATEGORY);
    return true;
}

static bool run_theme(App *app, const char *argument, Job *job) {
    Job loading;
    job_init(&loading, notices_new());
    if (theme_load(argument, &loading))
        theme_apply();
    else
        job_set_error(job, loading.error, "%s", loading.message);
    app_say_notices(app, loading.notices);
    notices_free(loading.notices);
    job_free(&loading);
    return !job_stopped(job);
}

static bool run_row(App *app, const char *argument, Job *job) {
    View *view = app_view(app);
    int64_t row;
    if (!number_parse_integer(argument, &row) || row < 0)
        return job_fail(job, ERROR_USAGE, "\"%s\" is not a row number", argument);
    view_go_to_row(app, view, MAX(MIN((size_t)row, view->cursor.count), 1) - 1);
    return true;
}

static void complete_table(App *app, const char *word, Completion *completion) {
    completion_offer_tables(completion, word, app->session->catalog);
}

static void complete_view(App *app, const char *word, Completion *completion) {
    for (const ViewKind *const *kind = app->kinds; *kind; kind++)
        if (navigate_kind(app, (*kind)->name) && !text_equal((*kind)->action, "command"))
            completion_offer(completion, word, (*kind)->name);
}

static void complete_profile(App *app, const char *word, Completion *completion) {
    for (size_t i = 0; i < app->session->profiles.count; i++)
        completion_offer(completion, word, app->session->profiles.items[i]->name);
}

static void complete_theme(App *app, const char *word, Completion *completion) {
    (void)app;
    Strings themes = theme_names();
    for (size_t i = 0; i < themes.count; i++)
        completion_offer(completion, word, themes.items[i]);
    strings_free(&themes);
}

typedef struct {
    const char *name, *argument;
    bool (*run)(App *app, const char *argument, Job *job);
    bool (*edit)(App *app, TableView *view, const char *argument,
                 Job *job);                                               /* in place of `run`, on a table */
    void (*complete)(App *app, const char *word, Completion *completion); /* may be NULL */
} Command;

static const Command COMMANDS[] = {
#define COMMAND(name, argument, help, ...) {#name, argument, __VA_ARGS__},
#include "tui/core/commands.def"
#undef COMMAND
};

static const Command *find_command(const char *name) {
    name = text_equal(name, "w") ? "export" : text_equal(name, "where") ? "filter" : name;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (text_equal(COMMANDS[i].name, name))
            return &COMMANDS[i];
    return NULL;
}

static bool run_words(App *app, const char *name, const char *argument, Job *job) {
    const Command *command = find_command(name);
    Action action = text_among(name, "q q!") ? ACTION_QUIT : action_named(command ? command->name : name);
    if (is_digit(*name))
        return run_row(app, name, job);
    if (command && *argument && command->run)
        return command->run(app, argument, job);
    if (command && *argument)
        return table_view_current(app) ? command->edit(app, table_view_current(app), argument, job)
                                       : job_fail(job, ERROR_USAGE, "this screen is no table");
    if (command && (action == ACTION_COUNT || action == ACTION_VIEW))
        return job_fail(job, ERROR_USAGE, "%s needs %s", name, command->argument);
    if (action == ACTION_COUNT || *argument) {
        job_set_error(job, ERROR_USAGE,
                      action == ACTION_COUNT ? "no command \"%s\"; Tab lists them" : "%s takes no argument",
                      name);
        job_point_at(job, name, 0);
        return false;
    }
    action_perform(app, action);
    return true;
}

static bool accept_command(App *app, const char *text, Job *job) {
    text += strspn(text, " ");
    Slice rest = slice_trim(slice_of(text + strcspn(text, " ")));
    char *name = mem_text_part(text, strcspn(text, " ")), *argument = mem_text_part(rest.bytes, rest.length);
    bool done = !*name || run_words(app, name, argument, job);
    if (!done && !job->source)
        job_point_at(job, argument, 0);
    free(name);
    free(argument);
    return done;
}

static void complete_command(App *app, const char *text, Completion *completion) {
    size_t name_length = strcspn(text, " "), argument = name_length + strspn(text + name_length, " ");
    completion->start = 0;
    if (!text[name_length]) {
        for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
            completion_offer(completion, text, COMMANDS[i].name);
        for (Action action = ACTION_OPEN; *text && action < ACTION_COUNT; action++)
            completion_offer(completion, text, BINDINGS[action].name);
        return;
    }
    char *name = mem_text_part(text, name_length);
    const Command *command = find_command(name);
    free(name);
    if (command && command->complete)
        command->complete(app, text + argument, completion);
    completion->start += argument;
}

static View *ask_for_command(App *app, const ViewKind *kind, Scope scope) {
    static const PromptKind KIND = {
        ":", "view  filter  sort  group  columns  table  step  rank  export; Tab completes",
        .accept = accept_command, .complete = complete_command};
    (void)kind, (void)scope;
    prompt_open(app, &KIND, "");
    return NULL;
}

const ViewKind COMMAND_LINE = {"command", "Command", .action = "command", .open = ask_for_command};
