/* Random clients and random misfortune, against the model. TQD_SEED=N runs one seed. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "simulation/model.h"
#include "simulation/scarcity.h"
#include "support/suite.h"

#define LONGEST_DELAY_BITS 23
#define NAME_COUNT 12

static const char *const queue_fields[] = {"", ",'queue':'a'", ",'queue':'b'",
                                           ",'queue':'a','gid':100"};

static const char *queue_field(int queue) {
    return queue_fields[queue + 1];
}

/* Requests */

static Micros draw_time(Model *model, Clock clock, char *field, size_t size) {
    /* Whole milliseconds make ties. */
    Micros delay = dice_magnitude(&model->dice, LONGEST_DELAY_BITS) / MILLISECOND * MILLISECOND;
    Micros value = clock == WALL ? model->machine.time.wall + delay - MILLISECOND : delay;
    snprintf(field, size, "'%s':%" PRId64 ".%06" PRId64, clock == WALL ? "at" : "after",
             value / SECOND, value % SECOND);
    return clock == WALL ? value : model->elapsed + delay;
}

static void note_namesakes(Model *model, ModelTimer *timer, const Peer *peer) {
    for (ModelTimer *other = model->timers; other < timer && timer->name >= 0; other++) {
        if (other->name != timer->name || !model_reaches(other, peer, timer->queue))
            continue;
        other->is_amended = true;
        /* One repeating timer takes over the expiry that another owes. */
        if (other->every && timer->every && timer->queue >= 0)
            other->earliest = timer->earliest = MIN(other->earliest, timer->earliest);
        /* Requests from two connections may be carried out in either order. */
        timer->is_amended |= other->fate == ASKED && other->creator != peer;
    }
}

static void schedule(Model *model, Peer *peer) {
    Dice *dice = &model->dice;
    int index = model->timer_count++;
    ModelTimer *timer = &model->timers[index];
    *timer = (ModelTimer){.creator = peer,
                          .uid = peer->uid,
                          .steps = model->steps,
                          .clock = (Clock)dice_one_in(dice, 3)};
    timer->queue = dice_one_in(dice, 2) ? -1 : dice_below(dice, 3);
    timer->name = dice_one_in(dice, 3) ? dice_below(dice, NAME_COUNT) : -1;
    timer->durable = timer->queue >= 0 && !dice_one_in(dice, 3);
    timer->every =
        timer->clock == ELAPSED && dice_one_in(dice, 10) ? (1 + dice_below(dice, 5)) * SECOND : 0;
    char time[64];
    char name[64] = "";
    char every[32] = "";
    timer->earliest = draw_time(model, timer->clock, time, sizeof time);
    if (timer->name >= 0)
        snprintf(name, sizeof name, dice_one_in(dice, 3) ? ",'names':['n%d']" : ",'name':'n%d'",
                 timer->name);
    if (timer->every)
        snprintf(every, sizeof every, ",'every':%d", (int)(timer->every / SECOND));
    note_namesakes(model, timer, peer);
    machine_send(peer, "{'op':'schedule','tag':%d,%s%s%s%s,'durable':%s,'data':%d}",
                 model_ask(model, peer, MAKE, index, 1), time, name, every,
                 queue_field(timer->queue), timer->durable ? "true" : "false", index);
}

static ModelTimer *pick_known_timer(Model *model, const Peer *peer) {
    for (int tries = 0; tries < 20 && model->timer_count; tries++) {
        ModelTimer *timer = &model->timers[model->timer_count - 1 -
                                           dice_below(&model->dice, MIN(model->timer_count, 60))];
        if (timer->id && model_reaches(timer, peer, timer->queue))
            return timer;
    }
    return NULL;
}

static void amend(Model *model, Peer *peer) {
    ModelTimer *timer = pick_known_timer(model, peer);
    if (!timer)
        return;
    int index = (int)(timer - model->timers);
    if (timer->every || dice_one_in(&model->dice, 2)) {
        timer->is_amended = true;
        machine_send(peer, "{'op':'cancel','tag':%d,'id':%" PRIu64 "%s}",
                     model_ask(model, peer, CANCEL, index, 1), timer->id,
                     queue_field(timer->queue));
        return;
    }
    char time[64];
    Micros earliest = draw_time(model, timer->clock, time, sizeof time);
    timer->earliest = MIN(timer->earliest, earliest);
    timer->is_amended |= timer->queue < 0;
    machine_send(peer, "{'op':'reschedule','tag':%d,'id':%" PRIu64 ",%s%s}",
                 model_ask(model, peer, OTHER, 0, 0), timer->id, time, queue_field(timer->queue));
}

