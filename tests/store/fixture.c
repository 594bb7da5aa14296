/*
 * format-1 and format-2 each hold a store that a release made, as root, and what it then listed.
 * format-1-killed holds one that was left by a SIGKILL. The zeros at the files' ends are cut off.
 * Never make them anew: they stand for the stores on users' disks.
 */
#include <stdlib.h>
#include <unistd.h>

#include "disk.h"
#include "record/record.h"
#include "store/store.h"

typedef struct Fixture {
    const char *name;
    int timers;
} Fixture;

static const Fixture fixtures[] = {{"format-1", 20}, {"format-2", 19}};

static const char *copy_of(const char *name) {
    const char *folder = folder_copy(source_path(text_format("tests/store/%s", name)));
    process_run(.argv = STRINGS("chmod", "-R", "u+w", folder));
    return folder;
}

static Tqd *start_on(const Fixture *fixture) {
    return tqd_start(.state_dir = copy_of(fixture->name), .env = STRINGS("TZ=UTC"));
}

/* A deadline in elapsed time is listed through the wall clock, which may have been corrected since.
 */
static void assert_same_timer(Json *found, Json *expected) {
    bool elapsed = strcmp(field_text(expected, "clock"), "elapsed") == 0;
    json_object_object_foreach(expected, name, value) {
        bool may_drift = elapsed && (strcmp(name, "due_us") == 0 || strcmp(name, "next_us") == 0);
        bool same = may_drift ? llabs(field_int(found, name) - field_int(expected, name)) < 60000000
                              : json_object_equal(field_at(found, name), value);
        REQUIRE(same, "%s differs: %.500s", name, json_text(found));
    }
}

static void assert_lists(Client *client, const Fixture *fixture) {
    char *lines = file_read(source_path(text_format("tests/store/%s/timers.jsonl", fixture->name)));
    int count = 0;
    for (char *line; (line = strsep(&lines, "\n")) && *line; count++) {
        Json *expected = parse_json(line);
        Json *reply =
            client_ok(client, "{'op':'list','all':true,'id':%d}", (int)field_int(expected, "id"));
        ck_assert_int_eq(field_length(reply, "timers"), 1);
        assert_same_timer(field_at(reply, "timers.0"), expected);
    }
    ck_assert_int_eq(count, fixture->timers);
}

TEST_EACH(a_released_store_opens, fixtures) {
    Client *client = client_connect(start_on(&fixtures[_i]));
    assert_json(client_ok(client, "{'op':'stats'}"), "{'timers':%d,'storage':'ok'}",
                fixtures[_i].timers);
}

TEST_EACH_AS_ROOT(a_released_store_keeps_every_field_of_every_timer, fixtures) {
    Tqd *tqd = start_on(&fixtures[_i]);
    assert_lists(client_connect(tqd), &fixtures[_i]);
    tqd_restart(tqd);
    assert_lists(client_connect(tqd), &fixtures[_i]);
}

TEST_AS_ROOT(a_format_2_store_keeps_settings_and_unique_names) {
    Client *client = client_connect(start_on(&fixtures[1]));
    assert_json(client_ok(client, "{'op':'configure','queue':'set'}"),
                "{'paused':true,'concurrency':2,'rate':3,'per_us':4000000,'max_attempts':5,"
                "'backoff_us':6000000,'max_backoff_us':7000000,'history':8}");
    assert_json(
        client_ok(client, "{'op':'schedule','queue':'done','name':'done','after':0,'unique':1}"),
        "{'kept':true}");
}

static bool describe_run(void *runs, const Change *change, Problem *problem) {
    RunImage run;
    if (change->kind != CHANGE_PUT || record_type(change) != RECORD_RUN)
        return true;
    if (!record_read_run(change, &run))
        return problem_set(problem, "a run is malformed");
    *(char **)runs = text_format("%s%.*s %d %.*s %.*s;", *(char **)runs, (int)run.name.length,
                                 run.name.bytes, run.facts.outcome, (int)run.reason.length,
                                 run.reason.bytes, (int)run.result.length, run.result.bytes);
    return true;
}

/* The daemon would forget them for their age. */
TEST(a_format_2_store_keeps_its_runs) {
    const char *runs = "";
    Problem problem;
    Store *store = store_open(copy_of("format-2"), describe_run, &runs, &problem);
    REQUIRE(store, "%s", problem.text);
    store_close(store);
    ck_assert_str_eq(runs,
                     "waiting 1 later out;failed 2 never out;failing 2 never out;done 0  out;");
}

TEST_AS_ROOT(a_killed_format_1_store_delivers_every_expiry_that_it_owes) {
    const char *folder = copy_of("format-1-killed");
    ck_assert_int_eq(truncate(text_format("%s/tqd.db", folder), 8 << 20), 0);
    Client *client = client_connect(tqd_start(.state_dir = folder));
    assert_json(client_ok(client, "{'op':'stats'}"), "{'timers':5}");
    client_ok(client, "{'op':'subscribe','queue':'owed','prefetch':10}");
    const char *names = "";
    for (int i = 0; i < 5; i++) {
        Json *event = client_event(client);
        const char *name = field_text(event, "name");
        ck_assert_str_eq(field_text(event, "data"),
                         strcmp(name, "large") == 0 ? text_repeat("x", 5000) : name);
        names = text_format("%s %s", names, name);
    }
    for (const char *const *name = STRINGS("ready", "leased", "waiting", "large", "last"); *name;
         name++)
        assert_contains(names, *name);
}
