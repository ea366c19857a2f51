#include "infer/type/type_internal.h"

#include <string.h>

static const struct dtype_row {
    const char *name;
    uint8_t class, bits, precision;
} dtypes[DXI_DTYPE_COUNT] = {
    [DX_FLOAT32] = {"float32", DXI_CLASS_FLOAT, 32, 24},
    [DX_UINT8] = {"uint8", DXI_CLASS_UNSIGNED, 8},
    [DX_INT8] = {"int8", DXI_CLASS_SIGNED, 8},
    [DX_UINT16] = {"uint16", DXI_CLASS_UNSIGNED, 16},
    [DX_INT16] = {"int16", DXI_CLASS_SIGNED, 16},
    [DX_INT32] = {"int32", DXI_CLASS_SIGNED, 32},
    [DX_INT64] = {"int64", DXI_CLASS_SIGNED, 64},
    [DX_STRING] = {"string", DXI_CLASS_STRING, 0},
    [DX_BOOL] = {"bool", DXI_CLASS_BOOL, 8},
    [DX_FLOAT16] = {"float16", DXI_CLASS_FLOAT, 16, 11},
    [DX_FLOAT64] = {"float64", DXI_CLASS_FLOAT, 64, 53},
    [DX_UINT32] = {"uint32", DXI_CLASS_UNSIGNED, 32},
    [DX_UINT64] = {"uint64", DXI_CLASS_UNSIGNED, 64},
    [DX_COMPLEX64] = {"complex64", DXI_CLASS_COMPLEX, 64},
    [DX_COMPLEX128] = {"complex128", DXI_CLASS_COMPLEX, 128},
    [DX_BFLOAT16] = {"bfloat16", DXI_CLASS_FLOAT, 16, 8},
    [DX_FLOAT8E4M3FN] = {"float8e4m3fn", DXI_CLASS_FLOAT8, 8, 4},
    [DX_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", DXI_CLASS_FLOAT8, 8, 4},
    [DX_FLOAT8E5M2] = {"float8e5m2", DXI_CLASS_FLOAT8, 8, 3},
    [DX_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", DXI_CLASS_FLOAT8, 8, 3},
    [DX_UINT4] = {"uint4", DXI_CLASS_PACKED, 4},
    [DX_INT4] = {"int4", DXI_CLASS_PACKED, 4},
    [DX_FLOAT4E2M1] = {"float4e2m1", DXI_CLASS_FLOAT8, 4, 2},
    [DX_FLOAT8E8M0] = {"float8e8m0", DXI_CLASS_FLOAT8, 8, 1},
    [DX_UINT2] = {"uint2", DXI_CLASS_PACKED, 2},
    [DX_INT2] = {"int2", DXI_CLASS_PACKED, 2},
    [DX_FLOAT6E2M3] = {"float6e2m3", DXI_CLASS_FLOAT8, 6, 4},
    [DX_FLOAT6E3M2] = {"float6e3m2", DXI_CLASS_FLOAT8, 6, 3},
};

dx_dtype dxi_dtype_from_int(int64_t number)
{
    return number > 0 && number < DXI_DTYPE_COUNT ? (dx_dtype)number : DX_DTYPE_UNKNOWN;
}

static const struct dtype_row *row_of(dx_dtype dtype)
{
    return &dtypes[dxi_dtype_from_int(dtype)];
}

dx_dtype dxi_dtype_named(const char *name, size_t length)
{
    for (int dtype = 1; dtype < DXI_DTYPE_COUNT; dtype++)
        if (length && *dtypes[dtype].name == *name && strncmp(dtypes[dtype].name, name, length) == 0 &&
            !dtypes[dtype].name[length])
            return (dx_dtype)dtype;
    return DX_DTYPE_UNKNOWN;
}

const char *dx_dtype_name(dx_dtype dtype)
{
    return row_of(dtype)->name;
}

bool dxi_dtype_is(dx_dtype dtype, unsigned classes)
{
    return row_of(dtype)->class & classes;
}

uint32_t dxi_dtypes_of(unsigned classes)
{
    uint32_t set = 0;
    for (int dtype = 1; dtype < DXI_DTYPE_COUNT && classes; dtype++)
        set |= (uint32_t)((dtypes[dtype].class & classes) != 0) << dtype;
    return set;
}

unsigned dx_dtype_bits(dx_dtype dtype)
{
    return row_of(dtype)->bits;
}

unsigned dxi_dtype_precision(dx_dtype dtype)
{
    return row_of(dtype)->precision;
}

dx_range dxi_dtype_range(dx_dtype dtype)
{
    if (dtype == DX_BOOL)
        return (dx_range){0, 1};
    if (!dxi_dtype_is(dtype, DXI_CLASS_ANY_INT))
        return (dx_range){INT64_MIN, INT64_MAX};
    const int64_t half = INT64_MAX >> (64 - dx_dtype_bits(dtype));
    if (dxi_dtype_is(dtype, DXI_CLASS_SIGNED) || dtype == DX_INT4 || dtype == DX_INT2)
        return (dx_range){-half - 1, half};
    return (dx_range){0, dtype == DX_UINT64 ? INT64_MAX : 2 * half + 1};
}

dxi_extremes dxi_useful_bounds(dx_ctx *ctx, dx_dtype dtype)
{
    enum { NARROW_BITS = 16 };
    const dx_range range = dxi_dtype_range(dtype);
    if (dx_dtype_bits(dtype) <= NARROW_BITS && range.max < INT64_MAX)
        return (dxi_extremes){dx_integer(ctx, range.min), dx_integer(ctx, range.max)};
    return (dxi_extremes){range.min == 0 ? dx_integer(ctx, 0) : NULL};
}
