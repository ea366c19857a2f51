/* The addresses that are taken are kept in a segment tree over time, with neighbouring ranges merged. So a
 * buffer costs about log n, even where thousands are held with it, as the caches of a deep decoder are. */
#include "passes/memory/placement.h"

#include <string.h>

typedef struct range {
    int64_t begin, end;
} range;

/* In order, and none touches the next. */
typedef DXI_LIST(range) range_list;

typedef struct tree_node {
    range_list throughout; /* Taken by holds that span this node's time, but not its parent's. */
    range_list at_times;   /* Taken by those, and by those of the nodes below. */
} tree_node;

/* A hold, with time counted in local peaks. */
typedef struct span {
    size_t first, last;
    struct span *next; /* Of the same buffer. */
} span;

typedef struct placer {
    dxi_basis *basis;
    dxi_arena arena;
    span **spans; /* Of each buffer. */
    tree_node *tree;
    size_t leaves;
    DXI_LIST(range_list *) to_avoid, to_update;
} placer;

/* Ranges. */

/* Returns the index of the first range that ends after the address. */
static size_t first_ending_after(const range_list *list, int64_t address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (list->items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int64_t next_gap(placer *p, const range_list *list, int64_t offset, int64_t size)
{
    const size_t first = first_ending_after(list, offset);
    size_t i = first;
    for (; i < list->count && list->items[i].begin < offset + size; i++)
        offset = list->items[i].end;
    dxi_spend(p->basis, 1 + i - first);
    return offset;
}

static void take(placer *p, range_list *list, range taken)
{
    const size_t first = first_ending_after(list, taken.begin - 1);
    size_t end = first;
    for (; end < list->count && list->items[end].begin <= taken.end; end++) {
        taken.begin = list->items[end].begin < taken.begin ? list->items[end].begin : taken.begin;
        taken.end = list->items[end].end > taken.end ? list->items[end].end : taken.end;
    }
    if (end != first + 1) {
        const size_t later = list->count - end;
        if (end == first && !DXI_PUSH(&p->arena, *list, taken))
            return;
        memmove(list->items + first + 1, list->items + end, later * sizeof(range));
        list->count = first + 1 + later;
        dxi_spend(p->basis, later / 16);
    }
    list->items[first] = taken;
}

/* The tree. */

static void note_lists(placer *p, range_list *to_avoid, range_list *to_update)
{
    if (to_avoid && to_avoid->count > 0)
        (void)DXI_PUSH(&p->arena, p->to_avoid, to_avoid);
    (void)DXI_PUSH(&p->arena, p->to_update, to_update);
}

/* The node's time is `length` from `start`, and meets the span. */
static void find_lists(placer *p, const span *held, size_t index, size_t start, size_t length)
{
    tree_node *node = &p->tree[index];
    const bool is_spanned = held->first <= start && start + length - 1 <= held->last;
    note_lists(p, is_spanned ? &node->at_times : &node->throughout, &node->at_times);
    const size_t half = length / 2;
    if (is_spanned && half > 0)
        note_lists(p, NULL, &node->throughout);
    if (!is_spanned && held->first < start + half)
        find_lists(p, held, 2 * index, start, half);
    if (!is_spanned && held->last >= start + half)
        find_lists(p, held, 2 * index + 1, start + half, half);
}

static int64_t place(placer *p, size_t buffer, int64_t size)
{
    p->to_avoid.count = p->to_update.count = 0;
    for (const span *held = p->spans[buffer]; held; held = held->next)
        find_lists(p, held, 1, 0, p->leaves);
    int64_t offset = 0;
    for (size_t i = 0, passed = 0; passed < p->to_avoid.count && dxi_ok(p->arena.ctx); passed++) {
        const int64_t next = next_gap(p, p->to_avoid.items[i], offset, size);
        passed = next == offset ? passed : 0;
        offset = next;
        i = i + 1 < p->to_avoid.count ? i + 1 : 0;
    }
    for (size_t i = 0; i < p->to_update.count; i++)
        take(p, p->to_update.items[i], (range){offset, offset + size});
    return offset;
}

static bool make_tree(placer *p, const dxi_timeline *timeline, const int64_t *sizes)
{
    p->spans = DXI_NEW_ZEROED(&p->arena, span *, timeline->buffer_count + 1);
    size_t now = 0;
    bool was_end = false;
    for (size_t i = 0; i < timeline->event_count && dxi_ok(p->arena.ctx); i++) {
        const dxi_event event = timeline->events[i];
        span **latest = &p->spans[event.hold->buffer];
        if (sizes[event.hold->buffer] == 0)
            continue;
        now += was_end && !event.is_end;
        was_end = event.is_end;
        if (event.is_end)
            (*latest)->last = now;
        else
            *latest = dxi_copy(&p->arena, &(span){now, now, *latest}, 1, sizeof(span));
    }
    for (p->leaves = 1; p->leaves <= now;)
        p->leaves *= 2;
    p->tree = DXI_NEW_ZEROED(&p->arena, tree_node, 2 * p->leaves);
    return dxi_ok(p->arena.ctx);
}

bool dxi_place_greedily(dxi_basis *basis, const dxi_timeline *timeline, const int64_t *priorities,
                        const int64_t *sizes, int64_t *offsets)
{
    placer p = {basis, {.ctx = basis->ctx}};
    dxi_keyed *order = DXI_NEW(&p.arena, dxi_keyed, timeline->buffer_count + 1);
    size_t count = 0;
    for (size_t i = 0; order && i < timeline->buffer_count; i++)
        if (sizes[i] > 0)
            order[count++] = (dxi_keyed){~(uint64_t)priorities[i], i};
    if (order && make_tree(&p, timeline, sizes) && dxi_sort_by_key(order, count, &p.arena))
        for (size_t i = 0; i < count && dxi_ok(basis->ctx); i++)
            offsets[order[i].index] = place(&p, order[i].index, sizes[order[i].index]);
    dxi_arena_free(&p.arena);
    return dxi_ok(basis->ctx);
}
