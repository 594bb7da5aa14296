/* Looking for a program before anything depends on it. */
#pragma once

/* Its path in one of the folders, which have colons between them, or NULL. The caller frees it. */
char *program_find(const char *program, const char *folders);

/* Fails unless the program is there to be run, by its path or in these folders. NULL stands for
 * the folders that are searched when there is no $PATH. */
void program_check(const char *program, const char *folders);
