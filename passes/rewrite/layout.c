#include "passes/rewrite/layout.h"

#include "passes/rewrite/reshape.h"
#include "passes/rewrite/sizes.h"

enum { MOST_OPERANDS = DXI_SLICE_STEPS + 1 };

static dx_exprs contents_of(dxi_rewriter *r, const dx_node *node, size_t input)
{
    return dx_type_contents(dxi_type_now(r, dx_node_input(node, input)));
}

static bool are_all_within(dx_exprs numbers, int64_t least, int64_t most)
{
    for (size_t i = 0; i < numbers.count; i++) {
        int64_t value = 0;
        if (!dx_expr_int64(numbers.items[i], &value) || value < least || value > most)
            return false;
    }
    return numbers.items != NULL;
}

static bool slices_forwards(dxi_rewriter *r, const dx_node *node)
{
    return dxi_is_builtin(node, "Slice") &&
           (!dx_node_input(node, DXI_SLICE_STEPS) ||
            are_all_within(contents_of(r, node, DXI_SLICE_STEPS), 1, INT64_MAX));
}

/* Nodes that do nothing. */

static bool pads_nothing(dxi_rewriter *r, const dx_node *node)
{
    const dx_ints pads = dx_node_ints(node, "pads");
    for (size_t i = 0; i < pads.count; i++)
        if (pads.items[i] != 0)
            return false;
    return pads.items || are_all_within(contents_of(r, node, 1), 0, 0);
}

static bool permutes_nothing(const dx_node *node)
{
    const dx_ints order = dx_node_ints(node, "perm");
    for (size_t i = 0; i < order.count; i++)
        if (order.items[i] != (int64_t)i)
            return false;
    return order.items != NULL;
}

static bool is_empty(const dx_type *type)
{
    for (size_t axis = 0; axis < type->dims.count; axis++)
        if (dxi_is_integer(type->dims.items[axis], 0))
            return true;
    return false;
}

static const dx_value *only_part(dxi_rewriter *r, const dx_node *concat)
{
    const dx_value *part = NULL;
    for (size_t i = 0; i < concat->input_count; i++) {
        if (!concat->inputs[i] || is_empty(dxi_type_now(r, concat->inputs[i])))
            continue;
        if (part)
            return NULL;
        part = concat->inputs[i];
    }
    return part;
}

/* Returns the operand that meets the operator's identity element. Floats have none, for the sign of a zero.
 */
static const dx_value *beside_identity(dxi_rewriter *r, const dx_node *node)
{
    static const struct {
        const char *op;
        int64_t identity;
        bool commutes;
    } operators[] = {{"Add", 0, true}, {"And", 1, true}, {"Div", 1, false},
                     {"Mul", 1, true}, {"Or", 0, true},  {"Sub", 0, false}};
    if (node->input_count != 2 || !dxi_dtype_is(node->outputs[0].type->dtype, DXI_CLASS_INT | DXI_CLASS_BOOL))
        return NULL;
    for (size_t i = 0; i < DX_COUNT(operators); i++)
        for (size_t side = !operators[i].commutes; side < 2 && dxi_is_builtin(node, operators[i].op); side++)
            if (are_all_within(contents_of(r, node, side), operators[i].identity, operators[i].identity))
                return node->inputs[!side];
    return NULL;
}

/* Returns the input that the node passes on if it leaves the shape as it is. */
static const dx_value *moved_input(dxi_rewriter *r, const dx_node *node)
{
    if (dxi_is_builtin(node, "Concat"))
        return only_part(r, node);
    const bool only_resizes = dxi_is_view(node) || dxi_is_builtin(node, "Expand") ||
                              dxi_is_builtin(node, "Tile") || dxi_is_builtin(node, "Split") ||
                              slices_forwards(r, node);
    return only_resizes ? node->inputs[0] : beside_identity(r, node);
}

const dx_value *dxi_unchanged_input(dxi_rewriter *r, const dx_node *node)
{
    if (node->output_count != 1 || !dx_node_input(node, 0) || !node->has_builtin_rule)
        return NULL;
    const dx_type *output = node->outputs[0].type;
    const bool is_cast = dxi_is_builtin(node, "Cast") || dxi_is_builtin(node, "CastLike");
    /* A cast to a float of 8 bits may saturate. */
    if (dxi_is_builtin(node, "Identity") ||
        (is_cast && output->dtype == node->inputs[0]->type->dtype && output->dtype &&
         !dxi_dtype_is(output->dtype, DXI_CLASS_FLOAT8)) ||
        (dxi_is_builtin(node, "Pad") && pads_nothing(r, node)) ||
        (dxi_is_builtin(node, "Transpose") && permutes_nothing(node)))
        return node->inputs[0];
    const dx_value *input = moved_input(r, node);
    return input && dxi_are_same(r, dxi_type_now(r, input)->dims, dxi_type_now(r, &node->outputs[0])->dims)
               ? input
               : NULL;
}

