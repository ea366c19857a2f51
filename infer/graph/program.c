/* The shape program of a graph. */
#include "dimexpr/symbols.h"
#include "infer/graph/graph_internal.h"

void dxi_require_in_program(const dx_graph *graph, dx_program_builder *builder, const dxi_map *readable)
{
    for (size_t i = 0; i < graph->premises.count; i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        if (premise->kind == DXI_ASSUMED && dxi_symbols_are_in(graph->ctx, premise->condition, readable))
            dx_program_add_requirement(builder, premise->condition, NULL);
    }
    for (size_t i = 0; i < graph->requirements.count; i++) {
        const dx_requirement *requirement = &graph->requirements.items[i];
        if (dxi_symbols_are_in(graph->ctx, requirement->condition, readable))
            dx_program_add_requirement(builder, requirement->condition, dxi_node_label(requirement->node));
    }
}

void dxi_read_inputs_in_program(const dx_graph *graph, dx_program_builder *builder, dxi_map *readable)
{
    for (size_t i = 0; i < graph->top.inputs.count; i++) {
        const dx_value *input = graph->top.inputs.items[i];
        dx_program_add_input(builder, input->name, input->type->dims.items, input->type->dims.count);
        for (size_t axis = 0; axis < input->type->dims.count; axis++)
            dxi_collect_symbols(graph->ctx, input->type->dims.items[axis], readable);
    }
}

dx_program_builder *dx_graph_program(dx_graph *graph)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    dx_program_builder *builder = dx_program_builder_new(ctx);
    if (!builder)
        return NULL;
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    dxi_map readable = {.arena = &graph->scratch};
    dxi_read_inputs_in_program(graph, builder, &readable);
    /* A run sees only shapes, so it cannot check a condition on contents. */
    dxi_require_in_program(graph, builder, &readable);
    dxi_arena_rewind(&graph->scratch, mark);
    return dxi_ok(ctx) ? builder : NULL;
}
