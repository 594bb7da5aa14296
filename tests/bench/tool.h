/* Running tqctl. */
#pragma once

#include "server.h"

/* `tqctl raw` as a go-between: what is written to the link reaches the server through it. */
pid_t tool_start_raw(Server *server, Link *link);
