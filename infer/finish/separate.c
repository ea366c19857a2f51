/* Splitting f(h)*g(w) == F(h)*G(w). Scale each factor to be 1 at a point where the equation holds. If
 * then 0 < f <= F and 0 < g <= G everywhere, the products are equal only where the factors are. */
#include "infer/finish/finish.h"

enum { MOST_FACTORS = 8 };

bool dxi_equates_products(const dx_expr *condition)
{
    if (condition->kind != DX_EQ)
        return false;
    const dx_expr *left = condition->operands[0], *right = condition->operands[1];
    return left->kind == DX_MUL && right->kind == DX_MUL && left->count + right->count <= 2 * MOST_FACTORS;
}

/* Returns the product of the factors that hold the symbol, or NULL if one holds another symbol too. */
static const dx_expr *factors_in(dx_ctx *ctx, const dx_expr *product, const dx_expr *symbol)
{
    const dx_expr *result = dx_integer(ctx, 1);
    for (size_t i = 0; i < product->count; i++) {
        const dx_exprs symbols = dx_expr_symbols(ctx, product->operands[i]);
        if (symbols.count > 1)
            return NULL;
        if (symbols.count && symbols.items[0] == symbol)
            result = dx_mul(ctx, result, product->operands[i]);
    }
    return result;
}

static bool is_positive(dxi_domain *domain, const dx_expr *formula)
{
    dx_ctx *ctx = domain->graph->ctx;
    return formula &&
           dx_facts_prove(domain->facts, dx_ge(ctx, formula, dx_integer(ctx, 1)), NULL) == DX_PROVED;
}

bool dxi_separate_symbols(dxi_domain *domain, const dxi_sample *sample, const dx_expr *equation,
                          dxi_expr_list *parts)
{
    dx_ctx *ctx = domain->graph->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, equation);
    const dx_expr *vanishes = dx_boolean(ctx, false); /* A factor that both sides share is 0. */
    bool at_most = true, at_least = true;
    for (size_t side = 0; side < 2; side++)
        if (!is_positive(domain, dxi_at_sample(domain, sample, equation->operands[side], NULL)))
            return false;
    for (size_t i = 0; i < symbols.count && (at_most || at_least); i++) {
        const dx_expr *left = factors_in(ctx, equation->operands[0], symbols.items[i]);
        const dx_expr *right = factors_in(ctx, equation->operands[1], symbols.items[i]);
        if (left && left == right) {
            if (!is_positive(domain, left))
                vanishes = dx_or(ctx, vanishes, dx_eq(ctx, left, dx_integer(ctx, 0)));
            continue;
        }
        if (!is_positive(domain, left) || !is_positive(domain, right))
            return false;
        const dx_expr *scaled_left = dx_mul(ctx, left, dxi_at_sample(domain, sample, right, NULL));
        const dx_expr *scaled_right = dx_mul(ctx, right, dxi_at_sample(domain, sample, left, NULL));
        at_most = at_most &&
                  dx_facts_prove(domain->facts, dx_le(ctx, scaled_left, scaled_right), NULL) == DX_PROVED;
        at_least = at_least &&
                   dx_facts_prove(domain->facts, dx_ge(ctx, scaled_left, scaled_right), NULL) == DX_PROVED;
        DXI_PUSH(&domain->graph->scratch, *parts, dx_eq(ctx, scaled_left, scaled_right));
    }
    for (size_t i = 0; i < parts->count; i++)
        parts->items[i] = dx_or(ctx, vanishes, parts->items[i]);
    return (at_most || at_least) && dxi_ok(ctx);
}
