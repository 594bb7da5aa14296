#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "cluster/agent/agent.h"
#include "cluster/agent/host_zone.h"
#include "cluster/postgres/store_child.h"
#include "cluster/settings.h"
#include "daemon/log.h"
#include "daemon/socket_file.h"

#define DEFAULT_SOCKET "/run/tqd-cluster.sock"

/* The monitor inherits the mask, so it outlives a Ctrl-C and can still free the lease. */
static int watch_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static bool read_address(const char *setting, const char *text, Address *address) {
    Problem problem;
    return address_parse(text, address, &problem) ||
           LOG_FAILURE("can't read the address to %s: %s", setting, problem.text);
}

static int listen_at(const Address *address) {
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (fd < 0 || (bind(fd, &address->any, sizeof *address) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

static int listen_for_peers(const char *text) {
    Address address;
    if (!read_address("listen on", text ? text : "[::]", &address))
        return -1;
    int fd = listen_at(&address);
    if (fd < 0 && errno == EAFNOSUPPORT && !text && read_address("listen on", "0.0.0.0", &address))
        fd = listen_at(&address);
    if (fd < 0)
        log_message(LOG_ERR, "can't listen on %s: %m; choose another address with --listen",
                    address_text(&address).text);
    return fd;
}

/* systemd passes both sockets, in the order of the unit. */
static bool listen_for_clients(AgentSockets *sockets, SocketFile files[2], const char *path) {
    static char status_path[2 * sizeof(struct sockaddr_un)];
    if (sd_listen_fds(true) == 2) {
        sockets->clients = SD_LISTEN_FDS_START;
        sockets->status = SD_LISTEN_FDS_START + 1;
        return true;
    }
    snprintf(status_path, sizeof status_path, "%s.status", path);
    return (sockets->status = socket_file_listen(&files[1], status_path)) >= 0 &&
           (sockets->clients = socket_file_listen(&files[0], path)) >= 0;
}

static bool check_settings(Agent *agent, Settings *settings) {
    Problem problem;
    return (database_check_url(settings->of[SETTING_DATABASE], &problem) &&
            host_zone_name(agent->lobby.zone, sizeof agent->lobby.zone, &problem) &&
            local_daemon_init(&agent->daemon, &agent->loop, settings->daemon_options, &problem)) ||
           LOG_FAILURE("%s", problem.text);
}

static bool start(Agent *agent, const Settings *settings, SocketFile files[2]) {
    const char *url = settings->of[SETTING_DATABASE];
    const char *path = settings->of[SETTING_SOCKET];
    const char *advertised = settings->of[SETTING_ADVERTISE];
    AgentSockets sockets = {.signals = watch_signals()};
    if ((sockets.peers = listen_for_peers(settings->of[SETTING_LISTEN])) < 0 ||
        !listen_for_clients(&sockets, files, path ? path : DEFAULT_SOCKET))
        return false;
    Address address = address_of_socket(sockets.peers);
    if (advertised && !read_address("advertise", advertised, &address))
        return false;
    sockets.monitor = monitor_start(url, &address);
    return (setenv(DATABASE_VARIABLE, url, true) == 0 && loop_open(&agent->loop) &&
            agent_open(agent, sockets)) ||
           LOG_FAILURE("can't start: %m");
}

int main(int argc, char **argv) {
    static Agent agent;
    static Settings settings;
    store_child_run_if_asked(argc, argv);
    settings_read(&settings, argc, argv);
    log_open();
    if (!check_settings(&agent, &settings))
        return EXIT_USAGE;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    SocketFile files[2] = {0};
    int status = EXIT_FAILURE;
    if (start(&agent, &settings, files)) {
        sd_notify(0, "READY=1");
        status = agent_run(&agent);
    }
    socket_file_remove(&files[0]);
    socket_file_remove(&files[1]);
    return status;
}
