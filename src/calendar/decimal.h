/* Decimal numbers of any length, kept as their digits so that scaling them is exact. */
#pragma once

#include "base/micros.h"
#include "base/span.h"

typedef struct Decimal {
    Span whole;
    Span fraction;
    int exponent;
} Decimal;

/* Takes an unsigned number such as "12", "1.5", ".5" or "2e-3", or else leaves `rest` alone. */
bool decimal_take(Span *rest, Decimal *number);

/* The same without an exponent. */
bool decimal_take_plain(Span *rest, Decimal *number);

/* The number times `unit`, or NEVER if that overflows. `unit` is at most a year. */
Micros decimal_scale(const Decimal *number, Micros unit, bool round_up);

/* Reads all of `text` as a signed number of units, rounded up. Overflow gives NEVER or -NEVER. */
bool decimal_parse(Span text, Micros unit, Micros *out);
