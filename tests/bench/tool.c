#include "tool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define CALLS 100

static const char tqctl[] = BUILD_DIR "/tqctl";

static void point_at(void *server) {
    setenv("TQD_SOCKET", ((Server *)server)->socket, true);
}

static Launch tool(Server *server, const char *const *arguments, int input, int output) {
    return (Launch){arguments, input, output, .prepare = point_at, .context = server};
}

pid_t tool_start_raw(Server *server, Link *link) {
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "make a socket pair");
    pid_t pid = process_start(tool(server, ARGUMENTS(tqctl, "raw"), ends[1], ends[1]));
    close(ends[1]);
    *link = (Link){.fd = ends[0]};
    if (!server_ping(server, link))
        fail("tqctl raw does not pass a ping on");
    return pid;
}

static double call_once(Server *server, const char *name) {
    if (server->product == REDIS)
        return process_run((Launch){
            .arguments = ARGUMENTS("redis-cli", "-s", server->socket, "ZADD", "t", "3600", name)});
    return process_run(
        tool(server, ARGUMENTS(tqctl, "schedule", "q0", "--after", "1h", "--name", name), 0, 0));
}

/* The two programs take turns call by call. */
static void time_calls(void) {
    Server servers[] = {{.product = TQD}, {.product = REDIS, .durable = true}};
    size_t count = settings.only_tqd ? 1 : COUNT_OF(servers);
    double seconds[COUNT_OF(servers)][CALLS];
    for (size_t i = 0; i < count; i++)
        server_start(&servers[i]);
    for (size_t call = 0; call < CALLS; call++) {
        char name[32];
        snprintf(name, sizeof name, NAME_PREFIX "%08zu", call);
        for (size_t i = 0; i < count; i++)
            seconds[i][call] = call_once(&servers[i], name);
    }
    for (size_t i = 0; i < count; i++) {
        expect_count("timers", server_timers(&servers[i]), CALLS);
        sort_values(seconds[i], CALLS);
        record(row_for(SECONDS, (Target){TIMES_AT_MOST, 1}, "one `tqctl schedule`, durable"),
               i ? BASELINE : SUBJECT, i ? "redis-cli" : "tqctl", quantile(seconds[i], CALLS, 0.5));
        server_stop(&servers[i]);
    }
}

static size_t count_timer_lines(int fd) {
    FILE *file = fdopen(dup(fd), "r");
    rewind(file);
    size_t count = 0;
    for (char line[1024]; fgets(line, sizeof line, file);)
        count += strstr(line, NAME_PREFIX) != NULL;
    fclose(file);
    must(lseek(fd, 0, SEEK_SET), "rewind a file");
    return count;
}

static void time_command(Server *server, const char *command, int input, int output) {
    double seconds = process_run(tool(server, ARGUMENTS(tqctl, command), input, output));
    record(row_for(SECONDS, (Target){AT_MOST, 5}, "`tqctl %s` of %s durable timers", command,
                   spoken(settings.timers)),
           SUBJECT, "tqctl", seconds);
}

/* Returns a nameless file with the command's output. */
static int time_listing(Server *server, const char *command) {
    int file = must(open(settings.scratch, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), "make a file");
    time_command(server, command, 0, file);
    expect_count("timers printed", count_timer_lines(file), settings.timers);
    return file;
}

static void time_bulk(void) {
    Client source = client_start(&tqd_form, DURABLE, settings.timers);
    client_load(&source, settings.timers);
    close(time_listing(source.server, "list"));
    int backup = time_listing(source.server, "export");
    client_stop(&source);

    Client target = client_start(&tqd_form, DURABLE, settings.timers);
    time_command(target.server, "import", backup, 0);
    expect_count("timers imported", server_timers(target.server), settings.timers);
    client_stop(&target);
    close(backup);
}

SECTION(tqctl, .place = 45, .flags = ONCE, .title = "tqctl",
        .method = "The median of 100 calls from fork to exit, beside `redis-cli ZADD` waiting for "
                  "the same sync; and `list`, `export` and `import`, to and from a file.") {
    time_calls();
    time_bulk();
}
