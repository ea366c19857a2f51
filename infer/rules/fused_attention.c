/* The attention operators that onnxruntime's optimiser emits. Scores are [batch, heads, queries, keys]. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/heads.h"
#include "infer/rules/helpers/values.h"

/* A padding mask holds each sequence's length, offsets as well, a flag for each key, or one for each query
 * and key. */
static const dx_expr *is_padding_mask(dx_ctx *ctx, const dx_shape *mask, const dx_shape *scores)
{
    const dx_expr *batch = scores->dims[0], *keys = scores->dims[3];
    if (mask->rank == 1)
        return dx_or(ctx, dx_eq(ctx, mask->dims[0], batch),
                     dx_eq(ctx, mask->dims[0], dx_add(ctx, dx_mul(ctx, DXI_INT(3), batch), DXI_INT(2))));
    return dxi_same_shape(
        ctx, mask, mask->rank == 2 ? &DXI_SHAPE(batch, keys) : &DXI_SHAPE(batch, scores->dims[2], keys));
}

#define MASK_MISMATCH "the mask's shape does not match the batch and the keys"

/* Self-attention also takes starts and ends, a single column that masks nothing, and a square for each
 * sequence. */
static void require_self_attention_mask(dx_ctx *ctx, dx_site *site, size_t input, const dx_shape *scores)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape mask = dx_input_shape(site, input);
    const dx_expr *batch = scores->dims[0], *other = dx_boolean(ctx, false);
    if (mask.rank == 0 || mask.rank > 4) {
        dx_reject(site, "the mask must have rank 1 to 4, not %zu", mask.rank);
    } else if (mask.rank == 1) {
        other = dx_eq(ctx, mask.dims[0], dx_mul(ctx, DXI_INT(2), batch));
        dxi_trust_indices(site, input);
    } else if (mask.rank == 2) {
        other = dx_and(ctx, dx_eq(ctx, mask.dims[1], DXI_INT(1)), dxi_is_one_or(ctx, mask.dims[0], batch));
    } else if (mask.rank == 4) {
        if (dx_attr_int(site, "unidirectional", 0))
            dx_reject(site, "a mask of rank 4 cannot be `unidirectional`");
        DXI_REFUSE_IN_ONNXRUNTIME(site, true, "the mask must have rank 1 to 3");
        other =
            dx_and(ctx, dxi_same_shape(ctx, &mask, &DXI_SHAPE(batch, DXI_INT(1), mask.dims[3], mask.dims[3])),
                   dx_ge(ctx, mask.dims[3], scores->dims[3]));
    }
    dx_require(site, dx_or(ctx, is_padding_mask(ctx, &mask, scores), other), MASK_MISMATCH);
}

/* Reads how much of a shared buffer is filled, and returns how much is once the new keys are added. */
static const dx_expr *fill_buffer(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *capacity,
                                  const dx_expr *added)
{
    if (!dx_has_input(site, input))
        dx_reject(site, "a shared buffer needs `past_sequence_length`");
    dxi_require_single(site, input, "past_sequence_length");
    const dx_expr *filled = dxi_input_size(ctx, site, input, "past_sequence_length");
    dx_require(site, dx_le(ctx, dx_add(ctx, filled, dx_max(ctx, added, DXI_INT(1))), capacity),
               "the new keys do not fit in the shared buffer");
    return dx_add(ctx, filled, added);
}

/* Where a variant keeps its operands. 0 stands for one that it lacks. */
typedef struct attention_variant {
    size_t mask, past, bias, projection_bias;
} attention_variant;

static const attention_variant plain = {.mask = 3, .past = 4, .bias = 5};
static const attention_variant quantized = {.mask = 5, .past = 8};
static const attention_variant multi_head = {.mask = 4, .bias = 5, .past = 6, .projection_bias = 3};
static const attention_variant decoder_masked = {.mask = 3, .bias = 4, .past = 5, .projection_bias = 10};

