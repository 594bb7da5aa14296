#include "tqctl/commands/follow.h"
#include "tqctl/common/survey.h"

static void on_observing(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    const Arguments *arguments = ((Follower *)context)->arguments;
    if (message_is_connection_lost(reply))
        return;
    daemon_check_reply(reply);
    if (!has_option(arguments, &quiet_option))
        notice("watching \"%s\" from now on; to consume its jobs, use `tqctl take`",
               arguments->operands[0]);
}

static void observe(Follower *follower) {
    tq_send(follower->client, follower->context, on_observing, follower);
}

static Status run_watch(const Arguments *arguments) {
    static const FollowerHooks hooks = {.on_connect = observe};
    TqRequest *request = request_for_queue("observe", arguments->operands[0], arguments);
    survey_hint_alone(arguments->operands[0], arguments);
    Status status = follower_run(&(Follower){arguments, &hooks, .context = request});
    tq_request_free(request);
    return status;
}

const Command watch_command = {
    .name = "watch",
    .run = run_watch,
    .usage = "QUEUE",
    .summary = "Print what happens in a queue, taking nothing",
    .details = "It prints each expiry, offer and outcome from now on. If its reader falls\n"
               "behind, it loses events and says how many. To consume, use `tqctl take`.\n",
    .examples = "tqctl watch mail\n"
                "tqctl watch mail --json | jq 'select(.what == \"failed\")'\n",
    .options = OPTIONS(&count_option, OWNER_OPTIONS),
    .operand = OPERAND_QUEUE,
    .least_operands = 1,
    .most_operands = 1,
};
