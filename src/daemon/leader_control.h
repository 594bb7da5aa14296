/*
 * What tqd-cluster and the daemon that it starts as the cluster's leader agree on.
 *
 * The daemon's standard input is a SOCK_SEQPACKET socket. Each message is a kind byte and a body.
 */
#pragma once

#include "base/micros.h"

/* The leader commits at least this often, which is what renews its lease. */
#define LEASE_RENEWAL (400 * MILLISECOND)

/* It makes offers for this long after the start of a commit that succeeded. */
#define LEASE_OFFER_WINDOW (2 * SECOND)

/* Another host takes over after this long without a commit: by then the offers have stopped. */
#define LEASE_TERM (3 * SECOND)

typedef enum ControlKind {
    CONTROL_KEY = 1, /* the first message: 16 bytes of jitter key */
    CONTROL_READY,   /* the only one from the daemon: it has loaded the timers */
    CONTROL_CLIENT,  /* a connection's descriptor, and who is behind it */
    CONTROL_STATUS,  /* a JSON object for `stats`; also shows that the agent is alive */
} ControlKind;

/*
 * The body of CONTROL_CLIENT, in the terms of base/varint.h: the name of the host's zone; how many
 * groups the caller is in; and then pairs of (twice the host's number, plus 1 for a group) and the
 * cluster's number. The first pair is the caller, the next are its groups, and any others are users
 * and groups that it may name.
 */

#define CONTROL_BODY_LIMIT (60 * 1024)
#define MOST_ALIASES 5000 /* so many pairs always fit */

/*
 * Requests from tqd.submit travel as change records, with this bit added to their row's id. The
 * store sends a CHANGE_PUT with the user's number, a varint, as its progress and the request as its
 * definition. The batch that has the request's effect ends with a CHANGE_DELETE of that id, or if
 * it was refused with a CHANGE_PROGRESS that holds the reply.
 */
#define SUBMISSION_BIT (UINT64_C(1) << 62)
