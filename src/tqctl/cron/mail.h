/* Mailing the output of a crontab's job, as its MAILTO and related variables ask. */
#pragma once

#include "tqctl/worker/job.h"

/* The path of sendmail, or NULL. The caller frees it. */
char *mail_find_sendmail(void);

/* Sets the mailer and the header of a job that has its environment, unless no mail is wanted or
 * there is no sendmail. */
void mail_prepare(Job *job);
