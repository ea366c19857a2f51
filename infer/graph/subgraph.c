#include "infer/graph/subgraph.h"

#include "infer/graph/premises.h"
#include "infer/graph/provenance.h"
#include "infer/graph/uses.h"

static void count_inner_node(dx_graph *graph, bool is_inferred)
{
    const size_t count =
        is_inferred ? ++graph->inner_nodes : ++graph->uninferred_nodes / DXI_UNINFERRED_FACTOR;
    if (count > graph->ctx->limits[DX_LIMIT_NODES])
        dxi_fail_limit(graph->ctx, DX_LIMIT_NODES, "the number of nodes in bodies and function calls");
}

void dxi_count_inner_node(dx_graph *graph)
{
    count_inner_node(graph, graph->open->is_inferred);
}

static dx_subgraph *enter(dx_node *owner, const dxi_body *body, bool is_inferred)
{
    dx_graph *graph = owner->graph;
    if (graph->nesting >= graph->ctx->limits[DX_LIMIT_GRAPH_NESTING])
        dxi_fail_limit(graph->ctx, DX_LIMIT_GRAPH_NESTING, "the nesting of bodies and function calls");
    dx_subgraph *subgraph = dxi_ok(graph->ctx) ? DXI_NEW(&graph->arena, dx_subgraph, 1) : NULL;
    if (!subgraph || !DXI_PUSH(&graph->lists, graph->subgraphs, subgraph))
        return NULL;
    *subgraph = (dx_subgraph){graph,
                              owner,
                              owner->last_subgraph,
                              body,
                              .index = graph->subgraphs.count - 1,
                              .is_open = true,
                              .is_inferred = is_inferred && graph->open->is_inferred,
                              .checks_dtypes = is_inferred && graph->open->checks_dtypes,
                              .is_built_once = is_inferred && dxi_is_builtin(owner, "If") &&
                                               (!dxi_is_nested(graph) || graph->open->is_built_once)};
    graph->nesting++;
    graph->open = owner->last_subgraph = subgraph;
    return subgraph;
}

static dx_subgraph *leave(dx_graph *graph)
{
    dx_subgraph *subgraph = graph->open;
    subgraph->is_open = false;
    graph->nesting--;
    graph->open = (dx_subgraph *)subgraph->owner->parent;
    return dxi_ok(graph->ctx) ? subgraph : NULL;
}

static dxi_value_list new_list(dx_graph *graph, size_t count)
{
    dx_value **items = dxi_ok(graph->ctx) ? DXI_NEW_ZEROED(&graph->arena, dx_value *, count) : NULL;
    return items ? (dxi_value_list){items, count, count} : (dxi_value_list){0};
}

/* The trials that are open around the subgraph are out of the callback's reach. */
static void fill(dx_graph *graph, dx_body *call, void *payload, const dx_value *const *arguments,
                 size_t result_count)
{
    const dxi_value_list results = new_list(graph, result_count);
    const size_t outer_trials = graph->outer_trials;
    graph->outer_trials = graph->trials.count;
    if (dxi_ok(graph->ctx))
        call(payload, graph, arguments, (const dx_value **)results.items);
    if (graph->trials.count > graph->outer_trials)
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a body must end the trials that it starts");
    graph->trials.count = graph->outer_trials;
    graph->outer_trials = outer_trials;
    for (size_t i = 0; i < results.count && dxi_ok(graph->ctx); i++)
        dxi_use_as_output(graph, results.items[i], i);
    if (dxi_ok(graph->ctx))
        graph->open->outputs = results;
}

/* With no `types`, all arguments are unknown. */
static dx_subgraph *fill_body(dx_graph *graph, const dxi_body *body, const dx_type *const *types)
{
    const dxi_value_list arguments = graph->open->inputs = new_list(graph, body->argument_count);
    for (size_t i = 0; i < arguments.count; i++)
        arguments.items[i] =
            dxi_new_source(graph, body->argument_names ? body->argument_names[i] : NULL,
                           types && types[i] ? dxi_fill_sizes(graph, types[i]) : dx_unknown_type(graph->ctx));
    dxi_trace_arguments(graph->open);
    fill(graph, body->call, body->payload, (const dx_value *const *)arguments.items, body->result_count);
    return leave(graph);
}

dx_subgraph *dxi_build_body(dx_node *owner, const dxi_body *body, const dx_type *const *arguments)
{
    return enter(owner, body, true) ? fill_body(owner->graph, body, arguments) : NULL;
}

dx_subgraph *dxi_build_uninferred_body(dx_node *owner, const dxi_body *body)
{
    count_inner_node(owner->graph, false); /* No rule bounds how many of these a node has. */
    return enter(owner, body, false) ? fill_body(owner->graph, body, NULL) : NULL;
}

dx_subgraph *dxi_build_body_for_dtypes(dx_node *owner, const dxi_body *body, const dx_type *const *arguments)
{
    dx_subgraph *subgraph = enter(owner, body, false);
    if (!subgraph)
        return NULL;
    subgraph->checks_dtypes = true;
    return fill_body(owner->graph, body, arguments);
}

