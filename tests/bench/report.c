#include "report.h"

#include <errno.h>
#include <ev.h>
#include <json.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench.h"
#include "process.h"
#include "results.h"
#include "text.h"

#define BEGIN_MARK "<!-- results: begin -->\n"
#define END_MARK "<!-- results: end -->\n"

/* Prints the last line of a program's output, from `from` up to any of `until`. */
static void print_output(FILE *out, const char *const *arguments, const char *from,
                         const char *until) {
    char *line = process_last_line(arguments);
    const char *start = strstr(line, from) ? strstr(line, from) + strlen(from) : line;
    const char *end = *until && strstr(start, until) ? strstr(start, until) : strchr(start, '\0');
    fprintf(out, "%.*s", (int)(end - start), start);
    free(line);
}

void report_setting(FILE *out) {
    struct utsname system;
    uname(&system);
    fprintf(out, "- Machine: %ld cores (", sysconf(_SC_NPROCESSORS_ONLN));
    print_output(out, ARGUMENTS("sed", "-n", "/^model name/p", "/proc/cpuinfo"), ": ", "");
    fprintf(out, "), %.0f GiB, Linux %s on %s; files on ",
            proc_number("/proc/meminfo", "MemTotal:") / 1048576.0, system.release, system.machine);
    print_output(out, ARGUMENTS("df", "--output=fstype", settings.scratch), "", "");
    fprintf(out, ".\n- Versions: %s with json-c %s and SQLite %s", PACKAGE_STRING, json_c_version(),
            sqlite3_libversion());
    if (!settings.only_tqd) {
        fputs("; ", out);
        print_output(out, ARGUMENTS(settings.redis, "--version"), "", " sha=");
        fputs("; ", out);
        print_output(out, ARGUMENTS("beanstalkd", "-v"), "", "");
        fprintf(out, "; libev %d.%d", ev_version_major(), ev_version_minor());
    }
    fprintf(out, ".\n- Size: %s timers; ", spoken(settings.timers));
    if (settings.runs > 1)
        fprintf(out, "medians of %zu runs, with ± half of tqd's range.\n", settings.runs);
    else
        fputs("one run.\n", out);
}

/* Cells, a row after another, the heading first. */
typedef struct Table {
    size_t columns;
    size_t count;
    Buffer cells[64 * (MAX_SERIES + 1)];
} Table;

static Buffer *next_cell(Table *table) {
    if (table->count == COUNT_OF(table->cells))
        fail("too many cells");
    return &table->cells[table->count++];
}

static size_t cell_width(const Buffer *cell) {
    Span text = buffer_span(cell);
    size_t width = 0;
    for (size_t i = 0; i < text.length; i++)
        width += (text.bytes[i] & 0xc0) != 0x80;
    return width;
}

static void print_rule(FILE *out, const size_t *widths, size_t columns) {
    for (size_t column = 0; column < columns; column++) {
        if (widths[column])
            fputs("|--", out);
        for (size_t i = 0; i < widths[column]; i++)
            fputc('-', out);
    }
    fputs("|\n", out);
}

/* A column that has nothing below its heading is left out. */
static void table_finish(Table *table, FILE *out) {
    size_t widths[MAX_SERIES + 1] = {0};
    for (size_t i = table->count; i-- > 0;) {
        size_t *width = &widths[i % table->columns];
        if ((i >= table->columns || *width) && cell_width(&table->cells[i]) > *width)
            *width = cell_width(&table->cells[i]);
    }
    for (size_t i = 0; widths[0] && i < table->count; i++) {
        size_t width = widths[i % table->columns];
        Span text = buffer_span(&table->cells[i]);
        if (width)
            fprintf(out, "| %.*s%*s ", (int)text.length, text.bytes,
                    (int)(width - cell_width(&table->cells[i])), "");
        if ((i + 1) % table->columns == 0)
            fputs("|\n", out);
        if (i + 1 == table->columns)
            print_rule(out, widths, table->columns);
    }
    for (size_t i = 0; i < table->count; i++)
        buffer_free(&table->cells[i]);
}

typedef enum Verdict {
    NOT_JUDGED,
    MET,
    MISSED,
} Verdict;

static double ratio_to(const Row *row, const Series *other) {
    return series_median(row_best(row, SUBJECT)) / series_median(other);
}

static Verdict row_verdict(const Row *row) {
    const Series *subject = row_best(row, SUBJECT), *baseline = row_best(row, BASELINE);
    if (!subject || row->target.goal == NO_TARGET)
        return NOT_JUDGED;
    if (row->target.goal == AT_MOST)
        return series_median(subject) <= row->target.bound ? MET : MISSED;
    if (!baseline)
        return NOT_JUDGED;
    if (row->target.goal == TIMES_AT_LEAST)
        return ratio_to(row, baseline) >= row->target.bound ? MET : MISSED;
    return ratio_to(row, baseline) <= row->target.bound ? MET : MISSED;
}

