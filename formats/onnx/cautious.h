/* Inferring a model once more, for shapes that are safe to write.
 *
 * The types of a checked graph hold where its assumptions and requirements do, its defaults are kept and the
 * runtime reads each operator as the graph does. A runtime checks none of that, and yet folds constants and
 * shares buffers by what the file declares. So this inference believes only the types of the inputs. */
#ifndef DXI_ONNX_CAUTIOUS_H
#define DXI_ONNX_CAUTIOUS_H

#include "formats/onnx/model.h"

/* Starts as {.model = model, .checked = graph, .arena = arena}. */
typedef struct dxi_caution {
    dxi_onnx_model *model;
    dx_graph *checked;
    dxi_arena *arena;
    dxi_map new_inputs; /* From each input that gets another type than the file's to that type. */
    dxi_map taken;      /* The set of symbols in the types of the inputs. */
    unsigned stale;     /* What is distrusted of the file's declarations. */
    bool has_given_way; /* An input's type is no longer the checked graph's. */
} dxi_caution;

/* Takes the types of the inputs from the checked graph, where sizes may be bound. */
void dxi_begin_caution(dxi_caution *caution);

/* Returns a finished graph, which is the checked one if that would come out the same, or NULL on failure. */
dx_graph *dxi_infer_cautiously(dxi_caution *caution);

/* Takes back each number of an input's new type that `allowed` has not got in the same place, and warns of it
 * in the checked graph. `cause` ends the sentence. Returns whether there was any. */
bool dxi_leave_input_open(dxi_caution *caution, const dxi_definition *input, const dx_type *allowed,
                          const char *cause);

#endif
