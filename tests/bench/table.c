#include "table.h"

#include "bench.h"

Buffer *next_cell(TextTable *table) {
    if (table->count == COUNT_OF(table->cells))
        fail("too many cells");
    return &table->cells[table->count++];
}

static size_t cell_width(const Buffer *cell) {
    Span text = buffer_span(cell);
    size_t width = 0;
    for (size_t i = 0; i < text.length; i++)
        width += (text.bytes[i] & 0xc0) != 0x80;
    return width;
}

static void print_rule(FILE *out, const size_t *widths, size_t columns) {
    for (size_t column = 0; column < columns; column++) {
        if (widths[column])
            fputs("|--", out);
        for (size_t i = 0; i < widths[column]; i++)
            fputc('-', out);
    }
    fputs("|\n", out);
}

void table_finish(TextTable *table, FILE *out) {
    size_t widths[MAX_SERIES + 1] = {0};
    for (size_t i = table->count; i-- > 0;) {
        size_t *width = &widths[i % table->columns];
        if ((i >= table->columns || *width) && cell_width(&table->cells[i]) > *width)
            *width = cell_width(&table->cells[i]);
    }
    for (size_t i = 0; widths[0] && i < table->count; i++) {
        size_t width = widths[i % table->columns];
        Span text = buffer_span(&table->cells[i]);
        if (width)
            fprintf(out, "| %.*s%*s ", (int)text.length, text.bytes,
                    (int)(width - cell_width(&table->cells[i])), "");
        if ((i + 1) % table->columns == 0)
            fputs("|\n", out);
        if (i + 1 == table->columns)
            print_rule(out, widths, table->columns);
    }
    for (size_t i = 0; i < table->count; i++)
        buffer_free(&table->cells[i]);
}
