/* The whole life of a durable job: it is scheduled, delivered and acknowledged. */
#include "cycle.h"

#include "bench.h"
#include "results.h"
#include "sections.h"

#define PREFETCH 256
#define PRODUCERS 50
#define WORKERS 50

/* How a worker asks for deliveries and settles each of them, one a line. */
typedef struct Worker {
    const char *opening; /* the prefetch and the end of the request follow, unless it is empty */
    const char *ask;     /* once for each delivery, where a server has no prefetch of its own */
    const char *delivery;
    const char *handle; /* comes before the number with which a delivery is settled */
    const char *ack_start;
    const char *ack_end;
    const char *settled;
} Worker;

static const Worker tqd_worker = {"{\"op\":\"subscribe\",\"queue\":\"q0\",\"prefetch\":",
                                  "",
                                  TQD_EVENT,
                                  "\"receipt\":",
                                  "{\"op\":\"ack\",\"receipt\":",
                                  "}\n",
                                  TQD_OK ",\"acked\":1"};
static const Worker beanstalkd_worker = {"",        "reserve\r\n", "RESERVED ", "RESERVED ",
                                         "delete ", "\r\n",        "DELETED"};

static const Worker *worker_of(const Form *form) {
    return form->product == BEANSTALKD ? &beanstalkd_worker : &tqd_worker;
}

static void put_opening(Buffer *out, const Worker *worker, int prefetch) {
    if (*worker->opening)
        put_format(out, "%s%d}\n", worker->opening, prefetch);
}

static void put_ack(Buffer *out, const Worker *worker, Span delivery) {
    put(out, worker->ack_start);
    put_number(out, number_after(delivery, worker->handle), 1);
    put(out, worker->ack_end);
}

/* One connection, pipelined */

static void consume(Client *client, const Worker *worker, size_t count) {
    Link *link = &client->lanes->link;
    Span delivery = span_of(worker->delivery), confirmation = span_of(worker->settled);
    Span refusal = product_refusal(client->form->product);
    Buffer out = {0};
    size_t asked = 0, delivered = 0, settled = 0;
    put_opening(&out, worker, PREFETCH);
    while (settled < count) {
        for (; asked < count && asked < delivered + PREFETCH; asked++)
            put(&out, worker->ask);
        link_write(link, buffer_span(&out));
        buffer_consume(&out, buffer_length(&out));
        link_fill(link);
        for (Span line; link_take_line(link, &line);) {
            if (span_starts_with(line, delivery)) {
                put_ack(&out, worker, line);
                delivered++;
            } else if (span_starts_with(line, refusal)) {
                fail_on_line(line);
            }
            settled += span_starts_with(line, confirmation);
        }
    }
    buffer_free(&out);
    expect_count("deliveries", delivered, count);
}

void cycle_settle(Client *client, size_t count, const char *start, const char *end,
                  const char *settled) {
    Worker worker = tqd_worker;
    worker.ack_start = start;
    worker.ack_end = end;
    worker.settled = settled;
    consume(client, &worker, count);
}

void cycle_consume(Client *client, size_t count) {
    consume(client, worker_of(client->form), count);
    expect_count("timers left", server_timers(client->server), 0);
    client->population = 0;
}

static double pipelined_rate(const Form *form) {
    size_t count = timers_over(form->product == BEANSTALKD ? 400 : 2);
    Client client =
        client_start(form, (Shape){.deadlines = NOW, .queues = 1, .durable = true}, count);
    double seconds = client_run(&client, SCHEDULE, count, (Pace)ONE_A_LINE), start = seconds_now();
    cycle_consume(&client, count);
    seconds += seconds_now() - start;
    client_stop(&client);
    return count / seconds;
}

/* Many producers and workers */

static void acknowledge(Lane *lane, Span delivery, const void *context) {
    const Worker *worker = context;
    put_ack(&lane->script, worker, delivery);
    put(&lane->script, worker->ask);
    lane_end_request(lane);
}

static Link open_worker(const Server *server, const Worker *worker) {
    Link link = link_open(server->socket);
    Buffer out = {0};
    put_opening(&out, worker, 1);
    put(&out, worker->ask);
    link_write(&link, buffer_span(&out));
    buffer_free(&out);
    if (*worker->opening)
        link_expect(&link, TQD_OK);
    return link;
}

static double crowd_rate(const Form *form) {
    const Worker *worker = worker_of(form);
    size_t count = timers_over(form->product == BEANSTALKD ? 400 : 40);
    Server server = {.product = form->product, .durable = true};
    server_start(&server);
    Shape shape = {.deadlines = NOW, .queues = 1, .durable = true, .payload = 200};
    Client client = client_new(&server, form, shape, PRODUCERS + WORKERS);
    for (size_t i = 0; i < PRODUCERS + WORKERS; i++)
        client.lanes[i].link =
            i < PRODUCERS ? link_open(server.socket) : open_worker(&server, worker);
    client.lane_count = PRODUCERS; /* only they have requests in advance */
    client_prepare(&client, SCHEDULE, count, (Pace)ONE_AT_A_TIME);
    client.lane_count += WORKERS;

    Reading reading = {.answer = span_of(form->verbs[SCHEDULE].answer),
                       .refusal = product_refusal(form->product),
                       .expiry = span_of(worker->delivery),
                       .expiries = count,
                       .settle = acknowledge,
                       .context = worker,
                       .settled = span_of(worker->settled)};
    Outcome outcome = drive(client.lanes, client.lane_count, 1, &reading);
    expect_count("deliveries", outcome.expiries, count);
    expect_count("timers left", server_timers(&server), 0);
    server_stop(&server);
    client_close(&client);
    return count / outcome.seconds;
}

static void race_cycles(const char *label, double (*rate)(const Form *), const Form *peer,
                        double times) {
    for (size_t i = 0; i < 2; i++) {
        const Form *form = turn(i, 2) ? peer : &tqd_form;
        if (product_is_wanted(form->product))
            record(row_for(PER_SECOND, (Target){TIMES_AT_LEAST, times}, "%s", label),
                   form == peer ? BASELINE : SUBJECT, form->name, rate(form));
    }
}

static void race_both_cycles(const Form *peer, double crowd_times, double pipelined_times) {
    race_cycles("50 producers and 50 workers", crowd_rate, peer, crowd_times);
    race_cycles("one connection, 256 in flight", pipelined_rate, peer, pipelined_times);
}

SECTION(cycle, .place = 12, .flags = MAIN,
        .title = "Durable jobs: schedule, deliver and acknowledge",
        .method = "Producers have one request in flight, with a 200-byte payload and no delay. "
                  "Workers run beside them, with a prefetch of 1. The one connection first "
                  "schedules all its jobs, without payloads, and then works them off. beanstalkd "
                  "syncs for each job, so it is given fewer.") {
    race_both_cycles(&beanstalkd_form, 5, 10);
}

SECTION(earlier, .place = 62, .flags = INTERNAL,
        .title = "Durable jobs, beside the tqd of --earlier") {
    Form earlier = tqd_form;
    earlier.name = "the earlier tqd";
    earlier.product = EARLIER_TQD;
    if (settings.earlier)
        race_both_cycles(&earlier, 0.9, 0.9);
}
