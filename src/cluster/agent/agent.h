/*
 * tqd-cluster: one thread around one epoll set, on every host.
 *
 * New clients wait in the lobby. From there they go to the local daemon if this host leads, and
 * else over the uplink to the leader, whose agent has them among its followers' streams. The
 * monitor keeps looking at the lease, and the rules in lease.h say what to do about it.
 */
#pragma once

#include "cluster/agent/state.h"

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
