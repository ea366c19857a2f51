/* onnxruntime's attention for language models, in which a group of query heads shares each head of the keys.
 */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/heads.h"

enum { KEY = 1, VALUE, PAST_KEY };

/* Queries, keys and values are apart, or side by side in input 0. */
static dxi_qkv read_operands(dx_ctx *ctx, dx_site *site)
{
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    const dx_expr *shared = dxi_attr_heads(ctx, site, "kv_num_heads");
    dxi_qkv x;
    if (dxi_has_input_pair(site, KEY, "key", "value")) {
        x.q = dxi_packed_heads(ctx, site, 0, heads);
        x.k = dxi_packed_heads(ctx, site, KEY, shared);
        x.v = dxi_packed_heads(ctx, site, VALUE, shared);
        dxi_require_equal(site, x.k.size, x.v.size, "keys and values differ in head size");
    } else {
        x.q = x.k = x.v = dxi_packed_heads(ctx, site, 0, dx_add(ctx, heads, dx_mul(ctx, DXI_INT(2), shared)));
        x.q.count = heads;
        x.k.count = x.v.count = shared;
    }
    dx_require(site, dx_divides(ctx, DXI_INT(8), x.q.size), "the head size must be a multiple of 8");
    return x;
}

static const dx_expr *read_total_length(dx_ctx *ctx, dx_site *site, size_t input)
{
    dxi_require_single(site, input, "total_sequence_length");
    const dx_expr *total = dxi_input_size(ctx, site, input, "total_sequence_length");
    dx_require(site, dx_ge(ctx, total, DXI_INT(1)), "`total_sequence_length` must be positive");
    return total;
}

/* Requires the tables of angles at input `cos` and the next. Returns their rows, or NULL if there are none.
 */
static const dx_expr *require_rotary_tables(dx_ctx *ctx, dx_site *site, size_t cos, const dx_expr *head_size,
                                            const dx_expr *total)
{
    if (!dxi_has_input_pair(site, cos, "cos_cache", "sin_cache")) {
        if (dx_attr_int(site, "do_rotary", 0))
            dx_reject(site, "`do_rotary` needs `cos_cache` and `sin_cache`");
        return NULL;
    }
    const dx_shape table = dx_input_of_rank(site, cos, 2);
    dxi_require_shape(site, cos + 1, "sin_cache", &table);
    dx_require(site, dx_divides(ctx, DXI_INT(16), head_size),
               "to rotate, the head size must be a multiple of 16");
    dx_require(site, dx_divides(ctx, DXI_INT(8), table.dims[1]),
               "the width of `cos_cache` must be a multiple of 8");
    dx_require(site, dx_le(ctx, dx_mul(ctx, DXI_INT(2), table.dims[1]), head_size),
               "`cos_cache` is wider than half a head");
    dx_require(site, dx_le(ctx, total, table.dims[0]), "the sequence is longer than `cos_cache`");
    return table.dims[0];
}

/* GroupQueryAttention. */

enum {
    LAST_POSITIONS = 5,
    TOTAL_LENGTH,
    COS,
    POSITION_IDS = 9,
    BIAS,
    HEAD_SINK,
    K_SCALE,
    V_SCALE,
    Q_NORM,
    K_NORM,
    QUERY_LENGTHS
};

/* The lengths of one call. */
typedef struct step {
    const dx_expr *batch, *queries, *added; /* `added` counts the new keys. */
    const dx_expr *past, *total, *present;
    bool slides; /* The cache holds only a window of the sequence. */
} step;

static const dx_expr *is_prompt(dx_ctx *ctx, const step *s)
{
    return dx_eq(ctx, s->queries, s->total);
}

