/*
 * format-1 holds a store that the first release made, as root, and what it then listed, and
 * format-1-killed one that it left at a SIGKILL, less the zeros at its files' ends. Never make them
 * anew: they stand for the stores on users' disks.
 */
#include <stdlib.h>
#include <unistd.h>

#include "disk.h"

enum {
    FIXTURE_TIMERS = 20
};

static Tqd *start_on_fixture(void) {
    const char *folder = temp_dir();
    const char *copy = text_format("%s/tqd.db", folder);
    const char *original = source_path("tests/store/format-1/tqd.db");
    ck_assert_int_eq(process_run(.argv = STRINGS("install", "-m600", original, copy))->status, 0);
    return tqd_start(.state_dir = folder, .env = STRINGS("TZ=UTC"));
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

static void assert_lists_the_fixture(Client *client) {
    char *lines = file_read(source_path("tests/store/format-1/timers.jsonl"));
    int count = 0;
    for (char *line; (line = strsep(&lines, "\n")) && *line; count++) {
        Json *expected = parse_json(line);
        Json *reply =
            client_ok(client, "{'op':'list','all':true,'id':%d}", (int)field_int(expected, "id"));
        ck_assert_int_eq(field_length(reply, "timers"), 1);
        assert_same_timer(field_at(reply, "timers.0"), expected);
    }
    ck_assert_int_eq(count, FIXTURE_TIMERS);
}

TEST(a_format_1_store_opens) {
    Client *client = client_connect(start_on_fixture());
    assert_json(client_ok(client, "{'op':'stats'}"), "{'timers':%d,'storage':'ok'}",
                FIXTURE_TIMERS);
}

TEST_AS_ROOT(a_format_1_store_keeps_every_field_of_every_timer) {
    Tqd *tqd = start_on_fixture();
    assert_lists_the_fixture(client_connect(tqd));
    tqd_restart(tqd);
    assert_lists_the_fixture(client_connect(tqd));
}

TEST_AS_ROOT(a_killed_format_1_store_delivers_every_expiry_that_it_owes) {
    const char *folder = folder_copy(source_path("tests/store/format-1-killed"));
    process_run(.argv = STRINGS("chmod", "-R", "u+w", folder));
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
