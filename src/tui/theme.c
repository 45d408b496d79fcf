#include "opscope/tui/theme.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opscope/base/path.h"
#include "opscope/base/text.h"
#include "opscope/read/json_file.h"

enum { TERMINAL_COLOR = -1, BASIC_COLORS = 8, ALL_COLORS = 256 };

static const struct {
    const char *name, *json;
} BUILT_IN[] = {
#include "themes.h"
};

#define ROLE_NAME(identifier, name) name,
static const char *const ROLE_NAMES[] = {ROLES(ROLE_NAME)};

typedef struct {
    attr_t attributes;
    short foreground, background;
} Look;

static struct {
    Look color[ROLE_COUNT], mono[ROLE_COUNT];
    bool monochrome;
    attr_t active[ROLE_COUNT];
} theme;

static bool parse_color(const char *word, short *color) {
    static const char *const NAMES[BASIC_COLORS] = {"black", "red",     "green", "yellow",
                                                    "blue",  "magenta", "cyan",  "white"};
    int64_t number = 0;
    while (number < BASIC_COLORS && !text_equal(word, NAMES[number]))
        number++;
    if (number == BASIC_COLORS &&
        !(number_parse_integer(word, &number) && number >= 0 && number < ALL_COLORS))
        return false;
    *color = (short)number;
    return true;
}

static attr_t attribute_named(const char *word) {
    const struct {
        const char *name;
        attr_t attribute;
    } attributes[] = {{"bold", A_BOLD}, {"dim", A_DIM}, {"underline", A_UNDERLINE}, {"reverse", A_REVERSE}};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (text_equal(word, attributes[i].name))
            return attributes[i].attribute;
    return A_NORMAL;
}

/* Such as "bold white on 24". With a word that means nothing, the look stays as it was. */
static void parse_look(const char *text, Look *look, Notice place, const char *role, Job *job) {
    Look parsed = {A_NORMAL, TERMINAL_COLOR, TERMINAL_COLOR};
    short *color = &parsed.foreground;
    Strings words = {0};
    strings_split(&words, text ? text : "", ' ');
    bool valid = text != NULL;
    for (size_t i = 0; i < words.count; i++) {
        parsed.attributes |= attribute_named(words.items[i]);
        if (text_equal(words.items[i], "on")) {
            color = &parsed.background;
        } else if (attribute_named(words.items[i]) == A_NORMAL && !parse_color(words.items[i], color)) {
            notices_add(job->notices, place, "role %s: \"%s\" is no colour or style", role, words.items[i]);
            valid = false;
        }
    }
    strings_free(&words);
    if (valid)
        *look = parsed;
}

/* Frees `root`. */
static void lay_over(cJSON *root, const char *file, Job *job) {
    Notice place = {.severity = SEVERITY_WARNING, .file = file};
    const cJSON *roles = json_at(root, "roles");
    theme.monochrome = cJSON_IsTrue(json_at(root, "monochrome"));
    for (const cJSON *entry = roles ? roles->child : NULL; entry; entry = entry->next) {
        Role role = 0;
        while (role < ROLE_COUNT && !text_equal(entry->string, ROLE_NAMES[role]))
            role++;
        if (role == ROLE_COUNT || !cJSON_IsObject(entry)) {
            notices_add(job->notices, place, "\"%s\" is no role with a \"color\" or \"mono\"",
                        entry->string ? entry->string : "");
            continue;
        }
        parse_look(json_text(entry, "color"), &theme.color[role], place, entry->string, job);
        parse_look(json_text(entry, "mono"), &theme.mono[role], place, entry->string, job);
    }
    cJSON_Delete(root);
}

static Strings theme_folders(void) {
    Strings folders = {0};
    const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (config && *config)
        strings_adopt(&folders, mem_format("%s/opscope/themes", config));
    else if (home)
        strings_adopt(&folders, mem_format("%s/.config/opscope/themes", home));
    strings_add(&folders, THEME_DIR);
    return folders;
}

static char *find_file(const char *name) {
    if (strchr(name, '/') || text_ends_with(name, ".json"))
        return access(name, F_OK) == 0 ? mem_text(name) : NULL;
    Strings folders = theme_folders();
    char *path = NULL;
    for (size_t i = 0; i < folders.count && !path; i++) {
        path = mem_format("%s/%s.json", folders.items[i], name);
        if (access(path, F_OK) != 0)
            mem_replace(&path, NULL);
    }
    strings_free(&folders);
    return path;
}

static const char *built_in(const char *name) {
    for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
        if (text_equal(BUILT_IN[i].name, name))
            return BUILT_IN[i].json;
    return NULL;
}

static void lay_over_built_in(const char *name, Job *job) {
    const char *json = built_in(name);
    if (json)
        lay_over(json_parse(json, strlen(json), name, job), name, job);
}

bool theme_load(const char *name, Job *job) {
    name = name ? name : "default";
    char *path = find_file(name);
    if (!path && !built_in(name)) {
        Strings names = theme_names();
        char *list = strings_join(&names, ", ");
        job_set_error(job, ERROR_USAGE, "no theme \"%s\": there are %s", name, list);
        free(list);
        strings_free(&names);
        return false;
    }
    lay_over_built_in("default", job);
    if (path)
        lay_over(json_read_optional(path, job), path, job);
    else
        lay_over_built_in(name, job);
    free(path);
    return true;
}

void theme_apply(void) {
    const char *no_color = getenv("NO_COLOR");
    bool colored = !theme.monochrome && !(no_color && *no_color) && has_colors() && start_color() == OK &&
                   use_default_colors() == OK;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        Look look = theme.color[role];
        short pair = (short)(role + 1);
        /* A colour that this terminal lacks leaves the role with its mono look. */
        bool shown = colored && init_pair(pair, look.foreground, look.background) == OK;
        theme.active[role] = shown ? look.attributes | (attr_t)COLOR_PAIR(pair) : theme.mono[role].attributes;
    }
}

void theme_use(Role role) {
    attr_set(theme.active[role] & ~A_COLOR, (short)PAIR_NUMBER((int)theme.active[role]), NULL);
}

Strings theme_names(void) {
    Strings names = {0}, folders = theme_folders();
    for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
        strings_add(&names, BUILT_IN[i].name);
    for (size_t i = 0; i < folders.count; i++) {
        Listing listing;
        listing_read(&listing, folders.items[i]);
        for (char **file = listing.files.items; file && file < listing.files.items + listing.files.count;
             file++) {
            if (!text_ends_with(*file, ".json"))
                continue;
            *strrchr(*file, '.') = '\0';
            if (!strings_contain(&names, *file))
                strings_add(&names, *file);
        }
        listing_free(&listing);
    }
    strings_free(&folders);
    return names;
}
