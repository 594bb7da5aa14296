#include "simulation/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "engine/snapshot.h"
#include "protocol/handover.h"
#include "simulation/scarcity.h"
#include "support/suite.h"

#define PLENTY ((size_t)1 << 30)

static void trace(const void *who, const char *what, const char *line) {
    if (getenv("TQD_TRACE"))
        fprintf(stderr, "%p %s %s\n", who, what, line);
}

/* Starting and stopping */

static void free_daemon(Machine *machine) {
    protocol_finish(&machine->protocol);
    engine_free(machine->engine);
    machine->committing = SPAN("");
}

static void boot(Machine *machine) {
    trace(machine, "starts", "");
    for (bool loaded = false; !loaded;) {
        machine->engine = engine_new(&(EngineSetup){
            .limits = {PLENTY, 1000, PLENTY},
            .zones = machine->zones,
            .secret = {{1, (uint64_t)machine->time.boot}},
            .jitter_key = {{3, 4}},
            .boot = machine->boot,
            .time = machine->time,
        });
        REQUIRE(protocol_init(&machine->protocol, machine->engine), "no memory");
        /* With steady scarcity, a daemon would never get through its load. */
        scarcity.applies = scarcity.odds == 0;
        loaded = disk_load(&machine->disk, machine->engine);
        scarcity.applies = false;
        if (!loaded)
            free_daemon(machine);
    }
    engine_set_storage(machine->engine, machine->storage);
}

static void forget_connection(Machine *machine, Peer *peer) {
    if (peer->session && machine->observer.closed)
        machine->observer.closed(machine, peer);
    buffer_free(&peer->unsent);
    *peer = (Peer){0};
}

static void forget_connections(Machine *machine) {
    for (int i = 0; i < MOST_PEERS; i++)
        forget_connection(machine, &machine->peers[i]);
}

void machine_start(Machine *machine, Observer observer) {
    *machine = (Machine){.zones = zones_new(),
                         .storage.room = PLENTY,
                         .time = {MINUTE, START_OF_TIME, 0},
                         .observer = observer};
    boot(machine);
    engine_start(machine->engine, false);
}

void machine_finish(Machine *machine) {
    machine_settle(machine);
    forget_connections(machine);
    free_daemon(machine);
    disk_free(&machine->disk);
    zones_free(machine->zones);
}

void machine_crash(Machine *machine, Micros downtime, bool reboots) {
    forget_connections(machine);
    free_daemon(machine);
    machine_skip(machine, downtime);
    if (reboots) {
        machine->boot.id[0]++;
        machine->time.boot = SECOND;
    }
    boot(machine);
    engine_start(machine->engine, false);
}

/* Output */

static void observe(Machine *machine, Peer *peer) {
    Span output = session_output(peer->session);
    while (peer->observed < output.length) {
        const char *start = output.bytes + peer->observed;
        const char *end = memchr(start, '\n', output.length - peer->observed);
        REQUIRE(end, "output ends in the middle of a line");
        char *line = strndup(start, (size_t)(end - start));
        trace(peer, "<-", line);
        json_object *message = json_tokener_parse(line);
        REQUIRE(message, "not JSON: %s", line);
        peer->observed = (size_t)(end + 1 - output.bytes);
        machine->observer.line(machine, peer, message);
        json_object_put(message);
        free(line);
    }
}

static void observe_all(Machine *machine) {
    for (int i = 0; i < MOST_PEERS; i++)
        if (machine->peers[i].session)
            observe(machine, &machine->peers[i]);
}

static bool adopt_sessions(Machine *machine, Span handover, Peer **peers) {
    Problem problem;
    scarcity.applies = true;
    bool is_whole = handover_read(&machine->protocol, handover, &problem);
    scarcity.applies = false;
    REQUIRE(is_whole || strstr(problem.text, "memory"), "the handover failed: %s", problem.text);
    for (List *link = machine->protocol.sessions.next; link != &machine->protocol.sessions;
         peers++) {
        Session *session = CONTAINER_OF(link, Session, link);
        link = link->next;
        session->transport = *peers;
        (*peers)->session = session;
        if (!is_whole)
            session_close(session);
    }
    return is_whole;
}

bool machine_restart(Machine *machine) {
    engine_close(machine->engine);
    while (!engine_is_stored(machine->engine))
        machine_work_disk(machine);
    Peer *peers[MOST_PEERS];
    int count = 0;
    LIST_FOR_EACH (link, &machine->protocol.sessions)
        peers[count++] = CONTAINER_OF(link, Session, link)->transport;
    Buffer handover = {0};
    scarcity.applies = true;
    bool is_whole = handover_write(&machine->protocol, &handover);
    scarcity.applies = false;
    free_daemon(machine);
    boot(machine);
    is_whole = is_whole && adopt_sessions(machine, buffer_span(&handover), peers);
    buffer_free(&handover);
    if (!is_whole)
        forget_connections(machine);
    engine_start(machine->engine, is_whole);
    observe_all(machine);
    return is_whole;
}

