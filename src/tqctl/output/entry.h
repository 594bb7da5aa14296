/* Timers, written for people. */
#pragma once

#include "tqctl/output/queues.h"

#define ENTRY_HEADINGS                                                                             \
    "NEXT\tLEFT\tQUEUE\tOWNER\tNAME\t>ID\tSTATE\tREPEATS\tLAST "                                   \
    "RUN\t>ATTEMPTS\tPROBLEM\tREASON\tDATA"

/* What it takes to tell whether anything is wrong with a timer. */
typedef struct EntryView {
    const Queues *queues;
    bool any_paused; /* if not, most timers need no look at their queue */
    Micros now;
} EntryView;

EntryView entry_view(const Queues *queues);

/* A list entry, as the cells under ENTRY_HEADINGS. */
void entry_write_row(FILE *row, const TqMessage *entry, const EntryView *view);
/* A list entry with all its fields, one a line. */
void entry_write_details(FILE *out, const TqMessage *entry, const EntryView *view);
