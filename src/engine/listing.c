#include "engine/listing.h"

#include "engine/engine.h"

#define SCOPE_WORK 2

static bool is_visible(const Client *client, Scope *scope) {
    return (scope->is_queue || client_of(scope)->outlet) &&
           client_may_see(client, scope->account->owner);
}

/* The first visible scope from `*key` on. Keys are never negative, so -1 marks the end. */
static Outcome seek_visible(const Client *client, int64_t *key, Scope **found, Work *work) {
    TreapNode *node = *key < 0 ? NULL : treap_lower_bound(&client->scope.engine->scopes, *key);
    for (*found = NULL; node; node = treap_next(node), *work -= SCOPE_WORK) {
        *key = node->key;
        if (*work <= 0)
            return UNFINISHED;
        if (is_visible(client, CONTAINER_OF(node, Scope, by_key))) {
            *found = CONTAINER_OF(node, Scope, by_key);
            break;
        }
    }
    return DONE;
}

static int64_t key_after(int64_t key) {
    return key == INT64_MAX ? -1 : key + 1;
}

static Outcome next_in(Client *client, const Scope *scope, const Filter *filter, uint64_t *cursor,
                       Found *found, Work *work) {
    if (scope->is_queue)
        journal_await(client, queue_of(scope));
    for (; *work > 0; --*work) {
        *found = (Found){scope, filter_walk(filter, scope, cursor)};
        if (!found->timer || filter_matches(filter, scope, found->timer))
            return DONE;
    }
    return UNFINISHED;
}

static Outcome next_anywhere(Client *client, const Filter *filter, ListingPlace *place,
                             Found *found, Work *work) {
    for (;; *work -= SCOPE_WORK) {
        Scope *scope;
        int64_t sought = place->scope_key;
        Outcome outcome = seek_visible(client, &place->scope_key, &scope, work);
        if (place->scope_key != sought)
            place->timer_cursor = 0;
        if (scope)
            outcome = next_in(client, scope, filter, &place->timer_cursor, found, work);
        if (outcome == UNFINISHED || !scope || found->timer)
            return outcome;
        *place = (ListingPlace){.scope_key = key_after(place->scope_key)};
    }
}

Outcome listing_next(Client *client, const Listing *listing, ListingPlace *place, Found *found,
                     Work *work) {
    *found = (Found){0};
    if (listing->everywhere)
        return next_anywhere(client, &listing->filter, place, found, work);
    const Scope *scope = &client->scope;
    if (listing->queue.name.length) {
        const Queue *queue = queue_find(scope->engine, listing->queue);
        if (!queue)
            return DONE;
        scope = &queue->scope;
    }
    return next_in(client, scope, &listing->filter, &place->timer_cursor, found, work);
}

Outcome listing_next_queue(const Client *client, int64_t *key, const Queue **found, Work *work) {
    for (*found = NULL; !*found; *work -= SCOPE_WORK) {
        Scope *scope;
        Outcome outcome = seek_visible(client, key, &scope, work);
        if (!scope)
            return outcome;
        *key = key_after(*key);
        if (scope->is_queue && (scope->ids.count || queue_of(scope)->subscriber_count))
            *found = queue_of(scope);
    }
    return DONE;
}
