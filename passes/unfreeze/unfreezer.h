/* Making the batch dynamic, by one walk over the old graph that drafts the new one.
 *
 * Each tensor is shared or batched. A shared one depends on no sample, and is computed as it was, at the
 * traced batch. A batched one has a place for the batch, and holds there, for each sample, what the old
 * tensor held for it. A node keeps that true if the batch lies along one of its parallel axes. So by
 * induction each sample gets the results that the old graph gave it, whatever the other samples are.
 *
 * At a traced batch of 1 any place will do, so operands that disagree are moved. At a larger one, the old
 * graph has decided. */
#ifndef DXI_UNFREEZE_UNFREEZER_H
#define DXI_UNFREEZE_UNFREEZER_H

#include "passes/batch/parallel.h"
#include "passes/batch/samples.h"
#include "passes/rewrite/rewrite_internal.h"
#include "passes/rewrite/sizes.h"

/* Why the batch cannot be made dynamic. */
typedef struct dxi_refusal {
    const dx_node *node; /* May be NULL, as may `help`. */
    const char *reason, *help;
} dxi_refusal;

/* A node of the old graph that had to change. */
typedef struct dxi_repair {
    const dx_node *node;
    const char *change;
} dxi_repair;

/* What has become of a value of the old graph. A refusal matters only if it reaches an output. */
typedef struct dxi_tensor {
    dxi_draft_value *value; /* NULL if it was refused. */
    dxi_place place;        /* None if it is shared. */
    const dxi_refusal *refusal;
} dxi_tensor;

typedef struct dxi_unfreezer {
    dx_ctx *ctx;
    dxi_rewriter *r;
    const dx_expr *traced, *batch; /* The old size, which is a number, and the new one. */
    dxi_tensor *tensors;           /* By the id of a value, as is the next. */
    const bool *varies;            /* It will be batched, or refused. */
    dxi_samples samples;
    const dx_node *node;        /* That is being walked, or NULL. */
    const dxi_refusal *refusal; /* Of that node. Once it is set, nothing more is added to the draft. */
    DXI_LIST(dxi_repair) repairs;
} dxi_unfreezer;

static inline dxi_tensor *dxi_tensor_of(const dxi_unfreezer *u, const dx_value *value)
{
    return &u->tensors[value->id];
}

/* Accepts NULL. */
static inline bool dxi_is_batched(const dxi_unfreezer *u, const dx_value *value)
{
    return value && dxi_tensor_of(u, value)->place.inner;
}

static inline bool dxi_is_traced_at_one(const dxi_unfreezer *u)
{
    return dxi_is_integer(u->traced, 1);
}

static inline bool dxi_may_go_on(const dxi_unfreezer *u)
{
    return !u->refusal && dxi_ok(u->ctx);
}

/* dependence.c. Returns the table for `varies`, or NULL on failure. `places` are those of the inputs. */
const bool *dxi_find_varying(const dx_graph *graph, const dxi_place *places, dxi_arena *arena);
/* Returns the call or the branch whose nodes take the place of the node, or NULL. */
const dx_subgraph *dxi_inlined_subgraph(const dx_node *node);

/* What a Loop or a Scan carries from one iteration to the next. */
typedef struct dxi_carried {
    size_t count;
    size_t first_input;  /* Among the node's inputs, and the body's. The node's outputs start with them. */
    size_t first_result; /* Among the body's outputs. */
} dxi_carried;

/* Returns false unless the node is one of those, and its body was inferred. */
bool dxi_find_carried(const dx_node *node, dxi_carried *carried);

/* walk.c */

void dxi_walk_nodes(dxi_unfreezer *u, const dx_subgraph *subgraph);
/* Returns one that the context owns, or NULL on failure. */
const dxi_refusal *dxi_new_refusal(dx_ctx *ctx, const dx_node *node, const char *reason, const char *help);
/* Gives the first reason why the node cannot be batched. */
void dxi_refuse(dxi_unfreezer *u, const char *format, ...) DX_PRINTF(2, 3);
/* Takes over the value's refusal, if it has one, and returns it. Accepts NULL. */
const dxi_refusal *dxi_inherit_refusal(dxi_unfreezer *u, const dx_value *value);
/* `change` is static. */
void dxi_note_repair(dxi_unfreezer *u, const char *change);
/* Returns room for the node's inputs, and a few more, in the scratch arena. Each is as it is now. */
dxi_draft_value **dxi_operands_of(dxi_unfreezer *u, const dx_node *node);
/* Adds a node in place of the one being walked: a copy, unless `model` has an operator. `places` are those of
 * the outputs, or NULL if all are shared. Returns NULL on failure and after a refusal. */
