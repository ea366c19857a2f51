/* When buffers are held. */
#ifndef DXI_MEMORY_TIMELINE_H
#define DXI_MEMORY_TIMELINE_H

#include "dimexpr/arena.h"

/* Both steps are included. A buffer may have several holds, which do not overlap. */
typedef struct dxi_hold {
    size_t buffer, first, last;
} dxi_hold;

typedef struct dxi_event {
    const dxi_hold *hold;
    bool is_end;
} dxi_event;

/* Within one step, the holds that start come before those that end. */
typedef struct dxi_timeline {
    const dxi_event *events;
    size_t event_count, buffer_count;
} dxi_timeline;

/* It borrows the holds, whose steps are below 2**63. It has no events on failure. */
dxi_timeline dxi_new_timeline(const dxi_hold *holds, size_t count, size_t buffer_count, dxi_arena *arena);

typedef struct dxi_keyed {
    uint64_t key;
    size_t index;
} dxi_keyed;

/* Sorts by key in linear time, and keeps equal keys in their order. Returns false on failure. */
bool dxi_sort_by_key(dxi_keyed *items, size_t count, dxi_arena *arena);

#endif
