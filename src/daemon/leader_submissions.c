#include "daemon/leader_submissions.h"

#include "engine/engine.h"

static void append_change(Buffer *out, const Change *change) {
    char *tail = buffer_tail(out, change_size_bound(change));
    if (tail)
        buffer_commit(out, change_put(tail, change));
}

void submissions_add(Submissions *submissions, const Change *change) {
    append_change(&submissions->waiting, change);
}

/* Returns the record's size, or 0 if there is none. */
static size_t peek(const Submissions *submissions, Change *first) {
    Span waiting = buffer_span(&submissions->waiting);
    Reader in = reader_of(waiting);
    return change_take(&in, first) ? (size_t)(in.at - waiting.bytes) : 0;
}

/* A tag or a message can't match, as the quotes in those are escaped. */
static bool is_refused_for_storage(Span reply) {
    Span code = SPAN("\"error\":\"storage_failed\"");
    return memmem(reply.bytes, reply.length, code.bytes, code.length) != NULL;
}

/* That the database fails for a moment is no fault of the request's, so it is tried again. */
static void take_reply(Session *session, Span reply) {
    Submissions *submissions = session->transport;
    bool is_done = span_starts_with(reply, SPAN("{\"ok\":true"));
    submissions->is_answered = true;
    submissions->is_paused = !is_done && is_refused_for_storage(reply);
    if (submissions->is_paused)
        return;
    Change first = {0};
    engine_want_commit(session->protocol->engine);
    buffer_consume(&submissions->waiting, peek(submissions, &first));
    append_change(&submissions->outcomes, &(Change){is_done ? CHANGE_DELETE : CHANGE_PROGRESS,
                                                    first.id,
                                                    {reply.bytes, reply.length - strlen("\n")},
                                                    SPAN("")});
}

void submissions_run(Submissions *submissions, Protocol *protocol) {
    Change first;
    if (submissions->session || submissions->is_paused || !peek(submissions, &first) ||
        first.kind != CHANGE_PUT)
        return;
    Reader in = reader_of(first.progress);
    Credentials credentials = {.uid = (uid_t)varint_take(&in),
                               .zone =
                                   zones_find_or_keep(engine_zones(protocol->engine), SPAN("UTC"))};
    Session *session = credentials.zone ? session_open(protocol, &credentials) : NULL;
    submissions->session = session;
    char *room = session ? session_input_room(session, first.definition.length + 1) : NULL;
    if (!room) {
        submissions_interrupt(submissions);
        return;
    }
    session->transport = submissions;
    session->take_reply = take_reply;
    *(char *)mempcpy(room, first.definition.bytes, first.definition.length) = '\n';
    session_received(session, first.definition.length + 1);
    session_wake(session);
}

void submissions_take_turn(Submissions *submissions) {
    Protocol *protocol = submissions->session->protocol;
    session_take_turn(submissions->session);
    if (!submissions->is_answered) {
        session_end_turn(submissions->session);
        return;
    }
    submissions_interrupt(submissions);
    submissions_run(submissions, protocol);
}

bool submissions_seal(Submissions *submissions, Span *changes) {
    bool is_intact = !submissions->waiting.failed && !submissions->outcomes.failed;
    buffer_free(&submissions->batch);
    if (!is_intact || buffer_length(&submissions->outcomes) == 0)
        return is_intact;
    buffer_append(&submissions->batch, *changes);
    buffer_append(&submissions->batch, buffer_span(&submissions->outcomes));
    buffer_free(&submissions->outcomes);
    buffer_shrink(&submissions->waiting);
    *changes = buffer_span(&submissions->batch);
    return !submissions->batch.failed;
}

void submissions_interrupt(Submissions *submissions) {
    if (submissions->session)
        session_close(submissions->session);
    submissions->session = NULL;
    submissions->is_answered = false;
}
