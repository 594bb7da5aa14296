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

static void write_counters(Buffer *out, const Engine *engine) {
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        buffer_append(out, SPAN(","));
        json_write_string(out, span_of(counter_names[counter]));
        buffer_append(out, SPAN(":"));
        json_write_integer(out, (int64_t)(engine->counters[counter] & INT64_MAX));
    }
}

static void write_memory(Buffer *out, const Engine *engine, const Account *account) {
    PUT_RAW(out, "memory", SPAN("{\"used\":"));
    json_write_integer(out, (int64_t)engine->memory.used);
    PUT_INTEGER(out, "limit", engine->limits.total_memory);
    PUT_INTEGER(out, "user_used", account->memory.used);
    PUT_INTEGER(out, "user_limit", engine->limits.user_memory);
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

static void write_totals(Buffer *out, const Engine *engine, const Account *account) {
    const Storage *storage = &engine->journal.storage;
    PUT_STRING(out, "version", SPAN(PACKAGE_VERSION));
    PUT_INTEGER(out, "protocol", PROTOCOL_VERSION);
    PUT_INTEGER(out, "uptime_us", engine_now(engine)->on[ELAPSED] - engine->started);
    PUT_INTEGER(out, "timers", engine_live_timers(engine));
    PUT_INTEGER(out, "connections", engine->connection_count);
    write_counters(out, engine);
    PUT_STRING(out, "storage",
               storage->failing   ? SPAN("failing")
               : storage->trouble ? SPAN("full")
                                  : SPAN("ok"));
    write_memory(out, engine, account);
    write_lateness(out, &engine->lateness);
}

static void write_queue(Buffer *out, const Queue *queue) {
    QueueAddress address = queue_address(queue);
    const size_t *depth = queue->depth;
    output_item(out);
    buffer_append(out, SPAN("{\"queue\":"));
    json_write_string(out, address.name);
    output_owner(out, address.owner, (uid_t)-1);
    PUT_INTEGER(out, "timers", queue->scope.ids.count);
    PUT_INTEGER(out, "pending",
                queue->scope.ids.count - depth[READY] - depth[LEASED] - depth[FAILED]);
    PUT_INTEGER(out, "ready", depth[READY]);
    PUT_INTEGER(out, "leased", depth[LEASED]);
    PUT_INTEGER(out, "failed", depth[FAILED]);
    PUT_INTEGER(out, "subscribers", queue->subscriber_count);
    buffer_append(out, SPAN("}"));
}

Outcome op_stats(const Call *call) {
    OpProgress *progress = call->progress;
    if (!progress->report_begun) {
        progress->report_begun = true;
        *call->work -= STATS_WORK;
        write_totals(call->reply, call->engine, call->client->scope.account);
        PUT_RAW(call->reply, "queues", SPAN("["));
    }
    const Queue *queue;
    for (; listing_next_queue(call->client, &progress->place.scope_key, &queue, call->work) == DONE;
         *call->work -= QUEUE_WORK) {
        if (!queue) {
            buffer_append(call->reply, SPAN("]"));
            return DONE;
        }
        write_queue(call->reply, queue);
    }
    scope_wake(&call->client->scope);
    return UNFINISHED;
}
