/*
 * The rules of jobs under random requests, crashes, restarts and failing allocations. Two workers
 * and a producer share one durable queue, which has four kinds of name. TQD_SEED=N runs one seed.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/dice.h"
#include "simulation/machine.h"
#include "simulation/scarcity.h"
#include "support/suite.h"

#define CHECK(condition, text)                                                                     \
    REQUIRE(condition, "seed %" PRIu64 ": %s: %s", world->seed, text,                              \
            json_object_to_json_string(message))

enum {
    CHAIN,            /* each run schedules the next with `then` */
    FIRST_BEAT,       /* one-shot timers that are replaced again and again */
    FIRST_CRON = 4,   /* repeating timers that are declared again and again */
    FIRST_UNIQUE = 6, /* scheduled with `unique` */
    NAMES = 10,
    WORKERS = 2,
    PRODUCER = WORKERS,
    MOST_ASKED = 20000,
    CONCURRENCY = 3,
    RATE = 20,
};

typedef struct Job {
    Peer *worker;    /* running it, or NULL */
    int64_t receipt; /* 0 while it is being reclaimed */
    int64_t id, due, attempt, data;
    int64_t released_attempt; /* of the expiry `id` and `due`, or 0 */
    int64_t version;          /* the payload that was last sent */
    int64_t confirmed;        /* and the last that was confirmed */
    int64_t delivered;        /* the highest that was offered */
    int64_t known_id;
    int64_t acked_due; /* of the latest run whose ack was confirmed */
    bool is_doubtful;  /* a declaration got no reply */
} Job;

typedef enum Asking {
    ANYTHING,
    SCHEDULING,
    ACKING,
    RECLAIMING,
    PAUSING,
    LISTING,
    RECALLING,
} Asking;

typedef struct Asked {
    Asking kind;
    int name;
    int64_t value;
} Asked;

typedef struct World {
    Machine machine; /* first, so that an observer finds the world */
    uint64_t seed;
    Dice dice;
    Job jobs[NAMES];
    Asked asked[MOST_ASKED];
    int asked_count;
    int last_resume; /* the tag of the latest request to resume */
    bool is_paused;
    Micros offer_times[RATE];
    int offers; /* since the last crash */
    int starts; /* that closed the connections */
    int total_offers, reclaims, observed, lists;
} World;

static int64_t number(json_object *message, const char *key) {
    return json_object_get_int64(json_object_object_get(message, key));
}

static int ask(World *world, Asking kind, int name, int64_t value) {
    REQUIRE(world->asked_count < MOST_ASKED, "the model is full");
    world->asked[world->asked_count] = (Asked){kind, name, value};
    return world->asked_count++;
}

