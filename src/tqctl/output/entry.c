#include "tqctl/output/entry.h"

#include "tqctl/output/details.h"
#include "tqctl/output/report.h"
#include "tqctl/output/run.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"
#include "tqctl/worker/stored.h"

#define CELL_LIMIT 40
/* 2199-01-01, where `tqctl crontab` puts the timers that no clock is to fire. */
#define PARKED_SINCE (INT64_C(7226582400) * SECOND)
#define PROBLEMS_SIZE 256

static const Detail details[] = {
    {"name", "Name", DETAIL_PLAIN},
    {"id", "Id", DETAIL_PLAIN},
    {"queue", "Queue", DETAIL_PLAIN},
    {"uid", "User id", DETAIL_PLAIN},
    {"gid", "Group id", DETAIL_PLAIN},
    {"creator", "Creator", DETAIL_PLAIN},
    {"state", "State", DETAIL_PLAIN},
    {"due_us", "Due", DETAIL_TIME},
    {"owed_us", "Expired", DETAIL_TIME},
    {"started_us", "Started", DETAIL_TIME},
    {"next_us", "Next", DETAIL_TIME},
    {"clock", "Clock", DETAIL_PLAIN},
    {"every_us", "Every", DETAIL_DURATION},
    {"cron", "Cron", DETAIL_PLAIN},
    {"tz", "Zone", DETAIL_PLAIN},
    {"count", "Times to go", DETAIL_PLAIN},
    {"until_us", "Until", DETAIL_TIME},
    {"slack_us", "Slack", DETAIL_DURATION},
    {"jitter_us", "Jitter", DETAIL_DURATION},
    {"jitter_offset_us", "Jitter offset", DETAIL_DURATION},
    {"max_late_us", "Max late", DETAIL_DURATION},
    {"unique_us", "Unique for", DETAIL_DURATION},
    {"durable", "Durable", DETAIL_PLAIN},
    {"attempts", "Attempts", DETAIL_PLAIN},
    {"max_attempts", "Max attempts", DETAIL_PLAIN},
    {"missed", "Missed", DETAIL_PLAIN},
    {"last", "Last expiry", DETAIL_PLAIN},
    {"replaced", "Replaced", DETAIL_PLAIN},
    {"last_run_us", "Last run", DETAIL_TIME},
    {"last_outcome", "Last outcome", DETAIL_PLAIN},
    {"reason", "Reason", DETAIL_PLAIN},
    {"data", "Data", DETAIL_PLAIN},
    {0},
};

static void write_state(FILE *out, const TqMessage *entry) {
    Span state = message_text(entry, "state");
    Style colour = span_equal(state, SPAN("failed"))   ? STYLE_RED
                   : span_equal(state, SPAN("leased")) ? STYLE_GREEN
                   : span_equal(state, SPAN("ready"))  ? STYLE_YELLOW
                                                       : STYLE_PLAIN;
    text_print_styled(out, colour, state);
}

static bool is_parked(const TqMessage *entry) {
    return message_number(entry, "due_us") >= PARKED_SINCE &&
           words_contain(STORED_QUEUE " crontabs", message_text(entry, "queue"));
}

static bool runs_at_boot(const TqMessage *entry) {
    TqMessage *command = stored_command_read(entry);
    bool at_boot = tq_message_get_bool(command, "reboot");
    tq_message_free(command);
    return at_boot;
}

/* A calendar schedule is written as --cron takes it. */
static void write_repetition(FILE *out, const TqMessage *entry) {
    Micros period = message_number(entry, "every_us");
    if (period) {
        if (runs_at_boot(entry))
            fputs("at boot", out);
        else
            fprintf(out, "every %s", duration_text(period).text);
        return;
    }
    Span cron = message_text(entry, "cron"), zone = message_text(entry, "tz");
    if (zone.length && !memchr(cron.bytes, '=', cron.length)) {
        fputs("CRON_TZ=", out);
        text_print(out, zone);
        fputc(' ', out);
    }
    text_print(out, cron);
}

/* Says whether there was any. */
static bool write_problems(FILE *out, const TqMessage *entry, const EntryView *view) {
    Span state = message_text(entry, "state");
    bool is_ready = span_equal(state, SPAN("ready"));
    const TqMessage *queue = is_ready || view->any_paused ? queues_find(view->queues, entry) : NULL;
    long long failing = message_number(entry, "failing");
    Series series = {.out = out, .style = STYLE_RED};
    if (failing)
        series_add(&series, "failing (%lld in a row)", failing);
    if (tq_message_get_bool(queue, "paused"))
        series_add(&series, "queue paused");
    if (is_ready && queue_lacks_worker(queue))
        series_add(&series, "overdue with no worker");
    if (span_equal(state, SPAN("leased")) &&
        tq_message_get_integer(entry, "next_us", NEVER) < view->now)
        series_add(&series, "overrunning its next expiry");
    return series.count > 0;
}

EntryView entry_view(const Queues *queues) {
    EntryView view = {queues, .now = clock_wall()};
    for (size_t i = 0; i < queues->count; i++)
        view.any_paused |= tq_message_get_bool(queues->items[i].figures, "paused");
    return view;
}

void entry_write_row(FILE *row, const TqMessage *entry, const EntryView *view) {
    Micros due = message_number(entry, "due_us");
    if (is_parked(entry))
        fputs("\t\t", row);
    else
        fprintf(row, "%s\t%s\t", time_text(due).text, relative_text(due, view->now).text);
    text_print(row, message_text(entry, "queue"));
    fputc('\t', row);
    owner_write(row, owner_of(entry));
    fputc('\t', row);
    text_print(row, message_text(entry, "name"));
    fputc('\t', row);
    text_print(row, message_json(entry, "id"));
    fputc('\t', row);
    write_state(row, entry);
    fputc('\t', row);
    write_repetition(row, entry);
    fputc('\t', row);
    run_write_summary(row, message_text(entry, "last_outcome"),
                      message_number(entry, "last_run_us"), view->now);
    fputc('\t', row);
    if (message_number(entry, "attempts"))
        text_print(row, message_json(entry, "attempts"));
    fputc('\t', row);
    write_problems(row, entry, view);
    fputc('\t', row);
    text_print_short(row, message_text(entry, "reason"), 2 * CELL_LIMIT);
    fputc('\t', row);
    if (!stored_command_write(row, entry))
        text_print_short(row, message_payload(entry), CELL_LIMIT);
}

static void write_problem_line(FILE *out, const TqMessage *entry, const EntryView *view) {
    char text[PROBLEMS_SIZE] = "";
    FILE *problems = must(fmemopen(text, sizeof text, "w"));
    bool any = write_problems(problems, entry, view);
    fclose(problems);
    if (any) {
        details_write_label(out, "Problem");
        fprintf(out, "%s\n", text);
    }
}

void entry_write_details(FILE *out, const TqMessage *entry, const EntryView *view) {
    details_write(out, details, entry, view->now);
    TqMessage *command = stored_command_read(entry);
    if (command) {
        details_write_label(out, "Command");
        stored_command_write(out, entry);
        fputc('\n', out);
    }
    tq_message_free(command);
    write_problem_line(out, entry, view);
}
