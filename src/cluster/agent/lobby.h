/* This host's new clients, from the accept until there is a leader to take them. */
#pragma once

#include "cluster/agent/acceptor.h"
#include "cluster/agent/identity.h"

#define ZONE_NAME_SIZE 256

typedef struct Lobby {
    Acceptor acceptor;
    Directory directory;
    OverflowIds overflow;
    char zone[ZONE_NAME_SIZE];
    List waiting; /* oldest first */
} Lobby;

/* Takes the descriptor. `identity` is the body of CONTROL_CLIENT. */
typedef void LobbyExit(void *context, int fd, Span identity);

bool lobby_open(Lobby *lobby, Loop *loop, int listener);

/* Hands over each client whose identity is complete. */
void lobby_release(Lobby *lobby, LobbyExit *take, void *context);

/* Refuses those who have waited too long; with NEVER for `now`, all. */
void lobby_expire(Lobby *lobby, Micros now, const char *cause);
