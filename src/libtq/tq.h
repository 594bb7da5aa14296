/* libtq: the client library of tqd, the timer daemon. libtq(3) has complete examples.
 *
 * Objects  A TqClient is one connection, a TqRequest is a request being put together, and a
 *          TqMessage is a reply, an event or a part of one. Operations and fields go by the names
 *          that they have in tqd-protocol(7).
 * Errors   A function that returns int gives zero or more on success, else a negative errno.
 *          -EREMOTEIO always means that the daemon refused a request, and -ECONNRESET that the
 *          connection is lost. The library never exits, prints or raises SIGPIPE.
 * Threads  Any thread may call any function on a client, except tq_close(). Callbacks run only
 *          inside tq_dispatch(), tq_drain() and tq_loop(), one at a time, in the order in which the
 *          daemon wrote. A callback may call everything but those three and tq_close().
 *          A request belongs to one thread at a time; a message never changes.
 * Time     Every int64_t time is in microseconds: a length, or an instant since the Unix epoch.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define TQ_MSEC INT64_C(1000)
#define TQ_SEC INT64_C(1000000)
#define TQ_FOREVER INT64_C(-1) /* as a timeout */

typedef struct TqClient TqClient;
typedef struct TqRequest TqRequest;
typedef struct TqMessage TqMessage;

/* A timer that has a callback. Never 0, and harmless once the timer is over. It is the library's
 * own number, not the protocol's "id". */
typedef uint64_t TqTimerId;

/* A message given to a callback lasts until the callback returns; see tq_message_copy(). */
typedef void (*TqCallback)(TqClient *client, const TqMessage *message, void *userdata);
typedef void (*TqTimerCallback)(TqClient *client, TqTimerId timer, const TqMessage *message,
                                void *userdata);

/* ---- The connection ---- */

/* $TQD_SOCKET if it is set and not empty, else /run/tqd.sock. */
const char *tq_default_socket(void);

/* Connects to the socket at `path`, or at tq_default_socket() for NULL. With no daemon there, it
 * fails with -ENOENT or -ECONNREFUSED. */
int tq_connect(const char *path, TqClient **client);

/* Writes what is still queued, closes the connection and frees the client, without running any
 * callback. No other thread may be using the client. NULL is allowed. */
void tq_close(TqClient *client);

/* Limits how long tq_call(), tq_flush(), tq_close(), a page of tq_list() or a send behind a full
 * socket waits for the daemon, before it fails with -ETIMEDOUT. The default is TQ_FOREVER. */
void tq_set_timeout(TqClient *client, int64_t timeout_us);

/* Sets the callback for every "expired" event that has none of its own: the deliveries of
 * subscribed queues, and the expiries of timers scheduled by tq_call() or tq_send(). It also gets
 * the "observed" events that an "observe" request asks for. */
void tq_on_event(TqClient *client, TqCallback callback, void *userdata);

/* Sets the callback for errors that have no other way to you: the refusal of a request sent without
 * a callback, the refusal of a tq_run*() timer (the only case in which `timer` is not 0), and,
 * once, the error "connection_lost". Without one, a refusal makes the loop return -EREMOTEIO. */
void tq_on_error(TqClient *client, TqTimerCallback callback, void *userdata);

/* The reply behind the loop's latest -EREMOTEIO, or NULL. It lasts until the loop runs again. */
const TqMessage *tq_get_refusal(TqClient *client);

/* ---- The loop ----
 *
 * Once the connection is lost, each unanswered request's callback gets the error "connection_lost",
 * all timers are over, and from then on the next three functions return -ECONNRESET. They return
 * -EBUSY while one of them is already running. */

/* Writes queued requests, waits up to `timeout_us` (0: not at all) for something to arrive, and
 * runs its callbacks. It may return sooner, as it does on a signal. Returns the messages handled.
 */
int tq_dispatch(TqClient *client, int64_t timeout_us);

/* Dispatches until at most `pending` requests await their replies or callbacks. With 0 it waits for
 * all. Calling it with a few hundred after each send keeps a pipeline full and memory flat. */
int tq_drain(TqClient *client, size_t pending);

/* Dispatches until tq_quit(), and then returns 0. */
int tq_loop(TqClient *client);

/* Ends tq_loop() after the current callback; if none is running, ends the next one at once.
 * Messages that have arrived stay for the next dispatch. Safe in a signal handler. */
void tq_quit(TqClient *client);

/* A descriptor for another loop: whenever it is readable (level-triggered), call
 * tq_dispatch(client, 0). There is nothing else to watch or to time. The client owns it. */
int tq_get_fd(TqClient *client);

