#include "infer/graph/simplify_type.h"

#include "infer/graph/budget.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"
#include "infer/graph/staircase.h"

#include <string.h>

enum { HUGE_BITS = 128, HUGE_NAME_BYTES = 4096, COUNTED_NAMES = 16 };

/* A new formula costs time and memory for each of its nodes. Real models repeat a few hundred formulas, so
 * a graph has a quota of nodes, past which symbols stand in for all but short formulas. */
enum { FORMULA_QUOTA = 100000, SIZE_PAST_QUOTA = 12 };

static void count_formula(dx_graph *graph, const dx_expr *formula)
{
    if (graph->past_quota_since || !formula->count || formula->id <= graph->newest_formula)
        return;
    graph->newest_formula = formula->id;
    const size_t limit = graph->ctx->limits[DX_LIMIT_FORMULA_SIZE];
    graph->formula_nodes += formula->size < limit ? formula->size : limit;
    if (graph->formula_nodes > FORMULA_QUOTA)
        graph->past_quota_since = formula;
}

bool dxi_is_too_costly(const dx_graph *graph, const dx_expr *formula)
{
    if (!formula || !(formula->flags & DXI_SYMBOLIC))
        return false;
    return dxi_is_overspent(graph) || (graph->past_quota_since && formula->flags & DXI_GENERATED &&
                                       formula->id > graph->past_quota_since->id);
}

/* Returns whether an integer in it is far past any size, or its names are too long to print again for
 * each value. Adds their lengths to `*name_bytes`. */
static bool has_huge_leaves(const dx_expr *formula, size_t *name_bytes)
{
    if (formula->kind == DX_INTEGER)
        return dxi_big_integer_bits(formula) > HUGE_BITS;
    if (formula->kind == DX_SYMBOL)
        return (*name_bytes += strlen(formula->name)) > HUGE_NAME_BYTES;
    for (size_t i = 0; i < formula->count; i++)
        if (has_huge_leaves(formula->operands[i], name_bytes))
            return true;
    return false;
}

/* A sum or broadcast over very many inputs has to name them all, so past a few each name is free once. */
static bool has_too_many_nodes(dx_ctx *ctx, const dx_expr *formula)
{
    const size_t limit = ctx->limits[DX_LIMIT_FORMULA_SIZE];
    if (formula->size <= limit || formula->flags & DXI_GENERATED)
        return formula->size > limit;
    const size_t names = dx_expr_symbols(ctx, formula).count;
    return names <= COUNTED_NAMES || formula->size - (names - COUNTED_NAMES) > limit;
}

static bool is_too_large(const dx_graph *graph, const dx_expr *formula)
{
    const size_t *limits = graph->ctx->limits;
    if (graph->past_quota_since && formula->id > graph->past_quota_since->id &&
        formula->size > SIZE_PAST_QUOTA)
        return true;
    /* Half of the depth is left for what rules and the normal form build on top. */
    return has_too_many_nodes(graph->ctx, formula) || formula->depth > limits[DX_LIMIT_NESTING] / 2 ||
           has_huge_leaves(formula, &(size_t){0});
}

static const dx_expr *stand_in(dx_graph *graph, const dx_expr *formula, bool is_size)
{
    const dx_expr *symbol = dxi_map_get(&graph->stand_ins, formula);
    if (!symbol) {
        symbol = is_size || !(formula->flags & DXI_RATIONAL)
                     ? dxi_fresh_within(graph, NULL, NULL, NULL, is_size)
                     : NULL;
        if (!symbol || !dxi_map_put(&graph->stand_ins, formula, symbol))
            return NULL;
    }
    /* A symbol outlives a rollback and its warning does not, so one that is used again may need another. */
    if (dxi_concerns_users(graph, formula) && dxi_is_new_cause(graph, &graph->stand_ins))
        dx_graph_add_diagnostic(
            graph, DX_SEVERITY_WARNING, "formula-too-large", graph->running,
            "a formula has outgrown the formula-size limit, so the symbol %s stands for it", symbol->name);
    return symbol;
}

const dx_expr *dxi_simplify_formula(dx_graph *graph, const dx_expr *formula)
{
    if (!formula || !(formula->flags & DXI_SYMBOLIC) || dxi_is_too_costly(graph, formula))
        return formula;
    const dx_expr *simpler = dx_facts_simplify(graph->facts, formula);
    dxi_forgive(graph->ctx, DX_ERR_DOMAIN);
    return simpler ? simpler : formula;
}

const dx_expr *dxi_simplify_condition(dx_graph *graph, const dx_expr *condition)
{
    if (!condition || dxi_is_too_costly(graph, condition) || !(condition->flags & DXI_SYMBOLIC))
        return condition;
    const dx_answer answer = dx_facts_decide(graph->facts, condition);
    if (dxi_forgive(graph->ctx, DX_ERR_DOMAIN))
        return condition;
    return answer == DX_MAYBE ? dxi_simplify_formula(graph, condition)
                              : dx_boolean(graph->ctx, answer == DX_YES);
}

static const dx_expr *simplify_or_replace(void *state, const dx_expr *formula, bool is_size)
{
    dx_graph *graph = state;
    if (!(formula->flags & DXI_SYMBOLIC))
        return formula;
    if (dx_expr_is_condition(formula))
        return dxi_simplify_condition(graph, formula);
    count_formula(graph, formula);
    if (!dxi_is_too_costly(graph, formula))
        formula = dxi_as_one_quotient(graph, dx_facts_simplify(graph->facts, formula));
    return formula && formula->count && is_too_large(graph, formula) ? stand_in(graph, formula, is_size)
                                                                     : formula;
}

/* Few extremes are ever asked about, so they are not worth simplifying in advance. */
static const dx_expr *simplify_size(void *state, const dx_expr *formula, bool is_size)
{
    const dx_graph *graph = state;
    if (is_size)
        return simplify_or_replace(state, formula, true);
    return is_too_large(graph, formula) ? NULL : formula;
}

/* A case that the facts rule out is not looked at, since they would make nonsense of it. */
static const dx_type *simplify_cases(dx_graph *graph, const dx_type *type)
{
    const dx_expr *condition = dxi_simplify_condition(graph, type->condition);
    const dx_kind kind = dx_expr_kind(condition);
    if (kind == DX_TRUE || kind == DX_FALSE)
        return dxi_simplify_type(graph, type->cases[kind == DX_FALSE]);
    const dx_type *a = dxi_simplify_type(graph, type->cases[0]);
    return dxi_cases_type(graph->ctx, condition, a, dxi_simplify_type(graph, type->cases[1]));
}

const dx_type *dxi_simplify_type(dx_graph *graph, const dx_type *type)
{
    if (!type || !type->symbolic)
        return type;
    if (type->simplified_epoch == graph->epoch)
        return type->simplified;
    dxi_formula_visitor *visit =
        type->extremes.min == type->extremes.max ? simplify_or_replace : simplify_size;
    const dx_type *mapped =
        type->condition ? simplify_cases(graph, type) : dxi_map_type_formulas(graph->ctx, type, visit, graph);
    /* The facts may have made its shape constant. */
    dx_type *simplified = (dx_type *)dxi_spell_out_uniform(graph->ctx, mapped);
    if (simplified) {
        ((dx_type *)type)->simplified = simplified->simplified = simplified;
        ((dx_type *)type)->simplified_epoch = simplified->simplified_epoch = graph->epoch;
    }
    return simplified;
}
