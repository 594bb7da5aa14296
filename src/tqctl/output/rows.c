#include "tqctl/output/rows.h"

#include <stdio_ext.h>
#include <stdlib.h>

#include "tqctl/output/report.h"
#include "tqctl/output/text.h"

#define COLUMN_LIMIT 16
#define GAP 2

typedef struct Row {
    int64_t key;
    int64_t tie;
    size_t offset; /* of its text, which ends in a NUL */
} Row;

struct Rows {
    FILE *stream; /* NULL once finished */
    char *text;
    size_t size;
    Row *items;
    size_t count;
};

typedef struct Column {
    size_t width; /* 0 if it is left out */
    bool to_the_right;
} Column;

Rows *rows_new(void) {
    Rows *rows = must(calloc(1, sizeof *rows));
    rows->stream = must(open_memstream(&rows->text, &rows->size));
    __fsetlocking(rows->stream, FSETLOCKING_BYCALLER);
    return rows;
}

void rows_free(Rows *rows) {
    if (rows->stream)
        fclose(rows->stream);
    free(rows->text);
    free(rows->items);
    free(rows);
}

/* A memory stream that cannot grow drops text without marking an error, but then this fails too. */
static void end_row(Rows *rows) {
    if (fputc('\0', rows->stream) == EOF || fflush(rows->stream) != 0)
        must(NULL);
}

FILE *rows_add(Rows *rows, int64_t key, int64_t tie) {
    end_row(rows);
    rows->items = array_grow(rows->items, rows->count, sizeof(Row));
    rows->items[rows->count++] = (Row){key, tie, rows->size};
    return rows->stream;
}

size_t rows_count(const Rows *rows) {
    return rows->count;
}

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->tie != b->tie)
        return a->tie < b->tie ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

void rows_finish(Rows *rows, size_t limit) {
    end_row(rows);
    fclose(rows->stream);
    rows->stream = NULL;
    must(rows->text);
    if (rows->count > 1)
        qsort(rows->items, rows->count, sizeof(Row), compare_rows);
    if (rows->count > limit)
        rows->count = limit;
}

void rows_print_each(const Rows *rows, bool as_json) {
    for (size_t position = 0; position < rows->count; position++) {
        const char *row = rows->text + rows->items[position].offset;
        if (as_json)
            text_print_json(span_of(row));
        else
            printf("%s%s", position ? "\n" : "", row);
    }
}

static Span take_cell(const char **row) {
    const char *end = strchrnul(*row, '\t');
    Span cell = {*row, end - *row};
    *row = end + (*end == '\t');
    return cell;
}

static Span take_heading(const char **headings) {
    *headings += **headings == '>';
    return take_cell(headings);
}

static void widen(Column *column, Span cell) {
    size_t width = cell.length > column->width ? text_width(cell) : 0;
    if (width > column->width)
        column->width = width;
}

/* Returns the number of columns up to the last that is shown. */
static size_t measure_columns(const Rows *rows, const char *headings, Column *columns) {
    for (size_t position = 0; position < rows->count; position++) {
        const char *row = rows->text + rows->items[position].offset;
        for (size_t i = 0; i < COLUMN_LIMIT && *row; i++)
            widen(&columns[i], take_cell(&row));
    }
    size_t shown = 0;
    for (size_t i = 0; i < COLUMN_LIMIT && *headings; i++) {
        columns[i].to_the_right = *headings == '>';
        Span heading = take_heading(&headings);
        if (columns[i].width > 0) {
            widen(&columns[i], heading);
            shown = i + 1;
        }
    }
    return shown;
}

static void print_row(FILE *out, const char *row, Span (*take)(const char **),
                      const Column *columns, size_t count) {
    size_t spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; i < count; i++) {
        Span cell = take(&row);
        if (columns[i].width == 0)
            continue;
        if (cell.length == 0)
            cell = SPAN("-");
        size_t padding = columns[i].width - text_width(cell);
        for (spaces += columns[i].to_the_right ? padding : 0; spaces > 0; spaces--)
            fputc_unlocked(' ', out);
        fwrite_unlocked(cell.bytes, 1, cell.length, out);
        spaces = GAP + (columns[i].to_the_right ? 0 : padding);
    }
}

void rows_print_table(const Rows *rows, const char *headings, FILE *out) {
    Column columns[COLUMN_LIMIT] = {0};
    size_t count = measure_columns(rows, headings, columns);
    if (count == 0)
        return;
    fputs(style(STYLE_BOLD), out);
    print_row(out, headings, take_heading, columns, count);
    fprintf(out, "%s\n", style(STYLE_PLAIN));
    for (size_t position = 0; position < rows->count; position++) {
        print_row(out, rows->text + rows->items[position].offset, take_cell, columns, count);
        fputc_unlocked('\n', out);
    }
}
