#include "formats/onnx/shield.h"

#include <string.h>

const dx_type *dxi_type_in_file(dxi_onnx_model *model, const dx_value *value)
{
    const dxi_definition *definition = dx_value_source(value);
    return definition ? dxi_declared_type(model, definition->declared, true) : NULL;
}

const dx_type *dxi_no_more_than(dx_ctx *ctx, const dx_type *type, const dx_type *declared)
{
    const dx_type *element = dx_type_element(type);
    if (dx_type_kind_of(type) == DX_TYPE_LIST)
        return dx_uniform_list_type(ctx, dxi_no_more_than(ctx, element, dx_type_element(declared)), NULL);
    if (dx_type_kind_of(type) == DX_TYPE_OPTIONAL)
        return dx_optional_type(ctx, dxi_no_more_than(ctx, element, dx_type_element(declared)), NULL);
    const dx_exprs known = dx_type_dims(type), allowed = dx_type_dims(declared);
    if (!known.items)
        return type;
    if (!allowed.items || allowed.count != known.count)
        return dx_tensor_type(ctx, dx_type_dtype(type), NULL);
    const dx_expr *dims[DX_MAX_RANK];
    for (size_t axis = 0; axis < known.count; axis++) {
        const dx_expr *dim = known.items[axis];
        dims[axis] = dx_expr_kind(dim) == DX_INTEGER && dim != allowed.items[axis] ? NULL : dim;
    }
    return dx_partial_tensor_type(ctx, dx_type_dtype(type), (dx_exprs){dims, known.count});
}

/* A search from values back to those that they are computed from. */

typedef struct search {
    dxi_onnx_model *model;
    dxi_map reached;
    const dxi_map *barred; /* A set of values not to reach, or NULL. */
    dxi_values found;      /* What it has added to `reached`. */
} search;

static void reach(search *s, const dx_value *value)
{
    if (!value || dxi_map_get(&s->reached, value) || (s->barred && dxi_map_get(s->barred, value)))
        return;
    if (dxi_map_put(&s->reached, value, value))
        (void)DXI_PUSH(s->reached.arena, s->found, value);
}

static void reach_outputs(search *s, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < dx_subgraph_output_count(subgraph); i++)
        reach(s, dx_subgraph_output(subgraph, i));
}

static void reach_sources(search *s, const dx_node *node)
{
    for (size_t i = 0, count = dx_node_input_count(node); i < count; i++)
        reach(s, dx_node_input(node, i));
    for (size_t i = 0; i < dx_node_subgraph_count(node); i++)
        reach_outputs(s, dx_node_subgraph(node, i));
}

static void search_until(search *s, bool (*ends_at)(const search *, const dx_value *))
{
    for (size_t i = 0; i < s->found.count; i++) {
        const dx_value *value = s->found.items[i];
        const dx_node *producer = dx_value_producer(value);
        if (!dx_value_is_constant(value) && !ends_at(s, value))
            reach_sources(s, producer ? producer : dx_subgraph_owner(dx_value_parent(value)));
    }
}

static void start_at(search *s, const dx_graph *graph, bool (*is_start)(const dx_node *))
{
    for (size_t i = 0; i < dx_graph_subgraph_count(graph); i++) {
        const dx_subgraph *subgraph = dx_graph_subgraph(graph, i);
        for (size_t k = 0; k < dx_subgraph_node_count(subgraph); k++)
            if (is_start(dx_subgraph_node(subgraph, k)))
                reach_sources(s, dx_subgraph_node(subgraph, k));
    }
}

/* Fragile nodes. */

/* If the file declares all that is known of a value, nothing before it can tell the runtime more. Elements
 * cannot be declared, and the runtime may work them out. */
static bool is_fully_declared(const search *s, const dx_value *value)
{
    const dx_type *type = dx_value_type(value);
    const dx_exprs known = dx_type_dims(type);
    if (!known.items || dx_type_contents(type).items)
        return false;
    const dx_exprs kept =
        dx_type_dims(dxi_no_more_than(s->model->ctx, type, dxi_type_in_file(s->model, value)));
    return kept.items && memcmp(kept.items, known.items, known.count * sizeof(dx_expr *)) == 0;
}

dxi_values dxi_shield_node(dxi_onnx_model *model, const dx_node *node, dxi_map *shielded)
{
    search s = {model, *shielded};
    reach_sources(&s, node);
    search_until(&s, is_fully_declared);
    *shielded = s.reached;
    return s.found;
}

