/* Rewriting under the facts. Each function takes and gives normal forms, and its result has the
 * input's value wherever that is defined and the facts hold. Only under a guard. */
#ifndef DXI_REDUCE_H
#define DXI_REDUCE_H

#include "simplify/prover/prover.h"

/* Replaces solved symbols and resolves atoms. Comparisons are decided by intervals alone. Raises
 * DX_ERR_DOMAIN if the formula turns out to be defined nowhere. */
const dx_expr *dxi_reduce(dx_facts *facts, const dx_expr *normal);

/* dxi_reduce() as a visitor, whose state is the facts. */
const dx_expr *dxi_visit_reduced(void *facts, const dx_expr *normal);

/* As dxi_visit_reduced(), and shortens a condition. */
const dx_expr *dxi_visit_shortened(void *facts, const dx_expr *operand);

/* Of a reduced condition: drops the parts that the facts or the other parts decide. */
const dx_expr *dxi_shorten(dx_facts *facts, const dx_expr *condition);

/* Of a reduced comparison: finds a shorter one that says the same, as `n <= 8` for `min(n, 8) == n`. */
const dx_expr *dxi_restate(dx_facts *facts, const dx_expr *comparison);

/* Of a reduced condition on one symbol: finds the range that it leaves, as `n <= 10` for `n*n <= 100`. */
const dx_expr *dxi_as_range(dx_facts *facts, const dx_expr *condition);

/* Of an atom with reduced operands: returns what the facts make of it, which may need reducing. */
const dx_expr *dxi_resolve(dx_facts *facts, const dx_expr *atom);

/* As dxi_resolve(), of a whole atom that rounds. */
const dx_expr *dxi_resolve_rounding(dx_facts *facts, const dx_expr *atom);

/* One step of dxi_reduce() for a real. */
const dx_expr *dxi_reduce_real(dx_facts *facts, const dx_expr *real);

/* Of a whole number with reduced atoms: finds terms whose sum is linear, as n // 2 + (n + 1) // 2 is n. */
const dx_expr *dxi_linearize_sum(dx_facts *facts, const dx_expr *whole);

/* Of a sum of products with reduced atoms: puts x // 4 as 8*(x // 32) if they are equal and terms then
 * cancel. */
const dx_expr *dxi_align_quotients(dx_facts *facts, const dx_expr *whole);

#endif
