/* top: each view compares two readings of the daemon's counters. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "tqctl/commands/upcoming.h"
#include "tqctl/common/survey.h"
#include "tqctl/output/entry.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/screen.h"
#include "tqctl/output/stats.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define SHORTEST_INTERVAL (10 * MILLISECOND)
#define FIRST_VIEW_PATIENCE (100 * MILLISECOND)
#define PRINTED_VIEW_ROWS 40
/* The last run takes a request for each queue, at each update. */
#define LAST_RUNS_LIMIT 200
#define RATES_PER_LINE 4
#define BAR_WIDTH 44
/* The rows of the histogram start at 16 us, and each joins three buckets: a factor of eight. */
#define HISTOGRAM_ROWS 6
#define FIRST_ROW_LAST_BUCKET 4
#define BUCKETS_PER_ROW 3
/* The lines that are always there: summary, rates and histogram, with their spacing. */
#define FIXED_LINES (3 + 4 + 2 + HISTOGRAM_ROWS)

static const Option interval_option = {"interval", "DURATION",
                                       .help = "The time between updates (default 1s)"};

typedef struct Top {
    TqClient *client;
    Queues queues;
    Queues previous; /* empty at first, when rates are since the daemon started */
    Upcoming upcoming;
    bool as_json;
    bool interactive;
} Top;

static long long change_of(const Top *top, const char *counter) {
    return message_number(top->queues.stats, counter) -
           message_number(top->previous.stats, counter);
}

static void take_reading(Top *top) {
    queues_free(&top->previous);
    top->previous = top->queues;
    top->queues = queues_of(daemon_stats(top->client, !top->as_json));
    if (!top->as_json && top->queues.count <= LAST_RUNS_LIMIT)
        survey_last_runs(top->client, &top->queues);
    /* A connection survives a restart of the daemon, and its counters may not. */
    if (change_of(top, "uptime_us") < 0 || change_of(top, "requests") < 0)
        queues_free(&top->previous);
}

static void write_summary(FILE *out, const Top *top) {
    stats_write_daemon(out, top->queues.stats);
    fprintf(out, "  %s%s%s%s\n", style(STYLE_DIM), time_text(clock_wall()).text,
            top->interactive ? "  (q quits)" : "", style(STYLE_PLAIN));
    long long timers = message_number(top->queues.stats, "timers");
    long long clients = message_number(top->queues.stats, "connections");
    fprintf(out, "%lld timer%s, %lld client%s, memory ", timers, plural(timers), clients,
            plural(clients));
    stats_write_memory(out, top->queues.stats);
    fputs("\nqueues: ", out);
    queues_write_health(out, &top->queues);
    fputc('\n', out);
}

static void write_rates(FILE *out, const Top *top) {
    double seconds = (double)change_of(top, "uptime_us") / SECOND;
    for (size_t i = 0; stats_counters[i].name; i++) {
        const char *name = stats_counters[i].name;
        double rate = seconds > 0 ? (double)change_of(top, name) / seconds : 0;
        fprintf(out, "%s%7.*f/s %s%-*s%s", i % RATES_PER_LINE ? "" : "\n", rate > 0 && rate < 10,
                rate, style(STYLE_DIM), i % RATES_PER_LINE == RATES_PER_LINE - 1 ? 11 : 9, name,
                style(STYLE_PLAIN));
    }
    fputc('\n', out);
}

static void write_histogram(FILE *out, const TqMessage *stats) {
    long long buckets[LATENESS_BUCKETS], counts[HISTOGRAM_ROWS] = {0}, largest = 1;
    stats_read_buckets(stats, buckets);
    for (int i = 0, row = 0; i < LATENESS_BUCKETS; i++) {
        row += row < HISTOGRAM_ROWS - 1 && i > FIRST_ROW_LAST_BUCKET + row * BUCKETS_PER_ROW;
        counts[row] += buckets[i];
        largest = counts[row] > largest ? counts[row] : largest;
    }
    fprintf(out, "\n%s%-8s  %10s%s  ", style(STYLE_BOLD), "LATENESS", "EXPIRIES",
            style(STYLE_PLAIN));
    stats_write_percentiles(out, stats);
    fputc('\n', out);
    for (int row = 0; row < HISTOGRAM_ROWS; row++) {
        bool last = row == HISTOGRAM_ROWS - 1;
        Micros bound = INT64_C(1) << (FIRST_ROW_LAST_BUCKET + (row - last) * BUCKETS_PER_ROW);
        fprintf(out, "%c %-6s  %10lld  %s", last ? '>' : '<', rough_duration_text(bound).text,
                counts[row], style(STYLE_CYAN));
        for (long long i = 0; i * largest < counts[row] * BAR_WIDTH; i++)
            fputc('#', out);
        fprintf(out, "%s\n", style(STYLE_PLAIN));
    }
}

