#include "engine/account.h"

#include <stdlib.h>

#include "engine/engine.h"

Account *account_of(Engine *engine, Owner owner) {
    int64_t key = (int64_t)owner.id << 1 | owner.is_group;
    TreapNode *node = treap_lower_bound(&engine->accounts, key);
    if (node && node->key == key)
        return CONTAINER_OF(node, Account, by_owner);
    Account *account = malloc(sizeof *account);
    if (!account)
        return NULL;
    *account = (Account){.owner = owner, .memory.parent = &engine->memory};
    list_init(&account->scopes_in_line);
    list_init(&account->in_line);
    list_init(&account->in_debt);
    treap_insert(&engine->accounts, &account->by_owner, key);
    return account;
}

bool account_check_quota(const Engine *engine, const Account *account, ptrdiff_t extra,
                         Refusal *refusal) {
    const Limits *limits = &engine->limits;
    if (account->memory.used + (size_t)extra > limits->user_memory)
        return REFUSE(
            refusal, QUOTA_EXCEEDED,
            "uid %u has used its %zu bytes of memory; cancel timers, or raise --user-memory",
            account->owner.id, limits->user_memory);
    if (engine->memory.used + (size_t)extra > limits->total_memory)
        return REFUSE(refusal, QUOTA_EXCEEDED,
                      "all users together have used the daemon's %zu bytes of memory; cancel "
                      "timers, or raise --max-memory",
                      limits->total_memory);
    return true;
}

static bool is_past_allowance(size_t used, size_t limit) {
    return used > limit && used - limit > limit / 4;
}

bool account_is_overdrawn(const Engine *engine, const Account *account) {
    return is_past_allowance(account->memory.used, engine->limits.user_memory) ||
           (account->owner.id != 0 &&
            is_past_allowance(engine->memory.used, engine->limits.total_memory));
}

void accounts_free(Engine *engine) {
    while (engine->accounts.first) {
        Account *account = CONTAINER_OF(engine->accounts.first, Account, by_owner);
        treap_remove(&engine->accounts, &account->by_owner);
        free(account);
    }
}