#define SEND(world, peer, kind, name, value, fields, ...)                                          \
    machine_send(peer, "{'tag':%d," fields "}", ask(world, kind, name, value), ##__VA_ARGS__)

/* What the daemon says */

static void check_limits(World *world, json_object *message) {
    int running = 0;
    for (int name = 0; name < NAMES; name++)
        running += world->jobs[name].worker != NULL;
    CHECK(running < CONCURRENCY, "more jobs are out than the queue allows");
    CHECK(!world->is_paused, "a paused queue made an offer");
    Micros *oldest = &world->offer_times[world->offers % RATE];
    CHECK(world->offers++ < RATE || world->machine.time.boot - *oldest > SECOND,
          "the rate was exceeded");
    *oldest = world->machine.time.boot;
}

static void check_offer(World *world, Peer *peer, json_object *message) {
    int name = (int)number(message, "name");
    Job *job = &world->jobs[name];
    int64_t id = number(message, "id"), due = number(message, "due_us");
    int64_t data = number(message, "data"), attempt = number(message, "attempt");
    CHECK(!job->worker, "two runs of one name overlap");
    check_limits(world, message);
    if (job->released_attempt && id == job->id && due == job->due)
        CHECK(attempt <= job->released_attempt, "a release counted an attempt");
    if (name == CHAIN)
        CHECK(data == job->delivered || data == job->delivered + 1, "the chain broke or forked");
    else if (name >= FIRST_UNIQUE)
        CHECK(!job->acked_due && (!job->id || id == job->id), "a unique job came twice");
    else if (name >= FIRST_CRON)
        CHECK(data >= job->confirmed && due != job->acked_due, "a stale or acknowledged run came");
    job->worker = peer;
    job->receipt = number(message, "receipt");
    job->id = id, job->due = due, job->attempt = attempt, job->data = data;
    job->released_attempt = 0;
    job->delivered = MAX(job->delivered, data);
    world->total_offers++;
}

static void check_scheduled(World *world, const Asked *asked, json_object *message) {
    Job *job = &world->jobs[asked->name];
    int64_t id = number(message, "id");
    if (asked->name >= FIRST_CRON && job->known_id) {
        CHECK(id == job->known_id, "the name got a new timer");
        bool is_edit = asked->name < FIRST_UNIQUE && asked->value != job->confirmed;
        CHECK(job->is_doubtful || number(message, is_edit ? "updated" : "kept"), "the wrong reply");
    }
    job->known_id = id;
    job->confirmed = asked->value;
    job->is_doubtful = false;
}

/* A name has one timer out, one that is owed and one ahead. Any that may be running after a crash
 * is kept too, until it is offered. */
static void check_list(World *world, json_object *message) {
    json_object *timers = json_object_object_get(message, "timers");
    int counts[NAMES] = {0};
    for (size_t i = 0; i < json_object_array_length(timers); i++)
        counts[number(json_object_array_get_idx(timers, i), "name")]++;
    CHECK(counts[CHAIN] == 1, "the chain broke or forked");
    for (int name = FIRST_BEAT; name < NAMES; name++)
        CHECK(counts[name] <= (name < FIRST_CRON ? 3 * world->starts : 1),
              "timers pile up under a name");
    world->lists++;
}

static void check_history(World *world, const Asked *asked, json_object *message) {
    json_object *runs = json_object_object_get(message, "runs");
    bool is_there = false;
    for (size_t i = 0; i < json_object_array_length(runs); i++)
        is_there |= number(json_object_array_get_idx(runs, i), "result") == asked->value;
    CHECK(is_there || scarcity.failures, "a confirmed run is not in the history");
}

static void check_reply(World *world, json_object *message) {
    int tag = (int)number(message, "tag");
    const Asked *asked = &world->asked[tag];
    Job *job = &world->jobs[asked->name];
    CHECK(number(message, "ok") || scarcity.failures, "a sound request was refused");
    if (!number(message, "ok") && asked->kind != RECLAIMING)
        return;
    if (asked->kind == SCHEDULING) {
        check_scheduled(world, asked, message);
    } else if (asked->kind == ACKING) {
        CHECK(number(message, "acked") == 1, "a receipt went stale");
        job->acked_due = asked->value;
    } else if (asked->kind == RECLAIMING) {
        CHECK(number(message, "reclaimed") == 1, "a running job could not be reclaimed");
        job->receipt = number(message, "receipt");
        world->reclaims++;
    } else if (asked->kind == PAUSING) {
        world->is_paused = tag > world->last_resume;
    } else if (asked->kind == LISTING) {
        check_list(world, message);
    } else if (asked->kind == RECALLING) {
        check_history(world, asked, message);
    }
}

static void on_line(Machine *machine, Peer *peer, json_object *message) {
    World *world = (World *)machine;
    if (json_object_object_get(message, "what"))
        world->observed++;
    else if (json_object_object_get(message, "event"))
        check_offer(world, peer, message);
    else
        check_reply(world, message);
}

/* What the clients do */

static void schedule(World *world, Peer *producer) {
    int name = FIRST_BEAT + dice_below(&world->dice, NAMES - FIRST_BEAT);
    Job *job = &world->jobs[name];
    const char *timing = name >= FIRST_UNIQUE           ? "'after':0,'unique':'30d'"
                         : name == FIRST_CRON           ? "'cron':'* * * * * *'"
                         : name > FIRST_CRON            ? "'every':0.7"
                         : dice_one_in(&world->dice, 2) ? "'after':0"
                                                        : "'after':0.3";
    job->version += name < FIRST_CRON || !job->version || dice_one_in(&world->dice, 3);
    SEND(world, producer, SCHEDULING, name, job->version,
         "'op':'schedule','queue':'q','name':'%d',%s,'data':%" PRId64, name, timing, job->version);
}

static void set_paused(World *world, Peer *producer, bool is_paused) {
    if (!is_paused) {
        world->is_paused = false;
        world->last_resume = world->asked_count;
    }
    SEND(world, producer, is_paused ? PAUSING : ANYTHING, 0, 0,
         "'op':'configure','queue':'q','paused':%s", is_paused ? "true" : "false");
}

static void produce(World *world) {
    Peer *producer = &world->machine.peers[PRODUCER];
    int choice = dice_below(&world->dice, 20);
    int name = dice_below(&world->dice, NAMES);
    int64_t acked = world->jobs[name].acked_due;
    if (choice < 12)
        schedule(world, producer);
    else if (choice < 16)
        set_paused(world, producer, choice == 12);
    else if (choice < 17)
        SEND(world, producer, ANYTHING, 0, 0, "'op':'trigger','queue':'q','name':'%d'", name);
    else if (choice < 18)
        SEND(world, producer, LISTING, 0, 0, "'op':'list','queue':'q'");
    else if (acked)
        SEND(world, producer, RECALLING, name, acked,
             "'op':'history','queue':'q','name':'%d','outcome':'acked'", name);
}

static void acknowledge(World *world, int name) {
    const Job *job = &world->jobs[name];
    const char *then =
        name != CHAIN
            ? ""
            : text_format(",'then':[{'queue':'q','name':'0','after':0.2,'data':%" PRId64 "}]",
                          job->data + 1);
    SEND(world, job->worker, ACKING, name, job->due,
         "'op':'ack','receipt':%" PRId64 ",'result':'%" PRId64 "'%s", job->receipt, job->due, then);
}

/* `way` chooses how. The chain's `then` may be refused, so that worker waits for the reply. */
static void settle(World *world, int name, int way) {
    Job *job = &world->jobs[name];
    if (!job->worker || !job->receipt)
        return;
    const char *op = way == 0 ? "release" : way == 1 ? "retry" : "fail";
    if (way < 2 || (way == 2 && name >= FIRST_CRON && name < FIRST_UNIQUE))
        SEND(world, job->worker, ANYTHING, 0, 0, "'op':'%s','receipt':%" PRId64, op, job->receipt);
    else
        acknowledge(world, name);
    if (name == CHAIN && way >= 2)
        SEND(world, job->worker, ANYTHING, 0, 0, "'op':'release','receipt':%" PRId64, job->receipt);
    job->released_attempt = way == 0 ? job->attempt : 0;
    job->worker = NULL;
}

/* All that is needed to go on must get through, so nothing fails meanwhile. */
static void reconnect(World *world) {
    Machine *machine = &world->machine;
    int odds = scarcity.odds;
    scarcity.odds = 0;
    world->offers = 0;
    world->starts++;
    for (int i = 0; i <= PRODUCER; i++)
        machine_connect(machine, &machine->peers[i], 1000);
    for (Peer *worker = machine->peers; worker < machine->peers + WORKERS; worker++)
        SEND(world, worker, ANYTHING, 0, 0, "'op':'subscribe','queue':'q','prefetch':2,'lease':0");
    SEND(world, &machine->peers[PRODUCER], ANYTHING, 0, 0, "'op':'observe','queue':'q'");
    for (int name = 0; name < NAMES; name++) {
        Job *job = &world->jobs[name];
        job->receipt = job->released_attempt = 0;
        job->is_doubtful = true;
        if (job->worker)
            SEND(world, job->worker, RECLAIMING, name, 0,
                 "'op':'reclaim','queue':'q','id':%" PRId64 ",'due_us':%" PRId64, job->id,
                 job->due);
    }
    machine_settle(machine);
    scarcity.odds = odds;
}

static void crash(World *world) {
    Machine *machine = &world->machine;
    if (dice_one_in(&world->dice, 2))
        disk_commit(&machine->disk, machine->committing);
    machine_crash(machine, dice_magnitude(&world->dice, 21), false);
    reconnect(world);
}

static void take_step(World *world) {
    Machine *machine = &world->machine;
    Dice *dice = &world->dice;
    int choice = dice_below(dice, 200);
    if (choice < 30)
        produce(world);
    else if (choice < 80)
        settle(world, dice_below(dice, NAMES), dice_below(dice, 8));
    else if (choice < 150)
        for (int turns = dice_below(dice, 6); turns > 0; turns--)
            machine_take_turn(machine);
    else if (choice < 180)
        machine_work_disk(machine);
    else if (choice < 198)
        machine_skip(machine, dice_magnitude(dice, 20));
    else if (choice < 199 && world->seed % 4)
        crash(world);
    else if (!machine_restart(machine))
        reconnect(world);
}

/* Runs */

static void begin(World *world) {
    Peer *producer = &world->machine.peers[PRODUCER];
    machine_start(&world->machine, (Observer){.line = on_line});
    reconnect(world);
    SEND(world, producer, ANYTHING, 0, 0,
         "'op':'configure','queue':'q','concurrency':%d,'rate':%d,'backoff':0.1,'max_backoff':1,"
         "'max_attempts':9999,'history':9999",
         CONCURRENCY, RATE);
    SEND(world, producer, ANYTHING, 0, 0,
         "'op':'schedule','queue':'q','name':'0','after':0,'data':0");
    machine_settle(&world->machine);
}

static void wind_down(World *world) {
    json_object *message = NULL;
    scarcity.odds = 0;
    set_paused(world, &world->machine.peers[PRODUCER], false);
    for (int round = 0; round < 40; round++) {
        machine_run_for(&world->machine, SECOND / 2);
        for (int name = 0; name < NAMES; name++)
            settle(world, name, 7);
    }
    for (int name = FIRST_BEAT; name < NAMES; name++) {
        const Job *job = &world->jobs[name];
        CHECK(!job->confirmed || job->delivered >= (name < FIRST_UNIQUE ? job->confirmed : 1),
              "a name's newest payload was never delivered");
    }
}

static const int odds_of_failing[] = {0, 30};

TEST_EACH(the_rules_of_jobs_hold_through_every_misfortune, odds_of_failing) {
    const char *chosen = getenv("TQD_SEED");
    uint64_t first = chosen ? strtoull(chosen, NULL, 10) : 1;
    int least = INT32_MAX;
    int reclaims = 0;
    for (uint64_t seed = first; seed < first + (chosen ? 1 : 24); seed++) {
        World *world = calloc(1, sizeof *world);
        world->seed = world->dice.state = seed;
        scarcity = (Scarcity){.dice = {seed}};
        begin(world);
        scarcity.odds = odds_of_failing[_i];
        for (int step = 0; step < 4000; step++)
            take_step(world);
        wind_down(world);
        machine_finish(&world->machine);
        least = MIN(least, MIN(world->total_offers, MIN(world->observed, world->lists)));
        reclaims += world->reclaims;
        free(world);
    }
    ck_assert_int_gt(least, 0);
    ck_assert_int_gt(reclaims, 0);
}
