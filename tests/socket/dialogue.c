/* The daemon polls only for a client that has shown itself to be prompt, and never for long. */
#include "daemon/dialogue.h"

#include "support/suite.h"

/* Has a request come `pause` after a reply, and returns when that was. */
static Micros ask_after(Dialogue *dialogue, Tempo *tempo, Micros now, Micros pause) {
    dialogue_note_answer(dialogue, tempo, now);
    dialogue_note_request(dialogue, tempo, now + pause);
    return now + pause;
}

TEST(a_prompt_client_is_awaited_briefly) {
    Dialogue dialogue = {0};
    Tempo tempo = {0};
    Micros now = ask_after(&dialogue, &tempo, SECOND, 30);
    ck_assert(!dialogue_goes_on(&dialogue, false, now));
    ck_assert(dialogue_goes_on(&dialogue, true, now + 150));
    ck_assert(!dialogue_goes_on(&dialogue, true, now + MILLISECOND));
    dialogue_note_answer(&dialogue, &tempo, now += 10);
    ck_assert(dialogue_goes_on(&dialogue, false, now + 30));
    ck_assert(!dialogue_goes_on(&dialogue, false, now + 100));
}

TEST(a_client_that_pauses_is_not_awaited) {
    Dialogue dialogue = {0};
    Tempo tempo = {0};
    Micros now = ask_after(&dialogue, &tempo, SECOND, MILLISECOND);
    ck_assert(!dialogue_goes_on(&dialogue, true, now));
    dialogue_note_answer(&dialogue, &tempo, now);
    ck_assert(!dialogue_goes_on(&dialogue, false, now));
}

TEST(events_do_not_prolong_the_polling) {
    Dialogue dialogue = {0};
    Tempo tempo = {0};
    Micros now = ask_after(&dialogue, &tempo, SECOND, 30);
    for (int i = 0; i < 10; i++)
        dialogue_note_answer(&dialogue, &tempo, now += 20);
    ck_assert(!dialogue_goes_on(&dialogue, false, now));
}

TEST(a_busy_processor_stops_the_polling_for_a_while) {
    Dialogue dialogue = {0};
    Tempo tempo = {0};
    dialogue_note_yield(&dialogue, SECOND, SECOND + 3 * MILLISECOND);
    ck_assert(!dialogue_goes_on(&dialogue, true, ask_after(&dialogue, &tempo, 1200000, 30)));
    ck_assert(dialogue_goes_on(&dialogue, true, ask_after(&dialogue, &tempo, 1400000, 30)));
}
