/* The inside of a site, and the parts of the core that only the core and control flow use. */
#ifndef DXI_SITE_H
#define DXI_SITE_H

#include "dimexpr/expr_internal.h"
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
    bool stopped, rejected;
    bool opaque; /* An input, or a result of a body, is. */
};

/* Values and diagnostics. */

/* Returns a copy that lasts as long as the graph, or `text` itself if the graph borrows text. */
const char *dxi_graph_text(dx_graph *graph, const char *text);
const char *dxi_graph_vformat(dx_graph *graph, const char *format, va_list arguments) DX_PRINTF(2, 0);
const char *dxi_graph_format(dx_graph *graph, const char *format, ...) DX_PRINTF(2, 3);

/* Fills in a value and lists it, unless it is omitted or stands in a body. */
void dxi_list_value(dx_graph *graph, dx_value *value, const char *name, const dx_type *type);

/* Returns true unless a diagnostic with this cause stands already. The caller then adds one. */
bool dxi_is_new_cause(dx_graph *graph, const void *cause);

/* Stops the rule with this error, whose texts must be the graph's own. */
void dxi_reject_with(dx_site *site, dx_diagnostic error);

const dxi_attr *dxi_find_attr(const dx_node *node, const char *name);
/* Returns a body, whose absence is an error. */
const dxi_body *dxi_attr_body(dx_site *site, const char *name);

/* The budget. Steps between the first two calls count, and `nodes` were added in that time. Within a
 * body or a function they do nothing, since the outermost node pays. */

void dxi_start_spending(dx_graph *graph);
void dxi_stop_spending(dx_graph *graph, size_t nodes);
bool dxi_is_overspent(const dx_graph *graph);
void dxi_warn_if_overspent(dx_graph *graph, const dx_node *node);

/* Facts. */

/* Makes the premise a fact. DX_ERR_CONTRADICTION if it cannot be one, as for dx_facts_assume(). */
dx_status dxi_assume_premise(dx_graph *graph, dxi_premise premise);

/* Returns whether a requirement is one to show: the user can do nothing about fresh symbols. */
bool dxi_concerns_users(dx_graph *graph, const dx_expr *condition);

/* As dx_require(), on behalf of any node. `reason` must be the graph's own or static. */
void dxi_require_for(dx_site *site, const dx_node *node, const dx_expr *condition, const char *reason);

/* Returns the error for a requirement that cannot hold, with the earlier one that it conflicts with. */
dx_diagnostic dxi_explain_unmet(dx_graph *graph, dx_requirement unmet);

/* Returns a fresh symbol within the bounds that are not NULL. */
const dx_expr *dxi_fresh_within(dx_graph *graph, const dx_expr *min, const dx_expr *max, bool is_size);

/* Once a graph is crowded with formulas, reasoning about its fresh symbols costs much and tells little.
 * Returns whether it has come to that for this formula, or the graph has overspent. */
bool dxi_is_beyond_help(const dx_graph *graph, const dx_expr *formula);

/* Returns a formula of one symbol with one quotient in place of several, if the facts prove them equal.
 * Otherwise returns the formula. */
const dx_expr *dxi_as_one_quotient(dx_graph *graph, const dx_expr *formula);

/* Returns the type simplified under the facts, with fresh symbols for formulas that are too large. */
const dx_type *dxi_simplify_type(dx_graph *graph, const dx_type *type);

/* Returns the type with a fresh size for each unknown dim of a tensor, and for an unknown length. */
const dx_type *dxi_fill_sizes(dx_graph *graph, const dx_type *type);

/* Gives a value a more exact type, until the innermost scope ends. */
void dxi_refine(dx_graph *graph, const dx_value *value, const dx_type *type);

/* Scopes. Each one that is opened ends with one of the next two calls, or is left open for good. */

dxi_scope dxi_open_scope(dx_graph *graph);
/* Forgets the scope's facts. Its nodes, values and diagnostics stay. */
void dxi_close_scope(dx_graph *graph, const dxi_scope *scope);
/* Forgets all that the scope added. */
void dxi_drop_scope(dx_graph *graph, const dxi_scope *scope);

/* Calls a body with arguments of these types, as many as it takes. Returns the types of its results,
 * simplified under the facts, in the site's arena; NULL on failure. */
const dx_type **dxi_call_body(dx_site *site, const dxi_body *body, const dx_type *const *arguments);

#endif
