#include "report.h"

#include <ev.h>
#include <json.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench.h"
#include "process.h"
#include "results.h"
#include "table.h"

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

typedef enum Verdict {
    NOT_JUDGED,
    MET,
    MISSED,
} Verdict;

static double ratio_to(const Row *row, const Series *other) {
    return series_median(row_best(row, SUBJECT)) / series_median(other);
}

static Verdict row_verdict(const Row *row) {
    const Series *subject = row_best(row, SUBJECT),
                 *baseline =
                     row_best(row, row->target.goal == FLOOR_TIMES_AT_MOST ? FLOOR : BASELINE);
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
        put_format(cell, "%s %g×%s", target.goal == TIMES_AT_LEAST ? "≥" : "≤", target.bound,
                   target.goal == FLOOR_TIMES_AT_MOST ? " the floor" : "");
}

static void put_others(Buffer *cell, const Row *row, const Series *baseline) {
    for (const Series *series = row->series; series < row->series + row->count; series++) {
        if (series->role == SUBJECT || series == baseline)
            continue;
        put(cell, buffer_length(cell) ? "; " : "");
        put(cell, series->role == FLOOR ? "the floor, " : "");
        put_series(cell, row, series);
        if (series->role != DETAIL)
            put_format(cell, " (%.2f×)", ratio_to(row, series));
    }
}

static void add_comparison(TextTable *table, const Row *row, bool with_targets) {
    static const char *const verdicts[] = {[NOT_JUDGED] = "", [MET] = "yes", [MISSED] = "**no**"};
    const Series *baseline = row_best(row, BASELINE);
    put(next_cell(table), row->label);
    put_subject(next_cell(table), row, row_best(row, SUBJECT));
    Buffer *against = next_cell(table), *ratio = next_cell(table);
    if (baseline) {
        put_series(against, row, baseline);
        put_format(ratio, "%.2f×", ratio_to(row, baseline));
    }
    Buffer *target = next_cell(table), *met = next_cell(table);
    if (with_targets) {
        put_target(target, row);
        put(met, verdicts[row_verdict(row)]);
    }
    put_others(next_cell(table), row, baseline);
}

/* Rates come before other figures. */
static void print_comparison(FILE *out, const char *section, bool with_targets) {
    static const char *const headings[] = {"work",   "tqd", "baseline",     "ratio",
                                           "target", "met", "also measured"};
    TextTable table = {.columns = COUNT_OF(headings)};
    for (size_t i = 0; i < table.columns; i++)
        put(next_cell(&table), headings[i]);
    for (int rates = 1; rates >= 0; rates--)
        for (const Row *row = NULL; (row = next_row(section, row));)
            if ((row->unit == PER_SECOND) == rates && row_best(row, SUBJECT))
                add_comparison(&table, row, with_targets);
    table_finish(&table, out);
}

/* The section's first row must have every series. */
static void print_grid(FILE *out, const char *section) {
    const Row *first = next_row(section, NULL);
    if (!first)
        return;
    TextTable table = {.columns = first->count + 1};
    put(next_cell(&table), "case");
    for (size_t column = 0; column < first->count; column++)
        put(next_cell(&table), first->series[column].name);
    for (const Row *row = first; row && row->count; row = next_row(section, row)) {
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

void report_heading(FILE *out, const Section *section) {
    fprintf(out, "\n### %s (`%s`)\n\n", section->title, section->name);
}

void report_section(FILE *out, const Section *section, bool with_targets) {
    if (section->flags & GRID)
        print_grid(out, section->name);
    else
        print_comparison(out, section->name, with_targets);
    for (const Row *row = NULL; (row = next_row(section->name, row));)
        if (!row->count)
            fprintf(out, "\n%s\n", row->label);
}

void report_verdict(FILE *out) {
    size_t counts[MISSED + 1] = {0};
    for (size_t i = 0; i < results->count; i++)
        counts[row_verdict(&results->rows[i])]++;
    if (!counts[MET] && !counts[MISSED])
        return;
    fprintf(out, "\n### Targets\n\n%zu of %zu are met.%s\n", counts[MET],
            counts[MET] + counts[MISSED], counts[MISSED] ? " These are not:\n" : "");
    for (const Row *row = results->rows; row < results->rows + results->count; row++)
        if (row_verdict(row) == MISSED)
            fprintf(out, "- `%s`, %s\n", row->section, row->label);
}
