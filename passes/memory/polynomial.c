#include "passes/memory/polynomial.h"

#include "infer/graph/search.h"
#include "simplify/queries.h"

#include <string.h>

/* A formula whose expansion would pass one of these is one variable. Millions of coefficients can then be
 * added. */
enum { MOST_SUMMANDS = 64, HIGHEST_DEGREE = 16, LARGEST_SHIFT = 4096 };
#define LARGEST_COEFFICIENT (INT64_C(1) << 40)

enum { STEPS_PER_GRAPH_STEP = 16, STEPS_PER_BUFFER = 4096 }; /* Ours are a few instructions each. */

/* An earlier monomial times a variable that is no earlier than any of its own. */
typedef struct dxi_monomial {
    size_t rest, variable;
    size_t index, degree;
} monomial;

static const dxi_polynomial zero = {0};

dxi_basis dxi_new_basis(dx_facts *facts, size_t buffers, dxi_arena *arena)
{
    static const monomial constant = {0};
    dx_ctx *ctx = arena->ctx;
    const dxi_set empty = {.arena = arena};
    const size_t limit = dx_ctx_limit(ctx, DX_LIMIT_GRAPH_STEPS);
    dxi_basis basis = {ctx,
                       facts,
                       arena,
                       .monomial_set = empty,
                       .polynomial_set = empty,
                       .expansions = empty,
                       .listed_symbols = empty,
                       .steps_left = SIZE_MAX};
    if (limit < UINT32_MAX)
        basis.steps_left = STEPS_PER_GRAPH_STEP * limit + STEPS_PER_BUFFER * buffers;
    (void)DXI_PUSH(arena, basis.monomials, &constant);
    return basis;
}

bool dxi_spend(dxi_basis *basis, size_t steps)
{
    if (steps > basis->steps_left)
        dxi_fail_limit(basis->ctx, DX_LIMIT_GRAPH_STEPS, "the work of planning memory");
    else
        basis->steps_left -= steps;
    return dxi_ok(basis->ctx);
}

/* Interning. */

static bool equals_draft(const void *member, const void *wanted)
{
    const dxi_polynomial *polynomial = member;
    const dxi_basis *basis = wanted;
    return polynomial->count == basis->draft.count &&
           memcmp(polynomial->items, basis->draft.items, polynomial->count * sizeof(dxi_summand)) == 0;
}

static const dxi_polynomial *intern_draft(dxi_basis *basis)
{
    const size_t count = basis->draft.count;
    if (count == 0 || !dxi_spend(basis, count))
        return &zero;
    uint64_t hash = 0;
    for (const dxi_summand *item = basis->draft.items; item < basis->draft.items + count; item++)
        hash = dxi_hash_mix(hash + item->monomial, (uint64_t)item->coefficient);
    dxi_polynomial *polynomial = dxi_set_find(&basis->polynomial_set, hash, equals_draft, basis);
    if (polynomial)
        return polynomial;
    polynomial = dxi_alloc(basis->arena, 1, sizeof(dxi_polynomial) + count * sizeof(dxi_summand));
    if (!polynomial)
        return &zero;
    *polynomial = (dxi_polynomial){count};
    memcpy(polynomial->items, basis->draft.items, count * sizeof(dxi_summand));
    return dxi_set_add(&basis->polynomial_set, hash, polynomial) ? polynomial : &zero;
}

static void add_to_draft(dxi_basis *basis, size_t index, int64_t coefficient)
{
    if (coefficient != 0)
        (void)DXI_PUSH(basis->arena, basis->draft, (dxi_summand){index, coefficient});
}

static const dxi_polynomial *single(dxi_basis *basis, size_t index, int64_t coefficient)
{
    basis->draft.count = 0;
    add_to_draft(basis, index, coefficient);
    return intern_draft(basis);
}

const dxi_polynomial *dxi_constant_polynomial(dxi_basis *basis, int64_t value)
{
    return single(basis, 0, value);
}

/* Arithmetic. */

