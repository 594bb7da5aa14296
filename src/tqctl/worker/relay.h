/*
 * Passes a job's output on to this process's own, and keeps its end for the history.
 *
 * It holds one buffer for each stream, and reads no more until that is written. So a job waits for
 * a slow reader as if it wrote there itself, and its output costs no memory. Its caller never waits
 * for more than a moment.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/limits.h"

#define RELAY_STREAMS 2
#define RELAY_TAIL_SIZE LONGEST_RESULT
#define RELAY_COPY_LIMIT (8 * 1024 * 1024)

typedef struct Stream {
    int from; /* -1 once it has ended */
    int to;
    size_t unread; /* of what the job wrote before it ended */
    size_t start, end;
    char buffer[64 * 1024];
} Stream;

typedef struct Relay {
    Stream streams[RELAY_STREAMS];
    uint64_t total;
    char tail[RELAY_TAIL_SIZE]; /* a ring: byte n is at n % RELAY_TAIL_SIZE */
    FILE *copy;                 /* if set, it also gets the first RELAY_COPY_LIMIT bytes */
    int error;                  /* of the first write that failed; output is dropped after it */
    bool drops;                 /* may be set, to stop waiting for a reader */
} Relay;

/* Takes over SIGALRM. */
void relay_init(Relay *relay);

/* Starts afresh, and gives the descriptors for the job to write to, which are one if `to` is. The
 * caller closes them. Returns false with errno set. */
bool relay_open(Relay *relay, const int to[RELAY_STREAMS], int job_ends[RELAY_STREAMS]);

void relay_watch(const Relay *relay, struct pollfd sources[RELAY_STREAMS]);
void relay_pump(Relay *relay, const struct pollfd sources[RELAY_STREAMS]);

/* Processes that a job leaves behind may keep its pipes open and write on. So the job's output is
 * complete when all has passed that was in the pipes at the mark. */
void relay_mark(Relay *relay);
bool relay_has_passed_mark(const Relay *relay);

/* Writes the end of the output as UTF-8 text with a final NUL, in at most `size` bytes. */
void relay_tail(const Relay *relay, char *text, size_t size);
