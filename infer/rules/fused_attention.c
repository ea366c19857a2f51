/* The attention operators that onnxruntime's optimiser and its tools for language models emit. */
#include "infer/rules/helpers/heads.h"

/* The widths into which a merged weight projects the input. */
typedef struct projection {
    const dx_expr *key_width, *value_width;
} projection;

/* Input 0 is multiplied by input 1, and input 2 is added. The result holds queries, keys and values. */
static projection project(dx_ctx *ctx, dx_site *site, const dx_shape *x)
{
    const dx_shape weights = dx_input_of_rank(site, 1, 2);
    dxi_require_equal(site, dxi_last_size(x), weights.dims[0],
                      "the input's width differs from the rows of `weights`");
    dxi_require_shape(site, 2, "bias", &DXI_SHAPE(weights.dims[1]));
    const dx_expr *third = dx_floordiv(ctx, weights.dims[1], DXI_INT(3));
    projection widths = {third, third};
    const dx_ints given = dxi_attr_per_axis(site, "qkv_hidden_sizes", 3, 1);
    if (given.items) {
        if (given.items[0] != given.items[1])
            dx_reject(site, "queries and keys differ in `qkv_hidden_sizes`");
        widths = (projection){DXI_INT(given.items[1]), DXI_INT(given.items[2])};
    }
    dxi_require_equal(site, weights.dims[1],
                      dx_add(ctx, dx_mul(ctx, DXI_INT(2), widths.key_width), widths.value_width),
                      "the columns of `weights` do not divide into queries, keys and values");
    return widths;
}

/* A padding mask holds lengths, a flag for each key, or one for each query and key. `scores` is
 * [batch, heads, queries, keys]. */
static void require_padding_mask(dx_ctx *ctx, dx_site *site, size_t input, const dx_shape *scores)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape mask = dx_input_shape(site, input);
    const dx_expr *batch = scores->dims[0];
    if (mask.rank == 1) {
        const dx_expr *ends = dx_eq(ctx, mask.dims[0], batch);
        const dx_expr *ranges = dx_eq(ctx, mask.dims[0], dx_mul(ctx, DXI_INT(2), batch));
        const dx_expr *offsets =
            dx_eq(ctx, mask.dims[0], dx_add(ctx, dx_mul(ctx, DXI_INT(3), batch), DXI_INT(2)));
        dx_require(site, dx_or(ctx, ends, dx_or(ctx, ranges, offsets)),
                   "the mask's length does not match the batch");
    } else if (mask.rank == 2) {
        /* A mask with a single column masks nothing, and is ignored. */
        const dx_expr *ignored =
            dx_and(ctx, dx_eq(ctx, mask.dims[1], DXI_INT(1)), dx_eq(ctx, mask.dims[0], DXI_INT(1)));
        dx_require(site, dx_or(ctx, dx_eq(ctx, mask.dims[0], batch), ignored),
                   "the mask and the input differ in batch size");
        dxi_require_broadcast_to(site, &DXI_SHAPE(mask.dims[1]), &DXI_SHAPE(scores->dims[3]));
    } else if (mask.rank == 3) {
        dxi_require_shape(site, input, "mask", &DXI_SHAPE(batch, scores->dims[2], scores->dims[3]));
    } else if (mask.rank != 4) {
        dx_reject(site, "the mask must have rank 1 to 4, not %zu", mask.rank);
    }
}

/* Only batch and heads broadcast. */
static void require_attention_bias(dx_site *site, size_t input, const dx_shape *scores)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape bias = dx_input_of_rank(site, input, 4);
    dxi_require_shape(site, input, "attention_bias",
                      &DXI_SHAPE(bias.dims[0], bias.dims[1], scores->dims[2], scores->dims[3]));
    dxi_require_broadcast_to(site, &bias, scores);
}

/* Where a variant keeps its operands. 0 stands for one that it lacks. */
typedef struct attention_variant {
    size_t mask, past, bias, projection_bias;
} attention_variant;

static const attention_variant plain = {.mask = 3, .past = 4, .bias = 5};
static const attention_variant quantized = {.mask = 5, .past = 8};

