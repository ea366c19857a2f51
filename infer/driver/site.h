/* The inside of a site, for the driver and for the rules that have bodies. */
#ifndef DXI_SITE_H
#define DXI_SITE_H

#include "infer/driver/rule_internal.h"
#include "infer/graph/graph_internal.h"

/* A rule stops by failing the context, which makes every later call do nothing. The driver clears
 * that failure when the rule returns. */
struct dx_site {
    dx_ctx *ctx;
    dx_graph *graph;
    dx_node *node;
    const void *payload;
    const dx_type **outputs;
    const dx_expr *iteration; /* What dx_loop_iteration() gave, until a loop takes it. */
    const dx_expr *split;     /* What dx_in_case() could not decide, or NULL. */
    const dx_expr *multiply_adds;
    const char *unchecked; /* Why the node may fail though its requirements hold, or NULL. */
    bool stopped, rejected;
    bool opaque; /* An input, or a result of a body, is. */
};

/* Stops the rule with this error, whose texts must be the graph's own. */
void dxi_reject_with(dx_site *site, dx_diagnostic error);

/* Returns a body, whose absence is an error. */
const dxi_body *dxi_attr_body(dx_site *site, const char *name);

/* As dx_require(), on behalf of any node. `reason` must be the graph's own or static. */
void dxi_require_for(dx_site *site, const dx_node *node, const dx_expr *condition, const char *reason);

#endif
