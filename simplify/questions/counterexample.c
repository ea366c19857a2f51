/* Extends the solver's point to every symbol, and validates it against the conditions as they were given.
 * Sound whatever the search did, since the verdict rests on exact evaluation alone. */
#include "simplify/questions/counterexample.h"

#include "dimexpr/evaluate.h"
#include "simplify/prover/samples.h"
#include "simplify/questions/reduce.h"

/* The symbols that dxi_refute_exactly() raises one at a time, and all at once. */
enum { MOST_RAISED_SYMBOLS = 4, MOST_GREATEST_SYMBOLS = 16 };

/* Values of the symbols that have no replacement. */
typedef struct assignment {
    dx_facts *facts;
    dx_ctx *ctx;
    dxi_map values;
} assignment;

static assignment new_assignment(dx_facts *facts)
{
    return (assignment){facts, facts->ctx, {.arena = &facts->ctx->scratch}};
}

static void take_point(assignment *chosen, dxi_problem *problem)
{
    dxi_shrink(problem);
    for (size_t i = 0; i < problem->symbols.count; i++)
        dxi_map_put(&chosen->values, problem->symbols.items[i], dxi_constant(chosen->ctx, problem->point[i]));
}

static const dx_expr *value_of(assignment *chosen, const dx_expr *symbol)
{
    const dx_expr *value = dxi_map_get(&chosen->values, symbol);
    return value ? value
                 : dxi_constant(chosen->ctx, dxi_allowed_value(dxi_known_of(chosen->facts, symbol), 0));
}

static bool is_assigned(const assignment *chosen, const dx_expr *condition)
{
    dx_exprs symbols = dxi_symbols(chosen->ctx, condition);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_map_get(&chosen->values, symbols.items[i]))
            return false;
    return true;
}

/* Returns the problem of the facts near this one that have a symbol with no value yet. Chosen values stay
 * fixed. */
static dxi_problem unassigned_facts_near(const assignment *chosen, const dx_expr *fact)
{
    dx_ctx *ctx = chosen->ctx;
    dxi_expr_list near = dxi_slice(chosen->facts, &fact, 1, DXI_WIDE).conditions, unassigned = {0};
    for (size_t i = 0; i < near.count; i++)
        if (!is_assigned(chosen, near.items[i]))
            DXI_PUSH(&ctx->scratch, unassigned, near.items[i]);
    dxi_problem problem = dxi_problem_of(chosen->facts, unassigned.items, unassigned.count);
    for (size_t i = 0; i < problem.symbols.count; i++) {
        const dx_expr *symbol = problem.symbols.items[i], *value = dxi_map_get(&chosen->values, symbol);
        if (value)
            DXI_PUSH(&ctx->scratch, problem.conditions, dxi_compare(ctx, DX_EQ, symbol, value));
    }
    return problem;
}

/* Gives values to the symbols of facts that lay outside the slice. Each group has its own budget. */
static void satisfy_other_facts(assignment *chosen)
{
    dx_facts *facts = chosen->facts;
    for (size_t i = 0; i < facts->conditions.count; i++) {
        const dxi_entry *fact = facts->conditions.items[i];
        if (!fact->known->holds || is_assigned(chosen, fact->expr))
            continue;
        dxi_problem rest = unassigned_facts_near(chosen, fact->expr);
        dxi_begin_call(facts);
        if (dxi_solve(&rest, DXI_WITNESS) != DXI_SAT)
            return;
        take_point(chosen, &rest);
    }
}

static void add_point_symbols(dx_facts *facts, const dx_expr *condition, uint64_t visit)
{
    dx_exprs symbols = dxi_symbols(facts->ctx, condition);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_first_visit(dxi_entry_of(facts, symbols.items[i]), visit))
            DXI_PUSH(&facts->arena, facts->point_symbols, symbols.items[i]);
}

static void list_symbols(dx_facts *facts, const dx_expr *claim)
{
    uint64_t visit = ++facts->clock;
    facts->point_symbols.count = 0;
    for (size_t i = 0; i < facts->given.count; i++)
        add_point_symbols(facts, facts->given.items[i], visit);
    add_point_symbols(facts, claim, visit);
    dxi_sort(facts->point_symbols.items, facts->point_symbols.count);
}

static bool evaluates_to(dxi_evaluator *evaluator, const dx_expr *condition, bool truth)
{
    dxi_rational value = dxi_evaluate(evaluator, condition);
    return dxi_is_defined(value) && dxi_int_is(value.numerator, truth);
}

static bool is_counterexample(assignment *chosen, const dx_expr *claim)
{
    dx_ctx *ctx = chosen->ctx;
    dx_facts *facts = chosen->facts;
    list_symbols(facts, claim);
    dxi_expr_list symbols = facts->point_symbols;
    dxi_evaluator evaluator = dxi_evaluator_new(ctx);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_known_of(facts, symbols.items[i])->replacement)
            dxi_evaluator_bind(&evaluator, symbols.items[i], value_of(chosen, symbols.items[i])->integer);
    facts->point_values.count = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        const dx_expr *symbol = symbols.items[i], *reduced = dxi_reduce(facts, symbol);
        dxi_rational value = dxi_evaluate(&evaluator, reduced);
        if (!dxi_is_defined(value) || (dxi_int_sign(value.numerator) < 0 && !(symbol->flags & DXI_ANY_SIGN)))
            return false;
        if (reduced != symbol)
            dxi_evaluator_bind(&evaluator, symbol, value.numerator);
        DXI_PUSH(&facts->arena, facts->point_values, dxi_integer(ctx, value.numerator));
    }
    for (size_t i = 0; i < facts->given.count; i++)
        if (!evaluates_to(&evaluator, facts->given.items[i], true))
            return false;
    return evaluates_to(&evaluator, claim, false);
}

