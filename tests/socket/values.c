/* Durations, instants, names and payloads. */
#include "socket/helpers.h"

typedef struct Reading {
    const char *json;
    int64_t micros;
} Reading;

TEST(durations_are_read_exactly) {
    const Reading readings[] = {
        {"90", 90 * SECOND},         {"1.5", 1500 * MS},
        {"2.007", 2007 * MS},        {"0.0000001", 1},
        {"1.0000001", SECOND + 1},   {"1e3", 1000 * SECOND},
        {"25E-2", 250 * MS},         {"\"90\"", 90 * SECOND},
        {"\"800us\"", 800},          {"\"250ms\"", 250 * MS},
        {"\"250MS\"", 250 * MS},     {"\"1.5s\"", 1500 * MS},
        {"\"1h30m\"", HOUR * 3 / 2}, {"\"1h 30min\"", HOUR * 3 / 2},
        {"\" 1H \"", HOUR},          {"\"2 days\"", 48 * HOUR},
        {"\"1w\"", 168 * HOUR},      {"\"PT15M\"", HOUR / 4},
        {"\"P1DT12H\"", 36 * HOUR},  {"\"\\u0031s\"", SECOND},
    };
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(readings); i++) {
        int64_t id = schedule(client, "'after':'1h','slack':%s", readings[i].json);
        assert_json(entry_of(client, NULL, id), "{'slack_us':%" PRId64 "}", readings[i].micros);
    }
}

TEST(instants_are_read_exactly) {
    const Reading readings[] = {
        {"4102444800", 0},
        {"4102444800.000001", 1},
        {"4102444800.0000001", 1},
        {"4.1024448e9", 0},
        {"\"2100-01-01T00:00:00Z\"", 0},
        {"\"2100-01-01t00:00:00.25z\"", 250 * MS},
        {"\"2100-01-01 01:00+01:00\"", 0},
        {"\"2100-01-01T00:00:00-05:30\"", HOUR * 11 / 2},
        {"\"2100-01-01 09:00\"", 0},
        {"\"2100-01-01\"", -9 * HOUR},
        {"\"2100-01-01\",\"tz\":\"America/New_York\"", 5 * HOUR},
        {"\"2100-01-01T00:00Z\",\"tz\":\"America/New_York\"", 0},
    };
    Client *client = client_connect(tqd_start(.env = STRINGS("TZ=Asia/Tokyo")));
    for (int i = 0; i < LENGTH_OF(readings); i++)
        assert_json(client_ok(client, "{'op':'schedule','at':%s}", readings[i].json),
                    "{'due_us':%" PRId64 "}", YEAR_2100_US + readings[i].micros);
    schedule(client, "'at':'2199-12-31T23:59:59Z'");
}

TEST(a_local_time_in_a_gap_or_an_overlap_has_one_meaning) {
    Client *client = fresh_client();
    const char *cases[][2] = {{"2040-03-11 02:30", "2040-03-11T07:00Z"},
                              {"2040-11-04 01:30", "2040-11-04T05:30Z"}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Json *local =
            client_ok(client, "{'op':'schedule','at':'%s','tz':'America/New_York'}", cases[i][0]);
        Json *utc = client_ok(client, "{'op':'schedule','at':'%s'}", cases[i][1]);
        ck_assert_int_eq(field_int(local, "due_us"), field_int(utc, "due_us"));
    }
}

static void assert_carries(const char *line, const char *payload, const char *closing) {
    const char *data = strstr(line, "\"data\":");
    const char *expected = text_format("\"data\":%s%s", payload, closing);
    REQUIRE(data && strncmp(data, expected, strlen(expected)) == 0, "%.200s became %.400s", payload,
            line);
}

