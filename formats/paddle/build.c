/* Adds a program to a graph. `if` and `while` become If and Loop. */
#include "formats/paddle/recorded.h"

typedef struct builder {
    dx_ctx *ctx;
    dxi_paddle_program *program;
    dx_graph *graph;
    size_t depth;
    size_t body_work; /* Operators that were built inside bodies, repeats included. */
} builder;

typedef struct body {
    builder *builder;
    const dxi_paddle_op *owner;
    const dxi_paddle_block *block;
} body;

/* Loop has a trip count before its condition, and its body a counter and a condition before what it carries.
 */
enum { LOOP_EXTRA_INPUTS = 1, LOOP_EXTRA_ARGUMENTS = 2 };

static void *new_list(const builder *b, size_t count)
{
    return dx_ctx_alloc(b->ctx, count + 1, sizeof(void *));
}

/* For a variable that no node makes. */
static void assign(const builder *b, dxi_paddle_tensor *variable, const dx_value *value)
{
    variable->value = value;
    dxi_compare_paddle_record(b->program, variable, value);
}

/* Nodes. */

static void set_attribute(dx_node *node, const dxi_paddle_attribute *attribute)
{
    switch (attribute->kind) {
    case DX_ATTR_INT:
        dx_node_set_int(node, attribute->name, attribute->ints[0]);
        break;
    case DX_ATTR_INTS:
        dx_node_set_ints(node, attribute->name, attribute->ints, attribute->count);
        break;
    case DX_ATTR_FLOAT:
        dx_node_set_float(node, attribute->name, attribute->floats[0]);
        break;
    case DX_ATTR_FLOATS:
        dx_node_set_floats(node, attribute->name, attribute->floats, attribute->count);
        break;
    case DX_ATTR_STRING:
        dx_node_set_string(node, attribute->name, attribute->strings[0]);
        break;
    default:
        dx_node_set_strings(node, attribute->name, attribute->strings, attribute->count);
        break;
    }
}

/* The operands come after `omitted` inputs. */
static dx_node *start_node(const builder *b, const dxi_paddle_op *op, const char *rule, size_t omitted)
{
    const dxi_paddle_tensors operands = op->operands.tensors;
    const dx_value **inputs = (const dx_value **)new_list(b, omitted + operands.count);
    for (size_t i = 0; inputs && i < operands.count; i++)
        inputs[omitted + i] = operands.items[i]->variable->value;
    dx_node *node = dx_node_new(b->graph, rule, inputs, omitted + operands.count);
    dx_node_set_source(node, op);
    dx_node_set_name(node, op->name);
    dx_node_set_origin(node, op->type, op->module);
    return node;
}

/* Every rule has an output, so an operator with no result gets one that is omitted. */
static void finish_node(const builder *b, const dxi_paddle_op *op, dx_node *node)
{
    const dxi_paddle_tensors results = op->results.tensors;
    const char **names = (const char **)new_list(b, results.count);
    if (!names)
        return;
    names[0] = "";
    for (size_t i = 0; i < results.count; i++)
        names[i] = results.items[i]->is_needed ? results.items[i]->name : "";
    dx_node_infer(node, names, results.count ? results.count : 1);
    dxi_check_paddle_results(b->program, b->graph, op, node);
    for (size_t i = 0; i < results.count; i++)
        results.items[i]->variable->value = dx_node_output(node, i);
}

/* Bodies. */

static void build_block(builder *b, const dxi_paddle_block *block);

static bool can_afford(builder *b, const dxi_paddle_block *block)
{
    /* Each loop repeats all that is inside it, at a cost that grows with depth. */
    b->body_work += (block->op_count + block->results.count + 1) * (b->depth ? b->depth * b->depth : 1);
    if (b->body_work > dx_ctx_limit(b->ctx, DX_LIMIT_NODES))
        dx_ctx_fail(b->ctx, DX_ERR_LIMIT, "the work on branches and loops is past the limit `nodes`");
    return dx_ctx_status(b->ctx) == DX_OK;
}

