/* ONNX's attention, linear attention and rotary embeddings. */
#include "infer/rules/helpers/heads.h"
#include "infer/rules/helpers/values.h"

/* From version 24 a mask may be shorter than the keys, and is then padded. */
static void require_mask(dx_ctx *ctx, dx_site *site, size_t input, const dx_shape *scores)
{
    enum { FIRST_VERSION_THAT_PADS = 24, KEYS = 3 };
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape mask = dx_input_shape(site, input);
    dx_shape target = *scores;
    if (mask.rank > 0 && dx_site_version(site) >= FIRST_VERSION_THAT_PADS) {
        target.dims[KEYS] = dxi_last_size(&mask);
        dx_require(site, dx_le(ctx, target.dims[KEYS], scores->dims[KEYS]),
                   "`attn_mask` is longer than the keys");
    }
    dxi_require_broadcast_to(site, &mask, &target);
}

static dxi_heads read_heads(dx_ctx *ctx, dx_site *site, size_t input, bool packed)
{
    if (!packed)
        return dxi_split_heads(site, input);
    return dxi_packed_heads(ctx, site, input,
                            dxi_attr_heads(ctx, site, input == 0 ? "q_num_heads" : "kv_num_heads"));
}

static void infer_attention(dx_ctx *ctx, dx_site *site)
{
    enum { MASK = 3, PAST_KEY, PAST_VALUE, VALID_LENGTHS };
    const bool packed = dx_input_shape(site, 0).rank == 3;
    const dxi_heads q = read_heads(ctx, site, 0, packed);
    dxi_heads k = read_heads(ctx, site, 1, packed);
    dxi_heads v = read_heads(ctx, site, 2, packed);
    const dxi_heads y = dxi_attend(ctx, site, &q, &k, &v);
    k.length = v.length = dx_add(ctx, dxi_past_length(ctx, site, PAST_KEY, &k, &v), k.length);
    const dx_shape scores = DXI_SHAPE(y.batch, y.count, y.length, k.length);
    require_mask(ctx, site, MASK, &scores);
    dxi_require_shape(site, VALID_LENGTHS, "nonpad_kv_seqlen", &DXI_SHAPE(y.batch));

    if (packed)
        dxi_set_packed_heads(ctx, site, 0, &y);
    else
        dxi_set_split_heads(site, 0, &y);
    dxi_set_split_heads(site, 1, &k);
    dxi_set_split_heads(site, 2, &v);
    dx_set_output(site, 3, &scores);
}

/* The bodies that modify scores and probabilities keep their shape, so they are not inferred. */
static void infer_flex_attention(dx_ctx *ctx, dx_site *site)
{
    const dxi_heads q = dxi_split_heads(site, 0);
    const dxi_heads k = dxi_split_heads(site, 1);
    const dxi_heads v = dxi_split_heads(site, 2);
    const dxi_heads y = dxi_attend(ctx, site, &q, &k, &v);
    dxi_set_split_heads(site, 0, &y);
}

/* Requires a gate of [batch, length, one of two widths] if `used`, and none otherwise. */
static void require_gate(dx_ctx *ctx, dx_site *site, size_t input, const char *name, bool used,
                         const dxi_heads *v, const dx_expr *other_width)
{
    if (used != dx_has_input(site, input))
        dx_reject(site, "this `update_rule` %s `%s`", used ? "needs" : "takes no", name);
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_expr *width = dx_input_of_rank(site, input, 3).dims[2];
    dxi_require_shape(site, input, name, &DXI_SHAPE(v->batch, v->length, width));
    dx_require(site, dx_or(ctx, dx_eq(ctx, width, v->count), dx_eq(ctx, width, other_width)),
               "the last axis of `%s` does not match the heads", name);
}

enum { PAST_STATE = 3, DECAY, BETA };

