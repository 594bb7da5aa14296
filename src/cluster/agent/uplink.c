#include "cluster/agent/uplink.h"

#include <errno.h>
#include <stdio.h>

#include "cluster/clock.h"

#define REDIAL_DELAY (100 * MILLISECOND)
#define CUT_OFF_AFTER (2 * SECOND)

static bool receive(Link *link, const Frame *frame) {
    Uplink *uplink = link->setup->owner;
    *uplink->failure.text = '\0';
    uplink->is_ready |= frame->kind == FRAME_READY;
    return frame->kind == FRAME_HELLO || frame->kind == FRAME_READY;
}

void uplink_init(Uplink *uplink, LinkSetup setup) {
    *uplink = (Uplink){.setup = setup};
    uplink->setup.receive = receive;
    uplink->setup.owner = uplink;
}

static void hang_up(Uplink *uplink) {
    link_free(uplink->link);
    uplink->link = NULL;
    uplink->is_ready = false;
}

void uplink_retarget(Uplink *uplink, const char *target, const char *successor) {
    Micros now = clock_now();
    if (uplink->is_ready && *successor && strcmp(successor, uplink->target.text) != 0) {
        link_send(uplink->link, FRAME_MOVED, span_of(successor));
        link_run(uplink->link, now);
    }
    hang_up(uplink);
    snprintf(uplink->target.text, sizeof uplink->target.text, "%s", target);
    uplink->dial_at = uplink->reached_at = now;
    *uplink->failure.text = '\0';
}

static void note_failure(Uplink *uplink, const char *cause, Micros now) {
    problem_set(&uplink->failure, "can't reach the leader at %s: %s", uplink->target.text, cause);
    hang_up(uplink);
    uplink->dial_at = now + REDIAL_DELAY;
}

static void dial(Uplink *uplink, Micros now) {
    Address address;
    Problem problem;
    if (!address_parse(uplink->target.text, &address, &problem))
        note_failure(uplink, problem.text, now);
    else if (!(uplink->link = link_dial(&uplink->setup, &address)))
        note_failure(uplink, strerror(errno), now);
}

void uplink_run(Uplink *uplink, Micros now) {
    if (!uplink->link && *uplink->target.text && uplink->dial_at <= now)
        dial(uplink, now);
    Link *link = uplink->link;
    if (!link)
        return;
    link_run(link, now);
    if (link->stage == LINK_GREETED)
        uplink->reached_at = link->heard_at;
    else if (link->stage == LINK_FAILED)
        note_failure(uplink, link->failure.text, now);
}

bool uplink_is_cut_off(const Uplink *uplink, Micros now) {
    return *uplink->failure.text && now - uplink->reached_at >= CUT_OFF_AFTER;
}
