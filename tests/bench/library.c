#include "library.h"

#include <stdlib.h>

#include "bench.h"
#include "results.h"
#include "sections.h"

static void check(int result) {
    if (result < 0)
        fail("libtq: %s", strerror(-result));
}

static void on_error(TqClient *client, TqTimerId timer, const TqMessage *error, void *userdata) {
    (void)client;
    (void)timer;
    (void)userdata;
    fail("libtq: %s", tq_message_get_string(error, "message", NULL));
}

static void on_event(TqClient *client, const TqMessage *event, void *userdata) {
    (void)client;
    (void)event;
    ((Library *)userdata)->expiries++;
}

/* Each of these adds the one field that says what was done to the number that it is given. */
static void on_scheduled(TqClient *client, const TqMessage *reply, void *sum) {
    (void)client;
    *(uint64_t *)sum += tq_message_get_integer(reply, "id", 0);
}

static void on_rescheduled(TqClient *client, const TqMessage *reply, void *sum) {
    (void)client;
    *(uint64_t *)sum += tq_message_get_integer(reply, "rescheduled", 0);
}

static void on_cancelled(TqClient *client, const TqMessage *reply, void *sum) {
    (void)client;
    *(uint64_t *)sum += tq_message_get_integer(reply, "cancelled", 0);
}

void library_open(Library *library, Server *server, Shape shape, size_t count) {
    *library = (Library){.server = server,
                         .context = {.shape = shape, .epoch = wall_now()},
                         .connections = allocate(count, sizeof(TqClient *)),
                         .count = count};
    for (size_t i = 0; i < count; i++) {
        check(tq_connect(server->socket, &library->connections[i]));
        tq_on_error(library->connections[i], on_error, NULL);
        tq_on_event(library->connections[i], on_event, library);
    }
}

void library_close(Library *library) {
    for (size_t i = 0; i < library->count; i++)
        tq_close(library->connections[i]);
    free(library->connections);
    free(library->context.ids);
}

/* One operation under way. */
typedef struct Job {
    Library *library;
    Operation operation;
    bool creates;
    Notation notation;
    TqRequest *request;
    const char *text; /* the next of the prepared strings */
    uint64_t sum;
} Job;

static void end_text(Buffer *texts) {
    put_repeated(texts, '\0', 1);
}

/* The strings of one request, in the order in which fill_request() takes them. */
static void put_texts(Buffer *texts, const Job *job, Pick pick) {
    const Context *context = &job->library->context;
    const Shape *shape = &context->shape;
    if (shape->queues > 1) {
        put_format(texts, "q%zu", pick.timer % shape->queues);
        end_text(texts);
    }
    if (!shape->unnamed) {
        put_name(texts, shape, pick.timer);
        end_text(texts);
    }
    if (job->operation != CANCEL && is_in_words(job->notation)) {
        put_time(texts, job->notation, context->epoch, pick.delay_ms);
        end_text(texts);
    }
    if (job->creates && shape->payload) {
        put_payload(texts, shape->payload - strlen("\"\""), pick.timer);
        end_text(texts);
    }
}

static void set_next_text(Job *job, const char *field) {
    tq_request_set_string(job->request, field, job->text);
    job->text += strlen(job->text) + 1;
}

static void set_time(Job *job, uint32_t delay_ms) {
    const char *field = notation_fields[job->notation];
    Micros time = delay_ms * MILLISECOND;
    if (job->notation == AT_DECIMAL)
        time += job->library->context.epoch / MILLISECOND * MILLISECOND;
    if (is_in_words(job->notation))
        set_next_text(job, field);
    else
        tq_request_set_micros(job->request, field,
                              job->notation == AFTER_WHOLE ? time / SECOND * SECOND : time);
}

/* A setter's failure comes back from the send. */
static void fill_request(Job *job, Pick pick) {
    const Context *context = &job->library->context;
    if (context->shape.queues > 1)
        set_next_text(job, "queue");
    if (!context->shape.unnamed)
        set_next_text(job, "name");
    else if (!job->creates)
        tq_request_set_integer(job->request, "id", context->ids[pick.timer]);
    if (job->operation != CANCEL)
        set_time(job, pick.delay_ms);
    if (job->creates && job->notation == CRON)
        tq_request_set_string(job->request, "tz", zone_names[pick.timer % COUNT_OF(zone_names)]);
    if (job->creates && context->shape.payload)
        set_next_text(job, "data");
}

