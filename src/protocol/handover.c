/*
 * In the notation of docs/store.md, a handover is
 *
 *     t "tqd handover", u version, the engine's snapshot, sessions, 8 bytes of checksum
 *
 * A session is its client's snapshot, u flags, t input, t output, and the progress of an unfinished
 * cancel or reschedule: u changed, u in flight, u position, u horizon.
 *
 * A daemon refuses any version but its own, and its clients then see their connections close.
 */
#include "protocol/handover.h"

#include <endian.h>

#include "engine/snapshot.h"
#include "record/record.h"

#define HANDOVER_MAGIC SPAN("tqd handover")
#define HANDOVER_VERSION 2

typedef enum SessionFlag {
    FLAG_SKIPPING = 1,
    FLAG_INPUT_ENDED = 2,
    FLAG_OUTPUT_CLOSED = 4,
} SessionFlag;

void handover_seal(Span body, char seal[HANDOVER_SEAL_SIZE]) {
    uint64_t checksum = htole64(siphash((SipKey){{0}}, body));
    memcpy(seal, &checksum, HANDOVER_SEAL_SIZE);
}

/* Writing */

/* Nothing waits for the disk any more. A report that is half done will start again. */
static void put_output(Buffer *out, const Session *session) {
    Span last_reply = session->reply_is_whole ? buffer_span(&session->reply) : SPAN("");
    buffer_put_number(out, outbox_length(&session->outbox) + last_reply.length);
    buffer_append(out, buffer_span(&session->outbox.ready));
    buffer_append(out, buffer_span(&session->outbox.held));
    buffer_append(out, last_reply);
}

static void put_session(Buffer *out, const Session *session) {
    const AmendmentProgress *progress = &session->progress.amendment;
    client_snapshot(session->client, out);
    buffer_put_number(out, (session->inbox.skipping ? FLAG_SKIPPING : 0) |
                               (session->inbox.ended ? FLAG_INPUT_ENDED : 0) |
                               (session->output_is_closed ? FLAG_OUTPUT_CLOSED : 0));
    buffer_put_text(out, buffer_span(&session->inbox.bytes));
    put_output(out, session);
    buffer_put_number(out, progress->changed);
    buffer_put_number(out, progress->in_flight);
    buffer_put_number(out, progress->position);
    buffer_put_number(out, progress->horizon);
}

bool handover_write(Protocol *protocol, Buffer *out) {
    buffer_put_text(out, HANDOVER_MAGIC);
    buffer_put_number(out, HANDOVER_VERSION);
    engine_snapshot(protocol->engine, out);
    LIST_FOR_EACH (link, &protocol->sessions)
        put_session(out, CONTAINER_OF(link, Session, link));
    char seal[HANDOVER_SEAL_SIZE];
    handover_seal(buffer_span(out), seal);
    buffer_append(out, (Span){seal, sizeof seal});
    return !out->failed;
}

/* Reading */

static bool take_session(Protocol *protocol, Reader *in, Problem *problem) {
    Client *client = client_resume_from(protocol->engine, in, problem);
    Session *session = client ? session_adopt(protocol, client) : NULL;
    if (!session)
        return client && problem_set(problem, "out of memory");
    uint64_t flags = varint_take(in);
    session->inbox.skipping = flags & FLAG_SKIPPING;
    session->inbox.ended = flags & FLAG_INPUT_ENDED;
    session->output_is_closed = flags & FLAG_OUTPUT_CLOSED;
    session->events_wait = true; /* so that its observers say what they have lost */
    buffer_append(&session->inbox.bytes, varint_take_span(in));
    buffer_append(&session->outbox.ready, varint_take_span(in));
    outbox_note_event(&session->outbox, 0);
    AmendmentProgress *progress = &session->progress.amendment;
    progress->changed = varint_take(in);
    progress->in_flight = varint_take(in);
    progress->position = varint_take(in);
    progress->horizon = varint_take(in);
    return (!session->inbox.bytes.failed && !session->outbox.ready.failed) ||
           problem_set(problem, "out of memory");
}

static bool take_header(Reader *in, Span body, Problem *problem) {
    if (!span_equal(varint_take_span(in), HANDOVER_MAGIC))
        return problem_set(problem, "it is malformed");
    uint64_t version = varint_take(in);
    if (version != HANDOVER_VERSION)
        return problem_set(problem, "it has version %llu, not %d", (unsigned long long)version,
                           HANDOVER_VERSION);
    char seal[HANDOVER_SEAL_SIZE];
    handover_seal(body, seal);
    return memcmp(seal, body.bytes + body.length, sizeof seal) == 0 ||
           problem_set(problem, "it is damaged or incomplete");
}

bool handover_read(Protocol *protocol, Span handover, Problem *problem) {
    Span body = {handover.bytes,
                 handover.length < HANDOVER_SEAL_SIZE ? 0 : handover.length - HANDOVER_SEAL_SIZE};
    Reader in = reader_of(body);
    if (!take_header(&in, body, problem) || !engine_resume(protocol->engine, &in, problem))
        return false;
    while (!reader_done(&in))
        if (!take_session(protocol, &in, problem))
            return false;
    return !in.failed || problem_set(problem, "it is malformed");
}
