/* Einsum, as products of two operands from the left. An index is summed as soon as nothing later has it. If
 * only one of the two has it, that is a reduction before the product, which counts as none. */
#include "infer/type/einsum.h"
#include "passes/cost/counters.h"

enum { LABELS = DXI_LABEL_COUNT + DX_MAX_RANK + 1 }; /* With those of the ellipsis. */

typedef struct index_use {
    const dx_expr *size; /* In the product so far, or NULL if that lacks the index. */
    size_t last_operand; /* That has it. The result comes after all of them. */
} index_use;

static void find_last_uses(dxi_counting *c, const char *equation, index_use *uses)
{
    const size_t inputs = c->node->input_count;
    const char *text = equation;
    for (size_t i = 0; i <= inputs; i++, text += *text == ',') {
        const dxi_term term = i < inputs ? dxi_read_term(&text) : dxi_result_term(equation);
        const size_t rank = dxi_operand_dims(c, i < inputs ? i : DXI_RESULT).count;
        if (term.has_ellipsis ? rank < term.count : rank != term.count)
            dxi_no_count(c, "the equation does not fit the operands");
        for (size_t axis = 0; axis < rank && !c->reason; axis++)
            uses[dxi_label_of(&term, rank, axis)].last_operand = i;
    }
}

/* Takes one more operand into the product so far, and returns the multiply-adds of that. */
static const dx_expr *multiply_by(dx_ctx *ctx, dxi_counting *c, size_t input, const dxi_term *term,
                                  index_use *uses)
{
    const dx_expr *sizes[LABELS] = {0}, *factors[LABELS];
    const dx_exprs dims = dxi_operand_dims(c, input);
    for (size_t axis = 0; axis < dims.count; axis++)
        sizes[dxi_label_of(term, dims.count, axis)] = dims.items[axis];

    size_t factor_count = 0;
    bool contracts = false;
    for (size_t label = 0; label < LABELS; label++) {
        index_use *use = &uses[label];
        const bool is_shared = use->size && sizes[label], is_kept = use->last_operand > input;
        if (sizes[label] && sizes[label] != use->size)
            use->size = is_shared ? dx_broadcast(ctx, use->size, sizes[label]) : sizes[label];
        if (use->size && (is_kept || is_shared))
            factors[factor_count++] = use->size;
        contracts |= is_shared && !is_kept;
        if (!is_kept)
            use->size = NULL;
    }
    return contracts ? dx_product(ctx, factors, factor_count) : dx_integer(ctx, 0);
}

const dx_expr *dxi_count_einsum(dx_ctx *ctx, dxi_counting *c)
{
    const dx_strings equation = dx_node_strings(c->node, "equation");
    if (equation.count != 1)
        return dxi_no_count(c, "the equation is missing");
    index_use uses[LABELS] = {0};
    const char *text = equation.items[0];
    find_last_uses(c, text, uses);
    const dx_expr *count = dx_integer(ctx, 0);
    for (size_t i = 0; i < c->node->input_count && !c->reason; i++, text += *text == ',') {
        const dxi_term term = dxi_read_term(&text);
        count = dx_add(ctx, count, multiply_by(ctx, c, i, &term, uses));
    }
    return count;
}
