/* The types that a program records for its values. */
#ifndef DXI_TORCH_RECORDED_H
#define DXI_TORCH_RECORDED_H

#include "formats/torch/program.h"

/* Returns the dtype that a ScalarType stands for, which may be unknown. Accepts NULL. */
dx_dtype dxi_torch_dtype(const json_t *scalar_type);

dx_dtype dxi_recorded_dtype(const dxi_torch_value *value);

/* Reads a formula in sympy's spelling. Returns NULL, with no failure, if it has a size that depends on data,
 * or anything else that dimexpr's formulas lack. Accepts NULL. */
const dx_expr *dxi_torch_formula(dx_ctx *ctx, const char *text);

/* Returns what is recorded as a claim, in which a dim may be NULL. It is in the sizes of the graph that
 * `replaced` is building, or as exported if that is NULL. */
const dx_type *dxi_recorded_type(dx_ctx *ctx, const dxi_torch_value *value,
                                 const dxi_torch_program *replaced);

/* Returns a formula of the export in the sizes of the graph that is being built, or NULL if a symbol has
 * none. */
const dx_expr *dxi_in_built_sizes(const dxi_torch_program *program, const dx_expr *formula);

/* Returns the type of an input or a weight, or NULL if its record is missing or malformed. */
const dx_type *dxi_torch_input_type(dx_ctx *ctx, const dxi_torch_value *value);

#endif
