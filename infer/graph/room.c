#include "infer/graph/room.h"

#include "dimexpr/symbols.h"

const dx_expr *dxi_with_all_from(dx_ctx *ctx, const dx_expr *condition, dx_exprs sizes, int64_t least)
{
    for (size_t i = 0; i < sizes.count; i++)
        condition = dx_and(ctx, condition, dx_ge(ctx, sizes.items[i], dx_integer(ctx, least)));
    return condition;
}

/* An alternative on a value, as in `use_cache != 1 or seq == 1`, only says where the rest applies. */
bool dxi_leaves_no_room(dx_facts *no_facts, const dx_expr *requirement)
{
    dx_ctx *ctx = dx_facts_ctx(no_facts);
    const dx_exprs alternatives =
        dx_expr_kind(requirement) == DX_OR ? dx_expr_operands(requirement) : (dx_exprs){&requirement, 1};
    const dx_expr *on_sizes = dx_boolean(ctx, false);
    for (size_t i = 0; i < alternatives.count; i++)
        if (!dxi_has_input_value(ctx, alternatives.items[i]))
            on_sizes = dx_or(ctx, on_sizes, alternatives.items[i]);
    const dx_exprs sizes = dx_expr_symbols(ctx, on_sizes);
    return sizes.count > 0 && dx_facts_decide(no_facts, dxi_with_all_from(ctx, on_sizes, sizes, 2)) == DX_NO;
}

bool dxi_graph_has_doubtful_names(const dx_graph *graph)
{
    dx_facts *no_facts = dx_facts_new(dx_graph_ctx(graph));
    bool is_doubtful = false;
    for (size_t i = 0; i < dx_graph_requirement_count(graph) && !is_doubtful; i++)
        is_doubtful = dxi_leaves_no_room(no_facts, dx_graph_requirement(graph, i)->condition);
    for (size_t i = 1; i < dx_graph_subgraph_count(graph); i++) {
        const dx_subgraph *body = dx_graph_subgraph(graph, i);
        for (size_t k = 0; k < dx_subgraph_requirement_count(body) && !is_doubtful; k++)
            is_doubtful = dxi_leaves_no_room(no_facts, dx_subgraph_requirement(body, k)->condition);
    }
    dx_facts_free(no_facts);
    return is_doubtful;
}
