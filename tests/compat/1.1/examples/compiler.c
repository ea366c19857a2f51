/* What a compiler does with dimexpr: it builds a graph, fuses a part, splits a broadcast, and gets
 * the shapes at run time. A failure stays in the context, so it is checked once, at the end. */
#include <dimexpr/fusion.h>
#include <dimexpr/rule.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A custom operator: [..., 2*k] -> [..., k], one half gating the other. */
static void infer_gate(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_shape(site, 0);
    size_t last = dx_resolve_axis(site, -1, shape.rank);
    const dx_expr *two = dx_integer(ctx, 2);
    dx_require(site, dx_divides(ctx, two, shape.dims[last]), "cannot halve the last axis");
    shape.dims[last] = dx_floordiv(ctx, shape.dims[last], two);
    dx_set_output(site, 0, &shape);
}

static const dx_value *input(dx_graph *graph, const char *name, const char *type)
{
    return dx_graph_add_input(graph, name, dx_type_parse(dx_graph_ctx(graph), type));
}

static const dx_value *finish(dx_node *node, const char *name)
{
    dx_node_set_name(node, name);
    dx_node_infer(node, &name, 1);
    return dx_node_output(node, 0);
}

static const dx_value *apply(dx_graph *graph, const char *name, const char *op, const dx_value *a,
                             const dx_value *b)
{
    const dx_value *inputs[] = {a, b};
    return finish(dx_node_new(graph, op, inputs, b ? 2 : 1), name);
}

static const dx_value *reduce_last_axis(dx_graph *graph, const char *name, const char *op, const dx_value *x)
{
    dx_node *node = dx_node_new(graph, op, &x, 1);
    dx_node_set_int(node, "axes", -1);
    dx_node_set_int(node, "keepdim", 1);
    return finish(node, name);
}

/* y = gate(layer_norm(concat(cache, tokens)) * scale) */
static const dx_value *build_graph(dx_graph *graph)
{
    const dx_value *parts[2];
    parts[0] = input(graph, "cache", "float32[batch, past, width]");
    parts[1] = input(graph, "tokens", "float32[batch, seq, width]");
    const dx_value *scale = input(graph, "scale", "float32[rows, 1, width]");
    dx_node *concat = dx_node_new(graph, "Concat", parts, 2);
    dx_node_set_int(concat, "axis", 1);
    const dx_value *x = finish(concat, "x");
    const dx_value *centred = apply(graph, "centred", "Sub", x, reduce_last_axis(graph, "mean", "mean", x));
    const dx_value *spread = reduce_last_axis(graph, "variance", "variance", x);
    const dx_value *normed =
        apply(graph, "normed", "Div", centred, apply(graph, "deviation", "Sqrt", spread, NULL));
    return apply(graph, "y", "gate", apply(graph, "scaled", "Mul", normed, scale), NULL);
}

static const char *text_of(dx_ctx *ctx, const dx_type *type)
{
    const char *text = dx_type_print(ctx, type);
    return text ? text : "?";
}

/* Fuses all but the first node. */
static dx_group *fuse(dx_graph *graph)
{
    dx_ctx *ctx = dx_graph_ctx(graph);
    const dx_node *nodes[7];
    for (size_t i = 0; i < DX_COUNT(nodes); i++)
        nodes[i] = dx_graph_node(graph, i + 1);
    dx_group *group = dx_group_new(graph, nodes, DX_COUNT(nodes));
    for (size_t i = 0; i < dx_group_binding_count(group); i++) {
        const dx_binding *binding = dx_group_binding(group, i);
        printf("the kernel reads %s = %s from axis %zu of %s\n", dx_print(ctx, binding->symbol),
               dx_print(ctx, binding->original), binding->index,
               dx_value_name(dx_group_outer_input(group, binding->input)));
    }
    return group;
}

typedef struct launcher {
    dx_program *program;
    size_t case_slot, size_slots[3];
} launcher;

static launcher compile_launcher(dx_graph *kernel, const dx_cases *cases, const dx_value *result)
{
    launcher made = {0};
    dx_program_builder *builder = dx_graph_program(kernel);
    dx_exprs dims = dx_type_dims(dx_value_type(result));
    made.case_slot = dx_program_add_result(builder, dx_case_selector(cases));
    for (size_t axis = 0; axis < dims.count; axis++)
        made.size_slots[axis] = dx_program_add_result(builder, dims.items[axis]);
    made.program = dx_program_compile(builder);
    return made;
}

static void launch(const launcher *made, const int64_t *x_shape, const int64_t *scale_shape)
{
    const int64_t *shapes[] = {x_shape, scale_shape};
    int64_t *slots = calloc(dx_program_slot_count(made->program), sizeof *slots);
    if (dx_program_run(made->program, shapes, slots, NULL) == DX_OK) {
        printf("run: case %" PRId64 ", y is [%" PRId64 ", %" PRId64 ", %" PRId64 "]\n",
               slots[made->case_slot], slots[made->size_slots[0]], slots[made->size_slots[1]],
               slots[made->size_slots[2]]);
    } else {
        char why[256];
        dx_program_explain(made->program, shapes, slots, why, sizeof why);
        printf("refused: %s\n", why);
    }
    free(slots);
}

int main(void)
{
    dx_ctx *ctx = dx_ctx_new();
    dx_register_rule(ctx, "gate", "T:float -> T", infer_gate, NULL);
    dx_graph *graph = dx_graph_new(ctx);
    const dx_value *y = build_graph(graph);
    printf("y: %s\n", text_of(ctx, dx_value_type(y)));

    dx_group *group = fuse(graph);
    const dx_value *fused_y = dx_group_value(group, y);
    dx_cases *cases = dx_split_broadcasts(dx_group_graph(group), 8);
    for (size_t i = 0; i < dx_case_count(cases); i++)
        printf("case %zu: %s when %s\n", i, text_of(ctx, dx_case_type(cases, i, fused_y)),
               dx_print(ctx, dx_case_condition(cases, i)));

    launcher made = compile_launcher(dx_group_graph(group), cases, fused_y);
    if (!made.program)
        fprintf(stderr, "error: %s\n", dx_ctx_message(ctx));
    dx_ctx_free(ctx); /* The program needs it no longer. */
    if (!made.program)
        return EXIT_FAILURE;
    launch(&made, (int64_t[]){8, 100, 512}, (int64_t[]){8, 1, 512});
    launch(&made, (int64_t[]){8, 101, 512}, (int64_t[]){1, 1, 512});
    launch(&made, (int64_t[]){8, 101, 511}, (int64_t[]){1, 1, 511});
    dx_program_free(made.program);
    return EXIT_SUCCESS;
}
