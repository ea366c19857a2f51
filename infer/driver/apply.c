#include "infer/driver/apply.h"

#include "infer/driver/dispute.h"
#include "infer/driver/join.h"
#include "infer/driver/rule_cache.h"
#include "infer/driver/signature.h"
#include "infer/driver/unknown_attributes.h"
#include "infer/graph/budget.h"
#include "infer/graph/caveats.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/existence.h"
#include "infer/graph/premises.h"
#include "infer/graph/scope.h"
#include "infer/graph/simplify_type.h"

#include <stdio.h>

enum { MOST_NESTED_CASES = 5 };

typedef struct application {
    dx_node *node;
    const dxi_op_def *row;
    const dxi_signature *signature;
} application;

/* One run of the rule. */

/* Turns the failures that are the node's fault into its error. */
static void recover(dx_site *site)
{
    dx_ctx *ctx = site->ctx;
    const dx_status status = ctx->status;
    if (status != DX_ERR_SHAPE && status != DX_ERR_DOMAIN)
        return;
    char message[DXI_MESSAGE_SIZE];
    if (!site->stopped)
        snprintf(message, sizeof message, "%s", ctx->message);
    dxi_forgive(ctx, status);
    if (site->stopped)
        return;
    site->rejected = true;
    dx_graph_add_diagnostic(site->graph, DX_SEVERITY_ERROR,
                            status == DX_ERR_SHAPE ? "invalid-node" : "undefined-size", site->node, "%s",
                            message);
}

static bool has_opaque_input(const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->opaque)
            return true;
    return false;
}

static dx_site new_site(const application *of)
{
    dx_graph *graph = of->node->graph;
    return (dx_site){graph->ctx,
                     graph,
                     of->node,
                     of->row->payload,
                     DXI_NEW(&graph->scratch, const dx_type *, of->node->output_count),
                     .opaque = has_opaque_input(of->node)};
}

static bool has_unranked_input(const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && dxi_lacks_rank(node->inputs[i]->type))
            return true;
    return false;
}

/* Returns the condition that the rank of an input follows, or NULL if the facts leave none open. */
static const dx_expr *open_condition(const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        const dx_type *type = dx_value_type(node->inputs[i]);
        if (!type || !type->condition)
            continue;
        type = dxi_simplify_type(node->graph, type);
        if (dx_type_condition(type))
            return type->condition;
        dxi_refine(node->graph, node->inputs[i], type);
    }
    return NULL;
}

static const char *why_unchecked(const dx_site *site, bool lacked_rank)
{
    if (dxi_is_overspent(site->graph))
        return "the work on formulas is past the graph-steps limit";
    if (site->unchecked)
        return site->unchecked;
    if (lacked_rank)
        return "the rank of an input is unknown";
    if (site->split)
        return "a rank depends on too many sizes";
    return site->stopped ? "an input that decides the shape is not known before the model runs" : NULL;
}

/* Returns the condition on which to split the node, if there is one and it may. Else the site has its answer.
 */
static const dx_expr *run_or_split(const application *of, dx_site *site, bool may_split)
{
    const dx_expr *open = open_condition(of->node);
    if (open && may_split)
        return open;
    const bool lacks_rank = open || has_unranked_input(of->node);
    if (dxi_ok(site->ctx))
        dxi_apply_signature(site, of->signature);
    if (dxi_ok(site->ctx) && !dxi_is_overspent(site->graph))
        of->row->rule(site->ctx, site);
    recover(site);
    if (site->split && may_split)
        return site->split;
    const char *reason = site->rejected ? NULL : why_unchecked(site, lacks_rank);
    if (reason)
        dxi_mark_unchecked(of->node, reason);
    return NULL;
}

/* Cases. */

static dx_site infer_cases(const application *of, size_t depth);

