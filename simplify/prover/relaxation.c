/* The linear relaxation for incremental linearization: a product is an unknown of its own, and lemmas about
 * it are added only when a solution violates them (Cimatti et al., Incremental Linearization for
 * Satisfiability and Verification Modulo Nonlinear Arithmetic and Transcendental Functions, 2018). */
#include "simplify/prover/relaxation.h"

#include <string.h>

/* Returns where the monomial is, or would go. */
static size_t slot_of(const dxi_relaxation *relaxation, int64_t monomial)
{
    size_t at = dxi_hash_mix(0, (uint64_t)monomial) % DXI_UNKNOWN_SLOTS;
    while (relaxation->slots[at] && relaxation->unknowns[relaxation->slots[at] - 1].monomial != monomial)
        at = (at + 1) % DXI_UNKNOWN_SLOTS;
    return at;
}

const dxi_unknown *dxi_unknown_of(const dxi_relaxation *relaxation, int64_t monomial)
{
    size_t found = relaxation->slots[slot_of(relaxation, monomial)];
    return found ? &relaxation->unknowns[found - 1] : NULL;
}

static int degree_of(const dxi_relaxation *relaxation, int64_t monomial)
{
    int degree = 0;
    for (size_t i = 0; monomial != DXI_CONSTANT_MONOMIAL; i++) {
        const dxi_unknown *rest = dxi_unknown_of(relaxation, monomial);
        if (rest)
            return degree + rest->degree;
        for (; monomial % relaxation->unknowns[i].monomial == 0; degree++)
            monomial /= relaxation->unknowns[i].monomial;
    }
    return degree;
}

int dxi_degree_of_form(const dxi_relaxation *relaxation, dxi_form form)
{
    int highest = 0;
    for (uint32_t i = 0; i < form.count; i++) {
        int degree = degree_of(relaxation, form.terms[i].monomial);
        highest = degree > highest ? degree : highest;
    }
    return highest;
}

bool dxi_is_premise(const dxi_relaxation *relaxation, dxi_form form)
{
    dxi_spend(relaxation->tableau.steps, relaxation->premises.count / 16);
    for (size_t i = 0; i < relaxation->premises.count; i++) {
        dxi_form premise = relaxation->premises.items[i].form;
        if (premise.count == form.count &&
            memcmp(premise.terms, form.terms, form.count * sizeof(dxi_summand)) == 0)
            return true;
    }
    return false;
}

static const dxi_unknown *new_unknown(dxi_relaxation *relaxation, int64_t monomial, int degree)
{
    if (relaxation->unknown_count == DXI_MOST_UNKNOWNS)
        return NULL;
    dxi_unknown *unknown = &relaxation->unknowns[relaxation->unknown_count++];
    *unknown = (dxi_unknown){monomial, degree};
    for (size_t i = 0; degree > 1 && i < relaxation->variable_count; i++)
        relaxation->unknowns[i].is_factor |= monomial % relaxation->unknowns[i].monomial == 0;
    relaxation->slots[slot_of(relaxation, monomial)] = (uint8_t)relaxation->unknown_count;
    dxi_tableau_add_unknown(&relaxation->tableau);
    return unknown;
}

static const dxi_unknown *ensure_unknown(dxi_relaxation *relaxation, int64_t monomial)
{
    const dxi_unknown *found = dxi_unknown_of(relaxation, monomial);
    return found ? found : new_unknown(relaxation, monomial, degree_of(relaxation, monomial));
}

dxi_relaxation *dxi_relax(dx_facts *facts, const dxi_encoding *encoding, size_t steps)
{
    dxi_relaxation *relaxation = DXI_NEW(&facts->problem, dxi_relaxation, 1);
    memset(relaxation, 0, offsetof(dxi_relaxation, unknowns));
    memset(relaxation->slots, 0, sizeof relaxation->slots);
    relaxation->arena = &facts->problem;
    relaxation->steps = steps;
    relaxation->tableau = (dxi_tableau){.arena = &facts->ctx->scratch, .steps = &relaxation->steps};
    relaxation->variable_count = encoding->variables.count;
    for (size_t i = 0; i < encoding->variables.count; i++)
        new_unknown(relaxation, encoding->variables.items[i], 1);
    for (size_t i = 0; i < encoding->monomials.count; i++) {
        int64_t monomial = encoding->monomials.items[i];
        const dxi_unknown *unknown =
            monomial == DXI_CONSTANT_MONOMIAL ? NULL : ensure_unknown(relaxation, monomial);
        if (unknown && unknown->degree > relaxation->degree)
            relaxation->degree = unknown->degree;
    }
    dxi_spend(&relaxation->steps, encoding->monomials.count);
    return relaxation;
}

