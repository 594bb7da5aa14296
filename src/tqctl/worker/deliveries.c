#include "tqctl/worker/deliveries.h"

#include <stdlib.h>

#include "tqctl/output/clock.h"

#define EXTENSIONS_PER_LEASE 3
/* Only a job that has run this long is worth a request for its timer's next expiry. */
#define OVERRUN_LOOKUP_DELAY SECOND

#define DELIVERY_OF(item) CONTAINER_OF(item, Delivery, link)

/* Replies come in order and a delivery is freed only after a later ping's, or with its connection.
 * So it outlives every request that has it as the callback's argument. */
struct Delivery {
    List link; /* in `running`, `settled` or `confirming` */
    Deliveries *all;
    void *task;
    int64_t id;
    Micros due;
    int64_t receipt; /* 0 while this connection does not hold it */
    bool lost;
    Micros look_up_at, overruns_at;

    bool is_settled;
    Verdict verdict;
    char *reason, *result;
};

/* ---- Requests ---- */

static void send_request(Deliveries *all, TqRequest *request, TqCallback callback, void *argument) {
    all->broken |= tq_send(all->client, request, callback, argument) < 0;
    all->unconfirmed = true;
    tq_request_free(request);
}

static TqRequest *queue_request(const Deliveries *all, const char *op) {
    return request_for_queue(op, all->queue, all->arguments);
}

static TqRequest *receipt_request(const Delivery *delivery, const char *op) {
    TqRequest *request = must(tq_request_new(op));
    tq_request_set_integer(request, "receipt", delivery->receipt);
    return request;
}

void deliveries_subscribe(Deliveries *all, int64_t prefetch) {
    TqRequest *request = queue_request(all, "subscribe");
    tq_request_set_integer(request, "prefetch", prefetch);
    tq_request_set_micros(request, "lease", all->lease);
    send_request(all, request, NULL, NULL);
}

void deliveries_unsubscribe(Deliveries *all) {
    send_request(all, queue_request(all, "unsubscribe"), NULL, NULL);
}

/* ---- Settling ---- */

static void delivery_free(Delivery *delivery) {
    list_remove(&delivery->link);
    free(delivery->reason);
    free(delivery->result);
    free(delivery);
}

static void free_list(List *list) {
    for (List *link = list->next, *next; link != list; link = next) {
        next = link->next;
        delivery_free(DELIVERY_OF(link));
    }
}

static void send_verdict(const Delivery *delivery) {
    static const char *const ops[] = {
        [VERDICT_ACK] = "ack",         [VERDICT_RETRY] = "retry", [VERDICT_FAIL] = "fail",
        [VERDICT_RELEASE] = "release", [VERDICT_SKIP] = "ack",
    };
    TqRequest *request = receipt_request(delivery, ops[delivery->verdict]);
    if (delivery->verdict == VERDICT_SKIP)
        tq_request_set_bool(request, "skipped", true);
    if (delivery->reason && delivery->verdict != VERDICT_ACK)
        tq_request_set_text(request, "reason", delivery->reason, strlen(delivery->reason));
    if (delivery->result)
        tq_request_set_text(request, "result", delivery->result, strlen(delivery->result));
    send_request(delivery->all, request, NULL, NULL);
}

static char *copy_unless_empty(const char *text) {
    return text && *text ? must(strdup(text)) : NULL;
}

void deliveries_settle(Deliveries *all, Delivery *delivery, Verdict verdict, const char *reason,
                       const char *result) {
    all->running_count--;
    if (delivery->lost) {
        all->lost_count--;
        delivery_free(delivery);
        return;
    }
    delivery->is_settled = true;
    delivery->verdict = verdict;
    if (verdict != VERDICT_RELEASE) {
        delivery->reason = copy_unless_empty(reason);
        delivery->result = copy_unless_empty(result);
    }
    list_append(&all->settled, &delivery->link);
    if (delivery->receipt)
        send_verdict(delivery);
}

bool delivery_is_lost(const Delivery *delivery) {
    return delivery->lost;
}

static void on_pong(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Deliveries *all = context;
    all->pinging = false;
    if (tq_message_get_error(reply))
        all->broken = true;
    else
        free_list(&all->confirming);
}

/* Replies come in order, so the reply to a ping proves that every settlement before it is safe on
 * disk, and that no delivery is still on its way. */
void deliveries_confirm(Deliveries *all) {
    if (!all->unconfirmed || all->pinging || all->reclaiming > 0)
        return;
    send_request(all, must(tq_request_new("ping")), on_pong, all);
    list_splice_front(&all->confirming, &all->settled);
    all->unconfirmed = false;
    all->pinging = true;
}

/* ---- Those that are running ---- */

void deliveries_note_lapse(Deliveries *all) {
    if (!all->broken)
        notice("a lease lapsed while tqctl was stalled");
    all->broken = true;
}

bool deliveries_include(const Deliveries *all, int64_t id, Micros due) {
    LIST_FOR_EACH (link, &all->running) {
        const Delivery *delivery = DELIVERY_OF(link);
        if (delivery->id == id && delivery->due == due && !delivery->lost)
            return true;
    }
    return false;
}

