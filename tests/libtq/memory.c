/* Fails each of the library's allocations in turn. The linker sends them here: see local.mk. */
#include "harness.h"

static _Thread_local int allocations_to_failure; /* 0 for never */

#define WRAP(type, name, parameters, arguments)                                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        bool fails = allocations_to_failure > 0 && --allocations_to_failure == 0;                  \
        return fails ? NULL : __real_##name arguments;                                             \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(char *, strdup, (const char *text), (text))

typedef struct Books {
    int replies_owed;
    int timers_owed;
    int listed;
    bool failed;
} Books;

static bool worked(Books *books, int result) {
    REQUIRE(result >= 0 || result == -ENOMEM || result == -ECONNRESET, "result %d", result);
    books->failed |= result < 0;
    return result >= 0;
}

static void settle_reply(TqClient *client, const TqMessage *reply, void *books) {
    (void)client, (void)reply;
    ((Books *)books)->replies_owed--;
}

static void settle_timer(TqClient *client, TqTimerId timer, const TqMessage *event, void *books) {
    (void)client, (void)timer, (void)event;
    ((Books *)books)->timers_owed--;
}

static int count_entry(const TqMessage *entry, void *books) {
    ((Books *)books)->listed += tq_message_get(entry, "data") != NULL;
    return 0;
}

static void send_all_kinds(TqClient *client, Books *books) {
    TqRequest *schedule = tq_request_new("schedule"), *list = tq_request_new("list");
    tq_request_set_micros(schedule, "after", HOUR_US);
    tq_request_set_json(schedule, "data", "[1]", 3);
    tq_request_set_integer(list, "limit", 1);

    for (int i = 0; i < 3; i++) {
        tq_request_set_string(schedule, "name", (char[]){(char)('a' + i), '\0'});
        worked(books, tq_send(client, schedule, NULL, NULL));
    }
    for (int i = 0; i < 40; i++)
        books->timers_owed += worked(books, tq_run_after(client, 0, settle_timer, books, NULL));
    books->replies_owed += worked(books, tq_send(client, list, settle_reply, books));
    worked(books, tq_list(client, list, count_entry, books, NULL));
    tq_request_free(schedule);
    tq_request_free(list);
}

TEST(a_failed_allocation_is_reported_and_loses_no_callback) {
    const char *socket = tqd_start()->socket;
    int nth = 0;
    do {
        Books books = {0};
        TqClient *client;
        allocations_to_failure = ++nth;
        if (!worked(&books, tq_connect(socket, &client)))
            continue;
        send_all_kinds(client, &books);

        int result = 0;
        while (result != -ECONNRESET && (books.replies_owed > 0 || books.timers_owed > 0))
            worked(&books, result = tq_dispatch(client, TQ_FOREVER));
        tq_close(client);

        REQUIRE(books.replies_owed == 0, "allocation %d: a reply was lost or doubled", nth);
        REQUIRE(books.failed || books.listed == 3, "allocation %d: a silent failure", nth);
    } while (allocations_to_failure == 0);

    allocations_to_failure = 0;
    ck_assert_int_gt(nth, 20);
}
