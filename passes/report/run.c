/* Making a report: the graphs that it needs, and what is gathered from them. */
#include "dimexpr/suggest.h"
#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/inputs.h"
#include "passes/report/assume.h"
#include "passes/report/pin.h"
#include "passes/report/rename.h"

#include <string.h>

dx_report *dx_report_new(dx_ctx *ctx, dx_report_source *build, void *payload)
{
    if (!dxi_accept(ctx, build != NULL))
        return NULL;
    dx_report report = {.ctx = ctx,
                        .build = build,
                        .payload = payload,
                        .bound_value_of = {.arena = &ctx->arena},
                        .draft_types = {.arena = &ctx->arena}};
    return dxi_copy(&ctx->arena, &report, 1, sizeof report);
}

static dx_status status_of(const dx_report *report)
{
    return dx_ctx_status(report ? report->ctx : NULL);
}

static bool may_change(const dx_report *report, bool given)
{
    if (!report || !dxi_accept(report->ctx, given))
        return false;
    if (report->started)
        dx_ctx_fail(report->ctx, DX_ERR_ARGUMENT, "the report has run already");
    return !report->started;
}

dx_status dx_report_assume(dx_report *report, const dx_expr *condition)
{
    if (!may_change(report, condition))
        return status_of(report);
    dx_ctx *ctx = report->ctx;
    if (dxi_is_input_value(condition))
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "an assumption must be a condition, such as `%s == 1`",
                           dx_print(ctx, condition));
    if (!dx_expr_is_condition(condition))
        return dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "an assumption must be a condition, such as `n %% 8 == 0`");
    (void)DXI_PUSH(&ctx->arena, report->assumptions, condition);
    return dx_ctx_status(ctx);
}

dx_status dx_report_assume_text(dx_report *report, const char *condition)
{
    if (may_change(report, condition))
        dxi_take_assumption(report, condition);
    return status_of(report);
}

static void bind_symbol(dx_report *report, const dx_expr *symbol, int64_t value)
{
    dx_ctx *ctx = report->ctx;
    const dx_expr *integer = dx_integer(ctx, value);
    const char *shown = dx_print(ctx, symbol);
    if (shown && value < 0 && !dx_expr_is_signed_symbol(symbol))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "%s is a size, so it cannot be negative", shown);
    else if (shown && dxi_map_get(&report->bound_value_of, symbol))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "%s is given a value twice", shown);
    if (dxi_ok(ctx) && DXI_PUSH(&ctx->arena, report->bound_sizes, symbol) &&
        !dxi_map_put(&report->bound_value_of, symbol, integer))
        report->bound_sizes.count--;
}

dx_status dx_report_bind(dx_report *report, const char *size, int64_t value)
{
    if (!may_change(report, size))
        return status_of(report);
    dx_ctx *ctx = report->ctx;
    if (dxi_may_be_made_by_inference(ctx, size))
        (void)DXI_PUSH(&ctx->arena, report->late_bindings,
                       (dxi_late_binding){dxi_copy_text(&ctx->arena, size, strlen(size)), value});
    else
        bind_symbol(report, dx_symbol(ctx, size), value);
    return dx_ctx_status(ctx);
}

dx_status dx_report_set_runtime(dx_report *report, dx_runtime runtime)
{
    if (may_change(report, true))
        report->runtime = runtime;
    return status_of(report);
}

/* Graphs. */

static void assume(dx_graph *graph, const dx_expr *condition)
{
    if (dx_graph_assume(graph, condition) == DX_ERR_CONTRADICTION)
        dx_facts_fail_with_conflict(dx_graph_facts(graph));
}

/* A size that is known only at run time has another symbol in each graph, so pin.h sees to it. */
static void assume_bound_sizes(const dx_report *report, dx_graph *graph)
{
    dx_ctx *ctx = report->ctx;
    for (size_t i = 0; dxi_ok(ctx) && i < report->bound_sizes.count; i++) {
        const dx_expr *size = report->bound_sizes.items[i];
        const dx_expr *binding = dx_eq(ctx, size, dxi_map_get(&report->bound_value_of, size));
        if (!dx_expr_has_fresh_symbol(size))
            assume(graph, binding);
    }
}

typedef enum narrowing { NOTHING, ASSUMPTIONS, ASSUMPTIONS_AND_SIZES } narrowing;

