/* schedule, and restore, which makes a timer from its entry in a list. */
#include "calendar/duration.h"
#include "calendar/instant.h"
#include "engine/schedule.h"
#include "protocol/ops.h"

#define MOST_ATTEMPTS INT32_MAX
#define TIMER_WORK 3

/* What restore takes for a time: anything that a timer's own arithmetic can reach. */
#define EARLIEST_TIME INSTANT_FIRST
#define LATEST_TIME (INSTANT_LIMIT + 2 * DURATION_LIMIT)

static const char *const policies[] = {"replace", "keep"};

/* The fields that both ops have. */
static bool read_common(const Call *call, ScheduleOrder *order, const Zone **zone) {
    Request *request = call->request;
    TimerSpec *spec = &order->image.spec;
    int64_t count = 0;
    int64_t max_attempts = 0;
    size_t policy = 0;
    spec->plan = plan_once(NO_MOMENT);
    if (!read_queue(request, call->client, &order->image.queue) ||
        !read_zone(request, call->engine, zone) ||
        !read_cron(request, call->engine, *zone, &spec->plan.options.cron) ||
        !read_integer(request, F_COUNT, 1, LARGEST_INTEGER, &count) ||
        !read_integer(request, F_MAX_ATTEMPTS, 1, MOST_ATTEMPTS, &max_attempts) ||
        !read_word(request, F_IF_EXISTS, policies, 2, &policy))
        return false;
    spec->plan.remaining = (uint64_t)count;
    spec->plan.options.max_attempts =
        max_attempts == DEFAULT_MAX_ATTEMPTS ? 0 : (uint32_t)max_attempts;
    spec->data = request->data;
    spec->durable = read_flag(request, F_DURABLE, request_has(request, F_QUEUE));
    order->keep = policy == 1;
    if (!(request->present & (BIT(F_CRON) | BIT(F_EVERY) | BIT(F_EVERY_US))) &&
        !forbid(request, BIT(F_COUNT) | BIT(F_UNTIL) | BIT(F_UNTIL_US) | BIT(F_NEXT_US),
                "a repeating timer, with \"every\" or \"cron\""))
        return false;
    return request_has(request, F_QUEUE) ||
           forbid(request,
                  BIT(F_MAX_LATE) | BIT(F_MAX_ATTEMPTS) | (spec->durable ? BIT(F_DURABLE) : 0),
                  "\"queue\"");
}

static void write_batch_result(Buffer *out, const ScheduleOrder *order,
                               const ScheduleResult *result) {
    PUT_RAW(out, "ids", SPAN("["));
    for (size_t i = 0; i < order->count; i++)
        output_integer_item(out, (int64_t)result->ids[i]);
    buffer_append(out, SPAN("]"));
    if (!order->keep)
        return;
    PUT_RAW(out, "kept", SPAN("["));
    for (size_t i = 0; i < order->count; i++)
        if (result->kept[i])
            output_integer_item(out, (int64_t)i);
    buffer_append(out, SPAN("]"));
}

static Outcome submit(const Call *call, ScheduleOrder *order) {
    ScheduleResult result;
    Outcome outcome = engine_schedule(call->client, order, &result, &call->request->refusal);
    *call->work -= TIMER_WORK * (Work)order->count;
    /* Finding that a calendar never fires takes a search of two centuries. */
    if (order->image.spec.plan.options.cron)
        *call->work -= outcome == REFUSED ? TURN_WORK / 2 : TIMER_WORK;
    if (outcome != DONE || order->dry_run)
        return outcome;
    if (request_has(call->request, F_NAMES)) {
        write_batch_result(call->reply, order, &result);
        return DONE;
    }
    PUT_INTEGER(call->reply, "id", result.ids[0]);
    PUT_INTEGER(call->reply, "due_us", result.due);
    PUT_FLAG_IF_SET(call->reply, "replaced", result.replaced);
    PUT_FLAG_IF_SET(call->reply, "kept", result.kept[0]);
    return DONE;
}

/* schedule */

static bool read_options(Request *request, const Zone *zone, Plan *plan) {
    PlanOptions *options = &plan->options;
    return read_duration(request, F_EVERY, SHORTEST_PERIOD, &options->every) &&
           read_instant(request, F_UNTIL, zone, &plan->until) &&
           read_duration(request, F_SLACK, 0, &options->slack) &&
           read_duration(request, F_JITTER, 0, &options->jitter) &&
           read_duration(request, F_MAX_LATE, 1, &options->max_late);
}

static bool check_timing_fields(Request *request) {
    uint64_t starts = BIT(F_AFTER) | BIT(F_AT) | BIT(F_CRON);
    if (!request_has(request, F_EVERY))
        return require_one_of(request, starts | BIT(F_EVERY));
    return allow_one_of(request, starts) && allow_one_of(request, BIT(F_EVERY) | BIT(F_CRON));
}

static bool read_first_times(const Call *call, const ScheduleOrder *order, const Zone *zone,
                             Moment *times) {
    const Now *now = engine_now(call->engine);
    Micros every = order->image.spec.plan.options.every;
    if (call->request->present & (BIT(F_AFTER) | BIT(F_AT)))
        return read_times(call->request, now, zone, order->count, times);
    if (now->on[WALL] + every >= INSTANT_LIMIT)
        return REFUSE(&call->request->refusal, BAD_REQUEST,
                      "\"every\": the first expiry must lie before the year 2200");
    for (size_t i = 0; i < order->count; i++)
        times[i] = every ? moment_after(every, now) : NO_MOMENT;
    return true;
}

