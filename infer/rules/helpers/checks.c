#include "infer/rules/helpers/checks.h"

#include "infer/graph/graph_internal.h"
#include "infer/rules/helpers/values.h"

#include <inttypes.h>

void dxi_require_filled_in_onnxruntime(dx_site *site, const dx_expr *size, const char *what)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    dxi_require_in_onnxruntime(site, dx_ge(ctx, size, DXI_INT(1)), "%s is empty", what);
}

bool dxi_input_is_stored(const dx_site *site, size_t input)
{
    if (!dx_has_input(site, input))
        return false;
    const dx_value *value = dx_site_node(site)->inputs[input];
    return value->is_constant || dxi_made_by(value, "Constant");
}

const dx_expr *dxi_same_shape(dx_ctx *ctx, const dx_shape *a, const dx_shape *b)
{
    const dx_expr *same = dx_boolean(ctx, a->rank == b->rank);
    for (size_t axis = 0; axis < a->rank && a->rank == b->rank; axis++)
        if (a->dims[axis] != b->dims[axis])
            same = dx_and(ctx, same, dx_eq(ctx, a->dims[axis], b->dims[axis]));
    return same;
}

const dx_expr *dxi_is_single(dx_ctx *ctx, const dx_shape *shape)
{
    return shape->rank == 1 ? dx_eq(ctx, shape->dims[0], DXI_INT(1)) : dx_boolean(ctx, shape->rank == 0);
}

const dx_expr *dxi_is_one_or(dx_ctx *ctx, const dx_expr *size, const dx_expr *other)
{
    if (size == other)
        return dx_boolean(ctx, true);
    return dx_or(ctx, dx_eq(ctx, size, DXI_INT(1)), dx_eq(ctx, size, other));
}

bool dxi_has_input_pair(dx_site *site, size_t first, const char *first_name, const char *second_name)
{
    if (dx_has_input(site, first) != dx_has_input(site, first + 1))
        dx_reject(site, "`%s` and `%s` must be given together", first_name, second_name);
    return dx_has_input(site, first);
}

static const dx_expr *input_is_single(dx_site *site, size_t input)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    if (!dxi_input_has_rank(site, input))
        return dx_boolean(ctx, true);
    const dx_shape shape = dx_input_shape(site, input);
    return dxi_is_single(ctx, &shape);
}

void dxi_require_single(dx_site *site, size_t input, const char *name)
{
    dx_require(site, input_is_single(site, input), "`%s` must be a scalar or a vector of one element", name);
}

void dxi_require_either_shape(dx_site *site, size_t input, const char *name, const dx_shape *a,
                              const dx_shape *b)
{
    if (!dxi_input_has_rank(site, input))
        return;
    dx_ctx *ctx = dxi_site_ctx(site);
    const dx_shape actual = dx_input_shape(site, input);
    if (a->rank != b->rank)
        dxi_require_shape(site, input, name, actual.rank == b->rank ? b : a);
    else
        dx_require(site, dx_or(ctx, dxi_same_shape(ctx, &actual, a), dxi_same_shape(ctx, &actual, b)),
                   "the shape of `%s` does not match the other inputs", name);
}

void dxi_require_per_tensor(dx_site *site, size_t scale, const char *name)
{
    dx_require(site, input_is_single(site, scale), "`%s` must have one scale", name);
    dx_require(site, input_is_single(site, scale + 1), "`%s` must have one zero point", name);
}

static bool has_axes(dx_site *site, size_t input)
{
    return dxi_input_has_rank(site, input) && dx_input_shape(site, input).rank > 0;
}

void dxi_require_scalar_quantization(dx_site *site, size_t scale, const char *name, bool needs_zero_point)
{
    dxi_require_per_tensor(site, scale, name);
    DXI_REFUSE_IN_ONNXRUNTIME(site, has_axes(site, scale) || has_axes(site, scale + 1),
                              "the scale and the zero point of `%s` must have rank 0", name);
    DXI_REFUSE_IN_ONNXRUNTIME(site, needs_zero_point && !dx_has_input(site, scale + 1),
                              "the zero point of `%s` is missing", name);
}

const dx_expr *dxi_elements_within(dx_site *site, size_t input, const dx_expr *least, const dx_expr *most)
{
    dx_ctx *ctx = dxi_site_ctx(site);
    const dxi_extremes extremes = dxi_known_extremes(site, input);
    const dx_expr *within = dx_boolean(ctx, true);
    if (!extremes.min || !extremes.max || !dxi_input_has_rank(site, input)) {
        if (dx_has_input(site, input))
            dxi_trust_indices_within(site, dxi_input_value(site, input), (dxi_demand){least, most});
        return within;
    }
    if (least && !dxi_holds(site, dx_ge(ctx, extremes.min, least)))
        within = dx_ge(ctx, extremes.min, least);
    if (most)
        within = dx_and(ctx, within, dx_le(ctx, extremes.max, most));
    const dx_shape shape = dx_input_shape(site, input);
    return dx_or(ctx, within, dxi_is_empty(ctx, &shape));
}

int64_t dxi_attr_block_size(dx_site *site, int64_t fallback)
{
    enum { LEAST = 16 };
    const int64_t size = dx_attr_int(site, "block_size", fallback);
    if (size >= LEAST && (size & (size - 1)) == 0)
        return size;
    dx_reject(site, "attribute `block_size` must be a power of 2 from 16 on, not %" PRId64, size);
    return LEAST;
}

int64_t dxi_attr_bits(dx_site *site)
{
    const int64_t bits = dx_attr_int(site, "bits", 4);
    if (bits == 2 || bits == 4 || bits == 8)
        return bits;
    dx_reject(site, "attribute `bits` must be 2, 4 or 8, not %" PRId64, bits);
    return 4;
}

const dx_expr *dxi_packed_bytes(dx_ctx *ctx, const dx_expr *count, int64_t bits)
{
    return dx_ceildiv(ctx, dx_mul(ctx, count, DXI_INT(bits)), DXI_INT(8));
}
