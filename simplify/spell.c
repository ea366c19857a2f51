/* Writes a normal form as a person would: with %, with minus signs, and with both sides of a
 * comparison used. */
#include "simplify/spell.h"

#include "simplify/factor.h"
#include "simplify/float_literal.h"

enum { MOST_RESPELLINGS = 8 };

typedef struct speller {
    dx_ctx *ctx;
    bool shorten;
    dxi_map shortened; /* Only canonical spellings are remembered in the node. */
} speller;

static const dx_expr *spell(speller *s, const dx_expr *normal);

/* Appends the terms of `whole` with their atoms spelled, each times `factor` unless that is NULL. */
static void push_spelled_terms(speller *s, dxi_poly *terms, const dx_expr *whole, const dx_expr *factor)
{
    dxi_poly poly = dxi_poly_of(s->ctx, whole);
    for (size_t i = 0; i < poly.count; i++) {
        dxi_term term = poly.items[i];
        const dx_expr **atoms = DXI_SCRATCH(s->ctx, const dx_expr *, term.degree + 1);
        for (size_t j = 0; j < term.degree; j++)
            atoms[j] = spell(s, term.atoms[j]);
        atoms[term.degree] = factor;
        dxi_poly_push(s->ctx, terms, (dxi_term){term.coefficient, atoms, term.degree + (factor != NULL)});
    }
}

/* Returns the terms to write, the constant apart. */
static dxi_poly spelled_terms(speller *s, const dx_expr *whole, dxi_int *constant)
{
    dx_ctx *ctx = s->ctx;
    dxi_poly terms = {0}, remainders = {0};
    for (dxi_fold found = dxi_best_fold(ctx, whole); found.rest; found = dxi_best_fold(ctx, whole)) {
        const dx_expr *mod = dxi_node2(ctx, DX_MOD, spell(s, found.dividend), spell(s, found.modulus));
        push_spelled_terms(s, &remainders, found.times, mod);
        whole = found.rest;
    }
    push_spelled_terms(s, &terms, whole, NULL);
    *constant = dxi_poly_constant(terms);
    if (terms.count > 0 && dxi_int_sign(*constant) != 0)
        terms.count--;
    for (size_t i = 0; i < remainders.count; i++)
        dxi_poly_push(ctx, &terms, remainders.items[i]);
    return terms;
}

static const dx_expr *write_product(dx_ctx *ctx, dxi_int coefficient, dxi_term term)
{
    dxi_expr_list factors = {0};
    bool minus_sign = dxi_int_is(coefficient, -1);
    if (!minus_sign && !dxi_int_is(coefficient, 1))
        DXI_PUSH(&ctx->scratch, factors, dxi_integer(ctx, coefficient));
    for (size_t i = 0; i < term.degree; i++)
        DXI_PUSH(&ctx->scratch, factors,
                 minus_sign && i == 0 ? dxi_node1(ctx, DX_NEGATIVE, term.atoms[0]) : term.atoms[i]);
    return dxi_node(ctx, DX_MUL, factors.items, factors.count);
}

/* Returns the terms of that sign, each without its sign. */
static dxi_expr_list write_magnitudes(dx_ctx *ctx, dxi_poly terms, int sign)
{
    dxi_expr_list written = {0};
    for (size_t i = 0; i < terms.count; i++)
        if (dxi_int_sign(terms.items[i].coefficient) == sign)
            DXI_PUSH(&ctx->scratch, written,
                     write_product(ctx, dxi_int_abs(ctx, terms.items[i].coefficient), terms.items[i]));
    return written;
}

static const dx_expr *write_list(dx_ctx *ctx, dxi_expr_list written, dxi_int constant)
{
    if (written.count == 0 || dxi_int_sign(constant) != 0)
        DXI_PUSH(&ctx->scratch, written, dxi_integer(ctx, constant));
    return dxi_node(ctx, DX_ADD, written.items, written.count);
}

/* What is added comes before what is taken away, so a sum starts with a minus sign only if it must. */
const dx_expr *dxi_write_sum(dx_ctx *ctx, dxi_poly terms, dxi_int constant)
{
    dxi_expr_list written = write_magnitudes(ctx, terms, 1), taken = write_magnitudes(ctx, terms, -1);
    size_t next = 0;
    if (written.count == 0 && dxi_int_sign(constant) > 0) {
        DXI_PUSH(&ctx->scratch, written, dxi_integer(ctx, constant));
        constant = dxi_small(0);
    } else if (written.count == 0 && terms.count > 0) {
        DXI_PUSH(&ctx->scratch, written, write_product(ctx, terms.items[0].coefficient, terms.items[0]));
        next = 1;
    }
    for (; next < taken.count; next++)
        DXI_PUSH(&ctx->scratch, written, dxi_node1(ctx, DX_NEGATIVE, taken.items[next]));
    return write_list(ctx, written, constant);
}

