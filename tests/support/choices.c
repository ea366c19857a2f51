#include "tests/support/choices.h"

choices choices_from_seed(uint64_t seed)
{
    return (choices){.seeded = true, .state = seed};
}

choices choices_from_bytes(const uint8_t *bytes, size_t size)
{
    return (choices){.bytes = bytes, .left = size};
}

/* SplitMix64. */
static uint64_t next_random(choices *from)
{
    uint64_t bits = from->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

uint64_t choose(choices *from, uint64_t count)
{
    if (from->seeded)
        return next_random(from) % count;
    uint64_t bits = 0;
    for (uint64_t span = count - 1; span > 0 && from->left > 0; span >>= 8, from->left--)
        bits = bits << 8 | *from->bytes++;
    return bits % count;
}

int64_t choose_between(choices *from, int64_t min, int64_t max)
{
    return (int64_t)((uint64_t)min + choose(from, (uint64_t)max - (uint64_t)min + 1));
}

bool one_in(choices *from, uint64_t times)
{
    return choose(from, times) == times - 1;
}
