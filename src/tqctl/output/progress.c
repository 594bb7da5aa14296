#include "tqctl/output/progress.h"

#include <unistd.h>

#include "tqctl/output/clock.h"
#include "tqctl/output/text.h"

#define BAR_WIDTH 30
#define STEPS_PER_LOOK 1024
#define REDRAW_PERIOD (100 * MILLISECOND)

static int drawn_width;

bool progress_is_wanted(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return terminal_is_capable(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

void progress_draw(double fraction, const char *caption) {
    if (!progress_is_wanted())
        return;
    char line[256];
    if (fraction < 0) {
        snprintf(line, sizeof line, "%s", caption);
    } else {
        char bar[BAR_WIDTH];
        fraction = fraction < 1 ? fraction : 1;
        for (int i = 0; i < BAR_WIDTH; i++)
            bar[i] = i < (int)(fraction * BAR_WIDTH) ? '#' : '-';
        snprintf(line, sizeof line, "[%.*s] %3d%%  %s", BAR_WIDTH, bar, (int)(fraction * 100),
                 caption);
    }
    /* A line that wraps could not be drawn over. */
    int width = (int)text_fit(span_of(line), terminal_columns(STDERR_FILENO) - 1).length;
    fprintf(stderr, "\r%-*.*s", drawn_width, width, line);
    fflush(stderr);
    drawn_width = width;
}

void progress_count(const char *verb, size_t done, size_t total) {
    static Micros next_draw;
    if (done == 0 || done % STEPS_PER_LOOK != 0 || clock_elapsed() < next_draw)
        return;
    next_draw = clock_elapsed() + REDRAW_PERIOD;

    char caption[96];
    if (total)
        snprintf(caption, sizeof caption, "%s %zu of %zu timers", verb, done, total);
    else
        snprintf(caption, sizeof caption, "%s %zu timers...", verb, done);
    progress_draw(total ? (double)done / (double)total : -1, caption);
}

void progress_clear(void) {
    if (drawn_width == 0)
        return;
    fprintf(stderr, "\r%*s\r", drawn_width, "");
    fflush(stderr);
    drawn_width = 0;
}
