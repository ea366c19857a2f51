/* Adds a model to a graph. Subgraphs become bodies, and the model's own functions are inlined. */
#include "formats/onnx/external.h"

#include <string.h>

typedef struct builder {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    dx_graph *graph;
    dxi_arena scratch;
    /* Of the bodies and functions that were built so far, repeats included. */
    size_t weight, uninferred_weight;
    size_t body_depth;
} builder;

typedef struct body {
    builder *builder;
    dxi_onnx_graph *scope;
    const dxi_instance *call;
} body;

static void build_node(builder *b, const dxi_onnx_node *node, const dxi_instance *within);

static void define(dxi_definition *definition, const dx_value *value)
{
    definition->value = value;
    dx_value_set_source(value, definition);
}

/* `external` may be NULL. */
static const dx_type *with_external_elements(const dx_type *type, const dxi_small_external *external)
{
    return external && external->type ? external->type : type;
}

static void mark_if_unread(const dx_value *value, const dxi_small_external *external)
{
    if (external && !external->type)
        dx_value_mark_external(value);
}

static const dx_value *add_constant(const builder *b, const dxi_definition *constant)
{
    const dxi_small_external *external = dxi_external_constant(b->model, constant);
    const dx_value *value = dx_graph_add_constant(b->graph, constant->name->text,
                                                  with_external_elements(constant->constant, external));
    mark_if_unread(value, external);
    return value;
}

static void build_scope(builder *b, dxi_onnx_graph *scope, const dxi_instance *within)
{
    for (size_t i = 0; i < scope->constants.count; i++) {
        dxi_definition *constant = &scope->constants.items[i];
        if (!constant->declared.bytes) /* Otherwise it is the default of an input. */
            define(constant, add_constant(b, constant));
    }
    for (size_t i = 0; i < scope->nodes.count && dxi_ok(b->ctx); i++)
        build_node(b, scope->nodes.items[i], within);
}

static bool is_inferring(const builder *b)
{
    return dx_subgraph_is_inferred(dx_graph_current_subgraph(b->graph));
}

/* Each loop repeats all that is inside it, at a cost that grows with depth. Real models nest little. What is
 * not inferred costs far less, and is counted apart. */
static bool can_afford(builder *b, const dxi_onnx_graph *scope)
{
    if (is_inferring(b))
        b->weight += scope->weight * (b->body_depth > 1 ? b->body_depth * b->body_depth : 1);
    else
        b->uninferred_weight += scope->weight;
    const size_t limit = dx_ctx_limit(b->ctx, DX_LIMIT_NODES);
    if (b->weight > limit || b->uninferred_weight / DXI_UNINFERRED_FACTOR > limit)
        dxi_fail_limit(b->ctx, DX_LIMIT_NODES, "the work on subgraphs and functions");
    return dxi_ok(b->ctx);
}

/* Builds a body or a function. Inputs past `count` are omitted. */
static void build_inner_scope(builder *b, dxi_onnx_graph *scope, const dxi_instance *within,
                              const dx_value *const *arguments, size_t count)
{
    if (!can_afford(b, scope))
        return;
    for (size_t i = 0; i < scope->inputs.count; i++)
        scope->inputs.items[i].value = i < count ? arguments[i] : NULL;
    build_scope(b, scope, within);
}

static const dx_value *result_of(const builder *b, const dxi_onnx_graph *scope, size_t index)
{
    return dxi_ok(b->ctx) ? scope->outputs.items[index].use.definition->value : NULL;
}

/* Returns the dtype of a tensor, or of those in a container. */
static dx_dtype innermost_dtype(const dx_type *type)
{
    while (dx_type_element(type))
        type = dx_type_element(type);
    return dx_type_dtype(type);
}