/* Peers */

bool machine_connect(Machine *machine, Peer *peer, uid_t uid) {
    scarcity.applies = true;
    Session *session = session_open(
        &machine->protocol, &(Credentials){.uid = uid, .groups = (gid_t[]){100}, .group_count = 1});
    scarcity.applies = false;
    *peer = (Peer){.session = session, .uid = uid, .send_size = 1 << 15, .read_room = SIZE_MAX};
    if (session)
        session->transport = peer;
    return session != NULL;
}

void machine_send(Peer *peer, const char *format, ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&line, format, arguments) >= 0, "no memory");
    va_end(arguments);
    for (char *quote = line; (quote = strchr(quote, '\''));)
        *quote = '"';
    trace(peer, "->", line);
    buffer_append(&peer->unsent, span_of(line));
    buffer_append(&peer->unsent, SPAN("\n"));
    free(line);
    session_wake(peer->session);
}

void machine_hang_up(Peer *peer, bool fully) {
    peer->has_ended = true;
    if (fully) {
        session_close_output(peer->session);
        peer->observed = 0;
    }
    session_wake(peer->session);
}

void machine_let_read(Peer *peer, size_t bytes) {
    peer->read_room = bytes;
    session_wake(peer->session);
}

static bool can_receive(Peer *peer) {
    return (buffer_length(&peer->unsent) || peer->has_ended) && session_wants_input(peer->session);
}

static void receive(Peer *peer) {
    size_t length = MIN(buffer_length(&peer->unsent), peer->send_size);
    char *room = length ? session_input_room(peer->session, length) : NULL;
    if (room) {
        memcpy(room, buffer_span(&peer->unsent).bytes, length);
        buffer_consume(&peer->unsent, length);
        session_received(peer->session, length);
    }
    if (length == 0)
        session_end_input(peer->session);
}

static void end_peer_turn(Machine *machine, Peer *peer) {
    size_t length = MIN(peer->observed, peer->read_room);
    session_sent(peer->session, length);
    peer->observed -= length;
    peer->read_room -= length;
    if (can_receive(peer))
        session_wake(peer->session);
    if (session_end_turn(peer->session))
        return;
    session_close(peer->session);
    forget_connection(machine, peer);
}

/* Running */

bool machine_take_turn(Machine *machine) {
    engine_advance(machine->engine, machine->time);
    if (!engine_has_work(machine->engine))
        return false;
    scarcity.applies = true;
    Outlet *outlet = engine_take_turn(machine->engine);
    Peer *peer = outlet ? session_of(outlet)->transport : NULL;
    if (peer && can_receive(peer))
        receive(peer);
    if (peer)
        session_take_turn(peer->session);
    scarcity.applies = false;
    observe_all(machine);
    if (peer)
        end_peer_turn(machine, peer);
    return true;
}

bool machine_work_disk(Machine *machine) {
    engine_advance(machine->engine, machine->time);
    if (!machine->committing.length) {
        scarcity.applies = true;
        machine->committing = engine_seal(machine->engine).changes;
        scarcity.applies = false;
        return machine->committing.length > 0;
    }
    if (machine->storage.failing)
        return false;
    disk_commit(&machine->disk, machine->committing);
    machine->committing = SPAN("");
    engine_synced(machine->engine);
    return true;
}

void machine_set_storage(Machine *machine, Storage storage) {
    machine->storage = storage;
    machine->storage.room = storage.trouble ? 0 : PLENTY;
    engine_set_storage(machine->engine, machine->storage);
}

void machine_settle(Machine *machine) {
    for (long turns = 0; machine_take_turn(machine) || machine_work_disk(machine); turns++)
        REQUIRE(turns < 10000000, "the daemon spins");
}

void machine_skip(Machine *machine, Micros duration) {
    machine->time.boot += duration;
    machine->time.wall += duration;
}

void machine_run_for(Machine *machine, Micros duration) {
    for (machine_settle(machine); duration > 0; machine_settle(machine)) {
        Micros sleep = duration;
        for (Clock clock = 0; clock < SYSTEM_CLOCK_COUNT; clock++) {
            Micros at = engine_next_wake(machine->engine, clock).at;
            sleep = at == NEVER ? sleep
                                : MIN(sleep, MAX(at - engine_now(machine->engine)->on[clock], 1));
        }
        machine_skip(machine, sleep);
        duration -= sleep;
    }
}
