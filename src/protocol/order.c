#include "protocol/order.h"

#include "calendar/duration.h"

#define TIMER_WORK 3

static const char *const policies[] = {"replace", "keep"};

/* Reading */

static bool read_option(Request *request, Option option, bool is_exact, int64_t *out) {
    const OptionRule *rule = &option_rules[option];
    Field field = field_of_option(option, is_exact);
    if (!request_has(request, field))
        return true;
    if ((rule->traits & NEEDS_QUEUE) && !request_has(request, F_QUEUE))
        return forbid(request, FIELDS(field), "\"queue\"");
    if (rule->kind == KIND_TALLY)
        return read_integer(request, field, rule->least,
                            rule->traits & DERIVED ? LARGEST_INTEGER : MOST_ATTEMPTS, out);
    if (rule->kind == KIND_INSTANT)
        return read_integer(request, field, INSTANT_FIRST, INSTANT_LIMIT, out);
    return is_exact ? read_integer(request, field, rule->least, DURATION_LIMIT, out)
                    : read_duration(request, field, rule->least, out);
}

static bool read_options(Request *request, ScheduleOrder *order) {
    TimerOptions *options = &order->image.spec.plan.options;
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (!read_option(request, option, order->exact, &options->values[option]))
            return false;
    return true;
}

static bool read_repetition(const Call *call, ScheduleOrder *order, const Zone **zone) {
    Request *request = call->request;
    TimerImage *image = &order->image;
    int64_t count = 0;
    if (!request_has(request, F_CRON) && !image->spec.plan.options.every)
        return forbid(request, FIELDS(F_COUNT, F_UNTIL, F_UNTIL_US, F_NEXT_US),
                      "a repeating timer, with \"every\" or \"cron\"");
    if (!forbid(request, FIELDS(F_UNIQUE, F_UNIQUE_EXACT),
                "a timer that expires once; a repeating one is safe to declare again without it") ||
        !read_integer(request, F_COUNT, 1, LARGEST_INTEGER, &count))
        return false;
    image->spec.plan.remaining = (uint64_t)count;
    if (!request_has(request, F_CRON))
        return true;
    if (!read_calendar(request, *zone, order->exact, &order->calendar))
        return false;
    *zone = order->calendar.zone;
    image->spec.plan.calendar = &order->calendar;
    image->cron = order->calendar.text;
    image->zone = span_of(zone_name(*zone));
    return true;
}

bool order_read_common(const Call *call, ScheduleOrder *order, const Zone **zone) {
    Request *request = call->request;
    TimerSpec *spec = &order->image.spec;
    size_t policy = 0;
    spec->plan.until = NEVER;
    spec->plan.occurrence = LONG_AGO;
    spec->data = request->data;
    spec->durable = read_flag(request, F_DURABLE, request_has(request, F_QUEUE));
    order->image.creator = client_uid(call->client);
    if (!read_queue(request, call->client, &order->image.queue) ||
        !read_zone(request, call->engine, call->client, zone) || !read_options(request, order) ||
        !read_repetition(call, order, zone) ||
        !read_word(request, F_IF_EXISTS, policies, 2, &policy))
        return false;
    order->keep = policy == 1;
    if (spec->plan.options.unique && !request_has_any(request, FIELDS(F_NAME, F_NAMES)))
        return forbid(request, FIELDS(F_UNIQUE, F_UNIQUE_EXACT), "\"name\"");
    return request_has(request, F_QUEUE) || !spec->durable ||
           forbid(request, FIELDS(F_DURABLE), "\"queue\"");
}

static bool check_combinations(Request *request) {
    bool is_timed = request_has(request, F_EVERY)
                        ? allow_one_of(request, FIELDS(F_AFTER, F_AT, F_CRON)) &&
                              allow_one_of(request, FIELDS(F_EVERY, F_CRON))
                        : require_one_of(request, FIELDS(F_AFTER, F_AT, F_EVERY, F_CRON));
    return is_timed && allow_one_of(request, FIELDS(F_NAME, F_NAMES));
}

