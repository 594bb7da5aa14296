/* A request on its way to the outbox, cut into what a batch shares and what it lists.
 *
 *     {"op":"schedule","queue":"q"  ,"name":"a"  ,"after":30  ,"data":[1,2]  }
 *     \---------- shape ---------/  \-- key --/  \-- time -/  \-- payload -/
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* What a field means to merging. */
typedef enum Role {
    ROLE_NONE,
    ROLE_NAME, /* keys */
    ROLE_ID,
    ROLE_RECEIPT,
    ROLE_AFTER, /* times */
    ROLE_AT,
    ROLE_DATA, /* the payload */
    ROLE_COUNT,
} Role;

typedef struct Column {
    Role role; /* ROLE_NONE if the draft has no such column */
    Span value;
} Column;

typedef struct Draft {
    Span shape;
    Column key;
    Column time;
    Column payload;
    bool alone; /* it must have a line, and so a reply, of its own */
} Draft;

/* The name of the field that holds one value of a role, or an array of them. */
Span tq_role_field(Role role, bool array);

/* A batch is refused whole, and by then later requests have overtaken it, so it cannot be sent
 * again in pieces. Hence a value joins one only if these show that the daemon will accept it. */
bool tq_role_takes_string(Role role, Span value);
bool tq_role_takes_integer(Role role, int64_t value);
bool tq_role_takes_micros(Role role, int64_t value_us);
bool tq_role_takes_json(Role role, Span json, unsigned depth);

/* As a number of seconds, exactly. */
void tq_write_micros(Buffer *out, int64_t value_us);
