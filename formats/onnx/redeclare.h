/* The declarations of a rewritten graph. onnxruntime folds constants, shares buffers and fuses by what is
 * declared, so a true declaration is worth keeping. A false one may have been harmless among the old nodes
 * and be fatal among the new: a traced batch of 1, say, on a value whose shape is now read. It may lie
 * anywhere before that, and be completed by a size that is learnt anywhere else. So a declared size that the
 * graph cannot judge stays only where no node reads it, and a new one is written only if the inputs alone
 * decide it. */
#ifndef DXI_ONNX_REDECLARE_H
#define DXI_ONNX_REDECLARE_H

#include "formats/onnx/model.h"

typedef struct dxi_redeclarer {
    dxi_onnx_model *model;
    dx_graph *graph;
    dxi_arena *scratch; /* Holds the results. */

    /* How the graph's inputs differ from the file's. Binding only narrows what the model accepts, so all that
     * was true stays true. Replacing an input may falsify anything. */
    bool is_bound, is_replaced, has_new_rank, has_new_dtype;
    bool is_static; /* Every size of every input is a number. */
    /* Set while a graph that is passed to a function is written. Each use there may give it other types. */
    bool ignores_types;

    dxi_map
        sizes_by_name; /* From a dim_param to the size of an input that has it, or else of the first value. */
    dxi_map input_sizes;    /* The symbols that are sizes of the written inputs. */
    dxi_map changed_inputs; /* The set of those that are bound or replaced. */
    dxi_map shielded; /* The set of values that must not gain a rank or a number. The caller fills it. */
} dxi_redeclarer;

/* The graph has the model's inputs. The maps go in `lasting`. */
dxi_redeclarer dxi_new_redeclarer(dxi_onnx_model *model, dx_graph *graph, dxi_arena *lasting,
                                  dxi_arena *scratch);

typedef enum dxi_role { DXI_INNER_VALUE, DXI_ARGUMENT, DXI_RESULT /* Of any graph. */ } dxi_role;

/* These take the file's ValueInfoProto, or none, and return the new one. */

dxi_span dxi_redeclare_input(dxi_redeclarer *r, size_t index, dxi_span old);
/* `scope` is where `old` was written. An inner value gets none if there is nothing to say of it. `value` is
 * NULL in the definition of a function, which no one call speaks for. */
dxi_span dxi_redeclare(dxi_redeclarer *r, const dx_value *value, dxi_role role, const dxi_onnx_graph *scope,
                       dxi_span old);

/* Returns whether the default of an input contradicts the type that the input now has. */
bool dxi_default_is_ruled_out(const dxi_redeclarer *r, size_t index);

#endif
