#include "socket/excess.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

Crowd crowd_writing(const Tqd *tqd, const Identity *user, int count, const char *text) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    Crowd crowd = {count, suite_alloc((size_t)count * sizeof(Client *))};
    for (int i = 0; i < count; i++)
        crowd.clients[i] = user ? client_connect_as(tqd, user) : client_connect(tqd);
    /* Connections are accepted in order, so this reply comes after all have been. */
    Client *last = client_connect(tqd);
    client_call(last, "{'op':'ping'}");
    client_close(last);
    for (int i = 0; i < count; i++)
        client_write(crowd.clients[i], text, strlen(text));
    return crowd;
}

void crowd_close(Crowd crowd) {
    for (int i = 0; i < crowd.count; i++)
        client_close(crowd.clients[i]);
}

long crowd_unread(Crowd crowd) {
    long total = 0;
    for (int i = 0, bytes; i < crowd.count; i++)
        total += ioctl(client_fd(crowd.clients[i]), FIONREAD, &bytes) == 0 ? bytes : 0;
    return total;
}

/* Each has a payload of its own. The ones to cancel have names. */
int fill_and_thin_out(Client *client, int payload, int spacing) {
    const char *data = text_repeat("x", (size_t)payload);
    int lines = 1 + 64 * KIB / (payload + 100), count = 0;
    char *script = suite_alloc((size_t)lines * ((size_t)payload + 100));
    for (bool is_full = false; !is_full;) {
        char *end = script;
        for (int i = count; i < count + lines; i++) {
            end = stpcpy(end, "{\"op\":\"schedule\",\"after\":3600,");
            if (i % spacing)
                end += sprintf(end, "\"name\":\"thin %d\",", i);
            end += sprintf(end, "\"data\":\"%s\"}\n", data);
        }
        write_text(client, script);
        for (int i = 0; i < lines; i++) {
            const char *reply = client_line(client);
            is_full |= strstr(reply, "quota_exceeded") != NULL;
            count += strstr(reply, "\"ok\":true") != NULL;
            REQUIRE(is_full || strstr(reply, "\"ok\":true"), "a timer got %.300s", reply);
        }
    }
    client_ok(client, "{'op':'cancel','prefix':'thin '}");
    return count;
}
