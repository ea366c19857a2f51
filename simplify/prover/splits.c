#include "simplify/prover/splits.h"

static bool differ(double a, double b)
{
    double tolerance = (a + b) * 1e-14 - DXI_VIOLATED;
    return a - b > tolerance || b - a > tolerance;
}

static bool breaks_sign_rule(const dxi_relaxation *relaxation, const dxi_unknown *x, dxi_form cofactor)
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
        if ((form.cells[i].coefficient > 0) != (form.cells[0].coefficient > 0))
            return true;
    return false;
}

static bool is_linear(const dxi_relaxation *relaxation, dxi_form form)
{
    for (uint32_t i = 0; i < form.count; i++)
        if (dxi_degree_of(relaxation, form.cells[i].monomial) > 1)
            return false;
    return true;
}

dxi_form dxi_split_on_cofactor(dxi_relaxation *relaxation)
{
    for (size_t i = 0; i < relaxation->premises.count; i++) {
        dxi_form form = relaxation->premises.items[i].form;
        if (is_linear(relaxation, form))
            continue;
        dxi_spend(&relaxation->steps, relaxation->variable_count * (1 + form.count / 4));
        for (size_t j = 0; j < relaxation->variable_count; j++) {
            const dxi_unknown *x = &relaxation->unknowns[j];
            dxi_form cofactor = dxi_form_cofactor(relaxation->tableau.arena, form, x->monomial);
            if (!has_both_signs(cofactor))
                continue;
            cofactor = dxi_form_tighten(relaxation->tableau.arena, cofactor);
            if (breaks_sign_rule(relaxation, x, cofactor))
                return cofactor;
        }
    }
    return DXI_LOST_FORM;
}

dxi_form dxi_split_on_value(dxi_relaxation *relaxation, size_t unknown)
{
    dxi_arena *arena = relaxation->tableau.arena;
    dxi_form variable = dxi_form_term(arena, 1, relaxation->unknowns[unknown].monomial);
    return dxi_form_affine(arena, 1, variable, -dxi_tableau_floor(&relaxation->tableau, unknown));
}

static bool is_fixed(const dxi_relaxation *relaxation, const dxi_unknown *x)
{
    bool has_min = x->value == 0, has_max = false;
    for (size_t i = 0; i < relaxation->premises.count; i++) {
        dxi_form form = relaxation->premises.items[i].form;
        if (form.count == 0 || form.cells[form.count - 1].monomial != x->monomial)
            continue;
        bool is_bound =
            form.count == 1 || (form.count == 2 && form.cells[0].monomial == DXI_CONSTANT_MONOMIAL);
        if (is_bound && dxi_value_of(relaxation, form) == 0)
            *(form.cells[form.count - 1].coefficient > 0 ? &has_min : &has_max) = true;
    }
    return has_min && has_max;
}

static bool is_wrong(const dxi_relaxation *relaxation, const dxi_unknown *product)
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
        if (!is_wrong(relaxation, product))
            continue;
        for (size_t j = 0; j < relaxation->variable_count; j++) {
            const dxi_unknown *x = &relaxation->unknowns[j];
            bool is_smaller = best == SIZE_MAX || x->value < relaxation->unknowns[best].value;
            if (product->monomial % x->monomial == 0 && is_smaller && !is_fixed(relaxation, x))
                best = j;
        }
    }
    return best == SIZE_MAX ? DXI_LOST_FORM : dxi_split_on_value(relaxation, best);
}