static void require_sliding_window(dx_ctx *ctx, dx_site *site, const step *s)
{
    const dx_expr *window = DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "local_window_size"), 1));
    if (!dx_has_input(site, PAST_KEY))
        dx_reject(site, "`sliding_window_cache` needs `past_key`");
    dx_require(site, dx_ge(ctx, s->added, DXI_INT(1)), "`sliding_window_cache` needs new keys");
    dx_require(site, dx_ge(ctx, s->past, window), "the cache is shorter than `local_window_size`");
}

/* The cache either grows by the new keys, or is a buffer that is long enough and is filled in place. */
static const dx_expr *present_length(dx_ctx *ctx, dx_site *site, const step *s)
{
    if (s->slides) {
        require_sliding_window(ctx, site, s);
        return s->past;
    }
    dx_require(site, dx_ge(ctx, s->total, s->added),
               "`total_sequence_length` is less than the number of new keys");
    /* With `query_seqlens`, the total is only an upper bound. */
    if (!dx_has_input(site, QUERY_LENGTHS))
        dx_require(
            site,
            dx_or(ctx, dx_eq(ctx, s->total, dx_add(ctx, s->past, s->added)), dx_le(ctx, s->total, s->past)),
            "`total_sequence_length` neither fits in the cache nor counts it and the new keys");
    return dx_max(ctx, s->past, s->total);
}

/* `seqlens_k` holds the position of each sequence's last token. */
static void require_last_positions(dx_ctx *ctx, dx_site *site, const step *s, const dx_expr *table_rows)
{
    if (!dxi_input_has_rank(site, LAST_POSITIONS))
        return;
    const dx_shape shape = dxi_input_of_min_rank(site, LAST_POSITIONS, 1);
    dxi_require_equal(site, dxi_volume(ctx, &shape, 0, shape.rank), s->batch,
                      "`seqlens_k` must have an element for each sequence");
    for (size_t axis = 0; axis < shape.rank; axis++)
        dx_require(site, dxi_is_one_or(ctx, shape.dims[axis], s->batch),
                   "`seqlens_k` must have the batch on one axis");
    const dx_expr *one = DXI_INT(1);
    dx_require(site,
               dxi_elements_within(site, LAST_POSITIONS, DXI_INT(0),
                                   s->slides ? NULL : dx_sub(ctx, s->present, one)),
               "an element of `seqlens_k` is outside the cache");
    if (table_rows)
        dx_require(site, dxi_elements_within(site, LAST_POSITIONS, NULL, dx_sub(ctx, table_rows, one)),
                   "an element of `seqlens_k` is past the end of `cos_cache`");
}

/* A call is a whole prompt, one token of each sequence, or the next chunk of a sequence. */
static void require_whole_chunks(dx_ctx *ctx, dx_site *site, const step *s)
{
    const dx_expr *one = DXI_INT(1);
    dx_require(site, dx_ge(ctx, s->queries, one), "there are no queries");
    /* The sequences of a prompt may be padded, unless the cache slides. */
    const dx_expr *may_be_padded = dx_and(ctx, is_prompt(ctx, s), dx_boolean(ctx, !s->slides));
    const dx_expr *has_room = dxi_elements_within(site, LAST_POSITIONS, dx_sub(ctx, s->queries, one), NULL);
    dx_require(site, dx_or(ctx, may_be_padded, has_room),
               "an element of `seqlens_k` leaves no room for the queries");
    dxi_require_in_onnxruntime(
        site,
        dx_or(ctx, dx_eq(ctx, s->batch, one), dx_or(ctx, dx_eq(ctx, s->queries, one), is_prompt(ctx, s))),
        "the batch must be 1 where several tokens follow cached ones");
}

