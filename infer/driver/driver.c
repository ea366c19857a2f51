/* Inferring one node: running its rule or its inlined function, and adding its outputs. */
#include "infer/driver/apply.h"
#include "infer/driver/signature.h"
#include "infer/graph/budget.h"
#include "infer/graph/caveats.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/node.h"
#include "infer/graph/provenance.h"
#include "infer/graph/subgraph.h"
#include "infer/graph/uses.h"

#include <inttypes.h>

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
    if (!dxi_ok(node->graph->ctx))
        return false;
    dx_graph *graph = node->graph;
    if (node->inferred) {
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a node can be inferred only once");
        return false;
    }
    node->inferred = true;
    node->parent = graph->open;
    node->index = (uint32_t)graph->open->nodes.count;
    if (dxi_is_nested(graph))
        dxi_count_inner_node(graph);
    else
        graph->outer_diagnostics = graph->diagnostics.count;
    for (size_t i = 0; i < node->input_count; i++)
        dxi_use_as_input(graph, node->inputs[i], node, i);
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
        dx_graph_add_diagnostic(graph, severity, "more-inside", node, "%zu more like these are not shown",
                                seen - MOST_OF_ONE_NODE);
}

static void end_node(dx_node *node, const char *const *names)
{
    dx_graph *graph = node->graph;
    if (node->has_body)
        dxi_build_remaining_bodies(node);
    dxi_trace_outputs(node);
    node->premises_end = (uint32_t)graph->premises.count;
    for (size_t i = 0; i < node->output_count && dxi_ok(graph->ctx); i++) {
        dx_value *output = &node->outputs[i];
        dxi_list_value(graph, output, names ? names[i] : NULL,
                       output->type ? output->type : dx_unknown_type(graph->ctx));
    }
    if (dxi_ok(graph->ctx))
        DXI_PUSH(&graph->lists, graph->open->nodes, node);
    if (!dxi_is_nested(graph) && dxi_ok(graph->ctx)) {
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

static void do_without_rule(dx_node *node)
{
    dx_graph *graph = node->graph;
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i].opaque = true;
    dxi_mark_unchecked(node, "the operator has no shape rule");
    if (!dxi_is_new_cause(graph, node->definition))
        return;
    if (node->definition->row_count)
        dx_graph_add_diagnostic(graph, DX_SEVERITY_WARNING, "unknown-operator", node,
                                "the operator `%s` has no shape rule at version %" PRId64, node->op,
                                node->version);
    else
        dx_graph_add_diagnostic(graph, DX_SEVERITY_WARNING, "unknown-operator", node,
                                "the operator `%s` has no shape rule", dx_node_written_op(node));
}

dx_status dx_node_skip(dx_node *node, const char *const *names, size_t count)
{
    if (node && begin_node(node) && make_outputs(node, names, count))
        end_node(node, names);
    return status_of(node);
}

dx_status dx_node_infer(dx_node *node, const char *const *names, size_t count)
{
    if (node && !node->graph->open->is_inferred && !node->graph->open->checks_dtypes)
        return dx_node_skip(node, names, count);
    if (!node || !begin_node(node) || !make_outputs(node, names, count))
        return status_of(node);
    const dxi_signature *signature = NULL;
    const dxi_op_def *row = dxi_find_row(node->graph->ctx, node->definition, node->version, &signature);
    bool runs = true;
    if (row && node->parent->checks_dtypes)
        dxi_apply_dtypes(node, row, signature);
    else if (row)
        runs = dxi_apply_rule(node, row, signature);
    else
        do_without_rule(node);
    end_node(node, names);
    return runs || status_of(node) ? status_of(node) : DX_ERR_SHAPE;
}

dx_status dx_node_infer_call(dx_node *node, dx_body *function, void *payload, const char *const *names,
                             size_t count)
{
    if (!node || !dxi_accept(node->graph->ctx, function) || !begin_node(node) ||
        !make_outputs(node, names, count))
        return status_of(node);
    const size_t first_diagnostic = node->graph->diagnostics.count;
    const dx_subgraph *call = dxi_build_call(node, function, payload, count);
    for (size_t i = 0; call && i < count; i++) {
        node->outputs[i].type = dx_value_type(call->outputs.items[i]);
        node->outputs[i].opaque = dx_value_is_opaque(call->outputs.items[i]);
    }
    const bool runs = !dxi_has_error_since(node->graph, first_diagnostic);
    end_node(node, names);
    return runs || status_of(node) ? status_of(node) : DX_ERR_SHAPE;
}
