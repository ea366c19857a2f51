/* A runtime infers every body as it loads a model, even one that it will never run. A model with a fault in
 * such a body loads only while the shapes that lead there are hidden, by a Reshape to a computed target, say.
 * So all that leads to such a body, or to another fragile node, is pinned: copied just as it is. */
#include "passes/rewrite/roles.h"

bool dxi_is_pinned(const dxi_roles *roles, const void *node_or_value)
{
    return node_or_value && dxi_map_get(&roles->pinned, node_or_value);
}

static void pin(dxi_roles *roles, const void *node_or_value)
{
    if (node_or_value)
        dxi_map_put(&roles->pinned, node_or_value, node_or_value);
}

/* Forwards. The runtime's shapes are wrong from a fragile node on, and no other node may come to read them.
 */

/* A frozen model declares all its shapes, which overrule what a runtime infers wrongly. */
static bool is_fragile(const dxi_roles *roles, const dx_node *node)
{
    return node->is_fragile && !dxi_map_get(&roles->inlined, node) && (node->has_body || !roles->is_frozen);
}

/* Returns whether it has pinned any value, or has a pinned result. */
static bool pin_misinferred_values(dxi_roles *roles, const dx_subgraph *subgraph)
{
    bool has_pinned = false;
    for (size_t i = 0; i < subgraph->nodes.count; i++) {
        const dx_node *node = subgraph->nodes.items[i];
        const dx_subgraph *inlined = dxi_map_get(&roles->inlined, node);
        bool is_misinferred = is_fragile(roles, node);
        for (size_t k = 0; k < node->input_count; k++)
            is_misinferred |= dxi_is_pinned(roles, node->inputs[k]);
        for (const dx_subgraph *inner = node->last_subgraph; inner; inner = inner->previous)
            if (!inlined || inner == inlined)
                is_misinferred |= pin_misinferred_values(roles, inner);
        for (size_t k = 0; k < node->output_count && is_misinferred; k++)
            pin(roles, &node->outputs[k]);
        has_pinned |= is_misinferred;
    }
    for (size_t i = 0; i < subgraph->outputs.count; i++)
        has_pinned |= dxi_is_pinned(roles, subgraph->outputs.items[i]);
    return has_pinned;
}

/* Backwards, from those values and from the bodies that may not load. */

/* A branch that the facts rule out is not inferred, so nothing says whether it would fail. */
static bool may_not_load(const dx_subgraph *subgraph)
{
    return subgraph->fails || (!subgraph->is_inferred && subgraph->owner->has_builtin_rule);
}

static void pin_in(dxi_roles *roles, const dx_subgraph *subgraph, bool pins_all);

static void pin_node(dxi_roles *roles, const dx_node *node)
{
    pin(roles, node);
    for (size_t i = 0; i < node->input_count; i++)
        pin(roles, node->inputs[i]);
    for (size_t i = 0; i < node->output_count; i++)
        pin(roles, &node->outputs[i]);
    for (const dx_subgraph *subgraph = node->last_subgraph; subgraph; subgraph = subgraph->previous)
        pin_in(roles, subgraph, true);
}

/* Returns whether that has pinned an argument, which the node gives. */
static bool pin_in_subgraphs(dxi_roles *roles, const dx_node *node)
{
    const dx_subgraph *inlined = dxi_map_get(&roles->inlined, node);
    bool has_pinned_argument = false;
    for (const dx_subgraph *subgraph = node->last_subgraph; subgraph; subgraph = subgraph->previous) {
        if (!inlined || subgraph == inlined)
            pin_in(roles, subgraph, may_not_load(subgraph));
        for (size_t i = 0; i < subgraph->inputs.count; i++)
            has_pinned_argument |= dxi_is_pinned(roles, subgraph->inputs.items[i]);
    }
    return has_pinned_argument;
}

static bool has_pinned_output(const dxi_roles *roles, const dx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (dxi_is_pinned(roles, &node->outputs[i]))
            return true;
    return false;
}

/* In training, onnxruntime writes the new statistics over the old, which so cannot stand in for an equal
 * value. */
static void pin_overwritten_inputs(dxi_roles *roles, const dx_node *node)
{
    enum { FIRST_STATISTIC = 3 };
    if (!dxi_is_builtin(node, "BatchNormalization") || node->output_count == 1)
        return;
    for (size_t i = FIRST_STATISTIC; i < node->input_count; i++)
        pin(roles, node->inputs[i]);
}

static void pin_in(dxi_roles *roles, const dx_subgraph *subgraph, bool pins_all)
{
    for (size_t i = 0; i < subgraph->outputs.count && pins_all; i++)
        pin(roles, subgraph->outputs.items[i]);
    for (size_t i = subgraph->nodes.count; i--;) {
        const dx_node *node = subgraph->nodes.items[i];
        pin_overwritten_inputs(roles, node);
        if (pins_all || has_pinned_output(roles, node) || pin_in_subgraphs(roles, node))
            pin_node(roles, node);
    }
}

void dxi_find_pins(dxi_roles *roles)
{
    pin_misinferred_values(roles, &roles->graph->top);
    pin_in(roles, &roles->graph->top, false);
}
