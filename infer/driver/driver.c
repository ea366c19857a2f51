/* Inferring one node: running its rule, its bodies or its inlined function, and adding its outputs. */
#include "infer/driver/registry.h"
#include "infer/driver/signature.h"
#include "infer/driver/site.h"
#include "infer/graph/budget.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/premises.h"
#include "infer/graph/simplify_type.h"

#include <inttypes.h>
#include <stdio.h>

dx_node *dx_node_new(dx_graph *graph, const char *op, const dx_value *const *inputs, size_t count)
{
    dxi_operator *definition = dxi_accept(dx_graph_ctx(graph), op) ? dxi_find_operator(graph->ctx, op) : NULL;
    dx_node *node = definition ? dxi_new_node(graph, definition->name, inputs, count) : NULL;
    if (node)
        node->definition = definition;
    return node;
}

static bool begin_node(dx_node *node)
{
    if (!node || !dxi_ok(node->graph->ctx))
        return false;
    dx_graph *graph = node->graph;
    if (node->inferred)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a node can be inferred only once");
    if (graph->parent && ++graph->inner_nodes > graph->ctx->limits[DX_LIMIT_NODES])
        dxi_fail_limit(graph->ctx, DX_LIMIT_NODES, "the number of nodes in bodies and function calls");
    node->inferred = true;
    node->parent = graph->parent;
    node->index = (uint32_t)graph->nodes.count;
    if (!graph->parent)
        graph->outer_diagnostics = graph->diagnostics.count;
    dxi_start_spending(graph);
    return dxi_ok(graph->ctx);
}

/* Makes room for the outputs, which start unknown. They are listed once the node is complete. */
static bool make_outputs(dx_node *node, const char *const *names, size_t count)
{
    dx_graph *graph = node->graph;
    if (count > UINT32_MAX)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a node cannot have %zu outputs", count);
    node->outputs = dxi_ok(graph->ctx) ? DXI_NEW(&graph->arena, dx_value, count) : NULL;
    if (!dxi_ok(graph->ctx))
        return false;
    for (size_t i = 0; i < count; i++)
        node->outputs[i] = (dx_value){"", .producer = node, .omitted = names && names[i] && !*names[i]};
    node->output_count = (uint32_t)count;
    return true;
}

/* A function that is called many times repeats its faults, so one node keeps only its first few. */
static void thin_diagnostics(dx_graph *graph, const dx_node *node, dx_severity severity)
{
    enum { MOST_OF_ONE_NODE = 32 };
    size_t kept = graph->outer_diagnostics, seen = 0;
    if (graph->diagnostics.count - kept <= MOST_OF_ONE_NODE)
        return;
    for (size_t i = kept; i < graph->diagnostics.count; i++) {
        const dx_diagnostic diagnostic = graph->diagnostics.items[i];
        if (diagnostic.severity != severity || ++seen <= MOST_OF_ONE_NODE)
            graph->diagnostics.items[kept++] = diagnostic;
    }
    graph->diagnostics.count = kept;
    if (seen > MOST_OF_ONE_NODE)
        dxi_graph_reportf(graph, severity, "more-inside", node, "%zu more like these are not shown",
                          seen - MOST_OF_ONE_NODE);
}

static void end_node(dx_node *node, const char *const *names)
{
    dx_graph *graph = node->graph;
    for (size_t i = 0; i < node->output_count && dxi_ok(graph->ctx); i++) {
        dx_value *output = &node->outputs[i];
        dxi_list_value(graph, output, names ? names[i] : NULL,
                       output->type ? output->type : dxi_unknown_type(graph->ctx));
    }
    if (!graph->parent && dxi_ok(graph->ctx)) {
        DXI_PUSH(&graph->lists, graph->nodes, node);
        thin_diagnostics(graph, node, DX_SEVERITY_ERROR);
        thin_diagnostics(graph, node, DX_SEVERITY_WARNING);
        dxi_warn_if_overspent(graph, node);
    }
    dxi_stop_spending(graph, 1);
}

static dx_status status_of(const dx_node *node)
{
    return dx_ctx_status(node ? node->graph->ctx : NULL);
}

/* Rules. */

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
    dxi_graph_reportf(site->graph, DX_SEVERITY_ERROR,
                      status == DX_ERR_SHAPE ? "invalid-node" : "undefined-size", site->node, "%s", message);
}

static bool has_opaque_input(const dx_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->opaque)
            return true;
    return false;
}