dxi_draft_node *dxi_replace_node(dxi_unfreezer *u, dxi_draft_node model, const dxi_place *places);

/* bodies.c */

/* Opens a body, or the top level, and walks it. `places` are those of its inputs, or NULL if all are shared.
 */
dxi_draft_body *dxi_walk_body(dxi_unfreezer *u, const dx_subgraph *subgraph, const dxi_place *places);
/* Gives it its outputs, with the batch at these places. */
void dxi_finish_body(dxi_unfreezer *u, dxi_draft_body *body, const dxi_place *places);
void dxi_batch_with_bodies(dxi_unfreezer *u, const dx_node *node);

/* choose.c */

/* The parallel axis along which a node takes the batch. */
typedef struct dxi_choice {
    dxi_parallel_axis axis;
    const dx_expr *inner;
} dxi_choice;

/* Returns whether there is one on which a batched operand has it already. */
bool dxi_follow_operands(const dxi_unfreezer *u, const dx_node *node, dxi_choice *choice);
/* Returns whether there is one to which they can all be moved. Refuses the node if not. */
bool dxi_move_operands(dxi_unfreezer *u, const dx_node *node, dxi_choice *choice);
/* Returns the first of the places that suits the value's readers, or else the first of all. */
dxi_place dxi_best_place(const dxi_unfreezer *u, const dx_value *value, const dxi_place *places,
                         size_t count);
/* The same among the places with that leading count. Refuses the node if there is none. */
dxi_place dxi_choose_place(dxi_unfreezer *u, const dx_value *value, const dx_expr *leading);

/* nodes.c, views.c and indexing.c. Each takes a node that has a batched input. */

void dxi_batch_node(dxi_unfreezer *u, const dx_node *node);
void dxi_batch_view(dxi_unfreezer *u, const dx_node *node);
bool dxi_is_indexing(const dx_node *node);
void dxi_batch_indexing(dxi_unfreezer *u, const dx_node *node);

/* tensors.c. Those that add to the draft return NULL on failure and after a refusal, and accept NULL. */

/* Returns old dims with `batch` samples in place of the traced ones. */
dx_shape dxi_dims_at(const dxi_unfreezer *u, dx_exprs dims, dxi_place place, const dx_expr *batch);
const dx_type *dxi_new_type(const dxi_unfreezer *u, const dx_value *value, dxi_place place);
/* Returns whether all sizes but one are positive numbers, so that a target may have -1 for that one. */
bool dxi_is_only_open_size(dx_exprs dims, size_t axis);

dxi_draft_value *dxi_make_sizes(dxi_unfreezer *u, dx_exprs sizes, bool is_scalar);
/* Adds a new node whose output has these dims, and the dtype of its first input. */
dxi_draft_value *dxi_make_tensor(dxi_unfreezer *u, dxi_draft_node model, const dx_shape *dims);
dxi_draft_value *dxi_reshaped(dxi_unfreezer *u, dxi_draft_value *value, const dx_shape *dims);
/* The rank stays. */
dxi_draft_value *dxi_expanded(dxi_unfreezer *u, dxi_draft_value *value, const dx_shape *dims);

/* A stack has a first axis of its own for the batch, and then the dims of one sample. */
dx_shape dxi_stack_dims(const dxi_unfreezer *u, dx_exprs dims, dxi_place place);
/* Returns what a shared value holds for the first sample. At a traced batch of 1, `place` may be none. */
dxi_draft_value *dxi_first_sample(dxi_unfreezer *u, const dx_value *value, dxi_place place);
/* `place` counts only for a shared value, whose first sample is repeated. */
dxi_draft_value *dxi_stacked(dxi_unfreezer *u, const dx_value *value, dxi_place place);
/* `dims` are those of the old tensor. */
dxi_draft_value *dxi_unstacked(dxi_unfreezer *u, dxi_draft_value *stack, dx_exprs dims, dxi_place place);

/* Refuses the node unless the value is batched at that place, or is shared and the same for all samples. */
void dxi_require_place(dxi_unfreezer *u, const dx_value *value, dxi_place place);
/* Returns the value, broadcast to `dims`, with the batch at that place. A shared value is repeated. */
dxi_draft_value *dxi_with_batch_at(dxi_unfreezer *u, const dx_value *value, dx_exprs dims, dxi_place place);

#endif
