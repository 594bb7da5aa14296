/* The fields of one thing, a line each, with their labels aligned. */
#pragma once

#include <stdio.h>

#include "base/micros.h"
#include "tqctl/output/message.h"

typedef enum DetailKind {
    DETAIL_PLAIN,
    DETAIL_TIME,
    DETAIL_DURATION,
} DetailKind;

typedef struct Detail {
    const char *field; /* NULL in the last of a table */
    const char *label;
    DetailKind kind;
} Detail;

/* Leaves out the fields that the message lacks. */
void details_write(FILE *out, const Detail *details, const TqMessage *message, Micros now);
/* Nothing for an empty text. */
void details_write_text(FILE *out, const char *label, Span text);
/* Starts a line. An empty label goes on from the line before. */
void details_write_label(FILE *out, const char *label);
