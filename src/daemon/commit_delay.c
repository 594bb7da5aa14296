#include "daemon/commit_delay.h"

#include <stdbool.h>
#include <sys/param.h>

#define LONGEST_DELAY MILLISECOND

void commit_delay_note_start(CommitDelay *delay, Micros now) {
    *delay = (CommitDelay){.committing = delay->waiting, .began = now};
}

void commit_delay_note_sync(CommitDelay *delay, Micros now) {
    delay->expected = delay->committing + delay->waiting;
    delay->until = now + MIN((now - delay->began) / 2, LONGEST_DELAY);
}

Micros commit_delay_end(const CommitDelay *delay, Micros now) {
    bool is_held = delay->waiting > 0 && delay->waiting < delay->expected && now < delay->until;
    return is_held ? delay->until : NEVER;
}
