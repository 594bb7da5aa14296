/*
 * Which expiry a Delivery stands for. Nothing piles up: a repeating timer's expiries fold into one,
 * and the READY and WAITING deliveries of one name merge into the newest.
 */
#pragma once

#include "engine/core/states.h"

/* Gives a timer that is due its Delivery, and merges. The holder of a name stays. False, with
 * nothing changed, when out of memory. */
bool expiry_begin(Transaction *transaction, Timer *timer, Work *work);

/* The same with an extra expiry, for a repeating timer that is not due. */
bool expiry_begin_extra(Transaction *transaction, Timer *timer);

/* Has a Delivery stand for all of its timer's expiries up to `now`, or for an extra one. */
void expiry_take(Queue *queue, Delivery *delivery, const Now *now, Work *work);
void expiry_take_extra(Queue *queue, Delivery *delivery);

/* Has a READY one stand for the timer's later expiries too, if any have passed. */
void expiry_fold(Transaction *transaction, Delivery *delivery, Work *work);

/* Treats a READY one as if it had been offered: `max_late` can no longer skip it. */
void expiry_make_firm(Queue *queue, Delivery *delivery);

/* True if any of its name were merged, which may have freed this one with its timer. */
bool expiry_merge(Transaction *transaction, const Delivery *delivery);

/* Its timer has lost its name to a newer one. It merges. */
void expiry_supersede(Transaction *transaction, Delivery *delivery);

/* A repeating timer is declared again: `successor` takes over its Delivery, if it has one. */
void expiry_inherit(Queue *queue, Timer *timer, Timer *successor);
void expiry_forget_former_id(Queue *queue, Delivery *delivery);

/* Has the next event count this expiry, and those that it stood for, as missed. An extra one was
 * not in the schedule, and so is not. */
void expiry_carry_missed(const Delivery *delivery);
void expiry_count_failure(Queue *queue, Timer *timer);
