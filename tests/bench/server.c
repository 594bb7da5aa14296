#include "server.h"

#include <fcntl.h>
#include <json.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "floor.h"

static int open_log(const char *scratch, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log", scratch);
    return open(path, flags | O_CLOEXEC, 0600);
}

static pid_t launch(Server *server, const char *const *arguments) {
    int log = must(open_log(settings.scratch, O_WRONLY | O_CREAT | O_TRUNC), "make a log");
    pid_t pid = process_start((Launch){arguments, 0, log, log, server->prepare, server});
    close(log);
    return pid;
}

void server_show_log(const char *scratch) {
    int log = open_log(scratch, O_RDONLY);
    if (log < 0)
        return;
    fputs("tqd-bench: the log of the last server ends with:\n", stderr);
    process_run((Launch){ARGUMENTS("tail"), .input = log, .output = STDERR_FILENO});
    close(log);
}

static pid_t tqd_launch(Server *server) {
    char state[sizeof server->folder + 8];
    snprintf(state, sizeof state, "%s/state", server->folder);
    const char *program = server->product == TQD ? settings.tqd : settings.earlier;
    return launch(server, ARGUMENTS(program, "--socket", server->socket, "--state-dir", state,
                                    server->memory ? "--user-memory" : NULL, server->memory));
}

/* Redis does nothing on the side: no snapshots, log rewrites, slow log or latency histograms. */
static pid_t redis_launch(Server *server) {
    return launch(server, ARGUMENTS(settings.redis, "--port", "0", "--unixsocket", server->socket,
                                    "--dir", server->folder, "--save", "", "--appendonly",
                                    server->durable ? "yes" : "no", "--appendfsync", "always",
                                    "--auto-aof-rewrite-percentage", "0",
                                    "--slowlog-log-slower-than", "-1", "--latency-tracking", "no"));
}

static pid_t beanstalkd_launch(Server *server) {
    char address[sizeof server->socket + 8];
    snprintf(address, sizeof address, "unix:%s", server->socket);
    return launch(server, ARGUMENTS("beanstalkd", "-l", address, server->durable ? "-b" : NULL,
                                    server->folder, "-f0"));
}

static pid_t bare_launch(Server *server) {
    return floor_start(server->socket);
}

static size_t tqd_timers(Link *link) {
    link_send(link, "{\"op\":\"stats\"}\n");
    Span line = link_expect(link, TQD_OK);
    char *text = strndup(line.bytes, line.length);
    json_object *stats = json_tokener_parse(text), *timers;
    if (!json_object_object_get_ex(stats, "timers", &timers))
        fail_on_line(line);
    size_t count = json_object_get_int64(timers);
    json_object_put(stats);
    free(text);
    return count;
}

/* The members of the sorted set, and every other key. */
static size_t redis_timers(Link *link) {
    link_send(link, "ZCARD t\r\nDBSIZE\r\n");
    size_t members = number_after(link_expect(link, ":"), ":");
    size_t keys = number_after(link_expect(link, ":"), ":");
    return members + keys - (members > 0);
}

static size_t beanstalkd_timers(Link *link) {
    static const char *const states[] = {
        "current-jobs-ready: ", "current-jobs-reserved: ", "current-jobs-delayed: "};
    size_t count = 0;
    link_send(link, "stats\r\n");
    for (Span line; !span_equal(line = link_line(link), SPAN("\r"));)
        for (size_t i = 0; i < COUNT_OF(states); i++)
            if (span_starts_with(line, span_of(states[i])))
                count += number_after(line, states[i]);
    return count;
}

static const struct {
    const char *name;
    pid_t (*launch)(Server *server);
    size_t (*timers)(Link *link);
    const char *ping;
    const char *pong;
    const char *refusal;
} products[] = {
    [TQD] = {"tqd", tqd_launch, tqd_timers, TQD_PING, TQD_OK, TQD_REFUSAL},
    [REDIS] = {"Redis", redis_launch, redis_timers, "PING\r\n", "+PONG", "-"},
    [BEANSTALKD] = {"beanstalkd", beanstalkd_launch, beanstalkd_timers, "list-tube-used\r\n",
                    "USING", "NOT_FOUND"},
    [EARLIER_TQD] = {"the earlier tqd", tqd_launch, tqd_timers, TQD_PING, TQD_OK, TQD_REFUSAL},
    [BARE_SERVER] = {"the bare server", bare_launch, NULL, TQD_PING, TQD_OK, TQD_REFUSAL},
};

bool product_is_wanted(Product product) {
    return product == TQD || product == EARLIER_TQD || !settings.only_tqd;
}

Span product_refusal(Product product) {
    return span_of(products[product].refusal);
}

const char *memory_for(size_t timers) {
    return timers > 4000000 ? "8G" : NULL;
}

void server_make_folder(Server *server) {
    snprintf(server->folder, sizeof server->folder, "%s/XXXXXX", settings.scratch);
    must(mkdtemp(server->folder) ? 0 : -1, "make a server's folder");
    must(chmod(server->folder, 0711), "let other users reach a socket");
    snprintf(server->socket, sizeof server->socket, "%s/socket", server->folder);
}

void server_launch(Server *server) {
    server->pid = products[server->product].launch(server);
}

static void wait_a_moment(const Server *server, double give_up) {
    if (waitpid(server->pid, NULL, WNOHANG) || seconds_now() > give_up)
        fail("%s did not start", products[server->product].name);
    sleep_for(0.001);
}

bool server_ping(Server *server, Link *link) {
    link_write(link, span_of(products[server->product].ping));
    return span_starts_with(link_line(link), span_of(products[server->product].pong));
}

void server_await(Server *server) {
    double give_up = seconds_now() + PATIENCE_SECONDS;
    while (!link_try_open(&server->control, server->socket))
        wait_a_moment(server, give_up);
    while (!server_ping(server, &server->control))
        wait_a_moment(server, give_up);
}

void server_start(Server *server) {
    server_make_folder(server);
    server_launch(server);
    server_await(server);
}

void server_kill(Server *server) {
    process_kill(server->pid);
    link_close(&server->control);
}

void server_stop(Server *server) {
    server_kill(server);
    remove_tree(server->folder);
}

size_t server_timers(Server *server) {
    return products[server->product].timers(&server->control);
}
