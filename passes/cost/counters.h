/* The counters of the table in operators.c, and how they read a node.
 *
 * A reader that finds no answer records why and returns a placeholder. So a counter builds its whole formula
 * with no checks, and the formula is dropped if there is a reason. */
#ifndef DXI_COST_COUNTERS_H
#define DXI_COST_COUNTERS_H

#include "infer/graph/operands.h"

typedef struct dxi_counting {
    const dx_node *node;
    size_t operand; /* The input that an operator's variants keep in different places. See its counter. */
    bool is_upper_bound;
    const char *reason; /* The first why there is no count. */
} dxi_counting;

/* Readers. */

/* In place of an input's index, this names the node's first output. */
#define DXI_RESULT SIZE_MAX

/* Records why there is no count, and returns a placeholder. */
const dx_expr *dxi_no_count(dxi_counting *c, const char *reason);

/* Returns no list if there is a reason. */
dx_exprs dxi_operand_dims(dxi_counting *c, size_t operand);

/* A negative axis counts from the end. */
const dx_expr *dxi_operand_size(dxi_counting *c, size_t operand, int axis);

/* Returns the product of the sizes from axis `from` on. */
const dx_expr *dxi_operand_volume(dxi_counting *c, size_t operand, size_t from);

static inline const dx_expr *dxi_operand_elements(dxi_counting *c, size_t operand)
{
    return dxi_operand_volume(c, operand, 0);
}

/* Returns the one element of an input, or NULL, with no reason, if it is missing or not tracked. */
const dx_expr *dxi_operand_scalar(const dxi_counting *c, size_t input);

static inline bool dxi_has_operand(const dxi_counting *c, size_t input)
{
    return dx_node_input(c->node, input) != NULL;
}

/* Counters. */

typedef const dx_expr *dxi_count_function(dx_ctx *ctx, dxi_counting *c);

dxi_count_function dxi_count_matmul, dxi_count_gemm, dxi_count_fused_matmul, dxi_count_causal_conv,
    dxi_count_recurrent, dxi_count_experts, dxi_count_quantized_experts, dxi_count_linear_classifier,
    dxi_count_svm, dxi_count_einsum, dxi_count_dft, dxi_count_stft;

/* The operand is the weight. */
dxi_count_function dxi_count_conv, dxi_count_conv_transpose;

dxi_count_function dxi_count_attention, dxi_count_linear_attention, dxi_count_self_attention,
    dxi_count_quantized_attention, dxi_count_ordered_attention, dxi_count_longformer_attention,
    dxi_count_group_query_attention, dxi_count_sparse_attention, dxi_count_packed_attention,
    dxi_count_packed_multi_head_attention, dxi_count_paged_attention;

/* The operand is the cache of keys. */
dxi_count_function dxi_count_multi_head_attention;

#endif
