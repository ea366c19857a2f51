#include "tests/support/random_claim.h"

const dx_expr *make_pair(dx_ctx *ctx, const dx_expr *a, dx_kind kind, const dx_expr *b)
{
    return dx_make(ctx, kind, (const dx_expr *[]){a, b}, 2);
}

static const dx_expr *any_symbol(formula_source *source)
{
    return source->symbols[choose(source->from, source->symbol_count)];
}

static const dx_expr *integer_between(formula_source *source, int64_t min, int64_t max)
{
    return dx_integer(source->ctx, choose_between(source->from, min, max));
}

/* Sums, products and quotients of symbols: the ground of the nonlinear lemmas. */
static const dx_expr *arithmetic(formula_source *source, int depth)
{
    static const dx_kind kinds[] = {DX_NO_KIND, DX_ADD, DX_MUL, DX_MUL, DX_FLOORDIV, DX_MOD, DX_NEGATIVE};
    dx_kind kind = depth > 0 ? CHOOSE_FROM(source->from, kinds) : DX_NO_KIND;
    if (kind == DX_NO_KIND)
        return one_in(source->from, 4) ? integer_between(source, 1, 4) : any_symbol(source);
    const dx_expr *a = arithmetic(source, depth - 1), *b = arithmetic(source, depth - 1);
    if (kind == DX_NEGATIVE)
        return make_pair(source->ctx, a, DX_ADD, dx_make(source->ctx, kind, &b, 1));
    return make_pair(source->ctx, a, kind, b);
}

static const dx_expr *any_number(formula_source *source, int depth)
{
    return one_in(source->from, 3) ? arithmetic(source, depth) : random_number(source, depth);
}

static const dx_expr *small_number(formula_source *source)
{
    return any_number(source, (int)choose(source->from, 3));
}

static const dx_expr *remainder_fact(formula_source *source)
{
    const dx_expr *dividend = one_in(source->from, 3) ? small_number(source) : any_symbol(source);
    const dx_expr *divisor = one_in(source->from, 4) ? any_symbol(source) : integer_between(source, 2, 6);
    const dx_expr *rest = integer_between(source, 0, one_in(source->from, 3) ? 3 : 0);
    return make_pair(source->ctx, make_pair(source->ctx, dividend, DX_MOD, divisor), DX_EQ, rest);
}

static const dx_expr *broadcastable_fact(formula_source *source)
{
    dx_ctx *ctx = source->ctx;
    const dx_expr *a = small_number(source), *b = small_number(source), *one = dx_integer(ctx, 1);
    const dx_expr *ways[] = {a, a, b}, *others[] = {b, one, one};
    for (size_t i = 0; i < DX_COUNT(ways); i++)
        ways[i] = make_pair(ctx, ways[i], DX_EQ, others[i]);
    return dx_make(ctx, DX_OR, ways, DX_COUNT(ways));
}

const dx_expr *random_fact(formula_source *source)
{
    enum { BOUND, REMAINDER, EQUATION, RELATION, BROADCASTABLE, ANYTHING };
    static const int forms[] = {BOUND,    BOUND,    REMAINDER,     EQUATION,
                                RELATION, RELATION, BROADCASTABLE, ANYTHING};
    int form = CHOOSE_FROM(source->from, forms);
    if (form == REMAINDER)
        return remainder_fact(source);
    if (form == BROADCASTABLE)
        return broadcastable_fact(source);
    if (form == ANYTHING)
        return random_condition(source, 2);
    dx_kind kind = form == EQUATION ? DX_EQ : (dx_kind)choose_between(source->from, DX_NE, DX_GE);
    const dx_expr *a = form == BOUND || one_in(source->from, 2) ? any_symbol(source) : small_number(source);
    return make_pair(source->ctx, a, kind,
                     form == BOUND ? integer_between(source, 0, 6) : small_number(source));
}

/* Returns the formula with one leaf changed. */
static const dx_expr *mutated(formula_source *source, const dx_expr *formula)
{
    dx_exprs old = dx_expr_operands(formula);
    if (old.count == 0)
        return any_number(source, (int)choose(source->from, 2));
    const dx_expr *operands[3];
    size_t changed = choose(source->from, old.count);
    for (size_t i = 0; i < old.count; i++)
        operands[i] = i == changed ? mutated(source, old.items[i]) : old.items[i];
    return dx_make(source->ctx, dx_expr_kind(formula), operands, old.count);
}

const dx_expr *random_subject(formula_source *source)
{
    const dx_expr *formula = any_number(source, (int)choose_between(source->from, 2, 4));
    if (!one_in(source->from, 2))
        return formula;
    const dx_expr *other = mutated(source, formula);
    return make_pair(source->ctx, formula, DX_ADD, dx_make(source->ctx, DX_NEGATIVE, &other, 1));
}
