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
    MOST_OPEN_SPLITS = 4 /* Nested cases that leave a polynomial unbounded, and so could go on for ever. */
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
    state->open_splits += cases->is_sign_split && index > 0;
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

static result explore_signs(search *state, dxi_form form)
{
    if (form.lost || state->open_splits == MOST_OPEN_SPLITS)
        return (result){DXI_UNSURE};
    dxi_arena *arena = state->relaxation->tableau.arena;
    dxi_clause at_least = {.form = form}, at_most = {.form = dxi_form_affine(arena, -1, form, 0)};
    dxi_clause zero = {.kind = DXI_ALL, .parts = (dxi_clause *[]){&at_least, &at_most}, .count = 2};
    dxi_clause below = {.form = dxi_form_affine(arena, -1, form, -1)};
    dxi_clause above = {.form = dxi_form_affine(arena, 1, form, -1)};
    dxi_clause signs = {.kind = DXI_ANY,
                        .is_exclusive = true,
                        .is_sign_split = true,
                        .parts = (dxi_clause *[]){&zero, &below, &above},
                        .count = 3};
    return explore_cases(state, (assertion){&signs, 0});
}

/* Returns SIZE_MAX if the first `count` unknowns are whole. */
static size_t first_fraction(const dxi_relaxation *relaxation, size_t count)
{
    for (size_t i = 0; i < count; i++)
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

static bool add_far_lemmas(dxi_relaxation *relaxation)
{
    return dxi_add_pair_products(relaxation) || dxi_add_multiples(relaxation, 1, relaxation->degree) ||
           dxi_add_squares(relaxation);
}

static result explore(search *state)
{
    dxi_relaxation *relaxation = state->relaxation;
    bool has_products = relaxation->degree > 1;
    for (int cuts = 0, rounds = 0;;) {
        result refuted = {DXI_NO_POINT};
        dxi_feasibility feasibility = dxi_relaxation_solve(relaxation, &refuted.reasons);
        if (feasibility != DXI_FEASIBLE)
            return feasibility == DXI_INFEASIBLE ? refuted : (result){DXI_UNSURE};

        const assertion *broken = broken_disjunction(state);
        if (broken)
            return explore_cases(state, *broken);
        bool wants_lemmas = has_products && rounds < MOST_LEMMA_ROUNDS;
        if (wants_lemmas && dxi_add_multiples(relaxation, 0, relaxation->degree)) {
            rounds++;
            continue;
        }
        size_t fraction = first_fraction(relaxation, relaxation->unknown_count);
        if (fraction != SIZE_MAX && cuts++ < MOST_CUTS) {
            dxi_tableau_cut(&relaxation->tableau, fraction);
            continue;
        }
        if (leads_to_point(state))
            return (result){DXI_POINT};
        if (fraction < relaxation->variable_count)
            return explore_signs(state, dxi_split_on_value(relaxation, fraction));
        if (!has_products)
            return (result){DXI_UNSURE};

        dxi_form cofactor = dxi_split_on_cofactor(relaxation);
        if (!cofactor.lost && state->open_splits < MOST_OPEN_SPLITS)
            return explore_signs(state, cofactor);
        if (wants_lemmas &&
            (add_far_lemmas(relaxation) || dxi_add_multiples(relaxation, 4, relaxation->degree))) {
            rounds++;
            continue;
        }
        return explore_signs(state, dxi_split_on_factor(relaxation));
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
