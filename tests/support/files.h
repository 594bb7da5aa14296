/* Paths and files for tests. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A new empty folder that any user may enter. It is removed at the end of the run, even after a
 * test that crashed. */
char *temp_dir(void);
char *temp_path(const char *name); /* `name` in a new temp_dir */

char *build_path(const char *relative);
char *source_path(const char *relative);

char *file_read(const char *path);
void file_write(const char *path, const void *bytes, size_t size);
bool file_exists(const char *path);

/* For suite_run: the folder that holds every temp_dir. */
void temp_root_create(void);
void temp_root_remove(void);
