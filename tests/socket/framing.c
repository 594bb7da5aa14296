/* Lines, tags, and the ways in which a connection ends. */
#include "socket/helpers.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

TEST(the_daemon_sends_no_greeting) {
    Client *client = fresh_client();
    write_text(client, "{\"op\":\"ping\"}\n");
    ck_assert_str_eq(client_line(client), "{\"ok\":true}");
}

TEST(line_ends_marks_and_spacing_make_no_difference) {
    const char *forms[] = {
        "{\"op\":\"ping\"}\r\n",
        "\xef\xbb\xbf{\"op\":\"ping\"}\n",
        "\n\r\n \t\n{\"op\":\"ping\"}\n\n",
        "\xef\xbb\xbf\r\n{\"op\":\"ping\"}\n",
        " \t{ \"op\" :\t\"ping\" } \t\r\n",
        "{\"op\":\"PING\"}\n",
        "{\"\\u006fp\":\"p\\u0069ng\"}\n",
    };
    Tqd *tqd = tqd_start();
    for (int i = 0; i < LENGTH_OF(forms); i++) {
        Client *client = client_connect(tqd);
        write_text(client, forms[i]);
        client_half_close(client);
        ck_assert_str_eq(client_line(client), "{\"ok\":true}");
        ck_assert_int_eq(client_await_end(client), 0);
    }
}

TEST(pipelined_requests_are_answered_in_order) {
    const char *kinds[] = {"'op':'ping'",
                           "'op':'nonsense'",
                           "'op':'schedule','after':0",
                           "'op':'schedule','queue':'q','after':60",
                           "'op':'list','limit':1",
                           "'op':'cancel','queue':'q','all':true"};
    Client *client = fresh_client();
    for (int i = 0; i < 600; i++)
        client_send(client, "{%s,'tag':%d}", with_quotes(kinds[i % LENGTH_OF(kinds)]), i);
    for (int i = 0; i < 600; i++)
        assert_json(client_reply(client), "{'tag':%d}", i);
}

static bool all_was_read(const Client *client) {
    int unread;
    return ioctl(client_fd(client), SIOCOUTQ, &unread) == 0 && unread == 0;
}

static const char awkward_request[] =
    "\xef\xbb\xbf{\"op\":\"schedule\",\"after\":0.0,\"name\":\"\xc3\xa9\\\"\\ud83d\\ude00\","
    "\"data\":{\"\xf0\x9f\x98\x80\":[1e2,\"\\n}\"]}}\r\n";

static void assert_awkward_request_was_understood(Client *client) {
    assert_json(parse_json(client_line(client)), "{'ok':true}");
    const char *event = client_line(client);
    assert_contains(event, "\"data\":{\"\xf0\x9f\x98\x80\":[1e2,\"\\n}\"]}}");
    ck_assert_str_eq(field_text(parse_json(event), "name"), "\xc3\xa9\"\xf0\x9f\x98\x80");
}

TEST(a_request_may_be_split_at_any_byte) {
    Client *client = fresh_client();
    for (size_t cut = 1; cut < strlen(awkward_request); cut++) {
        client_write(client, awkward_request, cut);
        AWAIT(all_was_read(client));
        write_text(client, awkward_request + cut);
        assert_awkward_request_was_understood(client);
    }
}

TEST(a_request_may_come_a_byte_at_a_time_among_other_clients) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd), *other = client_connect(tqd);
    for (const char *byte = awkward_request; *byte; byte++) {
        client_write(client, byte, 1);
        client_ok(other, "{'op':'ping'}");
        AWAIT(all_was_read(client));
    }
    assert_awkward_request_was_understood(client);
}

TEST(tags_are_echoed_in_replies_and_errors) {
    const char *tags[] = {
        "0",    "-7",    "9007199254740993",      "9223372036854775807",
        "\"\"", "\"7\"", "\"a\\\"\\\\\xc3\xa9\"", quoted("'%s'", text_repeat("t", 255))};
    const char *requests[] = {"'op':'ping'",
                              "'op':'nonsense'",
                              "'op':'ping','extra':1",
                              "'op':'schedule','after':'soon'",
                              "'op':'ping','op':'ping'",
                              "'after':1"};
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(tags); i++)
        for (int j = 0; j < LENGTH_OF(requests); j++)
            assert_json(client_call(client, "{%s,'tag':%s}", with_quotes(requests[j]), tags[i]),
                        "{'ok':%s,'tag':%s}", j == 0 ? "true" : "false", tags[i]);
}

TEST(a_huge_integer_tag_is_never_altered) {
    Client *client = fresh_client();
    client_send(client, "{'op':'ping','tag':123456789012345678901234567890}");
    const char *reply = client_line(client);
    ck_assert_msg(strstr(reply, "\"tag\":123456789012345678901234567890") ||
                      (strstr(reply, "\"ok\":false") && !strstr(reply, "\"tag\":")),
                  "%s", reply);
}

