#include "bench.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

Settings settings;

static uint64_t random_state;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tqd-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

long must(long result, const char *what) {
    if (result < 0)
        fail("cannot %s: %s", what, strerror(errno));
    return result;
}

void expect_count(const char *what, size_t found, size_t wanted) {
    if (found != wanted)
        fail("%s: found %zu, expected %zu", what, found, wanted);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

struct timespec timespec_of(double seconds) {
    int64_t nanoseconds = seconds > 0 ? seconds * 1e9 : 0;
    return (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
}

void sleep_for(double seconds) {
    if (seconds > 0)
        usleep(seconds * 1e6);
}

Micros wall_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

void random_restart(unsigned stream) {
    random_state = (settings.run * 16 + stream + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The high half of a linear congruential generator, scaled to the bound. */
uint32_t random_below(uint32_t bound) {
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (random_state >> 32) * bound >> 32;
}

size_t turn(size_t position, size_t count) {
    return (position + settings.run) % count;
}

size_t timers_over(size_t divisor) {
    return (settings.timers + divisor - 1) / divisor;
}

const char *spoken(size_t count) {
    static char texts[4][24];
    static unsigned next;
    char *text = texts[next++ % COUNT_OF(texts)];
    if (count && count % 1000000 == 0)
        snprintf(text, sizeof texts[0], "%zuM", count / 1000000);
    else if (count && count % 1000 == 0)
        snprintf(text, sizeof texts[0], "%zuk", count / 1000);
    else
        snprintf(text, sizeof texts[0], "%zu", count);
    return text;
}

static int compare_values(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_values(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_values);
}

double quantile(const double *sorted, size_t count, double fraction) {
    double position = fraction * (count - 1);
    double below = sorted[(size_t)floor(position)], above = sorted[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}
