/* Joins the engine's journal to the store. */
#pragma once

#include "daemon/daemon.h"

/* Opens the store and loads the engine from it. Failure sets errno as store_open does. */
bool storage_open(Daemon *daemon, const char *folder, Problem *problem);

/* Starts a commit if one is called for and none is on its way. */
void storage_commit(Daemon *daemon);

/* Closes the journal and waits for its last commit. False if the disk doesn't take it in time. */
bool storage_finish(Daemon *daemon);
