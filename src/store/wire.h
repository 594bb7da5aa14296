/*
 * What the daemon and its child say to each other over their stream socket. Both ends come from one
 * build, so the headers travel as they lie in memory.
 *
 * The child's arguments are CHILD_OPTION, the store's place, and either CHILD_LOAD or the number of
 * batches that the daemon knows to be synced.
 */
#pragma once

#include <stdint.h>

#define CHILD_OPTION "--store-child"
#define CHILD_LOAD "load"
#define CHILD_SOCKET 3

typedef struct BatchHeader {
    uint64_t length; /* of the records that follow */
    uint64_t wanted_room;
} BatchHeader;

typedef enum ReportKind {
    REPORT_RECORDS, /* followed by records */
    REPORT_STATUS,  /* followed by the trouble, if any; the first one ends the load */
    REPORT_EXIT,    /* followed by its cause */
} ReportKind;

typedef struct Report {
    uint32_t kind;   /* a ReportKind */
    uint32_t health; /* a StoreHealth */
    uint64_t synced; /* how many batches would survive a power cut */
    uint64_t room;
    uint64_t length; /* of what follows */
} Report;
