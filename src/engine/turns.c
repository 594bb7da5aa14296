#include "engine/turns.h"

#include <sys/param.h>

#include "engine/engine.h"

void scope_wake(Scope *scope) {
    Account *account = scope->account;
    if (list_linked(&scope->in_line))
        return;
    list_append(&account->scopes_in_line, &scope->in_line);
    if (!list_linked(&account->in_line))
        list_append(&scope->engine->accounts_in_line, &account->in_line);
}

void scope_starve(Scope *scope) {
    Engine *engine = scope->engine;
    list_append(&engine->starved, &scope->in_line);
    engine->starved_until =
        MIN(engine->starved_until, engine_now(engine)->on[ELAPSED] + STARVATION_PAUSE);
}

void turns_wake_starved(Engine *engine) {
    if (engine->starved_until > engine_now(engine)->on[ELAPSED])
        return;
    engine->starved_until = NEVER;
    for (Scope *scope; (scope = LIST_FIRST(&engine->starved, Scope, in_line));) {
        list_remove(&scope->in_line);
        scope_wake(scope);
    }
}

/* An account stays in line when its last waiting scope is freed or starves. */
static Account *first_in_line(Engine *engine) {
    Account *account;
    while ((account = LIST_FIRST(&engine->accounts_in_line, Account, in_line)) &&
           list_empty(&account->scopes_in_line))
        list_remove(&account->in_line);
    return account;
}

bool engine_has_work(Engine *engine) {
    return first_in_line(engine) != NULL;
}

Scope *turns_next(Engine *engine) {
    Account *account = first_in_line(engine);
    if (!account)
        return NULL;
    Scope *scope = CONTAINER_OF(account->scopes_in_line.next, Scope, in_line);
    list_remove(&scope->in_line);
    list_append(&engine->accounts_in_line, &account->in_line);
    return scope;
}
