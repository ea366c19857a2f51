/* Branching rules. A fractional variable is branched on as in branch and bound (Dakin, A Tree-Search
 * Algorithm for Mixed Integer Programming Problems, 1965), with its floor as a third case. A product is
 * linearized by cases on the value of a factor (Borralleras et al., SAT Modulo Linear Arithmetic for Solving
 * Polynomial Constraints, 2012). */
#include "simplify/prover/splits.h"

#include <math.h>

static bool differ(double a, double b)
{
    double tolerance = (fabs(a) + fabs(b)) * DXI_ROUNDING_ERROR - DXI_VIOLATED;
    return fabs(a - b) > tolerance;
}

static bool violates_sign_rule(const dxi_relaxation *relaxation, const dxi_unknown *x, dxi_form cofactor)
{
    dxi_estimate alone = dxi_estimate_product(relaxation, cofactor, DXI_CONSTANT_MONOMIAL);
    double product = dxi_estimate_product(relaxation, cofactor, x->monomial).value;
    if (alone.value > 0.5)
        return product - x->value < DXI_VIOLATED;
    if (alone.value < -0.5)
        return -product - x->value < DXI_VIOLATED;
    return differ(product, 0);
}

static bool has_both_signs(dxi_form form)
{
    for (uint32_t i = 1; i < form.count; i++)
        if ((form.terms[i].coefficient > 0) != (form.terms[0].coefficient > 0))
            return true;
    return false;
}

static dxi_form violating_cofactor(dxi_relaxation *relaxation, dxi_form form)
{
    dxi_spend(&relaxation->steps, 1 + form.count / 4);
    for (size_t i = 0; i < relaxation->variable_count; i++) {
        const dxi_unknown *x = &relaxation->unknowns[i];
        if (!x->is_factor)
            continue;
        dxi_spend(&relaxation->steps, 1 + form.count / 4);
        dxi_form cofactor = dxi_form_cofactor(relaxation->tableau.arena, form, x->monomial);
        if (!has_both_signs(cofactor))
            continue;
        cofactor = dxi_form_tighten(relaxation->tableau.arena, cofactor);
        if (violates_sign_rule(relaxation, x, cofactor))
            return cofactor;
    }
    return DXI_INVALID_FORM;
}

/* Returns a - b, for products x*a and x*b that the solution has in another order than a and b. */
static dxi_form violating_difference(dxi_relaxation *relaxation)
{
    dxi_arena *arena = relaxation->tableau.arena;
    const dxi_unknown *first = relaxation->unknowns + relaxation->variable_count;
    const dxi_unknown *end = relaxation->unknowns + relaxation->unknown_count;
    for (const dxi_unknown *one = first; one < end && relaxation->steps > 0; one++) {
        dxi_spend(&relaxation->steps, (size_t)(one - first));
        for (const dxi_unknown *other = first; other < one && one->degree == 2; other++) {
            const dxi_unknown *x = dxi_unknown_of(relaxation, dxi_gcd64(one->monomial, other->monomial));
            if (other->degree != 2 || !x)
                continue;
            dxi_form a = dxi_form_term(arena, 1, one->monomial / x->monomial);
            dxi_form b = dxi_form_term(arena, 1, other->monomial / x->monomial);
            dxi_form difference = dxi_form_add(arena, a, (dxi_summand){DXI_CONSTANT_MONOMIAL, -1}, b);
            if (violates_sign_rule(relaxation, x, difference))
                return difference;
        }
    }
    return DXI_INVALID_FORM;
}

