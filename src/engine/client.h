/* A connection, as the engine sees it: who it is, its own timers, and what it holds of queues. */
#pragma once

#include "engine/journal.h"

/* So many connections serve a user in full, however far past the quota. */
#define ASSURED_CONNECTIONS 4

typedef struct Credentials {
    uid_t uid;
    const gid_t *groups; /* the primary one too */
    size_t group_count;
} Credentials;

typedef struct Event {
    const Timer *timer;
    Expiry expiry;
    Micros fired;
    bool last;
    const Queue *queue; /* NULL for a connection timer, which has no receipt or attempt */
    uint64_t receipt;
    uint32_t attempt;
} Event;

/* Where a client's events go. */
typedef struct Outlet {
    /* Whether an event of this timer can be sent now. If not, the client is owed a turn when it
     * can. */
    bool (*reserve)(struct Outlet *outlet, const Timer *timer);
    void (*send)(struct Outlet *outlet, const Event *event);
} Outlet;

typedef enum Departure {
    STAYING,
    DONE_SENDING, /* it can't acknowledge any more: what it holds goes back, with no attempt counted
                   */
    GONE,
} Departure;

struct Client {
    Scope scope;
    Outlet *outlet; /* NULL once closed: the engine then frees it, in slices */
    Departure departure;
    Treap subscriptions;
    List stalled;   /* subscriptions that found no room in the outlet */
    Table receipts; /* the Deliveries that it holds */
    BatchNumber awaited;
    List in_journal;
    TimerId
        first_unconfirmed; /* the replies that give this id and later ones are still held back */
    uint64_t cursor;       /* of the freeing */
    size_t group_count;
    gid_t groups[];
};

static inline Client *client_of(Scope *scope) {
    return CONTAINER_OF(scope, Client, scope);
}

static inline uid_t client_uid(const Client *client) {
    return client->scope.account->owner.id;
}

bool client_may_see(const Client *client, Owner owner);

/* Whether the limits let that user connect. */
bool client_check_admission(Engine *engine, uid_t uid, Refusal *refusal);

/* `key` is 0, or the scope's key from before a restart. NULL when out of memory. */
Client *client_new(Engine *engine, const Credentials *credentials, int64_t key, Outlet *outlet);

/* It is offered nothing more, and its next turns end its subscriptions. */
void client_depart(Client *client, Departure departure);
void client_close(Client *client);

/* Sends what is due. A closed client is freed by its last turn. */
void client_take_turn(Client *client);

/* Sends an event for which there is room, and counts it. */
void client_send(Client *client, Event event, bool is_first_offer);

static inline bool client_is_empty(const Client *client) {
    return client->scope.ids.count == 0 && !client->subscriptions.first;
}
