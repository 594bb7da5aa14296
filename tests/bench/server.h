/* The servers under test. Each has a private folder for its socket and its files. */
#pragma once

#include "link.h"
#include "process.h"

#define TQD_OK "{\"ok\":true"
#define TQD_REFUSAL "{\"ok\":false"
#define TQD_EVENT "{\"event\":\"expired\""
#define TQD_PING "{\"op\":\"ping\"}\n"

typedef enum Product {
    TQD,
    REDIS,
    BEANSTALKD,
    EARLIER_TQD,
    BARE_SERVER, /* see floor.h */
} Product;

typedef struct Server {
    Product product;
    bool durable;                  /* a peer syncs before each reply; tqd is asked timer by timer */
    const char *memory;            /* tqd's --user-memory, where its default is too small */
    void (*prepare)(void *server); /* as in Launch */
    char folder[160];
    char socket[176];
    pid_t pid;
    Link control;
} Server;

/* Whether this run measures that product. */
bool product_is_wanted(Product product);

/* How a line starts in which the product refuses a request. */
Span product_refusal(Product product);

/* The --user-memory that so many plain timers need, or NULL if the default will do. */
const char *memory_for(size_t timers);

/* Takes a server with its first fields set, starts it in a new folder, and waits for an answer. */
void server_start(Server *server);

/* The steps of server_start(), for those who restart a server. */
void server_make_folder(Server *server);
void server_launch(Server *server);
void server_await(Server *server);
void server_kill(Server *server);

/* Kills it and removes its folder. */
void server_stop(Server *server);

/* The timers that it says it holds, in any form. Not for the bare server. */
size_t server_timers(Server *server);

/* One round trip that asks for nothing. False while Redis is still loading. */
bool server_ping(Server *server, Link *link);

/* Prints the last words of the server that was started last in that scratch folder. */
void server_show_log(const char *scratch);
