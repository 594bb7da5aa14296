/*
 * tqd-cluster: one thread around one epoll set, on every host.
 *
 * New clients wait in the lobby. From there they go to the local daemon if this host leads, and
 * else over the uplink to the leader, whose agent has them among its followers' streams. The
 * monitor keeps looking at the lease, and the rules in lease.h say what to do about it.
 */
#pragma once

#include "cluster/agent/followers.h"
#include "cluster/agent/lobby.h"
#include "cluster/agent/uplink.h"

typedef struct Agent {
    Loop loop;
    Lobby lobby;
    LocalDaemon daemon;
    Followers followers;
    Uplink uplink;
    Acceptor status_socket;
    Source signals;
    LinkKey key;

    Source monitor;
    Query query;    /* the latest that was sent */
    bool is_asking; /* and its answer has not come yet */
    Answer view;    /* the latest that succeeded */
    Problem database_trouble;
    Election election;
    Move next_move; /* for the monitor to make */
    Token followed; /* the token under which the uplink's target leads */

    Problem logged_trouble;
    Micros look_at;
    Micros report_at;
    Micros tick_at;
    Micros status_at; /* when the local daemon is next told the status */
    Micros watchdog_at;
    Micros stop_by; /* or NEVER */
    bool has_left;
    int exit_status;
} Agent;

typedef struct AgentSockets {
    int clients;
    int status;
    int peers;
    int signals;
    int monitor;
} AgentSockets;

/* The loop must be open, and the local daemon initialised. */
bool agent_open(Agent *agent, AgentSockets sockets);

/* Serves until it is told to stop. Returns the exit status. */
int agent_run(Agent *agent);
