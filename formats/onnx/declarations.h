/* What a saved model declares of each value. */
#ifndef DXI_ONNX_DECLARATIONS_H
#define DXI_ONNX_DECLARATIONS_H

#include "formats/onnx/model.h"

typedef struct dxi_declarations {
    /* From a definition to its type. What the file declares of the others stays. */
    dxi_map types;
    /* The set of the graphs and functions that were inferred. The others stay as they are. */
    dxi_map scopes;
    /* The set of the symbols that have one value throughout a run: the sizes and elements of the inputs. */
    dxi_map input_symbols;
} dxi_declarations;

/* Works them out for a model that was checked as `graph`, which gets a warning for each input that cannot be
 * saved as it was checked. The tables lie in the arena. */
dxi_declarations dxi_declarations_for(dxi_onnx_model *model, dx_graph *graph, dxi_arena *arena);

#endif