dxi_form dxi_split_on_cofactor(dxi_relaxation *relaxation)
{
    dxi_arena *arena = relaxation->tableau.arena;
    dxi_form *nonlinear = DXI_NEW(arena, dxi_form, relaxation->premises.count), found = DXI_INVALID_FORM;
    size_t count = 0;
    for (size_t i = 0; i < relaxation->premises.count && found.invalid; i++) {
        nonlinear[count] = relaxation->premises.items[i].form;
        if (dxi_degree_of_form(relaxation, nonlinear[count]) > 1)
            found = violating_cofactor(relaxation, nonlinear[count++]);
    }
    for (size_t i = 0; i < count && found.invalid && relaxation->steps > 0; i++)
        for (size_t j = i + 1; j < count && found.invalid; j++)
            found = violating_cofactor(relaxation, dxi_form_eliminate(arena, nonlinear[i], nonlinear[j]));
    return found.invalid ? violating_difference(relaxation) : found;
}

/* Returns the form less its present value, rounded down. */
static dxi_form minus_present_value(const dxi_relaxation *relaxation, dxi_form form)
{
    double value = dxi_value_of(relaxation, form) - DXI_VIOLATED;
    if (value < 0 || value > (double)(INT64_MAX / 2))
        return DXI_INVALID_FORM;
    return dxi_form_affine(relaxation->tableau.arena, 1, form, -(int64_t)value);
}

/* Says whether a split has already fixed the form at 0, or it is of no use for a split. */
static bool is_fixed(const dxi_relaxation *relaxation, dxi_form form)
{
    dxi_form negated = dxi_form_affine(relaxation->tableau.arena, -1, form, 0);
    return negated.count == 0 || (dxi_is_premise(relaxation, negated) && dxi_is_premise(relaxation, form));
}

dxi_form dxi_split_on_remainder(dxi_relaxation *relaxation, const dxi_encoding *encoding,
                                int64_t largest_divisor)
{
    dxi_form best = DXI_INVALID_FORM;
    for (size_t i = 0; i < encoding->remainders.count; i++) {
        dxi_remainder remainder = encoding->remainders.items[i];
        dxi_form fraction = minus_present_value(relaxation, remainder.quotient);
        if (remainder.divisor > largest_divisor ||
            (!fraction.invalid && !differ(dxi_value_of(relaxation, fraction), 0)))
            continue;
        dxi_form form = minus_present_value(relaxation, remainder.form);
        if (!is_fixed(relaxation, form)) {
            best = form;
            largest_divisor = remainder.divisor - 1;
        }
    }
    return best;
}

dxi_form dxi_split_on_value(dxi_relaxation *relaxation, size_t unknown)
{
    dxi_arena *arena = relaxation->tableau.arena;
    dxi_form variable = dxi_form_term(arena, 1, relaxation->unknowns[unknown].monomial);
    return dxi_form_affine(arena, 1, variable, -dxi_tableau_floor(&relaxation->tableau, unknown));
}

static bool differs_from_its_factors(const dxi_relaxation *relaxation, const dxi_unknown *product)
{
    double value = 1;
    int64_t rest = product->monomial;
    for (const dxi_unknown *x = relaxation->unknowns; rest != DXI_CONSTANT_MONOMIAL; x++)
        for (; rest % x->monomial == 0; rest /= x->monomial)
            value *= x->value;
    return differ(value, product->value);
}

dxi_form dxi_split_on_factor(dxi_relaxation *relaxation)
{
    size_t best = SIZE_MAX;
    for (size_t i = relaxation->variable_count; i < relaxation->unknown_count && best == SIZE_MAX; i++) {
        const dxi_unknown *product = &relaxation->unknowns[i];
        dxi_spend(&relaxation->steps, 1 + relaxation->variable_count / 4);
        if (!differs_from_its_factors(relaxation, product))
            continue;
        for (size_t j = 0; j < relaxation->variable_count; j++) {
            const dxi_unknown *x = &relaxation->unknowns[j];
            bool is_smaller = best == SIZE_MAX || x->value <= relaxation->unknowns[best].value;
            if (product->monomial % x->monomial == 0 && is_smaller &&
                !is_fixed(relaxation, dxi_split_on_value(relaxation, j)))
                best = j;
        }
    }
    return best == SIZE_MAX ? DXI_INVALID_FORM : dxi_split_on_value(relaxation, best);
}