/* Runtimes take a body's declared sizes as hints, but refuse to load one whose dtypes are wrong. */
static bool has_declared_dtype(const builder *b, const dxi_definition *definition, const dx_value *value)
{
    const dx_dtype actual = innermost_dtype(dx_value_type(value));
    if (!actual || !definition->declared.bytes)
        return true;
    const dx_dtype declared = innermost_dtype(dxi_declared_type(b->model, definition->declared, false));
    if (!declared || declared == actual)
        return true;
    const dx_subgraph *open = dx_graph_current_subgraph(b->graph);
    dx_graph_add_diagnostic(b->graph, DX_SEVERITY_ERROR, "dtype-mismatch", dx_subgraph_owner(open),
                            "`%s` declares `%s` as %s, but it is %s, so the model does not load",
                            dx_subgraph_name(open), definition->name->text, dx_dtype_name(declared),
                            dx_dtype_name(actual));
    return false;
}

/* Reports the first alone, since a conversion that missed a body has missed all of it. */
static void check_declared_dtypes(const builder *b, const dxi_onnx_graph *scope)
{
    for (size_t i = 0; i < scope->nodes.count; i++)
        for (size_t k = 0; k < scope->nodes.items[i]->output_count; k++)
            if (!has_declared_dtype(b, &scope->nodes.items[i]->outputs[k],
                                    scope->nodes.items[i]->outputs[k].value))
                return;
}

/* A Loop's counter and condition are scalars, unless its body declares them with rank 1. */
static void declare_loop_controls(const builder *b, const dxi_onnx_graph *scope,
                                  const dx_value *const *arguments)
{
    if (strcmp(dx_node_op(dx_subgraph_owner(dx_graph_current_subgraph(b->graph))), "Loop") != 0)
        return;
    for (size_t i = 0; i < 2 && i < scope->inputs.count; i++) {
        const dx_type *declared = dxi_declared_type(b->model, scope->inputs.items[i].declared, false);
        if (dx_type_dims(declared).count == 1)
            dx_graph_declare(b->graph, arguments[i], declared);
    }
}

static void build_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                       const dx_value **results)
{
    (void)graph;
    const body *source = payload;
    dxi_onnx_graph *scope = source->scope;
    bool dtypes_agree = true;
    for (size_t i = 0; i < scope->inputs.count; i++)
        dx_value_set_source(arguments[i], &scope->inputs.items[i]);
    for (size_t i = 0; i < scope->inputs.count && dtypes_agree; i++)
        dtypes_agree = has_declared_dtype(source->builder, &scope->inputs.items[i], arguments[i]);
    declare_loop_controls(source->builder, scope, arguments);
    source->builder->body_depth++;
    build_inner_scope(source->builder, scope, source->call, arguments, scope->inputs.count);
    source->builder->body_depth--;
    if (dtypes_agree && dxi_ok(source->builder->ctx))
        check_declared_dtypes(source->builder, scope);
    for (size_t i = 0; i < scope->outputs.count; i++)
        results[i] = result_of(source->builder, scope, i);
}

/* Attributes. */

static void set_body(builder *b, dx_node *node, const char *name, dxi_onnx_graph *scope,
                     const dxi_instance *within)
{
    body *source = dxi_copy(&b->scratch, &(body){b, scope, within}, 1, sizeof(body));
    const char **arguments = DXI_NEW(&b->scratch, const char *, scope->inputs.count);
    if (!source || !arguments)
        return;
    for (size_t i = 0; i < scope->inputs.count; i++)
        arguments[i] = scope->inputs.items[i].name->text;
    dx_node_set_subgraph(node, name, arguments, scope->inputs.count, scope->outputs.count, build_body,
                         source);
}

