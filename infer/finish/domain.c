/* Points at which a graph's assumptions and requirements hold. */
#include "infer/finish/finish.h"

enum {
    LEAST_WISH = 19,
    WISH_SPREAD = 211,
    MOST_SYMBOLS = 256 /* Past it, a point costs more to find than it is worth. */
};

void dxi_narrow_domain(dxi_valid_sizes *domain, const dx_expr *condition)
{
    dx_graph *graph = domain->graph;
    if (!dxi_is_overspent(graph))
        dx_facts_assume(domain->facts, condition);
    const dx_exprs symbols = dx_expr_symbols(graph->ctx, condition);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_map_get(&domain->is_listed, symbols.items[i]) &&
            dxi_map_put(&domain->is_listed, symbols.items[i], domain))
            DXI_PUSH(&graph->scratch, domain->symbols, symbols.items[i]);
}

static int64_t wish_for(const dx_expr *symbol, uint64_t seed)
{
    return LEAST_WISH + (int64_t)(dxi_hash_mix(symbol->hash, seed) % WISH_SPREAD);
}

dxi_sample dxi_sample_at(dxi_valid_sizes *domain, dx_point point, uint64_t seed)
{
    dxi_sample sample = {{.arena = &domain->graph->scratch}, seed};
    for (size_t i = 0; i < point.symbols.count; i++)
        dxi_map_put(&sample.values, point.symbols.items[i], point.values.items[i]);
    return sample;
}

/* Returns the claim that some symbol is below its wish, whose counterexample is the point wanted. */
static const dx_expr *some_wish_is_unmet(dxi_valid_sizes *domain, uint64_t seed, int64_t modesty)
{
    dx_ctx *ctx = domain->graph->ctx;
    const dx_expr *claim = dx_boolean(ctx, false);
    for (size_t i = 0; i < domain->symbols.count; i++) {
        const dx_expr *symbol = domain->symbols.items[i];
        const dx_range range = dx_facts_bounds(domain->facts, symbol);
        int64_t wish = wish_for(symbol, seed) / modesty;
        if (range.min > 0 && range.min < INT32_MAX)
            wish *= range.min / LEAST_WISH + 1;
        claim = dx_or(ctx, claim, dx_lt(ctx, symbol, dx_integer(ctx, wish < range.max ? wish : range.max)));
    }
    return claim;
}

bool dxi_find_sample(dxi_valid_sizes *domain, uint64_t seed, dxi_sample *sample)
{
    static const int64_t modesties[] = {1, 8, INT64_MAX};
    dx_point point = {0};
    bool found = !domain->symbols.count;
    const bool is_worth_it = domain->symbols.count <= MOST_SYMBOLS && !dxi_is_overspent(domain->graph);
    for (size_t i = 0; i < DX_COUNT(modesties) && !found && is_worth_it; i++)
        found = dx_facts_prove(domain->facts, some_wish_is_unmet(domain, seed, modesties[i]), &point) ==
                DX_REFUTED;
    if (found)
        *sample = dxi_sample_at(domain, point, seed);
    return found && dxi_ok(domain->graph->ctx);
}

const dx_expr *dxi_at_sample(dxi_valid_sizes *domain, const dxi_sample *sample, const dx_expr *formula,
                             const dx_expr *except)
{
    dx_graph *graph = domain->graph;
    dx_ctx *ctx = graph->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const dx_expr **values = DXI_NEW(&graph->scratch, const dx_expr *, symbols.count + 1);
    for (size_t i = 0; values && i < symbols.count; i++) {
        const dx_expr *symbol = symbols.items[i];
        const int64_t wish = wish_for(symbol, sample->seed);
        values[i] = symbol == except ? symbol : dxi_map_get(&sample->values, symbol);
        if (!values[i])
            values[i] = dx_integer(ctx, wish);
    }
    const dx_expr *result = except ? dx_substitute(ctx, formula, symbols.items, values, symbols.count)
                                   : dx_evaluate(ctx, formula, symbols.items, values, symbols.count);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    dxi_arena_rewind(&graph->scratch, mark);
    return result;
}