static dxi_run run_case(const application *of, dx_site *whole, const dx_expr *condition, size_t depth,
                        const dx_expr **multiply_adds)
{
    dx_graph *graph = whole->graph;
    dxi_run run = dxi_begin_run(whole, condition);
    const uint16_t in_all_cases = of->node->existence;
    dxi_step *const earlier = of->node->last_step;
    const dx_site site = infer_cases(of, depth + 1);
    for (dxi_step *step = of->node->last_step; step != earlier; step = step->previous)
        step->condition = step->condition ? dx_and(whole->ctx, condition, step->condition) : condition;
    run.results = site.outputs;
    *multiply_adds = site.multiply_adds;
    of->node->existence = in_all_cases;
    dxi_end_run(whole, &run);
    dxi_close_scope(graph, &run.scope);
    if (run.fails) {
        graph->caveats.count = run.scope.caveats;
        of->node->last_step = earlier;
    }
    for (size_t i = run.scope.caveats; i < graph->caveats.count; i++) {
        dx_caveat *caveat = &graph->caveats.items[i];
        if (caveat->condition)
            caveat->condition = dx_or(whole->ctx, dx_not(whole->ctx, condition), caveat->condition);
    }
    return run;
}

static const dx_expr *join_counts(dx_ctx *ctx, const dx_expr *condition, const dxi_run *runs,
                                  const dx_expr *const *counts)
{
    if (runs[0].fails || runs[1].fails)
        return counts[runs[0].fails];
    return counts[0] && counts[1] ? dx_select(ctx, condition, counts[0], counts[1]) : NULL;
}

static dx_site infer_cases(const application *of, size_t depth)
{
    dx_site site = new_site(of);
    dxi_step *const earlier = of->node->last_step;
    /* A body can be in the graph only once, and splits its own nodes. */
    const dx_expr *condition = run_or_split(of, &site, depth < MOST_NESTED_CASES && !of->node->has_body);
    if (!condition)
        return site;
    site = new_site(of);
    of->node->last_step = earlier; /* Each case takes them again. */
    dxi_run runs[2];
    const dx_expr *counts[2];
    for (size_t i = 0; i < 2; i++)
        runs[i] = run_case(of, &site, i ? dx_not(site.ctx, condition) : condition, depth, &counts[i]);
    site.multiply_adds = join_counts(site.ctx, condition, runs, counts);
    const dx_type **types = dxi_join_runs(&site, condition, runs, of->node->output_count);
    for (size_t i = 0; i < of->node->output_count && dx_site_ok(&site); i++)
        dx_set_output_type(&site, i, types[i]);
    /* A join that stops short of an error, as past the graph's budget, has left outputs unset. */
    const bool is_joined = dx_site_ok(&site);
    recover(&site);
    if (is_joined || site.rejected || !dxi_ok(site.ctx))
        return site;
    of->node->last_step = earlier;
    return infer_cases(of, MOST_NESTED_CASES);
}

/* Two readings, for DXI_DISTRUST_RUNTIME. */

static dx_site infer_as_specified(const application *of, unsigned distrusts)
{
    dx_graph *graph = of->node->graph;
    const dx_runtime runtime = graph->runtime;
    const unsigned distrusted = graph->distrusts;
    graph->runtime = DX_RUNTIME_NONE;
    graph->distrusts = distrusts;
    const dx_site site = infer_cases(of, 0);
    graph->runtime = runtime;
    graph->distrusts = distrusted;
    return site;
}

/* The two are compared only where the specification lets the node run, so its requirements are facts. */
static void compare_with_specification(const application *of, dx_site *site)
{
    dx_graph *graph = site->graph;
    const dxi_scope scope = dxi_open_scope(graph);
    const dx_site specified = infer_as_specified(of, graph->distrusts & ~(unsigned)DXI_DISTRUST_REQUIREMENTS);
    dxi_keep_what_is_agreed(site, specified.rejected ? NULL : specified.outputs);
    dxi_drop_scope(graph, &scope);
    for (size_t i = 0; i < of->node->output_count && dxi_ok(graph->ctx); i++)
        site->outputs[i] = dxi_fill_sizes(graph, site->outputs[i]);
}

