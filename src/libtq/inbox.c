#include "libtq/inbox.h"

#include <errno.h>

#include "libtq/text.h"

typedef enum LineKind {
    LINE_SUCCESS,
    LINE_REFUSAL,
    LINE_EVENT,
    LINE_UNKNOWN,
} LineKind;

/* Returns a LineKind or an error. How tqd starts its lines tells most without reading them. */
static int classify(Inbox *inbox, Span line) {
    if (span_starts_with(line, SPAN("{\"ok\":true")))
        return LINE_SUCCESS;
    if (span_starts_with(line, SPAN("{\"event\":")))
        return LINE_EVENT;
    if (text_trim(line).length == 0)
        return LINE_UNKNOWN;

    int result = tq_reader_read(&inbox->reader, line);
    if (result < 0)
        return result;
    const TqMessage *message = inbox->reader.nodes;
    if (tq_message_get(message, "ok"))
        return tq_message_get_error(message) ? LINE_REFUSAL : LINE_SUCCESS;
    return tq_message_get(message, "event") ? LINE_EVENT : LINE_UNKNOWN;
}

static int enqueue(Inbox *inbox, Awaiter to, Span line) {
    Incoming incoming = {to, {NULL, line.length}};
    if (!buffer_reserve(&inbox->backlog, sizeof incoming + line.length))
        return -ENOMEM;
    buffer_append(&inbox->backlog, (Span){(const char *)&incoming, sizeof incoming});
    buffer_append(&inbox->backlog, line);
    return 0;
}

Incoming tq_backlog_peek(const Buffer *backlog) {
    Incoming incoming;
    const char *start = buffer_span(backlog).bytes;
    memcpy(&incoming, start, sizeof incoming);
    incoming.line.bytes = start + sizeof incoming;
    return incoming;
}

void tq_backlog_drop(Buffer *backlog, const Incoming *first) {
    buffer_consume(backlog, sizeof *first + first->line.length);
}

/* The buffer holds nothing but awaiters, so they are aligned. */
static Awaiter *first_awaiter(const Inbox *inbox) {
    const Buffer *awaiters = &inbox->awaiters;
    return buffer_length(awaiters) ? (Awaiter *)(awaiters->memory + awaiters->start) : NULL;
}

bool tq_inbox_pop_awaiter(Inbox *inbox, Awaiter *awaiter) {
    const Awaiter *first = first_awaiter(inbox);
    if (!first)
        return false;
    *awaiter = *first;
    buffer_consume(&inbox->awaiters, sizeof *first);
    inbox->unanswered--;
    return true;
}

void tq_inbox_abandon(Inbox *inbox, const Call *call) {
    Awaiter *awaiters = first_awaiter(inbox);
    for (size_t i = buffer_length(&inbox->awaiters) / sizeof *awaiters; i-- > 0;) {
        if (awaiters[i].kind == AWAITER_CALL && awaiters[i].call == call) {
            awaiters[i].kind = AWAITER_GONE;
            return;
        }
    }
}

static int answer(Inbox *inbox, const Awaiter *awaiter, Span line, bool refused) {
    int result = 0;
    if (awaiter->kind == AWAITER_CALL) {
        result = tq_reader_read_owned(line, true, &awaiter->call->reply);
        awaiter->call->done = result == 0;
        awaiter->call->result = refused ? -EREMOTEIO : 0;
    } else if (awaiter->kind == AWAITER_CALLBACK || (refused && awaiter->kind != AWAITER_GONE)) {
        result = enqueue(inbox, *awaiter, line);
        inbox->unanswered += result == 0;
    }
    return result;
}

static int route_reply(Inbox *inbox, Span line, bool refused) {
    Awaiter *awaiter = first_awaiter(inbox);
    /* The daemon explains why it turns a connection away, asked or not. */
    if (!awaiter)
        return refused ? enqueue(inbox, (Awaiter){.kind = AWAITER_UNASKED}, line) : -EPROTO;

    do {
        int result = answer(inbox, awaiter, line, refused);
        if (result < 0)
            return result;
        tq_inbox_pop_awaiter(inbox, &(Awaiter){0});
        awaiter = first_awaiter(inbox);
    } while (awaiter && awaiter->shares_reply);
    return 0;
}

static int route_line(Inbox *inbox, Span line) {
    int kind = classify(inbox, line);
    if (kind == LINE_EVENT)
        return enqueue(inbox, (Awaiter){.kind = AWAITER_EVENT}, line);
    if (kind == LINE_SUCCESS || kind == LINE_REFUSAL)
        return route_reply(inbox, line, kind == LINE_REFUSAL);
    return kind < 0 ? kind : 0;
}

int tq_inbox_route(Inbox *inbox) {
    for (;;) {
        Span input = buffer_span(&inbox->input);
        Span fresh = text_skip(input, inbox->searched);
        const char *newline = memchr(fresh.bytes, '\n', fresh.length);
        inbox->searched = newline ? 0 : input.length;
        if (!newline)
            return 0;

        Span line = {input.bytes, newline - input.bytes};
        int result = route_line(inbox, line);
        if (result < 0)
            return result;
        buffer_consume(&inbox->input, line.length + 1);
    }
}

void tq_inbox_clear(Inbox *inbox) {
    buffer_free(&inbox->input);
    buffer_free(&inbox->awaiters);
    buffer_free(&inbox->backlog);
    tq_reader_clear(&inbox->reader);
}