/* (x + c) // d + k as (x + c + k*d) // d, or NULL if the sum is not of that form. */
static const dx_expr *absorb_constant(speller *s, const dx_expr *sum)
{
    dx_ctx *ctx = s->ctx;
    const dx_expr *floor = sum->operands[0], *k = sum->operands[1];
    if (sum->count != 2 || floor->kind != DX_FLOORDIV || k->kind != DX_INTEGER ||
        floor->operands[1]->kind != DX_INTEGER)
        return NULL;
    const dx_expr *dividend = dxi_add(ctx, floor->operands[0], dxi_mul(ctx, k, floor->operands[1]));
    return dxi_node2(ctx, DX_FLOORDIV, spell(s, dividend), floor->operands[1]);
}

static const dx_expr *as_product(speller *s, const dx_expr *sum)
{
    dxi_factors found = dxi_factor(s->ctx, sum);
    if (found.factors.count < 2)
        return NULL;
    for (size_t i = 0; i < found.factors.count; i++)
        found.factors.items[i] = spell(s, found.factors.items[i]);
    return write_product(s->ctx, found.coefficient,
                         (dxi_term){.atoms = found.factors.items, .degree = found.factors.count});
}

static const dx_expr *shorter(const dx_expr *usual, const dx_expr *other)
{
    return other && other->size < usual->size ? other : usual;
}

static const dx_expr *spell_polynomial(speller *s, const dx_expr *whole)
{
    dxi_int constant;
    dxi_poly terms = spelled_terms(s, whole, &constant);
    const dx_expr *sum = dxi_write_sum(s->ctx, terms, constant);
    if (!s->shorten || whole->kind != DX_ADD)
        return sum;
    return shorter(shorter(sum, absorb_constant(s, whole)), as_product(s, whole));
}

static const dx_expr *spell_fraction(speller *s, dxi_fraction fraction)
{
    dx_ctx *ctx = s->ctx;
    const dx_expr *numerator = spell(s, fraction.numerator);
    const dx_expr *denominator = spell(s, fraction.denominator);
    if (numerator->kind != DX_MUL)
        return dxi_ratio(ctx, numerator, denominator);
    dxi_expr_list factors = {(const dx_expr **)numerator->operands, numerator->count, numerator->count};
    DXI_PUSH(&ctx->scratch, factors, dxi_node1(ctx, DX_RECIPROCAL, denominator)); /* Copies, as it is full. */
    return dxi_node(ctx, DX_MUL, factors.items, factors.count);
}

/* Returns the constant, which is positive, as a quotient of integers or of float literals. */
static dxi_fraction write_constant(dx_ctx *ctx, dxi_rational constant)
{
    const dx_expr *one = dxi_constant(ctx, 1), *literal = dxi_float_literal(ctx, constant);
    if (literal)
        return (dxi_fraction){literal, one};
    literal = dxi_float_literal(ctx, (dxi_rational){constant.denominator, constant.numerator});
    if (literal)
        return (dxi_fraction){one, literal};
    const dx_expr *numerator = dxi_integer(ctx, constant.numerator);
    return (dxi_fraction){numerator, dxi_integer(ctx, constant.denominator)};
}

/* Writes the atoms of a term times a positive constant. */
static const dx_expr *write_scaled(dx_ctx *ctx, dxi_term term, dxi_rational constant)
{
    dxi_fraction written = write_constant(ctx, constant);
    dxi_expr_list factors = {0};
    if (!dxi_is_integer(written.numerator, 1))
        dxi_push(ctx, &factors, written.numerator);
    for (size_t i = 0; i < term.degree; i++)
        dxi_push(ctx, &factors, term.atoms[i]);
    if (!dxi_is_integer(written.denominator, 1))
        dxi_push(ctx, &factors, dxi_node1(ctx, DX_RECIPROCAL, written.denominator));
    return factors.count ? dxi_node(ctx, DX_MUL, factors.items, factors.count) : written.numerator;
}

/* Divides each term of the numerator by a positive constant on its own. */
static const dx_expr *spell_term_by_term(speller *s, const dx_expr *numerator, dxi_int divisor)
{
    dx_ctx *ctx = s->ctx;
    dxi_poly terms = {0};
    push_spelled_terms(s, &terms, numerator, NULL);
    dxi_expr_list written = {0};
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (size_t i = 0; i < terms.count; i++) {
            dxi_int coefficient = terms.items[i].coefficient, common = dxi_int_gcd(ctx, coefficient, divisor);
            if (dxi_int_sign(coefficient) != sign)
                continue;
            dxi_rational constant = {dxi_int_floordiv(ctx, dxi_int_abs(ctx, coefficient), common),
                                     dxi_int_floordiv(ctx, divisor, common)};
            const dx_expr *term = write_scaled(ctx, terms.items[i], constant);
            dxi_push(ctx, &written, sign > 0 ? term : dxi_node1(ctx, DX_NEGATIVE, term));
        }
    }
    return dxi_node(ctx, DX_ADD, written.items, written.count);
}

