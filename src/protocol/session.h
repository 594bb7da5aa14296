/*
 * One client's conversation, as bytes in and bytes out. It does no I/O.
 *
 * A turn goes: receive if session_wants_input, session_take_turn, send what
 * session_output has and report it with session_sent, and then session_end_turn.
 */
#pragma once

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
    List sessions; /* oldest first */
} Protocol;

typedef struct Session {
    Outlet outlet;
    Protocol *protocol;
    Client *client;
    void *transport; /* the caller's own */
    List link;
    Inbox inbox;
    Outbox outbox;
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

/* `key` is as for client_new. NULL when out of memory. */
Session *session_open(Protocol *protocol, const Credentials *credentials, int64_t key);
void session_close(Session *session);

static inline Session *session_of(const Client *client) {
    return CONTAINER_OF(client->outlet, Session, outlet);
}

static inline void session_wake(Session *session) {
    scope_wake(&session->client->scope);
}

static inline bool session_is_in_line(const Session *session) {
    return list_linked(&session->client->scope.in_line);
}

static inline Budget *session_budget(const Session *session) {
    return &session->client->scope.account->memory;
}

bool session_wants_input(Session *session);

/* How much to receive in one turn. */
size_t session_read_size(const Session *session);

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
bool session_starve(Session *session);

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
