#include "daemon/dialogue.h"

#include <sys/param.h>

#define PROMPT_REQUEST 80
#define PROMPT_COMMIT 250
#define LONG_YIELD MILLISECOND
#define PAUSE_FACTOR 100
#define LONGEST_PAUSE SECOND /* the yield may have spanned a suspend */

void dialogue_note_request(Dialogue *dialogue, Tempo *tempo, Micros now) {
    tempo->is_prompt = now < tempo->answered_at + PROMPT_REQUEST && now >= dialogue->paused_until;
    if (tempo->is_prompt)
        dialogue->commit_expected_by = now + PROMPT_COMMIT;
}

void dialogue_note_answer(Dialogue *dialogue, Tempo *tempo, Micros now) {
    if (tempo->is_prompt)
        dialogue->request_expected_by = now + PROMPT_REQUEST;
    *tempo = (Tempo){.answered_at = now};
}

void dialogue_note_yield(Dialogue *dialogue, Micros start, Micros end) {
    if (end - start >= LONG_YIELD)
        dialogue->paused_until = end + MIN(PAUSE_FACTOR * (end - start), LONGEST_PAUSE);
}

bool dialogue_goes_on(const Dialogue *dialogue, bool committing, Micros now) {
    return now < dialogue->request_expected_by ||
           (committing && now < dialogue->commit_expected_by);
}