static dx_site infer_both_readings(const application *of)
{
    dx_graph *graph = of->node->graph;
    const size_t diagnostics = graph->diagnostics.count;
    dx_site site = infer_cases(of, 0);
    if (site.rejected && dxi_ok(graph->ctx)) {
        graph->diagnostics.count = diagnostics;
        of->node->is_fragile = dxi_is_nested(graph); /* At the top level the model fails there anyway. */
        return infer_as_specified(of, graph->distrusts);
    }
    if (of->node->asked_runtime && dxi_ok(graph->ctx))
        compare_with_specification(of, &site);
    return site;
}

static bool run_rule(dx_node *node, const dxi_op_def *row, const dxi_signature *signature)
{
    dx_graph *graph = node->graph;
    dxi_warn_of_unknown_attributes(node, row);
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const dx_node *outer = graph->running;
    graph->running = node;
    const application of = {node, row, signature};
    /* A body can be in the graph only once, and has its own nodes compared. */
    const bool reads_twice = graph->distrusts & DXI_DISTRUST_RUNTIME && !node->has_body;
    const dx_site site = reads_twice ? infer_both_readings(&of) : infer_cases(&of, 0);
    graph->running = outer;
    node->is_unchecked |= site.rejected;
    node->multiply_adds = site.rejected ? NULL : site.multiply_adds;
    for (size_t i = 0; i < node->output_count && !site.rejected && dxi_ok(graph->ctx); i++) {
        node->outputs[i].type = dxi_simplify_by_existence(node, site.outputs[i]);
        node->outputs[i].opaque = site.opaque && !dxi_is_fully_typed(site.outputs[i]);
    }
    dxi_arena_rewind(&graph->scratch, mark);
    return !site.rejected;
}

bool dxi_apply_rule(dx_node *node, const dxi_op_def *row, const dxi_signature *signature)
{
    node->has_builtin_rule = !row->is_custom;
    if (node->graph->existences.count)
        dxi_inherit_existence(node);
    dxi_rule_lookup lookup;
    if (dxi_recall_rule(node, row, &lookup))
        return true;
    if (!run_rule(node, row, signature))
        return false;
    dxi_remember_rule(node, &lookup);
    return true;
}

dx_site dxi_apply_rule_to_step(dx_node *step, const dxi_op_def *row, const dxi_signature *signature)
{
    step->has_builtin_rule = !row->is_custom;
    dxi_warn_of_unknown_attributes(step, row);
    const application of = {step, row, signature};
    dx_site site = new_site(&of);
    site.split = run_or_split(&of, &site, true);
    return site;
}

/* Dtypes alone. */

static bool has_every_dtype(const dx_site *site)
{
    for (size_t i = 0; i < site->node->output_count; i++)
        if (!dx_type_dtype(site->outputs[i]))
            return false;
    return true;
}

/* With no shapes and no elements to look at, the rule does no work on formulas, and takes no branch. */
static void run_without_shapes(const application *of, dx_site *site)
{
    for (size_t i = 0; i < of->node->input_count; i++) {
        const dx_type *type = dx_value_type(of->node->inputs[i]);
        if (dx_type_kind_of(type) == DX_TYPE_TENSOR && !dxi_lacks_rank(type))
            dxi_refine(site->graph, of->node->inputs[i], dx_tensor_type(site->ctx, type->dtype, NULL));
    }
    if (dxi_ok(site->ctx))
        of->row->rule(site->ctx, site);
}

void dxi_apply_dtypes(dx_node *node, const dxi_op_def *row, const dxi_signature *signature)
{
    dx_graph *graph = node->graph;
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const size_t first_diagnostic = graph->diagnostics.count;
    const application of = {node, row, signature};
    dx_site site = new_site(&of);
    if (dxi_ok(site.ctx))
        dxi_apply_signature(&site, signature);
    /* A custom rule is not asked about a node that never runs, and may overrule its signature. */
    if (dxi_ok(site.ctx) && !row->is_custom && !has_every_dtype(&site))
        run_without_shapes(&of, &site);
    recover(&site);
    dxi_keep_dtype_errors(graph, first_diagnostic);
    for (size_t i = 0; i < node->output_count && !site.rejected && !row->is_custom && dxi_ok(site.ctx); i++)
        node->outputs[i].type = site.outputs[i];
    dxi_arena_rewind(&graph->scratch, mark);
}
