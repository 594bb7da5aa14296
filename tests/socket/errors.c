/* Bad input gets an error that names the cause, and changes nothing. */
#include "socket/helpers.h"

#include <stdlib.h>

typedef struct Mistake {
    const char *request;
    const char *cause; /* a word that the message must have */
} Mistake;

static const Mistake bad_requests[] = {
    {"", "op"},
    {"'op':7", "op"},
    {"'op':null", "op"},
    {"'OP':'ping'", "op"},
    {"'op':'ping','after':1", "after"},
    {"'op':'ping','tag':1.5", "tag"},
    {"'op':'ping','tag':[]", "tag"},
    {"'op':'ping','tag':true", "tag"},
    {"'op':'schedule'", "after"},
    {"'op':'schedule','afer':1", "unknown field \"afer\"; did you mean \"after\"?"},
    {"'op':'schedule','After':1", "After"},
    {"'op':'schedule','after\\u0000x':1", "after"},
    {"'op':'schedule','after':1,'after':2", "after"},
    {"'op':'schedule','after':1,'\\u0061fter':2", "after"},
    {"'op':'schedule','after':1,'data':1,'data':2", "data"},
    {"'op':'schedule','after':1,'at':1", "at"},
    {"'op':'schedule','after':true", "after"},
    {"'op':'schedule','after':{}", "after"},
    {"'op':'schedule','after':''", "after"},
    {"'op':'schedule','after':'soon'", "after"},
    {"'op':'schedule','after':'1s\\u0000'", "after"},
    {"'op':'schedule','after':'1 month'", "onth"},
    {"'op':'schedule','after':'1y'", "ear"},
    {"'op':'schedule','after':'5M'", "M"},
    {"'op':'schedule','after':'P1M'", "onth"},
    {"'op':'schedule','after':1e400", "after"},
    {"'op':'schedule','after':99999999999999999999", "after"},
    {"'op':'schedule','at':1893456000000", "millisecond"},
    {"'op':'schedule','at':'2200-01-01T00:00Z'", "2200"},
    {"'op':'schedule','at':'2031-02-29'", "at"},
    {"'op':'schedule','at':'2031-01-01T25:00'", "at"},
    {"'op':'schedule','at':'2031-01-01','tz':'Mars/Olympus'", "Mars/Olympus"},
    {"'op':'schedule','every':'99us'", "100"},
    {"'op':'schedule','every':0", "every"},
    {"'op':'schedule','every':-1", "every"},
    {"'op':'schedule','every':1,'count':0", "count"},
    {"'op':'schedule','every':1,'count':-1", "count"},
    {"'op':'schedule','every':1,'count':1.5", "count"},
    {"'op':'schedule','every':1,'count':99999999999999999999", "count"},
    {"'op':'schedule','every':1,'until':'@1000'", "until"},
    {"'op':'schedule','after':1,'count':2", "count"},
    {"'op':'schedule','after':1,'until':4102444800", "until"},
    {"'op':'schedule','after':1,'slack':-1", "slack"},
    {"'op':'schedule','after':1,'jitter':-1", "jitter"},
    {"'op':'schedule','after':1,'name':''", "name"},
    {"'op':'schedule','after':1,'name':7", "name"},
    {"'op':'schedule','after':1,'name':'\\u0085'", "control"},
    {"'op':'schedule','after':1,'name':'a','if_exists':'maybe'", "keep"},
    {"'op':'schedule','after':1,'max_late':1", "queue"},
    {"'op':'schedule','after':1,'max_attempts':1", "queue"},
    {"'op':'schedule','after':1,'durable':true", "queue"},
    {"'op':'schedule','after':1,'uid':0", "queue"},
    {"'op':'schedule','after':1,'gid':0", "queue"},
    {"'op':'schedule','after':1,'queue':''", "queue"},
    {"'op':'schedule','after':1,'queue':'q','durable':'no'", "durable"},
    {"'op':'schedule','after':1,'queue':'q','max_attempts':0", "max_attempts"},
    {"'op':'schedule','after':1,'queue':'q','max_late':-1", "max_late"},
    {"'op':'schedule','after':1,'queue':'q','uid':0,'gid':0", "gid"},
    {"'op':'schedule','after':1,'queue':'q','uid':-1", "uid"},
    {"'op':'schedule','after':1,'queue':'q','gid':4294967296", "gid"},
    {"'op':'schedule','cron':'* * * * *','after':1", "cron"},
    {"'op':'schedule','cron':'* * * * *','at':1", "cron"},
    {"'op':'schedule','cron':'* * * * *','every':1", "cron"},
    {"'op':'schedule','cron':'* * * *'", "field"},
    {"'op':'schedule','cron':'60 * * * *'", "59"},
    {"'op':'schedule','cron':'0 24 * * *'", "hour"},
    {"'op':'schedule','cron':'0 0 31 4 *'", "31"},
    {"'op':'schedule','cron':'@daily','tz':'Europe/Berln'", "Europe/Berln"},
    {"'op':'schedule','cron':'@daily','tz':'../zoneinfo/UTC'", "tz"},
    {"'op':'schedule','cron':'@daily','tz':'Europe'", "tz"},
    {"'op':'schedule','cron':'@daily','tz':'zone.tab'", "tz"},
    {"'op':'schedule','cron':'@daily','tz':''", "tz"},
    {"'op':'schedule','cron':'@yearly','until':'@1000'", "until"},
    {"'op':'schedule','after':[1]", "after"},
    {"'op':'schedule','after':1,'names':'a'", "names"},
    {"'op':'schedule','after':1,'names':['a'],'name':'b'", "name"},
    {"'op':'schedule','after':1,'names':['a',null]", "names"},
    {"'op':'schedule','after':1,'names':['a',['b']]", "names"},
    {"'op':'schedule','after':1,'names':['a','']", "names"},
    {"'op':'schedule','after':[1],'names':['a','b']", "after"},
    {"'op':'schedule','after':[1,2,3],'names':['a','b']", "after"},
    {"'op':'schedule','after':[1,'soon'],'names':['a','b']", "after"},
    {"'op':'schedule','after':[1,null],'names':['a','b']", "after"},
    {"'op':'schedule','at':[0,1e13],'names':['a','b'],'queue':'q'", "at"},
    {"'op':'schedule','at':[4102444800,4102444900],'names':['a','b'],'every':1,'until':4102444850",
     "until"},
    {"'op':'cancel'", "name"},
    {"'op':'cancel','queue':'q'", "name"},
    {"'op':'cancel','all':false", "all"},
    {"'op':'cancel','prefix':''", "prefix"},
    {"'op':'cancel','id':0", "id"},
    {"'op':'cancel','id':-1", "id"},
    {"'op':'cancel','id':'1'", "id"},
    {"'op':'cancel','id':1.5", "id"},
    {"'op':'cancel','id':9007199254740992", "id"},
    {"'op':'cancel','id':1,'name':'a'", "name"},
    {"'op':'cancel','all':true,'prefix':'a'", "prefix"},
    {"'op':'cancel','names':['a',7]", "names"},
    {"'op':'cancel','ids':[1,0]", "ids"},
    {"'op':'cancel','queue':'q','state':'pending'", "failed"},
    {"'op':'reschedule','name':'a'", "after"},
    {"'op':'reschedule','after':1", "name"},
    {"'op':'reschedule','name':'a','after':1,'at':1", "at"},
    {"'op':'reschedule','name':'a','after':1,'data':1", "data"},
    {"'op':'reschedule','names':['a','b'],'after':[1,'x']", "after"},
    {"'op':'reschedule','name':'a','after':[1,2]", "after"},
    {"'op':'reschedule','queue':'q','state':'ready','after':1", "failed"},
    {"'op':'subscribe'", "queue"},
    {"'op':'subscribe','queue':'q','prefetch':-1", "prefetch"},
    {"'op':'subscribe','queue':'q','lease':-1", "lease"},
    {"'op':'unsubscribe'", "queue"},
    {"'op':'ack'", "receipt"},
    {"'op':'ack','receipt':0", "receipt"},
    {"'op':'ack','receipt':1,'receipts':[1]", "receipt"},
    {"'op':'retry'", "receipt"},
    {"'op':'retry','receipt':1,'after':[1]", "after"},
    {"'op':'extend'", "receipt"},
    {"'op':'list','limit':0", "limit"},
    {"'op':'list','state':'late'", "pending"},
    {"'op':'list','cursor':'nonsense'", "cursor"},
    {"'op':'list','data':'no'", "data"},
    {"'op':'restore','queue':'q'", "due_us"},
    {"'op':'restore','due_us':1", "queue"},
    {"'op':'restore','queue':'q','due_us':9223372036854775807", "due_us"},
    {"'op':'restore','queue':'q','due_us':1,'every_us':1", "every"},
    {"'op':'restore','queue':'q','due_us':1,'clock':'sun'", "clock"},
    {"'op':'restore','queue':'q','due_us':1,'cron':'x','dry_run':true", "cron"},
    {"'op':'preview'", "cron"},
    {"'op':'preview','cron':'@daily','count':0", "count"},
    {"'op':'preview','cron':'@daily','from':'then'", "from"},
};

