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

static const dx_expr *random_base(formula_source *source, size_t first_symbol)
{
    if (one_in(source->from, 3))
        return integer_between(source, one_in(source->from, 8) ? -3 : 2, 6);
    const dx_expr *symbol =
        source->symbols[first_symbol + choose(source->from, source->symbol_count - first_symbol)];
    if (one_in(source->from, 3))
        return make_pair(source->ctx, symbol, DX_MUL, random_base(source, first_symbol));
    return one_in(source->from, 6) ? make_pair(source->ctx, symbol, DX_ADD, integer_between(source, -1, 2))
                                   : symbol;
}

void random_loops(formula_source *source, loop_index *loops)
{
    for (size_t i = 0; i + 1 < source->symbol_count; i++)
        loops[i] = (loop_index){source->symbols[i], random_base(source, i + 1)};
}

/* Often a factor of the extent, as in a view of a tensor. */
static const dx_expr *random_divisor(formula_source *source, const dx_expr *extent)
{
    while (dx_expr_kind(extent) == DX_MUL && !one_in(source->from, 3))
        extent = dx_expr_operands(extent).items[choose(source->from, 2)];
    return one_in(source->from, 3) ? random_base(source, 1) : extent;
}

loop_index random_index(formula_source *source, const loop_index *loops, int depth)
{
    enum { LOOP, JOIN, QUOTIENT, REMAINDER, TRANSPOSE, SHIFT, REVERSE };
    static const int forms[] = {LOOP, JOIN, JOIN, QUOTIENT, REMAINDER, REMAINDER, TRANSPOSE, SHIFT, REVERSE};
    dx_ctx *ctx = source->ctx;
    int form = depth > 0 ? CHOOSE_FROM(source->from, forms) : LOOP;
    if (form == LOOP)
        return loops[choose(source->from, source->symbol_count - 1)];
    loop_index x = random_index(source, loops, depth - 1);
    if (form == SHIFT) {
        const dx_expr *shift = integer_between(source, -1, 3);
        return (loop_index){make_pair(ctx, x.value, DX_ADD, shift), make_pair(ctx, x.extent, DX_ADD, shift)};
    }
    if (form == REVERSE) {
        const dx_expr *last = make_pair(ctx, x.extent, DX_ADD, dx_integer(ctx, -1));
        return (loop_index){make_pair(ctx, last, DX_ADD, dx_make(ctx, DX_NEGATIVE, &x.value, 1)), x.extent};
    }
    const dx_expr *base = random_divisor(source, x.extent);
    loop_index high = {make_pair(ctx, x.value, DX_FLOORDIV, base),
                       make_pair(ctx, x.extent, DX_FLOORDIV, base)};
    loop_index low = {make_pair(ctx, x.value, DX_MOD, base), base};
    if (form == QUOTIENT || form == REMAINDER)
        return form == QUOTIENT ? high : low;
    loop_index outer = form == JOIN ? x : low,
               inner = form == JOIN ? random_index(source, loops, depth - 1) : high;
    return (loop_index){
        make_pair(ctx, make_pair(ctx, outer.value, DX_MUL, inner.extent), DX_ADD, inner.value),
        make_pair(ctx, outer.extent, DX_MUL, inner.extent)};
}
