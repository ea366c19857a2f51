/* The normal form writes x % m as x - m*(x // m) and merges nested quotients, which hides that a remainder
 * lies in [0, m). So an index is also rewritten as it was written, from the leaves up, with remainders as
 * atoms. Each step removes a digit or a factor of the divisor. */
#include "simplify/questions/digits.h"

#include "simplify/factor.h"
#include "simplify/prover/samples.h"
#include "simplify/prover/symbolic_bounds.h"
#include "simplify/questions/reduce.h"

enum { MOST_TERMS = 32, MOST_STEPS_DOWN = 16 /* Rewrites of one division. */ };

static bool is_nonnegative(dx_facts *facts, const dx_expr *whole)
{
    dx_ctx *ctx = facts->ctx;
    return dxi_bounds_show_nonnegative(facts, whole) ||
           dxi_never(facts, dxi_compare(ctx, DX_LT, dxi_normal(ctx, whole), dxi_constant(ctx, 0)));
}

static bool leaves_a_digit(dx_facts *facts, const dx_expr *whole, const dx_expr *base, const dx_expr *carry)
{
    dx_ctx *ctx = facts->ctx;
    const dx_expr *low = dxi_sub(ctx, whole, dxi_mul(ctx, carry, base));
    return is_nonnegative(facts, low) && is_nonnegative(facts, dxi_mirrored_dividend(ctx, low, base));
}

/* Says whether some term starts with an atom that may well stay below a constant. */
static bool has_small_atom(dx_facts *facts, dxi_poly poly)
{
    for (size_t i = 0; i < poly.count && poly.items[i].degree > 0; i++) {
        const dx_expr *atom = poly.items[i].atoms[0];
        if (dxi_is_finite(dxi_interval(facts, atom)) ||
            (atom->kind == DX_FLOORDIV && atom->operands[1]->kind != DX_INTEGER))
            return true;
    }
    return false;
}

/* Returns whole // base if that is constant or linear, as (3*a + 3) // 4 is a for a <= 3. Else NULL. */
static const dx_expr *carry_of(dx_facts *facts, const dx_expr *whole, const dx_expr *base)
{
    dx_ctx *ctx = facts->ctx;
    dx_range values = dxi_interval(facts, whole);
    dx_range range = dxi_range_floordiv(values, dxi_interval(facts, base));
    if (range.min == range.max)
        return dxi_constant(ctx, range.min);
    if (base->kind == DX_INTEGER && !dxi_is_finite(values) && !(whole->flags & DXI_PARTIAL))
        return NULL;
    const dx_expr *quotient = dxi_node2(ctx, DX_FLOORDIV, whole, base);
    dx_range seen = dxi_sampled_range(facts, quotient);
    const dx_expr *carry = dxi_constant(ctx, seen.min == seen.max ? seen.min : 0);
    if (seen.min >= seen.max && leaves_a_digit(facts, whole, base, carry))
        return carry;
    /* With no sample to go by, it may also be a digit that runs backwards, as in i*w - 1 - j. */
    carry = dxi_constant(ctx, -1);
    if (seen.min > seen.max && leaves_a_digit(facts, whole, base, carry))
        return carry;
    const dx_expr *guess =
        base->kind == DX_INTEGER && dxi_is_finite(values) ? dxi_linear_fit(facts, quotient) : NULL;
    return guess && guess->kind != DX_INTEGER && leaves_a_digit(facts, whole, base, guess) ? guess : NULL;
}

static void add_base(dx_facts *facts, dxi_expr_list *bases, const dx_expr *base)
{
    for (size_t i = 0; i < bases->count; i++)
        if (bases->items[i] == base)
            return;
    if (!dxi_is_integer(base, 1) && dxi_interval(facts, base).min >= 0)
        dxi_push(facts->ctx, bases, base);
}

/* The divisor, what it shares with each term of the dividend, and those of its factors that are sums. */
static dxi_expr_list possible_bases(dx_facts *facts, dxi_poly dividend, const dx_expr *divisor)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expr_list bases = {0};
    add_base(facts, &bases, divisor);
    for (size_t i = 0; i < dividend.count && dividend.items[i].degree > 0; i++) {
        const dx_expr *term = dxi_term_expr(ctx, dividend.items[i]), *rest = divisor;
        add_base(facts, &bases, dxi_cancel(ctx, &term, &rest));
    }
    dxi_expr_list factors = divisor->kind == DX_ADD ? dxi_factor(ctx, divisor).factors : (dxi_expr_list){0};
    for (size_t i = 0; i < factors.count; i++)
        add_base(facts, &bases, factors.items[i]);
    return bases;
}

