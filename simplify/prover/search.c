/* Solves the relaxation, looks for what its solution gets wrong, and mends that with a lemma, a cut
 * or a case split. Sound because the cases of a split cover every point, and "no point" is said only
 * when the relaxation of every case has no solution. A case that is refuted without its own
 * assumption refutes its siblings too. */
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
    MOST_OPEN_SPLITS = 6    /* Nested cases that leave a polynomial unbounded, and so could go on for ever. */
};

typedef struct assertion {
    dxi_clause *clause;
    dxi_reasons reasons;
} assertion;

typedef struct search {
    dxi_problem *problem;
    dxi_encoding encoding;
    dxi_relaxation *relaxation;
    DXI_LIST(assertion) asserted;
    bool persists;
    int level, open_splits;
} search;

typedef struct result {
    dxi_outcome outcome;
    dxi_reasons reasons; /* For DXI_NO_POINT. */
} result;

static result explore(search *state);

static void assert_clause(search *state, dxi_clause *clause, dxi_reasons reasons)
{
    if (!clause || clause->asserted)
        return;
    clause->asserted = true;
    DXI_PUSH(state->relaxation->arena, state->asserted, (assertion){clause, reasons});
    if (clause->kind == DXI_AT_LEAST_ZERO)
        dxi_relaxation_assume(state->relaxation, clause->form, reasons);
    else if (clause->kind == DXI_ALL)
        for (size_t i = 0; i < clause->count; i++)
            assert_clause(state, clause->parts[i], reasons);
}

static bool is_satisfied(dxi_relaxation *relaxation, const dxi_clause *clause)
{
    if (relaxation->steps == 0)
        return true;
    dxi_spend(&relaxation->steps, 1);
    if (clause->kind == DXI_AT_LEAST_ZERO)
        return dxi_value_of(relaxation, clause->form) >= DXI_VIOLATED;
    bool decisive = clause->kind == DXI_ANY;
    for (size_t i = 0; i < clause->count; i++)
        if ((clause->parts[i]->asserted || is_satisfied(relaxation, clause->parts[i])) == decisive)
            return decisive;
    return !decisive;
}

static const assertion *broken_disjunction(const search *state)
{
    for (size_t i = 0; i < state->asserted.count; i++) {
        const dxi_clause *clause = state->asserted.items[i].clause;
        if (clause->kind == DXI_ANY && !is_satisfied(state->relaxation, clause))
            return &state->asserted.items[i];
    }
    return NULL;
}

static bool holds_a_factor(const dxi_relaxation *relaxation, dxi_form form)
{
    for (uint32_t i = 0; i < form.count; i++) {
        const dxi_unknown *unknown = dxi_unknown_of(relaxation, form.cells[i].monomial);
        if (unknown && (unknown->is_factor || unknown->degree > 1))
            return true;
    }
    return false;
}

/* Finds a max or min in a product that no case has decided. The solution satisfies it, but only
 * premises are multiplied. */
static const assertion *undecided_choice(const search *state)
{
    for (size_t i = 0; i < state->asserted.count; i++) {
        const dxi_clause *clause = state->asserted.items[i].clause;
        bool is_decided = clause->kind != DXI_ANY || clause->is_exclusive, matters = false;
        for (size_t j = 0; j < clause->count && !is_decided; j++) {
            is_decided = clause->parts[j]->asserted;
            matters |= holds_a_factor(state->relaxation, clause->parts[j]->form);
        }
        if (!is_decided && matters)
            return &state->asserted.items[i];
    }
    return NULL;
}

/* Explores one part of a disjunction. Inequalities among the earlier parts are taken to be false. */
static result explore_case(search *state, const dxi_clause *cases, size_t index, dxi_reasons own)
{
    dxi_relaxation *relaxation = state->relaxation;
    dxi_checkpoint checkpoint = dxi_relaxation_save(relaxation);
    size_t asserted = state->asserted.count;
    int open_splits = state->open_splits;
    assert_clause(state, cases->parts[index], own);
    for (size_t i = 0; i < index; i++)
        if (cases->parts[i]->kind == DXI_AT_LEAST_ZERO && !cases->is_exclusive)
            dxi_relaxation_assume(
                relaxation, dxi_form_affine(relaxation->tableau.arena, -1, cases->parts[i]->form, -1), own);
    state->level++;
    state->open_splits += cases->is_open && index > 0;
    result found = explore(state);
    state->level--;
    state->open_splits = open_splits;
    while (state->asserted.count > asserted)
        state->asserted.items[--state->asserted.count].clause->asserted = false;
    dxi_relaxation_roll_back(relaxation, &checkpoint);
    return found;
}

static result explore_cases(search *state, assertion cases)
{
    if (state->level == MOST_LEVELS)
        return (result){DXI_UNSURE};
    dxi_reasons own = (dxi_reasons)1 << state->level;
    result all = {DXI_NO_POINT, cases.reasons};
    for (size_t i = 0; i < cases.clause->count; i++) {
        result one = explore_case(state, cases.clause, i, own);
        if (one.outcome == DXI_POINT || (one.outcome == DXI_NO_POINT && !(one.reasons & own)))
            return one;
        if (one.outcome == DXI_UNSURE && (!state->persists || state->relaxation->steps == 0))
            return one;
        if (one.outcome == DXI_UNSURE)
            all.outcome = DXI_UNSURE;
        all.reasons |= one.reasons & ~own;
    }
    return all;
}

