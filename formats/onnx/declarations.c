#include "formats/onnx/declarations.h"

#include "dimexpr/symbols.h"
#include "formats/onnx/cautious.h"
#include "formats/onnx/shield.h"

#include <string.h>

typedef struct declarer {
    dxi_caution caution;
    dxi_onnx_model *model;
    dx_ctx *ctx;
    const dx_graph *graph;
    dxi_map shielded; /* A set of values. */
    dxi_declarations result;
} declarer;

/* Returns whether a shielded input had been given a number, so that the model must be inferred again. */
static bool shield_inputs(declarer *d)
{
    bool has_changed = false;
    for (size_t i = 0; i < dx_graph_input_count(d->graph); i++) {
        const dx_value *input = dx_graph_input(d->graph, i);
        if (dxi_map_get(&d->shielded, input))
            has_changed |=
                dxi_leave_input_open(&d->caution, dx_value_source(input), dxi_type_in_file(d->model, input),
                                     "with fixed sizes the model may fail to load, or give other results");
    }
    return has_changed;
}

/* Types. */

static const dx_type *common_type(dx_ctx *ctx, const dx_type *a, const dx_type *b)
{
    const dx_exprs first = dx_type_dims(a), second = dx_type_dims(b);
    if (a == b)
        return a;
    if (!first.items || !second.items || first.count != second.count)
        return dx_unknown_type(ctx);
    const dx_expr *dims[DX_MAX_RANK];
    for (size_t axis = 0; axis < first.count; axis++)
        dims[axis] = first.items[axis] == second.items[axis] ? first.items[axis] : NULL;
    const dx_dtype dtype = dx_type_dtype(a) == dx_type_dtype(b) ? dx_type_dtype(a) : DX_DTYPE_UNKNOWN;
    return dx_partial_tensor_type(ctx, dtype, (dx_exprs){dims, first.count});
}

/* A function's declarations must hold in every call. */
static void declare(declarer *d, const dxi_definition *definition, const dx_type *type)
{
    const dx_type *earlier = dxi_map_get(&d->result.types, definition);
    if (earlier && type)
        type = common_type(d->ctx, earlier, type);
    if (type)
        dxi_map_put(&d->result.types, definition, type);
}

static bool is_inside_fragile_node(const dx_value *value)
{
    const dx_node *owner = dx_subgraph_owner(dx_value_parent(value));
    while (owner && !dxi_node_is_fragile(owner))
        owner = dx_subgraph_owner(dx_node_parent(owner));
    return owner != NULL;
}

static const dx_type *safe_type(const declarer *d, const dx_value *value)
{
    const dx_type *type = value ? dx_value_type(value) : dx_unknown_type(d->ctx);
    const dxi_definition *definition = dx_value_source(value);
    /* With new inputs, a number that the file declares in one branch may no longer hold of the other. */
    if (definition && d->caution.new_inputs.count > 0 && is_inside_fragile_node(value))
        return dxi_no_more_than(d->ctx, type, dxi_declared_type(d->model, definition->declared, false));
    return value && dxi_map_get(&d->shielded, value)
               ? dxi_no_more_than(d->ctx, type, dxi_type_in_file(d->model, value))
               : type;
}

/* Scopes. */

static const dxi_onnx_node *owner_of(const dx_subgraph *subgraph)
{
    const dxi_instance *instance = dx_node_source(dx_subgraph_owner(subgraph));
    return instance ? instance->node : NULL;
}

static bool is_body_of(const dx_subgraph *subgraph, const char *op)
{
    const dxi_onnx_node *owner = owner_of(subgraph);
    return owner && !owner->op->function && strcmp(owner->op->rule, op) == 0;
}

/* To any other operator, such as BeamSearch, what a body declares may be a setting. So it is to a loop that
 * never runs, which has nothing else to shape its results by. */
static bool is_understood(const dx_subgraph *subgraph)
{
    if (is_body_of(subgraph, "Loop"))
        return dx_expr_kind(dx_subgraph_condition(subgraph)) != DX_FALSE;
    return is_body_of(subgraph, "If") || is_body_of(subgraph, "Scan") || is_body_of(subgraph, "SequenceMap");
}

/* A runtime makes a Loop's counter and condition of the rank that they are declared with. */
static bool is_loop_control(const dx_subgraph *subgraph, const dx_value *value)
{
    return (value == dx_subgraph_input(subgraph, 0) || value == dx_subgraph_input(subgraph, 1)) &&
           is_body_of(subgraph, "Loop");
}

