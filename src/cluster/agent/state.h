/* All that the agent holds. agent.h says how the parts fit together. */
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

static inline bool agent_is_serving(const Agent *agent) {
    return agent->daemon.is_ready || agent->uplink.is_ready;
}
