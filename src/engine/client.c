#include "engine/client.h"

#include <stdlib.h>
#include <sys/param.h>

#include "engine/engine.h"
#include "engine/lifecycle.h"
#include "engine/subscription.h"

#define EVENT_WORK 2
#define FREEING_WORK 3
#define REAPED_PER_TURN (TURN_WORK / FREEING_WORK)

static size_t client_size(size_t group_count) {
    return sizeof(Client) + group_count * sizeof(gid_t);
}

static int compare_gids(const void *left, const void *right) {
    gid_t a = *(const gid_t *)left;
    gid_t b = *(const gid_t *)right;
    return (a > b) - (a < b);
}

bool client_may_see(const Client *client, Owner owner) {
    if (client_uid(client) == 0)
        return true;
    if (!owner.is_group)
        return owner.id == client_uid(client);
    return bsearch(&owner.id, client->groups, client->group_count, sizeof(gid_t), compare_gids);
}

bool client_check_admission(Engine *engine, uid_t uid, Refusal *refusal) {
    const Account *account = account_of(engine, (Owner){.id = uid});
    if (!account)
        return refuse_for_memory(refusal);
    if (account->connections >= engine->limits.user_connections)
        return REFUSE(refusal, QUOTA_EXCEEDED,
                      "uid %u already has %zu connections; close some, or raise --user-connections",
                      uid, account->connections);
    /* Stored timers load whatever the quota is, and their owner must be able to cancel them. */
    return uid == 0 || account->connections < ASSURED_CONNECTIONS ||
           !account_is_overdrawn(engine, account) ||
           account_check_quota(engine, account, 0, refusal);
}

static int64_t new_key(const Engine *engine) {
    const uint64_t unique[] = {engine->clients_ever, (uint64_t)engine->started};
    return (int64_t)(siphash(engine->secret, (Span){(const char *)unique, sizeof unique}) >> 1);
}

Client *client_new(Engine *engine, const Credentials *credentials, int64_t key, Outlet *outlet) {
    Account *account = account_of(engine, (Owner){.id = credentials->uid});
    Client *client = account ? malloc(client_size(credentials->group_count)) : NULL;
    if (!client)
        return NULL;
    *client = (Client){
        .outlet = outlet,
        .receipts.budget = &account->memory,
        .first_unconfirmed = TIMER_ID_LIMIT,
        .group_count = credentials->group_count,
    };
    for (size_t i = 0; i < credentials->group_count; i++)
        client->groups[i] = credentials->groups[i];
    qsort(client->groups, client->group_count, sizeof(gid_t), compare_gids);
    engine->clients_ever++;
    scope_init(&client->scope, engine, account, key ? key : new_key(engine));
    list_init(&client->stalled);
    list_init(&client->in_journal);
    budget_charge(&account->memory, client_size(client->group_count));
    account->connections++;
    engine->connection_count++;
    return client;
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
    list_remove(&client->in_journal);
    scope->account->connections--;
    scope->engine->connection_count--;
    scope->engine->timers_being_freed += scope->ids.count - scope->spent_count;
    scope_wake(scope);
}

static void free_slice(Client *client, Work work) {
    Scope *scope = &client->scope;
    if (scope->spent) {
        scope_reap(scope, REAPED_PER_TURN);
        work = 0;
    }
    for (Timer *timer; work > 0 && (timer = scope_walk(scope, &client->cursor));
         work -= FREEING_WORK) {
        timer_drop(scope, timer);
        scope->engine->timers_being_freed--;
    }
    if (!client_is_empty(client)) {
        scope_wake(scope);
        return;
    }
    budget_refund(&scope->account->memory, client_size(client->group_count));
    scope_finish(scope);
    free(client);
}

void client_send(Client *client, Event event, bool is_first_offer) {
    Engine *engine = client->scope.engine;
    event.fired = engine_now(engine)->on[WALL];
    event.last = timer_repeats(event.timer) && timer_is_over(event.timer);
    /* The two clocks were not read at the very same time. */
    if (event.expiry.due > event.fired && event.expiry.due - event.fired < MILLISECOND)
        event.fired = event.expiry.due;
    if (is_first_offer) {
        engine->counters[COUNT_EXPIRED]++;
        engine->counters[COUNT_MISSED] += event.expiry.missed;
        lateness_record(&engine->lateness, event.fired - event.expiry.due);
    }
    client->outlet->send(client->outlet, &event);
}

static void fire(Client *client, Timer *timer, Work *work) {
    Scope *scope = &client->scope;
    Expiry expiry = timer_take(timer, engine_now(scope->engine));
    *work -= EVENT_WORK + timer_catch_up_work(timer, expiry);
    client_send(client, (Event){.timer = timer, .expiry = expiry}, true);
    if (timer_is_over(timer)) {
        scope_spend(scope, timer);
        return;
    }
    plan_count_event(timer_plan(timer));
    scope_file_next(scope, timer);
}

/* Timers that can't be sent stay where they are, in order, and the lanes stay unwatched.
 * True if the work ran out first. */
static bool fire_due(Client *client, Work work) {
    Scope *scope = &client->scope;
    for (Timer *timer; work > 0 && (timer = scope_due(scope, &work));) {
        if (timer->id >= client->first_unconfirmed ||
            !client->outlet->reserve(client->outlet, timer))
            return false;
        fire(client, timer, &work);
    }
    scope_watch(scope);
    return work <= 0;
}

void client_take_turn(Client *client) {
    Work work = TURN_WORK;
    if (client->departure != STAYING)
        subscriptions_end(client, &work);
    if (!client->outlet) {
        free_slice(client, work);
        return;
    }
    timers_recalculate(&client->scope, &work);
    /* Timers get their share even if the chores above used up the turn. */
    if (!fire_due(client, MAX(work, TURN_WORK / 4)))
        scope_reap(&client->scope, REAPED_PER_TURN);
    if (client->scope.spent)
        scope_wake(&client->scope);
}
