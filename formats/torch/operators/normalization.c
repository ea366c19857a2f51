/* Normalisations. Their parameters are optional and may have another dtype, and some also give their
 * statistics. */
#include "formats/torch/operators/batch.h"

static void require_parameters(dxi_lowering *l, const dx_shape *wanted)
{
    static const char *const names[][2] = {{"weight", "the weight"},
                                           {"bias", "the bias"},
                                           {"running_mean", "the running mean"},
                                           {"running_var", "the running variance"}};
    for (size_t i = 0; i < DX_COUNT(names); i++) {
        const dx_shape actual = dxi_has_arg(l, names[i][0]) ? dxi_arg_shape(l, names[i][0]) : *wanted;
        dxi_lower_require_shape(l, &actual, wanted, names[i][1]);
    }
}

/* On the CPU, parameters in float32 make the statistics of a narrower input float32 too. */
static void give_statistic(dxi_lowering *l, size_t output, const dx_shape *shape)
{
    const dx_value *parameter = dxi_is_on_cpu(l) ? dxi_arg(l, "weight bias running_mean") : NULL;
    if (parameter)
        dxi_give_output(l, output, dxi_lower_shaped(l, parameter, shape));
    else
        dxi_give_statistic(l, output, shape);
}

static dx_shape read_channels(dxi_lowering *l, const dx_value *x)
{
    const dx_shape channels = DXI_SIZES(dxi_lower_ranked(l, x, 2, DX_MAX_RANK).dims[1]);
    require_parameters(l, &channels);
    return channels;
}

/* The variant is set for a kernel, which cannot take statistics of nothing. */
static const dx_value *lower_batch_norm(dxi_lowering *l)
{
    enum { MEAN = 1, INVERSE_DEVIATION, RUNNING_MEAN, RUNNING_VARIANCE };
    const dx_value *x = dxi_arg_self(l);
    const dx_shape channels = read_channels(l, x), empty = DXI_SIZES(DXI_N(0));
    if (dxi_torch_variant(l) && dxi_arg_bool(l, "training", false))
        dxi_require_filled(l, x, 0);
    const bool saves = dxi_arg_bool(l, "training", false) || !dxi_is_on_cpu(l);
    for (size_t output = MEAN; output <= RUNNING_VARIANCE; output++)
        give_statistic(l, output, saves || output >= RUNNING_MEAN ? &channels : &empty);
    return dxi_lower_same_type(l, x);
}

static const dx_value *lower_group_norm(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_expr *groups = dxi_required_size(l, "num_groups group");
    dx_require(l->site, dx_divides(l->ctx, groups, read_channels(l, x).dims[0]),
               "the channels must be a multiple of the groups");
    dxi_require_filled(l, x, 1);
    const dx_shape statistics = DXI_SIZES(dxi_lower_shape(l, x).dims[0], groups);
    give_statistic(l, 1, &statistics);
    give_statistic(l, 2, &statistics);
    return dxi_lower_same_type(l, x);
}

static const dx_value *lower_layer_norm(dxi_lowering *l)
{
    const dx_value *x = dxi_arg_self(l);
    const dx_shape normalized = dxi_arg_sizes(l, "normalized_shape");
    dx_shape statistics = dxi_lower_ranked(l, x, normalized.rank, DX_MAX_RANK);
    for (size_t i = 0; i < normalized.rank && dxi_lowering_ok(l); i++) {
        const size_t axis = statistics.rank - normalized.rank + i;
        dx_require(l->site, dx_eq(l->ctx, statistics.dims[axis], normalized.dims[i]),
                   "axis %zu differs from `normalized_shape`", axis);
        statistics.dims[axis] = DXI_N(1);
    }
    require_parameters(l, &normalized);
    give_statistic(l, 1, &statistics);
    give_statistic(l, 2, &statistics);
    return dxi_lower_same_type(l, x);
}

static const dx_value *lower_gradients(dxi_lowering *l)
{
    const dx_shape parameter = dxi_arg_sizes(l, "normalized_shape C");
    dxi_give_statistic(l, 1, &parameter);
    dxi_give_statistic(l, 2, &parameter);
    return dxi_lower_same_type(l, dxi_arg(l, "input"));
}

static const dx_value *lower_weight_norm(dxi_lowering *l)
{
    return dxi_lower_same_type(l, dxi_arg_self(l));
}

static const dxi_torch_operator_row rows[] = {
    {"batch_norm instance_norm", lower_batch_norm},
    {"_native_batch_norm_legit _native_batch_norm_legit_functional _native_batch_norm_legit_no_training "
     "native_batch_norm",
     lower_batch_norm, "kernel"},
    {"group_norm native_group_norm", lower_group_norm},
    {"_fused_rms_norm layer_norm native_layer_norm rms_norm", lower_layer_norm},
    {"native_group_norm_backward native_layer_norm_backward", lower_gradients},
    {"_weight_norm", lower_weight_norm},
};

const dxi_torch_family dxi_torch_normalization = {rows, DX_COUNT(rows)};
