/* restore makes a timer from its entry in a list. */
#include "calendar/duration.h"
#include "protocol/order.h"

/* Anything that a timer's own arithmetic can reach. */
#define EARLIEST_TIME INSTANT_FIRST
#define LATEST_TIME (INSTANT_LIMIT + 2 * DURATION_LIMIT)

static bool read_time(Request *request, Field field, Micros *out) {
    return read_integer(request, field, EARLIEST_TIME, LATEST_TIME, out);
}

static bool read_moment(const Call *call, Field field, Clock clock, Moment *out) {
    Moment wall = {NEVER, WALL};
    bool is_valid = read_time(call->request, field, &wall.at);
    *out = moment_to(wall, clock, engine_now(call->engine));
    return is_valid;
}

/* An entry without `next_us` or `last` is a repeating timer that was merely overdue. */
static bool describes_owed_expiry(const Request *request, const Plan *plan, TimerState state) {
    if (state == STATE_PENDING || state == STATE_DONE)
        return state == STATE_PENDING && request_has(request, F_OWED_US);
    return !plan_repeats(plan) || state == STATE_FAILED || request_has(request, F_NEXT_US) ||
           read_flag(request, F_LAST, false);
}

static bool read_owed(const Call *call, TimerImage *image, TimerState state, Moment due) {
    Request *request = call->request;
    const Now *now = engine_now(call->engine);
    Plan *plan = &image->spec.plan;
    OwedExpiry *owed = &image->owed;
    int64_t attempts = 0;
    int64_t missed = 0;
    owed->state = state == STATE_PENDING ? WAITING : state == STATE_FAILED ? FAILED : READY;
    owed->wait = due;
    owed->expiry.due = moment_on(due, WALL, now);
    owed->replaced = read_flag(request, F_REPLACED, false);
    owed->extra = read_flag(request, F_EXTRA, false) && plan_repeats(plan);
    bool is_valid = read_time(request, F_OWED_US, &owed->expiry.due) &&
                    read_integer(request, F_ATTEMPTS, 0, MOST_ATTEMPTS, &attempts) &&
                    read_integer(request, F_MISSED, 0, LARGEST_INTEGER, &missed) &&
                    read_moment(call, F_NEXT_US, due.clock, &plan->next);
    owed->attempts = (uint32_t)attempts;
    owed->expiry.missed = (uint64_t)missed;
    owed->offered = attempts > 0 || owed->state != READY;
    /* The entry may come from a host whose clock is ahead. */
    if (owed->state == READY && !moment_has_passed(due, now))
        owed->state = WAITING;
    if (owed->replaced && plan_repeats(plan))
        plan_stop(plan, now);
    return is_valid;
}

static bool check_state(Request *request, const TimerImage *image, TimerState state) {
    const Plan *plan = &image->spec.plan;
    if (state == STATE_FAILED && plan->next.at != NEVER &&
        (plan->remaining != 1 || image->owed.extra))
        return REFUSE(
            &request->refusal, BAD_REQUEST,
            "a timer with a \"next_us\" can't be \"failed\": only a final expiry can fail");
    if (state == STATE_DONE && (!plan_is_plain(plan) || !request_has(request, F_NAME)))
        return REFUSE(&request->refusal, BAD_REQUEST,
                      "an entry that is \"done\" has a \"name\", and no schedule or options");
    return true;
}

static bool read_position(const Call *call, TimerImage *image) {
    Request *request = call->request;
    Plan *plan = &image->spec.plan;
    size_t state = STATE_PENDING;
    size_t clock = WALL;
    int64_t missed = 0;
    if (!read_word(request, F_STATE, state_names, STATE_COUNT, &state) ||
        !read_word(request, F_CLOCK, clock_names, SYSTEM_CLOCK_COUNT, &clock) ||
        !read_integer(request, F_MISSED, 0, LARGEST_INTEGER, &missed) ||
        !read_time(request, F_UNTIL_US, &plan->until) ||
        !read_moment(call, F_DUE_US, (Clock)clock, &plan->next))
        return false;
    image->done = state == STATE_DONE;
    image->has_delivery = describes_owed_expiry(request, plan, (TimerState)state);
    if (image->has_delivery && !read_owed(call, image, (TimerState)state, plan->next))
        return false;
    plan->missed = plan_repeats(plan) && !image->has_delivery ? (uint64_t)missed : 0;
    plan->moved = plan->calendar && plan->next.at != SUSPENDED &&
                  plan->next.at != plan_calendar_start(plan, engine_now(call->engine));
    if (plan->calendar && plan->next.at == SUSPENDED)
        plan->next = (Moment){plan_calendar_start(plan, engine_now(call->engine)), WALL};
    if (plan->next.at == NEVER && !image->has_delivery)
        return refuse_field(request, F_CRON, "the schedule never fires again");
    return check_state(request, image, (TimerState)state);
}

static bool read_summary(Request *request, ScheduleOrder *order) {
    Plan *plan = &order->image.spec.plan;
    int64_t failing = 0;
    size_t outcome = ACKED;
    bool is_valid =
        read_integer(request, F_FAILING, 0, MOST_ATTEMPTS, &failing) &&
        read_time(request, F_LAST_RUN_US, &order->summary.last_run) &&
        read_word(request, F_LAST_OUTCOME, event_kind_names, RUN_OUTCOME_COUNT, &outcome);
    plan->failing = plan_repeats(plan) ? (uint32_t)failing : 0;
    order->summary.last_outcome = (EventKind)outcome;
    return is_valid;
}

/* Anyone else pays for what they restore themselves. */
static bool read_creator(const Call *call, TimerImage *image) {
    Owner creator = {.id = image->creator};
    bool is_valid =
        image->creator != 0 || read_owner(call->request, call->client, F_CREATOR, &creator);
    image->creator = creator.id;
    return is_valid;
}

static bool check_jitter(Request *request, const TimerOptions *options) {
    return read_integer(request, F_JITTER_OFFSET_EXACT, 0, options->jitter, &(int64_t){0});
}

Outcome op_restore(const Call *call) {
    Request *request = call->request;
    char room[LONGEST_TEXT];
    Span name = SPAN("");
    ScheduleOrder order = {.count = 1, .names = &name, .exact = true};
    TimerImage *image = &order.image;
    const Zone *zone;
    if (!require_one_of(request, FIELDS(F_QUEUE)) || !require_one_of(request, FIELDS(F_DUE_US)) ||
        !allow_one_of(request, FIELDS(F_CRON, F_EVERY_EXACT)) ||
        !order_read_common(call, &order, &zone) || !read_name(request, F_NAME, &name) ||
        !check_jitter(request, &image->spec.plan.options) || !read_position(call, image) ||
        !read_summary(request, &order) || !read_creator(call, image))
        return REFUSED;
    order.summary.failure = read_reason(request, room);
    image->reason = image->has_delivery ? order.summary.failure : SPAN("");
    return read_flag(request, F_DRY_RUN, false) ? DONE : order_submit(call, &order);
}
