/*
 * Walks over the timers that a client may see.
 *
 * A scope is walked twice. First come the timers that no name leads to, by id. Then come the names,
 * each with its mergeable predecessors and last its holder. So a name that is replaced again and
 * again is met once, and so is a timer that loses its name during the walk.
 */
#include <sys/param.h>

#include "engine/client.h"
#include "engine/core/history.h"
#include "engine/core/transaction.h"
#include "engine/reports.h"

#define SCOPE_WORK 2

/* A place's `last_id` is 0 in the first walk, and in the second this much above an id. */
#define BY_NAME 1
#define NO_RANK UINT64_MAX

/* By id */

static bool goes_with_its_name(const Scope *scope, const Timer *timer) {
    return timer->holds_name ||
           (timer->has_delivery && delivery_of(queue_of(scope), timer)->owed.mergeable);
}

static bool has_timers_by_id(const Scope *scope, const Filter *filter) {
    if (filter->name.length || filter->prefix.length)
        return scope->is_queue && queue_of(scope)->unmergeable_count;
    return scope->ids.count > scope->names.count;
}

/* By name */

static uint64_t rank_of(const Scope *scope, const Timer *timer) {
    return name_rank(scope_name(scope, timer_name(timer)));
}

/* The holder whose name has the lowest rank from `*rank` on, or NULL. Sets `*rank` to that. */
static Timer *next_holder(const Scope *scope, uint64_t *rank) {
    uint64_t least = *rank;
    const TableEntry *entry = table_lower_bound(&scope->names, table_hash(least << 3));
    Timer *best = NULL;
    for (*rank = NO_RANK; entry && !best;) {
        uint32_t hash = entry->hash;
        table_prefetch_ahead(&scope->names, entry);
        for (; entry->hash == hash; entry++) {
            uint64_t own = rank_of(scope, slab_at(entry->ref));
            if (own >= least && own < *rank) {
                *rank = own;
                best = slab_at(entry->ref);
            }
        }
        entry = best ? NULL : table_lower_bound(&scope->names, hash + 1);
    }
    return best;
}

static TreapNode *predecessors_from(const Scope *scope, uint64_t rank) {
    return scope->is_queue ? treap_lower_bound(&queue_of(scope)->predecessors,
                                               (int64_t)(rank * PREDECESSOR_KINDS))
                           : NULL;
}

/* The mergeable predecessor of that rank with the lowest id above `last_id`, or NULL. */
static Timer *next_predecessor(const Scope *scope, uint64_t rank, TimerId last_id) {
    Timer *best = NULL;
    for (TreapNode *node = predecessors_from(scope, rank);
         node && (uint64_t)node->key <= rank * PREDECESSOR_KINDS + PREDECESSOR_MERGEABLE;
         node = treap_next(node)) {
        const Delivery *old = CONTAINER_OF(node, Delivery, in_index);
        if (old->owed.mergeable && !old->is_cancelled && old->timer->id > last_id &&
            (!best || old->timer->id < best->id))
            best = old->timer;
    }
    return best;
}

/* Takes one step, which may find nothing. False at the end. */
static bool step_by_name(const Scope *scope, uint64_t last_rank, ListingPlace *place,
                         Timer **found) {
    if (place->rank > last_rank)
        return false;
    uint64_t holder_rank = place->rank;
    Timer *holder = next_holder(scope, &holder_rank);
    const TreapNode *predecessor = predecessors_from(scope, place->rank);
    uint64_t rank =
        MIN(holder_rank, predecessor ? (uint64_t)predecessor->key / PREDECESSOR_KINDS : NO_RANK);
    if (rank > last_rank)
        return false;
    *found = predecessor
                 ? next_predecessor(scope, rank, rank == place->rank ? place->last_id - BY_NAME : 0)
                 : NULL;
    place->rank = rank + !*found;
    place->last_id = BY_NAME + (*found ? (*found)->id : 0);
    if (!*found && rank == holder_rank)
        *found = holder;
    return true;
}

/* One scope */

static bool step(const Scope *scope, const Filter *filter, ListingPlace *place, Timer **found) {
    *found = NULL;
    if (filter->id) {
        *found = place->last_id ? NULL : scope_find_id(scope, filter->id);
        place->last_id = BY_NAME;
        return *found != NULL;
    }
    if (!place->last_id && has_timers_by_id(scope, filter)) {
        Timer *timer = scope_walk(scope, &place->rank);
        if (timer && !goes_with_its_name(scope, timer))
            *found = timer;
        if (timer)
            return true;
    }
    uint64_t only = filter->name.length ? name_rank(scope_name(scope, filter->name)) : 0;
    if (!place->last_id)
        *place = (ListingPlace){place->scope_key, only, BY_NAME};
    return step_by_name(scope, filter->name.length ? only : NO_RANK >> 3, place, found);
}

