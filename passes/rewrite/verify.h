/* Proving that a new graph has the old one's requirements, and its outputs' shapes. */
#ifndef DXI_REWRITE_VERIFY_H
#define DXI_REWRITE_VERIFY_H

#include "passes/rewrite/draft.h"
#include "passes/rewrite/roles.h"

/* `rebuilt` was built from the draft, and neither graph is finished. Returns NULL if they match, and
 * otherwise why not, in text that the context owns. Protects the nodes whose requirements the new graph has
 * lost, and stores whether there were any. */
const char *dxi_find_mismatch(dxi_roles *roles, const dxi_draft_body *draft, dx_graph *rebuilt,
                              bool *has_protected);

#endif
