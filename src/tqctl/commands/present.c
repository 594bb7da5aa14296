#include "tqctl/commands/present.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/siphash.h"

/* A deadline in elapsed time is shown through a reading of two clocks, which wavers. */
#define TIME_TOLERANCE MILLISECOND

typedef struct Fingerprint {
    uint64_t hash;
    Micros time;
} Fingerprint;

struct Present {
    SipKey key;
    Owner default_owner;       /* of an entry that names none */
    Fingerprint *fingerprints; /* ordered by hash, then time */
    size_t count;
    size_t *
        unclaimed; /* for each fingerprint, one at or after it that is nearer to an unclaimed one */
};

static const char *const lasting_fields[] = {
    "queue",    "name",      "durable",     "every_us",     "cron",      "tz",   "until_us",
    "slack_us", "jitter_us", "max_late_us", "max_attempts", "unique_us", "data",
};

static uint64_t mix(const Present *present, uint64_t hash, Span bytes) {
    return hash * 31 + siphash(present->key, bytes);
}

static Fingerprint fingerprint_of(const Present *present, const TqMessage *entry) {
    int64_t owner[] = {tq_message_get_integer(entry, "gid", -1),
                       tq_message_get_integer(entry, "uid", -1)};
    if (owner[0] < 0 && owner[1] < 0)
        owner[!present->default_owner.is_group] = present->default_owner.number;
    Fingerprint fingerprint = {mix(present, 0, (Span){(const char *)owner, sizeof owner}), 0};
    for (const char *const *field = lasting_fields; field < END_OF(lasting_fields); field++)
        fingerprint.hash = mix(present, fingerprint.hash, message_json(entry, *field));

    /* A retry moves "due_us", and a repeating timer goes on from where it was imported. One with a
     * name is set back there instead, which doubles nothing. */
    fingerprint.time = tq_message_get_integer(entry, "owed_us", message_number(entry, "due_us"));
    Micros period = message_number(entry, "every_us");
    if (tq_message_get(entry, "name") && !tq_message_get_bool(entry, "replaced"))
        fingerprint.hash = mix(present, fingerprint.hash, message_json(entry, "count"));
    else if (period > 0)
        fingerprint.time = tq_message_get_integer(entry, "next_us", fingerprint.time) % period;
    else if (tq_message_get(entry, "cron"))
        fingerprint.time = 0;
    return fingerprint;
}

static int compare_fingerprints(const void *left, const void *right) {
    const Fingerprint *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

static int add_fingerprint(const TqMessage *entry, void *context) {
    Present *present = context;
    if (tq_message_get(entry, "queue")) {
        present->fingerprints =
            array_grow(present->fingerprints, present->count, sizeof(Fingerprint));
        present->fingerprints[present->count++] = fingerprint_of(present, entry);
    }
    return 0;
}

Present *present_load(TqClient *client, const Arguments *arguments) {
    Present *present = must(calloc(1, sizeof *present));
    if (getentropy(&present->key, sizeof present->key) != 0)
        fail(STATUS_FAILED, "cannot get random bytes: %m");
    present->default_owner = owner_of_caller();

    TqRequest *list = must(tq_request_new("list"));
    tq_request_set_bool(list, "all", true);
    daemon_walk(client, list, add_fingerprint, present);
    tq_request_free(list);
    if (present->count == 0) {
        present_free(present);
        return NULL;
    }
    qsort(present->fingerprints, present->count, sizeof(Fingerprint), compare_fingerprints);
    present->unclaimed = must(calloc(present->count + 1, sizeof(size_t)));
    for (size_t i = 0; i <= present->count; i++)
        present->unclaimed[i] = i;
    present->default_owner = option_owner(arguments);
    return present;
}

void present_free(Present *present) {
    if (!present)
        return;
    free(present->fingerprints);
    free(present->unclaimed);
    free(present);
}

/* Shortens the path as it goes, so that a million equal timers are claimed in linear time. */
static size_t first_unclaimed(Present *present, size_t at) {
    size_t *next = present->unclaimed;
    for (; next[at] != at; at = next[at])
        next[at] = next[next[at]];
    return at;
}

bool present_claim(Present *present, const TqMessage *entry) {
    Fingerprint wanted = fingerprint_of(present, entry);
    Fingerprint earliest = {wanted.hash, wanted.time - TIME_TOLERANCE};
    size_t low = 0;
    for (size_t high = present->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_fingerprints(&present->fingerprints[middle], &earliest) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t found = first_unclaimed(present, low);
    if (found == present->count || present->fingerprints[found].hash != wanted.hash ||
        present->fingerprints[found].time > wanted.time + TIME_TOLERANCE)
        return false;
    present->unclaimed[found] = found + 1;
    return true;
}
