/* Matches the daemon's lines with those who await them.
 *
 * Replies come in the order of the requests, so each request leaves an Awaiter in a queue. A reply
 * goes straight to a thread that is blocked on it, is dropped if nobody cares, and otherwise
 * joins the backlog for the loop, as every event does. Routing runs no callback, so any thread that
 * has to wait for the socket can do it, and no thread ever has to wait for the loop. */
#pragma once

#include "base/buffer.h"
#include "libtq/reader.h"

/* A blocked caller's place for its reply. */
typedef struct Call {
    bool done;
    int result;
    TqMessage *reply;
} Call;

typedef enum AwaiterKind {
    AWAITER_NOBODY, /* only a refusal matters */
    AWAITER_TIMER,  /* likewise, and a refusal ends the timer */
    AWAITER_CALLBACK,
    AWAITER_CALL,
    AWAITER_GONE,  /* a call that gave up */
    AWAITER_EVENT, /* the last two answer no request */
    AWAITER_UNASKED,
} AwaiterKind;

typedef struct Awaiter {
    AwaiterKind kind;
    bool shares_reply; /* with the awaiter before it */
    TqCallback callback;
    union {
        void *userdata;
        TqTimerId timer;
        Call *call;
    };
} Awaiter;

/* A reply or an event whose callback has yet to run. */
typedef struct Incoming {
    Awaiter to;
    Span line;
} Incoming;

typedef struct Inbox {
    Buffer input;      /* read from the socket, and not yet a whole line */
    size_t searched;   /* how much of that is known to hold no newline */
    Buffer awaiters;   /* of the requests that have no reply yet */
    Buffer backlog;    /* for the loop: each an Incoming followed by its line */
    size_t unanswered; /* awaiters, and replies in the backlog */
    Reader reader;
} Inbox;

/* After this has succeeded, one tq_inbox_expect cannot fail. */
static inline bool tq_inbox_reserve(Inbox *inbox) {
    return buffer_reserve(&inbox->awaiters, sizeof(Awaiter));
}

static inline void tq_inbox_expect(Inbox *inbox, const Awaiter *awaiter) {
    buffer_append(&inbox->awaiters, (Span){(const char *)awaiter, sizeof *awaiter});
    inbox->unanswered++;
}

/* Routes the whole lines of the input. After a failure the stream cannot be followed. */
int tq_inbox_route(Inbox *inbox);

void tq_inbox_abandon(Inbox *inbox, const Call *call);
bool tq_inbox_pop_awaiter(Inbox *inbox, Awaiter *awaiter);

/* The first message of a backlog; its line points into that. */
Incoming tq_backlog_peek(const Buffer *backlog);
void tq_backlog_drop(Buffer *backlog, const Incoming *first);

void tq_inbox_clear(Inbox *inbox);