/* Cheaper operands. */

/* Returns those sizes if they cost less than the operand, else NULL. */
static dxi_draft_value *if_cheaper(dxi_rewriter *r, const dx_value *operand, dx_exprs sizes)
{
    const dx_type *type = operand->type->dtype == DX_INT64 ? dxi_sizes_type(r->ctx, sizes, false) : NULL;
    const size_t cost = dxi_cost_of_sizes(r, type);
    return cost < dxi_cost_to_supply(r, operand, cost + 1) ? dxi_compute_sizes(r, type) : NULL;
}

/* A 1 stands for a size that the input has already. */
static dxi_draft_value *expand_target(dxi_rewriter *r, const dx_node *node)
{
    const dx_exprs from = dxi_type_now(r, node->inputs[0])->dims, given = contents_of(r, node, 1);
    const dx_expr *target[DX_MAX_RANK];
    if (!from.items || !given.items || given.count > DX_MAX_RANK)
        return NULL;
    for (size_t i = 0; i < given.count; i++) {
        const size_t from_end = given.count - i;
        const bool is_kept = from_end <= from.count && given.items[i]->flags & DXI_SYMBOLIC &&
                             dxi_are_same(r, (dx_exprs){&from.items[from.count - from_end], 1},
                                          (dx_exprs){&given.items[i], 1});
        target[i] = is_kept ? dx_integer(r->ctx, 1) : given.items[i];
    }
    return if_cheaper(r, node->inputs[1], (dx_exprs){target, given.count});
}

/* Returns a constant for a place that is a fixed distance from the end of its axis, or past it. */
static const dx_expr *from_the_end(dxi_rewriter *r, const dx_expr *place, const dx_expr *size)
{
    dx_ctx *ctx = r->ctx;
    if (!(place->flags & DXI_SYMBOLIC))
        return place;
    if (dxi_is_known(r, dx_ge(ctx, place, size)))
        return dx_integer(ctx, INT64_MAX);
    const dx_expr *offset = dx_sub(ctx, place, size);
    return dx_expr_kind(offset) == DX_INTEGER && offset->integer.small < 0 &&
                   dxi_is_known(r, dx_ge(ctx, place, dx_integer(ctx, 0)))
               ? offset
               : place;
}

static dxi_draft_value *slice_places(dxi_rewriter *r, const dx_node *node, size_t input)
{
    const dx_exprs dims = dxi_type_now(r, node->inputs[0])->dims, given = contents_of(r, node, input);
    const dx_exprs axes = contents_of(r, node, DXI_SLICE_AXES);
    const int64_t rank = (int64_t)dims.count;
    const dx_expr *places[DX_MAX_RANK];
    const bool has_axes = dx_node_input(node, DXI_SLICE_AXES);
    if (!given.items || given.count > dims.count ||
        (has_axes && (axes.count != given.count || !are_all_within(axes, -rank, rank - 1))))
        return NULL;
    for (size_t i = 0; i < given.count; i++)
        places[i] =
            from_the_end(r, given.items[i],
                         dims.items[has_axes ? (size_t)((axes.items[i]->integer.small + rank) % rank) : i]);
    return if_cheaper(r, node->inputs[input], (dx_exprs){places, given.count});
}

void dxi_make_with_cheap_operands(dxi_rewriter *r, const dx_node *node)
{
    dxi_draft_value *inputs[MOST_OPERANDS] = {0};
    const bool may_change =
        !node->is_unchecked && node->input_count <= MOST_OPERANDS && dx_node_input(node, 1);
    if (may_change && dxi_is_builtin(node, "Expand")) {
        inputs[0] = dxi_supply(r, node->inputs[0]);
        inputs[1] = expand_target(r, node);
    } else if (may_change && slices_forwards(r, node)) {
        inputs[0] = dxi_supply(r, node->inputs[0]);
        inputs[DXI_SLICE_STARTS] = slice_places(r, node, DXI_SLICE_STARTS);
        inputs[DXI_SLICE_ENDS] = slice_places(r, node, DXI_SLICE_ENDS);
    }
    dxi_copy_node(r, node, may_change ? inputs : NULL);
}
