#include "formats/onnx/encode_tensor.h"

#include "dimexpr/expr_internal.h"
#include "formats/onnx/fields.h"
#include "formats/onnx/model.h"

#include <math.h>
#include <string.h>

/* Integers. */

static bool integer_bits(dx_dtype dtype, const dx_expr *element, uint64_t *bits)
{
    const unsigned width = dtype == DX_BOOL ? 1 : dx_dtype_bits(dtype);
    int64_t value = 0;
    if (dx_expr_int64(element, &value)) {
        *bits = (uint64_t)value;
        if (dxi_is_onnx_signed(dtype))
            return value >> (width - 1) == 0 || value >> (width - 1) == -1;
        return value >= 0 && *bits >> (width - 1) <= 1;
    }
    if (dtype != DX_UINT64 || dxi_big_integer_bits(element) != 64 || element->integer.small < 0)
        return false;
    mpz_export(bits, NULL, 1, sizeof *bits, 0, 0, element->integer.big);
    return true;
}

/* Floats. */

/* Returns a double that gives the value of an evaluated constant when scaled by 2^exponent. The denominator
 * of a subnormal would overflow a double by itself. */
static double scaled_value(const dx_expr *constant, long *exponent)
{
    *exponent = 0;
    if (constant->kind == DX_INTEGER)
        return constant->integer.big ? mpz_get_d_2exp(exponent, constant->integer.big)
                                     : (double)constant->integer.small;
    const int sign = constant->kind == DX_RECIPROCAL ? -1 : 1;
    double product = 1;
    for (size_t i = 0; i < constant->count; i++) {
        long shift = 0;
        const double factor = scaled_value(constant->operands[i], &shift);
        product = sign > 0 ? product * factor : product / factor;
        *exponent += sign * shift;
    }
    return product;
}

/* Subnormals share the exponent of the least normal number, and lack its leading 1. */
static uint64_t float16_bits(double value)
{
    enum { SIGN = 0x8000, INFINITE = 0x7c00, FRACTION_BITS = 10, LEAST_EXPONENT = -14 };
    if (fabs(value) >= 0x1p16)
        return INFINITE;
    const int exponent = fabs(value) < ldexp(1, LEAST_EXPONENT) ? LEAST_EXPONENT : ilogb(value);
    const uint64_t significand = (uint64_t)ldexp(fabs(value), FRACTION_BITS - exponent);
    return (value < 0 ? SIGN : 0) | (((uint64_t)(exponent - LEAST_EXPONENT) << FRACTION_BITS) + significand);
}

static uint64_t bits_near(dx_dtype dtype, double value)
{
    if (dtype == DX_FLOAT16)
        return float16_bits(value);
    uint64_t wide = 0;
    uint32_t narrow = 0;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &(float){(float)value}, sizeof narrow);
    return dtype == DX_FLOAT64 ? wide : dtype == DX_BFLOAT16 ? narrow >> 16 : narrow;
}

/* The bits count only if the reader gets the same element back from them. */
static bool float_bits(dx_ctx *ctx, dx_dtype dtype, const dx_expr *element, uint64_t *bits)
{
    long exponent = 0;
    const double scaled = scaled_value(element, &exponent);
    *bits = bits_near(dtype, scalbln(scaled, exponent));
    const dx_expr *read = dx_exact_float(ctx, dxi_float_value(dtype, *bits));
    return read && dx_evaluate(ctx, read, NULL, NULL, 0) == element;
}

/* Tensors. */

static bool put_element(dxi_buffer *raw, dx_dtype dtype, const dx_expr *formula)
{
    dx_ctx *ctx = raw->arena->ctx;
    const bool is_float = dxi_is_onnx_float(dtype);
    if (formula->flags & DXI_SYMBOLIC ||
        !(is_float || dxi_is_onnx_signed(dtype) || dxi_is_onnx_unsigned(dtype)))
        return false;
    const dx_expr *element = dx_evaluate(ctx, formula, NULL, NULL, 0);
    uint64_t bits = 0;
    if (!element ||
        !(is_float ? float_bits(ctx, dtype, element, &bits) : integer_bits(dtype, element, &bits)))
        return false;
    for (unsigned shift = 0; shift < dx_dtype_bits(dtype); shift += 8)
        dxi_put_bytes(raw, (dxi_span){&(uint8_t){(uint8_t)(bits >> shift)}, 1});
    return true;
}

dxi_span dxi_encode_tensor(dxi_arena *arena, const char *name, const dx_type *type)
{
    dxi_buffer out = {.arena = arena}, raw = {.arena = arena};
    const dx_exprs dims = dx_type_dims(type), contents = dx_type_contents(type);
    bool is_exact = dims.items && dx_type_dtype(type), is_empty = false;
    for (size_t axis = 0; axis < dims.count && is_exact; axis++) {
        int64_t size = 0;
        is_exact = dx_expr_int64(dims.items[axis], &size);
        is_empty = is_empty || size == 0;
        dxi_put_integer(&out, TENSOR_DIMS, (uint64_t)size);
    }
    for (size_t i = 0; i < contents.count && is_exact; i++)
        is_exact = put_element(&raw, dx_type_dtype(type), contents.items[i]);
    if (!is_exact || !(is_empty || contents.items))
        dx_ctx_fail(arena->ctx, DX_ERR_ARGUMENT,
                    "the new constant %s has no contents that its dtype holds exactly",
                    dxi_quoted(arena->ctx, name));
    dxi_put_integer(&out, TENSOR_DTYPE, dx_type_dtype(type));
    dxi_put_text(&out, TENSOR_NAME, name);
    if (!is_empty)
        dxi_put_field(&out, TENSOR_RAW, dxi_span_of(&raw));
    return dxi_span_of(&out);
}
