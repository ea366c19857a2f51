/* Renaming hides how sizes are related: g0 and g1 may stand for a*b*c and a*b. No list of facts that is made
 * in advance covers all that a rule may ask. So what a rule has left open in the group is put to the outer
 * graph, and what that proves becomes a fact of the group: a lemma. */
#ifndef DXI_LEMMAS_H
#define DXI_LEMMAS_H

#include "passes/fusion/bindings.h"

/* Starts as {bindings, members}. The caller frees `facts`. */
typedef struct dxi_lemma_finder {
    dxi_bindings *bindings;
    const dxi_map *members;
    dx_facts *facts; /* The outer graph's, but for what members have yet to require. Made on first use. */
    size_t next_premise;
} dxi_lemma_finder;

/* Returns the lemmas on what `local`, the copy of the member `outer`, has required since `first_premise`, and
 * on the choices that are left in its outputs' shapes. Members must be taken in their order. */
dxi_expr_list dxi_find_lemmas(dxi_lemma_finder *finder, const dx_node *outer, const dx_node *local,
                              size_t first_premise);

#endif
