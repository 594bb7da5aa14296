/* The reference, the example exchanges and the schemas agree with the daemon. */
#include "socket/helpers.h"

#include <glob.h>

static Process *run_replay(const char *mode, const char *argument, const char *input) {
    Process *process =
        process_run(.argv = STRINGS("/usr/bin/python3", source_path("tests/socket/replay.py"),
                                    source_path("proto"), mode, argument),
                    .input = input);
    ck_assert_msg(process->status == 0, "%.3000s", process->err);
    return process;
}

static void play(const char *exchange) {
    run_replay("play", tqd_start()->socket, exchange);
}

TEST(the_example_exchanges_happen_as_shown) {
    glob_t found;
    ck_assert_int_eq(glob(source_path("proto/exchanges/*.txt"), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        play(file_read(found.gl_pathv[i]));
    globfree(&found);
}

TEST(the_exchanges_in_the_reference_happen_as_shown) {
    int count = 0;
    for (const char *rest = file_read(source_path("proto/protocol.md"));
         (rest = strstr(rest, "```\n→")); count++) {
        const char *end = strstr(rest + 3, "```");
        play(text_format("%.*s", (int)(end - rest), rest));
        rest = end + 3;
    }
    ck_assert_int_gt(count, 0);
}

TEST(stats_and_a_page_of_every_field_match_the_schema) {
    Client *client = subscriber(tqd_start(), "'queue':'q'");
    schedule(client,
             "'queue':'q','every':'1h','after':0,'count':2,'until':4102444800,'slack':0.001,"
             "'jitter':0.001,'max_late':60,'max_attempts':3,'name':'a','data':1");
    retry(client, client_event(client), "'after':60,'reason':'busy'");
    schedule_many(client, "", 2, "'queue':'q','cron':'@yearly','tz':'UTC'");
    client_ok(client, "{'op':'configure','queue':'q','paused':true}");
    const char *replies =
        text_format("%s\n%s\n%s\n", json_text(stats(client)),
                    json_text(client_ok(client, "{'op':'list','all':true}")),
                    json_text(client_ok(client, "{'op':'list','all':true,'limit':1}")));
    ck_assert_str_eq(run_replay("check", "reply", replies)->out, "valid\nvalid\nvalid\n");
}

TEST(the_schema_and_the_daemon_allow_the_same_fields) {
    ck_assert_str_eq(run_replay("fields", tqd_start()->socket, "")->out, "");
}

TEST(the_schemas_reject_malformed_messages) {
    const char *cases[][2] = {
        {"request", "{'op':'schedule'}\n{'op':'ping','after':1}\n{'op':'ack','receipt':0}\n"},
        {"reply", "{'id':1}\n{'ok':false,'error':'bad_json'}\n{'ok':true,'timers':[{'id':1}]}\n"},
        {"event", "{'ok':true}\n{'event':'expired','id':1}\n{'event':'expired','id':1,'due_us':1,'"
                  "fired_us':1,'queue':'q'}\n"},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++)
        ck_assert_str_eq(run_replay("check", cases[i][0], with_quotes(cases[i][1]))->out,
                         "invalid\ninvalid\ninvalid\n");
}
