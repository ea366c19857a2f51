/* Carries contents and extremes through an operator that works element by element. */
#ifndef DXI_RULES_ELEMENTWISE_H
#define DXI_RULES_ELEMENTWISE_H

#include "infer/rules/helpers/numbers.h"
#include "infer/rules/helpers/values.h"

/* How the result moves as one operand grows. DXI_SCALES rises or falls with the other's sign. */
typedef enum dxi_trend { DXI_WANDERS, DXI_RISES, DXI_FALLS, DXI_SCALES } dxi_trend;

/* Has one of the two functions. More than two operands are folded from the left. */
typedef struct dxi_operation {
    dxi_unary *unary;
    dxi_binary *binary;
    dxi_trend trends[2];
    bool is_linear; /* In each operand, so that a progression stays one. */
} dxi_operation;

/* Sets what is known of the elements of output 0, whose shape and dtype are set. */
void dxi_apply_operation(dx_site *site, const dx_shape *shape, const dxi_operation *operation);

/* The rule for broadcasting all inputs and applying the dxi_operation that is the row's payload. */
void dxi_infer_operation(dx_ctx *ctx, dx_site *site);

#endif
