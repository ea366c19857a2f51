/* Roundings that the facts show to change nothing. */
#include "simplify/questions/reduce.h"
#include "simplify/rounding.h"

enum { LARGEST_ATOM_TO_GUESS = 64 };

static const dx_expr *visit_unrounded(void *ctx, const dx_expr *number)
{
    if (!(number->flags & DXI_RATIONAL) || !(number->flags & DXI_ROUNDED))
        return dxi_normal(ctx, number);
    return dxi_is_float_kind(number->kind) ? visit_unrounded(ctx, number->operands[0])
                                           : dxi_rebuild(ctx, number, visit_unrounded, ctx);
}

/* Over a bounded range, the errors may be too small to move a floor or ceiling. */
static const dx_expr *without_floats(dx_facts *facts, const dx_expr *atom)
{
    dx_ctx *ctx = facts->ctx;
    if (atom->size > LARGEST_ATOM_TO_GUESS || atom->flags & DXI_PARTIAL ||
        dxi_interval(facts, atom).max == INT64_MAX)
        return atom;
    const dx_expr *guess = dxi_apply1(ctx, atom->kind, visit_unrounded(ctx, atom->operands[0]));
    return guess->size < atom->size && dxi_never(facts, dxi_compare(ctx, DX_NE, atom, guess)) ? guess : atom;
}

const dx_expr *dxi_resolve_rounding(dx_facts *facts, const dx_expr *atom)
{
    const dx_expr *exact = dxi_drop_exact_rounding(dxi_bounder_of(facts), atom);
    return exact == atom && (atom->kind == DX_FLOOR || atom->kind == DX_CEIL) ? without_floats(facts, atom)
                                                                              : exact;
}

/* Drops one operand of a max or min that another is shown to dominate. */
static const dx_expr *resolve_extremum(dx_facts *facts, const dx_expr *atom)
{
    if (atom->count != 2)
        return atom;
    dxi_real_range a = dxi_bound_number(dxi_bounder_of(facts), atom->operands[0]);
    dxi_real_range b = dxi_bound_number(dxi_bounder_of(facts), atom->operands[1]);
    if (a.max > b.min && b.max > a.min)
        return atom;
    return atom->operands[(a.max <= b.min) == (atom->kind == DX_MAX)];
}

const dx_expr *dxi_reduce_real(dx_facts *facts, const dx_expr *real)
{
    dx_ctx *ctx = facts->ctx;
    if (dxi_has_denominator(real)) {
        dxi_fraction parts = dxi_fraction_parts(ctx, real);
        const dx_expr *numerator = dxi_reduce(facts, parts.numerator);
        return dxi_apply2(ctx, DX_MUL, numerator,
                          dxi_apply1(ctx, DX_RECIPROCAL, dxi_reduce(facts, parts.denominator)));
    }
    const dx_expr *rebuilt = dxi_rebuild(ctx, real, dxi_visit_shortened, facts);
    if (rebuilt != real)
        return rebuilt;
    return real->kind == DX_MAX || real->kind == DX_MIN
               ? resolve_extremum(facts, real)
               : dxi_drop_exact_rounding(dxi_bounder_of(facts), real);
}
