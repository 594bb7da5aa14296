/*
 * Rows from a program in another language, which does one run and prints a line for each figure:
 *
 *     unit <TAB> target <TAB> role <TAB> series <TAB> value <TAB> the row's label
 *
 *     unit     rate (a second), seconds, bytes, share (of a core), count or times
 *     target   - for none, >=2x or <=1.5x against the best baseline, or <=0.001 for the value
 * itself role     subject, baseline, aside, detail or floor: see results.h
 *
 * A line "note <TAB> text" is shown under the section's table, as for the versions of peers.
 */
#pragma once

#include "process.h"

/* Runs the program to its successful end, and records what it prints. */
void record_from(Launch launch);
