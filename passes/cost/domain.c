#include "passes/cost/domain.h"

#include "infer/graph/premises.h"
#include "passes/advice/batch_name.h"
#include "passes/memory/polynomial.h"

enum { TYPICAL_SIZE = 256, TIMES_THE_LEAST = 4 };

static void add_condition(dxi_domain *domain, const dx_expr *condition, dxi_arena *arena)
{
    dx_ctx *ctx = domain->graph->ctx;
    if (dx_facts_assume(domain->facts, condition) == DX_ERR_CONTRADICTION)
        dx_facts_fail_with_conflict(domain->facts);
    if (dxi_ok(ctx))
        (void)DXI_PUSH(arena, domain->conditions, condition);
}

dxi_domain dxi_new_domain(dx_graph *graph, const dx_report *report, bool is_narrowed, dxi_arena *arena)
{
    dx_ctx *ctx = graph->ctx;
    dxi_domain domain = {graph, report, dx_facts_new(ctx)};
    for (size_t i = 0; i < graph->premises.count && dxi_ok(ctx); i++) {
        const dxi_premise *premise = &graph->premises.items[i];
        if (premise->kind == DXI_ASSUMED ||
            (premise->kind == DXI_GIVEN && dxi_concerns_users(graph, premise->condition)))
            add_condition(&domain, premise->condition, arena);
    }
    for (size_t i = 0; i < graph->requirements.count; i++)
        add_condition(&domain, graph->requirements.items[i].condition, arena);
    for (size_t i = 0; report && i < report->late_assumptions.count; i++)
        add_condition(&domain, report->late_assumptions.items[i], arena);
    for (size_t i = 0; report && is_narrowed && i < report->bound_sizes.count; i++) {
        const dx_expr *size = report->bound_sizes.items[i];
        add_condition(&domain, dx_eq(ctx, size, dxi_bound_value(&domain, size)), arena);
    }
    return domain;
}

const dx_expr *dxi_bound_value(const dxi_domain *domain, const dx_expr *symbol)
{
    return domain->report ? dxi_map_get(&domain->report->bound_value_of, symbol) : NULL;
}

const dx_expr *dxi_narrowed(const dxi_domain *domain, const dx_expr *formula)
{
    if (!formula || !(formula->flags & DXI_SYMBOLIC) || !domain->report || !domain->report->bound_sizes.count)
        return formula;
    const dx_expr *narrowed = dxi_at_bound_sizes(domain->report, formula);
    return narrowed ? dxi_shortest(domain->graph->ctx, narrowed) : formula;
}

typedef struct symbol_lister {
    dxi_map is_listed;
    dxi_expr_list symbols;
    bool wants_sizes;
} symbol_lister;

static const dx_expr *list_symbols(void *state, const dx_expr *formula, bool is_size)
{
    symbol_lister *lister = state;
    dxi_arena *arena = lister->is_listed.arena;
    const dx_exprs symbols =
        formula && is_size == lister->wants_sizes ? dx_expr_symbols(arena->ctx, formula) : (dx_exprs){0};
    for (size_t i = 0; i < symbols.count; i++)
        if (dxi_map_add(&lister->is_listed, symbols.items[i]))
            (void)DXI_PUSH(arena, lister->symbols, symbols.items[i]);
    return formula;
}

static void list_input_symbols(const dx_graph *graph, symbol_lister *lister)
{
    for (size_t i = 0; i < graph->top.inputs.count; i++)
        dxi_map_type_formulas(graph->ctx, graph->top.inputs.items[i]->type, list_symbols, lister);
}

dxi_expr_list dxi_input_symbols(const dx_graph *graph, bool values, dxi_arena *arena)
{
    symbol_lister lister = {{.arena = arena}, .wants_sizes = true};
    list_input_symbols(graph, &lister);
    lister.wants_sizes = false;
    if (values)
        list_input_symbols(graph, &lister);
    return lister.symbols;
}

/* An input such as a sample rate has values that its model names in the conditions of branches. */
static void take_tested_value(const dx_graph *graph, const dx_expr *symbol, int64_t *value)
{
    for (size_t i = 1; i < graph->subgraphs.count && dx_expr_is_signed_symbol(symbol); i++) {
        const dx_expr *condition = graph->subgraphs.items[i]->condition;
        if (dx_expr_kind(condition) == DX_EQ && condition->operands[0] == symbol &&
            dx_expr_int64(condition->operands[1], value))
            return;
    }
}

int64_t *dxi_typical_sizes(const dxi_domain *domain, dx_exprs symbols, dxi_arena *arena)
{
    int64_t *sizes = DXI_NEW(arena, int64_t, symbols.count + 1);
    const dx_expr *batch = dxi_likely_batch(domain->graph);
    for (size_t i = 0; sizes && i < symbols.count; i++) {
        const int64_t least = dx_facts_bounds(domain->facts, symbols.items[i]).min;
        const bool is_large = least > TYPICAL_SIZE / TIMES_THE_LEAST && least < INT32_MAX;
        sizes[i] = symbols.items[i] == batch ? 1 : is_large ? TIMES_THE_LEAST * least : TYPICAL_SIZE;
        take_tested_value(domain->graph, symbols.items[i], &sizes[i]);
    }
    if (sizes)
        dxi_move_to_valid_sizes(domain->facts, symbols, sizes);
    return sizes;
}
