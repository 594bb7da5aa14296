/* The text format of Prometheus, with its conventions: base units, and "_total" for counters. */
#include <unistd.h>

#include "base/micros.h"
#include "tqctl/output/stats.h"
#include "tqctl/output/text.h"

static void print_header(const char *name, const char *type, const char *meaning) {
    printf("# HELP tqd_%s %s\n# TYPE tqd_%s %s\n", name, meaning, name, type);
}

static void print_metric(const char *name, const char *type, const char *meaning, long long value) {
    print_header(name, type, meaning);
    printf("tqd_%s %lld\n", name, value);
}

static double seconds(long long micros) {
    return (double)micros / SECOND;
}

/* A queue's name has no control characters, so only these two need an escape. */
static void print_label_value(Span text) {
    bool terminal = isatty(STDOUT_FILENO);
    putchar('"');
    while (text.length > 0) {
        Span plain = {text.bytes, strcspn(text.bytes, "\\\"")};
        if (terminal)
            text_print(stdout, plain);
        else
            fwrite(plain.bytes, 1, plain.length, stdout);
        if (plain.length < text.length)
            printf("\\%c", text.bytes[plain.length++]);
        text = (Span){text.bytes + plain.length, text.length - plain.length};
    }
    putchar('"');
}

/* Leaves the braces open. The owner is part of a queue's identity. */
static void print_queue_labels(const char *name, const TqMessage *queue) {
    printf("tqd_%s{queue=", name);
    print_label_value(message_text(queue, "queue"));
    Owner owner = owner_of(queue);
    printf(",%s=\"%lld\"", owner.is_group ? "gid" : "uid", (long long)owner.number);
}

static double read_subscribers(const TqMessage *queue) {
    return (double)message_number(queue, "subscribers");
}

static double read_paused(const TqMessage *queue) {
    return tq_message_get_bool(queue, "paused");
}

static double read_failing(const TqMessage *queue) {
    return (double)message_number(queue, "failing");
}

static double read_overdue(const TqMessage *queue) {
    return queue_lacks_worker(queue) ? (double)message_number(queue, "ready") : 0;
}

static double read_oldest_ready(const TqMessage *queue) {
    return seconds(message_number(queue, "oldest_ready_us"));
}

static const struct QueueGauge {
    const char *name;
    const char *meaning;
    double (*read)(const TqMessage *queue);
} queue_gauges[] = {
    {"queue_subscribers", "Subscribers of a queue.", read_subscribers},
    {"queue_paused", "1 while a queue is paused.", read_paused},
    {"queue_failing", "Repeating timers whose latest expiry failed.", read_failing},
    {"queue_overdue", "Ready timers of a queue that is not paused and has no subscriber.",
     read_overdue},
    {"queue_oldest_ready_seconds", "The longest wait of a ready timer; 0 if there is none.",
     read_oldest_ready},
};

static void print_last_runs(const Queues *queues) {
    static const char name[] = "queue_last_run_timestamp_seconds";
    print_header(name, "gauge", "When the latest run in a queue's history ended, and how.");
    for (size_t i = 0; i < queues->count; i++) {
        const TqMessage *run = queues->items[i].last_run;
        if (!run)
            continue;
        print_queue_labels(name, queues->items[i].figures);
        fputs(",outcome=", stdout);
        print_label_value(message_text(run, "outcome"));
        printf("} %.6f\n", seconds(message_number(run, "ended_us")));
    }
}

static void print_queues(const Queues *queues) {
    static const char *const states[] = {QUEUE_STATES};
    print_header("queue_timers", "gauge", "Timers in a queue, by state.");
    for (size_t i = 0; i < queues->count; i++) {
        for (const char *const *state = states; state < END_OF(states); state++) {
            print_queue_labels("queue_timers", queues->items[i].figures);
            printf(",state=\"%s\"} %lld\n", *state,
                   message_number(queues->items[i].figures, *state));
        }
    }
    for (const struct QueueGauge *gauge = queue_gauges; gauge < END_OF(queue_gauges); gauge++) {
        print_header(gauge->name, "gauge", gauge->meaning);
        for (size_t i = 0; i < queues->count; i++) {
            print_queue_labels(gauge->name, queues->items[i].figures);
            printf("} %.15g\n", gauge->read(queues->items[i].figures));
        }
    }
    print_last_runs(queues);
}

