/* The folder that holds the zone database, usually /usr/share/zoneinfo. */
#pragma once

#include "base/span.h"

#define ZONEINFO_NAME_LIMIT 255

/* Without dots or empty parts, a name has one spelling and can't lead out of the database. */
bool zoneinfo_is_name(Span name);

/* Whether an errno is a failure of the moment, which says nothing about the database. */
bool zoneinfo_is_shortage(int error);

/* `target` is empty for a file, or the name that `name` stands for. Returns 0 or an errno. */
typedef int ZoneinfoVisitor(void *context, Span name, Span target);

/*
 * Visits each file, and then each link of tzdata.zi. The links include old names such as US/Eastern
 * even where, as in Debian 13, their files come in a package of their own. Returns 0 or an errno.
 */
int zoneinfo_list(char *folder, ZoneinfoVisitor *visit, void *context);

/*
 * Reads the file `name` in `folder`, or with no folder at the path `name`. Returns 0 or an errno.
 * The caller frees the bytes.
 */
int zoneinfo_read(const char *folder, Span name, Span *content);
