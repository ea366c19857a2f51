/* Sparse polynomial arithmetic, with two steps on integer inequalities: GCD tightening and Fourier-Motzkin
 * elimination (both as in Pugh, The Omega Test, 1991). */
#include "simplify/prover/form.h"

#include <stdlib.h>

enum { MOST_TERMS = 160 };

dxi_form dxi_form_term(dxi_arena *arena, int64_t coefficient, int64_t monomial)
{
    if (coefficient == 0 || coefficient == INT64_MIN)
        return (dxi_form){.invalid = coefficient != 0};
    dxi_summand *term = DXI_NEW(arena, dxi_summand, 1);
    *term = (dxi_summand){monomial, coefficient};
    return (dxi_form){term, 1};
}

dxi_form dxi_form_add(dxi_arena *arena, dxi_form a, dxi_summand factor, dxi_form b)
{
    if (a.invalid || b.invalid || a.count + b.count > MOST_TERMS)
        return DXI_INVALID_FORM;
    dxi_summand *terms = DXI_NEW(arena, dxi_summand, a.count + b.count);
    uint32_t count = 0, next = 0;
    for (uint32_t i = 0; i < b.count; i++) {
        dxi_summand term;
        if (__builtin_mul_overflow(b.terms[i].monomial, factor.monomial, &term.monomial) ||
            __builtin_mul_overflow(b.terms[i].coefficient, factor.coefficient, &term.coefficient))
            return DXI_INVALID_FORM;
        while (next < a.count && a.terms[next].monomial < term.monomial)
            terms[count++] = a.terms[next++];
        bool is_like = next < a.count && a.terms[next].monomial == term.monomial;
        if (is_like &&
            __builtin_add_overflow(term.coefficient, a.terms[next++].coefficient, &term.coefficient))
            return DXI_INVALID_FORM;
        if (term.coefficient == INT64_MIN)
            return DXI_INVALID_FORM;
        if (term.coefficient != 0)
            terms[count++] = term;
    }
    while (next < a.count)
        terms[count++] = a.terms[next++];
    return (dxi_form){terms, count};
}

dxi_form dxi_form_mul(dxi_arena *arena, dxi_form a, dxi_form b)
{
    dxi_form product = {.invalid = a.invalid || b.invalid};
    for (uint32_t i = 0; i < a.count; i++)
        product = dxi_form_add(arena, product, a.terms[i], b);
    return product;
}

dxi_form dxi_form_affine(dxi_arena *arena, int64_t sign, dxi_form a, int64_t offset)
{
    dxi_summand term = {DXI_CONSTANT_MONOMIAL, offset};
    dxi_form constant = {&term, offset != 0, offset == INT64_MIN};
    return dxi_form_add(arena, constant, (dxi_summand){DXI_CONSTANT_MONOMIAL, sign}, a);
}

dxi_form dxi_form_divide(dxi_arena *arena, dxi_form a, int64_t divisor)
{
    dxi_summand *terms = DXI_NEW(arena, dxi_summand, a.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        dxi_summand term = a.terms[i];
        if (term.monomial != DXI_CONSTANT_MONOMIAL && term.coefficient % divisor != 0)
            return DXI_INVALID_FORM;
        term.coefficient = dxi_floordiv64(term.coefficient, divisor);
        if (term.coefficient != 0)
            terms[count++] = term;
    }
    return (dxi_form){terms, count, a.invalid};
}

dxi_form dxi_form_tighten(dxi_arena *arena, dxi_form a)
{
    int64_t divisor = 0;
    for (uint32_t i = 0; i < a.count && divisor != 1; i++)
        if (a.terms[i].monomial != DXI_CONSTANT_MONOMIAL)
            divisor = dxi_gcd64(divisor, a.terms[i].coefficient);
    return divisor > 1 ? dxi_form_divide(arena, a, divisor) : a;
}

dxi_form dxi_form_cofactor(dxi_arena *arena, dxi_form a, int64_t variable)
{
    dxi_summand *terms = DXI_NEW(arena, dxi_summand, a.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < a.count; i++)
        if (a.terms[i].monomial % variable == 0)
            terms[count++] = (dxi_summand){a.terms[i].monomial / variable, a.terms[i].coefficient};
    return (dxi_form){terms, count, a.invalid};
}

dxi_form dxi_form_eliminate(dxi_arena *arena, dxi_form a, dxi_form b)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (uint32_t j = 0; j < b.count; j++) {
            dxi_summand x = a.terms[i], y = b.terms[j];
            if (x.monomial != y.monomial || x.monomial == DXI_CONSTANT_MONOMIAL ||
                (x.coefficient > 0) == (y.coefficient > 0))
                continue;
            dxi_form scaled = dxi_form_affine(arena, llabs(y.coefficient), a, 0);
            return dxi_form_add(arena, scaled, (dxi_summand){DXI_CONSTANT_MONOMIAL, llabs(x.coefficient)}, b);
        }
    return DXI_INVALID_FORM;
}
