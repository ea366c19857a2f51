/* ONNX's attention, and linear attention. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/heads.h"

/* For later versions onnxruntime runs the operator's definition, which lacks the kernel's limits. */
static bool has_onnxruntime_kernel(const dx_site *site)
{
    enum { LAST_VERSION = 24 };
    return dx_site_version(site) <= LAST_VERSION;
}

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
    if (!has_onnxruntime_kernel(site))
        return;
    dx_shape last_two = {0};
    dxi_append_axes(ctx, &last_two, &mask, mask.rank >= 2 ? mask.rank - 2 : 0, mask.rank);
    dxi_require_in_onnxruntime(
        site, dxi_same_shape(ctx, &last_two, &DXI_SHAPE(scores->dims[2], scores->dims[KEYS])),
        "`attn_mask` must have a row for each query and a column for each key");
}

static dxi_heads read_heads(dx_ctx *ctx, dx_site *site, size_t input, bool packed)
{
    const char *count = input == 0 ? "q_num_heads" : "kv_num_heads";
    if (packed)
        return dxi_packed_heads(ctx, site, input, dxi_attr_heads(ctx, site, count));
    const dxi_heads heads = dxi_split_heads(site, input);
    if (!has_onnxruntime_kernel(site))
        DXI_REFUSE_IN_ONNXRUNTIME(site, dx_has_attr(site, count), "inputs of rank 4 take no `%s`", count);
    else if (dx_attr_int(site, count, 0) > 0)
        dxi_require_in_onnxruntime(site, dx_eq(ctx, heads.count, dxi_attr_heads(ctx, site, count)),
                                   "the heads of input %zu differ from `%s`", input, count);
    return heads;
}

static void require_tokens(dx_site *site, const dxi_heads *y, const dxi_heads *k)
{
    dxi_require_filled_in_onnxruntime(site, y->batch, "the batch");
    dxi_require_filled_in_onnxruntime(site, y->length, "the sequence of queries");
    dxi_require_filled_in_onnxruntime(site, k->length, "the sequence of new keys");
}

static void require_head_sizes(dx_site *site, const dxi_heads *y, const dxi_heads *k)
{
    dxi_require_filled_in_onnxruntime(site, k->size, "a head of the keys");
    dxi_require_filled_in_onnxruntime(site, y->size, "a head of the values");
}

enum { MASK = 3, PAST_KEY, PAST_VALUE, VALID_LENGTHS };

static void require_cache_operands(dx_site *site)
{
    const bool has_past = dx_has_input(site, PAST_KEY);
    const bool has_present = dxi_has_output(site, 1) && dxi_has_output(site, 2);
    const bool has_cache = has_past || (has_present && !has_onnxruntime_kernel(site));
    DXI_REFUSE_IN_ONNXRUNTIME(site, has_cache && dx_has_input(site, VALID_LENGTHS),
                              "`nonpad_kv_seqlen` cannot be given with a cache");
    DXI_REFUSE_IN_ONNXRUNTIME(site, has_onnxruntime_kernel(site) && has_past && !has_present,
                              "`past_key` needs the outputs `present_key` and `present_value`");
}

static void infer_attention(dx_ctx *ctx, dx_site *site)
{
    const bool packed = dx_input_shape(site, 0).rank == 3;
    const dxi_heads q = read_heads(ctx, site, 0, packed);
    dxi_heads k = read_heads(ctx, site, 1, packed);
    dxi_heads v = read_heads(ctx, site, 2, packed);
    const dxi_heads y = dxi_attend(ctx, site, &q, &k, &v);
    dxi_require_filled_in_onnxruntime(site, y.count, "the axis of heads");
    /* The definition splits packed heads by a Reshape to [batch, length, heads, -1]. */
    if (has_onnxruntime_kernel(site) || packed)
        require_tokens(site, &y, &k);
    if (has_onnxruntime_kernel(site))
        require_head_sizes(site, &y, &k);
    k.length = v.length = dx_add(ctx, dxi_past_length(ctx, site, PAST_KEY, &k, &v), k.length);
    const dx_shape scores = DXI_SHAPE(y.batch, y.count, y.length, k.length);
    require_mask(ctx, site, MASK, &scores);
    dxi_require_shape(site, VALID_LENGTHS, "nonpad_kv_seqlen", &DXI_SHAPE(y.batch));
    dx_require(site, dxi_elements_within(site, VALID_LENGTHS, DXI_INT(0), k.length),
               "an element of `nonpad_kv_seqlen` is negative or longer than the keys");
    require_cache_operands(site);
    /* ONNX takes a width that is not a number for 0, and so the length of the scores. */
    if ((packed && dx_expr_kind(v.size) != DX_INTEGER) ||
        (dx_output_count(site) > 3 && dx_expr_kind(k.length) != DX_INTEGER))
        dxi_note_misinferred(site);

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

static const bool takes_unused_gates = true;

/* A gate is [batch, length, one of two widths]. */
static void require_gate(dx_ctx *ctx, dx_site *site, size_t input, const char *name, bool used,
                         const dxi_heads *v, const dx_expr *other_width)
{
    if (used != dx_has_input(site, input) && (used || dx_site_payload(site) != &takes_unused_gates))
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
    const dx_shape value = dx_input_shape(site, 2);
    dxi_require_in_onnxruntime(site, dx_ge(ctx, dxi_volume(ctx, &value, 0, value.rank), DXI_INT(1)),
                               "`value` is empty");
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
    dx_require(site, dx_ge(ctx, k.count, DXI_INT(1)), "the keys have no heads");
    dx_require(site, dx_divides(ctx, k.count, v.count),
               "`kv_num_heads` must be a multiple of the keys' heads");
    dx_require(site, dx_ge(ctx, v.size, DXI_INT(1)), "the values' heads are empty");
    DXI_REFUSE_IN_ONNXRUNTIME(site, dx_attr_int(site, "state_window", 0),
                              "`state_window` is not implemented");
    update_state(ctx, site, &q, &k, &v);
}

static const dxi_op_def rows[] = {
    {"Attention", 23, "Q:float, Q, V:float, bool|number?, Q?, V?, int64? -> Q, Q?, V?, Q?", infer_attention,
     .attributes = "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode "
                   "right_window_size scale softcap softmax_precision"},
    {"LinearAttention", 27, "T:float, T, T, float?, T?, T? -> T, any, any?", infer_linear_attention,
     .attributes = "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"},
    {"ai.onnx.preview.FlexAttention", 1, "T:float, T, T -> T", infer_flex_attention,
     .attributes = "prob_mod scale score_mod softmax_precision"},
    {"com.microsoft.LinearAttention", 1, "T:float, T, T, float?, T?, T? -> T, any",
     infer_microsoft_linear_attention, &takes_unused_gates,
     .attributes = "chunk_size kv_num_heads q_num_heads scale state_window update_rule"},
};
DXI_DEFINE_FAMILY(attention, rows);
