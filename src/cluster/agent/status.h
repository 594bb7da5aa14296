/* What the agent tells people of itself: in its log, on its status socket, and in refusals. */
#pragma once

#include "cluster/agent/state.h"

/* What an operator should mend on this host. Empty if there is nothing. */
Problem status_trouble(const Agent *agent, Micros now);

/* Never empty. */
Problem status_why_not_serving(const Agent *agent, Micros now);

/* Sends one line of JSON to a client of the status socket, and closes the descriptor. */
void status_answer(Acceptor *acceptor, int fd);

/* Logs the trouble if it has changed, and has the other hosts told of it soon. */
void status_log_trouble(Agent *agent, Micros now);
