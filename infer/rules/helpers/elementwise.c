#include "infer/rules/helpers/elementwise.h"

#include "dimexpr/expr_internal.h"
#include "infer/rules/helpers/trust.h"

/* Longer tensors of floats made from sizes are data, such as angles and grids, and never become sizes. */
enum { MOST_ROUNDED_ELEMENTS = 8 };

static bool is_rounded_float(const dxi_math *math, const dx_expr *element)
{
    return element->flags & DXI_ROUNDED && dxi_dtype_is(math->dtype, DXI_CLASS_FLOAT);
}

static size_t operand_count(dx_site *site, const dxi_operation *operation)
{
    return operation->unary ? 1 : dx_input_count(site);
}

static const dx_expr *apply(dxi_math *math, const dxi_operation *operation, const dx_expr *const x[2])
{
    const dx_expr *y = operation->unary ? operation->unary(math, x[0]) : operation->binary(math, x[0], x[1]);
    if (!dxi_dtype_is(math->dtype, DXI_CLASS_FLOAT))
        return y;
    return dxi_shows_infinity(math->site, y, x[0]) && dxi_shows_infinity(math->site, y, x[1]) ? y : NULL;
}

static bool apply_to_elements(dxi_math *math, const dx_shape *shape, const dxi_operation *operation)
{
    dx_site *site = math->site;
    const size_t count = operand_count(site, operation);
    dxi_contents x, y;
    if (!dxi_new_contents(site, shape, &y))
        return false;
    math->exact = math->exact || count > 2; /* The order of folding is the runtime's. */
    for (size_t input = 0; input < count; input++) {
        if (!dxi_read_contents(site, input, &x))
            return false;
        for (size_t i = 0; i < y.count; i++) {
            int64_t at[DX_MAX_RANK];
            dxi_unravel_offset(&y, i, at);
            const dx_expr *element = dxi_broadcast_element(&x, at, y.rank);
            if (element && operation->unary)
                element = apply(math, operation, (const dx_expr *[]){element, NULL});
            else if (element && input > 0)
                element = apply(math, operation, (const dx_expr *[]){y.elements[i], element});
            if (!element || (y.count > MOST_ROUNDED_ELEMENTS && is_rounded_float(math, element)))
                return false;
            y.elements[i] = element;
        }
    }
    dxi_write_contents(site, 0, &y);
    return true;
}

/* Returns whether each element of one input meets each of the other. */
static bool vary_independently(dx_site *site)
{
    const dx_shape a = dx_input_shape(site, 0), b = dx_input_shape(site, 1);
    for (size_t back = 1; back <= a.rank && back <= b.rank; back++)
        if (!dxi_is_constant(a.dims[a.rank - back], 1) && !dxi_is_constant(b.dims[b.rank - back], 1))
            return false;
    return true;
}

/* Swaps the extremes if the result falls as they grow. Returns false if it may do either. */
static bool orient(dxi_math *math, dxi_trend trend, dxi_extremes *own, dxi_extremes other)
{
    dx_ctx *ctx = math->ctx;
    if (own->min == own->max)
        return true;
    if (trend == DXI_SCALES && other.min == other.max)
        trend = dxi_holds(math->site, dx_ge(ctx, other.min, DXI_INT(0)))   ? DXI_RISES
                : dxi_holds(math->site, dx_le(ctx, other.min, DXI_INT(0))) ? DXI_FALLS
                                                                           : DXI_WANDERS;
    if (trend == DXI_FALLS)
        *own = (dxi_extremes){own->max, own->min, own->step};
    return trend == DXI_RISES || trend == DXI_FALLS;
}

/* Returns the step of the result where one input is a progression and the other a single value. */
static int64_t result_step(dxi_math *math, const dx_shape *shape, const dxi_operation *operation,
                           const dxi_extremes x[2])
{
    dx_ctx *ctx = math->ctx;
    const size_t varied = x[0].step != 0 ? 0 : 1;
    if (!operation->is_linear || x[varied].step == 0 || x[1 - varied].min != x[1 - varied].max)
        return 0;
    const dx_shape own = dx_input_shape(math->site, varied);
    if (dxi_volume(ctx, &own, 0, own.rank) != dxi_volume(ctx, shape, 0, shape->rank))
        return 0;
    const dx_expr *operands[] = {x[0].min, x[1].min};
    const dx_expr *here = apply(math, operation, operands);
    operands[varied] = dx_add(ctx, operands[varied], DXI_INT(x[varied].step));
    const dx_expr *next = operands[varied] ? apply(math, operation, operands) : NULL;
    int64_t step = 0;
    if (here && next && dxi_dtype_is(math->dtype, DXI_CLASS_INT))
        dx_expr_int64(dx_sub(ctx, next, here), &step);
    return step;
}

static void apply_to_extremes(dxi_math *math, const dx_shape *shape, const dxi_operation *operation)
{
    dx_site *site = math->site;
    const size_t count = operand_count(site, operation);
    dxi_extremes x[2] = {0};
    if (count != (operation->unary ? 1 : 2))
        return;
    for (size_t input = 0; input < count; input++) {
        x[input] = dxi_input_extremes(site, input);
        if (!x[input].min)
            return;
    }
    const bool both_vary = x[0].min != x[0].max && x[1].min != x[1].max;
    if ((both_vary && !vary_independently(site)) || !orient(math, operation->trends[0], &x[0], x[1]) ||
        !orient(math, operation->trends[1], &x[1], x[0]))
        return;
    dxi_extremes y = {apply(math, operation, (const dx_expr *[]){x[0].min, x[1].min}),
                      apply(math, operation, (const dx_expr *[]){x[0].max, x[1].max})};
    if (!y.min || !y.max)
        return;
    if (math->dtype == DX_BOOL) {
        /* Only a mask that is the same everywhere is of use. */
        if (y.min != y.max && !dxi_is_constant(y.max, 0) && !dxi_is_constant(y.min, 1))
            return;
        y.min = y.max = dxi_is_constant(y.max, 0) ? y.max : y.min;
    }
    y.step = result_step(math, shape, operation, x);
    dxi_set_output_extremes(site, 0, y);
}

void dxi_apply_operation(dx_site *site, const dx_shape *shape, const dxi_operation *operation)
{
    for (size_t input = 0; input < operand_count(site, operation); input++)
        if (!dxi_has_values(site, input))
            return;
    dxi_math math = dxi_math_in(site, dxi_output_dtype(site, 0));
    if (!apply_to_elements(&math, shape, operation) && dx_site_ok(site))
        apply_to_extremes(&math, shape, operation);
}

void dxi_infer_operation(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape shape = dxi_broadcast_inputs(site);
    dx_set_output(site, 0, &shape);
    dxi_apply_operation(site, &shape, dx_site_payload(site));
}
