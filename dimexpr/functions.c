#include "dimexpr/functions.h"

static const dx_expr *identity(dx_ctx *ctx, const dx_expr *const *operands)
{
    (void)ctx;
    return operands[0];
}

static const dx_expr *ratio(dx_ctx *ctx, const dx_expr *const *operands)
{
    return dxi_ratio(ctx, operands[0], operands[1]);
}

static const dx_expr *magnitude(dx_ctx *ctx, const dx_expr *const *operands)
{
    return dxi_node2(ctx, DX_MAX, operands[0], dxi_node1(ctx, DX_NEGATIVE, operands[0]));
}

static const dx_expr *ceiling_quotient(dx_ctx *ctx, const dx_expr *const *operands)
{
    const dx_expr *negated = dxi_node1(ctx, DX_NEGATIVE, operands[0]);
    return dxi_node1(ctx, DX_NEGATIVE, dxi_node2(ctx, DX_FLOORDIV, negated, operands[1]));
}

static const dx_expr *digit(dx_ctx *ctx, const dx_expr *const *operands)
{
    return dxi_node2(ctx, DX_MOD, dxi_node(ctx, DX_FLOORDIV, operands, 2), operands[2]);
}

static const dx_expr *truncated(dx_ctx *ctx, const dx_expr *const *operands)
{
    const dx_expr *parts[3] = {dxi_node2(ctx, DX_GE, operands[0], dxi_constant(ctx, 0))};
    parts[1] = dxi_checked_node(ctx, DX_FLOOR, operands, 1);
    parts[2] = dxi_checked_node(ctx, DX_CEIL, operands, 1);
    return dxi_node(ctx, DX_SELECT, parts, DX_COUNT(parts));
}

static const dx_expr *negation(dx_ctx *ctx, const dx_expr *const *operands)
{
    return dxi_opposite(ctx, operands[0]);
}

static const dx_expr *implication(dx_ctx *ctx, const dx_expr *const *operands)
{
    return dxi_node2(ctx, DX_OR, dxi_opposite(ctx, operands[0]), operands[1]);
}

static const dx_expr *choice_of_conditions(dx_ctx *ctx, const dx_expr *const *operands)
{
    const dx_expr *if_so = implication(ctx, operands);
    return dxi_node2(ctx, DX_AND, if_so, dxi_node2(ctx, DX_OR, operands[0], operands[2]));
}

static const dxi_function functions[] = {
    {"max", 0, DX_MAX},
    {"min", 0, DX_MIN},
    {"broadcast", 0, DX_BROADCAST},
    {"floor", 1, DX_FLOOR},
    {"ceil", 1, DX_CEIL},
    {"float32", 1, DX_TO_FLOAT32},
    {"float64", 1, DX_TO_FLOAT64},
    {"isqrt", 1, DX_ISQRT},
    /* Paddle's. sympy has the first four too. */
    {"Add", 0, DX_ADD},
    {"Mul", 0, DX_MUL},
    {"Max", 0, DX_MAX},
    {"Min", 0, DX_MIN},
    {"Broadcast", 0, DX_BROADCAST},
    {"Div", 2, DX_FLOORDIV},
    /* sympy's. */
    {"Integer", 1, .build = identity},
    {"Rational", 2, .build = ratio},
    {"Abs", 1, .build = magnitude},
    {"ceiling", 1, DX_CEIL},
    {"Mod", 2, DX_MOD},
    {"Eq", 2, DX_EQ},
    {"Ne", 2, DX_NE},
    {"Lt", 2, DX_LT},
    {"Le", 2, DX_LE},
    {"Gt", 2, DX_GT},
    {"Ge", 2, DX_GE},
    {"Equality", 2, DX_EQ},
    {"Unequality", 2, DX_NE},
    {"StrictLessThan", 2, DX_LT},
    {"LessThan", 2, DX_LE},
    {"StrictGreaterThan", 2, DX_GT},
    {"GreaterThan", 2, DX_GE},
    {"And", 0, DX_AND, .conditions = SIZE_MAX},
    {"Or", 0, DX_OR, .conditions = SIZE_MAX},
    {"Not", 1, .build = negation, .conditions = 1},
    {"Implies", 2, .build = implication, .conditions = 2},
    {"ITE", 3, .build = choice_of_conditions, .conditions = 3},
    /* PyTorch's. */
    {"Identity", 1, .build = identity},
    {"FloorDiv", 2, DX_FLOORDIV},
    {"CleanDiv", 2, DX_FLOORDIV},
    {"CeilDiv", 2, .build = ceiling_quotient},
    {"PythonMod", 2, DX_MOD},
    {"ModularIndexing", 3, .build = digit},
    {"Where", 3, DX_SELECT, .conditions = 1},
    {"FloorToInt", 1, DX_FLOOR, .takes_float = true},
    {"CeilToInt", 1, DX_CEIL, .takes_float = true},
    {"TruncToInt", 1, .build = truncated, .takes_float = true},
};

const dxi_function *dxi_function_named(dxi_token name)
{
    for (size_t i = 0; i < DX_COUNT(functions); i++)
        if (dxi_token_is(name, functions[i].name))
            return &functions[i];
    return NULL;
}

const dx_expr *dxi_call(dx_ctx *ctx, const dxi_function *function, const dx_expr *const *operands,
                        size_t count)
{
    if (function->build)
        return function->build(ctx, operands);
    if (dxi_is_list_kind(function->kind))
        return dxi_node(ctx, function->kind, operands, count);
    return dxi_checked_node(ctx, function->kind, operands, count);
}