static dx_graph *start_graph(const dx_report *report, narrowing given)
{
    dx_ctx *ctx = report->ctx;
    dx_graph *graph = dx_graph_new(ctx);
    if (dx_graph_set_runtime(graph, report->runtime) != DX_OK || !graph)
        return NULL;
    dxi_graph_distrust(graph, report->distrusts);
    /* All graphs of a report have the same inputs, so all know which defaults the user overrides. */
    for (size_t i = 0; i < report->assumptions.count; i++)
        dxi_collect_symbols(ctx, report->assumptions.items[i], &graph->named_symbols);
    for (size_t i = 0; i < report->bound_sizes.count; i++)
        dxi_collect_symbols(ctx, report->bound_sizes.items[i], &graph->named_symbols);
    for (size_t i = 0; dxi_ok(ctx) && given >= ASSUMPTIONS && i < report->assumptions.count; i++)
        assume(graph, report->assumptions.items[i]);
    if (given == ASSUMPTIONS_AND_SIZES)
        assume_bound_sizes(report, graph);
    return dxi_ok(ctx) ? graph : NULL;
}

dx_graph *dxi_start_bound_graph(const dx_report *report)
{
    return start_graph(report, ASSUMPTIONS_AND_SIZES);
}

bool dxi_build_for_report(const dx_report *report, dx_graph *graph)
{
    dx_status status = dxi_ok(report->ctx) ? report->build(report->payload, graph) : DX_OK;
    if (status != DX_OK)
        dx_ctx_fail(report->ctx, status, "the graph could not be built: %s", dx_status_text(status));
    return dxi_ok(report->ctx);
}

static void keep_draft_types(dx_report *report)
{
    const dx_graph *graph = report->general;
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dx_node *node = graph->premises.items[i].node;
        for (size_t k = 0; k < dx_node_input_count(node); k++)
            if (node->inputs[k])
                dxi_map_put(&report->draft_types, node->inputs[k], node->inputs[k]->type);
    }
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dxi_value_list *values = &graph->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count; k++)
            if (values->items[k]->type->generated)
                dxi_map_put(&report->draft_types, values->items[k], values->items[k]->type);
    }
}

/* Names of sizes. */

typedef struct input_sizes {
    dx_ctx *ctx;
    dxi_map seen;
    DXI_LIST(const char *) names;
} input_sizes;

static void add_name(input_sizes *sizes, const dx_expr *symbol)
{
    if (dxi_map_add(&sizes->seen, symbol))
        (void)DXI_PUSH(sizes->seen.arena, sizes->names, dx_expr_name(symbol));
}

static const dx_expr *collect_sizes(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    input_sizes *sizes = state;
    dx_exprs symbols = dx_expr_symbols(sizes->ctx, formula);
    for (size_t i = 0; i < symbols.count; i++)
        if (!(symbols.items[i]->flags & DXI_GENERATED))
            add_name(sizes, symbols.items[i]);
    return formula;
}

static void fail_unknown_size(const input_sizes *sizes, const char *name)
{
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0)
        dx_ctx_fail(sizes->ctx, DX_ERR_ARGUMENT, "a boolean input is 0 or 1, so write %d for %s",
                    *name == 't', name);
    else
        dxi_fail_unknown_name(sizes->ctx, "input size", name, sizes->names.items, sizes->names.count);
}

static void check_names_in(const input_sizes *sizes, const dxi_expr_list *formulas)
{
    dx_ctx *ctx = sizes->ctx;
    for (size_t i = 0; i < formulas->count; i++) {
        dx_exprs symbols = dx_expr_symbols(ctx, formulas->items[i]);
        for (size_t k = 0; k < symbols.count && dxi_ok(ctx); k++)
            if (!dxi_map_get(&sizes->seen, symbols.items[k]))
                fail_unknown_size(sizes, dx_expr_name(symbols.items[k]));
    }
}

static void check_names(const dx_report *report)
{
    dx_ctx *ctx = report->ctx;
    input_sizes sizes = {.ctx = ctx, .seen = {.arena = &ctx->arena}};
    for (size_t i = 0; i < report->general->top.inputs.count; i++)
        dxi_map_type_formulas(ctx, report->general->top.inputs.items[i]->type, collect_sizes, &sizes);
    check_names_in(&sizes, &report->assumptions);
    for (size_t i = 0; i < report->general_sizes.count; i++)
        add_name(&sizes, report->general_sizes.items[i].symbol);
    check_names_in(&sizes, &report->late_assumptions);
    check_names_in(&sizes, &report->bound_sizes);
}

