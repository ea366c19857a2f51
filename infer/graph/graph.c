/* A graph's life, its values, and reading it. */
#include "dimexpr/symbols.h"
#include "infer/graph/diagnostics.h"
#include "infer/graph/existence.h"
#include "infer/graph/premises.h"
#include "infer/graph/uses.h"

static void release_graph(dxi_owned *owned)
{
    dx_graph *graph = (dx_graph *)owned;
    dxi_arena_free(&graph->arena);
    dxi_arena_free(&graph->lists);
    dxi_arena_free(&graph->scratch);
    dxi_release(graph->ctx, graph, sizeof *graph);
}

dx_graph *dx_graph_new(dx_ctx *ctx)
{
    if (!dxi_ok(ctx))
        return NULL;
    const uint64_t epoch = dxi_new_epoch(ctx);
    dx_facts *facts = dx_facts_new(ctx);
    dx_graph *graph = facts ? dxi_resize(ctx, NULL, 0, sizeof *graph) : NULL;
    if (!graph) {
        dx_facts_free(facts);
        return NULL;
    }
    *graph = (dx_graph){.ctx = ctx, .facts = facts, .epoch = epoch};
    graph->arena = graph->lists = graph->scratch = (dxi_arena){.ctx = ctx};
    graph->input_symbols = graph->named_symbols = graph->stand_ins = graph->causes = graph->cached_rules =
        (dxi_map){.arena = &graph->lists};
    dxi_adopt(ctx, &graph->owned, release_graph);
    graph->top =
        (dx_subgraph){graph, .condition = dx_boolean(ctx, true), .is_open = true, .is_inferred = true};
    graph->open = &graph->top;
    if (dxi_ok(ctx) && DXI_PUSH(&graph->lists, graph->subgraphs, graph->open))
        return graph;
    dx_graph_free(graph);
    return NULL;
}

void dx_graph_free(dx_graph *graph)
{
    if (!graph)
        return;
    dx_facts_free(graph->facts);
    dxi_free_existences(graph);
    dxi_disown(graph->ctx, &graph->owned);
    release_graph(&graph->owned);
}

dx_ctx *dx_graph_ctx(const dx_graph *graph)
{
    return graph ? graph->ctx : NULL;
}

/* Values. */

void dxi_list_value(dx_graph *graph, dx_value *value, const char *name, const dx_type *type)
{
    value->name = dxi_graph_text(graph, name);
    value->type = type;
    value->id = graph->value_ids++;
    value->parent = graph->open;
    if (!value->omitted)
        DXI_PUSH(&graph->lists, graph->open->values, value);
}

dx_value *dxi_new_source(dx_graph *graph, const char *name, const dx_type *type)
{
    if (!dxi_accept(dx_graph_ctx(graph), type))
        return NULL;
    if (type->kind == DX_TYPE_TENSOR)
        type = dxi_fill_sizes(graph, type);
    dx_value *value = type ? DXI_NEW_ZEROED(&graph->arena, dx_value, 1) : NULL;
    if (value)
        dxi_list_value(graph, value, name, type);
    return dxi_ok(graph->ctx) ? value : NULL;
}

const dx_value *dx_graph_add_constant(dx_graph *graph, const char *name, const dx_type *type)
{
    dx_value *value = dxi_new_source(graph, name, type);
    if (value)
        value->is_constant = true;
    return value;
}

bool dxi_at_top_level(dx_graph *graph)
{
    if (graph && dxi_is_nested(graph))
        dx_ctx_fail(graph->ctx, DX_ERR_ARGUMENT, "a body cannot add inputs, outputs or assumptions");
    return dxi_ok(dx_graph_ctx(graph));
}

dx_status dx_graph_add_output(dx_graph *graph, const dx_value *value)
{
    if (dxi_at_top_level(graph) && dxi_accept(graph->ctx, value) &&
        dxi_use_as_output(graph, value, graph->top.outputs.count))
        DXI_PUSH(&graph->lists, graph->top.outputs, (dx_value *)value);
    return dx_ctx_status(dx_graph_ctx(graph));
}

dx_status dx_graph_assume(dx_graph *graph, const dx_expr *condition)
{
    if (!dxi_at_top_level(graph) || !dxi_accept(graph->ctx, condition))
        return dx_ctx_status(dx_graph_ctx(graph));
    dxi_collect_symbols(graph->ctx, condition, &graph->named_symbols);
    return dxi_assume_premise(graph, (dxi_premise){DXI_ASSUMED, condition});
}

/* Reading. */

dx_facts *dx_graph_facts(dx_graph *graph)
{
    if (!graph)
        return NULL;
    graph->epoch = dxi_new_epoch(graph->ctx); /* The caller may add to them. */
    return graph->facts;
}

size_t dx_graph_input_count(const dx_graph *graph)
{
    return dx_subgraph_input_count(dx_graph_subgraph(graph, 0));
}

const dx_value *dx_graph_input(const dx_graph *graph, size_t index)
{
    return dx_subgraph_input(dx_graph_subgraph(graph, 0), index);
}

size_t dx_graph_output_count(const dx_graph *graph)
{
    return dx_subgraph_output_count(dx_graph_subgraph(graph, 0));
}

const dx_value *dx_graph_output(const dx_graph *graph, size_t index)
{
    return dx_subgraph_output(dx_graph_subgraph(graph, 0), index);
}

size_t dx_graph_value_count(const dx_graph *graph)
{
    return dx_subgraph_value_count(dx_graph_subgraph(graph, 0));
}

const dx_value *dx_graph_value(const dx_graph *graph, size_t index)
{
    return dx_subgraph_value(dx_graph_subgraph(graph, 0), index);
}

size_t dx_graph_node_count(const dx_graph *graph)
{
    return dx_subgraph_node_count(dx_graph_subgraph(graph, 0));
}

const dx_node *dx_graph_node(const dx_graph *graph, size_t index)
{
    return dx_subgraph_node(dx_graph_subgraph(graph, 0), index);
}

size_t dx_graph_requirement_count(const dx_graph *graph)
{
    return graph ? graph->requirements.count : 0;
}

const dx_requirement *dx_graph_requirement(const dx_graph *graph, size_t index)
{
    return index < dx_graph_requirement_count(graph) ? &graph->requirements.items[index] : NULL;
}

size_t dx_graph_diagnostic_count(const dx_graph *graph)
{
    return graph ? graph->diagnostics.count : 0;
}

const dx_diagnostic *dx_graph_diagnostic(const dx_graph *graph, size_t index)
{
    return index < dx_graph_diagnostic_count(graph) ? &graph->diagnostics.items[index] : NULL;
}

const char *dx_value_name(const dx_value *value)
{
    return value ? value->name : NULL;
}

const dx_type *dx_value_type(const dx_value *value)
{
    return value ? value->type : NULL;
}

const dx_node *dx_value_producer(const dx_value *value)
{
    return value ? value->producer : NULL;
}

bool dx_value_is_constant(const dx_value *value)
{
    return value && value->is_constant;
}

const dx_subgraph *dx_value_parent(const dx_value *value)
{
    return value ? value->parent : NULL;
}

void dx_graph_set_element_reader(dx_graph *graph, dx_element_reader *read, void *payload)
{
    if (!graph)
        return;
    graph->read_elements = read;
    graph->reader_payload = payload;
}

void dx_value_set_source(const dx_value *value, const void *source)
{
    if (value)
        ((dx_value *)value)->source = source;
}

const void *dx_value_source(const dx_value *value)
{
    return value ? value->source : NULL;
}
