#include "daemon/leader.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/leader_control.h"
#include "daemon/listener.h"
#include "daemon/log.h"

#define CONTROL_SOCKET STDIN_FILENO
#define MESSAGES_PER_ROUND 16

/* Long enough for a worker to find the new leader, or for its host's agent to restart. */
#define RECLAIM_GRACE (3 * SECOND)

/* With its agent hung, the daemon would keep the lease and serve no other host. */
#define AGENT_PATIENCE (5 * SECOND)

/* Connections outlast a restart or a failover of the database, but don't wait for ever. */
#define DATABASE_PATIENCE (30 * SECOND)

/* Nothing that it leaves uncommitted was confirmed. */
static _Noreturn void abdicate(const char *cause) {
    log_message(LOG_ERR, "no longer leading: %s", cause);
    _exit(EXIT_FAILURE);
}

/* Clients */

static bool find_zone(Daemon *daemon, Span name, Credentials *credentials, Refusal *refusal) {
    credentials->zone = zones_find_or_keep(engine_zones(daemon->engine), name);
    if (!credentials->zone)
        return refuse_for_memory(refusal);
    return !zone_is_missing(credentials->zone) || span_equal(name, SPAN("UTC")) ||
           REFUSE(refusal, STORAGE_FAILED,
                  "the cluster's leader lacks your host's time zone, %s; update its tzdata",
                  zone_name(credentials->zone));
}

static bool admit(Daemon *daemon, int fd, Span identity, Refusal *refusal) {
    static OwnerAlias aliases[MOST_ALIASES];
    static gid_t groups[MOST_ALIASES];
    Reader in = reader_of(identity);
    Span zone = varint_take_span(&in);
    uint64_t group_count = varint_take(&in);
    size_t count = 0;
    for (; !reader_done(&in) && count < MOST_ALIASES; count++) {
        uint64_t local = varint_take(&in);
        aliases[count] =
            (OwnerAlias){local & 1, (uint32_t)(local >> 1), (uint32_t)varint_take(&in)};
        groups[count] = aliases[count].shared;
    }
    if (in.failed || group_count >= count)
        return REFUSE(refusal, FORBIDDEN, "the cluster's leader can't tell who you are");
    Credentials credentials = {.uid = aliases[0].shared,
                               .groups = groups + 1,
                               .group_count = (size_t)group_count,
                               .aliases = aliases,
                               .alias_count = count};
    return find_zone(daemon, zone, &credentials, refusal) &&
           listener_admit(daemon, fd, &credentials, refusal);
}

/* The control socket */

static void take_status(Leader *leader, Daemon *daemon, Span json) {
    Buffer *status = &leader->status;
    buffer_truncate(status, 0);
    buffer_append(status, json);
    daemon->protocol.cluster_status = buffer_span(status);
}

/* False if there is none. A descriptor is missing if this process had no room for it. */
static bool take_message(Leader *leader, Daemon *daemon) {
    static char bytes[1 + CONTROL_BODY_LIMIT];
    _Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int))];
    struct msghdr header = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                            .msg_iovlen = 1,
                            .msg_control = space,
                            .msg_controllen = sizeof space};
    ssize_t length = recvmsg(CONTROL_SOCKET, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (length == 0 || (length < 0 && errno == ECONNRESET))
        abdicate("tqd-cluster has gone");
    if (length < 0)
        return false;
    Span body = {bytes + 1, (size_t)length - 1};
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    if (*bytes == CONTROL_STATUS) {
        take_status(leader, daemon, body);
    } else if (rights) {
        int fd;
        Refusal refusal;
        memcpy(&fd, CMSG_DATA(rights), sizeof fd);
        if (!admit(daemon, fd, body, &refusal))
            listener_turn_away(fd, &refusal);
    }
    return true;
}

static void on_control(Daemon *daemon, Watch *watch, uint32_t events) {
    (void)events;
    Leader *leader = CONTAINER_OF(watch, Leader, control);
    leader->agent_heard_at = daemon_elapsed(daemon);
    for (int i = 0; i < MESSAGES_PER_ROUND && take_message(leader, daemon); i++)
        continue;
}

/* Commits */

static bool take_record(StoreHooks *hooks, const Change *change) {
    if (change->id & SUBMISSION_BIT)
        submissions_add(&CONTAINER_OF(hooks, Leader, hooks)->submissions, change);
    return change->id & SUBMISSION_BIT;
}

static Span begin_commit(StoreHooks *hooks, Daemon *daemon, Span changes) {
    Leader *leader = CONTAINER_OF(hooks, Leader, hooks);
    leader->commit_started = daemon_elapsed(daemon);
    if (!submissions_seal(&leader->submissions, &changes))
        abdicate("out of memory");
    return changes;
}

static void end_commit(StoreHooks *hooks, Daemon *daemon) {
    Leader *leader = CONTAINER_OF(hooks, Leader, hooks);
    leader->synced_at = daemon_elapsed(daemon);
    engine_offer_until(daemon->engine, leader->commit_started + LEASE_OFFER_WINDOW);
    leader->submissions.is_paused = false;
}

/* Lifetime */

bool leader_prepare(Leader *leader, Daemon *daemon, const char *program, EngineSetup *setup) {
    char message[1 + sizeof setup->jitter_key];
    if (recv(CONTROL_SOCKET, message, sizeof message, 0) != sizeof message ||
        *message != CONTROL_KEY)
        return LOG_FAILURE("--leader is only for tqd-cluster to use");
    memcpy(&setup->jitter_key, message + 1, sizeof setup->jitter_key);
    setup->boot = (Boot){0}; /* the store carries elapsed time from one leader to the next */
    setup->is_fenced = true;
    setup->reclaim_grace = RECLAIM_GRACE;
    leader->is_active = true;
    leader->hooks = (StoreHooks){program, take_record, begin_commit, end_commit};
    daemon->store_hooks = &leader->hooks;
    return true;
}

bool leader_start(Leader *leader, Daemon *daemon) {
    leader->control = (Watch){CONTROL_SOCKET, on_control};
    leader->synced_at = leader->agent_heard_at = daemon_elapsed(daemon);
    engine_want_commit(daemon->engine);
    return (watch_control(daemon, EPOLL_CTL_ADD, &leader->control, EPOLLIN) &&
            send(CONTROL_SOCKET, &(char){CONTROL_READY}, 1, MSG_NOSIGNAL) == 1) ||
           LOG_FAILURE("can't talk to tqd-cluster: %m");
}

Micros leader_run(Leader *leader, Daemon *daemon) {
    Micros now = daemon_elapsed(daemon);
    if (store_health(daemon->store) == STORE_FENCED)
        abdicate(store_trouble(daemon->store));
    if (now - leader->synced_at > DATABASE_PATIENCE)
        abdicate("the database takes no commits");
    if (now - leader->agent_heard_at > AGENT_PATIENCE)
        abdicate("tqd-cluster is silent");
    submissions_run(&leader->submissions, &daemon->protocol);
    if (now < leader->commit_started + LEASE_RENEWAL)
        return leader->commit_started + LEASE_RENEWAL;
    engine_want_commit(daemon->engine);
    return now + LEASE_RENEWAL;
}
