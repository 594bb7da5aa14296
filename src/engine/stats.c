#include "engine/stats.h"

#include <sys/param.h>

/* An `at` centuries ago would otherwise overflow the sum. */
#define LATEST_COUNTED (365 * DAY)

static size_t bin_of(uint64_t value) {
    size_t shift = 60 - (size_t)__builtin_clzll(value | 8);
    return shift * 8 + (value >> shift);
}

static Micros top_of(size_t bin) {
    size_t shift = bin < 16 ? 0 : bin / 8 - 1;
    return (Micros)(((bin - shift * 8 + 1) << shift) - 1);
}

void lateness_record(Lateness *lateness, Micros late) {
    late = MIN(MAX(late, 0), LATEST_COUNTED);
    lateness->bins[bin_of((uint64_t)late)]++;
    lateness->count++;
    lateness->sum = MIN(lateness->sum + (uint64_t)late, INT64_MAX);
    lateness->max = MAX(lateness->max, late);
}

Micros lateness_percentile(const Lateness *lateness, unsigned per_mille) {
    uint64_t wanted = (lateness->count * per_mille + 999) / 1000;
    size_t bin = 0;
    for (uint64_t seen = lateness->bins[0]; seen < wanted; seen += lateness->bins[bin])
        bin++;
    return MIN(top_of(bin), lateness->max);
}

uint64_t lateness_count_below(const Lateness *lateness, unsigned bits) {
    uint64_t count = 0;
    for (size_t bin = 0; bin < bin_of(UINT64_C(1) << bits); bin++)
        count += lateness->bins[bin];
    return count;
}
