/* Attention on packed batches, whose tokens stand in one list with no padding. onnxruntime has no CPU kernel
 * for any of these. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/heads.h"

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

/* Three inputs from `offsets` on: the place of each token in the padded batch, where each sequence starts,
 * and a bias for the scores. */
static void require_packing(dx_ctx *ctx, dx_site *site, size_t offsets)
{
    const dx_shape padded = dx_input_of_rank(site, offsets, 2);
    const dx_expr *batch = padded.dims[0], *length = padded.dims[1];
    dxi_require_shape(site, offsets + 1, "cumulative_sequence_length",
                      &DXI_SHAPE(dx_add(ctx, batch, DXI_INT(1))));
    dxi_require_attention_bias(site, offsets + 2,
                               &DXI_SHAPE(batch, dxi_attr_heads(ctx, site, "num_heads"), length, length));
}

static void infer_packed_attention(dx_ctx *ctx, dx_site *site)
{
    enum { TOKEN_OFFSET = 3 };
    const dx_shape tokens = dx_input_of_rank(site, 0, 2);
    const dxi_projection widths = dxi_project(ctx, site, &tokens);
    require_packing(ctx, site, TOKEN_OFFSET);
    DXI_SET_OUTPUT(site, 0, tokens.dims[0], widths.value_width);
}

static void infer_packed_multi_head_attention(dx_ctx *ctx, dx_site *site)
{
    enum { KEY = 1, VALUE, BIAS, TOKEN_OFFSET };
    const dx_expr *heads = dxi_attr_heads(ctx, site, "num_heads");
    dx_shape query, y;
    if (dxi_has_input_pair(site, KEY, "key", "value")) {
        query = dx_input_of_rank(site, 0, 2);
        y = DXI_SHAPE(query.dims[0], dx_input_of_rank(site, VALUE, 2).dims[1]);
        dxi_require_shape(site, KEY, "key", &query);
        dxi_require_shape(site, VALUE, "value", &y);
    } else {
        const dx_shape stacked = dx_input_of_rank(site, 0, 4);
        dxi_require_shape(site, 0, "query", &DXI_SHAPE(stacked.dims[0], heads, DXI_INT(3), stacked.dims[3]));
        y = query = DXI_SHAPE(stacked.dims[0], dx_mul(ctx, heads, stacked.dims[3]));
    }
    dxi_require_shape(site, BIAS, "bias",
                      &DXI_SHAPE(dx_add(ctx, dx_mul(ctx, DXI_INT(2), query.dims[1]), y.dims[1])));
    require_packing(ctx, site, TOKEN_OFFSET);
    dx_set_output(site, 0, &y);
}

/* The sequences are described by where each starts, how much of it is cached, and in which blocks. */
static void require_pages(dx_ctx *ctx, dx_site *site)
{
    enum { STARTS = 5, PAST_LENGTHS, BLOCK_TABLE };
    const dx_expr *batch = dx_input_of_rank(site, BLOCK_TABLE, 2).dims[0];
    dxi_require_shape(site, STARTS, "cumulative_sequence_length", &DXI_SHAPE(dx_add(ctx, batch, DXI_INT(1))));
    dxi_require_shape(site, PAST_LENGTHS, "past_seqlens", &DXI_SHAPE(batch));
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
    dxi_require_shape(site, 1, "key", &DXI_SHAPE(query.dims[0], dx_mul(ctx, shared, size)));
    require_pages(ctx, site);
    if (dx_attr_int(site, "v_head_size", 0) > 0)
        size = DXI_INT(dx_attr_int(site, "v_head_size", 0));
    DXI_SET_OUTPUT(site, 0, query.dims[0], dx_mul(ctx, heads, size));
    for (size_t i = 0; i < 2 && dx_has_input(site, KEY_CACHE + i); i++) {
        const dx_shape cache = dx_input_of_rank(site, KEY_CACHE + i, 4);
        dxi_require_equal(site, cache.dims[2], shared, "the heads of a cache differ from `kv_num_heads`");
        dx_set_output(site, 1 + i, &cache);
    }
}

static const dxi_op_def rows[] = {
    {"com.microsoft.PackedAttention", 1, "T:float, T, T, int32, int32, T? -> T", infer_packed_attention,
     .attributes = "num_heads qkv_hidden_sizes scale"},
    {"com.microsoft.PackedMultiHeadAttention", 1, "T:float, T?, T?, T?, int32, int32, T? -> T",
     infer_packed_multi_head_attention, .attributes = "mask_filter_value num_heads scale"},
    {"com.microsoft.PagedAttention", 1, "T:float, T?, T?, K, V?, int32, int32, int32, any?... -> T, K?, V?",
     infer_paged_attention,
     .attributes = "do_rotary is_causal k_cache_dtype k_quant_type kv_cache_layout kv_num_heads "
                   "local_window_size num_heads qk_norm_epsilon rotary_interleaved rotary_offset scale "
                   "softcap v_cache_dtype v_head_size v_quant_type"},
    {"com.microsoft.RemovePadding", 1, "T:float, int32 -> T, int32, int32, int32", infer_remove_padding},
    {"com.microsoft.RestorePadding", 1, "T:float, int32 -> T", infer_restore_padding},
};
DXI_DEFINE_FAMILY(packed_attention, rows);
