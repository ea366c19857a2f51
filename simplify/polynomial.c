/* Sums and products in normal form. */
#include "simplify/polynomial.h"

#include <stdlib.h>

enum { INSERTION_SORT_LIMIT = 12 };

/* `slot` must outlive the term, which points at it if the term is one atom. */
static dxi_term term_at(const dx_expr *const *slot)
{
    const dx_expr *expr = *slot;
    if (expr->kind == DX_INTEGER)
        return dxi_constant_term(expr->integer);
    if (expr->kind != DX_MUL)
        return (dxi_term){dxi_small(1), slot, 1};
    if (expr->operands[0]->kind == DX_INTEGER)
        return (dxi_term){expr->operands[0]->integer, expr->operands + 1, expr->count - 1};
    return (dxi_term){dxi_small(1), expr->operands, expr->count};
}

static dx_exprs summands(dx_ctx *ctx, const dx_expr *whole)
{
    if (whole->kind == DX_ADD)
        return (dx_exprs){whole->operands, whole->count};
    const dx_expr **slot = DXI_SCRATCH(ctx, const dx_expr *, 1);
    *slot = whole;
    return (dx_exprs){slot, dxi_is_integer(whole, 0) ? 0 : 1};
}

dxi_poly dxi_poly_of(dx_ctx *ctx, const dx_expr *whole)
{
    dx_exprs terms = summands(ctx, whole);
    dxi_step(ctx, terms.count);
    dxi_poly poly = {DXI_SCRATCH(ctx, dxi_term, terms.count), terms.count, terms.count};
    for (size_t i = 0; i < terms.count; i++)
        poly.items[i] = term_at(&terms.items[i]);
    return poly;
}

int dxi_leading_sign(const dx_expr *whole)
{
    return dxi_int_sign(term_at(whole->kind == DX_ADD ? whole->operands : &whole).coefficient);
}

/* Orders monomials by degree, then by their atoms. Negative if `a` comes first. */
static int monomial_order(dxi_term a, dxi_term b)
{
    if (a.degree != b.degree)
        return a.degree > b.degree ? -1 : 1;
    for (size_t i = 0; i < a.degree; i++)
        if (a.atoms[i] != b.atoms[i])
            return dxi_order(a.atoms[i], b.atoms[i]);
    return 0;
}

static int order_terms(const void *a, const void *b)
{
    return monomial_order(*(const dxi_term *)a, *(const dxi_term *)b);
}

static void sort_terms(dxi_term *terms, size_t count)
{
    if (count > INSERTION_SORT_LIMIT) {
        qsort(terms, count, sizeof *terms, order_terms);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        dxi_term moving = terms[i];
        size_t at = i;
        for (; at > 0 && monomial_order(moving, terms[at - 1]) < 0; at--)
            terms[at] = terms[at - 1];
        terms[at] = moving;
    }
}

void dxi_poly_collect(dx_ctx *ctx, dxi_poly *poly)
{
    dxi_step(ctx, poly->count);
    sort_terms(poly->items, poly->count);
    size_t kept = 0;
    for (size_t i = 0; i < poly->count;) {
        dxi_term sum = poly->items[i++];
        for (; i < poly->count && monomial_order(sum, poly->items[i]) == 0; i++)
            sum.coefficient = dxi_int_add(ctx, sum.coefficient, poly->items[i].coefficient);
        if (dxi_int_sign(sum.coefficient) != 0)
            poly->items[kept++] = sum;
    }
    poly->count = kept;
}

dxi_term *dxi_poly_find(dxi_poly poly, dxi_term monomial)
{
    return poly.count ? bsearch(&monomial, poly.items, poly.count, sizeof monomial, order_terms) : NULL;
}

dxi_term dxi_term_mul(dx_ctx *ctx, dxi_term a, dxi_term b)
{
    dxi_int coefficient = dxi_int_mul(ctx, a.coefficient, b.coefficient);
    size_t degree = a.degree + b.degree;
    if (a.degree == 0 || b.degree == 0)
        return (dxi_term){coefficient, a.degree ? a.atoms : b.atoms, degree};
    dxi_step(ctx, degree);
    const dx_expr **atoms = DXI_SCRATCH(ctx, const dx_expr *, degree);
    for (size_t i = 0, j = 0; i + j < degree;) {
        size_t at = i + j;
        bool from_a = j == b.degree || (i < a.degree && dxi_order(a.atoms[i], b.atoms[j]) <= 0);
        atoms[at] = from_a ? a.atoms[i++] : b.atoms[j++];
    }
    return (dxi_term){coefficient, atoms, degree};
}