TEST(bad_requests_name_their_cause_and_change_nothing) {
    Client *client = fresh_client();
    schedule(client, "'name':'a','at':4102444800");
    schedule(client, "'name':'a','at':4102444800,'queue':'q'");
    Json *before = list_all(client, "'all':true");
    const char *wrong = "";
    for (int i = 0; i < LENGTH_OF(bad_requests); i++) {
        const Mistake *mistake = &bad_requests[i];
        Json *reply = client_call(client, "{%s}", with_quotes(mistake->request));
        if (!field_at(reply, "error") || strcmp(field_text(reply, "error"), "bad_request") != 0 ||
            !strstr(field_text(reply, "message"), mistake->cause))
            wrong = text_format("%s\n%s got %s", wrong, mistake->request, json_text(reply));
    }
    ck_assert_msg(!*wrong, "%s", wrong);
    ck_assert(json_object_equal(before, list_all(client, "'all':true")));
    assert_json(stats(client), "{'refused':%d,'queues':[{'subscribers':0}]}",
                LENGTH_OF(bad_requests));
}

TEST(what_is_not_strict_json_is_refused) {
    const char *lines[] = {"ping",
                           "{",
                           "{\"op\":\"ping\",}",
                           "{'op':'ping'}",
                           "{op:\"ping\"}",
                           "{\"op\":\"ping\"} x",
                           "{\"op\":\"ping\"}{\"op\":\"ping\"}",
                           "{\"op\":\"ping\"/**/}",
                           "\xff\xfe{"};
    const char *payloads[] = {"NaN",
                              "Infinity",
                              "01.5",
                              "1.",
                              ".5",
                              "+1",
                              "-",
                              "TRUE",
                              "[1,]",
                              "{'a':1}",
                              "\"\t\"",
                              "\"\\x\"",
                              "\"\\u12\"",
                              "\"\xc0\xaf\"",
                              "\"\xed\xa0\x80\"",
                              "\"\xf4\x90\x80\x80\"",
                              "\"\xc3\""};
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(lines); i++)
        client_refused(client, "bad_json", "%s", lines[i]);
    for (int i = 0; i < LENGTH_OF(payloads); i++)
        client_refused(client, "bad_json", "{'op':'schedule','after':0,'data':%s}", payloads[i]);
    static const char with_zero[] = "{\"op\":\"ping\"}\0x\n";
    client_write(client, with_zero, sizeof with_zero - 1);
    assert_json(client_reply(client), "{'error':'bad_json'}");
    assert_quiet(client, 0);
}

