#include "engine/core/rate.h"

static void forget_old(RateWindow *window, Micros per, Micros now) {
    size_t old = 0;
    while (old < window->length && window->buckets[old].last + per < now)
        old++;
    window->length -= old;
    if (old)
        memmove(window->buckets, window->buckets + old, window->length * sizeof *window->buckets);
}

Micros rate_next_offer(RateWindow *window, const Settings *settings, Micros now) {
    forget_old(window, settings->per, now);
    int64_t offers = 0;
    for (size_t i = window->length; i-- > 0;)
        if ((offers += window->buckets[i].offers) >= settings->rate)
            return window->buckets[i].last + settings->per + 1;
    return now;
}

void rate_note_offer(RateWindow *window, const Settings *settings, Micros now) {
    Micros width = settings->per / (RATE_BUCKETS - 1) + 1;
    size_t length = window->length;
    if (length == 0 ||
        (length < RATE_BUCKETS && window->buckets[length - 1].last / width != now / width))
        window->buckets[window->length++].offers = 0;
    window->buckets[window->length - 1].last = now;
    window->buckets[window->length - 1].offers++;
}
