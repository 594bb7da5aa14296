/* What libtq's tests share: a record of callbacks, and a mock daemon that the test itself plays. */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "libtq/tq.h"
#include "support/support.h"

#define PATIENCE_US (PATIENCE_MS * TQ_MSEC)
#define HOUR_US (3600 * TQ_SEC)

#define assert_ok(call) assert_result(call, 0)
#define assert_result(call, expected)                                                              \
    do {                                                                                           \
        long long result_ = (call);                                                                \
        REQUIRE(result_ == (expected), "%s gave %lld", #call, result_);                            \
    } while (0)

#define DISPATCH_UNTIL(client, condition)                                                          \
    AWAIT(({                                                                                       \
        while (!(condition) && dispatch_briefly(client) > 0)                                       \
            continue;                                                                              \
        (condition);                                                                               \
    }))

int dispatch_briefly(TqClient *client);

/* All of these last until the test ends. */
TqClient *connect_to(const char *socket);
TqRequest *request_of(const char *op);
const TqMessage *message_of(const char *json);
const TqMessage *call_ok(TqClient *client, const TqRequest *request);
const char *json_of(const TqMessage *message, const char *field);

/* Userdata for the callbacks below, which keep the first few messages. */
typedef struct Record {
    int count;
    const TqMessage *messages[8];
    TqTimerId timers[8];
} Record;

void record(TqClient *client, const TqMessage *message, void *userdata);
void record_timer(TqClient *client, TqTimerId timer, const TqMessage *message, void *userdata);

typedef struct Mock {
    TqClient *client;
    int fd;
    FILE *in;
} Mock;

Mock *mock_start(void);
void mock_write(Mock *mock, const char *bytes, size_t length);
/* In these two, ' stands for ". The newline is added. */
void mock_say(Mock *mock, const char *line);
void mock_expect(Mock *mock, const char *line);
/* Flushes the client, and returns its next line without the newline. */
const char *mock_read(Mock *mock);
/* Sends the event of the timer with the name that this JSON text gives. */
void mock_expire(Mock *mock, const char *name_json);
void mock_hang_up(Mock *mock);
