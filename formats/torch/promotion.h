/* PyTorch's type promotion. A dtype that is unknown makes the result unknown. */
#ifndef DXI_TORCH_PROMOTION_H
#define DXI_TORCH_PROMOTION_H

#include "formats/torch/arguments.h"

/* As torch.promote_types(). */
dx_dtype dxi_promote_dtypes(dx_dtype a, dx_dtype b);

/* As torch.result_type() of those arguments: a tensor with axes outranks one without, which outranks a
 * number, unless the lower one is of a wider kind. Lists count with each item. */
dx_dtype dxi_result_dtype(dxi_lowering *l, const char *names);

/* An integer or a bool gives the default float, float32. */
dx_dtype dxi_floating_dtype(dx_dtype dtype);
/* The dtype of a complex number's parts; any other as it is. */
dx_dtype dxi_real_dtype(dx_dtype dtype);
/* The complex number whose parts are that float. */
dx_dtype dxi_complex_dtype(dx_dtype dtype);

#endif
