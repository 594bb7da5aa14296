/*
 * Whose turn it is. A scope that has something to do stands in its account's line, and accounts
 * stand in the engine's, so turns go round between users first and then within each.
 */
#pragma once

#include "engine/scope.h"

/* How long work that found no memory rests before it is tried again. */
#define STARVATION_PAUSE (50 * MILLISECOND)

/* Puts it in line for a turn. */
void scope_wake(Scope *scope);

/* It could not go on for lack of memory: puts it in line a little later. */
void scope_starve(Scope *scope);

void turns_wake_starved(Engine *engine);
bool engine_has_work(Engine *engine);

/* Takes the next scope out of line, or NULL. */
Scope *turns_next(Engine *engine);
