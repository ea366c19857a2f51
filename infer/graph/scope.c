/* A graph's facts, types under them, and the scopes and trials that take them back. */
#include "infer/driver/site.h"

#include <string.h>

/* Facts. */

dx_status dxi_assume_premise(dx_graph *graph, dxi_premise premise)
{
    if (!dxi_ok(graph->ctx) || !DXI_PUSH(&graph->lists, graph->premises, premise))
        return dx_ctx_status(graph->ctx);
    if (graph->is_replay && premise.kind == DXI_REQUIRED)
        return DX_OK;
    const dx_status status = dx_facts_assume(graph->facts, premise.condition);
    if (status == DX_OK)
        graph->epoch = dxi_new_epoch(graph->ctx);
    else
        graph->premises.count--;
    return status;
}

const dx_expr *dxi_fresh_within(dx_graph *graph, const dx_expr *min, const dx_expr *max, bool is_size)
{
    dx_ctx *ctx = graph->ctx;
    if (min && min == max)
        return min;
    const bool is_natural = min && min->kind == DX_INTEGER && min->integer.small >= 0;
    const dx_expr *symbol = dx_fresh_symbol(ctx, is_size ? "u" : "v", !is_size && !is_natural);
    if (min && !dxi_is_integer(min, 0))
        dxi_assume_premise(graph, (dxi_premise){DXI_DEFINING, dx_ge(ctx, symbol, min)});
    if (max)
        dxi_assume_premise(graph, (dxi_premise){DXI_DEFINING, dx_le(ctx, symbol, max)});
    return dxi_ok(ctx) ? symbol : NULL;
}

/* Types. */

enum { VAST_BITS = 128, VAST_NAME_BYTES = 4096 };

/* A new formula costs time and memory for each of its nodes. Real models repeat a few hundred formulas, so
 * in a graph that keeps making new ones, the later ones give way much sooner. */
enum { CROWDING_NODES = 100000, SIZE_ONCE_CROWDED = 12 };

static void count_formula(dx_graph *graph, const dx_expr *formula)
{
    if (graph->crowded_since || !formula->count || formula->id <= graph->newest_formula)
        return;
    graph->newest_formula = formula->id;
    const size_t limit = graph->ctx->limits[DX_LIMIT_FORMULA_SIZE];
    graph->formula_nodes += formula->size < limit ? formula->size : limit;
    if (graph->formula_nodes > CROWDING_NODES)
        graph->crowded_since = formula;
}

bool dxi_is_beyond_help(const dx_graph *graph, const dx_expr *formula)
{
    if (!formula || !(formula->flags & DXI_SYMBOLIC))
        return false;
    return dxi_is_overspent(graph) ||
           (graph->crowded_since && formula->flags & DXI_GENERATED && formula->id > graph->crowded_since->id);
}

/* Returns whether an integer in it is far past any size, or its names are too long to print again for
 * each value. Adds their lengths to `*name_bytes`. */
static bool has_vast_leaves(const dx_expr *formula, size_t *name_bytes)
{
    if (formula->kind == DX_INTEGER)
        return dxi_big_integer_bits(formula) > VAST_BITS;
    if (formula->kind == DX_SYMBOL)
        return (*name_bytes += strlen(formula->name)) > VAST_NAME_BYTES;
    for (size_t i = 0; i < formula->count; i++)
        if (has_vast_leaves(formula->operands[i], name_bytes))
            return true;
    return false;
}

static bool is_too_large(const dx_graph *graph, const dx_expr *formula)
{
    const size_t *limits = graph->ctx->limits;
    if (graph->crowded_since && formula->id > graph->crowded_since->id && formula->size > SIZE_ONCE_CROWDED)
        return true;
    /* Half of the depth is left for what rules and the normal form build on top. */
    return formula->size > limits[DX_LIMIT_FORMULA_SIZE] || formula->depth > limits[DX_LIMIT_NESTING] / 2 ||
           has_vast_leaves(formula, &(size_t){0});
}

static const dx_expr *stand_in(dx_graph *graph, const dx_expr *formula, bool is_size)
{
    const dx_expr *symbol = dxi_map_get(&graph->stand_ins, formula);
    if (symbol || (formula->flags & DXI_RATIONAL && !is_size))
        return symbol;
    symbol = dxi_fresh_within(graph, NULL, NULL, is_size);
    if (!symbol || !dxi_map_put(&graph->stand_ins, formula, symbol))
        return NULL;
    if (dxi_concerns_users(graph, formula) && dxi_is_new_cause(graph, &graph->stand_ins))
        dxi_graph_reportf(graph, DX_SEVERITY_WARNING, "formula-too-large", graph->running,
                          "a formula has outgrown the formula-size limit, so the symbol %s stands for it",
                          symbol->name);
    return symbol;
}

static const dx_expr *simplify_formula(void *state, const dx_expr *formula, bool is_size)
{
    dx_graph *graph = state;
    if (!(formula->flags & DXI_SYMBOLIC))
        return formula;
    count_formula(graph, formula);
    if (!dxi_is_beyond_help(graph, formula))
        formula = dxi_as_one_quotient(graph, dx_facts_simplify(graph->facts, formula));
    return formula && formula->count && is_too_large(graph, formula) ? stand_in(graph, formula, is_size)
                                                                     : formula;
}

/* Few extremes are ever asked about, so they are not worth simplifying in advance. */
static const dx_expr *simplify_size(void *state, const dx_expr *formula, bool is_size)
{
    const dx_graph *graph = state;
    if (is_size)
        return simplify_formula(state, formula, true);
    return is_too_large(graph, formula) ? NULL : formula;
}

