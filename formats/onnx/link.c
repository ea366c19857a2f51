/* Resolves every name to its definition, orders the nodes, and refuses what is not a graph: undefined
 * or repeated names, cycles, recursion, and functions that grow too large when inlined. */
#include "formats/onnx/model.h"

enum { ITEMS_PER_NODE = 32 /* Operands, constants and items of attributes that cost as much as a node. */ };

typedef struct linker {
    dxi_onnx_model *model;
    dx_ctx *ctx;
    const dxi_opsets *opsets; /* The function's, which go before the model's. */
    dxi_arena scratch;
    dxi_map
        hidden; /* The set of definitions that a constant hides in a body of a node that is being linked. */
} linker;

/* Names. Each points to its innermost definition, which remembers the one that it hides. */

static void define(linker *l, dxi_onnx_graph *scope, dxi_definition *definition)
{
    dxi_name *name = definition->name;
    if (name->length == 0)
        return;
    if (name->definition && name->definition->scope == scope && dxi_ok(l->ctx)) {
        const dxi_onnx_node *node = definition->producer;
        dx_ctx_fail(l->ctx, DX_ERR_FORMAT, "%s is defined twice%s%s", dxi_quoted(l->ctx, name->text),
                    node ? ", the second time by " : "", node ? dxi_describe_node(l->ctx, node) : "");
    }
    definition->scope = scope;
    definition->shadowed = name->definition;
    name->definition = definition;
}

static void undefine(linker *l, dxi_onnx_graph *scope, dxi_definition *definition)
{
    (void)l, (void)scope;
    if (definition->name->definition == definition)
        definition->name->definition = definition->shadowed;
}

typedef void definition_visitor(linker *l, dxi_onnx_graph *scope, dxi_definition *definition);

static void visit_variables(linker *l, dxi_onnx_graph *scope, definition_visitor *visit)
{
    for (size_t i = 0; i < scope->inputs.count; i++)
        visit(l, scope, &scope->inputs.items[i]);
    for (size_t i = 0; i < scope->nodes.count; i++)
        for (size_t k = 0; k < scope->nodes.items[i]->output_count; k++)
            visit(l, scope, &scope->nodes.items[i]->outputs[k]);
}

static void open_scope(linker *l, dxi_onnx_graph *scope)
{
    for (size_t i = 0; i < scope->constants.count; i++)
        define(l, scope, &scope->constants.items[i]);
    size_t kept = 0;
    for (size_t i = 0; i < scope->inputs.count; i++) {
        dxi_definition *constant = scope->inputs.items[i].name->definition;
        if (!constant || constant->scope != scope)
            scope->inputs.items[kept++] = scope->inputs.items[i];
        else if (scope == &l->model->graph && l->model->ir_version >= FIRST_IR_WITH_DEFAULTS)
            constant->declared = scope->inputs.items[i].declared;
    }
    scope->inputs.count = kept;
    visit_variables(l, scope, define);
}

static void close_scope(linker *l, dxi_onnx_graph *scope)
{
    for (size_t i = 0; i < scope->constants.count; i++)
        undefine(l, scope, &scope->constants.items[i]);
    visit_variables(l, scope, undefine);
}

/* `user` is NULL for an output of the scope. */
static void resolve(linker *l, const dxi_onnx_graph *scope, const dxi_onnx_node *user, dxi_mention *use)
{
    const dxi_name *name = use->name;
    dxi_definition *definition = name->definition;
    use->definition = definition;
    if (definition && dxi_map_get(&l->hidden, definition) == definition)
        l->model->ambiguous_name = name;
    if (!definition && !user) {
        dx_ctx_fail(l->ctx, DX_ERR_FORMAT, "nothing defines the output %s", dxi_quoted(l->ctx, name->text));
    } else if (!definition && name->length > 0) {
        dx_ctx_fail(l->ctx, DX_ERR_FORMAT, "%s reads %s, which nothing defines",
                    dxi_describe_node(l->ctx, user), dxi_quoted(l->ctx, name->text));
    } else if (definition && definition->producer && definition->scope != scope) {
        dxi_onnx_node *holder = definition->scope->linking;
        dxi_capture capture = {definition, holder->captures};
        holder->captures = dxi_copy(&l->scratch, &capture, 1, sizeof capture);
    }
}

static void attach_declared_type(const dxi_onnx_graph *scope, dxi_definition *definition,
                                 const dxi_value_info *info)
{
    if (!definition || definition->scope != scope || !definition->producer || info->type.size == 0)
        return;
    definition->declared = info->type;
    definition->field = info->field;
}

/* Order. A search in depth keeps the file's order wherever that is valid. */

