/*
 * Starts and restarts. A new engine loads the store, then perhaps the last daemon's snapshots, and
 * is then started. Whatever it loads is taken in, whatever the quotas are.
 */
#pragma once

#include "base/buffer.h"
#include "engine/types.h"
#include "record/change.h"

/* Takes the store's records: the meta record first, then the others by rising id. */
bool engine_load(Engine *engine, const Change *change, Problem *problem);

/* After the last record or snapshot. Unless the last daemon's connections were kept, workers get a
 * moment to reclaim their jobs. Returns a zone that timers follow and that has no rules, or NULL.
 */
const Zone *engine_start(Engine *engine, bool kept_connections);

/*
 * What the store lacks: the queues' part first, and then each client's, with its timers,
 * subscriptions and receipts. The engine must be closed and stored. A lack of memory sets
 * `out->failed`.
 */
void engine_snapshot(Engine *engine, Buffer *out);
void client_snapshot(const Client *client, Buffer *out);

bool engine_resume(Engine *engine, Reader *in, Problem *problem);

/* As client_new. NULL comes with a problem. */
Client *client_resume_from(Engine *engine, Reader *in, Problem *problem);