dxi_digit_split dxi_split_low_digit(dx_facts *facts, const dx_expr *dividend, const dx_expr *divisor)
{
    dx_ctx *ctx = facts->ctx;
    dxi_poly poly = dxi_poly_of(ctx, dividend);
    if (poly.count > MOST_TERMS || dxi_interval(facts, divisor).min < 0 ||
        (divisor->kind == DX_INTEGER && !has_small_atom(facts, poly)))
        return (dxi_digit_split){0};
    dxi_expr_list bases = possible_bases(facts, poly, divisor);
    for (size_t i = 0; i < bases.count; i++) {
        const dx_expr *base = bases.items[i], *rest_of_divisor = dxi_divide_exactly(ctx, divisor, base);
        dxi_division parts = dxi_take_multiples(ctx, dividend, base);
        const dx_expr *carry = rest_of_divisor ? carry_of(facts, parts.rest, base) : NULL;
        if (carry)
            return (dxi_digit_split){base, dxi_add(ctx, parts.quotient, carry),
                                     dxi_sub(ctx, parts.rest, dxi_mul(ctx, carry, base)), rest_of_divisor};
    }
    return (dxi_digit_split){0};
}

static const dx_expr *remainder_of(dx_facts *facts, const dx_expr *a, const dx_expr *b, int depth);
static const dx_expr *with_digits_joined(dx_facts *facts, const dx_expr *sum, int depth);

static const dx_expr *quotient_of(dx_facts *facts, const dx_expr *a, const dx_expr *b, int depth)
{
    dx_ctx *ctx = facts->ctx;
    if (b->kind == DX_INTEGER && (a->kind == DX_INTEGER || b->integer.small <= 1))
        return dxi_floordiv(ctx, a, b);
    /* x % (b*c) // b is x // b % c. */
    const dx_expr *c = a->kind == DX_MOD ? dxi_divide_exactly(ctx, a->operands[1], b) : NULL;
    if (c && depth > 0 && dxi_interval(facts, c).min >= 0)
        return remainder_of(facts, quotient_of(facts, a->operands[0], b, depth - 1), c, depth - 1);
    dxi_digit_split split = depth > 0 ? dxi_split_low_digit(facts, a, b) : (dxi_digit_split){0};
    if (split.base)
        return quotient_of(facts, split.high, split.rest_of_divisor, depth - 1);
    const dx_expr *joined = with_digits_joined(facts, a, depth);
    if (joined != a)
        return quotient_of(facts, joined, b, depth - 1);
    dxi_division parts = dxi_take_multiples(ctx, a, b);
    if (parts.rest != a && parts.rest->kind == DX_MOD)
        return dxi_add(ctx, parts.quotient, quotient_of(facts, parts.rest, b, depth));
    const dx_expr *quotient = dxi_floordiv(ctx, a, b);
    return quotient->flags & DXI_REMAINDER ? quotient : dxi_reduce(facts, quotient);
}

/* Modulo b, k*(x % m) is k*x if b divides k*m. */
static const dx_expr *without_inner_remainders(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    dxi_expr_list atoms = dxi_poly_atoms(ctx, dxi_poly_of(ctx, a));
    for (size_t i = 0; i < atoms.count; i++) {
        const dx_expr *atom = atoms.items[i];
        if (atom->kind != DX_MOD)
            continue;
        dxi_division parts = dxi_take_divisible_terms(ctx, a, dxi_atom_term(&atom));
        if (dxi_divide_exactly(ctx, dxi_mul(ctx, parts.quotient, atom->operands[1]), b))
            a = dxi_replace_atom(ctx, a, atom, atom->operands[0]);
    }
    return a;
}

static const dx_expr *remainder_of(dx_facts *facts, const dx_expr *a, const dx_expr *b, int depth)
{
    dx_ctx *ctx = facts->ctx;
    if (dxi_is_integer(b, 0) || (a->kind == DX_INTEGER && b->kind == DX_INTEGER) ||
        dxi_divide_exactly(ctx, a, b))
        return dxi_mod(ctx, a, b);
    if (depth == 0)
        return dxi_node2(ctx, DX_MOD, a, b);
    /* (g*x + y) % (g*c) is g*(x % c) + y. */
    dxi_digit_split split = dxi_split_low_digit(facts, a, b);
    if (split.base) {
        const dx_expr *high = remainder_of(facts, split.high, split.rest_of_divisor, depth - 1);
        return dxi_add(ctx, dxi_mul(ctx, split.base, high), split.low);
    }
    const dx_expr *congruent = dxi_take_multiples(ctx, without_inner_remainders(ctx, a, b), b).rest;
    if (congruent == a)
        congruent = with_digits_joined(facts, a, depth);
    return congruent == a ? dxi_node2(ctx, DX_MOD, a, b) : remainder_of(facts, congruent, b, depth - 1);
}

