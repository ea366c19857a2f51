/* Attention. Q·K takes one multiply-add for each element of the queries and each key, and P·V one for each
 * element of the result and each key. That holds however the heads are laid out or shared. */
#include "passes/cost/counters.h"

enum { QUERY, KEY, VALUE };

static const dx_expr *attend(dx_ctx *ctx, dxi_counting *c, const dx_expr *query_elements, const dx_expr *keys)
{
    return dx_mul(ctx, dx_add(ctx, query_elements, dxi_operand_elements(c, DXI_RESULT)), keys);
}

/* With no input for the keys, the first holds all three, and the queries are as large as the result. */
static const dx_expr *query_elements(dxi_counting *c)
{
    return dxi_operand_elements(c, dxi_has_operand(c, KEY) ? QUERY : DXI_RESULT);
}

/* Every cache ends in [length, size]. */
static const dx_expr *cache_length(dxi_counting *c, size_t cache)
{
    return dxi_operand_size(c, cache, -2);
}

static const dx_expr *with_cached(dx_ctx *ctx, dxi_counting *c, size_t cache, const dx_expr *new_keys)
{
    return dxi_has_operand(c, cache) ? dx_add(ctx, cache_length(c, cache), new_keys) : new_keys;
}

/* Returns the length that an input holds, or NULL if the data decides it. */
static const dx_expr *stated_length(const dxi_counting *c, size_t input)
{
    const dx_expr *length = dxi_operand_scalar(c, input);
    return length && !dx_expr_has_fresh_symbol(length) ? length : NULL;
}

/* The cache is a buffer with room for the new keys, and the input `filled` says how much is in use. */
static const dx_expr *with_buffered(dx_ctx *ctx, dxi_counting *c, size_t cache, size_t filled,
                                    const dx_expr *new_keys)
{
    const dx_expr *past = stated_length(c, filled);
    if (past)
        return dx_add(ctx, past, new_keys);
    c->is_upper_bound = true;
    return cache_length(c, cache);
}

/* Operators that are given queries, keys and values. */

const dx_expr *dxi_count_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { PAST_KEY = 4, VALID_LENGTHS = 6 };
    c->is_upper_bound = dxi_has_operand(c, VALID_LENGTHS);
    const dx_expr *keys = with_cached(ctx, c, PAST_KEY, dxi_operand_size(c, KEY, -2));
    return attend(ctx, c, query_elements(c), keys);
}

/* The length follows the batch, unless the keys are split into heads. */
static const dx_expr *new_keys_of(dxi_counting *c)
{
    if (!dxi_has_operand(c, KEY))
        return dxi_operand_size(c, QUERY, 1);
    return dxi_operand_size(c, KEY, dxi_operand_dims(c, KEY).count == 4 ? 2 : 1);
}

const dx_expr *dxi_count_multi_head_attention(dx_ctx *ctx, dxi_counting *c)
{
    const size_t cache = c->operand, filled = cache + 2;
    const dx_expr *keys = dxi_has_operand(c, cache) && dxi_has_operand(c, filled)
                              ? with_buffered(ctx, c, cache, filled, new_keys_of(c))
                              : with_cached(ctx, c, cache, new_keys_of(c));
    return attend(ctx, c, query_elements(c), keys);
}

/* The total is that of the longest sequence. A cache that slides holds only the end of it. */
const dx_expr *dxi_count_group_query_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { PAST_KEY = 3, TOTAL_LENGTH = 6 };
    c->is_upper_bound = true;
    const dx_expr *keys = stated_length(c, TOTAL_LENGTH);
    if (!keys || dxi_int_attr(c->node, "sliding_window_cache", 0)) {
        const dx_expr *at_hand = with_cached(ctx, c, PAST_KEY, new_keys_of(c));
        keys = keys ? dx_min(ctx, keys, at_hand) : at_hand;
    }
    return attend(ctx, c, query_elements(c), keys);
}

const dx_expr *dxi_count_sparse_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { PAST_KEY = 3, TOTAL_LENGTH = 7 };
    c->is_upper_bound = true;
    const dx_expr *total = stated_length(c, TOTAL_LENGTH);
    const dx_expr *keys = total ? total : cache_length(c, PAST_KEY);
    return attend(ctx, c, query_elements(c), keys);
}

/* No sequence is longer than the padded batch that `token_offset` describes. */
const dx_expr *dxi_count_packed_multi_head_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { TOKEN_OFFSET = 4 };
    c->is_upper_bound = true;
    const dx_expr *keys = dxi_operand_size(c, TOKEN_OFFSET, 1);
    return attend(ctx, c, query_elements(c), keys);
}