typedef struct search_step {
    dxi_onnx_node *node;
    size_t next_input;
} search_step;

/* Returns the next node of this scope that the step's node depends on, or NULL. */
static dxi_onnx_node *next_dependency(const dxi_onnx_graph *scope, search_step *step)
{
    dxi_onnx_node *node = step->node;
    while (step->next_input < node->input_count) {
        const dxi_definition *input = node->inputs[step->next_input++].definition;
        if (input && input->scope == scope && input->producer)
            return input->producer;
    }
    const dxi_capture *capture = node->captures;
    if (!capture)
        return NULL;
    node->captures = capture->next;
    return capture->definition->producer;
}

/* Most files are in order, and need no search. */
static bool is_ready(const dxi_onnx_graph *scope, dxi_onnx_node *node)
{
    if (node->captures)
        return false;
    search_step step = {.node = node};
    const dxi_onnx_node *needed = next_dependency(scope, &step);
    while (needed && needed->visit == DXI_VISITED)
        needed = next_dependency(scope, &step);
    return !needed;
}

static void sort_nodes(linker *l, dxi_onnx_graph *scope)
{
    size_t count = scope->nodes.count, sorted = 0;
    while (sorted < count && is_ready(scope, scope->nodes.items[sorted]))
        scope->nodes.items[sorted++]->visit = DXI_VISITED;
    if (sorted == count)
        return;
    dxi_onnx_node **unsorted = dxi_copy(&l->scratch, scope->nodes.items, count, sizeof(dxi_onnx_node *));
    DXI_LIST(search_step) path = {0};
    for (size_t i = sorted; i < count && dxi_ok(l->ctx); i++) {
        dxi_onnx_node *next = unsorted[i];
        do {
            if (next && next->visit == DXI_VISITING) {
                dx_ctx_fail(l->ctx, DX_ERR_FORMAT, "the graph has a cycle: %s depends on its own output",
                            dxi_describe_node(l->ctx, next));
            } else if (next && next->visit == DXI_UNVISITED) {
                next->visit = DXI_VISITING;
                (void)DXI_PUSH(&l->scratch, path, (search_step){.node = next});
            } else if (!next && path.count > 0) {
                dxi_onnx_node *done = path.items[--path.count].node;
                done->visit = DXI_VISITED;
                scope->nodes.items[sorted++] = done;
            }
            next = path.count > 0 ? next_dependency(scope, &path.items[path.count - 1]) : NULL;
        } while (path.count > 0 && dxi_ok(l->ctx));
    }
}

/* Scopes. */

static int64_t version_of(linker *l, const dxi_onnx_node *node)
{
    const dxi_name *domain = node->op->domain;
    const dxi_opset *opset = dxi_map_get(&l->opsets->by_domain, domain);
    if (!opset)
        opset = dxi_map_get(&l->model->opsets.by_domain, domain);
    if (opset)
        return opset->version;
    if (domain->length == 0 && l->model->ir_version >= FIRST_IR_WITH_OPSETS)
        dx_ctx_fail(l->ctx, DX_ERR_FORMAT,
                    "the model does not say which opset of ONNX it uses, so it may be cut off");
    return 1;
}

static void link_scope(linker *l, dxi_onnx_graph *scope);

/* A map cannot lose a key, so a definition that is no longer hidden maps to the linker. */
static void mark_hidden(linker *l, dxi_onnx_attributes attributes, bool is_hidden)
{
    for (size_t i = 0; i < attributes.count; i++) {
        const dxi_onnx_graph *body =
            attributes.items[i].kind == DXI_ONNX_GRAPH ? attributes.items[i].graph : NULL;
        for (size_t k = 0; body && k < body->constants.count; k++) {
            const dxi_definition *outer = body->constants.items[k].name->definition;
            if (outer)
                dxi_map_put(&l->hidden, outer, is_hidden ? (const void *)outer : l);
        }
    }
}

static void link_bodies(linker *l, dxi_onnx_attributes attributes)
{
    mark_hidden(l, attributes, true);
    for (size_t i = 0; i < attributes.count && dxi_ok(l->ctx); i++) {
        if (attributes.items[i].kind == DXI_ONNX_GRAPH) {
            link_scope(l, attributes.items[i].graph);
            close_scope(l, attributes.items[i].graph);
        }
    }
    mark_hidden(l, attributes, false);
}

/* Returns how many items the attributes hold. */
static size_t link_attributes(linker *l, dxi_onnx_attributes attributes)
{
    size_t items = attributes.count;
    bool has_body = false;
    for (size_t i = 0; i < attributes.count; i++) {
        items += attributes.items[i].count;
        has_body |= attributes.items[i].kind == DXI_ONNX_GRAPH;
    }
    if (has_body)
        link_bodies(l, attributes);
    return items;
}

