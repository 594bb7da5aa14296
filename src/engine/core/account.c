#include "engine/core/account.h"

#include <stdlib.h>

#define HISTORY_SHARE 16
#define WASTE_SHARE 16
#define USUAL_WASTE ((size_t)128 << 10)

Account *account_of(Accounts *all, Owner owner) {
    int64_t key = (int64_t)owner_key(owner);
    TreapNode *node = treap_lower_bound(&all->by_owner, key);
    if (node && node->key == key)
        return CONTAINER_OF(node, Account, by_owner);
    Account *account = malloc(sizeof *account);
    if (!account)
        return NULL;
    *account = (Account){.all = all, .owner = owner, .memory.parent = &all->memory};
    list_init(&account->tasks_in_line);
    list_init(&account->in_line);
    list_init(&account->in_journal);
    list_init(&account->runs);
    list_init(&account->long_events_in_line);
    treap_insert(&all->by_owner, &account->by_owner, key);
    return account;
}

void accounts_free(Accounts *all) {
    while (all->by_owner.first) {
        Account *account = CONTAINER_OF(all->by_owner.first, Account, by_owner);
        treap_remove(&all->by_owner, &account->by_owner);
        free(account);
    }
}

/*
 * What counts against a limit. Holes between objects do, beyond the few that any heap has. They
 * count a little less than what they held, so that cancelling always makes some room.
 */
static size_t load_of(const Budget *memory, size_t history_bytes, size_t limit) {
    size_t usual = USUAL_WASTE + limit / WASTE_SHARE;
    size_t waste = memory->waste > usual ? memory->waste - usual : 0;
    return memory->used - history_bytes + waste - waste / 8;
}

static size_t used_by_one(const Account *account) {
    return load_of(&account->memory, account->history_bytes, account->all->limits.user_memory);
}

static size_t used_by_all(const Accounts *all) {
    return load_of(&all->memory, all->history_bytes, all->limits.total_memory);
}

bool account_check_quota(const Account *account, ptrdiff_t extra, Refusal *refusal) {
    const Limits *limits = &account->all->limits;
    if (used_by_one(account) + (size_t)extra > limits->user_memory)
        return REFUSE(
            refusal, QUOTA_EXCEEDED,
            "uid %u has used its %zu bytes of memory%s; cancel timers, or raise --user-memory",
            account->owner.id, limits->user_memory,
            used_by_one(account) > account->memory.used ? ", counting the gaps between its timers"
                                                        : "");
    if (used_by_all(account->all) + (size_t)extra > limits->total_memory)
        return REFUSE(refusal, QUOTA_EXCEEDED,
                      "all users together have used the daemon's %zu bytes of memory; cancel "
                      "timers, or raise --max-memory",
                      limits->total_memory);
    return true;
}

static bool is_past_allowance(size_t used, size_t limit) {
    return used > limit && used - limit > limit / 4;
}

bool account_is_overdrawn(const Account *account) {
    const Accounts *all = account->all;
    return is_past_allowance(used_by_one(account), all->limits.user_memory) ||
           (account->owner.id != 0 &&
            is_past_allowance(used_by_all(all), all->limits.total_memory));
}

void account_count_history(Account *account, ptrdiff_t bytes) {
    account->history_bytes += (size_t)bytes;
    account->all->history_bytes += (size_t)bytes;
}

bool account_has_room_for_history(const Account *account, size_t bytes) {
    const Accounts *all = account->all;
    return account->history_bytes + bytes <= all->limits.user_memory / HISTORY_SHARE &&
           all->history_bytes + bytes <= all->limits.total_memory / HISTORY_SHARE;
}
