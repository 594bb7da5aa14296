#include <stdlib.h>

#include "protocol/ops.h"

#define SLICE_ENTRIES 128
#define SLICE_BYTES ((size_t)128 << 10)
#define CURSOR_WORDS 3

typedef struct ListOrder {
    Listing listing;
    int64_t limit;
    bool with_data;
} ListOrder;

/* Entries */

static void write_plan(Buffer *out, const TimerImage *image) {
    const Plan *plan = &image->spec.plan;
    PUT_STRING_IF_SET(out, "cron", image->cron);
    PUT_STRING_IF_SET(out, "tz", image->zone);
    PUT_INTEGER_IF_SET(out, "count", plan->remaining);
    if (plan->until != NEVER)
        PUT_INTEGER(out, "until_us", plan->until);
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (plan->options.values[option])
            output_integer_member(out, field_name(field_of_option(option, true)),
                                  plan->options.values[option]);
}

static void write_owed(Buffer *out, const Entry *entry, const Now *now) {
    const Plan *plan = &entry->image.spec.plan;
    const OwedExpiry *owed = &entry->image.owed;
    bool is_waiting = entry->state == STATE_PENDING;
    PUT_INTEGER(out, "due_us", is_waiting ? moment_on(owed->wait, WALL, now) : owed->expiry.due);
    if (is_waiting)
        PUT_INTEGER(out, "owed_us", owed->expiry.due);
    if (plan->next.at != NEVER)
        PUT_INTEGER(out, "next_us", moment_on(plan->next, WALL, now));
    PUT_INTEGER_IF_SET(out, "started_us", entry->image.started);
    PUT_INTEGER_IF_SET(out, "attempts", owed->attempts);
    PUT_INTEGER_IF_SET(out, "missed", owed->expiry.missed);
    PUT_FLAG_IF_SET(out, "last", plan_repeats(plan) && owed_is_last(owed, plan));
    PUT_FLAG_IF_SET(out, "extra", owed->extra);
    PUT_FLAG_IF_SET(out, "replaced", owed->replaced);
}

static Span reason_of(const Entry *entry) {
    const Plan *plan = &entry->image.spec.plan;
    if (plan->calendar && plan->next.at == SUSPENDED)
        return SPAN("it waits for its time zone; install tzdata, and reload the daemon");
    return entry->image.reason.length ? entry->image.reason : entry->summary.failure;
}

static void write_summary(Buffer *out, const Entry *entry) {
    const RunSummary *summary = &entry->summary;
    Span reason = reason_of(entry);
    PUT_INTEGER_IF_SET(out, "failing", entry->image.spec.plan.failing);
    PUT_STRING_IF_SET(out, "reason", reason);
    if (summary->last_run) {
        PUT_STRING(out, "last_outcome", span_of(event_kind_names[summary->last_outcome]));
        PUT_INTEGER(out, "last_run_us", summary->last_run);
    }
}

static void write_entry(const Call *call, const Entry *entry, bool with_data) {
    Buffer *out = call->reply;
    const Now *now = engine_now(call->engine);
    const TimerImage *image = &entry->image;
    const Plan *plan = &image->spec.plan;
    output_item(out);
    buffer_append(out, SPAN("{\"id\":"));
    json_write_integer(out, (int64_t)image->spec.id);
    PUT_STRING_IF_SET(out, "name", image->spec.name);
    output_queue(out, image->queue, call->client);
    if (image->queue.owner.is_group)
        PUT_INTEGER(out, "creator",
                    client_owner_out(call->client, (Owner){.id = image->creator}).id);
    PUT_STRING(out, "state", span_of(state_names[entry->state]));
    if (image->has_delivery) {
        write_owed(out, entry, now);
    } else {
        PUT_INTEGER(out, "due_us", moment_on(plan->next, WALL, now));
        PUT_INTEGER_IF_SET(out, "missed", plan->missed);
    }
    PUT_STRING(
        out, "clock",
        span_of(clock_names[plan->next.at != NEVER ? plan->next.clock : image->owed.wait.clock]));
    if (image->queue.name.length)
        PUT_RAW(out, "durable", image->spec.durable ? SPAN("true") : SPAN("false"));
    write_plan(out, image);
    write_summary(out, entry);
    if (with_data)
        PUT_RAW_IF_SET(out, "data", image->spec.data);
    buffer_append(out, SPAN("}"));
}

