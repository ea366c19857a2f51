/* Scaled dot-product attention. Unlike ONNX's, it takes any number of batch axes, and broadcasts them. */
#include "formats/lowering/layout.h"
#include "formats/lowering/math.h"
#include "formats/torch/arguments.h"

enum { HEADS_FROM_END = 3 };

/* Returns keys or values as if each head of the queries had its own. */
static const dx_value *for_each_head(dxi_lowering *l, const dx_value *x, const dx_shape *query,
                                     bool shares_heads)
{
    dx_shape shape = dxi_lower_ranked(l, x, shares_heads ? HEADS_FROM_END : 2, DX_MAX_RANK);
    if (!shares_heads || !dxi_lowering_ok(l))
        return x;
    const dx_expr **own = &shape.dims[shape.rank - HEADS_FROM_END],
                  *heads = query->dims[query->rank - HEADS_FROM_END];
    dx_require(l->site, dx_divides(l->ctx, *own, heads),
               "the heads of the queries must be a multiple of those of the keys and values");
    *own = heads;
    return dxi_lower_shaped(l, x, &shape);
}

/* The variant is set for a kernel that always may share heads, and also gives the logarithm of each row's
 * total. */
static const dx_value *lower_attention(dxi_lowering *l)
{
    const bool shares_heads = dxi_arg_bool(l, "enable_gqa", dxi_torch_variant(l));
    const dx_value *query = dxi_arg_self(l);
    const dx_shape shape = dxi_lower_ranked(l, query, shares_heads ? HEADS_FROM_END : 2, DX_MAX_RANK);
    const dx_value *key = for_each_head(l, dxi_arg(l, "key"), &shape, shares_heads);
    const dx_value *value = for_each_head(l, dxi_arg(l, "value"), &shape, shares_heads);
    const size_t rank = dxi_lower_shape(l, key).rank;
    const dx_value *scores = dxi_lower_matmul(l, query, dxi_lower_swap_axes(l, key, rank - 2, rank - 1));
    scores = dxi_lower_add_bias(l, scores, dxi_arg(l, "attn_mask"));
    dx_shape rows = dxi_lower_shape(l, scores);
    rows.rank -= rows.rank > 0;
    dxi_give_statistic(l, 1, &rows);
    return dxi_lower_same_type(l, dxi_lower_matmul(l, scores, value));
}

static const dxi_torch_operator_row rows[] = {
    {"scaled_dot_product_attention", lower_attention},
    {"_scaled_dot_product_flash_attention_for_cpu", lower_attention, "kernel"},
};

const dxi_torch_family dxi_torch_attention = {rows, DX_COUNT(rows)};
