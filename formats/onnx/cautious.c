#include "formats/onnx/cautious.h"

#include "dimexpr/symbols.h"

static bool is_number(const dx_expr *dim)
{
    return dx_expr_kind(dim) == DX_INTEGER;
}

/* The types of the inputs. */

static const dx_type *type_of_input(const dxi_caution *c, const dxi_definition *input)
{
    const dx_type *type = dxi_map_get(&c->new_inputs, input);
    return type ? type : dxi_input_as_declared(c->model, input);
}

static const dx_type *with_dims(dx_ctx *ctx, const dx_type *tensor, dx_exprs dims)
{
    return dx_partial_tensor_type(ctx, dx_type_dtype(tensor), dims);
}

static const dx_expr *size_of_its_own(dxi_caution *c, const dxi_definition *input, size_t axis)
{
    return dxi_name_unnamed_size(c->model->ctx, input->name->text, axis, dxi_claim_symbol, &c->taken);
}

bool dxi_leave_input_open(dxi_caution *c, const dxi_definition *input, const dx_type *allowed,
                          const char *cause)
{
    dx_ctx *ctx = c->model->ctx;
    const dx_type *type = dxi_map_get(&c->new_inputs, input);
    const dx_exprs wanted = dx_type_dims(type), limits = dx_type_dims(allowed),
                   declared = dx_type_dims(dxi_input_as_declared(c->model, input));
    if (!wanted.items || wanted.count != limits.count)
        return false;
    const dx_expr *dims[DX_MAX_RANK];
    for (size_t axis = 0; axis < wanted.count; axis++) {
        dims[axis] = wanted.items[axis];
        if (!is_number(dims[axis]) || dims[axis] == limits.items[axis])
            continue;
        /* A name in the file may mean something else among new shapes. */
        const bool has_name = !c->model->replaced_inputs.count && !is_number(declared.items[axis]);
        dims[axis] = has_name ? declared.items[axis] : size_of_its_own(c, input, axis);
    }
    const dx_type *open = with_dims(ctx, type, (dx_exprs){dims, wanted.count});
    if (!open || open == type || !dxi_map_put(&c->new_inputs, input, open))
        return false;
    c->has_given_way = true;
    dx_graph_add_diagnostic(c->checked, DX_SEVERITY_WARNING, "input-left-open", NULL,
                            "the input %s is saved as %s, since %s", dxi_quoted(ctx, input->name->text),
                            dx_type_print(ctx, open), cause);
    return true;
}

/* A runtime refuses a model whose default does not have the type of its input. */
static void make_room_for_default(dxi_caution *c, const dxi_definition *input)
{
    dx_ctx *ctx = c->model->ctx;
    const dx_type *type = dxi_map_get(&c->new_inputs, input);
    if (!type || !input->constant)
        return;
    const dx_exprs dims = dx_type_dims(type);
    if (dx_type_dtype(type) != dx_type_dtype(input->constant) ||
        (dims.items && dims.count != dx_type_dims(input->constant).count))
        dx_ctx_fail(ctx, DX_ERR_ARGUMENT, "the input %s cannot be saved as %s, since its default is %s",
                    dxi_quoted(ctx, input->name->text), dx_type_print(ctx, type),
                    dx_type_print(ctx, input->constant));
    dxi_leave_input_open(c, input, input->constant, "its default has another shape");
}

static void take_input(dxi_caution *c, const dx_value *value)
{
    const dxi_name *name = dxi_find_name(c->model, dx_value_name(value));
    const dxi_definition *input = name ? name->definition : NULL;
    if (!input || input->producer || dx_type_kind_of(dx_value_type(value)) != DX_TYPE_TENSOR)
        return;
    /* Nothing in a file can hold an input to the values that it was checked at. */
    const dx_type *type = with_dims(c->model->ctx, dx_value_type(value), dx_type_dims(dx_value_type(value)));
    if (type &&
        (dxi_map_get(&c->model->replaced_inputs, input) || type != dxi_input_as_declared(c->model, input)))
        dxi_map_put(&c->new_inputs, input, type);
}

/* Stale declarations. They matter only where they stand in for a rule, as they may after a loop too. */

static bool lacks_a_rule(const dx_graph *graph)
{
    for (size_t i = 0; i < dx_graph_node_count(graph); i++)
        if (!dx_node_has_builtin_rule(dx_graph_node(graph, i)))
            return true;
    return false;
}

static unsigned staleness(const dx_type *declared, const dx_type *actual)
{
    const dx_exprs old = dx_type_dims(declared), dims = dx_type_dims(actual);
    if (!old.items || (!dims.items && !dx_type_condition(actual)))
        return 0;
    if (!dims.items || dims.count != old.count)
        return DXI_DISTRUST_DECLARED_SIZES | DXI_DISTRUST_DECLARED_RANKS;
    for (size_t axis = 0; axis < dims.count; axis++)
        if (is_number(old.items[axis]) && old.items[axis] != dims.items[axis] &&
            !dx_expr_has_fresh_symbol(dims.items[axis]))
            return DXI_DISTRUST_DECLARED_SIZES;
    return 0;
}