/* `query_seqlens` counts the queries of each sequence that are not padding. */
static void require_padded_chunks(dx_ctx *ctx, dx_site *site, const step *s)
{
    if (!dx_has_input(site, PAST_KEY) || !dxi_has_output(site, 1) || !dx_attr_int(site, "causal", 1))
        dx_reject(site, "`query_seqlens` needs `past_key`, `present_key` and causal attention");
    dxi_require_equal(site, s->added, s->queries,
                      "with `query_seqlens`, queries and keys must have one length");
    dxi_require_shape(site, QUERY_LENGTHS, "query_seqlens", &DXI_SHAPE(s->batch));
    dx_require(site, dxi_elements_within(site, QUERY_LENGTHS, DXI_INT(0), s->queries),
               "an element of `query_seqlens` is negative or longer than the queries");
    dx_require(site, dxi_elements_within(site, LAST_POSITIONS, NULL, dx_sub(ctx, s->total, DXI_INT(1))),
               "an element of `seqlens_k` is past `total_sequence_length`");
    const dx_exprs counts = dx_type_contents(dx_input_type(site, QUERY_LENGTHS));
    const dx_exprs ends = dx_type_contents(dx_input_type(site, LAST_POSITIONS));
    for (size_t i = 0; counts.items && ends.items && i < counts.count && i < ends.count; i++) {
        const dx_expr *cached = dx_sub(ctx, dx_add(ctx, ends.items[i], DXI_INT(1)), counts.items[i]);
        dx_require(site, dx_ge(ctx, cached, DXI_INT(0)), "sequence %zu has more queries than tokens", i);
        if (!s->slides)
            dx_require(site,
                       dx_and(ctx, dx_le(ctx, cached, s->past),
                              dx_le(ctx, dx_add(ctx, cached, s->queries), s->present)),
                       "the cache does not hold the earlier tokens of sequence %zu and the padded queries",
                       i);
    }
}

static void require_position_ids(dx_ctx *ctx, dx_site *site, const step *s, const dx_expr *table_rows)
{
    if (!dxi_input_has_rank(site, POSITION_IDS))
        return;
    const dx_shape shape = dx_input_of_rank(site, POSITION_IDS, 2);
    dxi_require_equal(site, shape.dims[0], s->batch, "`position_ids` and the queries differ in batch size");
    dx_require(site, dx_ge(ctx, shape.dims[1], s->queries), "`position_ids` is shorter than the queries");
    if (!table_rows || !dx_attr_int(site, "do_rotary", 0))
        return;
    /* A prompt counts on from its first position, and positions beyond the queries are not read. */
    const dx_expr *all_read =
        dx_and(ctx, dx_not(ctx, is_prompt(ctx, s)), dx_eq(ctx, shape.dims[1], s->queries));
    const dx_expr *within =
        dxi_elements_within(site, POSITION_IDS, DXI_INT(0), dx_sub(ctx, table_rows, DXI_INT(1)));
    dx_require(site, dx_or(ctx, dx_not(ctx, all_read), within), "a position is outside `cos_cache`");
}

/* A quantised cache has one scale, or one for each channel of each head. */
static void require_cache_scale(dx_ctx *ctx, dx_site *site, size_t input, const dxi_heads *heads)
{
    enum { NONE, PER_TENSOR };
    const char *name = input == K_SCALE ? "k_scale" : "v_scale";
    const size_t kind = DXI_ATTR_CHOICE(site, input == K_SCALE ? "k_quant_type" : "v_quant_type", "NONE",
                                        "PER_TENSOR", "PER_CHANNEL");
    if (kind != NONE && !dx_has_input(site, input))
        dx_reject(site, "a quantised cache needs `%s`", name);
    if (kind == NONE || !dxi_input_has_rank(site, input))
        return;
    const dx_shape scale = dx_input_shape(site, input);
    dxi_require_equal(site, dxi_volume(ctx, &scale, 0, scale.rank),
                      kind == PER_TENSOR ? DXI_INT(1) : dx_mul(ctx, heads->count, heads->size),
                      "the length of `%s` does not match how the cache is quantised", name);
}

