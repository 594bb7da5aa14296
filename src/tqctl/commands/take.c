/* take: an expiry is acknowledged only once its line has left this process. */
#include "tqctl/commands/follow.h"
#include "tqctl/common/survey.h"

#define DEFAULT_PREFETCH 128
#define EXTENSIONS_PER_LEASE 3

static const Option prefetch_option = {"prefetch", "N",
                                       .help = "Take up to N expiries ahead (default 128)"};

typedef struct Take {
    TqRequest *subscribe;
    TqRequest *unsubscribe;
    int64_t prefetch;
} Take;

/* A send fails only with the connection, which the loop then reports. */
static void subscribe(Follower *follower) {
    Take *take = follower->context;
    int64_t prefetch = follower->to_print < take->prefetch ? follower->to_print : take->prefetch;
    tq_request_set_integer(take->subscribe, "prefetch", prefetch);
    tq_send(follower->client, prefetch ? take->subscribe : take->unsubscribe, NULL, NULL);
}

/* Near the end of --count the prefetch shrinks first, so that no job is taken only to go back. */
static void acknowledge(Follower *follower, const int64_t *receipts, size_t count) {
    if (follower->to_print < ((Take *)follower->context)->prefetch)
        subscribe(follower);
    for (size_t i = 0; i < count; i++)
        if (receipts[i])
            tq_ack(follower->client, receipts[i]);
}

static void extend(Follower *follower, const int64_t *receipts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (receipts[i])
            tq_extend(follower->client, receipts[i]);
}

static Status run_take(const Arguments *arguments) {
    static const FollowerHooks hooks = {subscribe, acknowledge, extend};
    Take take = {
        .subscribe = request_for_queue("subscribe", arguments->operands[0], arguments),
        .unsubscribe = request_for_queue("unsubscribe", arguments->operands[0], arguments),
        .prefetch = option_number(arguments, &prefetch_option, DEFAULT_PREFETCH),
    };
    Micros lease = option_lease(arguments);
    tq_request_set_micros(take.subscribe, "lease", lease);
    survey_hint_alone(arguments->operands[0], arguments);
    Status status =
        follower_run(&(Follower){arguments, &hooks, &take, .period = lease / EXTENSIONS_PER_LEASE});
    tq_request_free(take.subscribe);
    tq_request_free(take.unsubscribe);
    return status;
}

const Command take_command = {
    .name = "take",
    .run = run_take,
    .usage = "QUEUE",
    .summary = "Print and acknowledge each expiry of a queue",
    .details = "It consumes what it prints, and hands back the rest with no attempt counted.\n"
               "To look without taking, use `tqctl watch`.\n",
    .examples = "tqctl take mail\n"
                "tqctl take mail --count 1 --json\n",
    .options = OPTIONS(&count_option, &prefetch_option, &lease_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = 1,
};
