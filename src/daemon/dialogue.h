/*
 * Staying awake for a client that sends each request as soon as it has the last reply.
 *
 * Waking the daemon can take longer than such a client does, and a durable request needs it twice.
 * So after a request that came promptly, the daemon polls a little for the commit, and then for the
 * next request. A client that pauses gets neither.
 */
#pragma once

#include <stdbool.h>

#include "base/micros.h"

/* One connection's part. */
typedef struct Tempo {
    Micros answered_at;
    bool is_prompt; /* a request came promptly, and nothing has been sent since */
} Tempo;

typedef struct Dialogue {
    Micros commit_expected_by;
    Micros request_expected_by;
    Micros paused_until;
} Dialogue;

void dialogue_note_request(Dialogue *dialogue, Tempo *tempo, Micros now);
void dialogue_note_answer(Dialogue *dialogue, Tempo *tempo, Micros now);

/* A poller that yields to a busy process waits out its time slice, which a sleeper would cut short.
 * So after a long yield there is no polling for a hundred times as long. */
void dialogue_note_yield(Dialogue *dialogue, Micros start, Micros end);

/* True if something is expected too soon to sleep. */
bool dialogue_goes_on(const Dialogue *dialogue, bool committing, Micros now);