static void set_attribute(builder *b, dx_node *node, const char *name, const dxi_onnx_attribute *value,
                          const dxi_instance *within)
{
    switch (value->kind) {
    case DXI_ONNX_FLOAT:
        dx_node_set_float(node, name, value->real);
        break;
    case DXI_ONNX_INT:
        dx_node_set_int(node, name, value->integer);
        break;
    case DXI_ONNX_STRING:
        dx_node_set_string(node, name, value->data);
        break;
    case DXI_ONNX_FLOATS:
        dx_node_set_floats(node, name, value->data, value->count);
        break;
    case DXI_ONNX_INTS:
        dx_node_set_ints(node, name, value->data, value->count);
        break;
    case DXI_ONNX_STRINGS:
        dx_node_set_strings(node, name, value->data, value->count);
        break;
    case DXI_ONNX_TENSOR:
    case DXI_ONNX_SPARSE_TENSOR:
        dx_node_set_type(node, name,
                         with_external_elements(value->data, dxi_external_attribute(b->model, value)));
        break;
    case DXI_ONNX_TYPE:
        dx_node_set_type(node, name,
                         dxi_declared_type(b->model, (dxi_span){value->data, value->count}, true));
        break;
    case DXI_ONNX_GRAPH:
        set_body(b, node, name, value->graph, within);
        break;
    default:
        break;
    }
}

static void set_attributes(builder *b, dx_node *added, const dxi_onnx_node *node, const dxi_instance *within)
{
    for (size_t i = 0; i < node->attributes.count; i++) {
        const dxi_instance *written_in = within;
        const dxi_onnx_attribute *value = dxi_follow_reference(&node->attributes.items[i], &written_in);
        /* A graph that is passed to a function is built where the function uses it. */
        if (value && !(value->kind == DXI_ONNX_GRAPH && node->op->function))
            set_attribute(b, added, node->attributes.items[i].name->text, value, written_in);
    }
}

/* Nodes. */

static bool call_fits(builder *b, dx_node *added, const dxi_onnx_node *node)
{
    const dxi_onnx_graph *scope = &node->op->function->body;
    if (node->input_count <= scope->inputs.count && node->output_count <= scope->outputs.count)
        return true;
    bool inputs = node->input_count > scope->inputs.count;
    dx_graph_add_diagnostic(b->graph, DX_SEVERITY_ERROR, "invalid-node", added,
                            "the call has %u %s, but the function has %zu",
                            inputs ? node->input_count : node->output_count, inputs ? "inputs" : "outputs",
                            inputs ? scope->inputs.count : scope->outputs.count);
    return false;
}

static void build_call(void *payload, dx_graph *graph, const dx_value *const *arguments,
                       const dx_value **results)
{
    (void)graph;
    const body *source = payload;
    builder *b = source->builder;
    const dxi_onnx_node *node = source->call->node;
    dxi_function *function = node->op->function;
    /* Linking finds recursion, except through a graph that is passed as an attribute. In a branch that is
     * never taken, that is where it ends. */
    if (function->building) {
        if (is_inferring(b))
            dx_ctx_fail(b->ctx, DX_ERR_FORMAT, "function %s is called from within itself",
                        dxi_quoted(b->ctx, node->op->rule));
        return;
    }
    function->building = true;
    build_inner_scope(b, source->scope, source->call, arguments, node->input_count);
    function->building = false;
    for (size_t i = 0; i < node->output_count; i++)
        results[i] = result_of(b, source->scope, i);
}

/* Shapes that are declared inside a body or a function were often traced on one pass alone, so there
 * they only fill in for operators with no rule. So do all of them once an input is replaced. */
static void declare(builder *b, const dxi_definition *output)
{
    bool inputs_as_declared = b->model->replaced_inputs.count == 0;
    if (!output->declared.bytes || !output->value)
        return;
    if (!dx_value_is_opaque(output->value) && !(inputs_as_declared && output->scope == &b->model->graph))
        return;
    const dx_type *declared = dxi_declared_type(b->model, output->declared, inputs_as_declared);
    if (declared)
        dx_graph_declare(b->graph, output->value, declared);
}

