#include "results.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

Results *results;

void results_open(const char *path) {
    int fd = must(path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                       : memfd_create("results", MFD_CLOEXEC),
                  "open the results");
    if (lseek(fd, 0, SEEK_END) != sizeof *results)
        must(ftruncate(fd, 0) < 0 ? -1 : ftruncate(fd, sizeof *results),
             "make room for the results");
    results = mmap(NULL, sizeof *results, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(results == MAP_FAILED ? -1 : 0, "map the results");
    close(fd);
}

void results_begin(const char *section) {
    size_t kept = 0;
    for (size_t i = 0; i < results->count; i++)
        if (strcmp(results->rows[i].section, section) != 0)
            results->rows[kept++] = results->rows[i];
    results->count = kept;
    snprintf(results->section, sizeof results->section, "%s", section);
}

const Row *next_row(const char *section, const Row *row) {
    for (row = row ? row + 1 : results->rows; row < results->rows + results->count; row++)
        if (strcmp(row->section, section) == 0)
            return row;
    return NULL;
}

Row *row_for(Unit unit, Target target, const char *format, ...) {
    Row fresh = {.unit = unit, .target = target};
    memcpy(fresh.section, results->section, sizeof fresh.section);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.label, sizeof fresh.label, format, arguments);
    va_end(arguments);
    for (Row *row = results->rows; row < results->rows + results->count; row++)
        if (strcmp(row->section, fresh.section) == 0 && strcmp(row->label, fresh.label) == 0)
            return row;
    if (results->count == COUNT_OF(results->rows))
        fail("too many rows");
    results->rows[results->count] = fresh;
    return &results->rows[results->count++];
}

void record(Row *row, Role role, const char *name, double value) {
    Series *series = row->series;
    while (series < row->series + row->count && strcmp(series->name, name) != 0)
        series++;
    if (series == row->series + MAX_SERIES || series->count == MAX_RUNS)
        fail("too many samples for %s", row->label);
    if (!series->count) {
        series->role = role;
        snprintf(series->name, sizeof series->name, "%s", name);
        row->count++;
    }
    series->samples[series->count++] = value;
    sort_values(series->samples, series->count);
}

double series_median(const Series *series) {
    return quantile(series->samples, series->count, 0.5);
}

const Series *row_better(const Row *row, const Series *first, const Series *second) {
    if (!first || !second)
        return first ? first : second;
    double lead = series_median(second) - series_median(first);
    return (row->unit == PER_SECOND ? lead > 0 : lead < 0) ? second : first;
}

const Series *row_best(const Row *row, Role role) {
    const Series *best = NULL;
    for (const Series *series = row->series; series < row->series + row->count; series++)
        if (series->role == role)
            best = row_better(row, best, series);
    return best;
}

/* For each unit, its scales from the largest down. */
static const struct Scale {
    double size;
    const char *suffix;
} scales[][5] = {
    [PER_SECOND] = {{1e6, "M/s"}, {1e3, "k/s"}, {1, "/s"}},
    [SECONDS] = {{1, " s"}, {1e-3, " ms"}, {1e-6, " µs"}, {1e-9, " ns"}},
    [BYTES] = {{1 << 20, " MiB"}, {1, " B"}},
    [SHARE] = {{0.01, "%"}},
    [EVENTS] = {{1, ""}},
    [TIMES] = {{1, "×"}},
};

const char *value_text(Unit unit, double value) {
    static char texts[4][32];
    static unsigned next;
    char *text = texts[next++ % COUNT_OF(texts)];
    const struct Scale *scale = scales[unit];
    while (scale[1].suffix && fabs(value) < scale->size)
        scale++;
    value /= scale->size;
    int decimals = fabs(value) >= 100 || value == round(value) ? 0 : fabs(value) >= 10 ? 1 : 2;
    snprintf(text, sizeof texts[0], "%.*f%s", decimals, value, scale->suffix);
    return text;
}
