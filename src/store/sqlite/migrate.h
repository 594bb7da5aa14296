/*
 * Making a store of the current format: empty, or from one of format 1. It is written in full under
 * another name, and then takes the database's place in one step. A kill or a full disk before that
 * leaves what was there.
 */
#pragma once

#include "store/sqlite/database.h"
#include "store/sqlite/files.h"

void migrate_from_nothing(Files *files);

/* `old` comes from database_inspect, and is closed. */
void migrate_from_format_1(Files *files, Database *old);
