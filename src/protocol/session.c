#include "protocol/session.h"

#define MOST_REPLY_BYTES ((size_t)32 << 20)

/* Beyond this, expiries wait as timers. */
#define MOST_EVENT_BYTES ((size_t)64 << 10)

/* Paid in advance: the kernel's socket, and a SHORT_MESSAGE each way, here and in the kernel. */
#define CONNECTION_COST ((size_t)5 << 10)

static Engine *engine_of(const Session *session) {
    return session->protocol->engine;
}

static bool is_overdrawn(const Session *session) {
    return client_is_overdrawn(session->client);
}

/* Of an unfinished line. With only a few connections, a user is served in full whatever it holds.
 */
static size_t longest_line(Session *session) {
    if (client_user_connections(session->client) <= ASSURED_CONNECTIONS || !is_overdrawn(session))
        return LONGEST_LINE;
    return overdraft_begin_line(&session->overdraft) ? DECODING_SLICE : SHORT_MESSAGE;
}

static bool holds_long_input(const Session *session) {
    return buffer_length(&session->inbox.bytes) > SHORT_MESSAGE;
}

static void set_charge(Session *session, size_t bytes) {
    budget_charge(session_budget(session), bytes - session->charged);
    session->charged = bytes;
}

static void update_charge(Session *session) {
    /* Decoding makes up to two more copies of a line. */
    size_t copies = session->progress.long_request ? 2 * session->inbox.bytes.capacity : 0;
    set_charge(session, CONNECTION_COST + copies);
}

bool session_wait_for_memory(Session *session) {
    client_wait_for_memory(session->client);
    session->is_paused = true;
    return false;
}

bool session_release_replies(Session *session) {
    Outbox *outbox = &session->outbox;
    bool had_memory = outbox_release(outbox, engine_synced_batch(engine_of(session)));
    client_hold_ids_from(session->client,
                         outbox->gate_count ? outbox->gates[0].first_id : TIMER_ID_LIMIT);
    return had_memory || session_wait_for_memory(session);
}

/* Events */

static bool has_room_for_events(const Session *session) {
    size_t waiting = session->outbox.event_bytes;
    return !session->output_is_closed && !list_linked(&session->overdraft.in_line) &&
           (waiting == 0 || (waiting < MOST_EVENT_BYTES && !is_overdrawn(session)));
}

static bool may_send(Session *session, size_t data_length) {
    return data_length <= SHORT_MESSAGE || !is_overdrawn(session) ||
           overdraft_begin_event(&session->overdraft);
}

static bool reserve_event(Outlet *outlet, size_t data_length) {
    Session *session = session_of(outlet);
    /* The reply with the timer's id may have become free to go since this session's last turn. */
    bool is_ready = has_room_for_events(session) && !session->reply_is_whole &&
                    session_release_replies(session) && may_send(session, data_length) &&
                    (buffer_reserve(&session->outbox.ready, MESSAGE_OVERHEAD + data_length) ||
                     session_wait_for_memory(session));
    session->events_wait |= !is_ready;
    return is_ready;
}

static void post_event(Session *session, const Event *event,
                       void (*write)(Buffer *, const Event *, const Client *)) {
    size_t before = buffer_length(&session->outbox.ready);
    write(&session->outbox.ready, event, session->client);
    outbox_note_event(&session->outbox, before);
    /* A queue sends outside the session's own turn, and someone must pass the bytes on. */
    if (event->queue.name.length)
        session_wake(session);
}

static void send_expired(Outlet *outlet, const Event *event) {
    post_event(session_of(outlet), event, output_expired);
}

static void send_observed(Outlet *outlet, const Event *event) {
    post_event(session_of(outlet), event, output_observed);
}

/* Lifetime */

bool protocol_init(Protocol *protocol, Engine *engine) {
    protocol->engine = engine;
    list_init(&protocol->sessions);
    protocol->lookahead.count = protocol->lookahead.next = 0;
    protocol->cluster_status = SPAN("");
    return decoder_init(&protocol->lookahead.decoder) && decoder_init(&protocol->lookahead.nested);
}

void protocol_finish(Protocol *protocol) {
    for (List *link = protocol->sessions.next; link != &protocol->sessions;) {
        Session *session = CONTAINER_OF(link, Session, link);
        link = link->next;
        session_close(session);
    }
    decoder_finish(&protocol->lookahead.decoder);
    decoder_finish(&protocol->lookahead.nested);
}

Session *session_open(Protocol *protocol, const Credentials *credentials) {
    Client *client = client_new(protocol->engine, credentials);
    return client ? session_adopt(protocol, client) : NULL;
}

Session *session_adopt(Protocol *protocol, Client *client) {
    Budget *budget = client_budget(client);
    Session *session = budget_alloc(budget, sizeof *session);
    if (!session) {
        client_close(client);
        return NULL;
    }
    *session = (Session){.outlet = {reserve_event, send_expired, send_observed},
                         .protocol = protocol,
                         .client = client,
                         .inbox.bytes = budget_buffer(budget),
                         .reply = budget_buffer(budget)};
    outbox_init(&session->outbox, budget);
    overdraft_init(&session->overdraft, client);
    client_attach(client, &session->outlet);
    list_init(&session->link);
    list_append(&protocol->sessions, &session->link);
    update_charge(session);
    return session;
}

void session_close(Session *session) {
    Budget *budget = session_budget(session);
    set_charge(session, 0);
    overdraft_finish(&session->overdraft);
    client_close(session->client);
    list_remove(&session->link);
    ops_reset(&session->progress);
    buffer_free(&session->inbox.bytes);
    buffer_free(&session->reply);
    outbox_free(&session->outbox);
    budget_free(budget, session, sizeof *session);
}

