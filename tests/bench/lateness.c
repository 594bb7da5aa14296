/*
 * Lateness as a client sees it, by one rule for every server: a timer is due its delay after the
 * moment at which its request was written, and has arrived when the client has read it.
 *
 * beanstalkd takes whole seconds, so expiries are spread by when they are asked for: for one
 * second, about every 3 ms, one timer is set for each of the delays. A round trip just before wakes
 * the server, so that a request's way there adds as little as it can. Then the client only listens.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"
#include "chart.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define TICKS 333
#define DELAYS 2
#define FIRST_DELAY 2
#define EXPIRIES (TICKS * DELAYS)
#define POLL_INTERVAL 0.001
#define FLOOR_LEAD 0.0003

typedef struct Trial {
    Link link;
    double due[EXPIRIES]; /* 0 once it has arrived */
    double *lateness;
    double own_lateness[EXPIRIES]; /* by the deadline that tqd states, so without the way in */
    size_t arrived;
    size_t early;
} Trial;

typedef struct Listener {
    Role role;
    const char *name;
    const Form *form;
    void (*set)(Trial *trial, unsigned timer, unsigned delay);
    void (*receive)(Trial *trial);
} Listener;

static void arrive(Trial *trial, double now, uint64_t timer) {
    if (timer >= EXPIRIES || !trial->due[timer])
        fail("an expiry arrived twice, or was never asked for");
    trial->early += now < trial->due[timer];
    trial->lateness[trial->arrived++] = now - trial->due[timer];
    trial->due[timer] = 0;
}

static void tqd_set(Trial *trial, unsigned timer, unsigned delay) {
    link_send(&trial->link, "{\"op\":\"schedule\",\"after\":%u,\"data\":%u}\n", delay, timer);
    link_expect(&trial->link, TQD_OK);
}

static void tqd_receive(Trial *trial) {
    Span event = link_expect(&trial->link, TQD_EVENT);
    double now = seconds_now();
    Micros late = wall_now();
    late -= number_after(event, "\"due_us\":");
    if (late < 0)
        fail("tqd sent an event before its own deadline");
    trial->own_lateness[trial->arrived] = (double)late / SECOND;
    arrive(trial, now, number_after(event, "\"data\":"));
}

static void beanstalkd_set(Trial *trial, unsigned timer, unsigned delay) {
    link_send(&trial->link, "put 0 %u 1800 4\r\n%04u\r\n", delay, timer);
    link_expect(&trial->link, "INSERTED");
}

static void beanstalkd_receive(Trial *trial) {
    link_send(&trial->link, "reserve\r\n");
    Span header = link_expect(&trial->link, "RESERVED ");
    double now = seconds_now();
    unsigned long id = number_after(header, "RESERVED ");
    arrive(trial, now, leading_number(link_line(&trial->link)));
    link_send(&trial->link, "delete %lu\r\n", id);
    link_expect(&trial->link, "DELETED");
}

static void redis_set(Trial *trial, unsigned timer, unsigned delay) {
    (void)delay;
    link_send(&trial->link, "ZADD near %.6f %u\r\n", trial->due[timer] + 1e-6, timer);
    link_expect(&trial->link, ":1");
}

static void redis_receive(Trial *trial) {
    double asked = seconds_now();
    link_send(&trial->link, "ZRANGEBYSCORE near 0 %.6f\r\nZREMRANGEBYSCORE near 0 %.6f\r\n", asked,
              asked);
    size_t count = number_after(link_expect(&trial->link, "*"), "*");
    double now = seconds_now();
    for (size_t i = 0; i < count; i++) {
        link_expect(&trial->link, "$");
        arrive(trial, now, leading_number(link_line(&trial->link)));
    }
    link_expect(&trial->link, ":");
    sleep_for(asked + POLL_INTERVAL - seconds_now());
}

static const Listener tqd = {SUBJECT, "tqd", &tqd_form, tqd_set, tqd_receive};
static const Listener beanstalkd = {BASELINE, "beanstalkd", &beanstalkd_form, beanstalkd_set,
                                    beanstalkd_receive};
static const Listener redis = {ASIDE, "Redis sorted set, polled each 1 ms", &sorted_set_form,
                               redis_set, redis_receive};

/* Each keeps the samples of all its runs, for the chart. */
static struct Entrant {
    const Listener *listener;
    bool is_loaded;
    size_t count;
    double lateness[MAX_RUNS * EXPIRIES];
} entrants[5];

static void set_timers(Trial *trial, const Listener *listener, Server *server) {
    double start = seconds_now();
    random_restart(0);
    for (unsigned tick = 0, timer = 0; tick < TICKS; tick++) {
        sleep_for(start + (tick + random_below(1000) / 1500.0) / TICKS - seconds_now());
        server_ping(server, &trial->link);
        for (unsigned delay = FIRST_DELAY; delay < FIRST_DELAY + DELAYS; delay++, timer++) {
            trial->due[timer] = seconds_now() + delay;
            listener->set(trial, timer, delay);
        }
    }
    sleep_for(start + FIRST_DELAY - 0.01 - seconds_now());
}

