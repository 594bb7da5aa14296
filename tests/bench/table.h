/* A Markdown table that also reads well in a terminal. */
#pragma once

#include <stdio.h>

#include "results.h"
#include "text.h"

/* Cells, a row after another, the heading first. */
typedef struct TextTable {
    size_t columns;
    size_t count;
    Buffer cells[64 * (MAX_SERIES + 1)];
} TextTable;

Buffer *next_cell(TextTable *table);

/* Prints and frees it. A column that has nothing below its heading is left out. */
void table_finish(TextTable *table, FILE *out);
