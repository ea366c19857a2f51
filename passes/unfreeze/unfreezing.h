/* A rewrite that makes the batch dynamic. unfreeze.c fills it, with interface.c and verify.c; text.c prints
 * it.
 */
#ifndef DXI_UNFREEZE_UNFREEZING_H
#define DXI_UNFREEZE_UNFREEZING_H

#include "passes/unfreeze/unfreezer.h"

/* The context owns it, and all that it points to. */
typedef struct dxi_unfreezing {
    dx_rewrite rewrite;
    dx_unfreeze_options options;
    dx_graph *old; /* Finished. Its inputs' types are simplified too, so that each size has one spelling. */
    const dx_type **declared; /* Those types as the model has them, at the bound sizes. */
    const dx_expr *traced, *batch;
    dxi_place *inputs, *outputs;
    DXI_LIST(dxi_repair) repairs;
    DXI_LIST(dxi_premise) dropped; /* What nodes required that the new graph lacks. */
    const dxi_refusal *refusal;    /* Why there is no new graph, unless the report has an error. */
} dxi_unfreezing;

/* interface.c */

/* Finds the traced batch, the new one and the places in the inputs. Returns false if it fails or refuses. */
bool dxi_place_inputs(dxi_unfreezing *job);
/* Finds the places in the outputs, once the walk has got there. */
void dxi_place_outputs(dxi_unfreezing *job, dxi_unfreezer *u);
/* Returns the type with which an input is declared in the new graph. */
const dx_type *dxi_new_input_type(const dxi_unfreezing *job, size_t index);

/* verify.c. `built` is the finished graph of the draft. Returns NULL if it has the shapes that the draft
 * intends and asks no more of its sizes than the old graph did, as long as none is 0. */
const dxi_refusal *dxi_verify_unfrozen(const dxi_unfreezing *job, const dxi_draft_body *draft,
                                       dx_graph *built);

/* text.c */
void dxi_write_unfreezing(dxi_page *page, const dx_rewrite *rewrite, unsigned flags);

#endif
