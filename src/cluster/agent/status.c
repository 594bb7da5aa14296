#include "cluster/agent/status.h"

#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/json_write.h"
#include "cluster/clock.h"
#include "daemon/log.h"

Problem status_trouble(const Agent *agent, Micros now) {
    Problem trouble = agent->database_trouble;
    if (*trouble.text)
        return trouble;
    if (uplink_is_cut_off(&agent->uplink, now))
        return agent->uplink.failure;
    if (agent->view.sighting.is_skewed)
        problem_set(&trouble,
                    "this host's clock is over a second %s the database's, so it won't lead",
                    agent->view.skew > 0 ? "ahead of" : "behind");
    return trouble;
}

Problem status_why_not_serving(const Agent *agent, Micros now) {
    Problem cause = status_trouble(agent, now);
    if (*cause.text)
        return cause;
    if (agent->followed && !*agent->uplink.target.text && !agent->daemon.pid)
        problem_set(&cause,
                    "the leader has this host's address, %s; if that lasts, give each host "
                    "its own with --advertise",
                    agent->view.leader.text);
    else if (agent->followed)
        problem_set(&cause, "the leader at %s is not ready; see its log", agent->view.leader.text);
    else
        problem_set(&cause, "no host leads; see the hosts' logs");
    return cause;
}

void status_answer(Acceptor *acceptor, int fd) {
    Agent *agent = CONTAINER_OF(acceptor, Agent, status_socket);
    Problem trouble =
        (agent_is_serving(agent) ? status_trouble : status_why_not_serving)(agent, clock_now());
    Buffer line = {0};
    buffer_append(&line, SPAN("{\"ok\":true,\"serving\":"));
    buffer_append(&line, agent_is_serving(agent) ? SPAN("true") : SPAN("false"));
    buffer_append(&line, SPAN(",\"has_database\":"));
    buffer_append(&line, *agent->database_trouble.text ? SPAN("false") : SPAN("true"));
    buffer_append(&line, SPAN(",\"address\":"));
    json_write_string(&line, span_of(agent->view.own_address.text));
    if (*trouble.text) {
        buffer_append(&line, SPAN(",\"trouble\":"));
        json_write_string(&line, span_of(trouble.text));
    }
    if (*agent->view.status && !*agent->database_trouble.text) {
        buffer_append(&line, SPAN(",\"cluster\":"));
        buffer_append(&line, span_of(agent->view.status));
    }
    buffer_append(&line, SPAN("}\n"));
    if (!line.failed)
        send(fd, buffer_span(&line).bytes, buffer_length(&line), MSG_NOSIGNAL);
    buffer_free(&line);
    close(fd);
}

void status_log_trouble(Agent *agent, Micros now) {
    Problem trouble = status_trouble(agent, now);
    if (strcmp(trouble.text, agent->logged_trouble.text) == 0)
        return;
    agent->logged_trouble = trouble;
    agent->report_at = now;
    const char *text = *trouble.text ? trouble.text : "the trouble is over";
    log_message(*trouble.text ? LOG_ERR : LOG_NOTICE, "%s", text);
    sd_notifyf(0, "STATUS=%s", trouble.text);
}
