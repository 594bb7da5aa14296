/* raw: lines in, lines out. A refusal is a line like any other, and no failure of tqctl. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/buffer.h"
#include "tqctl/common/daemon.h"
#include "tqctl/output/text.h"

#define READ_SIZE (64 * 1024)
/* Past the daemon's limit, so what is kept of a longer line still earns its "too_large". */
#define LINE_KEPT (1024 * 1024)

static void print_message(TqClient *client, const TqMessage *message, void *context) {
    (void)client, (void)context;
    if (!message_is_connection_lost(message))
        text_print_json(message_json(message, NULL));
}

static void send_line(TqClient *client, Buffer *line) {
    Span text = buffer_span(line);
    must(line->failed ? NULL : line);
    daemon_check(client, tq_send_line(client, text.bytes, text.length, print_message, NULL));
    buffer_truncate(line, 0);
}

/* Sends each line that `text` completes, and keeps the rest in `line`. */
static void send_text(TqClient *client, Buffer *line, Span text) {
    for (const char *at = text.bytes, *end = at + text.length; at < end;) {
        const char *newline = memchr(at, '\n', end - at);
        if (buffer_length(line) < LINE_KEPT)
            buffer_append(line, (Span){at, (newline ? newline : end) - at});
        if (!newline)
            return;
        send_line(client, line);
        at = newline + 1;
    }
}

static void relay_input(TqClient *client, Buffer *line) {
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {tq_get_fd(client), POLLIN, 0}};
    for (ssize_t length = 1; length > 0;) {
        if (poll(sources, COUNT_OF(sources), -1) < 0 && errno != EINTR)
            fail(STATUS_FAILED, "cannot wait for input: %m");
        if (sources[0].revents) {
            char text[READ_SIZE];
            length = read(STDIN_FILENO, text, sizeof text);
            if (length < 0)
                fail(STATUS_FAILED, "cannot read standard input: %m");
            send_text(client, line, (Span){text, length});
        }
        daemon_check(client, tq_dispatch(client, 0));
        output_flush();
    }
    send_line(client, line);
}

static Status run_raw(const Arguments *arguments) {
    TqClient *client = daemon_connect(arguments);
    tq_on_event(client, print_message, NULL);
    Buffer line = {0};
    for (char **request = arguments->operands; *request; request++) {
        send_text(client, &line, span_of(*request));
        send_line(client, &line);
    }
    if (arguments->operand_count == 0)
        relay_input(client, &line);
    buffer_free(&line);

    int result = tq_shutdown(client);
    while (result != -ESHUTDOWN) {
        daemon_check(client, result);
        result = tq_dispatch(client, TQ_FOREVER);
        output_flush();
    }
    tq_close(client);
    return STATUS_OK;
}

const Command raw_command = {
    .name = "raw",
    .run = run_raw,
    .usage = "[REQUEST...]",
    .summary = "Exchange JSON lines with the daemon",
    .details = "It sends the requests, or else standard input, and prints replies and events\n"
               "until the daemon has no more to send. See tqd-protocol(7).\n",
    .examples = "tqctl raw '{\"op\":\"ping\"}'\n"
                "echo '{\"op\":\"schedule\",\"after\":\"250ms\"}' | tqctl raw\n",
    .most_operands = ANY_NUMBER,
};
