/* Branch and cut, depth first: solves the relaxation, finds what its solution violates, and refines it with a
 * lemma, a cut or a case split. A case that is refuted without its own assumption refutes its siblings too,
 * which is conflict-directed backjumping (Prosser, Hybrid Algorithms for the Constraint Satisfaction Problem,
 * 1993).
 *
 * Sound because the cases of a split cover every point, and DXI_UNSAT is said only when the relaxation of
 * every case is infeasible. */
#include "simplify/prover/search.h"

#include "simplify/prover/products.h"
#include "simplify/prover/samples.h"
#include "simplify/prover/splits.h"

enum {
    MOST_LEVELS = 64, /* The bits of dxi_reasons. */
    MOST_CUTS = 24,   /* In one case, as for the next. */
    MOST_LEMMA_ROUNDS = 24,
    FEW_CUTS = 4, /* After these, a remainder by a small divisor is split instead. */
    SMALL_DIVISOR = 16,
    MOST_NEW_MONOMIALS = 4, /* In one lemma. */
    MOST_UNBOUNDED_SPLITS =
        6 /* Nested cases that leave a polynomial unbounded, and so could go on for ever. */
};

typedef struct assertion {
    dxi_constraint *constraint;
    dxi_reasons reasons;
} assertion;

typedef struct search {
    dxi_problem *problem;
    dxi_encoding encoding;
    dxi_relaxation *relaxation;
    DXI_LIST(assertion) asserted;
    bool tries_all_cases;
    int level, unbounded_splits;
} search;

typedef struct result {
    dxi_outcome outcome;
    dxi_reasons reasons; /* For DXI_UNSAT. */
} result;

static result explore(search *state);

static void assert_constraint(search *state, dxi_constraint *constraint, dxi_reasons reasons)
{
    if (!constraint || constraint->asserted)
        return;
    constraint->asserted = true;
    DXI_PUSH(state->relaxation->arena, state->asserted, (assertion){constraint, reasons});
    if (constraint->kind == DXI_AT_LEAST_ZERO)
        dxi_relaxation_assume(state->relaxation, constraint->form, reasons);
    else if (constraint->kind == DXI_ALL)
        for (size_t i = 0; i < constraint->count; i++)
            assert_constraint(state, constraint->parts[i], reasons);
}

static bool is_satisfied(dxi_relaxation *relaxation, const dxi_constraint *constraint)
{
    if (relaxation->steps == 0)
        return true;
    dxi_spend(&relaxation->steps, 1);
    if (constraint->kind == DXI_AT_LEAST_ZERO)
        return dxi_value_of(relaxation, constraint->form) >= DXI_VIOLATED;
    for (size_t i = 0; i < constraint->count; i++) {
        const dxi_constraint *part = constraint->parts[i];
        bool holds = part->asserted || is_satisfied(relaxation, part);
        if (holds && constraint->kind == DXI_ANY)
            return true;
        if (!holds && constraint->kind == DXI_ALL)
            return false;
    }
    return constraint->kind == DXI_ALL;
}

static const assertion *violated_disjunction(const search *state)
{
    for (size_t i = 0; i < state->asserted.count; i++) {
        const dxi_constraint *constraint = state->asserted.items[i].constraint;
        if (constraint->kind == DXI_ANY && !is_satisfied(state->relaxation, constraint))
            return &state->asserted.items[i];
    }
    return NULL;
}

static bool involves_product(const dxi_relaxation *relaxation, dxi_form form)
{
    for (uint32_t i = 0; i < form.count; i++) {
        const dxi_unknown *unknown = dxi_unknown_of(relaxation, form.terms[i].monomial);
        if (unknown && (unknown->is_factor || unknown->degree > 1))
            return true;
    }
    return false;
}

static bool is_undecided_choice(const dxi_relaxation *relaxation, const dxi_constraint *constraint)
{
    if (constraint->kind != DXI_ANY || constraint->is_exclusive)
        return false;
    bool is_in_product = false;
    for (size_t i = 0; i < constraint->count; i++) {
        if (constraint->parts[i]->asserted)
            return false;
        if (involves_product(relaxation, constraint->parts[i]->form))
            is_in_product = true;
    }
    return is_in_product;
}

/* Finds a max or min in a product that no case has decided. The solution satisfies it, but only
 * premises are multiplied. */
static const assertion *undecided_choice(const search *state)
{
    for (size_t i = 0; i < state->asserted.count; i++)
        if (is_undecided_choice(state->relaxation, state->asserted.items[i].constraint))
            return &state->asserted.items[i];
    return NULL;
}

