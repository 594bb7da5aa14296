/*
 * Text on its way to a person. Names, payloads and messages come from other programs, so whatever
 * a terminal might obey, or that would reorder or hide what follows, is shown as an escape.
 */
#pragma once

#include <stdio.h>

#include "base/span.h"

typedef enum Style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN,
} Style;

/* The code that switches to a style; empty unless standard output is a terminal with colours. */
const char *style(Style style);

/* Whether the descriptor is a terminal that can redraw what it shows. */
bool terminal_is_capable(int fd);
/* Its size, or 80 by 24 if it does not say. */
size_t terminal_columns(int fd);
size_t terminal_rows(int fd);

bool text_is_utf8(Span text);

void text_print(FILE *out, Span text);
/* The same, ending in "..." if the text has more than `limit` characters. */
void text_print_short(FILE *out, Span text, size_t limit);
void text_print_styled(FILE *out, Style colour, Span text);

/* Remarks of tqctl's own, with commas between. */
typedef struct Series {
    FILE *out;
    Style style;
    size_t count;
} Series;

void series_add(Series *series, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One line of JSON on standard output: byte for byte, but on a terminal with equivalent escapes. */
void text_print_json(Span json);
/* The same, to a stream whose text is meant for standard output. */
void text_write_json(FILE *out, Span json);

/* For text that the functions above wrote, mixed with styles: the columns that it takes, and its
 * longest beginning that fits in `columns`. */
size_t text_width(Span printed);
Span text_fit(Span printed, size_t columns);

/* Whether a list of words with single spaces between them has this one. */
bool words_contain(const char *words, Span word);
/* Takes the first word off such a list; it is empty at the end. */
Span words_take(const char **words);
