/*
 * What the daemon does differently as a cluster's leader, when tqd-cluster has started it.
 *
 * It listens on no socket: the agent passes it connections, with who is behind them. It commits
 * even when idle, which renews its lease, and makes offers only shortly after a commit. It never
 * hands over or unloads anything: when it has lost the lease, or its agent, it exits.
 */
#pragma once

#include "daemon/daemon.h"
#include "daemon/leader_submissions.h"
#include "engine/engine.h"

typedef struct Leader {
    bool is_active; /* false in a plain daemon */
    StoreHooks hooks;
    Watch control;
    Buffer status;
    Submissions submissions;
    Micros commit_started;
    Micros synced_at;
    Micros agent_heard_at;
} Leader;

/* Takes the cluster's key from the agent, and sets up a fenced engine with `program` as its store.
 */
bool leader_prepare(Leader *leader, Daemon *daemon, const char *program, EngineSetup *setup);

/* For when the timers are loaded: tells the agent so, and starts to take its clients. */
bool leader_start(Leader *leader, Daemon *daemon);

/* Call after each round of work, before its commit. Returns when to be called at the latest. */
Micros leader_run(Leader *leader, Daemon *daemon);
