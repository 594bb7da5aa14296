/* The protocol's limits, as proto/protocol.md states them. The daemon and its clients share them.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of a name, a queue's name, a calendar schedule, a reason or a tag. */
#define LONGEST_TEXT 255
#define LONGEST_RESULT 4096
#define LONGEST_LINE ((size_t)512 << 10)
#define LARGEST_DATA ((size_t)256 << 10)
#define DEEPEST_DATA 64

#define LARGEST_BATCH 1024
#define LARGEST_THEN 64

/* Each durable timer of a batch is stored with its own copy of the payload. */
#define LARGEST_DURABLE_BATCH_DATA ((size_t)8 << 20)

/* The largest integer that every JSON library holds exactly. */
#define LARGEST_INTEGER ((INT64_C(1) << 53) - 1)

#define SHORTEST_PERIOD 100
#define MOST_ATTEMPTS INT32_MAX
#define LONGEST_HISTORY 1000000
#define MOST_OBSERVERS 64
