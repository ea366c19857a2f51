#include "formats/torch/control.h"

#include "formats/lowering/layout.h"
#include "formats/torch/aliases.h"

#include <string.h>

#define AUTOCAST "higher_order.wrap_with_autocast"

enum { MOST_GRAPHS = 2 };

typedef enum control_kind { BRANCH, CALL, LOOP, MAP, SCAN } control_kind;

/* The graphs of a node, and the arguments after them, which each graph takes. */
typedef struct control {
    control_kind kind;
    const dxi_torch_builder *builder;
    const dxi_torch_graph *graphs[MOST_GRAPHS];
    size_t graph_count;
    dxi_torch_items operands;
    size_t carried, sliced; /* Of a loop, whose operands start with those. */
} control;

static const struct {
    const char *op;
    control_kind kind;
} controls[] = {
    {"higher_order.cond", BRANCH},
    {"higher_order.hints_wrapper", CALL},
    {"higher_order.map_impl", MAP},
    {"higher_order.scan", SCAN},
    {"higher_order.while_loop", LOOP},
    {AUTOCAST, CALL},
    {"higher_order.wrap_with_set_grad_enabled", CALL},
};

const char *dxi_torch_control_operator(size_t index)
{
    return index < DX_COUNT(controls) ? controls[index].op : NULL;
}

bool dxi_torch_body_is_in_autocast(const dxi_torch_node *node)
{
    enum { ENABLED = 2 };
    /* Turning it off for one kind of device leaves it on for others. */
    return node->is_in_autocast || (strcmp(node->op, AUTOCAST) == 0 && node->argument_count > ENABLED &&
                                    node->arguments[ENABLED].list.count == 1 &&
                                    json_is_true(node->arguments[ENABLED].list.items[0].literal));
}

static bool is_operand(const dxi_torch_argument *argument)
{
    return !argument->is_keyword && (argument->is_list || !json_is_object(argument->list.items[0].literal));
}

/* Returns false if the node is no such operator. */
static bool read_control(dx_ctx *ctx, const dxi_torch_node *node, control *c)
{
    size_t index = 0, room = 0;
    while (index < DX_COUNT(controls) && strcmp(controls[index].op, node->op) != 0)
        index++;
    if (index == DX_COUNT(controls))
        return false;
    for (size_t i = 0; i < node->argument_count; i++)
        room += node->arguments[i].list.count;
    *c = (control){controls[index].kind, .operands = {dx_ctx_alloc(ctx, room, sizeof(dxi_torch_item))}};
    for (size_t i = 0, lists = 0; c->operands.items && i < node->argument_count; i++) {
        const dxi_torch_argument *argument = &node->arguments[i];
        if (argument->graph && c->graph_count < MOST_GRAPHS)
            c->graphs[c->graph_count++] = argument->graph;
        if (argument->graph || !c->graph_count || !is_operand(argument))
            continue;
        for (size_t k = 0; k < argument->list.count; k++)
            c->operands.items[c->operands.count++] = argument->list.items[k];
        if (lists == 0 && (c->kind == LOOP || c->kind == SCAN))
            c->carried = argument->list.count;
        if ((lists == 0 && c->kind == MAP) || (lists == 1 && c->kind == SCAN))
            c->sliced = argument->list.count;
        lists++;
    }
    return c->operands.items;
}

static bool fits(const dxi_torch_node *node, const control *c)
{
    if (c->graph_count != (c->kind == BRANCH || c->kind == LOOP ? 2 : 1))
        return false;
    for (size_t i = 0; i < c->graph_count; i++) {
        const size_t results = c->kind == LOOP && i == 0 ? 1 : node->outputs.count;
        /* A call whose graph gives nothing has one output, which is None. */
        const bool gives_nothing = c->kind == CALL && results == 1 && !node->outputs.items[0].value;
        if (c->graphs[i]->inputs.count != c->operands.count ||
            (c->graphs[i]->outputs.count != results && !gives_nothing))
            return false;
    }
    if (c->kind == BRANCH)
        return node->arguments[0].list.count == 1 && !node->arguments[0].graph;
    if (c->kind == LOOP)
        return c->carried == node->outputs.count;
    return c->kind == CALL || (c->sliced > 0 && c->carried <= node->outputs.count);
}

void dxi_check_torch_control(dx_ctx *ctx, const dxi_torch_node *node)
{
    control c;
    if (read_control(ctx, node, &c) && !fits(node, &c))
        dx_ctx_fail(ctx, DX_ERR_FORMAT,
                    "the program is damaged: the graphs of node %s do not fit its arguments",
                    dxi_quoted_name(ctx, node->name));
}

/* Bodies. */

typedef struct body {
    const control *control;
    const dxi_torch_graph *graph;
    size_t argument_count; /* The first operands come as arguments, and the others from outside. */
    size_t result_count;
} body;

static void build_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                       const dx_value **results)
{
    (void)graph;
    const body *source = payload;
    const control *c = source->control;
    for (size_t i = 0; i < c->operands.count; i++) {
        dxi_torch_value *input = source->graph->inputs.items[i].value;
        if (input)
            input->built =
                i < source->argument_count ? arguments[i] : dxi_built_item(c->builder, &c->operands.items[i]);
    }
    dxi_build_torch_graph(c->builder, source->graph);
    for (size_t i = 0; i < source->result_count && i < source->graph->outputs.count; i++)
        results[i] = dxi_built_item(c->builder, &source->graph->outputs.items[i]);
}

static void set_body(dx_node *node, const char *name, body *source)
{
    if (!source->graph)
        return;
    const char **arguments = dxi_torch_names(source->control->builder->program->ctx, source->graph->inputs);
    dx_node_set_subgraph(node, name, arguments, source->argument_count, source->result_count, build_body,
                         source);
}

