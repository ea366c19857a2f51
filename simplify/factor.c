#include "simplify/factor.h"

enum { FEWEST_TERMS_TO_SPLIT = 4, MOST_TERMS_TO_SPLIT = 64, MOST_FACTORS_TO_TRY = 128 };

static bool divide_term(dx_ctx *ctx, dxi_term a, dxi_term b, dxi_term *quotient)
{
    if (dxi_int_sign(dxi_int_mod(ctx, a.coefficient, b.coefficient)) != 0 ||
        !dxi_term_without(ctx, a, b, quotient))
        return false;
    quotient->coefficient = dxi_int_floordiv(ctx, a.coefficient, b.coefficient);
    return true;
}

static const dx_expr *divide_by_term(dx_ctx *ctx, const dx_expr *whole, dxi_term divisor)
{
    dxi_poly poly = dxi_poly_of(ctx, whole);
    for (size_t i = 0; i < poly.count; i++)
        if (!divide_term(ctx, poly.items[i], divisor, &poly.items[i]))
            return NULL;
    return dxi_poly_expr(ctx, &poly);
}

dxi_division dxi_take_divisible_terms(dx_ctx *ctx, const dx_expr *whole, dxi_term divisor)
{
    dxi_poly poly = dxi_poly_of(ctx, whole), quotient = {0}, rest = {0};
    for (size_t i = 0; i < poly.count; i++) {
        dxi_term term;
        if (divide_term(ctx, poly.items[i], divisor, &term))
            dxi_poly_push(ctx, &quotient, term);
        else
            dxi_poly_push(ctx, &rest, poly.items[i]);
    }
    return (dxi_division){dxi_poly_expr(ctx, &quotient), dxi_poly_expr(ctx, &rest)};
}

const dx_expr *dxi_replace_atom(dx_ctx *ctx, const dx_expr *whole, const dx_expr *atom, const dx_expr *value)
{
    dxi_division parts = dxi_take_divisible_terms(ctx, whole, dxi_atom_term(&atom));
    return dxi_add(ctx, dxi_mul(ctx, parts.quotient, value), parts.rest);
}

static const dx_expr *long_division(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    dxi_poly rest = dxi_poly_of(ctx, a), divisor = dxi_poly_of(ctx, b), quotient = {0};
    dxi_term term;
    /* The lowest terms divide as the highest do, which turns most cases away at once. */
    if (!divide_term(ctx, rest.items[rest.count - 1], divisor.items[divisor.count - 1], &term))
        return NULL;
    while (rest.count > 0) {
        if (quotient.count * divisor.count > ctx->limits[DX_LIMIT_PRODUCT_TERMS] ||
            !divide_term(ctx, rest.items[0], divisor.items[0], &term))
            return NULL;
        dxi_poly_push(ctx, &quotient, term);
        term.coefficient = dxi_int_neg(ctx, term.coefficient);
        dxi_poly_add(ctx, &rest, b, term);
        dxi_poly_collect(ctx, &rest);
    }
    return dxi_poly_expr(ctx, &quotient);
}

const dx_expr *dxi_divide_exactly(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (dxi_is_integer(a, 0) || dxi_is_integer(b, 1))
        return a;
    if (b->symbol_mask & ~a->symbol_mask)
        return NULL;
    if (b->kind != DX_ADD)
        return divide_by_term(ctx, a, dxi_poly_of(ctx, b).items[0]);
    const dx_expr *quotient = a->kind == DX_ADD ? long_division(ctx, a, b) : NULL;
    /* In a product that was not multiplied out, a sum stands as one atom. */
    return quotient ? quotient : divide_by_term(ctx, a, dxi_atom_term(&b));
}

/* Returns how many times cofactor*part stands in `poly`: every term must be there, with one sign. */
static dxi_int count_multiples(dx_ctx *ctx, dxi_poly poly, dxi_poly part, dxi_term cofactor)
{
    dxi_int fewest = dxi_small(0);
    for (size_t i = 0; i < part.count; i++) {
        const dxi_term *found = dxi_poly_find(poly, dxi_term_mul(ctx, part.items[i], cofactor));
        dxi_int times =
            found ? dxi_int_truncdiv(ctx, found->coefficient, part.items[i].coefficient) : dxi_small(0);
        int sign = dxi_int_sign(times);
        if (sign == 0 || (i > 0 && sign != dxi_int_sign(fewest)))
            return dxi_small(0);
        if (i == 0 || sign * dxi_int_compare(times, fewest) < 0)
            fewest = times;
    }
    return fewest;
}

