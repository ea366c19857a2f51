/* What the attention operators share: queries, keys and values, however their heads are laid out. */
#ifndef DXI_RULES_HEADS_H
#define DXI_RULES_HEADS_H

#include "infer/rules/helpers/common.h"

typedef struct dxi_heads {
    const dx_expr *batch, *count, *length, *size;
} dxi_heads;

typedef struct dxi_qkv {
    dxi_heads q, k, v;
} dxi_qkv;

/* Returns an attribute that counts heads. It must be present and positive. */
const dx_expr *dxi_attr_heads(dx_ctx *ctx, dx_site *site, const char *name);

/* Requires that `width` divides into `count` heads, and returns the size of one. */
const dx_expr *dxi_head_size(dx_ctx *ctx, dx_site *site, const dx_expr *width, const dx_expr *count);

/* Read an input of [batch, length, count*size], or of [batch, count, length, size]. */
dxi_heads dxi_packed_heads(dx_ctx *ctx, dx_site *site, size_t input, const dx_expr *count);
dxi_heads dxi_split_heads(dx_site *site, size_t input);

/* Set an output in those two layouts. */
void dxi_set_packed_heads(dx_ctx *ctx, dx_site *site, size_t output, const dxi_heads *heads);
void dxi_set_split_heads(dx_site *site, size_t output, const dxi_heads *heads);

/* Requires that the queries can attend to the keys and values, and returns the result. */
dxi_heads dxi_attend(dx_ctx *ctx, dx_site *site, const dxi_heads *q, const dxi_heads *k, const dxi_heads *v);

/* Requires that inputs `past_key` and the next are both omitted, or are caches for `k` and `v`. Returns
 * their length, which is 0 if they are omitted. */
const dx_expr *dxi_past_length(dx_ctx *ctx, dx_site *site, size_t past_key, const dxi_heads *k,
                               const dxi_heads *v);

/* Sets output 0 to the result, with its heads packed, and outputs 1 and 2 to the keys and the values. */
void dxi_set_result_and_caches(dx_ctx *ctx, dx_site *site, const dxi_heads *y, const dxi_qkv *x);

/* Requires a bias for `scores`, of [batch, heads, queries, keys]. Only batch and heads broadcast. */
void dxi_require_attention_bias(dx_site *site, size_t input, const dx_shape *scores);

/* The widths into which a merged weight projects the input. */
typedef struct dxi_projection {
    const dx_expr *key_width, *value_width;
} dxi_projection;

/* Requires that `x` times input 1, plus input 2, holds queries, keys and values of `num_heads` heads. */
dxi_projection dxi_project(dx_ctx *ctx, dx_site *site, const dx_shape *x);

#endif