/* The rest of linear attention, once the heads are read. `v` has the heads of the state. */
static void update_state(dx_ctx *ctx, dx_site *site, const dxi_heads *q, const dxi_heads *k,
                         const dxi_heads *v)
{
    enum { GATED_DELTA, GATED, DELTA };
    const size_t update = DXI_ATTR_CHOICE(site, "update_rule", "gated_delta", "gated", "delta", "linear");
    dxi_require_shape(site, 1, "key", &DXI_SHAPE(q->batch, q->length, dx_mul(ctx, k->count, q->size)));
    dxi_require_shape(site, 2, "value", &DXI_SHAPE(q->batch, q->length, dx_mul(ctx, v->count, v->size)));
    const dx_expr *heads = dx_max(ctx, q->count, v->count);
    dx_require(site, dx_divides(ctx, dx_min(ctx, q->count, v->count), heads),
               "the heads of queries and values cannot be grouped");
    require_gate(ctx, site, DECAY, "decay", update == GATED_DELTA || update == GATED, v,
                 dx_mul(ctx, v->count, q->size));
    require_gate(ctx, site, BETA, "beta", update == GATED_DELTA || update == DELTA, v, DXI_INT(1));

    dx_shape state = {0};
    const int64_t window = dx_attr_int(site, "state_window", 0);
    if (window > 0)
        dx_shape_append(ctx, &state, DXI_INT(window));
    dxi_append_axes(ctx, &state, &DXI_SHAPE(q->batch, v->count, q->size, v->size), 0, 4);
    dxi_require_shape(site, PAST_STATE, "past_state", &state);
    dxi_set_packed_heads(ctx, site, 0, &(dxi_heads){q->batch, heads, q->length, v->size});
    dx_set_output(site, 1, &state);
    DXI_SET_OUTPUT(site, 2, q->batch, q->length, v->count, q->size, v->size);
}

static void set_state_dtypes(dx_site *site)
{
    for (size_t output = 1; output < dx_output_count(site); output++)
        dx_set_output_dtype(site, output,
                            dxi_input_dtype(site, dx_has_input(site, PAST_STATE) ? PAST_STATE : 0));
}

static void infer_linear_attention(dx_ctx *ctx, dx_site *site)
{
    set_state_dtypes(site);
    const dxi_heads q = read_heads(ctx, site, 0, true);
    const dxi_heads k = read_heads(ctx, site, 1, true);
    const dx_expr *value_heads = k.count;
    if (dx_attr_int(site, "v_num_heads", 0) != 0) {
        value_heads = dxi_attr_heads(ctx, site, "v_num_heads");
        dxi_require_equal(site, q.count, k.count,
                          "with `v_num_heads`, queries and keys must have the same heads");
        dx_require(site, dx_divides(ctx, k.count, value_heads),
                   "`v_num_heads` must be a multiple of `kv_num_heads`");
    }
    dx_require(site, dx_divides(ctx, k.count, q.count), "`q_num_heads` must be a multiple of `kv_num_heads`");
    const dxi_heads v = dxi_packed_heads(ctx, site, 2, value_heads);
    update_state(ctx, site, &q, &k, &v);
}

/* onnxruntime lets the keys have fewer heads than `kv_num_heads`. */
static void infer_microsoft_linear_attention(dx_ctx *ctx, dx_site *site)
{
    set_state_dtypes(site);
    const dxi_heads q = read_heads(ctx, site, 0, true);
    dx_require(site, dx_ge(ctx, q.size, DXI_INT(1)), "the queries' heads are empty");
    dxi_heads k = q;
    k.count = dx_floordiv(ctx, dx_input_of_rank(site, 1, 3).dims[2], q.size);
    const dxi_heads v = read_heads(ctx, site, 2, true);
    update_state(ctx, site, &q, &k, &v);
}

/* Returns half the number of each head's channels that rotate. */
static const dx_expr *rotated_pairs(dx_ctx *ctx, dx_site *site, const dx_expr *head_size)
{
    const dx_expr *rotated = head_size;
    if (dx_attr_int(site, "rotary_embedding_dim", 0) != 0)
        rotated = DXI_INT(dxi_attr_positive(site, "rotary_embedding_dim", 1));
    dx_require(site, dx_le(ctx, rotated, head_size), "`rotary_embedding_dim` exceeds the head size");
    dx_require(site, dx_divides(ctx, DXI_INT(2), rotated),
               "an odd number of channels cannot rotate in pairs");
    return dx_floordiv(ctx, rotated, DXI_INT(2));
}

