#include "harness.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int dispatch_briefly(TqClient *client) {
    int result = tq_dispatch(client, 20 * TQ_MSEC);
    REQUIRE(result >= 0, "tq_dispatch gave %d", result);
    return result;
}

static void close_client(void *client) {
    tq_close(client);
}

static void free_request(void *request) {
    tq_request_free(request);
}

static void free_message(void *message) {
    tq_message_free(message);
}

static const TqMessage *keep(TqMessage *message) {
    suite_defer(free_message, message);
    return message;
}

TqClient *connect_to(const char *socket) {
    TqClient *client;
    assert_ok(tq_connect(socket, &client));
    tq_set_timeout(client, PATIENCE_US);
    suite_defer(close_client, client);
    return client;
}

TqRequest *request_of(const char *op) {
    TqRequest *request = tq_request_new(op);
    suite_defer(free_request, request);
    return request;
}

const TqMessage *message_of(const char *json) {
    TqMessage *message;
    assert_ok(tq_message_parse(json, strlen(json), &message));
    return keep(message);
}

const TqMessage *call_ok(TqClient *client, const TqRequest *request) {
    TqMessage *reply;
    int result = tq_call(client, request, &reply);
    REQUIRE(result == 0, "tq_call gave %d: %s", result, json_of(reply, NULL));
    return keep(reply);
}

const char *json_of(const TqMessage *message, const char *field) {
    size_t length;
    const char *json = tq_message_get_json(message, field, &length);
    return json ? text_format("%.*s", (int)length, json) : "(absent)";
}

void record_timer(TqClient *client, TqTimerId timer, const TqMessage *message, void *userdata) {
    Record *seen = userdata;
    (void)client;
    if (seen->count < LENGTH_OF(seen->messages)) {
        seen->messages[seen->count] = keep(tq_message_copy(message));
        seen->timers[seen->count] = timer;
    }
    seen->count++;
}

void record(TqClient *client, const TqMessage *message, void *userdata) {
    record_timer(client, 0, message, userdata);
}

void mock_hang_up(Mock *mock) {
    if (mock->in)
        fclose(mock->in);
    mock->in = NULL;
}

static void stop_mock(void *mock) {
    mock_hang_up(mock);
}

Mock *mock_start(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", temp_path("mock"));
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_ok(bind(listener, (struct sockaddr *)&address, sizeof address));
    assert_ok(listen(listener, 1));

    Mock *mock = suite_alloc(sizeof *mock);
    mock->client = connect_to(address.sun_path);
    mock->fd = accept(listener, NULL, NULL);
    mock->in = fdopen(mock->fd, "r");
    ck_assert_ptr_nonnull(mock->in);
    suite_defer(stop_mock, mock);
    close(listener);
    return mock;
}

void mock_write(Mock *mock, const char *bytes, size_t length) {
    assert_result(send(mock->fd, bytes, length, MSG_NOSIGNAL), (ssize_t)length);
}

void mock_say(Mock *mock, const char *line) {
    char *text = text_format("%s\n", line);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    mock_write(mock, text, strlen(text));
}

const char *mock_read(Mock *mock) {
    char *line = NULL;
    assert_ok(tq_flush(mock->client));
    ssize_t length = getline(&line, &(size_t){0}, mock->in);
    REQUIRE(length > 0, "the client sent no line");
    suite_defer(free, line);
    line[length - 1] = '\0';
    return line;
}

void mock_expect(Mock *mock, const char *line) {
    char *sent = text_format("%s", mock_read(mock));
    ck_assert_msg(!strchr(sent, '\''), "%s", sent);
    for (char *quote = sent; (quote = strchr(quote, '"'));)
        *quote = '\'';
    ck_assert_str_eq(sent, line);
}

void mock_expire(Mock *mock, const char *name_json) {
    mock_say(mock, text_format("{'event':'expired','id':1,'name':%s}", name_json));
}
