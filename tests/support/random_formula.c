#include "tests/support/random_formula.h"

formula_source formula_source_new(dx_ctx *ctx, choices *from, size_t symbol_count)
{
    formula_source source = {.ctx = ctx, .from = from, .symbol_count = symbol_count};
    source.symbols[0] = dx_symbol(ctx, "a");
    source.symbols[1] = dx_symbol(ctx, "b");
    source.symbols[2] = dx_symbol(ctx, "c");
    source.symbols[3] = dx_fresh_symbol(ctx, "t", true);
    return source;
}

static const dx_expr *huge_integer(formula_source *source)
{
    static const char *const texts[] = {"2147483648",          "9223372036854775806",  "9223372036854775807",
                                        "9223372036854775808", "18446744073709551617", "10**30"};
    return dx_parse(source->ctx, CHOOSE_FROM(source->from, texts));
}

static const dx_expr *random_integer(formula_source *source)
{
    static const int64_t common[] = {2, 1, 3, 4, 0, -1, 8, 2, 5, 6, 7, -2, -3, 12, 16, 32};
    if (source->huge_integers && one_in(source->from, 16))
        return one_in(source->from, 4) ? dx_integer(source->ctx, INT64_MIN) : huge_integer(source);
    return dx_integer(source->ctx, CHOOSE_FROM(source->from, common));
}

static const dx_expr *random_leaf(formula_source *source)
{
    if (one_in(source->from, 3))
        return random_integer(source);
    if (source->recent_count > 0 && one_in(source->from, 4))
        return source->recent[choose(source->from, source->recent_count)];
    return source->symbols[choose(source->from, source->symbol_count)];
}

static const dx_expr *random_operation(formula_source *source, dx_kind kind, int depth)
{
    const dx_expr *operands[3];
    size_t count = 2;
    if (kind == DX_NEGATIVE || kind == DX_RECIPROCAL)
        count = 1;
    else if (kind == DX_SELECT || (kind <= DX_BROADCAST && one_in(source->from, 4)))
        count = 3;
    bool often_constant = kind == DX_FLOORDIV || kind == DX_MOD || kind == DX_MUL || kind == DX_RECIPROCAL;
    for (size_t i = 0; i < count; i++) {
        if (kind == DX_SELECT && i == 0)
            operands[i] = random_condition(source, depth - 1);
        else if (often_constant && i == count - 1 && !one_in(source->from, 3))
            operands[i] = random_integer(source);
        else
            operands[i] = random_number(source, depth - 1);
    }
    return dx_make(source->ctx, kind, operands, count);
}

/* The grids of points are small, so these factors bring values to where floats have gaps. */
static const dx_expr *random_rounding(formula_source *source, int depth)
{
    static const char *const factors[] = {"1",        "1",   "float32(7/10)", "float32(1/3)", "float64(1/10)",
                                          "1/7",      "3/2", "1/4",           "5592405",      "2**24 + 1",
                                          "2**53 - 1"};
    static const dx_kind kinds[] = {DX_TO_FLOAT32, DX_TO_FLOAT32, DX_TO_FLOAT32, DX_TO_FLOAT64, DX_ISQRT};
    dx_ctx *ctx = source->ctx;
    const dx_expr *operands[2] = {random_number(source, depth - 1)};
    operands[1] = dx_parse(ctx, CHOOSE_FROM(source->from, factors));
    const dx_expr *operand = dx_make(ctx, one_in(source->from, 5) ? DX_ADD : DX_MUL, operands, 2);
    const dx_expr *rounded = dx_make(ctx, CHOOSE_FROM(source->from, kinds), &operand, 1);
    return one_in(source->from, 2) ? rounded
                                   : dx_make(ctx, one_in(source->from, 3) ? DX_CEIL : DX_FLOOR, &rounded, 1);
}

const dx_expr *random_number(formula_source *source, int depth)
{
    static const dx_kind kinds[] = {DX_NO_KIND, DX_NO_KIND, DX_NO_KIND,  DX_ADD,       DX_ADD,       DX_ADD,
                                    DX_MUL,     DX_MUL,     DX_NEGATIVE, DX_FLOORDIV,  DX_FLOORDIV,  DX_MOD,
                                    DX_MAX,     DX_MIN,     DX_SELECT,   DX_BROADCAST, DX_RECIPROCAL};
    if (source->roundings && depth > 0 && one_in(source->from, 4))
        return random_rounding(source, depth);
    dx_kind kind = depth > 0 ? kinds[choose(source->from, DX_COUNT(kinds) - !source->fractions)] : DX_NO_KIND;
    if (kind == DX_NO_KIND)
        return random_leaf(source);
    const dx_expr *formula = random_operation(source, kind, depth);
    if (depth <= 2 && source->recent_count < DX_COUNT(source->recent))
        source->recent[source->recent_count++] = formula;
    return formula;
}

const dx_expr *random_condition(formula_source *source, int depth)
{
    bool joined = depth > 0 && one_in(source->from, 4);
    dx_kind kind = (dx_kind)(joined ? choose_between(source->from, DX_AND, DX_OR)
                                    : choose_between(source->from, DX_EQ, DX_GE));
    const dx_expr *operands[2];
    for (size_t i = 0; i < DX_COUNT(operands); i++)
        operands[i] = joined ? random_condition(source, depth - 1) : random_number(source, depth);
    return dx_make(source->ctx, kind, operands, DX_COUNT(operands));
}

void random_point(formula_source *source, const dx_expr **values)
{
    for (size_t i = 0; i < source->symbol_count; i++) {
        int64_t most = one_in(source->from, 2) ? 17 : 2, least = i == MOST_FORMULA_SYMBOLS - 1 ? -most : 0;
        values[i] = one_in(source->from, 8)
                        ? huge_integer(source)
                        : dx_integer(source->ctx, choose_between(source->from, least, most));
    }
}

const dx_expr *value_at(formula_source *source, const dx_expr *formula, const dx_expr *const *values)
{
    const dx_expr *value = dx_evaluate(source->ctx, formula, source->symbols, values, source->symbol_count);
    dx_status status = dx_ctx_status(source->ctx);
    if (status == DX_ERR_DOMAIN || status == DX_ERR_LIMIT)
        dx_ctx_clear(source->ctx);
    return value;
}