/* Makes the heads of keys and values those of the cache, in which a byte may hold two elements. */
static void quantize_cache(dx_ctx *ctx, dx_site *site, dxi_qkv *x)
{
    require_cache_scale(ctx, site, K_SCALE, &x->k);
    require_cache_scale(ctx, site, V_SCALE, &x->v);
    const int64_t bits = dx_attr_int(site, "kv_cache_bit_width", 0);
    if (bits == 4)
        x->k.size = x->v.size = dxi_packed_bytes(ctx, x->k.size, bits);
    else if (bits != 0 && bits != 8)
        dx_reject(site, "attribute `kv_cache_bit_width` must be 0, 4 or 8");
}

static void require_options(dx_site *site, const dxi_heads *y, const dx_shape *scores)
{
    dxi_require_attention_bias(site, BIAS, scores);
    dxi_require_shape(site, HEAD_SINK, "head_sink", &DXI_SHAPE(y->count));
    dxi_require_shape(site, Q_NORM, "q_norm_weight", &DXI_SHAPE(y->size));
    dxi_require_shape(site, K_NORM, "k_norm_weight", &DXI_SHAPE(y->size));
    DXI_REFUSE_IN_ONNXRUNTIME(site, dx_has_input(site, Q_NORM) || dx_has_input(site, K_NORM),
                              "`q_norm_weight` and `k_norm_weight` are not implemented");
    DXI_REFUSE_IN_ONNXRUNTIME(site, dxi_has_output(site, 1) != dxi_has_output(site, 2),
                              "`present_key` and `present_value` must be given together");
    if (dxi_has_output(site, 3) != (dx_attr_int(site, "qk_output", 0) != 0))
        dx_reject(site, "`output_qk` and the attribute `qk_output` must be given together");
}

static void infer_group_query_attention(dx_ctx *ctx, dx_site *site)
{
    for (size_t output = 1; output <= 2; output++)
        dx_set_output_dtype(site, output, dxi_input_dtype(site, dx_has_input(site, PAST_KEY) ? PAST_KEY : 0));
    dxi_qkv x = read_operands(ctx, site);
    const dxi_heads y = dxi_attend(ctx, site, &x.q, &x.k, &x.v);
    /* With no new keys, the node reads a cache that another layer fills. */
    const dx_expr *only_reads =
        dx_and(ctx, dx_boolean(ctx, dx_has_input(site, PAST_KEY)), dx_eq(ctx, x.k.length, DXI_INT(0)));
    if (x.k.length != y.length)
        dx_require(site, dx_or(ctx, dx_eq(ctx, x.k.length, y.length), only_reads),
                   "queries and new keys differ in length");
    quantize_cache(ctx, site, &x);

    step s = {y.batch, y.length, x.k.length, .slides = dx_attr_int(site, "sliding_window_cache", 0)};
    s.past = dxi_past_length(ctx, site, PAST_KEY, &x.k, &x.v);
    s.total = read_total_length(ctx, site, TOTAL_LENGTH);
    const dx_expr *table_rows = require_rotary_tables(ctx, site, COS, y.size, s.total);
    s.present = present_length(ctx, site, &s);
    require_last_positions(ctx, site, &s, table_rows);
    dxi_require_filled_in_onnxruntime(site, y.batch, "the batch");
    dxi_require_filled_in_onnxruntime(site, y.size, "a head");
    if (dx_has_input(site, QUERY_LENGTHS))
        require_padded_chunks(ctx, site, &s);
    else
        require_whole_chunks(ctx, site, &s);
    require_position_ids(ctx, site, &s, table_rows);
    const dx_shape scores = DXI_SHAPE(y.batch, y.count, y.length, s.total);
    require_options(site, &y, &scores);

    x.k.length = x.v.length = s.present;
    dxi_set_result_and_caches(ctx, site, &y, &x);
    dx_set_output(site, 3, &scores);
}

/* SparseAttention. */

/* Each layout says in compressed rows which blocks of a square attend. Returns the square's side, in tokens.
 */
