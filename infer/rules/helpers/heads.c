#include "infer/rules/helpers/heads.h"

#include "infer/rules/helpers/checks.h"

const dx_expr *dxi_attr_heads(dx_ctx *ctx, dx_site *site, const char *name)
{
    return DXI_INT(dxi_attr_positive(site, dx_attr_required(site, name), 1));
}

const dx_expr *dxi_head_size(dx_ctx *ctx, dx_site *site, const dx_expr *width, const dx_expr *count)
{
    dx_require(site, dx_divides(ctx, count, width),
               "the hidden size must be a multiple of the number of heads");
    return dx_floordiv(ctx, width, count);
}

dxi_heads dxi_packed_heads(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *count)
{
    const dx_shape x = dx_input_of_rank(site, input, 3);
    return (dxi_heads){x.dims[0], count, x.dims[1], dxi_head_size(ctx, site, x.dims[2], count)};
}

dxi_heads dxi_split_heads(dx_site *site, size_t input)
{
    const dx_shape x = dx_input_of_rank(site, input, 4);
    return (dxi_heads){x.dims[0], x.dims[1], x.dims[2], x.dims[3]};
}

void dxi_set_packed_heads(dx_ctx *ctx, dx_site *site, size_t output, const dxi_heads *heads)
{
    DXI_SET_OUTPUT(site, output, heads->batch, heads->length, dx_mul(ctx, heads->count, heads->size));
}

void dxi_set_split_heads(dx_site *site, size_t output, const dxi_heads *heads)
{
    DXI_SET_OUTPUT(site, output, heads->batch, heads->count, heads->length, heads->size);
}

dxi_heads dxi_attend(dx_ctx *ctx, dx_site *site, const dxi_heads *q, const dxi_heads *k, const dxi_heads *v)
{
    const dx_expr *batch =
        dxi_require_equal(site, q->batch, k->batch, "queries and keys differ in batch size");
    batch = dxi_require_equal(site, batch, v->batch, "queries and values differ in batch size");
    dxi_require_equal(site, q->size, k->size, "queries and keys differ in head size");
    dxi_require_equal(site, k->length, v->length, "keys and values differ in length");
    const dx_expr *shared =
        dxi_require_equal(site, k->count, v->count, "keys and values differ in their heads");
    dx_require(site, dx_ge(ctx, shared, DXI_INT(1)), "the keys have no heads");
    if (shared != q->count)
        dx_require(site, dx_divides(ctx, shared, q->count),
                   "the queries' heads must be a multiple of the keys' heads");
    return (dxi_heads){batch, q->count, q->length, v->size};
}

const dx_expr *dxi_past_length(dx_ctx *ctx, dx_site *site, size_t past_key, const dxi_heads *k,
                               const dxi_heads *v)
{
    if (!dxi_has_input_pair(site, past_key, "past_key", "past_value"))
        return DXI_INT(0);
    const dx_expr *length = dxi_split_heads(site, past_key).length;
    dxi_require_shape(site, past_key, "past_key", &DXI_SHAPE(k->batch, k->count, length, k->size));
    dxi_require_shape(site, past_key + 1, "past_value", &DXI_SHAPE(v->batch, v->count, length, v->size));
    return length;
}

void dxi_set_result_and_caches(dx_ctx *ctx, dx_site *site, const dxi_heads *y, const dxi_qkv *x)
{
    dxi_set_packed_heads(ctx, site, 0, y);
    dxi_set_split_heads(site, 1, &x->k);
    dxi_set_split_heads(site, 2, &x->v);
}

void dxi_require_attention_bias(dx_site *site, size_t input, const dx_shape *scores)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape bias = dx_input_of_rank(site, input, 4);
    dxi_require_shape(site, input, "attention_bias",
                      &DXI_SHAPE(bias.dims[0], bias.dims[1], scores->dims[2], scores->dims[3]));
    dxi_require_broadcast_to(site, &bias, scores);
}

dxi_projection dxi_project(dx_ctx *ctx, dx_site *site, const dx_shape *x)
{
    const dx_shape weights = dx_input_of_rank(site, 1, 2);
    dxi_require_equal(site, dxi_last_size(x), weights.dims[0],
                      "the input's width differs from the rows of `weights`");
    dxi_require_shape(site, 2, "bias", &DXI_SHAPE(weights.dims[1]));
    const dx_expr *third = dx_floordiv(ctx, weights.dims[1], DXI_INT(3));
    dxi_projection widths = {third, third};
    const dx_ints given = dxi_attr_per_axis(site, "qkv_hidden_sizes", 3, 1);
    if (given.items) {
        if (given.items[0] != given.items[1])
            dx_reject(site, "queries and keys differ in `qkv_hidden_sizes`");
        widths = (dxi_projection){DXI_INT(given.items[1]), DXI_INT(given.items[2])};
    }
    dxi_require_equal(site, weights.dims[1],
                      dx_add(ctx, dx_mul(ctx, DXI_INT(2), widths.key_width), widths.value_width),
                      "the columns of `weights` do not divide into queries, keys and values");
    dx_require(site, dx_ge(ctx, widths.key_width, DXI_INT(1)), "`weights` has no columns");
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    dxi_head_size(ctx, site, widths.key_width, heads);
    dxi_head_size(ctx, site, widths.value_width, heads);
    return widths;
}
