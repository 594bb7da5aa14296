#include "libtq/draft.h"

#include "base/json_write.h"
#include "base/limits.h"
#include "base/micros.h"

/* A larger payload gains nothing from a batch. */
#define LARGEST_MERGED_PAYLOAD (32 * 1024)
/* Well inside what the protocol allows. */
#define SAFE_DELAY (3650 * DAY)
#define SAFE_INSTANT (INT64_C(4102444800) * SECOND) /* the year 2100 */

Span tq_role_field(Role role, bool array) {
    switch (role) {
    case ROLE_NAME:
        return array ? SPAN("names") : SPAN("name");
    case ROLE_ID:
        return array ? SPAN("ids") : SPAN("id");
    case ROLE_RECEIPT:
        return array ? SPAN("receipts") : SPAN("receipt");
    case ROLE_AFTER:
        return SPAN("after");
    case ROLE_DATA:
        return array ? SPAN("payloads") : SPAN("data");
    default:
        return SPAN("at");
    }
}

static bool starts_with_control(const unsigned char *utf8) {
    return utf8[0] < 0x20 || utf8[0] == 0x7F || (utf8[0] == 0xC2 && utf8[1] < 0xA0);
}

bool tq_role_takes_string(Role role, Span value) {
    if (role != ROLE_NAME || value.length == 0 || value.length > LONGEST_TEXT)
        return false;
    for (size_t i = 0; i < value.length; i++)
        if (starts_with_control((const unsigned char *)value.bytes + i))
            return false;
    return true;
}

bool tq_role_takes_integer(Role role, int64_t value) {
    return (role == ROLE_ID || role == ROLE_RECEIPT) && value > 0 && value <= LARGEST_INTEGER;
}

bool tq_role_takes_micros(Role role, int64_t value_us) {
    if (role == ROLE_AFTER)
        return value_us > -SAFE_DELAY && value_us < SAFE_DELAY;
    return role == ROLE_AT && value_us >= 0 && value_us < SAFE_INSTANT;
}

bool tq_role_takes_json(Role role, Span json, unsigned depth) {
    return role == ROLE_DATA && json.length <= LARGEST_MERGED_PAYLOAD && depth <= DEEPEST_DATA;
}

void tq_write_micros(Buffer *out, int64_t value_us) {
    int64_t seconds = value_us / SECOND;
    int fraction = (int)(value_us % SECOND);
    if (value_us < 0) {
        buffer_append(out, SPAN("-"));
        seconds = -seconds;
        fraction = -fraction;
    }
    json_write_integer(out, seconds);
    if (fraction == 0)
        return;

    char digits[7] = ".";
    size_t length = sizeof digits;
    for (int i = 6; i > 0; i--, fraction /= 10)
        digits[i] = (char)('0' + fraction % 10);
    while (digits[length - 1] == '0')
        length--;
    buffer_append(out, (Span){digits, length});
}
