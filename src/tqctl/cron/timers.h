/*
 * How a crontab is kept in the daemon, and changing all of that or none of it.
 *
 * Its jobs are timers in their users' STORED_QUEUE. Its text, and a note of the boot in which
 * @reboot jobs last ran, are timers in RECORD_QUEUE that never expire. The names of a crontab's
 * timers, in both queues, start with its prefix.
 */
#pragma once

#include <sys/types.h>

#include "tqctl/common/daemon.h"

#define RECORD_QUEUE "crontabs"
#define USER_PREFIX "crontab:"
#define SYSTEM_PREFIX "cron.d:"
/* The deadline of a timer that is never to expire by itself. */
#define FAR_FUTURE "2199-01-01T00:00:00Z"

/* A request for a queue of that user. */
TqRequest *request_for_user(const char *op, const char *queue, uid_t uid);
/* The user of a list entry, or of a queue in the stats. */
uid_t entry_user(const TqMessage *entry);

typedef struct Entries {
    TqMessage **items;
    size_t count;
} Entries;

/* Walks a "list" request, which it frees, for the timers whose names have that prefix. */
Entries entries_load(TqClient *client, TqRequest *list, const char *prefix);
void entries_free(Entries *entries);

typedef struct Change {
    const char *queue;
    uid_t uid;
    char *name;
    TqRequest *schedule;  /* NULL to remove the timer */
    const TqMessage *old; /* its list entry, or NULL if it is new */
    size_t line;          /* for messages; 0 if it has none */
    TqMessage *refusal;
} Change;

typedef struct Changes {
    Change *items;
    size_t count;
} Changes;

/* Returns a "schedule" request for that name, which the caller completes and `changes` owns. */
TqRequest *changes_put(Changes *changes, const char *queue, uid_t uid, const char *name,
                       const TqMessage *old, size_t line);
void changes_remove(Changes *changes, const char *queue, const TqMessage *old);

/* If the daemon refuses one, as at a quota, this undoes the others and fails. */
void changes_apply(Changes *changes, TqClient *client);
void changes_free(Changes *changes);
