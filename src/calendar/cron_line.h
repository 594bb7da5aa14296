/* The text of a calendar schedule, cut into its fields, and put together again for messages. */
#pragma once

#include "calendar/cron_field.h"

typedef struct CronLine {
    Span fields[CRON_FIELDS]; /* "0" for seconds and "*" for years that were left out */
    size_t count;             /* how many were written: 5, 6 or 7 */
} CronLine;

/* Takes a leading "CRON_TZ=name" or "TZ=name", if there is one, and returns the name. */
bool cron_line_take_zone(Span *text, Span *name);

/* Passes over a zone, and expands a macro such as "@daily". */
bool cron_line_split(Span text, CronLine *line, Problem *problem);

/* Printable ASCII. A longer line ends in "...". */
typedef struct CronLineText {
    char text[144];
} CronLineText;

CronLineText cron_line_text(const CronLine *line);
