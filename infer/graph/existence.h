/* What a value's existence implies, for a graph whose requirements are not facts.
 *
 * A value exists only if the nodes that it is computed from have run, and so have met their requirements.
 * What follows a Concat of [n] and [2*(n // 2)] may thus call both sizes n, while a value on another path may
 * not. Each node points to the set of requirements that lie behind it, and asks facts that hold just those.
 */
#ifndef DXI_EXISTENCE_H
#define DXI_EXISTENCE_H

#include "infer/graph/graph_internal.h"

/* Gives a node what lies behind its inputs. */
void dxi_inherit_existence(dx_node *node);

/* Adds a requirement of the node's own. Past a few dozen distinct ones in a graph, it is left out. */
void dxi_add_to_existence(dx_node *node, const dx_expr *requirement);

/* Returns whether the requirements behind the node prove the condition. */
bool dxi_existence_implies(const dx_node *node, const dx_expr *condition);

/* Returns the type of an input or an output with the plainer sizes that those allow. No size becomes a number
 * that way: a runtime would fold it, and might then drop the very node that has the requirement. */
const dx_type *dxi_simplify_by_existence(const dx_node *node, const dx_type *type);

void dxi_free_existences(dx_graph *graph);

#endif
