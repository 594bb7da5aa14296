/* A listening Unix socket's name in the file system. Any user may connect. */
#pragma once

#include <sys/types.h>

typedef struct SocketFile {
    const char *path; /* NULL if there is none */
    ino_t inode;
} SocketFile;

/* Replaces a stale socket, but no other file. Returns the descriptor, or -1 after logging why. */
int socket_file_listen(SocketFile *file, const char *path);

/* Removes the file if it is still this process's own. */
void socket_file_remove(SocketFile *file);
