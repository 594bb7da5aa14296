#include "tqctl/commands.h"

#include <strings.h>

#include "base/suggest.h"
#include "tqctl/text.h"

#define OWNER (WITH(GROUP) | WITH(UID))
#define FILTERS (WITH(NAME) | WITH(ID) | WITH(PREFIX) | WITH(STATE) | WITH(FAILED) | WITH(ALL))
#define FIRST_EXPIRY (WITH(AFTER) | WITH(AT) | WITH(TZ))
#define IF_EXISTS (WITH(KEEP) | WITH(IF_EXISTS))
#define PAYLOAD (WITH(DATA) | WITH(DATA_JSON) | WITH(DATA_FILE) | WITH(DATA_JSON_FILE))

const Command commands[] = {
    {
        .name = "schedule",
        .aliases = "add",
        .run = run_schedule,
        .usage = "QUEUE [NAME...] OPTION...",
        .summary = "Set a timer in a queue",
        .details =
            "Give --after, --at, --every or --cron. The timer is on disk when this returns,\n"
            "and its expiry waits for `tqctl work` or another subscriber. Scheduling a\n"
            "name again replaces its timer. Several names make one timer each.\n",
        .examples = "tqctl schedule mail --after 15min --data 'remind Ada'\n"
                    "tqctl schedule mail --at 'tomorrow 9:00' --data-json '{\"to\":7}'\n"
                    "tqctl schedule jobs --name backup --cron '30 2 * * *' --tz Europe/Berlin\n",
        .options = FIRST_EXPIRY | WITH(EVERY) | WITH(CRON) | WITH(UNTIL) | WITH(COUNT) |
                   WITH(NAME) | WITH(NAMES) | IF_EXISTS | PAYLOAD | WITH(SLACK) | WITH(JITTER) |
                   WITH(MAX_LATE) | WITH(MAX_ATTEMPTS) | WITH(DURABLE) | WITH(NO_DURABLE) | OWNER,
        .operand = OPERAND_QUEUE,
        .least_operands = 1,
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "cancel",
        .aliases = "rm",
        .run = run_cancel,
        .usage = "QUEUE [NAME...]",
        .summary = "End timers",
        .details = "Say which by name or with the options. A timer that is gone is no error.\n",
        .examples = "tqctl cancel jobs backup\n"
                    "tqctl cancel sessions --prefix user:7:\n"
                    "tqctl cancel mail --failed\n",
        .options = FILTERS | WITH(NAMES) | OWNER,
        .operand = OPERAND_QUEUE,
        .least_operands = 1,
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "reschedule",
        .run = run_reschedule,
        .usage = "QUEUE [NAME...] OPTION...",
        .summary = "Move the next expiry of timers",
        .details = "Give --after or --at. A timer keeps its id, payload and options, and a failed\n"
                   "one starts its attempts anew.\n",
        .examples = "tqctl reschedule jobs backup --at 14:30\n"
                    "tqctl reschedule mail --failed --after 0\n",
        .options = FIRST_EXPIRY | FILTERS | WITH(NAMES) | OWNER,
        .operand = OPERAND_QUEUE,
        .least_operands = 1,
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "list",
        .aliases = "ls list-timers",
        .run = run_list,
        .usage = "[QUEUE]",
        .summary = "List timers, soonest first",
        .details = "Without a queue, it lists all the timers that you may see.\n",
        .examples = "tqctl list\n"
                    "tqctl list mail --failed --json\n",
        .options = FILTERS | WITH(LIMIT) | OWNER,
        .operand = OPERAND_QUEUE,
        .most_operands = 1,
    },
    {
        .name = "show",
        .run = run_show,
        .usage = "[QUEUE] [NAME|ID...]",
        .summary = "Show all that is known of a timer",
        .details = "A single word is tried as a queue, then as a name, then as an id.\n",
        .examples = "tqctl show jobs backup\n"
                    "tqctl show --id 7 --json\n",
        .options = FILTERS | OWNER,
        .operand = OPERAND_QUEUE,
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "watch",
        .run = run_watch,
        .usage = "QUEUE",
        .summary = "Print and acknowledge each expiry of a queue",
        .details = "It consumes what it prints. To look without taking, use `tqctl list`.\n",
        .examples = "tqctl watch mail\n"
                    "tqctl watch mail --count 1 --json\n",
        .options = WITH(COUNT) | WITH(PREFETCH) | WITH(LEASE) | OWNER,
        .operand = OPERAND_QUEUE,
        .least_operands = 1,
        .most_operands = 1,
    },
    {
        .name = "work",
        .run = run_work,
        .usage = "QUEUE -- COMMAND...",
        .summary = "Run a command for each expiry of a queue",
        .details =
            "The command runs without a shell. It gets the payload on standard input, and\n"
            "TQ_ID, TQ_NAME, TQ_QUEUE, TQ_DUE_US, TQ_FIRED_US, TQ_ATTEMPT, TQ_MISSED and\n"
            "TQ_LAST in its environment. Exit status 0 acknowledges; anything else retries\n"
            "later. --count counts failed deliveries too. On SIGTERM, running jobs finish.\n",
        .examples = "tqctl work mail --jobs 4 -- ./send-mail\n"
                    "tqctl work alerts -- sh -c 'logger \"$TQ_NAME is silent\"'\n",
        .options = WITH(COUNT) | WITH(JOBS) | WITH(LEASE) | OWNER,
        .operand = OPERAND_QUEUE,
        .least_operands = 2,
        .most_operands = ANY_NUMBER,
        .runs_program = true,
    },
    {
        .name = "sleep",
        .run = run_sleep,
        .usage = "DURATION | --until TIME",
        .summary = "Wait for a while, or until a time",
        .details = "Time that the machine spends suspended counts.\n",
        .examples = "tqctl sleep 1h30m\n"
                    "tqctl sleep --until 'tomorrow 9:00'\n",
        .options = WITH(UNTIL) | WITH(TZ),
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "tick",
        .run = run_tick,
        .usage = "PERIOD",
        .summary = "Print a line each period, without drift",
        .details = "If the reader falls behind, one line stands for the ticks that it missed.\n",
        .examples = "tqctl tick 250ms --count 4\n"
                    "tqctl tick 1min | while read -r _; do df /; done\n",
        .options = WITH(COUNT),
        .least_operands = 1,
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "next",
        .run = run_next,
        .usage = "CRON",
        .summary = "Show the coming times of a calendar schedule",
        .details = "It shows five unless you give --count, and needs no daemon. CRON is as in\n"
                   "crontab(5): minute, hour, day of month, month and day of week. With six\n"
                   "fields, the first is the second.\n",
        .examples = "tqctl next '0 9 * * mon-fri'\n"
                    "tqctl next '30 2 * * *' --tz Europe/Berlin --from 2027-03-27 --count 3\n",
        .options = WITH(TZ) | WITH(FROM) | WITH(COUNT),
        .least_operands = 1,
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "export",
        .run = run_export,
        .usage = "[QUEUE]",
        .summary = "Write queue timers as JSON lines",
        .details =
            "Without a queue, it writes all that you may see: for root, those of every user.\n",
        .examples = "tqctl export > timers.jsonl\n"
                    "tqctl export mail | ssh other-host tqctl import\n",
        .options = FILTERS | OWNER,
        .operand = OPERAND_QUEUE,
        .most_operands = 1,
    },
    {
        .name = "import",
        .run = run_import,
        .usage = "[FILE]",
        .summary = "Restore exported timers",
        .details = "It reads standard input without a file. Every line is checked before any is\n"
                   "imported. Timers that are there already are not doubled. --group and --uid\n"
                   "apply to the lines that name no owner.\n",
        .examples = "tqctl import timers.jsonl\n"
                    "tqctl import --dry-run < timers.jsonl\n",
        .options = IF_EXISTS | WITH(DRY_RUN) | OWNER,
        .operand = OPERAND_FILE,
        .most_operands = 1,
    },
    {
        .name = "stats",
        .aliases = "status",
        .run = run_stats,
        .usage = "",
        .summary = "Show counters, lateness and queue depths",
        .details = "Counters are for the whole daemon; the queues are those that you may see.\n",
        .examples = "tqctl stats\n"
                    "tqctl stats --prometheus > tqd.prom\n",
        .options = WITH(PROMETHEUS),
    },
    {
        .name = "top",
        .run = run_top,
        .usage = "",
        .summary = "Watch rates, queues and lateness live",
        .details = "Press q to leave. Without a terminal it prints one view, or --count of them.\n",
        .examples = "tqctl top\n"
                    "tqctl top --interval 5s --count 2 > top.txt\n",
        .options = WITH(INTERVAL) | WITH(COUNT),
    },
    {
        .name = "raw",
        .run = run_raw,
        .usage = "[REQUEST...]",
        .summary = "Exchange JSON lines with the daemon",
        .details = "It sends the requests, or else standard input, and prints replies and events\n"
                   "until the daemon has no more to send. See tqd-protocol(7).\n",
        .examples = "tqctl raw '{\"op\":\"ping\"}'\n"
                    "echo '{\"op\":\"schedule\",\"after\":\"250ms\"}' | tqctl raw\n",
        .most_operands = ANY_NUMBER,
    },
    {
        .name = "completion",
        .run = run_completion,
        .usage = "bash|zsh|queues",
        .summary = "Print a completion script for a shell",
        .details = "Both scripts are installed with tqctl. They ask for `queues`, one a line.\n",
        .examples = "source <(tqctl completion bash)\n",
        .least_operands = 1,
        .most_operands = 1,
    },
    {
        .name = "help",
        .run = run_help,
        .usage = "[COMMAND]",
        .summary = "Show options and examples",
        .details = "The manual is tqctl(1).\n",
        .examples = "tqctl help schedule\n",
        .operand = OPERAND_COMMAND,
        .most_operands = 1,
    },
    {0},
};

const Command *command_find(const char *name) {
    Suggestion suggestion = {.typed = span_of(name)};
    for (const Command *command = commands; command->name; command++) {
        if (strcasecmp(command->name, name) == 0 || words_contain(command->aliases, span_of(name)))
            return command;
        suggestion_offer(&suggestion, command->name);
    }
    if (suggestion.best)
        fail(STATUS_USAGE, "unknown command \"%s\"; did you mean \"%s\"?", name, suggestion.best);
    fail(STATUS_USAGE, "unknown command \"%s\"; `tqctl --help` lists the commands", name);
}
