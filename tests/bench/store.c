/* The store at work: how much it writes, and how long its housekeeping holds up a commit. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define PAYLOAD 4000
#define USERS 4
#define FIRST_UID 60001
#define BATCH 50
#define INTERVAL 0.002 /* between the bystander's requests */
#define SECONDS_OF_SHRINKING 3

static uint64_t store_figure(const Server *server, const char *file, const char *key) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", server->pid, server->pid);
    uint64_t child = proc_number(path, "");
    snprintf(path, sizeof path, "/proc/%llu/%s", (unsigned long long)child, file);
    return proc_number(path, key);
}

SECTION(disk_writes, .place = 50, .flags = ONCE, .title = "Bytes written for a large payload",
        .method =
            "50 clients, each with one request in flight, set durable timers with 4,000-byte "
            "payloads. The bytes are those that the kernel sends to the disk for the store.") {
    Server server = {.product = TQD, .durable = true};
    server_start(&server);
    Client client = client_open(&server, &tqd_form,
                                (Shape){.payload = PAYLOAD, .queues = 1, .durable = true}, 50);
    size_t count = timers_over(20);
    uint64_t before = store_figure(&server, "io", "write_bytes:");
    client_run(&client, SCHEDULE, count, (Pace)ONE_AT_A_TIME);
    process_await_rest(server.pid);
    double written = store_figure(&server, "io", "write_bytes:") - before;
    record(row_for(TIMES, (Target){AT_MOST, 2.5}, "bytes to the disk for each byte of payload"),
           SUBJECT, "tqd", written / count / PAYLOAD);
    server_stop(&server);
    client_close(&client);
}

/* Each user is a process. Without root they share a uid, and so its quota. */
static void start_user(const Server *server, int user, void (*act)(Link *link, int user)) {
    if (must(fork(), "start a user") > 0)
        return;
    if (geteuid() == 0)
        must(seteuid(FIRST_UID + user), "become another user");
    Link link = link_open(server->socket);
    act(&link, user);
    _exit(EXIT_SUCCESS);
}

static size_t batches_of_a_user(void) {
    return timers_over(2 * USERS * BATCH);
}

static void fill(Link *link, int user) {
    Buffer line = {0};
    for (size_t batch = 0; batch < batches_of_a_user(); batch++) {
        put_format(&line, "{\"op\":\"schedule\",\"queue\":\"q%d\",\"after\":3600,\"names\":[",
                   user);
        for (size_t i = 0; i < BATCH; i++)
            put_format(&line, "%s\"%zu\"", i ? "," : "", batch * BATCH + i);
        put(&line, "],\"data\":\"");
        put_payload(&line, PAYLOAD, batch);
        put(&line, "\"}\n");
        link_write(link, buffer_span(&line));
        buffer_truncate(&line, 0);
        link_expect(link, TQD_OK);
    }
}

static void cancel(Link *link, int user) {
    link_send(link, "{\"op\":\"cancel\",\"queue\":\"q%d\",\"all\":true}\n", user);
    link_expect(link, TQD_OK);
}

typedef struct Bystander {
    Link *link;
    double next; /* when its next request is due */
    size_t count;
    double *waits;
} Bystander;

/* A wait counts for each request that fell due during it, so a long one weighs as it should. */
static void ask_once(Bystander *bystander) {
    if (bystander->next > seconds_now())
        sleep_for(bystander->next - seconds_now());
    link_send(bystander->link,
              "{\"op\":\"schedule\",\"queue\":\"b\",\"name\":\"b\",\"after\":3600}\n");
    link_expect(bystander->link, TQD_OK);
    for (double now = seconds_now(); bystander->next <= now;) {
        if (bystander->count >= 10 * PATIENCE_SECONDS / INTERVAL)
            fail("the users' work doesn't end");
        bystander->waits[bystander->count++] = now - bystander->next;
        bystander->next += INTERVAL;
    }
}

static void live_beside(Bystander *bystander, const Server *server, int users,
                        void (*act)(Link *link, int user)) {
    for (int user = 0; user < users; user++)
        start_user(server, user, act);
    for (int status; users > 0; ask_once(bystander))
        if (waitpid(0, &status, WNOHANG) > 0) {
            expect_count("the exit status of a user", status, 0);
            users--;
        }
}

SECTION(
    housekeeping, .place = 51, .flags = ONCE, .title = "A durable reply beside others' large work",
    .method = "Four users store half of `--timers` with 4,000-byte payloads, which is 2 GB by "
              "default, and then three of them cancel theirs. A fifth sets a durable timer every "
              "2 ms, until 3 s after the cancelling.") {
    Server server = {.product = TQD, .memory = "4G"};
    server_start(&server);
    Bystander bystander = {&server.control, seconds_now(),
                           .waits = allocate(10 * PATIENCE_SECONDS / INTERVAL, sizeof(double))};
    live_beside(&bystander, &server, USERS, fill);
    live_beside(&bystander, &server, USERS - 1, cancel);
    for (double end = seconds_now() + SECONDS_OF_SHRINKING; seconds_now() < end;)
        ask_once(&bystander);
    expect_count("timers", server_timers(&server), batches_of_a_user() * BATCH + 1);

    sort_values(bystander.waits, bystander.count);
    Row *row = row_for(SECONDS, (Target){AT_MOST, 0.05}, "p99 of the fifth user's reply");
    record(row, SUBJECT, "tqd", quantile(bystander.waits, bystander.count, 0.99));
    record(row, DETAIL, "worst", quantile(bystander.waits, bystander.count, 1));
    record(row_for(BYTES, (Target){NO_TARGET, 0}, "most memory of the store's process"), SUBJECT,
           "tqd", 1024.0 * store_figure(&server, "status", "VmHWM:"));
    free(bystander.waits);
    server_stop(&server);
}