/* Coefficients keep their sign, so that n - m stays as written; the constant ends in [0, divisor). */
static dxi_division take_constant_multiples(dx_ctx *ctx, const dx_expr *a, dxi_int divisor)
{
    dxi_poly rest = dxi_poly_of(ctx, a), quotient = {0};
    for (size_t i = 0; i < rest.count; i++) {
        dxi_term *term = &rest.items[i];
        dxi_int times = (term->degree ? dxi_int_truncdiv : dxi_int_floordiv)(ctx, term->coefficient, divisor);
        if (dxi_int_sign(times) == 0)
            continue;
        dxi_poly_push(ctx, &quotient, (dxi_term){times, term->atoms, term->degree});
        term->coefficient = dxi_int_sub(ctx, term->coefficient, dxi_int_mul(ctx, times, divisor));
    }
    return (dxi_division){dxi_poly_expr(ctx, &quotient), quotient.count ? dxi_poly_expr(ctx, &rest) : a};
}

dxi_division dxi_take_multiples(dx_ctx *ctx, const dx_expr *whole, const dx_expr *part)
{
    if (part->kind == DX_INTEGER)
        return take_constant_multiples(ctx, whole, part->integer);
    if (part->symbol_mask & ~whole->symbol_mask)
        return (dxi_division){dxi_constant(ctx, 0), whole};
    dxi_poly rest = dxi_poly_of(ctx, whole), terms = dxi_poly_of(ctx, part), quotient = {0};
    for (size_t i = 0; i < rest.count; i++) {
        dxi_term multiple;
        if (!dxi_term_without(ctx, rest.items[i], terms.items[0], &multiple))
            continue;
        multiple.coefficient = count_multiples(ctx, rest, terms, multiple);
        if (dxi_int_sign(multiple.coefficient) == 0)
            continue;
        dxi_poly_push(ctx, &quotient, multiple);
        for (size_t j = 0; j < terms.count; j++) {
            dxi_term taken = dxi_term_mul(ctx, terms.items[j], multiple), *found = dxi_poly_find(rest, taken);
            found->coefficient = dxi_int_sub(ctx, found->coefficient, taken.coefficient);
        }
    }
    if (quotient.count == 0)
        return (dxi_division){dxi_constant(ctx, 0), whole};
    return (dxi_division){dxi_poly_expr(ctx, &quotient), dxi_poly_expr(ctx, &rest)};
}

/* Returns the atoms that all terms have, repeats counted. */
static dxi_term common_atoms(dx_ctx *ctx, dxi_poly poly)
{
    dxi_term first = poly.items[0];
    const dx_expr **common = dxi_copy(&ctx->scratch, first.atoms, first.degree, sizeof(const dx_expr *));
    size_t count = first.degree;
    for (size_t t = 1; t < poly.count && count > 0; t++) {
        dxi_term term = poly.items[t];
        size_t kept = 0;
        for (size_t i = 0, j = 0; i < count && j < term.degree;) {
            int order = dxi_order(common[i], term.atoms[j]);
            if (order == 0)
                common[kept++] = common[i];
            i += order <= 0;
            j += order >= 0;
        }
        count = kept;
    }
    return (dxi_term){dxi_small(1), common, count};
}

/* Reads the sum as a polynomial in one atom. A factor that lacks the atom divides each coefficient,
 * so the shortest of those is the place to look. Returns NULL if none is a sum. */
static const dx_expr *shortest_coefficient(dx_ctx *ctx, dxi_poly poly)
{
    dxi_term leading = poly.items[0];
    dxi_poly shortest = {0};
    for (size_t first = 0, end = 0; first < leading.degree; first = end) {
        while (end < leading.degree && leading.atoms[end] == leading.atoms[first])
            end++;
        dxi_term power = {dxi_small(1), leading.atoms + first, end - first}, rest;
        dxi_poly coefficient = {0};
        for (size_t i = 0; i < poly.count; i++)
            if (dxi_term_without(ctx, poly.items[i], power, &rest))
                dxi_poly_push(ctx, &coefficient, rest);
        if (coefficient.count >= 2 && (shortest.count == 0 || coefficient.count < shortest.count))
            shortest = coefficient;
    }
    return shortest.count ? dxi_poly_expr(ctx, &shortest) : NULL;
}