/* Running. */

static void infer_general(dx_report *report)
{
    dx_graph *graph = report->general = start_graph(report, ASSUMPTIONS);
    if (!dxi_build_for_report(report, graph))
        return;
    for (size_t i = 0; i < report->late_bindings.count; i++)
        bind_symbol(report, dx_symbol(report->ctx, report->late_bindings.items[i].name),
                    report->late_bindings.items[i].value);
    if (report->bound_sizes.count > 0)
        keep_draft_types(report);
    if (dx_graph_finish(graph) == DX_OK)
        report->runtime_sizes = report->general_sizes = dxi_find_runtime_sizes(graph);
    dxi_parse_late_assumptions(report);
    if (dxi_is_narrowed(report))
        check_names(report);
    dxi_refuse_varying_sizes(report);
}

static void find_settled(dx_report *report)
{
    dx_graph *plain = report->unassumed = start_graph(report, NOTHING);
    dx_graph *assumed = start_graph(report, ASSUMPTIONS);
    if (dxi_build_for_report(report, plain))
        dx_graph_finish(plain);
    for (size_t i = 0; i < dx_graph_requirement_count(plain); i++) {
        const dx_requirement *requirement = dx_graph_requirement(plain, i);
        if (dx_facts_decide(dx_graph_facts(assumed), requirement->condition) == DX_YES)
            (void)DXI_PUSH(&report->ctx->arena, report->settled, *requirement);
    }
    dx_graph_free(assumed);
}

static void take_diagnostics(dx_report *report, const dx_graph *graph)
{
    report->diagnostics.count = 0;
    for (size_t i = 0; i < dx_graph_diagnostic_count(graph); i++)
        (void)DXI_PUSH(&report->ctx->arena, report->diagnostics, *dx_graph_diagnostic(graph, i));
    report->first_broken_size = report->diagnostics.count;
}

bool dxi_report_has_error(const dx_report *report)
{
    return dxi_first_error(report->diagnostics.items, report->diagnostics.count);
}

static const dx_expr *bind_formula(void *report, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    const dx_expr *bound = dxi_at_bound_sizes(report, formula);
    return bound ? bound : formula;
}

const dx_type *dxi_type_at_bound_sizes(const dx_report *report, const dx_type *type)
{
    return report->bound_sizes.count ? dxi_map_type_formulas(report->ctx, type, bind_formula, (void *)report)
                                     : type;
}

/* Finishing leaves these types as they were declared. */
static void bind_declared_types(dx_report *report, dx_graph *graph)
{
    for (size_t i = 0; i < graph->top.inputs.count && dxi_ok(report->ctx); i++) {
        dx_value *input = graph->top.inputs.items[i];
        input->type = dxi_type_at_bound_sizes(report, input->type);
    }
    for (size_t i = 0; i < graph->top.values.count && dxi_ok(report->ctx); i++) {
        dx_value *value = graph->top.values.items[i];
        if (value->as_declared)
            value->as_declared = dxi_map_type_formulas(report->ctx, value->as_declared, bind_formula, report);
    }
}

static void finish_bound_graph(const dx_report *report, dx_graph *graph)
{
    dxi_arena scratch = {.ctx = report->ctx};
    dxi_counterparts symbols = {{.arena = &scratch}, {.arena = &scratch}};
    const bool has_names = report->general_sizes.count > 0 || report->general->subgraphs.count > 1;
    if (has_names)
        dxi_find_counterparts(report, graph, false, &symbols);
    dxi_pin_runtime_sizes(report, graph, &symbols);
    if (dx_graph_finish(graph) == DX_OK && has_names) {
        dxi_find_counterparts(report, graph, true, &symbols);
        dxi_rename_symbols(graph, &symbols.general_of);
    }
    dxi_arena_free(&scratch);
}

