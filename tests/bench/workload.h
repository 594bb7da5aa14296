/*
 * What is asked of a server, apart from any protocol: which timers, in which order, and when they
 * are due. Timers are numbered from 0. Within a run, every server gets the same ones.
 */
#pragma once

#include "base/micros.h"
#include "text.h"

#define NAME_PREFIX "session:"
#define NAME_LENGTH 16

typedef enum Operation {
    SCHEDULE,
    RESCHEDULE,
    CANCEL,
    REPLACE, /* schedule a name that exists */
    OPERATIONS,
} Operation;

extern const char *const operation_names[OPERATIONS];

static inline bool operation_creates(Operation operation) {
    return operation == SCHEDULE || operation == REPLACE;
}

static inline size_t population_after(Operation operation, size_t population, size_t count) {
    return operation == SCHEDULE ? population + count
           : operation == CANCEL ? population - count
                                 : population;
}

typedef enum Deadlines {
    RANDOM, /* 1 to 2 hours ahead */
    EQUAL,
    RISING,
    NEAR, /* within 100 ms; the work includes receiving their events */
    NOW,
} Deadlines;

typedef enum Notation {
    AFTER_DECIMAL, /* "after":5400.123 */
    AFTER_WHOLE,   /* "after":5400 */
    AFTER_WORDS,   /* "after":"1h30m0.123s" */
    AT_DECIMAL,    /* "at":1798905600.123 */
    AT_RFC_3339,   /* "at":"2027-01-02T16:00:00.123Z" */
    EVERY,         /* "every":5400.123 */
    CRON,          /* daily, in one of several zones */
} Notation;

extern const char *const notation_fields[];

static inline bool is_in_words(Notation notation) {
    return notation == AFTER_WORDS || notation == AT_RFC_3339 || notation == CRON;
}

/* All zeros is the plain case: named connection timers with random deadlines and no payload. */
typedef struct Shape {
    Deadlines deadlines;
    Notation notation;
    bool in_order;      /* timers are taken by number, not at random */
    bool unnamed;       /* they are known by id */
    size_t name_length; /* if not NAME_LENGTH */
    size_t first_name;  /* added to the number in each name */
    size_t payload;     /* bytes */
    size_t queues;      /* they are spread over so many queues */
    bool durable;
    bool unique;
} Shape;

#define DURABLE ((Shape){.queues = 1, .durable = true})

typedef struct Pick {
    uint32_t timer;
    uint32_t delay_ms;
} Pick;

/*
 * The timers for `count` operations on a server that holds `population`. SCHEDULE takes new ones.
 * The others take each existing timer once before any twice. The caller frees them.
 */
Pick *picks_draw(const Shape *shape, Operation operation, size_t population, size_t count);

/* A repeating timer is rescheduled with a plain duration. */
static inline Notation shape_notation(const Shape *shape, Operation operation) {
    bool repeats = shape->notation == EVERY || shape->notation == CRON;
    return repeats && operation == RESCHEDULE ? AFTER_DECIMAL : shape->notation;
}

void put_name(Buffer *out, const Shape *shape, uint32_t timer);

/* `length` bytes that are different for each timer, and need no escaping. */
void put_payload(Buffer *out, size_t length, uint32_t timer);

/* The text of a time in a notation, without quotes. Instants count from `epoch`. */
void put_time(Buffer *out, Notation notation, Micros epoch, uint32_t delay_ms);

/* Zones for calendar timers. */
extern const char *const zone_names[50];
