#include "client.h"

#include <stdlib.h>

#include "bench.h"

Client client_new(Server *server, const Form *form, Shape shape, size_t lane_count) {
    return (Client){.server = server,
                    .form = form,
                    .context = {.shape = shape, .epoch = wall_now()},
                    .lanes = allocate(lane_count, sizeof(Lane)),
                    .lane_count = lane_count};
}

Client client_open(Server *server, const Form *form, Shape shape, size_t lane_count) {
    Client client = client_new(server, form, shape, lane_count);
    for (size_t i = 0; i < lane_count; i++)
        client.lanes[i].link = link_open(server->socket);
    return client;
}

void client_close(Client *client) {
    for (size_t i = 0; i < client->lane_count; i++) {
        link_close(&client->lanes[i].link);
        buffer_free(&client->lanes[i].script);
    }
    free(client->lanes);
    free(client->context.ids);
}

Client client_start(const Form *form, Shape shape, size_t most_timers) {
    Server *server = allocate(1, sizeof *server);
    *server = (Server){
        .product = form->product, .durable = shape.durable, .memory = memory_for(most_timers)};
    server_start(server);
    return client_open(server, form, shape, 1);
}

void client_stop(Client *client) {
    server_stop(client->server);
    free(client->server);
    client_close(client);
}

void client_prepare(Client *client, Operation operation, size_t count, Pace pace) {
    size_t batch = client->form->verbs[operation].takes_many ? pace.batch : 1;
    size_t window = pace.in_flight / batch / client->lane_count;
    client->operation = operation;
    client->count = count;
    client->window = window ? window : 1;

    Pick *picks = picks_draw(&client->context.shape, operation, client->population, count);
    for (size_t i = 0; i < count; i += batch) {
        Lane *lane = &client->lanes[picks[i].timer % client->lane_count];
        client->form->put_request(&lane->script, &client->context, operation, &picks[i],
                                  count - i < batch ? count - i : batch);
        lane_end_request(lane);
    }
    free(picks);
}

static Reading reading_for(Client *client) {
    const Verb *verb = &client->form->verbs[client->operation];
    Context *context = &client->context;
    Reading reading = {.answer = span_of(verb->answer),
                       .has_number = verb->is_counted,
                       .refusal = product_refusal(client->form->product)};
    if (client->operation == SCHEDULE && context->shape.unnamed) {
        free(context->ids);
        reading.ids = context->ids = allocate(client->count, sizeof *context->ids);
        reading.answer = SPAN(TQD_OK ",\"id\":");
        reading.has_number = true;
    }
    if (context->shape.deadlines == NEAR) {
        reading.expiry = SPAN(TQD_EVENT);
        reading.expiries = client->count;
    }
    return reading;
}

double client_perform(Client *client) {
    bool keeps_timers = client->form->product != BARE_SERVER;
    size_t others = keeps_timers ? server_timers(client->server) - client->population : 0;
    Reading reading = reading_for(client);
    Outcome outcome =
        drive_with(client->lanes, client->lane_count, client->window, &reading, client->habit);

    if (client->form->verbs[client->operation].is_counted)
        expect_count("timers changed", outcome.sum, client->count);
    client->population =
        population_after(client->operation, client->population, client->count) - outcome.expiries;
    if (keeps_timers)
        expect_count("timers in the server", server_timers(client->server),
                     others + client->population);
    return outcome.seconds;
}

double client_run(Client *client, Operation operation, size_t count, Pace pace) {
    client_prepare(client, operation, count, pace);
    return client_perform(client);
}

void client_load(Client *client, size_t count) {
    if (count)
        client_run(client, SCHEDULE, count, (Pace)BATCHES);
}

/* Loading them an hour ahead tells how long the move to their real deadline may take. */
Micros client_load_burst(Client *client, size_t count) {
    client->context.shape = (Shape){.deadlines = EQUAL, .notation = AT_DECIMAL, .in_order = true};
    double start = seconds_now();
    client_load(client, count);
    Micros margin = (2 * (seconds_now() - start) + 0.3) * SECOND;
    Micros due = (wall_now() + margin) / MILLISECOND * MILLISECOND;
    client->context.epoch = due - HOUR - MILLISECOND;
    client_run(client, RESCHEDULE, count, (Pace)BATCHES);
    if (wall_now() > due)
        fail("the timers came due before all were set: the machine is too busy");
    return due;
}

void client_receive(Client *client, size_t count) {
    Reading events = {.expiry = SPAN(TQD_EVENT), .expiries = count};
    events.refusal = product_refusal(TQD);
    expect_count("events", drive(client->lanes, client->lane_count, 1, &events).expiries, count);
}
