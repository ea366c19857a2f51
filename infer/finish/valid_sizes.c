#include "infer/finish/valid_sizes.h"

#include "infer/graph/search.h"
#include "simplify/queries.h"

enum { LEAST_RANDOM_SIZE = 19, RANDOM_SIZE_SPREAD = 211, MOST_SYMBOLS = 32 };

dxi_valid_sizes dxi_share_facts(const dxi_valid_sizes *valid, const dxi_map *described)
{
    return (dxi_valid_sizes){valid->graph, valid->facts, .is_listed = {.arena = &valid->graph->scratch},
                             .described = described};
}

void dxi_list_symbols(dxi_valid_sizes *valid, const dx_expr *condition)
{
    dx_graph *graph = valid->graph;
    const dx_exprs symbols = dx_expr_symbols(graph->ctx, condition);
    for (size_t i = 0; i < symbols.count; i++)
        if (!dxi_map_get(&valid->is_listed, symbols.items[i]) &&
            dxi_map_put(&valid->is_listed, symbols.items[i], valid))
            DXI_PUSH(&graph->scratch, valid->symbols, symbols.items[i]);
}

void dxi_restrict_sizes(dxi_valid_sizes *valid, const dx_expr *condition)
{
    if (!dxi_is_overspent(valid->graph))
        dx_facts_assume(valid->facts, condition);
    dxi_list_symbols(valid, condition);
}

bool dxi_can_be_sampled(const dxi_valid_sizes *valid)
{
    return valid->symbols.count <= MOST_SYMBOLS;
}

bool dxi_holds_where_valid(const dxi_valid_sizes *valid, const dx_expr *claim)
{
    return dxi_facts_imply(valid->facts, claim);
}

static int64_t random_size(const dx_expr *symbol, uint64_t seed)
{
    return LEAST_RANDOM_SIZE + (int64_t)(dxi_hash_mix(symbol->hash, seed) % RANDOM_SIZE_SPREAD);
}

dxi_sample dxi_sample_at(dxi_valid_sizes *valid, dx_point point, uint64_t seed)
{
    dxi_sample sample = {{.arena = &valid->graph->scratch}, seed};
    for (size_t i = 0; i < point.symbols.count; i++)
        dxi_map_put(&sample.values, point.symbols.items[i], point.values.items[i]);
    return sample;
}

/* Returns a random lower bound for the symbol, divided by `relaxation` and scaled to the symbol's range. */
static int64_t random_floor(const dxi_valid_sizes *valid, const dx_expr *symbol, uint64_t seed,
                            int64_t relaxation)
{
    const dx_range range = dx_facts_bounds(valid->facts, symbol);
    int64_t floor = random_size(symbol, seed) / relaxation;
    if (range.min > 0 && range.min < INT32_MAX)
        floor *= range.min / LEAST_RANDOM_SIZE + 1;
    return floor < range.max ? floor : range.max;
}

static bool find_point_above_floors(const dxi_valid_sizes *valid, uint64_t seed, int64_t relaxation,
                                    dx_point *point)
{
    const dx_exprs symbols = {valid->symbols.items, valid->symbols.count};
    int64_t floors[MOST_SYMBOLS];
    for (size_t i = 0; i < symbols.count; i++)
        floors[i] = random_floor(valid, symbols.items[i], seed, relaxation);
    return dxi_facts_allow(valid->facts, symbols, floors, point) ||
           dxi_find_point_above(valid->facts, symbols, floors, point) == DX_YES;
}

static bool find_point(const dxi_valid_sizes *valid, uint64_t seed, dx_point *point)
{
    static const int64_t relaxations[] = {1, 8, INT64_MAX}; /* The last makes every floor 0. */
    if (!dxi_can_be_sampled(valid) || dxi_is_overspent(valid->graph))
        return false;
    for (size_t i = 0; i < DX_COUNT(relaxations); i++)
        if (find_point_above_floors(valid, seed, relaxations[i], point))
            return true;
    return false;
}

bool dxi_find_sample(dxi_valid_sizes *valid, uint64_t seed, dxi_sample *sample)
{
    dx_point point = {0};
    if (valid->symbols.count && !find_point(valid, seed, &point))
        return false;
    *sample = dxi_sample_at(valid, point, seed);
    return dxi_ok(valid->graph->ctx);
}

static const dx_expr *value_at(dx_ctx *ctx, const dxi_sample *sample, const dx_expr *symbol)
{
    const dx_expr *value = dxi_map_get(&sample->values, symbol);
    return value ? value : dx_integer(ctx, random_size(symbol, sample->seed));
}

const dx_expr *dxi_at_sample(dxi_valid_sizes *valid, const dxi_sample *sample, const dx_expr *formula,
                             const dx_expr *except)
{
    dx_graph *graph = valid->graph;
    dx_ctx *ctx = graph->ctx;
    const dx_exprs symbols = dx_expr_symbols(ctx, formula);
    const dxi_mark mark = dxi_arena_mark(&graph->scratch);
    const dx_expr **values = DXI_NEW(&graph->scratch, const dx_expr *, symbols.count + 1);
    for (size_t i = 0; values && i < symbols.count; i++) {
        const dx_expr *symbol = symbols.items[i];
        values[i] = except && symbol == except ? symbol : value_at(ctx, sample, symbol);
    }
    const dx_expr *result = except ? dx_substitute(ctx, formula, symbols.items, values, symbols.count)
                                   : dx_evaluate(ctx, formula, symbols.items, values, symbols.count);
    dxi_forgive(ctx, DX_ERR_DOMAIN);
    dxi_arena_rewind(&graph->scratch, mark);
    return result;
}