/* Puts `joined` in place of each multiple of base*high + low in the sum. */
static const dx_expr *join_digits(dx_ctx *ctx, const dx_expr *sum, const dx_expr *high, const dx_expr *low,
                                  const dx_expr *joined)
{
    const dx_expr *both = dxi_add(ctx, dxi_mul(ctx, low->operands[1], high), low);
    if (both->kind != DX_ADD)
        return sum;
    dxi_division parts = dxi_take_multiples(ctx, sum, both);
    /* In (t + 1)*m*high + low they are not neighbours, and some of `high` is left over. */
    if (!dxi_is_integer(dxi_take_multiples(ctx, parts.rest, high).quotient, 0))
        return sum;
    return dxi_add(ctx, dxi_mul(ctx, parts.quotient, joined), parts.rest);
}

/* m*(x // m) + x % m is x, and m*(x // m % c) + x % m is x % (m*c). Joins one such pair. */
static const dx_expr *join_neighbours(dx_facts *facts, const dx_expr *sum, int depth)
{
    dx_ctx *ctx = facts->ctx;
    dxi_expr_list atoms = dxi_poly_atoms(ctx, dxi_poly_of(ctx, sum));
    const dx_expr *joined = sum;
    for (size_t i = 0; i < atoms.count && joined == sum; i++) {
        const dx_expr *low = atoms.items[i];
        if (low->kind != DX_MOD)
            continue;
        const dx_expr *x = low->operands[0], *m = low->operands[1], *above = dxi_floordiv(ctx, x, m);
        joined = join_digits(ctx, sum, above, low, x);
        for (size_t j = 0; j < atoms.count && joined == sum; j++) {
            const dx_expr *high = atoms.items[j];
            if (high->kind != DX_MOD || high->operands[0] != above ||
                dxi_interval(facts, high->operands[1]).min < 0)
                continue;
            const dx_expr *both = remainder_of(facts, x, dxi_mul(ctx, m, high->operands[1]), depth - 1);
            joined = join_digits(ctx, sum, high, low, both);
        }
    }
    return joined;
}

/* It comes last, since a later division may fall between two digits. */
static const dx_expr *with_digits_joined(dx_facts *facts, const dx_expr *sum, int depth)
{
    for (int round = 0; round < depth && sum->kind == DX_ADD && sum->count <= MOST_TERMS; round++) {
        const dx_expr *joined = join_neighbours(facts, sum, depth);
        if (joined == sum)
            break;
        sum = joined;
    }
    return sum;
}

static bool is_integer_arithmetic(const dx_expr *expr)
{
    for (size_t i = 0; i < expr->count; i++)
        if (expr->operands[i]->flags & DXI_RATIONAL)
            return false;
    return expr->count > 0 && expr->kind != DX_RECIPROCAL && !(expr->flags & DXI_ROUNDED);
}

static const dx_expr *visit_unjoined(void *state, const dx_expr *expr);

static const dx_expr *rewrite(dxi_digit_rewriter *rewriter, const dx_expr *expr)
{
    dx_facts *facts = rewriter->facts;
    if (!is_integer_arithmetic(expr))
        return dxi_reduce(facts, dxi_normal(facts->ctx, expr));
    if (expr->kind != DX_FLOORDIV && expr->kind != DX_MOD)
        return dxi_rebuild(facts->ctx, expr, visit_unjoined, rewriter);
    const dx_expr *a = visit_unjoined(rewriter, expr->operands[0]);
    const dx_expr *b = dxi_digit_form(rewriter, expr->operands[1]);
    return (expr->kind == DX_MOD ? remainder_of : quotient_of)(facts, a, b, MOST_STEPS_DOWN);
}

static const dx_expr *visit_unjoined(void *state, const dx_expr *expr)
{
    dxi_digit_rewriter *rewriter = state;
    const dx_expr *form = dxi_map_get(&rewriter->done, expr);
    if (!form) {
        form = rewrite(rewriter, expr);
        dxi_map_put(&rewriter->done, expr, form);
    }
    return form;
}

const dx_expr *dxi_digit_form(dxi_digit_rewriter *rewriter, const dx_expr *expr)
{
    return with_digits_joined(rewriter->facts, visit_unjoined(rewriter, expr), MOST_STEPS_DOWN);
}

static const dx_expr *visit_claim(void *state, const dx_expr *claim)
{
    dx_facts *facts = state;
    dx_ctx *ctx = facts->ctx;
    dxi_digit_rewriter rewriter = dxi_digit_rewriter_new(facts);
    const dx_expr *opposite = dxi_digit_form(&rewriter, dxi_opposite(ctx, claim));
    return dxi_bounds_rule_out(facts, opposite) ? dxi_boolean(ctx, true) : dxi_not(ctx, opposite);
}

const dx_expr *dxi_restate_by_digits(dx_facts *facts, const dx_expr *claim)
{
    return claim->flags & DXI_REMAINDER ? dxi_visit_if_defined(facts->ctx, claim, visit_claim, facts) : NULL;
}