/* Requests */

static Line first_line(Session *session) {
    return inbox_peek(&session->inbox,
                      holds_long_input(session) ? longest_line(session) : SHORT_MESSAGE);
}

static bool has_room_for_replies(const Session *session) {
    size_t waiting = outbox_length(&session->outbox);
    return waiting == 0 || (waiting < MOST_REPLY_BYTES && !is_overdrawn(session));
}

bool session_wants_input(Session *session) {
    return !session->inbox.ended && has_room_for_replies(session) &&
           first_line(session).kind == NO_LINE;
}

size_t session_read_size(Session *session) {
    size_t longest = longest_line(session);
    return longest < DECODING_SLICE ? longest : DECODING_SLICE;
}

char *session_input_room(Session *session, size_t length) {
    Buffer *bytes = &session->inbox.bytes;
    return buffer_reserve(bytes, length) || session_wait_for_memory(session)
               ? buffer_tail(bytes, length)
               : NULL;
}

void session_received(Session *session, size_t length) {
    session->inbox.bytes.end += length;
}

void session_end_input(Session *session) {
    session->inbox.ended = true;
}

void session_close_output(Session *session) {
    session->output_is_closed = true;
    outbox_free(&session->outbox);
}

static bool post_reply(Session *session, TimerId first_id) {
    Gate gate = {.batch = client_awaited_batch(session->client), .first_id = first_id};
    if (session->take_reply)
        session->take_reply(session, buffer_span(&session->reply));
    session->reply_is_whole =
        !session->output_is_closed && !session->take_reply &&
        !outbox_add_reply(&session->outbox, buffer_span(&session->reply), gate);
    if (session->reply_is_whole)
        return session_wait_for_memory(session);
    buffer_truncate(&session->reply, 0);
    return true;
}

/* False if the line has to wait. */
static bool answer(Session *session, Line line, Work *work) {
    Protocol *protocol = session->protocol;
    Call call = {protocol->engine,     session->client,         NULL,
                 &session->progress,   &session->reply,         work,
                 &protocol->lookahead, protocol->cluster_status};
    TimerId first_id = client_next_id(session->client);
    if (!buffer_reserve(&session->reply, ops_reply_room(line.text)))
        return session_wait_for_memory(session);
    if (line.kind == LONG_LINE) {
        ops_refuse_long_line(&call, line.text);
    } else if (!ops_answer(&call, &line)) {
        session->is_paused = true;
        return false;
    }
    inbox_drop(&session->inbox, line);
    session->answered_bytes += line.size;
    return post_reply(session, first_id);
}

/* Lines that the lookahead has decoded but not handed out would have to be decoded again in the
 * next turn. So while it has some, the turn may use a quarter more work. */
static void answer_lines(Session *session) {
    Lookahead *lookahead = &session->protocol->lookahead;
    for (Work work = TURN_WORK; work > (lookahead_is_empty(lookahead) ? 0 : -TURN_WORK / 4);
         work--) {
        Line line = first_line(session);
        if (line.kind == NO_LINE || !has_room_for_replies(session))
            break;
        if (line.text.length == 0)
            inbox_drop(&session->inbox, line);
        else if (!answer(session, line, &work))
            break;
    }
    lookahead_clear(lookahead);
}

/* Turns */

void session_take_turn(Session *session) {
    session->is_paused = false;
    if (session_release_replies(session) && (!session->reply_is_whole || post_reply(session, 0)))
        answer_lines(session);
    if (inbox_is_drained(&session->inbox))
        client_depart(session->client, session->output_is_closed ? GONE : DONE_SENDING);
    session_release_replies(session);
    if (session->events_wait && has_room_for_events(session)) {
        session->events_wait = false;
        client_resume(session->client);
    }
    client_take_turn(session->client);
}

bool session_output_can_wait(Session *session) {
    return session->answered_bytes < buffer_length(&session->inbox.bytes) && !session->is_paused &&
           !session->outbox.event_bytes && !session->outbox.gate_count &&
           has_room_for_replies(session) && first_line(session).kind == WHOLE_LINE;
}

void session_sent(Session *session, size_t length) {
    session->answered_bytes = 0;
    outbox_consume(&session->outbox, length);
}

static bool is_over(const Session *session) {
    bool has_more_to_send = outbox_length(&session->outbox) || session->reply_is_whole ||
                            !client_is_empty(session->client);
    return inbox_is_drained(&session->inbox) && (session->output_is_closed || !has_more_to_send);
}

static bool can_go_on(Session *session) {
    return (session->events_wait && has_room_for_events(session)) ||
           (!session->is_paused && has_room_for_replies(session) &&
            first_line(session).kind != NO_LINE);
}

static void shrink_buffers(Session *session) {
    if (!session->progress.long_request)
        budget_buffer_put_aside(&session->inbox.bytes);
    budget_buffer_put_aside(&session->reply);
    budget_buffer_put_aside(&session->outbox.ready);
    budget_buffer_put_aside(&session->outbox.held);
}

bool session_end_turn(Session *session) {
    if (!session->outbox.event_bytes)
        overdraft_end_event(&session->overdraft);
    if (!holds_long_input(session))
        overdraft_end_line(&session->overdraft);
    if (is_over(session))
        return false;
    if (session->outbox.gate_count)
        client_wake_on_sync(session->client);
    if (can_go_on(session))
        session_wake(session);
    /* A session that will be back at once keeps its buffers. */
    if (!session_is_in_line(session) || is_overdrawn(session))
        shrink_buffers(session);
    update_charge(session);
    return true;
}
