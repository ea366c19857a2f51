#include "passes/rewrite/reshape.h"

#include "passes/rewrite/sizes.h"

enum { LONGEST_CHAIN = 4, HIGHEST_RANK = 8 };

/* The first versions with these forms. */
enum { TARGET_AS_INPUT_SINCE = 5, FLATTEN_ANY_DTYPE_SINCE = 9 };

/* Work on sizes splits a graph between devices, so it weighs more than a view does. */
enum { WEIGHT_OF_A_VIEW = 1, WEIGHT_OF_SIZES = 2 };

typedef enum view_kind { AS_IT_WAS, NOTHING, RESHAPE, UNSQUEEZE, SQUEEZE, FLATTEN } view_kind;

typedef struct view {
    view_kind kind;
    size_t cost;
    const dx_value *source;
    const dx_type *target;
    bool allows_zero;
    int64_t axes[HIGHEST_RANK]; /* For Flatten, the one. */
    size_t axis_count;
} view;

static const view no_view = {.cost = DXI_NO_WAY};

static view cheaper(view a, view b)
{
    return b.cost < a.cost ? b : a;
}

static bool allows_zero(const dx_node *node)
{
    return dx_node_float(node, "allowzero", 0) != 0;
}

/* Targets of a Reshape. */

/* What the facts say of each size of the output. */
typedef struct axis_facts {
    bool is_positive, is_copied;
    bool reads_the_same; /* It is not 0, unless the size that a 0 copies is. */
} axis_facts;

static axis_facts facts_of_axis(dxi_rewriter *r, dx_exprs from, const dx_expr *size, size_t axis)
{
    dx_ctx *ctx = r->ctx;
    const dx_expr *is_positive = dx_ge(ctx, size, dx_integer(ctx, 1));
    axis_facts known = {dxi_is_known(r, is_positive),
                        axis < from.count &&
                            dxi_are_same(r, (dx_exprs){&from.items[axis], 1}, (dx_exprs){&size, 1})};
    known.reads_the_same =
        known.is_positive || known.is_copied ||
        (axis < from.count &&
         dxi_is_known(r, dx_or(ctx, is_positive, dx_eq(ctx, from.items[axis], dx_integer(ctx, 0)))));
    return known;
}

/* Returns the Reshape with a -1 at `inferred`, unless that is the rank, and with a 0 for what it can copy if
 * `copies`. */
static view reshape_with(dxi_rewriter *r, dx_exprs to, const axis_facts *known, size_t inferred, bool copies)
{
    const dx_expr *target[HIGHEST_RANK];
    view way = {RESHAPE};
    for (size_t axis = 0; axis < to.count; axis++) {
        if (inferred < to.count && axis != inferred && !known[axis].is_positive)
            return no_view;
        const bool is_copied = copies && known[axis].is_copied && to.items[axis]->flags & DXI_SYMBOLIC;
        target[axis] = axis == inferred ? dx_integer(r->ctx, -1)
                       : is_copied      ? dx_integer(r->ctx, 0)
                                        : to.items[axis];
        way.allows_zero |= axis != inferred && !known[axis].reads_the_same;
    }
    if (way.allows_zero && (copies || r->roles->version < DXI_ALLOWZERO_SINCE))
        return no_view;
    way.target = dxi_sizes_type(r->ctx, (dx_exprs){target, to.count}, false);
    way.cost = WEIGHT_OF_A_VIEW + WEIGHT_OF_SIZES * dxi_cost_of_sizes(r, way.target);
    return way;
}

static view best_reshape(dxi_rewriter *r, dx_exprs from, dx_exprs to)
{
    axis_facts known[HIGHEST_RANK];
    for (size_t axis = 0; axis < to.count; axis++)
        known[axis] = facts_of_axis(r, from, to.items[axis], axis);
    view best = no_view;
    for (int copies = 1; copies >= 0; copies--)
        for (size_t inferred = to.count + 1; inferred-- && best.cost > WEIGHT_OF_A_VIEW;)
            if (inferred == to.count || to.items[inferred]->flags & DXI_SYMBOLIC)
                best = cheaper(best, reshape_with(r, to, known, inferred, copies));
    return best;
}

/* Views that need no target. */

/* Lists the axes of size 1 that `longer` has beyond `shorter`, if that is all that tells them apart. */
static view ones_between(view_kind kind, dx_exprs shorter, dx_exprs longer)
{
    view way = {kind, WEIGHT_OF_A_VIEW};
    size_t matched = 0;
    for (size_t axis = 0; axis < longer.count; axis++) {
        if (matched < shorter.count && shorter.items[matched] == longer.items[axis])
            matched++;
        else if (dxi_is_integer(longer.items[axis], 1))
            way.axes[way.axis_count++] = (int64_t)axis;
        else
            return no_view;
    }
    return matched == shorter.count ? way : no_view;
}

