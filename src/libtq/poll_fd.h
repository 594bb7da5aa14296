/* Keeps the descriptor of tq_get_fd readable exactly while tq_dispatch has something to do. */
#pragma once

#include "libtq/client.h"

/* To be called after each change to the inbox or outbox. */
void tq_poll_fd_update(TqClient *client);
void tq_poll_fd_close(PollFd *poll_fd);
