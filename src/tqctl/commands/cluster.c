/* This asks the host's agent, not the leader, so it also answers while there is none. */
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "tqctl/common/daemon.h"
#include "tqctl/output/rows.h"
#include "tqctl/output/text.h"
#include "tqctl/output/times.h"

#define PATIENCE_SECONDS 10

static const char *agent_socket(const Arguments *arguments) {
    const char *variable = getenv("TQD_SOCKET");
    bool is_chosen = has_option(arguments, &socket_option) || (variable && *variable);
    return is_chosen ? daemon_socket(arguments) : CLUSTER_SOCKET;
}

static TqMessage *read_status(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s.status", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PATIENCE_SECONDS, 0},
               sizeof(struct timeval));
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        fail(STATUS_NO_DAEMON,
             "no tqd-cluster is listening at %s (%s); see `systemctl status "
             "tqd-cluster`",
             path, strerror(errno));
    FILE *in = must(fdopen(fd, "r"));
    char *line = NULL;
    ssize_t length = getline(&line, &(size_t){0}, in);
    TqMessage *status = NULL;
    if (length <= 0 || tq_message_parse(line, (size_t)length - 1, &status) < 0)
        fail(STATUS_NO_DAEMON, "tqd-cluster doesn't answer; see `systemctl status tqd-cluster`");
    free(line);
    fclose(in);
    return status;
}

static void print_line(const char *label, Span text) {
    printf("%s%11s:%s ", style(STYLE_BOLD), label, style(STYLE_PLAIN));
    text_print(stdout, text);
    putchar('\n');
}

static void add_host(Rows *rows, const TqMessage *host) {
    FILE *row = rows_add(rows, 0, 0);
    static const char *const fields[] = {"name", "address", "state"};
    for (const char *const *field = fields; field < END_OF(fields); field++) {
        text_print(row, message_text(host, *field));
        fputc('\t', row);
    }
    fprintf(row, "%+.1fms\t", (double)message_number(host, "skew_us") / MILLISECOND);
    text_print(row, message_text(host, "version"));
    fputc('\t', row);
    if (span_equal(message_text(host, "state"), SPAN("lost")))
        fprintf(row, "silent for %s", rough_duration_text(message_number(host, "silent_us")).text);
    else
        text_print(row, message_text(host, "trouble"));
}

static const char *explain_replication(Span mode) {
    if (span_equal(mode, SPAN("synchronous")))
        return "synchronous: confirmed changes are on a standby too";
    if (span_equal(mode, SPAN("asynchronous")))
        return "asynchronous: promoting a standby can lose confirmed changes";
    return "none: the database has no standby";
}

static void print_cluster(const TqMessage *cluster) {
    Span leader = message_text(cluster, "leader");
    char inbox[80];
    snprintf(inbox, sizeof inbox, "%lld waiting, %lld refused",
             message_number(cluster, "inbox_waiting"), message_number(cluster, "inbox_refused"));
    print_line("leader", leader.length ? leader : SPAN("none"));
    print_line("replication", span_of(explain_replication(message_text(cluster, "replication"))));
    print_line("SQL inbox", span_of(inbox));
    putchar('\n');
    Rows *rows = rows_new();
    for (const TqMessage *host = tq_message_first(cluster, "hosts"); host;
         host = tq_message_next(host))
        add_host(rows, host);
    rows_finish(rows, SIZE_MAX);
    rows_print_table(rows, "HOST\tADDRESS\tSTATE\t>SKEW\tVERSION\tTROUBLE", stdout);
    rows_free(rows);
}

static Status run_cluster(const Arguments *arguments) {
    TqMessage *status = read_status(agent_socket(arguments));
    bool is_serving = tq_message_get_bool(status, "serving");
    bool has_database = tq_message_get_bool(status, "has_database");
    if (has_option(arguments, &json_option)) {
        text_print_json(message_json(status, NULL));
    } else {
        print_line("this host", !is_serving    ? SPAN("not serving")
                                : has_database ? SPAN("serving")
                                               : SPAN("without its database"));
        if (tq_message_get(status, "trouble"))
            print_line("trouble", message_text(status, "trouble"));
        if (tq_message_get(status, "cluster"))
            print_cluster(tq_message_get(status, "cluster"));
    }
    tq_message_free(status);
    return is_serving && has_database ? STATUS_OK : STATUS_FAILED;
}

const Command cluster_command = {
    .name = "cluster",
    .run = run_cluster,
    .usage = "",
    .summary = "Show the cluster's hosts, leader, clocks and replication",
    .details = "The exit status is 1 while this host can't serve, or has lost the database.\n",
    .examples = "tqctl cluster\n",
};