static view flattening(dxi_rewriter *r, dx_exprs from, dx_exprs to)
{
    for (size_t axis = 1; to.count == 2 && axis < from.count && r->roles->version >= FLATTEN_ANY_DTYPE_SINCE;
         axis++) {
        const dx_expr *halves[] = {dx_product(r->ctx, from.items, axis),
                                   dx_product(r->ctx, from.items + axis, from.count - axis)};
        if (halves[0] && halves[1] && dxi_are_same(r, (dx_exprs){halves, 2}, to))
            return (view){FLATTEN, WEIGHT_OF_A_VIEW, .axes = {(int64_t)axis}};
    }
    return no_view;
}

static view best_view_between(dxi_rewriter *r, const dx_type *source, dx_exprs to)
{
    const dx_exprs from = source->dims;
    if (dxi_are_same(r, from, to))
        return (view){NOTHING};
    if (!from.items || from.count > HIGHEST_RANK || to.count > HIGHEST_RANK ||
        !dxi_is_common_dtype(source->dtype) || r->roles->version < TARGET_AS_INPUT_SINCE)
        return no_view;
    view best = from.count < to.count ? ones_between(UNSQUEEZE, from, to) : ones_between(SQUEEZE, to, from);
    if (best.cost > WEIGHT_OF_A_VIEW)
        best = best_reshape(r, from, to);
    return best.cost > WEIGHT_OF_A_VIEW ? cheaper(best, flattening(r, from, to)) : best;
}

/* Chains. */

static view best_view(dxi_rewriter *r, const dx_node *node, size_t depth);

/* Returns what it costs to have the source of a view, as far as other views go. */
static size_t cost_of_source(dxi_rewriter *r, const dx_value *source, size_t depth)
{
    if (dxi_is_made(r, source) || !source->producer)
        return 0;
    if (dxi_computes_formulas(source->producer))
        return WEIGHT_OF_SIZES * dxi_cost_to_supply(r, source, DXI_NO_WAY);
    return dxi_is_view(source->producer) && depth < LONGEST_CHAIN
               ? best_view(r, source->producer, depth + 1).cost
               : 0;
}

/* Returns the cheapest way to `to` from the source or from one before it in a chain. `as_it_was` is a way
 * from the source. */
static view best_along_chain(dxi_rewriter *r, const dx_value *source, dx_exprs to, view as_it_was,
                             size_t depth)
{
    view best = no_view;
    for (size_t step = depth; step <= LONGEST_CHAIN; step++) {
        view way = step == depth ? as_it_was : no_view;
        if (to.items && way.cost > WEIGHT_OF_A_VIEW)
            way = cheaper(way, best_view_between(r, dxi_type_now(r, source), to));
        way.source = source;
        way.cost += cost_of_source(r, source, step);
        best = cheaper(best, way);
        if (!source->producer || !dxi_is_view(source->producer))
            break;
        source = dxi_unaliased(r, source->producer->inputs[0]);
    }
    return best;
}

static view best_view(dxi_rewriter *r, const dx_node *node, size_t depth)
{
    const size_t of_operand = dxi_cost_to_supply(r, dx_node_input(node, 1), DXI_NO_WAY);
    return best_along_chain(r, dxi_unaliased(r, node->inputs[0]), dxi_type_now(r, &node->outputs[0])->dims,
                            (view){AS_IT_WAS, WEIGHT_OF_A_VIEW + WEIGHT_OF_SIZES * of_operand}, depth);
}

/* Making the view. */

/* For a Reshape that must refuse what it did, the same target but for a 0 in place of each size that is the
 * input's. */
static view same_reshape(dxi_rewriter *r, const dx_node *node)
{
    dx_ctx *ctx = r->ctx;
    const dx_exprs from = dxi_type_now(r, node->inputs[0])->dims;
    const dx_exprs given = dx_type_contents(dxi_type_now(r, dx_node_input(node, 1)));
    const dx_expr *target[HIGHEST_RANK];
    if (!dxi_is_builtin(node, "Reshape") || !given.items || given.count > HIGHEST_RANK)
        return (view){AS_IT_WAS};
    for (size_t axis = 0; axis < given.count; axis++) {
        const dx_expr *size = given.items[axis];
        const bool is_copied = axis < from.count && from.items[axis] == size && size->flags & DXI_SYMBOLIC;
        if (!is_copied && allows_zero(node) && !dxi_is_known(r, dx_ne(ctx, size, dx_integer(ctx, 0))))
            return (view){AS_IT_WAS};
        target[axis] = is_copied ? dx_integer(ctx, 0) : size;
    }
    const view way = {RESHAPE, .source = node->inputs[0],
                      .target = dxi_sizes_type(ctx, (dx_exprs){target, given.count}, false)};
    const size_t cost = dxi_cost_of_sizes(r, way.target);
    return cost < dxi_cost_to_supply(r, node->inputs[1], cost + 1) ? way : (view){AS_IT_WAS};
}

