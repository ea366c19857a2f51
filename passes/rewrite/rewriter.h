/* One walk over the old graph, in order, which makes the draft of the new one.
 *
 * Each decision rests only on the requirements of the nodes before it. So a node that stays gets the operands
 * that it always got, at sizes that it refuses too. A value whose elements are formulas is not made where the
 * old graph makes it, but when a node asks for it, in the cheapest way at that point.
 *
 * A body's facts end with it. So whatever is learnt while it is open, even of an outer value, has it for a
 * scope. */
#ifndef DXI_REWRITE_REWRITER_H
#define DXI_REWRITE_REWRITER_H

#include "passes/rewrite/draft.h"
#include "passes/rewrite/roles.h"

/* What has become of a value of the old graph. With neither, it is made when it is asked for. */
typedef struct dxi_fate {
    dxi_draft_value *value;
    const dxi_draft_body *scope; /* Under whose facts that value was chosen. */
    const dx_value *same_as;
    unsigned depth; /* Of the nodes that are not made yet and lead to it. */
} dxi_fate;

/* A tensor whose dims, or a vector whose elements, are sizes that can be read at run time. */
typedef struct dxi_holder {
    dxi_draft_value *value;
    dxi_draft_value *vector; /* The value itself, or its Shape once there is one. */
    const dx_type *sizes;    /* The type of that vector, under the facts of `scope`. */
    const dxi_draft_body *scope;
} dxi_holder;

/* A scalar of the old graph that is not made yet, and the body in which it may be. */
typedef struct dxi_waiting {
    const dx_value *value;
    const dxi_draft_body *body;
} dxi_waiting;

typedef struct dxi_rewriter {
    dx_ctx *ctx;
    dxi_arena *arena; /* Of the draft and the tables below. */
    dxi_arena scratch;
    const dxi_roles *roles;
    dx_graph *known;          /* It has no nodes, only the facts so far. */
    const dxi_map *spellings; /* As dxi_find_spellings() gives them. */
    dxi_map respelled;        /* From a type to what it was last found to be. */
    dxi_draft_body *open;
    dxi_fate *fates; /* By the id of a value. */
    DXI_LIST(dxi_holder *) holders;
    dxi_map holder_of_type;
    dxi_map value_of_type; /* To a dxi_holder, for integers and booleans that are tracked. */
    dxi_map waiting_of_type;
    bool follows_old_graph; /* To such a scalar. */
    dxi_set nodes;          /* The pure ones, by operator, attributes and inputs. */
} dxi_rewriter;

/* walk.c. Returns the draft, in the arena, or NULL on failure. */
dxi_draft_body *dxi_rewrite_graph(const dxi_roles *roles, const dxi_map *spellings, dxi_arena *arena);

/* known.c */

/* Maps formulas of the old graph to the shorter ones that its finished twin has in their places. Those may
 * rest on any requirement, so each is proved again before it is used. */
dxi_map dxi_find_spellings(const dx_graph *old, const dx_graph *finished, dxi_arena *arena);

/* Returns the type under the facts so far. Accepts NULL. */
const dx_type *dxi_plainest_type(dxi_rewriter *r, const dx_type *type);
/* Returns the value's type under the facts so far. Accepts NULL, as dx_value_type() does. */
const dx_type *dxi_type_now(dxi_rewriter *r, const dx_value *value);
bool dxi_is_known(dxi_rewriter *r, const dx_expr *condition);
/* Returns whether both lists are there, and their formulas are equal under the facts so far. */
bool dxi_are_same(dxi_rewriter *r, dx_exprs a, dx_exprs b);
/* Returns the type of an int64 vector with these elements, or of a scalar with the one. */
const dx_type *dxi_sizes_type(dx_ctx *ctx, dx_exprs sizes, bool is_scalar);

/* interface.c */

/* Makes a body with the subgraph's inputs the open one. `types` are theirs, or NULL to keep the old. Returns
 * NULL on failure. */
dxi_draft_body *dxi_open_draft_body(dxi_rewriter *r, const dx_subgraph *subgraph,
                                    const dx_type *const *types);
/* Once the outputs of the open body are listed, makes each a value that can have the old output's name. */
void dxi_settle_outputs(dxi_rewriter *r);

/* emit.c */

/* Returns one with no facts and no open body, which is usable unless the context has failed. Freeing it
 * leaves the draft. */
dxi_rewriter dxi_new_rewriter(const dxi_roles *roles, const dxi_map *spellings, dxi_arena *arena);
void dxi_free_rewriter(dxi_rewriter *r);

/* These add to the open body, and return NULL on failure. */

/* Adds a node like `model`, whose inputs are copied, unless it is pure and one like it can be seen. Its
 * outputs are those of its original, or else one of that type. */
dxi_draft_node *dxi_emit_node(dxi_rewriter *r, dxi_draft_node model, const dx_type *type);
/* The same for a new node with one output, which it returns. */
dxi_draft_value *dxi_emit_new(dxi_rewriter *r, dxi_draft_node model, const dx_type *type);
/* Returns the constant with these contents. `original` may be NULL. */
dxi_draft_value *dxi_emit_constant(dxi_rewriter *r, const dx_type *type, const dx_value *original);
/* Returns a value with no producer, which the caller lists. */
dxi_draft_value *dxi_new_draft_value(dxi_rewriter *r, dxi_draft_body *body, const dx_value *original,
                                     const dx_type *type);

/* supply.c. A cost is a number of nodes. */

/* Returns the value that one of the old graph is the same as, which may be itself. */
const dx_value *dxi_unaliased(const dxi_rewriter *r, const dx_value *value);
/* Returns whether the value has been made, where it can be seen. */
bool dxi_is_made(const dxi_rewriter *r, const dx_value *value);
/* Notes which value of the draft stands for it, until the open body ends. */
void dxi_set_made(dxi_rewriter *r, const dx_value *value, dxi_draft_value *made);
/* Returns the draft's value for one of the old graph, and makes it if need be. NULL for NULL. */
dxi_draft_value *dxi_supply(dxi_rewriter *r, const dx_value *value);
/* Returns what that would cost, or some number that is at least `limit`. */
size_t dxi_cost_to_supply(dxi_rewriter *r, const dx_value *value, size_t limit);
/* Makes a node of the old graph, or a cheaper one in its place, and gives its outputs their fates. */
void dxi_make_node(dxi_rewriter *r, const dx_node *node);
/* Makes it as it is, with these inputs where they are not NULL. `inputs` may be NULL. */
dxi_draft_node *dxi_copy_node(dxi_rewriter *r, const dx_node *node, dxi_draft_value *const *inputs);

#endif
