/*
 * Requests from SQL (see leader_control.h), carried out one at a time, each in a session that has
 * no socket. The outcome is committed in the same batch as the effect, so that a change of leader
 * neither loses nor repeats a request.
 */
#pragma once

#include "protocol/session.h"
#include "record/change.h"

/* All zeros is empty. */
typedef struct Submissions {
    Buffer waiting;  /* the store's records; the first is under way if there is a session */
    Buffer outcomes; /* for the open batch */
    Buffer batch;    /* the one being committed, if it has outcomes */
    Session *session;
    bool is_answered; /* the session is done */
    bool is_paused;   /* until the next commit is through */
} Submissions;

void submissions_add(Submissions *submissions, const Change *change);

/* Starts the next, if none is under way. */
void submissions_run(Submissions *submissions, Protocol *protocol);

/* For when the engine gives `session` a turn. */
void submissions_take_turn(Submissions *submissions);

/* Adds the outcomes to a batch that the engine has just sealed. False if a request or an outcome
 * has found no memory: the batch must then not be committed. */
bool submissions_seal(Submissions *submissions, Span *changes);

/* Drops the one under way, if any. It will be started anew, here or by the next leader. */
void submissions_interrupt(Submissions *submissions);
