/* A plain connection to the daemon. Formats are as in message.h: ' stands for ". */
#pragma once

#include "support/message.h"
#include "support/tqd.h"

typedef struct Client Client;

Client *client_connect(const Tqd *tqd);
Client *client_connect_as(const Tqd *tqd, const Identity *user); /* needs root */
Client *client_try_connect(const char *path);                    /* NULL if nothing listens */
int client_fd(const Client *client);
void client_half_close(Client *client);
void client_close(Client *client);

/* Writes exactly these bytes. False if the daemon has closed the connection. */
bool client_write(Client *client, const void *bytes, size_t size);
/* Writes one line; the newline is added. */
void client_send(Client *client, const char *format, ...) PRINTF_LIKE(2);

/* The next line as sent, reply or event, without its newline. It is valid until the next read,
 * and costs no memory, which suits long streams. */
const char *client_line(Client *client);
/* The same, but NULL at the end of the stream or when the time is up. */
const char *client_poll_line(Client *client, int timeout_ms);
/* Reads until the daemon closes the connection, and returns the number of lines it passed over. */
int client_await_end(Client *client);

/* The next reply. Events that come before it are set aside for client_event. */
Json *client_reply(Client *client);
Json *client_event(Client *client);
Json *client_poll_event(Client *client, int timeout_ms); /* NULL if none comes */

/* Send a request and return its reply. client_ok requires success, and client_refused an error
 * with that code. */
Json *client_call(Client *client, const char *format, ...) PRINTF_LIKE(2);
Json *client_ok(Client *client, const char *format, ...) PRINTF_LIKE(2);
Json *client_refused(Client *client, const char *error, const char *format, ...) PRINTF_LIKE(3);