bool dxi_term_without(dx_ctx *ctx, dxi_term a, dxi_term b, dxi_term *rest)
{
    if (b.degree > a.degree)
        return false;
    dxi_step(ctx, a.degree);
    const dx_expr **atoms = DXI_SCRATCH(ctx, const dx_expr *, a.degree);
    size_t matched = 0, kept = 0;
    for (size_t i = 0; i < a.degree; i++) {
        if (matched < b.degree && a.atoms[i] == b.atoms[matched])
            matched++;
        else
            atoms[kept++] = a.atoms[i];
    }
    if (matched < b.degree)
        return false;
    *rest = (dxi_term){a.coefficient, atoms, kept};
    return true;
}

void dxi_poly_push(dx_ctx *ctx, dxi_poly *poly, dxi_term term)
{
    DXI_PUSH(&ctx->scratch, *poly, term);
}

void dxi_poly_add(dx_ctx *ctx, dxi_poly *poly, const dx_expr *whole, dxi_term factor)
{
    dx_exprs terms = summands(ctx, whole);
    dxi_step(ctx, terms.count);
    for (size_t i = 0; i < terms.count; i++) {
        dxi_term term = term_at(&terms.items[i]);
        if (factor.degree == 0)
            term.coefficient = dxi_int_mul(ctx, term.coefficient, factor.coefficient);
        else
            term = dxi_term_mul(ctx, term, factor);
        dxi_poly_push(ctx, poly, term);
    }
}

dxi_poly dxi_poly_without(dx_ctx *ctx, dxi_poly poly, size_t index)
{
    dxi_poly rest = {0};
    dxi_step(ctx, poly.count);
    for (size_t i = 0; i < poly.count; i++)
        if (i != index)
            dxi_poly_push(ctx, &rest, poly.items[i]);
    return rest;
}

dxi_int dxi_poly_constant(dxi_poly poly)
{
    bool has_one = poly.count > 0 && poly.items[poly.count - 1].degree == 0;
    return has_one ? poly.items[poly.count - 1].coefficient : dxi_small(0);
}

dxi_int dxi_poly_content(dx_ctx *ctx, dxi_poly poly)
{
    dxi_int content = dxi_small(0);
    for (size_t i = 0; i < poly.count && poly.items[i].degree > 0 && !dxi_int_is(content, 1); i++)
        content = dxi_int_gcd(ctx, content, poly.items[i].coefficient);
    return content;
}

const dx_expr *dxi_poly_divided(dx_ctx *ctx, dxi_poly poly, dxi_int divisor)
{
    dxi_poly quotient = {0};
    for (size_t i = 0; i < poly.count; i++) {
        dxi_term term = poly.items[i];
        term.coefficient = dxi_int_floordiv(ctx, term.coefficient, divisor);
        dxi_poly_push(ctx, &quotient, term);
    }
    return dxi_poly_expr(ctx, &quotient);
}

const dx_expr *dxi_primitive_part(dx_ctx *ctx, const dx_expr *whole, dxi_int *content)
{
    dxi_poly poly = dxi_poly_of(ctx, whole);
    *content = dxi_int_gcd(ctx, dxi_poly_content(ctx, poly), dxi_poly_constant(poly));
    if (dxi_leading_sign(whole) < 0)
        *content = dxi_int_neg(ctx, *content);
    return dxi_int_is(*content, 1) ? whole : dxi_poly_divided(ctx, poly, *content);
}

static dx_exprs term_factors(dx_ctx *ctx, dxi_term term)
{
    const dx_expr **factors = DXI_SCRATCH(ctx, const dx_expr *, term.degree + 1);
    factors[0] = dxi_integer(ctx, term.coefficient);
    for (size_t i = 0; i < term.degree; i++)
        factors[i + 1] = term.atoms[i];
    return (dx_exprs){factors, term.degree + 1};
}

