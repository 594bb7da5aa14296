/*
 * The rules of the lease. No I/O and no clock reads: what the database said, and the time, are
 * passed in.
 *
 * The lease is one row, with a batch number and its holder's random token. Every write to it raises
 * the number by one, and only if the number is still the one that the writer knew. So of a late
 * commit and a takeover exactly one succeeds, whatever the clocks say. Time decides only when to
 * try a takeover, and when a leader that can't commit stops making offers
 * (daemon/leader_control.h).
 */
#pragma once

#include <stdbool.h>

#include "daemon/leader_control.h"

/* A host whose clock is further than this from the database's doesn't stand for leader. */
#define SKEW_LIMIT SECOND

typedef int64_t Token;

#define NO_TOKEN 0

typedef struct Lease {
    int64_t batch;
    Token token;     /* NO_TOKEN while it is free */
    int64_t applied; /* how many of its holder's batches of changes are in the tables */
} Lease;

/* Who leads: the agent's side */

/* One look at the database. */
typedef struct Sighting {
    Lease lease;
    bool is_skewed;  /* this host's clock */
    int64_t hosts;   /* that have reported lately */
    int64_t cut_off; /* those of them that can't reach the leader */
    int64_t rivals;  /* the others whose clocks are right */
} Sighting;

typedef enum Move {
    MOVE_NONE,
    MOVE_TAKE,    /* swap the lease that was seen for one with a new token: see election_claim */
    MOVE_LEAD,    /* start the daemon */
    MOVE_RESIGN,  /* stop it in good order */
    MOVE_KILL,    /* it has lost the lease */
    MOVE_RELEASE, /* free the lease, under which no daemon runs any more */
} Move;

/* All zeros is a host that has just started. */
typedef struct Election {
    Token claimed; /* this host's latest try at the lease */
    Token running; /* under which its daemon runs */
    Token ended;   /* under which its last daemon ran */
    /* Until then nobody is followed: in a copy of a database, the lease names the original's
     * leader. */
    bool has_seen_a_write;
    bool is_watching;
    Lease watched;
    Micros watched_since;
    Micros abstain_until;
    Micros stay_until;
} Election;

/* `now` is when the answer arrived, on a clock that never steps. */
Move election_observe(Election *election, const Sighting *sighting, Micros now);

/* A look has failed. The leader probably can't commit either, so its term starts again. */
void election_lose_sight(Election *election);

/* Call this before MOVE_TAKE is sent, since its answer may be lost. */
void election_claim(Election *election, Token token);

/* The daemon's process is gone. */
void election_end(Election *election, Micros now);

/* Who writes: the store's side */

typedef enum Verdict {
    VERDICT_RETRY,   /* the batch is not in the tables */
    VERDICT_APPLIED, /* it is, though perhaps not yet on the standby: commit once more, empty */
    VERDICT_FENCED,  /* another has the lease */
    VERDICT_REWOUND, /* the database has lost commits that it had confirmed */
} Verdict;

/*
 * Judges a commit that was refused or whose answer was lost. `known` is the lease as the writer
 * last left it, and takes the batch number to try next; `found` is the lease now.
 */
Verdict lease_review(Lease *known, const Lease *found);
