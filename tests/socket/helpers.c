#include "socket/helpers.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

const Identity ann = {61001, 61001, 2, (const gid_t[]){61099, TEAM_GID}};
const Identity bob = {61002, TEAM_GID, 0, NULL};
const Identity eve = {61003, 61003, 1, (const gid_t[]){61099}};

Client *fresh_client(void) {
    return client_connect(tqd_start());
}

char *with_quotes(const char *text) {
    char *copy = text_format("%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

char *fill_in(const char *pattern, const char *text) {
    char *head = with_quotes(pattern), *gap = strstr(head, "%s");
    *gap = '\0';
    return text_format("%s%s%s", head, text, gap + 2);
}

/* The fields as they follow another member. */
static char *more(const char *fields) {
    return text_format("%s%s", *fields ? "," : "", with_quotes(fields));
}

Client *subscriber(const Tqd *tqd, const char *fields) {
    Client *client = client_connect(tqd);
    client_ok(client, "{'op':'subscribe'%s}", more(fields));
    return client;
}

int64_t schedule(Client *client, const char *fields, ...) {
    va_list arguments;
    va_start(arguments, fields);
    const char *text = quoted_va(fields, arguments);
    va_end(arguments);
    return field_int(client_ok(client, "{'op':'schedule',%s}", text), "id");
}

void schedule_many(Client *client, const char *prefix, int count, const char *fields) {
    const char *rest = more(fields);
    char *line = suite_alloc(1024 * (strlen(prefix) + 16) + strlen(rest) + 64);
    for (int next = 0; next < count;) {
        char *end = stpcpy(line, "{\"op\":\"schedule\",\"names\":[");
        for (int i = 0; i < 1024 && next < count; i++)
            end += sprintf(end, "%s\"%s%d\"", i ? "," : "", prefix, next++);
        sprintf(end, "]%s}\n", rest);
        write_text(client, line);
        const char *reply = client_line(client);
        REQUIRE(strstr(reply, "\"ok\":true"), "a batch got %.300s", reply);
    }
}

int fill_quota(Client *client, const char *scope) {
    int count = 0;
    for (int size = 16 * KIB; size > 0; size /= 4) {
        const char *data = size > 1 ? quoted(",'data':'%s'", text_repeat("x", size)) : "";
        Json *reply;
        while (!field_at(
            reply = client_call(client, "{'op':'schedule','after':'1h'%s%s}", more(scope), data),
            "error"))
            REQUIRE(++count < 100000, "the quota never stopped the timers");
        assert_json(reply, "{'error':'quota_exceeded'}");
    }
    return count;
}

void ack(Client *client, Json *delivery) {
    assert_json(
        client_ok(client, "{'op':'ack','receipt':%" PRId64 "}", field_int(delivery, "receipt")),
        "{'acked':1}");
}

void retry(Client *client, Json *delivery, const char *fields) {
    assert_json(client_ok(client, "{'op':'retry','receipt':%" PRId64 "%s}",
                          field_int(delivery, "receipt"), more(fields)),
                "{'retried':1}");
}

Json *stats(Client *client) {
    return client_ok(client, "{'op':'stats'}");
}

int64_t stat_of(Client *client, const char *path) {
    return field_int(stats(client), path);
}

Json *list_all(Client *client, const char *fields) {
    Json *entries = parse_json("[]");
    for (const char *cursor = ""; cursor;) {
        Json *page = client_ok(client, "{'op':'list'%s%s}", more(fields), cursor);
        for (int i = 0, count = field_length(page, "timers"); i < count; i++)
            json_object_array_add(
                entries, json_object_get(json_object_array_get_idx(field_at(page, "timers"), i)));
        cursor =
            field_at(page, "cursor") ? quoted(",'cursor':'%s'", field_text(page, "cursor")) : NULL;
    }
    return entries;
}

int count_listed(Client *client, const char *fields) {
    return field_length(list_all(client, fields), "");
}

Json *entry_of(Client *client, const char *queue, int64_t id) {
    const char *scope = queue ? text_format(",'queue':'%s'", queue) : "";
    Json *entries = list_all(client, text_format("'id':%" PRId64 "%s", id, scope));
    return field_at(assert_json(entries, "[{'id':%" PRId64 "}]", id), "0");
}

Json *await_state(Client *client, const char *queue, int64_t id, const char *state) {
    Json *entry = entry_of(client, queue, id);
    for (int64_t start = elapsed_us(); strcmp(field_text(entry, "state"), state) != 0;) {
        suite_await_step(start, text_format("%s in %s", state, json_text(entry)));
        entry = entry_of(client, queue, id);
    }
    return entry;
}

void assert_quiet(Client *client, int milliseconds) {
    int64_t marker = schedule(client, "'after':'%dms'", milliseconds);
    assert_json(client_event(client), "{'id':%" PRId64 "}", marker);
}

void await_wall_time(int64_t time_us) {
    AWAIT(wall_us() > time_us);
}

int64_t raw_int(const char *line, const char *name) {
    size_t size = strlen(name);
    for (const char *at = line; (at = strstr(at + 1, name));)
        if (at[-1] == '"' && at[size] == '"' && at[size + 1] == ':')
            return strtoll(at + size + 2, NULL, 10);
    return 0;
}

void write_text(Client *client, const char *text) {
    REQUIRE(client_write(client, text, strlen(text)), "the daemon closed the connection");
}

size_t flood(Client *client, const char *line, size_t max_bytes) {
    const char *block = text_repeat(text_format("%s\n", with_quotes(line)), 256);
    size_t block_size = strlen(block), done = 0;
    struct pollfd watch = {.fd = client_fd(client), .events = POLLOUT};
    while (done < max_bytes && poll(&watch, 1, 1000) > 0) {
        size_t offset = done % block_size;
        ssize_t sent = send(watch.fd, block + offset, block_size - offset, MSG_DONTWAIT);
        REQUIRE(sent > 0 || errno == EAGAIN, "cannot write: %m");
        done += sent > 0 ? sent : 0;
    }
    return done;
}

long resident_kib(const Tqd *tqd) {
    return process_status_field(tqd->process->pid, "VmRSS");
}

/* Nanoseconds on a CPU and times scheduled: a spin moves the one and a tick the other. */
static const char *activity(const Tqd *tqd) {
    return file_read(text_format("/proc/%d/schedstat", tqd->process->pid));
}

static bool sleeps_a_while(const Tqd *tqd) {
    const char *before = activity(tqd);
    for (int i = 0; i < 12; i++) {
        sleep_ms(100);
        if (strcmp(before, activity(tqd)) != 0)
            return false;
    }
    return true;
}

void assert_sleeps(const Tqd *tqd) {
    AWAIT(sleeps_a_while(tqd));
}
