#include "simplify/prover/form.h"

#include <stdlib.h>

enum { MOST_CELLS = 160 };

dxi_form dxi_form_term(dxi_arena *arena, int64_t coefficient, int64_t monomial)
{
    if (coefficient == 0 || coefficient == INT64_MIN)
        return (dxi_form){.lost = coefficient != 0};
    dxi_cell *cell = DXI_NEW(arena, dxi_cell, 1);
    *cell = (dxi_cell){monomial, coefficient};
    return (dxi_form){cell, 1};
}

dxi_form dxi_form_add(dxi_arena *arena, dxi_form a, dxi_cell factor, dxi_form b)
{
    if (a.lost || b.lost || a.count + b.count > MOST_CELLS)
        return DXI_LOST_FORM;
    dxi_cell *cells = DXI_NEW(arena, dxi_cell, a.count + b.count);
    uint32_t count = 0, next = 0;
    for (uint32_t i = 0; i < b.count; i++) {
        dxi_cell cell;
        if (__builtin_mul_overflow(b.cells[i].monomial, factor.monomial, &cell.monomial) ||
            __builtin_mul_overflow(b.cells[i].coefficient, factor.coefficient, &cell.coefficient))
            return DXI_LOST_FORM;
        while (next < a.count && a.cells[next].monomial < cell.monomial)
            cells[count++] = a.cells[next++];
        bool is_like = next < a.count && a.cells[next].monomial == cell.monomial;
        if (is_like &&
            __builtin_add_overflow(cell.coefficient, a.cells[next++].coefficient, &cell.coefficient))
            return DXI_LOST_FORM;
        if (cell.coefficient == INT64_MIN)
            return DXI_LOST_FORM;
        if (cell.coefficient != 0)
            cells[count++] = cell;
    }
    while (next < a.count)
        cells[count++] = a.cells[next++];
    return (dxi_form){cells, count};
}

dxi_form dxi_form_mul(dxi_arena *arena, dxi_form a, dxi_form b)
{
    dxi_form product = {.lost = a.lost || b.lost};
    for (uint32_t i = 0; i < a.count; i++)
        product = dxi_form_add(arena, product, a.cells[i], b);
    return product;
}

dxi_form dxi_form_affine(dxi_arena *arena, int64_t sign, dxi_form a, int64_t offset)
{
    dxi_cell cell = {DXI_CONSTANT_MONOMIAL, offset};
    dxi_form constant = {&cell, offset != 0, offset == INT64_MIN};
    return dxi_form_add(arena, constant, (dxi_cell){DXI_CONSTANT_MONOMIAL, sign}, a);
}

dxi_form dxi_form_divide(dxi_arena *arena, dxi_form a, int64_t divisor)
{
    dxi_cell *cells = DXI_NEW(arena, dxi_cell, a.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        dxi_cell cell = a.cells[i];
        if (cell.monomial != DXI_CONSTANT_MONOMIAL && cell.coefficient % divisor != 0)
            return DXI_LOST_FORM;
        cell.coefficient = dxi_floordiv64(cell.coefficient, divisor);
        if (cell.coefficient != 0)
            cells[count++] = cell;
    }
    return (dxi_form){cells, count, a.lost};
}

dxi_form dxi_form_tighten(dxi_arena *arena, dxi_form a)
{
    int64_t divisor = 0;
    for (uint32_t i = 0; i < a.count && divisor != 1; i++)
        if (a.cells[i].monomial != DXI_CONSTANT_MONOMIAL)
            divisor = dxi_gcd64(divisor, a.cells[i].coefficient);
    return divisor > 1 ? dxi_form_divide(arena, a, divisor) : a;
}

dxi_form dxi_form_cofactor(dxi_arena *arena, dxi_form a, int64_t variable)
{
    dxi_cell *cells = DXI_NEW(arena, dxi_cell, a.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < a.count; i++)
        if (a.cells[i].monomial % variable == 0)
            cells[count++] = (dxi_cell){a.cells[i].monomial / variable, a.cells[i].coefficient};
    return (dxi_form){cells, count, a.lost};
}

dxi_form dxi_form_resolvent(dxi_arena *arena, dxi_form a, dxi_form b)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (uint32_t j = 0; j < b.count; j++) {
            dxi_cell x = a.cells[i], y = b.cells[j];
            if (x.monomial != y.monomial || x.monomial == DXI_CONSTANT_MONOMIAL ||
                (x.coefficient > 0) == (y.coefficient > 0))
                continue;
            dxi_form scaled = dxi_form_affine(arena, llabs(y.coefficient), a, 0);
            return dxi_form_add(arena, scaled, (dxi_cell){DXI_CONSTANT_MONOMIAL, llabs(x.coefficient)}, b);
        }
    return DXI_LOST_FORM;
}
