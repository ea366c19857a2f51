/* What the files that write a rewritten graph share. What has a source is copied from the file, but for its
 * names and its bodies; the rest is encoded. */
#ifndef DXI_ONNX_WRITER_H
#define DXI_ONNX_WRITER_H

#include "formats/onnx/layout.h"
#include "formats/onnx/needs.h"
#include "formats/onnx/redeclare.h"

typedef struct dxi_writer {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    dx_graph *graph;
    dxi_arena lasting, scratch;
    dxi_layout layout;
    dxi_needs needs;
    dxi_redeclarer redeclarer;
    dxi_map taken_names; /* The file's names that the new graph has. Empty until an annotation needs it. */
} dxi_writer;

/* write_fragile.c. Fails if the graph would tell a runtime more than the file did about a node at which its
 * inference may fail. Otherwise it keeps the declarations from doing so. */
void dxi_shield_fragile_nodes(dxi_writer *w);

/* Each lays out fields of a GraphProto. `scope` is the graph of the file that the subgraph stands for. */

/* write_graph.c */
void dxi_write_graph(dxi_writer *w, const dx_subgraph *subgraph, const dxi_onnx_graph *scope);
void dxi_copy_initializer(dxi_writer *w, const dxi_definition *constant, const char *name);

/* write_node.c */
void dxi_write_node(dxi_writer *w, const dx_node *node);

/* write_quantization.c */
void dxi_write_quantization(dxi_writer *w, const dx_subgraph *subgraph, const dxi_onnx_graph *scope);

/* write_function.c. This lays out a field of the model. */
void dxi_write_function(dxi_writer *w, const dxi_function *function);

#endif