static void infer_rotary_embedding(dx_ctx *ctx, dx_site *site)
{
    enum { COS = 1, SIN, POSITIONS };
    const dx_shape shape = dx_input_shape(site, 0);
    const dxi_heads x = shape.rank == 3
                            ? dxi_packed_heads(ctx, site, 0, dxi_attr_heads(ctx, site, "num_heads"))
                            : dxi_split_heads(site, 0);
    const dx_expr *pairs = rotated_pairs(ctx, site, x.size);
    /* The specification's algorithm broadcasts the angles over batch and sequence. */
    const bool indexed = dx_has_input(site, POSITIONS);
    const dx_shape cache = dx_input_of_rank(site, COS, indexed ? 2 : 3);
    dxi_require_equal(site, dxi_last_size(&cache), pairs,
                      "`cos_cache` must hold an angle for each rotated pair");
    dxi_require_shape(site, SIN, "sin_cache", &cache);
    if (indexed) {
        dxi_require_input_broadcasts(site, POSITIONS, &DXI_SHAPE(x.batch, x.length));
        dxi_require_positions(ctx, site, POSITIONS, cache.dims[0]);
    } else {
        dxi_require_broadcast_to(site, &cache, &DXI_SHAPE(x.batch, x.length, pairs));
    }
    dx_set_output(site, 0, &shape);
}

static void infer_microsoft_rotary_embedding(dx_ctx *ctx, dx_site *site)
{
    enum { POSITIONS = 1, COS, SIN };
    const dx_shape x = dx_input_of_rank(site, 0, dx_input_shape(site, 0).rank == 3 ? 3 : 4);
    const dx_shape cache = dx_input_of_rank(site, COS, 2);
    dxi_require_shape(site, SIN, "sin_cache", &cache);
    const dx_expr *length = x.dims[x.rank == 3 ? 1 : 2];
    if (!dx_attr_int(site, "is_packed_batching", 0))
        dx_require(site, dx_le(ctx, length, cache.dims[0]), "the sequence is longer than `cos_cache`");
    if (dxi_input_has_rank(site, POSITIONS) && dx_input_shape(site, POSITIONS).rank == 2) {
        dxi_require_shape(site, POSITIONS, "position_ids", &DXI_SHAPE(x.dims[0], length));
        dxi_require_positions(ctx, site, POSITIONS, cache.dims[0]);
    } else {
        /* A single position is that of the first token. */
        dxi_require_scalar(ctx, site, POSITIONS, "position_ids");
        dxi_require_positions(ctx, site, POSITIONS,
                              dx_sub(ctx, cache.dims[0], dx_sub(ctx, length, DXI_INT(1))));
    }
    dx_set_output(site, 0, &x);
}

static void infer_gemma_rotary_embedding(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    enum { Q = 1, Q_ROTATED, K, K_ROTATED };
    const dx_shape q = dx_input_of_rank(site, Q, 4);
    const dx_shape k = dx_input_of_rank(site, K, 4);
    dxi_require_shape(site, 0, "emb", &DXI_SHAPE(q.dims[0], q.dims[2], q.dims[3]));
    dxi_require_shape(site, Q_ROTATED, "q_rot", &q);
    dxi_require_shape(site, K_ROTATED, "k_rot", &k);
    dx_set_output(site, 0, &q);
    dx_set_output(site, 1, &k);
}

static const dxi_op_def rows[] = {
    {"Attention", 23, "Q:float, Q, V:float, bool|number?, Q?, V?, int64? -> Q, Q?, V?, Q?", infer_attention},
    {"LinearAttention", 27, "T:float, T, T, float?, T?, T? -> T, any, any?", infer_linear_attention},
    {"RotaryEmbedding", 23, "T:float, T, T, int64? -> T", infer_rotary_embedding},
    {"ai.onnx.preview.FlexAttention", 1, "T:float, T, T -> T", infer_flex_attention},
    {"com.microsoft.GemmaRotaryEmbedding", 1, "float, T:float, T, T, T -> T, T",
     infer_gemma_rotary_embedding},
    {"com.microsoft.LinearAttention", 1, "T:float, T, T, float?, T?, T? -> T, any",
     infer_microsoft_linear_attention},
    {"com.microsoft.RotaryEmbedding", 1, "T:float, int64, T, T -> T", infer_microsoft_rotary_embedding},
};
DXI_DEFINE_FAMILY(attention, rows);
