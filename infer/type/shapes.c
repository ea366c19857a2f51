/* Questions and rules on bare shapes. */
#include "dimexpr/expr_internal.h"
#include "infer/type/shapes_internal.h"
#include "infer/type/type_internal.h"

bool dxi_axis_from_front(int64_t axis, size_t rank, size_t *from_front)
{
    const uint64_t counted = (uint64_t)axis + (axis < 0 ? rank : 0);
    if (counted >= rank)
        return false;
    *from_front = counted;
    return true;
}

static bool accept_dims(dx_ctx *ctx, dx_exprs dims)
{
    if (dxi_accept(ctx, dims.items || !dims.count) && dims.count > ctx->limits[DX_LIMIT_RANK])
        dxi_fail_limit(ctx, DX_LIMIT_RANK, "the rank of a tensor");
    for (size_t axis = 0; axis < dims.count && dxi_ok(ctx); axis++)
        dxi_accept(ctx, dims.items[axis]);
    return dxi_ok(ctx);
}

/* Questions. */

dx_answer dx_same_shape(dx_facts *facts, dx_exprs a, dx_exprs b)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    if (!a.items || !b.items || !dxi_ok(ctx))
        return DX_MAYBE;
    const dx_expr *same = dx_boolean(ctx, a.count == b.count);
    for (size_t axis = 0; axis < a.count && axis < b.count; axis++)
        same = dx_and(ctx, same, dx_eq(ctx, a.items[axis], b.items[axis]));
    return dx_facts_decide(facts, same);
}

dx_answer dx_same_element_count(dx_facts *facts, dx_exprs a, dx_exprs b)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    if (!a.items || !b.items)
        return DX_MAYBE;
    return dx_facts_decide(facts,
                           dx_eq(ctx, dx_product(ctx, a.items, a.count), dx_product(ctx, b.items, b.count)));
}

static const dx_expr *product_of_axes(dx_ctx *ctx, dx_exprs dims, const int64_t *axes, size_t count)
{
    const dx_expr *product = dx_integer(ctx, 1);
    for (size_t i = 0; i < count && dxi_accept(ctx, axes); i++) {
        size_t axis = 0;
        if (dxi_axis_from_front(axes[i], dims.count, &axis))
            product = dx_mul(ctx, product, dims.items[axis]);
        else
            dx_ctx_fail(ctx, DX_ERR_ARGUMENT, DXI_NO_SUCH_AXIS, axes[i], dims.count);
    }
    return product;
}

dx_answer dx_same_product(dx_facts *facts, dx_exprs a, const int64_t *a_axes, size_t a_count, dx_exprs b,
                          const int64_t *b_axes, size_t b_count)
{
    dx_ctx *ctx = dx_facts_ctx(facts);
    if (!a.items || !b.items)
        return DX_MAYBE;
    const dx_expr *left = product_of_axes(ctx, a, a_axes, a_count);
    return dx_facts_decide(facts, dx_eq(ctx, left, product_of_axes(ctx, b, b_axes, b_count)));
}

dx_answer dx_can_broadcast(dx_facts *facts, const dx_expr *a, const dx_expr *b)
{
    return dx_facts_decide(facts, dx_broadcastable(dx_facts_ctx(facts), a, b));
}

/* Reductions. */

uint64_t dxi_axes_mask(dx_ctx *ctx, const int64_t *axes, size_t count, size_t rank)
{
    uint64_t mask = count || !rank ? 0 : UINT64_MAX >> (DX_MAX_RANK - rank);
    for (size_t i = 0; i < count && dxi_accept(ctx, axes); i++) {
        size_t axis = 0;
        if (!dxi_axis_from_front(axes[i], rank, &axis))
            dx_ctx_fail(ctx, DX_ERR_SHAPE, DXI_NO_SUCH_AXIS, axes[i], rank);
        else if (mask >> axis & 1)
            dx_ctx_fail(ctx, DX_ERR_SHAPE, "axis %zu is given twice", axis);
        mask |= UINT64_C(1) << axis;
    }
    return dxi_ok(ctx) ? mask : 0;
}

dx_shape dxi_reduced_shape(dx_ctx *ctx, dx_exprs dims, uint64_t mask, bool keepdim)
{
    dx_shape shape = {0};
    for (size_t axis = 0; axis < dims.count; axis++) {
        if (!(mask >> axis & 1))
            dx_shape_append(ctx, &shape, dims.items[axis]);
        else if (keepdim)
            dx_shape_append(ctx, &shape, dx_integer(ctx, 1));
    }
    return shape;
}

dx_status dx_reduce_shape(dx_ctx *ctx, dx_exprs input, const int64_t *axes, size_t count, bool keepdim,
                          dx_shape *result)
{
    dx_shape shape = {0};
    if (dxi_accept(ctx, result && input.items) && accept_dims(ctx, input))
        shape = dxi_reduced_shape(ctx, input, dxi_axes_mask(ctx, axes, count, input.count), keepdim);
    if (result)
        *result = shape;
    return dx_ctx_status(ctx);
}

/* Broadcasting. */

/* Returns the size that meets `axis` of a shape of that rank, or NULL in front of the first. */
static const dx_expr *aligned_size(dx_exprs dims, size_t rank, size_t axis)
{
    return axis + dims.count >= rank ? dims.items[axis + dims.count - rank] : NULL;
}