/* Values of which only the shape is used. */

static bool measures(const dx_node *node)
{
    const char *op = dx_node_op(node);
    return op && op[0] == 'S' && (strcmp(op, "Shape") == 0 || strcmp(op, "Size") == 0) &&
           dx_node_has_builtin_rule(node);
}

static bool is_measurement(const search *s, const dx_value *value)
{
    (void)s;
    return measures(dx_value_producer(value));
}

static bool is_input_of_model(const dx_value *value)
{
    return !dx_value_producer(value) && !dx_subgraph_owner(dx_value_parent(value));
}

static bool measures_computed_value(const dx_node *node)
{
    return measures(node) && !is_input_of_model(dx_node_input(node, 0));
}

/* Adds them to `shielded`, if any of the nodes that make them may fail. */
static void shield_measured_values(const dx_graph *graph, dxi_map *shielded)
{
    search measured = {.reached = {.arena = shielded->arena}}, computed = measured, starts = measured;
    start_at(&starts, graph, measures_computed_value);
    if (starts.found.count == 0)
        return;
    reach_outputs(&computed, dx_graph_subgraph(graph, 0));
    search_until(&computed, is_measurement);
    measured.barred = &computed.reached;
    for (size_t i = 0; i < starts.found.count; i++)
        reach(&measured, starts.found.items[i]);
    search_until(&measured, is_measurement);
    bool may_fail = false;
    for (size_t i = 0; i < measured.found.count; i++)
        may_fail |= dxi_node_may_fail(dx_value_producer(measured.found.items[i]));
    for (size_t i = 0; i < measured.found.count && may_fail; i++)
        if (!is_input_of_model(measured.found.items[i]))
            dxi_map_put(shielded, measured.found.items[i], measured.found.items[i]);
}

/* Inlined branches. onnxruntime inlines an If once it has folded the condition. If it goes on to fold the
 * Shape of a value that only the branch computes with, it drops that value, and then refuses the model. */

/* Returns the decided If whose branch reads the value, unless a node beside that If does more than measure
 * it. */
static const dx_node *sole_inlined_reader(const dx_value *value)
{
    const dx_node *reader = NULL;
    for (const dx_use *use = dx_value_first_use(value); use; use = dx_use_next(use)) {
        const dx_subgraph *parent = dx_use_parent(use);
        if (parent == dx_value_parent(value) && !measures(dx_use_node(use)))
            return NULL;
        const dx_node *owner = parent == dx_value_parent(value) ? NULL : dx_subgraph_owner(parent);
        if (owner && strcmp(dx_node_op(owner), "If") == 0 &&
            dx_expr_kind(dx_subgraph_condition(parent)) == DX_TRUE)
            reader = owner;
    }
    return reader;
}

/* A measurement that the condition needs is folded first, and so does no harm. */
static void shield_inlined_reader(search *fragile, const dx_node *measurement)
{
    const dx_value *value = dx_node_input(measurement, 0);
    const dx_node *reader = dx_value_producer(value) ? sole_inlined_reader(value) : NULL;
    search needed = {.reached = {.arena = fragile->reached.arena}};
    reach(&needed, dx_node_input(reader, 0));
    search_until(&needed, is_measurement);
    if (!reader || dxi_map_get(&needed.reached, dx_node_output(measurement, 0)))
        return;
    reach(fragile, value);
    for (size_t i = 0; i < dx_node_output_count(reader); i++)
        reach(fragile, dx_node_output(reader, i));
}

static void shield_inlined_readers(search *fragile, const dx_graph *graph)
{
    for (size_t i = 0; i < dx_graph_subgraph_count(graph); i++) {
        const dx_subgraph *subgraph = dx_graph_subgraph(graph, i);
        for (size_t k = 0; k < dx_subgraph_node_count(subgraph); k++)
            if (measures(dx_subgraph_node(subgraph, k)))
                shield_inlined_reader(fragile, dx_subgraph_node(subgraph, k));
    }
}

dxi_map dxi_values_to_shield(dxi_onnx_model *model, const dx_graph *graph, dxi_arena *arena)
{
    search fragile = {model, {.arena = arena}};
    start_at(&fragile, graph, dxi_node_is_fragile);
    if (dx_graph_subgraph_count(graph) > 1)
        shield_inlined_readers(&fragile, graph);
    search_until(&fragile, is_fully_declared);
    if (!dxi_graph_is_unconditional(graph))
        shield_measured_values(graph, &fragile.reached);
    return fragile.reached;
}
