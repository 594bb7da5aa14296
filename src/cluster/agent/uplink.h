/* This host's link to a leader elsewhere. It is dialled again for as long as it has a target. */
#pragma once

#include "cluster/link/link.h"

typedef struct Uplink {
    LinkSetup setup;
    AddressText target; /* empty if there is none */
    Link *link;
    bool is_ready; /* the leader takes clients */
    Micros dial_at;
    Micros reached_at; /* when the target last answered, or was chosen */
    Problem failure;   /* empty unless the last try failed */
} Uplink;

/* Fills in the setup's `receive` and `owner`. */
void uplink_init(Uplink *uplink, LinkSetup setup);

/* Closes the link with all its clients, and takes a new target, which may be empty. `successor`,
 * unless empty, is passed on to the old leader, which may not be able to ask the database. */
void uplink_retarget(Uplink *uplink, const char *target, const char *successor);

/* Call this after each round of the loop. */
void uplink_run(Uplink *uplink, Micros now);

/* It has failed for too long to be a hiccup. */
bool uplink_is_cut_off(const Uplink *uplink, Micros now);
