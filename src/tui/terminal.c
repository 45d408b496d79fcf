#include "opscope/tui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opscope/base/buffer.h"
#include "opscope/tui/theme.h"

enum { ESCAPE_DELAY_MS = 25 };

static const int ENDING_SIGNALS[] = {SIGTERM, SIGHUP, SIGINT, SIGQUIT};
static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static SCREEN *screen;
static int wake_pipe[2] = {-1, -1};
static sigset_t usual_mask;
static volatile sig_atomic_t ending_signal;

static void give_back(void) {
    if (screen)
        endwin();
}

static void note_signal(int number) {
    ending_signal = number;
}

static void give_back_and_crash(int number) {
    give_back(); /* NOLINT(bugprone-signal-handler): the process is lost anyway, and the shell need not be */
    raise(number);
}

/* Signals are let in only while waiting, so that none slips in between a check and the sleep. */
static void catch_signals(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    for (size_t i = 0; i < COUNT_OF(ENDING_SIGNALS); i++) {
        sigaction(ENDING_SIGNALS[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
        sigaddset(&blocked, ENDING_SIGNALS[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &usual_mask);
    for (size_t i = 0; i < COUNT_OF(CRASH_SIGNALS); i++) {
        struct sigaction before;
        if (sigaction(CRASH_SIGNALS[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(CRASH_SIGNALS[i],
                      &(struct sigaction){.sa_handler = give_back_and_crash, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
}

/* A host often lacks the description of the user's terminal, and nearly all of them speak xterm. */
static SCREEN *start_curses(Job *job) {
    static const char *const FALLBACKS[] = {"xterm-256color", "xterm", "vt100"};
    SCREEN *started = newterm(NULL, stdout, stdin);
    const char *term = getenv("TERM");
    for (size_t i = 0; !started && i < COUNT_OF(FALLBACKS); i++)
        if ((started = newterm(FALLBACKS[i], stdout, stdin)))
            notices_add(job->notices, (Notice){.severity = SEVERITY_INFO},
                        "this host does not know the terminal \"%s\": %s is used", term ? term : "",
                        FALLBACKS[i]);
    return started;
}

/* Terminals send these whatever their description says. */
static void define_common_keys(void) {
    static const struct {
        const char *sequence;
        int code;
    } KEYS[] = {{"\033[1~", KEY_HOME}, {"\033[H", KEY_HOME},  {"\033OH", KEY_HOME}, {"\033[4~", KEY_END},
                {"\033[F", KEY_END},   {"\033OF", KEY_END},   {"\033[Z", KEY_BTAB}, {"\033[A", KEY_UP},
                {"\033[B", KEY_DOWN},  {"\033[C", KEY_RIGHT}, {"\033[D", KEY_LEFT}};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        define_key(KEYS[i].sequence, KEYS[i].code);
}

bool terminal_open(Job *job) {
    if (pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0 || !(screen = start_curses(job)))
        return job_fail(job, ERROR_OUTPUT, "cannot use this terminal; `opscope report` needs none");
    catch_signals();
    mem_on_exhausted(give_back);
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    idlok(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    define_common_keys();
    theme_apply();
    return true;
}

void terminal_close(void) {
    give_back();
    delscreen(screen);
    screen = NULL;
    for (size_t i = 0; i < COUNT_OF(ENDING_SIGNALS); i++)
        signal(ENDING_SIGNALS[i], SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
    if (ending_signal)
        raise(ending_signal);
}

bool terminal_wait(int timeout_ms) {
    struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = wake_pipe[0], .events = POLLIN}};
    struct timespec limit = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    ppoll(sources, COUNT_OF(sources), timeout_ms == WAIT_FOREVER ? NULL : &limit, &usual_mask);
    for (char wakes[64]; read(wake_pipe[0], wakes, sizeof wakes) > 0;)
        continue;
    /* A dropped connection does not always bring SIGHUP: the terminal is then readable, with nothing to read.
     */
    int waiting = 0;
    bool at_end =
        (sources[0].revents & POLLIN) && (ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0);
    return !ending_signal && !at_end && !(sources[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

void terminal_wake(void) {
    /* A full pipe wakes the reader just as well. */
    ssize_t written = write(wake_pipe[1], "", 1);
    (void)written;
}

int terminal_next_key(void) {
    int code;
    while ((code = getch()) == KEY_RESIZE)
        continue;
    return code == ERR ? NO_KEY : code;
}

void terminal_suspend(void) {
    endwin();
    struct sigaction of_curses;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &of_curses);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &of_curses, NULL);
    refresh();
}

int terminal_run(char *const *arguments) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &usual_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    endwin();
    struct sigaction on_interrupt, on_quit, on_stop;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &on_stop);
    pid_t child;
    int failure = posix_spawnp(&child, arguments[0], NULL, &attributes, arguments, environ);
    while (failure == 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    /* A key that interrupted the program was not meant for the explorer. Ignoring a signal drops it. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &on_interrupt);
    sigaction(SIGQUIT, &(struct sigaction){.sa_handler = SIG_IGN}, &on_quit);
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGQUIT, &on_quit, NULL);
    sigaction(SIGTSTP, &on_stop, NULL);
    posix_spawnattr_destroy(&attributes);
    refresh();
    return failure;
}

void terminal_repaint(void) {
    clearok(curscr, TRUE);
}

void terminal_copy(const char *text) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strlen(text);
    fputs("\033]52;c;", stdout);
    for (size_t at = 0; at < length; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < length ? (unsigned char)text[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putchar(at + i <= length ? DIGITS[bits >> (18 - 6 * i) & 63] : '=');
    }
    fputs("\a", stdout);
    fflush(stdout);
}
