/* The names that a saved model gives its sizes. onnxruntime takes two dims with one name for one size, and
 * lets their tensors share a buffer. So a name that inference made up must be no other name in the file. */
#ifndef DXI_ONNX_DIM_NAMES_H
#define DXI_ONNX_DIM_NAMES_H

#include "formats/onnx/declarations.h"

typedef struct dxi_dim_names {
    dxi_onnx_model *model;
    const dxi_declarations *declarations;
    dxi_arena *arena;
    dxi_map taken;     /* The set of the dxi_names that stay in the file, and of the words in them. */
    dxi_map on_inputs; /* The set of the symbols that the inputs are saved with. */
    dxi_map spellings; /* From a size to the formula that is written for it. */
    dxi_map labels;    /* From the dxi_name that an author gave a dim of an output to that size. */
    size_t next_number;
} dxi_dim_names;

/* The tables lie in the arena. */
dxi_dim_names dxi_new_dim_names(dxi_onnx_model *model, const dxi_declarations *declarations,
                                dxi_arena *arena);

/* Returns the formula to write for a size. Sizes that are known only at run time are numbered as they come,
 * so that the names do not depend on what else the context has inferred. Accepts NULL, which is unknown. */
const dx_expr *dxi_spell_dim(dxi_dim_names *names, const dx_expr *dim);

/* Returns whether a size is the same throughout a run, as it need not be over iterations and calls. */
bool dxi_is_over_inputs(const dxi_dim_names *names, const dx_expr *dim);

/* Returns whether a dim of an output keeps the text that its author called it by. It does if no formula in
 * the inputs gives the size, and the text can mean no other size. */
bool dxi_keeps_label(dxi_dim_names *names, const dx_expr *dim, dxi_span text);

#endif