static void put_subject(Buffer *cell, const Row *row, const Series *series) {
    double median = series_median(series);
    put(cell, value_text(row->unit, median));
    if (series->count > 1 && median > 0)
        put_format(cell, " ±%.0f%%",
                   50 * (series->samples[series->count - 1] - series->samples[0]) / median);
}

static void put_series(Buffer *cell, const Row *row, const Series *series) {
    put_format(cell, "%s: %s", series->name, value_text(row->unit, series_median(series)));
}

static void put_target(Buffer *cell, const Row *row) {
    Target target = row->target;
    if (target.goal == AT_MOST)
        put_format(cell, "%s%s", target.bound ? "≤ " : "", value_text(row->unit, target.bound));
    else if (target.goal != NO_TARGET)
        put_format(cell, "%s %.2g×", target.goal == TIMES_AT_LEAST ? "≥" : "≤", target.bound);
}

static void put_others(Buffer *cell, const Row *row, const Series *baseline) {
    for (const Series *series = row->series; series < row->series + row->count; series++) {
        if (series->role == SUBJECT || series == baseline)
            continue;
        put(cell, cell_width(cell) ? "; " : "");
        put_series(cell, row, series);
        if (series->role != DETAIL)
            put_format(cell, " (%.2f×)", ratio_to(row, series));
    }
}

static void add_comparison(Table *table, const Row *row) {
    static const char *const verdicts[] = {[NOT_JUDGED] = "", [MET] = "yes", [MISSED] = "**no**"};
    const Series *baseline = row_best(row, BASELINE);
    put(next_cell(table), row->label);
    put_subject(next_cell(table), row, row_best(row, SUBJECT));
    Buffer *against = next_cell(table), *ratio = next_cell(table);
    if (baseline) {
        put_series(against, row, baseline);
        put_format(ratio, "%.2f×", ratio_to(row, baseline));
    }
    put_target(next_cell(table), row);
    put(next_cell(table), verdicts[row_verdict(row)]);
    put_others(next_cell(table), row, baseline);
}

void report_comparison(FILE *out, const char *section) {
    static const char *const headings[] = {"work",   "tqd", "baseline",     "ratio",
                                           "target", "met", "also measured"};
    Table table = {.columns = COUNT_OF(headings)};
    for (size_t i = 0; i < table.columns; i++)
        put(next_cell(&table), headings[i]);
    for (const Row *row = results->rows; row < results->rows + results->count; row++)
        if (row->section == section && row_best(row, SUBJECT))
            add_comparison(&table, row);
    table_finish(&table, out);
}

/* The section's first row must have every series. */
void report_grid(FILE *out, const char *section) {
    const Row *first = results->rows, *end = results->rows + results->count;
    while (first < end && first->section != section)
        first++;
    if (first == end)
        return;
    Table table = {.columns = first->count + 1};
    put(next_cell(&table), "case");
    for (size_t column = 0; column < first->count; column++)
        put(next_cell(&table), first->series[column].name);
    for (const Row *row = first; row < end && row->section == section; row++) {
        put(next_cell(&table), row->label);
        for (size_t column = 0; column < first->count; column++) {
            Buffer *cell = next_cell(&table);
            for (size_t i = 0; i < row->count; i++)
                if (strcmp(row->series[i].name, first->series[column].name) == 0)
                    put(cell, value_text(row->unit, series_median(&row->series[i])));
        }
    }
    table_finish(&table, out);
}

void report_verdict(FILE *out) {
    size_t counts[MISSED + 1] = {0};
    for (size_t i = 0; i < results->count; i++)
        counts[row_verdict(&results->rows[i])]++;
    if (!counts[MET] && !counts[MISSED])
        return;
    fprintf(out, "\n### Targets\n\n%zu of %zu are met.%s\n", counts[MET],
            counts[MET] + counts[MISSED], counts[MISSED] ? " These are not:\n" : "");
    for (size_t i = 0; i < results->count; i++)
        if (row_verdict(&results->rows[i]) == MISSED)
            fprintf(out, "- %s\n", results->rows[i].label);
}

void report_into_page(const char *path, const char *text) {
    FILE *file = fopen(path, "r+e");
    char *page = NULL;
    if (!file || getdelim(&page, &(size_t){0}, '\0', file) < 0)
        fail("cannot update %s: %s", path, file ? "it is empty" : strerror(errno));
    const char *begin = strstr(page, BEGIN_MARK), *end = begin ? strstr(begin, END_MARK) : NULL;
    if (!end)
        fail("%s needs these two lines, for the results to go between:\n" BEGIN_MARK END_MARK,
             path);
    if (text) {
        rewind(file);
        fprintf(file, "%.*s" BEGIN_MARK "\n%s\n%s", (int)(begin - page), page, text, end);
        must(fflush(file), "write the report");
        must(ftruncate(fileno(file), ftell(file)), "write the report");
    }
    fclose(file);
    free(page);
}
