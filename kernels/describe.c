#include "kernels/describe.h"

#include "kernels/dtype.h"

#include <inttypes.h>
#include <stdio.h>

dxi_tensor_text dxi_describe_tensor(DLDataType dtype, const int64_t *sizes, int rank)
{
    dxi_tensor_text made;
    char *at = made.text, *const end = at + sizeof made.text;
    const char *name = dx_dtype_name(dxi_from_dlpack(dtype));
    at += name ? snprintf(at, sizeof made.text, "%s", name)
               : snprintf(at, sizeof made.text, "(code %d, %d bits, %d lanes)", dtype.code, dtype.bits,
                          dtype.lanes);
    if (rank < 0 || rank > DX_MAX_RANK || (rank > 0 && !sizes)) {
        (void)snprintf(at, (size_t)(end - at), " of rank %d", rank);
        return made;
    }
    *at++ = '[';
    for (int axis = 0; axis < rank; axis++)
        at += snprintf(at, (size_t)(end - at), "%s%" PRId64, axis ? ", " : "", sizes[axis]);
    (void)snprintf(at, (size_t)(end - at), "]");
    return made;
}
