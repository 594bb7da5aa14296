/* How long a server is away: after a kill, and when systemd restarts tqd. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

static void kill_and_restart(Server *server, Role role, const char *name) {
    server_kill(server);
    double start = seconds_now();
    server_launch(server);
    server_await(server);
    double seconds = seconds_now() - start;
    expect_count("timers after the restart", server_timers(server), settings.timers);
    record(row_for(SECONDS, (Target){TIMES_AT_MOST, 0.5}, "serving again after a kill, %s pending",
                   spoken(settings.timers)),
           role, name, seconds);
}

static bool redis_is_rewriting(Link *link) {
    bool rewriting = false;
    link_send(link, "INFO persistence\r\n");
    for (Span line; !span_equal(line = link_line(link), SPAN("\r"));)
        rewriting |= span_starts_with(line, SPAN("aof_rewrite_in_progress:1")) ||
                     span_starts_with(line, SPAN("aof_rewrite_scheduled:1"));
    return rewriting;
}

/* Redis's best case: its log has just been rewritten as a snapshot, and nothing has come since. */
static void restart_from_snapshot(Server *server, const Form *form) {
    link_send(&server->control, "BGREWRITEAOF\r\n");
    link_expect(&server->control, "+");
    while (redis_is_rewriting(&server->control))
        sleep_for(0.02);
    char name[64];
    snprintf(name, sizeof name, "%s, log just rewritten", form->name);
    kill_and_restart(server, ASIDE, name);
}

SECTION(restart, .place = 33, .flags = ONCE, .title = "Restart after a kill",
        .method = "SIGKILL right after the last reply, then from the start of a new process to its "
                  "first answer, with the files in the page cache. Redis replays its log. Its best "
                  "case, a log that has just been rewritten as a snapshot, is shown too.") {
    const Form *const forms[] = {&tqd_form, &sorted_set_form, &key_expiry_form};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Form *form = forms[turn(i, COUNT_OF(forms))];
        if (!product_is_wanted(form->product))
            continue;
        Client client = client_start(form, DURABLE, settings.timers);
        client_load(&client, settings.timers);
        kill_and_restart(client.server, form->product == TQD ? SUBJECT : BASELINE, form->name);
        if (form->product == REDIS)
            restart_from_snapshot(client.server, form);
        client_stop(&client);
    }
}

#define FIRST_PASSED_FD 3
#define MAX_PASSED 8

/* As much of systemd as a restart needs: the listening socket, and the descriptor store. */
typedef struct Manager {
    Server server; /* first, as Server.prepare gets its address */
    char notify_path[192];
    int notify;
    int fds[MAX_PASSED];
    int count;
    char names[256];
} Manager;

static void manager_keep(Manager *manager, int fd, const char *name) {
    if (manager->count == MAX_PASSED)
        fail("tqd handed over too many descriptors");
    size_t used = strlen(manager->names);
    snprintf(manager->names + used, sizeof manager->names - used, "%s%.*s", used ? ":" : "",
             (int)strcspn(name, "\n"), name);
    /* Out of the way of the numbers that they are passed at. */
    manager->fds[manager->count++] =
        must(fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PASSED_FD + MAX_PASSED), "keep a descriptor");
    close(fd);
}

static void set_number(const char *variable, int number) {
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    setenv(variable, text, true);
}

static void manager_pass(void *context) {
    const Manager *manager = context;
    for (int i = 0; i < manager->count; i++)
        must(dup2(manager->fds[i], FIRST_PASSED_FD + i), "pass a descriptor");
    set_number("LISTEN_PID", getpid());
    set_number("LISTEN_FDS", manager->count);
    setenv("LISTEN_FDNAMES", manager->names, true);
    setenv("NOTIFY_SOCKET", manager->notify_path, true);
}

/* Reads one notification, if there is one, and keeps the descriptor that it asks to store. */
static bool manager_listen(Manager *manager) {
    char text[1024] = "";
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text - 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(manager->notify, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return false;
    if (CMSG_FIRSTHDR(&message)) {
        int fd;
        memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof fd);
        const char *name = strstr(text, "FDNAME=");
        if (name)
            manager_keep(manager, fd, name + strlen("FDNAME="));
        else
            close(fd);
    }
    return true;
}

static void manager_listen_until_exit(Manager *manager) {
    siginfo_t exit = {0};
    while (!exit.si_pid) {
        link_await(&(Link){.fd = manager->notify}, 0.001);
        must(waitid(P_PID, manager->server.pid, &exit, WEXITED | WNOHANG | WNOWAIT),
             "wait for tqd");
        while (manager_listen(manager))
            continue;
    }
    process_finish(manager->server.pid, "tqd");
}

static void manager_start(Manager *manager) {
    Server *server = &manager->server;
    *server =
        (Server){.product = TQD, .memory = memory_for(settings.timers), .prepare = manager_pass};
    server_make_folder(server);
    snprintf(manager->notify_path, sizeof manager->notify_path, "%s/notify", server->folder);
    manager->notify = link_bind(manager->notify_path, SOCK_DGRAM);
    int listener = link_bind(server->socket, SOCK_STREAM);
    must(listen(listener, SOMAXCONN), "listen");
    manager_keep(manager, listener, "tqd.socket");
    server_launch(server);
    server_await(server);
}

static void time_handover(Shape shape, const char *kind) {
    Manager manager = {0};
    Server *server = &manager.server;
    manager_start(&manager);
    Client client = client_open(server, &tqd_form, shape, 1);
    client_load(&client, settings.timers);

    double start = seconds_now();
    kill(server->pid, SIGTERM);
    manager_listen_until_exit(&manager);
    server_launch(server);
    for (int i = 0; i < manager.count; i++)
        close(manager.fds[i]); /* so that a connection which tqd drops is seen to close */
    if (!server_ping(server, &client.lanes->link))
        fail("tqd refused a ping after the handover");
    double seconds = seconds_now() - start;

    expect_count("timers after the handover", server_timers(server), settings.timers);
    client_run(&client, CANCEL, timers_over(100), (Pace)BATCHES);
    record(row_for(SECONDS, (Target){AT_MOST, 1}, "pause of a restart with %s %s timers",
                   spoken(settings.timers), kind),
           SUBJECT, "tqd", seconds);
    client_close(&client);
    close(manager.notify);
    server_stop(server);
}

SECTION(handover, .place = 34, .flags = ONCE, .title = "Restart under systemd",
        .method =
            "From SIGTERM until the new daemon answers on a connection that the old one accepted. "
            "The benchmark plays systemd's part, so systemd's own time is not included.") {
    time_handover((Shape){0}, "connection");
    time_handover((Shape){.queues = 1}, "non-durable queue");
    time_handover(DURABLE, "durable");
}