/* With no node, it is a new one whose output has that type. */
static dxi_draft_value *emit_view(dxi_rewriter *r, const dx_node *node, const view *way, const dx_type *type)
{
    static const char *const ops[] = {
        [RESHAPE] = "Reshape", [UNSQUEEZE] = "Unsqueeze", [SQUEEZE] = "Squeeze", [FLATTEN] = "Flatten"};
    dxi_draft_value *inputs[2] = {dxi_supply(r, way->source)};
    if (way->kind == NOTHING)
        return inputs[0];
    dxi_draft_node model = {.original = node,
                            .op = ops[way->kind],
                            .inputs = inputs,
                            .input_count = 1,
                            .must_stay = node && dxi_map_get(&r->roles->staying, node)};
    if (way->kind == FLATTEN) {
        model.attrs[0] = (dxi_draft_attr){"axis", way->axes[0]};
    } else if (way->kind != RESHAPE) {
        dxi_set_axes(r, &model, (dx_ints){way->axes, way->axis_count});
    } else {
        inputs[model.input_count++] = dxi_compute_sizes(r, way->target);
        model.is_copy = dxi_is_builtin(node, "Reshape") && allows_zero(node) == way->allows_zero;
        if (way->allows_zero && !model.is_copy)
            model.attrs[0] = (dxi_draft_attr){"allowzero", 1};
    }
    return dxi_emit_new(r, model, type);
}

/* An index is often expanded and then given one more axis. Giving that axis to what is expanded costs nothing
 * if that is a constant or a view itself. */

/* Returns the dims that `small` needs for the Expand to give the axes that `added` inserts. */
static dx_shape with_added_axes(dx_ctx *ctx, dx_exprs small, size_t rank, const view *added)
{
    dx_shape shape = {0};
    const size_t missing = rank - added->axis_count - small.count;
    for (size_t axis = 0, next = 0; axis < rank; axis++) {
        const bool is_added = next < added->axis_count && added->axes[next] == (int64_t)axis;
        const dx_expr *size =
            is_added || axis - next < missing ? dx_integer(ctx, 1) : small.items[axis - next - missing];
        next += is_added;
        if (size && (shape.rank > 0 || !dxi_is_integer(size, 1)))
            shape.dims[shape.rank++] = size;
    }
    return shape;
}

static dxi_draft_value *reshaped(dxi_rewriter *r, const dx_value *value, const dx_shape *shape)
{
    const dx_type *type = dx_tensor_type(r->ctx, value->type->dtype, shape), *now = dxi_type_now(r, value);
    const dxi_draft_value *constant = now->contents.items && !now->symbolic ? dxi_supply(r, value) : NULL;
    if (constant && constant->is_constant)
        return dxi_emit_constant(
            r, dx_type_with_contents(r->ctx, type, now->contents.items, now->contents.count), NULL);
    const view way = best_along_chain(r, dxi_unaliased(r, value), dxi_dims_of(shape), no_view, 0);
    return way.cost < DXI_NO_WAY ? emit_view(r, NULL, &way, type) : NULL;
}

static dxi_draft_value *expanded_in_place(dxi_rewriter *r, const dx_node *node)
{
    const dx_value *source = dxi_unaliased(r, node->inputs[0]);
    const dx_node *expand = source->producer;
    if (dxi_is_made(r, source) || !dxi_is_builtin(expand, "Expand") ||
        !dxi_is_common_dtype(source->type->dtype))
        return NULL;
    const dx_exprs small = dxi_type_now(r, expand->inputs[0])->dims, from = dxi_type_now(r, source)->dims;
    const dx_exprs to = dxi_type_now(r, &node->outputs[0])->dims;
    if (!small.items || !from.items || !to.items || to.count > HIGHEST_RANK || from.count >= to.count)
        return NULL;
    const view added = ones_between(UNSQUEEZE, from, to);
    const dx_type *target = dxi_sizes_type(r->ctx, to, false);
    const dx_value *input = dxi_unaliased(r, expand->inputs[0]);
    const bool saves_a_view = !dxi_type_now(r, input)->symbolic ||
                              (!dxi_is_made(r, input) && input->producer && dxi_is_view(input->producer));
    const size_t most = saves_a_view ? 1 + dxi_cost_to_supply(r, expand->inputs[1], DXI_NO_WAY) : 0;
    if (added.cost >= DXI_NO_WAY || dxi_cost_of_sizes(r, target) > most)
        return NULL;
    const dx_shape shape = with_added_axes(r->ctx, small, to.count, &added);
    dxi_draft_value *inputs[] = {reshaped(r, expand->inputs[0], &shape), dxi_compute_sizes(r, target)};
    const dxi_draft_node model = {.original = node, .op = "Expand", .inputs = inputs, .input_count = 2};
    return inputs[0] && inputs[1] ? dxi_emit_new(r, model, NULL) : NULL;
}

void dxi_make_view(dxi_rewriter *r, const dx_node *node)
{
    const bool stays = dxi_map_get(&r->roles->staying, node);
    dxi_draft_value *made = stays ? NULL : expanded_in_place(r, node);
    const view way = made ? no_view : stays ? same_reshape(r, node) : best_view(r, node, 0);
    if (!made && way.kind != AS_IT_WAS)
        made = emit_view(r, node, &way, NULL);
    if (made)
        dxi_set_made(r, &node->outputs[0], made);
    else
        dxi_copy_node(r, node, NULL);
}
