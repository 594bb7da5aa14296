/* Schedule, reschedule and cancel: each entrant of a race does the same work on a fresh server. */
#include "bench.h"
#include "client.h"
#include "results.h"
#include "sections.h"

#define SMALL_BATCHES                                                                              \
    { 64, 256 }

typedef struct Entrant {
    Role role;
    const Form *form;
    Pace pace;
    size_t divisor; /* if set, only that part of the timers is timed; the rest are loaded first */
    bool starts_empty; /* ... or not, where that takes minutes. An empty server is the faster. */
} Entrant;

typedef struct Race {
    const char *label;
    Shape shape;
    size_t divisor;             /* if set, the race is run with only that part of --timers */
    Target targets[CANCEL + 1]; /* an operation without one is left out */
    Entrant entrants[5];
} Race;

static void run_entrant(const Race *race, const Entrant *entrant) {
    Client client = client_start(entrant->form, race->shape, settings.timers);
    size_t all = timers_over(race->divisor ? race->divisor : 1);
    size_t timed = entrant->divisor ? timers_over(entrant->divisor) : all;
    client_load(&client, entrant->starts_empty ? 0 : all - timed);
    for (Operation operation = SCHEDULE; operation <= CANCEL; operation++) {
        if (race->targets[operation].goal == NO_TARGET)
            continue;
        double seconds = client_run(&client, operation, timed, entrant->pace);
        Row *row = row_for(PER_SECOND, race->targets[operation], "%s, %s",
                           operation_names[operation], race->label);
        record(row, entrant->role, entrant->form->name, timed / seconds);
    }
    client_stop(&client);
}

static void run_race(const Race *race) {
    size_t count = 0;
    while (race->entrants[count].form)
        count++;
    for (size_t i = 0; i < count; i++) {
        const Entrant *entrant = &race->entrants[turn(i, count)];
        if (product_is_wanted(entrant->form->product))
            run_entrant(race, entrant);
    }
}

SECTION(throughput, .place = 20, .flags = MAIN,
        .title = "One client, one request a line, 256 in flight",
        .method = "The baseline is the sorted set. beanstalkd holds all the timers, and is timed "
                  "on a twentieth of them.") {
    run_race(&(Race){
        .label = "one a line",
        .targets = {{TIMES_AT_LEAST, 2}, {TIMES_AT_LEAST, 2}, {TIMES_AT_LEAST, 2}},
        .entrants = {{SUBJECT, &tqd_form, .pace = ONE_A_LINE},
                     {BASELINE, &sorted_set_form, .pace = ONE_A_LINE},
                     {ASIDE, &key_expiry_form, .pace = ONE_A_LINE},
                     {ASIDE, &beanstalkd_form, .pace = ONE_A_LINE, .divisor = 20}},
    });
}

SECTION(batches, .place = 21, .flags = MAIN,
        .title = "One client, batches of 256, 4,096 timers in flight",
        .method = "`ZADD`, `ZREM` and `DEL` take 256 too. `SET` and `PEXPIRE` can't give keys "
                  "different deadlines in one command, so they get 4,096 commands in flight.") {
    run_race(&(Race){
        .label = "batches",
        .targets = {{TIMES_AT_LEAST, 4}, {TIMES_AT_LEAST, 2}, {TIMES_AT_LEAST, 2}},
        .entrants = {{SUBJECT, &tqd_form, .pace = BATCHES},
                     {BASELINE, &sorted_set_form, .pace = BATCHES},
                     {BASELINE, &key_expiry_form, .pace = BATCHES}},
    });
    run_race(&(Race){
        .label = "batches, a 200-byte payload each",
        .shape = {.payload = 200},
        .divisor = 2,
        .targets = {{TIMES_AT_LEAST, 3}},
        .entrants = {{SUBJECT, &tqd_form, .pace = BATCHES},
                     {BASELINE, &key_expiry_form, .pace = BATCHES}},
    });
}

