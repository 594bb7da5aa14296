#include "engine/long_events.h"

#include "engine/client.h"
#include "engine/core/dispatch.h"

void long_event_init(LongEvent *event, Client *client) {
    *event = (LongEvent){.client = client};
    list_init(&event->in_line);
}

bool long_event_begin(LongEvent *event) {
    Account *account = account_of_client(event->client);
    if (!event->is_counted && account->long_events < ASSURED_CONNECTIONS) {
        account->long_events++;
        event->is_counted = true;
    }
    if (event->is_counted)
        return true;
    list_append(&account->long_events_in_line, &event->in_line);
    account->all->long_events_wait = true;
    return false;
}

void long_event_end(LongEvent *event) {
    if (event->is_counted)
        account_of_client(event->client)->long_events--;
    event->is_counted = false;
}

void long_events_wake(Engine *engine) {
    Accounts *all = &engine->accounts;
    if (!all->long_events_wait)
        return;
    all->long_events_wait = false;
    for (TreapNode *node = all->by_owner.first; node; node = treap_next(node)) {
        Account *account = CONTAINER_OF(node, Account, by_owner);
        LongEvent *next = LIST_FIRST(&account->long_events_in_line, LongEvent, in_line);
        if (next &&
            (account->long_events < ASSURED_CONNECTIONS || !account_is_overdrawn(account))) {
            list_remove(&next->in_line);
            client_wake(next->client);
        }
        all->long_events_wait |= !list_empty(&account->long_events_in_line);
    }
}