/* ---- Timers with callbacks ----
 *
 * They end with the connection. The callback gets the "expired" event, and never runs for anything
 * else. `timer` may be NULL; otherwise it is set before the callback can run. On the wire these
 * timers have names that begin with "~tq:", so leave such names to the library. */

int tq_run_at(TqClient *client, int64_t instant_us, TqTimerCallback callback, void *userdata,
              TqTimerId *timer);
int tq_run_after(TqClient *client, int64_t delay_us, TqTimerCallback callback, void *userdata,
                 TqTimerId *timer);
int tq_run_every(TqClient *client, int64_t period_us, TqTimerCallback callback, void *userdata,
                 TqTimerId *timer);

/* The same for any "schedule" request, such as one with "cron", "count", "slack" or "data". One
 * with "name", "names" or "queue" is -EINVAL. */
int tq_run(TqClient *client, const TqRequest *schedule, TqTimerCallback callback, void *userdata,
           TqTimerId *timer);

/* Returns 1 if this ended the timer, and 0 if it was over. Either way its callback never starts
 * again, even if its event has arrived. If the callback is running on another thread, this waits
 * for it to return, so do not hold a lock that the callback takes. */
int tq_cancel(TqClient *client, TqTimerId timer);

/* ---- Requests ----
 *
 *     TqRequest *request = tq_request_new("schedule");
 *     tq_request_set_string(request, "queue", "mail");
 *     tq_request_set_micros(request, "after", 900 * TQ_SEC);    or _set_string(..., "15min")
 *     int result = tq_call(client, request, &reply);
 *
 * Setting a field again replaces it, and sending leaves the request as it was, so one request
 * serves any number of sends. A setter's failure also comes back from the send, as does a NULL
 * request (-ENOMEM), so one check is enough. Text that is not UTF-8 is -EILSEQ, and JSON that is
 * not valid is -EBADMSG. No value can reach outside its field. The daemon judges what the fields
 * mean. */

TqRequest *tq_request_new(const char *op);
void tq_request_free(TqRequest *request);

void tq_request_unset(TqRequest *request, const char *field);
int tq_request_set_bool(TqRequest *request, const char *field, bool value);
int tq_request_set_integer(TqRequest *request, const char *field, int64_t value);
/* A duration or an instant, written as exact seconds: for "after", "at", "every", "lease"... */
int tq_request_set_micros(TqRequest *request, const char *field, int64_t value_us);
/* NULL unsets the field. */
int tq_request_set_string(TqRequest *request, const char *field, const char *value);
/* For text that you cannot vouch for, such as a program's output: it may hold NULs, and bytes that
 * are not UTF-8 become U+FFFD. */
int tq_request_set_text(TqRequest *request, const char *field, const char *text, size_t length);
/* Any one JSON value, byte for byte; but space around it is dropped, and a line break between its
 * tokens becomes a space. */
int tq_request_set_json(TqRequest *request, const char *field, const char *json, size_t length);

/* Arrays, for explicit batches of up to 1,024: "names"; "ids" and "receipts"; "after" and "at". */
int tq_request_set_string_array(TqRequest *request, const char *field, const char *const *values,
                                size_t count);
int tq_request_set_integer_array(TqRequest *request, const char *field, const int64_t *values,
                                 size_t count);
int tq_request_set_micros_array(TqRequest *request, const char *field, const int64_t *values_us,
                                size_t count);
/* For "payloads": each is one JSON value, or NULL for none. */
int tq_request_set_json_array(TqRequest *request, const char *field, const char *const *values,
                              size_t count);
/* For the "then" of an "ack": copies the fields of these requests, all but their "op". */
int tq_request_set_request_array(TqRequest *request, const char *field,
                                 const TqRequest *const *values, size_t count);

/* Gives a "restore" request all the members of a JSON object, which is an entry of "list", in place
 * of the last entry's. A byte-order mark and a line ending are allowed. */
int tq_request_set_entry(TqRequest *request, const char *json, size_t length);

/* ---- Sending ----
 *
 * Requests are pipelined: they gather, and leave together when the loop runs, when enough have
 * gathered, or on tq_call() or tq_flush(). A send from another thread wakes the loop. A send waits
 * only if the daemon is far behind in reading, and never runs a callback. It fails with -ENOBUFS
 * while 256 MiB of messages wait for the loop. If a send fails, its callback never runs. */

/* Queues a request. The callback gets its reply, good or bad, exactly once.
 *
 * With a NULL callback only a refusal is reported (tq_on_error), and the library merges
 * neighbouring requests into batches, which are several times faster: those that differ only in
 * their "name", "id" or "receipt", their "data", and an "after" or "at" set by
 * tq_request_set_micros(). A request that might be refused for those fields travels alone, so it
 * cannot fail the others. */