/* What is rounded is written as a model computes it, with each constant in its own term:
 * `n + float32(1/10)`, and not one fraction over 2**27. */
static const dx_expr *spell_rounded_operand(speller *s, const dx_expr *number)
{
    dx_ctx *ctx = s->ctx;
    if (!dxi_has_denominator(number))
        return spell(s, number);
    dxi_fraction parts = dxi_fraction_parts(ctx, number);
    dxi_int content;
    const dx_expr *divisor = dxi_primitive_part(ctx, parts.denominator, &content);
    const dx_expr *dividend = spell_term_by_term(s, parts.numerator, content);
    if (dxi_is_integer(divisor, 1))
        return dividend;
    return dxi_int_is(content, 1) ? spell_fraction(s, parts) : dxi_ratio(ctx, dividend, spell(s, divisor));
}

static const dx_expr *spell_comparison(speller *s, const dx_expr *comparison)
{
    dx_ctx *ctx = s->ctx;
    dx_kind kind = comparison->kind;
    dxi_int constant, zero = dxi_small(0);
    dxi_poly terms = spelled_terms(s, comparison->operands[0], &constant);
    dxi_expr_list left = write_magnitudes(ctx, terms, 1), right = write_magnitudes(ctx, terms, -1);
    if (left.count == 0)
        return dxi_node2(ctx, kind == DX_GE ? DX_LE : kind, write_list(ctx, right, zero),
                         dxi_integer(ctx, constant));
    if (right.count > 0 && kind == DX_GE && dxi_int_is(constant, -1))
        return dxi_node2(ctx, DX_GT, write_list(ctx, left, zero), write_list(ctx, right, zero));
    if (right.count > 0 && dxi_int_sign(constant) > 0)
        return dxi_node2(ctx, kind, write_list(ctx, left, constant), write_list(ctx, right, zero));
    return dxi_node2(ctx, kind, write_list(ctx, left, zero),
                     write_list(ctx, right, dxi_int_neg(ctx, constant)));
}

static const dx_expr *spell_node(speller *s, const dx_expr *normal)
{
    if (dxi_is_rounding(normal->kind))
        return dxi_node1(s->ctx, normal->kind, spell_rounded_operand(s, normal->operands[0]));
    if (dxi_has_denominator(normal))
        return dxi_is_real(normal) ? spell_rounded_operand(s, normal)
                                   : spell_fraction(s, dxi_fraction_parts(s->ctx, normal));
    if (normal->kind == DX_ADD || normal->kind == DX_MUL)
        return spell_polynomial(s, normal);
    if (dxi_is_comparison(normal->kind))
        return spell_comparison(s, normal);
    const dx_expr **operands = DXI_SCRATCH(s->ctx, const dx_expr *, normal->count);
    for (size_t i = 0; i < normal->count; i++)
        operands[i] = spell(s, normal->operands[i]);
    return dxi_node(s->ctx, normal->kind, operands, normal->count);
}

static const dx_expr *spell(speller *s, const dx_expr *normal)
{
    if (normal->count == 0)
        return normal;
    const dx_expr *spelling = s->shorten ? dxi_map_get(&s->shortened, normal) : normal->memo.spelling;
    if (spelling)
        return spelling;
    spelling = spell_node(s, normal);
    if (s->shorten)
        dxi_map_put(&s->shortened, normal, spelling);
    else
        dxi_memo_of(normal)->spelling = spelling;
    return spelling;
}

static const dx_expr *visit_respelled(void *ctx, const dx_expr *normal)
{
    return dxi_normal(ctx, spell(&(speller){.ctx = ctx}, normal));
}

/* Rewrites that stop at a budget can leave a form that reads back as another. Going on to a fixed point
 * makes simplifying idempotent. */
const dx_expr *dxi_spell(dx_ctx *ctx, const dx_expr *normal)
{
    return spell(&(speller){.ctx = ctx},
                 dxi_fixed_point(ctx, normal, visit_respelled, ctx, MOST_RESPELLINGS));
}

const dx_expr *dxi_spell_short(dx_ctx *ctx, const dx_expr *normal)
{
    return spell(&(speller){ctx, true, {.arena = &ctx->scratch}}, normal);
}
