/* Softmax and the normalisations, with those that onnxruntime fuses with a sum or an embedding. */
#include "infer/rules/helpers/axes.h"
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/values.h"
#include "infer/rules/helpers/window.h"

static const int64_t second_axis = 1;
static const int64_t last_axis = -1;

/* The payload is the default axis. */
static void infer_along_axis(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const int64_t *fallback = dx_site_payload(site);
    const dx_shape x = dx_input_shape(site, 0);
    dx_resolve_axis(site, dx_attr_int(site, "axis", *fallback), x.rank);
    dx_set_output(site, 0, &x);
}

static void infer_quantized_softmax(dx_ctx *ctx, dx_site *site)
{
    /* onnxruntime reads the first element of each, whatever their shapes. */
    for (size_t input = 1; input < dx_input_count(site); input++) {
        if (!dxi_input_has_rank(site, input))
            continue;
        const dx_shape shape = dx_input_shape(site, input);
        dx_require(site, dx_not(ctx, dxi_is_empty(ctx, &shape)), "a scale or a zero point is empty");
    }
    infer_along_axis(ctx, site);
}

static void infer_lrn(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const int64_t size = dxi_attr_positive(site, dx_attr_required(site, "size"), 1);
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    DXI_REFUSE_IN_ONNXRUNTIME(site, size % 2 == 0, "attribute `size` must be odd");
    DXI_REFUSE_IN_ONNXRUNTIME(site, x.rank != 4, "the input must have two spatial axes");
    dx_set_output(site, 0, &x);
}

static bool has_axis_in_range(dx_ints axes, size_t rank)
{
    for (size_t i = 0; axes.items && i < axes.count; i++)
        if (axes.items[i] >= -(int64_t)rank && axes.items[i] < (int64_t)rank)
            return true;
    return false;
}

/* onnxruntime passes over axes that the input lacks. So the default of 0, 2 and 3 takes a lower rank. */
static void infer_mean_variance_norm(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_ints axes = dx_attr_ints(site, "axes");
    const dx_shape x = dxi_input_of_min_rank(site, 0, axes.items ? 0 : 1);
    if (!dxi_follows_onnxruntime(site) || !has_axis_in_range(axes, x.rank))
        dxi_axis_mask(site, axes, x.rank);
    dx_set_output(site, 0, &x);
}

static void infer_batch_norm(dx_ctx *ctx, dx_site *site)
{
    static const char *const names[] = {"scale", "B", "input_mean", "input_var"};
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    /* A vector is a batch with one channel. Up to version 8, each activation may have statistics. */
    dx_shape statistics = DXI_SHAPE(x.rank > 1 ? x.dims[1] : DXI_INT(1));
    if (!dx_attr_int(site, "spatial", 1))
        dxi_append_axes(ctx, &statistics, &x, DXI_FIRST_SPATIAL_AXIS, x.rank);
    for (size_t i = 0; i < DX_COUNT(names); i++)
        dxi_require_shape(site, 1 + i, names[i], &statistics);
    dx_set_output(site, 0, &x);
    for (size_t output = 1; output < dx_output_count(site); output++)
        dx_set_output(site, output, &statistics);
}

static void require_scale_and_bias(dx_site *site, const dx_expr *length)
{
    dxi_require_shape(site, 1, "scale", &DXI_SHAPE(length));
    dxi_require_shape(site, 2, "bias", &DXI_SHAPE(length));
}

static void infer_instance_norm(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape x = dxi_input_of_min_rank(site, 0, 3);
    require_scale_and_bias(site, x.dims[1]);
    dx_set_output(site, 0, &x);
}

static const dx_expr *require_groups(dx_ctx *ctx, dx_site *site, const char *name, const dx_expr *channels)
{
    const dx_expr *groups = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, name), 1));
    dx_require(site, dx_divides(ctx, groups, channels), "the channels must be a multiple of `%s`", name);
    return groups;
}

static void infer_group_norm(dx_ctx *ctx, dx_site *site)
{
    enum { FIRST_VERSION_PER_CHANNEL = 21 };
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    const dx_expr *groups = require_groups(ctx, site, "num_groups", x.dims[1]);
    const dx_expr *length = dx_site_version(site) < FIRST_VERSION_PER_CHANNEL ? groups : x.dims[1];
    /* onnxruntime runs the operator's definition, which reshapes and broadcasts. */
    if (!dxi_follows_onnxruntime(site))
        require_scale_and_bias(site, length);
    for (size_t input = 1; input <= 2 && dxi_input_has_rank(site, input); input++) {
        const dx_shape given = dx_input_shape(site, input);
        dx_require(site, dxi_is_one_or(ctx, dxi_volume(ctx, &given, 0, given.rank), length),
                   "`%s` does not match the other inputs", input == 1 ? "scale" : "bias");
    }
    for (size_t axis = 0; axis < x.rank; axis++)
        dxi_require_filled_in_onnxruntime(site, x.dims[axis], "the input");
    dx_set_output(site, 0, &x);
}