static void declare_values(declarer *d, const dx_subgraph *subgraph)
{
    for (size_t i = 0; i < dx_subgraph_value_count(subgraph); i++) {
        const dx_value *value = dx_subgraph_value(subgraph, i);
        const dxi_definition *definition = dx_value_source(value);
        if (!definition || !definition->scope)
            continue;
        dxi_map_add(&d->result.scopes, definition->scope);
        const bool is_input = !definition->producer && definition->scope == &d->model->graph;
        if (!is_input && !definition->constant && !is_loop_control(subgraph, value))
            declare(d, definition, safe_type(d, value));
    }
}

static void declare_parameters(declarer *d, const dx_node *call, const dxi_onnx_graph *function)
{
    for (size_t i = 0; i < function->inputs.count; i++) {
        const dx_value *argument = dx_node_input(call, i);
        declare(d, &function->inputs.items[i], safe_type(d, argument));
    }
}

/* A Scan does not run unless its body declares the rank of each result. */
static void keep_ranks_of_results(declarer *d, const dx_subgraph *body)
{
    for (size_t i = 0; i < dx_subgraph_output_count(body); i++) {
        const dxi_definition *result = dx_value_source(dx_subgraph_output(body, i));
        const dx_type *type = result && result->producer ? dxi_map_get(&d->result.types, result) : NULL;
        const dx_type *declared = type ? dxi_declared_type(d->model, result->declared, false) : NULL;
        if (!dx_type_dims(type).items && dx_type_dims(declared).items && dx_subgraph_is_inferred(body))
            dxi_map_put(&d->result.types, result, declared);
    }
}

/* Subgraphs are listed before those inside them. */
static void declare_subgraphs(declarer *d)
{
    dxi_map kept = {.arena = d->caution.arena};
    for (size_t i = 0; i < dx_graph_subgraph_count(d->graph); i++) {
        const dx_subgraph *subgraph = dx_graph_subgraph(d->graph, i);
        const dx_node *owner = dx_subgraph_owner(subgraph);
        const dxi_function *function = owner_of(subgraph) ? owner_of(subgraph)->op->function : NULL;
        if (function)
            declare_parameters(d, owner, &function->body);
        if (owner && !function && (!is_understood(subgraph) || dxi_map_get(&kept, dx_node_parent(owner))))
            dxi_map_put(&kept, subgraph, subgraph);
        else
            declare_values(d, subgraph);
        if (is_body_of(subgraph, "Scan"))
            keep_ranks_of_results(d, subgraph);
    }
}

static void declare_inputs(declarer *d)
{
    for (size_t i = 0; i < dx_graph_input_count(d->graph); i++) {
        const dx_type *type = dx_value_type(dx_graph_input(d->graph, i));
        dxi_collect_symbols_of_type(d->ctx, type, &d->result.input_symbols);
        for (size_t k = 0; k < dx_type_contents(type).count; k++)
            if (dxi_is_input_value(dx_type_contents(type).items[k]))
                dxi_collect_symbols(d->ctx, dx_type_contents(type).items[k], &d->result.input_symbols);
    }
    for (size_t i = 0; i < d->model->inputs.count; i++)
        declare(d, d->model->inputs.items[i], dxi_map_get(&d->caution.new_inputs, d->model->inputs.items[i]));
}

static void free_own_graph(const declarer *d)
{
    if (d->graph != d->caution.checked)
        dx_graph_free((dx_graph *)d->graph);
}

dxi_declarations dxi_declarations_for(dxi_onnx_model *model, dx_graph *graph, dxi_arena *arena)
{
    const dxi_map empty = {.arena = arena};
    declarer d = {.caution = {.model = model, .checked = graph, .arena = arena},
                  .model = model,
                  .ctx = model->ctx,
                  .result = {empty, empty, empty}};
    dxi_begin_caution(&d.caution);
    do {
        free_own_graph(&d);
        d.graph = dxi_infer_cautiously(&d.caution);
        d.shielded = dxi_values_to_shield(model, d.graph, arena);
    } while (shield_inputs(&d));
    dxi_map_put(&d.result.scopes, &model->graph, &model->graph);
    declare_inputs(&d);
    declare_subgraphs(&d);
    free_own_graph(&d);
    return d.result;
}