const dx_type *dxi_simplify_type(dx_graph *graph, const dx_type *type)
{
    if (!type || !type->symbolic)
        return type;
    if (type->simplified_epoch == graph->epoch)
        return type->simplified;
    dxi_formula_visitor *visit = type->extremes.min == type->extremes.max ? simplify_formula : simplify_size;
    const dx_type *mapped = dxi_map_type_formulas(graph->ctx, type, visit, graph);
    /* The facts may have made its shape constant. */
    dx_type *simplified = (dx_type *)dxi_spell_out_uniform(graph->ctx, mapped);
    if (simplified) {
        ((dx_type *)type)->simplified = simplified->simplified = simplified;
        ((dx_type *)type)->simplified_epoch = simplified->simplified_epoch = graph->epoch;
    }
    return simplified;
}

const dx_type *dxi_fill_sizes(dx_graph *graph, const dx_type *type)
{
    if (!type || type->kind == DX_TYPE_UNKNOWN || type->kind == DX_TYPE_MAP)
        return type;
    dx_type draft = *type;
    bool changed = type->kind == DX_TYPE_LIST && !type->length;
    if (changed)
        draft.length = dxi_fresh_within(graph, NULL, NULL, true);
    const dx_expr *dims[DX_MAX_RANK];
    for (size_t axis = 0; axis < type->dims.count; axis++) {
        const dx_expr *dim = type->dims.items[axis];
        dims[axis] = dim ? dim : dxi_fresh_within(graph, NULL, NULL, true);
        draft.dims.items = dims;
        changed |= !dim;
    }
    return changed ? dxi_intern_type(graph->ctx, &draft) : type;
}

/* Returns whether the value may change, because the end of the scope will restore it. */
static bool save(dx_graph *graph, dx_value *value)
{
    return DXI_PUSH(&graph->lists, graph->refinements,
                    (dxi_refinement){value, value->type, value->nonzero_count});
}

void dxi_refine(dx_graph *graph, const dx_value *value, const dx_type *type)
{
    dx_value *refined = (dx_value *)value;
    if (!type || !save(graph, refined))
        return;
    if (value->opaque && !value->type->dims.items)
        refined->as_declared = value->type;
    refined->type = type;
}

const dx_expr *dxi_nonzero_count(dx_site *site, const dx_value *value, const dx_expr *volume)
{
    dx_value *counted = (dx_value *)value;
    if (!value->nonzero_count && dx_site_ok(site) && save(site->graph, counted))
        counted->nonzero_count = dx_fresh_size(site, NULL, volume);
    return dx_site_ok(site) ? value->nonzero_count : NULL;
}

/* Scopes. */

dxi_scope dxi_open_scope(dx_graph *graph)
{
    const dxi_scope scope = {.arena = dxi_arena_mark(&graph->arena),
                             .last_cause = graph->last_cause,
                             .values = graph->values.count,
                             .inputs = graph->inputs.count,
                             .outputs = graph->outputs.count,
                             .nodes = graph->nodes.count,
                             .premises = graph->premises.count,
                             .requirements = graph->requirements.count,
                             .diagnostics = graph->diagnostics.count,
                             .refinements = graph->refinements.count,
                             .fact_scopes = graph->fact_scopes};
    if (dx_facts_push(graph->facts) == DX_OK)
        graph->fact_scopes++;
    return scope;
}

void dxi_close_scope(dx_graph *graph, const dxi_scope *scope)
{
    for (; graph->fact_scopes > scope->fact_scopes; graph->fact_scopes--)
        dx_facts_pop(graph->facts);
    graph->epoch = dxi_new_epoch(graph->ctx);
    graph->premises.count = scope->premises;
    graph->requirements.count = scope->requirements;
    while (graph->refinements.count > scope->refinements) {
        const dxi_refinement undone = graph->refinements.items[--graph->refinements.count];
        undone.value->type = undone.type;
        undone.value->nonzero_count = undone.nonzero_count;
    }
}

void dxi_drop_scope(dx_graph *graph, const dxi_scope *scope)
{
    dxi_close_scope(graph, scope);
    for (; graph->last_cause != scope->last_cause; graph->last_cause = graph->last_cause->previous)
        graph->last_cause->stands = false;
    graph->values.count = scope->values;
    graph->inputs.count = scope->inputs;
    graph->outputs.count = scope->outputs;
    graph->nodes.count = scope->nodes;
    graph->diagnostics.count = scope->diagnostics;
    dxi_arena_rewind(&graph->arena, scope->arena);
}

/* Trials. */

dx_status dx_graph_try(dx_graph *graph)
{
    if (!dxi_ok(dx_graph_ctx(graph)))
        return dx_ctx_status(dx_graph_ctx(graph));
    const dxi_scope scope = dxi_open_scope(graph);
    if (!dxi_ok(graph->ctx) || !DXI_PUSH(&graph->lists, graph->trials, scope))
        dxi_drop_scope(graph, &scope);
    return dx_ctx_status(graph->ctx);
}

void dx_graph_commit(dx_graph *graph)
{
    /* The scope of its facts stays open, and ends with that of an outer trial. */
    if (graph && graph->trials.count > graph->outer_trials)
        graph->trials.count--;
}

void dx_graph_rollback(dx_graph *graph)
{
    if (graph && graph->trials.count > graph->outer_trials)
        dxi_drop_scope(graph, &graph->trials.items[--graph->trials.count]);
}
