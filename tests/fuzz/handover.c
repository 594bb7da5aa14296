/*
 * The handover. The input is one without its checksum, which is added here, and it is read on top
 * of the store that a short conversation left. Whether the daemon accepts it or not, it must be
 * able to work on and to hand over again, and its books must balance when it ends.
 *
 * With HANDOVER_SEED set, that conversation's own handover is written to the file that it names.
 */
#include "protocol/handover.h"

#include "engine/snapshot.h"
#include "fuzz/fuzz.h"

#define START (INT64_C(1798905600) * SECOND)
#define MOST_IDS 48
#define MOST_TURNS 100000

typedef struct Daemon {
    Engine *engine;
    Protocol protocol;
    Buffer committed;
} Daemon;

/* What each of three clients says. The last line of all is left unfinished. */
static const char *const CONVERSATION[] = {
    "{'op':'schedule','after':90,'name':'tea','data':{'cups':2}}\n"
    "{'op':'schedule','every':7,'count':3,'jitter':1,'slack':1}\n"
    "{'op':'schedule','cron':'0 2 * * *','tz':'Europe/Berlin','until':'2030-01-01'}\n"
    "{'op':'schedule','queue':'q','names':['a','b','c'],'after':[0,0,500]}\n"
    "{'op':'schedule','queue':'q','name':'d','every':60,'after':0,'durable':false,'max_late':9}\n"
    "{'op':'schedule','queue':'g','gid':7,'names':['e','f'],'at':0,'durable':false}\n",
    "{'op':'subscribe','queue':'q','prefetch':3,'lease':20}\n"
    "{'op':'subscribe','queue':'g','gid':7}\n"
    "{'op':'observe','queue':'q'}\n"
    "{'op':'configure','queue':'q','rate':100}\n",
    "{'op':'cancel','queue':'q','name':'a'}\n"
    "{'op':'schedule','queue':'q','name':'b','cron':'@hourly','max_attempts':1}\n"
    "{'op':'pi",
};

static const char LATER_REQUESTS[] = "\n{'op':'list','all':true}\n"
                                     "{'op':'stats'}\n"
                                     "{'op':'schedule','queue':'q','names':['b','d'],'after':1}\n"
                                     "{'op':'reschedule','name':'tea','after':1}\n"
                                     "{'op':'cancel','queue':'g','gid':7,'all':true}\n";

/* The folded store, by id, with the daemon's own record first. */
static Change stored[MOST_IDS];

static void say(Session *session, const char *text) {
    size_t length = strlen(text);
    char *room = session_input_room(session, length);
    for (size_t i = 0; i < length; i++)
        room[i] = text[i] == '\'' ? '"' : text[i];
    session_received(session, length);
    session_wake(session);
}

static void commit(Daemon *daemon) {
    Span batch = engine_seal(daemon->engine).changes;
    buffer_append(&daemon->committed, batch);
    if (engine_is_committing(daemon->engine))
        engine_synced(daemon->engine);
}

/* Works until nothing is left to do at this time. */
static void work(Daemon *daemon, Micros uptime, bool clients_read) {
    Engine *engine = daemon->engine;
    for (int turns = 0;; turns++) {
        EXPECT(turns < MOST_TURNS);
        engine_advance(engine, (ClockReading){.boot = uptime, .wall = START + uptime});
        commit(daemon);
        if (!engine_has_work(engine))
            return;
        Outlet *outlet = engine_take_turn(engine);
        if (!outlet)
            continue;
        Session *session = session_of(outlet);
        session_take_turn(session);
        if (clients_read)
            session_sent(session, session_output(session).length);
        if (!session_end_turn(session))
            session_close(session);
    }
}

static void start(Daemon *daemon) {
    EngineSetup setup = {
        .limits = {.user_memory = 1 << 24, .user_connections = 100, .total_memory = 1 << 26},
        .zones = zones_new(),
        .time = {.wall = START},
    };
    daemon->committed = (Buffer){0};
    daemon->engine = engine_new(&setup);
    engine_set_storage(daemon->engine, (Storage){.room = 1 << 24});
    EXPECT(setup.zones && protocol_init(&daemon->protocol, daemon->engine));
    Problem problem;
    for (size_t id = 0; id < MOST_IDS; id++)
        EXPECT(!stored[id].kind || engine_load(daemon->engine, &stored[id], &problem));
}