/* Steps through the coefficients of two polynomials together. */
typedef struct pairing {
    const dxi_summand *a, *a_end, *b, *b_end;
    size_t monomial;
    int64_t of_a, of_b;
} pairing;

static inline pairing pair(const dxi_polynomial *a, const dxi_polynomial *b)
{
    return (pairing){a->items, a->items + a->count, b->items, b->items + b->count};
}

static inline bool next_pair(pairing *p)
{
    const size_t in_a = p->a < p->a_end ? p->a->monomial : SIZE_MAX;
    const size_t in_b = p->b < p->b_end ? p->b->monomial : SIZE_MAX;
    p->monomial = in_a < in_b ? in_a : in_b;
    if (p->monomial == SIZE_MAX)
        return false;
    p->of_a = in_a == p->monomial ? p->a++->coefficient : 0;
    p->of_b = in_b == p->monomial ? p->b++->coefficient : 0;
    return true;
}

const dxi_polynomial *dxi_combine(dxi_basis *basis, const dxi_polynomial *a, dxi_combination how,
                                  const dxi_polynomial *b)
{
    basis->draft.count = 0;
    for (pairing p = pair(a, b); next_pair(&p);) {
        int64_t result = p.of_a > p.of_b ? p.of_a : p.of_b;
        if (how != DXI_ENVELOPE && (how == DXI_SUM ? __builtin_add_overflow(p.of_a, p.of_b, &result)
                                                   : __builtin_sub_overflow(p.of_a, p.of_b, &result)))
            dx_ctx_fail(basis->ctx, DX_ERR_LIMIT, "the tensors are too many and too large to be added up");
        add_to_draft(basis, p.monomial, result);
    }
    return intern_draft(basis);
}

bool dxi_is_at_most(const dxi_polynomial *a, const dxi_polynomial *b)
{
    for (pairing p = pair(a, b); a != b && next_pair(&p);)
        if (p.of_a > p.of_b)
            return false;
    return true;
}

/* The weight of `a`, as a fraction with a positive denominator. */
typedef struct weight {
    int64_t numerator, denominator;
} weight;

static bool is_less(weight a, weight b)
{
    return (__int128)a.numerator * b.denominator < (__int128)b.numerator * a.denominator;
}

/* Each coefficient asks that `own - of_b <= weight * (of_a - of_b)`, which bounds the weight on one side. */
bool dxi_is_at_most_a_mean(const dxi_polynomial *polynomial, const dxi_polynomial *a, const dxi_polynomial *b)
{
    weight least = {0, 1}, most = {1, 1};
    const dxi_summand *own = polynomial->items, *end = own + polynomial->count;
    for (pairing p = pair(a, b); next_pair(&p);) {
        for (; own < end && own->monomial < p.monomial; own++)
            if (own->coefficient > 0)
                return false;
        const int64_t coefficient = own < end && own->monomial == p.monomial ? own++->coefficient : 0;
        const bool rises = p.of_a > p.of_b;
        weight limit;
        if (__builtin_sub_overflow(rises ? coefficient : p.of_b, rises ? p.of_b : coefficient,
                                   &limit.numerator) ||
            __builtin_sub_overflow(rises ? p.of_a : p.of_b, rises ? p.of_b : p.of_a, &limit.denominator) ||
            (coefficient > p.of_a && coefficient > p.of_b))
            return false;
        if (rises && is_less(least, limit))
            least = limit;
        if (p.of_a < p.of_b && is_less(limit, most))
            most = limit;
    }
    while (own < end && own->coefficient < 0)
        own++;
    return own == end && !is_less(most, least);
}

static bool is_same_monomial(const void *member, const void *wanted)
{
    const monomial *a = member, *b = wanted;
    return a->rest == b->rest && a->variable == b->variable;
}

