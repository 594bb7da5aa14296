/* The shells' completion scripts, written from the definitions of commands and options. */
#pragma once

void completion_print_bash(void);
void completion_print_zsh(void);
