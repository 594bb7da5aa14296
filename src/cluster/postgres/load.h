#pragma once

#include "cluster/postgres/writer.h"

/* Sends the daemon every stored object, and renews the lease meanwhile. Exits on failure. */
void load_all(Writer *writer, Resumption resumption);