/* Returns whether `whole` is a broadcast of all that `part` is, and so is the broadcast of the two. */
static bool has_absorbed(const dx_expr *whole, const dx_expr *part)
{
    if (whole->kind != DX_BROADCAST)
        return false;
    const dx_exprs parts = dxi_parts(&part, DX_BROADCAST);
    size_t found = 0;
    for (size_t i = 0; i < whole->count && found < parts.count; i++)
        if (whole->operands[i] == parts.items[found])
            found++;
    return found == parts.count;
}

void dxi_align_broadcast(dx_ctx *ctx, dx_exprs a, dx_exprs b, dxi_aligned *aligned)
{
    const size_t rank = aligned->shape.rank = a.count > b.count ? a.count : b.count;
    for (size_t axis = 0; axis < rank; axis++) {
        const dx_expr *left = aligned_size(a, rank, axis), *right = aligned_size(b, rank, axis);
        const dx_expr *size = NULL, *condition = NULL;
        if (!left || (right && (dxi_is_integer(left, 1) || has_absorbed(right, left)))) {
            size = right;
        } else if (!right || left == right || dxi_is_integer(right, 1) || has_absorbed(left, right)) {
            size = left;
        } else {
            condition = dx_broadcastable(ctx, left, right);
            size = dx_expr_kind(condition) == DX_FALSE ? NULL : dx_broadcast(ctx, left, right);
        }
        aligned->shape.dims[axis] = size;
        aligned->conditions[axis] = condition;
    }
}

void dxi_align_broadcast_to(dx_ctx *ctx, dx_exprs input, dx_exprs target, dxi_aligned *aligned)
{
    if (input.count > target.count)
        dx_ctx_fail(ctx, DX_ERR_SHAPE, "cannot broadcast a tensor of rank %zu to rank %zu", input.count,
                    target.count);
    aligned->shape.rank = target.count;
    for (size_t axis = 0; axis < target.count; axis++) {
        const dx_expr *from = aligned_size(input, target.count, axis), *to = target.items[axis];
        int64_t constant = 0;
        if (to && !(to->flags & DXI_SYMBOLIC) && dx_expr_int64(dx_simplify(ctx, to), &constant) &&
            constant < 0) {
            if (constant < -1 || !from)
                dx_ctx_fail(ctx, DX_ERR_SHAPE, "axis %zu of the target shape cannot be %" PRId64, axis,
                            constant);
            to = from;
        }
        aligned->shape.dims[axis] = to;
        aligned->conditions[axis] =
            from && from != to && !dxi_is_integer(from, 1) && !(to && has_absorbed(to, from))
                ? dx_or(ctx, dx_eq(ctx, from, to), dx_eq(ctx, from, dx_integer(ctx, 1)))
                : NULL;
    }
}

static bool accept_operands(dx_ctx *ctx, dx_exprs a, dx_exprs b, const dx_shape *result)
{
    return dxi_accept(ctx, result && a.items && b.items) && accept_dims(ctx, a) && accept_dims(ctx, b);
}

static dx_status give_result(dx_ctx *ctx, const dx_shape *shape, const dx_expr *condition, dx_shape *result,
                             const dx_expr **requirement)
{
    if (result)
        *result = dxi_ok(ctx) ? *shape : (dx_shape){0};
    if (requirement)
        *requirement = dxi_ok(ctx) ? condition : NULL;
    return dx_ctx_status(ctx);
}

dx_status dx_broadcast_shape(dx_ctx *ctx, dx_exprs a, dx_exprs b, dx_shape *result,
                             const dx_expr **requirement)
{
    dxi_aligned aligned = {0};
    if (accept_operands(ctx, a, b, result))
        dxi_align_broadcast(ctx, a, b, &aligned);
    const dx_expr *all = dx_boolean(ctx, true);
    for (size_t axis = 0; axis < aligned.shape.rank; axis++) {
        if (aligned.conditions[axis])
            all = dx_and(ctx, all, aligned.conditions[axis]);
        if (dx_expr_kind(all) == DX_FALSE)
            dx_ctx_fail(ctx, DX_ERR_SHAPE, DXI_NOT_BROADCASTABLE, axis);
    }
    return give_result(ctx, &aligned.shape, all, result, requirement);
}

dx_status dx_broadcast_to_shape(dx_ctx *ctx, dx_exprs input, dx_exprs target, dx_shape *result,
                                const dx_expr **requirement)
{
    dxi_aligned aligned = {0};
    if (accept_operands(ctx, input, target, result))
        dxi_align_broadcast_to(ctx, input, target, &aligned);
    const dx_expr *all = dx_boolean(ctx, true);
    for (size_t axis = 0; axis < aligned.shape.rank; axis++) {
        if (aligned.conditions[axis])
            all = dx_and(ctx, all, aligned.conditions[axis]);
        all = dx_and(ctx, all, dx_ge(ctx, aligned.shape.dims[axis], dx_integer(ctx, 0)));
        if (dx_expr_kind(all) == DX_FALSE)
            dx_ctx_fail(ctx, DX_ERR_SHAPE, DXI_NOT_BROADCASTABLE_TO, axis);
    }
    return give_result(ctx, &aligned.shape, all, result, requirement);
}
