/* What the nodes and constants that are written need outside the graph: opsets, functions and files. */
#ifndef DXI_ONNX_NEEDS_H
#define DXI_ONNX_NEEDS_H

#include "formats/onnx/model.h"

typedef struct dxi_needs {
    dxi_onnx_model *model;
    dxi_arena *arena;
    dxi_opsets opsets;                /* Those that the model does not import. */
    dxi_map functions;                /* A set. */
    DXI_LIST(const dxi_name *) files; /* Each once. */
    dxi_map listed_files;
} dxi_needs;

dxi_needs dxi_no_needs(dxi_onnx_model *model, dxi_arena *arena);

/* Notes that a node is written into the model's graph. Fails with DX_ERR_FORMAT if that graph has another
 * version of the domain. INT64_MAX is any version. */
void dxi_need_opset(dxi_needs *needs, const dxi_name *domain, int64_t version);

/* Notes the function, those that it calls, and the files of all of them. Accepts NULL. */
void dxi_need_function(dxi_needs *needs, const dxi_function *function);

/* These note the files that hold the data of an initializer, or of an attribute that is no graph. */
void dxi_need_initializer(dxi_needs *needs, const dxi_definition *constant);
void dxi_need_attribute(dxi_needs *needs, const dxi_onnx_attribute *attribute);

#endif