static void print_lateness(const TqMessage *stats) {
    long long buckets[LATENESS_BUCKETS], total = 0;
    stats_read_buckets(stats, buckets);
    print_header("lateness_seconds", "histogram", "Time from a deadline to its expiry.");
    for (int i = 0; i < LATENESS_BUCKETS - 1; i++) {
        total += buckets[i];
        printf("tqd_lateness_seconds_bucket{le=\"%.6f\"} %lld\n", seconds(1LL << i), total);
    }
    total += buckets[LATENESS_BUCKETS - 1];
    printf("tqd_lateness_seconds_bucket{le=\"+Inf\"} %lld\n", total);
    printf("tqd_lateness_seconds_sum %.6f\n",
           seconds(message_number(tq_message_get(stats, "lateness"), "sum_us")));
    printf("tqd_lateness_seconds_count %lld\n", total);
}

static void print_hosts(const TqMessage *first) {
    static const char *const states[] = {"leader", "follower", "waiting", "cut_off", "lost"};
    print_header("cluster_hosts", "gauge", "Hosts of the cluster, by state.");
    for (const char *const *state = states; state < END_OF(states); state++) {
        int count = 0;
        for (const TqMessage *host = first; host; host = tq_message_next(host))
            count += span_equal(message_text(host, "state"), span_of(*state));
        printf("tqd_cluster_hosts{state=\"%s\"} %d\n", *state, count);
    }
    print_header("cluster_clock_skew_seconds", "gauge", "A host's clock minus the database's.");
    for (const TqMessage *host = first; host; host = tq_message_next(host)) {
        printf("tqd_cluster_clock_skew_seconds{host=");
        print_label_value(message_text(host, "name"));
        printf(",address=");
        print_label_value(message_text(host, "address"));
        printf("} %.6f\n", seconds(message_number(host, "skew_us")));
    }
}

static void print_cluster(const TqMessage *cluster) {
    print_header("cluster_leader", "gauge", "The host that leads.");
    printf("tqd_cluster_leader{address=");
    print_label_value(message_text(cluster, "leader"));
    printf("} 1\n");
    print_hosts(tq_message_first(cluster, "hosts"));
    print_header("cluster_replication", "gauge", "How commits reach a standby of the database.");
    printf("tqd_cluster_replication{mode=");
    print_label_value(message_text(cluster, "replication"));
    printf("} 1\n");
    print_metric("cluster_standbys", "gauge", "Standbys that are connected to the database.",
                 message_number(cluster, "standbys"));
    print_metric("cluster_inbox_waiting", "gauge", "Requests from SQL that wait for the leader.",
                 message_number(cluster, "inbox_waiting"));
    print_metric("cluster_inbox_refused", "gauge", "Requests from SQL that it has refused.",
                 message_number(cluster, "inbox_refused"));
}

void stats_print_prometheus(const Queues *queues) {
    const TqMessage *stats = queues->stats;
    print_header("build_info", "gauge", "The version of the daemon.");
    printf("tqd_build_info{version=");
    print_label_value(message_text(stats, "version"));
    printf(",protocol=\"%lld\"} 1\n", message_number(stats, "protocol"));
    print_header("uptime_seconds", "gauge", "Time since the daemon started.");
    printf("tqd_uptime_seconds %.6f\n", seconds(message_number(stats, "uptime_us")));

    const TqMessage *memory = tq_message_get(stats, "memory");
    print_metric("timers", "gauge", "Live timers.", message_number(stats, "timers"));
    print_metric("connections", "gauge", "Open connections.", message_number(stats, "connections"));
    print_metric("storage_ok", "gauge", "1 unless the disk is full or failing.",
                 span_equal(message_text(stats, "storage"), SPAN("ok")));
    print_metric("memory_used_bytes", "gauge", "Memory charged to all users.",
                 message_number(memory, "used"));
    print_metric("memory_limit_bytes", "gauge", "The limit on memory for all users.",
                 message_number(memory, "limit"));
    for (const Counter *counter = stats_counters; counter->name; counter++) {
        char name[64];
        snprintf(name, sizeof name, "%s_total", counter->name);
        print_metric(name, "counter", counter->meaning, message_number(stats, counter->name));
    }
    print_lateness(stats);
    print_queues(queues);
    if (tq_message_get(stats, "cluster"))
        print_cluster(tq_message_get(stats, "cluster"));
}
