/*
 * A VFS that wraps SQLite's default one, and differs from it in three ways:
 *
 * - It never shortens a file, since the space past the contents is reserved (see space.h).
 * - It joins adjacent writes. SQLite would make two system calls for each page of a commit.
 * - A failed read, write or sync ends the child with its true cause, so it can't pass for damage.
 */
#pragma once

/* Returns its name, for sqlite3_open_v2. */
const char *vfs_register(void);
