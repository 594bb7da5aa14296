#include "libtq/timers.h"

#include <errno.h>

#include "libtq/link.h"
#include "libtq/request.h"

#define NAME_PREFIX "~tq:"
#define PREFIX_LENGTH (sizeof NAME_PREFIX - 1)
/* An id is written five bits to a digit, the lowest first, which keeps the names short. */
#define DIGIT_BITS 5
#define DIGIT_MASK 31
#define MOST_DIGITS 13
#define DIGIT_ZERO '0'

#define SCHEDULE "{\"op\":\"schedule\""

typedef struct Name {
    char json[PREFIX_LENGTH + MOST_DIGITS + 2];
} Name;

typedef struct Run {
    TqTimerCallback callback;
    void *userdata;
    TqTimerId *timer;
    bool repeats;
} Run;

static Column name_column(Name *name, TqTimerId timer) {
    char *end = mempcpy(name->json, "\"" NAME_PREFIX, PREFIX_LENGTH + 1);
    for (; timer > 0; timer >>= DIGIT_BITS)
        *end++ = (char)(DIGIT_ZERO + (timer & DIGIT_MASK));
    *end++ = '"';
    return (Column){ROLE_NAME, {name->json, end - name->json}};
}

TqTimerId tq_timer_of_event(const TqMessage *event) {
    Span name;
    name.bytes = tq_message_get_string(event, "name", &name.length);
    if (!span_starts_with(name, SPAN(NAME_PREFIX)) || tq_message_get(event, "queue"))
        return 0;

    TqTimerId timer = 0;
    for (size_t i = name.length; i-- > PREFIX_LENGTH;) {
        unsigned digit = (unsigned char)name.bytes[i] - DIGIT_ZERO;
        if (digit > DIGIT_MASK)
            return 0;
        timer = timer << DIGIT_BITS | digit;
    }
    return timer;
}

static int start(TqClient *client, const Draft *draft, const Run *run) {
    if (!run->callback)
        return -EINVAL;
    TqTimerId timer = tq_slots_add(&client->timers, run->callback, run->userdata, run->repeats);
    if (timer == 0)
        return -ENOMEM;

    Name name;
    Draft named = *draft;
    named.key = name_column(&name, timer);
    int result = tq_link_send(client, &named, (Awaiter){.kind = AWAITER_TIMER, .timer = timer});
    if (result < 0)
        tq_slots_remove(&client->timers, timer);
    else if (run->timer)
        *run->timer = timer;
    return result;
}

/* With ROLE_NONE the time is a period, which a batch shares, and so is part of the shape. */
static int run_timed(TqClient *client, Role role, int64_t time_us, const Run *run) {
    tq_client_lock(client);
    int result = tq_link_admit(client);
    if (result < 0)
        return tq_client_unlock(client, result);

    Buffer *text = &client->scratch;
    buffer_truncate(text, 0);
    if (role == ROLE_NONE)
        buffer_append(text, SPAN(SCHEDULE ",\"every\":"));
    tq_write_micros(text, time_us);

    Draft draft = {.shape = buffer_span(text)};
    if (role != ROLE_NONE)
        draft = (Draft){.shape = SPAN(SCHEDULE),
                        .time = {role, buffer_span(text)},
                        .alone = !tq_role_takes_micros(role, time_us)};
    return tq_client_unlock(client, text->failed ? -ENOMEM : start(client, &draft, run));
}

int tq_run_at(TqClient *client, int64_t instant_us, TqTimerCallback callback, void *userdata,
              TqTimerId *timer) {
    return run_timed(client, ROLE_AT, instant_us, &(Run){callback, userdata, timer, false});
}

int tq_run_after(TqClient *client, int64_t delay_us, TqTimerCallback callback, void *userdata,
                 TqTimerId *timer) {
    return run_timed(client, ROLE_AFTER, delay_us, &(Run){callback, userdata, timer, false});
}

int tq_run_every(TqClient *client, int64_t period_us, TqTimerCallback callback, void *userdata,
                 TqTimerId *timer) {
    return run_timed(client, ROLE_NONE, period_us, &(Run){callback, userdata, timer, true});
}

static bool has(const TqRequest *request, const char *field) {
    return tq_request_value(request, field).length > 0;
}

static bool can_run(const TqRequest *request, const Draft *draft) {
    return span_equal(tq_request_value(request, "op"), SPAN("\"schedule\"")) &&
           draft->key.role == ROLE_NONE && !has(request, "name") && !has(request, "names") &&
           !has(request, "queue");
}

int tq_run(TqClient *client, const TqRequest *schedule, TqTimerCallback callback, void *userdata,
           TqTimerId *timer) {
    Run run = {callback, userdata, timer, has(schedule, "every") || has(schedule, "cron")};
    Draft draft;

    tq_client_lock(client);
    int result = tq_link_admit(client);
    if (result == 0)
        result = tq_request_draft(schedule, &client->scratch, &draft);
    if (result == 0)
        result = can_run(schedule, &draft) ? start(client, &draft, &run) : -EINVAL;
    return tq_client_unlock(client, result);
}

/* The timer is over for the caller whatever happens here: this only spares the daemon the work. */
static void tell_daemon(TqClient *client, TqTimerId timer) {
    tq_link_admit(client);
    if (client->link.ending != ENDING_NONE || client->link.writing != WRITING_OPEN)
        return;

    Name name;
    Draft draft = {.shape = SPAN("{\"op\":\"cancel\""), .key = name_column(&name, timer)};
    tq_link_send(client, &draft, (Awaiter){.kind = AWAITER_NOBODY});
}

int tq_cancel(TqClient *client, TqTimerId timer) {
    Loop *loop = &client->loop;
    tq_client_lock(client);
    bool ended = tq_slots_remove(&client->timers, timer);
    if (ended)
        tell_daemon(client, timer);
    while (timer != 0 && loop->firing == timer && !pthread_equal(loop->thread, pthread_self()))
        pthread_cond_wait(&loop->fired, &client->mutex);
    return tq_client_unlock(client, ended);
}
