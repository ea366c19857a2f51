/* The inputs and outputs of the draft's bodies. */
#include "passes/rewrite/sizes.h"

dxi_draft_body *dxi_open_draft_body(dxi_rewriter *r, const dx_subgraph *subgraph, const dx_type *const *types)
{
    const dxi_draft_body model = {subgraph, r->open, .constant_of_type = {.arena = r->arena},
                                  .is_open = true};
    dxi_draft_body *body = dxi_copy(r->arena, &model, 1, sizeof model);
    if (body)
        r->open = body;
    for (size_t i = 0; body && i < subgraph->inputs.count; i++) {
        const dx_value *input = subgraph->inputs.items[i];
        dxi_draft_value *value = dxi_new_draft_value(r, body, input, types ? types[i] : input->type);
        dxi_set_made(r, input, value);
        if (value && DXI_PUSH(r->arena, body->inputs, value))
            dxi_offer_sizes(r, value);
    }
    return dxi_ok(r->ctx) ? body : NULL;
}

/* With an output's name comes the rank that is declared for it, which a runtime may then infer from. */
static bool may_take_name_of_output(const dxi_rewriter *r, const dxi_draft_value *value,
                                    const dx_value *output)
{
    const bool lacks_rank = output->type->kind == DX_TYPE_TENSOR && !output->type->dims.items;
    return value->original == output || !(lacks_rank || dxi_is_pinned(r->roles, value->original));
}

/* An output needs a node of its body, unless it had none, and a value cannot have the names of two outputs.
 */
static dxi_draft_value *as_output(dxi_rewriter *r, dxi_map *taken, const dx_value *output,
                                  dxi_draft_value *value)
{
    const dx_value *owner = dxi_map_get(taken, value);
    if (!value || owner == output)
        return value;
    const bool is_folded_in_body =
        value->is_constant && r->open->parent && (!value->original || !value->original->is_constant);
    if (owner || (!value->producer && !is_folded_in_body) || value->body != r->open ||
        !may_take_name_of_output(r, value, output)) {
        dxi_draft_node identity = {.op = "Identity", .inputs = &value, .input_count = 1, .is_unique = true};
        value = dxi_emit_new(r, identity, output->type);
    }
    if (value && dxi_map_put(taken, value, output) && !(value->is_constant && output->is_constant))
        value->original = output;
    return value;
}

void dxi_settle_outputs(dxi_rewriter *r)
{
    const dx_subgraph *subgraph = r->open->original;
    dxi_draft_values *values = &r->open->outputs;
    dxi_map taken = {.arena = r->arena}, done = {.arena = r->arena};
    for (size_t i = 0; i < values->count; i++) {
        const dx_value *output = subgraph->outputs.items[i];
        const dxi_draft_value *value = values->items[i];
        if (output && value && value->original == output &&
            (value->producer ? value->body == r->open : !output->producer))
            dxi_map_put(&taken, value, output);
    }
    for (size_t i = 0; i < values->count && dxi_ok(r->ctx) && (subgraph->body || !subgraph->owner); i++) {
        const dx_value *output = subgraph->outputs.items[i];
        if (output && !dxi_map_get(&done, output))
            dxi_map_put(&done, output, as_output(r, &taken, output, values->items[i]));
        values->items[i] = output ? dxi_map_get(&done, output) : NULL;
    }
}
