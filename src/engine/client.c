#include "engine/client.h"

#include <stdlib.h>

#include "engine/core/dispatch.h"
#include "engine/core/observer.h"
#include "engine/core/subscription.h"

static int compare_ids(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static OwnerAlias *aliases_of(const Client *client) {
    return (OwnerAlias *)(client->identity + client->group_count);
}

bool client_check_admission(Engine *engine, uid_t uid, Refusal *refusal) {
    const Account *account = account_of(&engine->accounts, (Owner){.id = uid});
    if (!account)
        return refuse_for_memory(refusal);
    if (account->connections >= engine->accounts.limits.user_connections)
        return REFUSE(refusal, QUOTA_EXCEEDED,
                      "uid %u already has %zu connections; close some, or raise --user-connections",
                      uid, account->connections);
    /* Stored timers load whatever the quota is, and their owner must be able to cancel them. */
    return uid == 0 || account->connections < ASSURED_CONNECTIONS ||
           !account_is_overdrawn(account) || account_check_quota(account, 0, refusal);
}

static void set_identity(Client *client, const Credentials *credentials) {
    client->zone = credentials->zone;
    client->group_count = credentials->group_count;
    client->alias_count = credentials->alias_count;
    for (size_t i = 0; i < client->group_count; i++)
        client->identity[i] = credentials->groups[i];
    qsort(client->identity, client->group_count, sizeof *client->identity, compare_ids);
    for (size_t i = 0; i < client->alias_count; i++)
        aliases_of(client)[i] = credentials->aliases[i];
}

Client *client_new(Engine *engine, const Credentials *credentials) {
    Account *account = account_of(&engine->accounts, (Owner){.id = credentials->uid});
    size_t size = connection_size(credentials->group_count, credentials->alias_count);
    Client *client = account ? budget_alloc(&account->memory, size) : NULL;
    if (!client)
        return NULL;
    *client = (Client){.receipts.budget = &account->memory, .first_held_id = TIMER_ID_LIMIT};
    set_identity(client, credentials);
    scope_init(&client->scope, engine, account, (int64_t)(draw_bits(engine) >> 1));
    list_init(&client->stalled);
    list_init(&client->lagging);
    account->connections++;
    engine->connection_count++;
    return client;
}

void client_attach(Client *client, Outlet *outlet) {
    client->outlet = outlet;
}

void client_depart(Client *client, Departure departure) {
    if (client->departure != STAYING)
        return;
    client->departure = departure;
    scope_wake(&client->scope);
}

void client_close(Client *client) {
    Scope *scope = &client->scope;
    client_depart(client, GONE);
    client->outlet = NULL;
    account_of_client(client)->connections--;
    scope->engine->connection_count--;
    scope->engine->timers_being_freed += scope->ids.count - scope->fired_count;
    scope_wake(scope);
}

bool client_is_empty(const Client *client) {
    return connection_is_empty(client);
}

/* Identity */

uid_t client_uid(const Client *client) {
    return account_of_client(client)->owner.id;
}

const Zone *client_zone(const Client *client) {
    return client->zone ? client->zone : zones_host(client->scope.engine->zones);
}

bool client_may_see(const Client *client, Owner owner) {
    if (client_uid(client) == 0)
        return true;
    if (!owner.is_group)
        return owner.id == client_uid(client);
    return bsearch(&owner.id, client->identity, client->group_count, sizeof owner.id, compare_ids);
}

bool client_owner_in(const Client *client, Owner *owner) {
    for (size_t i = 0; i < client->alias_count; i++) {
        const OwnerAlias *alias = &aliases_of(client)[i];
        if (alias->is_group == owner->is_group && alias->local == owner->id) {
            owner->id = alias->shared;
            return true;
        }
    }
    return !client->alias_count || owner->id >= FIRST_SHARED_ID;
}

Owner client_owner_out(const Client *client, Owner owner) {
    for (size_t i = 0; i < client->alias_count; i++) {
        const OwnerAlias *alias = &aliases_of(client)[i];
        if (alias->is_group == owner.is_group && alias->shared == owner.id)
            return (Owner){alias->local, owner.is_group};
    }
    return owner;
}

/* Turns */

void client_wake(Client *client) {
    scope_wake(&client->scope);
}

bool client_is_in_line(const Client *client) {
    return list_linked(&client->scope.task.in_line);
}

void client_wait_for_memory(Client *client) {
    scope_wait_for_memory(&client->scope);
}

void client_take_turn(Client *client) {
    dispatch_client(client);
}

void client_resume(Client *client) {
    subscriptions_resume(client);
    observers_resume(client);
}

/* Quota */

Budget *client_budget(const Client *client) {
    return &account_of_client(client)->memory;
}

size_t client_user_connections(const Client *client) {
    return account_of_client(client)->connections;
}

bool client_check_quota(const Client *client, Refusal *refusal) {
    return account_check_quota(account_of_client(client), 0, refusal);
}

bool client_is_overdrawn(const Client *client) {
    return account_is_overdrawn(account_of_client(client));
}

/* Replies and the disk */

BatchNumber client_awaited_batch(const Client *client) {
    return client->awaited > client->scope.engine->journal.synced_number ? client->awaited : 0;
}

void client_wake_on_sync(Client *client) {
    journal_wake_on_sync(&client->scope.engine->journal, &client->scope.task, WAITING_CLIENT);
}

void client_fence(Client *client) {
    Engine *engine = client->scope.engine;
    if (!engine->is_fenced)
        return;
    client->awaited = engine->journal.open_number;
    engine->journal.wanted = true;
}

TimerId client_next_id(const Client *client) {
    return client->scope.engine->ids.next;
}

void client_hold_ids_from(Client *client, TimerId id) {
    client->first_held_id = id;
}
