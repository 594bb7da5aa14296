#include "tqctl/output/stats.h"

#include "tqctl/output/entry.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

const Counter stats_counters[] = {
    {"requests", "Requests received."},
    {"refused", "Requests answered with an error."},
    {"scheduled", "Timers scheduled."},
    {"rescheduled", "Timers rescheduled."},
    {"cancelled", "Timers cancelled."},
    {"expired", "Expiries sent to clients."},
    {"missed", "Expiries folded into a later one."},
    {"skipped", "Expiries skipped for being later than max_late."},
    {"acked", "Deliveries acknowledged."},
    {"retried", "Deliveries handed back to be retried."},
    {"failed", "Timers that ran out of attempts."},
    {0},
};

void stats_read_buckets(const TqMessage *stats, long long buckets[LATENESS_BUCKETS]) {
    const TqMessage *bucket = tq_message_first(tq_message_get(stats, "lateness"), "buckets");
    for (int i = 0; i < LATENESS_BUCKETS; i++) {
        buckets[i] = message_number(bucket, NULL);
        bucket = bucket ? tq_message_next(bucket) : NULL;
    }
}

static Phrase size_text(long long bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", size < 100, size, units[unit]);
    return phrase;
}

void stats_write_daemon(FILE *out, const TqMessage *stats) {
    Span storage = message_text(stats, "storage");
    fputs("tqd ", out);
    text_print(out, message_text(stats, "version"));
    fprintf(out, ", up %s, storage %s",
            rough_duration_text(message_number(stats, "uptime_us")).text,
            style(span_equal(storage, SPAN("ok")) ? STYLE_GREEN : STYLE_RED));
    text_print(out, storage);
    fputs(style(STYLE_PLAIN), out);
}

void stats_write_memory(FILE *out, const TqMessage *stats) {
    const TqMessage *memory = tq_message_get(stats, "memory");
    fprintf(out, "%s of %s; yours %s of %s", size_text(message_number(memory, "used")).text,
            size_text(message_number(memory, "limit")).text,
            size_text(message_number(memory, "user_used")).text,
            size_text(message_number(memory, "user_limit")).text);
}

void stats_write_percentiles(FILE *out, const TqMessage *stats) {
    const TqMessage *lateness = tq_message_get(stats, "lateness");
    if (message_number(lateness, "count") == 0) {
        fputs("nothing has expired yet", out);
        return;
    }
    fprintf(out, "p50 %s, p90 %s, p99 %s, p99.9 %s, max %s",
            rough_duration_text(message_number(lateness, "p50_us")).text,
            rough_duration_text(message_number(lateness, "p90_us")).text,
            rough_duration_text(message_number(lateness, "p99_us")).text,
            rough_duration_text(message_number(lateness, "p999_us")).text,
            rough_duration_text(message_number(lateness, "max_us")).text);
}

size_t stats_write_queues(FILE *out, const TqMessage *stats, size_t limit) {
    static const char *const counts[] = {"timers", STATS_STATES, "subscribers"};
    Rows *rows = rows_new();
    for (const TqMessage *queue = tq_message_first(stats, "queues"); queue;
         queue = tq_message_next(queue)) {
        FILE *row = rows_add(rows, -message_number(queue, "timers"), 0);
        text_print(row, message_text(queue, "queue"));
        fputc('\t', row);
        owner_write(row, queue);
        for (const char *const *count = counts; count < END_OF(counts); count++)
            fprintf(row, "\t%lld", message_number(queue, *count));
    }
    rows_finish(rows, limit);
    size_t lines = rows_count(rows) ? rows_count(rows) + 2 : 0;
    fputs(lines ? "\n" : "", out);
    rows_print_table(
        rows, "QUEUE\tOWNER\t>TIMERS\t>PENDING\t>READY\t>LEASED\t>FAILED\t>SUBSCRIBERS", out);
    rows_free(rows);
    return lines;
}
