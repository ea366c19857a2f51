/* Purification (Kroening and Strichman, Decision Procedures, 2016): each atom becomes a fresh variable,
 * counted from its interval bound, with a constraint that defines it.
 *
 * Sound because any point of the problem gives a solution: a defined atom takes its value, and an
 * undefined one its bound. A definition is asserted only with a comparison that evaluates the atom,
 * so one in a branch that is not taken constrains nothing. What does not fit in int64 is left out. */
#include "simplify/prover/encode.h"

#include "simplify/prover/rounding_lemmas.h"

enum { MOST_VARIABLES = 200, MOST_ORDERED_ROUNDINGS = 4 };

typedef DXI_LIST(dxi_constraint *) constraint_list;

/* A number, and what makes it defined; a condition has the constraint alone. */
typedef struct encoded {
    dxi_form value;
    dxi_constraint *constraint;
} encoded;

typedef struct encoder {
    dx_facts *facts;
    dxi_arena *arena;
    dxi_map done;
    bool is_abstract;
    dxi_expr_list roundings; /* The first few that were encoded, to which later ones are compared. */
    int lemma_depth;
    dxi_encoding result;
} encoder;

static encoded encode(encoder *to, const dx_expr *expr);

/* A NULL constraint always holds. */
static dxi_constraint *join(encoder *to, dxi_constraint_kind kind, dxi_constraint *const *parts, size_t count)
{
    dxi_constraint **kept = DXI_NEW(to->arena, dxi_constraint *, count);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i])
            kept[kept_count++] = parts[i];
    if (kind == DXI_ANY ? kept_count < count : kept_count == 0)
        return NULL;
    if (kept_count == 1)
        return kept[0];
    dxi_constraint *constraint = DXI_NEW(to->arena, dxi_constraint, 1);
    *constraint = (dxi_constraint){.kind = kind, .parts = kept, .count = kept_count};
    return constraint;
}

static dxi_constraint *both(encoder *to, dxi_constraint *a, dxi_constraint *b)
{
    return a && b ? join(to, DXI_ALL, (dxi_constraint *[]){a, b}, 2) : a ? a : b;
}

static dxi_constraint *either(encoder *to, dxi_constraint *a, dxi_constraint *b)
{
    return join(to, DXI_ANY, (dxi_constraint *[]){a, b}, 2);
}

/* sign*form + offset >= 0 */
static dxi_constraint *inequality(encoder *to, int64_t sign, dxi_form form, int64_t offset)
{
    if (sign != 1 || offset != 0)
        form = dxi_form_affine(to->arena, sign, form, offset);
    bool is_obvious = true;
    for (uint32_t i = 0; i < form.count; i++)
        is_obvious &= form.terms[i].coefficient > 0;
    if (form.invalid || is_obvious)
        return NULL;
    dxi_constraint *constraint = DXI_NEW(to->arena, dxi_constraint, 1);
    *constraint = (dxi_constraint){.kind = DXI_AT_LEAST_ZERO, .form = dxi_form_tighten(to->arena, form)};
    for (uint32_t i = 0; i < form.count; i++)
        DXI_PUSH(to->arena, to->result.monomials, form.terms[i].monomial);
    return constraint;
}

static dxi_form minus(encoder *to, dxi_form a, dxi_form b)
{
    return dxi_form_add(to->arena, a, (dxi_summand){DXI_CONSTANT_MONOMIAL, -1}, b);
}

static dxi_constraint *equals(encoder *to, dxi_form form, int64_t value)
{
    dxi_constraint *at_least = inequality(to, 1, form, -value);
    return both(to, at_least, inequality(to, -1, form, value));
}

static bool has_factor_among(uint32_t value, const int64_t *primes, size_t count)
{
    for (size_t i = 0; i < count && primes[i] * primes[i] <= value; i++)
        if (value % (uint32_t)primes[i] == 0)
            return true;
    return false;
}

