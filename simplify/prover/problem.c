/* Cone-of-influence slicing, or constraint independence (Cadar, Dunbar and Engler, KLEE, 2008): a
 * breadth-first search for the facts that share symbols with the goals, directly or through other facts.
 * Sound because leaving a fact out can only add solutions. */
#include "simplify/prover/problem.h"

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
    dx_exprs symbols = dxi_symbols(ctx, condition);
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

static slicer start(dx_facts *facts, const dx_expr *const *goals, size_t count)
{
    slicer slice = {.problem = {.facts = facts}, .visit = ++facts->clock};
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
    return finish(start(facts, goals, count).problem);
}

dxi_problem dxi_slice(dx_facts *facts, const dx_expr *const *goals, size_t count, dxi_effort effort)
{
    static const struct {
        size_t own, mentions;
    } quota[] = {
        [DXI_QUICK] = {16, 4}, [DXI_THOROUGH] = {32, 6}, [DXI_WIDE] = {24, 8}, [DXI_WITNESS] = {160, 64}};

    slicer slice = start(facts, goals, count);
    const dxi_expr_list *symbols = &slice.problem.symbols;
    slice.quota = quota[effort].own;
    for (size_t i = 0; i < symbols->count; i++)
        add_facts(&slice, dxi_known_of(facts, symbols->items[i])->own);

    slice.quota = quota[effort].mentions;
    for (size_t i = 0; i < symbols->count; i++) {
        const dxi_known *known = dxi_known_of(facts, symbols->items[i]);
        add_facts(&slice, known->own);
        if (effort >= DXI_WIDE || symbols->items[i]->flags & DXI_GENERATED)
            add_facts(&slice, known->mentions);
    }
    return finish(slice.problem);
}
