/* The normal form: how simplify/ holds a formula. Only under a guard.
 *
 *   number     = whole | Mul(whole, Reciprocal(whole)) | real    all but the first have the flag DXI_RATIONAL
 *   whole      = term | Add(term, term, ...)                 distinct monomials, highest first
 *   term       = integer | atom | Mul([integer,] atom, ...)  atoms sorted, a power as repeats
 *   atom       = symbol | FloorDiv(whole, whole) | Max, Min or Broadcast(whole, whole, ...)
 *              | Select(condition, whole, whole)
 *              | Float32, Float64 or Isqrt(whole) | Floor or Ceil(real)
 *              | Add(...)                                    only in a product too large to expand
 *   condition  = True | False | Eq, Ne or Ge(whole, 0) | And or Or(condition, condition, ...)
 *   real       = a whole or a fraction of two, as above, but with a real atom among its atoms
 *   real atom  = Float32 or Float64(number) | Max or Min(number, ...) | Select(condition, number, number)
 *                                                            each with an operand that need not be whole
 *
 * Reals take only ring operations and division from the code for whole numbers; rounding.h has the rest.
 * a % b is a - b*(a // b). Users see dxi_spell() of it, which is one to one and reads better.
 * A digit form is a normal form in which Mod(whole, whole) is an atom too, and so keeps its range.
 * Arithmetic, intervals and samples accept one. The solver and dxi_spell() need its dxi_normal(). The
 * functions here take and give normal forms, and assume only that sizes are >= 0. One that finds its result
 * defined nowhere raises DX_ERR_DOMAIN. */
#ifndef DXI_NORMAL_H
#define DXI_NORMAL_H

#include "dimexpr/node.h"
#include "simplify/queries.h"

/* Takes any expression. */
const dx_expr *dxi_normal(dx_ctx *ctx, const dx_expr *expr);

/* Returns the canonical form that users see. */
const dx_expr *dxi_spell(dx_ctx *ctx, const dx_expr *normal);

/* As dxi_spell(), in forms that are shorter but not canonical: `batch*(past + seq)`, `(n - 1) // 2`. */
const dx_expr *dxi_spell_short(dx_ctx *ctx, const dx_expr *normal);

/* Returns the normal form of a node of any kind over normal operands, fractions included. */
const dx_expr *dxi_apply(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);

static inline const dx_expr *dxi_apply1(dx_ctx *ctx, dx_kind kind, const dx_expr *a)
{
    return dxi_apply(ctx, kind, &a, 1);
}

static inline const dx_expr *dxi_apply2(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b)
{
    return dxi_apply(ctx, kind, (const dx_expr *[]){a, b}, 2);
}

typedef const dx_expr *dxi_visitor(void *state, const dx_expr *expr);

/* dxi_normal() as a visitor, whose state is the context. */
const dx_expr *dxi_visit_normal(void *ctx, const dx_expr *expr);

/* Returns what `visit` does, or NULL if it finds that `expr` is defined nowhere. */
const dx_expr *dxi_visit_if_defined(dx_ctx *ctx, const dx_expr *expr, dxi_visitor *visit, void *state);

/* Applies `visit` until a form comes round again, and returns the least of that cycle, which the same call
 * then gives back unchanged. After `most_rounds` it returns the last form. */
const dx_expr *dxi_fixed_point(dx_ctx *ctx, const dx_expr *normal, dxi_visitor *visit, void *state,
                               size_t most_rounds);

/* Applies the kind of `expr` to what `visit` makes of its operands. It visits only those that would
 * be evaluated, and drops a branch that is defined nowhere. Memoising is the visitor's job. */
const dx_expr *dxi_rebuild(dx_ctx *ctx, const dx_expr *expr, dxi_visitor *visit, void *state);

/* Returns the normal form of the condition under which any formula is defined, or a weaker one. */
const dx_expr *dxi_domain(dx_ctx *ctx, const dx_expr *expr);

/* As dx_substitute(). */
const dx_expr *dxi_substitute(dx_ctx *ctx, const dx_expr *expr, const dx_expr *const *from,
                              const dx_expr *const *to, size_t count);

/* Returns the parts of a normal number. The denominator is 1 if it is written with none. */
dxi_fraction dxi_fraction_parts(dx_ctx *ctx, const dx_expr *number);

static inline bool dxi_has_denominator(const dx_expr *number)
{
    return number->kind == DX_MUL && number->operands[number->count - 1]->kind == DX_RECIPROCAL;
}

/* Returns whether a normal form is a `real` of the grammar above. */
static inline bool dxi_is_real(const dx_expr *normal)
{
    if (!dxi_has_denominator(normal))
        return normal->flags & DXI_RATIONAL;
    return (normal->operands[0]->flags | normal->operands[1]->operands[0]->flags) & DXI_RATIONAL;
}

/* Returns the normal form of the quotient of two polynomials. */
const dx_expr *dxi_quotient(dx_ctx *ctx, const dx_expr *numerator, const dx_expr *denominator);

/* As dxi_apply(), when an operand is a fraction or the kind is DX_RECIPROCAL. Reals may be added, multiplied,
 * negated and inverted. */
const dx_expr *dxi_apply_to_fractions(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands,
                                      size_t count);

/* Arithmetic on whole numbers. */
const dx_expr *dxi_sum(dx_ctx *ctx, const dx_expr *const *terms, size_t count);
const dx_expr *dxi_product(dx_ctx *ctx, const dx_expr *const *factors, size_t count);
const dx_expr *dxi_add(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
const dx_expr *dxi_sub(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
const dx_expr *dxi_mul(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
const dx_expr *dxi_scale(dx_ctx *ctx, const dx_expr *a, dxi_int factor);
const dx_expr *dxi_offset(dx_ctx *ctx, const dx_expr *a, dxi_int amount);
const dx_expr *dxi_neg(dx_ctx *ctx, const dx_expr *a);
const dx_expr *dxi_floordiv(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
const dx_expr *dxi_mod(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/* For b > 0, -(a // b) is (b - 1 - a) // b. Returns that dividend. */
const dx_expr *dxi_mirrored_dividend(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);
/* Shortens a sum by x // 2 + (x + 1) // 2 == x, which padding split over two sides needs. */
const dx_expr *dxi_join_halves(dx_ctx *ctx, const dx_expr *whole);
/* `kind` is DX_MAX or DX_MIN. */
const dx_expr *dxi_extremum(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);
const dx_expr *dxi_broadcast(dx_ctx *ctx, const dx_expr *const *operands, size_t count);
const dx_expr *dxi_select(dx_ctx *ctx, const dx_expr *condition, const dx_expr *a, const dx_expr *b);

/* A broadcast of more operands is too costly to take apart, except in a proof that the user asked for. */
enum { DXI_WIDEST_BROADCAST = 4 };

static inline bool dxi_is_wide_broadcast(const dx_expr *expr)
{
    return expr->kind == DX_BROADCAST && expr->count > DXI_WIDEST_BROADCAST;
}

/* Conditions on whole numbers. `kind` is any comparison, or DX_AND or DX_OR. */
const dx_expr *dxi_compare(dx_ctx *ctx, dx_kind kind, const dx_expr *a, const dx_expr *b);
const dx_expr *dxi_junction(dx_ctx *ctx, dx_kind kind, const dx_expr *const *operands, size_t count);
const dx_expr *dxi_not(dx_ctx *ctx, const dx_expr *condition);

#endif
