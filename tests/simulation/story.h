/* For scripted tests in simulated time: a machine that keeps the events that it has sent. */
#pragma once

#include "simulation/machine.h"
#include "support/suite.h"

typedef struct Heard {
    const Peer *peer;
    Micros wall; /* when it was sent */
    Micros due;
    int64_t missed;
    int64_t receipt;
    int64_t attempt;
    bool last;
} Heard;

typedef struct Story {
    Machine machine; /* first, so that an observer finds the story */
    Peer *peer;
    bool acknowledges; /* every delivery, at once */
    bool expects_refusals;
    Heard heard[5000]; /* the first so many */
    int count;
    json_object *reply; /* the latest */
} Story;

/* With one peer connected. It is finished when the test ends. */
Story *story_begin(void);

/* Sends a request from the story's peer, and lets the daemon settle. */
#define story_ask(story, ...)                                                                      \
    (machine_send((story)->peer, __VA_ARGS__), machine_settle(&(story)->machine))

int64_t story_answer(const Story *story, const char *key);

/* Connects again after a crash, and subscribes to the queue "q". */
void story_return(Story *story);

/* Subscribed to "q", and with one timer of these fields. */
Story *story_begin_with(const char *fields);

/* Lets that much time pass: one event must come at its very end, and none before. */
void story_expect_event_in(Story *story, Micros wait);

static inline const Heard *story_latest(const Story *story) {
    return &story->heard[story->count - 1];
}
