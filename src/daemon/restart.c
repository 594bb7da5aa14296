#include "daemon/restart.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/connection.h"
#include "daemon/log.h"

#define STATE_NAME "state"
#define CARRIER_NAME "connections"

/* The kernel's SCM_MAX_FD. */
#define PARCEL_FDS 253

/* A message in the carrier: the state's seal, with descriptors attached. */
typedef struct Parcel {
    struct msghdr message;
    struct iovec seal;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(PARCEL_FDS * sizeof(int))];
} Parcel;

static void parcel_init(Parcel *parcel, const char *seal) {
    *parcel = (Parcel){.seal = {(void *)seal, HANDOVER_SEAL_SIZE}};
    parcel->message = (struct msghdr){
        .msg_iov = &parcel->seal,
        .msg_iovlen = 1,
        .msg_control = parcel->control,
        .msg_controllen = sizeof parcel->control,
    };
}

static const char *seal_of(Span handover) {
    return handover.bytes + handover.length - HANDOVER_SEAL_SIZE;
}

/* Handing over */

static bool send_parcel(int carrier, const char *seal, const int *fds, size_t count) {
    Parcel parcel;
    parcel_init(&parcel, seal);
    struct cmsghdr *header = (struct cmsghdr *)(void *)parcel.control;
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), fds, count * sizeof(int));
    parcel.message.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0;
    return sendmsg(carrier, &parcel.message, MSG_NOSIGNAL) == HANDOVER_SEAL_SIZE;
}

static bool send_connections(Daemon *daemon, int carrier, const char *seal) {
    int fds[PARCEL_FDS];
    size_t count = 0;
    setsockopt(carrier, SOL_SOCKET, SO_SNDBUF, &(int){INT32_MAX / 2}, sizeof(int));
    LIST_FOR_EACH (link, &daemon->protocol.sessions) {
        const Connection *connection = CONTAINER_OF(link, Session, link)->transport;
        fds[count++] = connection->watch.fd;
        if (count == PARCEL_FDS && !send_parcel(carrier, seal, fds, count))
            return false;
        count %= PARCEL_FDS;
    }
    return send_parcel(carrier, seal, fds, count);
}

static bool write_all(int fd, Span bytes) {
    for (ssize_t count = 0; bytes.length;
         bytes = (Span){bytes.bytes + count, bytes.length - (size_t)count})
        if ((count = write(fd, bytes.bytes, bytes.length)) <= 0)
            return false;
    return true;
}

static bool deposit(const char *message, int fd) {
    int result = sd_pid_notify_with_fds(0, 0, message, &fd, 1);
    errno = -result;
    return result > 0;
}

void restart_hand_over(Daemon *daemon) {
    Buffer handover = {0};
    int state = memfd_create("tqd-handover", MFD_CLOEXEC);
    int carrier[2] = {-1, -1};
    bool is_done =
        handover_write(&daemon->protocol, &handover) && write_all(state, buffer_span(&handover)) &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, carrier) == 0 &&
        send_connections(daemon, carrier[0], seal_of(buffer_span(&handover))) &&
        deposit("FDSTORE=1\nFDPOLL=0\nFDNAME=" STATE_NAME, state) &&
        deposit("FDSTORE=1\nFDPOLL=0\nFDNAME=" CARRIER_NAME, carrier[1]);
    if (!is_done)
        log_message(LOG_ERR, "can't hand the connections over, so they will be closed: %m");
    buffer_free(&handover);
    close(state);
    close(carrier[0]);
    close(carrier[1]);
}

/* Inheriting */

static size_t connection_count(const Inheritance *inheritance) {
    return buffer_length(&inheritance->connections) / sizeof(int);
}

static int *connection_fds(const Inheritance *inheritance) {
    return (int *)(void *)inheritance->connections.memory;
}

static bool receive_parcel(Inheritance *inheritance) {
    Parcel parcel;
    parcel_init(&parcel, inheritance->seal);
    if (!buffer_reserve(&inheritance->connections, PARCEL_FDS * sizeof(int)) ||
        recvmsg(inheritance->carrier, &parcel.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) !=
            HANDOVER_SEAL_SIZE)
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        buffer_append(&inheritance->connections,
                      (Span){(const char *)CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0)});
    return true;
}

static void take_passed(Inheritance *inheritance, int fd, const char *name) {
    int *place = NULL;
    if (sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) > 0)
        place = &inheritance->listener;
    else if (strcmp(name, STATE_NAME) == 0)
        place = &inheritance->state;
    else if (strcmp(name, CARRIER_NAME) == 0)
        place = &inheritance->carrier;
    if (place != &inheritance->listener)
        sd_notifyf(0, "FDSTOREREMOVE=1\nFDNAME=%s", name);
    if (place && *place < 0)
        *place = fd;
    else
        close(fd);
}

void restart_inherit(Inheritance *inheritance) {
    *inheritance = (Inheritance){.listener = -1, .state = -1, .carrier = -1};
    char **names = NULL;
    int count = sd_listen_fds_with_names(1, &names);
    for (int i = 0; i < count; i++) {
        take_passed(inheritance, SD_LISTEN_FDS_START + i, names[i]);
        free(names[i]);
    }
    free(names);
    if (inheritance->carrier < 0)
        return;
    while (receive_parcel(inheritance))
        inheritance->has_seal = true;
    close(inheritance->carrier);
}

static bool read_state(Daemon *daemon, const Inheritance *inheritance, Problem *problem) {
    struct stat status;
    if (!inheritance->has_seal || fstat(inheritance->state, &status) < 0 ||
        status.st_size < HANDOVER_SEAL_SIZE)
        return problem_set(problem, "it is incomplete");
    Span handover = {mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE,
                          inheritance->state, 0),
                     (size_t)status.st_size};
    if (handover.bytes == MAP_FAILED)
        return problem_set(problem, "it can't be read: %m");
    bool belongs = memcmp(seal_of(handover), inheritance->seal, HANDOVER_SEAL_SIZE) == 0;
    bool is_read = belongs ? handover_read(&daemon->protocol, handover, problem)
                           : problem_set(problem, "it is damaged or incomplete");
    munmap((void *)handover.bytes, handover.length);
    return is_read && (engine_totals(daemon->engine).connections == connection_count(inheritance) ||
                       problem_set(problem, "connections are missing"));
}

/* Pairs sessions with descriptors if that is safe, and closes whatever is left without a partner.
 */
static void attach_all(Daemon *daemon, const Inheritance *inheritance, bool is_safe) {
    List *sessions = &daemon->protocol.sessions;
    size_t used = 0;
    for (List *link = sessions->next; link != sessions;) {
        Session *session = CONTAINER_OF(link, Session, link);
        link = link->next;
        int fd = is_safe ? connection_fds(inheritance)[used++] : -1;
        if (is_safe && connection_attach(daemon, session, fd))
            continue;
        session_close(session);
        if (is_safe)
            close(fd);
    }
    while (used < connection_count(inheritance))
        close(connection_fds(inheritance)[used++]);
}

bool restart_resume(Daemon *daemon, Inheritance *inheritance) {
    if (inheritance->state < 0 && inheritance->carrier < 0)
        return false;
    Problem problem;
    bool is_whole = read_state(daemon, inheritance, &problem);
    if (is_whole)
        log_message(LOG_INFO, "took over %zu connections", connection_count(inheritance));
    else
        log_message(LOG_ERR,
                    "closing the last daemon's connections, as its handover can't be used: %s",
                    problem.text);
    attach_all(daemon, inheritance, is_whole);
    buffer_free(&inheritance->connections);
    close(inheritance->state);
    return is_whole;
}
