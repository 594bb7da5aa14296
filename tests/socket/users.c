/* What users can and cannot do to each other's timers, with real uids and groups. */
#include "socket/helpers.h"

TEST_AS_ROOT(queues_of_one_name_are_separate_for_each_user) {
    Tqd *tqd = tqd_start();
    Client *owner = client_connect_as(tqd, &ann), *other = client_connect_as(tqd, &eve);
    client_ok(other, "{'op':'subscribe','queue':'mail'}");
    int64_t id =
        schedule(owner, "'queue':'mail','name':'a','after':0,'every':'1h','data':'secret'");
    schedule(owner, "'name':'a','after':60");
    await_state(owner, "mail", id, "ready");
    client_ok(owner, "{'op':'subscribe','queue':'mail'}");
    Json *event = assert_json(client_event(owner), "{'uid':null}");

    assert_json(client_ok(other, "{'op':'cancel','queue':'mail','id':%" PRId64 "}", id),
                "{'cancelled':0}");
    assert_json(client_ok(other, "{'op':'cancel','queue':'mail','all':true}"), "{'cancelled':0}");
    assert_json(
        client_ok(other, "{'op':'reschedule','queue':'mail','id':%" PRId64 ",'after':0}", id),
        "{'rescheduled':0}");
    assert_json(client_ok(other, "{'op':'ack','receipt':%" PRId64 "}", field_int(event, "receipt")),
                "{'acked':0}");
    ck_assert_int_eq(count_listed(other, "'all':true"), 0);
    ck_assert_int_eq(count_listed(other, text_format("'all':true,'id':%" PRId64, id)), 0);
    assert_json(stats(other), "{'queues':[{'uid':%u,'timers':0}]}", eve.uid);
    assert_json(client_ok(other, "{'op':'schedule','queue':'mail','name':'a','after':60}"),
                "{'replaced':null}");
    assert_quiet(other, 0);
    ack(owner, event);
}

TEST_AS_ROOT(naming_another_user_or_a_foreign_group_is_forbidden) {
    const char *requests[] = {"'op':'schedule','after':0",
                              "'op':'cancel','all':true",
                              "'op':'cancel','ids':[]",
                              "'op':'reschedule','name':'a','after':0",
                              "'op':'list'",
                              "'op':'subscribe'",
                              "'op':'unsubscribe'",
                              "'op':'restore','due_us':1",
                              "'op':'restore','due_us':1,'dry_run':true"};
    const char *owners[] = {quoted("'uid':%u", ann.uid), quoted("'gid':%u", TEAM_GID), "\"uid\":0",
                            "\"gid\":0"};
    Tqd *tqd = tqd_start();
    schedule(client_connect_as(tqd, &ann), "'queue':'q','name':'a','after':60");
    Client *client = client_connect_as(tqd, &eve);
    for (int i = 0; i < LENGTH_OF(requests); i++) {
        for (int j = 0; j < LENGTH_OF(owners); j++)
            client_refused(client, "forbidden", "{%s,'queue':'q',%s}", with_quotes(requests[i]),
                           owners[j]);
        client_ok(client, "{%s,'queue':'q','uid':%u}", with_quotes(requests[i]), eve.uid);
    }
}

TEST_AS_ROOT(the_members_of_a_group_share_its_queue_also_after_a_restart) {
    Tqd *tqd = tqd_start();
    Client *creator = client_connect_as(tqd, &ann);
    schedule(creator, "'queue':'q','gid':%u,'name':'job','after':0", TEAM_GID);
    schedule(creator, "'queue':'q','name':'private','after':0");
    tqd_restart(tqd);
    Client *member = client_connect_as(tqd, &bob), *outsider = client_connect_as(tqd, &eve);
    assert_json(list_all(member, "'all':true"), "[{'name':'job','gid':%u,'uid':null}]", TEAM_GID);
    assert_json(stats(member), "{'queues':[{'queue':'q','gid':%u,'uid':null}]}", TEAM_GID);
    ck_assert_int_eq(count_listed(member, "'queue':'q'"), 0);
    ck_assert_int_eq(count_listed(outsider, "'all':true"), 0);
    assert_json(stats(outsider), "{'queues':[]}");
    client_ok(member, "{'op':'subscribe','queue':'q','gid':%u}", TEAM_GID);
    ack(member, assert_json(client_event(member), "{'name':'job','gid':%u,'uid':null}", TEAM_GID));
    assert_json(list_all(client_connect_as(tqd, &ann), "'all':true"), "[{'name':'private'}]");
}

