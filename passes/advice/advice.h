/* Warnings about a graph that runs, but not as its author meant. Each kind has a file, and a line in
 * advice.c. A warning must be true, so what cannot be shown gets none. After a failure these calls do
 * nothing. */
#ifndef DXI_ADVICE_H
#define DXI_ADVICE_H

#include "infer/graph/graph_internal.h"

typedef DXI_LIST(dx_diagnostic) dxi_diagnostic_list;

/* Returns a graph of the same model, not yet finished and under no assumptions, whose inputs have these
 * types, one for each. The caller frees it. NULL on failure. */
typedef dx_graph *dxi_retyped_inference(void *payload, const dx_type *const *input_types);

typedef struct dxi_advisor {
    dx_ctx *ctx;
    dx_graph *graph;     /* Finished, under the user's assumptions and at the bound sizes. */
    dx_graph *unassumed; /* Finished, under neither. It is `graph` if there are none. */
    dx_facts *given;     /* The assumptions and the bound sizes alone, or NULL if there are none. */
    dxi_diagnostic_list *diagnostics; /* In the context's arena. It starts with those of `graph`. */
    dxi_retyped_inference *infer_retyped;
    void *payload;

    /* Set by dxi_advise(). */
    dxi_arena scratch;
    dxi_map explained; /* The set of input sizes whose fault has a warning already. */
} dxi_advisor;

/* Adds the warnings. */
void dxi_advise(dxi_advisor *advisor);

/* For the kinds. */

/* Returns text that lasts as long as the report; never NULL. */
#define DXI_ADVICE_TEXT(advisor, ...) dxi_format(&(advisor)->ctx->arena, __VA_ARGS__)

/* Adds a warning, whatever its `severity`. Its text is not copied. */
void dxi_warn(dxi_advisor *advisor, dx_diagnostic warning);

/* Returns whether the user's assumptions and bound sizes imply the condition. */
bool dxi_is_given(const dxi_advisor *advisor, const dx_expr *condition);

/* Return a formula and a type as text, or "" on failure. */
const char *dxi_formula_text(const dxi_advisor *advisor, const dx_expr *formula);
const char *dxi_type_text(const dxi_advisor *advisor, const dx_type *type);
/* Returns the elements of a Reshape's target, with commas between. */
const char *dxi_target_text(const dxi_advisor *advisor, const dx_node *reshape);

/* Returns "a", "a and b", or "a, b, c and 5 more". */
const char *dxi_enumeration(const dxi_advisor *advisor, const char *const *items, size_t count);
/* The same, with each formula in backticks. */
const char *dxi_formula_enumeration(dxi_advisor *advisor, dx_exprs formulas);

#endif
