#include "tqctl/output/screen.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "tqctl/output/report.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define ENTER_ALTERNATE_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_ALTERNATE_SCREEN "\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"

static struct termios saved_modes;
static bool has_keyboard;
static int signals = -1;

static void enter(void) {
    has_keyboard = tcgetattr(STDIN_FILENO, &saved_modes) == 0;
    if (has_keyboard) {
        struct termios modes = saved_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    fputs(ENTER_ALTERNATE_SCREEN, stdout);
}

static void leave(void) {
    fputs(LEAVE_ALTERNATE_SCREEN, stdout);
    fflush(stdout);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
}

void screen_open(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGTSTP, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (const int *number = numbers; number < END_OF(numbers); number++)
        sigaddset(&set, *number);
    signals = signalfd(-1, &set, SFD_CLOEXEC);
    if (signals < 0)
        fail(STATUS_FAILED, "cannot wait for signals: %m");
    sigprocmask(SIG_BLOCK, &set, NULL);
    /* A frame leaves in one write, so that it does not flicker. */
    setvbuf(stdout, NULL, _IOFBF, 0);
    enter();
    before_failing(leave);
}

void screen_close(void) {
    before_failing(NULL);
    leave();
    close(signals);
}

void screen_draw(const char *lines) {
    /* Clearing from the last column would erase it, so that one stays empty. */
    size_t columns = terminal_columns(STDOUT_FILENO) - 1;
    fputs(HOME, stdout);
    for (size_t rows = terminal_rows(STDOUT_FILENO); rows > 0 && *lines; rows--) {
        const char *end = strchrnul(lines, '\n');
        Span shown = text_fit((Span){lines, end - lines}, columns);
        printf("%.*s%s" CLEAR_LINE "%s", (int)shown.length, shown.bytes, style(STYLE_PLAIN),
               rows > 1 ? "\n" : "");
        lines = end + (*end == '\n');
    }
    fputs(CLEAR_BELOW, stdout);
    output_flush();
}

static ScreenEvent take_signal(void) {
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGWINCH)
        return SCREEN_REDRAW;
    if (info.ssi_signo != SIGTSTP)
        return SCREEN_QUIT;
    leave();
    raise(SIGSTOP);
    enter();
    return SCREEN_REDRAW;
}

ScreenEvent screen_wait(Micros deadline) {
    struct pollfd sources[] = {{signals, POLLIN, 0}, {has_keyboard ? STDIN_FILENO : -1, POLLIN, 0}};
    if (poll(sources, COUNT_OF(sources), clock_timeout_until(deadline)) <= 0)
        return SCREEN_TIMEOUT;
    if (sources[0].revents)
        return take_signal();
    char key;
    return read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q' ? SCREEN_QUIT
                                                                        : SCREEN_REDRAW;
}