static const dx_expr *term_node(dx_ctx *ctx, dxi_term term)
{
    if (term.degree == 0)
        return dxi_integer(ctx, term.coefficient);
    if (dxi_int_is(term.coefficient, 1))
        return term.degree == 1 ? term.atoms[0] : dxi_node(ctx, DX_MUL, term.atoms, term.degree);
    dx_exprs factors = term_factors(ctx, term);
    return dxi_node(ctx, DX_MUL, factors.items, factors.count);
}

/* Division can leave an unexpanded product with so few sums that it must now be multiplied out. */
static bool is_due_to_expand(const dx_ctx *ctx, dxi_term term)
{
    size_t sums = 0, terms = 1, limit = ctx->limits[DX_LIMIT_PRODUCT_TERMS];
    for (size_t i = 0; i < term.degree; i++) {
        if (term.atoms[i]->kind == DX_ADD) {
            sums++;
            terms = terms > limit ? terms : terms * term.atoms[i]->count;
        }
    }
    return sums == 1 || (sums > 1 && terms <= limit);
}

static void expand_due_terms(dx_ctx *ctx, dxi_poly *poly)
{
    for (size_t i = 0, count = poly->count; i < count; i++) {
        if (is_due_to_expand(ctx, poly->items[i])) {
            dx_exprs factors = term_factors(ctx, poly->items[i]);
            poly->items[i].coefficient = dxi_small(0);
            dxi_poly_add(ctx, poly, dxi_product(ctx, factors.items, factors.count), DXI_ONE);
        }
    }
}

const dx_expr *dxi_poly_expr(dx_ctx *ctx, dxi_poly *poly)
{
    expand_due_terms(ctx, poly);
    dxi_poly_collect(ctx, poly);
    if (poly->count == 0)
        return dxi_constant(ctx, 0);
    const dx_expr **terms = DXI_SCRATCH(ctx, const dx_expr *, poly->count);
    for (size_t i = 0; i < poly->count; i++)
        terms[i] = term_node(ctx, poly->items[i]);
    return dxi_node(ctx, DX_ADD, terms, poly->count);
}

const dx_expr *dxi_term_expr(dx_ctx *ctx, dxi_term term)
{
    return dxi_poly_expr(ctx, &(dxi_poly){&term, 1, 1});
}

dxi_expr_list dxi_poly_atoms(dx_ctx *ctx, dxi_poly poly)
{
    dxi_expr_list atoms = {0};
    for (size_t i = 0; i < poly.count; i++)
        for (size_t j = 0; j < poly.items[i].degree; j++)
            dxi_push(ctx, &atoms, poly.items[i].atoms[j]);
    dxi_step(ctx, atoms.count);
    atoms.count = dxi_sort_distinct(atoms.items, atoms.count);
    return atoms;
}

const dx_expr *dxi_sum(dx_ctx *ctx, const dx_expr *const *terms, size_t count)
{
    dxi_poly sum = {0};
    for (size_t i = 0; i < count; i++)
        dxi_poly_add(ctx, &sum, terms[i], DXI_ONE);
    return dxi_poly_expr(ctx, &sum);
}

/* A product taken apart: a number, the atoms that are not sums, and the sums. */
typedef struct product {
    dxi_int coefficient;
    dxi_expr_list atoms, sums;
} product;

static void add_factor(dx_ctx *ctx, product *parts, const dx_expr *factor)
{
    if (factor->kind == DX_INTEGER) {
        parts->coefficient = dxi_int_mul(ctx, parts->coefficient, factor->integer);
    } else if (factor->kind == DX_MUL) {
        dxi_step(ctx, factor->count);
        for (size_t i = 0; i < factor->count; i++)
            add_factor(ctx, parts, factor->operands[i]);
    } else if (factor->kind == DX_ADD) {
        DXI_PUSH(&ctx->scratch, parts->sums, factor);
    } else {
        DXI_PUSH(&ctx->scratch, parts->atoms, factor);
    }
}

/* Makes the list of sums the same however the product was written, and so the budget's verdict too. */
static void standardise_sums(dx_ctx *ctx, product *parts)
{
    for (size_t i = 0; i < parts->sums.count; i++) {
        dxi_int content;
        parts->sums.items[i] = dxi_primitive_part(ctx, parts->sums.items[i], &content);
        parts->coefficient = dxi_int_mul(ctx, parts->coefficient, content);
    }
    dxi_sort(parts->sums.items, parts->sums.count);
}

