#include "infer/rules/helpers/common.h"

#include "infer/graph/graph_internal.h"
#include "infer/rules/helpers/trust.h"

#include <inttypes.h>
#include <string.h>

void dxi_infer_same_shape(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape shape = dx_input_shape(site, 0);
    dx_set_output(site, 0, &shape);
}

dx_shape dxi_broadcast_inputs(dx_site *site)
{
    dx_shape shape = dx_input_shape(site, 0);
    for (size_t i = 1; i < dx_input_count(site); i++) {
        const dx_shape next = dx_input_shape(site, i);
        shape = dx_require_broadcast(site, &shape, &next);
    }
    return shape;
}

void dxi_infer_broadcast(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape shape = dxi_broadcast_inputs(site);
    dx_set_output(site, 0, &shape);
}

bool dxi_is_constant(const dx_expr *expr, int64_t value)
{
    int64_t actual = 0;
    return dx_expr_int64(expr, &actual) && actual == value;
}

bool dxi_holds(dx_site *site, const dx_expr *condition)
{
    return dx_site_decide(site, condition) == DX_YES;
}

const dx_expr *dxi_choose(dx_ctx *ctx, dx_site *site, const dx_expr *condition, const dx_expr *a,
                          const dx_expr *b)
{
    if (a == b)
        return a;
    const dx_answer answer = dx_site_decide(site, condition);
    if (answer == DX_MAYBE)
        return dx_select(ctx, condition, a, b);
    return answer == DX_YES ? a : b;
}

const dx_expr *dxi_volume(dx_ctx *ctx, const dx_shape *shape, size_t from, size_t to)
{
    if (to > shape->rank)
        to = shape->rank;
    return from < to ? dx_product(ctx, shape->dims + from, to - from) : DXI_INT(1);
}

void dxi_append_axes(dx_ctx *ctx, dx_shape *shape, const dx_shape *source, size_t from, size_t to)
{
    for (size_t axis = from; axis < to && axis < source->rank; axis++)
        dx_shape_append(ctx, shape, source->dims[axis]);
}

const dx_node *dxi_made_by(const dx_value *value, const char *op)
{
    const dx_node *producer = dx_value_producer(value);
    return dxi_is_builtin(producer, op) ? producer : NULL;
}

const dx_expr *dxi_last_size(const dx_shape *shape)
{
    return shape->rank > 0 ? shape->dims[shape->rank - 1] : NULL;
}

dx_shape dxi_input_of_min_rank(dx_site *site, size_t input, size_t rank)
{
    const dx_shape shape = dx_input_shape(site, input);
    if (shape.rank < rank)
        dx_reject(site, "input %zu must have rank %zu or more, not %zu", input, rank, shape.rank);
    return shape;
}

void dxi_require_shape(dx_site *site, size_t input, const char *name, const dx_shape *shape)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape actual = dx_input_shape(site, input);
    if (actual.rank != shape->rank)
        dx_reject(site, "`%s` must have rank %zu, not %zu", name, shape->rank, actual.rank);
    for (size_t axis = 0; axis < actual.rank && dx_site_ok(site); axis++)
        dxi_require_equal(site, actual.dims[axis], shape->dims[axis],
                          "axis %zu of `%s` does not match the other inputs", axis, name);
}

void dxi_require_input_broadcasts(dx_site *site, size_t input, const dx_shape *target)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape shape = dx_input_shape(site, input);
    dxi_require_broadcast_to(site, &shape, target);
}

void dxi_require_scalar(dx_ctx *ctx, dx_site *site, size_t input, const char *name)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape shape = dx_input_shape(site, input);
    for (size_t axis = 0; axis < shape.rank; axis++)
        dxi_require_equal(site, shape.dims[axis], DXI_INT(1), "`%s` must hold exactly one element", name);
}

void dxi_require_per_channel(dx_ctx *ctx, dx_site *site, size_t input, const char *name,
                             const dx_expr *channels)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape shape = dx_input_shape(site, input);
    if (shape.rank > 1)
        dx_reject(site, "`%s` must be a scalar or a vector, not of rank %zu", name, shape.rank);
    else if (shape.rank == 1 && shape.dims[0] != channels)
        dx_require(site,
                   dx_or(ctx, dx_eq(ctx, shape.dims[0], DXI_INT(1)), dx_eq(ctx, shape.dims[0], channels)),
                   "`%s` must hold one value, or one for each channel", name);
}

dx_exprs dxi_input_list(dx_site *site, size_t input, const char *name)
{
    const dx_exprs dims = dx_type_dims(dx_input_type(site, input));
    if (dims.items && dims.count != 1)
        dx_reject(site, "`%s` must have rank 1, not %zu", name, dims.count);
    return dx_input_contents(site, input);
}

dx_shape dxi_shape_from(dx_site *site, dx_exprs sizes, const char *name)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    dx_shape shape = {0};
    if (!sizes.items)
        dx_site_stop(site);
    for (size_t i = 0; sizes.items && i < sizes.count && dx_site_ok(site); i++) {
        dxi_require_finite(site, sizes.items[i], name);
        dx_require(site, dx_ge(ctx, sizes.items[i], DXI_INT(0)), "element %zu of `%s` is negative", i, name);
        dx_shape_append(ctx, &shape, sizes.items[i]);
    }
    return shape;
}

dx_shape dxi_input_sizes(dx_ctx *ctx, dx_site *site, size_t input, const char *name)
{
    (void)ctx;
    return dxi_shape_from(site, dxi_input_list(site, input, name), name);
}

const dx_expr *dxi_input_scalar(dx_ctx *ctx, dx_site *site, size_t input, const char *name)
{
    dxi_require_scalar(ctx, site, input, name);
    const dx_exprs contents = dx_input_contents(site, input);
    return contents.count == 1 ? contents.items[0] : NULL;
}

const dx_expr *dxi_input_size(dx_ctx *ctx, dx_site *site, size_t input, const char *name)
{
    const dx_expr *size = dxi_input_scalar(ctx, site, input, name);
    if (!size)
        return dx_fresh_size(site, NULL, NULL);
    dx_require(site, dx_ge(ctx, size, DXI_INT(0)), "`%s` is negative", name);
    return size;
}

size_t dxi_attr_choice(dx_site *site, const char *name, const char *const *choices)
{
    const char *value = dx_attr_string(site, name, choices[0]);
    for (size_t i = 0; value && choices[i]; i++)
        if (strcmp(value, choices[i]) == 0)
            return i;
    if (value)
        dx_reject(site, "attribute `%s` cannot be `%s`", name, value);
    return 0;
}

dx_ints dxi_attr_per_axis(dx_site *site, const char *name, size_t count, int64_t least)
{
    const dx_ints list = dx_attr_ints(site, name);
    if (list.count != 0 && list.count != count)
        dx_reject(site, "attribute `%s` must have %zu values, not %zu", name, count, list.count);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] < least)
            dx_reject(site, "attribute `%s` must be at least %" PRId64 ", not %" PRId64, name, least,
                      list.items[i]);
    return list.count != 0 && dx_site_ok(site) ? list : (dx_ints){0};
}

int64_t dxi_attr_positive(dx_site *site, const char *name, int64_t fallback)
{
    const int64_t value = dx_attr_int(site, name, fallback);
    if (value >= 1)
        return value;
    dx_reject(site, "attribute `%s` must be positive, not %" PRId64, name, value);
    return 1;
}
