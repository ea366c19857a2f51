#include "passes/advice/cramped.h"

#include "dimexpr/symbols.h"
#include "infer/graph/room.h"
#include "infer/graph/search.h"

enum { MOST_SIZES = 4, LARGEST_CONDITION = 48 /* Nodes. */ };

/* Returns the symbols of a short condition on a few sizes of the inputs. Any other has none, nor has a lower
 * bound, which is the commonest requirement. */
static dx_exprs sizes_in(dx_ctx *ctx, const dx_expr *condition)
{
    const bool is_lower_bound = condition->kind == DX_GE && condition->operands[0]->kind == DX_SYMBOL &&
                                condition->operands[1]->kind == DX_INTEGER;
    if (is_lower_bound || condition->size > LARGEST_CONDITION || dx_expr_has_fresh_symbol(condition) ||
        dxi_has_input_value(ctx, condition))
        return (dx_exprs){0};
    const dx_exprs sizes = dx_expr_symbols(ctx, condition);
    return sizes.count <= MOST_SIZES ? sizes : (dx_exprs){0};
}

static bool implies(dx_facts *no_facts, const dx_expr *condition, const dx_expr *consequence)
{
    dx_ctx *ctx = dx_facts_ctx(no_facts);
    return dx_facts_decide(no_facts, dx_and(ctx, condition, dx_not(ctx, consequence))) == DX_NO;
}

/* Stores a value for each size at which the condition holds, above 1 if it can be. A sole size may be 0. */
static bool find_example(dx_facts *no_facts, const dx_expr *condition, dx_exprs sizes, int64_t *values)
{
    dx_ctx *ctx = dx_facts_ctx(no_facts);
    dx_point point = {0};
    dx_answer answer = DX_NO;
    for (int64_t least = 2; least >= (sizes.count > 1) && answer == DX_NO; least--)
        answer = dxi_find_point(no_facts, dxi_with_all_from(ctx, condition, sizes, least), &point);
    size_t found = 0;
    for (size_t i = 0; i < sizes.count && answer == DX_YES; i++)
        for (size_t k = 0; k < point.symbols.count; k++)
            found +=
                point.symbols.items[k] == sizes.items[i] && dx_expr_int64(point.values.items[k], &values[i]);
    return found == sizes.count;
}

dxi_only_value dxi_find_only_value(dx_facts *no_facts, const dx_expr *condition)
{
    dx_ctx *ctx = dx_facts_ctx(no_facts);
    const dx_exprs sizes = sizes_in(ctx, condition);
    int64_t values[MOST_SIZES] = {0};
    if (sizes.count == 0 || !find_example(no_facts, condition, sizes, values))
        return (dxi_only_value){0};
    const dx_expr *not_empty = dxi_with_all_from(ctx, condition, sizes, 1);
    for (size_t i = 0; i < sizes.count; i++) {
        const dx_expr *size = sizes.items[i], *is_value = dx_eq(ctx, size, dx_integer(ctx, values[i]));
        if (implies(no_facts, not_empty, is_value))
            return (dxi_only_value){size, values[i]};
        /* 1 and 2 are as likely a short range as a broadcast. */
        if (values[i] > 2 &&
            implies(no_facts, not_empty, dx_or(ctx, is_value, dx_eq(ctx, size, dx_integer(ctx, 1)))))
            return (dxi_only_value){size, values[i], .may_be_one = true};
    }
    return (dxi_only_value){0};
}

void dxi_collect_frozen_sizes(const dx_graph *graph, dxi_map *sizes)
{
    dx_facts *no_facts = dx_facts_new(graph->ctx);
    for (size_t i = 0; i < graph->requirements.count && dxi_ok(graph->ctx); i++) {
        const dx_expr *size = dxi_find_only_value(no_facts, graph->requirements.items[i].condition).size;
        if (size)
            dxi_map_put(sizes, size, size);
    }
    dx_facts_free(no_facts);
}

bool dxi_has_fixed_target(const dx_node *node)
{
    if (!dxi_is_builtin(node, "Reshape"))
        return false;
    const dx_exprs target = dx_type_contents(dx_value_type(dx_node_input(node, 1)));
    for (size_t i = 0; i < target.count; i++)
        if (target.items[i]->kind == DX_INTEGER && target.items[i]->integer.small > 0)
            return true;
    return false;
}

static bool joins_data(const dx_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < dx_node_input_count(node); i++)
        count += node->inputs[i] && node->inputs[i]->is_data;
    return count >= 2;
}

bool dxi_hints_at_shared_name(dx_facts *no_facts, const dx_requirement *requirement)
{
    dx_ctx *ctx = dx_facts_ctx(no_facts);
    const dx_expr *condition = requirement->condition;
    const dx_exprs sizes = sizes_in(ctx, condition);
    /* A table of positions bounds a size too, but is no data. */
    if (sizes.count == 1 && joins_data(requirement->node))
        return implies(no_facts, condition, dx_lt(ctx, sizes.items[0], dx_integer(ctx, DXI_ROOMY_SIZE)));
    return condition->size <= LARGEST_CONDITION && dxi_leaves_no_room(no_facts, condition);
}