/* Finds the prime after the first `count`, by trial division. */
static int64_t next_prime(const int64_t *primes, size_t count)
{
    uint32_t candidate = count ? (uint32_t)primes[count - 1] + 1 : 2;
    while (has_factor_among(candidate, primes, count))
        candidate++;
    return candidate;
}

static dxi_form new_variable(encoder *to)
{
    if (to->result.variables.count == MOST_VARIABLES)
        return DXI_INVALID_FORM;
    int64_t prime = next_prime(to->result.variables.items, to->result.variables.count);
    DXI_PUSH(to->arena, to->result.variables, prime);
    return dxi_form_term(to->arena, 1, prime);
}

/* Returns a value that runs over the range in steps of the modulus. */
static encoded value_in_range(encoder *to, dx_range range, int64_t modulus, int64_t residue)
{
    bool has_min = range.min != INT64_MIN, has_max = range.max != INT64_MAX;
    dxi_form count = new_variable(to);
    if (!has_min && has_max)
        return (encoded){dxi_form_affine(to->arena, -modulus, count, range.max)};
    if (!has_min)
        return (encoded){dxi_form_affine(to->arena, modulus, minus(to, count, new_variable(to)), residue)};
    dxi_form value = dxi_form_affine(to->arena, modulus, count, range.min);
    return (encoded){value, has_max ? inequality(to, -1, value, range.max) : NULL};
}

/* q = n // d leaves a remainder n - q*d from 0 up to d, or down to d if that is negative. */
static dxi_constraint *define_quotient(encoder *to, const dx_expr *atom, dxi_form quotient)
{
    encoded n = encode(to, atom->operands[0]), d = encode(to, atom->operands[1]);
    dxi_form remainder = minus(to, n.value, dxi_form_mul(to->arena, quotient, d.value));
    dxi_form slack = minus(to, d.value, remainder);
    dx_range divisor = dxi_interval(to->facts, atom->operands[1]);
    if (divisor.min == divisor.max && !remainder.invalid)
        DXI_PUSH(to->arena, to->result.remainders, (dxi_remainder){remainder, quotient, divisor.max});
    dxi_constraint *cases[2];
    size_t count = 0;
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (sign > 0 ? divisor.max <= 0 : divisor.min >= 0)
            continue;
        dxi_constraint *parts[3];
        parts[0] = inequality(to, sign, d.value, -1);
        parts[1] = inequality(to, sign, remainder, 0);
        parts[2] = inequality(to, sign, slack, -1);
        cases[count++] = join(to, DXI_ALL, parts, DX_COUNT(parts));
    }
    return join(to, DXI_ALL,
                (dxi_constraint *[]){join(to, DXI_ANY, cases, count), n.constraint, d.constraint}, 3);
}

/* A max, min or broadcast is one of its operands, and stands in a relation to each. */
static dxi_constraint *define_choice(encoder *to, const dx_expr *atom, dxi_form value)
{
    dxi_constraint **all = DXI_NEW(to->arena, dxi_constraint *, atom->count + 1);
    dxi_constraint **chosen = DXI_NEW(to->arena, dxi_constraint *, atom->count);
    int sign = atom->kind == DX_MAX ? 1 : -1;
    for (size_t i = 0; i < atom->count; i++) {
        encoded operand = encode(to, atom->operands[i]);
        dxi_form gap = minus(to, value, operand.value);
        if (atom->kind == DX_BROADCAST) {
            chosen[i] = equals(to, gap, 0);
            all[i] = either(to, chosen[i], equals(to, operand.value, 1));
        } else {
            chosen[i] = inequality(to, -sign, gap, 0);
            all[i] = inequality(to, sign, gap, 0);
        }
        all[i] = both(to, all[i], operand.constraint);
    }
    all[atom->count] = join(to, DXI_ANY, chosen, atom->count);
    return join(to, DXI_ALL, all, atom->count + 1);
}

static dxi_constraint *define_branch(encoder *to, const dx_expr *condition, const dx_expr *branch,
                                     dxi_form value)
{
    dxi_constraint *taken = encode(to, condition).constraint;
    encoded result = encode(to, branch);
    dxi_constraint *same = equals(to, minus(to, value, result.value), 0);
    return join(to, DXI_ALL, (dxi_constraint *[]){taken, same, result.constraint}, 3);
}

