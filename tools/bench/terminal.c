/* Runs the explorer on a terminal of 80x24, and measures what a user would see and a slow link would carry.
 *
 *     opscope-terminal TEXT PROGRAM ARGUMENT...
 *
 * Prints, separated by tabs: the milliseconds to the first frame and until TEXT is drawn; then, in the view
 * of the kernels, the most bytes sent for a cursor move and for a page, and the bytes sent in a second of
 * rest. */
#include <errno.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opscope/base/buffer.h"
#include "opscope/base/debug.h"

enum { PATIENCE_MS = 30000, SETTLE_MS = 300, KEY_MS = 25, REST_MS = 1000, MOVES = 30, PAGES = 10 };

typedef struct {
    int descriptor;
    pid_t program;
    Buffer sent;
} Terminal;

static _Noreturn void give_up(const Terminal *terminal, const char *reason, const char *detail) {
    fprintf(stderr, "opscope-terminal: %s: %s\n", reason, detail);
    if (terminal->program > 0)
        kill(terminal->program, SIGKILL);
    exit(EXIT_FAILURE);
}

/* False when nothing comes within the time. */
static bool receive(Terminal *terminal, int ms) {
    char bytes[4096];
    if (poll(&(struct pollfd){terminal->descriptor, POLLIN, 0}, 1, ms) <= 0)
        return false;
    ssize_t length = read(terminal->descriptor, bytes, sizeof bytes);
    if (length <= 0)
        give_up(terminal, "the program has ended", buffer_text(&terminal->sent));
    buffer_add_bytes(&terminal->sent, bytes, (size_t)length);
    return true;
}

static void wait_for(Terminal *terminal, const char *text) {
    while (!memmem(buffer_text(&terminal->sent), terminal->sent.length, text, strlen(text)))
        if (!receive(terminal, PATIENCE_MS))
            give_up(terminal, "this was never drawn", text);
}

/* The bytes sent until none has come for `ms`. */
static size_t settle(Terminal *terminal, int ms) {
    while (receive(terminal, ms))
        continue;
    size_t bytes = terminal->sent.length;
    buffer_truncate(&terminal->sent, 0);
    return bytes;
}

/* The most bytes that one of the presses draws. */
static size_t press(Terminal *terminal, char key, int times, int settle_ms) {
    size_t most = 0;
    for (int i = 0; i < times; i++) {
        if (write(terminal->descriptor, &key, 1) != 1 || !receive(terminal, PATIENCE_MS))
            give_up(terminal, "a key drew nothing", (char[]){key, '\0'});
        size_t bytes = settle(terminal, settle_ms);
        most = MAX(most, bytes);
    }
    return most;
}

int main(int argc, char **argv) {
    Terminal terminal = {0};
    if (argc < 3)
        give_up(&terminal, "usage", "opscope-terminal TEXT PROGRAM ARGUMENT...");
    setenv("TERM", "xterm-256color", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
    double started = clock_ms();
    terminal.program =
        forkpty(&terminal.descriptor, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80});
    if (terminal.program <= 0 && (terminal.program < 0 || execv(argv[2], argv + 2) != 0))
        give_up(&terminal, argv[2], strerror(errno));
    wait_for(&terminal, "opscope");
    double first_frame = clock_ms() - started;
    wait_for(&terminal, argv[1]);
    printf("%.0f\t%.0f", first_frame, clock_ms() - started);

    settle(&terminal, SETTLE_MS);
    press(&terminal, '3', 1, SETTLE_MS);
    printf("\t%zu", press(&terminal, 'j', MOVES, KEY_MS));
    printf("\t%zu", press(&terminal, CTRL('F'), PAGES, KEY_MS));
    printf("\t%zu\n", settle(&terminal, REST_MS));
    kill(terminal.program, SIGTERM);
    close(terminal.descriptor);
    waitpid(terminal.program, NULL, 0);
    buffer_free(&terminal.sent);
    return EXIT_SUCCESS;
}