bool dxi_refute_at_point(dxi_problem *problem, const dx_expr *claim)
{
    assignment chosen = new_assignment(problem->facts);
    take_point(&chosen, problem);
    satisfy_other_facts(&chosen);
    return is_counterexample(&chosen, claim);
}

bool dxi_complete_point(dx_facts *facts, dx_exprs symbols, const int64_t *values)
{
    dxi_begin_call(facts);
    assignment chosen = new_assignment(facts);
    for (size_t i = 0; i < symbols.count; i++) {
        const int64_t value = dxi_allowed_value(dxi_known_of(facts, symbols.items[i]), values[i]);
        dxi_map_put(&chosen.values, symbols.items[i], dxi_constant(facts->ctx, value));
    }
    return is_counterexample(&chosen, dxi_boolean(facts->ctx, false));
}

/* Returns the size of the largest constant term among the problem's comparisons, or 2 if that is more. */
static dxi_int largest_constant(const dxi_problem *problem)
{
    dx_ctx *ctx = problem->facts->ctx;
    dxi_int largest = dxi_small(2);
    for (size_t i = 0; i < problem->conditions.count; i++) {
        const dx_expr *condition = problem->conditions.items[i];
        if (!dxi_is_comparison(condition->kind))
            continue;
        dxi_int constant = dxi_int_abs(ctx, dxi_poly_constant(dxi_poly_of(ctx, condition->operands[0])));
        if (dxi_int_compare(constant, largest) > 0)
            largest = constant;
    }
    return largest;
}

/* Returns the least of the bounds that listed facts put on a symbol, at the others' values. NULL if none
 * does. */
static const dx_expr *listed_upper_bound(assignment *chosen, const dxi_problem *problem,
                                         const dx_expr *symbol)
{
    dx_ctx *ctx = chosen->ctx;
    const dx_expr *least = NULL;
    for (size_t i = 1; i < problem->conditions.count; i++) {
        const dx_expr *fact = problem->conditions.items[i];
        if (fact->kind != DX_GE || !dxi_mentions(ctx, fact, symbol))
            continue;
        const dx_expr *bound = dxi_add(ctx, fact->operands[0], symbol);
        if (dxi_mentions(ctx, bound, symbol))
            continue;
        dx_exprs others = dxi_symbols(ctx, bound);
        dxi_evaluator evaluator = dxi_evaluator_new(ctx);
        for (size_t j = 0; j < others.count; j++)
            dxi_evaluator_bind(&evaluator, others.items[j], value_of(chosen, others.items[j])->integer);
        dxi_rational value = dxi_evaluate(&evaluator, bound);
        if (dxi_is_defined(value) && (!least || dxi_int_compare(value.numerator, least->integer) < 0))
            least = dxi_integer(ctx, value.numerator);
    }
    return least;
}

/* Raises each symbol to its bound, or to 1 if it has none. That is where an index overflows, if anywhere. */
static bool refute_at_greatest_point(const dxi_problem *problem, const dx_expr *claim)
{
    assignment chosen = new_assignment(problem->facts);
    const dx_expr *const *symbols = problem->symbols.items;
    size_t count =
        problem->symbols.count < MOST_GREATEST_SYMBOLS ? problem->symbols.count : MOST_GREATEST_SYMBOLS;
    for (size_t i = 0; i < count; i++) {
        const dxi_known *known = dxi_known_of(problem->facts, symbols[i]);
        int64_t value = known->range.max != INT64_MAX ? known->range.max : dxi_allowed_value(known, 1);
        dxi_map_put(&chosen.values, symbols[i], dxi_constant(chosen.ctx, value));
    }
    for (size_t i = 0; i < count; i++) {
        const dx_expr *bound = listed_upper_bound(&chosen, problem, symbols[i]);
        int64_t greatest = dxi_known_of(problem->facts, symbols[i])->range.max;
        if (bound && bound->integer.small <= greatest)
            dxi_map_put(&chosen.values, symbols[i], bound);
    }
    return is_counterexample(&chosen, claim);
}

bool dxi_refute_exactly(dxi_problem *problem, const dx_expr *claim)
{
    dx_ctx *ctx = problem->facts->ctx;
    dxi_int large = largest_constant(problem);
    assignment least = new_assignment(problem->facts);
    if (is_counterexample(&least, claim) || refute_at_greatest_point(problem, claim))
        return true;
    for (size_t i = 0; i < problem->symbols.count && i < MOST_RAISED_SYMBOLS; i++) {
        const dx_expr *symbol = problem->symbols.items[i];
        const dxi_known *known = dxi_known_of(problem->facts, symbol);
        dxi_int to_residue =
            dxi_int_mod(ctx, dxi_int_sub(ctx, dxi_small(known->residue), large), dxi_small(known->modulus));
        assignment chosen = new_assignment(problem->facts);
        dxi_map_put(&chosen.values, symbol, dxi_integer(ctx, dxi_int_add(ctx, large, to_residue)));
        if (is_counterexample(&chosen, claim))
            return true;
    }
    return false;
}