/* r = isqrt(a) has r*r <= a <= r*r + 2*r. */
static dxi_constraint *define_root(encoder *to, const dx_expr *atom, dxi_form root)
{
    encoded a = encode(to, atom->operands[0]);
    dxi_form excess = minus(to, a.value, dxi_form_mul(to->arena, root, root));
    dxi_constraint *parts[3] = {a.constraint, inequality(to, 1, excess, 0)};
    parts[2] = inequality(to, 1, minus(to, dxi_form_affine(to->arena, 2, root, 0), excess), 0);
    return join(to, DXI_ALL, parts, DX_COUNT(parts));
}

static dxi_constraint *encode_lemma(encoder *to, dxi_lemma lemma, dxi_form value)
{
    encoded times = encode(to, lemma.times), rest = encode(to, lemma.rest);
    dxi_form side = dxi_form_add(to->arena, rest.value, (dxi_summand){DXI_CONSTANT_MONOMIAL, 1},
                                 dxi_form_mul(to->arena, times.value, value));
    dxi_constraint *holds = inequality(to, 1, side, 0);
    if (lemma.unless->kind != DX_FALSE)
        holds = either(to, holds, encode(to, lemma.unless).constraint);
    return join(to, DXI_ALL, (dxi_constraint *[]){holds, times.constraint, rest.constraint}, 3);
}

/* A float is not defined in full, only bounded. Lemmas may bring in atoms of their own, so their depth is
 * limited. */
static dxi_constraint *define_rounding(encoder *to, const dx_expr *atom, dxi_form value)
{
    enum { DEEPEST_LEMMA = 4 };
    if (to->lemma_depth == DEEPEST_LEMMA)
        return NULL;
    to->lemma_depth++;
    dxi_lemmas lemmas =
        dxi_rounding_lemmas(to->facts, atom, (dx_exprs){to->roundings.items, to->roundings.count});
    dxi_constraint *all = NULL;
    for (size_t i = 0; i < lemmas.count; i++)
        all = both(to, all, encode_lemma(to, lemmas.items[i], value));
    to->lemma_depth--;
    if (to->roundings.count < MOST_ORDERED_ROUNDINGS)
        DXI_PUSH(to->arena, to->roundings, atom);
    return all;
}

static dxi_constraint *define(encoder *to, const dx_expr *atom, dxi_form value)
{
    if (dxi_is_rounding(atom->kind))
        return atom->kind == DX_ISQRT ? define_root(to, atom, value) : define_rounding(to, atom, value);
    if (atom->kind == DX_FLOORDIV)
        return define_quotient(to, atom, value);
    if (atom->kind != DX_SELECT)
        return define_choice(to, atom, value);
    const dx_expr *condition = atom->operands[0];
    dxi_constraint *taken = define_branch(to, condition, atom->operands[1], value);
    return either(to, taken, define_branch(to, dxi_not(to->facts->ctx, condition), atom->operands[2], value));
}

static encoded encode_atom(encoder *to, const dx_expr *atom)
{
    if (to->is_abstract && dxi_is_wide_broadcast(atom))
        return value_in_range(to, dxi_interval(to->facts, atom), 1, 0);
    /* Operands go first: the solver keeps early variables small, and later ones follow from them. */
    for (size_t i = 0; i < atom->count; i++)
        if (!(atom->operands[i]->flags & DXI_RATIONAL))
            encode(to, atom->operands[i]);
    int64_t divisor;
    if (atom->kind == DX_FLOORDIV && dx_expr_int64(atom->operands[1], &divisor) && divisor > 0) {
        encoded exact = encode(to, atom->operands[0]);
        exact.value = dxi_form_divide(to->arena, exact.value, divisor);
        if (!exact.value.invalid)
            return exact;
    }
    encoded result = value_in_range(to, dxi_interval(to->facts, atom), 1, 0);
    if (!result.value.invalid)
        result.constraint = both(to, result.constraint, define(to, atom, result.value));
    return result;
}