static void build_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                       const dx_value **results)
{
    (void)graph;
    const body *source = payload;
    builder *b = source->builder;
    const dxi_paddle_block *block = source->block;
    const dxi_paddle_tensors overwritten = source->owner->overwritten;
    const dx_value **outside = (const dx_value **)new_list(b, overwritten.count);
    if (!can_afford(b, block))
        return;
    for (size_t i = 0; i < overwritten.count; i++)
        outside[i] = overwritten.items[i]->value;
    for (size_t i = 0; i < block->arguments.count; i++)
        assign(b, block->arguments.items[i], arguments[LOOP_EXTRA_ARGUMENTS + i]);
    b->depth++;
    build_block(b, block);
    b->depth--;
    for (size_t i = 0; i < block->results.count && dx_ctx_status(b->ctx) == DX_OK; i++)
        results[i] = block->results.items[i]->variable->value;
    /* With nothing else to give, it passes the condition on. */
    if (source->owner->results.tensors.count == 0)
        results[block->results.count] = source->owner->operands.tensors.items[0]->variable->value;
    for (size_t i = 0; i < overwritten.count; i++)
        assign(b, overwritten.items[i], outside[i]);
}

static void build_if(builder *b, const dxi_paddle_op *op)
{
    const size_t count = op->results.tensors.count ? op->results.tensors.count : 1;
    body branches[] = {{b, op, &op->blocks[0]}, {b, op, &op->blocks[1]}};
    dx_node *node = start_node(b, op, "If", 0);
    dx_node_set_subgraph(node, "then_branch", NULL, 0, count, build_body, &branches[0]);
    dx_node_set_subgraph(node, "else_branch", NULL, 0, count, build_body, &branches[1]);
    finish_node(b, op, node);
}

static void build_while(builder *b, const dxi_paddle_op *op)
{
    const dxi_paddle_tensors carried = op->blocks->arguments;
    const char **names = (const char **)new_list(b, LOOP_EXTRA_ARGUMENTS + carried.count);
    if (!names)
        return;
    names[0] = "iteration";
    names[1] = "condition";
    for (size_t i = 0; i < carried.count; i++)
        names[LOOP_EXTRA_ARGUMENTS + i] = carried.items[i]->name;
    body loop = {b, op, op->blocks};
    dx_node *node = start_node(b, op, "Loop", LOOP_EXTRA_INPUTS);
    dx_node_set_subgraph(node, "body", names, LOOP_EXTRA_ARGUMENTS + carried.count,
                         1 + (carried.count ? carried.count : 1), build_body, &loop);
    finish_node(b, op, node);
}

static void build_computation(const builder *b, const dxi_paddle_op *op)
{
    dx_node *node = start_node(b, op, op->type, 0);
    for (size_t i = 0; i < op->attribute_count; i++)
        set_attribute(node, &op->attributes[i]);
    finish_node(b, op, node);
}

static void build_parameter(const builder *b, dxi_paddle_tensor *parameter)
{
    assign(b, parameter, dx_graph_add_constant(b->graph, parameter->name, parameter->recorded));
}

static void build_block(builder *b, const dxi_paddle_block *block)
{
    for (size_t i = 0; i < block->op_count && dx_ctx_status(b->ctx) == DX_OK; i++) {
        const dxi_paddle_op *op = &block->ops[i];
        if (op->role == DXI_PADDLE_PARAMETER)
            build_parameter(b, op->results.tensors.items[0]);
        else if (op->role == DXI_PADDLE_IF)
            build_if(b, op);
        else if (op->role == DXI_PADDLE_WHILE)
            build_while(b, op);
        else
            build_computation(b, op);
    }
}

void dxi_build_paddle_program(dxi_paddle_program *program, dx_graph *graph)
{
    builder b = {program->ctx, program, graph};
    const dxi_paddle_block *top = &program->top;
    const bool borrowed_text = dx_graph_borrow_text(graph, true);
    for (size_t i = 0; i < top->arguments.count; i++) {
        dxi_paddle_tensor *input = top->arguments.items[i];
        const dx_type *type = dx_type_with_named_contents(b.ctx, program->input_types[i], input->name);
        assign(&b, input, dx_graph_add_input(graph, input->name, type));
    }
    build_block(&b, top);
    for (size_t i = 0; i < top->results.count && dx_ctx_status(b.ctx) == DX_OK; i++)
        dx_graph_add_output(graph, top->results.items[i]->variable->value);
    dx_graph_borrow_text(graph, borrowed_text);
}