static void cancel_all(Model *model, Peer *peer) {
    for (int i = 0; i < model->timer_count; i++)
        model->timers[i].is_amended |= model_reaches(&model->timers[i], peer, -1);
    machine_send(peer, "{'op':'cancel','tag':%d,'all':true}",
                 model_ask(model, peer, CANCEL_ALL, 0, model->timer_count));
}

static void subscribe(Model *model, Peer *peer) {
    Dice *dice = &model->dice;
    int tag = model_ask(model, peer, OTHER, 0, 0);
    const char *queue = queue_field(dice_below(dice, 3));
    int prefetch = 1 + dice_below(dice, 5);
    int lease = dice_below(dice, 4);
    if (dice_one_in(dice, 5))
        machine_send(peer, "{'op':'unsubscribe','tag':%d%s}", tag, queue);
    else
        machine_send(peer, "{'op':'subscribe','tag':%d%s,'prefetch':%d,'lease':%d}", tag, queue,
                     prefetch, lease);
}

static void settle(Model *model, Peer *peer) {
    for (int i = MAX(model->receipt_count - 100, 0); i < model->receipt_count; i++) {
        Receipt *receipt = &model->receipts[i];
        if (receipt->peer != peer)
            continue;
        static const char *const ways[] = {
            "'ack'", "'ack'", "'ack'", "'retry','reason':'busy'", "'retry','after':0", "'extend'"};
        int way = dice_below(&model->dice, LENGTH_OF(ways));
        machine_send(peer, "{'op':%s,'tag':%d,'receipt':%" PRId64 "}", ways[way],
                     model_ask(model, peer, way < 3 ? ACKNOWLEDGE : OTHER, receipt->timer, 1),
                     receipt->value);
        if (way != LENGTH_OF(ways) - 1)
            receipt->peer = NULL;
    }
}

static void act(Model *model, Peer *peer) {
    Dice *dice = &model->dice;
    int choice = dice_below(dice, 100);
    if (choice < 40)
        schedule(model, peer);
    else if (choice < 55)
        amend(model, peer);
    else if (choice < 63)
        subscribe(model, peer);
    else if (choice < 85)
        settle(model, peer);
    else if (choice < 86)
        cancel_all(model, peer);
    else if (choice < 88)
        machine_send(peer, "{'tag':%d,'op':%s}", model_ask(model, peer, OTHER, 0, 0),
                     choice % 2 ? "'stats'" : "'list','all':true");
    else if (choice < 94)
        machine_let_read(peer, dice_one_in(dice, 2) ? SIZE_MAX : (size_t)dice_magnitude(dice, 10));
    else if (choice < 99)
        peer->send_size = 1 + (size_t)dice_magnitude(dice, 12);
    else
        machine_hang_up(peer, dice_one_in(dice, 2));
}

/* Misfortune */

static void pass_time(Model *model, Micros duration) {
    machine_skip(&model->machine, duration);
    model->elapsed += duration;
    model->latest_wall = MAX(model->latest_wall, model->machine.time.wall);
}

static void step_wall_clock(Model *model) {
    Micros step = SECOND + dice_magnitude(&model->dice, 24);
    model->machine.time.wall += dice_one_in(&model->dice, 2) ? step : -step;
    model->steps++;
    pass_time(model, 0);
}

static void crash(Model *model) {
    Machine *machine = &model->machine;
    /* The last batch may have reached the disk, unbeknown to the daemon. */
    if (dice_one_in(&model->dice, 2))
        disk_commit(&machine->disk, machine->committing);
    pass_time(model, dice_magnitude(&model->dice, 22));
    machine_crash(machine, 0, false);
    model_lose_memory(model);
}