dxi_checkpoint dxi_relaxation_save(dxi_relaxation *relaxation)
{
    dxi_checkpoint checkpoint = {relaxation->tableau, relaxation->premises.count, relaxation->unknown_count,
                                 dxi_arena_mark(relaxation->tableau.arena)};
    relaxation->tableau = dxi_tableau_copy(&checkpoint.tableau);
    return checkpoint;
}

void dxi_relaxation_roll_back(dxi_relaxation *relaxation, const dxi_checkpoint *checkpoint)
{
    /* Newest first, so that no probe sequence is broken. */
    while (relaxation->unknown_count > checkpoint->unknown_count) {
        const dxi_unknown *newest = &relaxation->unknowns[--relaxation->unknown_count];
        relaxation->slots[slot_of(relaxation, newest->monomial)] = 0;
    }
    relaxation->premises.count = checkpoint->premises;
    relaxation->tableau = checkpoint->tableau;
    dxi_arena_rewind(relaxation->tableau.arena, checkpoint->scratch);
}

bool dxi_assert_lemma(dxi_relaxation *relaxation, dxi_form form, dxi_reasons reasons)
{
    if (form.invalid || relaxation->steps == 0)
        return false;
    dxi_coefficient *terms = DXI_NEW(relaxation->tableau.arena, dxi_coefficient, form.count);
    size_t count = 0;
    int64_t constant = 0;
    for (uint32_t i = 0; i < form.count; i++) {
        dxi_summand term = form.terms[i];
        if (term.monomial == DXI_CONSTANT_MONOMIAL) {
            constant = term.coefficient;
            continue;
        }
        const dxi_unknown *unknown = ensure_unknown(relaxation, term.monomial);
        if (!unknown)
            return false;
        terms[count++] = (dxi_coefficient){(size_t)(unknown - relaxation->unknowns), term.coefficient};
    }
    return dxi_tableau_add(&relaxation->tableau, constant, terms, count, reasons);
}

bool dxi_relaxation_assume(dxi_relaxation *relaxation, dxi_form form, dxi_reasons reasons)
{
    if (!dxi_assert_lemma(relaxation, form, reasons))
        return false;
    DXI_PUSH(relaxation->arena, relaxation->premises, (dxi_inequality){form, reasons});
    return true;
}

dxi_feasibility dxi_relaxation_solve(dxi_relaxation *relaxation, dxi_reasons *reasons)
{
    dxi_feasibility result = dxi_tableau_solve(&relaxation->tableau, reasons);
    if (result == DXI_FEASIBLE)
        for (size_t i = 0; i < relaxation->unknown_count; i++)
            relaxation->unknowns[i].value = dxi_tableau_value(&relaxation->tableau, i);
    return result;
}

dxi_estimate dxi_estimate_product(const dxi_relaxation *relaxation, dxi_form form, int64_t monomial)
{
    dxi_estimate estimate = {0};
    double size = 0;
    for (uint32_t i = 0; i < form.count; i++) {
        int64_t product;
        if (__builtin_mul_overflow(form.terms[i].monomial, monomial, &product))
            return (dxi_estimate){0, DXI_MOST_UNKNOWNS};
        double term = (double)form.terms[i].coefficient;
        if (product != DXI_CONSTANT_MONOMIAL) {
            const dxi_unknown *unknown = dxi_unknown_of(relaxation, product);
            estimate.missing += !unknown;
            term *= unknown ? unknown->value : 0;
        }
        estimate.value += term;
        size += term < 0 ? -term : term;
    }
    /* What rounding can explain is no violation. */
    if (estimate.value < 0 && estimate.value > -size * DXI_ROUNDING_ERROR)
        estimate.value = 0;
    return estimate;
}
