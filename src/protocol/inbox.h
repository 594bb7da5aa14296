/* Cuts the bytes that a client sends into lines. All zeros is empty. */
#pragma once

#include "base/buffer.h"

typedef struct Inbox {
    Buffer bytes;
    size_t searched; /* so many bytes are known to hold no newline */
    bool skipping;   /* the rest of a line that was refused as too long */
    bool ended;
} Inbox;

typedef enum LineKind {
    NO_LINE,
    WHOLE_LINE,
    LONG_LINE, /* the start of one that has outgrown `longest` */
} LineKind;

typedef struct Line {
    LineKind kind;
    Span text;   /* without a byte-order mark and the line's ending; empty for a blank line */
    size_t size; /* with them */
    Span following;
} Line;

/* Takes the text of a whole line off the front of `bytes`, if there is one. */
bool line_take(Span *bytes, Span *text);

/* The first line. It stays the first until it is passed to inbox_drop. */
Line inbox_peek(Inbox *inbox, size_t longest);
void inbox_drop(Inbox *inbox, Line line);

static inline bool inbox_is_drained(const Inbox *inbox) {
    return inbox->ended && buffer_length(&inbox->bytes) == 0;
}
