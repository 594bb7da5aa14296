#include "base/json_write.h"

#include "base/json_text.h"
#include "base/utf8.h"

#define EIGHT_DIGITS 100000000

/* Writes the character at `at`, which is not plain ASCII, and returns its end. */
static const char *write_special(Buffer *out, const char *at, const char *end) {
    static const char hex[] = "0123456789abcdef";
    uint8_t byte = (uint8_t)*at;
    size_t length = utf8_sequence_length(at, end);
    if (length > 1)
        buffer_append(out, (Span){at, length});
    else if (length == 0)
        buffer_append(out, SPAN("\\ufffd"));
    else if (byte >= 0x20 || byte == '\n')
        buffer_append(out, (Span){(char[]){'\\', byte == '\n' ? 'n' : *at}, 2});
    else
        buffer_append(out,
                      (Span){(char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6});
    return at + (length ? length : 1);
}

void json_write_string(Buffer *out, Span text) {
    buffer_append(out, SPAN("\""));
    for (size_t done = 0; done < text.length;) {
        const char *at = text.bytes + done;
        const char *end = text.bytes + text.length;
        const char *special = json_skip_plain(at, end);
        buffer_append(out, (Span){at, (size_t)(special - at)});
        done = (size_t)((special < end ? write_special(out, special, end) : end) - text.bytes);
    }
    buffer_append(out, SPAN("\""));
}

/* The eight digits of a value below 10^8, first digit lowest, by dividing all lanes of a word at
 * once. */
static inline uint64_t digit_bytes(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8;
}

/* Writes eight bytes, whatever the length. */
static inline char *put_digits(char *at, uint64_t value, bool is_leading) {
    uint64_t digits = digit_bytes((uint32_t)value);
    int zeros = is_leading ? __builtin_ctzll(digits | UINT64_C(1) << 56) / 8 : 0;
    uint64_t text = htole64((digits + UINT64_C(0x3030303030303030)) >> 8 * zeros);
    memcpy(at, &text, sizeof text);
    return at + sizeof text - zeros;
}

/* printf would cost more than all the rest of an event. */
void json_write_integer(Buffer *out, int64_t value) {
    char *at = buffer_tail(out, JSON_INTEGER_MAX);
    if (!at)
        return;
    if (value < 0)
        *at++ = '-';
    uint64_t low = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uint64_t middle = low / EIGHT_DIGITS;
    uint64_t high = middle / EIGHT_DIGITS;
    if (high)
        at = put_digits(at, high, true);
    /* Times have all sixteen digits. Knowing so at once lets what follows be written meanwhile. */
    if (middle >= EIGHT_DIGITS / 10)
        at = put_digits(at, middle % EIGHT_DIGITS, false);
    else if (middle)
        at = put_digits(at, middle, true);
    buffer_commit(out,
                  middle ? put_digits(at, low % EIGHT_DIGITS, false) : put_digits(at, low, true));
}
