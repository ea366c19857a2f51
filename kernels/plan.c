/* Turns an inferred graph into a plan. */
#include "kernels/plan.h"

#include "kernels/dtype.h"

#include <dimexpr/memory.h>

#include <stdio.h>
#include <string.h>

enum { WORKSPACE_GRAIN = 256 };

typedef struct planner {
    dx_ctx *ctx;
    dx_program_builder *builder;
    dx_plan *plan;
    const dx_value *values[DXI_MAX_TENSORS]; /* Of each tensor. */
} planner;

static bool going_well(const planner *p)
{
    return dx_ctx_status(p->ctx) == DX_OK;
}

/* Appends an input, or a tensor that is the broadcast of `source`. Returns its index. */
static int add_tensor(planner *p, const dx_value *value, int source)
{
    const dx_type *type = dx_value_type(value);
    const dx_exprs dims = dx_type_dims(type);
    const dx_dtype dtype = dx_type_dtype(type);
    const int index = p->plan->tensor_count++;
    dxi_planned_tensor *tensor = &p->plan->tensors[index];
    p->values[index] = value;
    *tensor = (dxi_planned_tensor){.dtype = dxi_to_dlpack(dtype),
                                   .origin = source == DXI_NO_INDEX ? index : p->plan->tensors[source].origin,
                                   .output = DXI_NO_INDEX,
                                   .rank = (int)dims.count,
                                   .source = source};
    if (!dims.items)
        dx_ctx_fail(p->ctx, DX_ERR_ARGUMENT, "'%s' is not a tensor of known rank", dx_value_name(value));
    if (dtype != DX_DTYPE_UNKNOWN && !tensor->dtype.bits)
        dx_ctx_fail(p->ctx, DX_ERR_ARGUMENT, "there is no kernel for %s", dx_dtype_name(dtype));
    for (size_t i = 0; dims.items && i < dims.count; i++)
        tensor->slots[i] = (uint16_t)dx_program_add_result(p->builder, dims.items[i]);
    return index;
}

/* Appends a tensor for each of the node's results, and returns the one that holds `value`. */
static int add_results(planner *p, const dx_value *value, int source, const dxi_reduction *reduction)
{
    const dx_node *node = dx_value_producer(value);
    dxi_planned_tensor *tensors = p->plan->tensors;
    const int first = add_tensor(p, dx_node_output(node, 0), source);
    tensors[first].reduction = *reduction;
    tensors[first].alignment = dxi_bytes_of(reduction->recipe.to);
    if (reduction->axes)
        tensors[source].alignment = reduction->recipe.from_bytes;
    if (!reduction->gives_mean)
        return first;
    const int second = add_tensor(p, dx_node_output(node, 1), source);
    tensors[second].is_second_result = true;
    tensors[second].alignment = tensors[first].alignment;
    return p->values[first] == value ? first : second;
}

/* Returns the tensor that holds `value`, after planning the nodes that lead to it. The recursion is no
 * deeper than DXI_MAX_TENSORS. */
static int tensor_for(planner *p, const dx_value *value)
{
    for (int i = 0; i < p->plan->tensor_count; i++) {
        if (p->values[i] == value)
            return i;
    }
    const dx_node *node = dx_value_producer(value);
    if (!node) {
        dx_ctx_fail(p->ctx, DX_ERR_ARGUMENT, "a plan cannot hold the constant '%s'; make it an input",
                    dx_value_name(value));
        return DXI_NO_INDEX;
    }
    /* A kernel writes the shape that the built-in rule gives, which another rule of that name need not. */
    if (!dx_node_has_builtin_rule(node)) {
        dx_ctx_fail(p->ctx, DX_ERR_ARGUMENT, "there is no kernel for %s, as no built-in rule inferred it",
                    dx_node_op(node));
        return DXI_NO_INDEX;
    }
    const bool broadcasts = strcmp(dx_node_op(node), "broadcast_to") == 0;
    const dxi_reduction reduction = broadcasts ? (dxi_reduction){0} : dxi_read_reduction(p->ctx, node);
    const int source = going_well(p) ? tensor_for(p, dx_node_input(node, 0)) : DXI_NO_INDEX;
    return going_well(p) ? add_results(p, value, source, &reduction) : DXI_NO_INDEX;
}

static void describe_mismatch(planner *p, int index, const char *role, int position)
{
    dxi_planned_tensor *tensor = &p->plan->tensors[index];
    const char *type = dx_type_print(p->ctx, dx_value_type(p->values[index]));
    const size_t room = sizeof tensor->mismatch;
    if (type && (size_t)snprintf(tensor->mismatch, room, "%s %d must be %s", role, position, type) >= room)
        snprintf(tensor->mismatch, room, "%s %d has the wrong dtype or shape", role, position);
}

static void add_output(planner *p, const dx_value *value, int position)
{
    int index = tensor_for(p, value);
    if (!going_well(p))
        return;
    /* An input, or a value that is listed twice, is copied. */
    if (index < p->plan->input_count || p->plan->tensors[index].output != DXI_NO_INDEX)
        index = add_tensor(p, value, index);
    p->plan->tensors[index].output = position;
    describe_mismatch(p, index, "output", position);
}

