/* A text in a private file, for the user's editor. */
#pragma once

#include <stdbool.h>

/* Writes the file, and returns its path. */
char *draft_create(const char *text);
/* Runs $VISUAL, $EDITOR or the system's editor on it, and says whether that succeeded. */
bool draft_edit(const char *path);
/* Removes the file and frees its path. */
void draft_discard(char *path);

/* False without a terminal. */
bool user_agrees(const char *question);
