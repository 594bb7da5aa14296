#include "tqctl/worker/stored.h"

#include <stdlib.h>

#include "tqctl/output/report.h"
#include "tqctl/output/text.h"

#define UNQUOTED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

/* A string that a program can be given whole: one without a NUL. */
static bool is_c_string(const TqMessage *message, const char *field) {
    size_t length;
    const char *text = tq_message_get_string(message, field, &length);
    return text && strlen(text) == length;
}

static bool has_only_strings(const TqMessage *command, const char *field) {
    for (const TqMessage *item = tq_message_first(command, field); item;
         item = tq_message_next(item))
        if (!is_c_string(item, NULL))
            return false;
    return true;
}

TqMessage *stored_command_read(const TqMessage *entry) {
    Span json = message_json(entry, "data");
    TqMessage *command = NULL;
    if (!span_equal(message_text(entry, "queue"), SPAN(STORED_QUEUE)) ||
        tq_message_get(entry, "gid") || tq_message_parse(json.bytes, json.length, &command) < 0)
        return NULL;
    if ((tq_message_first(command, "argv") || is_c_string(command, "crontab")) &&
        has_only_strings(command, "argv") && has_only_strings(command, "env"))
        return command;
    tq_message_free(command);
    return NULL;
}

static void write_quoted(FILE *out, const char *word) {
    if (*word && !word[strspn(word, UNQUOTED)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}

char *stored_command_line(const TqMessage *command) {
    char *line;
    size_t length;
    FILE *out = must(open_memstream(&line, &length));
    fputs(message_text(command, "crontab").bytes, out);
    for (const TqMessage *word = tq_message_first(command, "argv"); word;
         word = tq_message_next(word)) {
        write_quoted(out, message_text(word, NULL).bytes);
        if (tq_message_next(word))
            fputc(' ', out);
    }
    return must(fclose(out) == 0 ? line : NULL);
}

bool stored_command_write(FILE *out, const TqMessage *entry) {
    TqMessage *command = stored_command_read(entry);
    if (!command)
        return false;
    char *line = stored_command_line(command);
    if (tq_message_get_bool(command, "reboot"))
        fputs("@reboot ", out);
    text_print(out, span_of(line));
    free(line);
    tq_message_free(command);
    return true;
}

Span stored_run_split(const TqMessage *run, Span *output) {
    *output = message_text(run, "result");
    const char *end = memchr(output->bytes, '\n', output->length);
    if (!end || !span_starts_with(*output, SPAN(STORED_RESULT_MARK)))
        return SPAN("");
    const char *line = output->bytes + strlen(STORED_RESULT_MARK);
    *output = (Span){end + 1, output->length - (end + 1 - output->bytes)};
    return (Span){line, end - line};
}