static const struct {
    int percent;
    Target target;
} percentiles[] = {{50, {FLOOR_TIMES_AT_MOST, 1.25}}, {99, {NO_TARGET, 0}}};

static void record_percentiles(const char *when, Role role, const char *name, double *lateness) {
    sort_values(lateness, EXPIRIES);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        record(row_for(SECONDS, percentiles[i].target, "lateness p%d, %s", percentiles[i].percent,
                       when),
               role, name, quantile(lateness, EXPIRIES, percentiles[i].percent / 100.0));
}

static const char *load_text(bool is_loaded) {
    static char text[32];
    snprintf(text, sizeof text, "%s pending", spoken(settings.timers));
    return is_loaded ? text : "idle";
}

static void record_trial(const struct Entrant *entrant, Trial *trial, double share) {
    const Listener *listener = entrant->listener;
    const char *when = load_text(entrant->is_loaded);
    record_percentiles(when, listener->role, listener->name, trial->lateness);
    if (listener->role == SUBJECT)
        record_percentiles(when, DETAIL, "tqd from its own `due_us`", trial->own_lateness);
    record(row_for(SHARE, (Target){AT_MOST, 0.03}, "share of a core at 333 a second, %s", when),
           listener->role, listener->name, share);
    if (listener->role == SUBJECT && trial->early)
        fail("%zu of tqd's timers fired early", trial->early);
}

static void run_entrant(struct Entrant *entrant) {
    const Listener *listener = entrant->listener;
    Client background = client_start(listener->form, (Shape){0}, settings.timers);
    client_load(&background, entrant->is_loaded ? settings.timers : 0);
    process_await_rest(background.server->pid);

    Trial trial = {.link = link_open(background.server->socket),
                   .lateness = entrant->lateness + entrant->count};
    set_timers(&trial, listener, background.server);
    double cpu = process_usage(background.server->pid).cpu_seconds, start = seconds_now();
    while (trial.arrived < EXPIRIES)
        listener->receive(&trial);
    cpu = process_usage(background.server->pid).cpu_seconds - cpu;
    record_trial(entrant, &trial, cpu / (seconds_now() - start));
    entrant->count += EXPIRIES;

    link_close(&trial.link);
    client_stop(&background);
}

static void write_at_deadlines(Link *link, double start) {
    for (unsigned timer = 1; timer <= EXPIRIES; timer++) {
        double due = start + (double)timer / TICKS;
        sleep_for(due - FLOOR_LEAD - seconds_now());
        while (seconds_now() < due)
            continue;
        link_write(link, SPAN("\n"));
    }
}

/* What no server can beat: the time that the kernel takes to wake the client. */
static void measure_floor(void) {
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "make a socket pair");
    Link reader = {.fd = ends[0]}, writer = {.fd = ends[1]};
    double start = seconds_now(), lateness[EXPIRIES];
    pid_t child = (pid_t)must(fork(), "fork");
    if (child == 0) {
        write_at_deadlines(&writer, start);
        _exit(EXIT_SUCCESS);
    }
    link_close(&writer);
    for (unsigned timer = 1; timer <= EXPIRIES; timer++) {
        link_line(&reader);
        lateness[timer - 1] = seconds_now() - start - (double)timer / TICKS;
    }
    link_close(&reader);
    process_finish(child, "the bare writer");
    for (int is_loaded = 0; is_loaded < 2; is_loaded++)
        record_percentiles(load_text(is_loaded), FLOOR, "a bare write", lateness);
}

static void draw_chart(void) {
    Curve curves[COUNT_OF(entrants)];
    size_t count = 0;
    for (struct Entrant *entrant = entrants; entrant < entrants + COUNT_OF(entrants); entrant++) {
        sort_values(entrant->lateness, entrant->count);
        if (entrant->count)
            curves[count++] = (Curve){entrant->listener->name, entrant->is_loaded,
                                      entrant->lateness, entrant->count};
    }
    chart_lateness(curves, count);
}

SECTION(lateness, .place = 31, .flags = MAIN, .title = "Lateness at the client",
        .method =
            "666 expiries a run, at 333 a second. For every server, a timer is due its delay "
            "after the client wrote the request, and has arrived when the client has read it. So "
            "the figure includes the request's way in, to a server that a round trip has just "
            "woken. tqd's lateness by the deadline that it states is shown too; the peers state "
            "none. The floor is a process that spins up to each deadline and writes one "
            "byte.\n\n![The distribution of lateness at the client](charts/lateness.svg)") {
    const Listener *const listeners[] = {&tqd, &beanstalkd, &redis};
    for (size_t i = 0; i < COUNT_OF(entrants); i++) {
        size_t place = turn(i, COUNT_OF(entrants));
        struct Entrant *entrant = &entrants[place];
        entrant->listener = listeners[place % COUNT_OF(listeners)];
        entrant->is_loaded = place >= COUNT_OF(listeners);
        if (product_is_wanted(entrant->listener->form->product))
            run_entrant(entrant);
    }
    measure_floor();
    if (settings.publishes && settings.run + 1 == settings.runs)
        draw_chart();
}
