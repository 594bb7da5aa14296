/* Steps that many of the socket tests take. In `fields` and `scope`, ' stands for ". */
#pragma once

#include <inttypes.h>

#include "support/support.h"

#define MS INT64_C(1000)
#define SECOND (1000 * MS)
#define HOUR (3600 * SECOND)
#define KIB 1024
#define MIB (1024 * KIB)
#define YEAR_2100_US (INT64_C(4102444800) * SECOND)

#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* The uids need no accounts. Ann is in the team by a supplementary group, and Bob by his own. */
enum {
    TEAM_GID = 61100
};
extern const Identity ann, bob, eve;

/* For text from a table, which cannot be a format. fill_in puts `text` in place of one %s. */
char *with_quotes(const char *text);
char *fill_in(const char *pattern, const char *text);

/* A connection to a new daemon with default settings. */
Client *fresh_client(void);
Client *subscriber(const Tqd *tqd, const char *fields);

int64_t schedule(Client *client, const char *fields, ...) PRINTF_LIKE(2); /* returns the id */
/* Names them `prefix` and a number from 0. No event may arrive meanwhile. */
void schedule_many(Client *client, const char *prefix, int count, const char *fields);
/* Schedules until the quota refuses even a timer without data, and returns how many it took. */
int fill_quota(Client *client, const char *scope);

/* Requires the request to count the delivery. */
void ack(Client *client, Json *delivery);
void retry(Client *client, Json *delivery, const char *fields);

Json *stats(Client *client);
int64_t stat_of(Client *client, const char *path);
Json *list_all(Client *client, const char *fields); /* the entries of all pages, as one array */
int count_listed(Client *client, const char *fields);
Json *entry_of(Client *client, const char *queue, int64_t id); /* `queue` may be NULL */
Json *await_state(Client *client, const char *queue, int64_t id, const char *state);

/* Requires that no event comes ahead of a marker timer, due after that many milliseconds. */
void assert_quiet(Client *client, int milliseconds);
void await_wall_time(int64_t time_us);

/* An integer member of a line, without the cost of parsing it; 0 if there is none. */
int64_t raw_int(const char *line, const char *name);
void write_text(Client *client, const char *text);

/* Writes copies of a line, reading nothing, until the daemon takes no more or `max_bytes` are
 * out. Returns the number of bytes written, which may end within a line. */
size_t flood(Client *client, const char *line, size_t max_bytes);

long resident_kib(const Tqd *tqd);
/* Requires that the daemon comes to sleep for a while with no wake-up at all. */
void assert_sleeps(const Tqd *tqd);