/* The request */

static bool check_flag(Request *request, Field field, Span source) {
    return !request_has(request, field) || source.bytes[0] == 't' || source.bytes[0] == 'f' ||
           REFUSE(&request->refusal, BAD_REQUEST, "in a list, \"%s\" must be true or false",
                  field_name(field));
}

static bool read_filter(Request *request, Filter *filter) {
    int64_t id = 0;
    size_t state = 0;
    bool is_valid = read_integer(request, F_ID, 1, LARGEST_INTEGER, &id) &&
                    read_name(request, F_NAME, &filter->name) &&
                    read_text(request, F_PREFIX, &filter->prefix) &&
                    read_word(request, F_STATE, state_names, STATE_COUNT, &state) &&
                    check_flag(request, F_FAILING, request->values[F_FAILING].source);
    filter->id = (TimerId)id;
    filter->has_state = request_has(request, F_STATE);
    filter->state = (TimerState)state;
    filter->failing = read_flag(request, F_FAILING, false);
    return is_valid;
}

static bool read_order(const Call *call, ListOrder *order) {
    Request *request = call->request;
    *order = (ListOrder){.limit = DEFAULT_PAGE_LIMIT,
                         .with_data = !span_equal(request->data, SPAN("false"))};
    order->listing.everywhere = read_flag(request, F_ALL, false) && !request_has(request, F_QUEUE);
    return check_flag(request, F_DATA, request->data) &&
           read_queue(request, call->client, &order->listing.queue) &&
           read_filter(request, &order->listing.filter) &&
           read_integer(request, F_LIMIT, 1, LARGEST_INTEGER, &order->limit);
}

static bool begin_page(const Call *call) {
    uint64_t words[CURSOR_WORDS] = {0};
    if (!read_cursor(call->request, words, CURSOR_WORDS))
        return false;
    call->progress->place = (ListingPlace){(int64_t)words[0], words[1], words[2]};
    call->progress->report_begun = true;
    PUT_RAW(call->reply, "timers", SPAN("["));
    return true;
}

static int by_id(const void *left, const void *right) {
    TimerId a = ((const Entry *)left)->image.spec.id;
    TimerId b = ((const Entry *)right)->image.spec.id;
    return (a > b) - (a < b);
}

typedef enum SliceEnd {
    SLICE_FULL,
    PAGE_FULL,
    LIST_OVER,
} SliceEnd;

static SliceEnd gather(const Call *call, const ListOrder *order, Entry *slice, size_t *count) {
    OpProgress *progress = call->progress;
    Work work = TURN_WORK;
    for (size_t bytes = 0; *count < SLICE_ENTRIES && bytes < SLICE_BYTES; progress->listed++) {
        ListingPlace place = progress->place;
        Entry *entry = &slice[*count];
        if (engine_next_timer(call->client, &order->listing, &place, entry, &work) == UNFINISHED) {
            progress->place = place;
            break;
        }
        if (!entry->image.spec.id)
            return LIST_OVER;
        if (progress->listed == order->limit || buffer_length(call->reply) >= PAGE_BYTES)
            return PAGE_FULL;
        progress->place = place;
        ++*count;
        bytes +=
            entry->image.spec.name.length + (order->with_data ? entry->image.spec.data.length : 0);
    }
    return SLICE_FULL;
}

Outcome op_list(const Call *call) {
    const ListingPlace *place = &call->progress->place;
    ListOrder order;
    if (!read_order(call, &order) || (!call->progress->report_begun && !begin_page(call)))
        return REFUSED;
    Entry slice[SLICE_ENTRIES];
    size_t count = 0;
    SliceEnd end = gather(call, &order, slice, &count);
    /* No order is promised, but a short list reads best with the oldest first. */
    if (end == LIST_OVER)
        qsort(slice, count, sizeof *slice, by_id);
    for (size_t i = 0; i < count; i++)
        write_entry(call, &slice[i], order.with_data);
    *call->work -= TURN_WORK / 2;
    if (end == SLICE_FULL) {
        client_wake(call->client);
        return UNFINISHED;
    }
    buffer_append(call->reply, SPAN("]"));
    if (end == PAGE_FULL)
        output_cursor(call->reply,
                      (uint64_t[]){(uint64_t)place->scope_key, place->rank, place->last_id},
                      CURSOR_WORDS);
    return DONE;
}