static void flush(Daemon *daemon) {
    engine_close(daemon->engine);
    commit(daemon);
}

static void close_sessions(Daemon *daemon) {
    for (Session *session; (session = LIST_FIRST(&daemon->protocol.sessions, Session, link));)
        session_close(session);
}

/* Unwritten changes are charged for, so what the departures change is written first. */
static void stop(Daemon *daemon, Micros uptime) {
    Engine *engine = daemon->engine;
    protocol_finish(&daemon->protocol);
    work(daemon, uptime, true);
    flush(daemon);
    Zones *zones = engine_zones(engine);
    EXPECT(engine_totals(engine).connections == 0);
    engine_free(engine);
    zones_free(zones);
    buffer_free(&daemon->committed);
}

static Buffer hand_over(Daemon *daemon) {
    Buffer handover = {0};
    flush(daemon);
    EXPECT(handover_write(&daemon->protocol, &handover));
    return handover;
}

static void fold_into_store(Span changes) {
    Reader in = reader_of(changes);
    for (Change change; change_take(&in, &change);) {
        EXPECT(change.id < MOST_IDS);
        if (change.kind == CHANGE_PROGRESS)
            stored[change.id].progress = change.progress;
        else
            stored[change.id] = change.kind == CHANGE_DELETE ? (Change){0} : change;
    }
}

static bool try_handover(Span body) {
    char seal[HANDOVER_SEAL_SIZE];
    handover_seal(body, seal);
    char *sealed = malloc(body.length + sizeof seal);
    memcpy(mempcpy(sealed, body.bytes, body.length), seal, sizeof seal);

    Daemon daemon;
    Problem problem = {0};
    start(&daemon);
    bool accepted =
        handover_read(&daemon.protocol, (Span){sealed, body.length + sizeof seal}, &problem);
    free(sealed);
    if (!accepted) {
        expect_explained(&problem);
        close_sessions(&daemon);
    }
    engine_start(daemon.engine, accepted);
    work(&daemon, 2 * SECOND, true);
    LIST_FOR_EACH (link, &daemon.protocol.sessions)
        say(CONTAINER_OF(link, Session, link), LATER_REQUESTS);
    work(&daemon, MINUTE, true);
    work(&daemon, 2 * DAY, true);
    Buffer next = hand_over(&daemon);
    buffer_free(&next);
    stop(&daemon, 2 * DAY);
    return accepted;
}

static void hold_conversation(void) {
    static Buffer history; /* `stored` points into it */
    Daemon first;
    start(&first);
    for (size_t i = 0; i < sizeof CONVERSATION / sizeof *CONVERSATION; i++) {
        say(session_open(&first.protocol,
                         &(Credentials){.uid = 1000, .groups = &(gid_t){7}, .group_count = 1}),
            CONVERSATION[i]);
        work(&first, 0, i != 2);
    }
    EXPECT(engine_totals(first.engine).counters[COUNT_REFUSED] == 0);
    Buffer handover = hand_over(&first);
    history = first.committed;
    first.committed = (Buffer){0};
    stop(&first, 0);
    fold_into_store(buffer_span(&history));
    Span body = {buffer_span(&handover).bytes, buffer_length(&handover) - HANDOVER_SEAL_SIZE};
    EXPECT(try_handover(body));

    const char *path = getenv("HANDOVER_SEED");
    FILE *seed = path ? fopen(path, "wb") : NULL;
    EXPECT(!path || (seed && fwrite(body.bytes, body.length, 1, seed) == 1 && fclose(seed) == 0));
    buffer_free(&handover);
}

void fuzz(Span input) {
    if (!stored[0].kind)
        hold_conversation();
    try_handover(input);
}