static void infer_microsoft_group_norm(dx_ctx *ctx, dx_site *site)
{
    enum { SKIP = 3, SKIP_BIAS };
    const dx_shape x = dx_input_of_rank(site, 0, 4);
    const dx_expr *channels = x.dims[dx_attr_int(site, "channels_last", 1) ? 3 : 1];
    require_groups(ctx, site, "groups", channels);
    require_scale_and_bias(site, channels);
    if (dxi_input_has_rank(site, SKIP) && dx_input_shape(site, SKIP).rank == 2)
        dxi_require_shape(site, SKIP, "skip", &DXI_SHAPE(x.dims[0], channels));
    else
        dxi_require_input_broadcasts(site, SKIP, &x);
    dxi_require_shape(site, SKIP_BIAS, "bias", &DXI_SHAPE(channels));
    dx_set_output(site, 0, &x);
    dx_set_output(site, 1, &x);
}

/* Outputs 1 and 2, where there are any, hold one statistic for each normalised slice. */
static void set_statistics(dx_ctx *ctx, dx_site *site, const dx_shape *x, size_t first_axis)
{
    if (dx_output_count(site) == 1)
        return;
    dx_shape statistics = *x;
    for (size_t axis = first_axis; axis < x->rank; axis++)
        statistics.dims[axis] = DXI_INT(1);
    dx_set_output(site, 1, &statistics);
    dx_set_output(site, 2, &statistics);
}

static void infer_layer_norm(dx_ctx *ctx, dx_site *site)
{
    for (size_t output = 1; output < dx_output_count(site); output++)
        dx_set_output_dtype(site, output, dx_attr_dtype(site, "stash_type", DX_FLOAT32));
    const dx_shape x = dx_input_shape(site, 0);
    const size_t axis = dx_resolve_axis(site, dx_attr_int(site, "axis", -1), x.rank);
    dxi_require_input_broadcasts(site, 1, &x);
    dxi_require_input_broadcasts(site, 2, &x);
    for (size_t normalized = axis; normalized < x.rank; normalized++)
        dxi_require_filled_in_onnxruntime(site, x.dims[normalized], "an axis to normalise");
    dx_set_output(site, 0, &x);
    set_statistics(ctx, site, &x, axis);
}

/* The forms that onnxruntime defines itself. It infers statistics that lose one axis only. */
static void infer_onnxruntime_layer_norm(dx_ctx *ctx, dx_site *site)
{
    infer_layer_norm(ctx, site);
    const size_t rank = dx_input_shape(site, 0).rank;
    if (dx_output_count(site) > 1 && dx_resolve_axis(site, dx_attr_int(site, "axis", -1), rank) + 1 < rank)
        dxi_note_misinferred(site);
}

static void infer_skip_layer_norm(dx_ctx *ctx, dx_site *site)
{
    enum { SKIP = 1, GAMMA, SUM_OUTPUT };
    const dx_shape x = dxi_input_of_min_rank(site, 0, 2);
    if (x.rank > 3)
        dx_reject(site, "input 0 must have rank 2 or 3, not %zu", x.rank);
    if (!dx_site_ok(site))
        return;
    /* Only the batch of `skip` broadcasts. */
    const dx_shape skip = dxi_input_has_rank(site, SKIP) ? dxi_input_of_min_rank(site, SKIP, 2) : x;
    for (size_t back = 1; back <= 2 && dx_site_ok(site); back++)
        dxi_require_equal(site, skip.dims[skip.rank - back], x.dims[x.rank - back],
                          "the last two axes of `skip` differ from the input's");
    /* onnxruntime repeats or cuts a batch of any other size, too. */
    if (dxi_follows_onnxruntime(site) && skip.rank == x.rank)
        dx_require(site, dx_or(ctx, dx_ge(ctx, skip.dims[0], DXI_INT(1)), dxi_is_empty(ctx, &x)),
                   "`skip` is empty");
    else
        dxi_require_broadcast_to(site, &skip, &x);
    dx_require(site, dx_ge(ctx, dxi_last_size(&x), DXI_INT(1)), "the axis to normalise is empty");
    for (size_t input = GAMMA; input < dx_input_count(site); input++)
        dxi_require_shape(site, input, input == GAMMA ? "gamma" : "bias", &DXI_SHAPE(x.dims[x.rank - 1]));
    dx_set_output(site, 0, &x);
    set_statistics(ctx, site, &x, x.rank - 1);
    dx_set_output(site, SUM_OUTPUT, &x);
}

