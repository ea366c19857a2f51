#include "infer/graph/provenance.h"

#include "dimexpr/symbols.h"

static bool any_is_data(const dx_value *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] && values[i]->is_data)
            return true;
    return false;
}

static bool draws_at_random(const dx_node *node)
{
    static const char *const ops[] = {"Bernoulli",        "Dropout",       "Multinomial",      "RandomNormal",
                                      "RandomNormalLike", "RandomUniform", "RandomUniformLike"};
    for (size_t i = 0; i < DX_COUNT(ops); i++)
        if (*node->op == *ops[i] && dxi_is_builtin(node, ops[i]))
            return true;
    for (const dxi_step *step = node->last_step; step; step = step->previous)
        if (draws_at_random(step->node))
            return true;
    return false;
}

static bool reads_data(const dx_node *node)
{
    /* A step with no inputs stands for what the rule makes of the node's. */
    if (node->whole && node->input_count == 0 && any_is_data(node->whole->inputs, node->whole->input_count))
        return true;
    for (const dx_subgraph *inner = node->last_subgraph; inner; inner = inner->previous)
        if (inner->is_inferred &&
            any_is_data((const dx_value *const *)inner->outputs.items, inner->outputs.count))
            return true;
    return any_is_data(node->inputs, node->input_count) || draws_at_random(node);
}

/* Returns whether formulas in the input sizes give the elements, as for a Shape. */
static bool follows_sizes(dx_ctx *ctx, const dx_type *type)
{
    if (!type || type->generated || !(type->contents.items || type->extremes.min))
        return false;
    if (!type->contents.items)
        return type->extremes.min == type->extremes.max;
    for (size_t i = 0; i < type->contents.count && type->symbolic; i++)
        if (dxi_has_input_value(ctx, type->contents.items[i]))
            return false;
    return true;
}

void dxi_trace_outputs(dx_node *node)
{
    if (!reads_data(node))
        return;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i].is_data = !follows_sizes(node->graph->ctx, node->outputs[i].type);
}

void dxi_trace_arguments(dx_subgraph *body)
{
    const dx_node *owner = body->owner;
    const bool is_fed_data = any_is_data(owner->inputs, owner->input_count);
    for (size_t i = 0; i < body->inputs.count; i++)
        if (body->inputs.items[i])
            body->inputs.items[i]->is_data =
                is_fed_data && !follows_sizes(owner->graph->ctx, body->inputs.items[i]->type);
}
