#include "tqctl/commands/upcoming.h"

#include "tqctl/output/times.h"

#define PAGE_LIMIT 4096
#define REST_FACTOR 10

static void soonest_clear(Soonest *soonest) {
    while (soonest->count > 0)
        tq_message_free(soonest->entries[--soonest->count]);
}

static void soonest_offer(Soonest *soonest, const TqMessage *entry) {
    Micros due = message_number(entry, "due_us");
    size_t place = soonest->count;
    while (place > 0 && message_number(soonest->entries[place - 1], "due_us") > due)
        place--;
    if (place == UPCOMING_LIMIT)
        return;
    if (soonest->count == UPCOMING_LIMIT)
        tq_message_free(soonest->entries[--soonest->count]);
    for (size_t i = soonest->count++; i > place; i--)
        soonest->entries[i] = soonest->entries[i - 1];
    soonest->entries[place] = must(tq_message_copy(entry));
}

void upcoming_refresh(Upcoming *upcoming) {
    if (upcoming->walk || clock_elapsed() < upcoming->rests_until)
        return;
    upcoming->started = clock_elapsed();
    upcoming->walk = must(tq_request_new("list"));
    tq_request_set_bool(upcoming->walk, "all", true);
    tq_request_set_bool(upcoming->walk, "data", false);
    tq_request_set_string(upcoming->walk, "state", "pending");
    tq_request_set_integer(upcoming->walk, "limit", PAGE_LIMIT);
}

static void end_walk(Upcoming *upcoming) {
    tq_request_free(upcoming->walk);
    upcoming->walk = NULL;
    soonest_clear(&upcoming->known);
    upcoming->known = upcoming->found;
    upcoming->found.count = 0;
    upcoming->rests_until = clock_elapsed() + REST_FACTOR * (clock_elapsed() - upcoming->started);
}

bool upcoming_step(Upcoming *upcoming, TqClient *client) {
    if (!upcoming->walk)
        return false;
    TqMessage *page = daemon_call(client, upcoming->walk);
    for (const TqMessage *entry = tq_message_first(page, "timers"); entry;
         entry = tq_message_next(entry))
        soonest_offer(&upcoming->found, entry);
    const char *cursor = tq_message_get_string(page, "cursor", NULL);
    if (cursor)
        tq_request_set_string(upcoming->walk, "cursor", cursor);
    else
        end_walk(upcoming);
    tq_message_free(page);
    return true;
}

void upcoming_free(Upcoming *upcoming) {
    tq_request_free(upcoming->walk);
    soonest_clear(&upcoming->known);
    soonest_clear(&upcoming->found);
}