Outcome op_schedule(const Call *call) {
    Request *request = call->request;
    Span names[LARGEST_BATCH];
    Moment times[LARGEST_BATCH];
    names[0] = SPAN("");
    ScheduleOrder order = {.count = 1, .names = names, .times = times};
    const Zone *zone;
    bool is_valid =
        check_timing_fields(request) && allow_one_of(request, BIT(F_NAME) | BIT(F_NAMES)) &&
        read_common(call, &order, &zone) && read_options(request, zone, &order.image.spec.plan) &&
        read_names(request, names, &order.count) && read_first_times(call, &order, zone, times);
    return is_valid ? submit(call, &order) : REFUSED;
}

/* restore */

static bool read_exact_options(Request *request, Plan *plan) {
    PlanOptions *options = &plan->options;
    return allow_one_of(request, BIT(F_EVERY_US) | BIT(F_CRON)) &&
           read_integer(request, F_EVERY_US, SHORTEST_PERIOD, DURATION_LIMIT, &options->every) &&
           read_integer(request, F_UNTIL_US, EARLIEST_TIME, LATEST_TIME, &plan->until) &&
           read_integer(request, F_SLACK_US, 0, DURATION_LIMIT, &options->slack) &&
           read_integer(request, F_JITTER_US, 0, DURATION_LIMIT, &options->jitter) &&
           read_integer(request, F_JITTER_OFFSET_US, 0, options->jitter, &options->jitter_offset) &&
           read_integer(request, F_MAX_LATE_US, 1, DURATION_LIMIT, &options->max_late);
}

static bool read_moment(const Call *call, Field field, Clock clock, Moment *out) {
    Moment wall = {NEVER, WALL};
    bool is_valid = read_integer(call->request, field, EARLIEST_TIME, LATEST_TIME, &wall.at);
    *out = (Moment){moment_on(wall, clock, engine_now(call->engine)), clock};
    return is_valid;
}

/* An entry without `next_us` or `last` is a repeating timer that was merely overdue. */
static bool describes_owed_expiry(const Request *request, const Plan *plan, TimerState state) {
    if (state == STATE_PENDING)
        return request_has(request, F_OWED_US);
    return !plan_repeats(plan) || state == STATE_FAILED || request_has(request, F_NEXT_US) ||
           read_flag(request, F_LAST, false);
}

static bool read_owed(const Call *call, TimerImage *image, TimerState state, Moment due) {
    Request *request = call->request;
    Owed *owed = &image->owed;
    int64_t attempts = 0;
    owed->state = state == STATE_PENDING ? WAITING : state == STATE_FAILED ? FAILED : READY;
    owed->wait = due;
    owed->expiry =
        (Expiry){moment_on(due, WALL, engine_now(call->engine)), image->spec.plan.missed};
    owed->replaced = read_flag(request, F_REPLACED, false);
    image->spec.plan.missed = 0;
    bool is_valid =
        read_integer(request, F_OWED_US, EARLIEST_TIME, LATEST_TIME, &owed->expiry.due) &&
        read_integer(request, F_ATTEMPTS, 0, MOST_ATTEMPTS, &attempts) &&
        read_text(request, F_REASON, &image->reason) &&
        read_moment(call, F_NEXT_US, due.clock, &image->spec.plan.next);
    owed->attempts = (uint32_t)attempts;
    owed->offered = attempts > 0 || owed->state != READY;
    /* The entry may come from a host whose clock is ahead. */
    if (owed->state == READY && !moment_has_passed(due, engine_now(call->engine)))
        owed->state = WAITING;
    if (owed->replaced && plan_repeats(&image->spec.plan))
        plan_stop(&image->spec.plan, engine_now(call->engine));
    return is_valid;
}

static bool read_standing(const Call *call, TimerImage *image) {
    Request *request = call->request;
    Plan *plan = &image->spec.plan;
    size_t state = STATE_PENDING;
    size_t clock = WALL;
    int64_t missed = 0;
    if (!read_word(request, F_STATE, state_names, STATE_COUNT, &state) ||
        !read_word(request, F_CLOCK, clock_names, CLOCK_COUNT, &clock) ||
        !read_integer(request, F_MISSED, 0, LARGEST_INTEGER, &missed) ||
        !read_moment(call, F_DUE_US, (Clock)clock, &plan->next))
        return false;
    plan->missed = plan_repeats(plan) ? (uint64_t)missed : 0;
    image->owes = describes_owed_expiry(request, plan, (TimerState)state);
    if (image->owes && !read_owed(call, image, (TimerState)state, plan->next))
        return false;
    if (state == STATE_FAILED && !plan_is_over(plan))
        return REFUSE(
            &request->refusal, BAD_REQUEST,
            "a timer with a \"next_us\" can't be \"failed\": only a final expiry can fail");
    plan->moved =
        plan->options.cron && plan->next.at != plan_calendar_start(plan, engine_now(call->engine));
    return true;
}

Outcome op_restore(const Call *call) {
    Request *request = call->request;
    Span name = SPAN("");
    ScheduleOrder order = {
        .count = 1, .names = &name, .exact = true, .dry_run = read_flag(request, F_DRY_RUN, false)};
    const Zone *zone;
    bool is_valid =
        require_one_of(request, BIT(F_QUEUE)) && require_one_of(request, BIT(F_DUE_US)) &&
        read_common(call, &order, &zone) && read_name(request, F_NAME, &name) &&
        read_exact_options(request, &order.image.spec.plan) && read_standing(call, &order.image);
    /* A replaced timer has no claim to its name, so there is nothing to keep in its place. */
    order.keep &= !order.image.owed.replaced;
    return is_valid ? submit(call, &order) : REFUSED;
}
