/*
 * One client's conversation, as bytes in and bytes out. It does no I/O.
 *
 * A turn goes: receive if session_wants_input, session_take_turn, send what
 * session_output has and report it with session_sent, and then session_end_turn.
 */
#pragma once

#include "base/list.h"
#include "engine/overdraft.h"
#include "protocol/inbox.h"
#include "protocol/ops.h"
#include "protocol/outbox.h"

/* A user who is overdrawn can still send and receive this much at a time on every connection. It is
 * enough to cancel a timer with the longest name in a queue with the longest name. */
#define SHORT_MESSAGE ((size_t)640)

/* What all sessions share. */
typedef struct Protocol {
    Engine *engine;
    Lookahead lookahead;
    Span cluster_status; /* a JSON value for stats, or empty */
    List sessions;       /* oldest first */
} Protocol;

typedef struct Session {
    Outlet outlet;
    Protocol *protocol;
    Client *client;
    void *transport; /* the caller's own */
    /* If set, it gets each reply as soon as that is made, and the outbox gets none. */
    void (*take_reply)(struct Session *session, Span reply);
    List link;
    Inbox inbox;
    Outbox outbox;
    Overdraft overdraft;
    OpProgress progress;   /* of the first line */
    Buffer reply;          /* to the first line, so far */
    bool reply_is_whole;   /* and found no memory in the outbox */
    bool is_paused;        /* the first line waits for the engine to call */
    bool output_is_closed; /* nothing more can be sent */
    bool events_wait;      /* one found no room */
    size_t answered_bytes; /* of requests, since output was last sent */
    size_t charged;        /* besides what it has allocated */
} Session;

bool protocol_init(Protocol *protocol, Engine *engine);

/* Closes all sessions. */
void protocol_finish(Protocol *protocol);

/* NULL when out of memory. */
Session *session_open(Protocol *protocol, const Credentials *credentials);

/* Likewise for a client that exists already. On failure it closes that. */
Session *session_adopt(Protocol *protocol, Client *client);
void session_close(Session *session);

static inline Session *session_of(const Outlet *outlet) {
    return CONTAINER_OF(outlet, Session, outlet);
}

static inline void session_wake(Session *session) {
    client_wake(session->client);
}

static inline bool session_is_in_line(const Session *session) {
    return client_is_in_line(session->client);
}

static inline Budget *session_budget(const Session *session) {
    return client_budget(session->client);
}

bool session_wants_input(Session *session);

/* How much to receive in one turn. */
size_t session_read_size(Session *session);

/* Where to put at most `length` bytes. NULL when out of memory: the session gets a turn later. */
char *session_input_room(Session *session, size_t length);
void session_received(Session *session, size_t length);
void session_end_input(Session *session);

/* The client will read no more. What it has sent is still carried out. */
void session_close_output(Session *session);

void session_take_turn(Session *session);

/* Adds the replies whose changes are now on disk to the output. False when out of memory. */
bool session_release_replies(Session *session);

/* It can't go on for lack of memory: gives it a turn a little later. Returns false. */
bool session_wait_for_memory(Session *session);

/* Sending costs as much as ten requests. A client that has more of them waiting here than have been
 * answered since it last heard loses nothing if its replies go with the next turn's. */
bool session_output_can_wait(Session *session);

static inline Span session_output(const Session *session) {
    return buffer_span(&session->outbox.ready);
}

void session_sent(Session *session, size_t length);

/* Asks for another turn if there is more to do. False if the session is over, and should be closed.
 */
bool session_end_turn(Session *session);