/* Self-attention with its projection. Keys and values share one cache, of [2, B, heads, length, size]. */
static void attend_to_self(dx_ctx *ctx, dx_site *site, const attention_variant *variant)
{
    enum { LENGTH = 3, PAST_LENGTH = 6 };
    const dx_shape x = dx_input_of_rank(site, 0, 3);
    const dxi_projection widths = dxi_project(ctx, site, &x);
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads"), *keys = x.dims[1];
    dx_shape cache =
        DXI_SHAPE(DXI_INT(2), x.dims[0], heads, keys, dx_floordiv(ctx, widths.value_width, heads));
    if (dx_has_input(site, variant->past)) {
        dxi_require_equal(site, widths.key_width, widths.value_width,
                          "with `past`, keys and values must have one width");
        cache.dims[LENGTH] = dx_input_of_rank(site, variant->past, 5).dims[LENGTH];
        dxi_require_shape(site, variant->past, "past", &cache);
        if (!dxi_has_output(site, 1))
            dx_reject(site, "`past` needs the output `present`");
        /* A shared buffer keeps its length. */
        if (variant == &plain && dx_attr_int(site, "past_present_share_buffer", 0))
            keys = fill_buffer(ctx, site, PAST_LENGTH, cache.dims[LENGTH], keys);
        else
            keys = cache.dims[LENGTH] = dx_add(ctx, cache.dims[LENGTH], keys);
    }
    const dx_shape scores = DXI_SHAPE(x.dims[0], heads, x.dims[1], keys);
    require_self_attention_mask(ctx, site, variant->mask, &scores);
    if (variant->bias)
        dxi_require_attention_bias(site, variant->bias, &scores);
    DXI_SET_OUTPUT(site, 0, x.dims[0], x.dims[1], widths.value_width);
    dx_set_output(site, 1, &cache);
}

static void require_plain_self_attention(dx_site *site, const attention_variant *variant)
{
    DXI_REFUSE_IN_ONNXRUNTIME(site, dx_attr_int(site, "do_rotary", 0), "`do_rotary` is not implemented");
    DXI_REFUSE_IN_ONNXRUNTIME(
        site, dx_has_input(site, variant->past) && dx_attr_int(site, "past_present_share_buffer", 0),
        "a shared buffer is not implemented");
}

static void infer_self_attention(dx_ctx *ctx, dx_site *site)
{
    if (dx_has_input(site, plain.past) && dx_has_input(site, plain.bias))
        dx_reject(site, "`past` and `attention_bias` cannot both be given");
    require_plain_self_attention(site, &plain);
    attend_to_self(ctx, site, &plain);
}

static void infer_quantized_attention(dx_ctx *ctx, dx_site *site)
{
    enum { WEIGHT = 1, INPUT_SCALE = 3, WEIGHT_SCALE, INPUT_ZERO_POINT = 6, WEIGHT_ZERO_POINT };
    const dx_expr *columns = dx_input_of_rank(site, WEIGHT, 2).dims[1];
    dxi_require_single(site, INPUT_SCALE, "input_scale");
    dxi_require_single(site, INPUT_ZERO_POINT, "input_zero_point");
    dxi_require_per_channel(ctx, site, WEIGHT_SCALE, "weight_scale", columns);
    dxi_require_per_channel(ctx, site, WEIGHT_ZERO_POINT, "weight_zero_point", columns);
    require_plain_self_attention(site, &quantized);
    dxi_require_filled_in_onnxruntime(site, dx_input_of_rank(site, 0, 3).dims[0], "the batch");
    attend_to_self(ctx, site, &quantized);
}

#define ONE_TOKEN "a decoder takes one token at a time"

static void infer_decoder_self_attention(dx_ctx *ctx, dx_site *site)
{
    dxi_require_equal(site, dx_input_of_rank(site, 0, 3).dims[1], DXI_INT(1), ONE_TOKEN);
    attend_to_self(ctx, site, &plain);
}

