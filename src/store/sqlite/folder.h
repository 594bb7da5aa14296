/*
 * The state folder and its two locks. The daemon holds the folder itself, and its child a file in
 * it. So a second daemon can tell a live first one, which it refuses, from an orphaned child, which
 * it waits for.
 */
#pragma once

#include "base/micros.h"
#include "base/problem.h"

/* Makes the folder, private, and its parents. Returns the descriptor that locks it, or -1.
 * `absolute` has PATH_MAX bytes, and gets its full path. */
int folder_claim(const char *path, char *absolute, Problem *problem);

/* Makes the folder's entries survive a power cut. Sets errno on failure. */
bool folder_sync(const char *path);

/* False if another process holds the file's lock all that time. */
bool lock_within(int fd, Micros patience);
