#include "formats/torch/python_numbers.h"

#include <dimexpr/type.h>

#include <math.h>

typedef dxi_python_number number;

static const number lost = {0};

number dxi_python_float(dx_ctx *ctx, double value)
{
    enum { DIGITS_TO_SPARE = 12 };
    int exponent = 0;
    const double digits = ldexp(frexp(value, &exponent), DIGITS_TO_SPARE);
    return (number){dx_exact_float(ctx, value), digits == floor(digits) ? DXI_SHORT_FLOAT : DXI_PYTHON_FLOAT};
}

static bool is_integer(number x)
{
    return x.kind == DXI_PYTHON_INTEGER;
}

/* Returns it with its very value as its formula. */
static number settled(dx_ctx *ctx, number x)
{
    if (!x.formula || x.kind == DXI_PYTHON_ROOT)
        return lost;
    return x.kind == DXI_PYTHON_QUOTIENT ? (number){dx_float64(ctx, x.formula), DXI_PYTHON_FLOAT} : x;
}

/* For a sum or a product. */
static number combine(dx_ctx *ctx, const dx_expr *(*operation)(dx_ctx *, const dx_expr *, const dx_expr *),
                      number a, number b)
{
    a = settled(ctx, a);
    b = settled(ctx, b);
    if (!a.formula || !b.formula)
        return lost;
    const dx_expr *exact = operation(ctx, a.formula, b.formula);
    const dxi_number_kind wider = a.kind > b.kind ? a.kind : b.kind;
    if (wider <= DXI_SHORT_FLOAT && (is_integer(a) || is_integer(b)))
        return (number){exact, wider};
    return (number){dx_float64(ctx, exact), DXI_PYTHON_FLOAT};
}

number dxi_python_product(dx_ctx *ctx, number a, number b)
{
    return combine(ctx, dx_mul, a, b);
}

static number quotient(dx_ctx *ctx, number a, number b)
{
    a = settled(ctx, a);
    b = settled(ctx, b);
    if (!a.formula || !b.formula)
        return lost;
    const number exact = {dx_div(ctx, a.formula, b.formula), DXI_PYTHON_QUOTIENT};
    return a.kind <= DXI_SHORT_FLOAT && b.kind <= DXI_SHORT_FLOAT ? exact : settled(ctx, exact);
}

number dxi_python_root(number square)
{
    return is_integer(square) ? (number){square.formula, DXI_PYTHON_ROOT} : lost;
}

number dxi_python_whole_part(dx_ctx *ctx, number x, dxi_whole_part which)
{
    if (!x.formula || dx_expr_is_condition(x.formula) ||
        (x.kind == DXI_PYTHON_ROOT && which == DXI_PART_ABOVE))
        return lost;
    if (x.kind == DXI_PYTHON_ROOT)
        return (number){dx_isqrt(ctx, x.formula)};
    const dx_expr *one = dx_integer(ctx, 1);
    const dx_expr *below = dx_floordiv(ctx, x.formula, one), *above = dx_ceildiv(ctx, x.formula, one);
    if (which == DXI_PART_TOWARD_ZERO)
        return (number){dx_select(ctx, dx_ge(ctx, x.formula, dx_integer(ctx, 0)), below, above)};
    return (number){which == DXI_PART_BELOW ? below : above};
}

/* Whole formulas. */

typedef struct evaluator {
    dx_ctx *ctx;
    dxi_number_lookup *look_up;
    const void *state;
    size_t budget;
} evaluator;

static number evaluate(evaluator *e, const dx_expr *parsed);

static number evaluate_chain(evaluator *e, dx_kind kind, dx_exprs operands)
{
    number total = {dx_integer(e->ctx, kind == DX_MUL)};
    for (size_t i = 0; i < operands.count && total.formula; i++) {
        const bool divides = kind == DX_MUL && dx_expr_kind(operands.items[i]) == DX_RECIPROCAL;
        const number next =
            evaluate(e, divides ? dx_expr_operands(operands.items[i]).items[0] : operands.items[i]);
        if (divides)
            total = quotient(e->ctx, total, next);
        else
            total = i == 0 ? next : combine(e->ctx, kind == DX_MUL ? dx_mul : dx_add, total, next);
    }
    return total;
}

/* For the operators that do not round. A list is taken two at a time. */
static number evaluate_exactly(evaluator *e, dx_kind kind, dx_exprs operands)
{
    const bool is_list = kind == DX_MAX || kind == DX_MIN || kind == DX_AND || kind == DX_OR;
    const dx_expr *formulas[3];
    number result = {0};
    size_t count = 0;
    for (size_t i = 0; i < operands.count && count < DX_COUNT(formulas); i++) {
        const number next = settled(e->ctx, evaluate(e, operands.items[i]));
        if (!next.formula || (!is_integer(next) && (kind == DX_FLOORDIV || kind == DX_MOD)))
            return lost;
        result.kind = next.kind > result.kind ? next.kind : result.kind;
        formulas[count++] = next.formula;
        if (is_list && count == 2)
            formulas[--count - 1] = dx_make(e->ctx, kind, formulas, 2);
    }
    result.formula = dx_simplify(e->ctx, is_list ? formulas[0] : dx_make(e->ctx, kind, formulas, count));
    return dx_expr_is_condition(result.formula) ? (number){result.formula} : result;
}

static number evaluate(evaluator *e, const dx_expr *parsed)
{
    const dx_kind kind = dx_expr_kind(parsed);
    const dx_exprs operands = dx_expr_operands(parsed);
    if (e->budget == 0)
        return lost;
    e->budget--;
    if (operands.count == 0)
        return kind == DX_SYMBOL ? e->look_up(e->state, parsed) : (number){parsed};
    if (kind == DX_RECIPROCAL)
        return evaluate_chain(e, DX_MUL, (dx_exprs){&parsed, 1});
    return kind == DX_ADD || kind == DX_MUL ? evaluate_chain(e, kind, operands)
                                            : evaluate_exactly(e, kind, operands);
}

number dxi_python_evaluate(dx_ctx *ctx, const dx_expr *parsed, dxi_number_lookup *look_up, const void *state,
                           size_t budget)
{
    return evaluate(&(evaluator){ctx, look_up, state, budget}, parsed);
}