static void build_node(builder *b, const dxi_onnx_node *node, const dxi_instance *within)
{
    dxi_mark mark = dxi_arena_mark(&b->scratch);
    const dx_value **inputs = DXI_NEW(&b->scratch, const dx_value *, node->input_count);
    const char **names = DXI_NEW(&b->scratch, const char *, node->output_count);
    const dxi_instance *instance = dxi_instance_of(b->model, node, within);
    if (!inputs || !names || !instance)
        return;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = node->inputs[i].definition ? node->inputs[i].definition->value : NULL;
    for (size_t i = 0; i < node->output_count; i++)
        names[i] = node->outputs[i].name->text;

    dx_node *added = dx_node_new(b->graph, node->op->rule, inputs, node->input_count);
    dx_node_set_source(added, instance);
    dx_node_set_name(added, node->name);
    dx_node_set_version(added, node->version);
    set_attributes(b, added, node, within);
    if (!node->op->function)
        dx_node_infer(added, names, node->output_count);
    else if (call_fits(b, added, node))
        dx_node_infer_call(added, build_call, &(body){b, &node->op->function->body, instance}, names,
                           node->output_count);
    else
        dx_node_skip(added, names, node->output_count);
    for (size_t i = 0; i < node->output_count && dxi_ok(b->ctx); i++) {
        define(&node->outputs[i], dx_node_output(added, i));
        declare(b, &node->outputs[i]);
    }
    if (node->attributes.count == 1 && strcmp(node->op->rule, "Constant") == 0)
        mark_if_unread(dx_node_output(added, 0),
                       dxi_external_attribute(b->model, &node->attributes.items[0]));
    dxi_arena_rewind(&b->scratch, mark);
}

/* The model. */

static void warn_of_new_opsets(const builder *b)
{
    static const struct {
        const char *domain, *shown;
        int64_t version;
    } newest[] = {{"", "ONNX", 29}, {"ai.onnx.ml", "ai.onnx.ml", 5}, {"com.microsoft", "com.microsoft", 1}};
    for (size_t i = 0; i < DX_COUNT(newest); i++) {
        const dxi_name *domain = dxi_find_name(b->model, newest[i].domain);
        const dxi_opset *opset = domain ? dxi_map_get(&b->model->opsets.by_domain, domain) : NULL;
        if (opset && opset->version > newest[i].version)
            dx_graph_add_diagnostic(
                b->graph, DX_SEVERITY_WARNING, "newer-opset", NULL,
                "the model uses opset %lld of %s, and is read as of opset %lld, the newest known",
                (long long)opset->version, newest[i].shown, (long long)newest[i].version);
    }
}

static const dx_value *add_input(const builder *b, const dxi_definition *input)
{
    const char *name = input->name->text;
    const dx_type *replaced = dxi_map_get(&b->model->replaced_inputs, input);
    const dx_type *type = dx_type_with_named_contents(
        b->ctx, replaced ? replaced : dxi_input_as_declared(b->model, input), name);
    if (!input->constant || replaced)
        return dx_graph_add_input(b->graph, name, type);
    const dxi_small_external *external = dxi_external_constant(b->model, input);
    const dx_value *value = dx_graph_add_input_with_default(
        b->graph, name, type, with_external_elements(input->constant, external));
    mark_if_unread(value, dx_value_is_constant(value) ? external : NULL);
    return value;
}

void dxi_build_onnx(dxi_onnx_model *model, dx_graph *graph)
{
    dx_ctx *ctx = model->ctx;
    builder b = {.model = model, .ctx = ctx, .graph = graph, .scratch = {.ctx = ctx}};
    dxi_onnx_graph *scope = &model->graph;
    const bool borrowed_text = dx_graph_borrow_text(graph, true);
    warn_of_new_opsets(&b);
    for (size_t i = 0; i < model->inputs.count; i++)
        define(model->inputs.items[i], add_input(&b, model->inputs.items[i]));
    build_scope(&b, scope, NULL);
    for (size_t i = 0; i < scope->outputs.count; i++)
        dx_graph_add_output(graph, result_of(&b, scope, i));
    dx_graph_borrow_text(graph, borrowed_text);
    dxi_arena_free(&b.scratch);
}