/* One declaration that is out of date puts in doubt those that no rule can check. */
static unsigned find_staleness(const dxi_caution *c)
{
    unsigned stale = 0;
    for (size_t i = 0; i < dx_graph_value_count(c->checked); i++) {
        const dx_value *value = dx_graph_value(c->checked, i);
        const dxi_definition *definition = dx_value_source(value);
        if (definition && definition->declared.bytes)
            stale |= staleness(dxi_declared_type(c->model, definition->declared, true), dx_value_type(value));
    }
    return stale;
}

void dxi_begin_caution(dxi_caution *c)
{
    c->new_inputs = c->taken = (dxi_map){.arena = c->arena};
    for (size_t i = 0; i < dx_graph_input_count(c->checked); i++)
        take_input(c, dx_graph_input(c->checked, i));
    for (size_t i = 0; i < c->model->inputs.count; i++)
        dxi_collect_symbols_of_type(c->model->ctx, type_of_input(c, c->model->inputs.items[i]), &c->taken);
    for (size_t i = 0; i < c->model->inputs.count; i++)
        make_room_for_default(c, c->model->inputs.items[i]);
    c->stale = dx_graph_subgraph_count(c->checked) > 1 || lacks_a_rule(c->checked) ? find_staleness(c) : 0;
}

/* Names that are not meant. Exporters call a state's height `height` though it is half the frame's, and a
 * mask `seq` or `past + 1` though it is `past + seq`. Runtimes check no names, so such a model runs. Here it
 * shows as a requirement that leaves a size no room: `height <= 1`, `past == 0` or `seq == 1`. That does not
 * tell which name is at fault. */

/* Returns the set of the inputs' sizes that claim to be like others: formulas, and names that come twice. */
static dxi_map find_claims(const dxi_caution *c)
{
    dxi_map claims = {.arena = c->arena}, seen = claims;
    for (size_t i = 0; i < c->model->inputs.count; i++) {
        const dx_exprs dims = dx_type_dims(type_of_input(c, c->model->inputs.items[i]));
        for (size_t axis = 0; axis < dims.count; axis++) {
            const dx_expr *dim = dims.items[axis];
            if (dim && !is_number(dim))
                dxi_map_put(!dx_expr_name(dim) || dxi_map_get(&seen, dim) ? &claims : &seen, dim, dim);
        }
    }
    return claims;
}

/* If names are in doubt, gives each dim with a claim a size of its own. Returns whether there is any. */
static bool separate_doubtful_sizes(dxi_caution *c, dxi_map *types)
{
    const dxi_map claims = find_claims(c);
    if (!claims.count || !dxi_graph_has_doubtful_names(c->checked))
        return false;
    for (size_t i = 0; i < c->model->inputs.count; i++) {
        const dxi_definition *input = c->model->inputs.items[i];
        const dx_type *type = type_of_input(c, input);
        const dx_exprs named = dx_type_dims(type);
        const dx_expr *dims[DX_MAX_RANK];
        for (size_t axis = 0; axis < named.count; axis++)
            dims[axis] =
                dxi_map_get(&claims, named.items[axis]) ? size_of_its_own(c, input, axis) : named.items[axis];
        type = named.items ? with_dims(c->model->ctx, type, (dx_exprs){dims, named.count}) : NULL;
        if (type)
            dxi_map_put(types, input, type);
    }
    return true;
}

/* Inference. */

/* Bound sizes are stated as facts, so that what the file declares in terms of them is still understood. */
static void assume_bound_sizes(const dxi_caution *c, dx_graph *graph)
{
    for (size_t i = 0; i < c->model->inputs.count; i++) {
        const dxi_definition *input = c->model->inputs.items[i];
        const dx_exprs bound = dx_type_dims(dxi_map_get(&c->new_inputs, input));
        const dx_exprs declared = dx_type_dims(bound.items ? dxi_input_as_declared(c->model, input) : NULL);
        for (size_t axis = 0; bound.items && axis < bound.count && axis < declared.count; axis++)
            if (bound.items[axis] != declared.items[axis])
                dx_graph_assume(graph, dx_eq(c->model->ctx, declared.items[axis], bound.items[axis]));
    }
}

static void build(dxi_caution *c, dx_graph *graph)
{
    dxi_onnx_model *model = c->model;
    const dxi_map replaced = model->replaced_inputs;
    dxi_map types = {.arena = c->arena};
    for (size_t i = 0; i < model->inputs.count; i++)
        if (dxi_map_get(&c->new_inputs, model->inputs.items[i]))
            dxi_map_put(&types, model->inputs.items[i], type_of_input(c, model->inputs.items[i]));
    if (separate_doubtful_sizes(c, &types) || replaced.count || c->has_given_way)
        model->replaced_inputs = types;
    else
        assume_bound_sizes(c, graph);
    if (dxi_ok(model->ctx))
        dxi_build_onnx(model, graph);
    model->replaced_inputs = replaced;
}

dx_graph *dxi_infer_cautiously(dxi_caution *c)
{
    dx_ctx *ctx = c->model->ctx;
    if (dxi_graph_is_unconditional(c->checked) && !c->stale && !c->new_inputs.count)
        return dxi_ok(ctx) ? c->checked : NULL;
    dx_graph *graph = dx_graph_new(ctx);
    dx_graph_set_runtime(graph, DX_RUNTIME_ONNXRUNTIME);
    dx_graph_set_cautious(graph);
    dxi_graph_distrust(graph, c->stale);
    if (graph)
        build(c, graph);
    if (dx_graph_finish(graph) == DX_OK)
        return graph;
    dx_graph_free(graph);
    return NULL;
}