static result explore_signs(search *state, dxi_form form, bool is_open)
{
    if (form.lost || (is_open && state->open_splits == MOST_OPEN_SPLITS))
        return (result){DXI_UNSURE};
    dxi_arena *arena = state->relaxation->tableau.arena;
    dxi_clause at_least = {.form = form}, at_most = {.form = dxi_form_affine(arena, -1, form, 0)};
    dxi_clause zero = {.kind = DXI_ALL, .parts = (dxi_clause *[]){&at_least, &at_most}, .count = 2};
    dxi_clause below = {.form = dxi_form_affine(arena, -1, form, -1)};
    dxi_clause above = {.form = dxi_form_affine(arena, 1, form, -1)};
    dxi_clause signs = {.kind = DXI_ANY,
                        .is_exclusive = true,
                        .is_open = is_open,
                        .parts = (dxi_clause *[]){&zero, &below, &above},
                        .count = 3};
    return explore_cases(state, (assertion){&signs, 0});
}

/* Returns SIZE_MAX if the solution is whole. */
static size_t first_fraction(const dxi_relaxation *relaxation)
{
    for (size_t i = 0; i < relaxation->unknown_count; i++)
        if (!dxi_tableau_is_whole(&relaxation->tableau, i))
            return i;
    return SIZE_MAX;
}

/* Says whether the symbols' values in the solution, or some next to them, solve the real problem. */
static bool leads_to_point(search *state)
{
    const dxi_relaxation *relaxation = state->relaxation;
    for (size_t i = 0; i < state->problem->symbols.count; i++) {
        dxi_form symbol = state->encoding.symbols[i];
        uint64_t value = 0; /* Wrapping does no harm, since the point is put to the test. */
        for (uint32_t j = 0; j < symbol.count; j++) {
            const dxi_unknown *unknown = dxi_unknown_of(relaxation, symbol.cells[j].monomial);
            int64_t factor =
                unknown ? dxi_tableau_floor(&relaxation->tableau, (size_t)(unknown - relaxation->unknowns))
                        : 1;
            value += (uint64_t)symbol.cells[j].coefficient * (uint64_t)factor;
        }
        state->problem->point[i] = (int64_t)value;
    }
    dxi_spend(&state->relaxation->steps, 4 * state->asserted.count);
    return dxi_try_nearby(state->problem);
}

/* How much has been tried in one case. */
typedef struct attempts {
    int cuts, lemma_rounds;
} attempts;

static bool add_near_lemmas(dxi_relaxation *relaxation, attempts *tried)
{
    bool added = relaxation->degree > 1 && tried->lemma_rounds < MOST_LEMMA_ROUNDS &&
                 dxi_derive_multiples(relaxation, 0, relaxation->degree);
    tried->lemma_rounds += added;
    return added;
}

static bool add_far_lemmas(dxi_relaxation *relaxation, attempts *tried)
{
    int degree = relaxation->degree;
    bool added =
        tried->lemma_rounds < MOST_LEMMA_ROUNDS &&
        (dxi_derive_pair_products(relaxation) || dxi_derive_multiples(relaxation, 1, degree) ||
         dxi_derive_squares(relaxation) || dxi_derive_multiples(relaxation, MOST_NEW_MONOMIALS, degree) ||
         dxi_derive_rounded_sums(relaxation) || dxi_derive_multiples(relaxation, 1, degree + 1));
    tried->lemma_rounds += added;
    return added;
}

/* Mends the solution in this order: disjunctions, lemmas on the products at hand, fractions, then the
 * products that are still wrong. */
static result explore(search *state)
{
    dxi_relaxation *relaxation = state->relaxation;
    for (attempts tried = {0};;) {
        result refuted = {DXI_NO_POINT};
        dxi_feasibility feasibility = dxi_relaxation_solve(relaxation, &refuted.reasons);
        if (feasibility != DXI_FEASIBLE)
            return feasibility == DXI_INFEASIBLE ? refuted : (result){DXI_UNSURE};

        const assertion *broken = broken_disjunction(state);
        if (broken)
            return explore_cases(state, *broken);
        if (add_near_lemmas(relaxation, &tried))
            continue;

        size_t fraction = first_fraction(relaxation);
        if (fraction != SIZE_MAX && (tried.cuts == FEW_CUTS || tried.cuts == MOST_CUTS)) {
            int64_t largest = tried.cuts == FEW_CUTS ? SMALL_DIVISOR : INT64_MAX;
            dxi_form remainder = dxi_split_on_remainder(relaxation, &state->encoding, largest);
            if (!remainder.lost)
                return leads_to_point(state) ? (result){DXI_POINT} : explore_signs(state, remainder, false);
        }
        if (fraction != SIZE_MAX && tried.cuts++ < MOST_CUTS) {
            dxi_tableau_cut(&relaxation->tableau, fraction);
            continue;
        }
        if (leads_to_point(state))
            return (result){DXI_POINT};
        if (fraction < relaxation->variable_count)
            return explore_signs(state, dxi_split_on_value(relaxation, fraction), true);
        if (relaxation->degree < 2)
            return (result){DXI_UNSURE};

        const assertion *choice = undecided_choice(state);
        if (choice)
            return explore_cases(state, *choice);
        dxi_form cofactor =
            state->open_splits < MOST_OPEN_SPLITS ? dxi_split_on_cofactor(relaxation) : DXI_LOST_FORM;
        if (!cofactor.lost)
            return explore_signs(state, cofactor, true);
        if (!add_far_lemmas(relaxation, &tried))
            return explore_signs(state, dxi_split_on_factor(relaxation), true);
    }
}

dxi_outcome dxi_search(dxi_problem *problem, bool persists, size_t *steps)
{
    search state = {.problem = problem, .encoding = dxi_encode(problem), .persists = persists};
    state.relaxation = dxi_relax(problem->facts, &state.encoding, *steps);
    assert_clause(&state, state.encoding.root, 0);
    dxi_outcome outcome = explore(&state).outcome;
    *steps = state.relaxation->steps;
    return outcome;
}
