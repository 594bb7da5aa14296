#include "daemon/storage.h"

#include <poll.h>

#include "daemon/log.h"
#include "engine/snapshot.h"

/* How long an exit waits for the disk: one that is merely slow, and one that reports failure. */
#define PATIENCE (20 * SECOND)
#define PATIENCE_WHILE_FAILING (2 * SECOND)
#define PATIENCE_STEP_MS 100

static void note_health(Daemon *daemon) {
    StoreHealth health = store_health(daemon->store);
    const char *trouble = health == STORE_OK ? NULL : store_trouble(daemon->store);
    if (health == STORE_FENCED)
        return; /* a leader exits on this */
    if (health != daemon->store_health && trouble)
        log_message(LOG_ERR, "refusing durable timers for now: %s", trouble);
    else if (health != daemon->store_health)
        log_message(LOG_NOTICE, "the store takes durable timers again");
    daemon->store_health = health;
    engine_set_storage(daemon->engine,
                       (Storage){trouble, health == STORE_FAILING, store_room(daemon->store)});
}

static void on_store(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)watch, (void)events;
    if (store_poll(daemon->store)) {
        engine_synced(daemon->engine);
        if (daemon->store_hooks)
            daemon->store_hooks->end_commit(daemon->store_hooks, daemon);
        commit_delay_note_sync(&daemon->commit_delay, daemon_elapsed(daemon));
    }
    note_health(daemon);
}

static bool load(void *context, const Change *change, Problem *problem) {
    Daemon *daemon = context;
    StoreHooks *hooks = daemon->store_hooks;
    return (hooks && hooks->take_record(hooks, change)) ||
           engine_load(daemon->engine, change, problem);
}

bool storage_open(Daemon *daemon, const char *folder, Problem *problem) {
    daemon->store = daemon->store_hooks ? store_start(daemon->store_hooks->program, "PostgreSQL",
                                                      load, daemon, problem)
                                        : store_open(folder, load, daemon, problem);
    if (!daemon->store)
        return false;
    daemon->store_watch = (Watch){store_fd(daemon->store), on_store};
    note_health(daemon);
    return watch_control(daemon, EPOLL_CTL_ADD, &daemon->store_watch, EPOLLIN) ||
           problem_set(problem, "can't watch the store: %m");
}

void storage_commit(Daemon *daemon) {
    Commit commit = engine_seal(daemon->engine);
    if (commit.changes.length == 0)
        return;
    if (daemon->store_hooks)
        commit.changes =
            daemon->store_hooks->begin_commit(daemon->store_hooks, daemon, commit.changes);
    store_want_room(daemon->store, commit.wanted_room);
    store_submit(daemon->store, commit.changes);
    commit_delay_note_start(&daemon->commit_delay, daemon_elapsed(daemon));
}

bool storage_finish(Daemon *daemon) {
    engine_close(daemon->engine);
    for (Micros start = clocks_read().boot; !engine_is_stored(daemon->engine);) {
        if (clocks_read().boot - start >
            (daemon->store_health == STORE_FAILING ? PATIENCE_WHILE_FAILING : PATIENCE))
            return LOG_FAILURE("leaving without the last changes, none of which was confirmed: the "
                               "disk doesn't take them");
        storage_commit(daemon);
        if (poll(&(struct pollfd){.fd = daemon->store_watch.fd, .events = POLLIN}, 1,
                 PATIENCE_STEP_MS) > 0)
            on_store(daemon, NULL, 0);
    }
    return true;
}
