/* A queue's settings, as options, as fields of "configure", and as lines of an export. */
#pragma once

#include "tqctl/common/daemon.h"

extern const Option concurrency_option, rate_option, per_option, backoff_option, max_backoff_option,
    history_option;
#define SETTING_OPTIONS                                                                            \
    &concurrency_option, &rate_option, &per_option, &max_attempts_option, &backoff_option,         \
        &max_backoff_option, &history_option

/* Fill a "configure" request: from the options, or from the "settings" of an exported queue. The
 * second returns NULL, or the name of a member that is no setting. */
void request_set_settings(TqRequest *request, const Arguments *arguments);
const char *request_copy_settings(TqRequest *request, const TqMessage *exported);

/* Prints a reply to "configure", with each value as its option takes it. */
void settings_print(const TqMessage *reply);