static size_t times_variable(dxi_basis *basis, size_t index, size_t variable)
{
    const monomial *factor = basis->monomials.items[index];
    monomial key = {index, variable, 0, factor->degree + 1};
    if (index > 0 && factor->variable > variable)
        key = (monomial){times_variable(basis, factor->rest, variable), factor->variable, 0, key.degree};
    const uint64_t hash = dxi_hash_mix(dxi_hash_mix(0, key.rest), key.variable);
    const monomial *found = dxi_set_find(&basis->monomial_set, hash, is_same_monomial, &key);
    if (found)
        return found->index;
    key.index = basis->monomials.count;
    found = dxi_copy(basis->arena, &key, 1, sizeof key);
    return found && DXI_PUSH(basis->arena, basis->monomials, found) &&
                   dxi_set_add(&basis->monomial_set, hash, found)
               ? key.index
               : 0;
}

/* The next functions return NULL for what is past the limits above. */

static const dxi_polynomial *if_small(const dxi_polynomial *polynomial)
{
    for (size_t i = 0; i < polynomial->count; i++)
        if (i == MOST_SUMMANDS || polynomial->items[i].coefficient > LARGEST_COEFFICIENT ||
            polynomial->items[i].coefficient < -LARGEST_COEFFICIENT)
            return NULL;
    return polynomial;
}

static const dxi_polynomial *multiply_summands(dxi_basis *basis, dxi_summand a, dxi_summand b)
{
    const monomial *factor = basis->monomials.items[b.monomial];
    if (basis->monomials.items[a.monomial]->degree + factor->degree > HIGHEST_DEGREE ||
        __builtin_mul_overflow(a.coefficient, b.coefficient, &a.coefficient))
        return NULL;
    for (; factor->degree > 0; factor = basis->monomials.items[factor->rest])
        a.monomial = times_variable(basis, a.monomial, factor->variable);
    return if_small(single(basis, a.monomial, a.coefficient));
}

static const dxi_polynomial *multiply(dxi_basis *basis, const dxi_polynomial *a, const dxi_polynomial *b)
{
    const dxi_polynomial *product = a->count * b->count <= MOST_SUMMANDS ? &zero : NULL;
    for (size_t i = 0; i < a->count * b->count && product; i++) {
        const dxi_polynomial *part = multiply_summands(basis, a->items[i / b->count], b->items[i % b->count]);
        product = part ? if_small(dxi_combine(basis, product, DXI_SUM, part)) : NULL;
    }
    return product;
}

/* From formulas. */

static const dxi_polynomial *as_variable(dxi_basis *basis, const dx_expr *formula, int64_t least)
{
    dx_ctx *ctx = basis->ctx;
    const int64_t shift = least < LARGEST_SHIFT ? least : LARGEST_SHIFT;
    const dx_expr *variable =
        shift == 0 ? formula : dx_make(ctx, DX_ADD, (const dx_expr *[]){formula, dx_integer(ctx, -shift)}, 2);
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_map_add(&basis->listed_symbols, symbols.items[i]))
            (void)DXI_PUSH(basis->arena, basis->symbols, symbols.items[i]);
    if (!variable || !DXI_PUSH(basis->arena, basis->variables, variable))
        return &zero;
    const dxi_polynomial *shifted = single(basis, times_variable(basis, 0, basis->variables.count - 1), 1);
    return dxi_combine(basis, shifted, DXI_SUM, single(basis, 0, shift));
}

static const dxi_polynomial *expand(dxi_basis *basis, const dx_expr *formula);

static bool is_guarded(const dx_expr *formula)
{
    return formula->kind == DX_SELECT && dxi_is_integer(formula->operands[2], 0);
}

/* A formula that may be undefined must stay under its condition. */
static const dxi_polynomial *expand_guarded(dxi_basis *basis, const dx_expr *formula)
{
    const dx_expr *const *parts = formula->operands, *one = dx_integer(basis->ctx, 1);
    if (parts[1] == one || parts[1]->flags & DXI_PARTIAL)
        return NULL;
    const dx_expr *indicator =
        dx_make(basis->ctx, DX_SELECT, (const dx_expr *[]){parts[0], one, parts[2]}, 3);
    const dxi_polynomial *where_taken = expand(basis, parts[1]);
    const dxi_polynomial *is_taken = indicator && where_taken ? expand(basis, indicator) : NULL;
    return is_taken ? multiply(basis, is_taken, where_taken) : NULL;
}

