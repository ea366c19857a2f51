/* Reading ONNX models, and writing them back with inferred shapes. Weights are not read, and the
 * files that hold external ones are not opened. These are the calls of <dimexpr/model.h>, for a
 * program that takes ONNX alone. */
#ifndef DIMEXPR_ONNX_H
#define DIMEXPR_ONNX_H

#include <dimexpr/model.h>

DX_BEGIN_DECLS

/** A model that has been read and found well formed. The context owns it. */
typedef struct dx_onnx dx_onnx;

/** Maps a file and reads it. The file must not be cut short while the context lives. Returns NULL
 *  with DX_ERR_IO or DX_ERR_FORMAT, and the message names the cause. */
DX_API dx_onnx *dx_onnx_open(dx_ctx *ctx, const char *path);

/** As dx_onnx_open(), on bytes that must last as long as the model is used. */
DX_API dx_onnx *dx_onnx_read(dx_ctx *ctx, const void *bytes, size_t size);

/** Replaces an input's type by a tensor type; a dtype or rank that `type` leaves unknown stays the
 *  file's. The sizes that the file declares for other values are then set aside. DX_ERR_ARGUMENT if
 *  either type is not a tensor's, or there is no such input; then the message lists the real ones. */
DX_API dx_status dx_onnx_set_input(dx_onnx *model, const char *name, const dx_type *type);

/** Adds the model's inputs, weights, nodes and outputs to a graph of the same context. Faults in
 *  shapes become the graph's diagnostics, and give DX_OK. Call dx_graph_finish() next. DX_ERR_FORMAT for
 *  a fault in the file that shows only now, such as a malformed declared type. */
DX_API dx_status dx_onnx_build(dx_onnx *model, dx_graph *graph);

/** Returns a report on the model that has yet to run, or NULL on failure. */
DX_API dx_report *dx_onnx_report(dx_onnx *model);

/** Takes the next bytes of a model, which are borrowed for the call. Returns false to give up. */
typedef bool dx_onnx_sink(void *payload, const void *bytes, size_t size);

/** Writes the model with the types of `graph`, which was built from it, in its value_info and on its
 *  outputs, and on inputs whose sizes were replaced or fixed. All else is copied byte for byte.
 *  DX_ERR_IO if the sink gives up. */
DX_API dx_status dx_onnx_annotate(dx_onnx *model, dx_graph *graph, dx_onnx_sink *sink, void *payload);

/** As dx_onnx_annotate(), to a temporary file that is then renamed to `path`, so `path` may be the
 *  model's own and stays whole after DX_ERR_IO. `*warning`, unless `warning` is NULL, gets NULL or
 *  text that the context owns, which says that external weights will not be found from there. */
DX_API dx_status dx_onnx_save(dx_onnx *model, dx_graph *graph, const char *path, const char **warning);

DX_END_DECLS
#endif
