/* A connection, as the engine sees it: who it is, its turns, its quota, and what it waits for. */
#pragma once

#include "engine/types.h"

/* So many connections serve a user in full, however far past the quota. */
#define ASSURED_CONNECTIONS 4

/* Whether the limits let that user connect. */
bool client_check_admission(Engine *engine, uid_t uid, Refusal *refusal);

/* NULL when out of memory. Before the next turn, it must be attached or closed. */
Client *client_new(Engine *engine, const Credentials *credentials);
void client_attach(Client *client, Outlet *outlet);

/* It is offered nothing more, and its next turns end its subscriptions. */
void client_depart(Client *client, Departure departure);

/* The engine frees it in later turns, and no longer uses its outlet. */
void client_close(Client *client);

/* Whether nothing is left that could send it an event. */
bool client_is_empty(const Client *client);

/* Identity */

uid_t client_uid(const Client *client);
const Zone *client_zone(const Client *client);
bool client_may_see(const Client *client, Owner owner);

/* From the client's number for an owner to the engine's, and back. False if it has none. */
bool client_owner_in(const Client *client, Owner *owner);
Owner client_owner_out(const Client *client, Owner owner);

/* Turns */

void client_wake(Client *client);
bool client_is_in_line(const Client *client);

/* An allocation has failed: gives it a turn a little later. */
void client_wait_for_memory(Client *client);

/* The engine's part of its turn: sends what is due. */
void client_take_turn(Client *client);

/* Its outlet has room again. */
void client_resume(Client *client);

/* Quota */

Budget *client_budget(const Client *client);
size_t client_user_connections(const Client *client);
bool client_check_quota(const Client *client, Refusal *refusal);

/* Whether its user has also used up the allowance for connections and buffers. */
bool client_is_overdrawn(const Client *client);

/* Replies and the disk */

/* The batch that its next reply must wait for, or 0. */
BatchNumber client_awaited_batch(const Client *client);
void client_wake_on_sync(Client *client);

/* Called with each request that concerns a queue. If the engine is fenced, the reply then waits
 * for the next commit. */
void client_fence(Client *client);

/* No request from now on will give a lower id. */
TimerId client_next_id(const Client *client);

/* The replies that give this id and later ones are held back, so those timers must stay silent. */
void client_hold_ids_from(Client *client, TimerId id);
