#include "opscope/tui/keys.h"

#include <curses.h>
#include <string.h>

#include "opscope/base/text.h"

const Binding BINDINGS[ACTION_COUNT] = {
#define KEY_GROUP(title)
#define KEY(action, ...) {__VA_ARGS__},
#include "opscope/tui/keys.def"
#undef KEY_GROUP
#undef KEY
};

static const struct {
    const char *name;
    int code;
} NAMED_KEYS[] = {
    {"Up", KEY_UP},          {"Down", KEY_DOWN},
    {"Left", KEY_LEFT},      {"Right", KEY_RIGHT},
    {"PgUp", KEY_PPAGE},     {"PgDn", KEY_NPAGE},
    {"Home", KEY_HOME},      {"End", KEY_END},
    {"Enter", KEY_ENTER},    {"Enter", '\r'},
    {"Enter", '\n'},         {"Tab", '\t'},
    {"Shift-Tab", KEY_BTAB}, {"Backspace", KEY_BACKSPACE},
    {"Backspace", '\b'},     {"Backspace", CODE_DELETE},
    {"Esc", CODE_ESCAPE},    {"Space", ' '},
    {"F1", KEY_F(1)},
};

static bool key_is(Slice name, int code) {
    if (name.length == 1)
        return code == name.bytes[0];
    if (name.length == 2 && name.bytes[0] == '^')
        return code == CONTROL(name.bytes[1]);
    if (name.length == 3 && name.bytes[1] == '-')
        return code >= name.bytes[0] && code <= name.bytes[2];
    for (size_t i = 0; i < COUNT_OF(NAMED_KEYS); i++)
        if (NAMED_KEYS[i].code == code && slice_is(name, NAMED_KEYS[i].name))
            return true;
    return false;
}

Action action_for_key(int code) {
    for (Action action = 0; action < ACTION_COUNT; action++) {
        for (const char *at = BINDINGS[action].keys; *at; at += strspn(at, " ")) {
            Slice name = {at, strcspn(at, " ")};
            if (key_is(name, code))
                return action;
            at += name.length;
        }
    }
    return ACTION_COUNT;
}

Action action_named(const char *name) {
    Action action = 0;
    while (action < ACTION_COUNT && !text_equal(BINDINGS[action].name, name))
        action++;
    return action;
}