static void infer_ordered_attention(dx_ctx *ctx, dx_site *site)
{
    enum { Q_WEIGHT = 5, K_WEIGHT, V_WEIGHT };
    const dx_shape x = dx_input_of_rank(site, 0, 3);
    const dx_expr *width = NULL;
    for (size_t input = Q_WEIGHT; input <= V_WEIGHT; input++) {
        const dx_shape weight = dx_input_of_rank(site, input, 2);
        dxi_require_equal(site, x.dims[2], weight.dims[0],
                          "the input's width differs from the rows of a weight");
        width = weight.dims[1];
        dxi_head_size(ctx, site, width, dxi_attr_heads(ctx, site, "num_heads"));
    }
    DXI_SET_OUTPUT(site, 0, x.dims[0], x.dims[1], width);
}

static void infer_longformer_attention(dx_ctx *ctx, dx_site *site)
{
    enum { MASK = 3, GLOBAL = 6 };
    const dx_shape x = dx_input_of_rank(site, 0, 3);
    dxi_head_size(ctx, site, x.dims[2], dxi_attr_heads(ctx, site, "num_heads"));
    const dx_expr *window = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "window"), 1));
    dx_require(site, dx_divides(ctx, dx_mul(ctx, DXI_INT(2), window), x.dims[1]),
               "the sequence's length must be a multiple of twice `window`");
    dxi_require_shape(site, MASK, "mask", &DXI_SHAPE(x.dims[0], x.dims[1]));
    dxi_require_shape(site, GLOBAL, "global", &DXI_SHAPE(x.dims[0], x.dims[1]));
    dx_set_output(site, 0, &x);
}

/* Reads [batch, length, heads, parts, size], which holds several of queries, keys and values. */
static dxi_heads stacked_heads(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *heads, int parts)
{
    const dx_shape x = dx_input_of_rank(site, input, 5);
    dxi_require_shape(site, input, input == 0 ? "query" : "key",
                      &DXI_SHAPE(x.dims[0], x.dims[1], heads, DXI_INT(parts), x.dims[4]));
    return (dxi_heads){x.dims[0], heads, x.dims[1], x.dims[4]};
}

/* Queries, keys and values are apart, or stacked in the input of the first of them. */
static dxi_qkv read_multi_head_operands(dx_ctx *ctx, dx_site *site, const attention_variant *variant)
{
    enum { KEY = 1, VALUE };
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    DXI_REFUSE_IN_ONNXRUNTIME(site, !dx_has_input(site, KEY) || !dx_has_input(site, VALUE),
                              "stacked keys and values are not implemented");
    if (!dx_has_input(site, KEY)) {
        if (dx_has_input(site, VALUE))
            dx_reject(site, "`value` needs `key`");
        dxi_heads all = variant == &decoder_masked && dx_input_shape(site, 0).rank == 3
                            ? dxi_packed_heads(ctx, site, 0, dx_mul(ctx, DXI_INT(3), heads))
                            : stacked_heads(ctx, site, 0, heads, 3);
        all.count = heads;
        return (dxi_qkv){all, all, all};
    }
    dxi_qkv read = {.q = dxi_packed_heads(ctx, site, 0, heads)};
    if (!dx_has_input(site, VALUE)) {
        if (dx_has_input(site, variant->projection_bias))
            dx_reject(site, "stacked keys and values take no `bias`");
        read.k = read.v = stacked_heads(ctx, site, KEY, heads, 2);
    } else if (dx_input_shape(site, KEY).rank == 4) {
        read.k = dxi_split_heads(site, KEY);
        read.v = dxi_split_heads(site, VALUE);
        dxi_require_equal(site, read.k.count, heads, "the keys' heads differ from `num_heads`");
        dxi_require_equal(site, read.k.size, read.v.size, "keys and values differ in head size");
    } else {
        read.k = dxi_packed_heads(ctx, site, KEY, heads);
        read.v = dxi_packed_heads(ctx, site, VALUE, heads);
    }
    return read;
}

/* For each sequence, beam and place in a shared buffer, the beam whose keys are there. */
static void require_cache_indirection(dx_ctx *ctx, dx_site *site, const dx_expr *batch,
                                      const dx_expr *capacity)
{
    enum { CACHE_INDIRECTION = 9 };
    if (!dxi_input_has_rank(site, CACHE_INDIRECTION))
        return;
    const dx_shape beams = dx_input_of_rank(site, CACHE_INDIRECTION, 3);
    dx_require(site, dx_ge(ctx, beams.dims[1], DXI_INT(1)), "`cache_indirection` has no beams");
    dxi_require_equal(site, dxi_volume(ctx, &beams, 0, 2), batch,
                      "`cache_indirection` must have a row for each beam");
    if (capacity)
        dxi_require_equal(site, beams.dims[2], capacity,
                          "`cache_indirection` and the buffer differ in length");
}

