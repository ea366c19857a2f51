/* Python's arithmetic on integers and floats, as formulas. Integers are taken to be exact in a float, and a
 * rounding is left out only where it cannot show. */
#ifndef DXI_TORCH_PYTHON_NUMBERS_H
#define DXI_TORCH_PYTHON_NUMBERS_H

#include <dimexpr/simplify.h>

typedef enum dxi_number_kind {
    DXI_PYTHON_INTEGER,  /* Or a condition. */
    DXI_SHORT_FLOAT,     /* It has so few digits that its product with an integer is exact. */
    DXI_PYTHON_QUOTIENT, /* Of two integers, and not yet rounded. Its whole part does not depend on that. */
    DXI_PYTHON_FLOAT,
    DXI_PYTHON_ROOT /* The formula is its square. */
} dxi_number_kind;

/* It has no formula if it cannot be followed. Each function then gives none, with no failure. */
typedef struct dxi_python_number {
    const dx_expr *formula;
    dxi_number_kind kind;
} dxi_python_number;

dxi_python_number dxi_python_float(dx_ctx *ctx, double value);
dxi_python_number dxi_python_product(dx_ctx *ctx, dxi_python_number a, dxi_python_number b);
dxi_python_number dxi_python_root(dxi_python_number square);

typedef enum dxi_whole_part { DXI_PART_BELOW, DXI_PART_ABOVE, DXI_PART_TOWARD_ZERO } dxi_whole_part;
dxi_python_number dxi_python_whole_part(dx_ctx *ctx, dxi_python_number x, dxi_whole_part which);

/* Returns what a symbol stands for. */
typedef dxi_python_number dxi_number_lookup(const void *state, const dx_expr *symbol);

/* Computes what dx_parse() gave, from the left, and gives up past `budget` operands. */
dxi_python_number dxi_python_evaluate(dx_ctx *ctx, const dx_expr *parsed, dxi_number_lookup *look_up,
                                      const void *state, size_t budget);

#endif
