/*
 * What clients have asked and been told, and whether the daemon's next line fits that. Each timer's
 * `data` is its place in `timers`, and each request's `tag` is its place in `requests`.
 */
#pragma once

#include "base/dice.h"
#include "simulation/machine.h"

enum {
    MOST_TIMERS = 4000,
    MOST_REQUESTS = 40000,
    MOST_RECEIPTS = 40000,
    GROUP_QUEUE = 2
};

typedef enum Fate {
    ASKED, /* its reply is still to come */
    LIVE,
    DOUBTFUL, /* it may or may not exist: nothing is owed, and nothing is ruled out */
    OVER,     /* refused, fired, cancelled, replaced or acknowledged: it must stay silent */
} Fate;

typedef struct ModelTimer {
    Fate fate;
    const Peer *creator; /* NULL once that connection has closed */
    uid_t uid;
    int queue; /* -1 for a connection timer */
    int name;  /* -1 for none */
    bool durable;
    Clock clock;
    Micros every;
    Micros earliest; /* on the model's own clocks */
    TimerId id;
    Micros due;      /* as the daemon last reported it */
    int steps;       /* of the wall clock, when it was asked for */
    bool is_amended; /* some request has been sent that may cancel, move or replace it */
    int events;
} ModelTimer;

typedef enum RequestKind {
    MAKE,
    CANCEL,
    CANCEL_ALL,
    ACKNOWLEDGE,
    OTHER
} RequestKind;

typedef struct ModelRequest {
    const Peer *peer;
    RequestKind kind;
    int first; /* the timers that it is about */
    int count;
    bool is_answered;
} ModelRequest;

typedef struct Receipt {
    Peer *peer; /* NULL once it is used */
    int64_t value;
    int timer;
} Receipt;

typedef struct Model {
    Machine machine; /* first, so that an observer finds the model */
    uint64_t seed;
    Dice dice;
    Micros elapsed; /* time that has really passed */
    Micros latest_wall;
    int steps;
    ModelTimer timers[MOST_TIMERS];
    int timer_count;
    ModelRequest requests[MOST_REQUESTS];
    int request_count;
    int unanswered_from[MOST_PEERS];
    Receipt receipts[MOST_RECEIPTS];
    int receipt_count;
    int event_count;
} Model;

Model *model_new(uint64_t seed);

/* Notes a request, and returns its tag. */
int model_ask(Model *model, const Peer *peer, RequestKind kind, int first, int count);

/* Whether a request from this peer about this queue can reach the timer. */
bool model_reaches(const ModelTimer *timer, const Peer *peer, int queue);

/* What wasn't durable may be gone, and an id that was never confirmed may be given again. */
void model_lose_memory(Model *model);

/* After everything has had time to happen. */
void model_check_nothing_lost(const Model *model);
