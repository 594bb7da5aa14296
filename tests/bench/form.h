/* The ways to keep timers in a server, and how each of them spells a request. */
#pragma once

#include "server.h"
#include "workload.h"

/* What a form needs to know beside the timers. */
typedef struct Context {
    Shape shape;
    Micros epoch;  /* delays that are sent as instants count from here */
    uint64_t *ids; /* of unnamed timers */
} Context;

typedef struct Verb {
    const char *answer; /* how the line starts that confirms a request */
    bool is_counted;    /* the number of timers that it changed follows */
    bool takes_many;    /* one request can carry a batch */
} Verb;

typedef struct Form {
    const char *name;
    Product product;
    void (*put_request)(Buffer *out, const Context *context, Operation operation, const Pick *picks,
                        size_t count);
    Verb verbs[OPERATIONS];
} Form;

extern const Form tqd_form;
extern const Form sorted_set_form;
extern const Form key_expiry_form;
extern const Form beanstalkd_form;

void put_tqd_request(Buffer *out, const Context *context, Operation operation, const Pick *picks,
                     size_t count);

/* The member "name", or "names" for several, with a comma before it. */
void put_tqd_names(Buffer *out, const Shape *shape, const Pick *picks, size_t count);

/* Redis reads its binary-safe framing faster than inline commands. */
void put_redis_command(Buffer *out, const char *const *words);
