#include "tqctl/commands/present.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/siphash.h"

/* A deadline in elapsed time is shown through a reading of two clocks, which wavers. */
#define TIME_TOLERANCE MILLISECOND

typedef struct Print {
    uint64_t hash;
    Micros time;
} Print;

struct Present {
    SipKey key;
    const Option *default_owner; /* of an entry that names none */
    int64_t default_number;
    Print *prints; /* ordered by hash, then time */
    size_t count;
    size_t *unclaimed; /* for each print, one at or after it that is nearer to an unclaimed one */
};

static const char *const lasting_fields[] = {
    "queue",    "name",     "durable",   "every_us",    "cron",         "tz",
    "until_us", "slack_us", "jitter_us", "max_late_us", "max_attempts", "data",
};

static uint64_t mix(const Present *present, uint64_t hash, Span bytes) {
    return hash * 31 + siphash(present->key, bytes);
}

static Print print_of(const Present *present, const TqMessage *entry) {
    int64_t owner[] = {tq_message_get_integer(entry, "gid", -1),
                       tq_message_get_integer(entry, "uid", -1)};
    if (owner[0] < 0 && owner[1] < 0)
        owner[present->default_owner != &group_option] = present->default_number;
    Print print = {mix(present, 0, (Span){(const char *)owner, sizeof owner}), 0};
    for (const char *const *field = lasting_fields; field < END_OF(lasting_fields); field++)
        print.hash = mix(present, print.hash, message_json(entry, *field));

    /* A retry moves "due_us", and a repeating timer goes on from where it was imported. One with a
     * name is set back there instead, which doubles nothing. */
    print.time = tq_message_get_integer(entry, "owed_us", message_number(entry, "due_us"));
    Micros period = message_number(entry, "every_us");
    if (tq_message_get(entry, "name") && !tq_message_get_bool(entry, "replaced"))
        print.hash = mix(present, print.hash, message_json(entry, "count"));
    else if (period > 0)
        print.time = tq_message_get_integer(entry, "next_us", print.time) % period;
    else if (tq_message_get(entry, "cron"))
        print.time = 0;
    return print;
}

static int compare_prints(const void *left, const void *right) {
    const Print *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

static int add_print(const TqMessage *entry, void *context) {
    Present *present = context;
    if (tq_message_get(entry, "queue")) {
        present->prints = array_grow(present->prints, present->count, sizeof(Print));
        present->prints[present->count++] = print_of(present, entry);
    }
    return 0;
}

Present *present_load(TqClient *client, const Arguments *arguments) {
    Present *present = must(calloc(1, sizeof *present));
    if (getentropy(&present->key, sizeof present->key) != 0)
        fail(STATUS_FAILED, "cannot get random bytes: %m");
    present->default_owner = NULL;
    present->default_number = geteuid();

    TqRequest *list = must(tq_request_new("list"));
    tq_request_set_bool(list, "all", true);
    daemon_walk(client, list, add_print, present);
    tq_request_free(list);
    if (present->count == 0) {
        present_free(present);
        return NULL;
    }
    qsort(present->prints, present->count, sizeof(Print), compare_prints);
    present->unclaimed = must(calloc(present->count + 1, sizeof(size_t)));
    for (size_t i = 0; i <= present->count; i++)
        present->unclaimed[i] = i;
    present->default_owner = option_owner(arguments, &present->default_number);
    return present;
}

void present_free(Present *present) {
    if (!present)
        return;
    free(present->prints);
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
    Print wanted = print_of(present, entry);
    Print earliest = {wanted.hash, wanted.time - TIME_TOLERANCE};
    size_t low = 0;
    for (size_t high = present->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_prints(&present->prints[middle], &earliest) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t found = first_unclaimed(present, low);
    if (found == present->count || present->prints[found].hash != wanted.hash ||
        present->prints[found].time > wanted.time + TIME_TOLERANCE)
        return false;
    present->unclaimed[found] = found + 1;
    return true;
}