/* Sums the embeddings of words, positions and segments, and normalises that. */
static void embed(dx_ctx *ctx, dx_site *site, bool positions_are_given)
{
    enum { SEGMENT_IDS = 1, WORDS, POSITIONS, SEGMENTS, GAMMA, BETA, MASK };
    const dx_shape ids = dx_input_of_rank(site, 0, 2);
    dxi_require_shape(site, SEGMENT_IDS, "segment_ids", &ids);
    dxi_require_shape(site, MASK, "mask", &ids);
    if (dx_has_input(site, SEGMENT_IDS) && !dx_has_input(site, SEGMENTS))
        dx_reject(site, "`segment_ids` needs `segment_embedding`");
    const dx_shape words = dx_input_of_rank(site, WORDS, 2);
    const dx_expr *hidden = words.dims[1];
    dx_require(site, dx_ge(ctx, dxi_volume(ctx, &words, 0, 2), DXI_INT(1)), "`word_embedding` is empty");
    for (size_t table = POSITIONS; table <= SEGMENTS; table++)
        if (dx_has_input(site, table))
            dxi_require_equal(site, dx_input_of_rank(site, table, 2).dims[1], hidden,
                              "the embeddings differ in width");
    dxi_require_positions(ctx, site, 0, words.dims[0]);
    if (dx_has_input(site, SEGMENT_IDS))
        dxi_require_positions(ctx, site, SEGMENT_IDS, dx_input_of_rank(site, SEGMENTS, 2).dims[0]);
    dxi_require_shape(site, GAMMA, "gamma", &DXI_SHAPE(hidden));
    dxi_require_shape(site, BETA, "beta", &DXI_SHAPE(hidden));
    if (!positions_are_given)
        dx_require(site, dx_le(ctx, ids.dims[1], dx_input_of_rank(site, POSITIONS, 2).dims[0]),
                   "the sequence is longer than the table of positions");
    const dx_shape y = DXI_SHAPE(ids.dims[0], ids.dims[1], hidden);
    dx_set_output(site, 0, &y);
    DXI_SET_OUTPUT(site, 1, ids.dims[0]);
    dx_set_output(site, 2, &y);
}

static void infer_embed_layer_norm(dx_ctx *ctx, dx_site *site)
{
    enum { POSITIONS = 3, POSITION_IDS = 8 };
    if (dx_has_input(site, POSITION_IDS)) {
        const dx_shape ids = dx_input_of_rank(site, 0, 2);
        dxi_require_equal(site, dx_input_of_rank(site, POSITION_IDS, 2).dims[1], ids.dims[1],
                          "`position_ids` and `input_ids` differ in length");
        dxi_require_input_broadcasts(site, POSITION_IDS, &ids);
        dxi_require_positions(ctx, site, POSITION_IDS, dx_input_of_rank(site, POSITIONS, 2).dims[0]);
    }
    embed(ctx, site, dx_has_input(site, POSITION_IDS));
}

static void infer_quantized_embed_layer_norm(dx_ctx *ctx, dx_site *site)
{
    enum { SEGMENT_IDS = 1, SEGMENTS = 4, FIRST_SCALE = 8, SEGMENT_SCALE = 10, SEGMENT_ZERO_POINT = 15 };
    static const size_t of_segments[] = {SEGMENTS, SEGMENT_SCALE, SEGMENT_ZERO_POINT};
    for (size_t i = 0; i < DX_COUNT(of_segments); i++)
        if (dx_has_input(site, of_segments[i]) != dx_has_input(site, SEGMENT_IDS))
            dx_reject(site, "the ids, embedding, scale and zero point of segments must be given together");
    for (size_t input = FIRST_SCALE; input < dx_input_count(site); input++)
        dxi_require_single(site, input, dxi_input_dtype(site, input) == DX_FLOAT32 ? "scale" : "zero_point");
    embed(ctx, site, false);
}

static void infer_gated_rms_norm(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    const dx_shape scale =
        dxi_input_has_rank(site, 1) ? dx_input_shape(site, 1) : dx_input_of_rank(site, 1, 1);
    const dx_expr *group = dxi_volume(ctx, &scale, 0, scale.rank);
    dx_require(site, dx_ge(ctx, group, DXI_INT(1)), "`scale` is empty");
    dx_require(site, dx_divides(ctx, group, dxi_last_size(&x)),
               "the last axis must be a multiple of the length of `scale`");
    dxi_require_shape(site, 2, "gate", &x);
    dx_set_output(site, 0, &x);
}

