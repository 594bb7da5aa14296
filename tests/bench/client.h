/* Puts a workload through a form and the driver, and checks what the server did with it. */
#pragma once

#include "driver.h"
#include "form.h"

typedef struct Pace {
    size_t batch;     /* timers in a request, where the form takes many */
    size_t in_flight; /* timers, over all connections; each has at least one request out */
} Pace;

#define ONE_AT_A_TIME                                                                              \
    { 1, 1 }
#define ONE_A_LINE                                                                                 \
    { 1, 256 }
#define BATCHES                                                                                    \
    { 256, 4096 }

typedef struct Client {
    Server *server;
    const Form *form;
    Context context;
    Lane *lanes; /* timer t belongs to lane t % lane_count */
    size_t lane_count;
    size_t population;
    Habit habit;

    /* The work that has been prepared. */
    Operation operation;
    size_t count;
    size_t window;
} Client;

/* Its lanes are not connected yet. */
Client client_new(Server *server, const Form *form, Shape shape, size_t lane_count);

Client client_open(Server *server, const Form *form, Shape shape, size_t lane_count);
void client_close(Client *client);

/* One connection to a new server of its own, which is durable if the shape is. */
Client client_start(const Form *form, Shape shape, size_t most_timers);
void client_stop(Client *client);

/* Writes the requests for `count` timers. A CANCEL must be the client's last operation. */
void client_prepare(Client *client, Operation operation, size_t count, Pace pace);

/* Sends them, checks the replies and the server's count of timers. Returns the seconds taken. */
double client_perform(Client *client);

/* Both of these. */
double client_run(Client *client, Operation operation, size_t count, Pace pace);

/* Schedules `count` timers in the quickest way. */
void client_load(Client *client, size_t count);

/* Gives an empty tqd `count` timers that all have the deadline returned, which is soon. */
Micros client_load_burst(Client *client, size_t count);

/* Waits for so many of tqd's events. */
void client_receive(Client *client, size_t count);
