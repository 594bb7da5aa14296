#include "socket/jobs.h"

static const char *comma_before(const char *fields) {
    return *fields ? "," : "";
}

Json *in_queue(Client *client, const char *op, const char *fields, ...) {
    va_list arguments;
    va_start(arguments, fields);
    const char *text = with_quotes(quoted_va(fields, arguments));
    va_end(arguments);
    return client_ok(client, "{'op':'%s','queue':'q'%s%s}", op, comma_before(text), text);
}

Json *settle(Client *client, const char *op, Json *delivery, const char *fields) {
    return client_ok(client, "{'op':'%s','receipt':%" PRId64 "%s%s}", op,
                     field_int(delivery, "receipt"), comma_before(fields), with_quotes(fields));
}

Json *reclaim(Client *client, Json *delivery) {
    return in_queue(client, "reclaim", "'id':%" PRId64 ",'due_us':%" PRId64,
                    field_int(delivery, "id"), field_int(delivery, "due_us"));
}

Json *assert_effect(Json *reply, const char *effect) {
    const char *effects[] = {"kept", "updated", "replaced"};
    for (int i = 0; i < LENGTH_OF(effects); i++)
        assert_json(reply, "{'%s':%s}", effects[i], strcmp(effect, effects[i]) ? "null" : "true");
    return reply;
}

int64_t make_ready(Client *client, const char *name, const char *fields) {
    int64_t id = field_int(in_queue(client, "schedule", "'name':'%s','after':0%s%s", name,
                                    comma_before(fields), fields),
                           "id");
    await_state(client, "q", id, "ready");
    return id;
}

Json *run_now(Client *worker, const char *name) {
    assert_json(in_queue(worker, "trigger", "'name':'%s'", name), "{'triggered':1}");
    return assert_json(client_event(worker), "{'name':'%s'}", name);
}

Json *entry_named(Client *client, const char *name) {
    Json *entries = list_all(client, text_format("'queue':'q','name':'%s'", name));
    return field_at(assert_json(entries, "[{'name':'%s'}]", name), "0");
}

Json *runs_of(Client *client, const char *fields) {
    return field_at(in_queue(client, "history", "%s", fields), "runs");
}

Json *queue_stats(Client *client) {
    return field_at(assert_json(stats(client), "{'queues':[{'queue':'q'}]}"), "queues.0");
}

void assert_no_offer(Client *worker) {
    assert_quiet(worker, 30);
}