TEST(payloads_come_back_byte_for_byte_on_every_path) {
    const char *payloads[] = {
        "0",
        "-0",
        "1.10",
        "1E+2",
        "1e999",
        "123456789012345678901234567890",
        "false",
        "\"\"",
        "[]",
        "[null]",
        "{ \"b\" :\t1 , \"a\":[ ] }",
        "{\"a\":1,\"a\":2}",
        "{\"a\\u0000b\":\"\\u0000\"}",
        "\"\\ud836\\udc00\"",
        "\"\\/\\u00e9\xc3\xa9\x7f\"",
        "\"%s%n'\\\\\"",
        "{\"op\":\"cancel\",\"data\":\"}\\\"{\"}",
        text_format("%s%s", text_repeat("[", 64), text_repeat("]", 64)),
        quoted("'%s'", text_repeat("x", 256 * KIB - 2)),
    };
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    for (int i = 0; i < LENGTH_OF(payloads); i++) {
        client_ok(client, "{'data': %s ,'op':'schedule','after':0}", payloads[i]);
        assert_carries(client_line(client), payloads[i], "}");
        schedule(client, "'queue':'q%d','after':0,'data':%s", i, payloads[i]);
    }
    tqd_restart(tqd);
    client = client_connect(tqd);
    for (int i = 0; i < LENGTH_OF(payloads); i++) {
        client_send(client, "{'op':'list','queue':'q%d'}", i);
        assert_carries(client_line(client), payloads[i], "}]");
        client_ok(client, "{'op':'subscribe','queue':'q%d'}", i);
        assert_carries(client_line(client), payloads[i], "}");
    }
}

TEST(payloads_past_their_limits_are_refused) {
    Client *client = fresh_client();
    client_refused(client, "too_large", "{'op':'schedule','after':0,'data':'%s'}",
                   text_repeat("x", 256 * KIB - 1));
    for (int depth = 65; depth < 200000; depth *= 40)
        client_refused(client, "too_large", "{'op':'schedule','after':0,'data':%s%s}",
                       text_repeat("[", depth), text_repeat("]", depth));
    assert_quiet(client, 0);
}

TEST(names_come_back_as_sent_and_match_however_they_are_escaped) {
    const char *spellings[][2] = {
        {"\\u00e9", "\xc3\xa9"},
        {"\\ud836\\udc00", "\xf0\x9d\xa0\x80"},
        {"a\\/b", "a/b"},
        {"\\u0022\\u005c", "\\\"\\\\"},
        {" '); DROP TABLE timers;-- %s ", " '); DROP TABLE timers;-- %s "},
        {text_repeat("\\u0078", 255), text_repeat("x", 255)},
    };
    Tqd *tqd = tqd_start();
    for (int i = 0; i < LENGTH_OF(spellings); i++)
        schedule(client_connect(tqd), "'queue':'%s','name':'%s','after':0", spellings[i][0],
                 spellings[i][0]);
    tqd_restart(tqd);
    Client *client = client_connect(tqd);
    for (int i = 0; i < LENGTH_OF(spellings); i++) {
        const char *plain = spellings[i][1];
        client_ok(client, "{'op':'subscribe','queue':'%s'}", plain);
        assert_json(client_event(client), "{'name':'%s','queue':'%s'}", plain, plain);
        assert_json(client_ok(client, "{'op':'cancel','queue':'%s','names':['%s']}", plain,
                              spellings[i][0]),
                    "{'cancelled':1}");
    }
}

TEST(names_that_differ_at_all_are_different_timers) {
    Client *client = fresh_client();
    client_ok(client, "{'op':'schedule','after':60,'names':['a','A','a ','aa','\\u00e1','a\\u0301',"
                      "'\\ud836\\udc00','\\ud836\\udc01','\\ufffd']}");
    ck_assert_int_eq(stat_of(client, "timers"), 9);
}

TEST(texts_are_limited_in_bytes_and_have_no_control_characters) {
    const char *requests[] = {
        "{'op':'schedule','after':0,'name':'%s'}",
        "{'op':'schedule','after':0,'names':['a','%s']}",
        "{'op':'schedule','after':0,'queue':'%s'}",
        "{'op':'ping','tag':'%s'}",
        "{'op':'schedule','cron':'* * * * *%s'}",
        "{'op':'cancel','prefix':'%s'}",
    };
    const char *controls[] = {"a\\u0000b", "\\u001b[31m", "\\u007f", "a\\nb"};
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(requests); i++) {
        client_refused(client, "too_large", "%s",
                       fill_in(requests[i], text_repeat("\xc3\xa9", 128)));
        for (int j = 0; j < LENGTH_OF(controls); j++)
            client_refused(client, "bad_request", "%s", fill_in(requests[i], controls[j]));
    }
    ck_assert_int_eq(stat_of(client, "scheduled"), 0);
}
