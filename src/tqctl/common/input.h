/* Files that are read whole, so that all of one is checked before anything is done. */
#pragma once

#include "base/buffer.h"

typedef struct Input {
    const char *name; /* for messages */
    Buffer content;
} Input;

typedef struct Lines {
    Span rest;
    size_t number; /* of the line last taken, from 1 */
} Lines;

/* "-" is standard input. More than `limit` bytes is a failure. Free it with input_free(). */
Input input_read(const char *path, size_t limit);
void input_free(Input *input);

/* The text without its byte-order mark, if it has one. */
Span input_unmarked(Span text);

Lines input_lines(const Input *input);
/* Takes the next line that is not blank, without a byte-order mark, or space at either end. */
bool lines_next(Lines *lines, Span *line);
