/* Dtypes as DLPack spells them. */
#ifndef DXI_KERNELS_DTYPE_H
#define DXI_KERNELS_DTYPE_H

#include <dimexpr/kernels.h>

/* Returns a type of 0 bits if DLPack has no name for the dtype. */
DLDataType dxi_to_dlpack(dx_dtype dtype);

/* Returns DX_DTYPE_UNKNOWN if the type is no dx_dtype. */
dx_dtype dxi_from_dlpack(DLDataType type);

static inline bool dxi_same_dlpack(DLDataType a, DLDataType b)
{
    return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

#endif
