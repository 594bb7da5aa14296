#include "cluster/lease.h"

#include <sys/param.h>

/* A host whose daemon has ended or stalled lets the others try first. */
#define HANDICAP SECOND
#define ABSTENTION_AFTER_RESIGNING (2 * SECOND)

/* If no host can reach any other, leading in turns would help nobody. */
#define RESIGNATION_INTERVAL (5 * MINUTE)

_Static_assert(LEASE_OFFER_WINDOW < LEASE_TERM, "two leaders would make offers at once");

static void watch(Election *election, const Lease *lease, Micros now) {
    if (election->is_watching && election->watched.batch == lease->batch &&
        election->watched.token == lease->token)
        return;
    election->has_seen_a_write |= election->is_watching;
    election->is_watching = true;
    election->watched = *lease;
    election->watched_since = now;
}

static bool should_resign(const Election *election, const Sighting *sighting, Micros now) {
    bool is_unreachable = 2 * sighting->cut_off > sighting->hosts && now >= election->stay_until;
    return sighting->rivals > 0 && (is_unreachable || sighting->is_skewed);
}

static Move move_of_leader(Election *election, const Sighting *sighting, Micros now) {
    if (sighting->lease.token != election->running ||
        now - election->watched_since >= LEASE_TERM + HANDICAP)
        return MOVE_KILL;
    if (!should_resign(election, sighting, now))
        return MOVE_NONE;
    election->abstain_until = now + ABSTENTION_AFTER_RESIGNING;
    election->stay_until = now + RESIGNATION_INTERVAL;
    return MOVE_RESIGN;
}

Move election_observe(Election *election, const Sighting *sighting, Micros now) {
    Token token = sighting->lease.token;
    watch(election, &sighting->lease, now);
    if (election->running)
        return move_of_leader(election, sighting, now);
    bool is_vacant = !token || now - election->watched_since >= LEASE_TERM;
    if (is_vacant && !sighting->is_skewed && now >= election->abstain_until)
        return MOVE_TAKE;
    if (token && token == election->ended)
        return MOVE_RELEASE;
    if (!token || token != election->claimed)
        return MOVE_NONE;
    election->running = token;
    return MOVE_LEAD;
}

void election_lose_sight(Election *election) {
    election->is_watching = false;
}

void election_claim(Election *election, Token token) {
    election->claimed = token;
}

void election_end(Election *election, Micros now) {
    election->ended = election->running;
    election->running = NO_TOKEN;
    election->abstain_until = MAX(election->abstain_until, now + HANDICAP);
}

Verdict lease_review(Lease *known, const Lease *found) {
    if (found->batch < known->batch ||
        (found->token == known->token && found->applied < known->applied))
        return VERDICT_REWOUND;
    if (found->token != known->token)
        return VERDICT_FENCED;
    known->batch = found->batch;
    return found->applied > known->applied ? VERDICT_APPLIED : VERDICT_RETRY;
}