/* Returns NULL if a step would make more terms than the budget allows. */
static const dx_expr *multiply_out(dx_ctx *ctx, dxi_term front, dxi_expr_list sums)
{
    dxi_poly expanded = {&front, 1, 1};
    for (size_t i = 0; i < sums.count; i++) {
        if (i > 0 && expanded.count * sums.items[i]->count > ctx->limits[DX_LIMIT_PRODUCT_TERMS])
            return NULL;
        dxi_poly next = {0};
        for (size_t j = 0; j < expanded.count; j++)
            dxi_poly_add(ctx, &next, sums.items[i], expanded.items[j]);
        dxi_poly_collect(ctx, &next);
        expanded = next;
    }
    return dxi_poly_expr(ctx, &expanded);
}

const dx_expr *dxi_product(dx_ctx *ctx, const dx_expr *const *factors, size_t count)
{
    product parts = {dxi_small(1)};
    for (size_t i = 0; i < count; i++)
        add_factor(ctx, &parts, factors[i]);
    if (dxi_int_sign(parts.coefficient) == 0)
        return dxi_constant(ctx, 0);
    if (parts.sums.count > 1)
        standardise_sums(ctx, &parts);
    dxi_sort(parts.atoms.items, parts.atoms.count);
    dxi_term front = {parts.coefficient, parts.atoms.items, parts.atoms.count};
    const dx_expr *expanded = multiply_out(ctx, front, parts.sums);
    if (expanded)
        return expanded;
    return term_node(ctx,
                     dxi_term_mul(ctx, front, (dxi_term){dxi_small(1), parts.sums.items, parts.sums.count}));
}

/* The other terms keep their nodes and their order. `whole` is not a constant. */
static const dx_expr *with_constant_added(dx_ctx *ctx, const dx_expr *whole, dxi_int constant)
{
    dx_exprs terms = dxi_parts(&whole, DX_ADD);
    if (terms.items[terms.count - 1]->kind == DX_INTEGER)
        constant = dxi_int_add(ctx, constant, terms.items[--terms.count]->integer);
    const dx_expr **sum = DXI_SCRATCH(ctx, const dx_expr *, terms.count + 1);
    for (size_t i = 0; i < terms.count; i++)
        sum[i] = terms.items[i];
    if (dxi_int_sign(constant) != 0)
        sum[terms.count++] = dxi_integer(ctx, constant);
    return dxi_node(ctx, DX_ADD, sum, terms.count);
}

/* a + factor*b */
static const dx_expr *combination(dx_ctx *ctx, const dx_expr *a, dxi_int factor, const dx_expr *b)
{
    if (a->kind == DX_INTEGER && b->kind == DX_INTEGER)
        return dxi_integer(ctx, dxi_int_add(ctx, a->integer, dxi_int_mul(ctx, factor, b->integer)));
    if (dxi_is_integer(b, 0))
        return a;
    if (b->kind == DX_INTEGER)
        return with_constant_added(ctx, a, dxi_int_mul(ctx, factor, b->integer));
    dxi_poly sum = {0};
    dxi_poly_add(ctx, &sum, a, DXI_ONE);
    dxi_poly_add(ctx, &sum, b, dxi_constant_term(factor));
    return dxi_poly_expr(ctx, &sum);
}

const dx_expr *dxi_add(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return combination(ctx, a, dxi_small(1), b);
}

const dx_expr *dxi_sub(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return combination(ctx, a, dxi_small(-1), b);
}

const dx_expr *dxi_scale(dx_ctx *ctx, const dx_expr *a, dxi_int factor)
{
    return dxi_int_is(factor, 1) ? a : combination(ctx, dxi_constant(ctx, 0), factor, a);
}

const dx_expr *dxi_offset(dx_ctx *ctx, const dx_expr *a, dxi_int amount)
{
    return dxi_add(ctx, a, dxi_integer(ctx, amount));
}

const dx_expr *dxi_neg(dx_ctx *ctx, const dx_expr *a)
{
    return dxi_scale(ctx, a, dxi_small(-1));
}

const dx_expr *dxi_mul(dx_ctx *ctx, const dx_expr *a, const dx_expr *b)
{
    return dxi_product(ctx, (const dx_expr *[]){a, b}, 2);
}
