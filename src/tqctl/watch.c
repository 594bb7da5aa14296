#include <errno.h>
#include <stdio.h>

#include "tqctl/consumer.h"
#include "tqctl/entry.h"

#define DEFAULT_PREFETCH 128

typedef struct Watch {
    const Arguments *arguments;
    int error; /* of the first write that failed */
} Watch;

/* An expiry is acknowledged only once its line has left this process. */
static void print_delivery(void *context, Consumer *consumer, Delivery *delivery,
                           const TqMessage *event) {
    Watch *watch = context;
    if (!watch->error) {
        event_print(event, watch->arguments);
        if (fflush(stdout) != 0 || ferror(stdout)) {
            watch->error = errno;
            consumer_stop(consumer, STATUS_FAILED);
        }
    }
    consumer_settle(consumer, delivery, watch->error ? "tqctl watch could not print it" : NULL);
}

Status run_watch(const Arguments *arguments) {
    static const ConsumerHooks hooks = {.deliver = print_delivery};
    Watch watch = {.arguments = arguments};
    int64_t prefetch = option_number(arguments, OPTION_PREFETCH, DEFAULT_PREFETCH);
    Status status = consumer_run(arguments, prefetch, &hooks, &watch);
    if (watch.error)
        fail(STATUS_FAILED, "cannot write the output: %s", strerror(watch.error));
    return status;
}
