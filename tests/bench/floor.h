/* The least that any server can do for a request: epoll, one read and one write. */
#pragma once

#include <sys/types.h>

/* Starts a process that listens there, and answers each read as tqd answers a `schedule`. */
pid_t floor_start(const char *socket_path);
