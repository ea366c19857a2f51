#include "passes/memory/maximum.h"

static dxi_candidate take_out(dxi_maximum *maximum, size_t index)
{
    const dxi_candidate taken = maximum->items[index];
    maximum->items[index] = maximum->items[--maximum->count];
    return taken;
}

static dxi_candidate take_smallest(dxi_maximum *maximum, const double *monomials)
{
    size_t smallest = 0;
    for (size_t i = 1; i < maximum->count; i++)
        if (dxi_value_at(maximum->items[i].bytes, monomials) <
            dxi_value_at(maximum->items[smallest].bytes, monomials))
            smallest = i;
    return take_out(maximum, smallest);
}

static dxi_candidate merge_smallest(dxi_basis *basis, dxi_maximum *maximum, const double *monomials)
{
    const dxi_candidate smallest = take_smallest(maximum, monomials);
    size_t partner = 0;
    const dxi_polynomial *best = smallest.bytes;
    double least_growth = 0;
    for (size_t i = 0; i < maximum->count; i++) {
        const dxi_polynomial *other = maximum->items[i].bytes;
        const dxi_polynomial *envelope = dxi_combine(basis, smallest.bytes, DXI_ENVELOPE, other);
        const double growth = dxi_value_at(envelope, monomials) - dxi_value_at(other, monomials);
        if (i == 0 || growth < least_growth) {
            partner = i;
            best = envelope;
            least_growth = growth;
        }
    }
    return (dxi_candidate){best, take_out(maximum, partner).step};
}

bool dxi_add_candidate(dxi_basis *basis, dxi_maximum *maximum, dxi_candidate candidate, size_t most,
                       const double *monomials)
{
    if (!dxi_spend(basis, maximum->count * candidate.bytes->count))
        return false;
    for (size_t i = 0; i < maximum->count; i++)
        if (dxi_is_at_most(candidate.bytes, maximum->items[i].bytes))
            return false;
    size_t kept = 0;
    for (size_t i = 0; i < maximum->count; i++)
        if (!dxi_is_at_most(maximum->items[i].bytes, candidate.bytes))
            maximum->items[kept++] = maximum->items[i];
    maximum->count = kept;
    if (!DXI_PUSH(basis->arena, *maximum, candidate) || maximum->count <= most)
        return false;
    dxi_add_candidate(basis, maximum, merge_smallest(basis, maximum, monomials), most, monomials);
    return true;
}

void dxi_drop_means(dxi_basis *basis, dxi_maximum *maximum)
{
    enum { MOST_COMPARED = 48 };
    const size_t count = maximum->count;
    if (count < 3 || count > MOST_COMPARED || !dxi_spend(basis, count * count))
        return;
    const dxi_candidate last = maximum->items[--maximum->count];
    for (size_t i = maximum->count; i--;) {
        size_t other = 0;
        while (other < maximum->count &&
               (other == i ||
                !dxi_is_at_most_a_mean(maximum->items[i].bytes, maximum->items[other].bytes, last.bytes)))
            other++;
        if (other < maximum->count)
            take_out(maximum, i);
    }
    maximum->items[maximum->count++] = last;
}

const dx_expr *dxi_largest_of(dx_ctx *ctx, dx_exprs formulas)
{
    if (formulas.count <= 1)
        return formulas.count ? formulas.items[0] : dx_integer(ctx, 0);
    const dx_expr *largest = dx_make(ctx, DX_MAX, formulas.items, formulas.count);
    return largest && !(largest->flags & DXI_SYMBOLIC) ? dx_simplify(ctx, largest) : largest;
}

const dx_expr *dxi_maximum_formula(dxi_basis *basis, const dxi_maximum *maximum)
{
    const dx_expr **formulas = DXI_NEW(basis->arena, const dx_expr *, maximum->count + 1);
    for (size_t i = 0; formulas && i < maximum->count; i++)
        formulas[i] = dxi_formula_of(basis, maximum->items[i].bytes);
    return formulas ? dxi_largest_of(basis->ctx, (dx_exprs){formulas, maximum->count}) : NULL;
}
