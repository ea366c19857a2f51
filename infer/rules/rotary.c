/* Rotary embeddings, which turn pairs of each head's channels by angles from two tables. */
#include "infer/rules/helpers/checks.h"
#include "infer/rules/helpers/heads.h"
#include "infer/rules/helpers/values.h"

#define ANGLE_FOR_EACH_PAIR "`cos_cache` must hold an angle for each rotated pair"
#define TABLE_TOO_SHORT "the sequence is longer than `cos_cache`"

static dxi_heads read_heads(dx_ctx *ctx, dx_site *site, const dx_shape *x)
{
    return x->rank == 3 ? dxi_packed_heads(ctx, site, 0, dxi_attr_heads(ctx, site, "num_heads"))
                        : dxi_split_heads(site, 0);
}

/* Returns how many of each head's channels rotate. */
static const dx_expr *rotated_channels(dx_ctx *ctx, dx_site *site, const dx_expr *head_size)
{
    if (dx_attr_int(site, "rotary_embedding_dim", 0) == 0)
        return head_size;
    const dx_expr *rotated = DXI_INT(dxi_attr_positive(site, "rotary_embedding_dim", 1));
    dx_require(site, dx_le(ctx, rotated, head_size), "`rotary_embedding_dim` exceeds the head size");
    return rotated;
}

/* The specification's algorithm broadcasts angles and positions over batch and sequence. */
static void require_for_each_token(dx_ctx *ctx, dx_site *site, size_t input, const char *name,
                                   const dx_shape *tokens)
{
    if (!dxi_input_has_rank(site, input))
        return;
    const dx_shape shape = dx_input_shape(site, input);
    dxi_require_broadcast_to(site, &shape, tokens);
    dxi_require_in_onnxruntime(site, dxi_same_shape(ctx, &shape, tokens),
                               "`%s` must have the input's batch and length", name);
}

static void infer_rotary_embedding(dx_ctx *ctx, dx_site *site)
{
    enum { COS = 1, SIN, POSITIONS };
    const dx_shape shape = dx_input_shape(site, 0);
    const dxi_heads x = read_heads(ctx, site, &shape);
    const dx_expr *rotated = rotated_channels(ctx, site, x.size);
    if (!dxi_follows_onnxruntime(site))
        dx_require(site, dx_divides(ctx, DXI_INT(2), rotated),
                   "an odd number of channels cannot rotate in pairs");
    const bool indexed = dx_has_input(site, POSITIONS);
    const dx_shape cache = dx_input_of_rank(site, COS, indexed ? 2 : 3);
    const dx_expr *pairs = dxi_require_equal(site, dxi_last_size(&cache),
                                             dx_floordiv(ctx, rotated, DXI_INT(2)), ANGLE_FOR_EACH_PAIR);
    dxi_require_shape(site, SIN, "sin_cache", &cache);
    if (indexed) {
        require_for_each_token(ctx, site, POSITIONS, "position_ids", &DXI_SHAPE(x.batch, x.length));
        dxi_require_positions(ctx, site, POSITIONS, cache.dims[0]);
        dxi_require_in_onnxruntime(site, dx_le(ctx, x.length, cache.dims[0]), TABLE_TOO_SHORT);
    } else {
        require_for_each_token(ctx, site, COS, "cos_cache", &DXI_SHAPE(x.batch, x.length, pairs));
    }
    dx_set_output(site, 0, &shape);
}

/* The table has a column for each pair that rotates, or for each pair of a head. */
static void require_table_width(dx_ctx *ctx, dx_site *site, const dx_shape *x, const dx_expr *pairs)
{
    const dx_expr *two = DXI_INT(2), *head_size = dxi_last_size(x);
    const bool counts_heads = dx_attr_int(site, "num_heads", 0) != 0;
    if (!counts_heads && dx_attr_int(site, "rotary_embedding_dim", 0) != 0)
        dx_reject(site, "`rotary_embedding_dim` needs `num_heads`");
    if (x->rank == 3 && !counts_heads) {
        dx_require(site, dx_ge(ctx, pairs, DXI_INT(1)), "`cos_cache` holds no angles");
        dx_require(
            site, dx_divides(ctx, dx_mul(ctx, two, pairs), dxi_last_size(x)),
            "the hidden size must be a multiple of the head size, which is twice the width of `cos_cache`");
        return;
    }
    if (x->rank == 3)
        head_size = dxi_head_size(ctx, site, dxi_last_size(x), dxi_attr_heads(ctx, site, "num_heads"));
    const dx_expr *rotated = rotated_channels(ctx, site, head_size);
    dx_require(site,
               dx_or(ctx, dx_eq(ctx, pairs, dx_floordiv(ctx, rotated, two)),
                     dx_eq(ctx, pairs, dx_floordiv(ctx, head_size, two))),
               ANGLE_FOR_EACH_PAIR);
}

