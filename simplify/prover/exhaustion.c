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
