/* Times the timeline's redraws as a user meets them: from a key to the last line of the screen.
 *
 *     opscope-redraw OPSCOPE PROFILE [OPTION...]
 *
 * It runs the explorer in a terminal of 240 by 70, waits for the lanes of the device and the host, and on
 * each zoom level from the whole capture to one event moves, scrolls and jumps to gaps. It prints the number
 * of redraws, the slowest in milliseconds, and its key. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opscope/base/buffer.h"
#include "opscope/base/debug.h"

enum { ZOOM_LEVELS = 36, GAPS = 20, PATIENCE_MS = 120000, SETTLE_MS = 200 };

/* Of the status line, which is drawn last. Only single words are safe: curses may jump over spaces. */
#define LAST_TEXT "quit"
#define REPAINT "\f"

typedef struct {
    int terminal;
    Buffer output;
    size_t redraws;
    double slowest_ms;
    char slowest_key;
} Run;

static _Noreturn void die(const char *what) {
    fprintf(stderr, "opscope-redraw: %s\n", what);
    exit(1);
}

static pid_t start(char **command, int *terminal) {
    *terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (*terminal < 0 || grantpt(*terminal) != 0 || unlockpt(*terminal) != 0 ||
        ioctl(*terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 70, .ws_col = 240}) != 0)
        die("there is no terminal to run in");
    /* Opened here, so that the terminal never seems hung up while the child starts. */
    int own = open(ptsname(*terminal), O_RDWR | O_NOCTTY);
    pid_t child = own < 0 ? -1 : fork();
    if (child == 0) {
        setsid();
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            dup2(own, stream);
        close(*terminal);
        setenv("TERM", "xterm-256color", 1);
        setenv("LC_ALL", "C.UTF-8", 1);
        execv(command[0], command);
        _exit(1);
    }
    if (child < 0)
        die("cannot start the explorer");
    close(own);
    return child;
}

/* False when nothing came in time, or the explorer has ended. */
static bool receive(Run *run, int timeout_ms) {
    char bytes[BUFSIZ];
    if (poll(&(struct pollfd){run->terminal, POLLIN, 0}, 1, timeout_ms) <= 0)
        return false;
    ssize_t count = read(run->terminal, bytes, sizeof bytes);
    if (count > 0)
        buffer_add_bytes(&run->output, bytes, (size_t)count);
    return count > 0;
}

static bool has_shown(const Run *run, const char *text) {
    return strstr(buffer_text(&run->output), text) != NULL;
}

static void send_and_await(Run *run, const char *keys, const char *text) {
    buffer_truncate(&run->output, 0);
    if (write(run->terminal, keys, strlen(keys)) < 0)
        die("the explorer takes no keys");
    while (!has_shown(run, text))
        if (!receive(run, PATIENCE_MS))
            die("the explorer stopped drawing");
}

static void await_all_lanes(Run *run) {
    double started = clock_ms();
    send_and_await(run, "", "Overview");
    send_and_await(run, "6", "");
    do {
        while (receive(run, SETTLE_MS))
            continue;
        send_and_await(run, REPAINT, LAST_TEXT);
        if (clock_ms() - started > PATIENCE_MS)
            die("the timeline did not appear");
    } while (!has_shown(run, "cell") || has_shown(run, "reading"));
}

/* Each key comes with a repaint, so that the whole screen is written even if little has changed. */
static void press(Run *run, const char *keys) {
    for (; *keys; keys++) {
        double started = clock_ms();
        send_and_await(run, (char[]){*keys, *REPAINT, '\0'}, LAST_TEXT);
        double ms = clock_ms() - started;
        run->redraws++;
        if (ms > run->slowest_ms) {
            run->slowest_ms = ms;
            run->slowest_key = *keys;
        }
        while (receive(run, 1))
            continue;
    }
}

int main(int count, char **arguments) {
    if (count < 3)
        die("usage: opscope-redraw OPSCOPE PROFILE [OPTION...]");
    Run run = {0};
    pid_t child = start(arguments + 1, &run.terminal);
    await_all_lanes(&run);
    press(&run, ">>>>");
    for (int level = 0; level < ZOOM_LEVELS; level++)
        press(&run, "+l>jjjGpplg");
    for (int level = 0; level < ZOOM_LEVELS; level++)
        press(&run, "-");
    for (int gap = 0; gap < GAPS; gap++)
        press(&run, "}");
    printf("%zu\t%.1f\t%c\n", run.redraws, run.slowest_ms, run.slowest_key);
    send_and_await(&run, "Q", "");
    while (receive(&run, PATIENCE_MS))
        continue;
    int status;
    buffer_free(&run.output);
    return waitpid(child, &status, 0) == child && status == 0 ? 0 : 1;
}
