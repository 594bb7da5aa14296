/* Odd and failing daemons, played by the mock. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"

static bool is_readable(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 1;
}

TEST(connecting_says_why_it_fails) {
    TqClient *client;
    assert_result(tq_connect(temp_path("absent"), &client), -ENOENT);
    ck_assert_ptr_null(client);
    assert_result(tq_connect(text_repeat("x", 200), &client), -ENAMETOOLONG);

    const char *path = temp_path("file");
    file_write(path, "", 0);
    setenv("TQD_SOCKET", path, 1);
    ck_assert_str_eq(tq_default_socket(), path);
    assert_result(tq_connect(NULL, &client), -ECONNREFUSED);
}

TEST(lines_may_come_in_any_pieces_and_any_form) {
    const char *stream = quoted("{'event':'later'}\n\n{ 'n':1, 'ok': true }\r\n{'new':1}\n"
                                "{'id':2,'event':'expired'}\n{'error':'e','ok':false}\n");
    Mock *mock = mock_start();
    Record seen = {0};
    tq_on_event(mock->client, record, &seen);
    assert_ok(tq_send(mock->client, request_of("a"), record, &seen));
    assert_ok(tq_send(mock->client, request_of("b"), record, &seen));

    for (const char *byte = stream; *byte; byte++) {
        mock_write(mock, byte, 1);
        ck_assert_int_ge(tq_dispatch(mock->client, 0), 0);
    }
    ck_assert_int_eq(seen.count, 3);
    ck_assert_str_eq(json_of(seen.messages[0], "n"), "1");
    ck_assert_str_eq(json_of(seen.messages[1], "id"), "2");
    ck_assert_str_eq(tq_message_get_error(seen.messages[2]), "e");
}

static const char *const last_words[] = {"", "{\"ok\":tr", "garbage\n", "{\"ok\":true,\"a\n"};

TEST_EACH(a_lost_connection_reaches_everyone_once, last_words) {
    Mock *mock = mock_start();
    TqClient *client = mock->client;
    Record replies = {0}, errors = {0}, ticks = {0};
    TqTimerId timer;
    tq_on_error(client, record_timer, &errors);
    for (int i = 0; i < 3; i++)
        assert_ok(tq_send(client, request_of("ping"), record, &replies));
    assert_ok(tq_run_every(client, TQ_SEC, record_timer, &ticks, &timer));
    mock_say(mock, "{'ok':true}");
    mock_write(mock, last_words[_i], strlen(last_words[_i]));
    mock_hang_up(mock); /* so the client's first write meets a closed socket */

    signal(SIGPIPE, SIG_DFL);
    assert_result(tq_loop(client), -ECONNRESET);
    assert_result(tq_dispatch(client, 0), -ECONNRESET);
    assert_result(tq_drain(client, 0), -ECONNRESET);
    assert_result(tq_call(client, request_of("ping"), NULL), -ECONNRESET);
    assert_result(tq_flush(client), -ECONNRESET);
    assert_result(tq_cancel(client, timer), 0);
    ck_assert(is_readable(tq_get_fd(client)));

    ck_assert_int_eq(replies.count, 3);
    ck_assert_ptr_null(tq_message_get_error(replies.messages[0]));
    ck_assert_str_eq(tq_message_get_error(replies.messages[1]), "connection_lost");
    ck_assert_int_eq(errors.count, 1);
    ck_assert_str_eq(tq_message_get_error(errors.messages[0]), "connection_lost");
    ck_assert_int_eq(ticks.count, 0);
}

TEST(a_reply_to_nothing_ends_the_connection) {
    Mock *mock = mock_start();
    mock_say(mock, "{'ok':true}");
    assert_result(tq_loop(mock->client), -ECONNRESET);
}

TEST(being_turned_away_is_explained_to_a_call) {
    Mock *mock = mock_start();
    TqMessage *reply;
    mock_say(mock, "{'ok':false,'error':'quota_exceeded'}");
    mock_hang_up(mock);

    assert_result(tq_call(mock->client, request_of("ping"), &reply), -EREMOTEIO);
    ck_assert_str_eq(tq_message_get_error(reply), "quota_exceeded");
    tq_message_free(reply);
}

TEST(being_turned_away_is_explained_to_the_loop) {
    Mock *mock = mock_start();
    mock_say(mock, "{'ok':false,'error':'quota_exceeded'}");
    mock_hang_up(mock);

    assert_result(tq_loop(mock->client), -EREMOTEIO);
    ck_assert_str_eq(tq_message_get_error(tq_get_refusal(mock->client)), "quota_exceeded");
    assert_result(tq_loop(mock->client), -ECONNRESET);
}

