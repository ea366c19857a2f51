/* Making a cost, and reading it. */
#include "dimexpr/options.h"
#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "passes/cost/cost_internal.h"
#include "passes/cost/weights.h"

static void release_cost(dxi_owned *owned)
{
    dx_cost *cost = (dx_cost *)owned;
    dxi_arena_free(&cost->arena);
    dxi_release(cost->ctx, cost, sizeof *cost);
}

void dx_cost_free(dx_cost *cost)
{
    if (!cost)
        return;
    dx_facts_free(cost->narrowed.facts);
    dx_facts_free(cost->plan.domain.facts);
    dxi_disown(cost->ctx, &cost->owned);
    release_cost(&cost->owned);
}

static void take_total(dx_cost *cost, dx_measure measure, dxi_total total)
{
    cost->totals[measure] = total.formula;
    cost->is_upper_bound[measure] = total.is_upper_bound;
    for (size_t i = 0; i < total.omissions.count; i++)
        (void)DXI_PUSH(&cost->arena, cost->omissions, total.omissions.items[i]);
}

static void count_weights_and_work(dx_cost *cost, dx_graph *graph, const dx_report *report)
{
    const dxi_domain domain = dxi_new_domain(graph, report, false, &cost->arena);
    take_total(cost, DX_WEIGHT_BYTES, dxi_count_weights(&domain, &cost->arena));
    cost->work = dxi_count_graph_work(&domain, &cost->arena);
    take_total(cost, DX_MULTIPLY_ADDS, cost->work.total);
    dx_facts_free(domain.facts);
}

/* The general graph is planned even at bound sizes, so that the numbers are those of the one plan. But
 * inference at bound sizes may know more, as when it has followed a loop one iteration at a time. */
static void measure_values(dx_cost *cost, dx_graph *graph, const dx_report *report)
{
    dxi_memory_plan *general = &cost->plan, bound;
    dxi_measure_values(general, graph, report, &cost->arena);
    if (!report || !report->bound || (!general->is_upper_bound && !general->omissions.count))
        return;
    dxi_measure_values(&bound, report->bound, report, &cost->arena);
    const bool is_better =
        bound.omissions.count < general->omissions.count || bound.is_upper_bound < general->is_upper_bound;
    dx_facts_free(is_better ? general->domain.facts : bound.domain.facts);
    if (is_better)
        *general = bound;
}

static void list_symbols(dx_cost *cost, const dxi_map *used, dx_exprs symbols, dxi_map *listed)
{
    for (size_t i = 0; i < symbols.count; i++)
        if ((!used || dxi_map_get(used, symbols.items[i])) && dxi_map_add(listed, symbols.items[i]))
            (void)DXI_PUSH(&cost->arena, cost->example.symbols, symbols.items[i]);
}

static void choose_example(dx_cost *cost)
{
    dxi_example *example = &cost->example;
    dxi_basis *basis = &cost->plan.basis;
    dxi_map used = {.arena = &cost->arena}, listed = used;
    for (size_t i = 0; i < basis->symbols.count; i++)
        dxi_collect_symbols(cost->ctx, basis->symbols.items[i], &used);
    for (dx_measure measure = DX_WEIGHT_BYTES; measure <= DX_MULTIPLY_ADDS; measure++)
        dxi_collect_symbols(cost->ctx, cost->totals[measure], &used);
    const dxi_expr_list of_inputs = dxi_input_symbols(cost->narrowed.graph, true, &cost->arena);
    list_symbols(cost, &used, (dx_exprs){of_inputs.items, of_inputs.count}, &listed);
    list_symbols(cost, NULL, (dx_exprs){basis->symbols.items, basis->symbols.count}, &listed);
    for (dx_measure measure = DX_WEIGHT_BYTES; measure <= DX_MULTIPLY_ADDS; measure++)
        list_symbols(cost, NULL, dx_expr_symbols(cost->ctx, cost->totals[measure]), &listed);
    const dx_exprs symbols = {example->symbols.items, example->symbols.count};
    example->sizes = dxi_typical_sizes(&cost->narrowed, symbols, &cost->arena);
    example->point = dxi_map_of_sizes(&cost->arena, symbols, example->sizes);
    example->monomials = dxi_monomials_at(basis, &example->point, DXI_TAKEN_BRANCHES, &cost->arena);
}

double dxi_at_example(const dx_cost *cost, const dx_expr *formula)
{
    return dxi_double_of(dxi_replace_symbols(cost->ctx, formula, &cost->example.point, NULL));
}

static void rank_operators(dx_cost *cost)
{
    const size_t count = cost->work.operators.count;
    dx_operator_work *ranked = cost->work.operators.items;
    const dx_operator_work *listed = dxi_copy(&cost->arena, ranked, count, sizeof *ranked);
    dxi_keyed *order = DXI_NEW(&cost->arena, dxi_keyed, count + 1);
    for (size_t i = 0; i < count && dxi_ok(cost->ctx); i++)
        order[i] = (dxi_keyed){dxi_descending_key(dxi_at_example(cost, listed[i].multiply_adds)), i};
    if (dxi_ok(cost->ctx) && dxi_sort_by_key(order, count, &cost->arena))
        for (size_t i = 0; i < count; i++)
            ranked[i] = listed[order[i].index];
}

