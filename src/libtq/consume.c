/* Shorthands for the requests of a subscriber. */
#include <errno.h>

#include "base/json_write.h"
#include "base/limits.h"
#include "libtq/link.h"

/* The daemon keeps the start of a reason and the end of a result, and less than this of either.
 * Sending no more keeps the request within the limit on a line. */
#define TEXT_SENT (2 * LONGEST_RESULT)

static int send_and_free(TqClient *client, TqRequest *request) {
    int result = tq_send(client, request, NULL, NULL);
    tq_request_free(request);
    return result;
}

int tq_subscribe(TqClient *client, const char *queue, int64_t prefetch) {
    TqRequest *request = tq_request_new("subscribe");
    tq_request_set_string(request, "queue", queue);
    tq_request_set_integer(request, "prefetch", prefetch);
    return send_and_free(client, request);
}

static TqRequest *request_for_receipt(const char *op, int64_t receipt) {
    TqRequest *request = tq_request_new(op);
    tq_request_set_integer(request, "receipt", receipt);
    return request;
}

static int settle(TqClient *client, const char *op, int64_t receipt, const char *reason,
                  const char *result) {
    TqRequest *request = request_for_receipt(op, receipt);
    if (reason)
        tq_request_set_text(request, "reason", reason, strnlen(reason, TEXT_SENT));
    if (result) {
        size_t length = strlen(result), skipped = length > TEXT_SENT ? length - TEXT_SENT : 0;
        tq_request_set_text(request, "result", result + skipped, length - skipped);
    }
    return send_and_free(client, request);
}

int tq_ack_with_result(TqClient *client, int64_t receipt, const char *result) {
    return settle(client, "ack", receipt, NULL, result);
}

int tq_retry(TqClient *client, int64_t receipt, const char *reason) {
    return settle(client, "retry", receipt, reason, NULL);
}

int tq_retry_with_result(TqClient *client, int64_t receipt, const char *reason,
                         const char *result) {
    return settle(client, "retry", receipt, reason, result);
}

int tq_fail(TqClient *client, int64_t receipt, const char *reason, const char *result) {
    return settle(client, "fail", receipt, reason, result);
}

int tq_release(TqClient *client, int64_t receipt, int64_t after_us) {
    TqRequest *request = request_for_receipt("release", receipt);
    if (after_us > 0)
        tq_request_set_micros(request, "after", after_us);
    return send_and_free(client, request);
}

int tq_extend(TqClient *client, int64_t receipt) {
    return send_and_free(client, request_for_receipt("extend", receipt));
}

int tq_reclaim(TqClient *client, const TqMessage *event, TqCallback callback, void *userdata) {
    static const char *const fields[] = {"queue", "uid", "gid", "id", "due_us"};
    TqRequest *request = tq_request_new("reclaim");
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        size_t length;
        const char *json = tq_message_get_json(event, fields[i], &length);
        if (json)
            tq_request_set_json(request, fields[i], json, length);
    }
    int result = tq_send(client, request, callback, userdata);
    tq_request_free(request);
    return result;
}

/* There is one for each delivery, so it does without a TqRequest. */
int tq_ack(TqClient *client, int64_t receipt) {
    tq_client_lock(client);
    int result = tq_link_admit(client);
    if (result < 0)
        return tq_client_unlock(client, result);

    Buffer *text = &client->scratch;
    buffer_truncate(text, 0);
    json_write_integer(text, receipt);
    Draft draft = {.shape = SPAN("{\"op\":\"ack\""),
                   .key = {ROLE_RECEIPT, buffer_span(text)},
                   .alone = !tq_role_takes_integer(ROLE_RECEIPT, receipt)};
    result =
        text->failed ? -ENOMEM : tq_link_send(client, &draft, (Awaiter){.kind = AWAITER_NOBODY});
    return tq_client_unlock(client, result);
}
