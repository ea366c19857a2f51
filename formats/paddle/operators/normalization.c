/* Normalisation, activations that have weights or gates, and losses. */
#include "formats/paddle/operators.h"

static const dx_expr *channel_count(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    return x.dims[dxi_paddle_channel_axis(l, x.rank)];
}

/* Each operand after the first has an element for each channel. */
static const dx_value *per_channel(dxi_lowering *l)
{
    const dx_expr *channels = channel_count(l);
    for (size_t i = 1; i < dxi_paddle_op_of(l)->operands.count; i++)
        if (DXI_OPERAND(i))
            dxi_paddle_require_equal(l, channels, dxi_lower_ranked(l, DXI_OPERAND(i), 1, 1).dims[0],
                                     "the input's channels differ from those of the weights");
    return dxi_paddle_same_shape(l);
}

/* The later results are statistics, like the running ones. */
static const dx_value *batch_norm(dxi_lowering *l)
{
    enum { RESERVE_SPACE = 5 };
    const dx_value *y = per_channel(l), *statistic = dxi_lower_same_type(l, DXI_OPERAND(1));
    for (size_t result = 1; result < RESERVE_SPACE; result++)
        dxi_paddle_give(l, result, statistic);
    return y;
}

static const dx_value *group_norm(dxi_lowering *l)
{
    dx_require(l->site, dx_divides(l->ctx, dxi_paddle_positive(l, "groups"), channel_count(l)),
               "the channels must be a multiple of `groups`");
    return per_channel(l);
}

/* The weights are flat, with an element for each of those from the axis `first` on. */
static const dx_value *normalize_from(dxi_lowering *l, int64_t first)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0));
    const dx_expr *count = dxi_lower_volume(l, &x, dx_resolve_axis(l->site, first, x.rank), x.rank);
    for (size_t i = 1; i <= 2; i++) {
        const dx_shape weight = DXI_OPERAND(i) ? dxi_lower_shape(l, DXI_OPERAND(i)) : DXI_SIZES(count);
        dxi_paddle_require_equal(l, count, dxi_lower_volume(l, &weight, 0, weight.rank),
                                 "the normalised axes do not have as many elements as the weights");
    }
    return dxi_paddle_same_shape(l);
}

static const dx_value *layer_norm(dxi_lowering *l)
{
    return normalize_from(l, DXI_INTEGER("begin_norm_axis"));
}

static const dx_value *rms_norm(dxi_lowering *l)
{
    const size_t axes = dxi_paddle_ints(l, "normalized_shape").rank;
    if (axes == 0)
        return dxi_lower_give_up(l, "it is the fused operator that an older Paddle has under this name");
    return normalize_from(l, -(int64_t)axes);
}

/* The weight is taken as a matrix, with `dim` for its rows. `u` has an element for each, and `v` for each
 * column. */
static const dx_value *spectral_norm(dxi_lowering *l)
{
    dx_shape weight = dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    const size_t rows = dx_resolve_axis(l->site, DXI_INTEGER("dim"), weight.rank);
    dxi_paddle_require_equal(l, dxi_lower_ranked(l, DXI_OPERAND(1), 1, 2).dims[0], weight.dims[rows],
                             "`u` does not fit the weight");
    weight.dims[rows] = DXI_N(1);
    dxi_paddle_require_equal(l, dxi_lower_ranked(l, DXI_OPERAND(2), 1, 2).dims[0],
                             dxi_lower_volume(l, &weight, 0, weight.rank), "`v` does not fit the weight");
    return dxi_paddle_same_shape(l);
}

/* Activations. */

static const dx_value *prelu(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0)), slopes = dxi_lower_shape(l, DXI_OPERAND(1));
    const dx_expr *wanted = dxi_paddle_attribute_is(l, "mode", "channel") ? channel_count(l)
                            : dxi_paddle_attribute_is(l, "mode", "element")
                                ? dxi_lower_volume(l, &x, 1, x.rank)
                                : DXI_N(1);
    dxi_paddle_require_equal(l, dxi_lower_volume(l, &slopes, 0, slopes.rank), wanted,
                             "the number of slopes does not fit the input");
    return dxi_paddle_same_shape(l);
}

