/*
 * Command lines that parse, but not as their author meant. Any word may be a timer's name, so
 * `--after 2 hours` would set a timer called "hours" for two seconds from now. Such lines are
 * refused, with the line to write. A name that comes before the options, or after --name, is safe.
 */
#pragma once

#include "tqctl/common/arguments.h"

void slips_refuse(const Arguments *arguments);
