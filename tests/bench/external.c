#include "external.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "results.h"

static const char *const units[] = {
    [PER_SECOND] = "rate", [SECONDS] = "seconds", [BYTES] = "bytes",
    [SHARE] = "share",     [EVENTS] = "count",    [TIMES] = "times",
};

static const char *const roles[] = {
    [SUBJECT] = "subject", [BASELINE] = "baseline", [ASIDE] = "aside",
    [DETAIL] = "detail",   [FLOOR] = "floor",
};

static size_t index_of(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    fail("\"%s\" is no unit or role", word);
}

static Target parse_target(const char *text) {
    char comparison, times = 0;
    double bound;
    if (strcmp(text, "-") == 0)
        return (Target){0};
    if (sscanf(text, "%c=%lf%c", &comparison, &bound, &times) >= 2) {
        if (comparison == '>' && times == 'x')
            return (Target){TIMES_AT_LEAST, bound};
        if (comparison == '<')
            return (Target){times ? TIMES_AT_MOST : AT_MOST, bound};
    }
    fail("\"%s\" is no target", text);
}

static void record_line(const char *line) {
    char unit[16], target[16], role[16], series[64], text[256];
    double value;
    if (sscanf(line, "note\t%255[^\n]", text) == 1)
        record_note("%s", text);
    else if (sscanf(line, "%15s %15s %15s %63[^\t] %lf %255[^\n]", unit, target, role, series,
                    &value, text) == 6)
        record(row_for(index_of(unit, units, COUNT_OF(units)), parse_target(target), "%s", text),
               index_of(role, roles, COUNT_OF(roles)), series, value);
    else
        fail("this is no row: %s", line);
}

void record_from(Launch launch) {
    pid_t pid;
    FILE *output = process_open(launch, &pid);
    for (char line[512]; fgets(line, sizeof line, output);)
        record_line(line);
    fclose(output);
    process_finish(pid, launch.arguments[0]);
}
