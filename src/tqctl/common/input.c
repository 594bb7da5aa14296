#include "tqctl/common/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "tqctl/output/report.h"

#define READ_SIZE (256 * 1024)
#define BYTE_ORDER_MARK SPAN("\xef\xbb\xbf")

Input input_read(const char *path, size_t limit) {
    bool standard = strcmp(path, "-") == 0;
    Input input = {.name = standard ? "standard input" : path};
    int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail(STATUS_FAILED, "cannot open %s: %m", input.name);
    if (isatty(fd))
        notice("reading from the terminal; end with Ctrl-D");
    for (ssize_t length = 1; length > 0;) {
        char *tail = must(buffer_tail(&input.content, READ_SIZE));
        length = read(fd, tail, READ_SIZE);
        if (length < 0)
            fail(STATUS_FAILED, "cannot read %s: %m", input.name);
        buffer_commit(&input.content, tail + length);
        if (buffer_length(&input.content) > limit)
            fail(STATUS_FAILED, "%s is too large: the limit is %zu KiB", input.name, limit / 1024);
    }
    if (!standard)
        close(fd);
    return input;
}

void input_free(Input *input) {
    buffer_free(&input->content);
}

Span input_unmarked(Span text) {
    size_t mark = span_starts_with(text, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
    return (Span){text.bytes + mark, text.length - mark};
}

Lines input_lines(const Input *input) {
    Span all = buffer_span(&input->content);
    if (memchr(all.bytes, '\0', all.length))
        fail(STATUS_FAILED, "%s is not UTF-8 text: it has NUL bytes, as UTF-16 does", input->name);
    return (Lines){.rest = all};
}

/* Spreadsheets and web pages pad with the no-break space. */
static const Span spaces[] = {{" ", 1}, {"\t", 1}, {"\r", 1}, {"\xc2\xa0", 2}};

static bool drop_a_space(Span *line) {
    for (const Span *space = spaces; space < END_OF(spaces); space++) {
        if (space->length > line->length)
            continue;
        bool leads = span_starts_with(*line, *space);
        if (leads ||
            memcmp(line->bytes + line->length - space->length, space->bytes, space->length) == 0) {
            *line = (Span){line->bytes + (leads ? space->length : 0), line->length - space->length};
            return true;
        }
    }
    return false;
}

bool lines_next(Lines *lines, Span *line) {
    while (lines->rest.length > 0) {
        const char *start = lines->rest.bytes;
        const char *newline = memchr(start, '\n', lines->rest.length);
        *line = (Span){start, newline ? (size_t)(newline - start) : lines->rest.length};
        size_t taken = line->length + (newline != NULL);
        lines->rest = (Span){start + taken, lines->rest.length - taken};
        lines->number++;

        *line = input_unmarked(*line);
        while (drop_a_space(line))
            continue;
        if (line->length > 0)
            return true;
    }
    return false;
}
