/* Busy neighbours. Each is set up first; the probe then counts for just as long as it disturbs. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "bench.h"
#include "client.h"
#include "probe.h"
#include "sections.h"

#define LONGEST_LINE (512 * 1024)
#define LONGEST_DATA (256 * 1024)
#define LONGEST_NAME 255
#define LARGEST_BATCH 1024
#define LONG_LINES 200
#define PROBE_TIMERS 1

typedef struct Neighbour {
    const char *before; /* its label: these words, its size if it has one, and those */
    const char *after;
    double share; /* its size, as a multiple of --timers */
    void (*set_up)(Client *client, size_t size);
    void (*disturb)(Client *client, size_t size);
} Neighbour;

static void stay_quiet(Client *client, size_t size) {
    (void)client;
    (void)size;
    sleep_for(0.5);
}

static void prepare_flood(Client *client, size_t size) {
    client_prepare(client, SCHEDULE, size, (Pace){1, size});
}

static void prepare_growth(Client *client, size_t size) {
    client_prepare(client, SCHEDULE, size, (Pace)BATCHES);
}

static void perform(Client *client, size_t size) {
    (void)size;
    client_perform(client);
}

/* Sends the script, whose every reply must start with `answer`. */
static void send_script(Client *client, const char *answer) {
    Reading reading = {.answer = span_of(answer), .refusal = SPAN("{\"ok\":")};
    drive(client->lanes, 1, SIZE_MAX / 2, &reading);
}

/* Ends an array of ones when the request that began at `start` has nearly `length` bytes. */
static void put_ones(Buffer *script, size_t start, size_t length) {
    while (buffer_length(script) - start < length - 8)
        put(script, "1,");
    put(script, "1]");
}

static void end_longest_line(Lane *lane, size_t start) {
    put_repeated(&lane->script, ' ', LONGEST_LINE - 2 - (buffer_length(&lane->script) - start));
    put(&lane->script, "}\n");
    lane_end_request(lane);
}

static void put_names(Buffer *script, size_t length, size_t first, size_t count) {
    Shape shape = {.name_length = length, .in_order = true};
    Pick *picks = picks_draw(&shape, SCHEDULE, first, count);
    put_tqd_names(script, &shape, picks, count);
    free(picks);
}

/* By turns the densest payload and the largest batch of the longest names. */
static void prepare_long_lines(Client *client, size_t size) {
    (void)size;
    Buffer *script = &client->lanes->script;
    for (size_t i = 0; i < LONG_LINES; i++) {
        size_t start = buffer_length(script);
        put(script, "{\"op\":\"schedule\",\"after\":3600");
        if (i % 2) {
            put_names(script, LONGEST_NAME, 0, LARGEST_BATCH);
        } else {
            put(script, ",\"name\":\"large\",\"data\":[");
            put_ones(script, buffer_length(script), LONGEST_DATA);
        }
        end_longest_line(client->lanes, start);
    }
}

static void send_long_lines(Client *client, size_t size) {
    (void)size;
    send_script(client, TQD_OK);
    expect_count("timers", server_timers(client->server), LARGEST_BATCH + 1 + PROBE_TIMERS);
}

/* A quarter of a million values in one batch: the most that a line could make a decoder build. */
static void prepare_refused_lines(Client *client, size_t size) {
    (void)size;
    Buffer *script = &client->lanes->script;
    for (size_t i = 0; i < LONG_LINES; i++) {
        size_t start = buffer_length(script);
        put(script, "{\"op\":\"cancel\",\"ids\":[");
        put_ones(script, start, LONGEST_LINE);
        end_longest_line(client->lanes, start);
    }
}

static void send_refused_lines(Client *client, size_t size) {
    (void)size;
    send_script(client, TQD_REFUSAL);
}

static void prepare_pings(Client *client, size_t size) {
    (void)size;
    for (size_t i = 0; i < 1000; i++)
        put_format(&client->lanes->script, "{\"op\":\"ping\",\"tag\":\"%064zu\"}\n", i);
}

/* Goes on until the daemon has taken nothing for half a second. */
static void write_without_reading(Client *client, size_t size) {
    (void)size;
    Span pings = buffer_span(&client->lanes->script);
    struct pollfd writable = {.fd = client->lanes->link.fd, .events = POLLOUT};
    for (size_t at = 0; must(poll(&writable, 1, 500), "wait for tqd"); at %= pings.length)
        at += must(
            send(writable.fd, pings.bytes + at, pings.length - at, MSG_DONTWAIT | MSG_NOSIGNAL),
            "write to tqd");
}

static void tick_fast(Client *client, size_t size) {
    for (size_t i = 0; i < size; i++) {
        put(&client->lanes->script, "{\"op\":\"schedule\",\"every\":\"100us\"}\n");
        lane_end_request(client->lanes);
    }
    send_script(client, TQD_OK);
    for (double end = seconds_now() + 1; seconds_now() < end;)
        link_expect(&client->lanes->link, TQD_EVENT);
}

static void sleep_until_just_before(Micros due) {
    sleep_for((double)(due - wall_now()) / SECOND - 0.002);
}

static void prepare_burst(Client *client, size_t size) {
    sleep_until_just_before(client_load_burst(client, size));
}