/* Explores one part of a disjunction. Inequalities among the earlier parts are taken to be false, which is
 * semantic branching. */
static result explore_case(search *state, const dxi_constraint *cases, size_t index, dxi_reasons level_bit)
{
    dxi_relaxation *relaxation = state->relaxation;
    dxi_checkpoint checkpoint = dxi_relaxation_save(relaxation);
    size_t asserted = state->asserted.count;
    int unbounded_splits = state->unbounded_splits;
    assert_constraint(state, cases->parts[index], level_bit);
    for (size_t i = 0; i < index; i++)
        if (cases->parts[i]->kind == DXI_AT_LEAST_ZERO && !cases->is_exclusive)
            dxi_relaxation_assume(relaxation,
                                  dxi_form_affine(relaxation->tableau.arena, -1, cases->parts[i]->form, -1),
                                  level_bit);
    state->level++;
    if (cases->is_unbounded && index > 0)
        state->unbounded_splits++;
    result found = explore(state);
    state->level--;
    state->unbounded_splits = unbounded_splits;
    while (state->asserted.count > asserted)
        state->asserted.items[--state->asserted.count].constraint->asserted = false;
    dxi_relaxation_roll_back(relaxation, &checkpoint);
    return found;
}

static result explore_cases(search *state, assertion cases)
{
    if (state->level == MOST_LEVELS)
        return (result){DXI_UNDECIDED};
    dxi_reasons level_bit = (dxi_reasons)1 << state->level;
    result all = {DXI_UNSAT, cases.reasons};
    for (size_t i = 0; i < cases.constraint->count; i++) {
        result one = explore_case(state, cases.constraint, i, level_bit);
        bool backjumps = one.outcome == DXI_UNSAT && !(one.reasons & level_bit);
        if (one.outcome == DXI_SAT || backjumps)
            return one;
        if (one.outcome == DXI_UNDECIDED && (!state->tries_all_cases || state->relaxation->steps == 0))
            return one;
        if (one.outcome == DXI_UNDECIDED)
            all.outcome = DXI_UNDECIDED;
        all.reasons |= one.reasons & ~level_bit;
    }
    return all;
}

static result explore_signs(search *state, dxi_form form, bool is_unbounded)
{
    if (form.invalid || (is_unbounded && state->unbounded_splits == MOST_UNBOUNDED_SPLITS))
        return (result){DXI_UNDECIDED};
    dxi_arena *arena = state->relaxation->tableau.arena;
    dxi_constraint at_least = {.form = form}, at_most = {.form = dxi_form_affine(arena, -1, form, 0)};
    dxi_constraint zero = {.kind = DXI_ALL, .parts = (dxi_constraint *[]){&at_least, &at_most}, .count = 2};
    dxi_constraint below = {.form = dxi_form_affine(arena, -1, form, -1)};
    dxi_constraint above = {.form = dxi_form_affine(arena, 1, form, -1)};
    dxi_constraint signs = {.kind = DXI_ANY,
                            .is_exclusive = true,
                            .is_unbounded = is_unbounded,
                            .parts = (dxi_constraint *[]){&zero, &below, &above},
                            .count = 3};
    return explore_cases(state, (assertion){&signs, 0});
}

/* Returns SIZE_MAX if the solution is whole. */
static size_t first_fractional_unknown(const dxi_relaxation *relaxation)
{
    for (size_t i = 0; i < relaxation->unknown_count; i++)
        if (!dxi_tableau_is_whole(&relaxation->tableau, i))
            return i;
    return SIZE_MAX;
}

/* The value of a form with each unknown rounded down. Wrapping does no harm, since the point is then
 * evaluated. */
static int64_t rounded_value(const dxi_relaxation *relaxation, dxi_form form)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < form.count; i++) {
        const dxi_unknown *unknown = dxi_unknown_of(relaxation, form.terms[i].monomial);
        int64_t factor =
            unknown ? dxi_tableau_floor(&relaxation->tableau, (size_t)(unknown - relaxation->unknowns)) : 1;
        value += (uint64_t)form.terms[i].coefficient * (uint64_t)factor;
    }
    return (int64_t)value;
}