/* Self-attention with its projection. Keys and values share one cache, of [2, B, heads, length, size]. */
static void infer_self_attention(dx_ctx *ctx, dx_site *site)
{
    const attention_variant *variant = dx_site_payload(site);
    const dx_shape x = dx_input_of_rank(site, 0, 3);
    const projection widths = project(ctx, site, &x);
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    dxi_head_size(ctx, site, widths.value_width, heads);
    dx_shape cache = DXI_SHAPE(DXI_INT(2), x.dims[0], heads, DXI_INT(0),
                               dxi_head_size(ctx, site, widths.key_width, heads));
    if (dx_has_input(site, variant->past)) {
        cache.dims[3] = dx_input_of_rank(site, variant->past, 5).dims[3];
        dxi_require_shape(site, variant->past, "past", &cache);
    }
    /* A shared buffer keeps its length, and how much of it is filled is a run-time value. */
    if (!dx_attr_int(site, "past_present_share_buffer", 0)) {
        cache.dims[3] = dx_add(ctx, cache.dims[3], x.dims[1]);
        const dx_shape scores = DXI_SHAPE(x.dims[0], heads, x.dims[1], cache.dims[3]);
        require_padding_mask(ctx, site, variant->mask, &scores);
        if (variant->bias)
            require_attention_bias(site, variant->bias, &scores);
    }
    DXI_SET_OUTPUT(site, 0, x.dims[0], x.dims[1], widths.value_width);
    dx_set_output(site, 1, &cache);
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

typedef struct attention_operands {
    dxi_heads q, k, v;
} attention_operands;

static void set_result_and_caches(dx_ctx *ctx, dx_site *site, const dxi_heads *y, const attention_operands *x)
{
    dxi_set_packed_heads(ctx, site, 0, y);
    dxi_set_split_heads(site, 1, &x->k);
    dxi_set_split_heads(site, 2, &x->v);
}

static attention_operands read_multi_head_operands(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    if (!dx_has_input(site, 1)) {
        dxi_heads all = dx_input_shape(site, 0).rank == 5
                            ? stacked_heads(ctx, site, 0, heads, 3)
                            : dxi_packed_heads(ctx, site, 0, dx_mul(ctx, DXI_INT(3), heads));
        all.count = heads;
        return (attention_operands){all, all, all};
    }
    attention_operands read = {.q = dxi_packed_heads(ctx, site, 0, heads)};
    if (!dx_has_input(site, 2)) {
        read.k = read.v = stacked_heads(ctx, site, 1, heads, 2);
    } else if (dx_input_shape(site, 1).rank == 4) {
        read.k = dxi_split_heads(site, 1);
        read.v = dxi_split_heads(site, 2);
        dxi_require_equal(site, read.k.count, heads, "the keys' heads differ from `num_heads`");
    } else {
        read.k = dxi_packed_heads(ctx, site, 1, heads);
        read.v = dxi_packed_heads(ctx, site, 2, heads);
    }
    return read;
}

static const attention_variant multi_head = {.mask = 4, .bias = 5, .past = 6, .projection_bias = 3};
static const attention_variant decoder_masked = {.mask = 3, .bias = 4, .past = 5, .projection_bias = 10};

static void infer_multi_head_attention(dx_ctx *ctx, dx_site *site)
{
    const attention_variant *variant = dx_site_payload(site);
    attention_operands x = read_multi_head_operands(ctx, site);
    const dxi_heads y = dxi_attend(ctx, site, &x.q, &x.k, &x.v);
    const dx_expr *per_head = dx_add(ctx, dx_add(ctx, x.q.size, x.k.size), x.v.size);
    dxi_require_shape(site, variant->projection_bias, "bias", &DXI_SHAPE(dx_mul(ctx, y.count, per_head)));
    const dx_expr *past = dxi_past_length(ctx, site, variant->past, &x.k, &x.v);
    /* The input after the caches says how much of a shared buffer is filled. */
    const bool shares_buffer = dx_has_input(site, variant->past) && dx_has_input(site, variant->past + 2);
    const dx_expr *filled =
        shares_buffer ? dxi_input_size(ctx, site, variant->past + 2, "past_sequence_length") : past;
    const dx_expr *total = dx_add(ctx, filled, x.k.length);
    const dx_shape scores = DXI_SHAPE(y.batch, y.count, y.length, total);
    if (!shares_buffer) {
        require_padding_mask(ctx, site, variant->mask, &scores);
        require_attention_bias(site, variant->bias, &scores);
    }
    x.k.length = x.v.length = shares_buffer ? past : total;
    set_result_and_caches(ctx, site, &y, &x);
    dx_set_output(site, 3, &scores);
}

static attention_operands read_grouped_operands(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    const dx_expr *shared = dxi_attr_heads(ctx, site, "kv_num_heads");
    if (dx_has_input(site, 1) != dx_has_input(site, 2))
        dx_reject(site, "`key` and `value` must be given together");
    if (dx_has_input(site, 1))
        return (attention_operands){dxi_packed_heads(ctx, site, 0, heads),
                                    dxi_packed_heads(ctx, site, 1, shared),
                                    dxi_packed_heads(ctx, site, 2, shared)};
    const dxi_heads all = dxi_packed_heads(ctx, site, 0, dx_add(ctx, heads, dx_mul(ctx, DXI_INT(2), shared)));
    attention_operands read = {all, all, all};
    read.q.count = heads;
    read.k.count = read.v.count = shared;
    return read;
}

/* The cache either grows by the new keys, or is a buffer that is long enough and is filled in place. */
static const dx_expr *present_length(dx_ctx *ctx, dx_site *site, const dx_expr *past, const dx_expr *added,
                                     const dx_expr *total)
{
    enum { QUERY_LENGTHS = 16 };
    if (dx_attr_int(site, "sliding_window_cache", 0))
        return past;
    dx_require(site, dx_ge(ctx, total, added), "`total_sequence_length` is less than the number of new keys");
    /* With `query_seqlens`, the total is only an upper bound. */
    if (!dx_has_input(site, QUERY_LENGTHS))
        dx_require(site, dx_or(ctx, dx_eq(ctx, total, dx_add(ctx, past, added)), dx_le(ctx, total, past)),
                   "`total_sequence_length` neither fits in the cache nor counts it and the new keys");
    return dx_max(ctx, past, total);
}

static void infer_group_query_attention(dx_ctx *ctx, dx_site *site)
{
    enum { PAST_KEY = 3, TOTAL_LENGTH = 6, COS, SIN };
    for (size_t output = 1; output <= 2; output++)
        dx_set_output_dtype(site, output, dxi_input_dtype(site, dx_has_input(site, PAST_KEY) ? PAST_KEY : 0));
    attention_operands x = read_grouped_operands(ctx, site);
    const dxi_heads y = dxi_attend(ctx, site, &x.q, &x.k, &x.v);
    dxi_require_equal(site, x.k.size, x.v.size, "keys and values differ in head size");
    if (dx_attr_int(site, "kv_cache_bit_width", 0) == 4)
        x.k.size = x.v.size = dx_ceildiv(ctx, x.k.size, DXI_INT(2));
    const dx_expr *past = dxi_past_length(ctx, site, PAST_KEY, &x.k, &x.v);

    const dx_expr *total = dxi_input_size(ctx, site, TOTAL_LENGTH, "total_sequence_length");
    dx_require(site, dx_ge(ctx, total, DXI_INT(1)), "`total_sequence_length` must be positive");
    if (dx_has_input(site, COS))
        dx_require(site, dx_le(ctx, total, dx_input_of_rank(site, COS, 2).dims[0]),
                   "the sequence is longer than `cos_cache`");
    x.k.length = x.v.length = present_length(ctx, site, past, x.k.length, total);
    set_result_and_caches(ctx, site, &y, &x);
    DXI_SET_OUTPUT(site, 3, y.batch, y.count, y.length, total);
}

/* Its caches are always buffers. */
static void infer_sparse_attention(dx_ctx *ctx, dx_site *site)
{
    enum { PAST_KEY = 3 };
    attention_operands x = read_grouped_operands(ctx, site);
    const dxi_heads y = dxi_attend(ctx, site, &x.q, &x.k, &x.v);
    x.k.length = x.v.length = dxi_past_length(ctx, site, PAST_KEY, &x.k, &x.v);
    set_result_and_caches(ctx, site, &y, &x);
}

/* The next rules are for packed batches, whose tokens stand in one list with no padding. */

static void infer_remove_padding(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dx_input_of_rank(site, 0, 3);
    dxi_require_shape(site, 1, "sequence_token_count", &DXI_SHAPE(x.dims[0]));
    DXI_SET_OUTPUT(site, 0, dx_fresh_size(site, NULL, dxi_volume(ctx, &x, 0, 2)), x.dims[2]);
    DXI_SET_OUTPUT(site, 1, x.dims[0], x.dims[1]);
    DXI_SET_OUTPUT(site, 2, dx_add(ctx, x.dims[0], DXI_INT(1)));
    DXI_SET_OUTPUT(site, 3, DXI_INT(1));
}

static void infer_restore_padding(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape tokens = dx_input_of_rank(site, 0, 2);
    const dx_shape offsets = dx_input_of_rank(site, 1, 2);
    DXI_SET_OUTPUT(site, 0, offsets.dims[0], offsets.dims[1], tokens.dims[1]);
}

static void infer_packed_attention(dx_ctx *ctx, dx_site *site)
{
    const dx_shape tokens = dx_input_of_rank(site, 0, 2);
    DXI_SET_OUTPUT(site, 0, tokens.dims[0], project(ctx, site, &tokens).value_width);
}

static void infer_packed_multi_head_attention(dx_ctx *ctx, dx_site *site)
{
    if (!dx_has_input(site, 2)) {
        const dx_shape stacked = dx_input_of_rank(site, 0, 4);
        DXI_SET_OUTPUT(site, 0, stacked.dims[0], dx_mul(ctx, stacked.dims[1], stacked.dims[3]));
        return;
    }
    const dx_shape query = dx_input_of_rank(site, 0, 2);
    const dx_shape y = DXI_SHAPE(query.dims[0], dx_input_of_rank(site, 2, 2).dims[1]);
    dxi_require_shape(site, 1, "key", &query);
    dxi_require_shape(site, 2, "value", &y);
    dx_set_output(site, 0, &y);
}

static void infer_paged_attention(dx_ctx *ctx, dx_site *site)
{
    enum { KEY_CACHE = 3 };
    const dx_shape query = dx_input_of_rank(site, 0, 2);
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    const dx_expr *shared = dxi_attr_heads(ctx, site, "kv_num_heads");
    const dx_expr *in_query =
        dx_has_input(site, 1) ? heads : dx_add(ctx, heads, dx_mul(ctx, DXI_INT(2), shared));
    const dx_expr *size = dxi_head_size(ctx, site, query.dims[1], in_query);
    if (dx_attr_int(site, "v_head_size", 0) > 0)
        size = DXI_INT(dx_attr_int(site, "v_head_size", 0));
    DXI_SET_OUTPUT(site, 0, query.dims[0], dx_mul(ctx, heads, size));
    for (size_t i = 0; i < 2 && dx_has_input(site, KEY_CACHE + i); i++) {
        const dx_shape cache = dx_input_of_rank(site, KEY_CACHE + i, 4);
        dx_set_output(site, 1 + i, &cache);
    }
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
     &plain},
    {"com.microsoft.DecoderMaskedMultiHeadAttention", 1,
     "T:float, T?, T?, int32?, T?, T?, T?, int32?, int32?, int32?, T? -> T, T?, T?, any?",
     infer_multi_head_attention, &decoder_masked},
    {"com.microsoft.DecoderMaskedSelfAttention", 1,
     "T:float, T, T, int32?, T, T?, int32, int32?, int32? -> T, T", infer_self_attention, &plain},
    {"com.microsoft.GatedRelativePositionBias", 1, "T:float, T, T, T, T, T, int32? -> T",
     infer_gated_relative_position_bias},
    {"com.microsoft.GroupQueryAttention", 1,
     "T:float, T?, T?, C?, C?, int32, int32, T?, T?, int64?, T?, T?, float32?, float32?, T?, T?, int32? -> "
     "T, any?, any?, T?",
     infer_group_query_attention},
    {"com.microsoft.LongformerAttention", 1, "T:float, T, T, T, T, T, int32 -> T",
     infer_longformer_attention},
    {"com.microsoft.MultiHeadAttention", 1,
     "T:float, T?, T?, T?, int32?, T?, T?, T?, int32?, int32? -> T, T?, T?, any?", infer_multi_head_attention,
     &multi_head},
    {"com.microsoft.PackedAttention", 1, "T:float, T, T, int32, int32, T? -> T", infer_packed_attention},
    {"com.microsoft.PackedMultiHeadAttention", 1, "T:float, T?, T?, T?, int32, int32, T? -> T",
     infer_packed_multi_head_attention},
    {"com.microsoft.PagedAttention", 1, "T:float, T?, T?, K, V?, int32, int32, int32, any?... -> T, K?, V?",
     infer_paged_attention},
    {"com.microsoft.QAttention", 1, "A:int8|uint8, W:int8|uint8, T:float, T, T, int32?, A?, W?, T? -> T, T?",
     infer_self_attention, &quantized},
    {"com.microsoft.QOrderedAttention", 1,
     "int8, float32, float32, float32, float32, int8, int8, int8, any?... -> int8", infer_ordered_attention},
    {"com.microsoft.RelativePositionBias", 1, "T:float, int64, int64 -> T", infer_relative_position_bias},
    {"com.microsoft.RemovePadding", 1, "T:float, int32 -> T, int32, int32, int32", infer_remove_padding},
    {"com.microsoft.RestorePadding", 1, "T:float, int32 -> T", infer_restore_padding},
    {"com.microsoft.SparseAttention", 1,
     "T:float, T?, T?, T, T, int32, int32, int32, int32, T?, T? -> T, T, T", infer_sparse_attention},
};
DXI_DEFINE_FAMILY(fused_attention, rows);