static void collect_factors(dx_ctx *ctx, const dx_expr *whole, dxi_factors *found);

/* `sum` has no common divisor or atom. Returns false if no factor of it was found. */
static bool split_sum(dx_ctx *ctx, const dx_expr *sum, dxi_factors *found)
{
    if (sum->count < FEWEST_TERMS_TO_SPLIT || sum->count > MOST_TERMS_TO_SPLIT)
        return false;
    const dx_expr *coefficient = shortest_coefficient(ctx, dxi_poly_of(ctx, sum)), *rest = sum;
    if (!coefficient || coefficient->count >= sum->count)
        return false;
    dxi_expr_list candidates = dxi_factor(ctx, coefficient).factors;
    for (size_t i = 0; i < candidates.count; i++) {
        const dx_expr *quotient = dxi_divide_exactly(ctx, rest, candidates.items[i]);
        if (quotient) {
            DXI_PUSH(&ctx->scratch, found->factors, candidates.items[i]);
            rest = quotient;
        }
    }
    if (rest != sum)
        collect_factors(ctx, rest, found);
    return rest != sum;
}

static void collect_factors(dx_ctx *ctx, const dx_expr *whole, dxi_factors *found)
{
    dxi_int content;
    const dx_expr *rest = dxi_primitive_part(ctx, whole, &content);
    found->coefficient = dxi_int_mul(ctx, found->coefficient, content);
    dxi_term common = common_atoms(ctx, dxi_poly_of(ctx, rest));
    for (size_t i = 0; i < common.degree; i++)
        DXI_PUSH(&ctx->scratch, found->factors, common.atoms[i]);
    if (rest->kind != DX_ADD)
        return;
    if (common.degree > 0)
        collect_factors(ctx, divide_by_term(ctx, rest, common), found);
    else if (!split_sum(ctx, rest, found))
        DXI_PUSH(&ctx->scratch, found->factors, rest);
}

dxi_factors dxi_factor(dx_ctx *ctx, const dx_expr *whole)
{
    if (whole->kind == DX_INTEGER)
        return (dxi_factors){whole->integer};
    dxi_factors found = {dxi_small(1)};
    collect_factors(ctx, whole, &found);
    dxi_sort(found.factors.items, found.factors.count);
    return found;
}

static void cancel_factor(dx_ctx *ctx, const dx_expr *factor, const dx_expr **a, const dx_expr **b,
                          dxi_expr_list *cancelled)
{
    const dx_expr *a_rest = dxi_divide_exactly(ctx, *a, factor);
    const dx_expr *b_rest = a_rest ? dxi_divide_exactly(ctx, *b, factor) : NULL;
    if (b_rest) {
        *a = a_rest;
        *b = b_rest;
        DXI_PUSH(&ctx->scratch, *cancelled, factor);
    }
}

/* Cancels those factors of `b` that divide `a`. */
static void cancel_factors_of(dx_ctx *ctx, const dx_expr **b, const dx_expr **a, dxi_expr_list *cancelled)
{
    if (!((*a)->symbol_mask & (*b)->symbol_mask))
        return;
    dxi_expr_list factors = dxi_factor(ctx, *b).factors;
    for (size_t i = 0; i < factors.count && i < MOST_FACTORS_TO_TRY; i++)
        cancel_factor(ctx, factors.items[i], a, b, cancelled);
}

const dx_expr *dxi_cancel(dx_ctx *ctx, const dx_expr **a, const dx_expr **b)
{
    dxi_expr_list cancelled = {0};
    if (!dxi_is_integer(*a, 0) && !dxi_is_integer(*b, 0)) {
        dxi_int a_content, b_content;
        dxi_primitive_part(ctx, *a, &a_content);
        dxi_primitive_part(ctx, *b, &b_content);
        dxi_int common = dxi_int_gcd(ctx, a_content, b_content);
        if (!dxi_int_is(common, 1))
            cancel_factor(ctx, dxi_integer(ctx, common), a, b, &cancelled);
        cancel_factors_of(ctx, b, a, &cancelled);
        if ((*b)->kind == DX_ADD)
            cancel_factors_of(ctx, a, b, &cancelled);
    }
    return dxi_product(ctx, cancelled.items, cancelled.count);
}
