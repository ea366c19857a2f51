#include "tests/support/kernels/numbers.h"

#include <math.h>
#include <string.h>

const number_format number_formats[NUMBER_FORMATS] = {
    {DX_FLOAT32, {kDLFloat, 32, 1}, 24, -126},
    {DX_FLOAT64, {kDLFloat, 64, 1}, 53, -1022},
    {DX_FLOAT16, {kDLFloat, 16, 1}, 11, -14},
    {DX_BFLOAT16, {kDLBfloat, 16, 1}, 8, -126},
    {DX_BOOL, {DX_DL_BOOL, 8, 1}},
    {DX_INT8, {kDLInt, 8, 1}},
    {DX_INT16, {kDLInt, 16, 1}},
    {DX_INT32, {kDLInt, 32, 1}},
    {DX_INT64, {kDLInt, 64, 1}},
    {DX_UINT8, {kDLUInt, 8, 1}},
    {DX_UINT16, {kDLUInt, 16, 1}},
    {DX_UINT32, {kDLUInt, 32, 1}},
    {DX_UINT64, {kDLUInt, 64, 1}},
};

const number_format *format_of(dx_dtype dtype)
{
    const number_format *format = number_formats;
    while (format->dtype != dtype)
        format++;
    return format;
}

static long double read_integer(const number_format *format, uint64_t bits)
{
    const uint64_t top = (uint64_t)1 << (format->dlpack.bits - 1);
    const long double low = (long double)(bits & (top - 1));
    if (!(bits & top))
        return low;
    return format->dlpack.code == kDLInt ? low - (long double)top : low + (long double)top;
}

static long double read_short_float(const number_format *format, unsigned bits)
{
    const unsigned one = 1U << (format->digits - 1);
    const unsigned fraction = bits % one;
    const int exponent = (int)((bits & 0x7fff) / one);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent != (int)(0x7fff / one))
        magnitude = ldexp(exponent ? one + fraction : 2 * fraction,
                          exponent + format->least_exponent - format->digits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

long double read_number(dx_dtype dtype, const void *at)
{
    const number_format *format = format_of(dtype);
    union {
        uint64_t bits;
        float single;
        double real;
    } element = {0};
    memcpy(&element, at, format->dlpack.bits / 8);
    if (dtype == DX_FLOAT32 || dtype == DX_FLOAT64)
        return dtype == DX_FLOAT32 ? element.single : element.real;
    if (dtype == DX_BOOL)
        return element.bits != 0;
    return format->digits ? read_short_float(format, (unsigned)element.bits)
                          : read_integer(format, element.bits);
}

long double unit_in_last_place(dx_dtype dtype, long double value)
{
    const number_format *format = format_of(dtype);
    const int exponent = value == 0 ? format->least_exponent : ilogbl(value);
    return ldexpl(1, (exponent < format->least_exponent ? format->least_exponent : exponent) -
                         format->digits + 1);
}

uint64_t wrap_number(long double value)
{
    if (!(value >= -0x1p63L && value < 0x1p64L))
        return 0;
    return value < 0 ? 0 - (uint64_t)-value : (uint64_t)value;
}

long double cast_number(dx_dtype dtype, long double value)
{
    const number_format *format = format_of(dtype);
    if (dtype == DX_BOOL)
        return value != 0;
    if (!format->digits)
        return read_integer(format, wrap_number(value));
    if (dtype == DX_FLOAT32 || dtype == DX_FLOAT64 || !isfinite(value))
        return dtype == DX_FLOAT32 ? (float)value : (double)value;
    const long double unit = unit_in_last_place(dtype, value);
    const long double rounded = rintl(value / unit) * unit;
    return fabsl(rounded) < ldexpl(1, 2 - format->least_exponent) ? rounded : copysignl(INFINITY, value);
}

/* Magnitudes rise with their bits, so search for the value. */
static uint64_t short_float_bits(const number_format *format, long double value)
{
    unsigned bits = 0;
    for (unsigned bit = 0x4000; bit; bit /= 2) {
        if (isnan(value) || read_short_float(format, bits | bit) <= fabsl(value))
            bits |= bit;
    }
    return signbit(value) ? bits | 0x8000 : bits;
}

void write_number(dx_dtype dtype, void *at, long double value)
{
    const number_format *format = format_of(dtype);
    value = cast_number(dtype, value);
    if (dtype == DX_FLOAT32) {
        memcpy(at, &(float){(float)value}, sizeof(float));
    } else if (dtype == DX_FLOAT64) {
        memcpy(at, &(double){(double)value}, sizeof(double));
    } else {
        const uint64_t bits = format->digits ? short_float_bits(format, value) : wrap_number(value);
        memcpy(at, &bits, format->dlpack.bits / 8);
    }
}
