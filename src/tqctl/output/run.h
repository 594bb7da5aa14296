/* The runs of a queue's history, written for people. */
#pragma once

#include <stdio.h>

#include "base/micros.h"
#include "tqctl/output/message.h"

#define RUN_HEADINGS                                                                               \
    "STARTED\tTOOK\tQUEUE\tOWNER\tNAME\t>ID\tOUTCOME\t>ATTEMPT\tCOMMAND\tREASON\tRESULT"

/* The cells under RUN_HEADINGS. `queue` has the fields "queue", and "uid" or "gid". */
void run_write_row(FILE *row, const TqMessage *run, const TqMessage *queue);
/* Every field, one a line, and then the whole result. */
void run_write_details(FILE *out, const TqMessage *run, const TqMessage *queue);

/* Such as "acked 5min ago". Nothing for an empty outcome. */
void run_write_summary(FILE *out, Span outcome, Micros ended, Micros now);
