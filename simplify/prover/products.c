/* The reformulation-linearization technique, or RLT: inequalities are multiplied, and the product is read as
 * linear in its monomials (Sherali and Adams, A Reformulation-Linearization Technique for Solving Discrete
 * and Continuous Nonconvex Problems, 1999).
 *
 * Sound because a product of quantities >= 0 is >= 0, and so is a square. Only lemmas that share a
 * product with the problem, and that rule out the present solution, are added. */
#include "simplify/prover/products.h"

enum { MOST_MULTIPLIERS = 32, MOST_AT_ONCE = 8, LARGEST_SQUARE_COEFFICIENT = 4 };

typedef struct multipliers {
    int64_t items[MOST_MULTIPLIERS];
    size_t count;
} multipliers;

static void add_multiplier(multipliers *found, int64_t monomial)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i] == monomial)
            return;
    if (found->count < MOST_MULTIPLIERS)
        found->items[found->count++] = monomial;
}

/* Finds the monomials that turn some term of the form into an unknown, within a degree. */
static void find_multipliers(dxi_relaxation *relaxation, dxi_form form, int degree, multipliers *found)
{
    int own_degree = dxi_degree_of_form(relaxation, form);
    found->count = 0;
    for (uint32_t i = 0; i < form.count && own_degree < degree; i++) {
        const dxi_unknown *term = dxi_unknown_of(relaxation, form.terms[i].monomial);
        for (size_t j = relaxation->variable_count; term && j < relaxation->unknown_count; j++) {
            const dxi_unknown *product = &relaxation->unknowns[j];
            int gain = product->degree - term->degree;
            if (gain > 0 && own_degree + gain <= degree && product->monomial % term->monomial == 0)
                add_multiplier(found, product->monomial / term->monomial);
        }
        dxi_spend(&relaxation->steps, 1 + (relaxation->unknown_count - relaxation->variable_count) / 8);
    }
}

bool dxi_derive_multiples(dxi_relaxation *relaxation, int missing, int degree)
{
    size_t added = 0;
    for (size_t i = 0; i < relaxation->premises.count && added < MOST_AT_ONCE && relaxation->steps > 0; i++) {
        dxi_inequality premise = relaxation->premises.items[i];
        multipliers found;
        find_multipliers(relaxation, premise.form, degree, &found);
        dxi_spend(&relaxation->steps, found.count * (1 + premise.form.count / 4));
        for (size_t j = 0; j < found.count; j++) {
            dxi_estimate estimate = dxi_estimate_product(relaxation, premise.form, found.items[j]);
            if (estimate.value >= DXI_VIOLATED || estimate.missing > missing)
                continue;
            dxi_form lemma = dxi_form_add(relaxation->tableau.arena, (dxi_form){0},
                                          (dxi_summand){found.items[j], 1}, premise.form);
            if (dxi_assert_lemma(relaxation, lemma, premise.reasons))
                added++;
        }
    }
    return added > 0;
}

/* Adds a*b >= 0 if the solution violates it and it needs no new unknown. */
static bool add_product(dxi_relaxation *relaxation, dxi_form a, dxi_form b, dxi_reasons reasons)
{
    double value = 0;
    for (uint32_t i = a.count; i-- > 0;) {
        dxi_estimate estimate = dxi_estimate_product(relaxation, b, a.terms[i].monomial);
        dxi_spend(&relaxation->steps, 1);
        if (estimate.missing)
            return false;
        value += (double)a.terms[i].coefficient * estimate.value;
    }
    if (value >= DXI_VIOLATED)
        return false;
    dxi_form lemma = dxi_form_mul(relaxation->tableau.arena, a, b);
    return dxi_value_of(relaxation, lemma) < DXI_VIOLATED && dxi_assert_lemma(relaxation, lemma, reasons);
}

