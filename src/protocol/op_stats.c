#include "protocol/ops.h"

#define PROTOCOL_VERSION 1
#define LATENESS_BUCKETS 24
#define STATS_WORK 100
#define QUEUE_WORK 3

static const char *const counter_names[COUNTER_COUNT] = {
    [COUNT_REQUESTS] = "requests",   [COUNT_REFUSED] = "refused",
    [COUNT_SCHEDULED] = "scheduled", [COUNT_RESCHEDULED] = "rescheduled",
    [COUNT_CANCELLED] = "cancelled", [COUNT_EXPIRED] = "expired",
    [COUNT_MISSED] = "missed",       [COUNT_SKIPPED] = "skipped",
    [COUNT_ACKED] = "acked",         [COUNT_RETRIED] = "retried",
    [COUNT_FAILED] = "failed",
};

static void write_memory(const Call *call) {
    const Limits *limits = engine_limits(call->engine);
    Buffer *out = call->reply;
    PUT_RAW(out, "memory", SPAN("{\"used\":"));
    json_write_integer(out, (int64_t)engine_memory(call->engine)->used);
    PUT_INTEGER(out, "limit", limits->total_memory);
    PUT_INTEGER(out, "user_used", client_budget(call->client)->used);
    PUT_INTEGER(out, "user_limit", limits->user_memory);
    buffer_append(out, SPAN("}"));
}

static void write_lateness(Buffer *out, const Lateness *lateness) {
    PUT_RAW(out, "lateness", SPAN("{\"count\":"));
    json_write_integer(out, (int64_t)lateness->count);
    PUT_INTEGER(out, "sum_us", lateness->sum);
    PUT_INTEGER(out, "p50_us", lateness_percentile(lateness, 500));
    PUT_INTEGER(out, "p90_us", lateness_percentile(lateness, 900));
    PUT_INTEGER(out, "p99_us", lateness_percentile(lateness, 990));
    PUT_INTEGER(out, "p999_us", lateness_percentile(lateness, 999));
    PUT_INTEGER(out, "max_us", lateness->max);
    PUT_RAW(out, "buckets", SPAN("["));
    uint64_t counted = 0;
    for (unsigned bits = 0; bits < LATENESS_BUCKETS; bits++) {
        uint64_t below =
            bits + 1 < LATENESS_BUCKETS ? lateness_count_below(lateness, bits) : lateness->count;
        output_integer_item(out, (int64_t)(below - counted));
        counted = below;
    }
    buffer_append(out, SPAN("]}"));
}

static void write_totals(const Call *call) {
    Buffer *out = call->reply;
    Totals totals = engine_totals(call->engine);
    PUT_STRING(out, "version", SPAN(PACKAGE_VERSION));
    PUT_INTEGER(out, "protocol", PROTOCOL_VERSION);
    PUT_INTEGER(out, "uptime_us", totals.uptime);
    PUT_INTEGER(out, "timers", totals.timers);
    PUT_INTEGER(out, "connections", totals.connections);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        output_integer_member(out, counter_names[counter],
                              (int64_t)(totals.counters[counter] & INT64_MAX));
    PUT_STRING(out, "storage",
               totals.storage.failing   ? SPAN("failing")
               : totals.storage.trouble ? SPAN("full")
                                        : SPAN("ok"));
    write_memory(call);
    write_lateness(out, totals.lateness);
    PUT_RAW_IF_SET(out, "cluster", call->cluster_status);
}

static void write_queue(const Call *call, const QueueFigures *queue) {
    Buffer *out = call->reply;
    output_item(out);
    buffer_append(out, SPAN("{\"queue\":"));
    json_write_string(out, queue->address.name);
    output_owner(out, queue->address.owner, call->client);
    PUT_INTEGER(out, "timers", queue->timers);
    for (TimerState state = 0; state < STATE_DONE; state++)
        output_integer_member(out, state_names[state], (int64_t)queue->in_state[state]);
    PUT_INTEGER(out, "failing", queue->failing);
    PUT_INTEGER(out, "subscribers", queue->subscribers);
    if (queue->oldest_ready != NEVER)
        PUT_INTEGER(out, "oldest_ready_us", queue->oldest_ready);
    if (queue->settings) {
        PUT_FLAG_IF_SET(out, "paused", queue->settings->paused);
        PUT_RAW(out, "settings", SPAN("{"));
        output_settings(out, queue->settings);
        buffer_append(out, SPAN("}"));
    }
    buffer_append(out, SPAN("}"));
}

Outcome op_stats(const Call *call) {
    OpProgress *progress = call->progress;
    bool with_idle = read_flag(call->request, F_ALL, false);
    if (!progress->report_begun) {
        progress->report_begun = true;
        *call->work -= STATS_WORK;
        write_totals(call);
        PUT_RAW(call->reply, "queues", SPAN("["));
    }
    for (QueueFigures queue; engine_next_queue(call->client, with_idle, &progress->place.scope_key,
                                               &queue, call->work) == DONE;
         *call->work -= QUEUE_WORK) {
        if (!queue.address.name.length) {
            buffer_append(call->reply, SPAN("]"));
            return DONE;
        }
        write_queue(call, &queue);
    }
    client_wake(call->client);
    return UNFINISHED;
}
