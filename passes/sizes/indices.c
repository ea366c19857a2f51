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
    if (value && !dxi_map_get(&t->seen, value) && dxi_map_put(&t->seen, value, value))
        (void)DXI_PUSH(&t->arena, t->pending, value);
}

/* Returns the size of the axis along which that input of the node indexes, or NULL. */
static const dx_expr *rows_indexed(const dx_node *node, size_t input)
{
    const bool is_embedding = dxi_is_builtin(node, "com.microsoft.EmbedLayerNormalization") && input < 2;
    const bool is_gather =
        dxi_lists_operator(" Gather GatherElements com.microsoft.GatherBlockQuantized ", node->op) &&
        input == 1;
    const dx_exprs dims = dx_type_dims(dx_value_type(dx_node_input(node, !is_embedding ? 0 : input ? 4 : 2)));
    const int64_t given = dxi_int_attr(node, dxi_find_attr(node, "gather_axis") ? "gather_axis" : "axis", 0);
    const size_t axis = given < 0 ? dims.count + (size_t)given : (size_t)given;
    return (is_embedding || is_gather) && axis < dims.count ? dims.items[axis] : NULL;
}

static bool passes_elements_on(const dx_node *node, size_t input)
{
    return dxi_is_builtin(node, "Concat") ||
           (input == 0 &&
            dxi_lists_operator(
                " Cast Expand Flatten Gather Identity Reshape Slice Split Squeeze Tile Transpose Unsqueeze ",
                node->op));
}

static void visit(tracer *t, const dx_use *use)
{
    if (use->is_output) {
        if (use->subgraph->owner && !use->subgraph->iteration)
            follow(t, dx_node_output(use->subgraph->owner, use->index));
        return;
    }
    const dx_node *node = use->node;
    int64_t rows = 0;
    if (!node->has_builtin_rule)
        return;
    if (dx_expr_int64(rows_indexed(node, use->index), &rows) && rows > 0 && rows < t->rows)
        t->rows = rows;
    for (size_t i = 0; i < node->output_count && passes_elements_on(node, use->index); i++)
        follow(t, &node->outputs[i]);
}

dx_range dx_value_index_range(const dx_value *value)
{
    dx_ctx *ctx = value ? value->parent->graph->ctx : NULL;
    tracer t = {{.ctx = ctx}, {.arena = &t.arena}, .rows = INT64_MAX};
    if (dxi_ok(ctx))
        follow(&t, value);
    while (t.pending.count > 0)
        for (const dx_use *use = t.pending.items[--t.pending.count]->first_use; use; use = use->next)
            visit(&t, use);
    dxi_arena_free(&t.arena);
    return dxi_ok(ctx) && t.rows < INT64_MAX ? (dx_range){0, t.rows - 1} : (dx_range){INT64_MIN, INT64_MAX};
}
