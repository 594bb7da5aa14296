/* Which timers a command line means: some names, some ids, or those that pass a filter. */
#pragma once

#include "tqctl/common/daemon.h"

/* A batch of the longest names, all escaped, still fits in a request line. */
#define BATCH_LIMIT 512

typedef struct Selection {
    char **names;
    size_t name_count;
    int64_t *ids;
    size_t id_count;
    const char *prefix;
    const char *state;
    bool all;
    bool adds_failing; /* repeating timers whose latest expiry failed, whatever their state */
    bool itemised;     /* names or ids were given, if only as an empty file */
} Selection;

/* Fails on a name of a timer or a queue that the daemon would refuse. */
void name_check(const char *what, const char *name);

/* The operands after the first are names. */
Selection selection_read(const Arguments *arguments);
void selection_free(Selection *selection);

void selection_add_name(Selection *selection, Span name);
void selection_add_id(Selection *selection, int64_t id);

/* Puts up to `limit` of the names, or else ids, into a request, starting at `first`. Returns how
 * many it took: 0 after the last. */
size_t selection_fill_batch(const Selection *selection, size_t first, size_t limit,
                            TqRequest *request);

/* Visits the list entries of the selected timers, in that queue or for NULL in all. */
void selection_walk(const Selection *selection, TqClient *client, const char *queue,
                    const Arguments *arguments, bool with_data,
                    int (*visit)(const TqMessage *entry, void *context), void *context);
