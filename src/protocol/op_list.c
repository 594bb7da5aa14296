#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/ops.h"

#define DEFAULT_LIMIT 100
#define PAGE_BYTES ((size_t)1 << 20)
#define SLICE_ENTRIES 128
#define SLICE_BYTES ((size_t)128 << 10)
#define CURSOR_DIGITS 16

typedef struct ListOrder {
    Listing listing;
    int64_t limit;
    bool with_data;
} ListOrder;

/* Entries */

static void write_options(Buffer *out, const Plan *plan) {
    const PlanOptions *options = &plan->options;
    PUT_INTEGER_IF_SET(out, "every_us", options->every);
    if (options->cron) {
        Span zone = span_of(zone_name(options->cron->zone));
        PUT_STRING(out, "cron", cron_schedule_text(options->cron));
        PUT_STRING_IF_SET(out, "tz", zone);
    }
    PUT_INTEGER_IF_SET(out, "count", plan->remaining);
    if (plan->until != NEVER)
        PUT_INTEGER(out, "until_us", plan->until);
    PUT_INTEGER_IF_SET(out, "slack_us", options->slack);
    PUT_INTEGER_IF_SET(out, "jitter_us", options->jitter);
    PUT_INTEGER_IF_SET(out, "jitter_offset_us", options->jitter_offset);
    PUT_INTEGER_IF_SET(out, "max_late_us", options->max_late);
    PUT_INTEGER_IF_SET(out, "max_attempts", options->max_attempts);
}

static void write_owed(Buffer *out, const TimerImage *image, TimerState state, const Now *now) {
    const Plan *plan = &image->spec.plan;
    const Owed *owed = &image->owed;
    PUT_INTEGER(out, "due_us",
                state == STATE_PENDING ? moment_on(owed->wait, WALL, now) : owed->expiry.due);
    if (state == STATE_PENDING)
        PUT_INTEGER(out, "owed_us", owed->expiry.due);
    if (plan->next.at != NEVER)
        PUT_INTEGER(out, "next_us", moment_on(plan->next, WALL, now));
    PUT_INTEGER_IF_SET(out, "attempts", owed->attempts);
    PUT_INTEGER_IF_SET(out, "missed", owed->expiry.missed);
    PUT_STRING_IF_SET(out, "reason", image->reason);
    PUT_FLAG_IF_SET(out, "last", plan_repeats(plan) && plan_is_over(plan));
    PUT_FLAG_IF_SET(out, "replaced", owed->replaced);
}

static void write_entry(const Call *call, Found found, bool with_data) {
    Buffer *out = call->reply;
    const Now *now = engine_now(call->engine);
    TimerState state = timer_state(found.scope, found.timer);
    TimerImage image;
    image_take(found.scope, found.timer, &image);
    const Plan *plan = &image.spec.plan;
    output_item(out);
    buffer_append(out, SPAN("{\"id\":"));
    json_write_integer(out, (int64_t)image.spec.id);
    PUT_STRING_IF_SET(out, "name", image.spec.name);
    PUT_STRING_IF_SET(out, "queue", image.queue.name);
    output_owner(out, image.queue.owner, client_uid(call->client));
    PUT_STRING(out, "state", span_of(state_names[state]));
    if (image.owes) {
        write_owed(out, &image, state, now);
    } else {
        PUT_INTEGER(out, "due_us", moment_on(plan->next, WALL, now));
        PUT_INTEGER_IF_SET(out, "missed", plan->missed);
    }
    PUT_STRING(
        out, "clock",
        span_of(clock_names[plan->next.at != NEVER ? plan->next.clock : image.owed.wait.clock]));
    if (found.scope->is_queue)
        PUT_RAW(out, "durable", image.spec.durable ? SPAN("true") : SPAN("false"));
    write_options(out, plan);
    if (with_data)
        PUT_RAW_IF_SET(out, "data", image.spec.data);
    buffer_append(out, SPAN("}"));
}

/* Cursors */

static void write_cursor(Buffer *out, ListingPlace place) {
    char text[2 * CURSOR_DIGITS + 1];
    snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, (uint64_t)place.scope_key,
             place.timer_cursor);
    PUT_STRING(out, "cursor", span_of(text));
}

