/*
 * One TLS connection between an agent and the leader's, with the streams that it carries.
 *
 * Nothing is parsed before the handshake is done. A link that fails only records why; its owner
 * notices after the loop's round, and frees it.
 */
#pragma once

#include "base/list.h"
#include "base/micros.h"
#include "cluster/address.h"
#include "cluster/link/streams.h"
#include "cluster/link/tls.h"

typedef struct Link Link;

/* What the links of one kind share. */
typedef struct LinkSetup {
    Loop *loop;
    SSL_CTX *tls;
    const AddressText *own_address;
    /* Gets FRAME_HELLO, READY, MOVED and OPEN. False if the frame breaks the rules. */
    bool (*receive)(Link *link, const Frame *frame);
    void *owner;
} LinkSetup;

typedef enum LinkStage {
    LINK_HANDSHAKING,
    LINK_SECURE,
    LINK_GREETED, /* the other end speaks this version */
    LINK_FAILED,
} LinkStage;

struct Link {
    Source socket;
    const LinkSetup *setup;
    SSL *ssl;
    LinkStage stage;
    Problem failure;
    AddressText peer; /* as it advertises itself */
    Buffer in;
    Buffer out;
    Streams streams;
    Micros heard_at;
    Micros pinged_at;
    bool watches_room;
    List in_list; /* the owner's */
};

/* NULL, with errno, on failure. */
Link *link_dial(const LinkSetup *setup, const Address *address);

/* Takes the descriptor. NULL on failure. */
Link *link_accept(const LinkSetup *setup, int fd);

void link_send(Link *link, FrameKind kind, Span body);

/* Call this after each round of the loop: it sends what has gathered, and notices silence. */
void link_run(Link *link, Micros now);

void link_fail(Link *link, const char *cause);

/* Closes its streams too. NULL is allowed. */
void link_free(Link *link);
