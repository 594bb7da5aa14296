/* A timer's birth, moves and end, in either kind of scope. */
#pragma once

#include "engine/image.h"

/*
 * Makes a timer, indexes it and files it; journals nothing. If it took its name from another,
 * `*displaced` is that one, for the caller to pass on to timer_retire, or to timer_revoke.
 * NULL, with nothing changed, when out of memory.
 */
Timer *timer_install(Scope *scope, const TimerImage *image, Name name, Payload *shared,
                     Timer **displaced);

/* Undoes timer_install. */
void timer_revoke(Scope *scope, Timer *timer, Timer *displaced);

/* Frees a timer with all that it has; journals nothing. */
void timer_drop(Scope *scope, Timer *timer);

/* Ends a timer for good. True if a subscriber holds its delivery. */
bool timer_cancel(Scope *scope, Timer *timer);

/* Takes the expiry of a queue timer that is due, without waiting for its queue's turn. False when
 * out of memory. */
bool timer_catch_up(Scope *scope, Timer *timer, Work *work);

/* The rest assume that the timer has caught up. */

bool timer_has_expiry_ahead(const Scope *scope, const Timer *timer);

/* Whether it would live on after losing its name, to deliver what has already happened. */
bool timer_outlives_replacement(const Scope *scope, const Timer *timer);

/* Deals with a timer that has lost its name. */
void timer_retire(Scope *scope, Timer *timer);

/* False if it has nothing that could be moved. */
bool timer_reschedule(Scope *scope, Timer *timer, Moment time, Work *work);

/* A slice of what engine_recalculate asked for, if it did. */
void timers_recalculate(Scope *scope, Work *work);
