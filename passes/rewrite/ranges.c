/* onnxruntime makes a Slice of a Range whose only reader is a Gather, which is wrong if a bound is negative.
 * So such a Range keeps every reader, and every node between it and the Gather. */
#include "infer/graph/simplify_type.h"
#include "passes/rewrite/roles.h"

enum { MOST_LINKS = 8 };

/* Returns the input of the value's node if the two may be the same vector, or else NULL. */
static const dx_value *previous_link(const dx_value *value)
{
    const dx_value *input = dx_node_input(value->producer, 0);
    if (!input || !dxi_is_pure(value->producer))
        return NULL;
    const dx_exprs before = input->type->dims, after = value->type->dims;
    return before.count == 1 && after.count == 1 && before.items[0] == after.items[0] ? input : NULL;
}

static bool would_be_sliced_wrongly(dx_graph *graph, const dx_node *range)
{
    enum { START, LIMIT, DELTA };
    bool is_folded = true, may_be_negative = false;
    for (size_t i = START; i <= DELTA; i++) {
        const dx_exprs contents = dx_type_contents(dx_value_type(dx_node_input(range, i)));
        if (contents.count != 1 || !contents.items)
            return true;
        const dx_expr *bound = dxi_simplify_formula(graph, contents.items[0]);
        const dx_expr *is_safe = dx_ge(graph->ctx, bound, dx_integer(graph->ctx, 0));
        is_folded &= dx_expr_kind(bound) == DX_INTEGER;
        may_be_negative |= i != DELTA && dx_expr_kind(dxi_simplify_condition(graph, is_safe)) != DX_TRUE;
    }
    return may_be_negative && !is_folded;
}

static void keep_readers(dxi_roles *roles, const dx_value *value)
{
    /* It may have thousands of readers, each of which leads here. */
    if (dxi_map_get(&roles->staying, value) || !dxi_map_put(&roles->staying, value, value))
        return;
    for (const dx_use *use = value->first_use; use; use = use->next)
        if (!use->is_output && dxi_map_put(&roles->staying, use->node, use->node))
            dxi_map_put(&roles->pinned, use->node, use->node);
}

static void guard_indices(dxi_roles *roles, const dx_value *indices)
{
    const dx_value *chain[MOST_LINKS];
    for (size_t count = 0; indices && indices->producer && count < MOST_LINKS;
         indices = previous_link(indices)) {
        chain[count++] = indices;
        if (dxi_is_builtin(indices->producer, "Range")) {
            if (would_be_sliced_wrongly((dx_graph *)roles->graph, indices->producer))
                while (count > 0)
                    keep_readers(roles, chain[--count]);
            return;
        }
    }
}

void dxi_guard_ranges(dxi_roles *roles)
{
    for (size_t i = 0; i < roles->graph->subgraphs.count; i++) {
        const dx_subgraph *subgraph = roles->graph->subgraphs.items[i];
        for (size_t k = 0; k < subgraph->nodes.count && subgraph->is_inferred; k++)
            if (dxi_is_builtin(subgraph->nodes.items[k], "Gather"))
                guard_indices(roles, dx_node_input(subgraph->nodes.items[k], 1));
    }
}
