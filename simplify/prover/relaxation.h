/* Polynomial inequalities read as linear ones, with each monomial an unknown of its own. Sound
 * because a product of integers >= 0 is an integer >= 0. Only under a guard. */
#ifndef DXI_RELAXATION_H
#define DXI_RELAXATION_H

#include "simplify/prover/encode.h"
#include "simplify/prover/tableau.h"

enum { DXI_MOST_UNKNOWNS = 255, DXI_UNKNOWN_SLOTS = 512 };

/* Values are doubles, which only steer the search. One below this counts as negative. */
#define DXI_VIOLATED (-1e-7)
/* The relative error that a sum of such values may have. */
#define DXI_ROUNDING_ERROR 1e-14

typedef struct dxi_unknown {
    int64_t monomial;
    int degree;
    bool is_factor; /* Of some product. */
    double value;
} dxi_unknown;

typedef struct dxi_inequality {
    dxi_form form; /* >= 0 */
    dxi_reasons reasons;
} dxi_inequality;

/* The variables are the first unknowns. */
typedef struct dxi_relaxation {
    dxi_arena *arena;
    size_t steps; /* Left to spend. */
    dxi_tableau tableau;
    DXI_LIST(dxi_inequality) premises; /* All but the lemmas. */
    size_t variable_count, unknown_count;
    int degree; /* The highest in the problem as it was posed. */
    dxi_unknown unknowns[DXI_MOST_UNKNOWNS];
    uint8_t slots[DXI_UNKNOWN_SLOTS]; /* A hash table of indices plus one. */
} dxi_relaxation;

typedef struct dxi_checkpoint {
    dxi_tableau tableau;
    size_t premises, unknown_count;
    dxi_mark scratch;
} dxi_checkpoint;

dxi_relaxation *dxi_relax(dx_facts *facts, const dxi_encoding *encoding, size_t steps);

/* Rolling back also rewinds the scratch arena. */
dxi_checkpoint dxi_relaxation_save(dxi_relaxation *relaxation);
void dxi_relaxation_roll_back(dxi_relaxation *relaxation, const dxi_checkpoint *checkpoint);

/* Each adds form >= 0, or returns false if that does not fit or no steps are left. */
bool dxi_assert_lemma(dxi_relaxation *relaxation, dxi_form form, dxi_reasons reasons);
bool dxi_relaxation_assume(dxi_relaxation *relaxation, dxi_form form, dxi_reasons reasons);

/* As dxi_tableau_solve(), and updates the values. */
dxi_feasibility dxi_relaxation_solve(dxi_relaxation *relaxation, dxi_reasons *reasons);

/* Returns NULL if the monomial is constant or not yet an unknown. */
const dxi_unknown *dxi_unknown_of(const dxi_relaxation *relaxation, int64_t monomial);

int dxi_degree_of_form(const dxi_relaxation *relaxation, dxi_form form);
bool dxi_is_premise(const dxi_relaxation *relaxation, dxi_form form);

/* The value of a form times a monomial. Monomials that are not yet unknowns count as 0. */
typedef struct dxi_estimate {
    double value;
    int missing;
} dxi_estimate;

dxi_estimate dxi_estimate_product(const dxi_relaxation *relaxation, dxi_form form, int64_t monomial);

static inline double dxi_value_of(const dxi_relaxation *relaxation, dxi_form form)
{
    return dxi_estimate_product(relaxation, form, DXI_CONSTANT_MONOMIAL).value;
}

#endif
