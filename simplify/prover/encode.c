/* Each atom becomes a variable counted from its interval bound, with a clause that defines it.
 *
 * Sound because any point of the problem gives a solution: a defined atom takes its value, and an
 * undefined one its bound. A definition is asserted only with a comparison that evaluates the atom,
 * so one in a branch that is not taken constrains nothing. What does not fit in int64 is left out. */
#include "simplify/prover/encode.h"

enum { MOST_VARIABLES = 200 };

typedef DXI_LIST(dxi_clause *) clause_list;

/* A number, and what makes it defined; a condition has the clause alone. */
typedef struct encoded {
    dxi_form value;
    dxi_clause *clause;
} encoded;

typedef struct encoder {
    dx_facts *facts;
    dxi_arena *arena;
    dxi_map done;
    dxi_encoding result;
} encoder;

static encoded encode(encoder *to, const dx_expr *expr);

/* A NULL clause always holds. */
static dxi_clause *join(encoder *to, dxi_clause_kind kind, dxi_clause *const *parts, size_t count)
{
    dxi_clause **kept = DXI_NEW(to->arena, dxi_clause *, count);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i])
            kept[kept_count++] = parts[i];
    if (kind == DXI_ANY ? kept_count < count : kept_count == 0)
        return NULL;
    if (kept_count == 1)
        return kept[0];
    dxi_clause *clause = DXI_NEW(to->arena, dxi_clause, 1);
    *clause = (dxi_clause){.kind = kind, .parts = kept, .count = kept_count};
    return clause;
}

static dxi_clause *both(encoder *to, dxi_clause *a, dxi_clause *b)
{
    return a && b ? join(to, DXI_ALL, (dxi_clause *[]){a, b}, 2) : a ? a : b;
}

static dxi_clause *either(encoder *to, dxi_clause *a, dxi_clause *b)
{
    return join(to, DXI_ANY, (dxi_clause *[]){a, b}, 2);
}

/* sign*form + offset >= 0 */
static dxi_clause *inequality(encoder *to, int64_t sign, dxi_form form, int64_t offset)
{
    if (sign != 1 || offset != 0)
        form = dxi_form_affine(to->arena, sign, form, offset);
    bool is_obvious = true;
    for (uint32_t i = 0; i < form.count; i++)
        is_obvious &= form.cells[i].coefficient > 0;
    if (form.lost || is_obvious)
        return NULL;
    dxi_clause *clause = DXI_NEW(to->arena, dxi_clause, 1);
    *clause = (dxi_clause){.kind = DXI_AT_LEAST_ZERO, .form = dxi_form_tighten(to->arena, form)};
    for (uint32_t i = 0; i < form.count; i++)
        DXI_PUSH(to->arena, to->result.monomials, form.cells[i].monomial);
    return clause;
}

static dxi_form minus(encoder *to, dxi_form a, dxi_form b)
{
    return dxi_form_add(to->arena, a, (dxi_cell){DXI_CONSTANT_MONOMIAL, -1}, b);
}

static dxi_clause *equals(encoder *to, dxi_form form, int64_t value)
{
    dxi_clause *at_least = inequality(to, 1, form, -value);
    return both(to, at_least, inequality(to, -1, form, value));
}

static dxi_form new_variable(encoder *to)
{
    size_t count = to->result.variables.count;
    if (count == MOST_VARIABLES)
        return DXI_LOST_FORM;
    const int64_t *primes = to->result.variables.items;
    uint32_t prime = count ? (uint32_t)primes[count - 1] + 1 : 2;
    for (size_t i = 0; i < count && primes[i] * primes[i] <= prime;) {
        bool divides = prime % (uint32_t)primes[i] == 0;
        prime += divides;
        i = divides ? 0 : i + 1;
    }
    DXI_PUSH(to->arena, to->result.variables, prime);
    return dxi_form_term(to->arena, 1, prime);
}

/* Returns a value that runs over the range in steps of the modulus. */
static encoded any_value(encoder *to, dx_range range, int64_t modulus, int64_t residue)
{
    bool has_min = range.min != INT64_MIN, has_max = range.max != INT64_MAX;
    dxi_form steps = new_variable(to);
    if (!has_min && has_max)
        return (encoded){dxi_form_affine(to->arena, -modulus, steps, range.max)};
    if (!has_min)
        return (encoded){dxi_form_affine(to->arena, modulus, minus(to, steps, new_variable(to)), residue)};
    dxi_form value = dxi_form_affine(to->arena, modulus, steps, range.min);
    return (encoded){value, has_max ? inequality(to, -1, value, range.max) : NULL};
}

/* q = n // d leaves a rest n - q*d from 0 up to d, or down to d if that is negative. */
static dxi_clause *define_quotient(encoder *to, const dx_expr *atom, dxi_form quotient)
{
    encoded n = encode(to, atom->operands[0]), d = encode(to, atom->operands[1]);
    dxi_form rest = minus(to, n.value, dxi_form_mul(to->arena, quotient, d.value));
    dxi_form slack = minus(to, d.value, rest);
    dx_range divisor = dxi_interval(to->facts, atom->operands[1]);
    if (divisor.min == divisor.max && !rest.lost)
        DXI_PUSH(to->arena, to->result.remainders, (dxi_remainder){rest, quotient, divisor.max});
    dxi_clause *cases[2];
    size_t count = 0;
    for (int sign = 1; sign >= -1; sign -= 2) {
        if (sign > 0 ? divisor.max <= 0 : divisor.min >= 0)
            continue;
        dxi_clause *parts[3];
        parts[0] = inequality(to, sign, d.value, -1);
        parts[1] = inequality(to, sign, rest, 0);
        parts[2] = inequality(to, sign, slack, -1);
        cases[count++] = join(to, DXI_ALL, parts, DX_COUNT(parts));
    }
    return join(to, DXI_ALL, (dxi_clause *[]){join(to, DXI_ANY, cases, count), n.clause, d.clause}, 3);
}