static void prepare_calendar_burst(Client *client, size_t size) {
    const size_t batch = 500;
    Micros due = (wall_now() / SECOND + 2) * SECOND;
    for (size_t first = 0; first < size; first += batch) {
        put_format(&client->lanes->script,
                   "{\"op\":\"schedule\",\"cron\":\"%d * * * * *\",\"tz\":\"%s\"",
                   (int)(due / SECOND % 60), zone_names[first / batch % COUNT_OF(zone_names)]);
        put_names(&client->lanes->script, NAME_LENGTH, first,
                  size - first < batch ? size - first : batch);
        put(&client->lanes->script, "}\n");
        lane_end_request(client->lanes);
    }
    send_script(client, TQD_OK);
    if (wall_now() > due)
        fail("the timers came due before all were set: the machine is too busy");
    sleep_until_just_before(due);
}

static uint64_t memory_used(Server *server) {
    link_send(&server->control, "{\"op\":\"stats\"}\n");
    return number_after(link_expect(&server->control, TQD_OK), "\"used\":");
}

/* Ended timers may leave the count at once, and be freed in slices for some time after. */
static void await_clean_up(Server *server) {
    double give_up = seconds_now() + PATIENCE_SECONDS;
    uint64_t before, after = memory_used(server);
    do {
        if (seconds_now() > give_up)
            fail("timers that have ended are still there");
        sleep_for(0.005);
        before = after;
        after = memory_used(server);
    } while (after < before || server_timers(server) > PROBE_TIMERS);
}

static void disconnect(Client *client, size_t size) {
    (void)size;
    must(shutdown(client->lanes->link.fd, SHUT_RDWR), "disconnect");
    await_clean_up(client->server);
}

static void cancel_by_prefix(Client *client, size_t size) {
    Link *link = &client->lanes->link;
    link_send(link, "{\"op\":\"cancel\",\"prefix\":\"" NAME_PREFIX "\"}\n");
    expect_count("cancelled", number_after(link_expect(link, TQD_OK), "\"cancelled\":"), size);
    await_clean_up(client->server);
}

/* The prefix leaves the first ten timers. */
static void list_by_prefix(Client *client, size_t size) {
    (void)size;
    static const char list[] = "{\"op\":\"list\",\"prefix\":\"" NAME_PREFIX "0000000\"";
    Link *link = &client->lanes->link;
    size_t found = 0;
    link_send(link, "%s}\n", list);
    for (;;) {
        Span page = link_expect(link, TQD_OK), cursor;
        for (Span rest = page; span_after(rest, "\"name\":", &rest);)
            found++;
        if (!span_after(page, "\"cursor\":\"", &cursor))
            break;
        link_send(link, "%s,\"cursor\":\"%.*s\"}\n", list, (int)strcspn(cursor.bytes, "\""),
                  cursor.bytes);
    }
    expect_count("timers listed", found, 10);
}

static void connect_many(Client *client, size_t size) {
    Client crowd = client_open(client->server, &tqd_form, (Shape){0}, size);
    client_run(&crowd, SCHEDULE, 10 * size, (Pace)ONE_A_LINE);
    client_close(&crowd);
    await_clean_up(client->server);
}

static const Neighbour neighbours[] = {
    {"nobody", "", 0, NULL, stay_quiet},
    {"a pipelined flood of ", " requests", 1, prepare_flood, perform},
    {"maximum-size lines", "", 0, prepare_long_lines, send_long_lines},
    {"maximum-size lines that are refused", "", 0, prepare_refused_lines, send_refused_lines},
    {"a client that never reads", "", 0, prepare_pings, write_without_reading},
    {"", " timers at every 100 µs", 0.01, NULL, tick_fast},
    {"", " timers due at once", 1, prepare_burst, client_receive},
    {"", " calendar timers due in the same second", 0.1, prepare_calendar_burst, client_receive},
    {"a disconnect with ", " timers", 1, client_load, disconnect},
    {"a cancel over ", " timers", 1, client_load, cancel_by_prefix},
    {"a filtered list over ", " timers", 1, client_load, list_by_prefix},
    {"a hash table growing to ", "", 5, prepare_growth, perform},
    {"", " connections", 0.01, NULL, connect_many},
};

static void live_beside(const Neighbour *neighbour) {
    size_t size = neighbour->share * settings.timers;
    char label[96];
    snprintf(label, sizeof label, "%s%s%s", neighbour->before, size ? spoken(size) : "",
             neighbour->after);
    Client client = client_start(&tqd_form, (Shape){0}, size);
    Probe *probe = probe_start(client.server);
    if (neighbour->set_up)
        neighbour->set_up(&client, size);
    probe_begin(probe);
    neighbour->disturb(&client, size);
    probe_finish(probe, label);
    client_stop(&client);
}

SECTION(fairness, .place = 40, .title = "A quiet client beside a busy one",
        .method = "A quiet client, of another user, has a timer at every 1 ms, and sends a ping "
                  "about as often without waiting for the last. A missed expiry counts with the "
                  "lateness that it had, so a stall weighs as much as it lasts. Samples are taken "
                  "only while the neighbour is at work. The row beside nobody shows the machine's "
                  "floor. The worst cases include the quiet client's waits for a core.") {
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        live_beside(&neighbours[i]);
}