TEST_AS_ROOT(a_user_and_a_group_of_one_number_have_different_queues) {
    Client *client = client_connect_as(tqd_start(), &ann);
    schedule(client, "'queue':'q','name':'a','after':60");
    assert_json(
        client_ok(client, "{'op':'schedule','queue':'q','gid':%u,'name':'a','after':60}", ann.uid),
        "{'replaced':null}");
}

TEST_AS_ROOT(membership_is_that_of_each_connection) {
    static gid_t many[3000];
    for (int i = 0; i < LENGTH_OF(many); i++)
        many[i] = TEAM_GID - LENGTH_OF(many) + 1 + i;
    Tqd *tqd = tqd_start();
    Client *member = client_connect_as(tqd, &(Identity){ann.uid, ann.gid, LENGTH_OF(many), many});
    Client *former = client_connect_as(tqd, &(Identity){ann.uid, ann.gid, 0, NULL});
    schedule(member, "'queue':'q','gid':%u,'after':60", TEAM_GID);
    client_refused(former, "forbidden", "{'op':'list','queue':'q','gid':%u}", TEAM_GID);
    ck_assert_int_eq(count_listed(former, "'all':true"), 0);
}

TEST_AS_ROOT(a_timer_in_a_groups_queue_is_charged_to_its_creator) {
    Tqd *tqd = tqd_start();
    schedule(client_connect_as(tqd, &ann), "'queue':'q','gid':%u,'after':60,'data':'%s'", TEAM_GID,
             text_repeat("x", 200 * KIB));
    tqd_restart(tqd);
    Client *creator = client_connect_as(tqd, &ann), *member = client_connect_as(tqd, &bob);
    ck_assert_int_gt(stat_of(creator, "memory.user_used"), 200 * KIB);
    ck_assert_int_lt(stat_of(member, "memory.user_used"), 100 * KIB);
    assert_json(client_ok(member, "{'op':'cancel','queue':'q','gid':%u,'all':true}", TEAM_GID),
                "{'cancelled':1}");
    AWAIT(stat_of(creator, "memory.user_used") < 100 * KIB);
}

TEST_AS_ROOT(root_sees_all_and_may_act_for_anyone) {
    Tqd *tqd = tqd_start();
    Client *user = client_connect_as(tqd, &ann), *root = client_connect(tqd);
    int64_t private = schedule(user, "'name':'connection','after':60");
    schedule(user, "'queue':'q','name':'own','after':0");
    schedule(user, "'queue':'q','gid':%u,'name':'shared','after':60", TEAM_GID);
    assert_json(list_all(root, "'all':true,'name':'connection'"), "[{'uid':%u}]", ann.uid);
    assert_json(list_all(root, "'all':true,'name':'own'"), "[{'uid':%u}]", ann.uid);
    ck_assert_int_eq(field_length(stats(root), "queues"), 2);
    ck_assert_int_eq(count_listed(root, "'queue':'q'"), 0);
    assert_json(client_ok(root, "{'op':'cancel','id':%" PRId64 "}", private), "{'cancelled':0}");
    assert_json(client_ok(root, "{'op':'cancel','queue':'q','gid':%u,'all':true}", TEAM_GID),
                "{'cancelled':1}");
    client_ok(root, "{'op':'subscribe','queue':'q','uid':%u}", ann.uid);
    ack(root, assert_json(client_event(root), "{'name':'own','uid':%u}", ann.uid));
    schedule(root, "'queue':'q','uid':%u,'name':'gift','after':60", ann.uid);
    assert_json(list_all(user, "'queue':'q'"), "[{'name':'gift','uid':null}]");
}

TEST_AS_ROOT(roots_backup_restores_each_timer_to_its_owner) {
    Tqd *source = tqd_start(), *target = tqd_start();
    schedule(client_connect_as(source, &ann), "'queue':'q','name':'a','after':60");
    Json *entry = field_at(list_all(client_connect(source), "'all':true"), "0");
    client_ok(client_connect(target), "{'op':'restore',%s", json_text(entry) + 1);
    assert_json(list_all(client_connect_as(target, &ann), "'queue':'q'"), "[{'name':'a'}]");
}

TEST_AS_ROOT(a_cursor_gives_no_access_to_its_makers_timers) {
    Tqd *tqd = tqd_start();
    Client *owner = client_connect_as(tqd, &ann);
    schedule_many(owner, "", 10, "'queue':'q','after':60");
    const char *cursor =
        field_text(client_ok(owner, "{'op':'list','all':true,'limit':1}"), "cursor");
    ck_assert_ptr_null(field_at(
        client_call(client_connect_as(tqd, &eve), "{'op':'list','all':true,'cursor':'%s'}", cursor),
        "timers.0"));
}
