/* The files in the state folder, which is the child's working directory. */
#pragma once

#define DATABASE_NAME "tqd.db"
#define DRAFT_NAME "tqd.db.new" /* a database that is being made, and then takes its place */
#define LOG_NAME "tqd.db-wal"
#define LOCK_NAME "lock"
#define RESERVE_NAME "reserve"
