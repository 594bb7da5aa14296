#include "calendar/decimal.h"

#include "calendar/text.h"

/* So many digits can't overflow. */
#define PLAIN_LENGTH 18

static int take_exponent(Span *rest) {
    Span ahead = *rest;
    if (!text_take(&ahead, 'e'))
        return 0;
    bool negative = text_take_minus(&ahead);
    int exponent;
    if (!text_take_number(&ahead, &exponent))
        return 0;
    *rest = ahead;
    return negative ? -exponent : exponent;
}

bool decimal_take_plain(Span *rest, Decimal *number) {
    Span ahead = *rest;
    *number = (Decimal){.whole = text_take_while(&ahead, is_digit)};
    if (text_take(&ahead, '.'))
        number->fraction = text_take_while(&ahead, is_digit);
    if (number->whole.length + number->fraction.length == 0)
        return false;
    *rest = ahead;
    return true;
}

bool decimal_take(Span *rest, Decimal *number) {
    if (!decimal_take_plain(rest, number))
        return false;
    number->exponent = take_exponent(rest);
    return true;
}

/* Position 0 is the first digit written. There are zeros on both sides. */
static int digit_at(const Decimal *number, int64_t position) {
    if ((uint64_t)position < number->whole.length)
        return number->whole.bytes[position] - '0';
    position -= (int64_t)number->whole.length;
    return (uint64_t)position < number->fraction.length ? number->fraction.bytes[position] - '0'
                                                        : 0;
}

/* Both loops leave the written digits only while they hold a value, so exponents cost nothing. */
Micros decimal_scale(const Decimal *number, Micros unit, bool round_up) {
    int64_t digits = (int64_t)(number->whole.length + number->fraction.length);
    int64_t point = (int64_t)number->whole.length + number->exponent;

    Micros whole = 0;
    for (int64_t i = 0; i < point && (i < digits || whole); i++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, digit_at(number, i) * unit, &whole))
            return NEVER;

    Micros fraction = 0;
    bool inexact = false;
    for (int64_t i = digits - 1; i >= point && (i >= 0 || fraction); i--) {
        fraction += digit_at(number, i) * unit;
        inexact |= fraction % 10 != 0;
        fraction /= 10;
    }
    return __builtin_add_overflow(whole, fraction + (inexact && round_up), &whole) ? NEVER : whole;
}

/* Nearly all numbers are seconds with a few decimals, which need neither rounding nor care. */
static bool parse_plain_seconds(Span text, Micros *out) {
    static const Micros weights[] = {1000000, 100000, 10000, 1000, 100, 10, 1};
    if (text.length == 0 || text.length > PLAIN_LENGTH || !is_digit(text.bytes[0]))
        return false;
    Micros digits = 0;
    size_t point = text.length;
    for (size_t i = 0; i < text.length; i++) {
        if (is_digit(text.bytes[i]))
            digits = digits * 10 + (text.bytes[i] - '0');
        else if (text.bytes[i] == '.' && point == text.length)
            point = i;
        else
            return false;
    }
    size_t decimals = text.length - point - (point < text.length);
    return decimals <= 6 && !__builtin_mul_overflow(digits, weights[decimals], out);
}

bool decimal_parse(Span text, Micros unit, Micros *out) {
    if (unit == SECOND && parse_plain_seconds(text, out))
        return true;
    bool negative = text_take_minus(&text);
    Decimal number;
    if (!decimal_take(&text, &number) || text.length)
        return false;
    Micros size = decimal_scale(&number, unit, !negative);
    *out = negative ? -size : size;
    return true;
}
