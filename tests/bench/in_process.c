/* Parts of tqd that are timed by calling them: the TimerQueue, and the calendar. */
#include <ev.h>
#include <stdlib.h>

#include "bench.h"
#include "calendar/cron.h"
#include "results.h"
#include "sections.h"
#include "timer/timer_queue.h"
#include "workload.h"

/*
 * Both contenders get timers that are already allocated, add them all, and then either cancel them
 * in a random order or find that all have come due. They return the seconds that this took.
 */
typedef double Contender(const Pick *adds, const Pick *cancels, size_t count);

static size_t expire_all(TimerLane *lane, Micros now) {
    size_t expired = 0;
    Micros previous = 0;
    do {
        for (TimerEntry *entry; (entry = timer_lane_due(lane, now)); expired++) {
            if (entry->deadline < previous)
                fail("the TimerQueue gave out timers in the wrong order");
            previous = entry->deadline;
            timer_lane_remove(lane, entry);
        }
    } while (timer_lane_prepare(lane, now));
    return expired;
}

static double run_timer_queue(const Pick *adds, const Pick *cancels, size_t count) {
    TimerQueue queue = {0};
    TimerLane lane;
    Budget budget = {0};
    timer_lane_init(&lane, &queue, &budget);
    TimerEntry **entries = allocate(count, sizeof(TimerEntry *));
    for (size_t i = 0; i < count; i++) {
        if (!(entries[i] = budget_alloc(&budget, sizeof(TimerEntry))))
            fail("out of memory");
        *entries[i] = (TimerEntry){0};
    }
    TimerEntry **victims = allocate(count, sizeof(TimerEntry *));
    for (size_t i = 0; cancels && i < count; i++)
        victims[i] = entries[cancels[i].timer];

    double start = seconds_now();
    for (size_t i = 0; i < count; i++) {
        entries[i]->deadline = adds[i].delay_ms * MILLISECOND;
        timer_lane_add(&lane, entries[i], 0);
    }
    for (size_t i = 0; cancels && i < count; i++)
        timer_lane_remove(&lane, victims[i]);
    size_t expired = expire_all(&lane, 3 * HOUR);
    double seconds = seconds_now() - start;

    expect_count("timers expired", expired, cancels ? 0 : count);
    timer_lane_unwatch(&lane);
    for (size_t i = count; i-- > 0;)
        budget_free(&budget, entries[i], sizeof(TimerEntry));
    free(entries);
    free(victims);
    return seconds;
}

static void count_expiry(struct ev_loop *loop, ev_timer *timer, int events) {
    (void)timer;
    (void)events;
    ++*(size_t *)ev_userdata(loop);
}

/* libev's clock cannot be moved on, so its deadlines are moved back instead. */
static double run_libev(const Pick *adds, const Pick *cancels, size_t count) {
    struct ev_loop *loop = ev_default_loop(0);
    size_t expired = 0;
    ev_set_userdata(loop, &expired);
    ev_timer *timers = allocate(count, sizeof *timers);
    for (size_t i = 0; i < count; i++)
        ev_init(&timers[i], count_expiry);

    double start = seconds_now();
    for (size_t i = 0; i < count; i++) {
        ev_timer_set(&timers[i], adds[i].delay_ms / 1e3 - 3 * 3600, 0);
        ev_timer_start(loop, &timers[i]);
    }
    for (size_t i = 0; cancels && i < count; i++)
        ev_timer_stop(loop, &timers[cancels[i].timer]);
    ev_run(loop, EVRUN_NOWAIT);
    double seconds = seconds_now() - start;

    expect_count("timers expired", expired, cancels ? 0 : count);
    free(timers);
    return seconds;
}

static void race_in_process(const char *label, double target, const Pick *adds,
                            const Pick *cancels) {
    static const struct {
        Role role;
        const char *name;
        Contender *run;
    } contenders[] = {{SUBJECT, "tqd", run_timer_queue}, {BASELINE, "libev", run_libev}};
    size_t count = settings.only_tqd ? 1 : COUNT_OF(contenders);
    for (size_t position = 0; position < count; position++) {
        size_t i = turn(position, count);
        if (settings.run == 0)
            contenders[i].run(adds, cancels, settings.timers); /* lets it grow its arrays */
        double seconds = contenders[i].run(adds, cancels, settings.timers);
        record(row_for(PER_SECOND, (Target){TIMES_AT_LEAST, target}, "%s", label),
               contenders[i].role, contenders[i].name, settings.timers / seconds);
    }
}

SECTION(timer_queue, .place = 64, .flags = INTERNAL | ONCE, .title = "TimerQueue alone") {
    Pick *adds = picks_draw(&(Shape){0}, SCHEDULE, 0, settings.timers);
    Pick *cancels = picks_draw(&(Shape){0}, CANCEL, settings.timers, settings.timers);
    race_in_process("add and cancel", 2, adds, cancels);
    race_in_process("add and expire", 1.5, adds, NULL);
    free(adds);
    free(cancels);
}

static const char *const schedules[] = {
    "* * * * *",  "*/5 * * * *",    "@hourly",     "30 2 * * *",  "0 9-17 * * mon-fri",
    "0 0 1 * *",  "15 10 * * 5L",   "0 8 * * 2#2", "0 0 L * *",   "0 12 13 * fri",
    "0 0 29 2 *", "*/10 * * * * *", "@yearly",     "0 4 * * sun", "45 23 1,15 */3 *",
};

/* Each call has a schedule, a zone and a moment of the coming year that are drawn at random. */
SECTION(cron, .place = 65, .flags = INTERNAL | ONCE,
        .title = "The next occurrence of a calendar schedule") {
    Zones *database = zones_new();
    const Zone *zones[COUNT_OF(zone_names)];
    Cron crons[COUNT_OF(schedules)];
    Problem problem = {"out of memory"};
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        if (!database || !(zones[i] = zones_find(database, span_of(zone_names[i]), &problem)))
            fail("%s", problem.text);
    for (size_t i = 0; i < COUNT_OF(crons); i++)
        if (!cron_parse(span_of(schedules[i]), &crons[i], &problem))
            fail("%s", problem.text);

    random_restart(0);
    Micros now = wall_now();
    double start = seconds_now();
    for (size_t i = 0; i < settings.timers; i++) {
        Micros after = now + random_below(365 * DAY / SECOND) * SECOND;
        const Cron *cron = &crons[random_below(COUNT_OF(crons))];
        Micros next = cron_next(cron, zones[random_below(COUNT_OF(zones))], after);
        if (next <= after || next == NEVER)
            fail("a schedule has no next occurrence");
    }
    record(row_for(SECONDS, (Target){AT_MOST, 2e-6}, "next occurrence, %zu schedules in %zu zones",
                   COUNT_OF(crons), COUNT_OF(zones)),
           SUBJECT, "tqd", (seconds_now() - start) / settings.timers);
    zones_free(database);
}
