#include "tqctl/output/run.h"

#include <ctype.h>

#include "tqctl/output/details.h"
#include "tqctl/output/owner.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"
#include "tqctl/worker/stored.h"

#define CELL_LIMIT 60

static const Detail details[] = {
    {"name", "Name", DETAIL_PLAIN},
    {"id", "Id", DETAIL_PLAIN},
    {"outcome", "Outcome", DETAIL_PLAIN},
    {"attempt", "Attempt", DETAIL_PLAIN},
    {"due_us", "Due", DETAIL_TIME},
    {"started_us", "Started", DETAIL_TIME},
    {"ended_us", "Ended", DETAIL_TIME},
    {"reason", "Reason", DETAIL_PLAIN},
    {0},
};

static void write_outcome(FILE *out, Span outcome) {
    Style colour = span_equal(outcome, SPAN("acked"))    ? STYLE_GREEN
                   : span_equal(outcome, SPAN("failed")) ? STYLE_RED
                                                         : STYLE_YELLOW;
    text_print_styled(out, colour, outcome);
}

void run_write_summary(FILE *out, Span outcome, Micros ended, Micros now) {
    if (outcome.length == 0)
        return;
    write_outcome(out, outcome);
    fprintf(out, " %s", relative_text(ended, now).text);
}

/* Returns the command line of a stored command, and sets `*output` to the rest of the result. */
static Span split_result(const TqMessage *run, const TqMessage *queue, Span *output) {
    *output = message_text(run, "result");
    bool stored = span_equal(message_text(queue, "queue"), SPAN(STORED_QUEUE));
    return stored ? stored_run_split(run, output) : SPAN("");
}

static Span last_line(Span text) {
    while (text.length > 0 && isspace((unsigned char)text.bytes[text.length - 1]))
        text.length--;
    const char *newline = memrchr(text.bytes, '\n', text.length);
    return newline ? (Span){newline + 1, text.bytes + text.length - newline - 1} : text;
}

void run_write_row(FILE *row, const TqMessage *run, const TqMessage *queue) {
    Micros started = message_number(run, "started_us");
    Span output, command = split_result(run, queue, &output);
    fprintf(row, "%s\t%s\t", time_text(started).text,
            rough_duration_text(message_number(run, "ended_us") - started).text);
    text_print(row, message_text(queue, "queue"));
    fputc('\t', row);
    owner_write(row, owner_of(queue));
    fputc('\t', row);
    text_print(row, message_text(run, "name"));
    fprintf(row, "\t%lld\t", message_number(run, "id"));
    write_outcome(row, message_text(run, "outcome"));
    fprintf(row, "\t%lld\t", message_number(run, "attempt"));
    text_print_short(row, command, CELL_LIMIT);
    fputc('\t', row);
    text_print_short(row, message_text(run, "reason"), CELL_LIMIT);
    fputc('\t', row);
    text_print_short(row, last_line(output), CELL_LIMIT);
}

void run_write_details(FILE *out, const TqMessage *run, const TqMessage *queue) {
    Span output, command = split_result(run, queue, &output);
    details_write_text(out, "Queue", message_text(queue, "queue"));
    details_write(out, details, run, clock_wall());
    details_write_text(out, "Command", command);
    for (const char *label = "Result"; output.length > 0; label = "") {
        const char *newline = memchr(output.bytes, '\n', output.length);
        size_t length = newline ? (size_t)(newline - output.bytes) : output.length;
        details_write_label(out, label);
        text_print(out, (Span){output.bytes, length});
        fputc('\n', out);
        length += newline != NULL;
        output = (Span){output.bytes + length, output.length - length};
    }
}
