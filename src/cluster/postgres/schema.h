/* Finds the cluster's schema in the database, or creates it from schema.sql. */
#pragma once

#include "cluster/postgres/database.h"

#define SCHEMA_FORMAT 1

typedef struct ClusterKeys {
    unsigned char link[32];
    unsigned char jitter[16];
} ClusterKeys;

typedef enum SchemaOutcome {
    SCHEMA_OPEN,
    SCHEMA_FAILED,   /* another try may work */
    SCHEMA_UNUSABLE, /* this program can't work with that database */
} SchemaOutcome;

/* A failure leaves its cause in the database's `problem`, and the connection closed. */
SchemaOutcome schema_open(Database *database, ClusterKeys *keys);
