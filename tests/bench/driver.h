/*
 * The one load driver, for every server.
 *
 * Requests are written out in full before the clock starts. While it runs, the driver only keeps a
 * window of them in flight on each connection, and looks at how each line of the replies starts.
 */
#pragma once

#include "link.h"

/* A connection, and the requests that it is to send. */
typedef struct Lane {
    Link link;
    Buffer script;
    Buffer ends;     /* size_t: where each request ends in the script */
    size_t released; /* requests whose time has come, where there is a rate */
    size_t written;
    size_t answered;
    bool is_blocked;
} Lane;

/* How to read the replies. Lines that start in none of these ways are passed over. */
typedef struct Reading {
    Span answer;     /* ends the reply to one request */
    bool has_number; /* `answer` is followed by a count or an id */
    Span refusal;
    Span expiry;     /* hands over one due timer */
    size_t expiries; /* the driver goes on until it has seen so many */
    uint64_t *ids;   /* if set, gets the number of lane l's answer a at [a * lanes + l] */

    /* If set, adds the request that settles an expiry. A reply to that starts as `settled`. */
    void (*settle)(Lane *lane, Span expiry, const void *context);
    const void *context;
    Span settled;
} Reading;

/* All zeros is as fast as the window allows, over connections that last. */
typedef struct Habit {
    double rate;     /* requests a second, from the lanes in turn */
    bool reconnects; /* before each request but the first; the window must be 1 */
} Habit;

typedef struct Outcome {
    double seconds;
    size_t sum; /* of the answers' numbers */
    size_t expiries;
} Outcome;

/* What was put into the script since the last call is one request. */
void lane_end_request(Lane *lane);

/* Sends and forgets the scripts, with at most `window` requests unanswered on each lane. */
Outcome drive_with(Lane *lanes, size_t count, size_t window, const Reading *reading, Habit habit);

static inline Outcome drive(Lane *lanes, size_t count, size_t window, const Reading *reading) {
    return drive_with(lanes, count, window, reading, (Habit){0});
}
