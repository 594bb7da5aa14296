/* The results as Markdown that also reads well in a terminal. */
#pragma once

#include <stdio.h>

/* The hardware, the versions and the size of the run. */
void report_setting(FILE *out);

/* A row for each piece of work: tqd, the best baseline, their ratio and the target. */
void report_comparison(FILE *out, const char *section);

/* A row for each piece of work and a column for each series. */
void report_grid(FILE *out, const char *section);

/* How many targets were met, and the rows that missed theirs. */
void report_verdict(FILE *out);

/* Fails unless the page has the two marker lines. With `text`, it puts that between them. */
void report_into_page(const char *path, const char *text);
