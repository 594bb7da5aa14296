/* Timers, events and queues, written for people. */
#pragma once

#include <stdio.h>

#include "base/micros.h"
#include "tqctl/output/message.h"
#include "tqctl/output/report.h"

#define ENTRY_HEADINGS                                                                             \
    "NEXT\tLEFT\tQUEUE\tOWNER\tNAME\t>ID\tSTATE\tREPEATS\t>ATTEMPTS\tREASON\tDATA"

/* A list entry, as the cells under ENTRY_HEADINGS. */
void entry_write_row(FILE *row, const TqMessage *entry, Micros now);
/* A list entry with all its fields, one a line. */
void entry_write_details(FILE *out, const TqMessage *entry, Micros now);

/* An "expired" event on one line of standard output. */
void event_print(const TqMessage *event, bool as_json);

/* The user, or "@" and the group, of an entry or a queue; nothing for the caller's own. */
void owner_write(FILE *out, const TqMessage *message);
