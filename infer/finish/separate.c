#include "infer/finish/separate.h"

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

static bool is_positive(const dxi_valid_sizes *valid, const dx_expr *formula)
{
    dx_ctx *ctx = valid->graph->ctx;
    return formula && dxi_holds_where_valid(valid, dx_ge(ctx, formula, dx_integer(ctx, 1)));
}

/* Returns what the formula gains over a stretch of the symbol that common strides divide. */
static const dx_expr *slope_of(dx_ctx *ctx, const dx_expr *formula, const dx_expr *symbol)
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

/* What is known after some of the symbols. Each pair is the equation's left side and its right. */
typedef struct separation {
    dxi_valid_sizes *valid;
    const dx_expr *const *sides;
    const dx_expr *coefficients[2]; /* Times the slopes so far. */
    const dx_expr *vanishes;        /* The condition that a factor which both sides share is 0. */
    bool at_most, at_least;         /* How every left factor compares with its right one. */
    dxi_expr_list *parts;
} separation;

/* Returns false if the symbol cannot be separated. */
static bool separate_symbol(separation *s, const dx_expr *symbol)
{
    dx_ctx *ctx = s->valid->graph->ctx;
    const dx_expr *factors[] = {factors_in(ctx, s->sides[0], symbol), factors_in(ctx, s->sides[1], symbol)};
    if (factors[0] && factors[0] == factors[1]) {
        if (!is_positive(s->valid, factors[0]))
            s->vanishes = dx_or(ctx, s->vanishes, dx_eq(ctx, factors[0], dx_integer(ctx, 0)));
        return true;
    }
    const dx_expr *slopes[2];
    for (size_t side = 0; side < 2; side++) {
        slopes[side] = is_positive(s->valid, factors[side]) ? slope_of(ctx, factors[side], symbol) : NULL;
        if (!is_positive(s->valid, slopes[side]))
            return false;
        s->coefficients[side] = dx_mul(ctx, s->coefficients[side], slopes[side]);
    }
    const dx_expr *left = dx_mul(ctx, factors[0], slopes[1]), *right = dx_mul(ctx, factors[1], slopes[0]);
    s->at_most = s->at_most && dxi_holds_where_valid(s->valid, dx_le(ctx, left, right));
    s->at_least = s->at_least && dxi_holds_where_valid(s->valid, dx_ge(ctx, left, right));
    DXI_PUSH(&s->valid->graph->scratch, *s->parts, dx_eq(ctx, left, right));
    return s->at_most || s->at_least;
}

static bool separate(dxi_valid_sizes *valid, const dx_expr *equation, dxi_expr_list *parts)
{
    dx_ctx *ctx = valid->graph->ctx;
    const dx_expr *const *sides = equation->operands;
    separation s = {valid,
                    sides,
                    {coefficient_of(ctx, sides[0]), coefficient_of(ctx, sides[1])},
                    dx_boolean(ctx, false),
                    true,
                    true,
                    parts};
    const dx_exprs symbols = dx_expr_symbols(ctx, equation);
    for (size_t i = 0; i < symbols.count; i++)
        if (!separate_symbol(&s, symbols.items[i]))
            return false;
    for (size_t i = 0; i < parts->count; i++)
        parts->items[i] = dx_or(ctx, s.vanishes, parts->items[i]);
    return s.coefficients[0] == s.coefficients[1];
}

bool dxi_separate_symbols(dxi_valid_sizes *valid, const dx_expr *equation, dxi_expr_list *parts)
{
    const bool separated = !dxi_is_overspent(valid->graph) && separate(valid, equation, parts);
    return !dxi_forgive(valid->graph->ctx, DX_ERR_DOMAIN) && separated && dxi_ok(valid->graph->ctx);
}
