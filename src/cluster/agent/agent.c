#include "cluster/agent/agent.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "cluster/agent/host_zone.h"
#include "cluster/agent/status.h"
#include "cluster/clock.h"
#include "daemon/log.h"

#define TICK_MS 100
#define LOOK_INTERVAL (100 * MILLISECOND)
#define REPORT_INTERVAL SECOND
#define STATUS_INTERVAL (500 * MILLISECOND)
#define DAEMON_PATIENCE (2 * SECOND)
#define STOP_PATIENCE (5 * SECOND)

/* Leading and following */

static void begin_stop(Agent *agent, int status) {
    agent->exit_status = MAX(agent->exit_status, status);
    agent->stop_by = MIN(agent->stop_by, clock_now() + STOP_PATIENCE);
    local_daemon_stop(&agent->daemon, DAEMON_PATIENCE);
    /* New clients wait on systemd's socket for the next agent. */
    loop_close(&agent->loop, &agent->lobby.acceptor.socket);
    sd_notify(0, "STOPPING=1");
}

static void end_term(Agent *agent) {
    election_end(&agent->election, clock_now());
    followers_dismiss(&agent->followers);
    agent->next_move = MOVE_RELEASE;
    log_message(LOG_NOTICE, "this host no longer leads");
}

static void lead(Agent *agent) {
    Span jitter_key = {(const char *)agent->view.keys.jitter, sizeof agent->view.keys.jitter};
    Problem problem;
    log_message(LOG_NOTICE, "this host leads, at %s", agent->view.own_address.text);
    if (!local_daemon_start(&agent->daemon, agent->election.running, jitter_key, &problem)) {
        log_message(LOG_ERR, "%s", problem.text);
        end_term(agent);
        return;
    }
    local_daemon_send(&agent->daemon, CONTROL_STATUS, span_of(agent->view.status), -1);
}

static void follow(Agent *agent) {
    const Answer *view = &agent->view;
    Token token = view->sighting.lease.token;
    if (token == agent->followed || !agent->election.has_seen_a_write)
        return;
    bool is_elsewhere = token && strcmp(view->leader.text, view->own_address.text) != 0;
    agent->followed = token;
    agent->report_at = 0;
    uplink_retarget(&agent->uplink, is_elsewhere ? view->leader.text : "",
                    token ? view->leader.text : "");
    if (is_elsewhere)
        log_message(LOG_NOTICE, "the leader is at %s", view->leader.text);
}

/* A leader that has lost the database learns of its successor from its followers. */
static void follow_successor(Agent *agent) {
    char *successor = agent->followers.successor.text;
    if (*successor && agent->daemon.is_ready) {
        log_message(LOG_NOTICE, "the other hosts now follow %s", successor);
        local_daemon_stop(&agent->daemon, 0);
        uplink_retarget(&agent->uplink, successor, "");
    }
    *successor = '\0';
}

static void act_on_view(Agent *agent) {
    Move move = election_observe(&agent->election, &agent->view.sighting, clock_now());
    if (move == MOVE_LEAD && agent->stop_by == NEVER)
        lead(agent);
    else if (move == MOVE_LEAD)
        end_term(agent);
    else if (move == MOVE_TAKE || move == MOVE_RELEASE)
        agent->next_move = move;
    if (move == MOVE_RESIGN && agent->daemon.kill_at == NEVER)
        log_message(LOG_WARNING, "resigning: %s",
                    agent->view.sighting.is_skewed ? "this host's clock is wrong"
                                                   : "most hosts can't reach this one");
    if (move == MOVE_RESIGN || move == MOVE_KILL)
        local_daemon_stop(&agent->daemon, move == MOVE_KILL ? 0 : DAEMON_PATIENCE);
    follow(agent);
}

/* The monitor */

/* The key for jitter is made with the schema, and never changes. */
static bool is_another_schema(const Agent *agent, const ClusterKeys *keys) {
    return agent->followers.has_key &&
           memcmp(keys->jitter, agent->view.keys.jitter, sizeof keys->jitter) != 0;
}

static void take_view(Agent *agent, Answer *answer) {
    if (is_another_schema(agent, &answer->keys))
        log_message(LOG_ERR, "the schema tqd was dropped or replaced: the timers that it held are "
                             "gone, and their ids may be used again");
    if (memcmp(&answer->keys, &agent->view.keys, sizeof answer->keys) != 0)
        directory_forget(&agent->lobby.directory);
    directory_learn(&agent->lobby.directory, answer->numbers);
    /* Without a report, the last status stands. */
    memcpy(&agent->view, answer,
           offsetof(Answer, status) + (*answer->status ? strlen(answer->status) + 1 : 0));
    memcpy(agent->key.bytes, answer->keys.link, sizeof agent->key.bytes);
    agent->followers.has_key = true;
    if (*answer->status)
        agent->status_at = 0;
    *agent->database_trouble.text = '\0';
    act_on_view(agent);
}

static void on_answer(Source *source, uint32_t events) {
    (void)events;
    static Answer answer;
    Agent *agent = CONTAINER_OF(source, Agent, monitor);
    if (recv(source->fd, &answer, sizeof answer, 0) <= 0) {
        problem_set(&agent->database_trouble, "the process that watches the database has died");
        loop_close(&agent->loop, source);
        begin_stop(agent, EXIT_FAILURE);
        agent->has_left = true;
        return;
    }
    agent->is_asking = false;
    agent->has_left = agent->query.leaves;
    agent->look_at = clock_now() + LOOK_INTERVAL;
    if (answer.outcome == SCHEMA_OPEN) {
        take_view(agent, &answer);
        return;
    }
    agent->database_trouble = answer.problem;
    agent->look_at += LOOK_INTERVAL;
    election_lose_sight(&agent->election);
    directory_learn(&agent->lobby.directory, NULL);
    if (answer.outcome == SCHEMA_UNUSABLE)
        begin_stop(agent, EX_CONFIG);
}