static const dxi_polynomial *expand_operator(dxi_basis *basis, const dx_expr *formula)
{
    const dx_kind kind = formula->kind;
    if (is_guarded(formula))
        return expand_guarded(basis, formula);
    if (kind == DX_INTEGER)
        return formula->integer.big ? NULL : if_small(single(basis, 0, formula->integer.small));
    if (kind != DX_ADD && kind != DX_MUL && kind != DX_NEGATIVE)
        return NULL;
    const dxi_polynomial *result = single(basis, 0, kind == DX_MUL);
    for (size_t i = 0; i < formula->count && result; i++) {
        const dxi_polynomial *operand = expand(basis, formula->operands[i]);
        if (!operand)
            return NULL;
        result =
            kind == DX_MUL
                ? multiply(basis, result, operand)
                : if_small(dxi_combine(basis, result, kind == DX_ADD ? DXI_SUM : DXI_DIFFERENCE, operand));
    }
    return result;
}

static const dxi_polynomial *expand_atom(dxi_basis *basis, const dx_expr *formula)
{
    if (formula->flags & DXI_RATIONAL)
        return NULL;
    const dx_range range = dx_facts_bounds(basis->facts, formula);
    dxi_forgive(basis->ctx, DX_ERR_DOMAIN);
    if (range.min < -LARGEST_SHIFT)
        return NULL;
    if (range.min == range.max && range.min <= LARGEST_COEFFICIENT)
        return single(basis, 0, range.min);
    return as_variable(basis, formula, range.min);
}

static const dxi_polynomial *expand(dxi_basis *basis, const dx_expr *formula)
{
    static const dxi_polynomial none = {0};
    const dxi_polynomial *result = dxi_map_get(&basis->expansions, formula);
    if (!result && dxi_ok(basis->ctx)) {
        result = expand_operator(basis, formula);
        result = result ? result : expand_atom(basis, formula);
        dxi_map_put(&basis->expansions, formula, result ? result : &none);
    }
    return result == &none ? NULL : result;
}

/* Where `h % 8 == 0`, both `h` and `h // 2` are multiples of `h // 8`, and can be compared. This writes each
 * such symbol in its quotient, or else each quotient in its symbol if that leaves no fraction. */
static const dx_expr *use_congruences(const dxi_basis *basis, const dx_expr *formula, bool to_quotients)
{
    dx_ctx *ctx = basis->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    for (size_t i = 0; i < symbols.count && formula; i++) {
        const dx_expr *symbol = symbols.items[i];
        const dxi_residue_class known = dxi_facts_congruence(basis->facts, symbol);
        if (known.modulus <= 1)
            continue;
        const dx_expr *modulus = dx_integer(ctx, known.modulus), *residue = dx_integer(ctx, known.residue);
        const dx_expr *quotient = dx_floordiv(ctx, symbol, modulus);
        const dx_expr *to = to_quotients ? dx_add(ctx, dx_mul(ctx, modulus, quotient), residue)
                                         : dx_div(ctx, dx_sub(ctx, symbol, residue), modulus);
        const dx_expr *result = dx_substitute(ctx, formula, to_quotients ? &symbol : &quotient, &to, 1);
        if (!dxi_forgive(ctx, DX_ERR_DOMAIN) && !(result && result->flags & DXI_RATIONAL))
            formula = result;
    }
    return formula;
}

const dxi_polynomial *dxi_polynomial_of(dxi_basis *basis, const dx_expr *formula)
{
    formula = use_congruences(basis, formula, true);
    if (!formula || !dxi_ok(basis->ctx))
        return &zero;
    const dxi_polynomial *result = expand(basis, formula);
    if (!result && dxi_ok(basis->ctx))
        dxi_map_put(&basis->expansions, formula, result = as_variable(basis, formula, 0));
    return result ? result : &zero;
}

