/*
 * A timer's birth, moves and end, in either kind of scope. Those that take a transaction need a
 * step's records reserved, and `scope` to be its touched queue's if it is a queue's at all.
 */
#pragma once

#include "engine/core/expiries.h"

/*
 * Makes a timer, indexes it and arms it; records nothing. If it took its name from another,
 * `*displaced` is that one, for the caller to pass on to timer_retire, timer_redeclare or
 * timer_revoke. NULL, with nothing changed, when out of memory.
 */
Timer *timer_install(Scope *scope, const TimerImage *image, Name name, Payload *shared,
                     Timer **displaced);

/* Undoes timer_install. */
void timer_revoke(Scope *scope, Timer *timer, Timer *displaced);

/* Ends a timer for good. True if a subscriber holds its delivery. */
bool timer_cancel(Transaction *transaction, Scope *scope, Timer *timer);

/* Takes the expiry of a queue timer that is due, without waiting for its queue's turn. False when
 * out of memory. */
bool timer_catch_up(Transaction *transaction, Scope *scope, Timer *timer, Work *work);

/* The rest assume that the timer has caught up. */

/* Whether it would live on after losing its name, to deliver what has already happened. */
bool timer_outlives_replacement(const Scope *scope, const Timer *timer);

/* A failed timer stays until its name is scheduled again, as it now is for this one. Each time, at
 * most one can have failed. */
void timer_drop_failed_predecessor(Transaction *transaction, const Timer *timer);

/* Deals with a timer that has lost its name. */
void timer_retire(Transaction *transaction, Scope *scope, Timer *timer);

/* Instead of that, for two repeating timers of a queue: `successor` takes over what the other owes,
 * and its latest runs. It records `successor`. */
void timer_redeclare(Transaction *transaction, Timer *timer, Timer *successor);

/* False if it has nothing that could be moved. */
bool timer_reschedule(Transaction *transaction, Scope *scope, Timer *timer, Moment time,
                      Work *work);

/* Makes a queue timer expire now. REFUSED if it has already, and UNFINISHED when out of memory. */
Outcome timer_trigger(Transaction *transaction, Timer *timer);

/* A slice of what scope_rearm asked for, if it did. */
void timers_rearm(Transaction *transaction, Scope *scope, Work *work);