int tq_send(TqClient *client, const TqRequest *request, TqCallback callback, void *userdata);

/* Queues one line as it is, with or without its newline; a newline inside is -EINVAL. Returns 1, or
 * 0 for a blank line, which has no reply. */
int tq_send_line(TqClient *client, const char *line, size_t length, TqCallback callback,
                 void *userdata);

/* Sends a request and waits for its reply, running no callback. Returns 0, or -EREMOTEIO if the
 * reply is an error: in both cases `*reply` is yours to free, and otherwise it is NULL. `reply` may
 * be NULL. */
int tq_call(TqClient *client, const TqRequest *request, TqMessage **reply);

/* Walks all pages of a "list" request, and calls `visit` on this thread for each entry. A result
 * other than 0 ends the walk and is returned. On -EREMOTEIO, `*refusal` is yours to free, and
 * otherwise it is NULL. `refusal` may be NULL. */
int tq_list(TqClient *client, const TqRequest *list,
            int (*visit)(const TqMessage *entry, void *userdata), void *userdata,
            TqMessage **refusal);

/* Waits until all that is queued has been written to the socket. */
int tq_flush(TqClient *client);

/* Closes the writing side after what is queued; later sends fail with -ESHUTDOWN. Replies and
 * events still come. When the daemon has answered everything and closes, the loop returns
 * -ESHUTDOWN. */
int tq_shutdown(TqClient *client);

/* Shorthands for tq_send() without a callback. `reason` and `result` may be NULL, and otherwise any
 * bytes of any length: the daemon keeps the start of a reason, and the end of a result. */
int tq_subscribe(TqClient *client, const char *queue, int64_t prefetch);
int tq_ack(TqClient *client, int64_t receipt);
int tq_ack_with_result(TqClient *client, int64_t receipt, const char *result);
int tq_retry(TqClient *client, int64_t receipt, const char *reason);
int tq_retry_with_result(TqClient *client, int64_t receipt, const char *reason, const char *result);
/* Gives up on this expiry, whatever attempts are left. */
int tq_fail(TqClient *client, int64_t receipt, const char *reason, const char *result);
/* Hands a delivery back with no attempt counted, to be offered again after this long. */
int tq_release(TqClient *client, int64_t receipt, int64_t after_us);
int tq_extend(TqClient *client, int64_t receipt);

/* On a new connection that has subscribed, asks for the delivery of `event` back, because its job
 * is still running. If the reply has "reclaimed":1, its "receipt" takes the place of the event's.
 */
int tq_reclaim(TqClient *client, const TqMessage *event, TqCallback callback, void *userdata);

/* ---- Messages ----
 *
 * A message is a JSON value. Each getter reads one `field` of an object, or the value itself if
 * `field` is NULL. A NULL message has no fields. What a getter returns lasts as long as the
 * outermost message. In what the daemon sends, "data" can be read as JSON or as a string, but has
 * no parts until it is copied or parsed. */

/* The code of an error reply, such as "bad_request", else NULL. Its "message" says more. */
const char *tq_message_get_error(const TqMessage *message);

/* True only if the field is `true`. */
bool tq_message_get_bool(const TqMessage *message, const char *field);
/* `fallback` if the field is absent or no integer of 64 bits. */
int64_t tq_message_get_integer(const TqMessage *message, const char *field, int64_t fallback);
/* The decoded text with a final NUL, or NULL if the field is absent or no string. A payload may
 * hold NULs of its own, hence `length`, which may be NULL. */
const char *tq_message_get_string(const TqMessage *message, const char *field, size_t *length);
/* The JSON text, byte for byte and without a final NUL, or NULL if the field is absent. */
const char *tq_message_get_json(const TqMessage *message, const char *field, size_t *length);
/* The field as a message of its own, or NULL if it is absent. */
const TqMessage *tq_message_get(const TqMessage *message, const char *field);

/* The items of an array or the members of an object, with NULL after the last:
 *
 *     for (const TqMessage *id = tq_message_first(reply, "ids"); id; id = tq_message_next(id))
 *         use(tq_message_get_integer(id, NULL, 0));
 */
const TqMessage *tq_message_first(const TqMessage *message, const char *field);
const TqMessage *tq_message_next(const TqMessage *item);
/* A member's name, else NULL. */
const char *tq_message_get_key(const TqMessage *item);

/* Reads any JSON value, such as a payload or an exported entry. -EBADMSG if it is not valid. */
int tq_message_parse(const char *json, size_t length, TqMessage **message);
/* A copy of a message or of a part that is yours to free; NULL if memory is short. */
TqMessage *tq_message_copy(const TqMessage *message);
void tq_message_free(TqMessage *message);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
