/* Reads the text of a crontab, as crontab(5) describes it, into the jobs that it asks for. */
#pragma once

#include <sys/types.h>

#include "base/micros.h"
#include "base/span.h"

/* What applies to a whole crontab, besides its text. */
typedef struct CrontabOptions {
    bool is_system; /* its lines name their users */
    uid_t uid;      /* else, the user of all */
    bool catches_up;
    Micros timeout;
    const char *file; /* the base name of a system crontab's file, or NULL */
} CrontabOptions;

typedef struct CrontabJob {
    size_t line;
    uid_t uid;
    char *cron; /* NULL for @reboot */
    char *zone; /* NULL for the host's */
    Micros jitter;
    char *command; /* without its input */
    char *payload; /* the stored command */
} CrontabJob;

typedef struct Crontab {
    CrontabJob *jobs;
    size_t count;
    bool names_mail_address; /* some job has a MAILTO that is not empty */
} Crontab;

/* The text with plain line ends, also after its last line, and no byte-order mark. The caller
 * frees it. */
char *crontab_text_clean(Span text);

/* Takes a clean text. It reports each bad line on standard error, with `source` and its number,
 * and then returns false. The crontab must be freed either way. */
bool crontab_read(const char *text, const char *source, const CrontabOptions *options,
                  Crontab *crontab);
void crontab_free(Crontab *crontab);
