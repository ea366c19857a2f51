/* An actual tensor's type as text, made with no allocation. */
#ifndef DXI_KERNELS_DESCRIBE_H
#define DXI_KERNELS_DESCRIBE_H

#include <dimexpr/kernels.h>

typedef struct dxi_tensor_text {
    char text[64 + DX_MAX_RANK * sizeof "-9223372036854775808, "];
} dxi_tensor_text;

/* As in `float32[2, 3]`. The rank and the sizes may be any that a caller passed, NULL too. */
dxi_tensor_text dxi_describe_tensor(DLDataType dtype, const int64_t *sizes, int rank);

#endif
