#include "passes/report/runtime_sizes.h"

#include "infer/graph/budget.h"
#include "infer/graph/premises.h"
#include "infer/graph/simplify_type.h"

#include <stdlib.h>

typedef struct finder {
    dx_graph *graph;
    dxi_map listed;
    dxi_runtime_size_list sizes;
    const dx_node *node; /* These two are where the formulas that are being visited come from. */
    const dx_value *value;
} finder;

static void list_symbol(finder *f, const dx_expr *symbol)
{
    dx_ctx *ctx = f->graph->ctx;
    const dxi_origin *origin = dxi_origin_of(f->graph, symbol);
    dx_runtime_size size = {symbol, origin && origin->maker ? origin->maker : f->node, f->value};
    if (origin) {
        size.min = dxi_simplify_formula(f->graph, origin->min);
        size.max = dxi_simplify_formula(f->graph, origin->max);
    }
    if (!size.min && !dx_expr_is_signed_symbol(symbol))
        size.min = dx_integer(ctx, 0);
    if (dxi_map_put(&f->listed, symbol, symbol))
        (void)DXI_PUSH(&ctx->arena, f->sizes, size);
}

static const dx_expr *list_symbols(void *state, const dx_expr *formula, bool is_size)
{
    (void)is_size;
    finder *f = state;
    const dx_exprs symbols =
        dx_expr_has_fresh_symbol(formula) ? dx_expr_symbols(f->graph->ctx, formula) : (dx_exprs){0};
    for (size_t i = 0; i < symbols.count; i++)
        if (dx_expr_has_fresh_symbol(symbols.items[i]) && !dxi_map_get(&f->listed, symbols.items[i]))
            list_symbol(f, symbols.items[i]);
    return formula;
}

static int by_id(const void *left, const void *right)
{
    const uint32_t a = (*(dx_value *const *)left)->id, b = (*(dx_value *const *)right)->id;
    return (a > b) - (a < b);
}

/* Returns, in the order in which they were added, values that include the first of each type that holds a
 * fresh symbol. */
static dxi_value_list first_holders(const dx_graph *graph, dxi_arena *arena)
{
    dxi_value_list holders = {0};
    dxi_map earliest = {.arena = arena};
    for (size_t i = 0; i < graph->subgraphs.count; i++) {
        const dxi_value_list *values = &graph->subgraphs.items[i]->values;
        for (size_t k = 0; k < values->count; k++) {
            dx_value *value = values->items[k];
            if (!value->type->generated)
                continue;
            const dx_value *rival = dxi_map_get(&earliest, value->type);
            if ((!rival || value->id < rival->id) && dxi_map_put(&earliest, value->type, value))
                (void)DXI_PUSH(arena, holders, value);
        }
    }
    if (holders.count)
        qsort((void *)holders.items, holders.count, sizeof(dx_value *), by_id);
    return holders;
}

static void list_those_of_values(finder *f, dxi_arena *scratch)
{
    const dxi_value_list holders = first_holders(f->graph, scratch);
    for (size_t i = 0; i < holders.count; i++) {
        f->value = holders.items[i];
        f->node = f->value->producer || f->value->is_constant ? f->value->producer : f->value->parent->owner;
        dxi_map_type_formulas(f->graph->ctx, f->value->type, list_symbols, f);
    }
}

/* Those that only a condition, a trip count, a caveat or the bound of another holds. */
static void list_the_rest(finder *f)
{
    f->value = NULL;
    for (size_t i = 1; i < f->graph->subgraphs.count; i++) {
        const dx_subgraph *subgraph = f->graph->subgraphs.items[i];
        f->node = subgraph->owner;
        list_symbols(f, subgraph->condition, false);
        list_symbols(f, subgraph->trips, true);
    }
    for (size_t i = 0; i < f->graph->caveats.count; i++) {
        f->node = f->graph->caveats.items[i].node;
        list_symbols(f, f->graph->caveats.items[i].condition, false);
    }
    for (size_t i = 0; i < f->sizes.count; i++) {
        const dx_runtime_size size = f->sizes.items[i];
        f->node = size.node;
        list_symbols(f, size.min, true);
        list_symbols(f, size.max, true);
    }
}

dxi_runtime_size_list dxi_find_runtime_sizes(dx_graph *graph)
{
    dxi_arena scratch = {.ctx = graph->ctx};
    finder f = {graph, {.arena = &scratch}};
    /* Simplifying the bounds is work on formulas like any other. */
    dxi_start_spending(graph);
    list_those_of_values(&f, &scratch);
    list_the_rest(&f);
    dxi_stop_spending(graph, 0);
    dxi_arena_free(&scratch);
    return f.sizes;
}

dxi_map dxi_symbols_of(dxi_runtime_size_list sizes, dxi_arena *arena)
{
    dxi_map symbols = {.arena = arena};
    for (size_t i = 0; i < sizes.count; i++)
        dxi_map_put(&symbols, sizes.items[i].symbol, sizes.items[i].symbol);
    return symbols;
}
