/* What requests look like on the wire, alone and merged. */
#include "harness.h"

static void send_named(Mock *mock, TqRequest *request, const char *name, int64_t after_us) {
    tq_request_set_string(request, "name", name);
    tq_request_set_micros(request, "after", after_us);
    assert_ok(tq_send(mock->client, request, NULL, NULL));
}

TEST(each_kind_of_value_is_written) {
    Mock *mock = mock_start();
    TqRequest *request = request_of("x");
    tq_request_set_bool(request, "b", false);
    tq_request_set_integer(request, "i", INT64_MIN);
    tq_request_set_string_array(request, "s", STRINGS("a", "é"), 2);
    tq_request_set_integer_array(request, "e", NULL, 0);
    tq_request_set_micros_array(request, "t", (int64_t[]){0, 1, -1, 2007000, INT64_MIN}, 5);
    assert_ok(tq_send(mock->client, request, NULL, NULL));

    mock_expect(mock, "{'op':'x','b':false,'i':-9223372036854775808,'s':['a','é'],'e':[],"
                      "'t':[0,0.000001,-0.000001,2.007,-9223372036854.775808]}");
}

TEST(a_field_is_replaced_or_unset) {
    Mock *mock = mock_start();
    TqRequest *request = request_of("x");
    tq_request_set_string(request, "a", "a long first value");
    tq_request_set_integer(request, "b", 1);
    tq_request_set_integer(request, "c", 1);
    tq_request_set_integer(request, "a", 2);
    tq_request_set_string(request, "b", NULL);
    tq_request_unset(request, "c");
    assert_ok(tq_send(mock->client, request, NULL, NULL));
    mock_expect(mock, "{'op':'x','a':2}");
}

TEST(text_cannot_leave_its_field_or_line) {
    const char *hostile = "\",\"all\":true}\n{\"op\":\"\\\x1b";
    Mock *mock = mock_start();
    TqRequest *request = request_of(hostile);
    tq_request_set_string(request, hostile, hostile);
    assert_ok(tq_send(mock->client, request, NULL, NULL));

    Json *sent = parse_json(mock_read(mock));
    ck_assert_int_eq(json_object_object_length(sent), 2);
    ck_assert_str_eq(field_text(sent, "op"), hostile);
    ck_assert_str_eq(json_object_get_string(json_object_object_get(sent, hostile)), hostile);
}

TEST(a_bad_value_fails_the_send_until_it_is_mended) {
    Mock *mock = mock_start();
    TqRequest *request = request_of("x");
    const char *breakout = "1,\"all\":true", *pretty = "\n{\r\n  \"a\": 1.50\n}\n";

    assert_result(tq_request_set_string(request, "data", "\xFF"), -EILSEQ);
    assert_result(tq_send(mock->client, request, NULL, NULL), -EILSEQ);
    assert_result(tq_request_set_json(request, "data", breakout, strlen(breakout)), -EBADMSG);
    assert_result(tq_call(mock->client, request, NULL), -EBADMSG);
    assert_result(tq_request_set_integer(NULL, "a", 1), -ENOMEM);
    assert_result(tq_send(mock->client, NULL, NULL, NULL), -ENOMEM);
    assert_result(tq_send(mock->client, request_of(NULL), NULL, NULL), -EINVAL);

    assert_ok(tq_request_set_json(request, "data", pretty, strlen(pretty)));
    assert_ok(tq_send(mock->client, request, NULL, NULL));
    mock_expect(mock, "{'op':'x','data':{    'a': 1.50 }}");
}

TEST(an_entry_replaces_the_last_one) {
    Mock *mock = mock_start();
    TqRequest *request = request_of("restore");
    const char *entry = quoted("\xEF\xBB\xBF{'queue':'q','due_us':1}\r\n");

    assert_result(tq_request_set_entry(request, "[1]", 3), -EBADMSG);
    assert_ok(tq_request_set_entry(request, entry, strlen(entry)));
    tq_request_set_bool(request, "dry_run", true);
    assert_ok(tq_send(mock->client, request, NULL, NULL));
    assert_ok(tq_request_set_entry(request, "{ }", 3));
    assert_ok(tq_send(mock->client, request, NULL, NULL));

    mock_expect(mock, "{'op':'restore','queue':'q','due_us':1,'dry_run':true}");
    mock_expect(mock, "{'op':'restore','dry_run':true}");
}

TEST(a_raw_line_is_one_request) {
    Mock *mock = mock_start();
    assert_result(tq_send_line(mock->client, " \r\n", 3, NULL, NULL), 0);
    assert_result(tq_send_line(mock->client, "a\nb", 3, NULL, NULL), -EINVAL);
    assert_result(tq_send_line(mock->client, "not json\n", 9, NULL, NULL), 1);
    assert_result(tq_send_line(mock->client, "{}", 2, NULL, NULL), 1);
    mock_expect(mock, "not json");
    mock_expect(mock, "{}");
}

TEST(like_neighbours_are_merged_in_order) {
    Mock *mock = mock_start();
    TqRequest *schedule = request_of("schedule");
    send_named(mock, schedule, "a", TQ_SEC);
    send_named(mock, schedule, "b", 2 * TQ_SEC);
    assert_ok(tq_ack(mock->client, 5));
    assert_ok(tq_ack(mock->client, 6));
    send_named(mock, schedule, "c", TQ_SEC);
    tq_request_set_string(schedule, "queue", "q");
    send_named(mock, schedule, "d", TQ_SEC);
    send_named(mock, schedule, "e", TQ_SEC);

    mock_expect(mock, "{'op':'schedule','names':['a','b'],'after':[1,2]}");
    mock_expect(mock, "{'op':'ack','receipts':[5,6]}");
    mock_expect(mock, "{'op':'schedule','name':'c','after':1}");
    mock_expect(mock, "{'op':'schedule','queue':'q','names':['d','e'],'after':1}");
}

