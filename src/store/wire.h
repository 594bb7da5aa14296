/*
 * What the daemon and its child say to each other over their stream socket. Both ends are the same
 * executable, so the structures travel as they lie in memory.
 *
 * The child's arguments are CHILD_OPTION, the folder, and either CHILD_LOAD or the number of
 * batches that the daemon knows to be synced.
 */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/socket.h>

#include "store/store.h"

#define CHILD_OPTION "--store-child"
#define CHILD_LOAD "load"
#define CHILD_SOCKET 3

typedef struct BatchHeader {
    uint64_t length; /* of the records that follow */
} BatchHeader;

typedef enum ReportKind {
    REPORT_RECORDS, /* part of the load */
    REPORT_STATUS,  /* the first one says that the child is ready for a batch */
    REPORT_FAILURE, /* the child's last words */
} ReportKind;

typedef struct Report {
    ReportKind kind;
    StoreHealth health;
    uint64_t synced; /* how many batches, in the store's whole life, would survive a power cut */
    uint64_t room;
    uint64_t length; /* of the records that follow */
    Problem trouble;
} Report;

/* Blocks. False if the other side closes first. */
static inline bool socket_receive_all(int fd, void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t got = recv(fd, (char *)bytes + done, length - done, MSG_WAITALL);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}