TEST(a_message_must_be_an_object) {
    const char *lines[] = {"[]", "[{\"op\":\"ping\"}]", "7", "null", "\"ping\""};
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(lines); i++)
        assert_contains(field_text(client_call(client, "%s", lines[i]), "message"), "object");
}

TEST(a_raw_line_break_in_data_is_refused) {
    assert_json(client_call(fresh_client(), "{'op':'schedule','after':0,'data':[1,\r2]}"),
                "{'ok':false}");
}

TEST(half_a_surrogate_pair_is_no_name) {
    assert_json(client_call(fresh_client(), "{'op':'schedule','after':0,'name':'\\ud800'}"),
                "{'ok':false}");
}

TEST(an_unknown_op_gets_a_suggestion) {
    Client *client = fresh_client();
    assert_contains(
        field_text(client_refused(client, "unknown_op", "{'op':'shedule','after':1}"), "message"),
        "schedule");
    assert_json(client_call(client, "{'op':'ping\\u0000'}"), "{'ok':false}");
}

/* The harness parses each reply strictly, so a message cut inside a character fails here. */
TEST(messages_that_quote_the_request_are_valid_json) {
    const char *requests[] = {"{'op':'%s'}",
                              "{'op':'ping','%s':1}",
                              "{'op':'schedule','after':'%s'}",
                              "{'op':'schedule','at':'%s'}",
                              "{'op':'schedule','cron':'%s * * * *'}",
                              "{'op':'schedule','cron':'@daily','tz':'%s'}",
                              "{'op':'list','state':'%s'}"};
    const char *pieces[] = {"\xf0\x9f\x98\x80", "\\\"", "\\u001b", "%n", "\\ud800"};
    Client *client = fresh_client();
    for (int i = 0; i < LENGTH_OF(requests); i++)
        for (int j = 0; j < LENGTH_OF(pieces); j++)
            for (int shift = 0; shift < 8; shift++) {
                const char *text = text_format("%.*s%s", shift % 4, "xxx",
                                               text_repeat(pieces[j], shift < 4 ? 50 : 500));
                assert_json(client_call(client, "%s", fill_in(requests[i], text)), "{'ok':false}");
            }
}

TEST(damaged_requests_each_get_one_valid_reply) {
    Client *client = fresh_client();
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        char *line =
            text_format("{%s}", with_quotes(bad_requests[round % LENGTH_OF(bad_requests)].request));
        static const char bytes[] = "{}[]\",:\\-.0179eu \x80\xc3\xff";
        line[1 + rand_r(&seed) % (strlen(line) - 1)] = bytes[rand_r(&seed) % (sizeof bytes - 1)];
        client_call(client, "%s", line);
    }
    assert_json(client_ok(client, "{'op':'ping','tag':'end'}"), "{'tag':'end'}");
}