static Job job_new(Library *library, Operation operation) {
    const Shape *shape = &library->context.shape;
    Job job = {.library = library,
               .operation = operation,
               .creates = operation_creates(operation),
               .notation = shape_notation(shape, operation)};
    job.request = tq_request_new(operation_names[job.creates ? SCHEDULE : operation]);
    if (shape->queues == 1)
        tq_request_set_string(job.request, "queue", "q0");
    if (job.creates && shape->queues && !shape->durable)
        tq_request_set_bool(job.request, "durable", false);
    return job;
}

static void drain_all(Library *library) {
    for (size_t i = 0; i < library->count; i++)
        check(tq_flush(library->connections[i]));
    for (size_t i = 0; i < library->count; i++)
        check(tq_drain(library->connections[i], 0));
}

static void send_all(Job *job, const Pick *picks, size_t count, Pace pace) {
    static const TqCallback callbacks[OPERATIONS] = {on_scheduled, on_rescheduled, on_cancelled,
                                                     on_scheduled};
    Library *library = job->library;
    uint64_t *ids = job->creates ? library->context.ids : NULL;
    for (size_t i = 0; i < count; i++) {
        TqClient *connection = library->connections[picks[i].timer % library->count];
        fill_request(job, picks[i]);
        check(tq_send(connection, job->request, pace.batch > 1 ? NULL : callbacks[job->operation],
                      ids ? &ids[picks[i].timer] : &job->sum));
        if (library->count == 1)
            check(tq_drain(connection, pace.in_flight - 1));
        else if ((i + 1) % pace.in_flight == 0)
            drain_all(library);
    }
    drain_all(library);
    while (library->context.shape.deadlines == NEAR && library->expiries < count)
        check(tq_dispatch(library->connections[0], TQ_FOREVER));
}

double library_run(Library *library, Operation operation, size_t count, Pace pace) {
    Job job = job_new(library, operation);
    Pick *picks = picks_draw(&library->context.shape, operation, library->population, count);
    Buffer texts = {0};
    for (size_t i = 0; i < count; i++)
        put_texts(&texts, &job, picks[i]);
    job.text = buffer_span(&texts).bytes;
    if (operation == SCHEDULE && library->context.shape.unnamed) {
        free(library->context.ids);
        library->context.ids = allocate(count, sizeof(uint64_t));
    }
    size_t others = server_timers(library->server) - library->population;
    library->expiries = 0;

    double start = seconds_now();
    send_all(&job, picks, count, pace);
    double seconds = seconds_now() - start;

    if (!job.creates && pace.batch == 1)
        expect_count("timers changed", job.sum, count);
    library->population =
        population_after(operation, library->population, count) - library->expiries;
    expect_count("timers in the server", server_timers(library->server),
                 others + library->population);
    tq_request_free(job.request);
    buffer_free(&texts);
    free(picks);
    return seconds;
}

static void race_the_socket(const char *label, Pace pace, bool through_library) {
    Client client = client_start(&tqd_form, (Shape){0}, settings.timers);
    Library library;
    library_open(&library, client.server, (Shape){0}, 1);
    for (Operation operation = SCHEDULE; operation <= CANCEL; operation++) {
        double seconds = through_library ? library_run(&library, operation, settings.timers, pace)
                                         : client_run(&client, operation, settings.timers, pace);
        record(row_for(PER_SECOND, (Target){TIMES_AT_LEAST, 0.8}, "%s through libtq, %s",
                       operation_names[operation], label),
               through_library ? SUBJECT : BASELINE, through_library ? "libtq" : "raw socket",
               settings.timers / seconds);
    }
    library_close(&library);
    client_stop(&client);
}

SECTION(libtq, .place = 66, .flags = INTERNAL | ONCE, .title = "libtq beside the raw socket") {
    for (size_t i = 0; i < 2; i++)
        race_the_socket("a callback for each", (Pace)ONE_A_LINE, turn(i, 2));
    for (size_t i = 0; i < 2; i++)
        race_the_socket("merged into batches", (Pace)BATCHES, turn(i, 2));
}