static void write_upcoming(FILE *out, const Top *top, size_t limit) {
    const Soonest *soonest = &top->upcoming.known;
    EntryView view = entry_view(&top->queues);
    Rows *rows = rows_new();
    for (size_t i = 0; i < soonest->count; i++)
        if (message_number(soonest->entries[i], "due_us") > view.now)
            entry_write_row(rows_add(rows, 0, 0), soonest->entries[i], &view);
    rows_finish(rows, limit);
    fputs(rows_count(rows) ? "\n" : "", out);
    rows_print_table(rows, ENTRY_HEADINGS, out);
    rows_free(rows);
}

/* The two tables share what room the rest leaves, with at least one row each. */
static void write_view(FILE *out, const Top *top, size_t height) {
    write_summary(out, top);
    write_rates(out, top);
    size_t room = height > FIXED_LINES + 6 ? height - FIXED_LINES : 6;
    room -= queues_write_table(out, &top->queues, room / 2 - 2);
    write_upcoming(out, top, room - 2);
    write_histogram(out, top->queues.stats);
}

static void draw(const Top *top) {
    char *view = NULL;
    size_t size;
    FILE *out = must(open_memstream(&view, &size));
    write_view(out, top, terminal_rows(STDOUT_FILENO));
    fclose(out);
    screen_draw(must(view));
    free(view);
}

/* Says whether to go on. */
static bool show_until(Top *top, Micros deadline) {
    Micros patience = clock_elapsed() + FIRST_VIEW_PATIENCE;
    while (clock_elapsed() < patience && upcoming_step(&top->upcoming, top->client))
        continue;
    draw(top);
    do {
        bool walked = upcoming_step(&top->upcoming, top->client);
        ScreenEvent event = screen_wait(walked ? 0 : deadline);
        if (event == SCREEN_QUIT)
            return false;
        if (event == SCREEN_REDRAW)
            draw(top);
    } while (clock_elapsed() < deadline);
    return true;
}

static void print_view(Top *top) {
    if (top->as_json) {
        text_print_json(message_json(top->queues.stats, NULL));
    } else {
        while (upcoming_step(&top->upcoming, top->client))
            continue;
        fputs(top->previous.stats ? "\n" : "", stdout);
        write_view(stdout, top, PRINTED_VIEW_ROWS);
    }
    output_flush();
}

static Status run_top(const Arguments *arguments) {
    Top top = {.as_json = has_option(arguments, &json_option)};
    top.interactive = !top.as_json && terminal_is_capable(STDOUT_FILENO);
    int64_t views = option_number(arguments, &count_option, top.interactive ? INT64_MAX : 1);
    Micros interval = option_duration(arguments, &interval_option, SECOND);
    if (interval < SHORTEST_INTERVAL)
        fail(STATUS_USAGE, "--interval must be at least 10ms");

    top.client = daemon_connect(arguments);
    if (top.interactive)
        screen_open();
    for (bool going = true; going && views > 0; views--) {
        Micros deadline = clock_elapsed() + interval;
        take_reading(&top);
        upcoming_refresh(&top.upcoming);
        if (top.interactive) {
            going = show_until(&top, deadline);
        } else {
            print_view(&top);
            poll(NULL, 0, views > 1 ? clock_timeout_until(deadline) : 0);
        }
    }
    if (top.interactive)
        screen_close();
    upcoming_free(&top.upcoming);
    queues_free(&top.queues);
    queues_free(&top.previous);
    tq_close(top.client);
    return STATUS_OK;
}

const Command top_command = {
    .name = "top",
    .run = run_top,
    .usage = "",
    .summary = "Watch rates, queues and lateness live",
    .details = "Press q to leave. Without a terminal it prints one view, or --count of them.\n",
    .examples = "tqctl top\n"
                "tqctl top --interval 5s --count 2 > top.txt\n",
    .options = OPTIONS(&interval_option, &count_option),
};