static void infer_microsoft_rotary_embedding(dx_ctx *ctx, dx_site *site)
{
    enum { POSITIONS = 1, COS, SIN };
    const dx_shape x = dx_input_of_rank(site, 0, dx_input_shape(site, 0).rank == 3 ? 3 : 4);
    const dx_shape cache = dx_input_of_rank(site, COS, 2);
    dxi_require_shape(site, SIN, "sin_cache", &cache);
    require_table_width(ctx, site, &x, cache.dims[1]);
    const dx_expr *length = x.dims[x.rank == 3 ? 1 : 2];
    if (!dx_attr_int(site, "is_packed_batching", 0))
        dx_require(site, dx_le(ctx, length, cache.dims[0]), TABLE_TOO_SHORT);
    if (dxi_input_has_rank(site, POSITIONS) && dx_input_shape(site, POSITIONS).rank == 2) {
        dxi_require_shape(site, POSITIONS, "position_ids", &DXI_SHAPE(x.dims[0], length));
        dxi_require_positions(ctx, site, POSITIONS, cache.dims[0]);
    } else {
        /* A single position is that of the first token. */
        dxi_require_single(site, POSITIONS, "position_ids");
        dxi_require_positions(ctx, site, POSITIONS,
                              dx_sub(ctx, cache.dims[0], dx_sub(ctx, length, DXI_INT(1))));
    }
    dx_set_output(site, 0, &x);
}

/* Each pair takes its angle from one of a token's three positions: in time, height or width. */
static void infer_multimodal_rotary_embedding(dx_ctx *ctx, dx_site *site)
{
    enum { POSITIONS = 1, COS, SIN };
    enum { SECTIONS = 3 };
    const dx_shape shape = dx_input_shape(site, 0);
    const dxi_heads x = read_heads(ctx, site, &shape);
    const dx_shape cache = dx_input_of_rank(site, COS, 2);
    dxi_require_shape(site, SIN, "sin_cache", &cache);
    require_table_width(ctx, site, &shape, cache.dims[1]);
    const dx_ints sections = dxi_attr_per_axis(site, dx_attr_required(site, "mrope_section"), SECTIONS, 0);
    const dx_expr *pairs = DXI_INT(0);
    for (size_t i = 0; i < sections.count; i++)
        pairs = dx_add(ctx, pairs, DXI_INT(sections.items[i]));
    dxi_require_equal(site, dx_mul(ctx, DXI_INT(2), pairs), rotated_channels(ctx, site, x.size),
                      "`mrope_section` must count the rotated pairs");
    dxi_require_shape(site, POSITIONS, "position_ids", &DXI_SHAPE(DXI_INT(SECTIONS), x.batch, x.length));
    dxi_require_positions(ctx, site, POSITIONS, cache.dims[0]);
    if (!dx_attr_int(site, "is_packed_batching", 0))
        dx_require(site, dx_le(ctx, x.length, cache.dims[0]), TABLE_TOO_SHORT);
    dx_set_output(site, 0, &shape);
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
    {"RotaryEmbedding", 23, "T:float, T, T, int64? -> T", infer_rotary_embedding,
     .attributes = "interleaved num_heads rotary_embedding_dim"},
    {"com.microsoft.GemmaRotaryEmbedding", 1, "float, T:float, T, T, T -> T, T",
     infer_gemma_rotary_embedding},
    {"com.microsoft.MRotaryEmbedding", 1, "T:float, int64, T, T -> T", infer_multimodal_rotary_embedding,
     .attributes = "interleaved is_packed_batching mrope_layout mrope_section num_heads "
                   "rotary_embedding_dim scale"},
    {"com.microsoft.RotaryEmbedding", 1, "T:float, int64, T, T -> T", infer_microsoft_rotary_embedding,
     .attributes = "interleaved is_packed_batching num_heads rotary_embedding_dim scale"},
};
DXI_DEFINE_FAMILY(rotary, rows);
