#include "simplify/prover/exhaustion.h"

#include "dimexpr/evaluate.h"

/* Returns the nodes to evaluate in all, or SIZE_MAX. */
static size_t cost_of(const dxi_problem *problem)
{
    size_t cost = 0;
    for (size_t i = 0; i < problem->conditions.count; i++)
        cost += problem->conditions.items[i]->size;
    for (size_t i = 0; i < problem->symbols.count; i++) {
        const dxi_known *known = dxi_known_of(problem->facts, problem->symbols.items[i]);
        int64_t width;
        if (known->range.max == INT64_MAX || known->range.min == INT64_MIN ||
            __builtin_sub_overflow(known->range.max, known->range.min, &width) ||
            __builtin_mul_overflow(cost, (size_t)(width / known->modulus) + 1, &cost))
            return SIZE_MAX;
    }
    return cost;
}

static bool holds_at_point(const dxi_problem *problem)
{
    dx_ctx *ctx = problem->facts->ctx;
    dxi_mark mark = dxi_arena_mark(&ctx->scratch);
    dxi_evaluator evaluator = dxi_evaluator_new(ctx);
    for (size_t i = 0; i < problem->symbols.count; i++)
        dxi_evaluator_bind(&evaluator, problem->symbols.items[i], dxi_small(problem->point[i]));
    bool holds = true;
    for (size_t i = 0; i < problem->conditions.count && holds; i++) {
        dxi_rational truth = dxi_evaluate(&evaluator, problem->conditions.items[i]);
        holds = dxi_is_defined(truth) && dxi_int_is(truth.numerator, 1);
    }
    dxi_arena_rewind(&ctx->scratch, mark);
    return holds;
}

/* Counts up as an odometer does. Returns false after the last point. */
static bool next_point(dxi_problem *problem)
{
    for (size_t i = 0; i < problem->symbols.count; i++) {
        const dxi_known *known = dxi_known_of(problem->facts, problem->symbols.items[i]);
        if (problem->point[i] < known->range.max) {
            problem->point[i] += known->modulus;
            return true;
        }
        problem->point[i] = known->range.min;
    }
    return false;
}

dxi_outcome dxi_try_every_point(dxi_problem *problem)
{
    dx_facts *facts = problem->facts;
    size_t cost = cost_of(problem);
    if (cost > facts->proof_steps)
        return DXI_UNDECIDED;
    facts->proof_steps -= cost;
    for (size_t i = 0; i < problem->symbols.count; i++)
        problem->point[i] = dxi_known_of(facts, problem->symbols.items[i])->range.min;
    do
        if (holds_at_point(problem))
            return DXI_SAT;
    while (next_point(problem));
    return DXI_UNSAT;
}

/* Periods. */

enum { LONGEST_PERIOD = 128, LARGEST_PERIODIC = 48 /* Nodes. */ };

/* Returns the least common multiple of the constant divisors, or 0 if one is too large or not constant. */
static int64_t lcm_of_divisors(const dx_expr *expr)
{
    int64_t multiple = 1;
    if (expr->kind == DX_FLOORDIV && !dx_expr_int64(expr->operands[1], &multiple))
        return 0;
    for (size_t i = 0; i < expr->count && multiple > 0 && multiple <= LONGEST_PERIOD; i++) {
        const int64_t inner = lcm_of_divisors(expr->operands[i]);
        multiple *= inner / dxi_gcd64(multiple, inner);
    }
    return multiple > 0 && multiple <= LONGEST_PERIOD ? multiple : 0;
}

/* Returns whether the value rises by one amount whenever the symbol does by `step`, and stores that. */
static bool rises_evenly(const dx_expr *expr, int64_t step, int64_t *rise)
{
    const dx_expr *const *operands = expr->operands;
    int64_t constant = 0;
    *rise = expr->kind == DX_SYMBOL ? step : 0;
    if (expr->kind == DX_MUL)
        return expr->count == 2 && dx_expr_int64(operands[0], &constant) &&
               rises_evenly(operands[1], step, rise) && !__builtin_mul_overflow(*rise, constant, rise);
    if (expr->kind == DX_FLOORDIV) {
        if (!dx_expr_int64(operands[1], &constant) || constant < 1 ||
            !rises_evenly(operands[0], step, rise) || *rise % constant != 0)
            return false;
        *rise /= constant;
        return true;
    }
    /* Any other function of periodic operands is periodic. */
    for (size_t i = 0; i < expr->count; i++) {
        int64_t part = 0;
        if (!rises_evenly(operands[i], step, &part) || (part != 0 && expr->kind != DX_ADD) ||
            __builtin_add_overflow(*rise, part, rise))
            return false;
    }
    return true;
}

bool dxi_period_rules_out(const dxi_problem *problem)
{
    const dx_expr *condition = problem->conditions.items[0];
    const dx_exprs symbols = dxi_symbols(problem->facts->ctx, condition);
    if (symbols.count != 1 || condition->size > LARGEST_PERIODIC || condition->flags & DXI_PARTIAL)
        return false;
    const int64_t period = lcm_of_divisors(condition);
    int64_t rise = 0, value = 0;
    if (period < 2 || !rises_evenly(condition, period, &rise))
        return false;
    const dxi_known *known = dxi_known_of(problem->facts, symbols.items[0]);
    const int64_t step = dxi_gcd64(known->modulus, period);
    const dx_expr *symbol = symbols.items[0];
    const dxi_problem alone = {problem->facts, .conditions = {&condition, 1}, .symbols = {&symbol, 1},
                               .point = &value};
    for (value = known->residue % step; value < period; value += step)
        if (holds_at_point(&alone))
            return false;
    return true;
}
