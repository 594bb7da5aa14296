#include "engine/overdraft.h"

#include "engine/client.h"
#include "engine/core/dispatch.h"

void overdraft_init(Overdraft *overdraft, Client *client) {
    *overdraft = (Overdraft){.client = client};
    list_init(&overdraft->in_line);
}

void overdraft_finish(Overdraft *overdraft) {
    overdraft_end_line(overdraft);
    overdraft_end_event(overdraft);
    list_remove(&overdraft->in_line);
}

static bool take(size_t *holders, bool *holds) {
    if (!*holds && *holders < ASSURED_CONNECTIONS) {
        ++*holders;
        *holds = true;
    }
    return *holds;
}

static void give_back(size_t *holders, bool *holds) {
    if (*holds)
        --*holders;
    *holds = false;
}

bool overdraft_begin_line(Overdraft *overdraft) {
    return take(&account_of_client(overdraft->client)->long_lines, &overdraft->has_line);
}

void overdraft_end_line(Overdraft *overdraft) {
    give_back(&account_of_client(overdraft->client)->long_lines, &overdraft->has_line);
}

bool overdraft_begin_event(Overdraft *overdraft) {
    Account *account = account_of_client(overdraft->client);
    if (take(&account->long_events, &overdraft->has_event))
        return true;
    list_append(&account->long_events_in_line, &overdraft->in_line);
    account->all->long_events_wait = true;
    return false;
}

void overdraft_end_event(Overdraft *overdraft) {
    give_back(&account_of_client(overdraft->client)->long_events, &overdraft->has_event);
}

void overdrafts_wake(Engine *engine) {
    Accounts *all = &engine->accounts;
    if (!all->long_events_wait)
        return;
    all->long_events_wait = false;
    for (TreapNode *node = all->by_owner.first; node; node = treap_next(node)) {
        Account *account = CONTAINER_OF(node, Account, by_owner);
        Overdraft *next = LIST_FIRST(&account->long_events_in_line, Overdraft, in_line);
        if (next &&
            (account->long_events < ASSURED_CONNECTIONS || !account_is_overdrawn(account))) {
            list_remove(&next->in_line);
            client_wake(next->client);
        }
        all->long_events_wait |= !list_empty(&account->long_events_in_line);
    }
}