/* The rounding heuristic: says whether the rounded solution, or a neighbour, solves the real problem. */
static bool rounds_to_solution(search *state)
{
    for (size_t i = 0; i < state->problem->symbols.count; i++)
        state->problem->point[i] = rounded_value(state->relaxation, state->encoding.symbols[i]);
    dxi_spend(&state->relaxation->steps, 4 * state->asserted.count);
    return dxi_try_neighbours(state->problem);
}

/* Returns whether it added a lemma. */
typedef bool lemma_source(dxi_relaxation *relaxation);

static bool derive_cheap_lemmas(dxi_relaxation *relaxation)
{
    return relaxation->degree > 1 && dxi_derive_multiples(relaxation, 0, relaxation->degree);
}

/* Stops at the first kind that adds a lemma. */
static bool derive_costly_lemmas(dxi_relaxation *relaxation)
{
    int degree = relaxation->degree;
    return dxi_derive_pair_products(relaxation) || dxi_derive_multiples(relaxation, 1, degree) ||
           dxi_derive_squares(relaxation) || dxi_derive_multiples(relaxation, MOST_NEW_MONOMIALS, degree) ||
           dxi_derive_tightened_sums(relaxation) || dxi_derive_multiples(relaxation, 1, degree + 1);
}

static bool add_lemmas(dxi_relaxation *relaxation, lemma_source *derive, int *rounds)
{
    if (*rounds == MOST_LEMMA_ROUNDS || !derive(relaxation))
        return false;
    ++*rounds;
    return true;
}

/* Where cuts have not made the solution whole, picks a remainder to split on instead. */
static dxi_form remainder_to_split(search *state, int cuts)
{
    if (cuts != FEW_CUTS && cuts != MOST_CUTS)
        return DXI_INVALID_FORM;
    return dxi_split_on_remainder(state->relaxation, &state->encoding,
                                  cuts == FEW_CUTS ? SMALL_DIVISOR : INT64_MAX);
}

static dxi_form cofactor_to_split(search *state)
{
    return state->unbounded_splits < MOST_UNBOUNDED_SPLITS ? dxi_split_on_cofactor(state->relaxation)
                                                           : DXI_INVALID_FORM;
}

/* Refines one case in this order: disjunctions, lemmas on the products at hand, fractional values, then the
 * products that are still wrong. */
static result explore(search *state)
{
    dxi_relaxation *relaxation = state->relaxation;
    int cut_rounds = 0, lemma_rounds = 0;
    for (;;) {
        result refuted = {DXI_UNSAT};
        dxi_feasibility feasibility = dxi_relaxation_solve(relaxation, &refuted.reasons);
        if (feasibility != DXI_FEASIBLE)
            return feasibility == DXI_INFEASIBLE ? refuted : (result){DXI_UNDECIDED};

        const assertion *violated = violated_disjunction(state);
        if (violated)
            return explore_cases(state, *violated);
        if (add_lemmas(relaxation, derive_cheap_lemmas, &lemma_rounds))
            continue;

        size_t fractional = first_fractional_unknown(relaxation);
        if (fractional != SIZE_MAX) {
            dxi_form remainder = remainder_to_split(state, cut_rounds);
            if (!remainder.invalid)
                return rounds_to_solution(state) ? (result){DXI_SAT} : explore_signs(state, remainder, false);
            cut_rounds++;
            if (cut_rounds <= MOST_CUTS) {
                dxi_tableau_cut(&relaxation->tableau, fractional);
                continue;
            }
        }
        if (rounds_to_solution(state))
            return (result){DXI_SAT};
        if (fractional < relaxation->variable_count)
            return explore_signs(state, dxi_split_on_value(relaxation, fractional), true);
        if (relaxation->degree < 2)
            return (result){DXI_UNDECIDED};

        const assertion *choice = undecided_choice(state);
        if (choice)
            return explore_cases(state, *choice);
        dxi_form cofactor = cofactor_to_split(state);
        if (!cofactor.invalid)
            return explore_signs(state, cofactor, true);
        if (!add_lemmas(relaxation, derive_costly_lemmas, &lemma_rounds))
            return explore_signs(state, dxi_split_on_factor(relaxation), true);
    }
}

dxi_outcome dxi_search(dxi_problem *problem, bool tries_all_cases, size_t *steps)
{
    search state = {.problem = problem, .encoding = dxi_encode(problem), .tries_all_cases = tries_all_cases};
    state.relaxation = dxi_relax(problem->facts, &state.encoding, *steps);
    assert_constraint(&state, state.encoding.root, 0);
    dxi_outcome outcome = explore(&state).outcome;
    *steps = state.relaxation->steps;
    return outcome;
}