static const dx_value *divide_axis(dxi_lowering *l, int64_t given_axis, const dx_expr *parts)
{
    dx_shape y = dxi_lower_shape(l, DXI_OPERAND(0));
    const size_t axis = dx_resolve_axis(l->site, given_axis, y.rank);
    dx_require(l->site, dx_divides(l->ctx, parts, y.dims[axis]), "cannot divide axis %zu into equal groups",
               axis);
    y.dims[axis] = dx_floordiv(l->ctx, y.dims[axis], parts);
    return dxi_lower_shaped(l, DXI_OPERAND(0), &y);
}

static const dx_value *maxout(dxi_lowering *l)
{
    return divide_axis(l, DXI_INTEGER("axis"), dxi_paddle_positive(l, "groups"));
}

/* The second operand has the shape of the first, and so has the result. */
static const dx_value *pairwise(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0));
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &x, "the second input");
    return dxi_paddle_same_shape(l);
}

static const dx_value *swiglu(dxi_lowering *l)
{
    return DXI_OPERAND(1) ? pairwise(l) : divide_axis(l, -1, DXI_N(2));
}

/* Losses. */

static const dx_value *reduced(dxi_lowering *l, const dx_value *losses)
{
    return dxi_paddle_attribute_is(l, "reduction", "none") ? losses
                                                           : dxi_lower_shaped(l, losses, &(dx_shape){0});
}

static const dx_value *kldiv_loss(dxi_lowering *l)
{
    return reduced(l, pairwise(l));
}

/* A label may also be `ignore_index`. */
static void require_labels(dxi_lowering *l, const dx_expr *classes)
{
    const dx_value *labels = dxi_lower_cast(l, DXI_OPERAND(1), DX_INT64);
    const dx_value *is_ignored =
        DXI_APPLY(l, "Equal", labels, dxi_lower_scalar(l, DX_INT64, DXI_N(DXI_INTEGER("ignore_index"))));
    dxi_paddle_require_classes(
        l, dxi_lower_where(l, DX_INT64, is_ignored, dxi_lower_scalar(l, DX_INT64, DXI_N(0)), labels),
        classes);
}

static const dx_value *nll_loss(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_ranked(l, DXI_OPERAND(0), 2, DX_MAX_RANK);
    dx_shape labels = DXI_SIZES(x.dims[0]);
    dxi_lower_append(l, &labels, &x, 2, x.rank);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), &labels, "the label");
    dxi_paddle_require_shape(l, DXI_OPERAND(2), &DXI_SIZES(x.dims[1]), "the weight");
    require_labels(l, x.dims[1]);
    dxi_paddle_give(l, 1, dxi_lower_shaped(l, DXI_OPERAND(0), &(dx_shape){0}));
    return reduced(l, dxi_lower_shaped(l, DXI_OPERAND(0), &labels));
}

/* The first result is the softmax, and the second the loss. */
static const dx_value *cross_entropy(dxi_lowering *l)
{
    const dx_shape x = dxi_lower_shape(l, DXI_OPERAND(0));
    dx_shape loss = x;
    const size_t classes = dx_resolve_axis(l->site, dx_attr_int(l->site, "axis", -1), x.rank);
    loss.dims[classes] = DXI_N(1);
    dxi_paddle_require_shape(l, DXI_OPERAND(1), DXI_FLAG("soft_label") ? &x : &loss, "the label");
    if (!DXI_FLAG("soft_label"))
        require_labels(l, x.dims[classes]);
    dxi_paddle_give(l, 1, dxi_lower_shaped(l, DXI_OPERAND(0), &loss));
    return dxi_paddle_same_shape(l);
}

static const dxi_paddle_row rows[] = {
    {"affine_channel", per_channel},
    {"batch_norm", batch_norm},
    {"bce_loss", pairwise},
    {"cross_entropy_with_softmax", cross_entropy},
    {"group_norm", group_norm},
    {"huber_loss", pairwise},
    {"instance_norm", per_channel},
    {"kldiv_loss", kldiv_loss},
    {"layer_norm", layer_norm},
    {"log_loss", pairwise},
    {"lrn", per_channel},
    {"maxout", maxout},
    {"nll_loss", nll_loss},
    {"prelu", prelu},
    {"rms_norm", rms_norm},
    {"sigmoid_cross_entropy_with_logits", pairwise},
    {"spectral_norm", spectral_norm},
    {"swiglu", swiglu},
    {"sync_batch_norm", batch_norm},
};

DXI_PADDLE_FAMILY(normalization, rows);