bool dxi_derive_pair_products(dxi_relaxation *relaxation)
{
    size_t added = 0;
    const dxi_inequality *premises = relaxation->premises.items;
    for (size_t i = 0; i < relaxation->premises.count && added < MOST_AT_ONCE && relaxation->steps > 0; i++)
        for (size_t j = 0; j <= i; j++)
            if (add_product(relaxation, premises[i].form, premises[j].form,
                            premises[i].reasons | premises[j].reasons))
                added++;
    return added > 0;
}

/* For an integer t, t*(t - 1) >= 0 is as certain as a square, and stronger. This takes for t the
 * form less its present value, where the lemma is tight. */
static bool add_square(dxi_relaxation *relaxation, dxi_form form)
{
    double value = dxi_value_of(relaxation, form);
    if (value < -INT32_MAX || value > INT32_MAX)
        return false;
    dxi_arena *arena = relaxation->tableau.arena;
    for (int64_t centre = (int64_t)value - 1; centre <= (int64_t)value; centre++) {
        dxi_form above = dxi_form_affine(arena, 1, form, -centre);
        if (add_product(relaxation, above, dxi_form_affine(arena, 1, above, -1), 0))
            return true;
    }
    return false;
}

static bool add_squares_of_pair(dxi_relaxation *relaxation, int64_t x, int64_t y)
{
    for (int64_t p = 1; p <= LARGEST_SQUARE_COEFFICIENT; p++)
        for (int64_t q = 1; q <= LARGEST_SQUARE_COEFFICIENT; q++)
            if (dxi_gcd64(p, q) == 1 &&
                add_square(relaxation, (dxi_form){(dxi_summand[]){{x, p}, {y, -q}}, 2}))
                return true;
    return false;
}

bool dxi_derive_squares(dxi_relaxation *relaxation)
{
    for (size_t i = 0; i < relaxation->variable_count; i++) {
        int64_t x = relaxation->unknowns[i].monomial;
        if (!dxi_unknown_of(relaxation, x * x))
            continue;
        for (size_t j = i + 1; j < relaxation->variable_count; j++) {
            int64_t y = relaxation->unknowns[j].monomial;
            if (dxi_unknown_of(relaxation, y * y) && add_squares_of_pair(relaxation, x, y))
                return true;
        }
        if (add_square(relaxation, (dxi_form){&(dxi_summand){x, 1}, 1}))
            return true;
    }
    return false;
}

static bool relates_factors(const dxi_relaxation *relaxation, dxi_form form)
{
    bool has_factor = false;
    for (uint32_t i = 0; i < form.count; i++) {
        const dxi_unknown *unknown = dxi_unknown_of(relaxation, form.terms[i].monomial);
        if (unknown && !unknown->is_factor)
            return false;
        if (unknown)
            has_factor = true;
    }
    return has_factor;
}

/* Eliminates a monomial between two premises, and keeps the result if rounding makes it say more. */
static bool add_tightened_sum(dxi_relaxation *relaxation, dxi_inequality a, dxi_inequality b)
{
    dxi_arena *arena = relaxation->tableau.arena;
    dxi_form sum = dxi_form_eliminate(arena, a.form, b.form), tightened = dxi_form_tighten(arena, sum);
    if (tightened.terms == sum.terms || !relates_factors(relaxation, tightened) ||
        dxi_is_premise(relaxation, tightened))
        return false;
    return dxi_relaxation_assume(relaxation, tightened, a.reasons | b.reasons);
}

bool dxi_derive_tightened_sums(dxi_relaxation *relaxation)
{
    size_t count = relaxation->premises.count, added = 0;
    for (size_t i = 0; i < count && added < MOST_AT_ONCE && relaxation->steps > 0; i++) {
        dxi_spend(&relaxation->steps, i);
        for (size_t j = 0; j < i; j++)
            if (add_tightened_sum(relaxation, relaxation->premises.items[i], relaxation->premises.items[j]))
                added++;
    }
    return added > 0;
}
