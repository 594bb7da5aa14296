/* The inside of a Client: a scope for its own timers, and what it holds of queues. */
#pragma once

#include "engine/core/scope.h"

struct Client {
    Scope scope;
    Outlet *outlet; /* NULL once closed: it is then freed in slices */
    Departure departure;
    Treap subscriptions;
    Treap observers;
    List stalled; /* subscriptions that found no room in the outlet */
    List lagging; /* observers that have lost events, and not said so yet */
    Table receipts;
    BatchNumber awaited;
    BatchNumber asked_for_room; /* in this batch, for the request that it is at; or 0 */
    TimerId first_held_id;
    uint64_t cursor; /* of the freeing */
    const Zone *zone;
    size_t group_count;
    size_t alias_count;
    uint32_t identity[]; /* the sorted groups, and then the aliases */
};

static inline Client *client_of(Scope *scope) {
    return CONTAINER_OF(scope, Client, scope);
}

static inline Account *account_of_client(const Client *client) {
    return client->scope.task.account;
}

static inline size_t connection_size(size_t group_count, size_t alias_count) {
    return sizeof(Client) + group_count * sizeof(uint32_t) + alias_count * sizeof(OwnerAlias);
}

static inline bool connection_is_empty(const Client *client) {
    return !client->scope.ids.count && !client->subscriptions.first && !client->observers.first;
}

static inline Event event_of(const Scope *scope, const Timer *timer, Expiry expiry) {
    return (Event){.id = timer->id,
                   .name = timer_name(timer),
                   .data = timer_data(timer),
                   .expiry = expiry,
                   .time = wall_of(scope->engine)};
}

/* Sends an event for which there is room. A redelivery is not counted again. */
static inline void send_expiry(Client *client, const Event *event, bool is_first_offer) {
    Engine *engine = client->scope.engine;
    if (is_first_offer) {
        engine->counters[COUNT_EXPIRED]++;
        engine->counters[COUNT_MISSED] += event->expiry.missed;
        lateness_record(&engine->lateness, event->time - event->expiry.due);
    }
    client->outlet->send(client->outlet, event);
}