TEST(a_hang_up_after_a_shutdown_is_a_loss_if_a_reply_is_owed) {
    Mock *mock = mock_start();
    assert_ok(tq_send(mock->client, request_of("ping"), NULL, NULL));
    assert_ok(tq_shutdown(mock->client));
    mock_expect(mock, "{'op':'ping'}");
    ck_assert_int_eq(fgetc(mock->in), EOF);
    mock_hang_up(mock);
    assert_result(tq_loop(mock->client), -ECONNRESET);
}

TEST(a_late_reply_is_not_taken_for_the_next) {
    Mock *mock = mock_start();
    tq_set_timeout(mock->client, 10 * TQ_MSEC);
    assert_result(tq_call(mock->client, request_of("slow"), NULL), -ETIMEDOUT);

    mock_say(mock, "{'ok':false,'error':'late'}\n{'ok':true,'n':2}");
    ck_assert_str_eq(json_of(call_ok(mock->client, request_of("ping")), "n"), "2");
    assert_result(tq_dispatch(mock->client, 0), 0);
}

TEST(the_descriptor_is_readable_just_while_there_is_work) {
    Mock *mock = mock_start();
    TqClient *client = mock->client;
    Record events = {0};
    int fd = tq_get_fd(client);
    tq_on_event(client, record, &events);
    ck_assert(!is_readable(fd));

    assert_ok(tq_ack(client, 1));
    ck_assert(is_readable(fd));
    assert_result(tq_dispatch(client, 0), 0);
    ck_assert(!is_readable(fd));

    /* The call takes the event off the socket, but may not deliver it. */
    mock_say(mock, "{'ok':true}\n{'event':'expired'}\n{'ok':true}");
    call_ok(client, request_of("ping"));
    ck_assert_int_eq(events.count, 0);
    ck_assert(is_readable(fd));
    assert_result(tq_dispatch(client, 0), 1);
    ck_assert_int_eq(events.count, 1);
    ck_assert(!is_readable(fd));
}

TEST(a_daemon_that_does_not_read_holds_up_sends_and_not_the_loop) {
    Mock *mock = mock_start();
    TqClient *client = mock->client;
    const char *line = text_repeat("x", 9999);
    int fd = tq_get_fd(client), sent = 0, result;

    tq_set_timeout(client, 10 * TQ_MSEC);
    while ((result = tq_send_line(client, line, 9999, NULL, NULL)) == 1)
        REQUIRE(++sent < 1000, "the outbox has no limit");
    ck_assert_int_eq(result, -ETIMEDOUT);
    ck_assert(!is_readable(fd));

    /* Led by the descriptor alone, the loop writes the rest as room appears. */
    static char chunk[1 << 16];
    for (ssize_t left = sent * 10000; left > 0;) {
        ssize_t length = recv(mock->fd, chunk, sizeof chunk, MSG_DONTWAIT);
        if (length > 0) {
            left -= length;
        } else {
            ck_assert(is_readable(fd));
            assert_result(tq_dispatch(client, 0), 0);
        }
    }
    ck_assert(!is_readable(fd));
}

TEST(messages_that_nobody_takes_are_bounded) {
    Mock *mock = mock_start();
    TqRequest *ping = request_of("ping");
    const char *event = quoted("{'event':'expired','data':'%s'}\n", text_repeat("x", 60000));
    size_t length = strlen(event), taken = 0;

    tq_set_timeout(mock->client, 0);
    for (; tq_call(mock->client, ping, NULL) == -ETIMEDOUT; taken += length) {
        REQUIRE(taken < 257 << 20, "the inbox has no limit");
        mock_write(mock, event, length);
    }
    assert_result(tq_send(mock->client, ping, NULL, NULL), -ENOBUFS);
    ck_assert_int_gt(tq_dispatch(mock->client, 0), 4000);
    assert_ok(tq_send(mock->client, ping, NULL, NULL));
}

static void quit_and_reenter(TqClient *client, const TqMessage *event, void *count) {
    (void)event;
    ++*(int *)count;
    assert_result(tq_dispatch(client, 0), -EBUSY);
    tq_quit(client);
}

TEST(quitting_leaves_later_messages_for_the_next_loop) {
    Mock *mock = mock_start();
    int count = 0;
    tq_on_event(mock->client, quit_and_reenter, &count);
    mock_say(mock, "{'event':'expired'}\n{'event':'expired'}");

    tq_quit(mock->client);
    for (int expected = 0; expected <= 2; expected++) {
        assert_ok(tq_loop(mock->client));
        ck_assert_int_eq(count, expected);
    }
}

static TqClient *alarmed;

static void on_alarm(int signal) {
    (void)signal;
    tq_quit(alarmed); // NOLINT(bugprone-signal-handler): that it is safe is what is tested
}

TEST(a_signal_handler_can_end_the_loop) {
    alarmed = mock_start()->client;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    ualarm(20000, 0);
    assert_ok(tq_loop(alarmed));
}
