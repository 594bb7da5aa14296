/*
 * Patterns for the parts of a written time, in a notation like that of strptime(3).
 *
 * A letter stands for itself in either case, a space for any amount of space or none, and $ for the
 * end of the text. What each % takes is listed in pattern.c. A match never ends inside a word or a
 * number.
 */
#pragma once

#include "calendar/written.h"

/* Takes a match from the front of `rest` into `written`, or else changes neither. */
bool pattern_take(const char *pattern, Span *rest, Written *written);
