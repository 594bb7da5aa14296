#include <errno.h>
#include <stdio.h>

#include "tqctl/output/entry.h"
#include "tqctl/worker/consumer.h"

#define DEFAULT_PREFETCH 128

static const Option prefetch_option = {"prefetch", "N",
                                       .help = "Take up to N expiries ahead (default 128)"};

typedef struct Take {
    const Arguments *arguments;
    int error; /* of the first write that failed */
} Take;

/* An expiry is acknowledged only once its line has left this process. */
static void print_delivery(void *context, Consumer *consumer, Delivery *delivery,
                           const TqMessage *event) {
    Take *take = context;
    if (!take->error) {
        event_print(event, has_option(take->arguments, &json_option));
        if (fflush(stdout) != 0 || ferror(stdout)) {
            take->error = errno;
            consumer_stop(consumer, STATUS_FAILED);
        }
    }
    consumer_settle(consumer, delivery, take->error ? "tqctl take could not print it" : NULL);
}

static Status run_take(const Arguments *arguments) {
    static const ConsumerHooks hooks = {.deliver = print_delivery};
    Take take = {.arguments = arguments};
    int64_t prefetch = option_number(arguments, &prefetch_option, DEFAULT_PREFETCH);
    Status status = consumer_run(arguments, prefetch, &hooks, &take);
    if (take.error)
        fail(STATUS_FAILED, "cannot write the output: %s", strerror(take.error));
    return status;
}

const Command take_command = {
    .name = "take",
    .aliases = "watch",
    .run = run_take,
    .usage = "QUEUE",
    .summary = "Print and acknowledge each expiry of a queue",
    .details = "It consumes what it prints. To look without taking, use `tqctl list`.\n",
    .examples = "tqctl take mail\n"
                "tqctl take mail --count 1 --json\n",
    .options = OPTIONS(&count_option, &prefetch_option, &lease_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = 1,
};
