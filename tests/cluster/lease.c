/*
 * The lease's rules in a simulation: hosts freeze and die, and their messages to the database are
 * delayed, lost, or arrive long after the sender gave up. Each test is one seed.
 */
#include "cluster/lease.h"
#include "base/dice.h"
#include "support/suite.h"

#define HOSTS 3
#define STEP (10 * MILLISECOND)
#define CALL_TIMEOUT (2500 * MILLISECOND)
#define MOST_CALLS 48

typedef enum CallKind {
    LOOK,
    COMMIT,
    READ_LEASE,
} CallKind;

typedef struct Call {
    CallKind kind;
    Move move;
    Lease lease; /* what the caller knows; then what the database answers */
    bool has_rows;
    bool succeeded;
    Micros sent_at, arrives_at, answered_at; /* the last two may be NEVER */
    struct Caller *caller;                   /* NULL once it has given up */
} Call;

typedef struct Caller {
    Call *call;
    Micros next_at;
} Caller;

typedef struct Host {
    Election election;
    Move next_move;
    int64_t seen_batch;
    bool is_skewed;
    Micros frozen_until;
    Caller monitor, writer;

    Lease lease; /* its daemon's, with NO_TOKEN if none runs */
    CallKind next_call;
    bool has_rows;
    Micros batch_started, offers_until;
} Host;

typedef struct World {
    Dice dice;
    Micros now;
    bool is_stormy;
    Lease lease;
    int64_t batches_in_tables; /* of the current holder */
    Token last_token;
    Host hosts[HOSTS];
    Call calls[MOST_CALLS];
    int takeovers, lost_answers;
} World;

static bool happens(World *world, int odds) {
    return world->is_stormy && dice_one_in(&world->dice, odds);
}

static Micros delay(World *world) {
    return (Micros)dice_below(&world->dice, happens(world, 15) ? 6 * SECOND : 3 * STEP);
}

static void send_call(World *world, Caller *caller, Call call) {
    Call *slot = world->calls;
    while (slot->caller || (slot->arrives_at && slot->arrives_at != NEVER))
        REQUIRE(++slot < world->calls + MOST_CALLS, "too many calls");
    call.sent_at = world->now;
    call.arrives_at = happens(world, 30) ? NEVER : world->now + delay(world);
    call.answered_at = NEVER;
    call.caller = caller;
    *(caller->call = slot) = call;
}

static void abandon(Caller *caller) {
    if (caller->call)
        caller->call->caller = NULL;
    caller->call = NULL;
}

/* The database */

static void take(World *world, Token token) {
    for (Host *host = world->hosts; host < world->hosts + HOSTS; host++)
        REQUIRE(!host->lease.token || host->offers_until < world->now,
                "the lease was taken while its holder still made offers");
    world->lease = (Lease){world->lease.batch + 1, token, 0};
    world->batches_in_tables = 0;
    world->takeovers++;
}

static void execute(World *world, Call *call) {
    Lease *lease = &world->lease;
    if (call->move == MOVE_TAKE && call->lease.batch == lease->batch)
        take(world, call->lease.token);
    if (call->move == MOVE_RELEASE && call->lease.token == lease->token)
        *lease = (Lease){lease->batch + 1, NO_TOKEN, lease->applied};
    call->succeeded = call->kind == COMMIT && call->lease.batch == lease->batch &&
                      call->lease.token == lease->token;
    if (call->succeeded) {
        *lease = (Lease){lease->batch + 1, lease->token, call->lease.applied + 1};
        world->batches_in_tables += call->has_rows;
        REQUIRE(world->batches_in_tables == lease->applied, "a batch was lost or applied twice");
    }
    call->lease = *lease;
    call->arrives_at = NEVER;
    call->answered_at = happens(world, 30) ? NEVER : world->now + delay(world);
}

/* A host */

static void end_daemon(World *world, Host *host) {
    abandon(&host->writer);
    host->lease.token = NO_TOKEN;
    election_end(&host->election, world->now);
}

static void start_batch(World *world, Host *host, Micros at) {
    host->next_call = COMMIT;
    host->has_rows = true;
    host->batch_started = host->writer.next_at = world->now + at;
}

static void observe(World *world, Host *host, const Lease *lease) {
    Sighting sighting = {*lease, host->is_skewed, HOSTS, happens(world, 500) ? HOSTS : 0, 1};
    Move move = election_observe(&host->election, &sighting, world->now);
    host->seen_batch = lease->batch;
    host->next_move = move == MOVE_TAKE || move == MOVE_RELEASE ? move : MOVE_NONE;
    REQUIRE(move != MOVE_TAKE || !host->is_skewed, "a host with a wrong clock stands");
    if (move == MOVE_KILL || move == MOVE_RESIGN)
        end_daemon(world, host);
    if (move == MOVE_LEAD) {
        host->lease = (Lease){lease->batch, lease->token, 0};
        host->offers_until = 0;
        start_batch(world, host, 0);
    }
}

