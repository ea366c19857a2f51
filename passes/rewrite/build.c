/* From a draft to a graph. */
#include "infer/graph/node.h"
#include "passes/rewrite/draft.h"

typedef struct body_builder {
    dxi_draft_body *body;
    int64_t version;
} body_builder;

static void build_contents(const body_builder *b, dx_graph *graph);

static void note_built(dxi_draft_value *value, const dx_value *built)
{
    value->built = built;
    /* What was folded into a constant is no initializer of the file. */
    if (value->original && value->is_constant == value->original->is_constant)
        dx_value_set_source(built, value->original->source);
}

static void build_body(void *payload, dx_graph *graph, const dx_value *const *arguments,
                       const dx_value **results)
{
    const body_builder *b = payload;
    const bool is_loop = dxi_is_builtin(b->body->original->owner, "Loop");
    for (size_t i = 0; i < b->body->inputs.count; i++) {
        dxi_draft_value *input = b->body->inputs.items[i];
        note_built(input, arguments[i]);
        /* The counter and the condition are vectors only where they are declared so. */
        if (is_loop && i < 2 && input->type->dims.count == 1 && arguments[i]->type->dims.count == 0)
            dx_graph_declare(graph, arguments[i], input->type);
    }
    build_contents(b, graph);
    for (size_t i = 0; i < b->body->outputs.count; i++)
        results[i] = b->body->outputs.items[i] ? b->body->outputs.items[i]->built : NULL;
}

static void set_body(dx_node *node, body_builder *b)
{
    const dxi_draft_body *body = b->body;
    const char **names = DXI_NEW(&node->graph->scratch, const char *, body->inputs.count + 1);
    for (size_t i = 0; names && i < body->inputs.count; i++)
        names[i] = body->inputs.items[i]->name;
    dx_node_set_subgraph(node, dx_subgraph_name(body->original), names, body->inputs.count,
                         body->outputs.count, build_body, b);
}

static void describe(dx_node *node, const dxi_draft_node *draft, int64_t version)
{
    dx_node_set_name(node, draft->name);
    dx_node_set_version(node, draft->is_copy ? draft->original->version : version);
    if (draft->is_copy) {
        dx_node_set_source(node, draft->original->source);
        dxi_share_attributes(node, draft->original);
    }
    for (const dxi_draft_attr *attr = draft->attrs;
         attr < draft->attrs + DX_COUNT(draft->attrs) && attr->name; attr++) {
        if (attr->list.items)
            dx_node_set_ints(node, attr->name, attr->list.items, attr->list.count);
        else
            dx_node_set_int(node, attr->name, attr->integer);
    }
}

static void infer(dx_node *node, const dxi_draft_node *draft, int64_t version, const char *const *names)
{
    body_builder *bodies = DXI_NEW(&node->graph->scratch, body_builder, draft->bodies.count + 1);
    for (size_t i = 0; bodies && i < draft->bodies.count; i++) {
        bodies[i] = (body_builder){draft->bodies.items[i], version};
        if (!bodies[i].body->original->body) {
            dx_node_infer_call(node, build_body, &bodies[i], names, draft->output_count);
            return;
        }
        set_body(node, &bodies[i]);
    }
    dx_node_infer(node, names, draft->output_count);
}

static void build_node(dxi_draft_node *draft, int64_t version, dx_graph *graph)
{
    const dx_value **inputs = DXI_NEW(&graph->scratch, const dx_value *, draft->input_count + 1);
    const char **names = DXI_NEW(&graph->scratch, const char *, draft->output_count + 1);
    if (!inputs || !names)
        return;
    for (size_t i = 0; i < draft->input_count; i++)
        inputs[i] = draft->inputs[i] ? draft->inputs[i]->built : NULL;
    for (size_t i = 0; i < draft->output_count; i++)
        names[i] = draft->outputs[i].name;
    dx_node *node = dx_node_new(graph, draft->op, inputs, draft->input_count);
    if (!node)
        return;
    describe(node, draft, version);
    infer(node, draft, version, names);
    for (size_t i = 0; i < draft->output_count && dxi_ok(graph->ctx); i++) {
        const dx_value *output = dx_node_output(node, i);
        note_built(&draft->outputs[i], output);
        if (output->opaque && draft->is_copy)
            dx_graph_declare(graph, output, dx_value_type_to_declare(&draft->original->outputs[i]));
    }
}

static void build_contents(const body_builder *b, dx_graph *graph)
{
    for (size_t i = 0; i < b->body->constants.count; i++) {
        dxi_draft_value *constant = b->body->constants.items[i];
        note_built(constant, dx_graph_add_constant(graph, constant->name, constant->type));
    }
    for (dxi_draft_node *node = b->body->first; node && dxi_ok(graph->ctx); node = node->next) {
        const dxi_mark mark = dxi_arena_mark(&graph->scratch);
        build_node(node, b->version, graph);
        dxi_arena_rewind(&graph->scratch, mark);
    }
}

void dxi_build_draft(dxi_draft_body *top, int64_t version, dx_graph *graph)
{
    for (size_t i = 0; i < top->inputs.count; i++) {
        dxi_draft_value *input = top->inputs.items[i];
        note_built(input, dx_graph_add_input(graph, input->name, input->type));
    }
    build_contents(&(body_builder){top, version}, graph);
    for (size_t i = 0; i < top->outputs.count && dxi_ok(graph->ctx); i++)
        dx_graph_add_output(graph, top->outputs.items[i]->built);
}
