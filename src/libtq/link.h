/* The socket. Whichever thread has to wait does the reading and writing for all.
 *
 * Reads and writes never block, and happen under the mutex. One waiting thread at a time sleeps in
 * poll, and the rest sleep until it returns. A thread that changes anything meanwhile wakes it.
 * Whoever waits to write also reads, so the daemon can never be stuck writing to us. */
#pragma once

#include "libtq/client.h"

#define LINK_CHUNK_BYTES (64 * 1024) /* read at once, and gathered before a send writes */

typedef struct Wait {
    bool (*is_over)(TqClient *client, const void *context);
    const void *context;
    int64_t timeout_us;
    bool ends_on_signal;
} Wait;

/* Returns 0 when the wait is over, else -ECONNRESET, -ETIMEDOUT, -EINTR, -ENOBUFS or -ENOMEM. */
int tq_link_wait(TqClient *client, const Wait *wait);

/* Writes as much of the outbox as the socket takes. */
void tq_link_write(TqClient *client);

/* Returns 0 if a request may be added now. It may release the mutex, so it comes first. */
int tq_link_admit(TqClient *client);
/* Adds a request, or a line, and with it one who awaits the reply. */
int tq_link_send(TqClient *client, const Draft *draft, Awaiter awaiter);
int tq_link_send_line(TqClient *client, Span line, Awaiter awaiter);

void tq_link_end(TqClient *client, Ending ending);
