/* The walk, and the nodes that read no samples. */
#include "infer/graph/budget.h"
#include "infer/graph/operands.h"
#include "passes/unfreeze/unfreezer.h"

const dxi_refusal *dxi_new_refusal(dx_ctx *ctx, const dx_node *node, const char *reason, const char *help)
{
    return dxi_copy(&ctx->arena, &(dxi_refusal){node, reason, help}, 1, sizeof(dxi_refusal));
}

void dxi_refuse(dxi_unfreezer *u, const char *format, ...)
{
    if (!dxi_may_go_on(u))
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = dxi_vformat(&u->ctx->arena, format, arguments);
    va_end(arguments);
    u->refusal = dxi_new_refusal(u->ctx, u->node, reason, NULL);
}

const dxi_refusal *dxi_inherit_refusal(dxi_unfreezer *u, const dx_value *value)
{
    const dxi_refusal *refusal = value ? dxi_tensor_of(u, value)->refusal : NULL;
    if (!u->refusal)
        u->refusal = refusal;
    return refusal;
}

void dxi_note_repair(dxi_unfreezer *u, const char *change)
{
    const dxi_repair last = u->repairs.count ? u->repairs.items[u->repairs.count - 1] : (dxi_repair){0};
    if (u->node && (last.node != u->node || last.change != change))
        (void)DXI_PUSH(u->r->arena, u->repairs, (dxi_repair){u->node, change});
}

dxi_draft_value **dxi_operands_of(dxi_unfreezer *u, const dx_node *node)
{
    dxi_draft_value **operands =
        DXI_NEW_ZEROED(&u->r->scratch, dxi_draft_value *, node->input_count + DXI_SLICE_STEPS + 1);
    for (size_t i = 0; operands && i < node->input_count; i++)
        operands[i] = node->inputs[i] ? dxi_tensor_of(u, node->inputs[i])->value : NULL;
    return operands;
}

dxi_draft_node *dxi_replace_node(dxi_unfreezer *u, dxi_draft_node model, const dxi_place *places)
{
    const dx_node *node = model.original = u->node;
    const dx_type **types = DXI_NEW(&u->r->scratch, const dx_type *, node->output_count + 1);
    for (size_t i = 0; types && i < node->output_count; i++)
        types[i] = dxi_new_type(u, &node->outputs[i], places ? places[i] : (dxi_place){0});
    if (!model.types)
        model.types = types;
    if (!model.op) {
        model.is_copy = true;
        model.op = node->op;
        model.input_count = node->input_count;
    }
    model.is_unique = true;
    dxi_draft_node *added = dxi_may_go_on(u) ? dxi_emit_node(u->r, model, NULL) : NULL;
    for (size_t i = 0; added && i < node->output_count; i++)
        *dxi_tensor_of(u, &node->outputs[i]) =
            (dxi_tensor){&added->outputs[i], places ? places[i] : (dxi_place){0}};
    return added;
}

/* A Shape or a Size is shared, so it gives what it did at the traced batch. */
static void measure(dxi_unfreezer *u, const dx_node *node)
{
    const dx_type *type = node->outputs[0].type;
    dxi_draft_value *sizes = type->contents.items ? dxi_compute_sizes(u->r, type) : NULL;
    if (sizes)
        *dxi_tensor_of(u, node->outputs) = (dxi_tensor){sizes};
    else if (!dxi_inherit_refusal(u, node->inputs[0]))
        dxi_refuse(u, "the sizes of `%s` at the traced batch cannot be computed", node->inputs[0]->name);
}

static bool is_random(const dx_node *node)
{
    if (!dxi_is_builtin(node, "Dropout"))
        return dxi_is_standard(node) && !dxi_is_pure(node);
    const dx_exprs is_training = dx_type_contents(dx_value_type(dx_node_input(node, 2)));
    return dx_node_input(node, 2) && !(is_training.count == 1 && dxi_is_integer(is_training.items[0], 0));
}

