/* What a queue's subscribers ask for. */
#pragma once

#include "engine/subscription.h"

typedef enum SettlementKind {
    ACK,
    RETRY,
    EXTEND,
} SettlementKind;

typedef struct Settlement {
    SettlementKind kind;
    size_t count;
    const uint64_t *receipts;
    Micros wait; /* of a retry; NEVER for the usual back-off */
    Span reason;
} Settlement;

bool engine_subscribe(Client *client, QueueAddress address, uint64_t prefetch, Micros lease,
                      Refusal *refusal);
void engine_unsubscribe(Client *client, QueueAddress address);

/* Never REFUSED: when memory is short, it waits. */
Outcome engine_settle(Client *client, const Settlement *settlement, uint64_t *settled);