SECTION(small_batches, .place = 22, .flags = INTERNAL | ONCE,
        .title = "Batches of 64, 256 timers in flight") {
    run_race(&(Race){
        .label = "small batches",
        .targets = {{TIMES_AT_LEAST, 2}, {TIMES_AT_LEAST, 2}, {TIMES_AT_LEAST, 2}},
        .entrants = {{SUBJECT, &tqd_form, .pace = SMALL_BATCHES},
                     {BASELINE, &key_expiry_form, .pace = SMALL_BATCHES}},
    });
}

SECTION(single, .place = 23, .title = "One client, one request at a time",
        .method = "The servers hold all the timers, and are timed on a hundredth.") {
    run_race(&(Race){
        .label = "one at a time",
        .targets = {{TIMES_AT_LEAST, 1}, {TIMES_AT_LEAST, 1}, {TIMES_AT_LEAST, 1}},
        .entrants = {{SUBJECT, &tqd_form, .pace = ONE_AT_A_TIME, .divisor = 100},
                     {BASELINE, &sorted_set_form, .pace = ONE_AT_A_TIME, .divisor = 100},
                     {BASELINE, &key_expiry_form, .pace = ONE_AT_A_TIME, .divisor = 100}},
    });
}

static void run_durable_race(const char *label, Pace pace, double times) {
    run_race(&(Race){
        .label = label,
        .shape = DURABLE,
        .divisor = 2,
        .targets = {[SCHEDULE] = {TIMES_AT_LEAST, times}, [CANCEL] = {TIMES_AT_LEAST, times}},
        .entrants = {{SUBJECT, &tqd_form, .pace = pace},
                     {BASELINE, &sorted_set_form, .pace = pace},
                     {BASELINE, &key_expiry_form, .pace = pace}},
    });
}

SECTION(durable, .place = 24, .title = "One client, with a sync before each reply",
        .method = "As `throughput` and `batches`, on a durable queue, with half of the timers. "
                  "Small batches have 64 timers, with 256 in flight.") {
    run_durable_race("durable, one a line", (Pace)ONE_A_LINE, 1.5);
    run_durable_race("durable, batches", (Pace)BATCHES, 3);
    run_durable_race("durable, small batches", (Pace)SMALL_BATCHES, 3);
}

/* Here the sync is all that counts, so one form of Redis stands for both. */
SECTION(durable_single, .place = 25,
        .title = "One client, one request at a time, with a sync before each reply",
        .method = "tqd holds all the timers; the peers start empty, which is their best case.") {
    run_race(&(Race){
        .label = "durable, one at a time",
        .shape = DURABLE,
        .targets = {[SCHEDULE] = {TIMES_AT_LEAST, 0.8}, [CANCEL] = {TIMES_AT_LEAST, 0.8}},
        .entrants = {{SUBJECT, &tqd_form, .pace = ONE_AT_A_TIME, .divisor = 400},
                     {BASELINE, &key_expiry_form, ONE_AT_A_TIME, 400, .starts_empty = true},
                     {BASELINE, &beanstalkd_form, ONE_AT_A_TIME, 400, .starts_empty = true}},
    });
}

/* Batches show the engine's cost most plainly. The growth of its tables is timed too. */
static void run_at_scale(Role role, size_t timers) {
    Client client = client_start(&tqd_form, (Shape){0}, timers);
    for (Operation operation = SCHEDULE; operation <= CANCEL; operation++) {
        double seconds = client_run(&client, operation, timers, (Pace)BATCHES);
        Row *row = row_for(SECONDS, (Target){TIMES_AT_MOST, 1.3}, "%s in batches at %s, a timer",
                           operation_names[operation], spoken(10 * settings.timers));
        record(row, role, role == SUBJECT ? "tqd" : "tqd with a tenth of them", seconds / timers);
    }
    client_stop(&client);
}

SECTION(scale, .place = 63, .flags = INTERNAL, .title = "Ten times the timers") {
    for (size_t i = 0; i < 2; i++) {
        if (turn(i, 2))
            run_at_scale(SUBJECT, 10 * settings.timers);
        else
            run_at_scale(BASELINE, settings.timers);
    }
}
