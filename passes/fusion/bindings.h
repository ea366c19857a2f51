/* The symbols of a fusion group: which there are, where each is read, and how outer formulas are
 * written in them. */
#ifndef DXI_BINDINGS_H
#define DXI_BINDINGS_H

#include "dimexpr/expr_internal.h"
#include "infer/graph/graph_internal.h"

#include <dimexpr/fusion.h>

typedef struct dxi_replacements {
    dxi_expr_list from, to;
} dxi_replacements;

typedef DXI_LIST(dx_binding) dxi_binding_list;

typedef struct dxi_bindings {
    dx_graph *outer;
    dxi_arena *arena;
    dxi_binding_list list;
    dxi_map bound;            /* The symbols of the list, as a set. */
    dxi_replacements renamed; /* From compound formulas to their symbols. */
    dxi_replacements solved;  /* From outer symbols that no input carries to formulas in those. */
    dxi_replacements guessed; /* As `solved`, but right only in some formulas. */
} dxi_bindings;

/* Chooses the symbols for these outside inputs. */
dxi_bindings dxi_bind_inputs(dx_graph *outer, dxi_arena *arena, const dx_value *const *inputs, size_t count);

/* Returns a formula or type of the outer graph in the group's symbols. What cannot be written in
 * them becomes NULL: the formula, a size, or a tensor's contents. */
const dx_expr *dxi_localise(dxi_bindings *bindings, const dx_expr *formula);
const dx_type *dxi_localise_type(dxi_bindings *bindings, const dx_type *type);

/* Returns what a formula in the group's symbols stands for. */
const dx_expr *dxi_outer_meaning(dxi_bindings *bindings, const dx_expr *formula);

/* Gives the group's graph what the outer one knows of the symbols. The nodes in `members` will state
 * their own requirements again. */
void dxi_carry_facts(dxi_bindings *bindings, const dxi_map *members, dx_graph *local);

#endif
