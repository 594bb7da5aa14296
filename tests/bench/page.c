#include "page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "chart.h"
#include "process.h"
#include "report.h"
#include "results.h"

#define PAGE SOURCE_DIR "/docs/benchmarks.md"
#define BEGIN_MARK "<!-- results: begin -->\n"
#define END_MARK "<!-- results: end -->\n"

static bool is_shown(const Section *section) {
    return !(section->flags & INTERNAL) && next_row(section->name, NULL);
}

static const Series *better_peer(const Row *row) {
    const Series *subject = row_best(row, SUBJECT);
    const Series *peer = row_better(row, row_best(row, BASELINE), row_best(row, ASIDE));
    return subject && row_better(row, subject, peer) != subject ? peer : NULL;
}

static void print_losses(FILE *out) {
    const char *heading = "\n### Where a peer is ahead\n\n";
    for (const Section *section = sections; section; section = section->next) {
        for (const Row *row = NULL; is_shown(section) && (row = next_row(section->name, row));) {
            const Series *peer = better_peer(row);
            if (!peer)
                continue;
            fprintf(out, "%s- `%s`, %s: %s, against %s for %s.\n", heading, section->name,
                    row->label, value_text(row->unit, series_median(row_best(row, SUBJECT))),
                    value_text(row->unit, series_median(peer)), peer->name);
            heading = "";
        }
    }
}

static void print_results(FILE *out) {
    fputs(results->setting, out);
    print_losses(out);
    for (const Section *section = sections; section; section = section->next) {
        if (!is_shown(section))
            continue;
        report_heading(out, section);
        fprintf(out, "%s%s\n\n", section->method, section->flags & ONCE ? " One run." : "");
        report_section(out, section, false);
    }
}

void page_publish(void) {
    FILE *file = fopen(PAGE, "r+e");
    char *page = NULL;
    if (!file || getdelim(&page, &(size_t){0}, '\0', file) < 0)
        fail("cannot update " PAGE ": %s", file ? "it is empty" : strerror(errno));
    const char *begin = strstr(page, BEGIN_MARK), *end = begin ? strstr(begin, END_MARK) : NULL;
    if (!end)
        fail(PAGE " needs these two lines, for the results to go between:\n" BEGIN_MARK END_MARK);
    rewind(file);
    fprintf(file, "%.*s" BEGIN_MARK "\n", (int)(begin - page), page);
    print_results(file);
    fprintf(file, "\n%s", end);
    must(fflush(file), "write the page");
    must(ftruncate(fileno(file), ftell(file)), "write the page");
    fclose(file);
    free(page);
    chart_throughput(ARGUMENTS("crowd", "durable-crowd"));
}
