/* The forms in which tools print points in time, and in which at(1) takes them. */
#pragma once

#include "calendar/written.h"

/* Reads the parts in any order. False if some of the text fits no form, or none was there. */
bool forms_read(Span text, bool may_be_relative, Written *written);