static bool read_batch_payloads(Request *request, ScheduleOrder *order, Span *names,
                                Span *payloads) {
    size_t count;
    if (!request_has(request, F_PAYLOADS))
        return true;
    if (!allow_one_of(request, FIELDS(F_DATA, F_PAYLOADS)) ||
        !allow_one_of(request, FIELDS(F_NAME, F_PAYLOADS)) ||
        !read_payloads(request, payloads, &count))
        return false;
    order->payloads = payloads;
    if (request_has(request, F_NAMES))
        return count == order->count ||
               REFUSE(&request->refusal, BAD_REQUEST,
                      "\"payloads\" has a length of %zu, but the batch has %zu", count,
                      order->count);
    for (order->count = 0; order->count < count; order->count++)
        names[order->count] = SPAN("");
    return true;
}

static bool read_first_times(const Call *call, const ScheduleOrder *order, const Zone *zone,
                             Moment *times) {
    const Now *now = engine_now(call->engine);
    Micros every = order->image.spec.plan.options.every;
    if (request_has_any(call->request, FIELDS(F_AFTER, F_AT)))
        return read_times(call->request, now, zone, order->count, times);
    if (now->on[WALL] + every >= INSTANT_LIMIT)
        return refuse_field(call->request, F_EVERY,
                            "the first expiry must lie before the year 2200");
    for (size_t i = 0; i < order->count; i++)
        times[i] = every ? moment_after(every, now) : NO_MOMENT;
    return true;
}

bool order_read(const Call *call, ScheduleOrder *order, Span *names, Span *payloads,
                Moment *times) {
    Request *request = call->request;
    const Zone *zone;
    names[0] = SPAN("");
    *order = (ScheduleOrder){
        .count = 1, .names = names, .times = times, .restarts = request_has(request, F_AFTER)};
    return check_combinations(request) && order_read_common(call, order, &zone) &&
           read_deadline(request, F_UNTIL, zone, &order->image.spec.plan.until) &&
           read_names(request, names, &order->count) &&
           read_batch_payloads(request, order, names, payloads) &&
           read_first_times(call, order, zone, times);
}

/* Replying */

void order_write_ids(Buffer *out, const ScheduleResult *result) {
    PUT_RAW(out, "ids", SPAN("["));
    for (size_t i = 0; i < result->count; i++)
        output_integer_item(out, (int64_t)result->ids[i]);
    buffer_append(out, SPAN("]"));
}

static void write_positions(Buffer *out, Span key, const ScheduleResult *result, Placed placed,
                            bool even_if_none) {
    if (!even_if_none && !memchr(result->placed, placed, result->count))
        return;
    buffer_append(out, key);
    buffer_append(out, SPAN("["));
    for (size_t i = 0; i < result->count; i++)
        if (result->placed[i] == placed)
            output_integer_item(out, (int64_t)i);
    buffer_append(out, SPAN("]"));
}

static void write_reply(const Call *call, const ScheduleOrder *order,
                        const ScheduleResult *result) {
    Buffer *out = call->reply;
    if (request_has_any(call->request, FIELDS(F_NAMES, F_PAYLOADS))) {
        order_write_ids(out, result);
        write_positions(out, KEY("kept"), result, PLACED_KEPT,
                        order->keep || order->image.spec.plan.options.unique);
        write_positions(out, KEY("updated"), result, PLACED_UPDATED, false);
        return;
    }
    PUT_INTEGER(out, "id", result->ids[0]);
    PUT_INTEGER(out, "due_us", result->due);
    PUT_FLAG_IF_SET(out, "replaced", result->placed[0] == PLACED_REPLACED);
    PUT_FLAG_IF_SET(out, "kept", result->placed[0] == PLACED_KEPT);
    PUT_FLAG_IF_SET(out, "updated", result->placed[0] == PLACED_UPDATED);
}

Outcome order_submit(const Call *call, ScheduleOrder *order) {
    ScheduleResult result;
    Outcome outcome = engine_schedule(call->client, order, &result, &call->request->refusal);
    *call->work -= TIMER_WORK * (Work)order->count;
    /* Finding that a calendar never fires takes a search of two centuries. */
    if (order->image.spec.plan.calendar)
        *call->work -= outcome == REFUSED ? TURN_WORK / 2 : TIMER_WORK;
    if (outcome == DONE)
        write_reply(call, order, &result);
    return outcome;
}