TEST(null_counts_as_absent) {
    Client *client = fresh_client();
    client_send(client, "{'op':'schedule','after':0,'at':null,'every':null,'cron':null,'name':null,"
                        "'names':null,'queue':null,'count':null,'data':null,'tag':null}");
    ck_assert_ptr_null(strstr(client_line(client), "tag"));
    ck_assert_ptr_null(strstr(client_line(client), "data"));
}

TEST(a_line_of_the_greatest_length_is_read) {
    Client *client = fresh_client();
    const size_t padding = 512 * KIB - strlen("{'op':'ping'}");
    client_ok(client, "{'op':'ping'%s}", text_repeat(" ", padding));
    client_refused(client, "too_large", "{'op':'ping'%s}", text_repeat(" ", padding + 1));
    assert_json(client_ok(client, "{'op':'ping','tag':1}"), "{'tag':1}");
}

TEST(an_endless_line_gets_one_error_and_takes_no_memory) {
    Client *client = fresh_client();
    int64_t before = stat_of(client, "memory.user_used");
    const char *piece = text_repeat("{\"op\":\"ping\"}", 80000);
    for (int i = 0; i < 20; i++)
        write_text(client, piece);
    client_refused(client, "too_large", "{'op':'ping'}");
    ck_assert_int_lt(stat_of(client, "memory.user_used"), before + MIB);
}

TEST(a_half_closed_client_gets_its_events_and_then_the_end) {
    Client *client = fresh_client();
    client_send(client, "{'op':'schedule','every':'10ms','count':2,'name':'tick'}");
    write_text(client, quoted("{'op':'schedule','after':'50ms','name':'unterminated'}"));
    client_half_close(client);
    assert_json(client_reply(client), "{'ok':true}");
    assert_json(client_reply(client), "{'ok':true}");
    int ticks = 0;
    for (int i = 0; i < 3; i++)
        ticks += strcmp(field_text(client_event(client), "name"), "tick") == 0;
    ck_assert_int_eq(ticks, 2);
    ck_assert_int_eq(client_await_end(client), 0);
}

TEST(a_half_closed_client_gets_a_durable_reply_and_is_not_kept_for_queue_timers) {
    Client *client = fresh_client();
    client_send(client, "{'op':'schedule','queue':'q','after':'1h'}");
    client_half_close(client);
    assert_json(client_reply(client), "{'ok':true}");
    ck_assert_int_eq(client_await_end(client), 0);
}

TEST(an_unfinished_last_line_gets_an_error) {
    Client *client = fresh_client();
    write_text(client, "{\"op\":\"pi");
    client_half_close(client);
    assert_json(client_reply(client), "{'error':'bad_json'}");
    ck_assert_int_eq(client_await_end(client), 0);
}

TEST(a_half_closed_client_waits_without_work_and_is_dropped_when_it_leaves) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd), *observer = client_connect(tqd);
    schedule(client, "'after':'1h'");
    client_half_close(client);
    assert_sleeps(tqd);
    assert_json(stats(observer), "{'timers':1,'connections':2}");
    client_close(client);
    AWAIT(stat_of(observer, "timers") == 0 && stat_of(observer, "connections") == 1);
}

TEST(requests_before_a_full_close_are_carried_out) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd);
    const char *request = quoted("{'op':'schedule','queue':'q','after':'1h'}");
    write_text(client, text_repeat(text_format("%s\n", request), 20000));
    write_text(client, request);
    client_close(client);
    Client *observer = client_connect(tqd);
    AWAIT(stat_of(observer, "timers") == 20001);
}

TEST(a_client_that_shuts_its_reading_side_does_no_harm) {
    Tqd *tqd = tqd_start();
    Client *client = client_connect(tqd), *observer = client_connect(tqd);
    shutdown(client_fd(client), SHUT_RD);
    client_send(client,
                "{'op':'schedule','every':'1ms'}\n{'op':'schedule','queue':'q','after':60}");
    AWAIT(count_listed(observer, "'queue':'q'") == 1);
    assert_sleeps(tqd);
}

/* Reading such a line can use up a whole turn, and work that is done in slices must still advance.
 */
TEST(a_padded_request_that_takes_many_turns_is_finished) {
    const char *requests[] = {"'op':'stats'", "'op':'list','queue':'q','name':'1'",
                              "'op':'list','all':true,'prefix':'x'",
                              "'op':'reschedule','queue':'q','state':'failed','after':1",
                              "'op':'cancel','queue':'q','all':true"};
    Client *client = fresh_client();
    schedule_many(client, "", 5000, "'queue':'q','after':60");
    for (int i = 0; i < LENGTH_OF(requests); i++)
        client_ok(client, "{%s%s}", with_quotes(requests[i]), text_repeat(" ", 100 * KIB));
    ck_assert_int_eq(stat_of(client, "timers"), 0);
}
