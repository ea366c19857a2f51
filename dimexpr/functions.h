/* The functions that a formula's text may call: dimexpr's own, Paddle's, sympy's and PyTorch's. Only under a
 * guard. */
#ifndef DXI_FUNCTIONS_H
#define DXI_FUNCTIONS_H

#include "dimexpr/lexer.h"

typedef struct dxi_function {
    const char *name;
    size_t count;     /* Of operands, at most 3; 0 for any number. */
    dx_kind kind;     /* Of the node that it stands for, unless it has `build`. */
    bool takes_float; /* It is one of PyTorch's ways from a float to an integer. */
    const dx_expr *(*build)(dx_ctx *ctx, const dx_expr *const *operands);
    size_t conditions; /* How many operands, from the first, are conditions. */
} dxi_function;

/* Returns NULL if there is none. */
const dxi_function *dxi_function_named(dxi_token name);

/* The operands suit the function. */
const dx_expr *dxi_call(dx_ctx *ctx, const dxi_function *function, const dx_expr *const *operands,
                        size_t count);

#endif