dx_subgraph *dxi_build_call(dx_node *owner, dx_body *function, void *payload, size_t result_count)
{
    dx_graph *graph = owner->graph;
    if (!enter(owner, NULL, true))
        return NULL;
    graph->open->condition = dx_boolean(graph->ctx, true);
    fill(graph, function, payload, owner->inputs, result_count);
    return leave(graph);
}

static bool is_among(const dxi_body *body, const dx_subgraph *last)
{
    for (const dx_subgraph *subgraph = last; subgraph; subgraph = subgraph->previous)
        if (subgraph->body == body)
            return true;
    return false;
}

void dxi_build_remaining_bodies(dx_node *owner)
{
    dx_graph *graph = owner->graph;
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    DXI_LIST(const dxi_body *) remaining = {0};
    for (const dxi_attr *attr = owner->attrs; attr; attr = attr->next) {
        const dxi_body *body = attr->kind == DX_ATTR_BODY ? attr->data : NULL;
        if (body && body->is_always_built && dxi_find_attr(owner, attr->name) == attr &&
            !is_among(body, owner->last_subgraph))
            DXI_PUSH(&graph->scratch, remaining, body);
    }
    for (size_t i = remaining.count; i-- && dxi_ok(graph->ctx);)
        dxi_build_uninferred_body(owner, remaining.items[i]);
    dxi_arena_rewind(&graph->scratch, mark);
}

void dxi_take_back_subgraphs(dx_graph *graph, size_t count)
{
    while (graph->subgraphs.count > count) {
        const dx_subgraph *undone = graph->subgraphs.items[--graph->subgraphs.count];
        undone->owner->last_subgraph = undone->previous;
    }
}

/* Reading. */

const dx_subgraph *dx_graph_current_subgraph(const dx_graph *graph)
{
    return graph ? graph->open : NULL;
}

size_t dx_graph_subgraph_count(const dx_graph *graph)
{
    return graph ? graph->subgraphs.count : 0;
}

const dx_subgraph *dx_graph_subgraph(const dx_graph *graph, size_t index)
{
    return index < dx_graph_subgraph_count(graph) ? graph->subgraphs.items[index] : NULL;
}

size_t dx_graph_total_node_count(const dx_graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < dx_graph_subgraph_count(graph); i++)
        count += graph->subgraphs.items[i]->nodes.count;
    return count;
}

size_t dx_node_subgraph_count(const dx_node *node)
{
    size_t count = 0;
    for (const dx_subgraph *subgraph = node ? node->last_subgraph : NULL; subgraph;
         subgraph = subgraph->previous)
        count++;
    return count;
}

const dx_subgraph *dx_node_subgraph(const dx_node *node, size_t index)
{
    const size_t count = dx_node_subgraph_count(node);
    const dx_subgraph *subgraph = index < count ? node->last_subgraph : NULL;
    for (size_t place = count - 1; subgraph && place > index; place--)
        subgraph = subgraph->previous;
    return subgraph;
}

const char *dx_subgraph_name(const dx_subgraph *subgraph)
{
    if (!subgraph)
        return NULL;
    return subgraph->body ? subgraph->body->name : "";
}

size_t dx_subgraph_index(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->index : 0;
}

const dx_node *dx_subgraph_owner(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->owner : NULL;
}

const dx_expr *dx_subgraph_condition(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->condition : NULL;
}

const dx_expr *dx_subgraph_trips(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->trips : NULL;
}

const dx_expr *dx_subgraph_iteration(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->iteration : NULL;
}

bool dx_subgraph_is_inferred(const dx_subgraph *subgraph)
{
    return subgraph && subgraph->is_inferred;
}

size_t dx_subgraph_input_count(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->inputs.count : 0;
}

const dx_value *dx_subgraph_input(const dx_subgraph *subgraph, size_t index)
{
    return index < dx_subgraph_input_count(subgraph) ? subgraph->inputs.items[index] : NULL;
}

size_t dx_subgraph_output_count(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->outputs.count : 0;
}

const dx_value *dx_subgraph_output(const dx_subgraph *subgraph, size_t index)
{
    return index < dx_subgraph_output_count(subgraph) ? subgraph->outputs.items[index] : NULL;
}

size_t dx_subgraph_value_count(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->values.count : 0;
}

const dx_value *dx_subgraph_value(const dx_subgraph *subgraph, size_t index)
{
    return index < dx_subgraph_value_count(subgraph) ? subgraph->values.items[index] : NULL;
}

size_t dx_subgraph_node_count(const dx_subgraph *subgraph)
{
    return subgraph ? subgraph->nodes.count : 0;
}

const dx_node *dx_subgraph_node(const dx_subgraph *subgraph, size_t index)
{
    return index < dx_subgraph_node_count(subgraph) ? subgraph->nodes.items[index] : NULL;
}

size_t dx_subgraph_requirement_count(const dx_subgraph *subgraph)
{
    return subgraph && subgraph->facts ? subgraph->facts->requirement_count : 0;
}

const dx_requirement *dx_subgraph_requirement(const dx_subgraph *subgraph, size_t index)
{
    return index < dx_subgraph_requirement_count(subgraph) ? &subgraph->facts->requirements[index] : NULL;
}