/* Leaves the scope open. */
static void link_scope(linker *l, dxi_onnx_graph *scope)
{
    open_scope(l, scope);
    size_t items = scope->inputs.count + scope->constants.count + scope->outputs.count;
    for (size_t i = 0; i < scope->nodes.count && dxi_ok(l->ctx); i++) {
        dxi_onnx_node *node = scope->nodes.items[i];
        node->version = version_of(l, node);
        for (size_t k = 0; k < node->input_count && dxi_ok(l->ctx); k++)
            resolve(l, scope, node, &node->inputs[k]);
        scope->linking = node;
        items += node->input_count + node->output_count + link_attributes(l, node->attributes);
    }
    for (size_t i = 0; i < scope->value_infos.count; i++) {
        const dxi_value_info *info = &scope->value_infos.items[i];
        attach_declared_type(scope, info->use.name->definition, info);
        items += info->type.size;
    }
    for (size_t i = 0; i < scope->outputs.count && dxi_ok(l->ctx); i++) {
        dxi_value_info *output = &scope->outputs.items[i];
        resolve(l, scope, NULL, &output->use);
        attach_declared_type(scope, output->use.definition, output);
        items += output->type.size;
    }
    scope->weight = scope->nodes.count + items / ITEMS_PER_NODE;
    if (dxi_ok(l->ctx))
        sort_nodes(l, scope);
}

/* Functions. */

static size_t weigh_calls(linker *l, const dxi_onnx_graph *scope, size_t depth);

static size_t saturating_sum(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static size_t weigh_function(linker *l, dxi_function *function, size_t depth)
{
    if (function->visit == DXI_VISITING) {
        dx_ctx_fail(l->ctx, DX_ERR_FORMAT, "function %s is recursive, which ONNX does not allow",
                    dxi_quoted(l->ctx, function->op->rule));
    } else if (function->visit == DXI_UNVISITED) {
        function->visit = DXI_VISITING;
        function->inlined_weight =
            saturating_sum(function->body.weight, weigh_calls(l, &function->body, depth));
        function->visit = DXI_VISITED;
    }
    return function->inlined_weight;
}

/* Returns the weight that inlining the scope's calls adds. */
static size_t weigh_calls(linker *l, const dxi_onnx_graph *scope, size_t depth)
{
    if (depth > l->ctx->limits[DX_LIMIT_GRAPH_NESTING])
        dxi_fail_limit(l->ctx, DX_LIMIT_GRAPH_NESTING, "the depth of function calls");
    size_t weight = 0;
    for (size_t i = 0; i < scope->nodes.count && dxi_ok(l->ctx); i++) {
        const dxi_onnx_node *node = scope->nodes.items[i];
        if (node->op->function)
            weight = saturating_sum(weight, weigh_function(l, node->op->function, depth + 1));
        for (size_t k = 0; k < node->attributes.count; k++)
            if (node->attributes.items[k].kind == DXI_ONNX_GRAPH)
                weight = saturating_sum(weight, weigh_calls(l, node->attributes.items[k].graph, depth + 1));
    }
    return weight;
}

static void list_inputs(dxi_onnx_model *model)
{
    dxi_onnx_graph *graph = &model->graph;
    for (size_t i = 0; i < graph->inputs.count; i++)
        (void)DXI_PUSH(&model->ctx->arena, model->inputs, &graph->inputs.items[i]);
    for (size_t i = 0; i < graph->constants.count; i++)
        if (graph->constants.items[i].declared.bytes)
            (void)DXI_PUSH(&model->ctx->arena, model->inputs, &graph->constants.items[i]);
}

void dxi_link_model(dxi_onnx_model *model)
{
    dx_ctx *ctx = model->ctx;
    linker l = {.model = model, .ctx = ctx, .scratch = {.ctx = ctx}};
    l.hidden.arena = &l.scratch;
    for (size_t i = 0; i < model->functions.count && dxi_ok(ctx); i++) {
        dxi_function *function = model->functions.items[i];
        l.opsets = &function->opsets;
        link_attributes(&l, function->defaults);
        link_scope(&l, &function->body);
        close_scope(&l, &function->body);
    }
    l.opsets = &model->opsets;
    link_scope(&l, &model->graph);
    list_inputs(model);
    if (model->functions.count > 0 && weigh_calls(&l, &model->graph, 0) > ctx->limits[DX_LIMIT_NODES])
        dxi_fail_limit(ctx, DX_LIMIT_NODES, "the number of nodes that the model's functions expand to");
    dxi_arena_free(&l.scratch);
}
