#include "explorer.h"

#include <errno.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ending hangs up the terminal, and so ends the explorer too. */
void die(const char *what) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, what);
    exit(EXIT_FAILURE);
}

Explorer explorer_start(char **command, unsigned short columns, unsigned short lines) {
    Explorer explorer = {0};
    explorer.process =
        forkpty(&explorer.terminal, NULL, NULL, &(struct winsize){.ws_row = lines, .ws_col = columns});
    if (explorer.process < 0)
        die("there is no terminal to run in");
    if (explorer.process == 0) {
        setenv("TERM", "xterm-256color", 1);
        setenv("LC_ALL", "C.UTF-8", 1);
        setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
        execv(command[0], command);
        _exit(EXIT_FAILURE);
    }
    return explorer;
}

bool explorer_receive(Explorer *explorer, int timeout_ms) {
    char bytes[BUFSIZ];
    if (poll(&(struct pollfd){explorer->terminal, POLLIN, 0}, 1, timeout_ms) <= 0)
        return false;
    ssize_t count = read(explorer->terminal, bytes, sizeof bytes);
    if (count > 0)
        buffer_add_bytes(&explorer->output, bytes, (size_t)count);
    return count > 0;
}

void explorer_settle(Explorer *explorer, int quiet_ms) {
    while (explorer_receive(explorer, quiet_ms))
        continue;
}

void explorer_send(Explorer *explorer, const char *keys) {
    buffer_truncate(&explorer->output, 0);
    if (write(explorer->terminal, keys, strlen(keys)) < 0)
        die("the explorer takes no keys");
}

bool explorer_has_shown(const Explorer *explorer, const char *text) {
    return strstr(buffer_text(&explorer->output), text) != NULL;
}

void explorer_await(Explorer *explorer, const char *text) {
    while (!explorer_has_shown(explorer, text))
        if (!explorer_receive(explorer, PATIENCE_MS))
            die("the explorer stopped drawing");
}

int explorer_quit(Explorer *explorer) {
    explorer_send(explorer, "Q");
    explorer_settle(explorer, PATIENCE_MS);
    buffer_free(&explorer->output);
    int status;
    return waitpid(explorer->process, &status, 0) == explorer->process && status == 0 ? EXIT_SUCCESS
                                                                                      : EXIT_FAILURE;
}
