/* Keys map to named actions, by the table in keys.def. */
#ifndef OPSCOPE_TUI_KEYS_H
#define OPSCOPE_TUI_KEYS_H

#include <stdbool.h>

typedef enum {
#define KEY_GROUP(title)
#define KEY(action, ...) ACTION_##action,
#include "opscope/tui/keys.def"
#undef KEY_GROUP
#undef KEY
    ACTION_COUNT
} Action;

#define CONTROL(letter) ((letter)&0x1F)
enum { CODE_ESCAPE = 27, CODE_DELETE = 127 };

typedef struct {
    const char *name;
    const char *keys; /* space-separated */
    bool needs_rows;  /* typed while a view loads, it waits for the rows */
    const char *help;
} Binding;

extern const Binding BINDINGS[ACTION_COUNT];

/* ACTION_COUNT when there is none. */
Action action_for_key(int code);
Action action_named(const char *name);
static inline bool action_moves(Action action) {
    return action <= ACTION_LAST_COLUMN;
}

#endif
