/*
 * The benchmark's sections. Any file of the benchmark can define one:
 *
 *     SECTION(some_name, .place = 50, .title = "...", .method = "...") {
 *         ... one run: start servers, do the work, check it, and record() what was measured
 *     }
 *
 * It is then called `some-name`, and both its table and its method go into docs/benchmarks.md.
 */
#pragma once

#include <stddef.h>

enum {
    MAIN = 1,     /* it runs when no section is named */
    ONCE = 2,     /* whatever --runs says */
    GRID = 4,     /* its table has a column for each series */
    INTERNAL = 8, /* it guides our tuning, and is of no use in choosing a tool: not for the page */
};

typedef struct Section {
    int place; /* sections run and are shown in this order */
    unsigned flags;
    const char *title;
    const char *method; /* a short paragraph of Markdown: what the load is, and what is timed */

    char name[32];
    void (*measure)(void);
    struct Section *next;
} Section;

extern Section *sections;

void section_add(Section *section, const char *identifier, void (*measure)(void));

#define SECTION(identifier, ...)                                                                   \
    static void measure_##identifier(void);                                                        \
    __attribute__((constructor)) static void add_##identifier(void) {                              \
        static Section section = {__VA_ARGS__};                                                    \
        section_add(&section, #identifier, measure_##identifier);                                  \
    }                                                                                              \
    static void measure_##identifier(void)