static void befall(Model *model) {
    static const Storage conditions[] = {
        {0}, {0}, {0}, {.trouble = "full"}, {.trouble = "broken", .failing = true}};
    Machine *machine = &model->machine;
    int choice = dice_below(&model->dice, 10);
    if (choice < 2) {
        step_wall_clock(model);
    } else if (choice < 3) {
        crash(model);
    } else if (choice < 6 && !machine->storage.failing) {
        if (!machine_restart(machine))
            model_lose_memory(model);
    } else {
        machine_set_storage(machine, conditions[dice_below(&model->dice, LENGTH_OF(conditions))]);
    }
}

/* Runs */

static void take_step(Model *model) {
    Machine *machine = &model->machine;
    Dice *dice = &model->dice;
    int index = dice_below(dice, MOST_PEERS - 2);
    Peer *peer = &machine->peers[index];
    int choice = dice_below(dice, 100);
    if (choice < 35 && !peer->session)
        machine_connect(machine, peer, 1000 + index % 2);
    else if (choice < 35 && !peer->has_ended)
        act(model, peer);
    else if (choice < 80)
        for (int turns = dice_below(dice, 6); turns > 0; turns--)
            machine_take_turn(machine);
    else if (choice < 91)
        machine_work_disk(machine);
    else if (choice < 99)
        pass_time(model, dice_magnitude(dice, 21));
    else
        befall(model);
}

/* A delivery that is out keeps the next of its name waiting. */
static void acknowledge_all(Model *model) {
    for (Receipt *receipt = model->receipts; receipt < model->receipts + model->receipt_count;
         receipt++) {
        if (receipt->peer && !receipt->peer->has_ended)
            machine_send(receipt->peer, "{'op':'ack','tag':%d,'receipt':%" PRId64 "}",
                         model_ask(model, receipt->peer, ACKNOWLEDGE, receipt->timer, 1),
                         receipt->value);
        receipt->peer = NULL;
    }
    machine_settle(&model->machine);
}

/* With the misfortunes over, each user gets a worker who takes everything. */
static void wind_down(Model *model) {
    Machine *machine = &model->machine;
    scarcity.odds = 0;
    scarcity.calls = MAX(scarcity.calls, scarcity.failing_call);
    machine_set_storage(machine, (Storage){0});
    for (int i = 0; i < MOST_PEERS; i++) {
        Peer *peer = &machine->peers[i];
        if (peer->session)
            machine_let_read(peer, SIZE_MAX);
        if (i < MOST_PEERS - 2)
            continue;
        machine_connect(machine, peer, 1000 + i % 2);
        for (int queue = 0; queue < 3; queue++)
            machine_send(peer, "{'op':'subscribe','tag':%d%s,'prefetch':9999}",
                         model_ask(model, peer, OTHER, 0, 0), queue_field(queue));
    }
    for (int round = 0; round < 6; round++) {
        machine_settle(machine);
        acknowledge_all(model);
        pass_time(model, 5 * MINUTE);
    }
    machine_settle(machine);
    model_check_nothing_lost(model);
}

/* Returns how many events there were. */
static int simulate(uint64_t seed, int steps, Scarcity conditions) {
    scarcity = conditions;
    Model *model = model_new(seed);
    for (int step = 0; step < steps; step++)
        take_step(model);
    wind_down(model);
    machine_finish(&model->machine);
    int events = model->event_count;
    free(model);
    return events;
}

static void simulate_seeds(uint64_t count, int odds) {
    const char *chosen = getenv("TQD_SEED");
    uint64_t first = chosen ? strtoull(chosen, NULL, 10) : 1;
    int events = 0;
    for (uint64_t seed = first; seed < first + (chosen ? 1 : count); seed++)
        events += simulate(seed, 5000, (Scarcity){.odds = odds, .dice = {seed}});
    ck_assert_int_gt(events, 100);
}

TEST(the_guarantees_hold_through_every_misfortune) {
    simulate_seeds(80, 0);
}

TEST(the_guarantees_hold_while_allocations_fail_at_random) {
    simulate_seeds(80, 25);
}

TEST(each_allocation_of_a_run_can_fail) {
    long call = 0;
    do
        simulate(3, 900, (Scarcity){.failing_call = ++call});
    while (scarcity.failures);
    ck_assert_int_gt(call, 500);
}
