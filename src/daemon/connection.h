/* Carries one session's bytes over a socket. */
#pragma once

#include "daemon/unread.h"
#include "daemon/watch.h"
#include "protocol/session.h"

/* The socket is watched for edges, so what they said is remembered here. */
typedef struct Connection {
    Watch watch;
    Session *session;
    Unread unread;
    BatchNumber counted_in; /* the last batch for which it was counted as waiting */
    bool readable;
    bool input_ends; /* the client has stopped writing: an end follows the bytes */
    bool is_full;    /* a write was cut short, and room is being watched for */
} Connection;

/* Takes the descriptor, unless it fails for lack of memory. */
bool connection_attach(Daemon *daemon, Session *session, int fd);

/* May close and free it. True if it has more to do, so that the turn may have been a long one. */
bool connection_take_turn(Daemon *daemon, Connection *connection);

/* Sends what the socket will take. */
void connection_flush(Daemon *daemon, Connection *connection);

/* With its session. */
void connection_close(Daemon *daemon, Connection *connection);
