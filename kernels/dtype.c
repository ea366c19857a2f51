#include "kernels/dtype.h"

#include "kernels/element.h"

#define ROW(name, bytes, code) [name] = {code, 8 * (bytes), 1},
static const DLDataType spellings[] = {ROW(DX_COMPLEX64, 8, kDLComplex) ROW(DX_COMPLEX128, 16, kDLComplex)
                                           DXI_NUMERIC_DTYPES(ROW)};

DLDataType dxi_to_dlpack(dx_dtype dtype)
{
    return spellings[(size_t)dtype < DX_COUNT(spellings) ? dtype : DX_DTYPE_UNKNOWN];
}

dx_dtype dxi_from_dlpack(DLDataType type)
{
    for (size_t dtype = 0; dtype < DX_COUNT(spellings); dtype++) {
        if (spellings[dtype].bits && dxi_same_dlpack(spellings[dtype], type))
            return (dx_dtype)dtype;
    }
    return DX_DTYPE_UNKNOWN;
}
