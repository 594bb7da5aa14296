#include "base/siphash.h"

#include <endian.h>

static inline uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static inline void half_round(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, int s, int t) {
    *a += *b;
    *c += *d;
    *b = rotate(*b, s) ^ *a;
    *d = rotate(*d, t) ^ *c;
    *a = rotate(*a, 32);
}

static inline void absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    half_round(&v[0], &v[1], &v[2], &v[3], 13, 16);
    half_round(&v[2], &v[1], &v[0], &v[3], 17, 21);
    v[0] ^= word;
}

uint64_t siphash(SipKey key, Span text) {
    uint64_t v[4] = {
        key.words[0] ^ UINT64_C(0x736f6d6570736575),
        key.words[1] ^ UINT64_C(0x646f72616e646f6d),
        key.words[0] ^ UINT64_C(0x6c7967656e657261),
        key.words[1] ^ UINT64_C(0x7465646279746573),
    };
    size_t done = 0;
    for (; text.length - done >= 8; done += 8) {
        uint64_t word;
        memcpy(&word, text.bytes + done, sizeof word);
        absorb(v, le64toh(word));
    }
    uint64_t last = (uint64_t)text.length << 56;
    for (size_t i = 0; i < text.length % 8; i++)
        last |= (uint64_t)(uint8_t)text.bytes[done + i] << 8 * i;
    absorb(v, last);
    v[2] ^= 0xff;
    absorb(v, 0);
    absorb(v, 0);
    absorb(v, 0);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
