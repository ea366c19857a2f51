/* The operations that make a formula from others. */
#ifndef DIMEXPR_PYTHON_OPERATIONS_H
#define DIMEXPR_PYTHON_OPERATIONS_H

#include <dimexpr/simplify.h>

typedef const dx_expr *binary_function(dx_ctx *ctx, const dx_expr *a, const dx_expr *b);

/* One of the two is set. */
typedef struct operation {
    binary_function *binary;
    const dx_expr *(*general)(dx_ctx *ctx, dx_exprs operands);
} operation;

/* As dx_eq() and dx_ne(), for two conditions too. */
binary_function equal, unequal;

/* Returns NULL if _native.pyi lists no such name. */
const operation *operation_named(const char *name);

const dx_expr *operate(dx_ctx *ctx, const operation *wanted, dx_exprs operands);

#endif
