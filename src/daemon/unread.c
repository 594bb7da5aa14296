#include "daemon/unread.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "protocol/session.h"

/* Of the memory limit, for one user and for all. Nobody is held back below the assured amount. */
#define USER_DIVISOR 16
#define TOTAL_DIVISOR 8
#define ASSURED_BYTES ((size_t)512 << 10)

/* The kernel adds its own headers to a send, and rounds the rest up to a power of two. */
#define SEND_OVERHEAD 1280

/* Less than any packet: while the kernel reports a socket's last one as read, it still counts 1. */
#define NEXT_TO_NOTHING 64

#define MOST_LEFT_BEHIND 4096
#define OTHERS_MEASURED 2

static void set_bytes(Unread *unread, size_t bytes) {
    for (Budget *budget = unread->budget; budget; budget = budget->parent)
        budget->in_kernel += bytes - unread->bytes;
    unread->bytes = bytes;
    if (bytes == 0)
        list_remove(&unread->link);
}

static void measure(Unread *unread) {
    int bytes = 0;
    if (unread->bytes)
        ioctl(unread->fd, SIOCOUTQ, &bytes);
    set_bytes(unread, bytes > NEXT_TO_NOTHING ? (size_t)bytes : 0);
}

void unread_init(Unread *unread, Budget *budget, int fd) {
    *unread = (Unread){.budget = budget, .fd = fd};
    list_init(&unread->link);
}

void unread_finish(Unread *unread) {
    set_bytes(unread, 0);
}

static bool has_too_much(const Budget *budget, const Engine *engine) {
    const Limits *limits = engine_limits(engine);
    return budget->in_kernel > ASSURED_BYTES &&
           (budget->in_kernel > MIN(limits->user_memory, limits->total_memory) / USER_DIVISOR ||
            engine_memory(engine)->in_kernel > limits->total_memory / TOTAL_DIVISOR);
}

size_t unread_allow(Unread *unread, List *all, const Engine *engine, size_t wanted) {
    if (!has_too_much(unread->budget, engine))
        return wanted;
    for (int i = 0; i < OTHERS_MEASURED && !list_empty(all); i++) {
        Unread *other = CONTAINER_OF(all->next, Unread, link);
        list_append(all, &other->link);
        measure(other);
    }
    measure(unread);
    if (!has_too_much(unread->budget, engine))
        return wanted;
    return unread->bytes ? 0 : MIN(wanted, SHORT_MESSAGE);
}

void unread_note_sent(Unread *unread, List *all, size_t length) {
    if (!list_linked(&unread->link))
        list_append(all, &unread->link);
    set_bytes(unread, unread->bytes + 2 * length + SEND_OVERHEAD);
}

bool unread_is_large(Unread *unread) {
    if (unread->bytes > MOST_LEFT_BEHIND)
        measure(unread);
    return unread->bytes > MOST_LEFT_BEHIND;
}
