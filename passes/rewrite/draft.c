#include "passes/rewrite/draft.h"

void dxi_insert_draft_node(dxi_draft_node *node, dxi_draft_node *after)
{
    dxi_draft_node **link = after ? &after->next : &node->body->first;
    node->next = *link;
    *link = node;
    if (!node->next)
        node->body->last = node;
}

/* Pruning, by a walk from the outputs. Its stack is a list, since a chain of nodes may be very long. */

typedef struct marker {
    dxi_arena *arena;
    DXI_LIST(dxi_draft_node *) pending;
} marker;

static void mark_node(marker *m, dxi_draft_node *node)
{
    if (node && !node->is_live && DXI_PUSH(m->arena, m->pending, node))
        node->is_live = true;
}

static void mark_values(marker *m, dxi_draft_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!values[i])
            continue;
        values[i]->is_live = true;
        mark_node(m, values[i]->producer);
    }
}

static void mark_body(marker *m, const dxi_draft_body *body)
{
    mark_values(m, body->outputs.items, body->outputs.count);
    for (dxi_draft_node *node = body->first; node; node = node->next)
        if (node->must_stay)
            mark_node(m, node);
}

static void sweep(dxi_draft_body *body)
{
    size_t kept = 0;
    for (size_t i = 0; i < body->constants.count; i++)
        if (body->constants.items[i]->is_live)
            body->constants.items[kept++] = body->constants.items[i];
    body->constants.count = kept;
    dxi_draft_node *next = body->first;
    body->first = body->last = NULL;
    for (dxi_draft_node *node = next; node; node = next) {
        next = node->next;
        if (!node->is_live)
            continue;
        dxi_insert_draft_node(node, body->last);
        for (size_t i = 0; i < node->bodies.count; i++)
            sweep(node->bodies.items[i]);
    }
}

void dxi_prune_draft(dxi_draft_body *top, dxi_arena *arena)
{
    marker m = {arena};
    mark_body(&m, top);
    while (m.pending.count > 0) {
        const dxi_draft_node *node = m.pending.items[--m.pending.count];
        mark_values(&m, node->inputs, node->input_count);
        for (size_t i = 0; i < node->bodies.count; i++)
            mark_body(&m, node->bodies.items[i]);
    }
    sweep(top);
}
