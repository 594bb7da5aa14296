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
    if (tq_message_get(queue, "gid"))
        printf(",gid=\"%lld\"", message_number(queue, "gid"));
    else
        printf(",uid=\"%lld\"", (long long)tq_message_get_integer(queue, "uid", geteuid()));
}

static void print_queues(const TqMessage *stats) {
    static const char *const states[] = {STATS_STATES};
    const TqMessage *first = tq_message_first(stats, "queues");
    print_header("queue_timers", "gauge", "Timers in a queue, by state.");
    for (const TqMessage *queue = first; queue; queue = tq_message_next(queue)) {
        for (const char *const *state = states; state < END_OF(states); state++) {
            print_queue_labels("queue_timers", queue);
            printf(",state=\"%s\"} %lld\n", *state, message_number(queue, *state));
        }
    }
    print_header("queue_subscribers", "gauge", "Subscribers of a queue.");
    for (const TqMessage *queue = first; queue; queue = tq_message_next(queue)) {
        print_queue_labels("queue_subscribers", queue);
        printf("} %lld\n", message_number(queue, "subscribers"));
    }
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

void stats_print_prometheus(const TqMessage *stats) {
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
    print_queues(stats);
    if (tq_message_get(stats, "cluster"))
        print_cluster(tq_message_get(stats, "cluster"));
}
