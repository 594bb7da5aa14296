/* A commit waits only for clients that are likely to come, and never for long. */
#include "daemon/commit_delay.h"

#include "support/suite.h"

static void add_waiters(CommitDelay *delay, int count) {
    while (count-- > 0)
        commit_delay_note_waiter(delay);
}

/* A commit for `served` connections has just ended at one SECOND, and `late` ones missed it. */
static CommitDelay after_commit(Micros duration, int served, int late) {
    CommitDelay delay = {0};
    add_waiters(&delay, served);
    ck_assert_int_eq(commit_delay_end(&delay, SECOND - duration), NEVER);
    commit_delay_note_start(&delay, SECOND - duration);
    add_waiters(&delay, late);
    commit_delay_note_sync(&delay, SECOND);
    return delay;
}

TEST(a_lone_client_is_never_held_back) {
    CommitDelay delay = after_commit(200, 1, 0);
    add_waiters(&delay, 1);
    ck_assert_int_eq(commit_delay_end(&delay, SECOND + 10), NEVER);
}

TEST(a_commit_is_held_until_those_who_were_served_are_back) {
    CommitDelay delay = after_commit(200, 3, 5);
    add_waiters(&delay, 2);
    ck_assert_int_lt(commit_delay_end(&delay, SECOND + 10), NEVER);
    add_waiters(&delay, 1);
    ck_assert_int_eq(commit_delay_end(&delay, SECOND + 10), NEVER);
}

TEST(the_wait_is_shorter_than_a_commit_and_at_most_a_millisecond) {
    CommitDelay quick = after_commit(200, 3, 5), slow = after_commit(SECOND / 2, 3, 5);
    ck_assert_int_le(commit_delay_end(&quick, SECOND), SECOND + 200);
    ck_assert_int_eq(commit_delay_end(&quick, SECOND + 200), NEVER);
    ck_assert_int_eq(commit_delay_end(&slow, SECOND), SECOND + MILLISECOND);
}
