/* Handing over timers that are all due at once. */
#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define DRAIN_STEP 1000
#define DRAIN_STEP_TEXT "1000"
#define DRAIN_WINDOW 4

static Row *mass_expiry_row(void) {
    return row_for(SECONDS, (Target){TIMES_AT_MOST, 0.5}, "%s timers due at once, all delivered",
                   spoken(settings.timers));
}

static void expire_in_tqd(void) {
    Client client = client_start(&tqd_form, (Shape){0}, settings.timers);
    Micros due = client_load_burst(&client, settings.timers);
    client_receive(&client, settings.timers);
    record(mass_expiry_row(), SUBJECT, "tqd", (double)(wall_now() - due) / SECOND);
    expect_count("timers left", server_timers(client.server), 0);
    client_stop(&client);
}

/* Two commands that take the next DRAIN_STEP members. The second one's reply is an integer. */
typedef struct Drain {
    const char *name;
    const char *commands[2][8];
} Drain;

static const Drain drains[] = {
    {"Redis ZPOPMIN", {{"ZPOPMIN", "t", DRAIN_STEP_TEXT}, {"ZCARD", "t"}}},
    {"Redis ZRANGEBYSCORE and ZREMRANGEBYRANK",
     {{"ZRANGEBYSCORE", "t", "0", "+inf", "LIMIT", "0", DRAIN_STEP_TEXT},
      {"ZREMRANGEBYRANK", "t", "0", "999"}}},
};

/* Members are added in the order in which they will leave, which is kindest to the caches. */
static void drain_sorted_set(const Drain *drain) {
    Client client = client_start(&sorted_set_form, (Shape){.deadlines = EQUAL, .in_order = true},
                                 settings.timers);
    client_load(&client, settings.timers);
    for (size_t i = 0; i < timers_over(DRAIN_STEP); i++) {
        put_redis_command(&client.lanes->script, drain->commands[0]);
        put_redis_command(&client.lanes->script, drain->commands[1]);
        lane_end_request(client.lanes);
    }
    Reading reading = {
        .answer = SPAN(":"), .refusal = product_refusal(REDIS), .expiry = SPAN(NAME_PREFIX)};
    Outcome outcome = drive(client.lanes, 1, DRAIN_WINDOW, &reading);
    expect_count("members drained", outcome.expiries, settings.timers);
    expect_count("members left", server_timers(client.server), 0);
    record(mass_expiry_row(), BASELINE, drain->name, outcome.seconds);
    client_stop(&client);
}

SECTION(mass_expiry, .place = 32, .flags = MAIN, .title = "All timers due at once",
        .method =
            "From the common deadline until the client has read the last event. Redis is drained "
            "1,000 members at a time with four such steps in flight, from the first command on.") {
    for (size_t i = 0; i <= COUNT_OF(drains); i++) {
        size_t entrant = turn(i, COUNT_OF(drains) + 1);
        if (entrant == 0)
            expire_in_tqd();
        else if (product_is_wanted(REDIS))
            drain_sorted_set(&drains[entrant - 1]);
    }
}
