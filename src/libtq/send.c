/* The public ways to send a request. */
#include <errno.h>

#include "libtq/link.h"
#include "libtq/request.h"
#include "libtq/text.h"

#define LIST_PAGE_ENTRIES 4096

static Awaiter awaiter_for(TqCallback callback, void *userdata) {
    return (Awaiter){.kind = callback ? AWAITER_CALLBACK : AWAITER_NOBODY,
                     .callback = callback,
                     .userdata = userdata};
}

static int send_request(TqClient *client, const TqRequest *request, Awaiter awaiter) {
    Draft draft;
    tq_client_lock(client);
    int result = tq_link_admit(client);
    if (result == 0)
        result = tq_request_draft(request, &client->scratch, &draft);
    if (result == 0) {
        /* A batch's reply does not tell what became of each item. */
        draft.alone |= awaiter.kind != AWAITER_NOBODY;
        result = tq_link_send(client, &draft, awaiter);
    }
    if (result == 0 && awaiter.kind == AWAITER_CALL)
        tq_link_write(client);
    return tq_client_unlock(client, result);
}

int tq_send(TqClient *client, const TqRequest *request, TqCallback callback, void *userdata) {
    return send_request(client, request, awaiter_for(callback, userdata));
}

int tq_send_line(TqClient *client, const char *line, size_t length, TqCallback callback,
                 void *userdata) {
    Span text = {line, length - (length > 0 && line[length - 1] == '\n')};
    if (text_trim(text).length == 0)
        return 0;
    if (memchr(text.bytes, '\n', text.length))
        return -EINVAL;

    tq_client_lock(client);
    int result = tq_link_admit(client);
    if (result == 0)
        result = tq_link_send_line(client, text, awaiter_for(callback, userdata));
    return tq_client_unlock(client, result < 0 ? result : 1);
}

/* A call that has begun must be finished or abandoned, because the inbox points to it. */
static int call_begin(TqClient *client, const TqRequest *request, Call *call) {
    *call = (Call){0};
    return send_request(client, request, (Awaiter){.kind = AWAITER_CALL, .call = call});
}

static void call_abandon(TqClient *client, Call *call) {
    tq_client_lock(client);
    tq_inbox_abandon(&client->inbox, call);
    tq_client_unlock(client, 0);
    tq_message_free(call->reply);
}

static bool call_is_done(TqClient *client, const void *call) {
    (void)client;
    return ((const Call *)call)->done;
}

static int call_finish(TqClient *client, Call *call, TqMessage **reply) {
    tq_client_lock(client);
    int result = tq_link_wait(client, &(Wait){call_is_done, call, client->timeout_us, false});
    if (tq_client_unlock(client, result) < 0) {
        call_abandon(client, call);
        return result;
    }
    *reply = call->reply;
    return call->result;
}

static void give_or_free(TqMessage *message, TqMessage **place) {
    if (place)
        *place = message;
    else
        tq_message_free(message);
}

int tq_call(TqClient *client, const TqRequest *request, TqMessage **reply) {
    Call call;
    TqMessage *message = NULL;
    int result = call_begin(client, request, &call);
    if (result == 0)
        result = call_finish(client, &call, &message);
    give_or_free(message, reply);
    return result;
}

typedef int Visit(const TqMessage *entry, void *userdata);

static int visit_page(const TqMessage *page, Visit *visit, void *userdata) {
    int result = 0;
    for (const TqMessage *entry = tq_message_first(page, "timers"); entry && result == 0;
         entry = tq_message_next(entry))
        result = visit(entry, userdata);
    return result;
}

/* The daemon works on the next page while this one is visited. */
static int walk_pages(TqClient *client, TqRequest *request, Visit *visit, void *userdata,
                      TqMessage **page) {
    Call call;
    int result = call_begin(client, request, &call);
    while (result == 0 && (result = call_finish(client, &call, page)) == 0) {
        const char *cursor = tq_message_get_string(*page, "cursor", NULL);
        if (!cursor)
            return visit_page(*page, visit, userdata);

        tq_request_set_string(request, "cursor", cursor);
        result = call_begin(client, request, &call);
        if (result == 0 && (result = visit_page(*page, visit, userdata)) != 0)
            call_abandon(client, &call);
        tq_message_free(*page);
        *page = NULL;
    }
    return result;
}

int tq_list(TqClient *client, const TqRequest *list, Visit *visit, void *userdata,
            TqMessage **refusal) {
    TqRequest *request = tq_request_copy(list);
    if (tq_request_value(request, "limit").length == 0)
        tq_request_set_integer(request, "limit", LIST_PAGE_ENTRIES);

    TqMessage *page = NULL;
    int result = walk_pages(client, request, visit, userdata, &page);
    if (!tq_message_get_error(page)) {
        tq_message_free(page);
        page = NULL;
    }
    give_or_free(page, refusal);
    tq_request_free(request);
    return result;
}

static bool is_flushed(TqClient *client, const void *context) {
    (void)context;
    return tq_outbox_is_empty(&client->outbox) && client->link.ending == ENDING_NONE;
}

int tq_flush(TqClient *client) {
    tq_client_lock(client);
    int result = tq_link_wait(client, &(Wait){is_flushed, NULL, client->timeout_us, false});
    return tq_client_unlock(client, result);
}

int tq_shutdown(TqClient *client) {
    tq_client_lock(client);
    if (client->link.ending != ENDING_NONE)
        return tq_client_unlock(client, -ECONNRESET);
    if (client->link.writing == WRITING_OPEN)
        client->link.writing = WRITING_CLOSING;
    tq_link_write(client);
    return tq_client_unlock(client, 0);
}