static Micros next_extension(const Deliveries *all, Micros now) {
    return all->lease > 0 ? now + all->lease / EXTENSIONS_PER_LEASE : NEVER;
}

Delivery *deliveries_add(Deliveries *all, const TqMessage *event) {
    Micros now = clock_elapsed();
    Delivery *delivery = must(malloc(sizeof *delivery));
    *delivery = (Delivery){
        .all = all,
        .id = message_number(event, "id"),
        .due = message_number(event, "due_us"),
        .receipt = message_number(event, "receipt"),
        .look_up_at = now + OVERRUN_LOOKUP_DELAY,
        .overruns_at = NEVER,
    };
    list_init(&delivery->link);
    list_append(&all->running, &delivery->link);
    if (all->running_count++ == 0)
        all->extend_at = next_extension(all, now);
    return delivery;
}

void delivery_set_task(Delivery *delivery, void *task) {
    delivery->task = task;
}

static void on_extended(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    if (tq_message_get_integer(reply, "extended", 1) == 0)
        deliveries_note_lapse(context);
}

static void on_entry(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Delivery *delivery = context;
    Micros next = message_number(tq_message_first(reply, "timers"), "next_us");
    if (next)
        delivery->overruns_at = clock_elapsed() + (next - clock_wall());
}

static void look_up_next_expiry(Delivery *delivery) {
    TqRequest *request = queue_request(delivery->all, "list");
    tq_request_set_integer(request, "id", delivery->id);
    tq_request_set_bool(request, "data", false);
    send_request(delivery->all, request, on_entry, delivery);
    delivery->look_up_at = NEVER;
}

static Micros earlier(Micros a, Micros b) {
    return a < b ? a : b;
}

Micros deliveries_tend(Deliveries *all, Micros now) {
    bool extends = now >= all->extend_at;
    if (extends)
        all->extend_at = next_extension(all, now);
    Micros next = NEVER;
    LIST_FOR_EACH (link, &all->running) {
        Delivery *delivery = DELIVERY_OF(link);
        if (!delivery->receipt)
            continue;
        if (extends)
            send_request(all, receipt_request(delivery, "extend"), on_extended, all);
        if (now >= delivery->look_up_at)
            look_up_next_expiry(delivery);
        if (now >= delivery->overruns_at) {
            delivery->overruns_at = NEVER;
            all->on_overrun(delivery->task);
        }
        next = earlier(earlier(next, all->extend_at),
                       earlier(delivery->look_up_at, delivery->overruns_at));
    }
    return next;
}

/* ---- From one connection to the next ---- */

static void on_reclaimed(TqClient *client, const TqMessage *reply, void *context) {
    (void)client;
    Delivery *delivery = context;
    Deliveries *all = delivery->all;
    if (message_is_connection_lost(reply))
        return;
    all->reclaiming--;
    delivery->receipt = message_number(reply, "receipt");
    if (delivery->receipt && delivery->is_settled) {
        send_verdict(delivery);
    } else if (!delivery->receipt && !delivery->is_settled) {
        delivery->lost = true;
        all->lost_count++;
        all->on_lost(delivery->task);
    }
}

static void reclaim(Deliveries *all, List *deliveries) {
    LIST_FOR_EACH (link, deliveries) {
        Delivery *delivery = DELIVERY_OF(link);
        /* A verdict on an earlier attempt must not fall on the one that is running now. */
        if (delivery->lost ||
            (delivery->is_settled && deliveries_include(all, delivery->id, delivery->due)))
            continue;
        /* Only a subscriber may reclaim, but it must be offered nothing until it has. */
        if (all->reclaiming++ == 0)
            deliveries_subscribe(all, 0);
        TqRequest *request = queue_request(all, "reclaim");
        tq_request_set_integer(request, "id", delivery->id);
        tq_request_set_integer(request, "due_us", delivery->due);
        send_request(all, request, on_reclaimed, delivery);
    }
}

void deliveries_attach(Deliveries *all, TqClient *client) {
    all->client = client;
    reclaim(all, &all->running);
    reclaim(all, &all->settled);
}

static void forget_receipts(List *deliveries) {
    LIST_FOR_EACH (link, deliveries)
        DELIVERY_OF(link)->receipt = 0;
}

void deliveries_detach(Deliveries *all) {
    tq_close(all->client);
    all->client = NULL;
    list_splice_front(&all->settled, &all->confirming);
    forget_receipts(&all->running);
    forget_receipts(&all->settled);
    all->reclaiming = 0;
    all->broken = all->unconfirmed = all->pinging = false;
}

void deliveries_init(Deliveries *all) {
    list_init(&all->running);
    list_init(&all->settled);
    list_init(&all->confirming);
}

bool deliveries_finish(Deliveries *all) {
    deliveries_detach(all);
    bool all_confirmed = list_empty(&all->settled);
    free_list(&all->settled);
    return all_confirmed;
}
