/* Making the values of the old graph when they are asked for. */
#include "passes/rewrite/layout.h"
#include "passes/rewrite/reshape.h"
#include "passes/rewrite/sizes.h"

/* The nodes that lead to a value are counted as a tree, so the count must stop early. */
enum { MOST_WORTH_COUNTING = 12 };

const dx_value *dxi_unaliased(const dxi_rewriter *r, const dx_value *value)
{
    return value && r->fates[value->id].same_as ? r->fates[value->id].same_as : value;
}

bool dxi_is_made(const dxi_rewriter *r, const dx_value *value)
{
    const dxi_fate *fate = &r->fates[value->id];
    return fate->value && fate->scope->is_open;
}

void dxi_set_made(dxi_rewriter *r, const dx_value *value, dxi_draft_value *made)
{
    r->fates[value->id].value = made;
    r->fates[value->id].scope = r->open;
}

/* A formula cannot tell 0.0 from -0.0, which arithmetic may give. */
static bool may_hold_negative_zero(const dx_value *value, const dx_type *type)
{
    const dx_node *node = value->producer;
    if (!node || dxi_is_builtin(node, "Constant") || dxi_is_builtin(node, "ConstantOfShape") ||
        (dxi_is_builtin(node, "Cast") &&
         dxi_dtype_is(node->inputs[0]->type->dtype, DXI_CLASS_INT | DXI_CLASS_BOOL)))
        return false;
    for (size_t i = 0; i < type->contents.count; i++)
        if (dxi_is_integer(type->contents.items[i], 0))
            return true;
    return false;
}

static bool is_foldable(const dx_value *value, const dx_type *type)
{
    if (!type->contents.items || type->symbolic)
        return false;
    return dxi_dtype_is(type->dtype, DXI_CLASS_INT | DXI_CLASS_BOOL) ||
           (dxi_dtype_is(type->dtype, DXI_CLASS_FLOAT) && !may_hold_negative_zero(value, type));
}

static size_t cost_as_it_was(dxi_rewriter *r, const dx_node *node, size_t limit)
{
    size_t cost = 1;
    for (size_t i = 0; i < node->input_count && cost < limit; i++)
        cost += dxi_cost_to_supply(r, node->inputs[i], limit - cost);
    return cost;
}

size_t dxi_cost_to_supply(dxi_rewriter *r, const dx_value *value, size_t limit)
{
    value = dxi_unaliased(r, value);
    if (!value || !value->producer || dxi_is_made(r, value))
        return 0;
    const dx_type *type = dxi_type_now(r, value);
    if (is_foldable(value, type) || dxi_value_of_type(r, type))
        return 0;
    const size_t computed = dxi_cost_of_sizes(r, type);
    limit = limit < MOST_WORTH_COUNTING ? limit : MOST_WORTH_COUNTING;
    const size_t as_it_was = cost_as_it_was(r, value->producer, computed < limit ? computed : limit);
    return as_it_was < computed ? as_it_was : computed;
}

static dxi_draft_value *supply_constant(dxi_rewriter *r, const dx_value *value)
{
    dxi_draft_value *constant = dxi_new_draft_value(r, r->open, value, value->type);
    if (!constant || !DXI_PUSH(r->arena, r->open->constants, constant))
        return NULL;
    constant->is_constant = true;
    return constant;
}

static dxi_draft_value *make(dxi_rewriter *r, const dx_value *value, const dx_type *type)
{
    if (!value->producer)
        return supply_constant(r, value);
    dxi_draft_value *equal = dxi_value_of_type(r, type);
    const size_t computed = equal ? DXI_NO_WAY : dxi_cost_of_sizes(r, type);
    const size_t limit = computed < MOST_WORTH_COUNTING ? computed : MOST_WORTH_COUNTING;
    if (computed < DXI_NO_WAY && limit <= cost_as_it_was(r, value->producer, limit))
        equal = dxi_compute_sizes(r, type);
    if (!equal) {
        dxi_make_node(r, value->producer);
        return r->fates[value->id].value;
    }
    if (!equal->original && equal->body == r->open)
        equal->original = value;
    return equal;
}

dxi_draft_value *dxi_supply(dxi_rewriter *r, const dx_value *value)
{
    value = dxi_unaliased(r, value);
    if (!value || !dxi_ok(r->ctx))
        return NULL;
    const dx_type *type = value->type->contents.items ? dxi_type_now(r, value) : value->type;
    /* What is left as it is keeps its operands, lest a constant in it keep a runtime from loading it. */
    const bool keeps_operand = dxi_is_made(r, value) && dxi_is_verbatim(r->open->original);
    if (is_foldable(value, type) && !keeps_operand && !dxi_is_pinned(r->roles, value)) {
        const bool may_lend_name = (value->producer || value->is_constant) && !dxi_is_made(r, value);
        dxi_draft_value *constant = dxi_emit_constant(r, type, may_lend_name ? value : NULL);
        if (!dxi_is_made(r, value))
            dxi_set_made(r, value, constant);
        return constant;
    }
    if (!dxi_is_made(r, value))
        dxi_set_made(r, value, make(r, value, type));
    return r->fates[value->id].value;
}

dxi_draft_node *dxi_copy_node(dxi_rewriter *r, const dx_node *node, dxi_draft_value *const *inputs)
{
    const dxi_mark mark = dxi_arena_mark(&r->scratch);
    dxi_draft_node model = {.original = node,
                            .is_copy = true,
                            .op = node->op,
                            .input_count = node->input_count,
                            .inputs = DXI_NEW(&r->scratch, dxi_draft_value *, node->input_count + 1),
                            .is_unique = dxi_is_pinned(r->roles, node),
                            .must_stay = dxi_map_get(&r->roles->staying, node)};
    for (size_t i = 0; model.inputs && i < node->input_count; i++)
        model.inputs[i] = inputs && inputs[i] ? inputs[i] : dxi_supply(r, node->inputs[i]);
    dxi_draft_node *copy = dxi_emit_node(r, model, NULL);
    dxi_arena_rewind(&r->scratch, mark);
    for (size_t i = 0; copy && i < node->output_count; i++)
        dxi_set_made(r, &node->outputs[i], &copy->outputs[i]);
    return copy;
}

void dxi_make_node(dxi_rewriter *r, const dx_node *node)
{
    if (dxi_is_view(node))
        dxi_make_view(r, node);
    else
        dxi_make_with_cheap_operands(r, node);
}