static const dx_expr *require_layouts(dx_ctx *ctx, dx_site *site, const dx_expr *heads)
{
    enum { ROW_STARTS = 5, COLUMNS };
    const dx_shape starts = dx_input_of_rank(site, ROW_STARTS, 2),
                   columns = dx_input_of_rank(site, COLUMNS, 2);
    const dx_expr *layouts =
        dxi_require_equal(site, starts.dims[0], columns.dims[0], "the block indices differ in their layouts");
    dx_require(site, dx_ge(ctx, layouts, DXI_INT(1)), "there is no layout of blocks");
    dx_require(site, dx_divides(ctx, layouts, heads),
               "`num_heads` must be a multiple of the number of layouts");
    dx_require(site, dxi_elements_within(site, ROW_STARTS, DXI_INT(0), columns.dims[1]),
               "a row of a layout starts outside `block_col_indices`");
    const dx_expr *blocks = dx_sub(ctx, starts.dims[1], DXI_INT(1));
    dx_require(site, dx_le(ctx, columns.dims[1], dx_mul(ctx, blocks, blocks)),
               "a layout has more blocks than its square");
    return dx_mul(ctx, blocks,
                  DXI_INT(dxi_attr_positive(site, dx_attr_required(site, "sparse_block_size"), 1)));
}

/* Its caches are always buffers. */
static void infer_sparse_attention(dx_ctx *ctx, dx_site *site)
{
    enum { SPARSE_TOTAL_LENGTH = 7, KEY_LENGTHS, SPARSE_COS };
    dxi_qkv x = read_operands(ctx, site);
    const dxi_heads y = dxi_attend(ctx, site, &x.q, &x.k, &x.v);
    dxi_require_equal(site, x.k.length, y.length, "queries and new keys differ in length");
    x.k.length = x.v.length = dxi_past_length(ctx, site, PAST_KEY, &x.k, &x.v);
    const dx_expr *total = read_total_length(ctx, site, SPARSE_TOTAL_LENGTH);
    dx_require(site, dx_le(ctx, total, require_layouts(ctx, site, y.count)),
               "the sequence is longer than the layouts");
    dx_require(site, dx_le(ctx, total, x.k.length), "the sequence is longer than the cache");
    dxi_require_shape(site, KEY_LENGTHS, "key_total_sequence_lengths", &DXI_SHAPE(y.batch));
    /* The sequences of a prompt may be padded. */
    const dx_expr *least = dxi_choose(ctx, site, dx_eq(ctx, y.length, total), DXI_INT(1), y.length);
    dx_require(
        site, dxi_elements_within(site, KEY_LENGTHS, least, total),
        "an element of `key_total_sequence_lengths` does not fit the queries and `total_sequence_length`");
    if (dx_attr_int(site, "do_rotary", 0))
        require_rotary_tables(ctx, site, SPARSE_COS, y.size, total);
    dxi_set_result_and_caches(ctx, site, &y, &x);
}

static const dxi_op_def rows[] = {
    {"com.microsoft.GroupQueryAttention", 1,
     "T:float, T?, T?, C?, C?, int32, int32, T?, T?, int64?, T?, T?, float32?, float32?, T?, T?, int32? -> "
     "T, any?, any?, T?",
     infer_group_query_attention,
     .attributes = "causal do_rotary k_norm_epsilon k_quant_type kv_cache_bit_width kv_num_heads "
                   "local_window_size num_heads q_norm_epsilon qk_norm_epsilon qk_output "
                   "rotary_interleaved scale sliding_window_cache smooth_softmax softcap v_quant_type"},
    {"com.microsoft.SparseAttention", 1,
     "T:float, T?, T?, T, T, int32, int32, int32, int32, T?, T? -> T, T, T", infer_sparse_attention,
     .attributes = "do_rotary kv_num_heads num_heads rotary_interleaved scale sparse_block_size"},
};
DXI_DEFINE_FAMILY(grouped_attention, rows);
