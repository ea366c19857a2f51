/* Helpers for built-in rules, beside those of <dimexpr/rule.h> and with the same conventions. */
#ifndef DXI_RULE_INTERNAL_H
#define DXI_RULE_INTERNAL_H

#include "infer/type/shapes_internal.h"
#include "infer/type/type_internal.h"

#include <dimexpr/rule.h>

/* Returns memory that lasts until the rule returns. Allocation gives NULL on failure. */
dxi_arena *dxi_site_arena(dx_site *site);
#define DXI_SITE_NEW(site, type, count) DXI_NEW_ZEROED(dxi_site_arena(site), type, count)

dx_ctx *dxi_site_ctx(const dx_site *site);
/* Returns the facts so far, for questions. Assume nothing through them. */
dx_facts *dxi_site_facts(const dx_site *site);

/* As dx_reject(), whose code is "invalid-node", under another static code. */
void dxi_reject_as(dx_site *site, const char *code, const char *format, ...) DX_PRINTF(3, 4);

/* Inputs. These never stop the rule, and take an omitted input as unknown. */

dx_dtype dxi_input_dtype(const dx_site *site, size_t input);
bool dxi_input_has_rank(const dx_site *site, size_t input);
dxi_extremes dxi_input_extremes(dx_site *site, size_t input);
/* The way to the nodes around, as dx_site_node() is. A rule that takes either is not cached for that node. */
const dx_value *dxi_input_value(const dx_site *site, size_t input);

/* Formulas. */

/* Returns the formula simplified under the facts so far. */
const dx_expr *dxi_simplified(dx_site *site, const dx_expr *formula);
/* As dx_require() of `a == b`, with no work if they are one formula. Returns the simpler one. */
const dx_expr *dxi_require_equal(dx_site *site, const dx_expr *a, const dx_expr *b, const char *format, ...)
    DX_PRINTF(4, 5);
/* Returns a fresh size for how many of a value's `volume` elements are not 0. Each node that asks gets
 * the same one. */
const dx_expr *dxi_nonzero_count(dx_site *site, const dx_value *value, const dx_expr *volume);

/* Caution. See dxi_graph_distrust(). */

/* Returns whether requirements are no facts. The rule must then be exact without those that it only assumes.
 */
bool dxi_distrusts_requirements(const dx_site *site);
/* Returns whether the facts prove it, beside what is known to hold wherever the node's inputs are computed.
 */
bool dxi_holds_where_computed(dx_site *site, const dx_expr *condition);
/* Returns whether the rule must say nothing that the runtime may not bear out. */
bool dxi_distrusts_runtime(const dx_site *site);
/* Returns whether an input's value may be too large for what is taken on trust of sizes. */
bool dxi_distrusts_small_values(const dx_site *site);
/* Says that what onnxruntime infers for this node as it loads a model may not be what it then computes. */
void dxi_note_misinferred(dx_site *site);

/* Caveats. None of their conditions becomes a fact. */

/* Returns false for a step, which no runtime runs as such. */
bool dxi_concerns_onnxruntime(const dx_site *site);
bool dxi_follows_onnxruntime(const dx_site *site);
/* As dx_require() if the graph follows onnxruntime. Otherwise lists the condition, which may be false. */
void dxi_require_in_onnxruntime(dx_site *site, const dx_expr *condition, const char *format, ...)
    DX_PRINTF(3, 4);

/* Outputs. */

/* Returns whether the node has that output, and has not omitted it. */
bool dxi_has_output(const dx_site *site, size_t output);
/* Returns the output's dtype so far, which starts as the signature's. */
dx_dtype dxi_output_dtype(const dx_site *site, size_t output);
/* Sets the extremes, after the shape; NULLs are fine. If they are equal and the tensor is small and of
 * constant shape, that sets its contents. Contents that are set already stay. */
void dxi_set_output_extremes(dx_site *site, size_t output, dxi_extremes extremes);

/* Reductions. */

/* Returns a bit for each reduced axis, and all of them if there are no axes. One that is out of range or
 * repeated is an error. */
uint64_t dxi_reduced_axes(dx_site *site, dx_ints axes, size_t rank);
/* Requires that each size of `input` is 1 or the target's, aligned on the right. */
void dxi_require_broadcast_to(dx_site *site, const dx_shape *input, const dx_shape *target);

#endif