static void run_monitor(World *world, Host *host) {
    Call *call = host->monitor.call;
    if (call && call->answered_at <= world->now) {
        abandon(&host->monitor);
        host->monitor.next_at = world->now + 10 * STEP;
        observe(world, host, &call->lease);
    } else if (call && world->now - call->sent_at > CALL_TIMEOUT) {
        abandon(&host->monitor);
        election_lose_sight(&host->election);
    } else if (!call && (host->next_move || world->now >= host->monitor.next_at)) {
        Token token = host->next_move == MOVE_TAKE ? ++world->last_token : host->election.ended;
        if (host->next_move == MOVE_TAKE)
            election_claim(&host->election, token);
        send_call(
            world, &host->monitor,
            (Call){.kind = LOOK, .move = host->next_move, .lease = {host->seen_batch, token, 0}});
        host->next_move = MOVE_NONE;
    }
}

static void take_writers_answer(World *world, Host *host, const Call *call) {
    if (call->succeeded) {
        host->lease = call->lease;
        host->offers_until = host->batch_started + LEASE_OFFER_WINDOW;
        start_batch(world, host, (Micros)dice_below(&world->dice, LEASE_RENEWAL));
        return;
    }
    Verdict verdict = lease_review(&host->lease, &call->lease);
    REQUIRE(verdict != VERDICT_REWOUND, "a loss was seen where there was none");
    if (verdict == VERDICT_FENCED)
        end_daemon(world, host);
    host->has_rows &= verdict != VERDICT_APPLIED;
    world->lost_answers += verdict == VERDICT_APPLIED;
    host->next_call = COMMIT;
}

static void run_writer(World *world, Host *host) {
    Call *call = host->writer.call;
    if (call && call->answered_at <= world->now) {
        abandon(&host->writer);
        take_writers_answer(world, host, call);
    } else if (call && world->now - call->sent_at > CALL_TIMEOUT) {
        abandon(&host->writer);
        host->next_call = READ_LEASE;
    } else if (!call && host->lease.token && world->now >= host->writer.next_at) {
        send_call(
            world, &host->writer,
            (Call){.kind = host->next_call, .lease = host->lease, .has_rows = host->has_rows});
    }
}

static void run_host(World *world, Host *host) {
    if (happens(world, 3000))
        host->frozen_until = world->now + (Micros)dice_below(&world->dice, 8 * SECOND);
    if (happens(world, 5000)) {
        abandon(&host->monitor);
        abandon(&host->writer);
        *host = (Host){.is_skewed = host->is_skewed};
    }
    if (world->now < host->frozen_until)
        return;
    if (host->lease.token && happens(world, 3000))
        end_daemon(world, host);
    run_monitor(world, host);
    run_writer(world, host);
}

static void run_for(World *world, Micros length) {
    for (Micros end = world->now + length; world->now < end; world->now += STEP) {
        for (Call *call = world->calls; call < world->calls + MOST_CALLS; call++)
            if (call->arrives_at && call->arrives_at <= world->now)
                execute(world, call);
        for (Host *host = world->hosts; host < world->hosts + HOSTS; host++)
            run_host(world, host);
    }
}

static int leaders(const World *world) {
    int count = 0;
    for (const Host *host = world->hosts; host < world->hosts + HOSTS; host++)
        count += host->lease.token && host->offers_until > world->now;
    return count;
}

static const uint64_t seeds[] = {1, 2, 3, 4, 5, 6, 7, 8};

TEST_EACH(one_host_at_a_time_makes_offers_and_each_batch_is_applied_once, seeds) {
    World *world = suite_alloc(sizeof *world);
    *world = (World){.dice = {seeds[_i]}, .now = SECOND, .hosts[0].is_skewed = _i % 2};
    for (int storm = 0; storm < 10; storm++) {
        world->is_stormy = true;
        run_for(world, 2 * MINUTE);
        world->is_stormy = false;
        run_for(world, 20 * SECOND);
        int takeovers = world->takeovers;
        run_for(world, 10 * SECOND);
        REQUIRE(leaders(world) == 1 && world->takeovers == takeovers, "no leader has settled in");
    }
    ck_assert_int_gt(world->takeovers, 20);
    ck_assert_int_gt(world->lost_answers, 0);
}

TEST(a_database_that_has_gone_back_is_told_from_a_takeover) {
    Lease known = {.batch = 10, .token = 7, .applied = 5};
    ck_assert(lease_review(&known, &(Lease){9, 7, 5}) == VERDICT_REWOUND);
    ck_assert(lease_review(&known, &(Lease){10, 7, 4}) == VERDICT_REWOUND);
    ck_assert(lease_review(&known, &(Lease){3, 6, 90}) == VERDICT_REWOUND);
    ck_assert(lease_review(&known, &(Lease){12, 8, 6}) == VERDICT_FENCED);
}

TEST(a_leader_resigns_only_if_most_are_cut_off_and_another_can_lead) {
    Election election = {.running = 7};
    Sighting sighting = {.lease = {1, 7, 0}, .hosts = 4, .cut_off = 2, .rivals = 3};
    ck_assert(election_observe(&election, &sighting, 0) == MOVE_NONE);
    sighting.cut_off = 3, sighting.rivals = 0;
    ck_assert(election_observe(&election, &sighting, 0) == MOVE_NONE);
    sighting.rivals = 3;
    ck_assert(election_observe(&election, &sighting, 0) == MOVE_RESIGN);
    ck_assert(election_observe(&election, &sighting, SECOND) == MOVE_NONE);
}