static const dxi_op_def rows[] = {
    {"BatchNormalization", 1, "T:float, T, T, T, T -> T, T?, T?, T?, T?", infer_batch_norm,
     .attributes = "epsilon is_test momentum spatial"},
    {"BatchNormalization", 14, "T:float, S:float, S, U:float, U -> T, U?, U?", infer_batch_norm,
     .attributes = "epsilon momentum training_mode"},
    {"GroupNormalization", 18, "T:float, T, T -> T", infer_group_norm,
     .attributes = "epsilon num_groups stash_type"},
    {"Hardmax", 1, "T:float -> T", infer_along_axis, &second_axis, .attributes = "axis"},
    {"Hardmax", 13, "T:float -> T", infer_along_axis, &last_axis, .attributes = "axis"},
    {"InstanceNormalization", 1, "T:float, T, T -> T", infer_instance_norm, .attributes = "epsilon"},
    {"LRN", 1, "T:float -> T", infer_lrn, .attributes = "alpha beta bias size"},
    /* onnxruntime's optimiser emits its own form of this operator for older opsets. */
    {"LayerNormalization", 1, "float, V:float, V? -> V, any?, any?", infer_onnxruntime_layer_norm,
     .attributes = "axis epsilon stash_type"},
    {"LayerNormalization", 17, "T:float, T, T? -> T, any?, any?", infer_layer_norm,
     .attributes = "axis epsilon stash_type"},
    {"LogSoftmax", 1, "T:float -> T", infer_along_axis, &second_axis, .attributes = "axis"},
    {"LogSoftmax", 13, "T:float -> T", infer_along_axis, &last_axis, .attributes = "axis"},
    {"LpNormalization", 1, "T:float -> T", infer_along_axis, &last_axis, .attributes = "axis p"},
    {"MeanVarianceNormalization", 9, "T:float -> T", infer_mean_variance_norm, .attributes = "axes epsilon"},
    {"RMSNormalization", 23, "float, V:float -> V", infer_layer_norm,
     .attributes = "axis epsilon stash_type"},
    {"SimplifiedLayerNormalization", 1, "float, V:float -> V, any?", infer_onnxruntime_layer_norm,
     .attributes = "axis epsilon stash_type"},
    {"Softmax", 1, "T:float -> T", infer_along_axis, &second_axis, .attributes = "axis"},
    {"Softmax", 13, "T:float -> T", infer_along_axis, &last_axis, .attributes = "axis"},
    {"com.microsoft.BiasSoftmax", 1, "T:float, T -> T", infer_along_axis, &second_axis,
     .attributes = "axis is_inner_broadcast"},
    {"com.microsoft.EmbedLayerNormalization", 1,
     "int32, int32?, T:float, T, T?, T, T, int32?, int32? -> T, int32?, T?", infer_embed_layer_norm,
     .attributes = "epsilon mask_index_type"},
    {"com.microsoft.GatedRMSNorm", 1, "T:float, T, T -> T", infer_gated_rms_norm,
     .attributes = "activation epsilon"},
    {"com.microsoft.GroupNorm", 1, "T:float, S:float, S -> T", infer_microsoft_group_norm,
     .attributes = "activation channels_last epsilon groups"},
    {"com.microsoft.QEmbedLayerNormalization", 1,
     "int32, int32?, Q:int8|uint8, Q, Q?, Q, Q, int32?, T:float, T, T?, T, T, Q, Q, Q?, Q, Q -> T, int32",
     infer_quantized_embed_layer_norm, .attributes = "epsilon"},
    {"com.microsoft.QLinearSoftmax", 1, "T:int8|uint8, float32, T?, float32, T -> T", infer_quantized_softmax,
     &last_axis, .attributes = "axis opset"},
    {"com.microsoft.QOrderedLayerNormalization", 1, "int8, float32, S:float, S?, float32 -> int8",
     infer_along_axis, &last_axis, .attributes = "axis epsilon order_X order_Y"},
    {"com.microsoft.SkipGroupNorm", 1, "T:float, S:float, S, T, T? -> T, T?", infer_microsoft_group_norm,
     .attributes = "activation channels_last epsilon groups"},
    {"com.microsoft.SkipLayerNormalization", 1, "T:float, T, T, T?, T? -> T, float32?, float32?, T?",
     infer_skip_layer_norm, .attributes = "epsilon"},
    {"com.microsoft.SkipSimplifiedLayerNormalization", 1, "T:float, T, T, T? -> T, float32?, float32?, T?",
     infer_skip_layer_norm, .attributes = "epsilon"},
};
DXI_DEFINE_FAMILY(normalization, rows);