static void count_memory(dx_cost *cost)
{
    dxi_memory_plan *plan = &cost->plan;
    cost->peaks = dxi_find_peaks(plan, &cost->narrowed, &cost->example);
    take_total(cost, DX_PEAK_BYTES,
               (dxi_total){cost->peaks.formula, plan->is_upper_bound || cost->peaks.is_upper_bound,
                           plan->omissions});
    take_total(cost, DX_ARENA_BYTES,
               (dxi_total){dxi_narrowed(&plan->domain, dxi_maximum_formula(&plan->basis, &plan->layout.size)),
                           plan->is_upper_bound});
}

static dx_cost *new_cost(dx_graph *graph, const dx_report *report, const dx_cost_options *given)
{
    dx_ctx *ctx = graph->ctx;
    dx_cost_options options;
    dx_cost *cost = dxi_read_options(ctx, given, &options, sizeof options)
                        ? dxi_resize(ctx, NULL, 0, sizeof *cost)
                        : NULL;
    if (!cost)
        return NULL;
    *cost = (dx_cost){.ctx = ctx, .arena = {.ctx = ctx}, .narrowed_forms = {.arena = &cost->arena}};
    dxi_adopt(ctx, &cost->owned, release_cost);
    count_weights_and_work(cost, report ? dx_report_graph(report) : graph, report);
    measure_values(cost, graph, report);
    cost->narrowed = dxi_new_domain(cost->plan.domain.graph, report, true, &cost->arena);
    dxi_place_values(&cost->plan, options.alignment ? options.alignment : DXI_DEFAULT_ALIGNMENT);
    if (dxi_ok(ctx))
        choose_example(cost);
    rank_operators(cost);
    if (dxi_ok(ctx))
        count_memory(cost);
    if (dxi_ok(ctx))
        return cost;
    dx_cost_free(cost);
    return NULL;
}

dx_cost *dx_graph_cost(dx_graph *graph, const dx_cost_options *options)
{
    if (!dxi_ok(dx_graph_ctx(graph)))
        return NULL;
    if (dxi_is_nested(graph))
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a graph has no cost while a body is being added");
    dxi_refuse_errors(graph->ctx, graph->diagnostics.items, graph->diagnostics.count);
    return new_cost(graph, NULL, options);
}

dx_cost *dx_report_cost(dx_report *report, const dx_cost_options *options)
{
    return dxi_report_can_run(report) ? new_cost(report->general, report, options) : NULL;
}

/* Reading. */

const dx_expr *dx_cost_total(const dx_cost *cost, dx_measure measure)
{
    return cost && (unsigned)measure < DXI_MEASURE_COUNT ? cost->totals[measure] : NULL;
}

bool dx_cost_is_upper_bound(const dx_cost *cost, dx_measure measure)
{
    return dx_cost_total(cost, measure) && cost->is_upper_bound[measure];
}

size_t dx_cost_omission_count(const dx_cost *cost)
{
    return cost ? cost->omissions.count : 0;
}

const dx_omission *dx_cost_omission(const dx_cost *cost, size_t index)
{
    return index < dx_cost_omission_count(cost) ? &cost->omissions.items[index] : NULL;
}

size_t dx_cost_peak_count(const dx_cost *cost)
{
    return cost ? cost->peaks.terms.count : 0;
}

const dx_peak *dx_cost_peak(const dx_cost *cost, size_t index)
{
    return index < dx_cost_peak_count(cost) ? &cost->peaks.terms.items[index] : NULL;
}

size_t dx_cost_operator_count(const dx_cost *cost)
{
    return cost ? cost->work.operators.count : 0;
}

const dx_operator_work *dx_cost_operator(const dx_cost *cost, size_t index)
{
    return index < dx_cost_operator_count(cost) ? &cost->work.operators.items[index] : NULL;
}

dx_graph *dx_cost_graph(const dx_cost *cost)
{
    return cost ? cost->plan.domain.graph : NULL;
}

static size_t buffer_of(const dx_cost *cost, const dx_value *value)
{
    if (!cost || !value || !dxi_ok(cost->ctx))
        return DXI_NO_BUFFER;
    if (value->parent->graph != dx_cost_graph(cost) || value->id >= cost->plan.schedule.value_count) {
        dx_ctx_fail(cost->ctx, DX_ERR_ARGUMENT, "the value is not one of dx_cost_graph()");
        return DXI_NO_BUFFER;
    }
    const size_t buffer = cost->plan.schedule.buffer_of[value->id];
    return buffer == DXI_NO_BUFFER || cost->plan.is_omitted[buffer] ? DXI_NO_BUFFER : buffer;
}

static const dx_expr *narrowed_form(dx_cost *cost, const dx_expr *formula)
{
    const dx_expr *narrowed = formula ? dxi_map_get(&cost->narrowed_forms, formula) : NULL;
    if (!narrowed && (narrowed = dxi_narrowed(&cost->narrowed, formula)))
        dxi_map_put(&cost->narrowed_forms, formula, narrowed);
    return dxi_ok(cost->ctx) ? narrowed : NULL;
}

const dx_expr *dx_cost_bytes(dx_cost *cost, const dx_value *value)
{
    const size_t buffer = buffer_of(cost, value);
    return buffer == DXI_NO_BUFFER
               ? NULL
               : narrowed_form(cost, dxi_formula_of(&cost->plan.basis, cost->plan.sizes[buffer]));
}

const dx_expr *dx_cost_offset(dx_cost *cost, const dx_value *value)
{
    const size_t buffer = buffer_of(cost, value);
    return buffer == DXI_NO_BUFFER
               ? NULL
               : narrowed_form(cost, dxi_offset_formula(&cost->plan.basis, &cost->plan.layout, buffer));
}
