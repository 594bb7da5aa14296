/* A daemon without a kernel: the real engine and protocol, with made-up clocks, sockets and disk.
 */
#pragma once

#include <json.h>

#include "protocol/session.h"
#include "simulation/disk.h"

enum {
    MOST_PEERS = 8
};

/* 2027-01-04 00:00:00 UTC, a Monday. */
#define START_OF_TIME (INT64_C(1799020800) * SECOND)

typedef struct Peer {
    Session *session; /* NULL while it is not connected */
    uid_t uid;
    Buffer unsent;    /* requests on their way to the daemon */
    size_t send_size; /* how much of them arrives at a time */
    bool has_ended;   /* it will send no more */
    size_t read_room; /* how much more it will read */
    size_t observed;  /* how much of the session's output has been shown to the observer */
} Peer;

typedef struct Machine Machine;

typedef struct Observer {
    void (*line)(Machine *machine, Peer *peer,
                 json_object *message); /* as soon as it is on its way */
    void (*closed)(Machine *machine, Peer *peer);
} Observer;

struct Machine {
    Engine *engine;
    Protocol protocol;
    Zones *zones;
    Disk disk;
    Span committing;
    Storage storage;
    Boot boot;
    ClockReading time;
    Peer peers[MOST_PEERS];
    Observer observer;
};

void machine_start(Machine *machine, Observer observer);

/* Fails the test unless all that was charged has been refunded. */
void machine_finish(Machine *machine);

/* Every peer is in group 100. False when out of memory. */
bool machine_connect(Machine *machine, Peer *peer, uid_t uid);

/* In the format, ' stands for ". The newline is added. */
void machine_send(Peer *peer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void machine_hang_up(Peer *peer, bool fully);
void machine_let_read(Peer *peer, size_t bytes);

/* False if nobody was in line. */
bool machine_take_turn(Machine *machine);

/* Seals a batch, or has the sealed one reach the disk. False if there is nothing to do. */
bool machine_work_disk(Machine *machine);
void machine_set_storage(Machine *machine, Storage storage);

/* Takes turns and commits until all is quiet. */
void machine_settle(Machine *machine);

/* Time passes without the daemon running, as in a suspend. */
void machine_skip(Machine *machine, Micros duration);

/* Time passes, and the daemon runs whenever it asks to. */
void machine_run_for(Machine *machine, Micros duration);

/* The daemon dies; if `reboots`, with the machine. A batch on its way is lost. */
void machine_crash(Machine *machine, Micros downtime, bool reboots);

/* An orderly restart. False if the handover failed, and the connections were closed. */
bool machine_restart(Machine *machine);