/* Inferring afresh can tell more than substituting: it takes one branch of an If, and rounds floats. */
static void apply_bound_sizes(dx_report *report)
{
    dx_graph *graph = dxi_start_bound_graph(report);
    if (!graph)
        return;
    dxi_assume_room_for_runtime_sizes(report, graph);
    dxi_check_bound_sizes(report);
    if (dxi_report_has_error(report) || !dxi_build_for_report(report, graph))
        return;
    finish_bound_graph(report, graph);
    bind_declared_types(report, graph);
    report->bound = graph;
    if (dxi_ok(report->ctx))
        report->runtime_sizes = dxi_find_runtime_sizes(graph);
    take_diagnostics(report, graph);
}

/* Advice. */

static dx_graph *infer_retyped(void *payload, const dx_type *const *input_types)
{
    const dx_report *report = payload;
    dx_graph *graph = start_graph(report, NOTHING);
    if (!graph)
        return NULL;
    dxi_override_input_types(graph, input_types, report->general->top.inputs.count);
    dxi_graph_distrust(graph, DXI_DISTRUST_DECLARED_SIZES);
    if (dxi_build_for_report(report, graph))
        return graph;
    dx_graph_free(graph);
    return NULL;
}

/* A report that distrusts its file serves a rewrite. And bound sizes that fail are the one thing to mend. */
static bool wants_advice(const dx_report *report)
{
    return dxi_ok(report->ctx) && !report->distrusts &&
           report->first_broken_size == report->diagnostics.count;
}

static void advise(dx_report *report)
{
    dx_graph *narrowed = dxi_is_narrowed(report) ? dxi_start_bound_graph(report) : NULL;
    dxi_advisor advisor = {.ctx = report->ctx,
                           .graph = report->bound ? report->bound : report->general,
                           .unassumed = report->unassumed ? report->unassumed : report->general,
                           .given = dx_graph_facts(narrowed),
                           .diagnostics = &report->diagnostics,
                           .infer_retyped = infer_retyped,
                           .payload = report};
    if (dxi_ok(report->ctx))
        dxi_advise(&advisor);
    report->first_broken_size = report->diagnostics.count;
    dx_graph_free(narrowed);
}

dx_status dx_report_run(dx_report *report)
{
    if (!may_change(report, true))
        return status_of(report);
    report->started = true;
    infer_general(report);
    take_diagnostics(report, report->general);
    if (report->bound_sizes.count > 0)
        apply_bound_sizes(report);
    if (report->assumptions.count > 0)
        find_settled(report);
    if (report->late_assumptions.count > 0 && dxi_ok(report->ctx))
        dxi_apply_late_assumptions(report);
    if (wants_advice(report))
        advise(report);
    report->finished = dxi_ok(report->ctx);
    return report->finished && dxi_report_has_error(report) ? DX_ERR_SHAPE : status_of(report);
}

/* Reading. */

bool dxi_report_has_run(const dx_report *report)
{
    if (report && !report->finished)
        dx_ctx_fail(report->ctx, DX_ERR_ARGUMENT, "the report has not run");
    return report && dxi_ok(report->ctx);
}

bool dxi_report_can_run(const dx_report *report)
{
    return dxi_report_has_run(report) &&
           dxi_refuse_errors(report->ctx, report->diagnostics.items, report->diagnostics.count);
}

dx_graph *dx_report_graph(const dx_report *report)
{
    if (!report || !report->finished)
        return NULL;
    return report->bound ? report->bound : report->general;
}

size_t dx_report_diagnostic_count(const dx_report *report)
{
    return report && report->finished ? report->diagnostics.count : 0;
}

const dx_diagnostic *dx_report_diagnostic(const dx_report *report, size_t index)
{
    return index < dx_report_diagnostic_count(report) ? &report->diagnostics.items[index] : NULL;
}

size_t dx_report_settled_count(const dx_report *report)
{
    return report && report->finished ? report->settled.count : 0;
}

const dx_requirement *dx_report_settled(const dx_report *report, size_t index)
{
    return index < dx_report_settled_count(report) ? &report->settled.items[index] : NULL;
}

size_t dx_report_runtime_size_count(const dx_report *report)
{
    return report && report->finished ? report->runtime_sizes.count : 0;
}

const dx_runtime_size *dx_report_runtime_size(const dx_report *report, size_t index)
{
    return index < dx_report_runtime_size_count(report) ? &report->runtime_sizes.items[index] : NULL;
}
