/* One client and many threads. Run these under ThreadSanitizer too. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "harness.h"

enum {
    WORKERS = 4,
    ROUNDS = 2000
};

static TqClient *shared;
static atomic_bool stopping;
static _Thread_local bool on_loop_thread;
static atomic_int fired, cancelled;

static pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    assert_ok(pthread_create(&thread, NULL, function, argument));
    return thread;
}

static void run_workers(void *(*function)(void *)) {
    pthread_t threads[WORKERS];
    int numbers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        numbers[i] = i;
        threads[i] = start_thread(function, &numbers[i]);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void *own_loop(void *unused) {
    on_loop_thread = true;
    assert_ok(tq_loop(shared));
    return unused;
}

/* It dispatches only when the descriptor says so; the timeout is for `stopping`. */
static void *foreign_loop(void *unused) {
    struct pollfd watched = {.fd = tq_get_fd(shared), .events = POLLIN};
    on_loop_thread = true;
    while (!stopping)
        if (poll(&watched, 1, 20) == 1)
            REQUIRE(tq_dispatch(shared, 0) >= 0, "the loop failed");
    return unused;
}

static void *(*const loops[])(void *) = {own_loop, foreign_loop};

static void stop_loop(pthread_t loop) {
    stopping = true;
    tq_quit(shared);
    pthread_join(loop, NULL);
}

static void count_firing(TqClient *client, TqTimerId timer, const TqMessage *event, void *calls) {
    (void)client, (void)timer, (void)event;
    REQUIRE(on_loop_thread, "a callback ran on another thread");
    ++*(int *)calls;
    fired++;
}

/* `calls` has no lock, and is freed right after the cancel: the sanitizers watch the guarantee. */
static void *race_cancel_with_expiry(void *unused) {
    TqRequest *ping = tq_request_new("ping");
    for (int round = 0; round < ROUNDS; round++) {
        int *calls = calloc(1, sizeof *calls);
        TqTimerId timer;
        assert_ok(tq_run_after(shared, 0, count_firing, calls, &timer));
        for (int i = 0; i < round % 3; i++)
            assert_ok(tq_call(shared, ping, NULL));

        int ended = tq_cancel(shared, timer);
        REQUIRE(ended + *calls == 1, "cancel gave %d after %d calls", ended, *calls);
        cancelled += ended;
        free(calls);
    }
    tq_request_free(ping);
    return unused;
}

TEST_EACH(a_timer_either_fires_or_is_cancelled, loops) {
    shared = connect_to(tqd_start()->socket);
    pthread_t loop = start_thread(loops[_i], NULL);
    run_workers(race_cancel_with_expiry);
    stop_loop(loop);

    ck_assert_int_eq(fired + cancelled, WORKERS * ROUNDS);
    ck_assert(fired > 0 && cancelled > 0);
}

static void *only_schedule(void *unused) {
    static int calls;
    for (int i = 0; i < 10 * ROUNDS; i++)
        assert_ok(tq_run_after(shared, i % 1000, count_firing, &calls, NULL));
    return unused;
}

TEST_EACH(scheduling_wakes_a_sleeping_loop, loops) {
    shared = connect_to(tqd_start()->socket);
    pthread_t loop = start_thread(loops[_i], NULL);
    run_workers(only_schedule);
    AWAIT(fired == WORKERS * 10 * ROUNDS);
    stop_loop(loop);
}

static void *call_with_own_tags(void *number) {
    TqRequest *ping = tq_request_new("ping");
    for (int round = 0; round < ROUNDS; round++) {
        int64_t tag = *(int *)number * ROUNDS + round;
        TqMessage *reply;
        tq_request_set_integer(ping, "tag", tag);
        assert_ok(tq_call(shared, ping, &reply));
        assert_result(tq_message_get_integer(reply, "tag", -1), tag);
        tq_message_free(reply);
    }
    tq_request_free(ping);
    return NULL;
}

TEST(each_caller_gets_its_own_reply_with_no_loop_running) {
    shared = connect_to(tqd_start()->socket);
    run_workers(call_with_own_tags);
}

static atomic_bool entered, left;

static void linger(TqClient *client, TqTimerId timer, const TqMessage *event, void *userdata) {
    (void)client, (void)timer, (void)event, (void)userdata;
    entered = true;
    sleep_ms(100);
    left = true;
}

TEST(cancel_waits_for_a_callback_on_another_thread) {
    TqTimerId timer;
    shared = connect_to(tqd_start()->socket);
    pthread_t loop = start_thread(own_loop, NULL);
    assert_ok(tq_run_every(shared, TQ_MSEC, linger, NULL, &timer));
    AWAIT(entered);

    assert_result(tq_cancel(shared, timer), 1);
    ck_assert(left);
    stop_loop(loop);
}

static void *call_in_vain(void *unused) {
    TqRequest *ping = tq_request_new("ping");
    assert_result(tq_call(shared, ping, NULL), -ECONNRESET);
    tq_request_free(ping);
    return unused;
}

static void *hang_up_on_all(void *mock) {
    for (int i = 0; i < WORKERS; i++)
        mock_read(mock);
    mock_hang_up(mock);
    return NULL;
}

TEST(a_loss_wakes_every_blocked_caller) {
    Mock *mock = mock_start();
    shared = mock->client;
    pthread_t daemon = start_thread(hang_up_on_all, mock);
    run_workers(call_in_vain);
    pthread_join(daemon, NULL);
}
