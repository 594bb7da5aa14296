/* How a run ends. Each of these may free the Delivery with its timer, and their predecessors. */
#pragma once

#include "engine/core/expiries.h"
#include "engine/requests.h"

/* The one place where a run ends: counts it, remembers it, and moves the timer on. */
void run_end(Transaction *transaction, Delivery *delivery, RunResult ending);

/* Its subscriber's connection is lost. */
void run_abandon(Transaction *transaction, Delivery *delivery);

/* The timer's entry has come up. */
void run_time_out(Transaction *transaction, Delivery *delivery, Work *work);

/* Folds a READY one, and skips it if it is too late. False if it was skipped. */
bool run_fold_or_skip(Transaction *transaction, Delivery *delivery, Work *work);
