#include "operations.h"

#include <string.h>

/* Two conditions are equal where both hold or neither does. */
const dx_expr *equal(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    if (!dx_expr_is_condition(a) || !dx_expr_is_condition(b))
        return dx_eq(ctx, a, b);
    if (dx_simplify(ctx, a) == dx_simplify(ctx, b))
        return dx_boolean(ctx, true);
    return dx_or(ctx, dx_and(ctx, a, b), dx_not(ctx, dx_or(ctx, a, b)));
}

const dx_expr *unequal(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dx_not(ctx, equal(ctx, a, b));
}

static const dx_expr *canonical(dx_ctx *ctx, dx_exprs operands)
{
    return dx_simplify(ctx, operands.items[0]);
}

static const dx_expr *opposite(dx_ctx *ctx, dx_exprs operands)
{
    return dx_not(ctx, operands.items[0]);
}

static const dx_expr *where(dx_ctx *ctx, dx_exprs operands)
{
    return dx_select(ctx, operands.items[0], operands.items[1], operands.items[2]);
}

/* One call for any number of operands keeps them within the steps limit. */
static const dx_expr *fold(dx_ctx *ctx, dx_kind kind, dx_exprs operands)
{
    return operands.count == 1 ? canonical(ctx, operands)
                               : dx_simplify(ctx, dx_make(ctx, kind, operands.items, operands.count));
}

static const dx_expr *maximum(dx_ctx *ctx, dx_exprs operands)
{
    return fold(ctx, DX_MAX, operands);
}

static const dx_expr *minimum(dx_ctx *ctx, dx_exprs operands)
{
    return fold(ctx, DX_MIN, operands);
}

static const dx_expr *broadcast(dx_ctx *ctx, dx_exprs operands)
{
    return fold(ctx, DX_BROADCAST, operands);
}

/* These two take a formula, then keys, then as many values. */

static const dx_expr *substitute(dx_ctx *ctx, dx_exprs operands)
{
    const size_t count = operands.count / 2;
    return dx_substitute(ctx, operands.items[0], operands.items + 1, operands.items + 1 + count, count);
}

static const dx_expr *evaluate(dx_ctx *ctx, dx_exprs operands)
{
    const size_t count = operands.count / 2;
    return dx_evaluate(ctx, operands.items[0], operands.items + 1, operands.items + 1 + count, count);
}

const operation *operation_named(const char *name)
{
    static const struct {
        const char *name;
        operation operation;
    } table[] = {
        {"canonical", {.general = canonical}},   {"not", {.general = opposite}},
        {"where", {.general = where}},           {"max", {.general = maximum}},
        {"min", {.general = minimum}},           {"broadcast", {.general = broadcast}},
        {"substitute", {.general = substitute}}, {"evaluate", {.general = evaluate}},
        {"ceildiv", {.binary = dx_ceildiv}},
    };
    for (size_t i = 0; i < DX_COUNT(table); i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i].operation;
    return NULL;
}

const dx_expr *operate(dx_ctx *ctx, const operation *wanted, dx_exprs operands)
{
    return wanted->binary ? wanted->binary(ctx, operands.items[0], operands.items[1])
                          : wanted->general(ctx, operands);
}
