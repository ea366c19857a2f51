/* Which rows of a table a value's elements may pick. */
#include "infer/graph/operands.h"

#include <dimexpr/sizes.h>

typedef struct tracer {
    dxi_arena arena;
    dxi_map seen;
    DXI_LIST(const dx_value *) pending; /* Values that hold some of the elements, unchanged. */
    int64_t rows;
} tracer;

static void follow(tracer *t, const dx_value *value)
{
    if (value && dxi_map_add(&t->seen, value))
        (void)DXI_PUSH(&t->arena, t->pending, value);
}

static dx_exprs input_dims(const dx_node *node, size_t input)
{
    return dx_type_dims(dx_value_type(dx_node_input(node, input)));
}

/* Returns `count` of the sizes, or none if there are too few. A negative `first` counts from the end. */
static dx_exprs some_of(dx_exprs dims, int64_t first, int64_t count)
{
    const size_t start = first < 0 ? dims.count + (size_t)first : (size_t)first;
    const bool has_them = start < dims.count && (size_t)count <= dims.count - start;
    return has_them ? (dx_exprs){dims.items + start, (size_t)count} : (dx_exprs){0};
}

/* Returns the sizes of the axes along which that input of the node indexes. */
static dx_exprs axes_indexed(const dx_node *node, size_t input)
{
    enum { WORDS = 2, SEGMENTS = 4 };
    if (dxi_is_builtin(node, "com.microsoft.EmbedLayerNormalization") && input < 2)
        return some_of(input_dims(node, input ? SEGMENTS : WORDS), 0, 1);
    if (input != 1)
        return (dx_exprs){0};
    const dx_exprs table = input_dims(node, 0), tuple = some_of(input_dims(node, 1), -1, 1);
    int64_t count = 0;
    if (dxi_lists_operator(" Gather GatherElements Scatter ScatterElements ", node->op))
        return some_of(table, dxi_int_attr(node, "axis", 0), 1);
    if (dxi_lists_operator(" NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss ", node->op))
        return some_of(table, 1, 1);
    if (dxi_is_builtin(node, "com.microsoft.GatherBlockQuantized"))
        return some_of(table, dxi_int_attr(node, "gather_axis", 0), 1);
    if (dxi_lists_operator(" GatherND ScatterND ", node->op) && tuple.count > 0 &&
        dx_expr_int64(tuple.items[0], &count))
        return some_of(table, dxi_int_attr(node, "batch_dims", 0), count);
    return (dx_exprs){0};
}

static bool passes_elements_on(const dx_node *node, size_t input)
{
    return dxi_is_builtin(node, "Concat") ||
           (input == 0 &&
            dxi_lists_operator(
                " Cast Expand Flatten Gather Identity Reshape Slice Split Squeeze Tile Transpose Unsqueeze ",
                node->op));
}

static void visit_reader(tracer *t, const dx_node *node, size_t input)
{
    int64_t rows = 0;
    if (!node->has_builtin_rule)
        return;
    const dx_exprs axes = axes_indexed(node, input);
    for (size_t i = 0; i < axes.count; i++)
        if (dx_expr_int64(axes.items[i], &rows) && rows > 0 && rows < t->rows)
            t->rows = rows;
    for (size_t i = 0; i < node->output_count && passes_elements_on(node, input); i++)
        follow(t, &node->outputs[i]);
}

/* What steps read is not among the uses. */
static void visit_steps(tracer *t, const dx_node *node, const dx_value *value)
{
    for (const dxi_step *step = node->last_step; step; step = step->previous)
        for (size_t i = 0; i < step->node->input_count; i++)
            if (step->node->inputs[i] == value)
                visit_reader(t, step->node, i);
}

static void visit(tracer *t, const dx_value *value)
{
    const dx_node *whole = value->producer ? value->producer->whole : NULL;
    if (whole) {
        visit_steps(t, whole, value);
        /* What the last step gives is the node's result. */
        for (size_t i = 0; i < whole->output_count && whole->last_step->node == value->producer; i++)
            follow(t, &whole->outputs[i]);
    }
    for (const dx_use *use = value->first_use; use; use = use->next) {
        if (!use->is_output) {
            visit_reader(t, use->node, use->index);
            visit_steps(t, use->node, value);
        } else if (use->subgraph->owner && !use->subgraph->iteration) {
            follow(t, dx_node_output(use->subgraph->owner, use->index));
        }
    }
}

dx_range dx_value_index_range(const dx_value *value)
{
    dx_ctx *ctx = value ? value->parent->graph->ctx : NULL;
    tracer t = {{.ctx = ctx}, {.arena = &t.arena}, .rows = INT64_MAX};
    if (dxi_ok(ctx))
        follow(&t, value);
    while (t.pending.count > 0)
        visit(&t, t.pending.items[--t.pending.count]);
    dxi_arena_free(&t.arena);
    return dxi_ok(ctx) && t.rows < INT64_MAX ? (dx_range){0, t.rows - 1} : (dx_range){INT64_MIN, INT64_MAX};
}
