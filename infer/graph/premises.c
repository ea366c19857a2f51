#include "infer/graph/premises.h"

#include "dimexpr/symbols.h"

#include <stdlib.h>

dx_status dxi_assume_premise(dx_graph *graph, dxi_premise premise)
{
    if (!dxi_ok(graph->ctx) || !DXI_PUSH(&graph->lists, graph->premises, premise))
        return dx_ctx_status(graph->ctx);
    graph->is_conditional |= premise.kind != DXI_GIVEN;
    if (graph->is_replay && premise.kind == DXI_REQUIRED)
        return DX_OK;
    const dx_status status = dx_facts_assume(graph->facts, premise.condition);
    if (status == DX_OK)
        graph->epoch = dxi_new_epoch(graph->ctx);
    else
        graph->premises.count--;
    return status;
}

const dx_expr *dxi_fresh_within(dx_graph *graph, const dx_node *maker, const dx_expr *min, const dx_expr *max,
                                bool is_size)
{
    dx_ctx *ctx = graph->ctx;
    if (min && min == max)
        return min;
    const bool is_natural = min && min->kind == DX_INTEGER && min->integer.small >= 0;
    const dx_expr *symbol = dx_fresh_symbol(ctx, is_size ? "u" : "v", !is_size && !is_natural);
    if (symbol && (min || max || maker))
        DXI_PUSH(&graph->lists, graph->origins, (dxi_origin){symbol, min, max, maker});
    if (min && !dxi_is_integer(min, 0))
        dxi_assume_premise(graph, (dxi_premise){DXI_GIVEN, dx_ge(ctx, symbol, min)});
    if (max)
        dxi_assume_premise(graph, (dxi_premise){DXI_GIVEN, dx_le(ctx, symbol, max)});
    return dxi_ok(ctx) ? symbol : NULL;
}

const dx_expr *dxi_new_iteration(dx_graph *graph, const dx_node *loop)
{
    const dx_expr *symbol = dxi_new_variable(graph->ctx, "i");
    return symbol && DXI_PUSH(&graph->lists, graph->origins, (dxi_origin){symbol, .maker = loop}) ? symbol
                                                                                                  : NULL;
}

static int by_symbol(const void *symbol, const void *origin)
{
    const uint32_t a = ((const dx_expr *)symbol)->id, b = ((const dxi_origin *)origin)->symbol->id;
    return (a > b) - (a < b);
}

static int by_origin(const void *left, const void *right)
{
    return by_symbol(((const dxi_origin *)left)->symbol, right);
}

void dxi_sort_origins(dx_graph *graph)
{
    if (graph->origins.count)
        qsort(graph->origins.items, graph->origins.count, sizeof(dxi_origin), by_origin);
}

const dxi_origin *dxi_origin_of(const dx_graph *graph, const dx_expr *symbol)
{
    /* Each was added as its symbol was made. */
    return graph->origins.count
               ? bsearch(symbol, graph->origins.items, graph->origins.count, sizeof(dxi_origin), by_symbol)
               : NULL;
}

static bool lacks_a_size(const dx_type *type)
{
    for (size_t axis = 0; axis < type->dims.count; axis++)
        if (!type->dims.items[axis])
            return true;
    return type->kind == DX_TYPE_LIST && !type->length;
}

const dx_type *dxi_fill_sizes(dx_graph *graph, const dx_type *type)
{
    if (!type || !lacks_a_size(type))
        return type;
    dx_type draft = *type;
    if (type->kind == DX_TYPE_LIST && !type->length)
        draft.length = dxi_fresh_within(graph, NULL, NULL, NULL, true);
    const dx_expr *dims[DX_MAX_RANK];
    for (size_t axis = 0; axis < type->dims.count; axis++) {
        const dx_expr *dim = type->dims.items[axis];
        dims[axis] = dim ? dim : dxi_fresh_within(graph, NULL, NULL, NULL, true);
        draft.dims.items = dims;
    }
    return dxi_intern_type(graph->ctx, &draft);
}

bool dxi_over_inputs(dx_graph *graph, const dx_expr *formula)
{
    return dxi_symbols_are_in(graph->ctx, formula, &graph->input_symbols);
}

bool dxi_concerns_users(dx_graph *graph, const dx_expr *condition)
{
    const dx_exprs symbols = dx_expr_symbols(graph->ctx, condition);
    for (size_t i = 0; i < symbols.count; i++)
        if (symbols.items[i]->flags & DXI_GENERATED && !dxi_map_get(&graph->input_symbols, symbols.items[i]))
            return false;
    return true;
}

bool dxi_is_on_data(dx_graph *graph, const dxi_premise *premise)
{
    return premise->kind == DXI_REQUIRED && !dxi_concerns_users(graph, premise->condition);
}

bool dxi_holds_for_any_data(dx_graph *graph, const dxi_premise *premise)
{
    /* A bound such as `u1 <= broadcast(n, u0)` is defined only where an earlier requirement on the data
     * holds, so it would seem to imply that one. */
    const unsigned both = DXI_PARTIAL | DXI_GENERATED;
    const bool may_rest_on_data = premise->kind == DXI_GIVEN && (premise->condition->flags & both) == both;
    return !may_rest_on_data && !dxi_is_on_data(graph, premise);
}
