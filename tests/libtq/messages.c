/* Reading messages. */
#include "harness.h"

TEST(fields_are_read_by_type) {
    const TqMessage *message =
        message_of(quoted("\xEF\xBB\xBF { 'n' : -7, 's':'7', 'yes':true, 'no':false }\r\n"));

    assert_result(tq_message_get_integer(message, "n", 0), -7);
    assert_result(tq_message_get_integer(message, "s", 99), 99);
    assert_result(tq_message_get_integer(message, "absent", 99), 99);
    ck_assert_str_eq(tq_message_get_string(message, "s", NULL), "7");
    ck_assert_ptr_null(tq_message_get_string(message, "n", NULL));
    ck_assert(tq_message_get_bool(message, "yes"));
    ck_assert(!tq_message_get_bool(message, "no") && !tq_message_get_bool(message, "n"));
    ck_assert_ptr_null(tq_message_get_error(message));
    ck_assert_ptr_null(tq_message_get_json(NULL, "n", NULL));
}

static const struct {
    const char *json;
    int64_t value;
} integers[] = {
    {"0", 0},
    {"9223372036854775807", INT64_MAX},
    {"-9223372036854775808", INT64_MIN},
    {"9223372036854775808", 42},
    {"-9223372036854775809", 42},
    {"18446744073709551617", 42},
    {"1.0", 42},
    {"1e3", 42},
};

TEST_EACH(an_integer_is_exact_or_the_fallback, integers) {
    assert_result(tq_message_get_integer(message_of(integers[_i].json), NULL, 42),
                  integers[_i].value);
}

static const char *const strings[][2] = {
    {"\"\"", ""},
    {"\"a\\\"\\\\\\/\\b\\f\\n\\r\\tz\"", "a\"\\/\b\f\n\r\tz"},
    {"\"\\u0041\\u00e9\\u20AC1\"", "Aé€1"},
    {"\"\\ud836\\udc00 \\ud83d\\ude00\"", "\xF0\x9D\xA0\x80 \xF0\x9F\x98\x80"},
    {"\"\\ud800x\\udc00\\ud800\\u0041\"", "\xEF\xBF\xBDx\xEF\xBF\xBD\xEF\xBF\xBD\x41"},
};

TEST_EACH(a_string_is_decoded_and_its_json_kept, strings) {
    const TqMessage *message = message_of(strings[_i][0]);
    ck_assert_str_eq(tq_message_get_string(message, NULL, NULL), strings[_i][1]);
    ck_assert_str_eq(json_of(message, NULL), strings[_i][0]);
}

TEST(a_string_may_hold_a_nul) {
    size_t length;
    const char *text = tq_message_get_string(message_of("\"a\\u0000b\""), NULL, &length);
    ck_assert_uint_eq(length, 3);
    ck_assert_mem_eq(text, "a\0b", 4);
}

TEST(containers_are_walked) {
    const TqMessage *page = message_of(
        quoted("{'timers':[{'data':{'id':'}\\''},'id':1},[],{'id':3}],'none':[],'cursor':'c'}"));

    const TqMessage *first = tq_message_first(page, "timers");
    assert_result(tq_message_get_integer(first, "id", 0), 1);
    ck_assert_str_eq(json_of(first, "data"), quoted("{'id':'}\\''}"));
    ck_assert_ptr_nonnull(tq_message_first(first, "data"));
    ck_assert_ptr_null(tq_message_get_key(first));

    const TqMessage *third = tq_message_next(tq_message_next(first));
    assert_result(tq_message_get_integer(third, "id", 0), 3);
    ck_assert_ptr_null(tq_message_next(third));
    ck_assert_ptr_null(tq_message_first(page, "none"));
    ck_assert_ptr_null(tq_message_get(page, "id"));
    ck_assert_str_eq(tq_message_get_key(tq_message_next(tq_message_first(page, NULL))), "none");
}

TEST(a_copy_of_a_part_outlives_the_whole) {
    const char *json = quoted("[{'name':'a\\tb'},2]");
    TqMessage *whole;
    assert_ok(tq_message_parse(json, strlen(json), &whole));
    TqMessage *copy = tq_message_copy(tq_message_first(whole, NULL));
    tq_message_free(whole);

    ck_assert_str_eq(tq_message_get_string(copy, "name", NULL), "a\tb");
    ck_assert_ptr_null(tq_message_next(copy));
    tq_message_free(copy);
}

static const char *const not_json[] = {"", "NaN", "{\"a\":01}", "[1,]", "\"\xC0\xAF\"", "1 2"};

TEST_EACH(what_is_not_json_is_refused, not_json) {
    TqMessage *message;
    assert_result(tq_message_parse(not_json[_i], strlen(not_json[_i]), &message), -EBADMSG);
    ck_assert_ptr_null(message);
}

/* Every cut of an event, and every change of one byte, must be read or reported and never crash. */
TEST(a_damaged_event_is_read_or_ends_the_connection) {
    const char *whole = quoted("{'event':'expired','a':['\\ud83d\\ude00',{}],'data':{'b':'\\\\'}}");
    size_t length = strlen(whole);

    for (size_t at = 0; at < length; at++) {
        for (const char *byte = "\n\"\\}["; *byte; byte++) {
            Mock *mock = mock_start();
            Record events = {0};
            char *line = text_format("%s\n", whole);
            line[at] = *byte;
            tq_on_event(mock->client, record, &events);
            mock_write(mock, line, length + 1);
            mock_hang_up(mock);

            assert_result(tq_loop(mock->client), -ECONNRESET);
            ck_assert_int_le(events.count, *byte != '\n');
        }
    }
}

TEST(a_member_called_data_has_parts_in_what_the_caller_parses) {
    const TqMessage *parsed = message_of(quoted("{'data':{'id':7}}"));
    TqMessage *copy = tq_message_copy(parsed);
    assert_result(tq_message_get_integer(tq_message_get(parsed, "data"), "id", 0), 7);
    assert_result(tq_message_get_integer(tq_message_get(copy, "data"), "id", 0), 7);
    tq_message_free(copy);
}

TEST(the_payload_of_an_event_has_parts_once_it_is_copied) {
    Mock *mock = mock_start();
    Record events = {0};
    tq_on_event(mock->client, record, &events);
    mock_say(mock, "{'event':'observed','queue':'q','data':{'data':{'id':7}}}");
    DISPATCH_UNTIL(mock->client, events.count == 1);

    const TqMessage *payload = tq_message_get(events.messages[0], "data");
    TqMessage *copy = tq_message_copy(payload);
    ck_assert_ptr_null(tq_message_first(payload, NULL));
    assert_result(tq_message_get_integer(tq_message_get(copy, "data"), "id", 0), 7);
    tq_message_free(copy);
}