/* A max, min or broadcast is one of its operands, and stands in a relation to each. */
static dxi_clause *define_choice(encoder *to, const dx_expr *atom, dxi_form value)
{
    dxi_clause **all = DXI_NEW(to->arena, dxi_clause *, atom->count + 1);
    dxi_clause **chosen = DXI_NEW(to->arena, dxi_clause *, atom->count);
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
        all[i] = both(to, all[i], operand.clause);
    }
    all[atom->count] = join(to, DXI_ANY, chosen, atom->count);
    return join(to, DXI_ALL, all, atom->count + 1);
}

static dxi_clause *define_branch(encoder *to, const dx_expr *condition, const dx_expr *branch, dxi_form value)
{
    dxi_clause *taken = encode(to, condition).clause;
    encoded result = encode(to, branch);
    dxi_clause *same = equals(to, minus(to, value, result.value), 0);
    return join(to, DXI_ALL, (dxi_clause *[]){taken, same, result.clause}, 3);
}

static dxi_clause *define(encoder *to, const dx_expr *atom, dxi_form value)
{
    if (atom->kind == DX_FLOORDIV)
        return define_quotient(to, atom, value);
    if (atom->kind != DX_SELECT)
        return define_choice(to, atom, value);
    const dx_expr *condition = atom->operands[0];
    dxi_clause *taken = define_branch(to, condition, atom->operands[1], value);
    return either(to, taken, define_branch(to, dxi_not(to->facts->ctx, condition), atom->operands[2], value));
}

static encoded encode_atom(encoder *to, const dx_expr *atom)
{
    /* Operands go first: the solver keeps early variables small, and later ones follow from them. */
    for (size_t i = 0; i < atom->count; i++)
        encode(to, atom->operands[i]);
    int64_t divisor;
    if (atom->kind == DX_FLOORDIV && dx_expr_int64(atom->operands[1], &divisor) && divisor > 0) {
        encoded exact = encode(to, atom->operands[0]);
        exact.value = dxi_form_divide(to->arena, exact.value, divisor);
        if (!exact.value.lost)
            return exact;
    }
    encoded result = any_value(to, dxi_interval(to->facts, atom), 1, 0);
    if (!result.value.lost)
        result.clause = both(to, result.clause, define(to, atom, result.value));
    return result;
}

static encoded encode_list(encoder *to, const dx_expr *expr)
{
    dxi_clause **clauses = DXI_NEW(to->arena, dxi_clause *, expr->count);
    dxi_form value = {0};
    for (size_t i = 0; i < expr->count; i++) {
        encoded operand = encode(to, expr->operands[i]);
        clauses[i] = operand.clause;
        if (i == 0)
            value = operand.value;
        else if (expr->kind == DX_MUL)
            value = dxi_form_mul(to->arena, value, operand.value);
        else if (expr->kind == DX_ADD)
            value = dxi_form_add(to->arena, value, (dxi_cell){DXI_CONSTANT_MONOMIAL, 1}, operand.value);
    }
    bool is_any = expr->kind == DX_OR || expr->kind == DX_FALSE;
    return (encoded){value, join(to, is_any ? DXI_ANY : DXI_ALL, clauses, expr->count)};
}

static dxi_clause *encode_comparison(encoder *to, const dx_expr *comparison)
{
    encoded side = encode(to, comparison->operands[0]);
    if (comparison->kind == DX_GE)
        return both(to, inequality(to, 1, side.value, 0), side.clause);
    if (comparison->kind == DX_EQ)
        return both(to, equals(to, side.value, 0), side.clause);
    dxi_clause *below = inequality(to, -1, side.value, -1);
    dxi_clause *differs = either(to, below, inequality(to, 1, side.value, -1));
    if (differs)
        differs->is_exclusive = true;
    return both(to, differs, side.clause);
}

static encoded encode_anew(encoder *to, const dx_expr *expr)
{
    switch (expr->kind) {
    case DX_SYMBOL: {
        const dxi_known *known = dxi_known_of(to->facts, expr);
        return any_value(to, known->range, known->modulus, known->residue);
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
        return (encoded){.clause = encode_comparison(to, expr)};
    default:
        return encode_atom(to, expr);
    }
}

static encoded encode(encoder *to, const dx_expr *expr)
{
    if (expr->kind == DX_INTEGER)
        return (encoded){expr->integer.big
                             ? DXI_LOST_FORM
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
    encoder to = {.facts = problem->facts, .arena = arena, .done = {.arena = arena}};
    clause_list all = {0};
    to.result.symbols = DXI_NEW(arena, dxi_form, problem->symbols.count);
    for (size_t i = 0; i < problem->symbols.count; i++) {
        encoded symbol = encode(&to, problem->symbols.items[i]);
        to.result.symbols[i] = symbol.value;
        DXI_PUSH(arena, all, symbol.clause);
    }
    for (size_t i = 0; i < problem->conditions.count; i++) {
        dxi_clause *clause = encode(&to, problem->conditions.items[i]).clause;
        DXI_PUSH(arena, all, clause);
    }
    to.result.root = join(&to, DXI_ALL, all.items, all.count);
    return to.result;
}
