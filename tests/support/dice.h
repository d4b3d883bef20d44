/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef ISOFD_TESTS_SUPPORT_DICE_H
#define ISOFD_TESTS_SUPPORT_DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state; /* starts as the seed */
} Dice;

static inline uint64_t dice_bits(Dice *dice) {
    uint64_t bits = dice->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* Both ends are included. */
static inline int64_t dice_integer(Dice *dice, int64_t least, int64_t most) {
    return least + (int64_t)(dice_bits(dice) % (uint64_t)(most - least + 1));
}

static inline double dice_real(Dice *dice, double least, double most) {
    return least + (most - least) * 0x1p-53 * (double)(dice_bits(dice) >> 11);
}

static inline bool dice_chance(Dice *dice, double probability) {
    return dice_real(dice, 0, 1) < probability;
}

#endif
