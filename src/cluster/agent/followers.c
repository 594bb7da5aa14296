#include "cluster/agent/followers.h"

#include <stdio.h>
#include <unistd.h>

#include "daemon/log.h"

/* A newcomer displaces the oldest, so idle connections cost little and can't keep a host out. */
#define MOST_STRANGERS 128

static Link *link_of(List *item) {
    return CONTAINER_OF(item, Link, in_list);
}

static void on_connection(Acceptor *acceptor, int fd) {
    Followers *followers = CONTAINER_OF(acceptor, Followers, acceptor);
    if (!followers->has_key) {
        close(fd);
        return;
    }
    Link *link = link_accept(&followers->setup, fd);
    if (!link)
        return;
    list_append(&followers->strangers, &link->in_list);
    if (++followers->stranger_count > MOST_STRANGERS) {
        link_free(link_of(followers->strangers.next));
        followers->stranger_count--;
    }
}

/* A host has one link, so its clients on an older one are gone, and their jobs can be reclaimed. */
static void welcome(Followers *followers, Link *link) {
    LIST_FOR_EACH (item, &followers->served)
        if (strcmp(link_of(item)->peer.text, link->peer.text) == 0)
            link_fail(link_of(item), "it has connected anew");
    list_append(&followers->waiting, &link->in_list);
    followers->stranger_count--;
}

static bool open_stream(Followers *followers, Link *link, const Frame *frame) {
    int ends[2] = {-1, -1};
    if (frame->body.length > CONTROL_BODY_LIMIT)
        return false;
    if (followers->daemon->is_ready &&
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0)
        local_daemon_send(followers->daemon, CONTROL_CLIENT, frame->body, ends[1]);
    return streams_accept(&link->streams, frame->number, ends[0]);
}

static bool receive(Link *link, const Frame *frame) {
    Followers *followers = link->setup->owner;
    switch (frame->kind) {
    case FRAME_HELLO:
        welcome(followers, link);
        return true;
    case FRAME_OPEN:
        return open_stream(followers, link, frame);
    case FRAME_MOVED:
        snprintf(followers->successor.text, sizeof followers->successor.text, "%.*s",
                 (int)frame->body.length, frame->body.bytes);
        return true;
    default:
        return false;
    }
}

bool followers_open(Followers *followers, LinkSetup setup, int listener, LocalDaemon *daemon) {
    *followers = (Followers){.setup = setup, .daemon = daemon};
    followers->setup.receive = receive;
    followers->setup.owner = followers;
    list_init(&followers->strangers);
    list_init(&followers->waiting);
    list_init(&followers->served);
    return acceptor_open(&followers->acceptor, setup.loop, listener, on_connection);
}

/* Returns how many have failed. Strangers are not logged, as anyone can be one. */
static size_t run_links(List *links, Micros now) {
    size_t failed = 0;
    for (List *item = links->next; item != links;) {
        Link *link = link_of(item);
        item = item->next;
        link_run(link, now);
        if (link->stage != LINK_FAILED)
            continue;
        if (*link->peer.text)
            log_message(LOG_INFO, "the host at %s has left: %s", link->peer.text,
                        link->failure.text);
        link_free(link);
        failed++;
    }
    return failed;
}

void followers_run(Followers *followers, Micros now) {
    while (followers->daemon->is_ready && !list_empty(&followers->waiting)) {
        link_send(link_of(followers->waiting.next), FRAME_READY, SPAN(""));
        list_append(&followers->served, followers->waiting.next);
    }
    followers->stranger_count -= run_links(&followers->strangers, now);
    run_links(&followers->waiting, now);
    run_links(&followers->served, now);
}

void followers_dismiss(Followers *followers) {
    while (!list_empty(&followers->served))
        link_free(link_of(followers->served.next));
}
