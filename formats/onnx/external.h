/* Small constants whose data lies in another file. Their elements are tracked only if the user has them read.
 */
#ifndef DXI_ONNX_EXTERNAL_H
#define DXI_ONNX_EXTERNAL_H

#include "formats/onnx/model.h"

/* Returns the data of an external tensor of any size, in the arena, or NULL on failure. */
const uint8_t *dxi_read_external(dxi_arena *arena, const dxi_small_external *tensor,
                                 dx_model_file_reader *read, void *payload);

/* As dx_format's `read_external`. */
void dxi_read_small_externals(dxi_onnx_model *model, dx_model_file_reader *read, void *payload);

/* Return the record of a constant or of a tensor attribute, or NULL if it is not one of those. */
const dxi_small_external *dxi_external_constant(const dxi_onnx_model *model, const dxi_definition *constant);
const dxi_small_external *dxi_external_attribute(const dxi_onnx_model *model,
                                                 const dxi_onnx_attribute *attribute);

#endif