/* The input after the caches says how much of them is filled, if they are shared buffers. */
static void attend_with_heads(dx_ctx *ctx, dx_site *site, const attention_variant *variant, dxi_qkv x,
                              bool shares_buffer)
{
    const dxi_heads y = dxi_attend(ctx, site, &x.q, &x.k, &x.v);
    dxi_require_filled_in_onnxruntime(site, dx_min(ctx, x.k.size, x.v.size), "a head");
    const dx_expr *per_head = dx_add(ctx, dx_add(ctx, x.q.size, x.k.size), x.v.size);
    dxi_require_shape(site, variant->projection_bias, "bias", &DXI_SHAPE(dx_mul(ctx, y.count, per_head)));
    const dx_expr *past = dxi_past_length(ctx, site, variant->past, &x.k, &x.v);
    if (dx_has_input(site, variant->past))
        dxi_require_equal(site, x.k.size, x.v.size, "with a cache, keys and values must have one head size");
    DXI_REFUSE_IN_ONNXRUNTIME(site, shares_buffer && !(dxi_has_output(site, 1) && dxi_has_output(site, 2)),
                              "a shared buffer needs the outputs `present_key` and `present_value`");

    const dx_expr *keys = shares_buffer ? fill_buffer(ctx, site, variant->past + 2, past, x.k.length)
                                        : dx_add(ctx, past, x.k.length);
    const dx_shape scores = DXI_SHAPE(y.batch, y.count, y.length, keys);
    if (dxi_input_has_rank(site, variant->mask)) {
        const dx_shape mask = dx_input_shape(site, variant->mask);
        dx_require(site, is_padding_mask(ctx, &mask, &scores), MASK_MISMATCH);
    }
    dxi_require_attention_bias(site, variant->bias, &scores);
    require_cache_indirection(ctx, site, y.batch, shares_buffer ? past : NULL);
    x.k.length = x.v.length = shares_buffer ? past : keys;
    dxi_set_result_and_caches(ctx, site, &y, &x);
    dx_set_output(site, 3, &scores);
}

static void infer_multi_head_attention(dx_ctx *ctx, dx_site *site)
{
    const bool shares_buffer = dx_has_input(site, multi_head.past) && dx_has_input(site, multi_head.past + 2);
    attend_with_heads(ctx, site, &multi_head, read_multi_head_operands(ctx, site, &multi_head),
                      shares_buffer);
}

static void require_beam_width(dx_ctx *ctx, dx_site *site)
{
    enum { BEAM_WIDTH = 8, CACHE_INDIRECTION };
    if (!dx_has_input(site, BEAM_WIDTH))
        return;
    const dx_expr *width = dxi_input_scalar(ctx, site, BEAM_WIDTH, "beam_width");
    if (width && dx_has_input(site, CACHE_INDIRECTION))
        dxi_require_equal(site, width, dx_input_of_rank(site, CACHE_INDIRECTION, 3).dims[1],
                          "`beam_width` differs from the beams of `cache_indirection`");
    else if (width && dx_has_input(site, decoder_masked.past))
        dx_require(site, dx_le(ctx, width, DXI_INT(1)), "several beams need `cache_indirection`");
}

