/* Ways in which one user can try to make the daemon hold more than the quota. */
#pragma once

#include "socket/helpers.h"

typedef struct Crowd {
    int count;
    Client **clients;
} Crowd;

/* `user` may be NULL. All are connected before any writes, and some may have been turned away. */
Crowd crowd_writing(const Tqd *tqd, const Identity *user, int count, const char *text);
void crowd_close(Crowd crowd);

/* The bytes that wait in their sockets. */
long crowd_unread(Crowd crowd);

/* Fills the quota with payloads of that size, and then cancels all but one timer in `spacing`.
 * Returns how many it had set. */
int fill_and_thin_out(Client *client, int payload, int spacing);