static bool read_cursor(Request *request, ListingPlace *place) {
    if (!request_has(request, F_CURSOR))
        return true;
    Span text = value_text(request->values[F_CURSOR]);
    if (text.length != 2 * CURSOR_DIGITS || strspn(text.bytes, "0123456789abcdef") != text.length)
        return REFUSE(&request->refusal, BAD_REQUEST,
                      "\"cursor\" must be one that a list has returned");
    char key[CURSOR_DIGITS + 1] = {0};
    memcpy(key, text.bytes, CURSOR_DIGITS);
    *place = (ListingPlace){(int64_t)strtoull(key, NULL, 16),
                            strtoull(text.bytes + CURSOR_DIGITS, NULL, 16)};
    return true;
}

/* The request */

static bool read_filter(Request *request, Filter *filter) {
    int64_t id = 0;
    size_t state = 0;
    bool is_valid = read_integer(request, F_ID, 1, LARGEST_INTEGER, &id) &&
                    read_name(request, F_NAME, &filter->name) &&
                    read_text(request, F_PREFIX, &filter->prefix) &&
                    read_word(request, F_STATE, state_names, STATE_COUNT, &state);
    filter->id = (TimerId)id;
    filter->has_state = request_has(request, F_STATE);
    filter->state = (TimerState)state;
    return is_valid;
}

static bool read_order(const Call *call, ListOrder *order) {
    Request *request = call->request;
    *order =
        (ListOrder){.limit = DEFAULT_LIMIT, .with_data = !span_equal(request->data, SPAN("false"))};
    if (order->with_data && request->data.length && !span_equal(request->data, SPAN("true")))
        return REFUSE(&request->refusal, BAD_REQUEST, "in a list, \"data\" must be true or false");
    order->listing.everywhere = read_flag(request, F_ALL, false) && !request_has(request, F_QUEUE);
    return read_queue(request, call->client, &order->listing.queue) &&
           read_filter(request, &order->listing.filter) &&
           read_integer(request, F_LIMIT, 1, LARGEST_INTEGER, &order->limit);
}

static int by_id(const void *left, const void *right) {
    TimerId a = ((const Found *)left)->timer->id;
    TimerId b = ((const Found *)right)->timer->id;
    return (a > b) - (a < b);
}

typedef enum SliceEnd {
    SLICE_FULL,
    PAGE_FULL,
    LIST_OVER,
} SliceEnd;

static SliceEnd gather(const Call *call, const ListOrder *order, Found *slice, size_t *count) {
    OpProgress *progress = call->progress;
    Work work = TURN_WORK;
    for (size_t bytes = 0; *count < SLICE_ENTRIES && bytes < SLICE_BYTES; progress->listed++) {
        ListingPlace place = progress->place;
        Found found;
        Outcome outcome = listing_next(call->client, &order->listing, &place, &found, &work);
        if (outcome == UNFINISHED) {
            progress->place = place;
            break;
        }
        if (!found.timer)
            return LIST_OVER;
        if (progress->listed == order->limit || buffer_length(call->reply) >= PAGE_BYTES)
            return PAGE_FULL;
        progress->place = place;
        slice[(*count)++] = found;
        bytes += timer_name(found.timer).length +
                 (order->with_data ? timer_data(found.timer).length : 0);
    }
    return SLICE_FULL;
}

Outcome op_list(const Call *call) {
    OpProgress *progress = call->progress;
    ListOrder order;
    if (!read_order(call, &order) ||
        (!progress->report_begun && !read_cursor(call->request, &progress->place)))
        return REFUSED;
    if (!progress->report_begun)
        PUT_RAW(call->reply, "timers", SPAN("["));
    progress->report_begun = true;

    Found slice[SLICE_ENTRIES];
    size_t count = 0;
    SliceEnd end = gather(call, &order, slice, &count);
    /* No order is promised, but a short list reads best with the oldest first. */
    if (end == LIST_OVER)
        qsort(slice, count, sizeof *slice, by_id);
    for (size_t i = 0; i < count; i++)
        write_entry(call, slice[i], order.with_data);
    *call->work -= TURN_WORK / 2;
    if (end == SLICE_FULL) {
        scope_wake(&call->client->scope);
        return UNFINISHED;
    }
    buffer_append(call->reply, SPAN("]"));
    if (end == PAGE_FULL)
        write_cursor(call->reply, progress->place);
    return DONE;
}
