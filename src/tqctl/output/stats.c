#include "tqctl/output/stats.h"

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
    {"failed", "Expiries that were given up."},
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
