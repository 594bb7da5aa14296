/*
 * In the notation of docs/store.md, a handover is
 *
 *     t "tqd handover", u version, u next id, items, 8 bytes of checksum
 *
 * and each item is its kind, followed by:
 *
 *     timer         u durable, a put record; without a queue it is the last session's
 *     session       u key, u uid, t groups, u flags, t input, t output, and the progress of an
 *                   unfinished cancel or reschedule: u changed, u in flight, u position, u horizon
 *     subscription  t queue, u owner, u is group, u prefetch, u lease; the last session's
 *     held          u receipt, u cancelled, and then as a timer; the last subscription's
 *
 * A daemon refuses any version but its own, and its clients then see their connections close.
 */
#pragma once

#include "base/span.h"

#define HANDOVER_MAGIC SPAN("tqd handover")
#define HANDOVER_VERSION 1

typedef enum HandoverItem {
    ITEM_TIMER = 1,
    ITEM_SESSION,
    ITEM_SUBSCRIPTION,
    ITEM_HELD,
} HandoverItem;

typedef enum SessionFlag {
    FLAG_SKIPPING = 1,
    FLAG_INPUT_ENDED = 2,
    FLAG_OUTPUT_CLOSED = 4,
} SessionFlag;
