#include "tqctl/output/stats.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/text.h"

static const Option prometheus_option = {"prometheus",
                                         .help = "Print metrics in the Prometheus text format"};

static void print_label(const char *label) {
    printf("%s%11s:%s ", style(STYLE_BOLD), label, style(STYLE_PLAIN));
}

static void print_number(const TqMessage *stats, const char *field) {
    print_label(field);
    printf("%lld\n", message_number(stats, field));
}

static void print_part(const TqMessage *stats, const char *label,
                       void (*write)(FILE *out, const TqMessage *stats)) {
    print_label(label);
    write(stdout, stats);
    putchar('\n');
}

static void print_for_people(const Queues *queues) {
    const TqMessage *stats = queues->stats;
    print_part(stats, "version", stats_write_daemon);
    print_label("queues");
    queues_write_health(stdout, queues);
    putchar('\n');
    print_number(stats, "protocol");
    print_number(stats, "timers");
    print_number(stats, "connections");
    print_part(stats, "memory", stats_write_memory);
    print_part(stats, "lateness", stats_write_percentiles);
    putchar('\n');
    for (const Counter *counter = stats_counters; counter->name; counter++)
        print_number(stats, counter->name);
    queues_write_table(stdout, queues, SIZE_MAX);
}

static Status run_stats(const Arguments *arguments) {
    const Option *format = option_among(arguments, OPTIONS(&json_option, &prometheus_option));
    TqClient *client = daemon_connect(arguments);
    Queues queues = queues_of(daemon_stats(client, format != &json_option));
    if (format != &json_option)
        survey_last_runs(client, &queues);
    if (format == &json_option)
        text_print_json(message_json(queues.stats, NULL));
    else if (format == &prometheus_option)
        stats_print_prometheus(&queues);
    else
        print_for_people(&queues);
    queues_free(&queues);
    tq_close(client);
    return STATUS_OK;
}

const Command stats_command = {
    .name = "stats",
    .aliases = "status",
    .run = run_stats,
    .usage = "",
    .summary = "Show what is wrong, counters and queue depths",
    .details = "Counters are for the whole daemon; the queues are those that you may see.\n",
    .examples = "tqctl stats\n"
                "tqctl stats --prometheus > tqd.prom\n",
    .options = OPTIONS(&prometheus_option),
};
