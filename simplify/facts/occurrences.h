/* Where a fact is listed, which decides the questions that meet it. Only under a guard.
 *
 * A language model whose caches have no names has a few sizes that every layer reads, and a few more for
 * each layer. A question on one layer must not meet the facts of all the others through the shared sizes.
 * So a symbol that has been linked with many others is a hub, and a search for facts does not leave through
 * it, as a graph is cut at a vertex separator. Leaving facts out can only weaken an answer. */
#ifndef DXI_OCCURRENCES_H
#define DXI_OCCURRENCES_H

#include "simplify/facts/state.h"
#include "simplify/queries.h"

/* Returns the symbols of a formula, except that a wide broadcast stands for those inside it. */
dx_exprs dxi_variables(dx_facts *facts, const dx_expr *expr);

static inline bool dxi_is_hub(const dxi_known *variable)
{
    return variable->links >= DXI_LINKS_OF_A_HUB;
}

/* Lists a new fact under each of its symbols and variables. */
void dxi_add_occurrences(dx_facts *facts, dxi_entry *fact);

#endif
