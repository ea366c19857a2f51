/* Contextual simplification: a part of a condition goes if the solver shows it redundant beside its siblings
 * (Dillig, Dillig and Aiken, Small Formulas for Large Programs, 2010). A comparison is replaced by a shorter
 * one that is proved equivalent. */
#include "simplify/facts/congruence.h"
#include "simplify/facts/occurrences.h"
#include "simplify/prover/samples.h"
#include "simplify/questions/reduce.h"

/* The parts of a longer `and` or `or` are not compared with each other. */
enum { MOST_PARTS = 16, MOST_CANDIDATES = 6 };

enum { LARGE_JUNCTION = 100 /* Nodes. */, MOST_VARIABLES = 6 /* Of a large one that is shortened. */ };

/* `candidate` is defined wherever `condition` is. */
static bool is_shorter_equivalent(dx_facts *facts, const dx_expr *candidate, const dx_expr *condition)
{
    dx_ctx *ctx = facts->ctx;
    if (candidate->size >= condition->size || !(candidate->flags & DXI_SYMBOLIC))
        return false;
    const dx_expr *too_strong[] = {condition, dxi_not(ctx, candidate)};
    const dx_expr *too_weak[] = {dxi_not(ctx, condition), candidate};
    /* A sample against the second spares the proof of the first. */
    dxi_problem second = dxi_slice(facts, too_weak, DX_COUNT(too_weak), DXI_QUICK);
    if (dxi_try_samples(&second))
        return false;
    return dxi_is_unsat(facts, too_strong, DX_COUNT(too_strong), DXI_QUICK) &&
           dxi_solve(&second, DXI_QUICK) == DXI_UNSAT;
}

/* Returns the comparison as it reads when the atom of its term at `index` is `value`. */
static const dx_expr *with_atom_as(dx_ctx *ctx, const dx_expr *comparison, size_t index, const dx_expr *value)
{
    dxi_poly poly = dxi_poly_of(ctx, comparison->operands[0]);
    dxi_int coefficient = poly.items[index].coefficient;
    poly = dxi_poly_without(ctx, poly, index);
    dxi_poly_add(ctx, &poly, value, dxi_constant_term(coefficient));
    return dxi_compare(ctx, comparison->kind, dxi_poly_expr(ctx, &poly), comparison->operands[1]);
}

/* A comparison on an atom that picks one of two values often depends on just one of them, or on
 * which is picked. */
static size_t list_candidates(dx_ctx *ctx, const dx_expr *comparison, size_t index, const dx_expr *atom,
                              const dx_expr **candidates)
{
    bool is_extremum = (atom->kind == DX_MAX || atom->kind == DX_MIN) && atom->count == 2;
    if (!is_extremum && (atom->kind != DX_SELECT || atom->flags & DXI_PARTIAL))
        return 0;
    const dx_expr *a = atom->operands[atom->count - 2], *b = atom->operands[atom->count - 1];
    size_t count = 0;
    candidates[count++] = with_atom_as(ctx, comparison, index, a);
    candidates[count++] = with_atom_as(ctx, comparison, index, b);
    if (is_extremum) {
        for (dx_kind kind = DX_LT; kind <= DX_GE; kind++)
            candidates[count++] = dxi_compare(ctx, kind, a, b);
    } else {
        candidates[count++] = atom->operands[0];
        candidates[count++] = dxi_not(ctx, atom->operands[0]);
    }
    return count;
}

static const dx_expr *restate_choice(dx_facts *facts, const dx_expr *comparison)
{
    dxi_poly poly = dxi_poly_of(facts->ctx, comparison->operands[0]);
    for (size_t i = 0; i < poly.count && i < MOST_PARTS; i++) {
        if (poly.items[i].degree != 1)
            continue;
        const dx_expr *candidates[MOST_CANDIDATES];
        size_t count = list_candidates(facts->ctx, comparison, i, poly.items[i].atoms[0], candidates);
        for (size_t j = 0; j < count; j++) {
            const dx_expr *candidate = dxi_reduce(facts, candidates[j]);
            if (is_shorter_equivalent(facts, candidate, comparison))
                return candidate;
        }
    }
    return comparison;
}

