/* The values of which a saved model must say no more than the file did, though more is known. A runtime
 * infers forwards from every declaration as it loads a model, and a true one can lead it astray in two ways.
 *
 * Take `Squeeze(x) if x.shape[0] == 1 else x`. Once x is known to have 2 rows, a runtime that infers both
 * branches refuses the model. So no value that leads to such a fragile node may gain a rank or a number.
 *
 * Take `Shape(Expand(x, [3]))`. Once the result is known to be [3], the Expand is dropped, and the model no
 * longer refuses an x of length 2. So neither may a value of which only the shape is used. */
#ifndef DXI_ONNX_SHIELD_H
#define DXI_ONNX_SHIELD_H

#include "formats/onnx/model.h"

/* Returns the set of those values in a graph that was built from the model. It lies in the arena. */
dxi_map dxi_values_to_shield(dxi_onnx_model *model, const dx_graph *graph, dxi_arena *arena);

typedef DXI_LIST(const dx_value *) dxi_values;

/* Adds the values that lead to one fragile node to a set. Returns those that it lacked, in its arena. */
dxi_values dxi_shield_node(dxi_onnx_model *model, const dx_node *node, dxi_map *shielded);

/* Returns what the file declares of a value. Either may be NULL. */
const dx_type *dxi_type_in_file(dxi_onnx_model *model, const dx_value *value);

/* Returns the type without the rank and the numbers that `declared` lacks. */
const dx_type *dxi_no_more_than(dx_ctx *ctx, const dx_type *type, const dx_type *declared);

#endif
