/*
 * What must change so that the daemon's jobs match a crontab.
 *
 * A job's history goes with its timer's name. So each line takes the name of the installed job
 * that is most like it, wherever that stood in the file: one that is the same in all; else one
 * with its command and times; else one with its command; else the only one left with its times.
 */
#pragma once

#include "tqctl/cron/reader.h"
#include "tqctl/cron/timers.h"

typedef enum Action {
    ACTION_ADD,
    ACTION_EDIT,
    ACTION_KEEP,
    ACTION_REMOVE,
    ACTION_END,
} Action;

typedef struct Step {
    Action action;
    uid_t uid;
    char *name;
    const CrontabJob *job; /* NULL to remove */
    const TqMessage *old;  /* the list entry; NULL to add */
} Step;

typedef struct Plan {
    Step *steps; /* in the order of the file, and then the removals */
    size_t count;
    size_t totals[ACTION_END];
    const CrontabOptions *options;
    Entries installed;
} Plan;

Plan plan_make(TqClient *client, const Crontab *crontab, const CrontabOptions *options,
               const char *prefix);
void plan_free(Plan *plan);

void plan_add_changes(const Plan *plan, Changes *changes);
