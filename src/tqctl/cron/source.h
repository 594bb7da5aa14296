/* The text of an installed crontab, with its comments and options, for -l and -e. */
#pragma once

#include "tqctl/cron/reader.h"
#include "tqctl/cron/timers.h"

typedef struct Source {
    const char *prefix;
    uid_t uid;
    Entries parts; /* a payload is too small for the largest crontabs */
    char *text;    /* NULL if there is no such crontab */
    char *file;    /* as in CrontabOptions */
    bool catches_up;
    Micros timeout;
} Source;

Source source_load(TqClient *client, uid_t uid, const char *prefix);
void source_free(Source *source);

/* Adds the changes that put another text in its place, or for NULL remove it. */
void source_replace(const Source *source, const char *text, const CrontabOptions *options,
                    Changes *changes);
