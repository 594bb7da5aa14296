/*
 * Rows of text that are gathered, put in order and printed. A row is written to a stream, with a
 * tab between cells; text_print() never writes one. All rows share one block of memory.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/span.h"

typedef struct Rows Rows;

Rows *rows_new(void);
void rows_free(Rows *rows);

/* Starts a row, and returns the stream to write it to. Rows are ordered by `key`, then `tie`, and
 * then as they were added. */
FILE *rows_add(Rows *rows, int64_t key, int64_t tie);
size_t rows_count(const Rows *rows);

/* Ends the adding, orders the rows and keeps the first `limit`. */
void rows_finish(Rows *rows, size_t limit);

/* To standard output: as lines of JSON, or else as paragraphs. */
void rows_print_each(const Rows *rows, bool as_json);

/* Aligns the rows under headings, which have tabs between them too. A heading that starts with '>'
 * aligns to the right. A column with nothing in it is left out, and other empty cells show "-". */
void rows_print_table(const Rows *rows, const char *headings, FILE *out);