/* Rules for the loops. Their inputs are the operands that they carry and slice. */

static const dx_type **input_types(dx_ctx *ctx, dx_site *site)
{
    const dx_type **types = (const dx_type **)dx_ctx_alloc(ctx, dx_input_count(site), sizeof(dx_type *));
    for (size_t i = 0; types && i < dx_input_count(site); i++)
        types[i] = dx_input_type(site, i);
    return types;
}

/* The test sees each state that the body does, and the last. */
static void infer_while_loop(dx_ctx *ctx, dx_site *site)
{
    dxi_start_lowering(ctx, site);
    const size_t count = dx_input_count(site);
    const dx_types states = dx_infer_loop(site, "body_fn", NULL, input_types(ctx, site), count, count);
    if (states.items)
        dx_infer_loop(site, "cond_fn", NULL, states.items, count, 0);
    for (size_t i = 0; states.items && i < states.count; i++)
        dx_set_output_type(site, i, states.items[i]);
}

static const dx_type *stacked_type(dx_ctx *ctx, const dx_type *each, const dx_expr *length)
{
    const dx_exprs dims = dx_type_dims(each);
    const dx_expr *stacked[DX_MAX_RANK + 1] = {length};
    for (size_t axis = 0; axis < dims.count; axis++)
        stacked[axis + 1] = dims.items[axis];
    return dx_partial_tensor_type(ctx, dx_type_dtype(each),
                                  (dx_exprs){dims.items ? stacked : NULL, dims.count + 1});
}

/* A map is a scan that carries nothing. */
static void infer_scan(dx_ctx *ctx, dx_site *site)
{
    dxi_lowering lowering = dxi_start_lowering(ctx, site), *l = &lowering;
    const size_t carried = (size_t)dx_attr_int(site, "carried", 0), count = dx_input_count(site);
    const dx_type **arguments = input_types(ctx, site);
    const dx_expr *length = dxi_lower_shape(l, dx_node_input(dx_site_node(site), carried)).dims[0];
    for (size_t i = carried; i < count && dx_site_ok(site); i++) {
        const dx_shape whole = dxi_lower_ranked(l, dx_node_input(dx_site_node(site), i), 1, DX_MAX_RANK);
        dx_require(site, dx_eq(ctx, whole.dims[0], length), "the tensors that it slices differ in length");
        arguments[i] = dx_partial_tensor_type(ctx, dx_type_dtype(arguments[i]),
                                              (dx_exprs){whole.dims + 1, whole.rank - 1});
    }
    if (carried == 0)
        dx_require(site, dx_ge(ctx, length, DXI_N(1)), "there is nothing to map over");
    const dx_types results = dx_infer_loop(site, "body", length, arguments, count, carried);
    for (size_t i = 0; i < results.count; i++)
        dx_set_output_type(site, i,
                           i < carried ? results.items[i] : stacked_type(ctx, results.items[i], length));
}

/* Nodes. */

static const dx_value *predicate_of(const dxi_torch_builder *b, const dxi_torch_node *node)
{
    const dxi_torch_item *item = &node->arguments[0].list.items[0];
    const dx_value *predicate = dxi_built_item(b, item);
    /* A cast also keeps apart the tests of a tensor that changes between them. */
    if (dxi_dtype_of_value(predicate) == DX_BOOL && !(item->value && dxi_must_not_be_tracked(item->value)))
        return predicate;
    dx_node *cast = dxi_start_torch_node(b, node, "Cast", &predicate, 1);
    dx_node_set_int(cast, "to", DX_BOOL);
    dx_node_infer(
        cast, (const char *[]){dxi_ctx_format(b->program->ctx, "%s_pred", node->name ? node->name : "")}, 1);
    return dx_node_output(cast, 0);
}

static dx_node *start_loop(const dxi_torch_node *node, const control *c, dx_rule *rule)
{
    dx_ctx *ctx = c->builder->program->ctx;
    const size_t count = c->carried + c->sliced;
    const dx_value **inputs = (const dx_value **)dx_ctx_alloc(ctx, count, sizeof(dx_value *));
    for (size_t i = 0; inputs && i < count; i++)
        inputs[i] = dxi_built_item(c->builder, &c->operands.items[i]);
    dxi_register_lowering(ctx, node->op, rule, NULL);
    return dxi_start_torch_node(c->builder, node, node->op, inputs, count);
}

dx_node *dxi_build_torch_control(const dxi_torch_builder *b, const dxi_torch_node *node,
                                 const dx_value *const *inputs, const char *const *names)
{
    control c;
    if (node->row || !read_control(b->program->ctx, node, &c))
        return NULL;
    c.builder = b;
    const size_t count = node->outputs.count, arguments = c.carried + c.sliced;
    body first = {&c, c.graphs[0], arguments, c.kind == LOOP ? 1 : count},
         second = {&c, c.graphs[1], arguments, count};
    dx_node *added = NULL;
    if (c.kind == CALL) {
        added = dxi_start_torch_node(b, node, node->op, inputs, node->input_count);
        dx_node_infer_call(added, build_body, &first, names, count);
        return added;
    }
    if (c.kind == BRANCH) {
        added = dxi_start_torch_node(b, node, "If", (const dx_value *[]){predicate_of(b, node)}, 1);
        set_body(added, "then_branch", &first);
        set_body(added, "else_branch", &second);
    } else if (c.kind == LOOP) {
        added = start_loop(node, &c, infer_while_loop);
        set_body(added, "cond_fn", &first);
        set_body(added, "body_fn", &second);
    } else {
        added = start_loop(node, &c, infer_scan);
        dx_node_set_int(added, "carried", (int64_t)c.carried);
        set_body(added, "body", &first);
    }
    dx_node_infer(added, names, count);
    return added;
}
