#include "probe.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"
#include "results.h"

#define NOBODY 65534
#define PING_INTERVAL 0.00103 /* out of step with the timer */
#define MAX_SAMPLES ((size_t)PATIENCE_SECONDS * 1000)

typedef struct Samples {
    size_t count;
    double values[MAX_SAMPLES];
} Samples;

struct Probe {
    pthread_t thread;
    Link link;
    _Atomic Micros begin;
    _Atomic Micros end;
    Micros latest_due;
    size_t pings;
    size_t pongs;
    size_t uncounted; /* the pings from before `begin` */
    Samples sent;     /* when each of the others left */
    Samples round_trips;
    Samples lateness;
};

static void add_sample(Samples *samples, double value) {
    if (samples->count == MAX_SAMPLES)
        fail("a neighbour's work took more than %d s", PATIENCE_SECONDS);
    samples->values[samples->count++] = value;
}

static void note_event(Probe *probe, Span event, Micros now) {
    Span rest;
    uint64_t missed = span_after(event, "\"missed\":", &rest) ? leading_number(rest) : 0;
    probe->latest_due = number_after(event, "\"due_us\":");
    if (now < probe->latest_due)
        fail("a timer fired early");
    Micros first_due = probe->latest_due - missed * MILLISECOND;
    for (Micros due = first_due; due <= probe->latest_due; due += MILLISECOND)
        if (due >= probe->begin)
            add_sample(&probe->lateness, (double)(now - due) / SECOND);
}

static void read_lines(Probe *probe) {
    link_fill(&probe->link);
    double now = seconds_now();
    Micros wall = wall_now();
    for (Span line; link_take_line(&probe->link, &line);) {
        if (span_starts_with(line, SPAN(TQD_EVENT)))
            note_event(probe, line, wall);
        else if (!span_starts_with(line, SPAN(TQD_OK)))
            fail_on_line(line);
        else if (probe->pongs++ >= probe->uncounted)
            add_sample(&probe->round_trips, now - probe->sent.values[probe->round_trips.count]);
    }
}

static void *probe_run(void *context) {
    Probe *probe = context;
    double next_ping = 0;
    while (probe->end == NEVER || !probe->sent.count) {
        double now = seconds_now();
        if (now >= next_ping) {
            probe->pings++;
            if (probe->begin == NEVER)
                probe->uncounted++;
            else
                add_sample(&probe->sent, now);
            link_write(&probe->link, SPAN(TQD_PING));
            next_ping = now + PING_INTERVAL;
        }
        if (link_await(&probe->link, next_ping - now))
            read_lines(probe);
    }
    while (probe->pongs < probe->pings || probe->latest_due < probe->end)
        read_lines(probe);
    return NULL;
}

Probe *probe_start(const Server *server) {
    Probe *probe = allocate(1, sizeof *probe);
    probe->begin = NEVER;
    probe->end = NEVER;
    probe->link = link_open_as(server->socket, NOBODY);
    link_send(&probe->link, "{\"op\":\"schedule\",\"every\":\"1ms\"}\n");
    link_expect(&probe->link, TQD_OK);
    if (pthread_create(&probe->thread, NULL, probe_run, probe))
        fail("cannot start a thread");
    /* As if they were two programs: a table of descriptors that threads share grows in steps of a
     * whole RCU grace period, which would be the neighbour's doing and not the daemon's. */
    must(unshare(CLONE_FILES), "part from the quiet client");
    return probe;
}

void probe_begin(Probe *probe) {
    probe->begin = wall_now();
}

static double sample_at(Samples *samples, double fraction) {
    sort_values(samples->values, samples->count);
    return quantile(samples->values, samples->count, fraction);
}

void probe_finish(Probe *probe, const char *neighbour) {
    probe->end = wall_now();
    pthread_join(probe->thread, NULL);
    Row *row = row_for(SECONDS, (Target){AT_MOST, 0.001}, "p99 lateness beside %s%s", neighbour,
                       geteuid() ? " (same uid)" : "");
    record(row, SUBJECT, "tqd", sample_at(&probe->lateness, 0.99));
    record(row, DETAIL, "worst", sample_at(&probe->lateness, 1));
    record(row, DETAIL, "p99 round trip", sample_at(&probe->round_trips, 0.99));
    link_close(&probe->link);
    free(probe);
}
