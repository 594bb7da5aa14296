#include "daemon/memory.h"

#include <malloc.h>
#include <sys/param.h>
#include <sys/prctl.h>

#define SETTLING_TIME (200 * MILLISECOND)
#define WORTH_TRIMMING ((size_t)1 << 20)

void trimmer_init(Trimmer *trimmer) {
    *trimmer = (Trimmer){.due = NEVER};
    /* malloc has the journal's buffers and json-c's objects. Left to itself, it would hand them
     * back to the kernel between two requests, and come to copy large ones instead of remapping. */
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    /* Huge pages would be faster, but in a virtual machine the first touch of one can stop the
     * daemon, and so every client, for milliseconds. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

static bool is_well_below(size_t used, size_t peak) {
    return peak - used >= MAX(WORTH_TRIMMING, peak / 8);
}

Micros trimmer_run(Trimmer *trimmer, Engine *engine) {
    Micros now = engine_now(engine)->on[ELAPSED];
    size_t used = engine_memory(engine)->used;
    trimmer->peak = MAX(trimmer->peak, used);
    bool has_begun = trimmer->due <= now;
    if (!has_begun && !is_well_below(used, trimmer->peak) && slab_idle_bytes() < WORTH_TRIMMING)
        return trimmer->due = NEVER;
    /* While use is still falling, trimming would be done twice. */
    if (trimmer->due == NEVER || used + WORTH_TRIMMING < trimmer->settled) {
        trimmer->due = now + SETTLING_TIME;
        trimmer->settled = used;
    }
    if (now < trimmer->due || slab_trim())
        return trimmer->due;
    engine_shrink(engine);
    trimmer->peak = used;
    return trimmer->due = NEVER;
}