/* To formulas. */

const dx_expr *dxi_shortest(dx_ctx *ctx, const dx_expr *formula)
{
    const dx_expr *whole = dxi_short_form(ctx, formula);
    if (dx_expr_kind(whole) != DX_ADD || whole->operands[whole->count - 1]->kind != DX_INTEGER)
        return whole;
    /* A few bytes of sizes would keep the rest from being factored. */
    const dx_expr *constant = whole->operands[whole->count - 1];
    const dx_expr *rest = dxi_short_form(ctx, dx_sub(ctx, whole, constant));
    const dx_expr *apart = dx_make(ctx, DX_ADD, (const dx_expr *[]){rest, constant}, 2);
    return apart && rest->kind != DX_ADD && apart->size < whole->size ? apart : whole;
}

static const dx_expr *summand_formula(const dxi_basis *basis, dxi_summand summand)
{
    const dx_expr *factors[HIGHEST_DEGREE + 1] = {dx_integer(basis->ctx, summand.coefficient)};
    const monomial *whole = basis->monomials.items[summand.monomial];
    for (const monomial *m = whole; m->degree > 0; m = basis->monomials.items[m->rest])
        factors[m->degree] = basis->variables.items[m->variable];
    return whole->degree ? dx_make(basis->ctx, DX_MUL, factors, whole->degree + 1) : factors[0];
}

const dx_expr *dxi_formula_of(dxi_basis *basis, const dxi_polynomial *polynomial)
{
    dx_ctx *ctx = basis->ctx;
    if (dxi_is_constant_polynomial(polynomial))
        return dx_integer(ctx, dxi_constant_term(polynomial));
    if (polynomial->formula)
        return polynomial->formula;
    const dxi_mark mark = dxi_arena_mark(basis->arena);
    const dx_expr **summands = DXI_NEW(basis->arena, const dx_expr *, polynomial->count);
    for (size_t i = 0; summands && i < polynomial->count; i++)
        summands[i] = summand_formula(basis, polynomial->items[i]);
    const dx_expr *sum = summands ? dx_sum(ctx, summands, polynomial->count) : NULL;
    dxi_arena_rewind(basis->arena, mark);
    return ((dxi_polynomial *)polynomial)->formula = dxi_shortest(ctx, use_congruences(basis, sum, false));
}

/* Values. */

double dxi_double_of(const dx_expr *integer)
{
    if (dx_expr_kind(integer) != DX_INTEGER)
        return 0;
    return integer->integer.big ? mpz_get_d(integer->integer.big) : (double)integer->integer.small;
}

const double *dxi_monomials_at(dxi_basis *basis, const dxi_map *sizes, dxi_branches branches,
                               dxi_arena *arena)
{
    double *variables = DXI_NEW(arena, double, basis->variables.count + 1);
    double *values = DXI_NEW(arena, double, basis->monomials.count + 1);
    if (!variables || !values || !dxi_ok(basis->ctx))
        return NULL;
    for (size_t i = 0; i < basis->variables.count; i++) {
        const dx_expr *variable = basis->variables.items[i];
        variables[i] =
            branches == DXI_ALL_BRANCHES && is_guarded(variable) && dxi_is_integer(variable->operands[1], 1)
                ? 1
                : dxi_double_of(dxi_replace_symbols(basis->ctx, variable, sizes, NULL));
    }
    values[0] = 1;
    for (size_t i = 1; i < basis->monomials.count; i++)
        values[i] = values[basis->monomials.items[i]->rest] * variables[basis->monomials.items[i]->variable];
    return values;
}

double dxi_value_at(const dxi_polynomial *polynomial, const double *monomials)
{
    double sum = 0;
    for (size_t i = 0; i < polynomial->count; i++)
        sum += (double)polynomial->items[i].coefficient * monomials[polynomial->items[i].monomial];
    return sum;
}
