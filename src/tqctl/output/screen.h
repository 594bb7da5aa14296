/* The whole terminal, for top. It is put back as it was however tqctl ends, and for a Ctrl-Z. */
#pragma once

#include "base/micros.h"
#include "base/span.h"

typedef enum ScreenEvent {
    SCREEN_TIMEOUT,
    SCREEN_REDRAW,
    SCREEN_QUIT,
} ScreenEvent;

void screen_open(void);
void screen_close(void);

/* Replaces what is shown with as much of these lines as fits. */
void screen_draw(const char *lines);

/* Waits for a key or a signal, until a time of clock_elapsed(). */
ScreenEvent screen_wait(Micros deadline);
