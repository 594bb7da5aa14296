#include "tqctl/cron/account.h"

#include <limits.h>
#include <pwd.h>

#include "tqctl/cron/timers.h"
#include "tqctl/worker/stored.h"

#define SYSTEM_SOCKET "/run/tqd.sock"

const char *account_name(uid_t uid) {
    static char name[LOGIN_NAME_MAX];
    static uid_t named;
    if (*name && named == uid)
        return name;
    const struct passwd *user = getpwuid(named = uid);
    if (user)
        snprintf(name, sizeof name, "%s", user->pw_name);
    else
        snprintf(name, sizeof name, "%u", uid);
    return name;
}

static bool has_runner(uid_t uid, const TqMessage *stats) {
    for (const TqMessage *queue = tq_message_first(stats, "queues"); queue;
         queue = tq_message_next(queue))
        if (span_equal(message_text(queue, "queue"), SPAN(STORED_QUEUE)) &&
            !tq_message_get(queue, "gid") && entry_user(queue) == uid)
            return message_number(queue, "subscribers") > 0;
    return false;
}

void account_check_runner(uid_t uid, const TqMessage *stats, const Arguments *arguments) {
    if (has_runner(uid, stats))
        return;
    const char *name = account_name(uid), *socket = daemon_socket(arguments);
    notice("%s has no runner, so nothing will run until one is started:", name);
    if (strcmp(socket, SYSTEM_SOCKET) == 0)
        notice("  sudo systemctl enable --now tqd-runner@%s", name);
    else if (has_option(arguments, &user_option))
        notice("  systemctl --user enable --now tqd-user-runner");
    else
        notice("  tqctl runner --socket %s", socket);
}
