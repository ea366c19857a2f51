/* The choices that a generator makes: from a seed in a test, or from a fuzzer's bytes. */
#ifndef TESTS_CHOICES_H
#define TESTS_CHOICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct choices {
    bool seeded;
    uint64_t state;
    const uint8_t *bytes;
    size_t left;
} choices;

choices choices_from_seed(uint64_t seed);

/* Once the bytes run out every choice is the first, so make that the one which ends a recursion. */
choices choices_from_bytes(const uint8_t *bytes, size_t size);

/* Returns a number below `count`, which is at least 1. */
uint64_t choose(choices *from, uint64_t count);

/* Returns a number from `min` to `max`. */
int64_t choose_between(choices *from, int64_t min, int64_t max);

/* Returns true about once in `times`, and false when the bytes have run out. */
bool one_in(choices *from, uint64_t times);

#define CHOOSE_FROM(from, array) ((array)[choose(from, sizeof(array) / sizeof(__typeof__((array)[0])))])

#endif
