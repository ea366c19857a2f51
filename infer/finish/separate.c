/* Splitting f(h)*g(w) == F(h)*G(w). Scale each factor by how fast it grows. If that uses up the
 * coefficients, and 0 < f <= F and 0 < g <= G everywhere, the products are equal only where the factors are.
 */
#include "infer/finish/finish.h"

enum { MOST_FACTORS = 16 };

bool dxi_equates_products(const dx_expr *condition)
{
    if (condition->kind != DX_EQ)
        return false;
    const dx_expr *left = condition->operands[0], *right = condition->operands[1];
    return left->kind == DX_MUL && right->kind == DX_MUL && left->count + right->count <= MOST_FACTORS;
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

static bool is_positive(dxi_valid_sizes *domain, const dx_expr *formula)
{
    dx_ctx *ctx = domain->graph->ctx;
    return formula &&
           dx_facts_prove(domain->facts, dx_ge(ctx, formula, dx_integer(ctx, 1)), NULL) == DX_PROVED;
}

/* Returns what the formula gains over a stretch of the symbol that common strides divide. */
static const dx_expr *growth_of(dx_ctx *ctx, const dx_expr *formula, const dx_expr *symbol)
{
    const int64_t stretch = INT64_C(4096) * 81 * 25 * 7;
    const dx_expr *near = dx_integer(ctx, stretch), *far = dx_integer(ctx, 2 * stretch);
    return dx_sub(ctx, dx_evaluate(ctx, formula, &symbol, &far, 1),
                  dx_evaluate(ctx, formula, &symbol, &near, 1));
}

static const dx_expr *coefficient_of(dx_ctx *ctx, const dx_expr *product)
{
    const dx_expr *result = dx_integer(ctx, 1);
    for (size_t i = 0; i < product->count; i++)
        if (!(product->operands[i]->flags & DXI_SYMBOLIC))
            result = dx_mul(ctx, result, product->operands[i]);
    return result;
}

static bool separate(dxi_valid_sizes *domain, const dx_expr *equation, dxi_expr_list *parts)
{
    dx_ctx *ctx = domain->graph->ctx;
    const dx_expr *const *sides = equation->operands;
    const dx_expr *weights[] = {coefficient_of(ctx, sides[0]), coefficient_of(ctx, sides[1])};
    const dx_expr *vanishes = dx_boolean(ctx, false); /* A factor that both sides share is 0. */
    bool at_most = true, at_least = true;
    const dx_exprs symbols = dx_expr_symbols(ctx, equation);
    for (size_t i = 0; i < symbols.count && (at_most || at_least); i++) {
        const dx_expr *symbol = symbols.items[i];
        const dx_expr *factors[] = {factors_in(ctx, sides[0], symbol), factors_in(ctx, sides[1], symbol)};
        if (factors[0] && factors[0] == factors[1]) {
            if (!is_positive(domain, factors[0]))
                vanishes = dx_or(ctx, vanishes, dx_eq(ctx, factors[0], dx_integer(ctx, 0)));
            continue;
        }
        const dx_expr *growths[2];
        for (size_t side = 0; side < 2; side++) {
            growths[side] = is_positive(domain, factors[side]) ? growth_of(ctx, factors[side], symbol) : NULL;
            if (!is_positive(domain, growths[side]))
                return false;
            weights[side] = dx_mul(ctx, weights[side], growths[side]);
        }
        const dx_expr *left = dx_mul(ctx, factors[0], growths[1]),
                      *right = dx_mul(ctx, factors[1], growths[0]);
        at_most = at_most && dx_facts_prove(domain->facts, dx_le(ctx, left, right), NULL) == DX_PROVED;
        at_least = at_least && dx_facts_prove(domain->facts, dx_ge(ctx, left, right), NULL) == DX_PROVED;
        DXI_PUSH(&domain->graph->scratch, *parts, dx_eq(ctx, left, right));
    }
    for (size_t i = 0; i < parts->count; i++)
        parts->items[i] = dx_or(ctx, vanishes, parts->items[i]);
    return (at_most || at_least) && weights[0] == weights[1];
}

bool dxi_separate_symbols(dxi_valid_sizes *domain, const dx_expr *equation, dxi_expr_list *parts)
{
    const bool separated = !dxi_is_overspent(domain->graph) && separate(domain, equation, parts);
    return !dxi_forgive(domain->graph->ctx, DX_ERR_DOMAIN) && separated && dxi_ok(domain->graph->ctx);
}