static bool may_match(const Scope *scope, const Filter *filter) {
    bool wants_done = filter->has_state && filter->state == STATE_DONE;
    return (wants_done ? scope->done_count : scope->ids.count - scope->done_count) &&
           (!filter->failing || scope->failing_count);
}

static void describe(const Scope *scope, const Timer *timer, Entry *entry) {
    timer_image(scope, timer, &entry->image);
    entry->state = timer_state(scope, timer);
    entry->summary = history_summary(timer);
}

static Outcome next_in(Client *client, const Scope *scope, const Filter *filter,
                       ListingPlace *place, Entry *entry, Work *work) {
    if (scope->is_queue)
        transaction_report_on(&client->scope, queue_of(scope));
    for (Timer *timer; may_match(scope, filter); --*work) {
        if (*work <= 0)
            return UNFINISHED;
        if (!step(scope, filter, place, &timer))
            break;
        if (timer && (filter->has_state || !timer->done) && timer_matches(scope, timer, filter)) {
            describe(scope, timer, entry);
            break;
        }
    }
    return DONE;
}

/* All scopes */

static bool is_visible(const Client *client, Scope *scope) {
    return (scope->is_queue || client_of(scope)->outlet) &&
           client_may_see(client, scope->task.account->owner);
}

/* The first visible scope from `*key` on. Keys are never negative, so -1 marks the end. */
static Outcome seek_visible(const Client *client, int64_t *key, Scope **found, Work *work) {
    TreapNode *node = *key < 0 ? NULL : treap_lower_bound(&client->scope.engine->scopes, *key);
    for (*found = NULL; node; node = treap_next(node), *work -= SCOPE_WORK) {
        *key = node->key;
        if (*work <= 0)
            return UNFINISHED;
        if (is_visible(client, scope_at(node))) {
            *found = scope_at(node);
            break;
        }
    }
    return DONE;
}

static int64_t key_after(int64_t key) {
    return key == INT64_MAX ? -1 : key + 1;
}

static Outcome next_anywhere(Client *client, const Filter *filter, ListingPlace *place,
                             Entry *entry, Work *work) {
    for (;; *work -= SCOPE_WORK) {
        Scope *scope;
        int64_t sought = place->scope_key;
        Outcome outcome = seek_visible(client, &place->scope_key, &scope, work);
        if (place->scope_key != sought)
            *place = (ListingPlace){.scope_key = place->scope_key};
        if (scope)
            outcome = next_in(client, scope, filter, place, entry, work);
        if (outcome == UNFINISHED || !scope || entry->image.spec.id)
            return outcome;
        *place = (ListingPlace){.scope_key = key_after(place->scope_key)};
    }
}

Outcome engine_next_timer(Client *client, const Listing *listing, ListingPlace *place, Entry *entry,
                          Work *work) {
    entry->image.spec.id = 0;
    if (listing->everywhere)
        return next_anywhere(client, &listing->filter, place, entry, work);
    if (!listing->queue.name.length)
        return next_in(client, &client->scope, &listing->filter, place, entry, work);
    const Queue *queue = queue_find(client->scope.engine, listing->queue);
    return queue ? next_in(client, &queue->scope, &listing->filter, place, entry, work) : DONE;
}

/* Queues */

static Micros oldest_wait(const Queue *queue) {
    const List *lines[] = {&queue->reclaimable, &queue->ready, &queue->unconfirmed, NULL};
    Micros now = wall_of(queue->scope.engine);
    Micros oldest = now;
    for (size_t i = 0; lines[i]; i++)
        if (!list_empty(lines[i]))
            oldest = MIN(oldest, CONTAINER_OF(lines[i]->next, Delivery, in_line)->since);
    return queue->depth[READY] ? now - oldest : NEVER;
}

static QueueFigures figures_of(const Queue *queue) {
    const size_t *depth = queue->depth;
    size_t timers = queue->scope.ids.count - queue->scope.done_count;
    return (QueueFigures){
        .address = queue_address(queue),
        .timers = timers,
        .in_state = {timers - depth[READY] - depth[LEASED] - depth[FAILED], depth[READY],
                     depth[LEASED], depth[FAILED]},
        .failing = queue->scope.failing_count,
        .subscribers = queue->subscriber_count,
        .oldest_ready = oldest_wait(queue),
        .settings = queue->policy ? &queue->policy->settings : NULL,
    };
}

Outcome engine_next_queue(const Client *client, bool with_idle, int64_t *place,
                          QueueFigures *figures, Work *work) {
    for (;; *work -= SCOPE_WORK) {
        Scope *scope;
        Outcome outcome = seek_visible(client, place, &scope, work);
        figures->address.name = SPAN("");
        if (!scope)
            return outcome;
        *place = key_after(*place);
        if (!scope->is_queue)
            continue;
        *figures = figures_of(queue_of(scope));
        if (figures->timers || figures->subscribers || figures->settings ||
            (with_idle && treap_lower_bound(&queue_of(scope)->runs, INT64_MIN)))
            return DONE;
    }
}