static const dx_expr *room_for(const planner *p, int index, const dx_expr *unknown_width)
{
    const DLDataType dtype = p->plan->tensors[index].dtype;
    const dx_exprs dims = dx_type_dims(dx_value_type(p->values[index]));
    const dx_expr *width = dtype.bits ? dx_integer(p->ctx, dtype.bits / 8) : unknown_width;
    const dx_expr *bytes = dx_mul(p->ctx, dx_product(p->ctx, dims.items, dims.count), width);
    const dx_expr *grain = dx_integer(p->ctx, WORKSPACE_GRAIN);
    return dx_mul(p->ctx, grain, dx_ceildiv(p->ctx, bytes, grain));
}

/* A tensor is held from the step that makes it to the last that reads it. Its index is the former. */
static void place_in_workspace(planner *p)
{
    dx_plan *plan = p->plan;
    dx_buffer buffers[DXI_MAX_TENSORS];
    const dx_expr *offsets[DXI_MAX_TENSORS], *width = NULL;
    size_t buffer_of[DXI_MAX_TENSORS], count = 0;
    for (int i = plan->input_count; i < plan->tensor_count; i++) {
        const dxi_planned_tensor *tensor = &plan->tensors[i];
        if (dxi_in_workspace(&plan->tensors[tensor->source]))
            buffers[buffer_of[tensor->source]].last = (size_t)i;
        if (!dxi_in_workspace(tensor))
            continue;
        width = width ? width : dx_fresh_symbol(p->ctx, "element_bytes", false);
        const size_t step = (size_t)(i - tensor->is_second_result);
        buffers[buffer_of[i] = count++] = (dx_buffer){room_for(p, i, width), step, (size_t)i};
    }
    /* A run cannot check all the graph's facts, so the places rest on none. */
    dx_facts *none = count ? dx_facts_new(p->ctx) : NULL;
    const dx_expr *size = none ? dx_place_buffers(none, buffers, count, WORKSPACE_GRAIN, offsets) : NULL;
    dx_facts_free(none);
    if (!size)
        return;
    dx_program_add_input(p->builder, "the element size", &width, 1);
    plan->arena_slot = (int)dx_program_add_result(p->builder, size);
    for (int i = plan->input_count; i < plan->tensor_count; i++)
        if (dxi_in_workspace(&plan->tensors[i]))
            plan->tensors[i].offset_slot = (uint16_t)dx_program_add_result(p->builder, offsets[buffer_of[i]]);
}

static void fill_plan(planner *p, dx_graph *graph)
{
    dx_plan *plan = p->plan;
    for (int i = 0; i < plan->input_count && going_well(p); i++)
        describe_mismatch(p, add_tensor(p, dx_graph_input(graph, (size_t)i), DXI_NO_INDEX), "input", i);
    for (int i = 0; i < plan->output_count && going_well(p); i++)
        add_output(p, dx_graph_output(graph, (size_t)i), i);
    if (going_well(p))
        place_in_workspace(p);
    plan->program = dx_program_compile(p->builder);
    if (plan->program && dx_program_slot_count(plan->program) > DXI_MAX_SLOTS)
        dx_ctx_fail(p->ctx, DX_ERR_LIMIT, "a plan's formulas may take at most %d steps", DXI_MAX_SLOTS);
}

static void refuse_errors(dx_graph *graph)
{
    for (size_t i = 0; i < dx_graph_diagnostic_count(graph); i++) {
        const dx_diagnostic *diagnostic = dx_graph_diagnostic(graph, i);
        if (diagnostic->severity == DX_SEVERITY_ERROR)
            dx_ctx_fail(dx_graph_ctx(graph), DX_ERR_SHAPE, "%s", diagnostic->message);
    }
}

dx_plan *dx_plan_new(dx_graph *graph)
{
    if (!graph)
        return NULL;
    planner p = {.ctx = dx_graph_ctx(graph)};
    refuse_errors(graph);
    const size_t inputs = dx_graph_input_count(graph);
    const size_t outputs = dx_graph_output_count(graph);
    size_t most = inputs + outputs;
    for (size_t i = 0; i < dx_graph_node_count(graph); i++)
        most += dxi_result_count(dx_node_op(dx_graph_node(graph, i)));
    if (inputs == 0 || outputs == 0)
        dx_ctx_fail(p.ctx, DX_ERR_ARGUMENT, "a plan needs a graph with an input and an output");
    if (most > DXI_MAX_TENSORS)
        dx_ctx_fail(p.ctx, DX_ERR_LIMIT, "a plan takes at most %d inputs, nodes and outputs in all",
                    DXI_MAX_TENSORS);
    p.builder = dx_graph_program(graph);
    if (!going_well(&p))
        return NULL;

    void *payload;
    dx_allocator *allocator = dx_ctx_allocator(p.ctx, &payload);
    p.plan = allocator(payload, NULL, sizeof(dx_plan) + most * sizeof(dxi_planned_tensor));
    if (!p.plan) {
        dx_ctx_fail(p.ctx, DX_ERR_NOMEM, "out of memory for a plan");
        return NULL;
    }
    *p.plan = (dx_plan){allocator, payload, .input_count = (int)inputs, .output_count = (int)outputs,
                        .arena_slot = DXI_NO_INDEX};
    fill_plan(&p, graph);
    if (going_well(&p))
        return p.plan;
    dx_plan_free(p.plan);
    return NULL;
}

void dx_plan_free(dx_plan *plan)
{
    if (plan) {
        dx_program_free(plan->program);
        plan->allocator(plan->payload, plan, 0);
    }
}
