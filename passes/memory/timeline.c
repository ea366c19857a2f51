#include "passes/memory/timeline.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const dxi_keyed *from, dxi_keyed *to, size_t count, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

bool dxi_sort_by_key(dxi_keyed *items, size_t count, dxi_arena *arena)
{
    const dxi_mark mark = dxi_arena_mark(arena);
    dxi_keyed *from = items, *to = DXI_NEW(arena, dxi_keyed, count + 1);
    if (!to)
        return false;
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        sort_by_digit(from, to, count, shift);
        dxi_keyed *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof(dxi_keyed));
    dxi_arena_rewind(arena, mark);
    return true;
}

dxi_timeline dxi_new_timeline(const dxi_hold *holds, size_t count, size_t buffer_count, dxi_arena *arena)
{
    dxi_timeline timeline = {.buffer_count = buffer_count};
    dxi_event *events = DXI_NEW(arena, dxi_event, 2 * count + 1);
    const dxi_mark mark = dxi_arena_mark(arena);
    dxi_keyed *order = DXI_NEW(arena, dxi_keyed, 2 * count + 1);
    if (!events || !order)
        return timeline;
    for (size_t i = 0; i < count; i++) {
        order[2 * i] = (dxi_keyed){2 * holds[i].first, i};
        order[2 * i + 1] = (dxi_keyed){2 * holds[i].last + 1, i};
    }
    if (dxi_sort_by_key(order, 2 * count, arena))
        timeline = (dxi_timeline){events, 2 * count, buffer_count};
    for (size_t i = 0; i < timeline.event_count; i++)
        events[i] = (dxi_event){&holds[order[i].index], order[i].key % 2};
    dxi_arena_rewind(arena, mark);
    return timeline;
}
