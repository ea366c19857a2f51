#include "passes/batch/parallel.h"

#include "passes/batch/rules.h"

static bool has_known_ranks(const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->type->dims.items)
            return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].omitted && !node->outputs[i].type->dims.items)
            return false;
    return dx_node_input(node, 0) && node->output_count > 0;
}

void dxi_find_parallel_axes(const dx_node *node, dxi_parallel_axes *axes)
{
    const dxi_parallel_rule *rule = dxi_parallel_rule_of(node);
    axes->count = 0;
    axes->has_rule = rule != NULL;
    if (!rule || !has_known_ranks(node))
        return;
    const size_t candidates = rule->layout ? 1 : node->outputs[0].type->dims.count;
    for (size_t axis = 0; axis < candidates; axis++) {
        dxi_parallel_axis *found = &axes->items[axes->count];
        *found = (dxi_parallel_axis){0};
        if (rule->link(node, rule, axis, found) && dxi_extent_of(node, found))
            axes->count++;
    }
}

static dxi_link link_at(const dxi_link *links, size_t index, const dx_value *value)
{
    const dxi_link link = links[index < DXI_MOST_LINKS ? index : DXI_MOST_LINKS - 1];
    return value && !value->omitted ? link : (dxi_link){0};
}

dxi_link dxi_input_link(const dx_node *node, const dxi_parallel_axis *axis, size_t input)
{
    return link_at(axis->inputs, input, node->inputs[input]);
}

dxi_link dxi_output_link(const dx_node *node, const dxi_parallel_axis *axis, size_t output)
{
    return link_at(axis->outputs, output, &node->outputs[output]);
}

const dx_expr *dxi_linked_size(dx_ctx *ctx, const dx_value *value, dxi_link link)
{
    const dx_exprs dims = value->type->dims;
    return link.from_end <= dims.count ? dims.items[dims.count - link.from_end] : dx_integer(ctx, 1);
}

const dx_expr *dxi_extent_of(const dx_node *node, const dxi_parallel_axis *axis)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (dxi_output_link(node, axis, i).from_end)
            return dxi_linked_size(node->graph->ctx, &node->outputs[i], dxi_output_link(node, axis, i));
    return NULL;
}

dxi_place dxi_linked_place(const dx_value *value, dxi_link link, const dx_expr *inner)
{
    return (dxi_place){value->type->dims.count - link.from_end, inner};
}

bool dxi_links_axis(const dx_value *value, dxi_link link, size_t axis)
{
    return link.from_end && link.from_end + axis == value->type->dims.count;
}

typedef struct holding {
    dx_ctx *ctx;
    const dx_expr *batch, *inner;
    const dx_expr *extent; /* NULL if the sizes may differ. */
} holding;

static bool holds(const holding *h, const dx_value *value, dxi_link link)
{
    if (!link.from_end)
        return true;
    const dx_expr *size = dxi_linked_size(h->ctx, value, link);
    if (size && link.broadcasts && dxi_is_integer(size, 1))
        return true;
    return link.from_end <= value->type->dims.count &&
           (h->extent ? size == h->extent : dxi_outer_factor(h->ctx, size, h->batch, h->inner) != NULL);
}

bool dxi_can_hold_batch(const dx_node *node, const dxi_parallel_axis *axis, const dx_expr *batch,
                        const dx_expr *inner)
{
    dx_ctx *ctx = node->graph->ctx;
    const holding h = {ctx, batch, inner, axis->first_index ? NULL : dxi_extent_of(node, axis)};
    if (!dxi_outer_factor(ctx, axis->first_index ? axis->first_index : h.extent, batch, inner))
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!holds(&h, node->inputs[i], dxi_input_link(node, axis, i)))
            return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (!holds(&h, &node->outputs[i], dxi_output_link(node, axis, i)))
            return false;
    return true;
}

bool dxi_reads_elements(const dx_node *node, size_t input)
{
    return !dxi_is_builtin(node, "Shape") && !dxi_is_builtin(node, "Size") &&
           !(input == 1 && dxi_is_builtin(node, "CastLike"));
}
