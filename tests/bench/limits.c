/* Neighbours who run into their quota: what they make the machine hold, and whom they hold up. */
#include <dirent.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"
#include "probe.h"
#include "results.h"
#include "sections.h"
#include "workload.h"

#define QUOTA_MIB 32
#define QUOTA_TEXT "32M"
#define MOST_CONNECTIONS 16000
#define NEIGHBOUR_UID 65533 /* root may connect however much it holds */
#define LINES_AT_ONCE 64

typedef struct Trial {
    Server server;
    Probe *probe;
    Link *links;
    size_t link_count;
    double resident_at_start;
    double most_held;
} Trial;

/* What the kernel has allocated for the bytes that the daemon has sent and nobody has read. */
static double unread_bytes(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    int process = must(folder ? pidfd_open(pid, 0) : -1, "look at the daemon's sockets");
    double total = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = pidfd_getfd(process, atoi(entry->d_name), 0), bytes;
        if (ioctl(fd, SIOCOUTQ, &bytes) == 0)
            total += bytes;
        close(fd);
    }
    close(process);
    closedir(folder);
    return total;
}

static void note_memory(Trial *trial) {
    double held = process_usage(trial->server.pid).resident_bytes - trial->resident_at_start +
                  unread_bytes(trial->server.pid);
    trial->most_held = held > trial->most_held ? held : trial->most_held;
}

/* The daemon may turn a connection away, or stop reading from it. */
static void connect_and_send(Trial *trial, size_t count, Span text) {
    while (trial->link_count < count) {
        Link *link = &trial->links[trial->link_count++];
        *link = link_open_as(trial->server.socket, NEIGHBOUR_UID);
        send(link->fd, text.bytes, text.length, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
}

static void leave_lines_unfinished(Trial *trial) {
    Buffer line = {0};
    put(&line, "{\"op\":\"schedule\",\"after\":1,\"data\":\"");
    put_repeated(&line, 'x', 32000 - buffer_length(&line));
    probe_begin(trial->probe);
    connect_and_send(trial, MOST_CONNECTIONS, buffer_span(&line));
    sleep_for(0.2);
    buffer_free(&line);
}

static void never_read_events(Trial *trial) {
    probe_begin(trial->probe);
    connect_and_send(trial, MOST_CONNECTIONS / 2, SPAN("{\"op\":\"schedule\",\"every\":0.001}\n"));
    sleep_for(1);
}

static void send_script(Link *link, Buffer *script) {
    link_write(link, buffer_span(script));
    buffer_consume(script, buffer_length(script));
}

/* Returns the ids of the timers that it set, as uint64_t. */
static Buffer fill_quota(Link *link, size_t payload) {
    Buffer ids = {0}, script = {0};
    for (bool is_full = false; !is_full;) {
        for (size_t i = 0; i < LINES_AT_ONCE; i++) {
            put(&script, "{\"op\":\"schedule\",\"after\":3600,\"data\":\"");
            put_repeated(&script, 'x', payload);
            put(&script, "\"}\n");
        }
        send_script(link, &script);
        for (size_t i = 0; i < LINES_AT_ONCE; i++) {
            Span reply = link_line(link), rest;
            if (span_after(reply, "quota_exceeded", &rest))
                is_full = true;
            else
                put_span(&ids, (Span){(char *)&(uint64_t){number_after(reply, "\"id\":")},
                                      sizeof(uint64_t)});
        }
    }
    buffer_free(&script);
    return ids;
}

static void cancel_at_random(Link *link, Buffer ids, unsigned percent) {
    const uint64_t *id = (const uint64_t *)buffer_span(&ids).bytes;
    Buffer script = {0};
    for (size_t left = buffer_length(&ids) / sizeof *id; left > 0;) {
        size_t lines = 0;
        for (; left > 0 && lines < LINES_AT_ONCE; left--, id++) {
            if (random_below(100) >= percent)
                continue;
            put_format(&script, "{\"op\":\"cancel\",\"id\":%llu}\n", (unsigned long long)*id);
            lines++;
        }
        send_script(link, &script);
        while (lines-- > 0)
            link_expect(link, TQD_OK ",\"cancelled\":1");
    }
    buffer_free(&script);
    buffer_free(&ids);
}

static void fragment(Trial *trial) {
    probe_begin(trial->probe);
    for (size_t round = 0; round < 49; round++) {
        Buffer ids = fill_quota(&trial->server.control, 200 + 8 * round);
        note_memory(trial);
        cancel_at_random(&trial->server.control, ids, 99);
    }
}

/* The wait covers the daemon's giving back of memory. */
static void cancel_half(Trial *trial) {
    Buffer ids = fill_quota(&trial->server.control, 9000);
    note_memory(trial);
    probe_begin(trial->probe);
    cancel_at_random(&trial->server.control, ids, 50);
    sleep_for(0.5);
}

static void live_beside(const char *neighbour, void (*disturb)(Trial *trial)) {
    Trial trial = {.server = {.product = TQD, .memory = QUOTA_TEXT},
                   .links = allocate(MOST_CONNECTIONS, sizeof(Link))};
    server_start(&trial.server);
    trial.probe = probe_start(&trial.server);
    trial.resident_at_start = process_usage(trial.server.pid).resident_bytes;
    random_restart(0);
    disturb(&trial);
    probe_finish(trial.probe, neighbour);
    note_memory(&trial);
    record(row_for(TIMES, (Target){AT_MOST, 1.5}, "memory held for %s, over the quota", neighbour),
           SUBJECT, "tqd", trial.most_held / (QUOTA_MIB << 20));
    server_stop(&trial.server);
    for (size_t i = 0; i < trial.link_count; i++)
        link_close(&trial.links[i]);
    free(trial.links);
}

SECTION(limits, .place = 41, .flags = ONCE, .title = "A quiet client beside one at its quota",
        .method = "As `fairness`, with `--user-memory " QUOTA_TEXT
                  "`. Memory is the growth of what "
                  "is resident, and the kernel's buffers for what the daemon has sent.") {
    live_beside("16,000 connections with unfinished lines", leave_lines_unfinished);
    live_beside("8,000 connections that never read their events", never_read_events);
    live_beside("49 sizes of payload, each filled up and 99% cancelled", fragment);
    live_beside("9 KB payloads, filled up and half cancelled", cancel_half);
}