static encoded encode_list(encoder *to, const dx_expr *expr)
{
    dxi_constraint **constraints = DXI_NEW(to->arena, dxi_constraint *, expr->count);
    dxi_form value = {0};
    for (size_t i = 0; i < expr->count; i++) {
        encoded operand = encode(to, expr->operands[i]);
        constraints[i] = operand.constraint;
        if (i == 0)
            value = operand.value;
        else if (expr->kind == DX_MUL)
            value = dxi_form_mul(to->arena, value, operand.value);
        else if (expr->kind == DX_ADD)
            value = dxi_form_add(to->arena, value, (dxi_summand){DXI_CONSTANT_MONOMIAL, 1}, operand.value);
    }
    bool is_any = expr->kind == DX_OR || expr->kind == DX_FALSE;
    return (encoded){value, join(to, is_any ? DXI_ANY : DXI_ALL, constraints, expr->count)};
}

static dxi_constraint *encode_comparison(encoder *to, const dx_expr *comparison)
{
    encoded side = encode(to, comparison->operands[0]);
    if (comparison->kind == DX_GE)
        return both(to, inequality(to, 1, side.value, 0), side.constraint);
    if (comparison->kind == DX_EQ)
        return both(to, equals(to, side.value, 0), side.constraint);
    dxi_constraint *below = inequality(to, -1, side.value, -1);
    dxi_constraint *differs = either(to, below, inequality(to, 1, side.value, -1));
    if (differs)
        differs->is_exclusive = true;
    return both(to, differs, side.constraint);
}

static encoded encode_anew(encoder *to, const dx_expr *expr)
{
    switch (expr->kind) {
    case DX_SYMBOL: {
        const dxi_known *known = dxi_known_of(to->facts, expr);
        return value_in_range(to, known->range, known->modulus, known->residue);
    }
    case DX_ADD:
    case DX_MUL:
    case DX_AND:
    case DX_OR:
    case DX_TRUE:
    case DX_FALSE:
        return encode_list(to, expr);
    case DX_EQ:
    case DX_NE:
    case DX_GE:
        return (encoded){.constraint = encode_comparison(to, expr)};
    default:
        return encode_atom(to, expr);
    }
}

static encoded encode(encoder *to, const dx_expr *expr)
{
    if (expr->kind == DX_INTEGER)
        return (encoded){expr->integer.big
                             ? DXI_INVALID_FORM
                             : dxi_form_term(to->arena, expr->integer.small, DXI_CONSTANT_MONOMIAL)};
    const encoded *found = dxi_map_get(&to->done, expr);
    if (found)
        return *found;
    dxi_step(to->facts->ctx, 1);
    encoded result = encode_anew(to, expr);
    dxi_map_put(&to->done, expr, dxi_copy(to->arena, &result, 1, sizeof result));
    return result;
}

dxi_encoding dxi_encode(const dxi_problem *problem)
{
    dxi_arena *arena = &problem->facts->problem;
    dxi_arena_rewind(arena, (dxi_mark){0});
    encoder to = {.facts = problem->facts,
                  .arena = arena,
                  .done = {.arena = arena},
                  .is_abstract = problem->is_abstract};
    constraint_list all = {0};
    to.result.symbols = DXI_NEW(arena, dxi_form, problem->symbols.count);
    for (size_t i = 0; i < problem->symbols.count; i++) {
        encoded symbol = encode(&to, problem->symbols.items[i]);
        to.result.symbols[i] = symbol.value;
        DXI_PUSH(arena, all, symbol.constraint);
    }
    for (size_t i = 0; i < problem->conditions.count; i++) {
        dxi_constraint *constraint = encode(&to, problem->conditions.items[i]).constraint;
        DXI_PUSH(arena, all, constraint);
    }
    to.result.root = join(&to, DXI_ALL, all.items, all.count);
    return to.result;
}
