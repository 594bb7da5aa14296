#pragma once

#include "tqctl/common/command.h"

/* Prints the help of one command, or for NULL the overview. */
void help_print(const Command *command);