/* With h % 2 == 0, `(h // 2) % 2 == 0` is `h % 4 == 0`. */
static const dx_expr *restate_remainder(dx_facts *facts, const dx_expr *comparison)
{
    dx_ctx *ctx = facts->ctx;
    if (comparison->kind == DX_GE || !facts->now.has_congruences)
        return comparison;
    dxi_congruence implied = dxi_implied_congruence(facts, comparison->operands[0]);
    if (!implied.symbol)
        return comparison;
    const dx_expr *remainder = dxi_mod(ctx, implied.symbol, dxi_constant(ctx, implied.modulus));
    const dx_expr *candidate =
        dxi_compare(ctx, comparison->kind, remainder, dxi_constant(ctx, implied.residue));
    return is_shorter_equivalent(facts, candidate, comparison) ? candidate : comparison;
}

const dx_expr *dxi_restate(dx_facts *facts, const dx_expr *comparison)
{
    for (;;) {
        const dx_expr *shorter = restate_choice(facts, comparison);
        if (shorter == comparison)
            return restate_remainder(facts, comparison);
        if (!dxi_is_comparison(shorter->kind))
            return shorter;
        comparison = shorter;
    }
}

static const dx_expr *shorten_comparison(dx_facts *facts, const dx_expr *comparison)
{
    if (dxi_never(facts, dxi_not(facts->ctx, comparison)))
        return dxi_boolean(facts->ctx, true);
    if (dxi_never(facts, comparison))
        return dxi_boolean(facts->ctx, false);
    return dxi_as_range(facts, dxi_restate(facts, comparison));
}

/* A part can go if it never decides the whole by itself. Where a part may guard the ones after it,
 * only those before it count. */
static bool is_redundant(dx_facts *facts, const dx_expr *junction, dxi_expr_list parts, size_t index)
{
    const dx_expr *decides_alone[MOST_PARTS];
    size_t count = junction->flags & DXI_PARTIAL ? index + 1 : parts.count;
    for (size_t i = 0; i < count; i++) {
        bool is_true = (i == index) == (junction->kind == DX_OR);
        decides_alone[i] = is_true ? parts.items[i] : dxi_not(facts->ctx, parts.items[i]);
    }
    return count > 1 && dxi_is_unsat(facts, decides_alone, count, DXI_QUICK);
}

static const dx_expr *drop_redundant_parts(dx_facts *facts, const dx_expr *junction)
{
    if (junction->count > MOST_PARTS)
        return junction;
    dxi_expr_list parts = {
        dxi_copy(&facts->ctx->scratch, junction->operands, junction->count, sizeof(const dx_expr *)),
        junction->count};
    for (size_t index = parts.count; index-- > 0;) {
        if (!is_redundant(facts, junction, parts, index))
            continue;
        parts.count--;
        for (size_t i = index; i < parts.count; i++)
            parts.items[i] = parts.items[i + 1];
    }
    return dxi_junction(facts->ctx, junction->kind, parts.items, parts.count);
}

static const dx_expr *shorten_junction(dx_facts *facts, const dx_expr *junction)
{
    dx_ctx *ctx = facts->ctx;
    /* Each of its parts would take several proofs, which would run out of steps. */
    if (junction->size > LARGE_JUNCTION && dxi_variables(facts, junction).count > MOST_VARIABLES)
        return junction;
    bool is_or = junction->kind == DX_OR;
    if (dxi_never(facts, is_or ? dxi_not(ctx, junction) : junction))
        return dxi_boolean(ctx, is_or);
    const dx_expr **parts = DXI_SCRATCH(ctx, const dx_expr *, junction->count);
    for (size_t i = 0; i < junction->count; i++)
        parts[i] = dxi_shorten(facts, junction->operands[i]);
    const dx_expr *joined = dxi_junction(ctx, junction->kind, parts, junction->count);
    if (joined->kind != DX_AND && joined->kind != DX_OR)
        return joined;
    return dxi_as_range(facts, drop_redundant_parts(facts, joined));
}

const dx_expr *dxi_shorten(dx_facts *facts, const dx_expr *condition)
{
    if (condition->count == 0)
        return condition;
    dxi_results *results = dxi_results_of(facts, condition);
    if (!results->shortened)
        results->shortened = dxi_is_comparison(condition->kind) ? shorten_comparison(facts, condition)
                                                                : shorten_junction(facts, condition);
    return results->shortened;
}
