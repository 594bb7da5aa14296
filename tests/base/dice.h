/* Seeded random numbers (splitmix64), the same on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Dice {
    uint64_t state;
} Dice;

static inline uint64_t dice_bits(Dice *dice) {
    uint64_t bits = dice->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline int dice_below(Dice *dice, int limit) {
    return (int)(dice_bits(dice) % (uint64_t)limit);
}

static inline bool dice_one_in(Dice *dice, int odds) {
    return dice_below(dice, odds) == 0;
}

/* Below 2^bits, with every order of magnitude about as likely. */
static inline int64_t dice_magnitude(Dice *dice, int bits) {
    int chosen = 1 + dice_below(dice, bits);
    return (int64_t)(dice_bits(dice) >> (64 - chosen));
}