static void choose_move(Agent *agent, Query *query) {
    query->leaves = agent->stop_by != NEVER && !agent->daemon.pid;
    query->move = agent->stop_by == NEVER ? agent->next_move : MOVE_RELEASE;
    query->lease = (Lease){agent->view.sighting.lease.batch, agent->election.ended, 0};
    agent->next_move = MOVE_NONE;
    if (query->move == MOVE_TAKE) {
        Token *token = &query->lease.token;
        if (getrandom(token, sizeof *token, 0) == sizeof *token && *token)
            election_claim(&agent->election, *token);
        else
            query->move = MOVE_NONE;
    } else if (!query->lease.token) {
        query->move = MOVE_NONE;
    }
}

static Micros next_query_time(const Agent *agent) {
    bool wants_names =
        !list_empty(&agent->lobby.directory.wanted) && !*agent->database_trouble.text;
    bool can_leave = agent->stop_by != NEVER && !agent->daemon.pid;
    if (agent->is_asking || agent->has_left)
        return NEVER;
    return agent->next_move != MOVE_NONE || wants_names || can_leave ? 0 : agent->look_at;
}

static void ask(Agent *agent, Micros now) {
    Query *query = &agent->query;
    choose_move(agent, query);
    query->reports = now >= agent->report_at;
    if (query->reports)
        agent->report_at = now + REPORT_INTERVAL;
    query->unreached = uplink_is_cut_off(&agent->uplink, now) ? agent->followed : NO_TOKEN;
    query->trouble = *agent->database_trouble.text ? (Problem){0} : status_trouble(agent, now);
    query->name_count = 0;
    directory_ask(&agent->lobby.directory, query);
    send(agent->monitor.fd, query, query_size(query), MSG_NOSIGNAL);
    agent->is_asking = true;
}

/* The loop */

static void reload(Agent *agent) {
    Problem problem;
    if (!host_zone_name(agent->lobby.zone, sizeof agent->lobby.zone, &problem))
        log_message(LOG_ERR, "%s", problem.text);
    if (agent->daemon.pid)
        kill(agent->daemon.pid, SIGHUP);
}

static void on_signal(Source *source, uint32_t events) {
    (void)events;
    Agent *agent = CONTAINER_OF(source, Agent, signals);
    for (struct signalfd_siginfo info; read(source->fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGHUP)
            reload(agent);
        else if (info.ssi_signo == SIGCHLD)
            agent->tick_at = 0;
        else
            begin_stop(agent, EXIT_SUCCESS);
    }
}

static void pass_client(void *context, int fd, Span identity) {
    Agent *agent = context;
    if (agent->daemon.is_ready)
        local_daemon_send(&agent->daemon, CONTROL_CLIENT, identity, fd);
    else
        streams_open(&agent->uplink.link->streams, fd, identity);
}

static void tick(Agent *agent, Micros now) {
    agent->tick_at = now + TICK_MS * MILLISECOND;
    if (local_daemon_reap(&agent->daemon))
        end_term(agent);
    if (agent->daemon.is_ready && now >= agent->status_at) {
        local_daemon_send(&agent->daemon, CONTROL_STATUS, span_of(agent->view.status), -1);
        agent->status_at = now + STATUS_INTERVAL;
    }
    status_log_trouble(agent, now);
    lobby_expire(&agent->lobby, now, status_why_not_serving(agent, now).text);
    acceptor_resume(&agent->lobby.acceptor);
    acceptor_resume(&agent->followers.acceptor);
    acceptor_resume(&agent->status_socket);
    if (now >= agent->watchdog_at) {
        sd_notify(0, "WATCHDOG=1");
        agent->watchdog_at = now + SECOND;
    }
}

static void run_round(Agent *agent, Micros now) {
    follow_successor(agent);
    followers_run(&agent->followers, now);
    if (agent_is_serving(agent) && agent->stop_by == NEVER)
        lobby_release(&agent->lobby, pass_client, agent);
    uplink_run(&agent->uplink, now);
    if (now >= agent->tick_at)
        tick(agent, now);
    if (now >= next_query_time(agent))
        ask(agent, now);
}

bool agent_open(Agent *agent, AgentSockets sockets) {
    Loop *loop = &agent->loop;
    LinkSetup setup = {loop, tls_context_new(&agent->key), &agent->view.own_address, NULL, NULL};
    agent->stop_by = NEVER;
    agent->signals = (Source){sockets.signals, on_signal};
    agent->monitor = (Source){sockets.monitor, on_answer};
    uplink_init(&agent->uplink, setup);
    return setup.tls && loop_add(loop, &agent->signals, EPOLLIN) &&
           loop_add(loop, &agent->monitor, EPOLLIN) &&
           lobby_open(&agent->lobby, loop, sockets.clients) &&
           acceptor_open(&agent->status_socket, loop, sockets.status, status_answer) &&
           followers_open(&agent->followers, setup, sockets.peers, &agent->daemon);
}

int agent_run(Agent *agent) {
    for (Micros now; (now = clock_now()) < agent->stop_by;) {
        run_round(agent, now);
        if (agent->has_left && !agent->daemon.pid)
            break;
        Micros wait = MIN(agent->tick_at, next_query_time(agent)) - now;
        loop_dispatch(&agent->loop, (int)howmany(MAX(wait, 0), MILLISECOND));
    }
    status_log_trouble(agent, clock_now());
    local_daemon_stop(&agent->daemon, 0);
    lobby_expire(&agent->lobby, NEVER,
                 agent->exit_status ? agent->logged_trouble.text : "this host is stopping");
    return agent->exit_status;
}
