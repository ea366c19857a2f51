/* Runs the techniques, cheapest first. */
#include "simplify/prover/prover.h"

#include "simplify/prover/exhaustion.h"
#include "simplify/prover/samples.h"
#include "simplify/prover/search_cache.h"
#include "simplify/prover/symbolic_bounds.h"

static dxi_outcome search_within_budget(dxi_problem *problem, dxi_effort effort)
{
    static const size_t share[] = {
        [DXI_QUICK] = 50, [DXI_THOROUGH] = 16, [DXI_WIDE] = 50, [DXI_PATIENT] = 1, [DXI_WITNESS] = 1};
    dx_facts *facts = problem->facts;
    size_t budget = facts->ctx->limits[DX_LIMIT_PROOF_STEPS] / share[effort];
    if (budget > facts->proof_steps)
        budget = facts->proof_steps;
    if (budget == 0)
        return DXI_UNDECIDED;
    size_t left = budget;
    dxi_outcome outcome = dxi_cached_search(problem, effort >= DXI_PATIENT, &left);
    facts->proof_steps -= budget - left;
    return outcome;
}

/* The reserve is for symbolic bounds. */
static dxi_outcome search_but_keep_a_reserve(dxi_problem *problem, dxi_effort effort)
{
    enum { RESERVED_SHARE = 64 };
    size_t reserve = problem->facts->proof_steps / RESERVED_SHARE;
    problem->facts->proof_steps -= reserve;
    dxi_outcome outcome = search_within_budget(problem, effort);
    problem->facts->proof_steps += reserve;
    return outcome;
}

static bool rounds(const dxi_problem *problem)
{
    for (size_t i = 0; i < problem->conditions.count; i++)
        if (problem->conditions.items[i]->flags & DXI_ROUNDED)
            return true;
    return false;
}

dxi_outcome dxi_solve(dxi_problem *problem, dxi_effort effort)
{
    for (size_t i = 0; i < problem->conditions.count; i++)
        if (problem->conditions.items[i]->kind == DX_FALSE)
            return DXI_UNSAT;
    if (dxi_try_samples(problem) || (rounds(problem) && dxi_try_large_points(problem)))
        return DXI_SAT;
    if (dxi_period_rules_out(problem))
        return DXI_UNSAT;
    dxi_outcome outcome = search_within_budget(problem, effort >= DXI_PATIENT ? DXI_QUICK : effort);
    if (outcome == DXI_UNDECIDED && effort == DXI_WITNESS && rounds(problem))
        outcome = dxi_try_every_point(problem);
    if (outcome == DXI_UNDECIDED && effort >= DXI_PATIENT)
        outcome = dxi_try_random_points(problem) ? DXI_SAT : search_but_keep_a_reserve(problem, effort);
    if (outcome != DXI_UNDECIDED || effort == DXI_QUICK)
        return outcome;
    return dxi_bounds_rule_out(problem->facts, problem->conditions.items[0]) ? DXI_UNSAT : DXI_UNDECIDED;
}

bool dxi_is_unsat(dx_facts *facts, const dx_expr *const *goals, size_t count, dxi_effort effort)
{
    dxi_mark mark = dxi_arena_mark(&facts->ctx->scratch);
    dxi_problem problem = dxi_slice(facts, goals, count, effort);
    bool is_unsat = dxi_solve(&problem, effort) == DXI_UNSAT;
    dxi_arena_rewind(&facts->ctx->scratch, mark);
    return is_unsat;
}