/* Returns whether the node can run. */
static bool run_rule(dx_node *node, const dxi_op_def *row, const dxi_signature *signature)
{
    dx_graph *graph = node->graph;
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    dx_site site = {graph->ctx, graph, node, row->payload, .opaque = has_opaque_input(node)};
    site.outputs = DXI_NEW(&graph->scratch, const dx_type *, node->output_count);
    if (dxi_ok(graph->ctx))
        dxi_apply_signature(&site, signature);
    const dx_node *outer = graph->running;
    graph->running = node;
    if (dxi_ok(graph->ctx) && !dxi_is_overspent(graph))
        row->rule(graph->ctx, &site);
    graph->running = outer;
    recover(&site);
    for (size_t i = 0; i < node->output_count && !site.rejected && dxi_ok(graph->ctx); i++) {
        node->outputs[i].type = site.outputs[i];
        node->outputs[i].opaque = site.opaque && !dxi_is_fully_typed(site.outputs[i]);
    }
    dxi_arena_rewind(&graph->scratch, mark);
    return !site.rejected;
}

static void do_without_rule(dx_node *node)
{
    dx_graph *graph = node->graph;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i].opaque = true;
    if (!dxi_is_new_cause(graph, node->definition))
        return;
    if (node->definition->row_count)
        dxi_graph_reportf(graph, DX_SEVERITY_WARNING, "unknown-operator", node,
                          "the operator `%s` has no shape rule at version %" PRId64, node->op, node->version);
    else
        dxi_graph_reportf(graph, DX_SEVERITY_WARNING, "unknown-operator", node,
                          "the operator `%s` has no shape rule", node->op);
}

dx_status dx_node_infer(dx_node *node, const char *const *names, size_t count)
{
    if (!begin_node(node) || !make_outputs(node, names, count))
        return status_of(node);
    const dxi_signature *signature = NULL;
    const dxi_op_def *row = dxi_find_row(node->graph->ctx, node->definition, node->version, &signature);
    bool runs = true;
    if (row)
        runs = run_rule(node, row, signature);
    else
        do_without_rule(node);
    end_node(node, names);
    return runs || status_of(node) ? status_of(node) : DX_ERR_SHAPE;
}

void dxi_node_abandon(dx_node *node, const char *const *names, size_t count)
{
    if (begin_node(node) && make_outputs(node, names, count))
        end_node(node, names);
}

/* Bodies and calls. */

static bool enter(dx_node *node)
{
    dx_graph *graph = node->graph;
    if (graph->nesting >= graph->ctx->limits[DX_LIMIT_GRAPH_NESTING])
        dxi_fail_limit(graph->ctx, DX_LIMIT_GRAPH_NESTING, "the nesting of bodies and function calls");
    if (!dxi_ok(graph->ctx))
        return false;
    graph->nesting++;
    graph->parent = node;
    return true;
}

static void leave(dx_node *node)
{
    node->graph->nesting--;
    node->graph->parent = node->parent;
}

dx_status dxi_node_enter_call(dx_node *node)
{
    if (begin_node(node))
        enter(node);
    return status_of(node);
}

dx_status dxi_node_leave_call(dx_node *node, const dx_value *const *results, const char *const *names,
                              size_t count)
{
    leave(node);
    if (!make_outputs(node, names, count))
        return status_of(node);
    for (size_t i = 0; i < count; i++) {
        node->outputs[i].type = dx_value_type(results[i]);
        node->outputs[i].opaque = results[i] && results[i]->opaque;
    }
    end_node(node, names);
    return status_of(node);
}

const dx_type **dxi_call_body(dx_site *site, const dxi_body *body, const dx_type *const *arguments)
{
    dx_graph *graph = site->graph;
    const dx_value **values = DXI_SITE_NEW(site, const dx_value *, body->argument_count + 1);
    const dx_value **results = DXI_SITE_NEW(site, const dx_value *, body->result_count + 1);
    const dx_type **types = DXI_SITE_NEW(site, const dx_type *, body->result_count + 1);
    if (!enter(site->node))
        return NULL;
    for (size_t i = 0; i < body->argument_count; i++)
        values[i] = dx_graph_add_constant(graph, NULL, dxi_fill_sizes(graph, arguments[i]));
    const size_t outer_trials = graph->outer_trials;
    graph->outer_trials = graph->trials.count;
    if (dxi_ok(graph->ctx))
        body->call(body->payload, graph, values, results);
    if (graph->trials.count > graph->outer_trials)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a body must end the trials that it starts");
    graph->trials.count = graph->outer_trials;
    graph->outer_trials = outer_trials;
    leave(site->node);
    for (size_t i = 0; i < body->result_count && dxi_ok(graph->ctx); i++) {
        types[i] = results[i] ? dxi_simplify_type(graph, results[i]->type) : dxi_unknown_type(graph->ctx);
        site->opaque |= results[i] && results[i]->opaque;
    }
    return dxi_ok(graph->ctx) ? types : NULL;
}