static bool has_known_shapes(dxi_unfreezer *u, const dx_node *node)
{
    for (size_t i = 0; i < node->output_count; i++)
        if (!node->outputs[i].omitted && node->has_builtin_rule && !node->outputs[i].type->dims.items)
            dxi_refuse(u, "`%s` is not a tensor of known rank", node->outputs[i].name);
    return dxi_may_go_on(u);
}

static void walk_plain_node(dxi_unfreezer *u, const dx_node *node)
{
    bool reads_samples = false;
    for (size_t i = 0; i < node->input_count; i++) {
        const dx_value *input = node->inputs[i];
        const bool is_refused = input && dxi_tensor_of(u, input)->refusal;
        /* Indices that were refused as a whole may make sense column by column. */
        if (is_refused && !(i == 1 && dxi_is_indexing(node)))
            dxi_inherit_refusal(u, input);
        reads_samples |= is_refused || (dxi_is_batched(u, input) && dxi_reads_elements(node, i));
    }
    if (!reads_samples && is_random(node))
        dxi_refuse(u, "it draws random numbers for the traced batch, which all samples would have to share");
    else if (!reads_samples)
        dxi_replace_node(u, (dxi_draft_node){.inputs = dxi_operands_of(u, node)}, NULL);
    else if (has_known_shapes(u, node))
        (dxi_is_view(node) ? dxi_batch_view : dxi_batch_node)(u, node);
}

static void walk_inlined(dxi_unfreezer *u, const dx_subgraph *subgraph)
{
    dxi_walk_nodes(u, subgraph);
    for (size_t i = 0; i < subgraph->owner->output_count; i++)
        *dxi_tensor_of(u, &subgraph->owner->outputs[i]) = *dxi_tensor_of(u, subgraph->outputs.items[i]);
}

static bool is_measuring(const dxi_unfreezer *u, const dx_node *node)
{
    const dx_value *input = dx_node_input(node, 0);
    return input && node->output_count == 1 && !dxi_reads_elements(node, 0) &&
           (dxi_is_batched(u, input) || dxi_tensor_of(u, input)->refusal);
}

static void walk_node(dxi_unfreezer *u, const dx_node *node)
{
    const dx_subgraph *inlined = dxi_inlined_subgraph(node);
    if (inlined)
        walk_inlined(u, inlined);
    else if (node->last_subgraph)
        dxi_batch_with_bodies(u, node);
    else if (is_measuring(u, node))
        measure(u, node);
    else
        walk_plain_node(u, node);
    for (size_t i = 0; i < node->output_count && u->refusal; i++)
        *dxi_tensor_of(u, &node->outputs[i]) = (dxi_tensor){.refusal = u->refusal};
}

static void add_constants(dxi_unfreezer *u, const dx_subgraph *subgraph)
{
    dxi_rewriter *r = u->r;
    for (size_t i = 0; i < subgraph->values.count; i++) {
        const dx_value *value = subgraph->values.items[i];
        dxi_draft_value *constant =
            value->is_constant ? dxi_new_draft_value(r, r->open, value, value->type) : NULL;
        if (constant && DXI_PUSH(r->arena, r->open->constants, constant)) {
            constant->is_constant = true;
            dxi_tensor_of(u, value)->value = constant;
        }
    }
}

void dxi_walk_nodes(dxi_unfreezer *u, const dx_subgraph *subgraph)
{
    const dxi_refusal *refusal = u->refusal;
    const dx_node *outer = u->node;
    add_constants(u, subgraph);
    for (size_t i = 0; i < subgraph->nodes.count && dxi_ok(u->ctx); i++) {
        const dxi_mark mark = dxi_arena_mark(&u->r->scratch);
        u->node = subgraph->nodes.items[i];
        u->refusal = NULL;
        dxi_start_spending(u->r->known);
        walk_node(u, subgraph->nodes.items[i]);
        dxi_stop_spending(u->r->known, 1);
        dxi_arena_rewind(&u->r->scratch, mark);
    }
    u->node = outer;
    u->refusal = refusal;
}
