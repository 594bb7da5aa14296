/* completion: the scripts, and the words that they ask for. */
#include "tqctl/commands/completion_scripts.h"
#include "tqctl/common/selection.h"
#include "tqctl/output/text.h"

/* More would keep the shell waiting, and help nobody. */
#define NAMES_LIMIT 1000

static void print_queues(const Arguments *arguments) {
    TqClient *client = daemon_connect(arguments);
    TqMessage *stats = daemon_stats(client, true);
    for (const TqMessage *queue = tq_message_first(stats, "queues"); queue;
         queue = tq_message_next(queue)) {
        text_print(stdout, message_text(queue, "queue"));
        putchar('\n');
    }
    tq_message_free(stats);
    tq_close(client);
}

static int print_name(const TqMessage *entry, void *printed) {
    Span name = message_text(entry, "name");
    if (name.length == 0 || tq_message_get_bool(entry, "replaced") ||
        !tq_message_get(entry, "queue"))
        return 0;
    text_print(stdout, name);
    putchar('\n');
    return ++*(size_t *)printed == NAMES_LIMIT;
}

static void print_names(const Arguments *arguments) {
    const char *queue = arguments->operands[1], *prefix = option_text(arguments, &prefix_option);
    Selection selection = {.prefix = prefix && *prefix ? prefix : NULL};
    TqClient *client = daemon_connect(arguments);
    selection_walk(&selection, client, queue, arguments, false, print_name, &(size_t){0});
    tq_close(client);
}

static Status run_completion(const Arguments *arguments) {
    const char *what = arguments->operands[0];
    if (strcmp(what, "bash") == 0)
        completion_print_bash();
    else if (strcmp(what, "zsh") == 0)
        completion_print_zsh();
    else if (strcmp(what, "queues") == 0)
        print_queues(arguments);
    else if (strcmp(what, "names") == 0)
        print_names(arguments);
    else
        fail(STATUS_USAGE, "there is no completion for \"%s\", only for bash and zsh", what);
    return STATUS_OK;
}

const Command completion_command = {
    .name = "completion",
    .run = run_completion,
    .usage = "bash|zsh|queues|names [QUEUE]",
    .summary = "Print a completion script for a shell",
    .details = "Both scripts are installed with tqctl. They ask for `queues` and `names`.\n",
    .examples = "source <(tqctl completion bash)\n",
    .options = OPTIONS(&prefix_option, OWNER_OPTIONS),
    .least_operands = 1,
    .most_operands = 2,
};
