#include "daemon/loop.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "daemon/connection.h"
#include "daemon/log.h"
#include "daemon/storage.h"
#include "engine/overdraft.h"

#define MOST_EVENTS 512

/* After so much work the descriptors are looked at again, so a newcomer soon stands in line. */
#define ROUND_LENGTH 50

/* A client that the daemon has woken may be queued behind it on the same processor, until the next
 * tick. So the daemon yields whenever it has run this long without a sleep. */
#define LONGEST_RUN 500
#define SHORTEST_SLEEP 50
#define RUN_PER_YIELD 8 /* so that yielding to a busy process costs at most a ninth of the time */

static void reload(Daemon *daemon) {
    zones_reload(engine_zones(daemon->engine));
    daemon_advance(daemon);
    engine_recalculate(daemon->engine);
    log_message(LOG_INFO, "reloaded the time zones");
}

static void on_signal(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)events;
    for (struct signalfd_siginfo info; read(watch->fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGHUP)
            reload(daemon);
        else
            CONTAINER_OF(watch, Loop, signals)->stopping = true;
    }
}

bool loop_watch_signals(Loop *loop) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    loop->signals = (Watch){signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), on_signal};
    return watch_control(&loop->daemon, EPOLL_CTL_ADD, &loop->signals, EPOLLIN) ||
           LOG_FAILURE("can't watch for signals: %m");
}

static bool dispatch(Loop *loop, bool may_sleep) {
    Daemon *daemon = &loop->daemon;
    struct epoll_event events[MOST_EVENTS];
    int count = epoll_wait(daemon->epoll, events, MOST_EVENTS, may_sleep ? -1 : 0);
    if (count < 0 && errno != EINTR)
        return LOG_FAILURE("can't wait for events: %m");
    Micros before = daemon_elapsed(daemon);
    daemon_advance(daemon);
    if (daemon_elapsed(daemon) - before > SHORTEST_SLEEP)
        loop->yield_due = daemon_elapsed(daemon) + LONGEST_RUN;
    for (int i = 0; i < count; i++) {
        Watch *watch = events[i].data.ptr;
        watch->handle(daemon, watch, events[i].events);
    }
    return true;
}

/* True if the turn may have been a long one. */
static bool give_turn(Loop *loop, Session *session) {
    if (session != loop->leader.submissions.session)
        return connection_take_turn(&loop->daemon, session->transport);
    submissions_take_turn(&loop->leader.submissions);
    return true;
}

/* A connection's turn reads the clocks near its start. Reading them again after each short one
 * would cost a crowd a twentieth of its speed. */
static void run_round(Loop *loop) {
    Daemon *daemon = &loop->daemon;
    Engine *engine = daemon->engine;
    Micros end = daemon_elapsed(daemon) + ROUND_LENGTH;
    while (daemon_elapsed(daemon) < end && engine_has_work(engine)) {
        Outlet *outlet = engine_take_turn(engine);
        if (!outlet || give_turn(loop, session_of(outlet)) || !engine_has_work(engine))
            daemon_advance(daemon);
    }
}

/* Returns when to be called at the latest, or NEVER. */
static Micros commit(Daemon *daemon) {
    Micros due = commit_delay_end(&daemon->commit_delay, daemon_elapsed(daemon));
    if (due == NEVER)
        storage_commit(daemon);
    return due;
}

/* Returns when they are next due. */
static Micros do_chores(Loop *loop) {
    Daemon *daemon = &loop->daemon;
    overdrafts_wake(daemon->engine);
    reserve_run(&loop->reserve, daemon->engine);
    Micros trimming = trimmer_run(&loop->trimmer, daemon->engine);
    Micros reporting = supervisor_run(&loop->supervisor, daemon->engine);
    Micros accepting = loop->leader.is_active ? NEVER : listener_run(&loop->listener, daemon);
    return MIN(trimming, MIN(reporting, accepting));
}

static void yield(Loop *loop) {
    Daemon *daemon = &loop->daemon;
    Micros start = daemon_elapsed(daemon);
    sched_yield();
    daemon_advance(daemon);
    Micros end = daemon_elapsed(daemon);
    loop->yield_due = end + MAX(LONGEST_RUN, RUN_PER_YIELD * (end - start));
}

bool loop_run(Loop *loop) {
    Daemon *daemon = &loop->daemon;
    while (!loop->stopping) {
        run_round(loop);
        Micros renewal_due = loop->leader.is_active ? leader_run(&loop->leader, daemon) : NEVER;
        Micros commit_due = commit(daemon);
        if (daemon_elapsed(daemon) >= loop->yield_due)
            yield(loop);
        Micros chores_due = do_chores(loop);
        Micros due = MIN(chores_due, MIN(commit_due, renewal_due));
        bool may_sleep =
            !engine_has_work(daemon->engine) && alarms_set(&loop->alarms, daemon->engine, due);
        if (!dispatch(loop, may_sleep))
            return false;
    }
    return true;
}
