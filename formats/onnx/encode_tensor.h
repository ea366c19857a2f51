/* Tracked contents as a TensorProto. */
#ifndef DXI_ONNX_ENCODE_TENSOR_H
#define DXI_ONNX_ENCODE_TENSOR_H

#include "formats/onnx/encode.h"

/* Returns the message, in the arena. Fails with DX_ERR_ARGUMENT unless every element is a constant that the
 * dtype holds exactly. */
dxi_span dxi_encode_tensor(dxi_arena *arena, const char *name, const dx_type *type);

#endif
