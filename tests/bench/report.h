/* The results as Markdown that also reads well in a terminal. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "sections.h"

/* The hardware, the versions and the size of the run. */
void report_setting(FILE *out);

void report_heading(FILE *out, const Section *section);

/* Its table, and its notes. */
void report_section(FILE *out, const Section *section, bool with_targets);

/* How many targets were met, and the rows that missed theirs. */
void report_verdict(FILE *out);