/* No sequence is longer than a row of the table of blocks. */
const dx_expr *dxi_count_paged_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { KEY_CACHE = 3, BLOCK_TABLE = 7 };
    if (!dxi_has_operand(c, KEY) && dxi_int_attr(c->node, "v_head_size", 0) > 0)
        return dxi_no_count(c, "the layout of stacked operands with `v_head_size` is not specified");
    c->is_upper_bound = true;
    const dx_expr *keys = dx_mul(ctx, dxi_operand_size(c, BLOCK_TABLE, 1), dxi_operand_size(c, KEY_CACHE, 1));
    return attend(ctx, c, query_elements(c), keys);
}

/* A token adds its value to the state, and its result is read from there. Under a delta rule it first reads
 * what the state holds for its key. Each element of those takes a sum as long as a head of the keys. */
const dx_expr *dxi_count_linear_attention(dx_ctx *ctx, dxi_counting *c)
{
    const bool has_delta = !dxi_string_attr_is(c->node, "update_rule", "linear") &&
                           !dxi_string_attr_is(c->node, "update_rule", "gated");
    const dx_expr *heads = dx_integer(ctx, dxi_int_attr(c->node, "q_num_heads", 0));
    const dx_expr *head_size = dx_floordiv(ctx, dxi_operand_size(c, QUERY, -1), heads);
    const dx_expr *updates = dx_mul(ctx, dx_integer(ctx, has_delta ? 2 : 1), dxi_operand_elements(c, VALUE));
    return dx_mul(ctx, dx_add(ctx, updates, dxi_operand_elements(c, DXI_RESULT)), head_size);
}

/* Operators that project their first input to queries, keys and values. */

static const dx_expr *project(dx_ctx *ctx, dxi_counting *c, size_t weight)
{
    return dx_mul(ctx, dxi_operand_elements(c, 0), dxi_operand_size(c, weight, 1));
}

/* The queries are as wide as the result, unless `qkv_hidden_sizes` says otherwise. */
static const dx_expr *projected_query_elements(dx_ctx *ctx, dxi_counting *c)
{
    const dx_ints widths = dx_node_ints(c->node, "qkv_hidden_sizes");
    const dx_exprs result = dxi_operand_dims(c, DXI_RESULT);
    if (widths.count == 0 || result.count == 0)
        return dxi_operand_elements(c, DXI_RESULT);
    return dx_mul(ctx, dx_product(ctx, result.items, result.count - 1), dx_integer(ctx, widths.items[0]));
}

static const dx_expr *project_and_attend(dx_ctx *ctx, dxi_counting *c, const dx_expr *keys)
{
    enum { WEIGHT = 1 };
    const dx_expr *projections = project(ctx, c, WEIGHT);
    return dx_add(ctx, projections, attend(ctx, c, projected_query_elements(ctx, c), keys));
}

const dx_expr *dxi_count_self_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { PAST = 4, PAST_LENGTH = 6 };
    const dx_expr *new_keys = dxi_operand_size(c, 0, 1);
    if (dxi_has_operand(c, PAST) && dxi_int_attr(c->node, "past_present_share_buffer", 0))
        return project_and_attend(ctx, c, with_buffered(ctx, c, PAST, PAST_LENGTH, new_keys));
    return project_and_attend(ctx, c, with_cached(ctx, c, PAST, new_keys));
}

const dx_expr *dxi_count_quantized_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { PAST = 8 };
    return project_and_attend(ctx, c, with_cached(ctx, c, PAST, dxi_operand_size(c, 0, 1)));
}

const dx_expr *dxi_count_packed_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { TOKEN_OFFSET = 3 };
    c->is_upper_bound = true;
    return project_and_attend(ctx, c, dxi_operand_size(c, TOKEN_OFFSET, 1));
}

const dx_expr *dxi_count_ordered_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { Q_WEIGHT = 5, K_WEIGHT, V_WEIGHT, PAST = 18 };
    const dx_expr *length = dxi_operand_size(c, 0, 1);
    const dx_expr *queries[] = {dxi_operand_size(c, 0, 0), length, dxi_operand_size(c, Q_WEIGHT, 1)};
    const dx_expr *keys = with_cached(ctx, c, PAST, length);
    const dx_expr *count = attend(ctx, c, dx_product(ctx, queries, DX_COUNT(queries)), keys);
    for (size_t weight = Q_WEIGHT; weight <= V_WEIGHT; weight++)
        count = dx_add(ctx, count, project(ctx, c, weight));
    return count;
}

/* Any token may be global, and then attends to all. Global tokens have three square projections of their own.
 */
const dx_expr *dxi_count_longformer_attention(dx_ctx *ctx, dxi_counting *c)
{
    enum { PROJECTIONS = 6 };
    c->is_upper_bound = true;
    const dx_expr *elements = dxi_operand_elements(c, 0);
    const dx_expr *columns = dx_mul(ctx, dx_integer(ctx, PROJECTIONS), dxi_operand_size(c, 0, -1));
    return dx_add(ctx, dx_mul(ctx, elements, columns), attend(ctx, c, elements, dxi_operand_size(c, 0, 1)));
}