/* One token attends to a shared buffer and itself, or else to an encoder's keys, with no cache. */
static void infer_decoder_attention(dx_ctx *ctx, dx_site *site)
{
    const dxi_qkv x = read_multi_head_operands(ctx, site, &decoder_masked);
    const bool has_past = dx_has_input(site, decoder_masked.past);
    dxi_require_equal(site, x.q.length, DXI_INT(1), ONE_TOKEN);
    if (has_past != (dx_attr_int(site, "past_present_share_buffer", 0) != 0))
        dx_reject(site, "`past_key` and `past_present_share_buffer` must be given together");
    if (!has_past && dxi_has_output(site, 1))
        dx_reject(site, "the output `present_key` needs `past_key`");
    if (dx_has_input(site, decoder_masked.mask))
        dx_input_of_rank(site, decoder_masked.mask, 2);
    require_beam_width(ctx, site);
    if (has_past && dxi_input_has_rank(site, 1) && dx_input_shape(site, 1).rank == 3)
        dxi_require_equal(site, x.k.length, DXI_INT(1), ONE_TOKEN);
    DXI_REFUSE_IN_ONNXRUNTIME(site, !has_past && dx_has_input(site, decoder_masked.bias),
                              "attention to an encoder takes no `attention_bias`");
    attend_with_heads(ctx, site, &decoder_masked, x, has_past);
}

static void infer_relative_position_bias(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *heads = dx_input_of_rank(site, 0, 2).dims[1];
    const dx_expr *queries = dxi_input_size(ctx, site, 1, "query_length");
    const dx_expr *keys = dxi_input_size(ctx, site, 2, "key_length");
    DXI_SET_OUTPUT(site, 0, DXI_INT(1), heads, queries, keys);
}

static void infer_gated_relative_position_bias(dx_ctx *ctx, dx_site *site)
{
    enum { TOKEN_OFFSET = 6 };
    const dx_shape tokens = dx_has_input(site, TOKEN_OFFSET) ? dx_input_of_rank(site, TOKEN_OFFSET, 2)
                                                             : dx_input_of_rank(site, 0, 3);
    DXI_SET_OUTPUT(site, 0, tokens.dims[0], dxi_attr_heads(ctx, site, "num_heads"), tokens.dims[1],
                   tokens.dims[1]);
}

static const dxi_op_def rows[] = {
    {"com.microsoft.Attention", 1, "T:float, T, T?, int32?, T?, T?, int32? -> T, T?", infer_self_attention,
     .attributes = "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
                   "rotary_embedding_dim scale unidirectional"},
    {"com.microsoft.DecoderMaskedMultiHeadAttention", 1,
     "T:float, T?, T?, int32?, T?, T?, T?, int32?, int32?, int32?, T? -> T, T?, T?, any?",
     infer_decoder_attention,
     .attributes = "mask_filter_value num_heads output_qk past_present_share_buffer scale"},
    {"com.microsoft.DecoderMaskedSelfAttention", 1,
     "T:float, T, T, int32?, T, T?, int32, int32?, int32? -> T, T", infer_decoder_self_attention,
     .attributes = "do_rotary mask_filter_value num_heads past_present_share_buffer scale"},
    {"com.microsoft.GatedRelativePositionBias", 1, "T:float, T, T, T, T, T, int32? -> T",
     infer_gated_relative_position_bias, .attributes = "num_heads"},
    {"com.microsoft.LongformerAttention", 1, "T:float, T, T, T, T, T, int32 -> T", infer_longformer_attention,
     .attributes = "num_heads window"},
    {"com.microsoft.MultiHeadAttention", 1,
     "T:float, T?, T?, T?, int32?, T?, T?, T?, int32?, int32? -> T, T?, T?, any?", infer_multi_head_attention,
     .attributes = "mask_filter_value num_heads scale unidirectional"},
    {"com.microsoft.QAttention", 1, "A:int8|uint8, W:int8|uint8, T:float, T, T, int32?, A?, W?, T? -> T, T?",
     infer_quantized_attention,
     .attributes = "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional"},
    {"com.microsoft.QOrderedAttention", 1,
     "int8, float32, float32, float32, float32, int8, int8, int8, any?... -> int8", infer_ordered_attention,
     .attributes = "num_heads order_input order_output order_weight qkv_hidden_sizes unidirectional"},
    {"com.microsoft.RelativePositionBias", 1, "T:float, int64, int64 -> T", infer_relative_position_bias,
     .attributes = "is_bidirectional max_distance"},
};
DXI_DEFINE_FAMILY(fused_attention, rows);
