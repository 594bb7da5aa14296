/*
 * The real daemon, killed at random moments under load. One connection sends a script of changes to
 * named timers. After the kill, the timers must be as some prefix of the script leaves them, and
 * that prefix must hold every change that got a reply.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/support.h"

enum {
    ROUNDS = 120,
    DUE_NAMES = 16, /* the first names are of timers that are due at once, and then acked */
    NAMES = 300,
    STEPS = 400,
};

typedef struct Step {
    int name;
    int value; /* the timer's payload starts with it; 0 ends the timer */
} Step;

typedef struct Run {
    Tqd *tqd;
    unsigned seed;
    int values[NAMES];
    int last_value;
    Step script[STEPS];
    int length;
    int confirmed;
    int64_t ids[ROUNDS * STEPS];
    size_t id_count;
    int acks;
    int cut_short;
} Run;

static int below(Run *run, int limit) {
    return rand_r(&run->seed) % limit;
}

static int number_in(Json *value, const char *field) {
    return (int)strtol(field_text(value, field), NULL, 10);
}

/* Reclaiming gives a receipt at once, where an offer would wait for a second after each start. */
static int64_t reclaim(Client *client, Json *timer) {
    Json *reply =
        client_ok(client, "{'op':'reclaim','queue':'q','id':%" PRId64 ",'due_us':%" PRId64 "}",
                  field_int(timer, "id"), field_int(timer, "due_us"));
    return field_int(reply, "reclaimed") ? field_int(reply, "receipt") : 0;
}

/* Also takes the timers that are ready. */
static void list_values(Client *client, int *values, int64_t *receipts) {
    client_ok(client, "{'op':'subscribe','queue':'q','prefetch':0}");
    Json *page = client_ok(client, "{'op':'list','queue':'q','limit':%d}", 2 * NAMES);
    for (;;) {
        for (int i = 0; i < field_length(page, "timers"); i++) {
            Json *timer = json_object_array_get_idx(field_at(page, "timers"), (size_t)i);
            int name = number_in(timer, "name");
            REQUIRE(!values[name], "two timers are named %d", name);
            values[name] = number_in(timer, "data");
            if (strcmp(field_text(timer, "state"), "ready") == 0)
                receipts[name] = reclaim(client, timer);
        }
        if (!field_at(page, "cursor"))
            return;
        page = client_ok(client, "{'op':'list','queue':'q','cursor':'%s'}",
                         field_text(page, "cursor"));
    }
}

static void assert_prefix_survived(Run *run, const int *found) {
    for (int i = 0; i < run->confirmed || memcmp(run->values, found, sizeof run->values) != 0;
         i++) {
        REQUIRE(i < run->length, "after %d replies of %d, the timers match no prefix of the script",
                run->confirmed, run->length);
        run->values[run->script[i].name] = run->script[i].value;
    }
}

static void send_schedule(Run *run, Client *client, int name, const char *after) {
    run->script[run->length++] = (Step){name, ++run->last_value};
    client_send(client, "{'op':'schedule','queue':'q','name':'%d','after':'%s','data':'%d%*s'}",
                name, after, run->last_value, below(run, 50) ? below(run, 300) : 9000, "");
}

static void send_step(Run *run, Client *client, int name, int64_t receipt) {
    if (receipt) {
        run->script[run->length++] = (Step){name, 0};
        client_send(client, "{'op':'ack','receipt':%" PRId64 "}", receipt);
    } else if (name < DUE_NAMES) {
        if (!run->values[name])
            send_schedule(run, client, name, "0");
    } else if (below(run, 4)) {
        send_schedule(run, client, name, "1h");
    } else {
        run->script[run->length++] = (Step){name, 0};
        client_send(client, "{'op':'cancel','queue':'q','name':'%d'}", name);
    }
}

static void send_script(Run *run, Client *client, const int64_t *receipts) {
    client_ok(client, "{'op':'subscribe','queue':'q','prefetch':%d}", DUE_NAMES);
    run->length = run->confirmed = 0;
    for (int i = 0, spacing = STEPS / DUE_NAMES; i < STEPS; i++) {
        int name = i % spacing ? DUE_NAMES + below(run, NAMES - DUE_NAMES) : i / spacing;
        send_step(run, client, name, receipts[name]);
    }
}

/* Stops early at the end of the stream. */
static void read_replies(Run *run, Client *client, int until) {
    for (const char *line;
         run->confirmed < until && (line = client_poll_line(client, PATIENCE_MS));) {
        if (!strstr(line, "\"ok\""))
            continue;
        REQUIRE(strstr(line, "\"ok\":true") && !strstr(line, "\"acked\":0"), "%s", line);
        const char *id = strstr(line, "\"id\":");
        if (id)
            run->ids[run->id_count++] = strtoll(id + strlen("\"id\":"), NULL, 10);
        run->acks += strstr(line, "\"acked\":1") != NULL;
        run->confirmed++;
    }
}

static void play_round(Run *run, bool kills_daemon, bool kills_child) {
    Client *client = client_connect(run->tqd);
    int found[NAMES] = {0};
    int64_t receipts[NAMES] = {0};
    list_values(client, found, receipts);
    assert_prefix_survived(run, found);
    pid_t child = tqd_store_pid(run->tqd);
    send_script(run, client, receipts);
    read_replies(run, client, below(run, 2) * below(run, run->length));
    if (below(run, 2))
        usleep((useconds_t)below(run, 1000));
    if (kills_child)
        kill(child, SIGKILL);
    if (kills_daemon)
        tqd_kill(run->tqd);
    read_replies(run, client, run->length);
    REQUIRE(kills_daemon || run->confirmed == run->length, "replies were lost with the child");
    run->cut_short += run->confirmed < run->length;
    /* Without this, the next round could meet the dead child, or this subscription. */
    if (!kills_daemon) {
        client_ok(client, "{'op':'schedule','queue':'other','name':'probe','after':'1h'}");
        client_half_close(client);
        client_await_end(client);
    }
    client_close(client);
    if (kills_daemon)
        tqd_resume(run->tqd);
}

static int compare_ids(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

TEST(nothing_confirmed_is_lost_to_a_kill) {
    Run *run = suite_alloc(sizeof *run);
    run->tqd = tqd_start();
    run->seed = 1;
    for (int round = 0; round < ROUNDS; round++)
        play_round(run, round % 3 != 0, round % 3 != 1);
    qsort(run->ids, run->id_count, sizeof *run->ids, compare_ids);
    for (size_t i = 1; i < run->id_count; i++)
        REQUIRE(run->ids[i - 1] != run->ids[i], "id %" PRId64 " was given twice", run->ids[i]);
    ck_assert_int_gt(run->acks, ROUNDS);
    ck_assert_int_gt(run->cut_short, 0);
}
