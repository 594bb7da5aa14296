#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sysexits.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-id128.h>

#include "daemon/connection.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/options.h"
#include "daemon/restart.h"
#include "daemon/storage.h"
#include "engine/snapshot.h"

/* Keeps the machine's id itself out of the offsets that clients can see. */
#define JITTER_APPLICATION_ID                                                                      \
    SD_ID128_MAKE(7d, 1c, 52, e0, 9b, 34, 4a, 6f, a1, 08, c5, 77, 2e, d9, 40, b3)

static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool start_engine(Loop *loop, const Options *options) {
    Daemon *daemon = &loop->daemon;
    EngineSetup setup = {.limits = options->limits, .time = clocks_read()};
    sd_id128_t boot;
    sd_id128_t machine = SD_ID128_NULL;
    if (sd_id128_get_boot(&boot) < 0)
        return LOG_FAILURE("can't read the boot id; is /proc mounted?");
    if (getrandom(&setup.secret, sizeof setup.secret, 0) != sizeof setup.secret)
        return LOG_FAILURE("can't get random bytes: %m");
    /* A container may have no machine id. Its jitter is then the same as its twins'. */
    sd_id128_get_machine_app_specific(JITTER_APPLICATION_ID, &machine);
    setup.boot = (Boot){{boot.qwords[0], boot.qwords[1]}, host_boot_shift()};
    setup.jitter_key = (SipKey){{machine.qwords[0], machine.qwords[1]}};
    if (options->cluster_program &&
        !leader_prepare(&loop->leader, daemon, options->cluster_program, &setup))
        return false;
    setup.zones = zones_new();
    if (setup.zones) {
        zones_preload(setup.zones);
        daemon->engine = engine_new(&setup);
    }
    return (daemon->engine && protocol_init(&daemon->protocol, daemon->engine)) ||
           LOG_FAILURE("out of memory");
}

/* Left waiting on systemd's socket, clients would have the daemon started again and again. */
static int give_up(int listener, const char *cause, int status) {
    Refusal refusal = {.code = STORAGE_FAILED};
    problem_set(&refusal.problem, "the daemon can't %s; its log says why", cause);
    if (listener >= 0)
        listener_turn_all_away(listener, &refusal);
    return status;
}

static int start(Loop *loop, const Options *options, Inheritance *inheritance) {
    Daemon *daemon = &loop->daemon;
    list_init(&daemon->unread);
    daemon->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (!loop_watch_signals(loop) || !alarms_open(&loop->alarms, daemon) ||
        !start_engine(loop, options) ||
        (!loop->leader.is_active &&
         !listener_open(&loop->listener, daemon, inheritance->listener, options->socket)))
        return give_up(inheritance->listener, "start", EXIT_FAILURE);
    Problem problem;
    if (!storage_open(daemon, options->state_dir, &problem)) {
        bool may_pass = errno == EINTR || loop->leader.is_active;
        log_message(LOG_ERR, "%s", problem.text);
        return may_pass ? EXIT_FAILURE
                        : give_up(loop->listener.watch.fd, "open its store", EX_CONFIG);
    }
    bool kept_connections = restart_resume(daemon, inheritance);
    daemon_advance(daemon);
    const Zone *missing = engine_start(daemon->engine, kept_connections);
    if (missing)
        log_message(LOG_ERR,
                    "stored timers use the time zone \"%s\", which can't be read; after their next "
                    "expiry they wait until you install tzdata and reload",
                    zone_name(missing));
    log_message(LOG_INFO, "version " PACKAGE_VERSION " is ready, with %zu timers",
                engine_totals(daemon->engine).timers);
    supervisor_report_ready(&loop->supervisor, daemon->engine);
    return !loop->leader.is_active || leader_start(&loop->leader, daemon) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE;
}

static void send_last_replies(Daemon *daemon) {
    LIST_FOR_EACH (link, &daemon->protocol.sessions) {
        Session *session = CONTAINER_OF(link, Session, link);
        session_release_replies(session);
        connection_flush(daemon, session->transport);
    }
}

/* Whether this is a stop or a restart can't be told: after a stop, systemd drops the handover. */
static void stop(Daemon *daemon, const Supervisor *supervisor) {
    sd_notify(0, "STOPPING=1");
    bool is_stored = storage_finish(daemon);
    send_last_replies(daemon);
    if (is_stored && supervisor->is_present)
        restart_hand_over(daemon);
    store_close(daemon->store);
}

/* The kernel frees a million timers faster. Only a leak checker needs it done one by one. */
static void free_for_leak_checker(Daemon *daemon) {
#ifdef __SANITIZE_ADDRESS__
    for (Session *session; (session = LIST_FIRST(&daemon->protocol.sessions, Session, link));)
        connection_close(daemon, session->transport);
    protocol_finish(&daemon->protocol);
    Zones *zones = engine_zones(daemon->engine);
    engine_free(daemon->engine);
    zones_free(zones);
#endif
    (void)daemon;
}

int main(int argc, char **argv) {
    static Loop loop;
    static Options options;
    static Inheritance inheritance;
    store_run_if_child(argc, argv);
    log_open();
    raise_descriptor_limit();
    restart_inherit(&inheritance);
    OptionsResult result = options_parse(&options, argc, argv);
    if (result != OPTIONS_RUN)
        return give_up(inheritance.listener, "run with its options",
                       result == OPTIONS_BAD ? EXIT_USAGE : EXIT_SUCCESS);
    trimmer_init(&loop.trimmer);
    reserve_init(&loop.reserve, &options.limits);
    if (options.cluster_program)
        unsetenv("NOTIFY_SOCKET"); /* it is the agent's */
    supervisor_init(&loop.supervisor);
    int status = start(&loop, &options, &inheritance);
    if (status == EXIT_SUCCESS && !loop_run(&loop))
        status = EXIT_FAILURE;
    listener_close(&loop.listener);
    if (status != EXIT_SUCCESS)
        return status;
    submissions_interrupt(&loop.leader.submissions);
    stop(&loop.daemon, &loop.supervisor);
    free_for_leak_checker(&loop.daemon);
    return EXIT_SUCCESS;
}
