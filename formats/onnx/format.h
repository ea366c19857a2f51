/* ONNX as one of the formats. */
#ifndef DXI_ONNX_FORMAT_H
#define DXI_ONNX_FORMAT_H

#include "formats/model/model.h"

/* It has no `recognises`. */
extern const dx_format dxi_onnx_format;

#endif