TEST(a_request_whose_reply_is_wanted_travels_alone) {
    Mock *mock = mock_start();
    TqRequest *cancel = request_of("cancel");
    tq_request_set_integer(cancel, "id", 1);
    for (int i = 0; i < 3; i++)
        assert_ok(tq_send(mock->client, cancel, i == 1 ? record : NULL, NULL));
    for (int i = 0; i < 3; i++)
        mock_expect(mock, "{'op':'cancel','id':1}");
}

TEST(a_refused_batch_is_reported_for_each_request) {
    Mock *mock = mock_start();
    Record errors = {0}, replies = {0};
    tq_on_error(mock->client, record_timer, &errors);
    for (int receipt = 1; receipt <= 3; receipt++)
        assert_ok(tq_ack(mock->client, receipt));
    assert_ok(tq_send(mock->client, request_of("ping"), record, &replies));

    mock_say(mock, "{'ok':false,'error':'forbidden'}\n{'ok':true}");
    assert_ok(tq_drain(mock->client, 0));
    ck_assert_int_eq(errors.count, 3);
    ck_assert_str_eq(tq_message_get_error(errors.messages[2]), "forbidden");
    ck_assert_str_eq(json_of(replies.messages[0], "ok"), "true");
}

TEST(each_way_to_settle_is_written) {
    Mock *mock = mock_start();
    assert_ok(tq_ack_with_result(mock->client, 1, "done"));
    assert_ok(tq_retry_with_result(mock->client, 2, "a\nb", "\xFF"));
    assert_ok(tq_fail(mock->client, 3, "no", NULL));
    for (int receipt = 4; receipt < 8; receipt++)
        assert_ok(tq_release(mock->client, receipt, receipt < 6 ? 0 : receipt * TQ_SEC));
    assert_ok(tq_reclaim(mock->client,
                         message_of(quoted("{'id':3,'queue':'q','gid':9,'receipt':1,'due_us':5}")),
                         NULL, NULL));

    mock_expect(mock, "{'op':'ack','result':'done','receipt':1}");
    mock_expect(mock, "{'op':'retry','reason':'a\\nb','result':'\\ufffd','receipt':2}");
    mock_expect(mock, "{'op':'fail','reason':'no','receipt':3}");
    mock_expect(mock, "{'op':'release','receipts':[4,5]}");
    mock_expect(mock, "{'op':'release','receipt':6,'after':6}");
    mock_expect(mock, "{'op':'release','receipt':7,'after':7}");
    mock_expect(mock, "{'op':'reclaim','queue':'q','gid':9,'id':3,'due_us':5}");
}

TEST(acks_with_successors_travel_alone) {
    Mock *mock = mock_start();
    TqRequest *next = request_of("schedule"), *ack = request_of("ack");
    tq_request_set_string(next, "queue", "q");
    tq_request_set_micros(next, "after", 0);
    assert_ok(tq_request_set_request_array(ack, "then", (const TqRequest *[]){next, next}, 2));
    for (int receipt = 1; receipt <= 2; receipt++) {
        tq_request_set_integer(ack, "receipt", receipt);
        assert_ok(tq_send(mock->client, ack, NULL, NULL));
    }
    const char *then = "[{'queue':'q','after':0},{'queue':'q','after':0}]";
    for (int receipt = 1; receipt <= 2; receipt++)
        mock_expect(mock, text_format("{'op':'ack','then':%s,'receipt':%d}", then, receipt));

    tq_request_set_string(next, "name", "\xFF");
    assert_result(tq_request_set_request_array(ack, "then", (const TqRequest *[]){next}, 1),
                  -EILSEQ);
}

TEST(explicit_payloads_are_checked_one_by_one) {
    Mock *mock = mock_start();
    TqRequest *request = request_of("schedule");
    assert_result(tq_request_set_json_array(request, "payloads", STRINGS("1,2"), 1), -EBADMSG);
    assert_ok(tq_request_set_json_array(request, "payloads", STRINGS(" [1] ", NULL), 2));
    assert_ok(tq_send(mock->client, request, NULL, NULL));
    mock_expect(mock, "{'op':'schedule','payloads':[[1],null]}");
}

static void send_payload(Mock *mock, TqRequest *request, const char *name, const char *json) {
    tq_request_set_json(request, "data", json, strlen(json));
    send_named(mock, request, name, TQ_SEC);
}

TEST(a_batch_shares_its_payload_or_lists_them) {
    Mock *mock = mock_start();
    TqRequest *schedule = request_of("schedule");
    const char *sent[][2] = {{"a", "1"},  {"b", "1"},  {"c", "[2]"}, {"d", "3"}, {"e", "3"},
                             {NULL, "4"}, {NULL, "4"}, {"", "5"},    {"", "6"}};
    for (int i = 0; i < LENGTH_OF(sent); i++)
        send_payload(mock, schedule, sent[i][0], sent[i][1]);

    mock_expect(mock, "{'op':'schedule','names':['a','b'],'after':1,'data':1}");
    mock_expect(mock, "{'op':'schedule','names':['c','d','e'],'after':1,'payloads':[[2],3,3]}");
    mock_expect(mock, "{'op':'schedule','after':1,'payloads':[4,4]}");
    mock_expect(mock, "{'op':'schedule','name':'','after':1,'data':5}");
    mock_expect(mock, "{'op':'schedule','name':'','after':1,'data':6}");
}
