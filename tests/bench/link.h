/* A connection to a server, read line by line. All three protocols end their lines with LF. */
#pragma once

#include <sys/types.h>

#include "text.h"

/* A server that says nothing for this long has failed. */
#define PATIENCE_SECONDS 120

typedef struct Link {
    int fd;
    const char *path;
    Buffer input;
} Link;

/* A new socket of that type, with that name. */
int link_bind(const char *path, int type);

/* False if nothing listens there. */
bool link_try_open(Link *link, const char *path);
Link link_open(const char *path);

/* As that user if we are root, and else as ourselves. */
Link link_open_as(const char *path, uid_t uid);

/* Replaces the connection by a new one, which is only for use with epoll: it has no time limit. */
void link_reopen(Link *link);

void link_close(Link *link);

void link_write(Link *link, Span bytes);
void link_send(Link *link, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Reads once, waiting if need be. Lines taken before are no longer valid. */
void link_fill(Link *link);

/* Whether input arrived within that time. */
bool link_await(Link *link, double seconds);

/* Takes a line that has already been read, without its LF. */
bool link_take_line(Link *link, Span *line);

/* Waits for the next line. */
Span link_line(Link *link);

/* Waits for the next line, which must start with `prefix`. */
Span link_expect(Link *link, const char *prefix);

_Noreturn void fail_on_line(Span line);
