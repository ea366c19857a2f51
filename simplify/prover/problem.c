/* Cone-of-influence slicing, or constraint independence (Cadar, Dunbar and Engler, KLEE, 2008): a
 * breadth-first search for the facts that share symbols with the goals, directly or through other facts.
 * Sound because leaving a fact out can only add solutions. */
#include "simplify/prover/problem.h"

#include "simplify/facts/occurrences.h"

enum { MOST_FACTS_OF_A_HUB = 64 }; /* That one search looks at. */

typedef struct slicer {
    dxi_problem problem;
    uint64_t visit;
    size_t quota; /* Facts that may still be visited. */
} slicer;

static void add_condition(slicer *slice, const dx_expr *condition)
{
    dxi_problem *problem = &slice->problem;
    dx_ctx *ctx = problem->facts->ctx;
    DXI_PUSH(&ctx->scratch, problem->conditions, condition);
    dx_exprs symbols =
        problem->is_abstract ? dxi_variables(problem->facts, condition) : dxi_symbols(ctx, condition);
    dxi_step(ctx, symbols.count);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_first_visit(dxi_entry_of(problem->facts, symbols.items[i]), slice->visit))
            DXI_PUSH(&ctx->scratch, problem->symbols, symbols.items[i]);
}

static void add_facts(slicer *slice, const dxi_occurrence *use)
{
    for (; use && slice->quota > 0; use = use->next) {
        if (!dxi_first_visit(use->fact, slice->visit))
            continue;
        slice->quota--;
        if (use->fact->known->holds)
            add_condition(slice, use->fact->expr);
    }
}

static bool leads_to_new_variable(const slicer *slice, const dx_expr *fact)
{
    dx_facts *facts = slice->problem.facts;
    const dx_exprs variables = dxi_variables(facts, fact);
    for (size_t i = 0; i < variables.count; i++)
        if (dxi_entry_of(facts, variables.items[i])->visit != slice->visit &&
            !dxi_is_hub(dxi_known_of(facts, variables.items[i])))
            return true;
    return false;
}

static void add_own_facts(slicer *slice, const dxi_known *known)
{
    if (!slice->problem.is_abstract || !dxi_is_hub(known)) {
        add_facts(slice, known->own);
        return;
    }
    size_t seen = 0;
    for (const dxi_occurrence *use = known->own; use && seen < MOST_FACTS_OF_A_HUB; use = use->next, seen++)
        if (use->fact->known->holds && !leads_to_new_variable(slice, use->fact->expr))
            add_facts(slice, &(dxi_occurrence){use->fact});
    dxi_step(slice->problem.facts->ctx, seen / 2);
}

static slicer start(dx_facts *facts, const dx_expr *const *goals, size_t count, bool is_abstract)
{
    slicer slice = {.problem = {.facts = facts, .is_abstract = is_abstract}, .visit = ++facts->clock};
    for (size_t i = 0; i < count; i++)
        add_condition(&slice, goals[i]);
    return slice;
}

static dxi_problem finish(dxi_problem problem)
{
    problem.point = DXI_NEW_ZEROED(&problem.facts->ctx->scratch, int64_t, problem.symbols.count);
    return problem;
}

dxi_problem dxi_problem_of(dx_facts *facts, const dx_expr *const *goals, size_t count)
{
    return finish(start(facts, goals, count, false).problem);
}

dxi_problem dxi_slice(dx_facts *facts, const dx_expr *const *goals, size_t count, dxi_effort effort)
{
    static const struct {
        size_t own, mentions;
    } quota[] = {[DXI_QUICK] = {16, 4},
                 [DXI_THOROUGH] = {32, 6},
                 [DXI_WIDE] = {24, 8},
                 [DXI_PATIENT] = {160, 64},
                 [DXI_WITNESS] = {160, 64}};

    slicer slice = start(facts, goals, count, effort != DXI_WITNESS);
    const dxi_expr_list *symbols = &slice.problem.symbols;
    slice.quota = quota[effort].own;
    for (size_t i = 0; i < symbols->count; i++) {
        const dxi_known *known = dxi_known_of(facts, symbols->items[i]);
        add_own_facts(&slice, known);
        if (effort == DXI_WITNESS)
            add_facts(&slice, known->distant);
    }

    slice.quota = quota[effort].mentions;
    for (size_t i = 0; i < symbols->count; i++) {
        const dxi_known *known = dxi_known_of(facts, symbols->items[i]);
        add_own_facts(&slice, known);
        if (effort >= DXI_WIDE || symbols->items[i]->flags & DXI_GENERATED)
            add_facts(&slice, known->mentions);
    }
    return finish(slice.problem);
}
